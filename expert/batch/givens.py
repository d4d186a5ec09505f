"""An input's column as given statements. Each distinct cell is read once, as a single row would read it."""

from collections.abc import Iterator
from decimal import Decimal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from expert.batch import bulk
from expert.batch.cells import CellReader, Part, is_blank
from expert.batch.columns.decimals import Floats, Mask
from expert.batch.columns.memory import ColumnMemory
from expert.batch.columns.values import Choices, Codes, Column
from expert.batch.inputs import Input
from expert.batch.series import factorize
from expert.engine.givens import Givens
from expert.inputs.vocabulary import Origin
from expert.model.diagnostics import InputError
from expert.model.names import fold
from expert.model.terms import Given, Relation
from expert.values import Value


class GivenColumn:
    """One input in a chunk of rows. `singly` marks the rows that only a single run can read or refuse."""

    def __init__(self, entry: Input, frame: pl.DataFrame, reader: CellReader, codes: Codes) -> None:
        self.entry, self.reader, self.codes = entry, reader, codes
        self.singly: Column = False
        self.numbers: Floats | None = None  # the numbers, or codes of times, that need no reading; NaN in other rows
        self.scale: Floats | None = None  # the CF column; 1 where it is empty
        self.scaled: Column = False  # where it is not empty
        self.cells: list[object]
        self.places: NDArray[np.integer]  # for each row, the place of its cell in `cells`
        if entry.column is None:
            self.cells, self.places = [None], np.zeros(frame.height, np.uint8)
        else:
            self.cells, self.places = factorize(self._without_plain_cells(frame.get_column(entry.column)))
        if entry.cf_column is not None:
            self._read_certainties(frame.get_column(entry.cf_column))
        self.facts = self._read_cells()
        relations = {fact.relation: None for facts in self.facts for fact in facts}
        self.choices = {relation: self._choices(relation, codes) for relation in relations}

    def _without_plain_cells(self, column: pl.Series) -> pl.Series:
        """Read the numbers and times in bulk, and return the other cells."""
        if self.entry.value is None:
            self.numbers = bulk.plain_values(column, self.entry.attribute, self.reader, self.codes)
        if self.numbers is None:
            return column
        rest = np.isnan(self.numbers)
        return column.zip_with(pl.Series(rest), column.clear(1)) if rest.any() else column.clear(len(column))

    def _read_certainties(self, column: pl.Series) -> None:
        self.scale, self.scaled = bulk.plain_certainties(column, self.reader), True
        if (others := np.isnan(self.scale)).any():
            self.scale = np.where(others, self._other_certainties(column, others), self.scale)
        if self.entry.yes_or_no:  # a CF alone affirms
            blank = np.array([is_blank(cell) for cell in self.cells])
            self.places = np.where(blank[self.places] & self.scaled, np.intp(len(self.cells)), self.places)
            self.cells.append(True)

    def _other_certainties(self, column: pl.Series, others: Mask) -> Floats:
        """Empty cells, words and percentages. A row whose cell is no certainty is left to be run singly."""
        cells, places = factorize(column.set(pl.Series(~others), None))
        found: Floats = np.array([self._certainty(cell) for cell in cells])[places]
        self.scaled, self.singly = ~others | ~np.array(list(map(is_blank, cells)))[places], np.isnan(found)
        return np.nan_to_num(found)

    def _certainty(self, cell: object) -> float:
        try:
            return 1.0 if is_blank(cell) else self.reader.certainty(cell)
        except InputError:
            return np.nan

    def _read_cells(self) -> list[list[Given]]:
        found: list[list[Given]] = []
        unread, unscalable = np.zeros((2, len(self.cells)), bool)
        for place, cell in enumerate(self.cells):
            try:
                facts = self.reader.facts(self.entry, cell)
            except InputError:
                facts, unread[place] = [], True
            if not self._fits_a_column(facts):
                facts, unread[place] = [], True
            found.append(facts)
            if values := list(_values(facts)):
                parts = self.reader.parts(self.entry, cell)
                unread[place] |= any(self._is_respelt(value, parts) for value in values)
                settles = self.entry.attribute.single or not all(isinstance(value, str) for value in values)
                unscalable[place] = (
                    (len(values) > 1 and settles) or any(cf is not None for _, cf in parts) or not _is_scalar(cell)
                )
        if unread.any() or unscalable.any():
            self.singly = self.singly | unread[self.places] | (unscalable[self.places] & self.scaled)
        return found

    def _fits_a_column(self, facts: list[Given]) -> bool:
        """Whether a cell's facts concern only this input.

        They do not if the cell holds records with fields of their own, or settles the values of other columns.
        """
        attribute, value = self.entry.attribute, self.entry.value
        settles = value is not None and (attribute.single or not isinstance(value, str))
        return not any(fact.relation.attribute is not attribute or (settles and fact.cf == 1) for fact in facts)

    def _is_respelt(self, value: Value, parts: list[Part]) -> bool:
        """Whether a word that the rulebase lacks took its spelling from another row. Run alone, it would not."""
        if not isinstance(value, str) or self.reader.origin_of(parts) is not Origin.TYPED:
            return False
        return fold(value) in self.reader.vocabulary.spellings and all(value != text for text, _ in parts)

    def _choices(self, relation: Relation, codes: Codes) -> tuple[Mask, Choices]:
        """Which cells give statements of a relation, and the statements that are in force in each."""
        standing = []
        for facts in self.facts:
            givens = Givens()
            for fact in facts:
                if fact.relation is relation and fact.cf is not None:
                    givens.give(relation, fact.row, fact.cf)
            rows = givens.standing(relation, relation.term(self.entry.args))
            standing.append([(row[-1] if relation.valued else True, cf) for row, cf in rows.items()])
        speaks = np.array([any(fact.relation is relation for fact in facts) for facts in self.facts])
        return speaks, Choices(standing, codes)

    def give(self, memory: ColumnMemory, rows: slice) -> None:
        args, places = self.entry.args, self.places[rows]
        scale = 1.0 if self.scale is None else self.scale[rows]
        for relation, (speaks, choices) in self.choices.items():
            layers = [((*args, value) if relation.valued else args, cf) for value, cf in choices.deal(places, scale)]
            pattern = relation.term(args) if self.entry.value is None else (*args, self.entry.value)
            memory.give(relation, pattern, relation in memory.givens and speaks[places], layers)
        if self.numbers is not None:
            relation, plain = self.entry.attribute.valued.evidence, ~np.isnan(self.numbers[rows])
            row = (*args, np.where(plain, self.numbers[rows], 0.0))
            memory.give(relation, relation.term(args), plain, [(row, plain * scale)])

    def is_missing(self) -> Mask:
        """The rows that give the term no value."""
        missing: Mask = np.array([not any(fact.cf for fact in facts) for facts in self.facts])[self.places]
        missing = missing if self.numbers is None else missing & np.isnan(self.numbers)
        return missing if self.scale is None else missing | (self.scale == 0)

    def values(self) -> Iterator[tuple[Value, int]]:
        """The values in the cells that had to be read, each with the number of rows that have such a cell."""
        counts = np.bincount(self.places, minlength=len(self.cells)).tolist()
        for facts, count in zip(self.facts, counts, strict=True):
            yield from ((value, count) for value in _values(facts) if count)


def _is_scalar(cell: object) -> bool:
    return isinstance(cell, Value | Decimal)


def _values(facts: list[Given]) -> Iterator[Value]:
    return (fact.row[-1] if fact.relation.valued else True for fact in facts if fact.cf is not None)
