"""Finds inputs that bring a total or a computed number into a given range, by running the rulebase.

The formulas know nothing of arithmetic, so this is a local search: coordinate descent on the distance from the range,
with random restarts, and bisection on a numeric input once two of its values fall on either side.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime
from itertools import pairwise
from typing import NamedTuple

from expert.check.completion import Completion
from expert.check.domains import UNKNOWN, Domain, Point, are_whole, is_point, point_type
from expert.check.formulas import Assignment
from expert.engine.case import Case
from expert.inputs.clock import clocks
from expert.model.diagnostics import ExpertError
from expert.model.graphs import reach
from expert.model.logic import Atom, Constraint, Var, leaves, sources

Inputs = dict[Domain, Point | None]
"""A value for some inputs. None leaves an input unknown."""
_RESTARTS, _MOST_TRIED, _MOST_PLACES = 6, 12, 3
_ROUND_NUMBERS = (1, 2, 5, 10, 20, 50, 100, 1_000, 10_000, 100_000)
_VALUE = Var("?value")


class _Miss(NamedTuple):
    """How far a number is from its range, and on which `side`: -1 below, 1 above, 0 inside."""

    distance: float
    side: int | None


_NO_NUMBER = _Miss(float("inf"), None)


def value_in(case: Case, domain: Domain) -> Point | None:
    """The value that a term or a formula has in a finished case, or None."""
    if domain.subject:
        return next((row[-1] for row, cf in case.memory.select(*domain.subject).items() if cf > 0), None)
    assert domain.formula is not None
    try:
        return next((found[_VALUE] for found, _ in case.matches(Constraint((_VALUE, domain.formula), ("=",)))), None)
    except ExpertError:
        return None


def facts_of(inputs: Inputs) -> tuple[str, ...]:
    ordered = sorted(inputs.items(), key=lambda item: item[0].variable)
    return tuple(domain.fact(value) for domain, value in ordered if value is not None)


class LocalSearch:
    """Completes an assignment whose derived numbers (`targets`) must lie in certain states."""

    def __init__(
        self, completion: Completion, run: Callable[[Sequence[str]], Case | None], assignment: Assignment
    ) -> None:
        self.completion, self.premises = completion, completion.premises
        self.run, self.assignment = run, assignment
        needed = (self.premises.domains[variable] for variable, states in assignment.items() if not states & UNKNOWN)
        self.targets = [domain for domain in needed if domain.ordered and not completion.is_input(domain)]
        self.chance = random.Random(0)

    def cases(self, start: Inputs) -> Iterator[Inputs]:
        """Inputs on which every target is in its states, starting from some that fit the rest of the assignment."""
        numbers = [domain for domain in start if domain.ordered]  # all that is known of a made-up individual
        under = {target: self._inputs_under(target) or numbers for target in self.targets}
        if self._hits_all(start):
            yield start
        for _ in range(_RESTARTS):
            inputs = start | {d: self.chance.choice(self._choices(d)) for each in under.values() for d in each}
            settled: set[Domain] = set()
            for target, free in under.items():
                inputs = self._descend(inputs, target, [domain for domain in free if domain not in settled] or free)
                settled.update(free)
            if self._hits_all(inputs):
                yield self._pruned(inputs, start)

    def _hits_all(self, inputs: Inputs) -> bool:
        return all(self._miss(inputs, target).side == 0 for target in self.targets)

    def _pruned(self, inputs: Inputs, start: Inputs) -> Inputs:
        """The inputs, without those that make no difference."""
        for domain in [domain for domain in inputs if domain not in start]:
            inputs = fewer if self._hits_all(fewer := inputs | {domain: None}) else inputs
        return inputs

    def _inputs_under(self, target: Domain) -> list[Domain]:
        """The inputs that a number rests on."""
        order = self.premises.program.order
        if target.subject:
            starts = [Atom(target.subject.relation, (*target.subject.args, _VALUE))]
        else:
            assert target.formula is not None
            starts = [atom for source in sources([target.formula]) for atom, _ in leaves(source)]

        def below(atom: Atom) -> Iterator[Atom]:
            return (leaf for clause in order.clauses(*atom.statement({})) for leaf, _ in leaves(clause.premise))

        read_from_clock = clocks(self.premises.program.vocabulary).values()
        atoms = (atom for atom in reach(starts, below) if atom.relation.attribute not in read_from_clock)
        domains = (self._domain_of(atom) for atom in atoms if not atom.relation.role)
        return list(dict.fromkeys(domain for domain in domains if domain and self.completion.is_input(domain)))

    def _domain_of(self, atom: Atom) -> Domain | None:
        relation, row = atom.statement({})
        return self.premises.term(relation, row[:-1]) or (
            None if None in row else self.premises.statement(relation, row)
        )

    def _choices(self, domain: Domain) -> list[Point | None]:
        """The values worth trying for an input. They are in order, if it has one."""
        states = self.assignment.get(domain.variable, domain.every)
        values = domain.samples(states & ~domain.fractions) or domain.samples(states) or [None]
        if domain.subject and domain.ordered and not domain.subject.attribute.options:
            low, high = domain.subject.attribute.range or (None, None)
            wider = _round_points(domain.values[0], low, high)
            values = [*values] if domain.constants or low is not None else []
            values += [point for point in wider if domain.holding(point) & states]
            values = sorted(set(values) - {None}) or [None]
        return values[:: -(-len(values) // _MOST_TRIED)]

    def _miss(self, inputs: Inputs, target: Domain) -> _Miss:
        case = self.run(facts_of(inputs))
        value = case and value_in(case, target)
        if not is_point(value) or point_type(value) != point_type(target.values[0]):
            return _NO_NUMBER
        states = self.assignment[target.variable]
        if target.holding(value) & states:
            return _Miss(0, 0)
        offset = min((_position(value) - _position(sample) for sample in target.samples(states)), key=abs)
        return _Miss(abs(offset), 1 if offset > 0 else -1)

    def _descend(self, inputs: Inputs, target: Domain, free: Sequence[Domain]) -> Inputs:
        """Give each input in turn the value that brings a number nearest to its range."""
        nearest = self._miss(inputs, target)
        for domain in self.chance.sample(free, len(free)) * 2:
            if nearest.side == 0:
                break
            misses = {value: self._miss(inputs | {domain: value}, target) for value in self._choices(domain)}
            best = min(misses, key=lambda value: misses[value].distance)
            if misses[best].distance <= nearest.distance:
                inputs, nearest = inputs | {domain: best}, misses[best]
            for low, high in pairwise(misses) if domain.ordered and nearest.side else ():
                if {misses[low].side, misses[high].side} == {-1, 1}:
                    found = self._bisect(inputs, target, domain, (low, high), misses[low].side)
                    if found is not None:
                        return inputs | {domain: found}
        return inputs

    def _bisect(
        self, inputs: Inputs, target: Domain, domain: Domain, ends: tuple[Point, Point], low_side: int | None
    ) -> Point | None:
        """A value of one input, between two that miss on either side. Whole limits are met by whole inputs alone."""
        assert domain.subject
        low, high = ends
        whole = are_whole(target.constants) or are_whole(domain.constants)
        while not domain.subject.attribute.options and (middle := _middle(low, high, whole)) is not None:
            side = self._miss(inputs | {domain: middle}, target).side
            if not side:
                return middle if side == 0 else None
            low, high = (middle, high) if side == low_side else (low, middle)
        return None


def _round_points(sample: Point, low: Point | None, high: Point | None) -> list[Point]:
    """Points that span an input's likely values."""
    if low is not None:
        return [point for point in [_middle(low, high, whole=False)] if point is not None]
    if isinstance(sample, date):
        return [sample.replace(year=year, month=1, day=1) for year in (1900, 1980, 2020, 2050, 2100)]
    return list(_ROUND_NUMBERS)


def _middle(low: Point, high: Point, whole: bool) -> Point | None:
    """The roundest point near the middle of two, or None if they are too close."""
    if isinstance(low, date):
        middle = low + type(high - low)(days=(high - low).days // 2)
        return middle if low < middle else None
    rounded = (round((low + high) / 2, places or None) for places in range(1 if whole else _MOST_PLACES + 1))
    return next((middle for middle in rounded if low < middle < high), None)


def _position(point: Point) -> float:
    return point.timestamp() if isinstance(point, datetime) else point.toordinal() if isinstance(point, date) else point
