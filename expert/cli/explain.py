"""`expert explain`"""

import sys
from typing import Unpack

import click

from expert import InputError, Rulebase
from expert.cli.options import (
    SEE_ALL,
    CaseOptions,
    InOrder,
    TableFlags,
    case_options,
    chaining_options,
    json_option,
    mention_typos,
    print_json,
    rulebase_argument,
    table_options,
    trace_view,
)
from expert.cli.run import lecture_notes
from expert.explain.subjects import spelled_out
from expert.model.terms import Given
from expert.render import views
from expert.render.console import Console, Line, spaced


@click.command("explain", cls=InOrder, short_help="Show how a statement was concluded, or why it was not.")
@rulebase_argument
@click.argument("statement")
@case_options
@click.option("--cases", metavar="FILE", help="A table of cases, of which --row gives the facts.")
@click.option(
    "--row", type=click.IntRange(1), metavar="N", help="The case to explain; 1 is the first below the header."
)
@table_options
@chaining_options
@json_option
@click.option("--summary", is_flag=True, help="Print a few plain sentences in place of the proof.")
@click.option("--markdown", is_flag=True, help="Print Markdown.")
def command(
    rulebase: Rulebase,
    encoding: str,
    statement: str,
    case: CaseOptions,
    cases: str | None,
    row: int | None,
    backward: bool,
    trace: bool,
    everything: bool,
    as_json: bool,
    summary: bool,
    markdown: bool,
    **table: Unpack[TableFlags],
) -> None:
    """Show how STATEMENT follows from RULES, with the arithmetic.

    If it is not believed, show what stopped each rule, and the fewest changed answers that would reach it.
    """
    chosen = {"--markdown": markdown, "--summary": summary, "--json": as_json, "--trace": trace}
    first, second, *_ = *(name for name, is_set in chosen.items() if is_set), "", ""
    if second and (markdown or summary):
        raise InputError(f"{first} cannot go with {second}", hint="Leave one out.")
    statement = spelled_out(rulebase.program, statement)
    facts = [*case.facts, *_table_row(rulebase, cases, row, encoding, table)]  # a cell wins, as in a batch
    case = case._replace(facts=facts)
    result = rulebase.run(backward=backward, **case.keywords())
    mention_typos(rulebase, result)
    explanation, cf = result.how(statement), result.cf(statement)
    remedies = result.fewest_changes(statement) if cf <= 0 else None
    trees = [explanation, *([remedies.explanation] if remedies is not None else [])]
    if as_json:
        found = {"statement": statement, "cf": cf, "fingerprint": rulebase.fingerprint, **explanation.to_json()}
        found["summary"] = result.summary(statement)
        found |= {"fewest_changes": remedies.to_json()} if remedies is not None else {}
        print_json(found | ({"fired": [firing.to_json() for firing in result.trace]} if trace else {}))
    elif summary:
        advice = [sentence for remedy in (remedies.found[:1] if remedies else ()) for sentence in remedy.sentences]
        Console().print(spaced(map(Line, result.summary(statement)), map(Line, advice)))
    elif markdown:
        click.echo("".join(tree.to_markdown() for tree in trees), nl=False)
    else:
        proofs = [views.explanation(tree, None if everything else views.MOST_STEPS, SEE_ALL) for tree in trees]
        cycles = trace_view(result, everything) if trace else ()
        note = lecture_notes(rulebase, result, case, statement)
        Console().print(
            spaced(
                cycles,
                *proofs,
                views.contradictions(result.contradictions, language=rulebase.program.presenter.language),
                note,
            )
        )
    sys.exit(1 if result.contradictions else 0)


def _table_row(
    rulebase: Rulebase, cases: str | None, row: int | None, encoding: str, table: TableFlags
) -> list[list[Given]]:
    if cases is None and row is None:
        return []
    if cases is None or row is None:
        raise InputError("--cases and --row go together", hint="For example: --cases patients.csv --row 3")
    from expert.batch import case_of

    return [case_of(rulebase, cases, row, encoding, **table)]
