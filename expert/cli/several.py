"""The arguments of a command that takes several rulebases."""

import sys
from collections.abc import Iterator, Sequence
from functools import wraps
from typing import NoReturn

import click

import expert
from expert.cli.options import Command, encoding_option, without_option
from expert.files import locate


class Several:
    """Each rulebase with the name it was asked for by. One that does not load is reported, and the rest go on."""

    def __init__(self, names: Sequence[str], without: Sequence[str], encoding: str) -> None:
        self.names, self.without, self.encoding = names, without, encoding
        self.errors = 0

    def __iter__(self) -> Iterator[tuple[str, expert.Rulebase]]:
        for name in self.names:
            try:
                rulebase = expert.load(locate(name), self.encoding).without(*self.without)
            except expert.InputError as error:
                self.errors += 1
                click.echo(str(error), err=True)
            else:
                yield name, rulebase

    def exit(self, failed: bool) -> NoReturn:
        sys.exit(2 if self.errors else int(failed))


def rulebases_argument(command: Command) -> Command:
    """RULES..., --without and --encoding. The command receives `several`."""

    @click.argument("rules", nargs=-1, required=True)
    @without_option
    @encoding_option
    @wraps(command)
    def loading(rules: tuple[str, ...], without: tuple[str, ...], encoding: str, **rest: object) -> None:
        command(several=Several(rules, without, encoding), **rest)

    return loading
