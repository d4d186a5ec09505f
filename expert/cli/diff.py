"""`expert diff`"""

import sys
from collections import deque
from typing import TYPE_CHECKING, Unpack

import click

import expert
from expert.api.rulebase import settings_for
from expert.cli.batch import FORMAT, progress_bar, streams
from expert.cli.options import (
    CaseOptions,
    InOrder,
    TableFlags,
    all_option,
    case_options,
    encoding_option,
    json_option,
    print_json,
    table_options,
    text_encoding,
    without_option,
)
from expert.diff import RuleChange, changes_between
from expert.model.diagnostics import InputError
from expert.model.names import fold
from expert.render.console import Console
from expert.render.diff import changes_view, impact_view
from expert.render.views import MOST_SHOWN

if TYPE_CHECKING:
    from expert.diff.impact import Impact


class _DiffFlags(TableFlags):
    source_format: str | None
    workers: int | None
    without: tuple[str, ...]
    encoding: str
    everything: bool
    as_json: bool


@click.command("diff", cls=InOrder, short_help="Compare two versions of a rulebase, and their answers to past cases.")
@click.argument("old")
@click.argument("new")
@click.argument("cases", required=False)
@click.option("--output", "-o", metavar="FILE", help="Write the rows whose answers change; - is standard output.")
@click.option("--from", "source_format", type=FORMAT, help="The format of CASES, if its name does not show it.")
@click.option("--workers", type=click.IntRange(1), metavar="N", help="Use at most N processes.")
@table_options
@without_option
@encoding_option
@all_option
@json_option
@case_options
def command(
    old: str, new: str, cases: str | None, output: str | None, case: CaseOptions, **flags: Unpack[_DiffFlags]
) -> None:
    """List the rules of OLD and NEW that differ in meaning, or run both on the table CASES.

    With CASES, it says how many answers change, from what to what, and which rule is responsible. The exit status is 1
    if an answer changed or, without CASES, if a rule did.
    """
    if output and cases is None:
        raise InputError("-o writes the cases whose answers change", hint="Name a table of cases after OLD and NEW.")
    versions = [expert.load(name, text_encoding()) for name in (old, new)]
    versions = _without(versions, flags["without"])
    changes = changes_between(*versions)
    impact = None if cases is None else _compare(versions, changes, cases, output, case, flags)
    most = None if flags["everything"] else MOST_SHOWN
    if flags["as_json"]:
        listed = [each.to_json() | ({"rows": impact.rows_of[each]} if impact else {}) for each in changes]
        prints = {"old": versions[0].fingerprint, "new": versions[1].fingerprint}
        document = (impact.to_json() if impact else {}) | {"changes": listed, "fingerprints": prints}
        print_json(document, err=output == "-")
    else:
        view = impact_view(impact, changes, output, most) if impact else changes_view(changes, most)
        Console(sys.stderr if output == "-" else None).print(view)
    sys.exit(1 if (impact.changed if impact else changes) else 0)


def _without(versions: list[expert.Rulebase], groups: tuple[str, ...]) -> list[expert.Rulebase]:
    """Switch groups off in each version that has them. A group that is in neither is an error."""
    known = {name for rulebase in versions for name in rulebase.program.groups}
    return [
        rulebase.without(*(name for name in groups if fold(name) in rulebase.program.groups or fold(name) not in known))
        for rulebase in versions
    ]


def _compare(
    versions: list[expert.Rulebase],
    changes: list[RuleChange],
    cases: str,
    output: str | None,
    case: CaseOptions,
    flags: _DiffFlags,
) -> "Impact":
    from expert.batch.files import open_cases
    from expert.batch.job import BatchOptions
    from expert.diff.cases import SideBySide
    from expert.tables.writing import output_layout, write_table

    source, target = streams(cases, output or "-")
    options = BatchOptions(settings_for(case.strategy, None, case.limit), case.facts, case.goals, typed=False)
    options = options._replace(certainties=flags["certainties"], date_order=flags["date_order"])
    with (
        open_cases(versions[1], source, flags["encoding"], flags["sheet"], flags["source_format"]) as table,
        progress_bar(hidden=output == "-" or not sys.stderr.isatty()) as progress,
    ):
        layout = output_layout(target, table)
        options = options._replace(decimal_comma=bool(output) and layout.delimited and layout.decimal_comma)
        comparison = SideBySide(versions[0], versions[1], changes, table, options)
        rows = comparison.changed_rows(progress, flags["workers"])
        if output:
            write_table(target, rows, table)
        else:
            deque(rows, maxlen=0)
    if not comparison.impact.rows:
        raise expert.InputError(
            f"{cases} has no rows, so nothing was compared", hint="Leave it out to compare the rules."
        )
    return comparison.impact
