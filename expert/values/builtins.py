"""The functions that every rulebase has, each with its signature. To add one, add a line to the table at the end."""

import math
from collections.abc import Callable, Sequence
from datetime import date
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Decimal, Overflow
from typing import NamedTuple

from expert.values import dates
from expert.values.comparisons import ORDERINGS
from expert.values.errors import ComputeError
from expert.values.numbers import (
    NUMBER_CLASSES,
    UNROUNDED,
    WORKING,
    Number,
    approximate,
    from_decimal,
    precision_of,
    to_decimal,
    too_large,
    working_digits,
)
from expert.values.operators import MILLION, divide, from_millionths, millionths, multiply, subtract
from expert.values.types import DATE, NUMBER, TEXT, Value, ValueType, describe, show, type_of

_MOST_PLACES = 400


class Builtin(NamedTuple):
    """A function and its signature. None as a type stands for any one type that has an order, as in MIN."""

    name: str
    takes: tuple[ValueType | None, ...]
    gives: ValueType | None
    compute: Callable[..., Value]
    optional: int = 0  # how many of the last arguments may be left out
    repeats: bool = False  # whether the last may be given again and again
    of_numbers: Callable[..., Value] | None = None  # Python's own function, where that does the same for numbers

    def accepts(self, count: int) -> bool:
        """Whether it can be called with so many arguments."""
        return len(self.takes) - self.optional <= count and (self.repeats or count <= len(self.takes))

    def parameter(self, place: int) -> ValueType | None:
        return self.takes[min(place, len(self.takes) - 1)]

    @property
    def signature(self) -> str:
        """As a message shows it: `ROUND(number[, number])`."""
        names = [kind.name if kind else "value" for kind in self.takes]
        needed = len(names) - self.optional
        rest = "".join(f"[, {name}]" for name in names[needed:]) + ", ..." * self.repeats
        return f"{self.name}({', '.join(names[:needed])}{rest})"

    def __call__(self, *arguments: Value) -> Value:
        try:
            return self.compute(*[self._checked(value, place) for place, value in enumerate(arguments)])
        except (OverflowError, Overflow):
            raise too_large() from None
        except ValueError:
            call = f"{self.name}({', '.join(map(show, arguments))})"
            raise ComputeError(f"needs {call}, which has no value", "Test the argument first.") from None

    def for_generated_code(self) -> Callable[..., Value]:
        """The same function, for a caller that has no need of well-worded errors. Plain numbers then need no check."""
        if not set(self.takes) <= {NUMBER, None}:
            return self.__call__
        compute, are_numbers = self.of_numbers or self.compute, NUMBER_CLASSES.issuperset
        return lambda *arguments: compute(*arguments) if are_numbers(map(type, arguments)) else self(*arguments)

    def _checked(self, value: Value, place: int) -> Value:
        wanted = self.parameter(place)
        if wanted is TEXT:  # a code that was typed in digits is text to these functions
            return show(value)
        if wanted and type_of(value) is not wanted:
            raise ComputeError(f"needs a {wanted.name}, but met {describe(value)}", "Check the facts it reads.")
        return value


def _to_places(number: Number, places: int, rounding: str) -> Number:
    step = Decimal((0, (1,), -max(-_MOST_PLACES, min(places, _MOST_PLACES))))
    return from_decimal(to_decimal(number).quantize(step, rounding, UNROUNDED))


def round_half_up(number: Number, places: Number = 0) -> Number:
    """As on paper: a half goes away from zero."""
    count = millionths(number)
    if count is None or not 0 <= places <= 6:
        return _to_places(number, int(places), ROUND_HALF_UP)
    step: int = MILLION // 10 ** int(places)
    size = (abs(count) + step // 2) // step * step
    return from_millionths(-size if count < 0 else size)


def _floor(number: Number) -> Number:
    return _to_places(number, 0, ROUND_FLOOR) if (count := millionths(number)) is None else count // MILLION


def _ceiling(number: Number) -> Number:
    return _to_places(number, 0, ROUND_CEILING) if (count := millionths(number)) is None else -(-count // MILLION)


def _mod(number: Number, divisor: Number) -> Number:
    """The remainder has the sign of the divisor."""
    if type(number) is int and type(divisor) is int and divisor:
        return number % divisor
    return subtract(number, multiply(divisor, _floor(divide(number, divisor))))


def _sqrt(number: Number) -> Number:
    if number < 0:
        raise ValueError
    return from_decimal(WORKING.sqrt(working_digits(number)), precision_of(number))


def _power(base: Number, exponent: Number) -> Number:
    rough = math.pow(base, exponent)  # refuses what has no value or is too large, before any long computation
    if exponent == 0.5:
        return _sqrt(base)
    if base and exponent == int(exponent):
        return from_decimal(WORKING.power(working_digits(base), int(exponent)), precision_of(base))
    return approximate(rough)


def _best(sign: str) -> Callable[..., Value]:
    beats = ORDERINGS[sign]

    def pick(best: Value, *rest: Value) -> Value:
        for value in rest or (best,):  # a lone value must have an order too
            if beats(value, best):
                best = value
        return best

    return pick


def _hour(day: date) -> int:
    hour: int | None = getattr(day, "hour", None)
    if hour is None:
        raise ComputeError(f"needs the hour of {show(day)}, which has no time", "Give one, as in 2026-03-01T09:30.")
    return hour


_TABLE: Sequence[Builtin] = (
    Builtin("ABS", (NUMBER,), NUMBER, abs),
    Builtin("ROUND", (NUMBER, NUMBER), NUMBER, round_half_up, optional=1),
    Builtin("FLOOR", (NUMBER,), NUMBER, _floor),
    Builtin("CEILING", (NUMBER,), NUMBER, _ceiling),
    Builtin("SQRT", (NUMBER,), NUMBER, _sqrt),
    Builtin("EXP", (NUMBER,), NUMBER, lambda number: approximate(math.exp(number))),
    Builtin("LN", (NUMBER,), NUMBER, lambda number: approximate(math.log(number))),
    Builtin("POWER", (NUMBER, NUMBER), NUMBER, _power),
    Builtin("MOD", (NUMBER, NUMBER), NUMBER, _mod),
    Builtin("MIN", (None, None), None, _best("<"), repeats=True, of_numbers=min),
    Builtin("MAX", (None, None), None, _best(">"), repeats=True, of_numbers=max),
    Builtin("YEARS", (DATE, DATE), NUMBER, dates.whole_years),
    Builtin("MONTHS", (DATE, DATE), NUMBER, dates.whole_months),
    Builtin("DAYS", (DATE, DATE), NUMBER, dates.whole_days),
    Builtin("YEAR", (DATE,), NUMBER, lambda day: day.year),
    Builtin("MONTH", (DATE,), NUMBER, lambda day: day.month),
    Builtin("DAY", (DATE,), NUMBER, lambda day: day.day),
    Builtin("WEEKDAY", (DATE,), NUMBER, date.isoweekday),
    Builtin("HOUR", (DATE,), NUMBER, _hour),
    Builtin("LENGTH", (TEXT,), NUMBER, len),
    Builtin("UPPER", (TEXT,), TEXT, str.upper),
    Builtin("LOWER", (TEXT,), TEXT, str.lower),
    Builtin("TRIM", (TEXT,), TEXT, str.strip),
)
BUILTINS = {builtin.name: builtin for builtin in _TABLE}
