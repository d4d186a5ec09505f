"""Exact sums, which are the same in any order and can follow a change without recounting."""

from collections import Counter
from collections.abc import Iterable
from decimal import Decimal

from expert.values.numbers import DECIMAL_DIGITS, UNROUNDED, LongNumber, from_decimal, precision_of, working_digits
from expert.values.operators import OPERATIONS, add, from_millionths, millionths, mismatch, subtract
from expert.values.types import Value, describe, type_of


class Sum:
    """A running sum of numbers, or of values of another type that can be added and subtracted.

    >>> total = Sum([0.1, 0.2, 5])
    >>> total.add(5, times=-1)
    >>> total.value
    0.3
    """

    __slots__ = ("millionths", "others")

    def __init__(self, addends: Iterable[Value] = ()) -> None:
        self.millionths = 0
        self.others: _Others | None = None
        for addend in addends:
            self.add(addend)

    def add(self, addend: Value, times: int = 1) -> None:
        """Add something, or with `times=-1` take it out again."""
        count = millionths(addend)
        if count is not None:
            self.millionths += count * times
        else:
            self.others = self.others or _Others()
            self.others.add(addend, times)

    def merge(self, other: "Sum") -> None:
        """Add all that is in another sum."""
        self.millionths += other.millionths
        if other.others:
            self.others = self.others or _Others()
            self.others.merge(other.others)

    @property
    def value(self) -> Value:
        return self.others.plus(self.millionths) if self.others else from_millionths(self.millionths)


class _Others:
    """The addends that are not whole numbers of millionths."""

    def __init__(self) -> None:
        self.digits = Decimal(0)
        self.precisions: Counter[int] = Counter()
        self.size = Decimal(0)  # the long numbers' total magnitude, which bounds the rounding error
        self.rest: Value = 0  # the sum of those that are not numbers
        self.count = 0  # how many addends are not numbers

    def add(self, addend: Value, times: int) -> None:
        if isinstance(addend, int | float):
            self.digits = UNROUNDED.fma(working_digits(addend), times, self.digits)
            self.precisions[precision_of(addend)] += times
            if type(addend) is LongNumber:
                self.size = UNROUNDED.fma(addend.digits.copy_abs(), times, self.size)
        elif (type_of(addend), "+", type_of(addend)) in OPERATIONS:
            self.rest = (add if times > 0 else subtract)(self.rest, addend) if self.count else addend
            self.count += times
        else:
            raise mismatch(f"cannot add up {describe(addend)}", addend)

    def merge(self, other: "_Others") -> None:
        self.digits, self.size = UNROUNDED.add(self.digits, other.digits), UNROUNDED.add(self.size, other.size)
        self.precisions.update(other.precisions)
        if other.count:
            self.rest = add(self.rest, other.rest) if self.count else other.rest
            self.count += other.count

    def plus(self, count: int) -> Value:
        total = UNROUNDED.add(self.digits, UNROUNDED.scaleb(count, -6))
        precision = min(+self.precisions, default=DECIMAL_DIGITS)
        number = 0 if total.copy_abs() < UNROUNDED.scaleb(self.size, -precision) else from_decimal(total, precision)
        if not self.count:
            return number
        return add(self.rest, number) if number else self.rest
