"""The order in which to pursue a premise's conditions: as written, except where one must wait for a variable."""

from collections.abc import Sequence, Set
from itertools import groupby
from typing import NamedTuple

from expert.model.logic import And, Atom, Condition, Constraint, Var, leaves, sources, variables
from expert.model.scope import assignment, binds, conjuncts, unbound
from expert.model.terms import Attribute, Relation, Role


class Part(NamedTuple):
    """One conjunct in its turn."""

    condition: Condition
    atoms: tuple[Atom, ...]  # what it reads
    needs: frozenset[Var]  # bound by the parts before it
    later: tuple[Var, ...]  # those that it or a later part uses
    concluded: bool  # whether it or a later part reads a conclusion
    apart: bool = False  # where nothing is asked: it is an atom whose matches all lead to the same later subgoals
    tests: tuple[Constraint, ...] = ()  # if it is data, and all that follows compares it with terms: those comparisons


def sequence(
    condition: Condition, bound: Set[Var], data: Set[Attribute] | None = frozenset(), last: Set[Relation] = frozenset()
) -> list[Part]:
    """A condition's conjuncts in the order to pursue them.

    Those that read only `data`, which is never asked for, may go first to narrow the others down; None says that
    nothing is asked for. Those that read a relation in `last` go last.
    """
    rest = conjuncts(condition)
    rest.sort(
        key=lambda part: not (isinstance(part, Atom) and part.relation.role == Role.WINNER and not variables(part))
    )
    if data and variables(condition):  # data names the individuals that the other parts are then asked about
        rest = sorted(rest, key=lambda part: not (_is_data(part, data) and _names_individuals(part, rest, data)))
    if last:  # a sum up a tree must know which individuals it is about
        rest.sort(key=lambda part: any(atom.relation in last for atom, _ in leaves(part)))
    if variables(condition):
        order = _bind_in_order(rest, bound, binds(condition, bound), data)
        order = _joined(order, data) if data or data is None else order
    else:
        order = [(part, frozenset()) for part in rest]
    parts: list[Part] = []
    later, concluded = frozenset[Var](), False
    for part, needs in reversed(order):
        atoms = tuple([atom for atom, _ in leaves(part)])
        later, concluded = later | variables(part), concluded or any(atom.relation.concluded for atom in atoms)
        parts.append(Part(part, atoms, needs, tuple(later), concluded))
    parts.reverse()
    return [_with_outlook(part, parts[place + 1 :], data) for place, part in enumerate(parts)] if later else parts


def _with_outlook(part: Part, rest: Sequence[Part], data: Set[Attribute] | None) -> Part:
    """A part with `apart` and `tests` filled in, given the parts that follow it."""
    new = variables(part.condition) - part.needs
    if type(part.condition) is not Atom or not new:
        return part
    pursued = [other for other in rest if other.concluded or data is not None]
    if not pursued or any(new & variables(atom) for other in pursued for atom in other.atoms):
        return part
    if data is None:
        return part._replace(apart=all(new.isdisjoint(other.needs) for other in pursued))
    tests = [other.condition for other in rest if isinstance(other.condition, Constraint)]
    inside = {var for other in rest for var in variables(other.condition) - other.needs}
    closed = len(tests) == len(rest) and all(var.internal for var in inside) and all(map(_only_fetches, tests))
    return part._replace(tests=tuple(tests)) if closed and _is_data(part.condition, data) else part


def _only_fetches(test: Constraint) -> bool:
    return all(type(source) is Atom for source in sources(test.operands))


def _bind_in_order(
    rest: list[Condition], bound: Set[Var], scope: Set[Var], data: Set[Attribute] | None
) -> list[tuple[Condition, frozenset[Var]]]:
    order = []
    have, matched = set(bound), set[Var]()

    def is_ready(part: Condition) -> bool:
        if isinstance(part, Constraint) and assignment(part, have) and unbound(part, matched):
            return False  # computed from the goal alone, it could raise subgoals without end
        own = variables(part)
        return not unbound(part, own & have) and own & scope <= binds(part, own & have)

    def remoteness(part: Condition) -> tuple[bool, bool]:
        own = {var for var in variables(part) & scope if not var.internal}
        derived = not own <= have and any(atom.relation.concluded for atom, _ in leaves(part))
        return bool(own and have) and own.isdisjoint(have), derived

    pending = [(part, _is_data(part, data)) for part in rest]
    while pending:
        ready = (k for k, (part, _) in enumerate(pending) if is_ready(part))
        first = next(ready, 0)
        if any(remoteness(pending[first][0])):
            first = min([first, *(k for k in ready if pending[k][1])], key=lambda k: remoteness(pending[k][0]))
        part = pending.pop(first)[0]
        own = variables(part)
        order.append((part, frozenset(own & have)))
        have |= binds(part, own & have)
        matched |= own & have
    return order


def _names_individuals(part: Condition, parts: list[Condition], data: Set[Attribute]) -> bool:
    """Whether it is an atom that binds an argument of some input with values."""
    read = [atom for other in parts for atom, _ in leaves(other) if atom.relation.attribute not in data]
    inputs = [atom for atom in read if atom.relation.valued and not atom.relation.concluded]
    return isinstance(part, Atom) and any(not variables(part).isdisjoint(atom.columns[:-1]) for atom in inputs)


def _is_data(part: Condition, data: Set[Attribute] | None) -> bool:
    relations = [atom.relation for atom, _ in leaves(part)]
    return all(not relation.concluded and (data is None or relation.attribute in data) for relation in relations)


def _joined(
    order: list[tuple[Condition, frozenset[Var]]], data: Set[Attribute] | None
) -> list[tuple[Condition, frozenset[Var]]]:
    """Each run of parts that read only data as one part, to be matched by a planned join."""
    found = []
    for is_data, run in groupby(order, key=lambda entry: _is_data(entry[0], data)):
        parts = list(run)
        if is_data and len(parts) > 1:
            needs, bound = set[Var](), set[Var]()
            for part, own in parts:
                needs, bound = needs | (own - bound), bound | variables(part)
            parts = [(And(tuple(part for part, _ in parts)), frozenset(needs))]
        found += parts
    return found
