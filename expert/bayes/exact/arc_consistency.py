"""Generalised arc consistency: rule out the states that the evidence and the tables' zeros make impossible.

In a network of physical or logical constraints this fixes many variables before elimination starts, and leaves others
only a few states. It affects only speed and memory.
"""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from expert.bayes.exact import costs
from expert.bayes.model.evidence import Findings
from expert.bayes.model.model import Array, Factor, Model, Scope

_ALL = slice(None)
_MOST_ROUNDS = 5  # each carries the evidence one table further
_MOST_INDEXED = 2**21  # cells times axes. The largest tables are left out, which only rules out less
_WORD = 64
_HOPE = 0.5  # the most that propagation is expected to save of a query's work


class Domains(NamedTuple):
    """The states that are still possible: one for a certain variable, and a range for a partly known one."""

    certain: Mapping[int, int]
    kept: Mapping[int, int | slice]

    @classmethod
    def observed(cls, findings: Findings) -> "Domains":
        return cls(findings.states, findings.states)

    def cut(self, scope: Scope) -> tuple[Scope, tuple[int | slice, ...]]:
        """The uncertain part of a scope, and the index that cuts a table down to the domains."""
        certain, kept = self
        return tuple([v for v in scope if v not in certain]), tuple([kept.get(v, _ALL) for v in scope])

    def within(self, scope: Scope, table: Array) -> Factor:
        uncertain, index = self.cut(scope)
        return uncertain, table[index]

    def first(self, v: int) -> int:
        kept = self.kept.get(v, 0)
        return kept.start if isinstance(kept, slice) else kept


class _Constraints:
    """The tables' non-zero entries as bit sets, so that a round of propagation takes a few NumPy calls.

    A slot is one state of one variable, and a row is a slot within one table. A mask marks the entries of one 64-bit
    word that have the row's state.
    """

    def __init__(self, sizes: Sequence[int], tables: Sequence[Factor]) -> None:
        self._sizes = np.array(sizes)
        self._logs = np.log2(self._sizes)
        self._starts = self._sizes.cumsum() - self._sizes
        self._states = np.arange(self._sizes.sum()) - self._starts.repeat(self._sizes)
        bits: list[Array] = []
        rows: list[Array] = []
        slots: list[int] = []
        starts, used = self._starts.tolist(), 0
        for family, table in tables:
            places = np.nonzero(table)
            numbers = np.arange(used, used + len(places[0]))
            used += len(numbers)
            for u, states in zip(family, places, strict=True):
                bits.append(numbers)
                rows.append(states + len(slots))
                slots += range(starts[u], starts[u] + sizes[u])
        words, shifts = np.divmod(np.concatenate(bits), _WORD)
        keys, which = np.unique(words * len(slots) + np.concatenate(rows), return_inverse=True)
        self._masks = np.zeros(len(keys), np.uint64)
        np.add.at(self._masks, which, np.uint64(1) << shifts.astype(np.uint64))
        self._words, self._rows = np.divmod(keys, len(slots))
        self._firsts = np.flatnonzero(np.diff(self._words, prepend=-1))
        self._row_slots = np.array(slots)
        self._mask_slots = self._row_slots[self._rows]
        self.cost = costs.PROPAGATING + costs.PROPAGATING_A_MASK * len(keys) + costs.PROPAGATING_A_VARIABLE * len(sizes)

    def _possible(self, observed: Array, findings: Findings) -> Array:
        """Whether each slot survives propagation. `observed` has each variable's state, or -1."""
        observed = observed.repeat(self._sizes)
        out = (observed >= 0) & (observed != self._states)
        for v, weights in findings.likelihoods.items():
            out[self._starts[v] : self._starts[v] + len(weights)] |= weights == 0
        for _ in range(_MOST_ROUNDS):
            lost = np.bitwise_or.reduceat(self._masks * out.take(self._mask_slots), self._firsts)
            unsupported = np.ones(len(self._row_slots), bool)
            unsupported[self._rows.compress(self._masks & (~lost).take(self._words) != 0)] = False
            slots = self._row_slots.compress(unsupported)
            if out.take(slots).all():
                break
            out[slots] = True
        return np.asarray(~out)

    def domains(self, findings: Findings) -> tuple[Domains, float]:
        """The reduced domains, and the share of the unobserved variables' entropy that they remove."""
        observed = np.full(len(self._sizes), -1)
        known = [v for v in findings.states if v < len(observed)]  # a query's auxiliary variables are not looked at
        observed[known] = [findings.states[v] for v in known]
        possible = self._possible(observed, findings)
        stops = np.maximum.reduceat(possible * (self._states + 1), self._starts)
        if not stops.all():  # the evidence is impossible, which the query finds for itself
            return Domains.observed(findings), 0
        firsts = np.minimum.reduceat(np.where(possible, self._states, len(possible)), self._starts)
        widths = stops - firsts
        one, fewer = np.flatnonzero(widths == 1), np.flatnonzero((widths > 1) & (widths < self._sizes))
        certain = dict(zip(one.tolist(), firsts[one].tolist(), strict=True)) | findings.states
        runs = map(slice, firsts[fewer].tolist(), stops[fewer].tolist())
        domains = Domains(certain, certain | dict(zip(fewer.tolist(), runs, strict=True)))
        return domains, 1 - np.log2(widths).sum() / max(self._logs.sum(where=observed < 0), 1)


class ArcConsistency:
    """Reduces the domains of a model's queries, when the saving is likely to exceed the cost.

    The index of the zeros is built only after elimination has spent as much time as building it takes.
    """

    def __init__(self, sizes: Sequence[int], tables: Iterable[Factor]) -> None:
        """Takes the tables that have zeros."""
        tables = sorted(tables, key=_bulk)
        self._sizes, self._tables = sizes, tables[: bisect_right([*accumulate(map(_bulk, tables))], _MOST_INDEXED)]
        self._constraints: _Constraints | None = None
        self._index = costs.Purchase(
            sum(costs.INDEXING_A_TABLE + costs.INDEXING_A_CELL * table.size for _, table in self._tables)
        )
        self._saving = _HOPE  # lately, taking the share of bits removed for the share of work saved

    def __reduce__(self) -> tuple[type["ArcConsistency"], tuple[Sequence[int], list[Factor]]]:
        """A pickled network holds neither the index nor any trace of its queries."""
        return ArcConsistency, (self._sizes, self._tables)

    def domains(self, findings: Findings, work: float) -> Domains | None:
        """The reduced domains; None if that is unlikely to pay on a query that costs `work`."""
        if not self._tables or work * _HOPE < costs.PROPAGATING:
            return None
        if self._constraints is None:
            self._index.rent(work)
            if not self._index.is_due:
                return None
            self._constraints = _Constraints(self._sizes, self._tables)
        if work * self._saving < self._constraints.cost:
            self._saving += (_HOPE - self._saving) / 200  # so that it is tried again, on other evidence
            return None
        domains, share = self._constraints.domains(findings)
        self._saving += (min(share, _HOPE) - self._saving) / 4
        return domains


def _bulk(factor: Factor) -> int:
    return factor[1].size * factor[1].ndim


def possible_states(model: Model) -> list[Array]:
    """The states of each variable of a discrete model that are possible before any evidence.

    With no evidence, one pass from the parents down reaches arc consistency, so this needs no index.
    """
    possible: list[Array] = []
    for v, parents in enumerate(model.parents):
        if v in model.zeros:
            rows = model.tables[v][np.ix_(*[possible[u] for u in parents])]
            possible.append(np.flatnonzero(rows.reshape(-1, model.sizes[v]).any(axis=0)))
        else:
            possible.append(np.arange(model.sizes[v]))
    return possible


def reduced_domains(model: Model, findings: Findings, work: float) -> Domains:
    """The domains for a query that would cost `work` microseconds without propagation."""
    index = model.arc_consistency
    found = index.domains(findings, work) if isinstance(index, ArcConsistency) and not model.laws else None
    return found or Domains.observed(findings)
