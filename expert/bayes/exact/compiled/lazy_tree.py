"""Decide when to compile a junction tree, and whether for the whole network or a part. This affects only speed."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from expert.bayes.exact import costs
from expert.bayes.exact.arc_consistency import possible_states
from expert.bayes.exact.compiled.cliques import clique_forest, families
from expert.bayes.exact.compiled.junction_tree import JunctionTree
from expert.bayes.exact.compiled.partial import LARGEST_RESIDUAL, choose_partial_tree
from expert.bayes.exact.compiled.residual import Residual
from expert.bayes.exact.ordering import EliminationOrder, find_order
from expert.bayes.model.evidence import Findings
from expert.bayes.model.model import Array, Model

_PREFERENCE = 1.4  # for a whole tree over a partial one, since it serves single posteriors too
_SAMPLES = 8  # queries by which the partial trees are compared
_UNUSUAL = 0.2  # a share of the variables, observed on top of those in any sample
_MOST_ENTRIES = 2**21
_CELLS_AN_ENTRY = 3  # at most, where tables have zeros; otherwise every cell is an entry


class _Whole(NamedTuple):
    """A tree over every variable, not yet compiled, and the most that a query to it may cost."""

    order: EliminationOrder
    possible: Sequence[Array]
    budget: float


class LazyTree:
    """Compiles a model once its queries have spent as much on elimination as compiling costs (ski rental).

    It first surveys the model for elimination orders. The tree covers the whole model if its cliques are small, and
    otherwise perhaps the part where they are. Threads may race here; at worst two of them compile the same tree.
    """

    def __init__(self, model: Model) -> None:
        self._model, count = model, len(model.sizes)
        # The next step towards a whole tree: first the survey, and then compiling.
        self._next = None if model.laws or not count else costs.Purchase(costs.SURVEYING_A_VARIABLE * count)
        self._compiling_partial = costs.Purchase(costs.COMPILING_A_VARIABLE * count)  # no use to single posteriors
        self._eliminating_all: float = costs.STARTING + costs.ELIMINATING_A_VARIABLE * count
        self._latest: list[Findings] = []
        self._whole: _Whole | None = None
        self._partial: EliminationOrder | None = None
        self._tree: JunctionTree | None = None
        self._cost = math.inf  # the cost of all posteriors from the tree
        self._unusual = math.inf  # a number of observations well above those for which it was chosen

    def __reduce__(self) -> tuple[type["LazyTree"], tuple[Model]]:
        """A pickled network holds nothing of the evidence that it was given."""
        return LazyTree, (self._model,)

    def for_one(self, findings: Findings, needed: Collection[int] | None = None) -> JunctionTree | None:
        """The tree, if it gives one posterior faster than pruning and eliminating the `needed` families."""
        if needed is None:
            cost = costs.STARTING + costs.PRUNING_AROUND_A_FINDING * len(findings.states)
        else:
            cost = costs.STARTING + costs.ELIMINATING_A_FAMILY * len(needed)
            self._spend(cost, findings)
        tree = self._tree
        return tree if tree and not tree.residual and self._cost < cost else None

    def for_all(self, findings: Findings) -> JunctionTree | None:
        """The tree, if there is one and it gives all posteriors faster than elimination."""
        self._spend(self._eliminating_all, findings)
        if partial := self._partial:
            if self._compiling_partial.is_due:
                self._compile_partial(partial)
            self._compiling_partial.rent(self._eliminating_all)
        if (observed := len(findings.states)) > self._unusual:  # so many may leave little to eliminate
            count = len(self._model.sizes)
            if self._cost > costs.SLICING_A_TABLE * count + costs.ELIMINATING_A_VARIABLE * (count - observed):
                return None
        return self._tree

    def _spend(self, cost: float, findings: Findings) -> None:
        if step := self._next:
            self._latest = [findings, *self._latest[: _SAMPLES - 1]]
            if step.is_due:
                self._next = None
                if whole := self._whole:
                    self._compile_whole(whole)
                else:
                    self._survey()
        if step := self._next:
            step.rent(cost)

    def _survey(self) -> None:
        """Find the orders, which tell what compiling will cost and what it will save on queries like the latest."""
        model = self._model
        partial, self._cost, self._eliminating_all = choose_partial_tree(model, self._latest)
        self._unusual = max(len(findings.states) for findings in self._latest) + _UNUSUAL * len(model.sizes)
        budget, possible = min(_PREFERENCE * self._cost, self._eliminating_all), possible_states(model)
        limit = min(_entries(budget) * (_CELLS_AN_ENTRY if model.zeros else 1), _MOST_ENTRIES)
        sizes = dict(enumerate(map(len, possible)))
        order = find_order(families(model), sizes, (), limit, costs.RUNS_OF_A_WHOLE_TREE)
        if order.steps:
            self._whole = _Whole(order, possible, budget)
            self._next = costs.Purchase(costs.COMPILING_A_CELL * order.cells)
        self._partial = partial

    def _compile_whole(self, whole: _Whole) -> None:
        if forest := clique_forest(self._model, whole.possible, whole.order, _entries(whole.budget)):
            tree = JunctionTree(self._model, forest)
            if _passing(tree) < whole.budget:
                self._tree, self._cost, self._partial = tree, _passing(tree), None
        self._whole = None

    def _compile_partial(self, partial: EliminationOrder) -> None:
        model, self._partial = self._model, None
        if forest := clique_forest(model, [*map(np.arange, model.sizes)], partial, _MOST_ENTRIES):
            # Some evidence parts the residual far less than it parts the network. Such a query does without the tree.
            most_cells = min(self._eliminating_all / 2 / costs.ELIMINATING_A_CELL, LARGEST_RESIDUAL)
            self._tree = JunctionTree(model, forest, Residual(model, forest, most_cells))


def _passing(tree: JunctionTree) -> float:
    return costs.PASSING_A_LEVEL * tree.depth + costs.VISITING_AN_ENTRY * tree.visits


def _entries(budget: float) -> float:
    """About the most entries that a tree can have if a query is to cost no more than `budget`."""
    return min(budget / (costs.VISITING_AN_ENTRY * costs.VISITS_AN_ENTRY), _MOST_ENTRIES)
