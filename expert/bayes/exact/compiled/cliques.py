"""Build the cliques of a junction tree from an elimination order.

Cliques store only their non-zero entries (zero compression). The tree is kept shallow, since each level costs NumPy
calls.
"""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from expert.bayes.exact.contraction import LETTERS, aligned, contract
from expert.bayes.exact.ordering import EliminationOrder
from expert.bayes.model.model import Array, Factor, Model, Scope


@dataclass(eq=False)
class Clique:
    """The combinations of some variables' states that are possible, with their weights before any evidence.

    A state is numbered among its variable's possible ones, and `sizes` says how many those are.
    """

    states: dict[int, Array]
    weights: Array
    children: list["Clique"] = field(default_factory=list)

    def codes(self, sizes: Sequence[int], scope: Collection[int]) -> Array:
        """A number for each entry that tells its states on a part of the variables."""
        codes = np.zeros(len(self.weights), np.intp)
        for v in scope:
            codes = codes * sizes[v] + self.states[v]
        return codes


class Forest(NamedTuple):
    """Trees of cliques for the variables of an order. The roots are over the other variables, the residual."""

    roots: list[Clique]
    possible: Sequence[Array]  # by variable, the states that the cliques number
    left_over: list[int]  # the variables of the residual whose tables fit in no root


def families(model: Model) -> list[Scope]:
    return [(*parents, v) for v, parents in enumerate(model.parents)]


def _has_letters(order: EliminationOrder) -> bool:
    """Whether its cliques' axes can be named. Variables with one state add axes but no cells."""
    return all(len(near) < len(LETTERS) for _, near in order.steps)


def clique_forest(
    model: Model, possible: Sequence[Array], order: EliminationOrder, most_entries: float
) -> Forest | None:
    """For a discrete model; None if its numbers or its cliques are too extreme to hold."""
    if not _has_letters(order):
        return None
    turns, sizes = {v: k for k, (v, _) in enumerate(order.steps)}, [*map(len, possible)]
    border = _Border(near for _, near in order.steps if turns.keys().isdisjoint(near))
    scopes, above, homes = _maximal(order.steps, border)
    factors: list[list[Factor]] = [[] for _ in scopes]
    left_over = []
    for family in families(model):
        first = min(family, key=lambda v: turns.get(v, math.inf))
        k, table = homes[first] if first in turns else border.holding(family), model.tables[family[-1]]
        if k is None:
            left_over.append(family[-1])
            continue
        for axis, v in enumerate(family):
            table = table.take(possible[v], axis) if sizes[v] < model.sizes[v] else table
        factors[k].append((family, table))
    tables = _calibrated(scopes, above, factors, sizes)
    if tables is None or sum(map(np.count_nonzero, tables)) > most_entries:
        return None
    cliques = []
    for scope, table in zip(scopes, tables, strict=True):
        places = np.nonzero(table > 0) if scope else ()
        cliques.append(Clique(dict(zip(scope, places, strict=True)), np.atleast_1d(table[places])))
    parents = _centred(above) if len(turns) == len(sizes) else dict(enumerate(above))
    return Forest(_hang(cliques, parents), possible, left_over)


class _Border:
    """The scopes of the roots: the maximal separators between eliminated and residual variables."""

    def __init__(self, separators: Iterable[set[int]]) -> None:
        self.scopes: list[Scope] = []
        self._holders: dict[int, list[int]] = {}
        for separator in sorted(separators, key=len, reverse=True):
            if self.holding(separator) is None:
                for v in separator:
                    self._holders.setdefault(v, []).append(len(self.scopes))
                self.scopes.append(tuple(separator))

    def holding(self, scope: Collection[int]) -> int | None:
        """The narrowest root that has all these variables."""
        holders = min([self._holders.get(v, ()) for v in scope], key=len, default=range(len(self.scopes)))
        return next((k for k in reversed(holders) if all(v in self.scopes[k] for v in scope)), None)


def _maximal(steps: Sequence[tuple[int, set[int]]], border: _Border) -> tuple[list[Scope], list[int], dict[int, int]]:
    """The maximal cliques, parents first; each one's parent (a root is its own); and each variable's clique."""
    scopes = list(border.scopes)
    above, homes, turns = [*range(len(scopes))], dict[int, int](), dict[int, int]()
    for v, near in reversed(steps):
        latest = max(near & turns.keys(), key=turns.__getitem__, default=None)
        k = homes[latest] if latest is not None else border.holding(near) or 0
        if len(scopes[k]) > len(near) or above[k] == k:
            above.append(k)
            k = len(scopes)
            scopes.append(tuple(near))
        scopes[k] += (v,)
        homes[v], turns[v] = k, len(turns)
    return scopes, above, homes


def _letters(scope: Scope, within: Scope) -> str:
    return "".join(LETTERS[within.index(v)] for v in scope)


def _spread(scope: Scope, table: Array, within: Scope) -> Array:
    return aligned(_letters(scope, within), table, _letters(within, within))


def _calibrated(
    scopes: Sequence[Scope], above: Sequence[int], factors: Sequence[Sequence[Factor]], sizes: Sequence[int]
) -> list[Array] | None:
    """Each clique's marginal with no evidence. None on underflow, which would be mistaken for a zero."""
    tables: list[Array] = [np.ones([sizes[v] for v in scope]) for scope in scopes]

    def margin(k: int, scope: Scope) -> Array:
        return np.asarray(contract([_letters(scopes[k], scopes[k])], [tables[k]], _letters(scope, scopes[k])))

    separators = [tuple(v for v in scope if v in scopes[parent]) for scope, parent in zip(scopes, above, strict=True)]
    messages, children = {}, [k for k, parent in enumerate(above) if k != parent]
    try:
        with np.errstate(under="raise"):
            for k, own in enumerate(factors):
                for family, table in own:
                    tables[k] *= _spread(family, table, scopes[k])
            for k in reversed(children):
                messages[k] = margin(k, separators[k])
                tables[above[k]] *= _spread(separators[k], messages[k], scopes[above[k]])
            for k in children:
                update = np.asarray(margin(above[k], separators[k]) / np.where(messages[k] > 0, messages[k], 1))
                tables[k] *= _spread(separators[k], update, scopes[k])
    except FloatingPointError:
        return None
    return tables


def _centred(above: Sequence[int]) -> dict[int, int]:
    """Each clique's parent, from the top down, when the tree is rooted at its centre to make it shallow."""
    near: list[list[int]] = [[] for _ in above]
    for k in range(1, len(above)):
        near[k].append(above[k])
        near[above[k]].append(k)

    def walk(start: int) -> dict[int, int]:
        parents, queue = {start: start}, [start]
        for k in queue:
            queue += [j for j in near[k] if j not in parents]
            parents.update({j: k for j in near[k] if j not in parents})
        return parents

    parents = walk(list(walk(0))[-1])
    path = [list(parents)[-1]]
    while parents[path[-1]] != path[-1]:
        path.append(parents[path[-1]])
    return walk(path[len(path) // 2])


def _hang(cliques: Sequence[Clique], parents: dict[int, int]) -> list[Clique]:
    """Attach each clique to the highest ancestor that holds its separator, and return the roots."""
    roots = {k: cliques[k] for k, parent in parents.items() if k == parent}
    for k in [k for k in parents if k not in roots]:
        separator = cliques[k].states.keys() & cliques[parents[k]].states.keys()
        while parents[k] not in roots and separator <= cliques[parents[parents[k]]].states.keys():
            parents[k] = parents[parents[k]]
        if cliques[k].states:
            cliques[parents[k]].children.append(cliques[k])
    return list(roots.values())
