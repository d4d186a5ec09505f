"""Decision tables: each row becomes a rule, with a condition for each IF column and a conclusion for each THEN."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from expert import locales
from expert.language import syntax
from expert.language.spellings import TERM_TESTS
from expert.language.syntax import Constant, DecisionsItem, Expr, Item, Name, Quoted, RawCell, RowOrigin
from expert.model.diagnostics import InputError, suggest
from expert.model.names import fold
from expert.model.terms import TRUTHS
from expert.sheets import cells
from expert.sheets.cells import BLANKS, SheetCells, part
from expert.sheets.rules import first_wins, row_rule
from expert.sheets.sheet import FileCache, Mistakes, Sheet, file_sheet, inline_sheet, is_remark

POLICIES = ("UNIQUE", "FIRST", "ALL", "SUM")

_HEADER = re.compile(r"(?is)(IF|THEN)\b[\s:_]*(?=\S)|(BECAUSE|CF)$")
_WITH_CF = re.compile(r"(?is)(.*?)(?:^|\s)(?:CF(?=[\s=:]|[0-9])[\s=:]*([^\"]+)|\(\s*CF\b[\s=:]*([^\"]+)\))")
_NUMERIC = re.compile(r"(?:[-+<>=\[\](\u2264\u2265\u2212]|\s)*[0-9][0-9.,]*(?:\.\..*|\s+(?i:CF)\b.*)?")
_ARITHMETIC = re.compile(r"^[^\"']*(?:\*|\s[-+/]\s)[^\"']*$")
_PRODUCT = re.compile(r"^[^\"']*\w\s*\*\s*[\w(]")
_MARKS = ({"y": "yes", "n": "no"}, {"x": "yes"}, {"\u2713": "yes", "\u2714": "yes", "\u2717": "no", "\u2718": "no"})
_OPERANDS = (
    syntax.Word | syntax.Application | syntax.Operation | syntax.Negative | syntax.Aggregation | syntax.VariableName
)


def expand_decisions(item: DecisionsItem, files: FileCache, rulebase: Sequence[Item]) -> Sequence[Item]:
    policy = _policy(item)
    if item.file:
        sheet = file_sheet(item.file, files, lambda title: title.startswith(("if ", "then ")))
    elif len(item.rows) > 1:
        sheet = inline_sheet(item.rows)
    else:
        raise InputError(
            "this table has no rows", item.span, "Write a header such as | IF age | THEN fee |, then rows."
        )
    table = _DecisionTable(sheet, policy, _language(rulebase))
    rules = table.rules(item.name.text)
    return [first_wins(item.name.text, rules, item.span, table.variables())] if policy == "FIRST" else rules


def _policy(item: DecisionsItem) -> str:
    policy = item.policy.text.upper() if item.policy else "UNIQUE"
    if item.policy and policy not in POLICIES:
        hint = f"{suggest(policy, POLICIES)} The policies are {', '.join(POLICIES)}.".strip()
        raise InputError(f"'{item.policy.text}' is not a policy", item.policy.span, hint)
    return policy


def _language(rulebase: Sequence[Item]) -> locales.Language:
    codes = [item.code for item in rulebase if isinstance(item, syntax.LanguageItem)]
    return locales.load(codes[0].text, span=codes[0].span) if codes else locales.Language()


class _DecisionTable:
    """Reads a table a column at a time. Equal cells of a column share one node, which the compiler lowers once."""

    def __init__(self, sheet: Sheet, policy: str, language: locales.Language) -> None:
        self.sheet, self.policy, self.mistakes = sheet, policy, Mistakes()
        self.columns: dict[str, dict[int, Expr]] = {"IF": {}, "THEN": {}, "CF": {}, "BECAUSE": {}}
        for k, title in enumerate(sheet.header):
            with self.mistakes:
                self._read_header(k, title)
        self.mistakes.report()
        if not self.columns["THEN"]:
            raise InputError("this table has no THEN column", sheet.header[0].span, "Add one, such as: THEN discount")
        tests = [text for k in self.columns["IF"] for text in set(sheet.column(k)) if not cells.could_be_list(text)]
        values = [text for k in (*self.columns["THEN"], *self.columns["CF"]) for text in sheet.column(k)]
        self.reader = SheetCells(
            cells.decimal_of(tests + values, sheet.separator, language.has_decimal_comma), language.read_date
        )
        terms = [*self.columns["IF"].values(), *self.columns["THEN"].values()]
        self.names = [fold(node.text) for term in terms for node in syntax.walk(term) if isinstance(node, Name)]

    def _read_header(self, k: int, title: RawCell) -> None:
        found = _HEADER.match(title.text)
        if found and found[1]:
            subject = cells.parse(part(title, found.end()))
            if found[1].upper() == "THEN" and not syntax.is_term(subject):
                raise InputError("THEN takes the name of what is concluded", title.span, "Put the values in the cells.")
            self.columns[found[1].upper()][k] = subject
        elif found and self.columns[found[2].upper()]:
            raise InputError(f"this table has two {found[2].upper()} columns", title.span, "Keep one of them.")
        elif found:
            self.columns[found[2].upper()][k] = Name(title.text, title.span)
        elif not is_remark(title.text) and (title.text or any(self.sheet.column(k))):
            name = title.text or "its name"
            hint = f"Write IF {name} or THEN {name}. To have it passed over, head it: note"
            raise InputError("this column is neither a condition nor a conclusion", title.span, hint)

    def variables(self) -> list[Expr]:
        """The variables in the THEN headers. A FIRST table has one winning row for each of their values."""
        nodes = [node for term in self.columns["THEN"].values() for node in syntax.walk(term)]
        return list({node.text: node for node in nodes if isinstance(node, syntax.VariableName)}.values())

    def rules(self, name: str) -> list[syntax.RuleItem]:
        sheet, inputs = self.sheet, tuple(self.columns["IF"].values())
        tests = [self._column(k, partial(self._test, x, self._is_numeric(k))) for k, x in self.columns["IF"].items()]
        results = [
            self._column(k, partial(self._result, x, self._is_numeric(k), self._has_formulas(k)))
            for k, x in self.columns["THEN"].items()
        ]
        certainties = next((self._column(k, self.reader.certainty) for k in self.columns["CF"]), None)
        reasons = next((sheet.column(k) for k in self.columns["BECAUSE"]), None)
        self.mistakes.report()
        rules = []
        for row, number in enumerate(sheet.numbers):
            conclusions = [node for column in results if (node := column[row])]
            if conclusions or self.policy == "FIRST":  # there, a row that concludes nothing still stops the search
                conditions = [node for column in tests if (node := column[row])]
                conclusions = _weighed(conclusions, certainties[row] if certainties else None)
                origin, because = RowOrigin(name, self.policy, number, inputs), reasons[row] if reasons else ""
                rules.append(row_rule(conditions, conclusions, origin, sheet.row_span(row), _unquoted(because)))
        return rules

    def _column(self, k: int, read: Callable[[RawCell], Expr]) -> list[Expr | None]:
        nodes: dict[str, Expr | None] = dict.fromkeys(BLANKS if k in self.columns["IF"] else (*BLANKS, "null"))
        texts = self.sheet.column(k)
        kinds = {text.lower() for text in set(texts) - BLANKS}
        marks = next((marks for marks in _MARKS if kinds <= marks.keys()), {})  # a column of only Y and N, or of ticks
        for row, text in enumerate(texts):
            if text not in nodes:
                nodes[text] = None
                with self.mistakes:
                    nodes[text] = read(RawCell(marks.get(text.lower(), text), self.sheet.cell_span(row, k)))
        return [nodes[text] for text in texts]

    def _is_numeric(self, k: int) -> bool:
        """Whether at least a third of a column's distinct cells are numbers, comparisons or ranges."""
        texts = set(self.sheet.column(k)) - BLANKS
        is_total = k in self.columns["THEN"] and (self.policy == "SUM" or any(map(_PRODUCT.search, texts)))
        return is_total or 3 * sum(1 for text in texts if _NUMERIC.fullmatch(text)) >= max(len(texts), 1)

    def _has_formulas(self, k: int) -> bool:
        return any(_ARITHMETIC.search(text) for text in set(self.sheet.column(k)))

    def _test(self, subject: Expr, numeric: bool, cell: RawCell) -> Expr:
        if isinstance(syntax.bare(subject), _OPERANDS):
            return self.reader.test(subject, cell, numeric)
        if fold(cell.text) not in TRUTHS:
            raise InputError(
                "the header is a whole condition, so this must be yes or no", cell.span, "Or - for either."
            )
        return subject if TRUTHS[fold(cell.text)] > 0 else syntax.Negation(subject, cell.span)

    def _result(self, term: Expr, numeric: bool, has_formulas: bool, cell: RawCell) -> Expr:
        if not cell.text.endswith('"') and (found := _WITH_CF.fullmatch(cell.text)):
            stated = part(cell, 0, found.end(1))
            certainty = self.reader.certainty(part(cell, *found.span(found.lastindex or 0)))
            return syntax.WithCertainty(
                self._result(term, numeric, has_formulas, stated) if stated.text else term, certainty, cell.span
            )
        value = self.reader.value(cell, numeric, self.names)
        if isinstance(value, Quoted) and self.policy == "SUM":
            raise InputError(f"'{cell.text}' cannot be added", cell.span, "Write a number, or leave the cell empty.")
        if self.policy == "SUM":
            return syntax.Increment(term, "+=", value, cell.span)
        if isinstance(value, Name) and fold(value.text) in TERM_TESTS:
            value = Quoted(*value)
        if isinstance(value, Name) and numeric and has_formulas:  # only a number can stand among those
            value = syntax.Parenthesized(value, cell.span)
        if isinstance(value, Constant | Quoted) or (isinstance(value, Name) and not numeric):
            return syntax.Equation(term, value, cell.span)
        return syntax.Comparison((term, value), ("=",), cell.span)


def _weighed(conclusions: list[Expr], certainty: Expr | None) -> list[Expr]:
    """Give the row's certainty to conclusions without their own. In a rule, a lone last CF would apply to them all."""
    if not certainty and len(conclusions) > 1 and isinstance(conclusions[-1], syntax.WithCertainty):
        certainty = Constant(1, conclusions[-1].span, "1")
    if not certainty:
        return conclusions
    return [
        x if isinstance(x, syntax.WithCertainty) else syntax.WithCertainty(x, certainty, x.span) for x in conclusions
    ]


def _unquoted(reason: str) -> str:
    return "" if reason in BLANKS else reason[1:-1] if len(reason) > 1 and reason[0] == reason[-1] == '"' else reason
