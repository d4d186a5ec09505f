"""Bucket elimination, as a plan that is made from the factors' scopes and then run on their tables.

`forward` runs the plan and gives one posterior. `backward` then sends messages the other way, as in a junction tree,
and gives every variable's marginal. Plans are cached, since queries of one shape recur.
"""

import bisect
import math
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from expert.bayes import limits
from expert.bayes.exact.contraction import (
    CASE_AXIS,
    LETTERS,
    Contract,
    contract_logs,
    contract_small,
    logarithm,
    suited,
)
from expert.bayes.exact.ordering import EliminationOrder, find_order, frontal, smallest_first
from expert.bayes.model.model import Array, Factor, Scope

CASES = -1  # in a scope, the axis of cases. It comes last and is never summed out
TINY = 1e-200  # above this total, terms lost to underflow cannot show in an answer
_SMALL = 1200  # up to this many cells, tables are multiplied several at a time rather than in pairs
_MOST_OPERANDS = 4
_CASES_A_RUN = 32  # in a batch, this many cases cost about as much as one case's forward and backward passes
_CANDIDATES = 5  # the smallest tables of a bucket, among which the next pair is sought
_MOST_REMEMBERED = 300  # factors in a plan that is cached
_HELD_AT_ONCE = 4  # how many of the largest tables may be in memory together, counting NumPy's copies
_GONE = np.empty(0)


class EliminationStep(NamedTuple):
    """Multiply some tables and sum a variable out; the result is the next table."""

    inputs: list[int]
    variable: int | None  # None in a step that only multiplies
    contract: Contract


class EliminationPlan(NamedTuple):
    """The steps of an elimination, over numbered tables: first the factors, then each step's result.

    `labels` has each table's axes as `einsum` letters. The last table is over the kept variables.
    """

    steps: list[EliminationStep]
    labels: list[str]
    letters: dict[int, str]  # variables that share a table have different letters
    totals: list[int]  # the sums of the parts that have no kept variable
    cells: float


def plan_for(factors: Sequence[Factor], keep: Scope = (), budget: float | None = None) -> EliminationPlan:
    scopes, shapes = tuple([scope for scope, _ in factors]), tuple([array.shape for _, array in factors])
    return plan(scopes, shapes, keep, 1, budget)


def plan(
    scopes: tuple[Scope, ...], shapes: tuple[Scope, ...], keep: Scope, cases: int = 1, budget: float | None = None
) -> EliminationPlan:
    """Plan the elimination of all but `keep`. Raises Intractable if the tables of one case would pass the limit.

    A caller that has another method gives a `budget` of cells. Then only the quickest ordering heuristic is tried.
    """
    make = _plan if len(scopes) <= _MOST_REMEMBERED else _plan.__wrapped__
    return make(scopes, shapes, keep, cases, min(budget or math.inf, limits.MAX_CELLS), budget is None)


@lru_cache(maxsize=128)
def _plan(
    scopes: tuple[Scope, ...], shapes: tuple[Scope, ...], keep: Scope, cases: int, limit: float, search: bool
) -> EliminationPlan:
    sizes = sizes_in(scopes, shapes)
    plain = scopes if sizes.pop(CASES, None) is None else [[v for v in scope if v != CASES] for scope in scopes]
    repeats = max(cases / _CASES_A_RUN, 0.5)
    order = find_order(plain, sizes, keep, limit, repeats) if search else smallest_first(plain, sizes, keep, limit)
    if order.cells + math.prod([sizes[v] for v in keep]) > limit:
        raise limits.Intractable.too_large()
    return arrange(scopes, sizes, order, keep, cases)


def frontal_plan(factors: Sequence[Factor], keep: Scope) -> EliminationPlan:
    """A plan that may pass the limit in total, for a caller that frees each table once it is used."""
    scopes = [scope for scope, _ in factors]
    sizes = sizes_in(scopes, [array.shape for _, array in factors])
    order = frontal(scopes, sizes, keep, limits.MAX_SWEEP_CELLS)
    cliques = [math.prod([sizes[u] for u in (v, *near)]) for v, near in order.steps]
    if not cliques or max(cliques) * _HELD_AT_ONCE > limits.MAX_CELLS:
        raise limits.Intractable.too_large()
    return arrange(scopes, sizes, order, keep)


def sizes_in(scopes: Sequence[Scope], shapes: Sequence[Scope]) -> dict[int, int]:
    return dict(zip([v for scope in scopes for v in scope], [n for shape in shapes for n in shape], strict=True))


def arrange(
    scopes: Sequence[Scope], sizes: dict[int, int], order: EliminationOrder, keep: Scope = (), cases: int = 1
) -> EliminationPlan:
    """Sort the factors into a bucket for each variable of the order, and make each bucket a step."""
    letters = dict(zip(keep, LETTERS, strict=False))
    letters[CASES] = CASE_AXIS
    letter, size, count = letters.__getitem__, sizes.__getitem__, len(order.steps)
    turns = dict.fromkeys(keep, count)
    turns[CASES] = count + 1
    outs = []
    for v, near in reversed(order.steps):
        outs.append("".join(sorted(map(letter, near))))
        letters[v] = LETTERS.lstrip(outs[-1])[0]  # the first letter that none of its neighbours has
        turns[v] = count - len(outs)
    turn = turns.__getitem__
    labels = ["".join(map(letter, scope)) for scope in scopes]
    buckets: list[list[int]] = [[] for _ in range(count + 2)]
    for k, scope in enumerate(scopes):
        buckets[min(map(turn, scope)) if scope else -1].append(k)
    plan = EliminationPlan([], labels, letters, buckets[-1], order.cells)

    def add(bucket: list[int], variable: int | None, out: str, clique: Scope) -> None:
        cells = math.prod(map(size, clique))
        if cases > 1 and any(CASE_AXIS in labels[k] for k in bucket):
            out, cells = out + CASE_AXIS, cells * cases
        if cells > _SMALL and len(bucket) > 2:
            bucket = _paired_down(plan, bucket, {letters[v]: sizes[v] for v in clique} | {CASE_AXIS: cases})
        elif len(bucket) > _MOST_OPERANDS:
            bucket = _grouped_down(plan, bucket)
        plan.steps.append(EliminationStep(bucket, variable, suited(cells)))
        labels.append(out)

    for (v, near), bucket in zip(order.steps, buckets, strict=False):
        add(bucket, v, outs.pop(), (v, *near))
        buckets[min(map(turn, near)) if near else -1].append(len(labels) - 1)
    if keep:
        add(buckets[count], None, LETTERS[: len(keep)], keep)
    return plan


def _grouped_down(plan: EliminationPlan, bucket: list[int]) -> list[int]:
    """Multiply the small tables of a full bucket a few at a time, which keeps the backward pass linear."""
    rest = sorted(bucket, key=lambda k: -len(plan.labels[k]))
    while len(rest) > _MOST_OPERANDS:
        rest[-_MOST_OPERANDS:] = [_multiply(plan, rest[-_MOST_OPERANDS:], contract_small)]
    return rest


def _multiply(plan: EliminationPlan, inputs: list[int], method: Contract) -> int:
    plan.steps.append(EliminationStep(inputs, None, method))
    plan.labels.append("".join(sorted({c for k in inputs for c in plan.labels[k]})))
    return len(plan.labels) - 1


def _paired_down(plan: EliminationPlan, bucket: list[int], sizes: dict[str, int]) -> list[int]:
    """Multiply large tables in pairs until two are left, always the pair with the smallest product."""

    def cells(*tables: int) -> int:
        return math.prod([sizes[c] for c in {c for k in tables for c in plan.labels[k]}])

    rest = sorted(bucket, key=lambda k: (-cells(k), plan.labels[k]))
    while len(rest) > 2:
        last = range(max(len(rest) - _CANDIDATES, 0), len(rest))
        size, i, j = min((cells(rest[i], rest[j]), i, j) for i, j in combinations(last, 2))
        product = _multiply(plan, [rest.pop(j), rest.pop(i)], suited(size))
        bisect.insort(rest, product, key=lambda k: -cells(k))
    return rest


def forward(
    plan: EliminationPlan,
    arrays: Sequence[Array],
    method: Callable[[EliminationStep], Contract] | None = None,
    one_way: bool = False,
) -> list[Array]:
    """Run the plan and return all its tables. `method` overrides each step's arithmetic, as for max-product.

    If no backward pass will follow, `one_way` frees each table once it is used.
    """
    tables, labels = list(arrays), plan.labels
    label, table = labels.__getitem__, tables.__getitem__
    for step in plan.steps:
        inputs, run = step.inputs, method(step) if method else step.contract
        tables.append(run([*map(label, inputs)], [*map(table, inputs)], labels[len(tables)]))
        if one_way:
            for k in inputs:
                tables[k] = _GONE
    return tables


def forward_logs(plan: EliminationPlan, arrays: Sequence[Array], one_way: bool = False) -> list[Array]:
    return forward(plan, [logarithm(array) for array in arrays], lambda _: contract_logs, one_way)


class BackwardPass(NamedTuple):
    """The unnormalised results of `backward`."""

    marginals: dict[int, Array]  # by variable
    outside: dict[int, tuple[str, Array]]  # by factor: the axes and the product of all other factors


def backward(
    plan: EliminationPlan,
    tables: Sequence[Array],
    wanted: Collection[int],
    logs: bool = False,
    factors: Iterable[int] = (),
) -> BackwardPass:
    """The distribute pass: marginals of the `wanted` variables, and the messages to some `factors`.

    It takes the tables of a plan that keeps no variable. Each table is sent the product of everything that did not go
    into it.
    """
    labels, steps, first = plan.labels, plan.steps, len(tables) - len(plan.steps)
    useful = set(factors)
    for k, (inputs, variable, _) in enumerate(steps, first):
        if variable in wanted or not useful.isdisjoint(inputs):
            useful.add(k)
    outside: dict[int, tuple[str, Array]] = {}
    marginals, nothing = {}, ("", np.array(0.0 if logs else 1.0))
    for k in sorted(useful, reverse=True):
        if k < first:
            break
        inputs, variable, run = steps[k - first]
        run = contract_logs if logs else run
        axes, array = outside.pop(k, nothing)
        names, arrays, smallest = [axes], [array], None
        for j in inputs:
            names.append(labels[j])
            arrays.append(tables[j])
        cases = CASE_AXIS if CASE_AXIS in axes or CASE_AXIS in labels[k] else ""
        for n, j in enumerate(inputs, 1):
            if j in useful:
                others, out = names[:n] + names[n + 1 :], labels[j]
                if cases or axes != labels[k] or len(inputs) == 1:
                    out = _among(out, "".join(others))
                outside[j] = out, run(others, arrays[:n] + arrays[n + 1 :], out)
                if smallest is None or tables[j].size < tables[smallest].size:
                    smallest = j
        if variable is not None and variable in wanted:
            if smallest is not None:  # a table times all that is outside it is as good as the whole bucket
                names, arrays = [labels[smallest], outside[smallest][0]], [tables[smallest], outside[smallest][1]]
            marginals[variable] = run(names, arrays, plan.letters[variable] + cases)
    return BackwardPass(marginals, outside)


@lru_cache(maxsize=4096)
def _among(axes: str, present: str) -> str:
    """The axes along which a product of tables over `present` varies."""
    return "".join([c for c in axes if c in present and c != CASE_AXIS]) + CASE_AXIS * (CASE_AXIS in present)


def trace_back(
    plan: EliminationPlan, logs: Sequence[Array], choose: Callable[[Array], Array], cases: int
) -> dict[int, Array]:
    """Decode a state for each variable in reverse order of elimination, as in the Viterbi algorithm.

    `choose` picks the states (by maximum, or at random) from log weights that have a column for each case.
    """
    chosen: dict[int, Array] = {}
    first, everyone = len(logs) - len(plan.steps), np.arange(cases)[None]
    context: dict[int, dict[str, Array]] = {}  # for each table, the states chosen for its axes
    for k in reversed(range(first, len(logs))):
        inputs, variable, _ = plan.steps[k - first]
        known = {**context.pop(k, {}), CASE_AXIS: everyone}
        if variable is not None:
            letter = plan.letters[variable]
            known[letter] = np.arange(logs[inputs[0]].shape[plan.labels[inputs[0]].index(letter)])[:, None]
            weights = sum((logs[j][tuple(known[c] for c in plan.labels[j])] for j in inputs), np.zeros(cases))
            known[letter] = chosen[variable] = choose(weights)
        context.update(dict.fromkeys(inputs, known))
    return chosen
