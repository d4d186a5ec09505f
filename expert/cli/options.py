"""The arguments that several commands share."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict

import click

import expert
from expert.engine.budget import FIRING_LIMIT
from expert.files import locate, read_source, shipped
from expert.inputs.records import read_json
from expert.model.diagnostics import InputError, Source
from expert.render import views
from expert.render.console import Console, Line

if TYPE_CHECKING:
    from expert.api.view import View
    from expert.batch.cells import DateOrder

Command = Callable[..., None]
SEE_ALL = "--all shows them"


def refuse_overwriting(source: Path | str, output: str | None) -> None:
    if output and Path(output).exists() and Path(source).exists() and Path(output).samefile(source):
        raise InputError(f"{output} is the file that is being read", hint="Choose another name for the output.")


without_option = click.option(
    "--without", multiple=True, metavar="GROUP", help="Switch a group of rules off. Repeatable."
)
encoding_option = click.option(
    "--encoding", default="utf-8-sig", metavar="NAME", help="The encoding of the files, if not UTF-8."
)


rules_encoding_option = click.option(
    "--rules-encoding",
    metavar="NAME",
    help="The encoding of the rules and facts, if not UTF-8. Beside a table of cases, --encoding is the table's alone.",
)


def text_encoding() -> str:
    """The encoding of the current command's rules and facts."""
    given = click.get_current_context().params
    return given.get("rules_encoding") or ("utf-8-sig" if given.get("cases") else str(given["encoding"]))


def rulebase_argument(command: Command) -> Command:
    """RULES, --without and --encoding. The command receives `rulebase` and `encoding`.

    A command that has a table of cases calls that parameter `cases`, and adds `table_options`.
    """

    @click.argument("rules")
    @without_option
    @encoding_option
    @wraps(command)
    def loading(rules: str, without: tuple[str, ...], encoding: str, **rest: object) -> None:
        rest.pop("rules_encoding", None)
        rulebase = expert.load(locate(rules), text_encoding()).without(*without)
        command(rulebase=rulebase, encoding=encoding, **rest)

    return loading


class TableFlags(TypedDict):
    """The values of `table_options`."""

    sheet: str | None
    certainties: bool
    date_order: "DateOrder | None"


class CaseOptions(NamedTuple):
    facts: list[Any]  # each a Source of statements, a record from JSON, or the facts of a table's row
    goals: tuple[str, ...]
    strategy: str
    limit: int

    def keywords(self) -> dict[str, Any]:
        """As `Rulebase.run` and `Rulebase.consult` take them."""
        return self._asdict()


class InOrder(click.Command):
    """A command that notes the order in which --fact and --facts were mixed."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        given = self.make_parser(ctx).parse_args(list(args))[2]
        ctx.meta["facts"] = [parameter.name for parameter in given if parameter.name in ("fact", "fact_files")]
        return super().parse_args(ctx, args)


def case_options(command: Command) -> Command:
    """--fact, --facts, --goal, --strategy and --limit, for an `InOrder` command under `rulebase_argument`."""

    @click.option(
        "--fact", "-f", multiple=True, metavar="STATEMENT", help="A fact, such as 'sky is clear CF 0.9'. Repeatable."
    )
    @click.option(
        "--facts",
        "fact_files",
        multiple=True,
        metavar="FILE",
        help="A file of facts, one a line; a .json file of one case; or the name of a shipped sample. Repeatable.",
    )
    @click.option(
        "--goal", "goals", multiple=True, metavar="GOAL", help="A goal, in place of the rulebase's. Repeatable."
    )
    @click.option("--strategy", default="", metavar="A,B", help="Conflict resolution; ties pass to the next.")
    @click.option(
        "--limit",
        type=click.IntRange(1),
        default=FIRING_LIMIT,
        metavar="N",
        help="Stop a loop after this many firings.",
    )
    @wraps(command)
    def reading(
        fact: tuple[str, ...],
        fact_files: tuple[str, ...],
        goals: tuple[str, ...],
        strategy: str,
        limit: int,
        **rest: object,
    ) -> None:
        sources: dict[str, Iterator[Source | Mapping[str, object]]] = {
            "fact": (Source("--fact", text) for text in fact),
            "fact_files": map(_facts_file, fact_files),
        }
        facts = [next(sources[name]) for name in click.get_current_context().meta["facts"]]
        command(case=CaseOptions(facts, goals, strategy, limit), **rest)

    return reading


def _facts_file(name: str) -> Source | Mapping[str, object]:
    samples = shipped(".json")
    is_sample = name.removesuffix(".json") in samples and not (Path(name).is_file() or Path(f"{name}.facts").is_file())
    path = samples[name.removesuffix(".json")] if is_sample else locate(name, ".facts")
    source = read_source(path, text_encoding())
    return read_json(source) if Path(path).suffix.lower() == ".json" else source


def table_options(command: Command) -> Command:
    """How a table of cases is read. The command receives `sheet`, `certainties` and `date_order`."""
    sheet = click.option("--sheet", metavar="NAME", help="The sheet of a workbook of cases.")
    certainties = click.option(
        "--certainties", is_flag=True, help="Read cells from -1 to 1 under yes/no headers as certainties."
    )
    date_order = click.option(
        "--date-order",
        type=click.Choice(("dmy", "mdy"), case_sensitive=False),
        help="Whether the day or the month comes first in a cell such as 03/04/2026.",
    )
    return sheet(certainties(date_order(rules_encoding_option(command))))


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def print_json(document: object, err: bool = False) -> None:
    import json

    click.echo(json.dumps(document), err=err)


all_option = click.option("--all", "everything", is_flag=True, help="Show long lists, traces and proofs in full.")


def chaining_options(command: Command) -> Command:
    """--backward, --trace and --all."""
    backward = click.option("--backward", is_flag=True, help="Chain backward from the goals, asking nothing.")
    trace = click.option("--trace", is_flag=True, help="Show each cycle: conflict set, winner and arithmetic.")
    return backward(trace(all_option(command)))


def trace_view(result: expert.Result, everything: bool) -> Iterable[Line]:
    from expert.render.trace import MOST_CYCLES, trace

    return trace(result.trace, None if everything else MOST_CYCLES, SEE_ALL)


def mention_typos(rulebase: expert.Rulebase, result: "View | None" = None) -> None:
    from expert.check.typos import mentions

    found = mentions(rulebase, result)
    rest = views.left_out(len(found), views.MOST_SHOWN, "`expert check` lists them", lead="")
    Console(sys.stderr).print(views.diagnostics(found[: views.MOST_SHOWN], "warning"), rest)
