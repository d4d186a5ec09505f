"""The difference between two results."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from expert.explain.reports import Reportable
from expert.model.terms import Statement


class Shift(NamedTuple):
    """A conclusion whose certainty differs. None stands for not concluded; `word` is the later certainty's."""

    statement: str
    before: float | None
    after: float | None
    word: str
    goal: bool
    subject: Statement


class Difference(NamedTuple):
    """False if the results are the same."""

    shifts: list[Shift]  # goals first, then the largest first
    remarks: list[tuple[str, list[str]]]  # advice, output and contradictions that come or go, under labels

    def __bool__(self) -> bool:
        return bool(self.shifts or self.remarks)

    def to_json(self) -> dict[str, Any]:
        shifts = [{name: getattr(shift, name) for name in Shift._fields if name != "subject"} for shift in self.shifts]
        return {"shifts": shifts, "remarks": dict(self.remarks)}


def difference(before: Reportable, after: Reportable) -> Difference:
    """What changes from one result to another. They may come from different versions of a rulebase."""
    old, new = ({str(finding): finding for finding in result.conclusions} for result in (before, after))
    shifts = []
    for text, finding in (old | new).items():
        was, now = (side[text].cf if text in side else None for side in (old, new))
        if was != now:
            shifts.append(
                Shift(text, was, now, finding.word if text in new else "", finding.goal, finding.fact.statement)
            )
    shifts.sort(key=lambda shift: (not shift.goal, -abs((shift.after or 0) - (shift.before or 0)), -(shift.after or 0)))
    advice = [[text for finding in side.values() for text in finding.advice] for side in (old, new)]
    remarks = [
        ("new advice", _beyond(advice[1], advice[0])),
        ("would print", _beyond(after.output, before.output)),
        ("would not print", _beyond(before.output, after.output)),
        ("new contradiction", _beyond(after.contradictions, before.contradictions)),
        ("contradiction gone", _beyond(before.contradictions, after.contradictions)),
    ]
    if before.output != after.output and sorted(before.output) == sorted(after.output):
        remarks.append(("would print in this order", after.output))
    return Difference(shifts, [(label, texts) for label, texts in remarks if texts])


def _beyond(these: Iterable[object], those: Sequence[object]) -> list[str]:
    return list((Counter(map(str, these)) - Counter(map(str, those))).elements())


def agreeing(results: Mapping[str, Reportable]) -> list[list[str]]:
    """The names of some results, with those that give the same answer together."""
    groups: list[list[str]] = []
    for name, result in results.items():
        group = next((group for group in groups if not difference(results[group[0]], result)), None)
        if group is None:
            groups.append(group := [])
        group.append(name)
    return groups
