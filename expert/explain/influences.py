"""Find the statements that influence a certainty: as long as none of them changes, the certainty does not.

For a failed conjunction, one failed condition is enough. Among very many rules, only the nearest are followed. This
keeps the search for changed answers narrow.
"""

from collections.abc import Iterator
from typing import NamedTuple

from expert.engine.provenance.justifications import Justifier
from expert.explain import premises
from expert.explain.nearest import nearest
from expert.model.diagnostics import InputError
from expert.model.logic import (
    AtLeast,
    Binding,
    Condition,
    Not,
    Or,
    leaves,
    open_atom,
    unify,
    variables,
)
from expert.model.rules import Clause
from expert.model.terms import Statement

_MOST_MATCHES = 50
_MOST_RULES = 100
_NEAREST = 12


class Influence(NamedTuple):
    """A statement or a pattern, the condition that reads it, and the premise that the condition is part of."""

    statement: Statement
    condition: Condition
    premise: Condition


def influences(reader: Justifier, goal: Condition) -> Iterator[Influence]:
    """The influences on a goal, breadth first, so that those nearest to the goal come first."""
    queue, seen = list(_of_premise(reader, goal, {}, 0.0)), set()
    for influence in queue:
        yield influence
        if influence.statement not in seen:
            seen.add(influence.statement)
            queue += _of_statement(reader, influence.statement)


def _of_statement(reader: Justifier, statement: Statement) -> Iterator[Influence]:
    clauses = reader.engine.order.clauses(*statement)
    for clause in clauses if len(clauses) <= _MOST_RULES else nearest(reader, clauses, statement, _NEAREST):
        if (binding := _fit(clause, statement)) is not None:
            yield from _of_premise(reader, clause.premise, binding, clause.threshold if clause.rule else -1.0)
    for trigger in reader.engine.program.triggers:
        # Memory has moved on since an action's premise was tried, so no part of it can be ruled out.
        if any(action.relation is statement.relation for action in trigger.rule.actions):
            yield from _read_by(trigger.premise, {}, trigger.premise)


def _fit(clause: Clause, statement: Statement) -> Binding | None:
    return {} if clause.ground else unify(clause.conclusion.columns, statement.row)


def _of_premise(reader: Justifier, premise: Condition, binding: Binding, threshold: float) -> Iterator[Influence]:
    if isinstance(premise, Or) and threshold >= 0:
        for part in premise.parts:
            yield from _of_premise(reader, part, binding, threshold)
        return
    parts = premises.as_written(reader.engine, premise)
    if len(parts) > 1 and threshold >= 0:
        closed = [part for part in parts if all(var.internal or var in binding for var in variables(part))]
        for part in sorted(closed, key=lambda part: sum(atom.relation.concluded for atom, _ in leaves(part))):
            if _extend(reader, part, [binding], threshold) == []:
                yield from _read_by(part, binding, premise)
                return
    matches = [binding]
    for part in premises.as_matched(reader.engine, premise, binding):
        for match in matches:
            yield from _read_by(part, match, premise)
        found = _extend(reader, part, matches, threshold) if threshold >= 0 else None
        matches = matches if found is None else found[:_MOST_MATCHES]


def _extend(reader: Justifier, part: Condition, matches: list[Binding], threshold: float) -> list[Binding] | None:
    """Join some matches with one more condition. Returns None if that condition cannot be evaluated alone."""
    if any(reader.free(part, reader.bound(part, match)) is None for match in matches[:1]):
        return None
    try:
        return [found for match in matches for found, _ in reader.matches(part, match, threshold)]
    except InputError:
        return None


def _read_by(condition: Condition, binding: Binding, premise: Condition) -> Iterator[Influence]:
    match condition:
        case Or(parts) | AtLeast(_, parts):
            yield from (each for part in parts for each in _read_by(part, binding, premise))
            return
        case Not(atom) if atom.relation.valued:  # any other value would speak against it
            atoms = [atom, open_atom(atom.relation, atom.columns[:-1])]
        case _:
            atoms = [atom for atom, _ in leaves(condition)]
    yield from (Influence(atom.statement(binding), condition, premise) for atom in atoms)
