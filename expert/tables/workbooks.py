"""Excel workbooks as frames, through the `xlsx` extra."""

import datetime
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import MAX_PREC, Context, Decimal
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from expert.model.diagnostics import InputError
from expert.tables.cells import Chunk, Chunks, as_text, line_range, without_blank_rows
from expert.tables.layout import Layout
from expert.tables.numerals import marks_in, to_number
from expert.tables.worksheets import (
    USE_ANOTHER,
    Cell,
    Format,
    Percentage,
    SheetTable,
    Worksheet,
    require,
    shown,
    without_noise,
)

MAX_SHEET_ROWS, MAX_SHEET_COLUMNS, MAX_SHEET_CELL_CHARS = 1_048_576, 16_384, 32_767  # Excel's own

_DIGITS = 15  # the significant digits that a workbook keeps
_SAMPLE_CELLS = 1000  # how many of a column's cells are looked at for its decimal mark
_NUMERAL = re.compile(r"(?!-0*[.,]?0*$)-?(?:0|[1-9][0-9]*)(?:([.,])([0-9]+))?")
_DATE_STYLES = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


def read(table: SheetTable) -> tuple[Layout, Chunks]:
    sheet, header, columns, margin = table
    frame = pl.DataFrame({str(index): _series(column) for index, column in enumerate(columns)})
    marks = tuple(
        marks_in(islice((cell for cell in cells if isinstance(cell, str)), _SAMPLE_CELLS * (dtype == pl.String)))
        for cells, dtype in zip(columns, frame.dtypes, strict=True)
    )
    chunk = without_blank_rows(Chunk(frame, line_range(header.line + 1, frame.height), 1.0))
    return Layout("xlsx", tuple(header.cells), header.line, marks=marks, sheet=sheet.name, margin=margin), iter([chunk])


def _series(cells: Sequence[Cell | Percentage]) -> pl.Series:
    """A column in the one type that holds all its cells, or else as the text that they show."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {float}:
        return _numbers(pl.Series(cells, dtype=pl.Float64))
    if kinds == {datetime.date, datetime.datetime}:  # Calamine gives a date for a moment at midnight
        midnight = datetime.time()
        return pl.Series([datetime.datetime.combine(c, midnight) if type(c) is datetime.date else c for c in cells])
    if len(kinds) == 1 and kinds <= {str, bool, *_DATE_STYLES}:
        return pl.Series(cells)
    return pl.Series([shown(cell) or None for cell in cells], dtype=pl.String)


def _numbers(column: pl.Series) -> pl.Series:
    """A column of numbers, as integers if all are whole. A workbook stores every number as a float."""
    if ((column == column.round()) & (column.abs() <= 2**53)).all():
        return column.cast(pl.Int64)
    noisy = column.cast(pl.String).str.contains("(?:00|99)[0-9]{1,2}(?:e|$)").arg_true()
    return column.scatter(noisy, [without_noise(number) for number in column.gather(noisy)]) if len(noisy) else column


def as_written(chunk: Chunk, layout: Layout) -> Iterator[pl.Series]:
    """For CSV: the columns that Polars would spell otherwise than a sheet does, as text."""
    for column in chunk.frame.get_columns()[: len(layout.header)]:
        if column.dtype in (pl.Time, pl.Duration, pl.Datetime):
            yield pl.Series(column.name, [shown(cell) or None for cell in column], pl.String)


def losses(sheet: Worksheet, layout: Layout) -> list[str]:
    """What a workbook holds besides its table's values, and would lose if the table were written over it."""
    held = {
        "other sheets": len(sheet.book.sheet_parts) > 1,
        "formulas": sheet.has_formulas,
        "charts, pictures, comments or macros": sheet.book.has_drawings,
        "rows above the header": any(map(any, sheet.rows[: layout.header_line - 1])),
    }
    return [name for name, there in held.items() if there]


def write(path: Path, header: list[str], chunks: Iterable[Chunk], source: Layout, original: Worksheet | None) -> None:
    """Write a workbook. If the table was read from the sheet `original`, its cells keep their types and formats."""
    book = require("xlsxwriter").Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True})
    writer = _SheetWriter(book, source, original)
    try:
        writer.header(header)
        for chunk in chunks:
            writer.write(chunk)
        book.close()
    except require("xlsxwriter.exceptions").FileCreateError as error:
        raise error.args[0] from None  # the OSError
    finally:
        writer.sheet.row_data_fh.close()


class _SheetWriter:
    """One sheet, written a row at a time. Text is only ever written as text."""

    def __init__(self, book: Any, source: Layout, original: Worksheet | None) -> None:
        self.book = book
        self.sheet = self.book.add_worksheet(source.sheet or None)
        self.source, self.original, self.row = source, original, 0
        self.marks = [source.decimal_in([column]) for column in range(len(source.header) * source.delimited)]
        self.styles: dict[Format, object] = {}

    def header(self, titles: list[str]) -> None:
        if len(titles) > MAX_SHEET_COLUMNS:
            raise InputError(f"a sheet holds at most {MAX_SHEET_COLUMNS:,} columns", hint=USE_ANOTHER)
        self.sheet.freeze_panes(1, 0)
        self.sheet.set_row(0, None, self.book.add_format({"bold": True}))
        for column, title in enumerate(titles):
            self.sheet.set_column(column, column, min(max(len(title) + 2, 18), 40))
            self._text(column, title)
        self.row = 1

    def write(self, chunk: Chunk) -> None:
        frame = chunk.frame
        if self.row + frame.height > MAX_SHEET_ROWS:
            raise InputError(f"a sheet holds at most {MAX_SHEET_ROWS - 1:,} rows under a header", hint=USE_ANOTHER)
        frame = pl.DataFrame([as_text(column) if _needs_text(column.dtype) else column for column in frame])
        original, carried, left = self.original, len(self.source.header), self.source.margin
        formats = original.formats if original else {}
        for line, row in zip(chunk.lines, frame.iter_rows(), strict=True):
            cells: Sequence[object] = (
                [*original.rows[line - 1][left : left + carried], *row[carried:]] if original else row
            )
            for column, value in enumerate(cells):
                if isinstance(value, str):
                    (self._numeral if column < len(self.marks) else self._text)(column, value)
                elif value is not None:
                    self._value(column, value, formats.get((line - 1, left + column)) if column < carried else None)
            self.row += 1

    def _numeral(self, column: int, text: str) -> None:
        """A CSV cell becomes a number only if the sheet will show the same digits."""
        match = _NUMERAL.fullmatch(text)
        if match and len(text) <= _DIGITS and match[1] in (None, self.marks[column]):
            style = self._style("0." + "0" * len(match[2]) if match[2] else "0")
            self.sheet.write_number(self.row, column, to_number(text, self.marks[column]), style)
        else:
            self._text(column, text)

    def _value(self, column: int, value: object, format: Format | None) -> None:
        if isinstance(value, bool):
            self.sheet.write_boolean(self.row, column, value)
        elif (isinstance(value, float) and math.isfinite(value)) or (
            isinstance(value, int | Decimal) and Decimal(f"{value:.{_DIGITS}g}") == value and abs(value) < 10**_DIGITS
        ):
            self.sheet.write_number(self.row, column, value, format and self._style(format))
        elif type(value) in _DATE_STYLES and getattr(value, "year", 1900) >= 1900:
            self.sheet.write_datetime(self.row, column, value, self._style(format or _DATE_STYLES[type(value)]))
        elif isinstance(value, Decimal):
            self._text(column, f"{value.normalize(Context(prec=MAX_PREC)):f}")
        else:
            self._text(column, str(getattr(value, "value", value)))  # an error cell has a value, such as #N/A

    def _text(self, column: int, text: str) -> None:
        if len(text) > MAX_SHEET_CELL_CHARS:
            message = f"row {self.row + 1} has a cell of over {MAX_SHEET_CELL_CHARS:,} characters, too long for a sheet"
            raise InputError(message, hint=USE_ANOTHER)
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for markup of its own
            self.sheet.write_rich_string(self.row, column, text[:1], text[1:2], text[2:])
        elif text:
            self.sheet.write_string(self.row, column, text)

    def _style(self, pattern: Format) -> object:
        if pattern not in self.styles:
            self.styles[pattern] = self.book.add_format({"num_format": pattern})
        return self.styles[pattern]


def _needs_text(dtype: pl.DataType) -> bool:
    return dtype.is_nested() or dtype in (pl.Binary, pl.Object) or bool(getattr(dtype, "time_zone", None))
