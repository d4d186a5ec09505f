"""An index of many rules that test the same terms against constants, such as the rows of a decision table.

Each rule is one bit. For each term, a hash lookup or a binary search gives the mask of the rules that its value leaves
possible, and the masks are ANDed. A candidate's own premise then decides, unless the index has made all its tests
and the facts are certain.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import date, datetime
from itertools import accumulate, pairwise
from math import prod
from operator import xor
from typing import Any, NamedTuple

from expert.engine.propositional.analysis import choices, is_plain_order, is_risky, stored_term
from expert.engine.propositional.terms import Bid, State, Supports, Term, Terms, is_looked_up, sole, term_of
from expert.model.logic import Condition, Constraint, Not
from expert.model.rules import Clause
from expert.model.scope import conjuncts
from expert.values import Value

RuleCode = Callable[[State, State, Any, Supports], None] | Bid
"""One rule as a generated function; or, for a bid that is known to hold, the bid itself."""

FEWEST_RULES = 32  # below this, testing the rules one by one is as quick
_CANDIDATE_COST = 8  # in rules tested one by one
BLOCK = 4096  # rules in one mask, since the masks of a range take room in proportion to the square of it
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "="}


class Dimension(NamedTuple):
    """A term that rules test: for being within bounds, or else for being one of some values."""

    term: Term
    ordered: bool


class Tests(dict[Dimension, list[Any]]):
    """What a rule needs of each field: (sign, constant) bounds, or the values that will do. False stands for NOT."""

    complete = True  # whether its premise tests nothing else


def tests_of(clause: Clause) -> Tests:
    """Tests that every match of a clause passes. Those after arithmetic that could fail are left out."""
    found = Tests()
    found.complete = 0 <= clause.threshold < 1
    for part in conjuncts(clause.premise) if found.complete else ():
        if isinstance(part, Constraint) and (bounds := _bounds(part)) and not is_looked_up(bounds[0]):
            found.setdefault(Dimension(bounds[0], True), []).extend(bounds[1])
        elif (wanted := _wanted(part)) and not is_looked_up(wanted[0]) and Dimension(wanted[0], False) not in found:
            found[Dimension(wanted[0], False)] = wanted[1]
        else:
            found.complete = False
            if is_risky(part):
                break
    return found


def _wanted(condition: Condition) -> tuple[Term, list[Value]] | None:
    if isinstance(condition, Not) and not condition.atom.relation.valued:
        return term_of(condition.atom.relation, condition.atom.columns), [False]
    return choices(condition)


def _bounds(compare: Constraint) -> tuple[Term, list[tuple[str, Any]]] | None:
    """The term and its bounds, for a comparison of one term with constants."""
    others = [operand for operand in compare.operands if not isinstance(operand, int | float | date)]
    if len(others) != 1 or not (term := stored_term(others[0])) or not is_plain_order(compare):
        return None
    bounds = [
        (sign, right) if left is others[0] else (_MIRRORED[sign], left)
        for sign, (left, right) in zip(compare.operators, pairwise(compare.operands), strict=True)
        if sign in _MIRRORED and (left is others[0] or right is others[0])
    ]
    return (term, bounds) if len(bounds) == len(compare.operators) else None


def useful_fields(tests: Sequence[Tests]) -> list[Dimension]:
    """The fields that enough of the rules test to repay a lookup; none if too many rules would still be candidates."""
    counts = Counter(field for own in tests for field in own)
    fields = [field for field, count in counts.most_common() if count >= max(FEWEST_RULES // 2, len(tests) // 16)]
    passing = {field: _share_passing(field, tests) for field in fields}
    candidates = sum(prod(passing.get(field, 1.0) for field in own) for own in tests)
    return fields if len(tests) >= FEWEST_RULES and candidates * _CANDIDATE_COST <= len(tests) else []


def _share_passing(field: Dimension, tests: Sequence[Tests]) -> float:
    """A guess at how often one test of a field passes: a term has one value, unless rules weigh several."""
    relation = field.term[0]
    share = 1 / len({tuple(own[field]) for own in tests if field in own})
    single = relation.defaults or relation.role or relation.attribute.single or relation.attribute.numeric
    several = relation.concluded and not single
    return max(share, 0.5) if several else share


def _value_masks(tests: Sequence[list[Value] | None]) -> dict[Value, int]:
    """The rules that ask for each value."""
    masks: dict[Value, int] = {}
    for bit, own in enumerate(tests):
        for value in own or ():
            masks[value] = masks.get(value, 0) | 1 << bit
    return masks


class _Ranges:
    """The rules that ask for each number. Their bounds are points: region 2k lies below point k, and 2k + 1 is it."""

    def __init__(self, tests: Sequence[list[tuple[str, Any]] | None]) -> None:
        self.on_point = {constant for own in tests for _, constant in own or ()}
        self.points = sorted(self.on_point)
        regions = 2 * len(self.points) + 1
        changes = [0] * (regions + 1)
        for bit, own in enumerate(tests):
            start, stop = 0, regions if own else 0
            for sign, constant in own or ():
                at = 2 * bisect_left(self.points, constant) + 1
                start = max(start, at + 1 if sign == ">" else at if sign in (">=", "=") else 0)
                stop = min(stop, at if sign == "<" else at + 1 if sign in ("<=", "=") else regions)
            if start < stop:
                changes[start] ^= 1 << bit
                changes[stop] ^= 1 << bit
        self.masks: list[int] = list(accumulate(changes, xor))


def _column(
    field: Dimension, tests: Sequence[Tests], terms: Terms
) -> tuple[int, bool, int, dict[Value, int], _Ranges | None]:
    """A field's term, whether that has values, the rules that ask nothing of it, and its masks of one kind."""
    own = [each.get(field) for each in tests]
    untested = sum(1 << bit for bit, each in enumerate(own) if each is None)
    by_value, ranges = ({}, _Ranges(own)) if field.ordered else (_value_masks(own), None)
    return terms[field.term], field.term[0].valued, untested, by_value, ranges


class Index:
    """Runs those of some rules that may hold in a state, in the order given; or only until one adds a result.

    `write(k, holds)` makes the k-th rule's function. If its premise is known to hold, that only adds its support.
    """

    def __init__(
        self,
        write: Callable[[int, bool], RuleCode],
        tests: Sequence[Tests],
        fields: Sequence[Dimension],
        terms: Terms,
        stop: bool,
    ) -> None:
        self.write, self.stop = write, stop
        decided = [own.complete and own.keys() <= set(fields) for own in tests]
        self.if_certain = [write(k, holds) for k, holds in enumerate(decided)]
        self.otherwise = [None if holds else row for holds, row in zip(decided, self.if_certain, strict=True)]
        self.blocks = []
        for start in range(0, len(tests), BLOCK):
            block = tests[start : start + BLOCK][::-1]  # the highest bit is the quickest to find
            self.blocks.append((start + len(block), [_column(field, block, terms) for field in fields]))

    def run(self, state: State, given: State, results: Any, more: Supports) -> None:
        for end, columns in self.blocks:
            mask, certain = -1, True
            for term, valued, untested, by_value, ranges in columns:
                values, possible = state[term], untested
                for value in values:
                    cf = values[value]
                    if ranges:
                        if len(values) > 1:
                            sole(values)  # two values could each pass one of a rule's bounds
                        point = value.date() if type(value) is datetime else value  # the bounds are whole days
                        own = ranges.masks[2 * bisect_left(ranges.points, point) + (point in ranges.on_point)]
                    else:
                        own = by_value.get(value if valued else cf > 0.0, 0)
                    possible = possible | own if possible else own
                    if cf != 1.0 and (valued or cf != -1.0):
                        certain = False
                mask = mask & possible if mask != -1 else possible
            while mask:
                length = mask.bit_length()
                row = self.if_certain[end - length] if certain else self._uncertain(end - length)
                if isinstance(row, tuple):
                    results.append(row)
                else:
                    row(state, given, results, more)
                if self.stop and results:
                    return
                mask ^= 1 << (length - 1)

    def _uncertain(self, number: int) -> RuleCode:
        row = self.otherwise[number] = self.otherwise[number] or self.write(number, False)
        return row
