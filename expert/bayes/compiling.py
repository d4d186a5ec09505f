"""Whether to compile a network, how much of it, and when. These choices bear only on speed."""

import math
import operator
from collections.abc import Collection, Sequence
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

from expert.bayes import costs, limits
from expert.bayes.cliques import clique_forest, families, possible_states
from expert.bayes.core import Core
from expert.bayes.evidence import Findings
from expert.bayes.junction import JunctionTree
from expert.bayes.model import Array, Model
from expert.bayes.narrowing import narrowed
from expert.bayes.ordering import Order, find_order, smallest_first

_RIMS = (30, 100, 300, 1000, 5000)  # the largest clique of each rim that is considered
_GAIN = 0.9  # the most that a rim may cost beside elimination, since a few samples miss the worst evidence
_WORST = 1.3  # beside elimination, the cost of a query that tries the tree and gives up
_PREFERENCE = 1.4  # for a whole tree over a rim, since it serves single posteriors too
_SAMPLES = 8  # queries by which the rims are compared
_REPEATS = 200  # how many eliminations a cell of a whole tree is worth, in the search for its order
_ONE_CLIQUE = 2500  # reading this many entries out of a joint table is quicker than passing messages
_MOST_ENTRIES = 2**21
_LARGEST_CORE = 2**22  # cells: far enough inside the limit that a query is exact with the tree or without it
_CELLS_AN_ENTRY = 3  # at most, where tables have zeros; otherwise every cell is an entry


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
        self._due = math.inf if model.laws or not model.sizes else costs.COMPILING_A_VARIABLE * len(model.sizes)
        self._eliminating_all: float = costs.STARTING + costs.ELIMINATING_A_VARIABLE * len(model.sizes)
        self._latest: list[Findings] = []
        self._whole: _Whole | None = None
        self._rim: Order | None = None
        self._tree: JunctionTree | None = None

    def __reduce__(self) -> tuple[type["LazyTree"], tuple[Model]]:
        """A pickled network holds nothing of the evidence that it was given."""
        return LazyTree, (self._model,)

    def for_one(self, findings: Findings, needed: Collection[int] | None = None) -> JunctionTree | None:
        """The tree, if it gives one posterior sooner than pruning would, or than eliminating the `needed` families."""
        if needed is None:
            cost = costs.STARTING + costs.PRUNING_AROUND_A_FINDING * len(findings.states)
        else:
            cost = costs.STARTING + costs.ELIMINATING_A_FAMILY * len(needed)
            self._spend(cost, findings)
        tree = self._tree
        return tree if tree and not tree.core and _passing(tree) < cost else None

    def for_all(self, findings: Findings) -> JunctionTree | None:
        self._spend(self._eliminating_all, findings)
        if rim := self._rim:
            self._compile_rim(rim)
        return self._tree

    def _spend(self, cost: float, findings: Findings) -> None:
        if self._due < math.inf:
            self._latest = [findings, *self._latest[: _SAMPLES - 1]]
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
        samples = [_uncertain(model, findings) for findings in self._latest]
        plain = _costs_with(model, Order([], 0), samples)
        self._eliminating_all = median(plain)
        rim, least = None, _GAIN * self._eliminating_all
        for largest in _RIMS:
            order = smallest_first(scopes, sizes, largest=largest)
            if 0 < len(order.steps) < len(sizes):
                shares = map(operator.truediv, _costs_with(model, order, samples), plain)
                if (cost := self._eliminating_all * fmean(min(share, _WORST) for share in shares)) < least:
                    rim, least = order, cost
        budget, possible = min(_PREFERENCE * least, self._eliminating_all), possible_states(model)
        limit = min(_entries(budget) * (_CELLS_AN_ENTRY if model.zeros else 1), _MOST_ENTRIES)
        tiny = len(sizes) * math.prod(model.sizes) <= _ONE_CLIQUE
        order = find_order([tuple(sizes)] if tiny else scopes, dict(enumerate(map(len, possible))), (), limit, _REPEATS)
        if order.steps:
            self._whole, self._due = _Whole(order, possible, budget), self._spent + costs.COMPILING_A_CELL * order.cells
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
            most_cells = min(self._eliminating_all / 2 / costs.ELIMINATING_A_CELL, _LARGEST_CORE)
            self._tree = JunctionTree(model, forest, Core(model, forest, most_cells))


def _passing(tree: JunctionTree) -> float:
    return costs.PASSING_A_LEVEL * tree.depth + costs.VISITING_AN_ENTRY * tree.visits


def _entries(budget: float) -> float:
    """About the most that a tree can have, if a query is to cost no more than this."""
    return min(budget / (costs.VISITING_AN_ENTRY * costs.VISITS_AN_ENTRY), _MOST_ENTRIES)


def _uncertain(model: Model, findings: Findings) -> dict[int, int]:
    """The number of states that the evidence leaves to each variable that it does not settle."""
    support = narrowed(model, findings, costs.ELIMINATING_A_VARIABLE * len(model.sizes))
    runs = {v: run.stop - run.start for v, run in support.kept.items() if isinstance(run, slice)}
    return {v: runs.get(v, size) for v, size in enumerate(model.sizes) if v not in support.certain}


def _costs_with(model: Model, rim: Order, samples: Sequence[dict[int, int]]) -> list[float]:
    """The cost of all posteriors with a rim compiled, for each sample of uncertain variables.

    A wider rim can cost more: it ties variables of the core together that evidence within it would have parted.
    """
    gone = {v for v, _ in rim.steps}
    scopes = [scope for scope in (*families(model), *(near for _, near in rim.steps)) if gone.isdisjoint(scope)]

    def cost(sample: dict[int, int]) -> float:
        sizes = {v: size for v, size in sample.items() if v not in gone}
        order = smallest_first([[v for v in scope if v in sizes] for scope in scopes], sizes, limit=limits.MAX_CELLS)
        axes = sum([1 + len(near) for _, near in order.steps])
        return costs.ELIMINATING_AN_AXIS * axes + costs.ELIMINATING_A_CELL * min(order.cells, limits.MAX_CELLS)

    fixed = costs.STARTING + costs.PASSING_A_CELL * rim.cells + costs.SLICING_A_TABLE * (len(model.sizes) - len(gone))
    return [fixed + cost(sample) for sample in samples]
