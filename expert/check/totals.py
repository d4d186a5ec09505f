"""The numbers that a total such as `score += 10` can come to: the subset sums of its addends."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection

from expert.check.domains import points_around
from expert.model.logic import Arithmetic, Expression
from expert.model.terms import Attribute
from expert.program.program import Program
from expert.values import add, multiply

MOST_SUMS = 5_000
"""With more subset sums than this, a total is taken to reach every number between its limits."""


class Totals:
    """Which rules can fire together is not considered, so a sum that is listed may still be out of reach."""

    def __init__(self, program: Program) -> None:
        self._addends: dict[Attribute, list[float]] = defaultdict(list)
        self._open: set[Attribute] = set()  # an addend is computed or added for each match, or the total is given
        for rule in program.rules:
            for conclusion in (each for each in rule.conclusions if each.relation.attribute.total):
                amount = None if rule.variables else _amount(conclusion.columns[-1])
                if amount is None:
                    self._open.add(conclusion.relation.attribute)
                else:
                    self._addends[conclusion.relation.attribute].append(amount)
        given = [fact[0] for fact in program.facts] + [a.relation for rule in program.rules for a in rule.actions]
        given += [clause.conclusion.relation for clause in program.clauses if clause.fallback]
        self._open.update(relation.attribute for relation in given if relation)

    def limits(self, total: Attribute) -> tuple[float, float] | None:
        """The least and the most that a total can come to, if that can be told."""
        if total.wording or total in self._open:
            return None
        addends = self._addends[total]
        least: float = 0
        most: float = 0
        for addend in addends:
            least, most = add(least, min(addend, 0)), add(most, max(addend, 0))
        return least, most

    def samples(self, total: Attribute, constants: Collection[float]) -> list[float]:
        """The constants that a total can reach, and a number that it can reach from each stretch around them."""
        limits = self.limits(total)
        sums: set[float] = {0}
        for addend in self._addends[total] if limits else ():
            sums |= {add(each, addend) for each in sums} if len(sums) <= MOST_SUMS else set()
        if not limits or len(sums) > MOST_SUMS:
            return points_around(constants, limits)
        ordered = sorted(constants)
        stretches = {(bisect_left(ordered, each), each in constants): each for each in sorted(sums, reverse=True)}
        return sorted(stretches.values())


def _amount(addend: Expression) -> float | None:
    match addend:
        case Arithmetic((0, int() | float() as number), (sign,)):
            return multiply(number, -1) if sign == "-" else number
    return None
