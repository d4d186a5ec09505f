"""Turn an author's nodes into a `Model`: sort them parents first, check them, and make their tables."""

import graphlib
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from expert.bayes import tables
from expert.bayes.exact.arc_consistency import ArcConsistency
from expert.bayes.formulas import (
    Complement,
    Event,
    Formula,
    Intersection,
    Is,
    Quantity,
    State,
    Term,
    as_formula,
    mentions,
    statement,
)
from expert.bayes.model.auxiliary import add_auxiliary, scope_of
from expert.bayes.model.model import YES_NO, Array, Model, NameIndex, Variable, probability
from expert.bayes.nodes import Joint, Logistic, Node, NoisyOr, Normal, Probit, Row, Table
from expert.model.diagnostics import InputError, Span, suggest
from expert.model.names import fold


def expanded(parts: Iterable[Node | Joint]) -> tuple[Node, ...]:
    """The nodes, with each joint table replaced by one node for each of its variables."""
    return tuple(node for part in parts for node in (_chain_rule(part) if isinstance(part, Joint) else [part]))


def build(nodes: Sequence[Node]) -> Model:
    model = Model()
    for node, parents in _parents_first(nodes):
        v = _add(model, node)
        model.variables[v] = Variable(node.name, model.variables[v].states, parents)
        model.names.add(node.name, v, node.label)
    model.names.exact = {node.name: model.names.exact[node.name] for node in nodes}  # the author's order
    if not model.laws:
        model.arc_consistency = ArcConsistency(
            model.sizes, [((*model.parents[v], v), model.tables[v]) for v in model.zeros]
        )
    return model


def rows_of(node: Node) -> Sequence[Row]:
    definition = node.definition
    assert not isinstance(definition, Table | NoisyOr | Formula | Quantity)
    if isinstance(definition, list | tuple) and all(isinstance(row, Row) for row in definition):
        return definition
    return [Row({}, definition, node.span)]  # type: ignore[arg-type]  # anything else is refused as a probability


def causes_of(gate: NoisyOr) -> list[tuple[Formula, float]]:
    pairs: Iterable[tuple[Event, float]] = gate.causes.items() if isinstance(gate.causes, Mapping) else gate.causes
    return [(as_formula(cause), strength) for cause, strength in pairs]


def _add(model: Model, node: Node) -> int:
    definition = node.definition
    if isinstance(definition, Table):
        return tables.add_table(model, node, definition)
    if isinstance(definition, NoisyOr):
        return _add_noisy_or(model, node, definition)
    if isinstance(definition, Formula | Quantity):
        return add_auxiliary(model, definition)
    return tables.add_rows(model, node, rows_of(node))


def _add_noisy_or(model: Model, node: Node, gate: NoisyOr) -> int:
    """Add a noisy-OR as a chain of auxiliary variables, so that its size is linear in its causes.

    The chain starts with the leak. Each further variable is true if the one before it is, or if its own cause acts.
    """
    leak = probability(gate.leak, f"the leak of {node.name}", node.span)
    last = model.add(Variable("", YES_NO), (), np.array([leak, 1 - leak]))
    # Gates that share causes take them in the same order, so that their chains run side by side and do not tangle.
    for cause, strength in sorted(causes_of(gate), key=lambda pair: max(scope_of(model, pair[0]), default=0)):
        p = probability(strength, f"the chance that {cause} causes {node.name}", node.span)
        v, state = model.resolve(cause, node.span) if isinstance(cause, Is) else (add_auxiliary(model, cause), 0)
        table = np.zeros((2, model.sizes[v], 2))
        table[0, :, 0] = table[1, :, 1] = 1
        table[1, state] = p, 1 - p
        last = model.add(Variable("", YES_NO), (last, v), table)
    return last


def _named_parents(node: Node) -> Iterator[tuple[str, Span | None]]:
    definition = node.definition
    terms: list[tuple[Term, Span | None]] = []
    if isinstance(definition, Table):
        yield from ((name, node.span) for name in definition.parents)
    elif isinstance(definition, NoisyOr):
        terms = [(cause, None) for cause, _ in causes_of(definition)]
    elif isinstance(definition, Formula | Quantity):
        terms = [(definition, None)]
    else:
        for row in rows_of(node):
            terms.append((tables.condition(row), row.span))
            if isinstance(row.chances, Normal | Logistic | Probit):
                terms.append((row.chances.mean if isinstance(row.chances, Normal) else row.chances.argument, row.span))
    yield from ((m.variable, m.span or span or node.span) for term, span in terms for m in mentions(term))


def _parents_first(nodes: Sequence[Node]) -> list[tuple[Node, tuple[str, ...]]]:
    names = NameIndex()
    for k, node in enumerate(nodes):
        if not isinstance(node.name, str) or not node.name.strip():
            raise InputError("a variable has no name", node.span)
        if node.name in names.exact:
            raise InputError(f"{node.name} is defined twice", node.span, "Remove or rename one of them.")
        names.add(node.name, k, node.label)
    parents: dict[int, dict[int, None]] = {k: {} for k in range(len(nodes))}
    for k, node in enumerate(nodes):
        for name, span in _named_parents(node):
            if (parent := names.get(name)) is None:
                hint = suggest(str(name), names.exact) or f"Give P({name})."
                raise InputError(f"{node.name} depends on {name}, which has no probabilities of its own", span, hint)
            parents[k][parent] = None
    try:
        order = list(graphlib.TopologicalSorter(parents).static_order())
    except graphlib.CycleError as error:
        cycle = [nodes[k] for k in error.args[1]]
        message = f"the network has a cycle: {' -> '.join(node.name for node in cycle)}"
        hint = "No variable may depend on itself. Remove one of these links."
        raise InputError(message, cycle[0].span, hint) from None
    return [(nodes[k], tuple(nodes[parent].name for parent in parents[k])) for k in order]


def _chain_rule(joint: Joint) -> Iterator[Node]:
    """Factorise a joint table by the chain rule, leaving out the parents that make no difference."""
    names, states, table = _joint_table(joint)
    for k, name in enumerate(names):
        family, parents = table.sum(axis=tuple(range(k + 1, len(names)))), names[:k]
        for axis in reversed(range(k)):
            merged = family.sum(axis=axis, keepdims=True)
            if np.allclose(_conditional(merged) * family.sum(axis=-1, keepdims=True), family, rtol=1e-12, atol=0):
                family, parents = merged.squeeze(axis), parents[:axis] + parents[axis + 1 :]
        yield Node(name, Table(_conditional(family), parents, states[k]), joint.span)


def _conditional(family: Array) -> Array:
    filled = np.where(family.any(axis=-1, keepdims=True), family, 1.0)  # a row that never applies may hold anything
    return np.asarray(filled / filled.sum(axis=-1, keepdims=True))


def _joint_table(joint: Joint) -> tuple[list[str], list[tuple[State, ...]], Array]:
    entries = [_entry(tables.condition(row), row.span or joint.span) for row in joint.rows]
    spelled: dict[str, str] = {}
    seen: dict[str, dict[State, State]] = {}
    for test in (test for entry in entries for test in entry):
        known = seen.setdefault(spelled.setdefault(fold(test.variable), test.variable), {})
        for state in YES_NO if isinstance(test.state, bool) else [test.state]:
            known.setdefault(fold(state) if isinstance(state, str) else state, state)
    variables = [Variable(name, tuple(known.values())) for name, known in seen.items()]
    shape = [len(variable.states) for variable in variables]
    tables.check_size("the joint distribution", shape, joint.span)
    table = np.full(shape, np.nan)
    for row, entry in zip(joint.rows, entries, strict=True):
        span, given = row.span or joint.span, {spelled[fold(test.variable)]: test.state for test in entry}
        if not len(entry) == len(given) == len(variables):
            raise InputError(f"each row of a joint table names every variable once: {', '.join(seen)}", span)
        cell = tuple(variable.position(given[variable.name], span) for variable in variables)
        if not np.isnan(table[cell]):
            raise InputError(f"{_joint_label(variables, cell)} is given twice", span, "Remove one of them.")
        table[cell] = probability(row.chances, _joint_label(variables, cell), span)
    if np.isnan(table).any():
        missing = _joint_label(variables, np.argwhere(np.isnan(table))[0].tolist())
        raise InputError(f"a row is missing: {missing}", joint.span, "Add it, even if its probability is 0.")
    if abs(table.sum() - 1) > tables.TOLERANCE:
        raise tables.bad_sum("the joint table", table.sum(), joint.span)
    return list(seen), [variable.states for variable in variables], table


def _joint_label(variables: Sequence[Variable], cell: Sequence[int]) -> str:
    return f"P({', '.join(statement(v.name, v.states[k]) for v, k in zip(variables, cell, strict=True))})"


def _entry(formula: Formula, span: Span | None) -> list[Is]:
    match formula:
        case Intersection():
            return [test for part in formula.parts for test in _entry(part, span)]
        case Complement(Is(name, bool(state))):
            return [Is(name, not state)]
        case Is():
            return [formula]
    raise InputError(f"a row of a joint table gives each variable one state, which {formula} does not", span)
