"""Python's and its libraries' objects as values: Decimal, Enum, UUID, NumPy's and pandas's scalars, and "missing"."""

import sys
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum
from numbers import Integral, Rational
from typing import Any, get_args

from expert.model.diagnostics import InputError
from expert.values import Duration, LongNumber, Value, divide, from_float, numeral

_AS_THEY_ARE = frozenset((*get_args(Value), bool, LongNumber, type(None)))


def plain(value: Any) -> Value | None:
    """The value that an object stands for, or None for any of the ways of saying that it is missing."""
    kind = type(value)
    if kind is str:
        return value or None
    if kind is float:
        return from_float(value) if value == value else None
    if kind in _AS_THEY_ARE:
        found: Value | None = value
        return found
    if kind is datetime:
        return _at_fixed_offset(value)
    if isinstance(value, Enum):  # a member's text if it has one; a number there is usually only its place
        return plain(value.value if isinstance(value.value, str) else value.name)
    if kind.__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return None
    if hasattr(value, "dtype") and getattr(value, "ndim", 1) == 0:
        return _from_numpy(value[()])
    return _from_other(value)


def is_missing(value: object) -> bool:
    return as_list(value) is None and as_record(value) is None and plain(value) is None


def _at_fixed_offset(moment: datetime) -> datetime:
    """Python subtracts times of one named zone by the wall clock, which is an hour out when the clocks change."""
    if type(moment) is datetime and (moment.tzinfo is None or type(moment.tzinfo) is timezone):
        return moment
    offset = moment.utcoffset()
    return datetime.combine(moment.date(), moment.time(), None if offset is None else timezone(offset))


def _from_numpy(scalar: Any) -> Value | None:
    kind = getattr(getattr(scalar, "dtype", None), "kind", "O")
    if kind == "f":  # a float32 is the decimal that it prints as, not the double that it widens to
        return plain(float(str(scalar)))
    if kind in "Mm" and not isinstance(scalar.item(), date | timedelta):  # nanoseconds would come out as an int
        scalar = scalar.astype(f"{kind}8[us]")
    return plain(scalar if kind == "O" else scalar.item())


def _from_other(value: object) -> Value | None:
    if isinstance(value, str):
        return str.__str__(value) or None
    if isinstance(value, Decimal):
        return None if value.is_nan() else numeral(str(value)) if value.is_finite() else float(value)
    if isinstance(value, datetime):
        return _at_fixed_offset(value)
    if isinstance(value, date):
        return date(value.year, value.month, value.day)
    if isinstance(value, timedelta):
        return Duration(0, timedelta(value.days, value.seconds, value.microseconds))
    if isinstance(value, time) or ("uuid" in sys.modules and isinstance(value, sys.modules["uuid"].UUID)):
        return str(value)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Rational):
        return plain(divide(int(value.numerator), int(value.denominator)))
    if hasattr(value, "__float__") and not hasattr(value, "__len__"):
        return plain(float(value))
    hint = "Give text, a number, a date, True or False, or (value, certainty)."
    raise InputError(f"{type(value).__name__} is not a kind of value", hint=hint)


def as_record(value: Any) -> Mapping[Any, object] | None:
    """The fields of a mapping, a dataclass, a named tuple or a pydantic model; None for anything else."""
    if isinstance(value, Mapping):
        return value
    if is_dataclass(value) and not isinstance(value, type | Value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value, strict=True))
    return dict(value) if hasattr(type(value), "model_fields") else None


def as_list(value: Any) -> list[object] | None:
    """The members of a list, set, tuple or array; None for anything else."""
    if isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1:
        return list(value)
    return sorted(value, key=repr) if isinstance(value, set | frozenset) else None
