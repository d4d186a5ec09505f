"""The effect of a change of rules on a table of cases, in figures."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from expert.diff.changes import RuleChange


class Transition(NamedTuple):
    """A goal's best value before and after. They are equal if only its certainty or its other values changed."""

    goal: str
    old: str
    new: str


@dataclass
class Impact:
    """What a change of rules does to a table of cases."""

    rows: int = 0
    changed: int = 0
    unanswered: int = 0  # rows that have a problem under both versions
    warnings: list[str] = field(default_factory=list)  # about headers that seem to be misspelt
    goals: list[str] = field(default_factory=list)
    shifts: Counter[Transition] = field(default_factory=Counter)
    causes: dict[Transition, Counter[RuleChange]] = field(default_factory=lambda: defaultdict(Counter))
    rows_of: Counter[RuleChange] = field(default_factory=Counter)  # how many rows each change is responsible for

    def to_json(self) -> dict[str, object]:
        shifts = [
            shift._asdict()
            | {"rows": rows, "responsible": [each.subject for each, _ in self.causes[shift].most_common()]}
            for shift, rows in self.shifts.most_common()
        ]
        return {
            "rows": self.rows,
            "changed": self.changed,
            "unanswered": self.unanswered,
            "warnings": self.warnings,
            "answers": shifts,
        }
