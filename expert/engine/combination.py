"""How a statement's supports make its certainty. Every way of running takes this policy from here.

1. What is given and what rules support combine by the calculus, in any order.
2. Of the recursive supports only the best counts, and it never adds to the others, so a cycle cannot inflate belief.
3. A DEFAULT counts only where the result is 0 and there is no contradiction.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol, TypeVar

from expert.model.rules import Clause
from expert.model.terms import Pattern
from expert.program.order import Head, Order
from expert.uncertainty.certainty import CONTRADICTED, Calculus

T = TypeVar("T")
Sourced = tuple[Clause | None, T]
"""A support's clause (None for a given certainty) and its strength."""
Possible = Mapping[Head, list[Clause]]
"""The only clauses of a relation that can hold in a case, by their heads."""


class Combiner(Protocol[T]):
    """The arithmetic of the policy. `T` is a float, the source of a Python expression, or a NumPy column."""

    def combine(self, supports: Sequence[Sourced[T]]) -> T:
        """0 if there are none."""

    def with_recursion(self, supports: Sequence[Sourced[T]], recursive: Sequence[T]) -> T: ...

    def or_default(self, cf: T, default: T) -> T: ...


def certainty(supports: Iterable[Sourced[T]], using: Combiner[T]) -> T:
    """The certainty of the one statement that these supports are for."""
    ordinary: list[Sourced[T]] = []
    recursive: list[T] = []
    defaults: list[T] = []
    for clause, strength in supports:
        if clause and (clause.recursive or clause.fallback):
            (recursive if clause.recursive else defaults).append(strength)
        else:
            ordinary.append((clause, strength))
    cf = using.with_recursion(ordinary, recursive) if recursive else using.combine(ordinary)
    for default in defaults:
        cf = using.or_default(cf, default)
    return cf


class Numbers:
    """The combiner for one case."""

    def __init__(self, calculus: Calculus) -> None:
        self.calculus = calculus

    def combine(self, supports: Sequence[Sourced[float]]) -> float:
        return self.calculus.combine([strength for _, strength in supports]) if supports else 0.0

    def with_recursion(self, supports: Sequence[Sourced[float]], recursive: Sequence[float]) -> float:
        return self.calculus.with_recursion([strength for _, strength in supports], max(0.0, *recursive))

    def or_default(self, cf: float, default: float) -> float:
        return cf if cf or cf is CONTRADICTED else default


def clauses_for(
    order: Order, head: Head, pattern: Pattern, recursive: bool = True, possible: Possible | None = None
) -> Sequence[Clause]:
    """The clauses that can support a head's statements, at the point in the dependency order where it is worked out.

    Two heads may conclude the same statement, as `p(?x)` and `p(a)` do. The later one then combines the supports of
    both. With `recursive` false, the recursive clauses of the head's own cycle are left out, which is how a cycle
    starts. A clause's `stratum` and a head's `rank` are both places in the order of the strata.
    """
    clauses = head.clauses if possible is None else possible.get(head, [])
    if head.shared:
        heads = order.overlapping(head.relation, pattern)
        earlier = [other for other in heads if other.rank <= head.rank]
        clauses = [c for other in earlier for c in (other.clauses if possible is None else possible.get(other, ()))]
    return clauses if recursive else [c for c in clauses if not c.recursive or c.stratum < head.rank]
