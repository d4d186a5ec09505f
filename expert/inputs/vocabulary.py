"""The symbol table: the attributes and spellings of a rulebase, or those that one case adds to them."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from enum import Enum, auto
from functools import cached_property
from math import isfinite
from typing import Any

from expert.inputs.paths import Paths
from expert.inputs.python_values import plain
from expert.model.diagnostics import Diagnostic, InputError, Span, listing, suggest
from expert.model.logic import Read
from expert.model.names import fold
from expert.model.terms import TRUTHS, Attribute, Kind
from expert.uncertainty.certainty import ALMOST, CERTAIN, TINY, WORDS
from expert.values import (
    COMPARISONS,
    DATE,
    LARGEST_NUMBER,
    NUMBER,
    TEXT,
    SpellingError,
    Value,
    ValueType,
    numeral,
    read_date,
    read_literal,
    show,
    type_of,
)

_PLAIN_NUMBERS = 2.0**53  # a float beyond this has to be turned into the whole number that it prints as


class Origin(Enum):
    """Where a text came from, which decides how freely it is read."""

    TYPED = auto()  # by a person: digits are a number, `no` is a denial, and letter case makes no difference
    QUOTED = auto()  # typed in quotes: it is text, but letter case still makes no difference
    PROGRAM = auto()  # passed by a program: it stays as it is, unless the rulebase has that name


class Vocabulary:
    """Gives every spelling of a name the one attribute, and every spelling of a value the first one met.

    A case's vocabulary adds to its rulebase's and never changes it.
    """

    def __init__(self, parent: "Vocabulary | None" = None) -> None:
        self.parent = parent
        self.attributes: dict[str, Attribute] = {}  # by first spelling
        self.spellings: dict[str, str] = {}  # folded name to first spelling
        self.met: dict[str, str] = {}  # exact text to first spelling, so that each is folded only once
        self.verbatim: set[str] = set()  # texts that keep their own spelling: look-alikes, and a program's ids
        self.words: dict[str, float] = parent.words if parent else dict(WORDS)
        self.functions: dict[str, Callable[..., Read]] = parent.functions if parent else {}
        self.read_as_value: dict[str, Span] = parent.read_as_value if parent else {}
        # By a name and a value or type: the line that giving it shows to have been misread.
        self.misread: dict[tuple[str, object], Diagnostic] = parent.misread if parent else {}
        self.decimal_comma: bool = parent.decimal_comma if parent else False  # as LANGUAGE has it
        self.read_date: Callable[[str], date | None] = parent.read_date if parent else read_date  # as LANGUAGE has it

    @cached_property
    def paths(self) -> Paths:
        """The fields that the rulebase reads of a record. Ask only once the rulebase is compiled."""
        return self.parent.paths if self.parent else Paths(self.attributes.values())

    @property
    def adds_nothing(self) -> bool:
        """Whether all that has been read with it is in its rulebase, and so means the same in every case."""
        return not (self.attributes or self.spellings)

    def spell(self, text: str) -> str:
        """The spelling in which memory holds a name that a person typed."""
        if text in self.verbatim or (self.parent and text in self.parent.verbatim):
            return text
        return self.met.get(text) or self._first_spelling(text)

    def _first_spelling(self, text: str) -> str:
        key = fold(text)
        spelled = self.parent.spellings.get(key) if self.parent else None
        spelled = self.met[text] = self.spellings.setdefault(key, text) if spelled is None else spelled
        return spelled

    def keep(self, text: str) -> str:
        """The spelling in which memory holds a program's text. It changes only to match a name in the rulebase."""
        if not self.parent or fold(text) in self.parent.spellings:
            return self.spell(text)
        if self.spellings.setdefault(fold(text), text) != text:
            self.verbatim.add(text)
        return text

    def retain(self, texts: Iterable[str]) -> None:
        """Forget the spellings of all but some texts and the attributes' names, as a long session must."""
        live = {*texts, *self.attributes}
        self.spellings = {key: text for key, text in self.spellings.items() if text in live}
        self.met, self.verbatim = {}, self.verbatim & live

    def find(self, name: str) -> Attribute | None:
        spelled = self.met.get(name) or self._first_spelling(name)
        return (self.parent.attributes.get(spelled) if self.parent else None) or self.attributes.get(spelled)

    def owns(self, attribute: Attribute) -> bool:
        return self.attributes.get(attribute.name) is attribute

    def attribute(self, name: str, arity: int, span: Span | None = None) -> Attribute:
        attribute = self.find(name)
        if attribute is None:
            spelled = self._first_spelling(name)
            attribute = self.attributes[spelled] = Attribute(spelled, arity, span)
        elif attribute.arity != arity:
            first = f" at {attribute.span}" if attribute.span else ""
            raise InputError(
                f"'{attribute.name}' has {_arguments(arity)} here, but {_arguments(attribute.arity)}{first}",
                span,
                "Give it the same number everywhere; in a condition, ?_ matches anything.",
            )
        return attribute

    def declare(self, literals: Sequence[Value], span: Span | None = None) -> list[Value]:
        """The values of a declaration such as ONE OF. If it lists look-alikes, as `AA, Aa`, their spelling counts."""
        texts = {literal for literal in literals if isinstance(literal, str)}
        alike = Counter(map(fold, texts))
        for literal in literals:
            if isinstance(literal, int | float):
                number_within_limits(literal, span)
            elif isinstance(literal, str) and alike[fold(self.spell(literal))] > 1:
                self.verbatim.add(literal)
        return [self.spell(literal) if isinstance(literal, str) else literal for literal in literals]

    def value(
        self, attribute: Attribute, value: Value, span: Span | None = None, origin: Origin = Origin.TYPED
    ) -> Value:
        """A value in the form that memory holds, if the attribute can have it."""
        if attribute.type is TEXT or attribute.kind is Kind.TEXT:
            return type_of(value).write(value)
        if isinstance(value, str):
            value = self._from_text(attribute, value, span, origin)
        if value in attribute.options:
            return value
        if isinstance(value, int | float):
            number_within_limits(value, span)
        if attribute.options and (text := type_of(value).write(value)) in attribute.options:
            return text
        if attribute.kind and attribute.options:
            choices = [show(option) for option in attribute.options]
            hint = f"{suggest(show(value), choices)} Its values are {listing(choices)}."
            raise InputError(f"'{show(value)}' is not a value of {attribute.name}", span, hint.strip())
        own = type_of(value)
        if attribute.type not in (None, own) and not (attribute.ordered and own.order and own.literal):
            raise self._wrong_type(attribute, value, span)
        return value

    def parse(self, wanted: ValueType, text: str) -> Value | None:
        """The value of some type that a text spells, with dates read as the rulebase's language has them."""
        return self.read_date(text) if wanted is DATE else wanted.parse(text.strip())

    def _from_text(self, attribute: Attribute, text: str, span: Span | None, origin: Origin) -> Value:
        if text in attribute.options:
            return text
        try:
            found = self.parse(attribute.type or NUMBER, text)
            if found is None and attribute.ordered and (found := read_literal(text)) is None:
                found = self.read_date(text)
        except SpellingError as error:
            raise InputError(f"{attribute.name}: {error}", span, error.hint) from None
        if found is None:
            with suppress(SpellingError):  # nothing gives it a type, so what only looks like a date may be a code
                found = read_date(text) if text[4:5] == "-" == text[7:8] else read_literal(text)
        is_code = origin is Origin.QUOTED and not self.parent and found is not None and show(found) != text  # "120.10"
        is_option = found in attribute.options and not is_code
        if found is not None and (origin is Origin.TYPED or attribute.type or is_option):
            return found
        if (self.parent or self).verbatim and (option := self._option_like(attribute, text, span)) is not None:
            return option
        return self.keep(text) if origin is Origin.PROGRAM else self.spell(text)

    def _option_like(self, attribute: Attribute, value: str, span: Span | None) -> Value | None:
        """The one option that a text spells in another way. It is an error if there are several."""
        alike = [option for option in attribute.options if isinstance(option, str) and fold(option) == fold(value)]
        if len(alike) > 1:
            raise InputError(f"{attribute.name} could be {' or '.join(alike)}", span, "Spell it as it is declared.")
        return alike[0] if alike else None

    def _wrong_type(self, attribute: Attribute, value: Value, span: Span | None) -> InputError:
        assert attribute.type
        if attribute.type is not NUMBER:
            hint = f"Write it like this: {attribute.type.example}"
        elif self.parent or attribute.fuzzy:
            hint = "Write it in digits, with a point for decimals and no unit."
        else:
            hint = f"To compare it, write for example: {attribute.name} > 65"
        return InputError(f"{attribute.name} is a {attribute.type.name}, and '{show(value)}' is not", span, hint)

    def given_value(
        self, attribute: Attribute, value: Value, span: Span | None = None, origin: Origin = Origin.TYPED
    ) -> Value:
        """As `value`, for a statement that is given, and so must lie within the attribute's range."""
        if self.parent and (place := self.read_as_value.get(attribute.name)):
            raise InputError(
                f"'{attribute.name}' is given a value, but the rulebase reads it as a value itself at {place}",
                span,
                f"Declare it in the rulebase, for example: ATTRIBUTE {attribute.name} NUMBER",
            )
        value = self.value(attribute, value, span, origin)
        for sign in (value, type_of(value)) if self.parent and self.misread else ():
            if found := self.misread.get((attribute.name, sign)):
                raise InputError.of([found])
        if isinstance(value, str):
            return value
        if attribute.range and not within(attribute.range, value):
            low, high = map(show, attribute.range)
            raise InputError(f"{attribute.name} runs from {low} to {high}, so it cannot be {show(value)}", span)
        return value

    def plain_numbers(self, attribute: Attribute, untyped: bool = False) -> tuple[float, float] | None:
        """The range within which a given int or float is stored as it is; None if every number has to be read.

        Unless asked for, it is None for an `untyped` attribute too, most of whose values may be words.
        """
        is_open = untyped and not (attribute.type or attribute.kind or attribute.itemised or self.misread)
        if (
            not (attribute.numeric or is_open)
            or (attribute.kind and attribute.options)
            or attribute.name in self.read_as_value
        ):
            return None
        low, high = attribute.number_range or (-_PLAIN_NUMBERS, _PLAIN_NUMBERS)
        return max(low, -_PLAIN_NUMBERS), min(high, _PLAIN_NUMBERS)

    def truth(self, attribute: Attribute, value: object) -> float | None:
        """1 or -1, where a value is only another way to affirm or deny a yes/no statement."""
        return None if attribute.has_values or not isinstance(value, str) else TRUTHS.get(fold(value))

    def affirmative(self, attribute: Attribute) -> Value | None:
        """The value that a bare term stands for, where `yes` is one value among others."""
        if attribute.has_values:
            return next((v for v in map(self.spell, ("yes", "true")) if v in attribute.options), None)
        return None

    def word(self, text: str) -> float | None:
        key = fold(text)
        return next((cf for name, cf in self.words.items() if fold(name) == key), None)

    def certainty(self, written: object, span: Span | None = None) -> float:
        """A certainty factor from a number, a numeral, a percentage or a word."""
        if type(written) is float and TINY < abs(written) < ALMOST:
            return written
        cf: Any = plain(written) if isinstance(written, Decimal) else written
        if isinstance(written, str):
            text = written.strip()
            cf = numeral(text.removesuffix("%").strip())
            cf = self.word(text) if cf is None else cf / 100 if text.endswith("%") else cf
        if not hasattr(cf, "__float__"):
            hint = suggest(str(written), self.words) or f"Write a number from -1 to 1, or: {', '.join(self.words)}."
            raise InputError(f"'{written}' is not a certainty", span, hint)
        if not -1 <= cf <= 1:
            hint = f"Did you mean {show(cf / 10)}?" if abs(cf) < 10 else f"Did you mean {show(cf)}%?"
            hint = hint if 1 < abs(cf) <= 100 and "%" not in str(written) else ""
            raise InputError(f"a certainty runs from -1 to 1, so it cannot be {show(cf)}", span, hint)
        size = abs(float(cf))
        size = 0.0 if size < TINY else 1.0 if size > CERTAIN else min(size, ALMOST)
        return -size if cf < 0 else size


def number_within_limits(number: float, span: Span | None = None) -> None:
    if not (abs(number) <= LARGEST_NUMBER and isfinite(number)):
        raise InputError(f"a number must be finite, and no larger than {LARGEST_NUMBER:g}", span)


def within(limits: tuple[Value, Value], value: Value) -> bool:
    """Whether a value lies in a range, ends included."""
    return COMPARISONS["<="](limits[0], value) and COMPARISONS["<="](value, limits[1])


def _arguments(count: int) -> str:
    return f"{count or 'no'} argument{'' if count == 1 else 's'}"
