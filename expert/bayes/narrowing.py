"""The states that evidence rules out through the zeros of the tables (generalised arc consistency).

In networks of physical or logical constraints this settles many variables, and leaves the others a few states.
"""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from expert.bayes import costs
from expert.bayes.evidence import Findings
from expert.bayes.model import Array, Factor, Model, Scope

_ALL = slice(None)
_MOST_ROUNDS = 5  # each carries the evidence one table further
_MOST_INDEXED = 2**21  # cells times axes. The largest tables are left out, which only narrows less
_WORD = 64
_HOPE = 0.5  # the most that narrowing is expected to save of a query's work


class Support(NamedTuple):
    """The states that may still be possible: one for a certain variable, a run of them for some others."""

    certain: Mapping[int, int]
    kept: Mapping[int, int | slice]

    @classmethod
    def observed(cls, findings: Findings) -> "Support":
        return cls(findings.states, findings.states)

    def cut(self, scope: Scope) -> tuple[Scope, tuple[int | slice, ...]]:
        """The uncertain part of a scope, and the index that cuts a table down to the support."""
        certain, kept = self
        return tuple([v for v in scope if v not in certain]), tuple([kept.get(v, _ALL) for v in scope])

    def within(self, scope: Scope, table: Array) -> Factor:
        uncertain, index = self.cut(scope)
        return uncertain, table[index]

    def in_runs(self) -> "Support":
        """The same, with a run of one state for each certain variable, so that its axes stay."""
        return Support({}, {**self.kept, **{v: slice(state, state + 1) for v, state in self.certain.items()}})

    def first(self, v: int) -> int:
        kept = self.kept.get(v, 0)
        return kept.start if isinstance(kept, slice) else kept


class _Constraints:
    """Each table's non-zero entries as bits, so that a round takes a few NumPy calls for the whole network.

    A slot is a state of a variable; a row, a slot in one table; a mask, the entries of a word that are in a row.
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
        self.cost = costs.NARROWING + costs.NARROWING_A_MASK * len(keys) + costs.NARROWING_A_VARIABLE * len(sizes)

    def _possible(self, observed: Array, findings: Findings) -> Array:
        """For each slot. `observed` has each variable's state, or -1."""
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

    def support(self, findings: Findings) -> tuple[Support, float]:
        """With the share of the unobserved variables' bits that it takes away."""
        observed = np.full(len(self._sizes), -1)
        known = [v for v in findings.states if v < len(observed)]  # a query's own links are not looked at
        observed[known] = [findings.states[v] for v in known]
        possible = self._possible(observed, findings)
        stops = np.maximum.reduceat(possible * (self._states + 1), self._starts)
        if not stops.all():  # the evidence is impossible, which the query finds for itself
            return Support.observed(findings), 0
        firsts = np.minimum.reduceat(np.where(possible, self._states, len(possible)), self._starts)
        widths = stops - firsts
        one, fewer = np.flatnonzero(widths == 1), np.flatnonzero((widths > 1) & (widths < self._sizes))
        certain = dict(zip(one.tolist(), firsts[one].tolist(), strict=True)) | findings.states
        runs = map(slice, firsts[fewer].tolist(), stops[fewer].tolist())
        support = Support(certain, certain | dict(zip(fewer.tolist(), runs, strict=True)))
        return support, 1 - np.log2(widths).sum() / max(self._logs.sum(where=observed < 0), 1)


class Narrower:
    """Narrows a discrete model's queries, once elimination has spent on it what indexing its zeros would cost."""

    def __init__(self, sizes: Sequence[int], tables: Iterable[Factor]) -> None:
        """Takes the tables that have zeros."""
        tables = sorted(tables, key=_bulk)
        self._sizes, self._tables = sizes, tables[: bisect_right([*accumulate(map(_bulk, tables))], _MOST_INDEXED)]
        self._constraints: _Constraints | None = None
        self._owed = sum(costs.INDEXING_A_TABLE + costs.INDEXING_A_CELL * table.size for _, table in self._tables)
        self._saving = _HOPE  # lately, taking the share of bits removed for the share of work saved

    def __reduce__(self) -> tuple[type["Narrower"], tuple[Sequence[int], list[Factor]]]:
        """A pickled network holds neither the index nor any trace of its queries."""
        return Narrower, (self._sizes, self._tables)

    def support(self, findings: Findings, work: float) -> Support | None:
        """None unless narrowing is likely to repay itself out of `work`, the cost of the query without it."""
        if not self._tables or work * _HOPE < costs.NARROWING:
            return None
        if self._constraints is None:
            if work < self._owed:
                self._owed -= work
                return None
            self._constraints = _Constraints(self._sizes, self._tables)
        if work * self._saving < self._constraints.cost:
            self._saving += (_HOPE - self._saving) / 200  # so that it is tried again, on other evidence
            return None
        support, share = self._constraints.support(findings)
        self._saving += (min(share, _HOPE) - self._saving) / 4
        return support


def _bulk(factor: Factor) -> int:
    return factor[1].size * factor[1].ndim


def narrowed(model: Model, findings: Findings, work: float) -> Support:
    """The support of a query that would cost `work` as it is."""
    found = model.narrower.support(findings, work) if model.narrower and not model.laws else None
    return found or Support.observed(findings)
