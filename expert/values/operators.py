"""`+ - * /`, for every type that has them. Rules, columns and network formulas all take their arithmetic from here.

>>> subtract(100.01, 100), multiply(divide(1, 3), 3)
(0.01, 1)
"""

from collections.abc import Callable
from decimal import Decimal
from functools import partial
from math import floor
from typing import overload

from expert.values import dates
from expert.values.dates import Duration
from expert.values.errors import ComputeError
from expert.values.numbers import (
    DECIMAL_DIGITS,
    NUMBER_CLASSES,
    UNROUNDED,
    WORKING,
    LongNumber,
    Number,
    from_decimal,
    to_decimal,
    within_limits,
)
from expert.values.types import DATE, DURATION, NUMBER, Value, ValueType, describe, show, type_of

LONGEST_TEXT = 100_000
MILLION = 10**6

Operation = Callable[[Value, Value], Value]


# Most numbers that people write are whole numbers of millionths. Python's integers compute those several times
# faster than `decimal` does, and just as exactly, so each operator tries that first.


def millionths(value: object) -> int | None:
    """A number times a million, if that is whole."""
    if type(value) is int:
        return value * MILLION
    if type(value) is float and -1e9 < value < 1e9:
        count = floor(value * 1e6 + 0.5)
        if count / 1e6 == value:
            return count
    return None


def from_millionths(count: int) -> Number:
    if -(10**15) < count < 10**15:  # fifteen digits survive as a float
        return count / 1e6 if count % MILLION else count // MILLION
    return from_decimal(UNROUNDED.scaleb(count, -6)) if count % MILLION else within_limits(count // MILLION)


@overload
def add(a: Number, b: Number) -> Number: ...
@overload
def add(a: Value, b: Value) -> Value: ...
def add(a: Value, b: Value) -> Value:
    if type(a) is int is type(b):
        return within_limits(a + b)
    x, y = millionths(a), millionths(b)
    return _compute("+", a, b) if x is None or y is None else from_millionths(x + y)


@overload
def subtract(a: Number, b: Number) -> Number: ...
@overload
def subtract(a: Value, b: Value) -> Value: ...
def subtract(a: Value, b: Value) -> Value:
    if type(a) is int is type(b):
        return within_limits(a - b)
    x, y = millionths(a), millionths(b)
    return _compute("-", a, b) if x is None or y is None else from_millionths(x - y)


@overload
def multiply(a: Number, b: Number) -> Number: ...
@overload
def multiply(a: Value, b: Value) -> Value: ...
def multiply(a: Value, b: Value) -> Value:
    if type(a) is int is type(b):
        return within_limits(a * b)
    x, y = millionths(a), millionths(b)
    if x is None or y is None:
        return _compute("*", a, b)
    if not (product := x * y) % MILLION:
        return from_millionths(product // MILLION)
    is_short = abs(product) < (10**15 if product % 1000 else 10**18)  # fifteen digits survive as a float
    return product / MILLION**2 if is_short else _compute("*", a, b)


@overload
def divide(a: Number, b: Number) -> Number: ...
@overload
def divide(a: Value, b: Value) -> Value: ...
def divide(a: Value, b: Value) -> Value:
    x, y = millionths(a), b if type(b) is int else millionths(b)
    if x and type(b) is not int:
        x *= MILLION
    return _compute("/", a, b) if x is None or not y or x % y else from_millionths(x // y)


def concatenate(a: Value, b: Value) -> str:
    """Two values as one text. It has no sign in the language: `"Dear {name}"` compiles to it."""
    text = show(a) + show(b)
    if len(text) > LONGEST_TEXT:
        raise ComputeError(f"computes a text longer than {LONGEST_TEXT:,} characters")
    return text


OPERATORS: dict[str, Operation] = {"+": add, "-": subtract, "*": multiply, "/": divide, "&": concatenate}


def _in_decimal(operation: Callable[[Decimal, Decimal], Decimal], a: Number, b: Number) -> Number:
    x, first = (a.digits, a.precision) if type(a) is LongNumber else (to_decimal(a), DECIMAL_DIGITS)
    y, second = (b.digits, b.precision) if type(b) is LongNumber else (to_decimal(b), DECIMAL_DIGITS)
    return from_decimal(operation(x, y), first if first < second else second)


def _sum(a: Number, b: Number) -> Number:
    return 0 if a + 0.0 + b == 0 and a == -b else _in_decimal(WORKING.add, a, b)


def _difference(a: Number, b: Number) -> Number:
    """Equal numbers may differ in their spare digits, which must not be left over as a result.

    Their nearest floats are equal too, which is the quicker test.
    """
    return 0 if a + 0.0 == b + 0.0 and a == b else _in_decimal(WORKING.subtract, a, b)


def _quotient(a: Number, b: Number) -> Number:
    if b == 0:
        raise ComputeError("divides by zero", "Test first that the divisor != 0.")
    return _in_decimal(WORKING.divide, a, b)


OPERATIONS: dict[tuple[ValueType, str, ValueType], tuple[ValueType, Callable[..., Value]]] = {
    (NUMBER, "+", NUMBER): (NUMBER, _sum),
    (NUMBER, "-", NUMBER): (NUMBER, _difference),
    (NUMBER, "*", NUMBER): (NUMBER, partial(_in_decimal, WORKING.multiply)),
    (NUMBER, "/", NUMBER): (NUMBER, _quotient),
    (DATE, "+", DURATION): (DATE, dates.shift),
    (DURATION, "+", DATE): (DATE, lambda by, day: dates.shift(day, by)),
    (DATE, "-", DURATION): (DATE, lambda day, by: dates.shift(day, -by)),
    (DATE, "-", DATE): (DURATION, dates.difference),
    (DURATION, "+", DURATION): (DURATION, Duration.plus),
    (DURATION, "-", DURATION): (DURATION, lambda a, b: a.plus(-b)),
    (DURATION, "*", NUMBER): (DURATION, Duration.times),
    (NUMBER, "*", DURATION): (DURATION, lambda factor, duration: duration.times(factor)),
    (DURATION, "/", NUMBER): (DURATION, lambda duration, parts: duration.times(_quotient(1, parts))),
    (DURATION, "/", DURATION): (NUMBER, lambda a, b: _quotient(*dates.in_one_unit(a, b))),
}
"""For the types of two operands and the sign between them: the type of the result, and how it is computed."""


_OF_NUMBERS = {sign: OPERATIONS[NUMBER, sign, NUMBER][1] for sign in "+-*/"}


def _compute(sign: str, a: Value, b: Value) -> Value:
    if type(a) in NUMBER_CLASSES and type(b) in NUMBER_CLASSES:
        return _OF_NUMBERS[sign](a, b)
    found = OPERATIONS.get((type_of(a), sign, type_of(b)))
    if found is None:
        raise mismatch(f"cannot compute {describe(a)} {sign} {describe(b)}", a, b)
    return found[1](a, b)


def mismatch(message: str, *values: Value) -> ComputeError:
    """The error for values whose types do not go together. Text where a number belongs is the usual cause."""
    text = next((value for value in values if isinstance(value, str)), None)
    if text is not None:
        wanted = next((type_of(value) for value in values if not isinstance(value, str)), NUMBER)
        message = f"needs a {wanted.name}, but met {describe(text)}"
    return ComputeError(message, "Check the facts it reads.")
