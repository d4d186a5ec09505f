"""Columns: values and certainties that are either the same for all cases, or an array with a cell for each."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime
from typing import Any, NamedTuple, TypeVarTuple

import numpy as np
from numpy.typing import NDArray

from expert.batch.columns.decimals import Bounds
from expert.model.terms import Row
from expert.values import LongNumber, Value

Column = Any
"""One value for all cases, or an array. It is `Any` because code treats the two alike, as NumPy's broadcasting does.

A certainty is 0 in the cases where its statement is absent, and the statement's values mean nothing there.
"""
Layer = tuple[Row, Column]
"""A statement, whose row may hold arrays, and its certainty."""
Rest = TypeVarTuple("Rest")

FIRST_CODE = 2.0**1000  # above every number that the language allows
_FIRST_PENDING = 2.0**1005
_CODE_STEP = 2.0**960
LARGEST = 1e15  # up to here, a whole number and the float that stands for it are the same
_MOST_COMPARED = 400_000
_DEEPEST = 40  # pending results that rest on one another; each takes a few frames of Python's stack


class UnfitError(Exception):
    """These cases cannot go by columns."""


class TooLargeError(UnfitError):
    """These cases need too much memory as columns, but a smaller block may fit."""


class _Postponed(NamedTuple):
    """One operation on columns, some of whose results are pending."""

    function: Callable[..., Value]
    operands: Sequence[Column]  # an array has a cell for each pending result
    depth: int


class Codes:
    """Lets one array of floats hold values of any type. A number that a float stands for is *plain*, and is itself.

    Any other value (a text, a date, a number with too many digits) has a code, from `FIRST_CODE` up. Higher codes are
    for *pending* numbers, which are only estimated until something needs their digits.
    """

    def __init__(self) -> None:
        self.codes: dict[object, float] = {}
        self.values: list[Value] = []
        self.instants: dict[datetime, float] = {}  # the first code of each time that has a zone
        self.twins: dict[float, float] = {}  # from the code of an equal time in another zone to that
        self.measures = np.zeros((3, 0))  # for each value: its number, its day and whether it is text
        self.postponed: list[_Postponed] = []
        self.starts: list[int] = []  # the number of each one's first result
        self.estimates = np.zeros((2, 1024))  # each pending number's middle and error, with room to grow
        self.count = 0
        self.computed: dict[int, Value] = {}

    def encode(self, value: Column) -> Column:
        if isinstance(value, np.ndarray):
            return value
        if isinstance(value, int | float) and (type(value) is not LongNumber and -LARGEST <= value <= LARGEST):
            return float(value)
        if (key := _identity(value)) not in self.codes:
            self.codes[key] = FIRST_CODE + len(self.values) * _CODE_STEP
            self.values.append(value)
            if key is not value and (first := self.instants.setdefault(value, self.codes[key])) != self.codes[key]:
                self.twins[self.codes[key]] = first
        return self.codes[key]

    def canonical(self, value: Column) -> Column:
        """As `encode`, but with one code for an instant, whatever zone it is written in."""
        cells = self.encode(value)
        if not self.twins or not isinstance(cells, np.ndarray):
            return self.twins.get(cells, cells) if self.twins else cells
        codes, places = np.unique(cells, return_inverse=True)
        return np.array([self.twins.get(code, code) for code in codes.tolist()])[places]

    def decode(self, code: float) -> Value:
        if code < FIRST_CODE:
            return int(code) if code.is_integer() else code
        if code < _FIRST_PENDING:
            return self.values[int((code - FIRST_CODE) / _CODE_STEP)]
        number = int((code - _FIRST_PENDING) / _CODE_STEP)
        if number not in self.computed:
            place = bisect_right(self.starts, number) - 1
            (function, operands, _), cell = self.postponed[place], number - self.starts[place]
            own = [self.decode(x.item(cell)) if type(x) is np.ndarray else x for x in operands]
            self.computed[number] = function(*own)
        return self.computed[number]

    def decode_all(self, column: NDArray[np.float64]) -> list[Value]:
        return list(map(self.decode, column.tolist()))

    def is_plain(self, value: Column) -> Column:
        return self.encode(value) < FIRST_CODE

    def all_plain(self, value: Column) -> bool:
        return bool(np.max(self.encode(value)) < FIRST_CODE)

    def is_text(self, value: Column) -> Column:
        return self._measure(value, 2) == 1 if varies(value) else isinstance(value, str)

    def days(self, value: Column) -> Column:
        """The day's number, for a date without a time; else NaN."""
        return self._measure(value, 1)

    def estimate(self, value: Column) -> Bounds:
        cells = self.encode(value)
        if self.all_plain(value):
            return Bounds.of(cells)
        numbers: Column = np.where(cells < FIRST_CODE, cells, self._measure(value, 0))
        found = Bounds.of(numbers)
        if some(pending := cells >= _FIRST_PENDING):
            found.middle[pending], found.error[pending] = self.estimates[:, _numbers(cells[pending], _FIRST_PENDING)]
        return found

    def _measure(self, value: Column, which: int) -> Column:
        cells = np.asarray(value if isinstance(value, np.ndarray) else self.encode(value))
        if new := [
            (
                float(v) if isinstance(v, int | float) else np.nan,
                v.toordinal() if type(v) is date else np.nan,
                type(v) is str,
            )
            for v in self.values[self.measures.shape[1] :]
        ]:
            self.measures = np.concatenate([self.measures, np.array(new).T], axis=1)
        found, coded = np.full(cells.shape, np.nan), (cells >= FIRST_CODE) & (cells < _FIRST_PENDING)
        found[coded] = self.measures[which, _numbers(cells[coded], FIRST_CODE)]
        return found

    def postpone(
        self, into: Column, cases: Column, estimate: Bounds, function: Callable[..., Value], operands: Sequence[Column]
    ) -> Column:
        """Make the cells of some cases pending, for `function` to compute. Returns where there was an estimate."""
        depth = 1 + max(map(self._depth, operands))
        cases = cases & ~np.isnan(estimate.middle) & (depth <= _DEEPEST)
        if count := int(np.count_nonzero(cases)):
            start, self.count = self.count, self.count + count
            if self.count > self.estimates.shape[1]:
                self.estimates = np.concatenate([self.estimates, np.zeros((2, self.count))], axis=1)
            self.estimates[:, start : self.count] = estimate.middle[cases], estimate.error[cases]
            self.postponed.append(_Postponed(function, [x[cases] if varies(x) else x for x in operands], depth))
            self.starts.append(start)
            into[cases] = _FIRST_PENDING + np.arange(start, self.count) * _CODE_STEP
        return cases

    def _depth(self, value: Column) -> int:
        if not self.postponed or not varies(value):
            return 0
        places = np.searchsorted(self.starts, _numbers(value[value >= _FIRST_PENDING], _FIRST_PENDING), "right") - 1
        return max((self.postponed[place].depth for place in np.flatnonzero(np.bincount(places))), default=0)

    def resolved(self, value: Column, cases: Column = True) -> Column:
        """A column in which nothing is pending in these cases, so that equal values have equal cells."""
        if (
            not self.postponed
            or not isinstance(value, np.ndarray)
            or not some(pending := (value >= _FIRST_PENDING) & cases)
        ):
            return value
        found = value.copy()
        found[pending] = list(map(self.encode, self.decode_all(value[pending])))
        return found

    def same(self, first: Column, second: Column) -> Column:
        """A mask of the cases in which two values, or two rows, are equal."""
        if type(first) is tuple and type(second) is tuple:
            found: Column = len(first) == len(second)
            for one, other in zip(first, second, strict=False):
                if (equal := self.same(one, other)) is False or found is False:
                    return False
                found = found & equal
            return found
        if first is second:
            return True
        if not isinstance(first, np.ndarray) and not isinstance(second, np.ndarray):
            return bool(first == second)
        if self.postponed and max(np.max(self.encode(first)), np.max(self.encode(second))) >= _FIRST_PENDING:
            x, y = self.estimate(first), self.estimate(second)
            near = np.abs(x.middle - y.middle) <= x.error + y.error
            first, second = self.resolved(first, near), self.resolved(second, near)
        return self.canonical(first) == self.canonical(second)

    def group(self, layers: Iterable[tuple[Row, Column, *Rest]]) -> list[tuple[Row, list[tuple[Row, Column, *Rest]]]]:
        """Gather (row, certainty, ...) by row, so that in each case a statement falls in one group only."""
        fixed: dict[Row, list[tuple[Row, Column, *Rest]]] = {}
        loose = []
        for layer in layers:
            try:
                fixed.setdefault(layer[0], []).append(layer)
            except TypeError:  # arrays have no hash
                loose.append(layer)
        groups, compared = list(fixed.items()), 0
        for layer in loose:
            row, cf, rest = layer[0], layer[1], layer[2:]
            for key, members in groups:
                equal = self.same(key, row)
                compared += 1 if equal is False else 20
                if equal is not False and some(shared := where(equal, cf)):
                    members.append((key, shared, *rest))
                    cf = cf - shared
            if some(cf):
                groups.append((row, [(row, cf, *rest)]))
            if compared > _MOST_COMPARED:  # this takes quadratic time, and single cases do not
                raise UnfitError
        return groups


def packed(layers: Iterable[Layer]) -> list[Layer]:
    """Fewer layers, by joining those that differ only in their arrays and are present in different cases."""
    found: list[Layer] = []
    latest: dict[Row, int] = {}
    for row, cf in layers:
        if any(isinstance(value, np.ndarray) for value in row) and not any(type(value) is tuple for value in row):
            shape = tuple([None if isinstance(value, np.ndarray) else value for value in row])
            place = latest.get(shape)
            if place is not None and not some((here := cf != 0) & (found[place][1] != 0)):
                pairs = zip(row, found[place][0], strict=True)
                row = tuple([np.where(here, new, old) if varies(new) else new for new, old in pairs])
                found[place] = row, cf + found[place][1]
                continue
            latest[shape] = len(found)
        found.append((row, cf))
    return found


def varies(value: Column) -> bool:
    return any(map(varies, value)) if type(value) is tuple else isinstance(value, np.ndarray)


def some(column: Column) -> bool:
    """Whether it is other than 0 in any case."""
    return bool(column.any() if isinstance(column, np.ndarray) else column)


def where(mask: Column, cf: Column) -> Column:
    """A certainty, and 0 outside a mask."""
    return cf if mask is True else cf * mask


def choose(mask: Column, one: Column, other: Column) -> Column:
    """As `np.where`, but the result is a plain value if all three arguments are."""
    found: Column = np.where(mask, one, other)
    return found[()]


def _identity(value: object) -> object:
    """What tells one value from another. Times in different zones can be equal, yet fall on different days."""
    return (value, value.utcoffset()) if isinstance(value, datetime) and value.tzinfo else value


def _numbers(cells: NDArray[np.float64], first: float) -> NDArray[np.intp]:
    return ((cells - first) / _CODE_STEP).astype(np.intp)


def distinct(columns: Sequence[NDArray[np.generic]], size: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """One case for each combination of the columns' values, and for each case the number of its combination."""
    order = np.lexsort(columns) if len(columns) else np.arange(size)
    starts = np.zeros(size, bool)
    starts[0] = True
    for column in columns:
        ranked = column[order]
        starts[1:] |= ranked[1:] != ranked[:-1]
    numbers = np.empty(size, np.intp)
    numbers[order] = np.cumsum(starts) - 1
    return order[starts], numbers


class Choices:
    """Builds a term's layers when each case has one of a few `alternatives`, such as the distinct cells of a column.

    Each word gets a layer of its own. Many numbers share a few layers whose values vary from case to case.
    """

    MOST_TEXTS, MOST_NUMBERS = 256, 8  # up to so many get a layer each; more share layers whose values vary

    def __init__(self, alternatives: Sequence[Iterable[tuple[object, float]]], codes: Codes) -> None:
        holders: dict[object, list[tuple[int, float]]] = {}
        for number, values in enumerate(alternatives):
            for value, cf in values:
                if cf:
                    holders.setdefault(_identity(value), []).append((number, cf))
        texts = [value for value in holders if isinstance(value, str | bool)]
        apart: set[object] = set(texts if len(texts) <= self.MOST_TEXTS else ())
        few = len(holders) - len(texts) <= self.MOST_NUMBERS and not any(type(key) is tuple for key in holders)
        apart |= holders.keys() - texts if few else set()
        self.count = len(alternatives)
        self.fixed = {value: held for value, held in holders.items() if value in apart}
        self.varying: list[NDArray[np.float64]] = []  # each holds a code and a certainty for each alternative
        taken = [0] * self.count
        for value, held in holders.items():
            for number, cf in () if value in apart else held:
                if taken[number] == len(self.varying):
                    self.varying.append(np.zeros((2, self.count)))
                self.varying[taken[number]][:, number] = codes.encode(value[0] if type(value) is tuple else value), cf
                taken[number] += 1

    def deal(self, chosen: NDArray[np.integer], scale: Column = 1.0) -> list[tuple[Column, Column]]:
        """The values and certainties of cases that have chosen these alternatives."""
        found: list[tuple[Column, Column]] = []
        for value, held in self.fixed.items():
            if len(held) == 1:
                found.append((value, (chosen == held[0][0]) * (scale if held[0][1] == 1 else scale * held[0][1])))
            else:
                table = np.zeros(self.count)
                table[[number for number, _ in held]] = [cf for _, cf in held]
                found.append((value, table.take(chosen) * scale))
        return found + [(values.take(chosen), cfs.take(chosen) * scale) for values, cfs in self.varying]
