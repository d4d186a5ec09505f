"""`expert run`"""

import sys
from collections.abc import Iterator
from contextlib import suppress
from copy import copy

import click

from expert import Result, Rulebase
from expert.cli.options import (
    SEE_ALL,
    CaseOptions,
    InOrder,
    case_options,
    chaining_options,
    json_option,
    mention_typos,
    print_json,
    rulebase_argument,
    trace_view,
)
from expert.explain.findings import best
from expert.explain.lecture_notes import counted_twice, held_back, threshold_text
from expert.model.diagnostics import ExpertError, Source
from expert.render import views
from expert.render.console import Console, Line, spaced


@click.command("run", cls=InOrder, short_help="Run a rulebase on some facts.")
@rulebase_argument
@case_options
@chaining_options
@click.option("--explain", "-e", is_flag=True, help="Add the proof of each goal's best conclusion.")
@json_option
def command(
    rulebase: Rulebase,
    encoding: str,
    case: CaseOptions,
    backward: bool,
    trace: bool,
    everything: bool,
    explain: bool,
    as_json: bool,
) -> None:
    """Run RULES on some facts, and print the conclusions ranked by certainty.

    RULES is a file, or the name of a shipped rulebase (see `expert examples`).
    """
    result = rulebase.run(backward=backward, **case.keywords())
    mention_typos(rulebase, result)
    if as_json:
        proof = {"proof": result.prove(best(result.conclusions)).to_json()} if explain else {}
        print_json(result.to_json(trace) | proof)
    else:
        most = None if everything else views.MOST_SHOWN
        Console().print(
            spaced(
                trace_view(result, everything) if trace else (),
                views.report(result, most, SEE_ALL),
                lecture_notes(rulebase, result, case),
                _proofs(result, everything) if explain else (),
                views.missing(result.missing, most, SEE_ALL),
            )
        )
    sys.exit(1 if result.contradictions else 0)


def _proofs(result: Result, everything: bool) -> Iterator[Line]:
    subjects = best(result.conclusions)
    most, steps = (None, None) if everything else (views.MOST_PROOFS, views.MOST_STEPS)
    proofs = views.explanation(result.prove(subjects[:most]), steps, SEE_ALL)
    return spaced(proofs, views.left_out(len(subjects), most, f"{SEE_ALL}; `expert explain` proves one", lead=""))


def lecture_notes(rulebase: Rulebase, result: Result, case: CaseOptions, statement: str = "") -> Iterator[Line]:
    """Why a lecture's example may give another number here."""
    yield from _threshold_note(rulebase, result, case, statement)
    yield from views.caveats(counted_twice(result.case), rulebase.program.presenter.language)


def _threshold_note(rulebase: Rulebase, result: Result, case: CaseOptions, statement: str) -> Iterator[Line]:
    """If a fact with a negative CF held a rule back: what THRESHOLD -1 would give, for a statement or the goals."""
    found = held_back(result.case, [source for source in case.facts if isinstance(source, Source)])
    if not found:
        return
    from expert.explain.what_if import difference

    files, presenter = copy(rulebase.files), rulebase.program.presenter
    files.main = Source(files.main.name, f"THRESHOLD -1\n{files.main.text}")
    with suppress(ExpertError):  # the rules may not be usable so
        other = Rulebase(files, rulebase.switched_off).run(**case.keywords())
        shifts = [(presenter.statement(each.subject), each.after or 0.0) for each in difference(result, other).shifts]
        if statement:
            shifts = [(statement, other.cf(statement))] if other.cf(statement) != result.cf(statement) else []
        if shifts:
            yield from views.caveats([threshold_text(*found, shifts, presenter)], presenter.language)
