"""Read the cells of one row into given statements."""

import datetime
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal

from expert.batch.inputs import Input
from expert.inputs.answers import is_unknown
from expert.inputs.objects import read_value
from expert.inputs.python_values import as_list, as_record, plain
from expert.inputs.statements import forget, given, truth_of
from expert.inputs.typed import Phrases, split_certainty
from expert.inputs.vocabulary import Origin, Vocabulary
from expert.model.diagnostics import InputError, suggest
from expert.model.names import fold
from expert.model.terms import TRUTHS, Attribute, Given, Kind
from expert.program.program import Program
from expert.tables.numerals import CODE, to_number
from expert.tables.records import cell_fault
from expert.values import TEXT, SpellingError, Value, numeral, read_date, show

DateOrder = Literal["dmy", "mdy"]
Part = tuple[object, str | None]
"""One of a cell's values, and its certainty as written."""

_PLACEHOLDERS = ("-", "na", "n/a", "nan", "none", "null")
_GUARDED = re.compile(r"'\s*[=@+-]")  # the apostrophe that keeps a spreadsheet from running a cell
_COMMA_IN_CF = re.compile(r"(?i)(\bCF\s*-?0),(?=[0-9])")


def is_blank(cell: object) -> bool:
    if isinstance(cell, str):
        return not cell.strip()
    return cell is None or (isinstance(cell, float) and cell != cell) or (isinstance(cell, list) and not cell)


class Dialect:
    """How one table spells things, and the words that a rulebase allows in it.

    `origin` says whether people typed the cells, as in a spreadsheet, or a program wrote them.
    """

    def __init__(self, program: Program, origin: Origin, decimal: str, date_order: DateOrder | None) -> None:
        if date_order not in (None, "dmy", "mdy"):
            raise InputError(f"'{date_order}' is not an order for dates", hint="Give dmy or mdy.")
        self.program, self.origin, self.decimal, self.date_order = program, origin, decimal, date_order
        self._labelled: dict[Attribute, dict[str, str]] = {}

    @cached_property
    def phrases(self) -> Phrases:
        return Phrases(Vocabulary(self.program.vocabulary), self.program.presenter)

    def read_date(self, text: str) -> datetime.date | None:
        """The order that was asked for comes before the rulebase's LANGUAGE."""
        if self.date_order and (found := read_date(text, self.date_order == "dmy")):
            return found
        try:
            return self.program.vocabulary.read_date(text)
        except SpellingError as error:
            if " could be " in str(error):
                error.hint = "Say which with --date-order dmy or mdy (in Python, date_order=)."
            raise

    def option(self, attribute: Attribute, text: str) -> str | None:
        """The text itself if it is one of an attribute's values, or the value that it is the label of."""
        if text in attribute.options or self.program.vocabulary.spellings.get(fold(text)) in attribute.options:
            return text
        return self._by_label(attribute).get(fold(text)) if self.program.presentation.labels else None

    def _by_label(self, attribute: Attribute) -> dict[str, str]:
        """An attribute's values by their folded labels. One that lists no values may take any labelled name."""
        if attribute not in self._labelled:
            labels, spellings = self.program.presentation.labels, self.program.vocabulary.spellings
            is_open = attribute.has_values and not attribute.options and not attribute.type
            names: dict[str, list[str]] = {}
            for key, label in labels.items():
                if (is_open and fold(label) not in spellings) or spellings.get(key) in attribute.options:
                    names.setdefault(fold(label), []).append(spellings.get(key, key))
            self._labelled[attribute] = {label: found[0] for label, found in names.items() if len(found) == 1}
        return self._labelled[attribute]


class CellReader:
    """Reads cells into one vocabulary, which learns the spellings of their words."""

    def __init__(self, vocabulary: Vocabulary, dialect: Dialect) -> None:
        self.vocabulary, self.dialect = vocabulary, dialect
        self.origin, self.decimal = dialect.origin, dialect.decimal
        vocabulary.read_date = dialect.read_date

    def row(self, inputs: Sequence[Input], cells: Mapping[str, object]) -> list[Given]:
        """A row's facts. Every faulty cell is reported."""
        found: list[Given] = []
        errors = []
        for entry in inputs:
            try:
                found += self.facts(entry, cells.get(entry.column or ""), cells.get(entry.cf_column or ""))
            except InputError as error:
                is_worded = isinstance(cells.get(entry.column or ""), InputError)
                errors += [
                    d if is_worded or entry.name in d.message else d._replace(message=f"{entry.name}: {d.message}")
                    for d in error.diagnostics
                ]
        if errors:
            raise InputError.of(errors)
        return found

    def facts(self, entry: Input, cell: object, cf_cell: object = None) -> list[Given]:
        """What a cell and the CF beside it say. They replace all else that is given of their term."""
        attribute, args = entry.attribute, entry.args
        if is_blank(cell) and (is_blank(cf_cell) or not entry.yes_or_no):
            return []
        self._refuse_fault(cell)
        if isinstance(cell, str) and not _is_text(attribute) and is_unknown(cell, list(attribute.options)):
            return (
                forget(attribute, args)
                if entry.value is None
                else [Given(attribute.valued.evidence, (*args, entry.value), None)]
            )
        cf = 1.0 if is_blank(cf_cell) else self.certainty(cf_cell)
        found: list[Given] = []
        parts = self.parts(entry, True if is_blank(cell) else cell)
        origin = self.origin_of(parts)
        if not is_blank(cf_cell) and any(written is not None for _, written in parts):
            raise InputError(f"'{cell}' has a CF, and so has the column '{entry.cf_column}'", hint="Keep one.")
        weighed = [(value, cf if written is None else self.certainty(written)) for value, written in parts]
        if isinstance(cell, Value) and self.vocabulary.paths.are_plain_items(attribute, (v for v, _ in parts)):
            field = self.vocabulary.attribute(".value", 1)
            members = [(self._value(field, value, origin), own) for value, own in weighed if isinstance(value, Value)]
            return read_value(self._scratch, attribute, args, members, origin=origin)
        for value, own in weighed:
            found += self._statements(entry, value, own, origin)
        valued = {f.relation: None for f in found if f.relation.valued and f.relation.attribute is attribute}
        return found if entry.value is not None else [*(Given(r, r.term(args), None) for r in valued), *found]

    def origin_of(self, parts: list[Part]) -> Origin:
        """A cell such as `2 CF 0.5; 3` is notation for people to type, in whatever format it comes."""
        return Origin.TYPED if len(parts) != 1 or parts[0][1] is not None else self.origin

    @cached_property
    def _scratch(self) -> Vocabulary:
        """For a program's text, which is kept as it is and so has no spellings to pass on to other cells."""
        scratch = Vocabulary(self.vocabulary.parent)
        scratch.read_date = self.dialect.read_date
        return scratch

    def _refuse_fault(self, cell: object) -> None:
        if isinstance(cell, InputError):  # from a record or a form that could not be taken apart
            raise InputError.of(cell.diagnostics)
        if isinstance(cell, str) and self.origin is Origin.TYPED and (fault := cell_fault(cell.strip())):
            raise InputError.of([fault])

    def parts(self, entry: Input, cell: object) -> list[Part]:
        """A cell's values, each with its certainty as written."""
        attribute = entry.attribute
        if not isinstance(cell, str):
            return [(cell, None)]
        if self.origin is Origin.TYPED:
            cell = cell.strip()[bool(_GUARDED.match(cell)) :]
        if self.dialect.option(attribute, cell) is not None:
            return [(cell, None)]
        if _is_text(attribute):
            text, written = split_certainty(cell)
            return [
                (text, written)
                if written and numeral(written.rstrip("%").replace(",", ".")) is not None
                else (cell, None)
            ]
        texts = [text.strip() for text in cell.split(";") if text.strip()]
        if "," in cell and attribute.options and not attribute.single and not entry.yes_or_no:
            texts = [tick for text in texts for tick in self._ticks(attribute, text)]
        found: list[Part] = list(map(split_certainty, texts))
        return [(cell, None)] if found == [(cell.strip(), None)] else found

    def _ticks(self, attribute: Attribute, text: str) -> list[str]:
        """Split a cell at its commas, which form services put between ticked boxes.

        Unless the attribute is ANY OF, the cell is split only if every item is a known value.
        """

        def is_option(item: str) -> bool:
            value = split_certainty(item)[0]
            return self.dialect.option(attribute, value) is not None or numeral(value) in attribute.options

        with suppress(InputError):
            if not is_option(text) and not any(isinstance(option, float) for option in attribute.options):
                items = self.items(text, is_option)
                if attribute.kind == Kind.ANY_OF or all(map(is_option, items)):
                    return items
        return [text]

    def items(self, text: str, is_whole: Callable[[str], bool]) -> list[str]:
        """The items between semicolons or commas. `is_whole` knows the names that hold one of those themselves."""
        text = _COMMA_IN_CF.sub(r"\1.", text)
        items = [item.strip() for item in re.split("[;,]", text) if item.strip()]
        return items if all(map(is_whole, items)) and not is_whole(text) else self.dialect.phrases.items(text, is_whole)

    def certainty(self, cell: object) -> float:
        """From a number, a percentage, a certainty word, or yes or no."""
        self._refuse_fault(cell)
        if isinstance(cell, bool):
            return 1.0 if cell else -1.0
        if not isinstance(cell, str):
            return self.vocabulary.certainty(cell)
        if is_unknown(cell):
            return 0.0
        text = cell.replace(",", ".").replace("\u2212", "-").strip()
        truth = self.dialect.phrases.truth(text) if numeral(text) is None else None
        return self.vocabulary.certainty(text) if truth is None else truth

    def _statements(self, entry: Input, value: Any, cf: float, origin: Origin) -> list[Given]:
        attribute, args = entry.attribute, entry.args
        if type(value) not in (str, int, bool):
            if (record := as_record(value)) is not None:  # Polars gives every record the keys of all
                value = {key: each for key, each in record.items() if each is not None}
            if record is not None or as_list(value) is not None:
                return read_value(self._scratch, attribute, args, value, cf)
            value = plain(value)
        if value == "":  # only a CF was written
            value = True
        if entry.value is not None:
            return given(self.vocabulary, attribute, args, entry.value, cf * self._truth(entry, value))
        if not attribute.has_values and attribute.bare:
            return given(self.vocabulary, attribute, args, True, cf * self._truth(entry, value))
        vocabulary = self.vocabulary if origin is Origin.TYPED else self._scratch
        return given(vocabulary, attribute, args, self._value(attribute, value, origin), cf, None, origin)

    def _truth(self, entry: Input, value: Value) -> float:
        if isinstance(value, bool):
            return 1.0 if value else -1.0
        if isinstance(value, str):
            with suppress(InputError):
                value = value if (number := to_number(value, self.decimal)) is None else number
        truth = truth_of(self.vocabulary, value)
        truth = self.dialect.phrases.truth(show(value)) if truth is None else truth
        if truth is None:
            raise _not_yes_or_no(entry.name, value, self.vocabulary)
        return truth

    def _value(self, attribute: Attribute, value: Value, origin: Origin) -> Value:
        if _is_text(attribute) or isinstance(value, bool):
            return value
        if isinstance(value, str):
            if (option := self.dialect.option(attribute, value)) is not None:
                return option
            number = self._number(attribute, value) if attribute.numeric or origin is Origin.TYPED else None
            value = value if number is None else number
        if value not in attribute.options and any(fold(show(option)) in TRUTHS for option in attribute.options):
            truth = truth_of(self.vocabulary, value)
            if any(TRUTHS.get(fold(show(option))) == truth for option in attribute.options if truth):
                return truth == 1
        return value

    def _number(self, attribute: Attribute, text: str) -> int | float | None:
        if attribute.numeric:
            _refuse_non_number(attribute.name, text.strip(), self.decimal)
            return to_number(text, self.decimal)
        if attribute.type or CODE.match(text):
            return None
        try:
            return to_number(text, self.decimal)
        except InputError:
            if numeral(text) is not None or any(not isinstance(option, str) for option in attribute.options):
                raise
            return None


def _is_text(attribute: Attribute) -> bool:
    return attribute.type is TEXT or attribute.kind == Kind.TEXT


def _refuse_non_number(name: str, text: str, decimal: str) -> None:
    """Name the cause for the two kinds of text that most often stand in a column of numbers."""
    if fold(text) in _PLACEHOLDERS:
        raise InputError(f"{name} is a number, and '{text}' is not", hint="If it is unknown, empty the cell.")
    if text.endswith("%") and (number := to_number(text[:-1], decimal)) is not None:
        message = f"{name} is a number, and the percentage '{text}' may mean {show(number)} or {number / 100:.12g}"
        raise InputError(message, hint="Write it, or format its cell, as a plain number.")


def _not_yes_or_no(name: str, value: Value, vocabulary: Vocabulary) -> InputError:
    if (isinstance(value, int | float) and abs(value) <= 1) or str(value).endswith("%"):
        hint = "To read such cells as certainties, add --certainties (in Python, certainties=True), "
        hint += "or end the column's name with CF."
        return InputError(f"{name} is yes or no, so '{show(value)}' is ambiguous", hint=hint)
    hint = suggest(show(value), ["yes", "no", *vocabulary.words]) or "Write yes or no, or leave the cell empty."
    return InputError(f"{name} is yes or no, so it cannot be '{show(value)}'", hint=hint)
