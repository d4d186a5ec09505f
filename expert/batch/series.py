"""Columns of every type and library, brought into the few forms that a batch reads."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from expert.inputs.python_values import plain
from expert.model.diagnostics import InputError
from expert.tables.layout import DataType

Factorized = tuple[list[object], NDArray[np.integer]]
"""A column's distinct cells, None first, and the place among them of each row's cell."""

_FEW = 6  # distinct cells, each of which is quicker to compare with than a cell is to hash
_SAMPLE = 200
_NATIVE: dict[type, DataType] = {str: pl.String, bool: pl.Boolean, int: pl.Int64, float: pl.Float64, date: pl.Date}


def plain_column(column: pl.Series) -> pl.Series:
    """A column without the types that only differ in how they are stored."""
    dtype = column.dtype
    if dtype == pl.Object:
        return from_python(column.to_list())
    if dtype == pl.Binary:
        return column.bin.encode("hex")
    if dtype in (pl.Categorical, pl.Enum, pl.Null):
        return column.cast(pl.String)
    if dtype == (wide := _replaced(dtype, pl.Float64)):
        return column
    return column.cast(_replaced(dtype, pl.String)).cast(wide)  # by way of its digits, so that 38.7 stays 38.7


def _replaced(dtype: DataType, replacement: DataType) -> DataType:
    """A type with another in place of each short float in it."""
    if isinstance(dtype, pl.Struct):
        return pl.Struct({name: _replaced(inner, replacement) for name, inner in dtype})
    if isinstance(dtype, pl.List | pl.Array):
        return pl.List(_replaced(dtype.inner, replacement))
    return replacement if dtype.is_float() and dtype != pl.Float64 else dtype


def from_python(cells: Sequence[object]) -> pl.Series:
    """Python values as a column of one native type if that changes none of them, and else as objects."""
    if not set(map(type, cells)) <= {str, bool, int, float, type(None)}:
        cells = list(map(_simplified, cells))
    kinds = set(map(type, cells)) - {type(None)} or {str}
    if float in kinds:
        cells = [None if type(cell) is float and cell != cell else cell for cell in cells]
        kinds = set(map(type, cells)) - {type(None)} or {str}
    if int in kinds and max(abs(cell) for cell in cells if type(cell) is int) >= 2 ** (53 if float in kinds else 63):
        return pl.Series(values=cells, dtype=pl.Object)
    kind = float if kinds == {int, float} else kinds.pop() if len(kinds) == 1 else object
    return pl.Series(values=cells, dtype=_NATIVE.get(kind, pl.Object))


def _simplified(cell: object) -> object:
    """A scalar as the value that it stands for. Whatever is no value is left for its row to refuse."""
    if type(cell) not in (str, list, dict, tuple):
        with suppress(InputError):
            return plain(cell)
    return cell


def from_pandas(column: Any) -> pl.Series:
    """Without PyArrow, and whatever mixture of objects the column holds."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biufM":
        values = column.to_numpy()
        return pl.Series(values.astype("M8[us]") if column.dtype.kind == "M" else values, nan_to_null=True)
    try:
        places, cells = column.factorize()
    except (TypeError, NotImplementedError):  # lists and records have no hash
        return from_python(column.to_list())
    return from_python([*cells.array, None]).gather(pl.Series(np.where(places < 0, len(cells), places)))


def factorize(column: pl.Series) -> Factorized:
    if column.dtype == pl.Object:
        return _factorize_objects(column.to_list())
    if column.dtype.is_nested():
        first = column.to_frame("cell").with_row_index("row").select(pl.col("row").first().over("cell")).to_series()
        rows, places = factorize(first.set(column.is_null(), None))
        return [None, *column.gather(pl.Series(rows[1:], dtype=pl.Int64)).to_list()], places
    column = column.fill_nan(None) if column.dtype.is_float() else column
    return _factorize_few(column) or _factorize_many(column)


def _factorize_few(column: pl.Series) -> Factorized | None:
    """A fast path for a column of a few distinct cells: compare it with each one found in its first rows.

    Returns None if the column has others.
    """
    cells = [cell for cell in dict.fromkeys(column.slice(0, _SAMPLE).to_list()) if cell is not None]
    if len(cells) > _FEW or column.dtype.is_temporal() or column.dtype.is_decimal():
        return None
    places = np.zeros(len(column), np.uint8)
    for place, cell in enumerate(cells, 1):
        equal = column.eq_missing(cell) if column.has_nulls() else column == cell  # the second is much quicker
        places += equal.to_numpy().view(np.uint8) * np.uint8(place)
    return ([None, *cells], places) if np.count_nonzero(places) + column.null_count() == len(column) else None


def _factorize_many(column: pl.Series) -> Factorized:
    found = column.drop_nulls().unique(maintain_order=True)
    numbers = pl.int_range(1, len(found) + 1, dtype=pl.UInt32, eager=True)
    places = column.to_physical().replace_strict(found.to_physical(), numbers, default=0).to_numpy()
    return [None, *found.to_list()], places


def _factorize_objects(cells: Iterable[object]) -> Factorized:
    distinct: dict[object, tuple[int, object]] = {(type(None), None): (0, None)}
    places = []
    for row, cell in enumerate(cells):
        try:
            place, _ = distinct.setdefault((type(cell), cell), (len(distinct), cell))  # 1 is not True
        except TypeError:  # it has no hash, so it stands alone
            place, _ = distinct[row] = len(distinct), cell
        places.append(place)
    return [cell for _, cell in distinct.values()], np.array(places, np.intp)


class AsLists:
    """A frame that is pickled as Python lists. Polars cannot pickle objects, nor anything after a fork."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self.frame = frame

    def __reduce__(self) -> tuple[object, ...]:
        return _from_lists, ([(column.name, column.to_list(), column.dtype) for column in self.frame],)


def _from_lists(columns: list[tuple[str, list[object], DataType]]) -> pl.DataFrame:
    return pl.DataFrame([pl.Series(*column) for column in columns])
