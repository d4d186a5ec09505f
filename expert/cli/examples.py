"""`expert examples`"""

import re
from pathlib import Path

import click

import expert
from expert.files import read_source, replacing, shipped
from expert.model.diagnostics import InputError, suggest
from expert.render.console import Console, Line
from expert.render.views import aligned


@click.command("examples", short_help="List, print or copy the shipped rulebases.")
@click.argument("name", required=False)
@click.option("--copy", is_flag=True, help="Copy it, with its data and sample facts, into the current folder.")
def command(name: str | None, copy: bool) -> None:
    """List the shipped rulebases, or print the one called NAME.

    Every command takes such a name in place of a file: expert consult animals
    """
    if name is None and copy:
        raise InputError("--copy needs the name of a rulebase", hint="For example: expert examples animals --copy")
    if name is None:
        _list()
        return
    path = shipped().get(name.removesuffix(".rules"))
    if path is None:
        hint = suggest(name, shipped()) or "`expert examples` lists them."
        raise InputError(f"no shipped rulebase is called {name}", hint=hint)
    if copy:
        _copy(path)
    else:
        click.echo(read_source(path).text, nl=False)


def _list() -> None:
    paths = shipped()
    rows = zip(aligned(list(paths)), map(_title, paths.values()), strict=True)
    Console().print(
        (Line((name, "bold"), "  ", title, hang=" " * (len(name) + 2)) for name, title in rows),
        Line(),
        Line(("Try one:   expert consult NAME\nCopy one:  expert examples NAME --copy", "dim")),
    )


def _title(path: Path) -> str:
    """A rulebase's title, read from its text, since compiling every rulebase would make the listing slow."""
    found = re.search(r'^TITLE\s+"(.*)"', read_source(path).text, re.MULTILINE)
    return found[1] if found else ""


def _copy(main: Path) -> None:
    files = (
        main,
        *map(main.with_suffix, (".facts", ".json")),
        main.with_name(f"{main.stem}-cases.csv"),
        *expert.load(main).files.read,
    )
    sources = dict.fromkeys(path.resolve() for path in files if path.exists())
    targets = {source.relative_to(main.resolve().parent): source.read_bytes() for source in sources}
    for target, content in targets.items():
        if target.exists() and target.read_bytes() != content:
            raise InputError(
                f"{target} is already here, and differs", hint="Move it away, or copy into another folder."
            )
    for target, content in targets.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as scratch:
            scratch.write_bytes(content)
        click.echo(f"Wrote {target}", err=True)
