"""Factors for many cases or sampling chains at once, each with its own observed states."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from expert.bayes.exact.elimination import CASES
from expert.bayes.model.model import Array, Columns, Scope


class CaseFactor(NamedTuple):
    """A table whose observed axes are flattened into a last one, from which each case takes its own column."""

    scope: Scope
    table: Array
    observed: Scope = ()
    shape: Scope = ()  # the sizes of the observed axes

    def column_numbers(self, columns: Columns) -> Array | None:
        """The column of the table that each case takes; None if the table is the same for all."""
        if not self.observed:
            return None
        flat: Array = columns[self.observed[0]]
        for v, size in zip(self.observed[1:], self.shape[1:], strict=True):
            flat = flat * size + columns[v]
        return flat

    def gather(self, columns: Columns) -> Array:
        """The table with one column for each case."""
        numbers = self.column_numbers(columns)
        return self.table if numbers is None else self.table.take(numbers, axis=-1)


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
