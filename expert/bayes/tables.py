"""Make and check one node's conditional probability table, from a whole array or from rows with conditions."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from expert.bayes.exact import inference
from expert.bayes.formulas import Formula, Intersection, State, as_formula, mentions, statement
from expert.bayes.limits import MAX_TABLE_CELLS
from expert.bayes.model.auxiliary import evaluate, linear_form, scope_of
from expert.bayes.model.evidence import Findings
from expert.bayes.model.model import YES_NO, Array, LinearLaw, Model, Scope, Variable, as_number, probability
from expert.bayes.nodes import Logistic, Node, Normal, Probit, Row, Table
from expert.model.diagnostics import InputError, Span
from expert.model.names import fold

TOLERANCE = 1e-6
_MOST_AXES = 30
_MISSING = -1


def check_size(name: str, shape: Sequence[int], span: Span | None, hint: str = "") -> None:
    if len(shape) > _MOST_AXES or math.prod(shape) > MAX_TABLE_CELLS:
        hint = hint or "Give it fewer parents, or make it a noisy-OR or a deterministic node."
        raise InputError(f"the table of {name} is too large: the limit is {MAX_TABLE_CELLS:,} numbers", span, hint)


def label(model: Model, name: str, scope: Scope, cell: Sequence[int] | Array) -> str:
    """A row's name, such as `P(effect | NOT cause)`."""
    given = [statement(model.variables[v].name, model.variables[v].states[k]) for v, k in zip(scope, cell, strict=True)]
    return f"P({name} | {', '.join(given)})" if given else f"P({name})"


def _discrete(model: Model, node: Node, scope: Scope) -> Scope:
    for v in scope:
        if model.variables[v].continuous:
            hint = "Use it inside NORMAL, LOGISTIC or PROBIT, or compare it in a deterministic node."
            raise InputError(f"{model.variables[v].name} is continuous, so it cannot select a row", node.span, hint)
    return scope


def add_table(model: Model, node: Node, table: Table) -> int:
    states = tuple(table.states)
    if not states or len(set(states)) < len(states):
        raise InputError(f"{node.name} needs one or more states, each named once", node.span)
    scope = _discrete(model, node, tuple(model.names.find(name, node.span) for name in table.parents))
    if len(set(scope)) < len(scope):
        raise InputError(f"{node.name} has the same parent twice", node.span)
    shape = (*model.shape(scope), len(states))
    check_size(node.name, shape, node.span)
    try:
        values = np.asarray(table.values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"the table of {node.name} is not an array of numbers", node.span) from None
    if values.size != math.prod(shape) or (
        values.ndim > 1 and values.shape not in (shape, (values.size // shape[-1], shape[-1]))
    ):
        found, wanted = (" x ".join(map(str, sizes)) for sizes in (values.shape or (1,), shape))
        hint = "It needs a number for each state, for each combination of its parents' states."
        raise InputError(f"the table of {node.name} has {found} numbers, not {wanted}", node.span, hint)
    values = _normalised(model, node, scope, values.reshape(shape), table.rounded)
    return model.add(Variable(node.name, states), scope, values)


def _normalised(model: Model, node: Node, scope: Scope, values: Array, rounded: bool) -> Array:
    wrong = ~((values >= 0) & (values <= 1 + TOLERANCE))
    if wrong.any():
        cell = np.argwhere(wrong)[0]
        probability(values[tuple(cell)], f"a number in {label(model, node.name, scope, cell[:-1])}", node.span)
    sums = values.sum(axis=-1)
    wrong = abs(sums - 1) > TOLERANCE
    if wrong.any() and rounded:
        wrong &= abs(sums - 1) > _rounding(values)
    if wrong.any():
        cell = np.argwhere(wrong)[0]
        raise bad_sum(label(model, node.name, scope, cell), sums[tuple(cell)], node.span)
    return np.asarray(values / sums[..., None])


def _rounding(values: Array) -> Array:
    """For each row, how far from 1 its sum may be because its numbers were rounded to the digits they show."""
    slack = np.full(values.shape[:-1], 1e-4)
    for digits in (5, 4, 3, 2):
        short = (abs(values.round(digits) - values) < 1e-7).all(axis=-1)
        slack = np.where(short, np.clip(values.shape[-1] * 0.499 * 10.0**-digits, 1e-4, 0.05), slack)
    return slack


def bad_sum(what: str, total: float, span: Span | None) -> InputError:
    return InputError(f"{what} sums to {total:.7g}, not 1", span, "Correct a number, or write fractions such as 1/3.")


def condition(row: Row) -> Formula:
    return Intersection() if row.given is None else as_formula(row.given)


def add_rows(model: Model, node: Node, rows: Sequence[Row]) -> int:
    if not rows:
        raise InputError(f"{node.name} has no rows", node.span)
    kinds = {type(row.chances) if isinstance(row.chances, Normal | Logistic | Probit) else None for row in rows}
    if len(kinds) > 1:
        hint = "Make them all probabilities, all NORMAL, all LOGISTIC or all PROBIT."
        raise InputError(f"the rows of {node.name} are of different kinds", rows[-1].span or node.span, hint)
    conditions = [condition(row) for row in rows]
    scope = _discrete(model, node, scope_of(model, *conditions))
    check_size(node.name, model.shape(scope), node.span)
    owners, marginal = _owners(model, node, scope, rows, conditions)
    if marginal is None or kinds != {None} or np.count_nonzero(owners == _MISSING) > 1:
        _require_complete(model, node, scope, owners, rows)
    if kinds != {None}:
        if marginal is not None:
            raise InputError(f"P({node.name}) overlaps its other rows", rows[marginal].span, "Give it OTHERWISE.")
        return _add_linear(model, node, scope, rows, owners)
    states, chances = _distributions(node, rows)
    check_size(node.name, (*owners.shape, len(states)), node.span)
    table = np.array(chances[owners])
    if marginal is not None:
        _solve(model, node.name, scope, table, owners == _MISSING, chances[marginal], rows[marginal].span or node.span)
    return model.add(Variable(node.name, states), scope, table)


def _owners(
    model: Model, node: Node, scope: Scope, rows: Sequence[Row], conditions: Sequence[Formula]
) -> tuple[Array, int | None]:
    """The number of the row that covers each combination of the parents' states, and of the marginal's row."""
    owners, grid = np.full(model.shape(scope), _MISSING), model.grid(scope)
    special: dict[str, int] = {}
    for k, (row, given) in enumerate(zip(rows, conditions, strict=True)):
        if row.given is None or (scope and next(mentions(given), None) is None):
            what = f"P({node.name} | OTHERWISE)" if row.given is None else f"P({node.name})"
            if special.setdefault(what, k) != k:
                raise InputError(f"{what} is given twice", row.span or node.span, "Remove one of them.")
            continue
        covered = np.broadcast_to(evaluate(model, given, grid), owners.shape)
        clash = covered & (owners != _MISSING)
        if clash.any():
            cell = np.argwhere(clash)[0]
            other = rows[owners[tuple(cell)]].span
            hint = f"The other is on line {other.line}. " if other else ""
            message = f"rows overlap: {label(model, node.name, scope, cell)} is given twice"
            raise InputError(message, row.span or node.span, f"{hint}Narrow one of them, or use OTHERWISE.")
        owners[covered] = k
    owners[owners == _MISSING] = special.get(f"P({node.name} | OTHERWISE)", _MISSING)
    return owners, special.get(f"P({node.name})")


def _require_complete(model: Model, node: Node, scope: Scope, owners: Array, rows: Sequence[Row]) -> None:
    missing = np.argwhere(owners == _MISSING)
    if len(missing):
        more = f", and {len(missing) - 1} more" if len(missing) > 1 else ""
        message = f"a row is missing: {label(model, node.name, scope, missing[0])}{more}"
        raise InputError(message, node.span or rows[0].span, f"Add it, or add P({node.name} | OTHERWISE).")


def _distributions(node: Node, rows: Sequence[Row]) -> tuple[tuple[State, ...], Array]:
    """The states that the rows name, and each row's probabilities for them. A state left out has 0."""
    spelled: dict[State, State] = {}
    found: list[dict[State, float]] = []
    for row in rows:
        what, span = f"P({node.name})", row.span or node.span
        if isinstance(row.chances, Mapping):
            chances = {
                spelled.setdefault(fold(state) if isinstance(state, str) else state, state): probability(p, what, span)
                for state, p in row.chances.items()
            }
            if abs(sum(chances.values()) - 1) > TOLERANCE:
                given = str(condition(row)) if row.given is not None else "OTHERWISE"
                raise bad_sum(f"P({node.name} | {given})" if given else what, sum(chances.values()), span)
        else:
            p = probability(row.chances, what, span)
            chances = {True: p, False: 1 - p}
        found.append(chances)
    states = tuple({state: None for chances in found for state in chances})
    if any(isinstance(state, bool) for chances in found for state in chances):
        if not all(isinstance(state, bool) for state in states):
            hint = "Give every row a probability for each state."
            raise InputError(f"{node.name} is yes/no in one row and has named states in another", node.span, hint)
        states = YES_NO
    table = np.array([[chances.get(state, 0.0) for state in states] for chances in found])
    return states, table / table.sum(axis=1, keepdims=True)


def _solve(
    model: Model, name: str, scope: Scope, table: Array, hole: Array, marginal: Array, span: Span | None
) -> None:
    """Fill the missing row so that the variable has the stated marginal; with none missing, check that it has."""
    weights = inference.joint(model, scope, Findings({}, {}, {}).completed(model))
    rest, share = marginal - weights[~hole] @ table[~hole], weights[hole].sum()
    if hole.any() and share == 0:
        row = label(model, name, scope, np.argwhere(hole)[0])
        raise InputError(f"{row} cannot be solved from P({name}), since its condition never holds", span, "Add it.")
    if rest.min() < -(1e-12 if hole.any() else TOLERANCE):
        low = marginal[0] - rest[0]
        reach = f"from {low:.6g} to {low + share:.6g}" if hole.any() else f"{low:.6g}"
        hint = f"They make it {reach}." if len(marginal) == 2 else ""
        raise InputError(f"P({name}) does not agree with the other rows of {name}", span, hint)
    if hole.any():
        rest[rest < share * 1e-12] = 0
        table[hole] = rest / rest.sum()


def _add_linear(model: Model, node: Node, switches: Scope, rows: Sequence[Row], owners: Array) -> int:
    forms, deviations = zip(*(_linear_row(model, node, row) for row in rows), strict=True)
    inputs = tuple({v: None for form in forms for v in form if v is not None})
    weights = np.array(
        [[form[None], *(form.get(v, 0.0) for v in inputs), sd] for form, sd in zip(forms, deviations, strict=True)]
    )
    check_size(node.name, (*owners.shape, weights.shape[1]), node.span)
    first = rows[0].chances
    law = LinearLaw(
        "normal" if isinstance(first, Normal) else "logistic" if isinstance(first, Logistic) else "probit",
        switches,
        inputs,
        weights[owners],
    )
    variable = Variable(node.name, () if law.kind == "normal" else YES_NO)
    return model.add(variable, tuple(dict.fromkeys(switches + inputs)), law)


def _linear_row(model: Model, node: Node, row: Row) -> tuple[dict[int | None, float], float]:
    chances, span = row.chances, row.span or node.span
    assert isinstance(chances, Normal | Logistic | Probit)
    argument, deviation = (chances.mean, chances.deviation) if isinstance(chances, Normal) else (chances.argument, 1)
    form, sd = linear_form(model, argument), as_number(deviation)
    if form is None:
        hint = "Add up variables multiplied by numbers, as in 10 - 0.5 * harvest."
        raise InputError(f"{argument} is not linear, so it cannot define {node.name}", span, hint)
    if sd is None or sd <= 0:
        raise InputError(f"the standard deviation of {node.name} must be a number above 0", span)
    return form, sd
