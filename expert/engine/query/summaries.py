"""What is kept of a view's rows as they come and go: an aggregate, a total, or an index for a join."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, Generic, Protocol, TypeVar

from expert.engine.memory import Table
from expert.functions.totals import counted_amount
from expert.model.terms import Row
from expert.values import BUILTINS, Sum, Value, divide

_EXTREMES = {"MIN": 0, "MAX": -1}  # where each is, among values in order


class Accumulator(Protocol):
    def add(self, row: Row, cf: float) -> None: ...

    def remove(self, row: Row) -> None: ...


class PartSummary(Accumulator, Protocol):
    def __len__(self) -> int: ...


P = TypeVar("P", bound=PartSummary)


class Tally:
    """COUNT, SUM, MEAN, MIN or MAX of the last value of each row."""

    __slots__ = ("count", "extremes", "function", "sum")

    def __init__(self, function: str, rows: Mapping[Row, float]) -> None:
        self.function, self.count = function, len(rows)
        self.sum = Sum([row[-1] for row in rows]) if function in ("SUM", "MEAN") else None
        self.extremes = [row[-1] for row in rows] if function in _EXTREMES else []  # the values that may be the answer

    @staticmethod
    def merged(function: str, parts: Iterable["Tally"]) -> "Tally":
        """The tally of the rows of several, which are each merged or running."""
        whole = Tally(function, {})
        for part in parts:
            whole.count += part.count
            if whole.sum and part.sum:
                whole.sum.merge(part.sum)
            elif part.extremes:
                whole.extremes.append(part.extremes[_EXTREMES[function]])
        if whole.extremes:
            whole.extremes = [in_order(whole.extremes)[_EXTREMES[function]]]
        return whole

    def remove(self, row: Row) -> None:
        """For a MIN or a MAX, only a running tally can do this."""
        self.count -= 1
        if self.sum:
            self.sum.add(row[-1], -1)

    def result(self) -> tuple[Value, ...]:
        """The value, or nothing: of no rows there is no mean, least or greatest."""
        if self.function == "COUNT":
            return (self.count,)
        if self.sum and self.function == "SUM":
            return (self.sum.value,)
        if not self.count:
            return ()
        return (divide(self.sum.value, self.count) if self.sum else BUILTINS[self.function](*self._contenders()),)

    def _contenders(self) -> list[Any]:
        return self.extremes


class RunningTally(Tally):
    """The same for rows that will change, whose values are therefore kept in order."""

    __slots__ = ()

    def __init__(self, function: str, rows: Mapping[Row, float]) -> None:
        super().__init__(function, rows)
        self.extremes.sort()

    def add(self, row: Row, cf: float) -> None:
        self.count += 1
        if self.sum:
            self.sum.add(row[-1])
        elif self.function in _EXTREMES:
            insort(self.extremes, row[-1])

    def remove(self, row: Row) -> None:
        super().remove(row)
        if self.extremes:
            del self.extremes[bisect_left(self.extremes, row[-1])]

    def _contenders(self) -> list[Any]:
        return [self.extremes[0], self.extremes[-1]]


class RunningTotal:
    """The sum of a total's addends, in rows that end with the amount, the clause and the match."""

    __slots__ = ("amounts", "sum")

    def __init__(self, rows: Mapping[Row, float]) -> None:
        self.sum = Sum()
        self.amounts: dict[Row, dict[Value, float]] = {}
        for row, cf in rows.items():
            self.add(row, cf)

    def add(self, row: Row, cf: float) -> None:
        self._count(row, -1)
        self.amounts.setdefault(row[-2:], {})[row[-3]] = cf
        self._count(row, 1)

    def remove(self, row: Row) -> None:
        self._count(row, -1)
        del self.amounts[row[-2:]][row[-3]]
        if not self.amounts[row[-2:]]:
            del self.amounts[row[-2:]]
        self._count(row, 1)

    def _count(self, row: Row, times: int) -> None:
        if rivals := self.amounts.get(row[-2:]):
            self.sum.add(counted_amount(rivals), times)


class Partition(Generic[P]):
    """Rows by the value in one place, for a hash join. The rows of each part have a summary of their own."""

    __slots__ = ("nothing", "parts", "place", "summarise")

    def __init__(self, place: int, summarise: Callable[[Table], P], rows: Mapping[Row, float]) -> None:
        tables: dict[object, Table] = {}
        for row, cf in rows.items():
            tables.setdefault(row[place], {})[row] = cf
        self.place, self.summarise, self.nothing = place, summarise, summarise({})
        self.parts = {key: summarise(table) for key, table in tables.items()}

    def part(self, key: object) -> P:
        return self.parts.get(key, self.nothing)

    def add(self, row: Row, cf: float) -> None:
        if row[self.place] in self.parts:
            self.parts[row[self.place]].add(row, cf)
        else:
            self.parts[row[self.place]] = self.summarise({row: cf})

    def remove(self, row: Row) -> None:
        self.parts[row[self.place]].remove(row)
        if not self.parts[row[self.place]]:
            del self.parts[row[self.place]]


class Rows(dict[Row, float]):
    """Rows in no order."""

    __slots__ = ()

    def add(self, row: Row, cf: float) -> None:
        self[row] = cf

    def remove(self, row: Row) -> None:
        del self[row]


class SortedRows(Partition[Rows]):
    """Rows in the order of their last value, for a range join."""

    __slots__ = ("keys",)

    def __init__(self, rows: Mapping[Row, float]) -> None:
        super().__init__(-1, Rows, rows)
        self.keys = in_order(self.parts)

    def __len__(self) -> int:
        return len(self.keys)

    def add(self, row: Row, cf: float) -> None:
        if row[-1] not in self.parts:
            insort(self.keys, *in_order(row[-1:]))
        super().add(row, cf)

    def remove(self, row: Row) -> None:
        super().remove(row)
        if row[-1] not in self.parts:
            del self.keys[bisect_left(self.keys, row[-1])]

    def between(self, low: Any, high: Any) -> Iterator[tuple[Row, float]]:
        """The rows whose keys lie in a range, ends included. None leaves an end open."""
        keys = self.keys
        start = 0 if low is None else bisect_left(keys, low)
        stop = len(keys) if high is None else bisect_right(keys, high)
        return chain.from_iterable(self.parts[keys[k]].items() for k in range(start, stop))


def in_order(values: Iterable[Any]) -> list[Any]:
    """Raises TypeError if they have no order. The query is then run in a way that names the rule."""
    found = sorted(values)
    if found and isinstance(found[0], str):
        raise TypeError("text has no order")
    return found
