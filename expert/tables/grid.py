"""A whole table as text cells that know their places, for the tables that a rulebase names.

Reading CSV or a workbook this way imports neither Polars nor NumPy.
"""

import io
import os
import re
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from expert.files import read_errors, read_source
from expert.model.diagnostics import InputError, Source, Span
from expert.tables.layout import SAMPLE_CHARS, Known, Layout, find_layout, format_of, no_title
from expert.tables.numerals import decimal_mark
from expert.tables.records import TableRow, cell_fault, ragged, records


@dataclass
class Grid:
    """A header and the rows below it, without the empty ones. Every row has one cell for each of the header's.

    Cells are text as written, spaces and all; a workbook's dates are in ISO form. `decimal` is the table's decimal
    mark, for `to_number`. Columns count from 0, and empty ones to the left of the table are left out.
    """

    name: str
    layout: Layout
    rows: list[TableRow]
    decimal: str

    @property
    def header(self) -> TableRow:
        return TableRow(self.layout.header_line, list(self.layout.header))

    @cached_property
    def source(self) -> Source:
        """The table as the text that spans point into: line N is row N, with a tab between cells."""
        margin = "\t" * self.layout.margin
        lines = {row.line: margin + "\t".join(map(_on_one_line, row.cells)) for row in (self.header, *self.rows)}
        return Source(self.name, "\n".join(lines.get(k, "") for k in range(1, max(lines) + 1)), self.layout.sheet)

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.source.text.split("\n"))]

    def row_span(self, row: TableRow) -> Span:
        line = max(row.line, 1)  # some formats have no line for the header
        return Span(self.source, self._starts[line - 1], self._starts[line] - 1)

    def span(self, row: TableRow, column: int) -> Span:
        """Where a cell's text is, without the spaces around it."""
        cell, before = row.cells[column], sum(map(len, row.cells[:column])) + column + self.layout.margin
        start = self._starts[max(row.line, 1) - 1] + before + len(cell) - len(cell.lstrip())
        return Span(self.source, start, start + len(cell.strip()))

    def error(self, message: str, row: TableRow, column: int, hint: str = "") -> InputError:
        """An error that gives the file, the sheet and the cell."""
        return InputError(message, self.span(row, column), hint)


def _on_one_line(cell: str) -> str:
    return cell.replace("\t", " ").replace("\n", " ").replace("\r", " ")


def read_grid(
    path: str | os.PathLike[str],
    known: Known = no_title,
    encoding: str = "utf-8-sig",
    sheet: str | None = None,
    *,
    fractions: bool = False,
    whole_rows: bool = False,
) -> Grid:
    """Read a table in any format. `known` says whether a folded title is one that the header may hold.

    A workbook's cell that is shown as a percentage is `85%`, or `0.85` with `fractions`. A row of text that lacks
    its last cells is filled out, or refused with `whole_rows`.
    """
    name = str(path)
    format = format_of(name)
    if Layout(format).delimited:
        return _delimited(name, format, known, encoding, whole_rows)
    if format == "xlsx":
        return _workbook(name, known, sheet, fractions)
    return _typed(name, format, encoding)


def _delimited(name: str, format: str, known: Known, encoding: str, whole_rows: bool) -> Grid:
    text = read_source(name, encoding).text
    layout = find_layout(text[: text.find("\n", SAMPLE_CHARS) + 1 or None], name, known, format)
    lines = io.StringIO(text).readlines()[layout.header_line - 1 :]
    rows = [row for row in records(lines, layout.separator, name, layout.header_line) if "".join(row.cells).strip()][1:]
    width = len(layout.header)
    for row in rows:
        if len(row.cells) != width:
            if row.extent > width or (whole_rows and len(row.cells) < width):
                raise ragged(row, width, layout.separator, name)
            row.cells[:] = row.cells[:width] + [""] * (width - len(row.cells))
    decimal = layout.decimal
    if len(text) > SAMPLE_CHARS:
        decimal = decimal_mark((cell for row in rows for cell in row.cells), layout.separator)
    margin = next(k for k in range(width) if layout.header[k].strip() or any(row.cells[k].strip() for row in rows))
    for row in rows if margin else ():
        del row.cells[:margin]
    return Grid(name, layout._replace(header=layout.header[margin:], margin=margin), rows, decimal)


def _workbook(name: str, known: Known, wanted: str | None, fractions: bool) -> Grid:
    from expert.tables.worksheets import Cell, Percentage, read_sheet, shown

    def text(cell: Cell | Percentage) -> str:
        cell = cell.number if fractions and isinstance(cell, Percentage) else cell
        return _unambiguous(shown(cell), decimal) if isinstance(cell, float) else shown(cell)

    with read_errors(name, ""):
        sheet, header, columns, margin = read_sheet(Path(name), name, known, wanted)
    decimal = decimal_mark((cell for column in columns for cell in column if isinstance(cell, str)), "")
    texts = zip(*(map(text, column) for column in columns), strict=True)
    rows = [TableRow(line, list(cells)) for line, cells in enumerate(texts, header.line + 1) if "".join(cells).strip()]
    layout = Layout("xlsx", tuple(header.cells), header.line, sheet=sheet.name, margin=margin)
    grid = Grid(name, layout, rows, decimal)
    for row in rows:
        for column, cell in enumerate(row.cells):
            if header.cells[column].strip() and (fault := cell_fault(cell)):
                raise grid.error(fault.message, row, column, fault.hint)
    return grid


def _typed(name: str, format: str, encoding: str) -> Grid:
    from expert.tables.cells import as_text
    from expert.tables.reading import open_table

    with open_table(name, format=format, encoding=encoding) as table:
        rows = [
            TableRow(line, [cell or "" for cell in cells])
            for chunk in table.chunks()
            for line, *cells in zip(chunk.lines, *map(as_text, chunk.frame), strict=True)
        ]
    return Grid(name, table.layout, rows, ".")


def _unambiguous(number: str, decimal: str) -> str:
    """Add a zero to a stored 1.234, so that it is not read as thousands in a table with decimal commas."""
    return number + "0" if decimal != "." and re.search(r"\.[0-9]{3}$", number) else number
