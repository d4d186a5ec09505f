"""Finding the table in a file as people save it: its format, separator, header and decimal mark."""

import io
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import groupby, islice, zip_longest
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from expert.files import refuse_wide_text
from expert.model.diagnostics import InputError
from expert.model.names import fold
from expert.tables.numerals import marks_in, settle_mark
from expert.tables.records import TableRow, records

if TYPE_CHECKING:
    import polars as pl
    from polars.datatypes import DataTypeClass

DataType: TypeAlias = "pl.DataType | DataTypeClass"
"""Polars takes a type either as an instance or as its class."""

SAMPLE_CHARS = 250_000  # how much of a file is read to find its layout
HEADER_ROWS = 100  # the header is among this many rows, not counting empty ones

FORMATS = ("csv", "tsv", "parquet", "jsonl", "xlsx")
_SUFFIXES = {name: name for name in FORMATS} | {"tab": "tsv", "pq": "parquet", "ndjson": "jsonl", "xlsm": "xlsx"}
_UNSUPPORTED = ("json", "xls", "xlsb", "ods", "numbers", "gz", "zip", "zst", "feather", "arrow")
_SEPARATORS = "\t;,|"  # the earlier wins a tie, since commas are common inside cells
_TOTAL = re.compile(r"\s*(?:(?:grand\s+)?totals?|sum)\s*:?\s*", re.IGNORECASE)
_NUMERIC = re.compile(r"\s*[+-]?[0-9.,]*[0-9]\s*")

Known = Callable[[str], bool]
"""Says whether a title, folded, is one that the header may hold. It tells the header from a title above it."""


def no_title(title: str) -> bool:
    return False


class Layout(NamedTuple):
    """How a table was saved."""

    format: str = "csv"
    header: tuple[str, ...] = ()  # as written: names may be padded, empty or repeated
    header_line: int = 0  # the header's line or sheet row; 0 in formats that have none
    separator: str = ","
    marks: tuple[frozenset[str], ...] = ()  # the decimal marks that each column's cells show
    newline: str = "\n"
    bom: bool = False  # whether to write a byte-order mark, by which Excel knows UTF-8
    sep_line: bool = False  # Excel's `sep=;`
    sheet: str = ""
    margin: int = 0  # how many empty columns to the left of the table were left out
    types: tuple[DataType, ...] = ()  # each column's Polars type, in Parquet and JSON Lines

    def decimal_in(self, columns: Iterable[int], commas_usual: bool = False) -> str:
        """The decimal mark, for `to_number`, as these columns alone show it. Empty if they leave it open."""
        shown = {mark for column in columns if column < len(self.marks) for mark in self.marks[column]}
        return settle_mark(shown, self.separator if self.delimited else "", commas_usual and self.delimited)

    @property
    def decimal(self) -> str:
        return self.decimal_in(range(len(self.marks)))

    @property
    def decimal_comma(self) -> bool:
        """Whether numbers added to this table should be written with a comma."""
        return self.decimal == "," or (not self.decimal and self.separator == ";")

    @property
    def is_spreadsheet(self) -> bool:
        """Whether people type its cells, where a program writes those of the other formats."""
        return self.delimited or self.format == "xlsx"

    @property
    def delimited(self) -> bool:
        return self.format in ("csv", "tsv")


def format_of(name: str, format: str | None = None, default: str = "csv") -> str:
    """The format asked for, or else the one that the file's name shows."""
    suffix = (format or PurePath(name).suffix[1:]).lower()
    if suffix not in _SUFFIXES and (format or suffix in _UNSUPPORTED):
        raise InputError(f"{name}: '{suffix}' is not a supported table format", hint=f"Use {', '.join(FORMATS)}.")
    return _SUFFIXES.get(suffix, default)


def find_layout(sample: str, name: str, known: Known = no_title, format: str = "csv") -> Layout:
    """The layout of delimited text, from whole lines at its start."""
    refuse_wide_text(sample)
    text = sample
    declared = re.match(r'"?sep=([\t;,|:~])"?[\t;, ]*(?=[\r\n])', text, re.IGNORECASE)
    if declared:
        text = text[declared.end() :]
    usual = "\t" if format == "tsv" else ","
    separator = declared[1] if declared else _find_separator(text, known, usual)
    rows = _filled_records(text, separator)
    if not rows:
        list(records(io.StringIO(text, newline=""), separator, name))  # a broken first row says so itself
        raise empty_table(name)
    header, *body = rows[find_header(rows, known) :]
    width = min(len(header.cells), max(row.extent for row in (header, *body)))
    marks = tuple(map(marks_in, zip_longest(*(row.cells for row in body), fillvalue="")))
    newline = "\r\n" if re.match(r"[^\n]*\r\n", text) else "\n"
    return Layout(format, tuple(header.cells[:width]), header.line, separator, marks, newline, sep_line=bool(declared))


def empty_table(name: str) -> InputError:
    return InputError(f"{name} is empty", hint="A table starts with a header that names its columns.")


def _filled_records(text: str, separator: str, limit: int | None = None) -> list[TableRow]:
    found: list[TableRow] = []
    with suppress(InputError):  # the sample may end inside a quoted cell, or the separator be the wrong one
        filled = (row for row in records(io.StringIO(text, newline=""), separator, "") if row.extent)
        found.extend(islice(filled, limit))
    return found


def _find_separator(text: str, known: Known, usual: str) -> str:
    """The separator that finds most names, and then the one under which the rows fit their header best."""

    def merit(separator: str) -> tuple[float, ...]:
        rows = _filled_records(text, separator, HEADER_ROWS)
        if not rows:
            return ()
        header, *body = rows[find_header(rows, known) :]
        width = len(header.cells)
        if width == 1 or (header is not rows[0] and all(map(is_numeric, header.cells))):
            return ()
        fit = sum(len(row.cells) > 1 and row.extent <= width for row in body)
        exact = sum(len(row.cells) == width for row in body)
        return len(known_names(header.cells, known)), fit / len(body) if body else header is rows[0], fit, exact

    merits = {separator: merit(separator) for separator in _SEPARATORS if separator in text}
    if any(merits.values()):
        return max(merits, key=merits.__getitem__)
    # One column, in which a bare comma between digits is a decimal one.
    return ";" if usual == "," and re.search(r"^ *[+-]?[0-9]+,[0-9]+\s*$", text, re.MULTILINE) else usual


def find_header(rows: Sequence[TableRow], known: Known = no_title) -> int:
    """Which of these rows, none of them empty, is the header."""
    rows = rows[:HEADER_ROWS]
    usual = sorted(row.extent for row in rows[len(rows) // 2 :])[(len(rows) - 1) // 4]
    first = next(index for index in range(len(rows)) if not _is_title(rows[index : index + 4], usual))
    names = [known_names(row.cells, known) for row in rows]

    def overrules(index: int) -> bool:
        """Whether another row is the header. More known titles are not enough, since a value may be spelt like one."""
        row = rows[index]
        if not names[index] > names[first]:
            return False
        apart = row.line > rows[index - 1].line + 1
        wider = all(_filled(row) > _filled(above) for above in rows[:index])
        return index < first or (_is_wordy(row) and (apart or wider or 2 * len(names[index]) > _filled(row) > 1))

    return max(filter(overrules, range(len(rows))), key=lambda index: len(names[index]), default=first)


def _is_title(rows: Sequence[TableRow], usual: int) -> bool:
    """Whether the first of these rows stands above a table that is usually so many cells wide."""
    row, *below = rows
    if not below:
        return False
    if _filled(row) == 1 and row.extent < usual:
        return True
    apart = below[0].line > row.line + 1
    if row.extent < usual:
        ahead = next((other for other in below if other.extent >= usual), below[0])
        return _is_wordy(ahead) and (apart or 2 * row.extent <= usual or ahead is not below[0] or _heads(below))
    return apart and _filled(below[0]) >= _filled(row) and _heads(below)


def _heads(rows: Sequence[TableRow]) -> bool:
    """Whether the first row is all words, with numbers right below it."""
    return (
        len(rows) > 1 and rows[1].line == rows[0].line + 1 and _is_wordy(rows[0]) and not any(map(_is_wordy, rows[1:]))
    )


def known_names(cells: Iterable[str], known: Known) -> set[str]:
    return {name for name in map(fold, set(cells)) if known(name)}


def is_numeric(cell: str) -> bool:
    return bool(_NUMERIC.fullmatch(cell))


def is_totals(cells: Sequence[str]) -> bool:
    """Whether a row is a label such as `Total`, followed only by numbers."""
    filled = [cell for cell, _ in groupby(cells) if cell.strip()]  # a merged label stands in several cells
    return len(filled) > 1 and bool(_TOTAL.fullmatch(filled[0])) and all(map(is_numeric, filled[1:]))


def _is_wordy(row: TableRow) -> bool:
    return not any(map(is_numeric, row.cells))


def _filled(row: TableRow) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)
