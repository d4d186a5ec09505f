"""Formulas over a network's variables, and the arithmetic inside them.

>>> print(Is("rain") & ~Is("sky", "clear") | (Value("die") + 1 > 4))
(rain AND NOT sky is clear) OR (die + 1) > 4
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from expert.bayes.limits import MAX_FORMULA_DEPTH
from expert.model.diagnostics import InputError, Span

State: TypeAlias = bool | int | float | str


class Formula:
    """Something that is true or false in each world. Combine formulas with `&`, `|` and `~`."""

    def __and__(self, other: Formula) -> Formula:
        return Intersection(*(self.parts if isinstance(self, Intersection) else [self]), other)

    def __or__(self, other: Formula) -> Formula:
        return Union(*(self.parts if isinstance(self, Union) else [self]), other)

    def __invert__(self) -> Formula:
        return Complement(self)

    def __bool__(self) -> bool:
        raise TypeError("combine formulas with &, | and ~; write a < x < b as (a < x) & (x < b)")

    def __str__(self) -> str:
        return spell(self)


class Quantity:
    """A number in each world. Python's operators build arithmetic and comparisons from it."""

    def __add__(self, other: Expression) -> Quantity:
        return Calculation("+", self, other)

    def __radd__(self, other: float) -> Quantity:
        return Calculation("+", other, self)

    def __sub__(self, other: Expression) -> Quantity:
        return Calculation("-", self, other)

    def __rsub__(self, other: float) -> Quantity:
        return Calculation("-", other, self)

    def __mul__(self, other: Expression) -> Quantity:
        return Calculation("*", self, other)

    def __rmul__(self, other: float) -> Quantity:
        return Calculation("*", other, self)

    def __truediv__(self, other: Expression) -> Quantity:
        return Calculation("/", self, other)

    def __rtruediv__(self, other: float) -> Quantity:
        return Calculation("/", other, self)

    def __neg__(self) -> Quantity:
        return Calculation("-", 0, self)

    def __lt__(self, other: Expression) -> Formula:
        return Compare("<", self, other)

    def __le__(self, other: Expression) -> Formula:
        return Compare("<=", self, other)

    def __gt__(self, other: Expression) -> Formula:
        return Compare(">", self, other)

    def __ge__(self, other: Expression) -> Formula:
        return Compare(">=", self, other)

    def __str__(self) -> str:
        return spell(self)


Expression: TypeAlias = Quantity | float
# A name stands for `Is(name)`, and a mapping for the conjunction of its items.
Event: TypeAlias = Formula | str | Mapping[str, State]


@dataclass(frozen=True)
class Is(Formula):
    """A variable is in a state."""

    variable: str
    state: State = True
    span: Span | None = None


@dataclass(frozen=True)
class Complement(Formula):
    """The worlds in which its part is false: NOT."""

    part: Formula


@dataclass(frozen=True, init=False)
class Connective(Formula):
    parts: tuple[Formula, ...]

    def __init__(self, *parts: Formula) -> None:
        object.__setattr__(self, "parts", parts)


class Intersection(Connective):
    """All of any number of parts: AND."""


class Union(Connective):
    """At least one of any number of parts: OR."""


@dataclass(frozen=True)
class Compare(Formula):
    """Two numbers compared by one of `<  <=  >  >=  =  !=`."""

    operator: str
    left: Expression
    right: Expression


@dataclass(frozen=True)
class Value(Quantity):
    """The number that a continuous variable, or one whose states are numbers, takes. Yes counts 1 and no 0."""

    variable: str
    span: Span | None = None


@dataclass(frozen=True)
class Calculation(Quantity):
    """Two numbers joined by one of `+  -  *  /`."""

    operator: str
    left: Expression
    right: Expression


Term: TypeAlias = Formula | Expression


def as_formula(event: Event) -> Formula:
    if isinstance(event, Formula):
        return event
    if isinstance(event, str):
        return Is(event)
    if isinstance(event, Mapping):
        return Intersection(*(Is(name, state) for name, state in event.items()))
    raise InputError(f"{event!r} is not a formula", hint="Give a name, a mapping of names to states, or a Formula.")


def operands(term: Term) -> tuple[Term, ...]:
    if isinstance(term, Connective):
        return term.parts
    if isinstance(term, Compare | Calculation):
        return term.left, term.right
    return (term.part,) if isinstance(term, Complement) else ()


def mentions(term: Term) -> Iterator[Is | Value]:
    """Each place where a variable is named, from left to right."""
    stack = [(term, 0)]
    while stack:
        part, depth = stack.pop()
        if isinstance(part, Is | Value):
            yield part
        elif depth >= MAX_FORMULA_DEPTH:
            raise InputError(f"a formula is nested more than {MAX_FORMULA_DEPTH} deep")
        else:
            stack += [(operand, depth + 1) for operand in reversed(operands(part))]


def statement(name: str, state: State, word: Callable[[str], str] = str) -> str:
    """A variable's state as the rule language writes it: `rain`, `NOT rain`, `sky is clear`."""
    if isinstance(state, bool):
        return word(name) if state else f"NOT {word(name)}"
    return f"{word(name)} is {word(state) if isinstance(state, str) else state}"


def spell(term: Term, word: Callable[[str], str] = str) -> str:
    """A formula or expression as the rule language writes it. `word` spells names and states."""

    def inner(part: Term) -> str:
        return f"({spell(part, word)})" if isinstance(part, Connective | Calculation) else spell(part, word)

    match term:
        case Is():
            return statement(term.variable, term.state, word)
        case Value():
            return word(term.variable)
        case Complement(Is(state=state)) if state is not False:
            return f"NOT {inner(term.part)}"
        case Complement():
            return f"NOT ({spell(term.part, word)})"
        case Connective():
            return (" AND " if isinstance(term, Intersection) else " OR ").join(map(inner, term.parts))
        case Compare() | Calculation():
            return f"{inner(term.left)} {term.operator} {inner(term.right)}"
    return repr(term)
