"""Read a whole column of numbers, times or certainty factors at once.

These columns have too many distinct cells to read one by one. Each function gives NaN for any cell that is not plainly
what it expects, and `CellReader` then reads or refuses that cell. So this module affects only speed.
"""

import numpy as np
import polars as pl

from expert.batch.cells import CellReader
from expert.batch.columns.decimals import Floats
from expert.batch.columns.values import LARGEST, Codes
from expert.batch.series import factorize
from expert.model.terms import Attribute
from expert.tables.numerals import to_numbers
from expert.uncertainty.certainty import ALMOST, TINY
from expert.values import DATE

_ISO_TIME = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-5][0-9]$"


def plain_values(column: pl.Series, attribute: Attribute, reader: CellReader, codes: Codes) -> Floats | None:
    """Each cell's number, or the code of its time. None if the column holds neither."""
    if column.dtype in (pl.Boolean, pl.Object) or column.dtype.is_nested():
        return None
    if column.dtype in (pl.String, pl.Datetime) and attribute.type is DATE:
        return None if attribute.range or attribute.options else _times(column, codes)
    if column.dtype.is_temporal() or not (limits := reader.vocabulary.plain_numbers(attribute)):
        return None
    numbers = to_numbers(column, reader.decimal).to_numpy()
    return np.where((numbers >= max(limits[0], -LARGEST)) & (numbers <= min(limits[1], LARGEST)), numbers, np.nan)


def _times(column: pl.Series, codes: Codes) -> Floats | None:
    if column.dtype == pl.String:
        iso = column.set(~column.str.contains(_ISO_TIME).fill_null(False), None).str.replace(" ", "T")
        column = iso.str.to_datetime("%Y-%m-%dT%H:%M:%S", strict=False)
    times, places = factorize(column.set(~column.dt.year().is_between(1, 9999).fill_null(False), None))
    return np.array([np.nan, *map(codes.encode, times[1:])])[places] if times[1:] else None


def plain_certainties(column: pl.Series, reader: CellReader) -> Floats:
    """Each cell's certainty factor, where it is a number that needs no rounding."""
    numbers = (column if column.dtype == pl.Float64 else to_numbers(column, reader.decimal)).to_numpy()
    if numbers.min() >= TINY and numbers.max() <= ALMOST:
        return numbers
    size = np.abs(numbers)
    return np.where(((size >= TINY) & (size <= ALMOST)) | (size == 1) | (size == 0), numbers, np.nan)
