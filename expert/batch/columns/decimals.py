"""Decimal arithmetic down a column of floats: exact where that can be proved, and with a bound on its error elsewhere.

`expert.values` defines what arithmetic means. These are only faster ways to the same result, and each says in which
cells it is sure of it. A float stands for the decimal that it prints as.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

_DIGITS = 1e15  # a whole number below this is exact as a float, and so is the decimal with its digits
_MOST_PLACES = 9
_SAMPLE = 64
_POWERS = np.array([float(10**k) for k in range(16)])
ROUNDING = 2e-13
"""Above the relative error of any one step: of a float, and of the fewest digits that `expert.values` compares."""
_SMALLEST, _LARGEST = 1e-280, 1e290  # well inside the limits of `expert.values`


class Bounds(NamedTuple):
    """The true numbers lie within `error` of `middle`. NaN where nothing is known, or a value is no number."""

    middle: Floats
    error: Floats

    @classmethod
    def of(cls, numbers: Floats) -> "Bounds":
        return cls(numbers, np.abs(numbers) * ROUNDING)


def estimate(sign: str, a: Bounds, b: Bounds) -> Bounds:
    """Interval arithmetic. The result is NaN wherever `expert.values` might refuse to compute it."""
    if sign in "+-":
        middle, error = a.middle + b.middle if sign == "+" else a.middle - b.middle, a.error + b.error
    elif sign == "*":
        middle, error = a.middle * b.middle, np.abs(a.middle) * b.error + (np.abs(b.middle) + b.error) * a.error
    else:
        middle = np.divide(a.middle, b.middle)
        error = np.divide(a.error + np.abs(middle) * b.error, np.maximum(np.abs(b.middle) - b.error, 0.0))
    size = np.abs(middle)
    return Bounds(np.where(size + error < _LARGEST, middle, np.nan), error + size * ROUNDING + _SMALLEST)


def exactly(sign: str, a: Floats | float, b: Floats | float) -> tuple[Floats, Mask]:
    """The result of an operator, and a mask of the cells in which it is exact.

    It is exact where the operands and the result are whole numbers over a power of ten.
    """
    first, second = _places(a), _places(b)
    if sign != "*":
        first = second = max(first, second)
    (x, sure_x), (y, sure_y) = _whole(a, first), _whole(b, second)
    sure = sure_x & sure_y
    scale: Floats | float = 10.0**first
    if sign in "+-":
        whole = x + y if sign == "+" else x - y
    elif sign == "*":
        whole, scale = x * y, 10.0 ** (first + second)
    else:
        digits = np.searchsorted(_POWERS, np.abs(x), side="right")
        scale = _POWERS[np.maximum(15 - digits, 0)]
        whole = np.rint(np.divide(x * scale, y))
        sure = sure & (whole * y == x * scale)
    return whole / scale + 0.0, sure & (np.abs(whole) < _DIGITS)


def rounded(number: Bounds, places: int) -> tuple[Floats, Mask]:
    """ROUND to 0 places or more, and a mask of the cells that are far enough from a half to be sure."""
    scale = 10.0**places
    scaled = number.middle * scale
    whole = np.rint(scaled)
    return whole / scale + 0.0, np.abs(scaled - whole) + 2 * number.error * scale < 0.5


def _places(numbers: Floats | float) -> int:
    """How many decimal places suit a column, going by some of its cells."""
    sample = np.ravel(numbers)[:: np.size(numbers) // _SAMPLE + 1]
    return int(np.argmax(np.count_nonzero(_whole(sample[:, None], np.arange(_MOST_PLACES + 1))[1], axis=0)))


def _whole(numbers: Floats | float, places: NDArray[np.intp] | int) -> tuple[Floats, Mask]:
    """The numbers times a power of ten, and where that is exactly a whole number."""
    whole = np.rint(numbers * _POWERS[places])
    return whole, (whole / _POWERS[places] == numbers) & (np.abs(whole) < _DIGITS)
