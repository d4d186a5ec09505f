"""Whether to compile a network, how much of it, and when. These choices bear only on speed."""

import math
from collections.abc import Collection, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from expert.bayes import limits
from expert.bayes.cliques import clique_forest, families, possible_states
from expert.bayes.core import Core
from expert.bayes.evidence import Findings
from expert.bayes.junction import JunctionTree
from expert.bayes.model import Array, Model
from expert.bayes.ordering import Order, find_order, smallest_first

# Rough costs in microseconds. Only their ratios matter.
_STARTING = 50
_PRUNING_AROUND_A_FINDING = 1
_ELIMINATING_A_FAMILY = 7  # one way, for one posterior
_ELIMINATING_A_VARIABLE = 15  # there and back; once an order is known, its axes and cells give a closer figure
_ELIMINATING_AN_AXIS = 4
_ELIMINATING_A_CELL = 0.002
_COMPILING_A_VARIABLE = 100
_COMPILING_A_CELL = 0.1
_PASSING_A_LEVEL = 6
_PASSING_A_CELL = 0.006
_VISITING_AN_ENTRY = 0.0035
_VISITS_AN_ENTRY = 3  # roughly: once for its own clique, and once for each child

_RIMS = (300, 1000, 5000)  # the largest clique of each rim that is considered
_GAIN = 0.75  # the most that a rim may cost beside elimination, since a few samples miss the worst evidence
_PREFERENCE = 2  # for a whole tree over a rim, since it serves single posteriors too
_SAMPLES = 8  # queries by which the rims are compared
_ONE_CLIQUE = 2500  # reading this many entries out of a joint table is quicker than passing messages
_MOST_ENTRIES = 2**21
_CELLS_AN_ENTRY = 8  # at most, where tables have zeros; otherwise every cell is an entry


class _Whole(NamedTuple):
    """A tree over every variable, not yet compiled, and the most that a query to it may cost."""

    order: Order
    possible: Sequence[Array]
    budget: float


class LazyTree:
    """Compiles a model once elimination has spent on it what compiling would cost, so no early query waits.

    The tree covers the whole model if its cliques are small. If not, it may cover the rim, where they are.
    Threads may race here; at worst two of them compile the same tree.
    """

    def __init__(self, model: Model) -> None:
        self._model, self._spent = model, 0.0
        self._due = math.inf if model.laws or not model.sizes else _COMPILING_A_VARIABLE * len(model.sizes)
        self._eliminating_all: float = _STARTING + _ELIMINATING_A_VARIABLE * len(model.sizes)
        self._observed: list[set[int]] = []  # in the latest queries
        self._whole: _Whole | None = None
        self._rim: Order | None = None
        self._tree: JunctionTree | None = None

    def for_one(self, findings: Findings, needed: Collection[int] | None = None) -> JunctionTree | None:
        """The tree, if it gives one posterior sooner than pruning would, or than eliminating the `needed` families."""
        if needed is None:
            cost = _STARTING + _PRUNING_AROUND_A_FINDING * len(findings.states)
        else:
            cost = _STARTING + _ELIMINATING_A_FAMILY * len(needed)
            self._spend(cost, findings)
        tree = self._tree
        return tree if tree and not tree.core and _passing(tree) < cost else None

    def for_all(self, findings: Findings) -> JunctionTree | None:
        self._spend(self._eliminating_all, findings)
        if (rim := self._rim) and not self._whole:
            self._compile_rim(rim)
        return self._tree

    def _spend(self, cost: float, findings: Findings) -> None:
        if self._due < math.inf:
            self._observed = [set(findings.states), *self._observed[: _SAMPLES - 1]]
            if self._spent > self._due:
                self._due = math.inf
                if whole := self._whole:
                    self._compile_whole(whole)
                else:
                    self._survey()
            self._spent += cost

    def _survey(self) -> None:
        """Find the orders, which tell what compiling will cost and what it will save on queries like the latest."""
        model, scopes, sizes = self._model, families(self._model), dict(enumerate(self._model.sizes))
        self._eliminating_all = _cost_with(model, Order([], 0), self._observed)
        rim, least = None, _GAIN * self._eliminating_all
        for largest in _RIMS:
            order = smallest_first(scopes, sizes, largest=largest)
            if 0 < len(order.steps) < len(sizes) and (cost := _cost_with(model, order, self._observed)) < least:
                rim, least = order, cost
        budget, possible = min(_PREFERENCE * least, self._eliminating_all), possible_states(model)
        limit = min(_entries(budget) * (_CELLS_AN_ENTRY if model.zeros else 1), _MOST_ENTRIES)
        tiny = len(sizes) * math.prod(model.sizes) <= _ONE_CLIQUE
        order = find_order([tuple(sizes)] if tiny else scopes, dict(enumerate(map(len, possible))), (), limit, 100)
        if order.steps:
            self._whole, self._due = _Whole(order, possible, budget), self._spent + _COMPILING_A_CELL * order.cells
        self._rim = rim

    def _compile_whole(self, whole: _Whole) -> None:
        if forest := clique_forest(self._model, whole.possible, whole.order, _entries(whole.budget)):
            tree = JunctionTree(self._model, forest)
            if _passing(tree) < whole.budget:
                self._tree, self._rim = tree, None
        self._whole = None

    def _compile_rim(self, rim: Order) -> None:
        model, self._rim = self._model, None
        if forest := clique_forest(model, [*map(np.arange, model.sizes)], rim, _MOST_ENTRIES):
            # Some evidence parts the core far less than it parts the network. Such a query does without the tree.
            core = Core(model, forest, most_cells=self._eliminating_all / _ELIMINATING_A_CELL)
            self._tree = JunctionTree(model, forest, core)


def _passing(tree: JunctionTree) -> float:
    return _PASSING_A_LEVEL * tree.depth + _VISITING_AN_ENTRY * tree.visits


def _entries(budget: float) -> float:
    """About the most that a tree can have, if a query is to cost no more than this."""
    return min(budget / (_VISITING_AN_ENTRY * _VISITS_AN_ENTRY), _MOST_ENTRIES)


def _cost_with(model: Model, rim: Order, observed: Sequence[set[int]]) -> float:
    """The mean cost of all posteriors with a rim compiled, over some sets of observed variables.

    A wider rim can cost more: it ties variables of the core together that evidence within it would have parted.
    """
    gone = {v for v, _ in rim.steps}
    scopes = [scope for scope in (*families(model), *(near for _, near in rim.steps)) if gone.isdisjoint(scope)]

    def cost(known: set[int]) -> float:
        sizes = {v: size for v, size in enumerate(model.sizes) if v not in gone and v not in known}
        order = smallest_first([[v for v in scope if v in sizes] for scope in scopes], sizes, limit=limits.MAX_CELLS)
        axes = sum([1 + len(near) for _, near in order.steps])
        return _ELIMINATING_AN_AXIS * axes + _ELIMINATING_A_CELL * min(order.cells, limits.MAX_CELLS)

    return _STARTING + _PASSING_A_CELL * rim.cells + fmean(map(cost, observed))
