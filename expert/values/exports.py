"""Values as they leave the shell, for Python callers and for JSON."""

from datetime import timedelta
from decimal import Decimal
from typing import TypeVar

from expert.values.dates import Duration
from expert.values.numbers import LongNumber, to_decimal
from expert.values.types import show

T = TypeVar("T")


def to_python(value: T, decimal: bool = False) -> T | float | Decimal | timedelta:
    """A number as an int or a float or, if asked, a `Decimal`; a duration without months as a `timedelta`."""
    if decimal and isinstance(value, int | float) and not isinstance(value, bool):
        return to_decimal(value)
    if isinstance(value, LongNumber):
        return float(value.digits)
    return value.span if isinstance(value, Duration) and not value.months else value


def to_json(value: object) -> object:
    """A date or a duration as its text, and a number as the nearest that JSON readers hold."""
    return to_python(value) if value is None or isinstance(value, str | int | float) else show(value)
