"""What a condition's certainty is: the meaning of AND, OR, NOT, UNLESS and the rest.

`worth` states it once, in terms of a few operations. Each way of running supplies those as an `Evaluator`.
"""

from collections.abc import Sequence
from typing import Protocol, TypeVar, assert_never

from expert.model.logic import (
    Aggregate,
    And,
    AtLeast,
    Atom,
    Condition,
    Constraint,
    Known,
    Lookup,
    Not,
    Or,
    Unless,
    Weighted,
)
from expert.uncertainty.certainty import bar

T = TypeVar("T")


class Evaluator(Protocol[T]):
    """The operations that certainties are made of. `T` is the source of a Python expression, or a NumPy column."""

    threshold: float

    def search(self, condition: Condition, in_exception: bool) -> T | None:
        """The certainty of the best match, if working memory has to be searched for one; else None.

        It has to for a variable that has no value yet, and for a comparison, whose terms may have several values.
        """

    def certainty(self, atom: Atom) -> T:
        """The certainty of a statement whose variables all have values; 0 if nothing is known of it."""

    def rival(self, atom: Atom) -> T:
        """The highest positive certainty among the term's other given values (for ONE OF, all its other values)."""

    def known(self, condition: Known) -> T:
        """1 if the term has a statement with a certainty other than 0, else 0."""

    def if_contradicted(self, atom: Atom, otherwise: T) -> T:
        """1 if the statement is contradicted (certain both for and against, which gives it a CF of 0); else
        `otherwise`.
        """

    def least(self, parts: Sequence[T]) -> T: ...

    def greatest(self, parts: Sequence[T]) -> T: ...

    def ranked(self, parts: Sequence[T], count: int) -> T:
        """The `count`-th greatest."""

    def scaled(self, value: T, factor: float) -> T:
        """`value` times a constant."""

    def unless_zero(self, value: T, otherwise: T) -> T:
        """`value`, or `otherwise` where that is 0."""

    def gated(self, value: T, blocker: T, bar: float) -> T:
        """`value`, or 0 where `blocker` is above `bar`."""

    def one(self) -> T: ...


def belief_bar(threshold: float) -> float:
    """What a certainty must exceed to be believed in a rule: its threshold, and 0."""
    return bar(max(threshold, 0.0))


def worth(condition: Condition, using: Evaluator[T], in_exception: bool = False) -> T:
    """A condition's certainty. After UNLESS (`in_exception`), a contradicted statement counts as believed."""
    found = using.search(condition, in_exception)
    if found is not None:
        return found
    match condition:
        case Atom():
            own = using.certainty(condition)
            return using.if_contradicted(condition, own) if in_exception else own
        case Not(atom):  # evidence against the statement or, failing any, for a rival value
            denial = using.scaled(using.certainty(atom), -1.0)
            denial = using.unless_zero(denial, using.rival(atom)) if atom.relation.valued else denial
            return using.if_contradicted(atom, denial) if in_exception else denial
        case Known(wanted=wanted):
            return using.known(condition) if wanted else using.gated(using.one(), using.known(condition), 0.5)
        case And(parts):
            return using.least([worth(part, using, in_exception) for part in parts]) if parts else using.one()
        case Or(parts):
            return using.greatest([worth(part, using, in_exception) for part in parts])
        case AtLeast(count, parts):
            each = [worth(part, using, in_exception) for part in parts]
            return using.ranked(each, count) if count > 1 else using.greatest(each)
        case Weighted(part, weight):
            return using.scaled(worth(part, using, in_exception), weight)
        case Unless(body, exception):  # negation as failure
            return using.gated(
                worth(body, using, in_exception), worth(exception, using, True), belief_bar(using.threshold)
            )
        case Constraint() | Aggregate() | Lookup():
            raise AssertionError(f"the evaluator did not search for {condition}")
    assert_never(condition)
