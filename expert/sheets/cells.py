"""Read the text of a cell as a value, a formula, a certainty or a test on its column's subject."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from expert.language import syntax
from expert.language.mistakes import may_be_grouped
from expert.language.parser import parse_expression
from expert.language.spellings import QUOTATIONS, SYNONYMS, TERM_TESTS, TEXT_TESTS, unescape
from expert.language.syntax import Constant, Expr, Name, Quoted, RawCell
from expert.language.words import quotient
from expert.model.diagnostics import InputError, Span
from expert.model.names import fold
from expert.sheets.sheet import word
from expert.tables import to_number
from expert.tables.numerals import CODE, decimal_mark
from expert.values import DURATION, ORDERINGS, ComputeError, SpellingError, numeral, read_date, read_literal, show

BLANKS = frozenset(("", "-", "\u2013", "\u2014", "*"))
"""The cells that test nothing, or conclude nothing."""

_DEEPEST = 10
_NUMERAL = re.compile(r"[0-9]+(?:[.,][0-9]+)*")
_NUMBER = r"[-\u2212]?[0-9][0-9.,]*"
_DIGIT_LIST = re.compile(r"(?i)(?:not\s*\(\s*)?[0-9]+(?:,[0-9]+)+\s*\)?")
_THOUSANDS = re.compile(r"[0-9],[0-9]{3}(?![0-9])")
_SIGN = re.compile(r"(<=|>=|=<|=>|<>|!=|==|[<>=\u2260\u2264\u2265])\s*")
_SIGNS = SYNONYMS | {"=<": "<=", "=>": ">="}
_TEXT_TEST = re.compile(
    r'(CONTAINS|(?:STARTS|ENDS) WITH|MATCHES|(?i:contains|(?:starts|ends) with|matches)(?=\s+["\u201c]))\s+'
)
_COMPOUND = re.compile(r"(?i)[,;]|\b(?:not|or|and)\b")
_BRACKETED = re.compile(r"""(?is)(?:in|one of)\s*[\[(](.+)[\])]|\[\s*((?:[^\W\d]|["'])(?:(?!\.\.).)*)\]""")
_NOT = re.compile(r"(?is)not\s*\((.*)\)|not\s+(.+)")
_RANGE = re.compile(r"(?s)([\[\](]?)(.*?)(?:\.{2,3}|\u2026)(.*?)([\[\])]?)")
_BETWEEN = re.compile(r"(?is)()between\s(.+?)\sand\s(.+)()")
_INTERVAL = re.compile(r"([\[(])([^,;]+)[,;]([^,;]+)([\])])")
_INFORMAL_RANGE = re.compile(rf"(?i)({_NUMBER})\s*(?:(?:-|\u2013|to)\s*({_NUMBER})|\+)")
_IN_WORDS = re.compile(r"(?i)(?:over|under|above|below|up to|at least|at most|(?:more|less|greater) than)\s+[0-9]")
_WILDCARDS = ("any", "anything", "otherwise", "else", "don't care")
_PIECES = re.compile(
    r'(?i)"(?:[^"\\]|\\.)*+"|(?<!\w)\x27[^\x27]*+\x27(?!\w)|[\[\]()]|(?<![0-9]),|,(?![0-9])|\sor\s|\sand\s(?=\s*[<>=!\u2260\u2264\u2265])'
)
_FORMULA = re.compile(r"[+*?/]|\s-\s|^[-(]|\b[A-Z]{2,}\(|\w\(\?")
_SPOILT_NUMBER = re.compile(r"(?i)(?<![\w.-])[0-9]+(?![\w-])|^-?(?:nan|inf|infinity)$")
_AMOUNT = re.compile(rf"[-+]?[$\u20ac\xa3\xa5]?\s*{_NUMBER}\s*(?:[%$\u20ac\xa3\xa5]|[^\W\d]{{1,5}})?")


def part(cell: RawCell, start: int, end: int | None = None) -> RawCell:
    """A stretch of a cell, without the spaces around it."""
    text = cell.text[start:end]
    at = cell.span.start + start + len(text) - len(text.lstrip())
    return RawCell(text := text.strip(), Span(cell.span.source, at, at + len(text)))


def parse(cell: RawCell) -> Expr:
    return parse_expression(*cell.span)


def decimal_of(texts: Iterable[str], separator: str | None, commas_usual: bool) -> str:
    """The decimal mark that some cells show. A table in the rulebase has the point, as rules do."""
    numerals = {found for text in set(texts) for found in _NUMERAL.findall(text)}
    if separator is not None:
        return decimal_mark(numerals, separator, commas_usual)
    return "" if any(may_be_grouped(numeral, commas_usual) for numeral in numerals) else "."


def could_be_list(text: str) -> bool:
    """Whether a condition is like `1,2`, which says nothing about the decimal mark."""
    return bool(_DIGIT_LIST.fullmatch(text))


class SheetCells(NamedTuple):
    """Reads the cells of one table. Dates are read as the rulebase's language has them."""

    decimal: str
    read_date: Callable[[str], date | None] = read_date

    def constant(self, cell: RawCell) -> Constant | None:
        """The number, date or other literal that a cell spells."""
        text, span = cell
        if text.isascii() and text.isdigit() and (whole := numeral(text)) is not None:
            return Constant(whole, span, text)
        try:
            if not CODE.match(text) and (number := to_number(text, self.decimal)) is not None:
                return Constant(number, span, show(number))
            day = self.read_date(text) if re.search(r"\b[0-9]{4}", text) else None
            value = read_literal(text) if day is None else day
        except SpellingError as error:
            raise InputError(str(error), span, f"{error.hint} If it is no date, put it in double quotes.") from None
        except InputError as error:
            raise InputError.of(d._replace(span=span) for d in error.diagnostics) from None
        return None if value is None else Constant(value, span, show(value))

    def certainty(self, cell: RawCell) -> Expr:
        """A number, a percentage, a certainty word or a formula."""
        if cell.text.endswith("%") and (number := self.constant(part(cell, 0, -1))):
            return syntax.Percent(number, cell.span)
        return self.constant(cell) or parse(cell)

    def value(self, cell: RawCell, numeric: bool, names: Sequence[str] = ()) -> Expr:
        """A constant, a formula, or else the text as one value.

        `numeric` says that other cells of the column hold numbers, and `names` are the table's folded headers.
        Together they tell `price - discount` from `low - see notes`.
        """
        text, span = cell
        if text[0] in QUOTATIONS and (quoted := QUOTATIONS[text[0]].fullmatch(text)):
            return Quoted(unescape(quoted[1]), span)
        if constant := self.constant(cell):
            return constant
        if _AMOUNT.fullmatch(text) and (numeric or text.endswith("%")) and not self._is_duration(text):
            raise _with_unit(cell)
        if formula := _formula(cell, numeric, names):
            return formula
        if numeric and _SPOILT_NUMBER.search(text) and not self._is_duration(text):
            hint = f'Write only the number; or, for the text, "{text}".'
            raise InputError(f"'{text}' stands among numbers, but is not one", span, hint)
        is_special = fold(text) in TERM_TESTS or text in ("TODAY", "NOW")
        return Name(text, span) if is_special or self._is_duration(text) else word(text, span)

    @staticmethod
    def _is_duration(text: str) -> bool:
        try:
            return text[0].isdigit() and DURATION.parse(text) is not None
        except ComputeError:  # such as half a month, which the compiler refuses in its place
            return True

    def test(self, subject: Expr, cell: RawCell, numeric: bool, depth: int = 0) -> Expr:
        """The condition that a cell puts on the subject of its column."""
        if not cell.text or depth > _DEEPEST:
            raise InputError("a value is missing here", cell.span, "Write it, or remove the comma or the sign.")
        if listed := _BRACKETED.fullmatch(cell.text):
            return self.test(subject, part(cell, *listed.span(listed.lastindex or 0)), numeric, depth + 1)
        if not _COMPOUND.search(cell.text):
            return self._single(subject, cell, numeric)
        if ends := _BETWEEN.fullmatch(cell.text) or _half_open(cell.text):
            return self._range(subject, cell, ends)
        pieces, both = self._split(cell)
        if len(pieces) > 1:
            tests = tuple([self.test(subject, piece, numeric, depth + 1) for piece in pieces])
            return syntax.Conjunction(tests, cell.span) if both else any_of(tests, cell.span)
        if denied := _NOT.fullmatch(cell.text):
            return negated(self.test(subject, part(cell, *denied.span(denied.lastindex or 0)), numeric, depth + 1))
        return self._single(subject, cell, numeric)

    def _single(self, subject: Expr, cell: RawCell, numeric: bool) -> Expr:
        text, span = cell
        if found := _SIGN.match(text):
            sign, rest = _SIGNS.get(found[1], found[1]), part(cell, found.end())
            if rest.text and sign in ("=", "!="):
                return syntax.Comparison((subject, self.value(rest, numeric)), (sign,), span)
            return syntax.Comparison((subject, self._bound(rest)), (sign,), span)
        if found := _TEXT_TEST.match(text):
            return syntax.Comparison((subject, parse(part(cell, found.end()))), (TEXT_TESTS[text[0].upper()],), span)
        if text[0] not in QUOTATIONS and (ends := _RANGE.fullmatch(text)):
            return self._range(subject, cell, ends)
        if text == "null":
            return syntax.Equation(subject, Name("UNKNOWN", span), span)
        _refuse_misleading(cell)
        return syntax.Equation(subject, self.value(cell, numeric), span)

    def _bound(self, cell: RawCell) -> Expr:
        """What a comparison or a range ends at."""
        if not cell.text:
            raise InputError("a value is missing here", cell.span, "For example: >= 18")
        if self.decimal != "," and re.fullmatch(r"-?[0-9]+,[0-9]{1,2}", cell.text):
            raise _number_or_list(cell)
        if constant := self.constant(cell):
            return constant
        if _AMOUNT.fullmatch(cell.text) and not self._is_duration(cell.text):
            raise _with_unit(cell)
        return parse(cell)

    def _range(self, subject: Expr, cell: RawCell, found: re.Match[str]) -> Expr:
        opener, closer, ends = found[1], found[4], [part(cell, *found.span(k)) for k in (2, 3)]
        if not opener and closer == ")" and "(" in found[3]:  # it closes a call
            closer, ends[1] = "", part(cell, found.start(3))
        low, high = (self._bound(end) if end.text else None for end in ends)
        if bool(opener) != bool(closer) or not (low or high):
            raise InputError(
                "this is not a range", cell.span, "Write 18..65 for both ends, or [18..65) to leave one out."
            )
        return within(subject, low, high, (opener in ("", "["), closer in ("", "]")), cell.span)

    def _split(self, cell: RawCell) -> tuple[list[RawCell], bool]:
        """The members of a list, and whether they are joined by AND."""
        text = cell.text
        if re.fullmatch(r"[0-9]+(?:,[0-9]+)+", text) and not _THOUSANDS.search(text):
            if text.count(",") == 1 and self.decimal != ".":
                if not self.decimal:
                    raise _number_or_list(cell)
                return [cell], False
            return [part(cell, *found.span()) for found in re.finditer("[0-9]+", text)], False
        if "," in text and re.search("[A-Za-z]{3}", text) and self._is_date(cell):
            return [cell], False
        cuts = _separators(text)
        either = [cut for cut in cuts if cut[0].strip().lower() != "and"]
        cuts = either or cuts
        starts, ends = [0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), len(text)]
        return [part(cell, start, end) for start, end in zip(starts, ends, strict=True)], not either

    def _is_date(self, cell: RawCell) -> bool:
        try:
            return read_date(cell.text[found.end() if (found := _SIGN.match(cell.text)) else 0 :]) is not None
        except SpellingError:
            return False


def _separators(text: str) -> list[re.Match[str]]:
    """The commas, ORs and ANDs outside quotes and brackets. Ranges are skipped, as their brackets need not pair."""
    text = re.sub(r"[\[\](]([^\[\]()]*?\.\.[^\[\]()]*+)[\[\])]", lambda found: "_" * len(found[0]), text)
    depth, found = 0, []
    for piece in _PIECES.finditer(text):
        depth += (piece[0] in "([") - (piece[0] in ")]")
        if depth == 0 and piece[0][0] not in "\"'[]()":
            found.append(piece)
    return found


def _half_open(text: str) -> re.Match[str] | None:
    """An interval as mathematicians write it, `[18, 65)`. With brackets that match it could be a list."""
    found = _INTERVAL.fullmatch(text)
    return found if found and found[1] + found[4] in ("[)", "(]") and ".." not in text else None


def _formula(cell: RawCell, numeric: bool, names: Sequence[str]) -> Expr | None:
    """A cell's formula; None if it is text that only has signs in it."""
    if not _FORMULA.search(cell.text) or fold(cell.text) == "n/a":
        return None
    try:
        node = parse(cell)
    except InputError:
        if numeric:
            raise
        return None
    if numeric or isinstance(node, syntax.Parenthesized | syntax.VariableName):
        return quotient(node) or node
    if not isinstance(node, syntax.Operation | syntax.Negative | syntax.Application | syntax.Aggregation):
        return None
    operands = syntax.children(node)
    if "*" in cell.text or not all(isinstance(x, Name) and fold(x.text) not in names for x in operands):
        return node
    hint = f'Write ({cell.text}) for the formula, or "{cell.text}" for the text.'
    raise InputError("this could be a formula or a text", cell.span, hint)


def _with_unit(cell: RawCell) -> InputError:
    digits = "".join(re.findall(_NUMBER, cell.text))
    hint = f"Write {digits}, and keep the unit in the column's name."
    if cell.text.endswith("%"):
        hint = f"Write {digits} if the facts count in percent, or else the fraction."
    return InputError(f"'{cell.text}' is not a plain number", cell.span, f'{hint} For the text, write "{cell.text}".')


def _number_or_list(cell: RawCell) -> InputError:
    hint = f"Write {cell.text.replace(',', '.')} for the number, or {cell.text.replace(',', ', ')} for the list."
    return InputError(f"'{cell.text}' could be one number or two", cell.span, hint)


def _refuse_misleading(cell: RawCell) -> None:
    """Refuse a value that a reader would take for a test, since as a value it would never match."""
    text, fix = cell.text, ""
    if found := _INFORMAL_RANGE.fullmatch(text):
        fix = f"{found[1]}..{found[2]}" if found[2] else f">= {found[1]}"
    elif found := _INTERVAL.fullmatch(text):
        fix = f"{found[1]}{found[2].strip()}..{found[3].strip()}{found[4]} or {found[2].strip()}, {found[3].strip()}"
    elif _IN_WORDS.match(text) or re.search(r"[<>]", text):
        fix = "a comparison such as >= 18, or a range such as 18..65,"
    elif fold(text) in _WILDCARDS:
        fix = "-"
    if fix:
        raise InputError(
            f"'{text}' could be a test or a value", cell.span, f'Write {fix} for the test, or "{text}" for the value.'
        )


def within(subject: Expr, low: Expr | None, high: Expr | None, closed: tuple[bool, bool], span: Span) -> Expr:
    """The condition that a subject lies in a range. `closed` says which of the two ends belong to it."""
    with suppress(ComputeError):  # ends of different types, which the compiler refuses
        if isinstance(low, Constant) and isinstance(high, Constant) and ORDERINGS[">"](low.value, high.value):
            raise InputError("this range runs backwards, so nothing is in it", span, "Put its lower end first.")
    signs = tuple(["<=" if is_closed else "<" for end, is_closed in zip((low, high), closed, strict=True) if end])
    return syntax.Comparison(tuple(filter(None, (low, subject, high))), signs, span)


def any_of(tests: Sequence[Expr], span: Span) -> Expr:
    """Alternative tests on one subject. If all are plain values, they become one IS ONE OF."""
    plain = [test for test in tests if isinstance(test, syntax.Equation) and not test.denied]
    if len(plain) == len(tests) and all(isinstance(test.value, Name | Quoted | Constant) for test in plain):
        return syntax.Equation(plain[0].subject, syntax.Alternatives(tuple([t.value for t in plain]), span), span)
    return syntax.Disjunction(tuple(tests), span)


def negated(test: Expr) -> Expr:
    if isinstance(test, syntax.Equation):
        return test._replace(denied=not test.denied)
    return syntax.Negation(test, test.span)
