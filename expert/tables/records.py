"""Delimited text as records, each with its line."""

import re
from collections.abc import Iterable, Iterator
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import NamedTuple

from expert.model.diagnostics import Diagnostic, InputError, Source, Span

MAX_CELL_CHARS = 10_000_000
UNCALCULATED = "#UNCALCULATED!"  # stands for a workbook's formula that has no stored result

_FAILED_FORMULA = re.compile(r"#(?:DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|CALC!)")


def _own_csv() -> ModuleType:
    """A second instance of the module behind `csv`, whose limit on a cell's size is not the host program's."""
    spec = find_spec("_csv")
    assert spec and spec.loader
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(MAX_CELL_CHARS)
    return module


csv = _own_csv()


class TableRow(NamedTuple):
    """A row's cells, and the line or sheet row on which it starts."""

    line: int
    cells: list[str]

    @property
    def extent(self) -> int:
        """How many cells there are, not counting the empty ones at the end."""
        count = len(self.cells)
        while count and not self.cells[count - 1].strip():
            count -= 1
        return count


def records(lines: Iterable[str], separator: str, name: str, first_line: int = 1) -> Iterator[TableRow]:
    """Every record, empty ones too. It takes no more lines than the records asked for so far need."""
    padded = re.compile(rf'(?:^|(?<=[{separator}])) *+("(?:[^"]|"")*+)(?:(") *(?=[{separator}\r\n]|\Z)|\Z)')
    opening = ""

    def unpadded() -> Iterator[str]:
        """The lines without spaces around quoted cells, which `csv` would take for part of the cell."""
        nonlocal opening
        for text in lines:
            if opening:
                yield text
            else:
                opening = text
                yield padded.sub(r"\1\2", text) if ' "' in text or '" ' in text else text

    reader = csv.reader(unpadded(), delimiter=separator, strict=True)
    line = first_line
    try:
        for cells in reader:
            yield TableRow(line, cells)
            line, opening = first_line + reader.line_num, ""
    except csv.Error:
        raise InputError(
            f"a quoted cell in this row does not end with its closing quote, or is over {MAX_CELL_CHARS:,} characters",
            span_on_line(name, line, opening, max(0, opening.find('"')), 1),
            'Close the quote. Inside a quoted cell, write " twice.',
        ) from None


def cell_fault(cell: str) -> Diagnostic | None:
    """What is wrong with a cell that holds a spreadsheet's error in place of a value."""
    if cell == UNCALCULATED:
        hint = "Open the workbook in a spreadsheet program, recalculate it and save it."
        return Diagnostic("the cell holds a formula with no stored result", hint=hint)
    if cell.startswith("#") and _FAILED_FORMULA.fullmatch(cell):
        return Diagnostic(
            f"the cell holds the error {cell}", hint="Mend its formula, or if it is unknown, empty the cell."
        )
    return None


def span_on_line(name: str, line: int, text: str, start: int = 0, length: int | None = None) -> Span:
    """A place in a file of which only one line is at hand."""
    source = Source(name, "\n" * (line - 1) + text)
    return Span(source, line - 1 + start, line - 1 + start + (len(text) if length is None else length))


def ragged(record: TableRow, width: int, separator: str, name: str) -> InputError:
    count = min(len(record.cells), max(record.extent, width))
    return InputError(
        f"this row has {count} cell{'s' * (count != 1)}, but the header names {width}",
        span_on_line(name, record.line, separator.join(record.cells)),
        f"Put a cell that holds {separator!r} in double quotes, or give the extra column a name in the header."
        if count > width
        else "Give the row a value for each column.",
    )
