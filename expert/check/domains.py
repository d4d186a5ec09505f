"""The variables of the checker's formulas, each with the few states that a rulebase's conditions can tell apart.

A number that rules compare with 18 and 65 has six states: unknown, below 18, 18, between, 65, and above. One sample
value stands for each. A set of states is an int with a bit for each.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from datetime import date, datetime, timedelta
from functools import cached_property
from itertools import pairwise
from math import floor
from typing import Any, TypeAlias, assert_never

from expert.check.formulas import Formula, literal, members
from expert.language.writing import quote, show_expression, write_statement
from expert.model.logic import Expression
from expert.model.terms import Statement
from expert.values import Value, show, type_of

UNKNOWN, YES, NO = 1, 2, 4
OTHER = "something else"
"""The sample for every value that no rule names."""
Point: TypeAlias = Any
"""A number or a date. The points of one domain are all of one type."""
_DAY = timedelta(days=1)


class Domain:
    """A variable of formulas. Its first state is that nothing is known, and each of the others has a sample value.

    It stands for one of four things: a term with one value at a time, a single statement (True or False), a `formula`
    such as `debt / income`, or a condition that the checker cannot see into. The last two have no `subject`.
    """

    def __init__(
        self,
        variable: int,
        values: Sequence[Point],
        subject: Statement | None = None,
        formula: Expression | None = None,
        constants: Collection[Point] = (),
    ) -> None:
        self.variable, self.values, self.subject, self.formula = variable, values, subject, formula
        self.constants = constants  # what rules compare it with
        self.every = (2 << len(values)) - 1
        self.places = {value: place for place, value in enumerate(values, 1)}
        self.is_term = subject is not None and None in subject.row
        self.ordered = (self.is_term or formula is not None) and can_be_ordered(values)
        self.opaque = subject is None and formula is None

    @property
    def name(self) -> str:
        if self.formula is not None:
            return show_expression(self.formula, {})
        return "" if self.subject is None else self.subject.term if self.is_term else str(self.subject)

    @property
    def word(self) -> str:
        """What to look for in a rule's text."""
        return self.subject.attribute.name if self.subject else self.name

    def among(self, states: int) -> Formula:
        return literal(self.variable, states, self.every)

    def state(self, value: object) -> int:
        """The state of which a value is the sample, or 0."""
        return 1 << self.places[value] if value in self.places else 0

    def samples(self, states: int) -> list[Point]:
        return [self.values[place - 1] for place in members(states & self.every & ~UNKNOWN)]

    def compared(self, sign: str, point: Point) -> int:
        """The states in which `value sign point` holds."""
        less, up_to = ((2 << find(self.values, point)) - 2 for find in (bisect_left, bisect_right))
        states = {"<": less, "<=": up_to, "=": up_to & ~less, ">": ~up_to, ">=": ~less, "!=": less | ~up_to}[sign]
        return states & self.every & ~UNKNOWN

    def holding(self, value: Point) -> int:
        """The state of an ordered variable in which a value lies, or 0 if the value should be out of reach."""
        if value in self.constants:
            return self.state(value)
        lower, upper = self._neighbours(value)
        states = self.every & ~UNKNOWN
        states &= states if lower is None else self.compared(">", lower)
        return states & (states if upper is None else self.compared("<", upper))

    def _neighbours(self, value: Point) -> tuple[Point | None, Point | None]:
        """The nearest constants below and above a value."""
        lower = max((each for each in self.constants if each < value), default=None)
        return lower, min((each for each in self.constants if each > value), default=None)

    @cached_property
    def fractions(self) -> int:
        """The states that hold no whole number, if all the constants are whole and so the number presumably is too."""
        if not self.ordered or not are_whole(self.constants):
            return 0
        return sum(self.state(value) for value in self.values if not _is_whole(value))

    def fact(self, value: Value) -> str:
        """The fact that gives the variable a value."""
        assert self.subject
        if not self.is_term:
            return write_statement(self.subject, 1 if value else -1)
        return write_statement(Statement(self.subject.relation, (*self.subject.args, value)))

    def describe(self, states: int) -> str:
        """Some states as a condition. For an ordered variable they must be an unbroken run."""
        samples = self.samples(states)
        if not self.ordered and not self.is_term:
            return self.name if samples[0] else f"NOT {self.name}"
        if not self.ordered or (len(samples) == 1 and samples[0] in self.constants):
            shown = ", ".join([quote(value) for value in samples[:5]] + ["..."] * (len(samples) > 5))
            return f"{self.name} is {f'ONE OF ({shown})' if samples[1:] else shown}"
        first, last = samples[0], samples[-1]
        lower = first if first in self.constants else self._neighbours(first)[0]
        upper = last if last in self.constants else self._neighbours(last)[1]
        below = "" if upper is None else f" {'<=' if upper == last else '<'} {show(upper)}"
        if lower is None or first == self.values[0]:
            return f"{self.name}{below}"
        if upper is None or last == self.values[-1]:
            return f"{self.name} {'>=' if lower == first else '>'} {show(lower)}"
        return f"{show(lower)} {'<=' if lower == first else '<'} {self.name}{below}"


def is_point(value: object) -> bool:
    """Whether the checker can place a value on a scale."""
    if isinstance(value, bool) or not isinstance(value, Value):
        return False
    name = type_of(value).name
    match name:
        case "number" | "date":
            return True
        case "text" | "duration":
            return False
    assert_never(name)


def point_type(point: Point) -> object:
    """Equal for points that can be put in order: numbers, days, local times, or times with a zone."""
    if isinstance(point, datetime):
        return datetime, point.tzinfo is None
    return date if isinstance(point, date) else float


def can_be_ordered(values: Collection[Value]) -> bool:
    """Whether some values all lie on one scale."""
    return all(map(is_point, values)) and len(set(map(point_type, values))) < 2


def points_around(constants: Collection[Point], limits: tuple[Point, Point] | None = None) -> list[Point]:
    """Each constant, and a point from each stretch between and beyond them. Empty if they cannot be put in order.

    >>> points_around({18, 24.9, 25})
    [17, 18, 19, 24.9, 24.95, 25, 26]
    """
    marked = {*constants, *(limits or ())} or {1}
    if not can_be_ordered(marked):
        return []
    points = sorted(marked)
    between = [inner for low, high in pairwise(points) for inner in _between(low, high)]
    found = sorted({*_beyond(points[0], -1), *points, *between, *_beyond(points[-1], 1)})
    return [point for point in found if not limits or limits[0] <= point <= limits[1]]


def _between(low: Point, high: Point) -> Iterator[Point]:
    """The roundest point between two, if there is any. There is none between one day and the next."""
    if isinstance(low, date):
        if high - low > _DAY or isinstance(low, datetime):
            yield low + min(_DAY, (high - low) / 2)
    elif floor(low) + 1 < high:
        yield floor(low) + 1
    else:
        middle = (low + high) / 2
        yield next((round(middle, places) for places in range(1, 16) if low < round(middle, places) < high), middle)


def _beyond(end: Point, direction: int) -> list[Point]:
    if isinstance(end, date):
        return [end + direction * _DAY] if date.min.toordinal() < end.toordinal() < date.max.toordinal() else []
    return [end / 2 if direction < 0 < end < 1 else end + direction * max(1, abs(end) // 10**12)]


def are_whole(constants: Collection[Point]) -> bool:
    """Whether a number that is compared with these constants is taken to be whole. One within 0 and 1 is not."""
    return all(map(_is_whole, constants)) and max(constants, default=0) > 1


def _is_whole(point: Point) -> bool:
    return isinstance(point, int) or (isinstance(point, float) and point.is_integer())
