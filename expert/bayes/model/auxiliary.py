"""Add a formula or an expression to a model as a deterministic auxiliary variable.

A wide formula becomes a chain of small tables (parent divorcing), so that ordinary inference answers any question about
it.
"""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from expert.bayes.formulas import (
    Calculation,
    Compare,
    Complement,
    Connective,
    Formula,
    Intersection,
    Is,
    Term,
    Value,
    mentions,
    operands,
)
from expert.bayes.limits import MAX_TABLE_CELLS
from expert.bayes.model.model import (
    YES_NO,
    Array,
    Columns,
    ComputedLaw,
    LinearLaw,
    Model,
    Scope,
    Variable,
    as_number,
    exact_number,
)
from expert.model.diagnostics import InputError, Span
from expert.values import COMPARISONS, OPERATORS

_ONE_TABLE = 32  # a term over no more combinations than this is not worth splitting
# For columns of samples of continuous variables, which are binary floats and no one's decimals.
_ON_SAMPLES: dict[str, np.ufunc] = {
    **{"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "=": np.equal, "!=": np.not_equal},
    **{"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal},
}


def scope_of(model: Model, *terms: Term) -> Scope:
    return tuple({model.names.find(m.variable, m.span): None for term in terms for m in mentions(term)})


def evaluate(model: Model, term: Term, columns: Columns) -> Any:
    """A term's value in each world of the columns."""
    if isinstance(term, Is):
        v, state = model.resolve(term)
        return np.equal(columns[v], state)
    if isinstance(term, Value):
        v = model.names.find(term.variable, term.span)
        return _exact_numbers(model, v, columns[v], term.span)
    return _apply(term, [evaluate(model, part, columns) for part in operands(term)])


def _apply(term: Term, values: Sequence[object]) -> Any:
    if isinstance(term, Connective | Complement):
        truths = [np.asarray(value, bool) for value in values]
        if isinstance(term, Complement):
            return ~truths[0]
        join: np.ufunc = np.logical_and if isinstance(term, Intersection) else np.logical_or
        return reduce(join, truths, np.bool_(isinstance(term, Intersection)))
    if isinstance(term, Compare | Calculation):
        if term.operator not in _ON_SAMPLES:
            raise InputError(f"'{term.operator}' is not an operator", hint=f"Use one of {' '.join(_ON_SAMPLES)}.")
        try:
            return _compute(term, *values)
        except ArithmeticError:
            raise InputError(f"{term} is not always a number", hint="Look for a division by zero.") from None
    if isinstance(term, str) or as_number(term) is None:
        raise InputError(f"{term!r} is not a number or a formula", hint="Name a variable with Is(...) or Value(...).")
    return exact_number(term)


def _compute(term: Compare | Calculation, left: object, right: object) -> Any:
    """Apply an operator with the decimal arithmetic of rules, unless an operand is a column of samples."""
    if any(isinstance(side, np.ndarray) and side.dtype == float for side in (left, right)):
        with np.errstate(all="raise", under="ignore"):
            return _ON_SAMPLES[term.operator](np.asarray(left, float), np.asarray(right, float))
    operation = (COMPARISONS if isinstance(term, Compare) else OPERATORS)[term.operator]
    found = np.frompyfunc(operation, 2, 1)(np.asarray(left, object), np.asarray(right, object))
    return np.asarray(found, bool) if isinstance(term, Compare) else found


def _exact_numbers(model: Model, v: int, column: Any, span: Span | None = None) -> Any:
    """A variable's column as Python numbers. A continuous one's stays an array of floats, unless it was observed."""
    if model.sizes[v]:
        return model.variables[v].exact_numbers(span)[column]
    samples = np.asarray(column, float)
    return samples.item(0) if samples.size and (samples == samples.item(0)).all() else samples


def linear_form(model: Model, term: Term) -> dict[int | None, float] | None:
    """The slope of each variable, and under None the intercept; None if the expression is not linear."""
    if isinstance(term, Value):
        v = model.names.find(term.variable, term.span)
        model.numbers(v, 0, term.span)
        return {None: 0.0, v: 1.0}
    if not isinstance(term, Calculation):
        return None if isinstance(term, Formula) else {None: float(_apply(term, []))}
    left, right = linear_form(model, term.left), linear_form(model, term.right)
    if left is None or right is None:
        return None
    if term.operator in ("+", "-") or len(left) == len(right) == 1:
        return {v: float(_apply(term, [left.get(v, 0.0), right.get(v, 0.0)])) for v in left | right}
    if term.operator in ("*", "/") and len(right) == 1:
        return {v: float(_apply(term, [slope, right[None]])) for v, slope in left.items()}
    if term.operator == "*" and len(left) == 1:
        return {v: float(_apply(term, [left[None], slope])) for v, slope in right.items()}
    return None


def add_auxiliary(model: Model, term: Term) -> int:
    """Add a nameless variable that takes the term's value, and return it."""
    scope = scope_of(model, term)
    shape = model.shape(scope)
    if all(shape) and (len(scope) <= 1 or math.prod(shape) <= _ONE_TABLE):
        found = _tabulate(model, scope, evaluate(model, term, model.grid(scope)))
    elif isinstance(term, Connective | Complement) or all(shape):
        found = _chain(model, term)
    else:
        found = _step(model, term)
    if found is None:
        return model.add(Variable("", YES_NO if isinstance(term, Formula) else ()), scope, ComputedLaw(term))
    return found


def _chain(model: Model, term: Term) -> int | None:
    """Add a variable for each operand, and join them two at a time."""
    first, *rest = operands(term)
    last: int | None = add_auxiliary(model, first)
    if last is not None and isinstance(term, Complement):
        return _join(model, term, (last,))
    for operand in rest:
        last = None if last is None else _join(model, term, (last, add_auxiliary(model, operand)))
    return last


def _join(model: Model, term: Term, scope: Scope) -> int | None:
    if not 0 < math.prod(model.shape(scope)) <= MAX_TABLE_CELLS:
        return None
    return _tabulate(model, scope, _apply(term, [_exact_numbers(model, v, k) for v, k in model.grid(scope).items()]))


def _tabulate(model: Model, scope: Scope, values: object) -> int | None:
    cells: Array = np.broadcast_to(np.asarray(values, getattr(values, "dtype", object)), model.shape(scope))
    if cells.dtype == bool:
        return model.add(Variable("", YES_NO), scope, np.stack([cells, ~cells], axis=-1).astype(float))
    states = tuple(sorted(set(cells.ravel().tolist())))
    if cells.size * len(states) > MAX_TABLE_CELLS:
        return None
    places = {state: k for k, state in enumerate(states)}
    table = np.reshape([places[x] for x in cells.ravel().tolist()], (*cells.shape, 1)) == np.arange(len(states))
    return model.add(Variable("", states), scope, table.astype(float))


def _step(model: Model, term: Term) -> int | None:
    """A linear comparison of continuous variables, which the Gaussian method can integrate."""
    if isinstance(term, Is):
        model.resolve(term)  # raises, since a continuous variable has no states
    if not isinstance(term, Compare) or term.operator in ("=", "!="):
        return None
    rising = term.operator in (">", "<=")
    form = linear_form(model, Calculation("-", *((term.left, term.right) if rising else (term.right, term.left))))
    if form is None:
        return None
    inputs = tuple(v for v in form if v is not None)
    weights = np.array([form[None], *(form[v] for v in inputs), 0.0])
    strict = model.add(Variable("", YES_NO), inputs, LinearLaw("step", (), inputs, weights))
    return strict if term.operator in ("<", ">") else _join(model, Complement(term), (strict,))
