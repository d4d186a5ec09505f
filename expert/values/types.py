"""One object for each type of value, which reads it from text, shows it and says whether it has an order.

The lexer, the declarations, questions, tables and saved files all work through these objects. To add a type, add it to
`Value`, `TypeName` and `TYPES`; the type checker then lists the few places that have to decide something about it.

A value must be immutable and hashable, and must not be a tuple, since rows and expressions are. If it defines `<`, that
must agree with its type's `order`, because sorted indexes use it.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import reduce
from typing import Any, Literal, assert_never

from expert.values.date_spellings import read_date
from expert.values.dates import UNITS, Duration, comparable, show_date
from expert.values.numbers import numeral, show_number, write_number

Value = str | int | float | date | Duration
TypeName = Literal["number", "text", "date", "duration"]


@dataclass(frozen=True, eq=False, repr=False)
class ValueType:
    """A type of value. Its functions take values of that type only, which is more than an annotation can say."""

    name: TypeName
    example: str  # as it is written in a rule
    parse: Callable[[str], Value | None]  # None if the text does not spell one
    show: Callable[[Any], str]  # for people
    write: Callable[[Any], str]  # so that `parse` gives the same value back
    order: Callable[[Any, Any], tuple[Any, Any]] | None  # two values as Python can order them, if it can
    literal: str = ""  # a regular expression for its own spelling in a rule; it must not begin with a letter
    declarable: bool = True  # whether its name, in capitals, is a keyword of ASK, ATTRIBUTE and FUNCTION

    def __repr__(self) -> str:
        return self.name.upper()

    def __reduce__(self) -> str:
        return repr(self)


def _as_they_are(first: Value, second: Value) -> tuple[Value, Value]:
    return first, second


def _read_duration(text: str) -> Duration | None:
    """`30 days`, or a sum such as `6 months - 4 days`."""
    parts = []
    for part in re.split(r"\s+(?=[-+]\s)", text.strip()):
        found = re.fullmatch(rf"(?i)([-+]?)\s*(\S+)\s+({'|'.join(UNITS)})s?", part)
        if not found or (count := numeral(found[1] + found[2])) is None:
            return None
        parts.append(Duration.of(count, found[3]))
    return reduce(Duration.plus, parts)


_ISO_DATE = (
    r"[12][0-9]{3}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12][0-9]|3[01])"
    r"(?:[T ][0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?(?:Z|[-+][0-9]{2}:?[0-9]{2})?)?"
)

NUMBER = ValueType("number", "12.5", numeral, show_number, write_number, _as_they_are)
TEXT = ValueType("text", "abc", str, str, str, None)
DATE = ValueType("date", "2026-03-01", read_date, show_date, show_date, comparable, _ISO_DATE)
DURATION = ValueType("duration", "30 days", _read_duration, str, str, _as_they_are, declarable=False)

TYPES = {each.name: each for each in (NUMBER, TEXT, DATE, DURATION)}
LITERAL = "|".join(each.literal for each in TYPES.values() if each.literal)
"""A regular expression for the literal of any type that has its own."""


def read_literal(text: str) -> Value | None:
    """The value whose literal a text is, if it is one. Raises SpellingError for an impossible one, as 2026-02-30 is."""
    if text[:1].isalpha():
        return None
    for each in TYPES.values():
        if each.literal and re.fullmatch(each.literal, text):
            return each.parse(text)
    return None


def type_of(value: Value) -> ValueType:
    match value:
        case str():
            return TEXT
        case int() | float():
            return NUMBER
        case date():
            return DATE
        case Duration():
            return DURATION
    assert_never(value)


def show(value: object) -> str:
    """A value as a person would write it; `?` for an open place in a pattern."""
    if type(value) is str:
        return value
    return type_of(value).show(value) if isinstance(value, Value) else "?" if value is None else str(value)


def describe(value: Value) -> str:
    """A value with its type, for a message: `the text 'abc'`."""
    return f"the text '{value}'" if isinstance(value, str) else f"the {type_of(value).name} {show(value)}"
