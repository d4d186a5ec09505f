"""The core of a network, whose cliques are too large to compile. Each query cuts its evidence out and eliminates it."""

import math
from collections.abc import Collection
from itertools import accumulate, pairwise

import numpy as np

from expert.bayes.cliques import Forest
from expert.bayes.contraction import aligned
from expert.bayes.elimination import TINY, backward, forward, plan_for
from expert.bayes.evidence import Findings
from expert.bayes.model import Array, Model
from expert.bayes.narrowing import Support
from expert.bayes.pruning import sliced


class Core:
    """Joins the roots of a forest to one another and to the tables that the forest left over."""

    def __init__(self, model: Model, forest: Forest, most_cells: float) -> None:
        self._model, self._left_over, self._most_cells = model, forest.left_over, most_cells
        scopes = [tuple(root.states) for root in forest.roots]
        starts = [0, *accumulate(math.prod(model.shape(scope)) for scope in scopes)]
        spans = [slice(*span) for span in pairwise(starts)]
        self._roots = [(scope, span, model.shape(scope)) for scope, span in zip(scopes, spans, strict=True)]
        self._cells = starts.pop()
        self._places = np.concatenate(
            [root.codes(model.sizes, root.states) + start for root, start in zip(forest.roots, starts, strict=True)]
        )

    def exchange(
        self, roots: Array, findings: Findings, support: Support, wanted: Collection[int]
    ) -> dict[int, Array] | None:
        """Multiply the roots' entries by all that is outside each, and return the marginals of the wanted variables.

        None if the evidence is too unlikely to be told from impossible without logarithms. Raises Intractable if it
        leaves more cells than the core is allowed.
        """
        inward, outward = np.zeros((2, self._cells))
        inward[self._places] = roots
        factors, slots = [], []
        for whole, span, shape in self._roots:
            scope, index = support.cut(whole)
            factors.append((scope, inward[span].reshape(shape)[index]))
            slots.append(outward[span].reshape(shape)[(*index, ...)])
        likelihoods = {v: weights for v, weights in findings.likelihoods.items() if v in wanted}
        factors += sliced(self._model, self._left_over, findings._replace(likelihoods=likelihoods), support)
        plan = plan_for(factors, (), self._most_cells)
        tables = forward(plan, [array for _, array in factors])
        if not all(tables[k] > TINY for k in plan.totals):
            return None
        marginals, outside = backward(plan, tables, wanted, factors=range(len(slots)))
        for k, slot in enumerate(slots):
            axes, array = outside.get(k, ("", np.array(1.0)))
            slot[...] = array if axes == plan.labels[k] else aligned(axes, array, plan.labels[k])
        roots *= outward.take(self._places)
        return marginals
