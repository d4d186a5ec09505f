"""Memoise elimination steps across cases.

An early step depends on only a few observations, so the cases fall into a few groups that agree on them. The step is
computed once for each group.
"""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from expert.bayes.exact.contraction import CASE_AXIS, suited
from expert.bayes.exact.elimination import EliminationPlan
from expert.bayes.model.model import Array

_MOST_GROUPS = 0.6  # as a share of the cases
_LARGEST = 2**21  # cells in the tables of one step
_ROOM = 2**24  # cells in all the tables that are kept
_SPARSEST = 16  # keys a row, up to which a table of the keys is quicker than sorting them


class GroupedTable(NamedTuple):
    """A table with a column for each group of cases, and each case's group; or one table for all cases."""

    table: Array
    kinds: Array | None = None

    def of(self, cases: slice | Array) -> Array:
        return self.table if self.kinds is None else self.table.take(self.kinds[cases], axis=-1)


def memoise(
    plan: EliminationPlan, factors: Sequence[GroupedTable], wanted: Collection[int], count: int
) -> tuple[EliminationPlan, list[GroupedTable]]:
    """Run the steps that can be done once a group, and return the remaining plan with its input tables."""
    done, rest, room = dict(enumerate(factors)), {}, _ROOM
    for k, step in enumerate(plan.steps, len(factors)):
        found = None
        last = k == len(plan.labels) - 1  # a plan's result must stay its last table
        if room > 0 and not last and step.variable not in wanted and all(j in done for j in step.inputs):
            labels = [plan.labels[j] for j in step.inputs]
            found = _once_a_group(labels, [done[j] for j in step.inputs], plan.labels[k], count)
        if found is None:
            rest[k] = step
        else:
            used = [(j, done.pop(j)) for j in step.inputs]
            room += sum([shared.table.size for j, shared in used if j >= len(factors)]) - found.table.size
            done[k] = found
    numbers = {k: number for number, k in enumerate([*done, *rest])}
    steps = [step._replace(inputs=[numbers[j] for j in step.inputs]) for step in rest.values()]
    labels, totals = [plan.labels[k] for k in numbers], [numbers[k] for k in plan.totals]
    return EliminationPlan(steps, labels, plan.letters, totals, plan.cells), list(done.values())


def _once_a_group(labels: Sequence[str], inputs: Sequence[GroupedTable], out: str, count: int) -> GroupedTable | None:
    """The result of a step for each group; None if there are too many groups or the tables are too large."""
    sizes: dict[str, int] = {}
    for label, shared in zip(labels, inputs, strict=True):
        sizes.update(zip(label, shared.table.shape, strict=True))
    varying = [shared.kinds for shared in inputs if shared.kinds is not None]
    first, kinds = None, varying[0] if varying else None
    if len(varying) > 1:
        first, kinds = distinct(varying, count)
        sizes[CASE_AXIS] = len(first)
    held = sum([math.prod(map(sizes.__getitem__, label)) for label in (out, *labels)])
    if varying and (sizes[CASE_AXIS] > _MOST_GROUPS * count or held > _LARGEST):
        return None
    arrays = [shared.table if first is None else shared.of(first) for shared in inputs]
    table = suited(math.prod(sizes.values()))(labels, arrays, out)
    return GroupedTable(np.asarray(table, order="C"), kinds)  # otherwise `take` would copy all of it each time


def distinct(columns: Iterable[Array], count: int) -> tuple[Array, Array]:
    """Group equal rows, given columns of small natural numbers: one row of each group, and each row's group."""
    key, bound = np.zeros(count, np.int64), 1
    for column in columns:
        size = int(column.max(initial=0)) + 1
        if bound * size >= 2**62:
            key, bound = np.unique(key, return_inverse=True)[1], count
        key, bound = key * size + column, bound * size
    if bound <= _SPARSEST * count:
        numbers = np.zeros(bound, np.intp)
        numbers[key] = 1
        kinds = np.flatnonzero(numbers)
        numbers[kinds] = np.arange(len(kinds))
        copies = numbers.take(key)
    else:
        kinds, copies = np.unique(key, return_inverse=True)
    first = np.empty(len(kinds), np.intp)
    first[copies] = np.arange(count)
    return first, copies
