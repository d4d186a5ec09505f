"""Local stratification, for sums up a tree such as a bill of materials.

The rule `cost(?x) = SUM(cost(?y) FOR part(?x, ?y))` depends on itself through an aggregate, which is normally refused.
But no single statement depends on itself as long as `part` has no cycle, so the facts give an order in which to work
out the individuals. This module finds the conditions that link one individual to another.
"""

from collections.abc import Callable, Iterator, Sequence

from expert.model.logic import (
    Aggregate,
    And,
    Atom,
    Column,
    Condition,
    Constraint,
    Var,
    children,
    is_computed,
    leaves,
    sources,
    used,
    variables,
)
from expert.model.rules import Clause
from expert.model.scope import binds, conjuncts, self_contained
from expert.program.order import Link

IsInside = Callable[[Atom], bool]


def dependencies(clause: Clause, is_inside: IsInside) -> tuple[list[Link], list[Atom]] | None:
    """What a clause reads from its own cycle: links to other individuals, and atoms about the same one.

    Returns None if the facts cannot tell which individuals it depends on.
    """
    relation = clause.conclusion.relation
    whole: tuple[Column, ...] = clause.conclusion.columns[: relation.attribute.arity]  # type: ignore[assignment]
    if not whole or any(is_computed(column) and not isinstance(column, Var) for column in whole):
        return None
    links, own = [], []
    for atom, guards in _guarded(conjuncts(clause.premise), [], set(), is_inside):
        part = atom.columns[: atom.relation.attribute.arity]
        if part == whole:
            own.append(atom)
        elif part and used((*whole, *part)) <= binds(condition := self_contained(guards)):
            links.append(Link(clause, whole, part, condition))
        else:
            return None
    return links, own


def _guarded(
    parts: Sequence[Condition], around: list[Condition], outer: set[Var], is_inside: IsInside
) -> Iterator[tuple[Atom, list[Condition]]]:
    """Each pattern of the cycle that a conjunction reads, with the other conditions that must hold for it to matter."""

    def reads_cycle(part: Condition) -> bool:
        return any(is_inside(atom) for atom, _ in leaves(part))

    scope = binds(And(tuple(parts)), outer)
    flat = [each for part in parts for each in (_fetches(part) if reads_cycle(part) else [part])]
    guards = around + [
        part
        for part in flat
        if not reads_cycle(part) and all(var.anonymous or var in scope for var in variables(part))  # none is local
    ]
    for part in filter(reads_cycle, flat):
        inner = [part.condition] if isinstance(part, Aggregate) else children(part)
        for child in inner:
            yield from _guarded(conjuncts(child), guards, scope, is_inside)
        if not inner:
            yield from ((atom, guards) for atom, _ in leaves(part) if is_inside(atom))


def _fetches(part: Condition) -> list[Condition]:
    if isinstance(part, Constraint):
        return [each for source in sources(part.operands) for inner in conjuncts(source) for each in _fetches(inner)]
    return [part]
