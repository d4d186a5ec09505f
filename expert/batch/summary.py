"""The summary of a batch: counts of its answers, its scores against expected answers, and what looks wrong."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

K = TypeVar("K")

MOST_COUNTED = 1000  # distinct values in one count; the rest are counted together, so that memory stays bounded
MOST_PAIRS = 250_000  # the most cells of a confusion matrix
MOST_PROBLEMS = 5  # how many problems a summary spells out
OTHER, NONE, PROBLEM = "(other)", "(none)", "(problem)"


def count_into(counter: Counter[K], counts: Iterable[tuple[K, int]], other: K, most: int = MOST_COUNTED) -> None:
    for key, count in counts:
        counter[key if key in counter or len(counter) < most else other] += count


class ClassScore(NamedTuple):
    """How well one value is concluded. Precision is None if it never was, and recall if it was never expected."""

    expected: int  # rows
    concluded: int
    right: int

    @property
    def precision(self) -> float | None:
        return self.right / self.concluded if self.concluded else None

    @property
    def recall(self) -> float | None:
        return self.right / self.expected if self.expected else None

    @property
    def f1(self) -> float:
        return 2 * self.right / (self.expected + self.concluded)


@dataclass
class Score:
    """A goal's best values beside a column of expected answers. Rows with no expected answer are left out."""

    column: str
    yes_or_no: bool = False
    right: int = 0
    in_top_three: int = 0  # rows whose expected value is among the three best
    confusion: Counter[tuple[str, str]] = field(default_factory=Counter)  # by (expected, concluded)

    def counted_as(self, concluded: str) -> str:
        """For a yes/no goal, no conclusion counts as `no`."""
        return "no" if self.yes_or_no and concluded == NONE else concluded

    @property
    def rows(self) -> int:
        return self.confusion.total()

    @property
    def accuracy(self) -> float | None:
        return self.right / self.rows if self.rows else None

    @property
    def top3_accuracy(self) -> float | None:
        return self.in_top_three / self.rows if self.rows else None

    @property
    def classes(self) -> dict[str, ClassScore]:
        """Each value that was expected or concluded, in alphabetical order."""
        expected, concluded, right = Counter[str](), Counter[str](), Counter[str]()
        for (wanted, got), rows in self.confusion.items():
            expected[wanted] += rows
            concluded[self.counted_as(got)] += rows
            right[wanted] += rows * (wanted == self.counted_as(got))
        labels = sorted({*expected, *(concluded.keys() - {NONE, PROBLEM})} - {OTHER})
        return {label: ClassScore(expected[label], concluded[label], right[label]) for label in labels}

    def axes(self) -> tuple[list[str], list[str]]:
        """The confusion matrix's rows and columns. They start alike, so the diagonal holds the right answers."""
        expected = sorted({wanted for wanted, _ in self.confusion})
        others = {got for _, got in self.confusion} - {*expected}
        return expected, expected + sorted(others, key=lambda label: (label in (NONE, OTHER, PROBLEM), label))

    def to_json(self) -> dict[str, object]:
        return {
            "column": self.column,
            "accuracy": self.accuracy,
            "top3_accuracy": self.top3_accuracy,
            "classes": {
                label: {"precision": each.precision, "recall": each.recall, "f1": each.f1, "support": each.expected}
                for label, each in self.classes.items()
            },
            "confusion": [{"expected": e, "concluded": c, "rows": n} for (e, c), n in self.confusion.items()],
        }


@dataclass
class Summary:
    """Filled in by a batch. A summary of more rows is taken in with `add`."""

    rows: int = 0
    singly: int = 0  # how many of them were run one at a time
    conclusions: dict[str, Counter[str]] = field(default_factory=dict)  # by goal, the rows that have each best value
    scores: dict[str, Score] = field(default_factory=dict)  # by goal
    never_fired: list[str] = field(default_factory=list)
    missing: dict[str, str | None] = field(default_factory=dict)  # inputs with no column, and the nearest column
    unread: list[str] = field(default_factory=list)  # columns that name something other than an input or a goal
    unknown_values: dict[str, Counter[str]] = field(default_factory=dict)  # by input, those that no rule knows
    warnings: list[str] = field(default_factory=list)  # about an expected column that is also an input
    problems: int = 0  # rows
    first_problems: list[tuple[int, str]] = field(default_factory=list)  # by row, from 1
    fingerprint: str = ""  # the rulebase's hash

    @property
    def near_misses(self) -> list[str]:
        """A sentence for each input whose column seems to be misspelt."""
        return [f"the input '{name}' has no column. Is it '{near}'?" for name, near in self.missing.items() if near]

    @property
    def unscorable(self) -> list[str]:
        """A sentence for each yes/no goal whose expected answers are neither."""
        return [
            f"{goal} is yes or no, but the column '{score.column}' holds {', '.join(odd[:3])}, which count as wrong."
            " Write yes and no there, or conclude a goal that has those values."
            for goal, score in self.scores.items()
            if score.yes_or_no and (odd := [label for label in score.axes()[0] if label not in ("yes", "no")])
        ]

    def add(self, later: "Summary") -> None:
        """Take in the summary of the rows that come next."""
        self.first_problems += [(self.rows + row, text) for row, text in later.first_problems]
        del self.first_problems[MOST_PROBLEMS:]
        self.rows += later.rows
        self.singly += later.singly
        self.problems += later.problems
        idle = set(later.never_fired)
        self.never_fired = [name for name in self.never_fired if name in idle]
        _merge(self.conclusions, later.conclusions)
        _merge(self.unknown_values, later.unknown_values)
        for goal, score in later.scores.items():
            own = self.scores.setdefault(goal, Score(score.column, score.yes_or_no))
            own.in_top_three += score.in_top_three
            own.right += score.right
            count_into(own.confusion, score.confusion.items(), (OTHER, OTHER), MOST_PAIRS)

    def to_json(self) -> dict[str, object]:
        scores = {goal: score.to_json() for goal, score in self.scores.items()}
        problems = [{"row": row, "message": text} for row, text in self.first_problems]
        return vars(self) | {"scores": scores, "first_problems": problems}


def _merge(counters: dict[str, Counter[str]], more: Mapping[str, Counter[str]]) -> None:
    for name, counts in more.items():
        count_into(counters.setdefault(name, Counter()), counts.items(), OTHER)
