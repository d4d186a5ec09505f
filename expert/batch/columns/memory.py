"""Working memory for a block of cases."""

from collections import defaultdict
from collections.abc import Iterable
from functools import reduce
from typing import Any

import numpy as np

from expert.batch.columns.decimals import Floats
from expert.batch.columns.values import Codes, Column, Layer, TooLargeError, some, varies, where
from expert.model.terms import Pattern, Relation, Row
from expert.values import Value

MOST_CELLS = 24_000_000  # certainties held at a time; a block that needs more is split
_FEW = 32  # rows, which are quicker to compare one by one than to look up


class Layers:
    """A relation's statements for a block of cases, as *layers*: pairs of a row and a column of certainties.

    A `fixed` row is the same statement in every case. A `varying` one holds arrays, as a computed number does. Within
    one case, no two layers with a certainty other than 0 are the same statement.
    """

    def __init__(self, codes: Codes) -> None:
        self.codes = codes
        self.fixed: dict[Row, Column] = {}
        self.varying: list[Layer] = []
        self.indexes: dict[tuple[int, ...], dict[Row, list[Row]]] = {}

    def __len__(self) -> int:
        return len(self.fixed) + len(self.varying)

    def add(self, row: Row, cf: Column) -> None:
        if varies(row):
            self.varying.append((row, cf))
        else:
            self.fixed[row] = cf
            self.indexes = {}

    def remove(self, pattern: Pattern, cases: Column = True) -> None:
        """Take out the statements that fit a pattern of plain values, in all cases or in some."""
        for row in self._candidates(pattern):
            if cases is True:
                del self.fixed[row]
                self.indexes = {}
            else:
                self.fixed[row] = where(~cases, self.fixed[row])
        rest = [(row, cf - where(self._fits(row, pattern) & cases, cf)) for row, cf in self.varying]
        self.varying = [layer for layer in rest if some(layer[1])]

    def cf(self, row: Row) -> Column:
        if not self.varying:
            try:
                return self.fixed.get(row, 0.0)
            except TypeError:  # it holds an array
                pass
        return reduce(np.add, [cf for _, cf in self.select(row)] or [0.0])

    def select(self, pattern: Pattern) -> list[Layer]:
        """The statements that fit a pattern, each in the cases where it does."""
        found = [(row, self.fixed[row]) for row in self._candidates(pattern)]
        if not self.varying and not varies(pattern):
            return found
        if len(found) > _FEW and all(map(_is_plain, found)):
            found = self._looked_up(found, pattern)
        return [
            (
                tuple([own if c is None or not varies(own) else c for own, c in zip(row, pattern, strict=True)]),
                where(fits, cf),
            )
            for row, cf in (*found, *self.varying)
            if some(fits := self._fits(row, pattern))
        ]

    def _looked_up(self, layers: list[Layer], pattern: Pattern) -> list[Layer]:
        """A fast path for a join with a large table of facts.

        Each case takes only the rows for its own key, so a few layers replace one for every row.
        """
        key = next((k for k, column in enumerate(pattern) if isinstance(column, np.ndarray)), None)
        if key is None:
            return layers
        keys, chosen = np.unique(self.codes.canonical(self.codes.resolved(pattern[key])), return_inverse=True)
        numbers, taken = {code: number for number, code in enumerate(keys.tolist())}, [0] * len(keys)
        tables: list[Floats] = []  # for each layer: each place of the row, then the certainty, by key
        for row, cf in layers:
            if (number := numbers.get(self.codes.canonical(row[key]))) is not None:
                if taken[number] == len(tables):
                    tables.append(np.zeros((len(row) + 1, len(keys))))
                tables[taken[number]][:, number] = *map(self.codes.encode, row), cf
                taken[number] += 1
        if len(tables) * _FEW > 4 * len(layers):  # too few keys for it to pay
            return layers
        return [(tuple(table[:-1].take(chosen, axis=1)), table[-1].take(chosen)) for table in tables]

    def _fits(self, row: Row, pattern: Pattern) -> Column:
        places = [k for k, column in enumerate(pattern) if column is not None]
        return self.codes.same(tuple([row[k] for k in places]), tuple([pattern[k] for k in places]))

    def _candidates(self, pattern: Pattern) -> list[Row]:
        """The fixed rows that agree with the pattern's plain values and, in some case, with its first array."""
        places = tuple([k for k, column in enumerate(pattern) if column is not None and not varies(column)])
        if len(places) == len(pattern):
            return [pattern] if pattern in self.fixed else []
        keys = [tuple([pattern[k] for k in places])]
        array = next((k for k, column in enumerate(pattern) if isinstance(column, np.ndarray)), None)
        if array is not None and len(self.fixed) > _FEW:
            places += (array,)
            keys = [(*keys[0], value) for value in dict.fromkeys(self.codes.decode_all(np.unique(pattern[array])))]
        if places not in self.indexes:
            index = self.indexes[places] = {}
            for row in self.fixed:
                index.setdefault(tuple([row[k] for k in places]), []).append(row)
        return [row for key in keys for row in self.indexes[places].get(key, ())]


def _is_plain(layer: Layer) -> bool:
    """Whether a statement is the same in every case, and arrays can hold its values."""
    row, cf = layer
    return not varies(cf) and all(isinstance(x, Value) for x in row)


class ColumnMemory:
    """What is given and concluded in a block of cases, and which cases have been given up."""

    def __init__(self, size: int, codes: Codes) -> None:
        self.size, self.codes = size, codes
        self.tables: dict[Relation, Layers] = defaultdict(lambda: Layers(codes))
        self.givens: dict[Relation, Layers] = {}  # without those that a certain value overrides
        self.given_up = np.zeros(size, bool)
        self.caveats: dict[int, list[str]] = {}  # by case
        self.scratch: dict[Any, Any] = {}
        self.held = 0  # how many arrays of certainties are stored

    def select(self, relation: Relation, pattern: Pattern) -> list[Layer]:
        return self.tables[relation].select(pattern)

    def cache(self) -> dict[Any, Any]:
        return self.scratch

    def give_up(self, cases: Column) -> None:
        """Leave some cases to be run singly. From now on their cells may hold anything."""
        self.given_up |= cases

    def make_room(self, columns: int) -> None:
        """Raise TooLargeError if so many more arrays would take too much memory."""
        if (self.held + columns) * self.size > MOST_CELLS:
            raise TooLargeError

    def give(self, relation: Relation, pattern: Pattern, cases: Column, layers: Iterable[Layer]) -> None:
        """In some cases, replace what is given of a pattern."""
        if relation not in self.givens:
            self.givens[relation] = Layers(self.codes) if relation.concluded else self.tables[relation]
        layers = list(layers)
        for table in [self.givens[relation], *[self.tables[relation]] * relation.concluded]:
            merged = layers
            if table:
                table.remove(pattern, cases)
                groups = self.codes.group([*table.select(pattern), *layers])
                merged = [(row, sum(cf for _, cf in members)) for row, members in groups]
            self._put(table, pattern, merged)

    def store(self, relation: Relation, pattern: Pattern, layers: Iterable[Layer]) -> None:
        """Make these the only statements that fit a pattern."""
        self._put(self.tables[relation], pattern, layers)

    def _put(self, table: Layers, pattern: Pattern, layers: Iterable[Layer]) -> None:
        before = len(table)
        if before:
            table.remove(pattern)
        arrays = 0
        for row, cf in layers:
            table.add(row, cf)
            arrays += isinstance(cf, np.ndarray)
        self.held += max(0, min(arrays, len(table) - before))
        self.make_room(0)

    def given(self, relation: Relation, pattern: Pattern) -> list[Layer]:
        return self.givens[relation].select(pattern) if relation in self.givens else []

    def overridden(self, relation: Relation, row: Row) -> Column:
        """A mask of the cases in which another given value settles this statement's term."""
        found: Column = False
        if relation.valued and relation in self.givens:
            for other, cf in self.given(relation, (*row[:-1], None)):
                settles = relation.attribute.single or self.codes.is_text(other[-1]) ^ True
                found = found | ((cf == 1) & settles & np.logical_not(self.codes.same(other[-1], row[-1])))
        return found
