"""Blocked Gibbs sampling, on many chains at once.

Variables that share a table with zeros cannot move one at a time, so they form a block that is drawn jointly given its
Markov blanket. Every possible world can then reach every other. Near-zeros form blocks too, where that is affordable.
"""

import math
from collections.abc import Collection, Sequence

import numpy as np

from expert.bayes import limits
from expert.bayes.exact.inference import factors_for
from expert.bayes.model.evidence import Findings, ZeroProbability
from expert.bayes.model.graph import groups
from expert.bayes.model.model import Array, Factor, Model
from expert.bayes.sampling.forward import BlockSampler, draw
from expert.bayes.sampling.worlds import Worlds
from expert.model.diagnostics import InputError, LimitError

_CHAINS = 400
_FIRST_BURN_IN, _LAST_BURN_IN = 50, 800  # sweeps; the burn-in doubles until the chains agree
_TIGHT = (0.05, 1e-3, 1e-6, 0.0)  # a table ties its variables if its least entry over its greatest is at most this
# One chain's blocks may have tables of _MOST_CELLS in all, and _CHEAP_BLOCK more cells for each variable.
_CHEAP_BLOCK = 50
_MOST_CELLS = 20_000
_MOST_DISAGREEMENT = 0.15  # the share of a variable's variance that may lie between the chains


def _blocks(factors: Sequence[Factor], chains: int) -> list[BlockSampler]:
    touching: dict[int, list[int]] = {}
    for k, (scope, table) in enumerate(factors):
        if not table.any():
            raise ZeroProbability
        for v in scope:
            touching.setdefault(v, []).append(k)
    tried: list[list[set[int]]] = []
    for tight in _TIGHT:
        ties = [scope for scope, table in factors if table.min() <= tight * table.max()]
        if (partition := groups([*((v,) for v in touching), *ties])) in tried:
            continue
        tried.append(partition)
        try:
            blocks = [
                BlockSampler(members, [factors[k] for k in sorted({k for v in members for k in touching[v]})], chains)
                for members in partition
            ]
        except limits.Intractable:
            continue
        if sum(block.plan.cells for block in blocks) <= _MOST_CELLS + _CHEAP_BLOCK * len(touching):
            return blocks
    message = "Gibbs sampling would be trapped: zeros in the tables tie too many variables together"
    raise LimitError(message, hint=limits.TRY_THE_DEFAULT)


def sample_chains(
    model: Model, targets: Collection[int], findings: Findings, count: int, rng: np.random.Generator
) -> Worlds:
    """Chains run over the evidence's ancestors; whatever lies below them is then drawn directly."""
    above = model.ancestors(findings.variables())
    below = sorted(model.ancestors(targets) - above)
    wanted = {*targets, *(u for v in below for u in model.parents[v])} & above
    for v in wanted:
        if not model.sizes[v] and v not in findings.numbers:
            message = f"Gibbs sampling cannot draw the continuous variable {model.variables[v].name} above the evidence"
            raise InputError(message, hint=limits.TRY_THE_DEFAULT)
    chains = min(_CHAINS, max(count, 50))
    sweeps = math.ceil(count / chains)
    columns = _run(model, _blocks(factors_for(model, above, findings), chains), wanted, sweeps, chains, rng)
    known = {**findings.states, **findings.numbers}
    columns |= {v: np.full(sweeps * chains, known[v]) for v in wanted if v in known}
    for v in below:
        columns[v] = draw(model, v, columns, sweeps * chains, rng)
    return Worlds({v: columns[v] for v in targets}, np.full(sweeps * chains, 1 / (sweeps * chains)), "gibbs", chains)


def _run(
    model: Model, blocks: Sequence[BlockSampler], wanted: set[int], sweeps: int, chains: int, rng: np.random.Generator
) -> dict[int, Array]:
    # Tables between blocks have no zeros, so any start will do, and a scattered one shows up chains that stick.
    free = [v for block in blocks for step in block.plan.steps if (v := step.variable) is not None]
    state = {v: rng.integers(model.sizes[v], size=chains) for v in free}

    def advance(count: int, recorded: Collection[int]) -> dict[int, Array]:
        records = {v: np.empty((count, chains), np.min_scalar_type(model.sizes[v])) for v in recorded}
        for sweep in range(count):
            for block in blocks:
                block.redraw(state, rng)
            for v, record in records.items():
                record[sweep] = state[v]
        return records

    burn_in = _FIRST_BURN_IN
    while not all(map(_mixed, advance(burn_in, free).values())):
        burn_in *= 2
        if burn_in > _LAST_BURN_IN:
            message = "the chains of Gibbs sampling do not agree, so their average cannot be trusted"
            raise LimitError(message, hint=limits.TRY_THE_DEFAULT)
    return {v: record.ravel() for v, record in advance(sweeps, wanted.intersection(free)).items()}


def _mixed(record: Array) -> bool:
    """Whether the chains differ little from each other beside how much each one moves, as Gelman and Rubin test."""
    usual = record == np.bincount(record.ravel()).argmax()
    return bool(usual.mean(axis=0).var() <= _MOST_DISAGREEMENT * usual.var() + 1 / record.shape[1])
