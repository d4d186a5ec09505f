"""A result's conclusions, and its trace, as tables."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from expert.display.table import (
    BAD,
    CODE,
    FAINT,
    MOST_ROWS,
    STRONG,
    WARNING,
    Cell,
    DisplayTable,
    ShownAsTable,
    Styled,
    cell,
    frame,
)
from expert.explain.figures import figure
from expert.explain.headlines import Headline, all_certain, headlines
from expert.explain.reports import Reportable
from expert.explain.trace import Change, Firing, show_bindings
from expert.values import show

if TYPE_CHECKING:
    import polars as pl

_MOST_RIVALS = 8


def result_table(view: Reportable) -> DisplayTable:
    """The conclusions, goals first. Under them stand what was printed, the contradictions and the caveats."""
    found, output = view.conclusions, view.output
    shown = headlines(view.case, found[:MOST_ROWS])
    plain = all_certain(found) and all(each.probability is None for each in shown)
    rows = [_conclusion(each, plain) for each in shown]
    notes = [Styled(line, CODE) for line in output[:MOST_ROWS]]
    notes += [Styled("... and more in output", FAINT)] * (len(output) > MOST_ROWS)
    if not any(each.goal for each in found) and not output:
        notes.append(Styled("No goal was reached." if found else "Nothing was concluded."))
    notes += [Styled(f"Contradiction: {each}", BAD) for each in view.contradictions[:MOST_ROWS]]
    notes += [Styled(caveat, WARNING) for caveat in view.caveats]
    return DisplayTable(("Conclusion", "CF", "Certainty", "Advice"), rows, len(found), notes)


def _conclusion(headline: Headline, plain: bool) -> Sequence[Cell]:
    """A denied conclusion is labelled as such, so its figure is the CF of the denial."""
    size = cell() if plain else cell(Styled(figure(abs(headline.cf)), bar=headline.cf))
    word = "by default" if headline.assumed else "" if plain else headline.word
    if headline.probability is not None:
        size, word = cell(Styled(figure(headline.cf), bar=headline.cf)), f"probability {figure(headline.probability)}"
    return cell(Styled(headline.label, STRONG if headline.goal else "")), size, cell(word), cell(*headline.advice)


def result_frame(view: Reportable) -> "pl.DataFrame":
    """A row for each conclusion. `value` is text, since attributes differ in type; `number` has it if it is one."""
    types = {"statement": str, "attribute": str, "value": str, "number": float, "cf": float, "word": str}
    rows = []
    for each in view.conclusions:
        value = each.fact.value
        text = None if value is True else show(value)
        number = float(value) if isinstance(value, int | float) and value is not True else None
        row = str(each.fact.statement), each.fact.attribute, text, number, each.cf, each.word
        rows.append((*row, each.goal, " ".join(each.advice) or None))
    return frame(types | {"goal": bool, "advice": str}, rows)


class Trace(ShownAsTable, list[Firing]):
    """The firings in order. It shows as a lecture's table: each cycle's conflict set, the winner, and its effect."""

    def table(self) -> DisplayTable:
        rows = [
            (cell(str(each.cycle)), _conflict_set(each), _winner(each), cell(each.reason), _effects(each))
            for each in self[:MOST_ROWS]
        ]
        notes = [Styled("No rule fired.")] * (not self)
        return DisplayTable(("Cycle", "Conflict set", "Fires", "Chosen by", "Effect"), rows, len(self), notes)

    def to_frame(self) -> "pl.DataFrame":
        """A row for each cycle."""
        types = {"cycle": int, "rule": str, "bindings": str, "premise": float, "conflict_set": list[str]}
        rows = (
            (
                *(each.cycle, each.rule, show_bindings(each.bindings), each.premise),
                *(list(map(str, each.conflict_set)), each.conflict_size, each.reason),
                [line.text for line in _effects(each) if line.style != FAINT],
            )
            for each in self
        )
        return frame(types | {"conflict_size": int, "reason": str, "effects": list[str]}, rows)


def _conflict_set(firing: Firing) -> Cell:
    names = [str(candidate) for candidate in firing.conflict_set[:_MOST_RIVALS]]
    more = firing.conflict_size - len(names)
    return cell(", ".join(names) + f" and {more:,} more" * (more > 0))


def _winner(firing: Firing) -> Cell:
    return cell(Styled(f"rule {firing.rule}", STRONG), show_bindings(firing.bindings), Styled(firing.text, FAINT))


def _effects(firing: Firing) -> Cell:
    lines = [line for change in firing.changes for line in _change(change)]
    withdrawn = (f"withdraws {_change(change)[0].text}" for change in firing.withdrawn)
    return cell(*lines, *firing.actions, *withdrawn)


def _change(change: Change) -> Sequence[Styled]:
    if change.kind != "support":
        mass = f"mass {figure(change.after or change.before)} on " * (change.kind == "mass")
        return [Styled(mass + change.statement)]
    before, after = f"{figure(change.before)} → " * bool(change.before), figure(change.after)
    steps = [Styled(step, FAINT) for step in change.arithmetic.split("; ") if step != f"CF {after}"]
    return [Styled(f"{change.statement}: CF {before}{after}"), *steps]
