"""One sheet of an Excel workbook, as the person who saved it sees it.

Calamine reads the cells' values. It leaves out number formats and formulas, so those are read from the XML when
they can matter: a cell shown as `85%` or `02134` is not the number stored, and a formula may never have been run.
"""

import datetime
import importlib
import posixpath
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from functools import cached_property
from io import BytesIO
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import NamedTuple
from xml.parsers import expat

from expert.model.diagnostics import InputError, missing_extra, suggest
from expert.model.names import fold
from expert.tables.layout import HEADER_ROWS, Known, empty_table, find_header, known_names
from expert.tables.records import UNCALCULATED, TableRow

MAX_WORKBOOK_BYTES = 150_000_000  # unzipped; a sheet is read whole
USE_ANOTHER = "Use CSV or Parquet instead."

Cell = str | float | bool | datetime.date | datetime.time | datetime.timedelta | None
Place = tuple[int, int]
"""A row and a column, both from 0."""
Format = str | int
"""A number format: its code, or the number of one that is built into Excel."""

_BUILT_IN_PERCENTAGES = (9, 10)
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*\]')
_PADDED = re.compile(r"0[0 -]*0")
_FORMULA = re.compile(rb"f[ >/](?<=[<:]f.)")  # starting with a literal makes it several times quicker


class Percentage(NamedTuple):
    """A number that a sheet shows a hundred times as large."""

    number: float


def require(module: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError("workbooks need the xlsx extra", hint=missing_extra("xlsx")) from None


def shown(cell: Cell | Percentage) -> str:
    """A cell as text, with dates in ISO form and numbers in all their digits."""
    match cell:
        case str():
            return cell
        case None:
            return ""
        case bool():
            return "true" if cell else "false"
        case float() | int():
            return f"{Decimal(repr(without_noise(cell))).normalize():f}"
        case Percentage(number):
            return f"{Decimal(repr(without_noise(number))).scaleb(2).normalize():f}%"
        case datetime.timedelta():
            minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
            return f"{'-' * (cell.days < 0)}{minutes // 60}:{minutes % 60:02}" + f":{seconds:02}" * bool(seconds)
        case datetime.time():
            return cell.isoformat("auto" if cell.second or cell.microsecond else "minutes")
    return str(cell)


def without_noise(number: float) -> float:
    """`=0.1+0.2` is stored as 0.30000000000000004, which Excel shows and compares as 0.3."""
    rounded = float(f"{number:.13g}")
    return rounded if rounded != number and number % 1 and rounded == float(f"{number:.15g}") else number


class Worksheet:
    """A sheet's cells. A merged cell stands in every row that it covers, and below the header in every column."""

    def __init__(self, book: "Workbook", name: str, known: Known) -> None:
        self.book, self.name = book, name
        loaded = book.calamine.get_sheet_by_name(name, load_merged_cells=True)
        self.rows: list[list[Cell | Percentage]] = loaded.to_python(
            skip_empty_area=False, preserve_errors=True, empty_as_none=True
        )
        self._merges: list[tuple[Place, Place]] = loaded.merged_cell_ranges
        for (top, left), (bottom, _) in self._merges:
            self._spread(top, left, bottom, left)
        self.header = self._find_header(known)

    def _spread(self, top: int, left: int, bottom: int, right: int) -> None:
        for row in self.rows[top : bottom + 1]:
            row[left : right + 1] = self.rows[top][left : left + 1] * len(row[left : right + 1])

    def _record(self, line: int) -> TableRow:
        return TableRow(line, [shown(getattr(cell, "value", cell)) for cell in self.rows[line - 1]])

    def _find_header(self, known: Known) -> TableRow | None:
        filled = (line for line, row in enumerate(self.rows, 1) if row.count(None) < len(row))
        top = list(islice((row for row in map(self._record, filled) if row.extent), HEADER_ROWS))
        if not top:
            return None
        line = top[find_header(top, known)].line
        # Of a header that is several rows high, the last row names the columns.
        ends = [bottom + 1 for (first, _), (bottom, _) in self._merges if first < line <= bottom < len(self.rows)]
        return self._record(max([line, *ends]))

    @cached_property
    def _xml(self) -> bytes:
        return self.book.part(self.book.sheet_parts[self.name])

    @cached_property
    def has_formulas(self) -> bool:
        return bool(_FORMULA.search(self._xml))

    @cached_property
    def _markup(self) -> "_Markup":
        markup = _Markup(self.book.formats)
        _parse(self._xml, markup.start)
        return markup

    @property
    def formats(self) -> dict[Place, Format]:
        """The number format of each cell that has one."""
        return self._markup.formats if any(self.book.formats) else {}

    def complete(self, header_line: int) -> None:
        """Do what only the chosen sheet needs: mark formulas that have no result, and spread cells merged across."""
        formulas = self._markup.formulas if self.has_formulas else {}
        results = {place: self._at(place) for place, is_text in formulas.items() if not is_text}
        # Libraries that write formulas store 0 for each result, and ask Excel to calculate when it opens the file.
        stale = self.book.calculates_on_load and len(results) == len(formulas) and not any(results.values())
        for (row, column), result in results.items():
            if result is None or stale:
                self._grow(row + 1, column + 1)
                self.rows[row][column] = UNCALCULATED
        for (top, left), (bottom, right) in self._merges:
            if top >= header_line:
                self._spread(top, left, bottom, right)
                if top < len(self.rows) and self._shows_otherwise and (format := self.formats.get((top, left))):
                    rows = range(top, min(bottom + 1, len(self.rows)))
                    self.formats.update(((row, left), format) for row in rows)

    def _at(self, place: Place) -> Cell | Percentage:
        row, column = place
        return self.rows[row][column] if row < len(self.rows) and column < len(self.rows[row]) else None

    def _grow(self, height: int, width: int) -> None:
        if width > len(self.rows[0]):
            self.rows = [row + [None] * (width - len(row)) for row in self.rows]
        self.rows += [[None] * len(self.rows[0]) for _ in range(height - len(self.rows))]

    @cached_property
    def _shows_otherwise(self) -> dict[Format, Callable[[float], Cell | Percentage]]:
        """The formats under which a number is shown as something else."""
        return {format: show for format in self.book.formats if (show := _display(format))}

    def columns(self, header_line: int) -> list[list[Cell | Percentage]]:
        """The cells below the header. An error is its text, such as `#DIV/0!`, and a number with leading zeros too."""
        error = require("python_calamine").CellError
        columns = [list(column) for column in zip(*self.rows[header_line:], strict=True)] or [[] for _ in self.rows[0]]
        for column in columns:
            if error in set(map(type, column)):
                column[:] = [getattr(cell, "value", cell) for cell in column]
        for (row, index), format in self.formats.items() if self._shows_otherwise else ():
            show = self._shows_otherwise.get(format)
            if show and row >= header_line and type(cell := self._at((row, index))) is float:
                columns[index][row - header_line] = show(cell)
        return columns


def _display(format: Format) -> Callable[[float], Cell | Percentage] | None:
    code = str(format).partition(";")[0]
    if format in _BUILT_IN_PERCENTAGES or "%" in _LITERALS.sub("", code):
        return Percentage
    if isinstance(format, str) and _PADDED.fullmatch(pattern := re.sub(r'["\\]', "", code)):
        return lambda number: _padded(number, pattern)
    return None


def _padded(number: float, pattern: str) -> Cell:
    """2134 under the format `00000` is the code `02134`."""
    digits = f"{number:0{pattern.count('0')}.0f}"
    if number < 0 or number % 1 or len(digits) > pattern.count("0"):
        return number
    return pattern.replace("0", "{}").format(*digits)


class _Markup:
    """The number formats and formulas of a sheet's cells, gathered as its XML is parsed."""

    def __init__(self, styles: list[Format]) -> None:
        self.styles = {str(index): format for index, format in enumerate(styles) if format}
        self.formats: dict[Place, Format] = {}
        self.formulas: dict[Place, bool] = {}  # whether the stored result is text, which may be empty
        self._row, self._cell, self._named, self._after = -1, dict[str, str](), "", 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "c":
            self._cell = attributes
            self._named, self._after = (attributes["r"], 0) if "r" in attributes else (self._named, self._after + 1)
            if format := self.styles.get(attributes.get("s", "0")):
                self.formats[self._place()] = format
        elif tag == "row":
            self._row, self._named, self._after = int(attributes.get("r", self._row + 2)) - 1, "", 0
        elif tag == "f" and self._cell:
            self.formulas[self._place()] = self._cell.get("t") == "str"
        elif tag == "extLst":  # its formulas belong to no cell
            self._cell = {}
        elif ":" in tag:
            self.start(tag.partition(":")[2], attributes)

    def _place(self) -> Place:
        """A cell with no reference of its own follows the one before it."""
        column = 0
        for letter in self._named.rstrip("0123456789"):
            column = column * 26 + ord(letter) - ord("A") + 1
        return self._row, column + self._after - 1


class Workbook:
    """An .xlsx file, held in memory so that the file itself is not left open."""

    def __init__(self, path: Path, name: str) -> None:
        with zipfile.ZipFile(path) as archive:
            size = sum(part.file_size for part in archive.infolist() if part.filename.endswith(".xml"))
        if size > MAX_WORKBOOK_BYTES:
            raise InputError(f"{name} is over {MAX_WORKBOOK_BYTES // 10**6} MB when unzipped", hint=USE_ANOTHER)
        data = path.read_bytes()
        self.archive = zipfile.ZipFile(BytesIO(data))
        self.calamine = require("python_calamine").load_workbook(BytesIO(data))
        self._parts = {part.lower(): part for part in self.archive.namelist()}
        links = {link["Id"]: link["Target"] for link in self._elements("xl/_rels/workbook.xml.rels", "Relationship")}
        self.sheet_parts = {
            sheet["name"]: posixpath.join("/xl", links[id]).lstrip("/")
            for sheet in self._elements("xl/workbook.xml", "sheet")
            for key, id in sheet.items()
            if key.endswith(":id")
        }
        settings = self._elements("xl/workbook.xml", "calcPr")
        self.calculates_on_load = any(each.get("fullCalcOnLoad") in ("1", "true") for each in settings)

    def part(self, name: str) -> bytes:
        return self.archive.read(self._parts[name.lower()]) if name.lower() in self._parts else b"<none/>"

    def _elements(self, part: str, wanted: str) -> list[dict[str, str]]:
        return [attributes for tag, attributes in self._outline(part) if tag == wanted]

    def _outline(self, part: str) -> list[tuple[str, dict[str, str]]]:
        found: list[tuple[str, dict[str, str]]] = []
        _parse(self.part(part), lambda tag, attributes: found.append((tag.rpartition(":")[2], attributes)))
        return found

    @cached_property
    def formats(self) -> list[Format]:
        """The number format of each cell style; 0 is General."""
        codes: dict[str, str] = {}
        found: list[Format] = []
        section = ""
        for tag, attributes in self._outline("xl/styles.xml"):
            if tag in ("numFmts", "cellStyleXfs", "cellXfs", "dxfs"):
                section = tag
            elif (section, tag) == ("numFmts", "numFmt") and attributes["formatCode"] != "General":
                codes[attributes["numFmtId"]] = attributes["formatCode"]
            elif (section, tag) == ("cellXfs", "xf"):
                number = attributes.get("numFmtId", "0")
                found.append(codes.get(number) or (int(number) if int(number) < 164 else 0))  # where built-ins end
        return found

    @property
    def has_drawings(self) -> bool:
        """Whether it holds charts, pictures, comments or macros."""
        return any(part.startswith(("xl/drawings/", "xl/comments", "xl/vbaproject")) for part in self._parts)


def _parse(xml: bytes, start: Callable[[str, dict[str, str]], None]) -> None:
    def refuse(*_: object) -> None:
        raise expat.ExpatError("a workbook declares no entities")

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EntityDeclHandler = start, refuse
    parser.Parse(xml, True)


@contextmanager
def workbook_errors(name: str) -> Iterator[None]:
    broken = zipfile.BadZipFile, zlib.error, expat.ExpatError, KeyError, require("python_calamine").CalamineError
    try:
        yield
    except broken:
        hint = "Save it again as .xlsx, without a password."
        raise InputError(f"{name} is not a workbook that can be read", hint=hint) from None


class SheetTable(NamedTuple):
    """The table on a sheet."""

    sheet: Worksheet
    header: TableRow
    columns: list[list[Cell | Percentage]]  # one for each of the header's cells; empty rows are still there
    margin: int  # how many empty columns lie to its left


def read_sheet(path: Path, name: str, known: Known, wanted: str | None) -> SheetTable:
    """The table on the sheet asked for, or on the first visible sheet whose header has most `known` titles."""
    with workbook_errors(name):
        book = Workbook(path, name)
        sheets = (Worksheet(book, each, known) for each in _candidates(book, name, wanted))
        found = ((sheet, sheet.header) for sheet in sheets if sheet.header)
        best = max(
            found, key=lambda each: (len(known_names(each[1].cells, known)), known(fold(each[0].name))), default=None
        )
        if best is None:
            raise empty_table(name)
        sheet, header = best
        sheet.complete(header.line)
        columns = sheet.columns(header.line)
    titles = header.cells + [""] * (len(columns) - len(header.cells))
    while not titles[-1].strip() and all(cell is None for cell in columns[-1]):
        del titles[-1], columns[-1]
    margin = next(k for k, title in enumerate(titles) if title.strip() or any(c is not None for c in columns[k]))
    return SheetTable(sheet, TableRow(header.line, titles[margin:]), columns[margin:], margin)


def _candidates(book: Workbook, name: str, wanted: str | None) -> list[str]:
    calamine = require("python_calamine")
    sheets = [sheet for sheet in book.calamine.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
    if wanted is None:
        return [sheet.name for sheet in sheets if sheet.visible == calamine.SheetVisibleEnum.Visible]
    names = [sheet.name for sheet in sheets]
    if found := [each for each in names if fold(each) == fold(wanted)]:
        return found
    raise InputError(
        f"{name} has no sheet '{wanted}'", hint=suggest(wanted, names) or f"Its sheets are {', '.join(names)}."
    )
