"""The differences between two versions of a rulebase, and their effect on a table of cases."""

from collections.abc import Iterator, Sequence

from expert.diff import RuleChange
from expert.diff.impact import Impact, Transition
from expert.explain.figures import counted
from expert.model.diagnostics import listing
from expert.render.console import Line, spaced
from expert.render.views import aligned, heading, left_out

_SEE_ALL = "--all shows them"
_MOST_LINES = 5  # lines shown for one change, such as the rows of a table of facts
_MOST_CAUSES = 3


def changes_view(changes: Sequence[RuleChange], most: int | None) -> Iterator[Line]:
    if not changes:
        yield heading("No rule differs in meaning.")
        return
    yield from spaced([heading(counted(len(changes), "change"))], *(_change(each, "", most) for each in changes[:most]))
    yield from left_out(len(changes), most, _SEE_ALL, lead="")


def _change(change: RuleChange, note: str, most: int | None) -> Iterator[Line]:
    yield Line((change.subject, "bold"), f" {change.kind}{note}")
    for sign, colour, text in ("- ", "red", change.old), ("+ ", "green", change.new):
        lines = text.splitlines()
        for line in lines[: most and _MOST_LINES]:
            yield Line(
                (line if change.kind == "moved" else sign + line, "" if change.kind == "moved" else colour),
                lead="  ",
                hang="    ",
            )
        yield from left_out(len(lines), most and _MOST_LINES, _SEE_ALL)


def impact_view(impact: Impact, changes: Sequence[RuleChange], output: str | None, most: int | None) -> Iterator[Line]:
    goals = [goal for goal in impact.goals if any(shift.goal == goal for shift in impact.shifts)]
    responsible = impact.rows_of.most_common()
    return spaced(
        _headline(impact, output),
        *(_shifts(impact, goal, most) for goal in goals),
        *(_change(change, f": {counted(rows, 'row')}", most) for change, rows in responsible[:most]),
        left_out(len(responsible), most, _SEE_ALL, lead=""),
        _notes(impact, [change for change in changes if not impact.rows_of[change]], most),
    )


def _headline(impact: Impact, output: str | None) -> Iterator[Line]:
    rows = counted(impact.rows, "row")
    if not impact.changed:
        yield heading(f"No answer changes in {rows}.")
        return
    written = f", written to {output}" if output not in (None, "-") else ""
    yield heading(f"Answers change in {impact.changed:,} of {rows} ({impact.changed / impact.rows:.1%}){written}")


def _shifts(impact: Impact, goal: str, most: int | None) -> Iterator[Line]:
    yield heading(goal)
    found = [(shift, rows) for shift, rows in impact.shifts.most_common() if shift.goal == goal]
    for label, (shift, rows) in zip(aligned([_label(shift) for shift, _ in found[:most]], 60), found, strict=False):
        causes = [change.subject for change, _ in impact.causes[shift].most_common()]
        named = listing(causes, _MOST_CAUSES)
        yield Line(label, f"  {rows:>{len(f'{found[0][1]:,}')},}  ", (named, "dim"), lead="  ", hang="      ")
    yield from left_out(len(found), most, _SEE_ALL)


def _label(shift: Transition) -> str:
    if shift.old != shift.new:
        return f"{shift.old} → {shift.new}"
    return shift.old if shift.old.startswith("(") else f"{shift.old}, with other certainties"


def _notes(impact: Impact, harmless: Sequence[RuleChange], most: int | None) -> Iterator[Line]:
    if harmless:
        more = f", and {len(harmless) - most:,} more" if most and len(harmless) > most else ""
        yield Line(("No effect on these cases: ", "yellow"), ", ".join(map(str, harmless[:most])) + more, hang="  ")
    for text in impact.warnings:
        yield Line(("warning: ", "yellow"), text, hang="  ")
    if impact.unanswered:
        rows = counted(impact.unanswered, "row")
        yield Line(("warning: ", "yellow"), f"a problem under both versions in {rows}, which `expert batch` shows")
