"""Which numbers, dates and texts to try for an input, in the search for the fewest changes."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from itertools import product
from math import floor, inf, log10, sqrt
from statistics import median_low
from typing import assert_never

from expert.explain.influences import Influence
from expert.inputs.vocabulary import within
from expert.model.logic import Atom, Condition, Constraint, Read, children, operands
from expert.model.terms import Attribute
from expert.program.program import Program
from expert.values import (
    COMPARISONS,
    LARGEST_NUMBER,
    TEXT,
    ComputeError,
    Number,
    Value,
    ValueType,
    add,
    divide,
    multiply,
    to_decimal,
    type_of,
)
from expert.values.builtins import round_half_up

_FACTORS = (1, 2, 0.5, 10, 0.1, 0, 1000)
_GUESSES = (100, 10, 10_000, 1, 0, 1_000_000)
_DAYS_AWAY = (0, 7, 60, 400, 4000, 40_000)


def has_order(attribute: Attribute, value: Value | None) -> bool:
    """Whether an input's values have an order, so that trials can move up and down from the one that it has."""
    kind = _type_of_input(attribute, value)
    return kind is not None and kind.order is not None


def _type_of_input(attribute: Attribute, value: Value | None) -> ValueType | None:
    """An input that is only compared, or only read by a variable, has the type of the value that it was given."""
    is_open = attribute.ordered or not (attribute.kind or attribute.type)
    return type_of(value) if is_open and value is not None else attribute.type


def ordered_trials(program: Program, influence: Influence, first: Value | None, now: Value | None) -> Sequence[Value]:
    """The values on each side of each bound in the rule, and some far off if the bounds are not plain to see.

    Those nearest to the answer that was `first` given come first; with no answer, those nearest to a typical value.
    `now` is the value in the trial that is being extended.
    """
    attribute, test = influence.statement.attribute, _plain_test(influence.condition)
    bounds = list(_constants(test or influence.premise))
    examples = [g.row[-1] for each in program.tests for g in each.givens if g.relation is attribute.valued.evidence]
    found: Sequence[Value]
    match name := (_type_of_input(attribute, first) or TEXT).name:
        case "date":
            usual = next((each for each in (first, *examples) if isinstance(each, date)), date.today())
            found = _dates([bound for bound in bounds if isinstance(bound, date)], usual, far=not test)
        case "number":
            given = first if isinstance(first, int | float) else None
            typical = _typical(attribute, _numbers_among(examples)) if given is None else given
            found = _numbers(attribute, _numbers_among(bounds), given, typical, far=not test)
        case "duration" | "text":  # these have no natural step, so only the bounds are tried
            found = [bound for bound in bounds if type_of(bound).name == name]
        case _:
            assert_never(name)
    useful = (value for value in found if not test or value == first or _passes(test, value) != _passes(test, now))
    return [value for value in useful if not attribute.range or within(attribute.range, value)]


def _dates(bounds: Sequence[date], usual: date, far: bool) -> list[date]:
    shifts = [(bound, side * _date_step(bound)) for bound in bounds for side in (0, 1, -1)]
    shifts += [(usual, side * timedelta(days)) for days in (_DAYS_AWAY if far else (0,)) for side in (1, -1)]
    found = []
    for day, shift in shifts:
        with suppress(OverflowError):
            found.append(day + shift)
    return sorted(dict.fromkeys(found), key=lambda day: abs(day.toordinal() - usual.toordinal()))


def _numbers(
    attribute: Attribute, bounds: Sequence[Number], given: Number | None, typical: Number | None, far: bool
) -> list[Number]:
    known = [] if given is None else [given]
    found = list(known)
    for bound, side in product(bounds, (0, 1, -1)):
        with suppress(ComputeError):  # too large
            found.append(add(bound, side * _last_place(bound, *known)))
    if far:
        landmarks = [*(shape.b for shape in attribute.fuzzy.values()), *(attribute.range or ())]
        found += [*(_multiples(typical) if typical else _GUESSES), *landmarks]
        found = [number for number in found if number >= 0 or min([0, *known, *landmarks]) < 0]
    elif typical is not None and 0 in bounds:  # `amount > 0` is not met by a loan of 1
        found.append(typical)
    centre = typical if typical is not None else _GUESSES[0] if far else 0
    by_magnitude = far and given is None and centre > 0  # otherwise the smallest guess would always come first

    def remoteness(number: Number) -> tuple[float, float]:
        ratio = abs(log10(number) - log10(centre)) if by_magnitude and number > 0 else inf
        return ratio, abs(number - centre)

    return sorted({number for number in found if abs(number) <= LARGEST_NUMBER}, key=lambda n: (remoteness(n), n))


def _numbers_among(values: Iterable[Value]) -> list[Number]:
    return [value for value in values if isinstance(value, int | float)]


def _typical(attribute: Attribute, examples: Sequence[Number]) -> Number | None:
    """The middle one of the values in the rulebase's own TESTs; or else a round number in the middle of its range."""
    if examples or not attribute.number_range:
        return median_low(examples) if examples else None
    low, high = attribute.number_range
    middle = sqrt(max(low, 1)) * sqrt(high) if low >= 0 and high > 1000 * max(low, 1) else low / 2 + high / 2
    return round_half_up(middle, 1 - floor(log10(abs(middle)))) if middle else 0


def _multiples(number: Number) -> Iterator[Number]:
    for factor in _FACTORS:
        with suppress(ComputeError):  # too large
            yield _to_multiple(multiply(number, factor), _last_place(number))


def halfway(failing: Value, working: Value, like: Sequence[Value]) -> Value | None:
    """A value between two, written to the same last place as the values it is `like`; None if there is no room."""
    middle: Value
    if isinstance(failing, date) and isinstance(working, date):
        step = _date_step(failing)
        middle = failing + (working - failing) // step // 2 * step
    elif isinstance(failing, Number) and isinstance(working, Number):
        middle = _to_multiple(add(divide(failing, 2), divide(working, 2)), _last_place(*_numbers_among(like)))
    else:
        return None
    return None if middle in (failing, working) else middle


def _date_step(day: date) -> timedelta:
    return timedelta(minutes=1) if isinstance(day, datetime) else timedelta(days=1)


def _last_place(*numbers: Number) -> Number:
    """The last decimal place that any of some numbers is written to, and at most the sixth."""
    places = max(-int(to_decimal(number).normalize().as_tuple().exponent) for number in numbers)
    parts: int = 10 ** max(0, min(places, 6))
    return divide(1, parts)


def _to_multiple(number: Number, step: Number) -> Number:
    return multiply(round_half_up(divide(number, step)), step)


def text_trials(condition: Condition, now: Value | None) -> list[str]:
    """For a test such as ENDS WITH, the text as it would be with the wanted part, or without the unwanted one."""
    test, text = _plain_test(condition), now if isinstance(now, str) else ""
    if not test or not isinstance(part := test.operands[-1], str) or not part:
        return []
    cut = text.rfind(part[0]) if not part[0].isalnum() else -1  # `@example.org` replaces another domain
    edited = {
        "CONTAINS": f"{text} {part}".strip(),
        "STARTS WITH": part + text,
        "ENDS WITH": (text[:cut] if cut >= 0 else text) + part,
    }
    found = edited.get(test.operators[0]) or text.replace(part, "").strip()
    return [found] if found and found != text else []


def _plain_test(condition: Condition) -> Constraint | None:
    """The condition, if it compares one term with written values."""
    if not isinstance(condition, Constraint) or not condition.operators:
        return None
    reads = [operand for operand in condition.operands if not isinstance(operand, Value)]
    return condition if len(reads) == 1 and isinstance(reads[0], Read) and isinstance(reads[0].source, Atom) else None


def _passes(test: Constraint, value: Value | None) -> bool:
    if value is None:
        return False
    values = [operand if isinstance(operand, Value) else value for operand in test.operands]
    with suppress(ComputeError):
        return all(COMPARISONS[sign](*values[k : k + 2]) for k, sign in enumerate(test.operators))
    return False


def _constants(condition: Condition) -> Iterator[Value]:
    if isinstance(condition, Constraint):
        yield from (operand for operand in operands(condition.operands) if isinstance(operand, Value))
    for child in children(condition):
        yield from _constants(child)
