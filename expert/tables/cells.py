"""Chunks of a table as Polars frames, and the helpers that all formats share."""

import json
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import BinaryIO, NamedTuple

import polars as pl

from expert.tables.layout import DataType, Layout

CHUNK_CELLS = 4_000_000
BLOCK_CHARS = 8_000_000  # how much text is parsed at a time


class Chunk(NamedTuple):
    """Some rows of a table."""

    frame: pl.DataFrame
    lines: pl.Series  # for each row, its line, sheet row or (in Parquet) number, from 1
    progress: float | None = None  # the share of the table read so far; None on a pipe
    written: pl.Series | None = None  # in JSON Lines, each row's own line

    def slice(self, start: int, count: int) -> "Chunk":
        written = None if self.written is None else self.written.slice(start, count)
        return Chunk(self.frame.slice(start, count), self.lines.slice(start, count), self.progress, written)

    def gather(self, places: pl.Series) -> "Chunk":
        written = None if self.written is None else self.written.gather(places)
        return Chunk(self.frame[places], self.lines.gather(places), self.progress, written)


Chunks = Iterator[Chunk]


def line_range(first: int, count: int) -> pl.Series:
    return pl.int_range(first, first + count, eager=True)


def chunk_rows(width: int) -> int:
    return max(1, CHUNK_CELLS // max(width, 16))


def column_names(header: Sequence[str]) -> list[str]:
    """A distinct name for each column, which Polars will not take for a pattern. The first of each name keeps it."""
    names: dict[str, None] = {}
    written = set(header)
    for position, title in enumerate(header, 1):
        name = "" if title == "*" or (title.startswith("^") and title.endswith("$")) else title
        while name in names or not name.strip() or (name != title and name in written):
            name = f"{name} ({position})" if name.strip() else f"column {position}"
        names[name] = None
    return list(names)


def renamed(frame: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    frame = frame.clone()
    frame.columns = list(names)
    return frame


def titled(frame: pl.DataFrame, header: list[str]) -> pl.DataFrame:
    """For a format that cannot repeat a name: the header's titles, or the frame's own names if the titles repeat."""
    return renamed(frame, header) if len(set(header)) == len(header) else frame


def leaves(
    path: tuple[str, ...], dtype: DataType, in_lists: bool = False
) -> Iterator[tuple[tuple[str, ...], DataType]]:
    """The path and type of each field of a struct, at any depth. Any other column is its own leaf."""
    if isinstance(dtype, pl.Struct):
        for field in dtype.fields:
            yield from leaves((*path, field.name), field.dtype, in_lists)
    elif in_lists and isinstance(dtype, pl.List | pl.Array):
        yield from leaves(path, dtype.inner, in_lists)
    else:
        yield path, dtype


def blank_rows(columns: Iterable[pl.Series], height: int) -> pl.Series:
    """The positions of the rows that hold nothing but spaces. The first full column ends the search."""
    places = line_range(0, height)
    for column in columns:
        cells = column if len(places) == height else column.gather(places)
        places = places.filter(
            cells.str.strip_chars().fill_null("") == "" if cells.dtype == pl.String else cells.is_null()
        )
        if places.is_empty():
            break
    return places


def without_blank_rows(chunk: Chunk) -> Chunk:
    blank = blank_rows(chunk.frame, chunk.frame.height)
    if blank.is_empty():
        return chunk
    keep = pl.repeat(True, chunk.frame.height, eager=True).scatter(blank, False)
    return Chunk(chunk.frame.filter(keep), chunk.lines.filter(keep), chunk.progress)


def send(out: BinaryIO, data: bytes | memoryview) -> None:
    """Write all of `data`. An unbuffered stream may take only a part, and reports a full disk on the next call."""
    view = memoryview(data)
    while view:
        view = view[out.write(view) :]


def as_text(column: pl.Series) -> pl.Series:
    """Any column as text: lists and records as JSON, bytes in hexadecimal, dates and durations as in ISO 8601."""
    if column.dtype.is_nested() or column.dtype == pl.Object:
        encode = _json if column.dtype == pl.Object else json.JSONEncoder(ensure_ascii=False, default=str).encode
        texts = [value if value is None or isinstance(value, str) else encode(value) for value in column.to_list()]
        return pl.Series(column.name, texts, pl.String)
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    return column.dt.to_string("iso") if column.dtype in (pl.Duration, pl.Time) else column.cast(pl.String)


def _json(value: object) -> str:
    """As `json.dumps`, but a Decimal is a number with all its digits."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_json(key)}: {_json(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_json, value)) + "]"
    return str(value) if isinstance(value, Decimal) else json.dumps(value, ensure_ascii=False, default=str)


def plain_floats(frame: pl.DataFrame, layout: Layout) -> Iterator[pl.Series]:
    """The carried floats as text, in which a whole number has no `.0`, as it had none in its workbook or JSON."""
    for column in frame.get_columns()[: len(layout.header)]:
        if column.dtype == pl.Float64 and not layout.decimal_comma and (column == column.floor()).any():
            yield column.cast(pl.String).str.strip_suffix(".0")


def storable(frame: pl.DataFrame) -> pl.DataFrame:
    """A frame with text in place of its columns of Python objects, which no format holds."""
    return frame.with_columns(as_text(column) for column in frame if column.dtype == pl.Object)
