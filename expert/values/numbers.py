"""Decimal numbers, held in Python's own types wherever those can hold them.

A number is an `int`, or a `float` that stands for the decimal it prints as: 0.1 is one tenth. Such numbers compare,
hash and fill NumPy columns natively and correctly. Only arithmetic has to go through this package. A number that no
float prints as, such as a third, is a `LongNumber`.
"""

import re
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from functools import cache
from math import inf
from typing import TypeVar

from expert.values.errors import ComputeError

Number = int | float
N = TypeVar("N", bound=Number)

LARGEST_NUMBER = 1e300
WORKING = Context(prec=60, Emin=-300)
"""Arithmetic keeps 20 digits more than comparisons use, so that its rounding errors never reach them."""
UNROUNDED = Context(prec=MAX_PREC, Emin=MIN_EMIN, Emax=MAX_EMAX)
DECIMAL_DIGITS = 40
"""How many digits of a decimal result are compared."""
FLOAT_DIGITS = 14
"""The same for a result of binary floating point, such as a probability or a logarithm."""
_ZEROS = 4  # a result that ends in this many zeros, within its compared digits, is taken to be exact
_WHOLE_FLOATS = 2**53  # from here up a float may differ from the whole number that it prints as
_NUMERAL = re.compile(
    r"[-+]?(?:(?:[1-9][0-9]{0,2}(?:_[0-9]{3})+|0|[1-9][0-9]*)(\.[0-9]+)?|(\.[0-9]+))([eE][-+]?[0-9]+)?"
)


class LongNumber(float):
    """A number that no float prints as. Code that needs only its size can use it as the nearest float.

    `digits` are what arithmetic goes on from. `compared` is those rounded to `precision` digits, which is what makes
    `1 / 3 * 5` equal `5 / 3`.
    """

    __slots__ = ("compared", "digits", "precision")
    compared: Decimal
    digits: Decimal
    precision: int

    def __new__(cls, digits: Decimal, precision: int) -> "LongNumber":
        compared = _rounding(precision).plus(digits)
        return _long_number(float(compared), digits, compared, precision)

    def __reduce__(self) -> tuple[object, ...]:
        return LongNumber, (self.digits, self.precision)

    @property
    def is_exact(self) -> bool:
        return _ends_in_zeros(self.compared, self.precision)

    def __eq__(self, other: object) -> bool:
        return self.compared == to_decimal(other) if isinstance(other, int | float) else NotImplemented

    def __ne__(self, other: object) -> bool:
        return self.compared != to_decimal(other) if isinstance(other, int | float) else NotImplemented

    def __lt__(self, other: object) -> bool:
        return self.compared < to_decimal(other) if isinstance(other, int | float) else NotImplemented

    def __le__(self, other: object) -> bool:
        return self.compared <= to_decimal(other) if isinstance(other, int | float) else NotImplemented

    def __gt__(self, other: object) -> bool:
        return self.compared > to_decimal(other) if isinstance(other, int | float) else NotImplemented

    def __ge__(self, other: object) -> bool:
        return self.compared >= to_decimal(other) if isinstance(other, int | float) else NotImplemented

    def __neg__(self) -> "LongNumber":
        return LongNumber(self.digits.copy_negate(), self.precision)

    def __pos__(self) -> "LongNumber":
        return self

    def __abs__(self) -> "LongNumber":
        return LongNumber(self.digits.copy_abs(), self.precision)

    __hash__ = float.__hash__


NUMBER_CLASSES = frozenset((int, float, LongNumber))


def _long_number(nearest: float, digits: Decimal, compared: Decimal, precision: int) -> LongNumber:
    number = float.__new__(LongNumber, nearest)
    number.digits, number.compared, number.precision = digits, compared, precision
    return number


@cache
def _rounding(digits: int) -> Context:
    return Context(prec=digits, Emin=-300)


def _ends_in_zeros(compared: Decimal, precision: int) -> bool:
    return _rounding(precision - _ZEROS).plus(compared) == compared


def to_decimal(number: Number) -> Decimal:
    """The decimal that a number stands for.

    >>> to_decimal(0.1)
    Decimal('0.1')
    """
    if type(number) is LongNumber:
        return number.compared
    return Decimal(number if isinstance(number, int) else float.__repr__(number))


def working_digits(number: Number) -> Decimal:
    """As `to_decimal`, with the spare digits that further arithmetic needs."""
    return number.digits if type(number) is LongNumber else to_decimal(number)


def precision_of(number: Number) -> int:
    return number.precision if type(number) is LongNumber else DECIMAL_DIGITS


def from_decimal(digits: Decimal, precision: int = DECIMAL_DIGITS) -> Number:
    """A decimal as a number, in the simplest type that holds it."""
    compared = _rounding(precision).plus(digits)
    nearest = within_limits(float(compared))
    if not _ends_in_zeros(compared, precision):
        return _long_number(nearest, digits, compared, precision)
    if nearest.is_integer() and compared == compared.to_integral_value():
        return int(compared)
    return nearest if Decimal(repr(nearest)) == compared else LongNumber(compared, DECIMAL_DIGITS)


def from_float(number: float) -> Number:
    """A given float as the decimal it prints as. An infinity or a NaN is left for the caller to refuse."""
    return int(to_decimal(number)) if _WHOLE_FLOATS <= abs(number) < inf else number


def approximate(number: float) -> Number:
    """The result of binary floating point as a number: a short decimal if only noise parts it from one.

    >>> approximate(0.1 + 0.2), show_number(approximate(1 / 3))
    (0.3, '0.333333')
    """
    return from_decimal(to_decimal(within_limits(number)), FLOAT_DIGITS)


def within_limits(number: N) -> N:
    if not -LARGEST_NUMBER <= number <= LARGEST_NUMBER:
        raise too_large()
    return number


def too_large() -> ComputeError:
    return ComputeError(f"computes a number larger than {LARGEST_NUMBER:g}")


def numeral(text: str) -> Number | None:
    """The number that a text spells, if it does. `007` is a code, not a number; one past the limit is infinite.

    >>> numeral("50_000"), numeral("2.50"), numeral("007")
    (50000, 2.5, None)
    """
    match = _NUMERAL.fullmatch(text)
    if not match:
        return None
    if not match.lastindex and len(text) <= 300:
        return int(text)
    nearest = float(text)
    if (len(text) <= 15 and 1e-290 < abs(nearest) < _WHOLE_FLOATS) or not 0 < abs(nearest) <= LARGEST_NUMBER:
        return nearest
    return from_decimal(WORKING.plus(Decimal(text)))


def write_number(number: Number) -> str:
    """A number with all its digits, so that it reads back as itself."""
    if isinstance(number, int):
        return str(number)
    if type(number) is float and 1e-4 <= abs(number) < 1e15:
        return repr(number).removesuffix(".0")
    return _digits(to_decimal(number))


def show_number(number: Number) -> str:
    """A number with all the digits that it exactly has; an inexact one with six, or to the cent if that is more."""
    if type(number) is LongNumber and not number.is_exact:
        to_cents = number.compared.adjusted() + 3
        return _digits(_rounding(max(6, to_cents) if to_cents <= number.precision else 6).plus(number.compared))
    return write_number(number)


def _digits(decimal: Decimal) -> str:
    decimal = UNROUNDED.plus(UNROUNDED.normalize(decimal))
    return format(decimal, "f" if -10 < decimal.adjusted() < 30 else "e")
