"""The most probable explanation (MPE), and its marginal form (MAP) in which other variables are summed out."""

import heapq
import math
from collections.abc import Sequence

import numpy as np

from expert.bayes import limits
from expert.bayes.exact.contraction import Contract, contract_logs, logarithm, maximise_logs
from expert.bayes.exact.elimination import (
    EliminationPlan,
    EliminationStep,
    arrange,
    forward,
    plan_for,
    sizes_in,
    trace_back,
)
from expert.bayes.exact.inference import factors_for
from expert.bayes.exact.ordering import EliminationOrder, find_order
from expert.bayes.model.evidence import Findings, ZeroProbability
from expert.bayes.model.model import Array, Factor, Model
from expert.model.diagnostics import LimitError

_CELLS_A_STEP = 1000  # what a step costs beyond its arithmetic


def most_probable(model: Model, targets: Sequence[int], findings: Findings) -> tuple[dict[int, int], float]:
    """The states of the unobserved discrete targets, and their probability together."""
    variables = model.ancestors([*targets, *findings.variables()])
    factors = factors_for(model, variables, findings) + [((v,), np.ones(model.sizes[v])) for v in targets]
    logs, free = [logarithm(table) for _, table in factors], plan_for(factors)
    total = _value(free, _maximise(free, logs, set()))
    if total == -math.inf:
        raise ZeroProbability
    chosen = _with_determined(model, variables, set(targets), findings)
    ordered = _sums_first(factors, chosen)
    if ordered is None:
        if found := _search(free, logs, targets, chosen):
            return found[0], math.exp(found[1] - total)
        raise LimitError("finding the most probable explanation would take too long", hint="Ask about fewer variables.")
    tables = _maximise(ordered, logs, chosen)
    states = trace_back(ordered, tables, lambda weights: weights.argmax(axis=0), 1)
    return {v: int(states[v][0]) for v in targets}, math.exp(_value(ordered, tables) - total)


def _with_determined(model: Model, variables: set[int], chosen: set[int], findings: Findings) -> set[int]:
    """Add the deterministic functions of the chosen variables. Maximising over them gives the same result, and keeps
    the tables of a wide formula small.
    """
    for v in sorted(variables & model.zeros.keys() - findings.states.keys()):
        if (
            all(u in chosen or u in findings.states for u in model.parents[v])
            and model.tables[v].max(axis=-1).min() == 1
        ):
            chosen.add(v)
    return chosen


def _maximise(plan: EliminationPlan, logs: Sequence[Array], chosen: set[int]) -> list[Array]:
    def method(step: EliminationStep) -> Contract:
        return maximise_logs if step.variable in chosen else contract_logs

    return forward(plan, logs, method)


def _value(plan: EliminationPlan, tables: Sequence[Array]) -> float:
    return sum(float(tables[k]) for k in plan.totals)


def _sums_first(factors: Sequence[Factor], chosen: set[int]) -> EliminationPlan | None:
    """A plan that sums the other variables out before it maximises; None if that would pass the limit."""
    scopes = [scope for scope, _ in factors]
    sizes = sizes_in(scopes, [table.shape for _, table in factors])
    sums = find_order(scopes, sizes, chosen, limits.MAX_CELLS)
    left = [chosen.intersection(scope) for scope in (*scopes, *(near for _, near in sums.steps))]
    maxima = find_order(left, {v: sizes[v] for v in chosen}, (), limits.MAX_CELLS)
    order = EliminationOrder(sums.steps + maxima.steps, sums.cells + maxima.cells)
    return arrange(scopes, sizes, order) if order.cells <= limits.MAX_CELLS else None


def _search(
    plan: EliminationPlan, logs: list[Array], targets: Sequence[int], chosen: set[int]
) -> tuple[dict[int, int], float] | None:
    """Best-first branch and bound, for when summing first would pass the limit. None if this takes too long too.

    Maximising inside a sum overestimates, so any elimination order gives an upper bound. The last factors are one for
    each target, and are used to fix its state.
    """
    first = len(logs) - len(targets)
    fixes = [logarithm(np.eye(len(flat))) for flat in logs[first:]]
    heap: list[tuple[float, int, tuple[int, ...]]] = [(0.0, 0, ())]
    budget: float = limits.MAX_SEARCH_CELLS
    while budget > 0:
        bound, _, states = heapq.heappop(heap)
        if len(states) == len(targets):
            return dict(zip(targets, states, strict=True)), -bound
        for state in range(len(fixes[len(states)])):
            tried = (*states, state)
            fixed = [*logs[:first], *(fixes[k][s] for k, s in enumerate(tried)), *logs[first + len(tried) :]]
            heapq.heappush(heap, (-round(_value(plan, _maximise(plan, fixed, chosen)), 12), -len(tried), tried))
            budget -= plan.cells + _CELLS_A_STEP * len(plan.steps)
    return None
