"""Read the weights out of a table that is long (a row a weight, as CF or as MB and MD) or wide (a cell a weight)."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from expert.language import syntax
from expert.language.printer import write
from expert.language.syntax import Constant, Expr, Name, RawCell, WeightsItem
from expert.model.diagnostics import InputError
from expert.model.names import fold
from expert.sheets.cells import BLANKS, SheetCells
from expert.sheets.sheet import FileCache, Mistakes, Sheet, file_sheet, is_remark
from expert.tables.layout import is_totals
from expert.values import divide, show, subtract

_WEIGHT_TITLES = ("cf", "weight", "certainty", "certainty factor")
_WEIGHT = re.compile(r"-?(?:0?[.,][0-9]+|[01]|1[.,]0+|[0-9.,]+%)?")


class Weight(NamedTuple):
    """One weight of a table. `row` is its place among the rows, and `column` its column's title in a wide table."""

    conclusion: RawCell
    evidence: RawCell
    certainty: Expr
    row: int
    column: str = ""


def read_weights(item: WeightsItem, files: FileCache) -> tuple[Sheet, list[Weight]]:
    """A table's weights other than 0, each pair of names once."""
    names = fold(item.conclusion.text), fold(item.evidence.text)
    sheet = file_sheet(item.file, files, {*names, *_WEIGHT_TITLES, "mb", "md", "weights"}.__contains__)
    if len(sheet.rows) > 1 and is_totals(sheet.rows[-1]):
        raise InputError("this row is a total, not a weight", sheet.row_span(len(sheet.rows) - 1), "Delete it.")
    mistakes = Mistakes()
    weights = _distinct(list(_WeightTable(item, sheet, mistakes).weights()), sheet, mistakes)
    mistakes.report()
    if not weights:
        hint = 'Give weights from -1 to 1. If this is the wrong sheet, add SHEET "name" after the file.'
        raise InputError("this table has no weight other than 0", sheet.header[0].span, hint)
    return sheet, weights


def _distinct(weights: Sequence[Weight], sheet: Sheet, mistakes: Mistakes) -> list[Weight]:
    """A repeated weight counts once. Two different weights for one pair are a mistake."""
    found: dict[tuple[str, str], Weight] = {}
    for weight in weights:
        first = found.setdefault((fold(weight.conclusion.text), fold(weight.evidence.text)), weight)
        if first is not weight and write(first.certainty) != write(weight.certainty):
            message = f"{weight.evidence.text} has another weight for {weight.conclusion.text}"
            with mistakes:
                raise InputError(
                    f"{message} in row {sheet.numbers[first.row]}", weight.certainty.span, "Keep one of them."
                )
    return list(found.values())


def _plain_title(title: str, names: Sequence[str]) -> str:
    """In a long table, a title such as `expert CF` or `MB value` stands for its one known word."""
    known = {"cf", "mb", "md"}.intersection(title.split())
    return known.pop() if len(known) == 1 and title not in names else title


class _WeightTable:
    """Finds a table's shape from its header, and reads its weights."""

    def __init__(self, item: WeightsItem, sheet: Sheet, mistakes: Mistakes) -> None:
        self.item, self.sheet, self.mistakes = item, sheet, mistakes
        names = fold(item.conclusion.text), fold(item.evidence.text)
        self.titles = [fold(title.text) for title in sheet.header]
        if set(names) <= set(self.titles):
            self.titles = [_plain_title(title, names) for title in self.titles]
        self.spellings: dict[str, str] = {}
        self.reader = SheetCells(".")  # no weight reaches a thousand, so either mark is a decimal one

    def _find(self, *titles: str) -> int | None:
        found = [k for k, title in enumerate(self.titles) if title in titles]
        if len(found) > 1:
            title = self.sheet.header[found[1]]
            raise InputError(f"'{title.text}' repeats an earlier column", title.span, "Remove or rename one of them.")
        return found[0] if found else None

    def weights(self) -> Iterator[Weight]:
        names = self.item.conclusion.text, self.item.evidence.text
        conclusion, evidence = (self._find(fold(name)) for name in names)
        if conclusion is not None and evidence is not None:
            return self._long(conclusion, evidence)
        key = evidence if conclusion is None else conclusion
        if key is None or not {*_WEIGHT_TITLES, "mb"}.isdisjoint(self.titles):
            missing = " or ".join(
                f"'{name}'" for name, k in zip(names, (conclusion, evidence), strict=True) if k is None
            )
            hint = f"Head the columns {names[0]}, {names[1]} and CF; or {names[1]}, and then one for each {names[0]}."
            raise InputError(f"this table has no column {missing}", self.sheet.header[0].span, hint)
        return self._wide(key, by_evidence=key == evidence)

    def _long(self, conclusion: int, evidence: int) -> Iterator[Weight]:
        single, belief, disbelief = self._find("cf"), self._find("mb"), self._find("md")
        single = self._find(*_WEIGHT_TITLES) if single is None and None in (belief, disbelief) else single
        if single is None and None in (belief, disbelief):
            hint = "Head one column CF, or two columns MB and MD."
            raise InputError("this table has no column of weights", self.sheet.header[-1].span, hint)
        for row in range(len(self.sheet.rows)):
            with self.mistakes:
                names = self._name(row, conclusion), self._name(row, evidence)
                certainty = None if single is None else self._certainty(row, single)
                if single is None or (self.sheet.rows[row][single] in BLANKS and None not in (belief, disbelief)):
                    certainty = self._difference(row, belief, disbelief)
                if certainty:
                    yield Weight(*names, certainty, row)

    def _wide(self, key: int, by_evidence: bool) -> Iterator[Weight]:
        """The weights of a wide table. Remarks are skipped, and so are codes and row numbers left of the key.

        A title such as `source of pain` only sounds like a remark, so the cells below it decide.
        """
        columns = [
            k
            for k, title in enumerate(self.sheet.header)
            if (k > key and not is_remark(title.text))
            or (self._holds_weights(k) and (k > key or not is_remark(title.text)))
        ]
        for row, texts in enumerate(self.sheet.rows):
            for k in columns:
                title = self.sheet.header[k]
                if texts[k] in BLANKS or texts[k] == "0" or k == key:
                    continue
                with self.mistakes:
                    if not title.text:
                        raise InputError("this column has weights but no name", title.span, "Name it.")
                    if certainty := self._certainty(row, k):
                        own = self._name(row, key)
                        yield Weight(*((title, own) if by_evidence else (own, title)), certainty, row, title.text)

    def _holds_weights(self, k: int) -> bool:
        return all(map(_WEIGHT.fullmatch, self.sheet.column(k)))

    def _name(self, row: int, k: int) -> RawCell:
        cell = self.sheet.cell(row, k)
        if cell.text in BLANKS:
            raise InputError(
                f"this row has no {self.sheet.header[k].text}", cell.span, "Fill it in, or delete the row."
            )
        key = fold(unicodedata.normalize("NFKC", cell.text)).rstrip(".")  # as one name is typed in several rows
        return cell._replace(text=self.spellings.setdefault(key, cell.text))

    def _certainty(self, row: int, k: int) -> Expr | None:
        """None for an empty cell or 0. A word is left to the compiler, which knows the rulebase's own."""
        cell = self.sheet.cell(row, k)
        if cell.text in BLANKS:
            return None
        if cell.text[0].isalpha():
            return Name(*cell)
        certainty = self.reader.certainty(cell._replace(text=cell.text.replace(",", ".")))
        number = certainty.number if isinstance(certainty, syntax.Percent) else certainty
        if not isinstance(number, Constant):
            raise InputError(f"'{cell.text}' is not a weight", cell.span, "Write a number from -1 to 1.")
        return certainty if number.value else None

    def _difference(self, row: int, belief: int | None, disbelief: int | None) -> Expr | None:
        assert belief is not None and disbelief is not None
        weight = subtract(self._measure(row, belief), self._measure(row, disbelief))
        return Constant(weight, self.sheet.cell_span(row, belief), show(weight)) if weight else None

    def _measure(self, row: int, k: int) -> float:
        found = self._certainty(row, k)
        number = found.number if isinstance(found, syntax.Percent) else found
        value = number.value if isinstance(number, Constant) else None if number else 0
        value = value if number is found or value is None else divide(value, 100)
        if not isinstance(value, int | float) or not 0 <= value <= 1:
            cell = self.sheet.cell(row, k)
            message = f"{self.sheet.header[k].text} runs from 0 to 1, so it cannot be {cell.text}"
            raise InputError(message, cell.span, "Write a number such as 0.8.")
        return value
