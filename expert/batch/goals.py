"""The columns that hold the answers: each goal term's believed values, best first, and the best one's certainty."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import polars as pl

from expert.batch.columns.memory import ColumnMemory
from expert.batch.columns.values import Column, varies
from expert.engine.memory import Memory
from expert.model.logic import Atom
from expert.model.terms import Kind, Relation, Row, Statement, show_term
from expert.tables.exact import decimal_type
from expert.uncertainty.certainty import DIGITS
from expert.values import DATE, Value, show, to_python

_SCALE = 10.0**DIGITS
_EXACT_TO_CENTS = 1e13
_ID_BITS = 23
_LAST_ID = 2**_ID_BITS - 1


class Verdict(NamedTuple):
    """The answer to one goal in one row."""

    values: str | None = None
    best: str | None = None
    number: float | None = None  # the best value, if the goal is one number
    cf: float | None = None
    second: str | None = None  # the runners-up, if the goal is `ranked`
    third: str | None = None


VERDICT_TYPES = (pl.String, pl.String, pl.Float64, pl.Float64, pl.String, pl.String)


class Goal:
    """A term, or an attribute whose arguments are open, and the patterns of its statements that are wanted."""

    def __init__(self, name: str, atoms: Sequence[Atom], decimal_comma: bool) -> None:
        self.name, self.decimal_comma = name, decimal_comma
        self.attribute = attribute = atoms[0].relation.attribute
        patterns = list(dict.fromkeys(atom.statement({}) for atom in atoms))
        has_number = any(pattern.relation is attribute.valued and pattern.value is None for pattern in patterns)
        self.patterns = [pattern for pattern in patterns if not (pattern.relation is attribute.sets and has_number)]
        self.open = None in patterns[0].args
        self.yes_or_no = not self.open and not any(pattern.relation.valued for pattern in patterns)
        sets = any(pattern.relation is attribute.sets for pattern in self.patterns)
        one_number = not sets and (attribute.kind == Kind.NUMBER or attribute.total)
        self.numeric = not self.open and (one_number or (attribute.numeric and not sets))
        self.single = not self.open and ((attribute.single and not sets) or one_number or self.yes_or_no)
        self.ranked = False  # whether the three best values are wanted, for a score
        self.places = {value: k for k, value in enumerate([*attribute.options, *attribute.fuzzy])}

    def label(self, relation: Relation, row: Row, denied: bool = False) -> str:
        statement = Statement(relation, row)
        if self.open:
            args = ", ".join(map(self.text, statement.args))
            return f"{args}: {self.text(statement.value)}" if relation.valued else args
        return self.text(statement.value) if relation.valued else "no" if denied else "yes"

    def text(self, value: object) -> str:
        return show(value).replace(".", ",") if self.decimal_comma and isinstance(value, float) else show(value)

    def _order(self, relation: Relation, row: Row) -> tuple[int, list[tuple[int, float | str]]]:
        """The sort key for equally certain values: as the rulebase first mentions them, and then by value."""
        place = self.places.get(row[-1], len(self.places)) if relation.valued else -1
        return place, list(map(_sort_key, row))

    def of_case(self, memory: Memory) -> Verdict:
        found = {
            (relation, row): round(cf * _SCALE) / _SCALE
            for relation, pattern in self.patterns
            for row, cf in memory.select(relation, pattern).items()
        }
        believed = [(*key, cf) for key, cf in found.items() if cf > 0 or (cf and self._counts_denial(key[0]))]
        if not believed:
            return Verdict()
        believed.sort(key=lambda entry: (-abs(entry[2]), self._order(*entry[:2])))
        labels = [self.label(relation, row, cf < 0) for relation, row, cf in believed[: 3 if self.single else None]]
        _, row, cf = believed[0]
        values, number = labels[0] if self.single else "; ".join(labels), self._number(row)
        return Verdict(values, labels[0], number, self._signed(cf), *(labels[1:3] if self.ranked else ()))

    def _number(self, row: Row) -> float | None:
        value = to_python(row[-1]) if self.numeric and row else None
        return float(value) if isinstance(value, int | float) else None

    def _counts_denial(self, relation: Relation) -> bool:
        return not relation.valued and not self.open

    def _signed(self, cf: float) -> float:
        return cf if self.yes_or_no else abs(cf)

    def of_block(self, memory: ColumnMemory) -> list[pl.Series]:
        """A column for each field of `Verdict`."""
        labels: list[str | None] = [None]
        numbers: list[float] = [np.nan]
        layers = [layer for each in self._layers(memory, labels, numbers) for layer in each]
        # One whole number holds a certainty above its label's place, so that a plain sort ranks both.
        keys = [
            (np.rint(np.fmax(cf, 0) * _SCALE).astype(np.int64) << _ID_BITS) + (_LAST_ID - label)
            for cf, label in layers or [(0.0, 0)]
        ]
        table = np.stack([np.broadcast_to(key, memory.size) for key in keys], axis=1)
        table.sort(axis=1)
        shown = 3 if self.ranked else 1  # for a goal with one value; one more is kept, to see ties
        table = np.ascontiguousarray(table.T[::-1][: shown + 1 if self.single else None])
        table = table[: max(1, np.count_nonzero(table.max(axis=1) >> _ID_BITS))]
        cfs = table >> _ID_BITS
        ids = ((_LAST_ID - (table & _LAST_ID)) * (cfs > 0)).astype(np.uint32)
        if any(varies(label) for _, label in layers):  # their order is not known beforehand
            memory.give_up(((cfs[1:] == cfs[:-1]) & (cfs[1:] > 0)).any(axis=0))
        texts = pl.Series(labels, dtype=pl.String)
        ranked = [texts.gather(pl.Series(places)) for places in ids[: shown if self.single else None]]
        cf = np.where(cfs[0], cfs[0] / _SCALE, np.nan)
        if self.yes_or_no:
            cf = np.where(ranked[0].eq_missing("no").to_numpy(), -cf, cf)
        number = np.array(numbers)[ids[0]]
        figures = pl.Series(number, nan_to_null=True), pl.Series(cf, nan_to_null=True)
        runners_up = [*(ranked[1:3] if self.ranked else ()), *[texts.clear(memory.size)] * 2]
        return [ranked[0] if self.single else joined(ranked), ranked[0], *figures, *runners_up[:2]]

    def _layers(
        self, memory: ColumnMemory, labels: list[str | None], numbers: list[float]
    ) -> Iterable[list[tuple[Column, Column]]]:
        """Certainties, each with the place of its value in `labels` and `numbers`, which this fills."""

        def enter(relation: Relation, row: Row, denied: bool = False) -> int:
            labels.append(self.label(relation, row, denied))
            numbers.append(np.nan if (number := self._number(row)) is None else number)
            return len(labels) - 1

        fixed: list[tuple[Relation, Row, Column]] = []
        varying: list[tuple[Relation, Row, Column]] = []
        for relation in dict.fromkeys(pattern.relation for pattern in self.patterns):
            found = [
                layer for own, pattern in self.patterns if own is relation for layer in memory.select(own, pattern)
            ]
            for row, members in memory.codes.group(found):
                cf = members[0][1]
                for _, other in members[1:]:  # patterns may overlap
                    cf = cf + other * (cf == 0)
                if varies(row[:-1] if relation.valued else row):
                    memory.give_up(cf > 0)
                else:
                    (varying if varies(row) else fixed).append((relation, row, cf))
        memory.make_room(3 * (len(fixed) + len(varying)))
        for relation, row, cf in sorted(fixed, key=lambda entry: self._order(*entry[:2])):
            yield [(cf, enter(relation, row))]
            yield [(-cf, enter(relation, row, True))] if self._counts_denial(relation) else []
        for relation, row, cf in varying:
            codes, places = np.unique(row[-1] * (cf > 0), return_inverse=True)
            ids = [enter(relation, (*row[:-1], memory.codes.decode(code))) for code in codes.tolist()]
            yield [(cf, places + ids[0])]


def _sort_key(value: Value) -> tuple[int, float | str]:
    return (0, value) if isinstance(value, int | float) else (1, show(value))


def typed_column(goal: Goal, values: pl.Series, numbers: pl.Series) -> pl.Series:
    """A goal's answers for a format that has types: numbers and dates as such, unless that would change one."""
    if goal.open or (not goal.single and values.str.contains(";").any()):
        return values
    if goal.numeric:
        return _exact(values, numbers) if numbers.count() == values.count() else values
    return _dates(values) if goal.attribute.type is DATE else values


def _dates(values: pl.Series) -> pl.Series:
    if (values.str.len_bytes() == len("2026-03-01")).all():
        dates = values.str.to_date("%Y-%m-%d", strict=False)
        return dates if dates.count() == values.count() else values
    times = {text: datetime.fromisoformat(text) for text in values.drop_nulls().unique()}
    zoned = {time.tzinfo is not None for time in times.values()}
    if len(zoned) > 1:
        return values
    times = {text: time.astimezone(UTC) for text, time in times.items()} if True in zoned else times
    return values.replace_strict(times, default=None, return_dtype=pl.Datetime("us", "UTC" if True in zoned else None))


def _exact(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """The nearest floats, as `run` gives to Python; or decimals, if a float would be a cent or more out."""
    large = (numbers.abs() > _EXACT_TO_CENTS).arg_true()
    pairs = zip(texts.gather(large), numbers.gather(large), strict=True)
    if all(abs(Decimal(text) - Decimal(repr(number))) < Decimal("0.01") for text, number in pairs):
        return numbers
    digits = numbers.cast(pl.String).scatter(large, texts.gather(large))
    return digits.cast(decimal_type([digits]))


def joined(columns: Sequence[pl.Series]) -> pl.Series:
    """The texts in each row with semicolons between them; null where there are none."""
    if len(columns) == 1:
        return columns[0]
    frame = pl.DataFrame({str(place): column for place, column in enumerate(columns)})
    texts = frame.select(pl.concat_str(pl.all(), separator="; ", ignore_nulls=True)).to_series()
    return texts.set(texts == "", None)


def find_goals(atoms: Iterable[Atom], decimal_comma: bool) -> list[Goal]:
    terms: dict[str, list[Atom]] = {}
    for atom in atoms:
        statement = atom.statement({})
        name, args = statement.attribute.name, statement.args
        terms.setdefault(name if args.count(None) == len(args) else show_term(name, args), []).append(atom)
    return [Goal(name, own, decimal_comma) for name, own in terms.items()]
