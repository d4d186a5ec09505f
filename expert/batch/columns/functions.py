"""Totals, defaults, exclusive groups and other `Function`s, for a block of cases.

The general way is `_each_distinct`, which calls the single case's function once for each distinct combination of what
it reads. Common functions also have a vectorised form, in `_FORMS` or in their own `columns` method. Those forms are
fast paths, and give up any case in which they might differ.
"""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from expert.batch.columns.arithmetic import Calculator
from expert.batch.columns.decimals import Bounds
from expert.batch.columns.memory import ColumnMemory
from expert.batch.columns.values import (
    LARGEST,
    Choices,
    Column,
    Layer,
    UnfitError,
    distinct,
    some,
    varies,
    where,
)
from expert.engine.conflict import ConflictResolver, Ranking
from expert.engine.propositional.schedule import fixed_order
from expert.functions.calls import ProgramFunctions
from expert.functions.defaults import Default
from expert.functions.exclusive import ExclusiveGroup
from expert.functions.fuzzy import Membership
from expert.functions.totals import Total
from expert.model.diagnostics import ExpertError
from expert.model.logic import Function, Var
from expert.model.terms import Pattern, Relation, Row, meet
from expert.uncertainty.certainty import CONTRADICTED, TINY
from expert.values import approximate

Values = list[tuple[Column, Column]]
"""A term's values, each with its certainty."""


def look_up(memory: ColumnMemory, function: Function, args: Row) -> tuple[Values, Column]:
    """A function's values, and the cases in which it fails or is contradicted."""
    if varies(args):
        return _each_distinct(function, memory, args)
    if (function, args) not in memory.scratch:
        form: Callable[..., Values | None] = _FORMS.get(type(function), _own_form)
        found = form(function, memory, args)
        memory.scratch[function, args] = _each_distinct(function, memory, args) if found is None else (found, False)
    values, failed = memory.scratch[function, args]
    return values, failed


def terms(memory: ColumnMemory, function: Function, arity: int) -> list[tuple[Row, Column]]:
    """The arguments for which a function may have values, each with the cases in which it may."""
    inputs = _Inputs(memory, function, (Var("#"),) * arity)
    firsts, numbers = inputs.distinct()
    found: dict[Row, list[int]] = {}
    for number, case in enumerate(firsts.tolist()):
        for args in function.terms(inputs.of(case), arity):
            found.setdefault(args, []).append(number)
    return [(args, np.isin(numbers, holders)) for args, holders in found.items()]


@runtime_checkable
class _HasColumns(Protocol):
    def columns(self, memory: ColumnMemory, args: Row, /) -> Values | None: ...


def _own_form(function: Function, memory: ColumnMemory, args: Row) -> Values | None:
    found = function.columns(memory, args) if isinstance(function, _HasColumns) else None
    if found is None or not getattr(function, "from_arithmetic", False):
        return found
    return [(_approximate(memory, value, cf), cf) if varies(value) else (value, cf) for value, cf in found]


def _approximate(memory: ColumnMemory, numbers: Column, cf: Column) -> Column:
    """Results of binary floating point, such as probabilities, as values."""
    found = np.zeros(memory.size)
    estimate = Bounds.of(np.where(np.abs(numbers) < LARGEST, numbers, np.nan))
    pending = memory.codes.postpone(found, np.broadcast_to(cf != 0, memory.size), estimate, approximate, [numbers])
    memory.give_up((cf != 0) & ~pending)
    return found


def _total(total: Total, memory: ColumnMemory, args: Row) -> Values:
    addends, matched = [], dict[object, Column]()
    for row, cf in memory.select(total.addends, total.addends.term(args)):
        addends.append((row[-3], cf != 0))
        if total.has_rivals:  # a single case chooses between two amounts for one match
            match = tuple(id(part) if isinstance(part, np.ndarray) else part for part in (row[-2], *row[-1]))
            memory.give_up(matched.get(match, False) & (cf != 0))
            matched[match] = matched.get(match, False) | (cf != 0)
    calculator = Calculator({}, memory.codes)
    number = calculator.add_up(addends)
    memory.give_up(calculator.faults)
    return [(number, reduce(np.logical_or, [counts for _, counts in addends], not args) * 1.0)]


def _default(default: Default, memory: ColumnMemory, args: Row) -> Values:
    relation, own = default.statement
    others = [
        (cf > TINY) & (memory.codes.same(row, own) ^ True) for row, cf in memory.select(relation, relation.term(args))
    ]
    return [(default.statement.value, where(reduce(np.logical_or, others, False) ^ True, default.cf))]


def _contest(contest: ExclusiveGroup, memory: ColumnMemory, args: Row) -> Values:
    """An exclusive group's winner. If the order of its rules depends on the case, a case with two bids is given up."""
    resolver: ConflictResolver = memory.scratch[ConflictResolver]
    rules = map(resolver.program.rules.__getitem__, contest.bidders)
    order = fixed_order(rules, contest.metas, Ranking({}, resolver.contest_strategies(contest)))
    layers = memory.select(contest.bids, (*args, None))
    bids = {row[-1]: cf != 0 for row, cf in layers}
    if len(bids) < len(layers):  # the individuals vary from case to case
        raise UnfitError
    found: Values = []
    taken: Column = np.False_
    for index in bids if order is None else filter(bids.__contains__, order):
        found.append((index, (bids[index] & ~taken) * 1.0))
        memory.give_up(bids[index] & taken if order is None else False)
        taken = taken | bids[index]
    return found


def _membership(membership: Membership, memory: ColumnMemory, args: Row) -> Values:
    best: Column = 0.0
    for row, cf in memory.select(membership.relation, (*args, None)):
        numbers, places = np.unique(memory.codes.estimate(memory.codes.resolved(row[-1])).middle, return_inverse=True)
        memory.give_up(np.isnan(numbers[places]) & (cf != 0))
        numbers = np.nan_to_num(numbers)
        best = np.maximum(best, np.array([membership.degree(number) for number in numbers.tolist()])[places] * cf)
    return [(True, best)]


_FORMS: dict[type, Callable[..., Values | None]] = {
    Total: _total,
    Default: _default,
    ExclusiveGroup: _contest,
    Membership: _membership,
}


class _OneCase:
    """The statements of one case that a function reads, in the form of `Facts`."""

    def __init__(self, tables: dict[Relation, dict[Row, float]], functions: ProgramFunctions) -> None:
        self.tables = tables
        self.scratch: dict[Any, Any] = {ProgramFunctions: functions}

    def select(self, relation: Relation, pattern: Pattern) -> Mapping[Row, float]:
        table = self.tables.get(relation, {})
        if pattern.count(None) == len(pattern):
            return table
        return {row: cf for row, cf in table.items() if meet(row, pattern) is not None}

    def winner(self, contest: object, args: Row) -> int | None:
        raise UnfitError

    def cache(self) -> dict[Any, Any]:
        return self.scratch


class _Inputs:
    """The columns that a function reads, from which any one case can be taken."""

    def __init__(self, memory: ColumnMemory, function: Function, args: Row) -> None:
        self.size, self.decode, self.args = memory.size, memory.codes.decode, args
        self.functions = memory.scratch[ConflictResolver].memory.cache()[ProgramFunctions]
        opened = tuple(Var("#") if varies(arg) else arg for arg in args)
        self.layers: list[tuple[Relation, Layer]] = [
            (atom.relation, (row, np.broadcast_to(cf, memory.size)))
            for atom in function.reads(opened)
            for row, cf in memory.select(*atom.statement({}))
            if some(cf)
        ]

    def distinct(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        columns = [cf for _, (_, cf) in self.layers]
        columns += [x * (cf != 0) for _, (row, cf) in self.layers for x in row if isinstance(x, np.ndarray)]
        return distinct([*columns, *(arg for arg in self.args if isinstance(arg, np.ndarray))], self.size)

    def of(self, case: int) -> _OneCase:
        tables: dict[Relation, dict[Row, float]] = {}
        for relation, (row, cfs) in self.layers:
            if cf := cfs.item(case):
                tables.setdefault(relation, {})[self.value(row, case)] = cf
        return _OneCase(tables, self.functions)

    def value(self, value: Column, case: int) -> Column:
        if type(value) is tuple:
            return tuple([self.value(x, case) for x in value])
        return self.decode(value.item(case)) if type(value) is np.ndarray else value


def _each_distinct(function: Function, memory: ColumnMemory, args: Row) -> tuple[Values, Column]:
    inputs = _Inputs(memory, function, args)
    firsts, numbers = inputs.distinct()
    results, caveats, failed = [], {}, []
    for number, case in enumerate(firsts.tolist()):
        facts, own, values = inputs.of(case), inputs.value(args, case), {}
        try:
            values = dict(function(facts, own))
            if values and (notes := function.caveats(facts, own)):
                caveats[number] = notes
        except (ExpertError, ArithmeticError, TypeError):  # the single case will say what is wrong
            failed.append(number)
        if any(cf is CONTRADICTED for cf in values.values()):
            failed.append(number)
        results.append(values.items())
    for case in np.flatnonzero(np.isin(numbers, list(caveats))).tolist():
        memory.caveats.setdefault(case, []).extend(caveats[numbers[case]])
    return Choices(results, memory.codes).deal(numbers), np.isin(numbers, failed)
