"""Expressions, comparisons and sums over columns, with just the results that `expert.values` gives one case.

Each operation first tries a fast way from `decimals.py`. The cells in which that is not sure, and all text and dates,
go to `expert.values`, once for each distinct set of operands.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial, reduce

import numpy as np

from expert.batch.columns import decimals
from expert.batch.columns.values import Codes, Column, choose, distinct, some, varies
from expert.model.diagnostics import ExpertError
from expert.model.logic import Arithmetic, Constraint, Expression, Read, Var
from expert.values import COMPARISONS, OPERATORS, Builtin, Value

_ORDERINGS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
_FAULTS = (ArithmeticError, TypeError, ExpertError)


class Calculator:
    """Works out expressions under one binding, in the cases that are `wanted`, and notes those that meet an error."""

    def __init__(
        self, binding: Mapping[Var, Column], codes: Codes, wanted: Callable[[], Column] = lambda: True
    ) -> None:
        self.binding, self.codes, self._wanted = binding, codes, wanted
        self.faults: Column = False

    @cached_property
    def wanted(self) -> Column:
        return self._wanted()

    def value(self, expression: Expression) -> Column:
        if isinstance(expression, Var | Read):
            return self.binding[expression.var if isinstance(expression, Read) else expression]
        if not isinstance(expression, Arithmetic):
            return expression
        if expression.operators[0] == ",":
            return tuple(map(self.value, expression.operands))
        result, *rest = map(self.value, expression.operands)
        for sign, operand in zip(expression.operators, rest, strict=True):
            result = self.operate(sign, result, operand)
        return result

    def holds(self, compare: Constraint) -> Column:
        values = list(map(self.value, compare.operands))
        links = zip(compare.operators, values, values[1:], strict=False)
        return reduce(np.logical_and, [self.compare(*link) for link in links])

    def operate(self, sign: str, a: Column, b: Column) -> Column:
        """Apply an arithmetic operator.

        A result with too many digits for a float, such as most quotients, is left pending. An estimate of it settles
        nearly every comparison.
        """
        codes, operator = self.codes, OPERATORS[sign]
        if sign not in "+-*/" or not varies((a, b)):
            return self.apply(operator, (a, b))
        result, sure = decimals.exactly(sign, codes.encode(a), codes.encode(b))
        if not some(doubtful := ~sure & self.wanted):
            return np.where(sure, result, 0.0)
        estimate = decimals.estimate(sign, codes.estimate(a), codes.estimate(b))
        result = np.where(sure, result, 0.0)
        pending = codes.postpone(result, doubtful, estimate, operator, (a, b))
        return self._fill(result, doubtful & ~pending, operator, (a, b))

    def compare(self, sign: str, a: Column, b: Column) -> Column:
        codes = self.codes
        if sign in ("=", "!="):
            return codes.same(a, b) ^ (sign == "!=")
        if sign not in _ORDERINGS or not varies((a, b)):
            return self.apply(COMPARISONS[sign], (a, b)) != 0
        if codes.all_plain(a) and codes.all_plain(b):
            return _ORDERINGS[sign](a, b)
        x, y = codes.estimate(a), codes.estimate(b)
        gap = x.middle - y.middle
        sure = (np.abs(gap) > x.error + y.error) | (codes.is_plain(a) & codes.is_plain(b))
        if some(~sure & self.wanted):
            days = codes.days(a) - codes.days(b)
            gap, sure = np.where(sure, gap, days), sure | ~np.isnan(days)
        return self._fill(_ORDERINGS[sign](gap, 0.0) * 1.0, ~sure & self.wanted, COMPARISONS[sign], (a, b)) != 0

    def call(self, builtin: Builtin, args: Sequence[Column]) -> Column:
        if not varies(tuple(args)):
            return self.apply(builtin.__call__, args)
        if builtin.name in ("MIN", "MAX"):
            return reduce(partial(self._pick, builtin.name), args)
        if builtin.name == "ABS":
            return self._choose(self.compare("<", args[0], 0), self.operate("-", 0, args[0]), args[0])
        places = args[1] if len(args) > 1 else 0
        if builtin.name != "ROUND" or type(places) is not int or not 0 <= places <= 9:
            return self.apply(builtin.__call__, args)
        result, sure = decimals.rounded(self.codes.estimate(args[0]), places)
        return self._fill(np.where(sure, result, 0.0), ~sure & self.wanted, builtin.__call__, args)

    def apply(self, function: Callable[..., Value], args: Sequence[Column]) -> Column:
        """A function of single values, for every wanted case."""
        arrays = [arg for arg in args if varies(arg)]
        if arrays:
            return self._fill(np.zeros(len(arrays[0])), np.broadcast_to(self.wanted, len(arrays[0])), function, args)
        try:
            return function(*args)
        except _FAULTS:
            self.faults = True
            return 0

    def _fill(self, result: Column, cases: Column, function: Callable[..., Value], args: Sequence[Column]) -> Column:
        """Put a function's value in some cells of `result`."""
        places = np.flatnonzero(cases)
        if not len(places):
            return result
        firsts, numbers = distinct([arg[places] for arg in args if varies(arg)], len(places))
        cells = [self.codes.decode_all(x[places[firsts]]) if varies(x) else [x] * len(firsts) for x in args]
        found, encode = np.zeros(len(firsts)), self.codes.encode
        for number, own in enumerate(zip(*cells, strict=True)):
            try:
                found[number] = encode(function(*own))
            except _FAULTS:  # the single case will say what is wrong
                found[number] = np.nan
        result[places] = found[numbers]
        if (failed := np.isnan(result)).any():
            self.faults, result[failed] = self.faults | failed, 0.0
        return result

    def _pick(self, function: str, best: Column, value: Column) -> Column:
        beats = self.compare("<" if function == "MIN" else ">", value, best)
        return self._choose(beats, value, best)

    def _choose(self, mask: Column, one: Column, other: Column) -> Column:
        if not varies(mask):
            return one if mask else other
        return choose(mask, self.codes.encode(one), self.codes.encode(other))

    def add_up(self, addends: Sequence[tuple[Column, Column]]) -> Column:
        """The sum of some addends. Each is a number with a mask of the cases in which it counts."""
        return reduce(partial(self.operate, "+"), [self._choose(counts, value, 0) for value, counts in addends], 0)

    def aggregate(self, function: str, members: Sequence[tuple[Column, Column]]) -> tuple[Column, Column]:
        """An aggregate, and a mask of the cases in which it has a result. Each member is a value with a mask."""
        count: Column = self.add_up([(1, counts) for _, counts in members])
        if function == "COUNT":
            return count, True
        if function in ("SUM", "MEAN"):
            total = self.add_up(members)
            return (total, True) if function == "SUM" else (self.operate("/", total, count + (count == 0)), count > 0)
        best: Column = 0
        for value, counts in members:  # start from any member, so that nothing else is compared
            best = self._choose(counts, value, best)
        for value, counts in members:
            best = self._pick(function, best, self._choose(counts, value, best))
        return best, count > 0
