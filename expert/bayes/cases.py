"""Exact answers for many cases at once, with the cases along the last axis of the tables."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from expert.bayes import limits
from expert.bayes.elimination import CASES, TINY, Plan, backward, forward, forward_logs, plan
from expert.bayes.evidence import Findings, weigh
from expert.bayes.model import Array, Columns, Model, Scope
from expert.bayes.pruning import constraining, requisite
from expert.bayes.sharing import Shared, distinct, share
from expert.model.diagnostics import InputError

UNOBSERVED = -1
_CELLS_AT_A_TIME = 2**21
_FEWEST_AT_A_TIME = 128
_SHARING_AT_A_TIME = 2**13
_WORTH_SHARING = 10000  # cells a step, over all the cases
_WORTH_SORTING = 60  # cells a case, above which it pays to look for repeated cases


class CaseFactor(NamedTuple):
    """A table whose observed axes are flattened into a last one, from which each case takes its own column."""

    scope: Scope
    table: Array
    observed: Scope = ()
    shape: Scope = ()

    def shared(self, columns: Columns) -> Shared:
        if not self.observed:
            return Shared(self.table)
        flat = columns[self.observed[0]]
        for v, size in zip(self.observed[1:], self.shape[1:], strict=True):
            flat = flat * size + columns[v]
        return Shared(self.table, flat)

    def gather(self, columns: Columns) -> Array:
        return self.shared(columns).of(slice(None))


def case_factor(scope: Scope, table: Array, observed: Collection[int]) -> CaseFactor:
    free = [k for k, v in enumerate(scope) if v not in observed]
    fixed = [k for k, v in enumerate(scope) if v in observed]
    if not fixed:
        return CaseFactor(scope, table)
    moved = table.transpose(free + fixed)
    flat = np.ascontiguousarray(moved).reshape(*moved.shape[: len(free)], -1)
    return CaseFactor(
        (*(scope[k] for k in free), CASES), flat, tuple(scope[k] for k in fixed), moved.shape[len(free) :]
    )


class Cases:
    """Evidence for many cases. A variable that is not observed in every case has a likelihood in each."""

    def __init__(self, model: Model, arrays: Mapping[str, Array]) -> None:
        given = {model.names.find(name): np.asarray(array) for name, array in arrays.items()}
        lengths = {len(array) if array.ndim else None for array in given.values()} or {1}
        if len(lengths) > 1 or None in lengths or len(given) < len(arrays):
            raise InputError("the cases need one array for each variable, and the arrays must be equally long")
        self.model, self.count = model, lengths.pop() or 0
        self.observed: set[int] = set()
        self.columns: dict[int, Array] = {}  # a state for each case, or else a column of `palettes`
        self.palettes: dict[int, Array] = {}  # the likelihoods that occur, a column each
        self.numbers: dict[int, Array] = {}
        for v, array in given.items():
            self._read(v, array)

    def _read(self, v: int, array: Array) -> None:
        name, size = self.model.variables[v].name, self.model.sizes[v]
        if not size and array.ndim == 1 and array.dtype.kind in "fiu" and not np.isinf(array).any():
            self.numbers[v] = array.astype(float)
        elif size and array.ndim == 1 and array.dtype.kind in "iu" and array.max(initial=0) < size:
            least = array.min(initial=0)
            if least < UNOBSERVED:
                raise InputError(f"{least} is not the index of a state of {name}", hint="Unobserved is -1.")
            if least >= 0:
                self.observe(v, array)
            elif array.max() >= 0:
                self.columns[v] = array.astype(np.intp) % (size + 1)
                self.palettes[v] = np.hstack([np.eye(size), np.ones((size, 1))])
        elif array.shape[1:] == (size,) and array.dtype.kind in "fiub" and (np.isfinite(array) & (array >= 0)).all():
            greatest = array.max(axis=1)
            self.columns[v], self.palettes[v] = np.arange(self.count), array.T / np.where(greatest > 0, greatest, 1.0)
        else:
            wanted = (
                f"state indexes below {size}, or rows of {size} likelihoods" if size else "numbers, NaN if unobserved"
            )
            raise InputError(f"the cases of {name} must be an array of {wanted}")

    def observe(self, v: int, states: Array) -> None:
        self.observed.add(v)
        self.palettes.pop(v, None)
        self.columns[v] = states.astype(np.intp, copy=False)

    def factors(self, model: Model, tables: Iterable[int], likely: Collection[int]) -> list[CaseFactor]:
        """Some variables' tables, and the likelihoods of others."""
        found = [case_factor((*model.parents[v], v), model.tables[v], self.observed) for v in sorted(tables)]
        palettes = sorted((v, palette) for v, palette in self.palettes.items() if v in likely)
        return found + [CaseFactor((v, CASES), palette, (v,), palette.shape[1:]) for v, palette in palettes]

    def kinds(self) -> tuple[Array, Array]:
        """One case of each kind, and each case's kind."""
        ranks = [np.unique(x, return_inverse=True)[1] for x in self.numbers.values()]
        return distinct([*self.columns.values(), *ranks], self.count)

    def findings(self, case: int) -> Findings:
        found = Findings({}, {}, {})
        for v, column in self.columns.items():
            if v in self.observed:
                found.states[v] = int(column[case])
            else:
                weigh(found, v, self.model.variables[v], self.palettes[v][:, column[case]])
        found.numbers.update({v: float(x[case]) for v, x in self.numbers.items() if not math.isnan(x[case])})
        return found


def posteriors(model: Model, targets: Sequence[int], cases: Cases) -> tuple[dict[int, Array], Array]:
    """For each target a row of probabilities a case, and whether each case's evidence is possible."""
    observed, evidence = cases.observed, list(cases.columns)
    hidden = tuple(dict.fromkeys(v for v in targets if v not in observed))
    needed = requisite(model, hidden, observed, evidence) if hidden else set()
    found, possible = _solve(model, needed, needed, hidden, cases)
    suspects = [v for v in observed - needed if v in model.zeros and np.array(model.zeros[v])[cases.columns[v]].any()]
    doubtful = {v for v, palette in cases.palettes.items() if v not in needed and not palette.all()}
    possible &= _solve(model, constraining(model, [*suspects, *doubtful], observed), doubtful, (), cases)[1]
    rows = {v: found[v].T if v in found else np.eye(model.sizes[v])[cases.columns[v]] for v in targets}
    return rows if possible.all() else {v: table * possible[:, None] for v, table in rows.items()}, possible


def _solve(
    model: Model, tables: set[int], likely: set[int], targets: Scope, cases: Cases
) -> tuple[dict[int, Array], Array]:
    factors = cases.factors(model, tables, likely)
    scopes, shapes = tuple(f.scope for f in factors), tuple(f.table.shape for f in factors)
    steps = plan(scopes, shapes, targets if len(targets) == 1 else (), max(cases.count, 2))
    columns = {v: cases.columns[v] for factor in factors for v in factor.observed}
    count, copies = cases.count, None
    if steps.cells > _WORTH_SORTING:
        first, copies = distinct(columns.values(), count)
        columns, count = {v: column[first] for v, column in columns.items()}, len(first)
    found, possible = {v: np.empty((model.sizes[v], count)) for v in targets}, np.ones(count, bool)
    for start in range(0, count, _SHARING_AT_A_TIME):
        block = slice(start, start + _SHARING_AT_A_TIME)
        cells = {v: column[block] for v, column in columns.items()}
        answers = {v: table[:, block] for v, table in found.items()}
        _solve_block(steps, [factor.shared(cells) for factor in factors], answers, possible[block])
    return (found, possible) if copies is None else ({v: found[v][:, copies] for v in found}, possible[copies])


def _solve_block(whole: Plan, factors: Sequence[Shared], found: Mapping[int, Array], possible: Array) -> None:
    """Fill in `found` and `possible`. Only the cases that seem impossible are done again, in logarithms."""
    targets, count = tuple(found), len(possible)
    worthwhile = whole.cells * count > _WORTH_SHARING * len(whole.steps)
    short = share(whole, factors, targets, count) if worthwhile else (whole, factors)
    cases = np.arange(count)
    for (steps, inputs), logs in ((short, False), ((whole, factors), True)):
        run = _cases_at_a_time(steps)
        for start in range(0, len(cases), run):
            which = cases[start : start + run] if logs else slice(start, start + run)
            shares, possible[which] = _run(steps, [shared.of(which) for shared in inputs], targets, logs)
            for v, table in shares.items():
                found[v][:, which] = table
        cases = np.flatnonzero(~possible)


def _cases_at_a_time(steps: Plan) -> int:
    """Few enough that the tables stay near the processor's cache, yet enough to make each NumPy call worth it."""
    cells = steps.cells + len(steps.labels) + 1
    return int(max(_CELLS_AT_A_TIME / cells, min(_FEWEST_AT_A_TIME, limits.MAX_CELLS / cells), 1))


def _run(steps: Plan, arrays: Sequence[Array], targets: Scope, logs: bool) -> tuple[dict[int, Array], Array]:
    """Posteriors with a column a case, and the cases for which they hold. Without logs, others may underflow."""
    tables = forward_logs(steps, arrays) if logs else forward(steps, arrays, one_way=len(targets) <= 1)
    weights = {targets[0]: tables[-1]} if len(targets) == 1 else backward(steps, tables, targets, logs).marginals
    sound = np.array(True)
    for k in steps.totals:
        sound = sound & (tables[k] > (-math.inf if logs else TINY))
    for v, table in weights.items():
        table = table.reshape(len(table), -1)
        table = np.exp(table - table.max(axis=0).clip(-1e300)) if logs else table
        total = table.sum(axis=0)
        weights[v], sound = table / total.clip(TINY), sound & (total > TINY)
    return weights, sound
