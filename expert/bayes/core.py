"""The core of a network, whose cliques are too large to compile. Each query cuts its tables down and eliminates it."""

import math
from itertools import accumulate, pairwise

import numpy as np

from expert.bayes import costs
from expert.bayes.cliques import Forest
from expert.bayes.contraction import aligned
from expert.bayes.elimination import TINY, arrange, backward, forward, plan_for, tightened
from expert.bayes.evidence import Findings
from expert.bayes.exact import lay_out
from expert.bayes.model import Array, Model
from expert.bayes.narrowing import narrowed
from expert.bayes.ordering import Order
from expert.bayes.pruning import sliced

_NOTHING = "", np.array(1.0)


class Core:
    """Joins the roots of a forest to one another and to the tables that the forest left over.

    Given an order, it has one plan, in which a certain variable is an axis of length 1. With no order, or with
    likelihoods to add to the factors, a query gets a plan of its own, of at most `most_cells`. That is worth the time
    where evidence parts the core.
    """

    def __init__(self, model: Model, forest: Forest, order: Order | None, most_cells: float) -> None:
        self._model, self._left_over, self._most_cells = model, forest.left_over, most_cells
        scopes = [tuple(root.states) for root in forest.roots]
        starts = [0, *accumulate(math.prod(model.shape(scope)) for scope in scopes)]
        spans = [slice(*span) for span in pairwise(starts)]
        self._roots = [(scope, span, model.shape(scope)) for scope, span in zip(scopes, spans, strict=True)]
        self._cells = starts.pop()
        self._places = np.concatenate(
            [root.codes(model.sizes, root.states) + start for root, start in zip(forest.roots, starts, strict=True)]
        )
        offsets, owners = model.end_to_end(model.names.exact.values())
        inner, self._width = set(forest.left_over).difference(*scopes), len(owners)
        self._inner = {v: offset for v, offset in offsets.items() if v in inner}  # in no clique
        scopes += [(*model.parents[v], v) for v in forest.left_over]
        self._plan = order and tightened(arrange(scopes, dict(enumerate(model.sizes)), order), self._inner)

    def exchange(self, roots: Array, findings: Findings) -> Array | None:
        """Multiply the roots' entries by all that is outside each.

        Returns the named variables' weights end to end, with zeros for those that are in a clique; or None if the
        evidence is too unlikely to be told from impossible. Raises Intractable if it leaves too many cells.
        """
        model = self._model
        support = narrowed(model, findings, costs.ELIMINATING_A_VARIABLE * len(model.sizes))
        likelihoods = {v: weights for v, weights in findings.likelihoods.items() if v in self._inner}
        if fixed := None if likelihoods else self._plan:
            support = support.in_runs()
        inward, outward = np.zeros((2, self._cells))
        inward[self._places] = roots
        factors, slots = [], []
        for whole, span, shape in self._roots:
            scope, index = support.cut(whole)
            factors.append((scope, inward[span].reshape(shape)[index]))
            slots.append(outward[span].reshape(shape)[(*index, ...)])
        factors += sliced(model, self._left_over, findings._replace(likelihoods=likelihoods), support)
        plan = fixed or plan_for(factors, (), self._most_cells)
        tables = forward(plan, [array for _, array in factors])
        if not all(tables[k] > TINY for k in plan.totals):
            return None
        marginals, outside = backward(plan, tables, self._inner, factors=range(len(slots)))
        for k, slot in enumerate(slots):
            axes, array = outside.get(k, _NOTHING)
            slot[...] = array if axes == plan.labels[k] else aligned(axes, array, plan.labels[k])
        roots *= outward.take(self._places)
        return lay_out(self._width, self._inner, marginals, support)
