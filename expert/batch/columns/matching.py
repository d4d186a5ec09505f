"""Finds a premise's matches for a block of cases.

It takes the steps of `expert.engine.query.steps`, as a single case does, but each on whole columns.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple, assert_never, cast

import numpy as np

from expert.batch.columns.arithmetic import Calculator
from expert.batch.columns.functions import Values, look_up
from expert.batch.columns.memory import ColumnMemory
from expert.batch.columns.values import Column, Layer, packed, some, varies, where
from expert.engine.query.meaning import belief_bar, worth
from expert.engine.query.planner import Planner
from expert.engine.query.steps import (
    Requirement,
    Step,
    StepKind,
    aggregate_outputs,
    needs_search,
    requirement,
    search_threshold,
    split,
    step_kind,
)
from expert.functions.calls import BuiltinCall
from expert.model.logic import (
    Aggregate,
    Atom,
    Binding,
    Condition,
    Constraint,
    Expression,
    Known,
    Lookup,
    Var,
    children,
)
from expert.model.scope import assignment, binds
from expert.uncertainty.certainty import TINY, bar


class Plans:
    """A cache of query plans, shared by all the blocks of a batch.

    A key is a condition's id, a threshold and the bound variables. An entry holds the condition, to keep its id in use.
    """

    def __init__(self) -> None:
        self.steps: dict[tuple[object, ...], tuple[Sequence[Step], Condition]] = {}
        self.needs_search: dict[tuple[object, ...], tuple[bool, Condition]] = {}


class _Partial(NamedTuple):
    """A partial match: the values bound by the steps taken so far, and the cases in which it still holds."""

    binding: Binding
    cf: Column = None  # the least certainty met, if any was
    holds: Column = True  # where its tests have passed


class Search:
    """A search for matches under one threshold. For a nested condition, `outer` is the match that contains it."""

    __slots__ = ("in_exception", "memory", "outer", "plans", "threshold")

    def __init__(
        self,
        memory: ColumnMemory,
        plans: Plans,
        threshold: float,
        in_exception: bool = False,
        outer: "tuple[Search, _Partial] | None" = None,
    ) -> None:
        self.memory, self.plans, self.threshold = memory, plans, threshold
        self.in_exception, self.outer = in_exception, outer

    def rows(self, condition: Condition, binding: Binding, outputs: Sequence[Expression]) -> list[Layer]:
        """The outputs of each match, and its certainty: 0 where it fails. Several matches may share their outputs."""
        key = id(condition), self.threshold, *binding
        if key not in self.plans.steps:
            steps = split(condition, binds(condition, binding.keys()), self.threshold)
            self.plans.steps[key] = Planner(set(), None, checked=True).plan(steps, set(binding), False), condition
        matches = [_Partial(binding)]
        for step in self.plans.steps[key][0]:
            matches = [found for match in matches for found in self._take(step, match, alone=len(matches) == 1)]
            self.memory.make_room(len(matches))
        return [(self._outputs(match, outputs), self._certainty(match)) for match in matches]

    def certainty(self, premise: Condition) -> Column:
        """The certainty of a premise's best match, as a new column."""
        return best([cf for _, cf in self.rows(premise, {}, ())])

    def within(self, match: _Partial, threshold: float, in_exception: bool) -> "Search":
        return Search(self.memory, self.plans, threshold, in_exception, (self, match))

    def values(self, lookup: Lookup, match: _Partial) -> Values:
        args = _filled(lookup.args, match.binding)
        if isinstance(lookup.function, BuiltinCall):
            calculator = self._calculator(match)
            values, failed = [(calculator.call(lookup.function.builtin, args), 1.0)], calculator.faults
        else:
            values, failed = look_up(self.memory, lookup.function, args)
        self._check(failed, match)
        return values

    def _calculator(self, match: _Partial) -> Calculator:
        return Calculator(match.binding, self.memory.codes, lambda: self._reached(match))

    def _reached(self, match: _Partial) -> Column:
        """The cases in which a match is still alive, and so are those that it is part of."""
        return self._alive(match) & self.outer[0]._reached(self.outer[1]) if self.outer else self._alive(match)

    def _outputs(self, match: _Partial, outputs: Sequence[Expression]) -> tuple[Column, ...]:
        calculator = self._calculator(match)
        row = tuple(map(calculator.value, outputs))
        self._check(calculator.faults, match)
        return row

    def _certainty(self, match: _Partial) -> Column:
        cf = 1.0 if match.cf is None else match.cf
        if self.threshold >= 0:
            return cf * self._alive(match)
        return cf * (match.holds & (cf > bar(self.threshold)) & (abs(cf) >= TINY))

    def _alive(self, match: _Partial) -> Column:
        if self.threshold < 0 or match.cf is None:
            return match.holds
        believed = match.cf > belief_bar(self.threshold)
        return believed if match.holds is True else believed & match.holds

    def _check(self, faults: Column, match: _Partial) -> None:
        """Give up the cases that reach a fault."""
        if some(faults):
            self.memory.give_up(faults & self._reached(match))

    def _take(self, step: Step, match: _Partial, alone: bool) -> Iterable[_Partial]:
        condition, binding = step.condition, match.binding
        found: Iterable[_Partial]
        match action := step_kind(step, binding.keys()):
            case StepKind.WEIGH:
                return [self._weigh(step, match)]
            case StepKind.TEST | StepKind.ASSIGN:
                found = [self._compare(cast(Constraint, condition), match)]
            case StepKind.AGGREGATE:
                found = [self._aggregate(cast(Aggregate, condition), match)]
            case StepKind.SCAN:
                atom = cast(Atom, condition)
                layers = self.memory.select(*atom.statement(binding))
                if not alone and atom.relation.valued and len(layers) > 1:
                    layers = min(layers, packed(self._with_varying_value(layers)), key=len)
                found = self._scan(step, match, atom.columns, layers)
            case StepKind.LOOKUP:
                lookup = cast(Lookup, condition)
                values = self.values(lookup, match)
                found = self._scan(step, match, (lookup.value,), [((value,), cf) for value, cf in values])
            case StepKind.ALTERNATIVES:
                candidates = self._candidates(condition, match, sorted(step.shared - binding.keys()))
                found = (self._weigh(step, candidate) for candidate in candidates)
            case _:
                assert_never(action)
        return self._living(found)

    def _with_varying_value(self, layers: list[Layer]) -> Iterator[Layer]:
        """The statements with their values as arrays, so that those which never hold together can share a layer.

        Otherwise a sum of n terms with k values each would make k ** n matches.
        """
        for row, cf in layers:
            is_single = isinstance(cf, np.ndarray) and not varies(row[-1])
            yield ((*row[:-1], np.full(cf.shape, self.memory.codes.encode(row[-1]))), cf) if is_single else (row, cf)

    def _living(self, matches: Iterable[_Partial]) -> list[_Partial]:
        found: list[_Partial] = []
        for match in matches:
            if some(self._alive(match)):
                found.append(match)
                self.memory.make_room(len(found))
        return found

    def _weigh(self, step: Step, match: _Partial) -> _Partial:
        return self._require(step, match, worth(step.condition, _Evaluator(self, match), self.in_exception))

    def _require(self, step: Step, match: _Partial, cf: Column) -> _Partial:
        holds = match.holds
        if self.threshold < 0:  # otherwise `_alive` tests the least certainty, once
            match needed := requirement(step, self.threshold):
                case Requirement.BELIEVED:
                    holds = holds & (cf > belief_bar(self.threshold))
                case Requirement.KNOWN:
                    holds = holds & (cf != 0)
                case Requirement.ANY:
                    pass
                case _:
                    assert_never(needed)
        return _Partial(match.binding, cf if match.cf is None else np.minimum(match.cf, cf), holds)

    def _scan(self, step: Step, match: _Partial, columns: Sequence[object], layers: list[Layer]) -> Iterator[_Partial]:
        for row, cf in layers:
            binding, holds = dict(match.binding), match.holds
            for column, value in zip(columns, row, strict=True):
                if type(column) is Var and column not in match.binding:
                    holds = holds & self.memory.codes.same(binding.setdefault(column, value), value)
            yield self._require(step, _Partial(binding, match.cf, holds), cf)

    def _candidates(self, condition: Condition, match: _Partial, new: Sequence[Var]) -> Iterator[_Partial]:
        """The values that any branch offers; the condition as a whole is weighed afterwards."""
        inner = self.within(match, self.threshold, self.in_exception)
        offered = [layer for branch in children(condition) for layer in inner.rows(branch, match.binding, new)]
        for row, members in self.memory.codes.group(offered):
            binding = match.binding | dict(zip(new, row, strict=True))
            yield _Partial(binding, match.cf, match.holds & _present(members))

    def _compare(self, compare: Constraint, match: _Partial) -> _Partial:
        calculator = self._calculator(match)
        if found := assignment(compare, match.binding.keys()):
            after = match._replace(binding=match.binding | {found[0]: calculator.value(found[1])})
        else:
            after = match._replace(holds=match.holds & calculator.holds(compare)) if compare.operators else match
        self._check(calculator.faults, match)
        return after

    def _aggregate(self, aggregate: Aggregate, match: _Partial) -> _Partial:
        outputs = aggregate_outputs(aggregate, match.binding.keys())
        rows = self.within(match, max(self.threshold, 0.0), False).rows(aggregate.condition, match.binding, outputs)
        calculator = self._calculator(match)
        members = [(row[-1], _present(layers)) for row, layers in self.memory.codes.group(rows)]
        result, exists = calculator.aggregate(aggregate.function, members)
        self._check(calculator.faults, match)
        if aggregate.result in match.binding:  # as an argument, it was matched first
            self.memory.give_up(match.holds)
        return _Partial(match.binding | {aggregate.result: result}, match.cf, match.holds & exists)


class _Evaluator:
    """The operations of `expert.engine.query.meaning`, on columns."""

    __slots__ = ("binding", "match", "memory", "owner", "threshold")

    def __init__(self, owner: Search, match: _Partial) -> None:
        self.owner, self.match, self.binding = owner, match, match.binding
        self.memory, self.threshold = owner.memory, owner.threshold

    def search(self, condition: Condition, in_exception: bool) -> Column | None:
        plans, key = self.owner.plans.needs_search, (id(condition), self.threshold, *self.binding)
        if key not in plans:
            plans[key] = needs_search(condition, self.binding.keys(), self.threshold), condition
        if plans[key][0]:
            inner = self.owner.within(self.match, search_threshold(condition, self.threshold), in_exception)
            return best([cf for _, cf in inner.rows(condition, self.binding, ())])
        if isinstance(condition, Lookup):
            (wanted,), values = _filled([condition.value], self.binding), self.owner.values(condition, self.match)
            return sum((where(self.memory.codes.same(value, wanted), cf) for value, cf in values), 0.0)
        return None

    def certainty(self, atom: Atom) -> Column:
        return self.memory.tables[atom.relation].cf(atom.pattern(self.binding) if self.binding else atom.columns)

    def rival(self, atom: Atom) -> Column:
        relation, row = atom.statement(self.binding)
        select = self.memory.select if relation.attribute.single else self.memory.given
        layers = list(select(relation, (*row[:-1], None)))
        if not relation.attribute.single and (default := relation.defaults.get(row[:-1])):
            given = reduce(np.logical_or, [cf != 0 for _, cf in self.memory.given(relation, default)], False)
            layers += [(other, where(given ^ True, cf)) for other, cf in self.memory.select(relation, default)]
        others = [where(self.memory.codes.same(other[-1], row[-1]) ^ True, cf) for other, cf in layers]
        return self.greatest([0.0, *others])

    def known(self, condition: Known) -> Column:
        args = _filled(condition.args, self.binding)
        layers = [layer for r in condition.attribute.known_by for layer in self.memory.select(r, r.term(args))]
        return reduce(np.logical_or, [abs(cf) > TINY for _, cf in layers], False) * 1.0

    def if_contradicted(self, atom: Atom, otherwise: Column) -> Column:
        return otherwise  # a case with a contradiction has been given up

    def least(self, parts: Sequence[Column]) -> Column:
        return _least(parts)

    def greatest(self, parts: Sequence[Column]) -> Column:
        return reduce(np.maximum, parts)

    def ranked(self, parts: Sequence[Column], count: int) -> Column:
        return np.sort(np.broadcast_arrays(*parts), axis=0)[-count]

    def scaled(self, value: Column, factor: float) -> Column:
        return value * factor

    def unless_zero(self, value: Column, otherwise: Column) -> Column:
        return value + otherwise * (value == 0)

    def gated(self, value: Column, blocker: Column, bar: float) -> Column:
        return value * (blocker <= bar)

    def one(self) -> Column:
        return 1.0


def best(certainties: Sequence[Column]) -> Column:
    """The highest certainty among the matches that hold; 0 where none does."""
    if len(certainties) < 2:
        return certainties[0] if certainties else 0.0
    highest = reduce(np.maximum, [cf - 2.0 * (cf == 0) for cf in certainties])
    return highest * (highest > -2.0)


def _least(parts: Sequence[Column]) -> Column:
    least = np.minimum(parts[0], parts[1]) if len(parts) > 1 else parts[0] if parts else 1.0
    for part in parts[2:]:
        least = np.minimum(least, part, out=least if isinstance(least, np.ndarray) else None)
    return least


def _present(layers: Iterable[Layer]) -> Column:
    return reduce(np.logical_or, [layer[1] != 0 for layer in layers])


def _filled(columns: Iterable[object], binding: Binding) -> tuple[Column, ...]:
    return tuple([binding[column] if type(column) is Var else column for column in columns])
