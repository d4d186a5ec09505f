"""The firing limit, which stops rules that loop."""

from collections import deque

from expert.model.diagnostics import LimitError, listing
from expert.model.rules import Clause, Rule

FIRING_LIMIT = 1_000_000


class Budget:
    """Counts firings towards the limit, and remembers whose the last ones were."""

    __slots__ = ("last", "limit", "spent")

    def __init__(self, limit: int) -> None:
        self.limit, self.spent = limit, 0.0
        self.last: deque[Rule] = deque(maxlen=min(limit // 2 + 1, 1000))

    def spend(self, rule: Rule, firings: float = 1) -> None:
        self.spent += firings
        self.last.append(rule)
        if self.spent > self.limit:
            looping = sorted(set(self.last), key=lambda each: each.index)
            names = listing([each.name for each in looping], 10)
            subject = "these rules loop" if looping[1:] else "this rule loops"
            raise LimitError(
                f"stopped after {self.limit:,} firings; {subject}: {names}",
                looping[0].span,
                "Add a condition that ends the loop. If the work is real, raise the limit (--limit).",
            )

    def count(self, clause: Clause, firings: float) -> None:
        if firings and clause.rule:
            self.spend(clause.rule, firings)
