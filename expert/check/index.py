"""Interval indexes that find the premises which may imply or overlap another, without comparing every pair.

A set of premises is an int with a bit for each. An answer may hold too many premises, but never too few.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from itertools import accumulate
from operator import and_, or_

from expert.check.formulas import Formula, Literal, bounds, literals


class _UpTo:
    """Maps a key to the set of members that are filed under that key or a lower one."""

    def __init__(self, members: Mapping[int, int]) -> None:
        self.keys = sorted(members)
        self.unions = [0, *accumulate((members[key] for key in self.keys), or_)]

    def __call__(self, key: int) -> int:
        return self.unions[bisect_right(self.keys, key)]


def _ends(states: int) -> tuple[int, int]:
    return (states & -states).bit_length(), states.bit_length()


def _file(entries: Iterable[tuple[int, int, int]], sign: int) -> dict[int, tuple[_UpTo, _UpTo]]:
    """Index each variable's members twice: by `sign` times their first state, and by `-sign` times their last."""
    ends: dict[int, tuple[dict[int, int], dict[int, int]]] = defaultdict(lambda: (defaultdict(int), defaultdict(int)))
    for member, variable, states in entries:
        first, last = _ends(states)
        ends[variable][0][sign * first] |= 1 << member
        ends[variable][1][-sign * last] |= 1 << member
    return {variable: (_UpTo(firsts), _UpTo(lasts)) for variable, (firsts, lasts) in ends.items()}


class Narrower:
    """Called with a formula, it gives the indexed formulas that may imply it."""

    def __init__(self, formulas: Sequence[Formula]) -> None:
        self.all = (1 << len(formulas)) - 1
        self.filed = _file(((k, *part[:2]) for k, formula in enumerate(formulas) for part in literals(formula)), -1)

    def __call__(self, formula: Formula) -> int:
        if isinstance(formula, Literal):
            (first, last), (from_first, to_last) = _ends(formula.states), self.filed[formula.variable]
            return from_first(-first) & to_last(last)
        found = map(self, formula.parts)
        return reduce(and_, found, self.all) if formula.both else reduce(or_, found, 0)


class Overlapping:
    """Called with a formula, it gives the indexed formulas that may hold together with it."""

    def __init__(self, formulas: Sequence[Formula]) -> None:
        self.all = (1 << len(formulas)) - 1
        self.filed = _file(((k, *bound) for k, formula in enumerate(formulas) for bound in bounds(formula).items()), 1)

    def __call__(self, formula: Formula) -> int:
        return reduce(and_, (self.allowing(*bound) for bound in bounds(formula).items()), self.all)

    def allowing(self, variable: int, states: int) -> int:
        """The formulas that may hold while a variable is in one of some states."""
        if variable not in self.filed:
            return self.all
        (first, last), (begun, unfinished) = _ends(states), self.filed[variable]
        return ~begun.unions[-1] | (begun(last) & unfinished(-first))
