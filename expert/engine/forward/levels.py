"""A quick first pass of forward chaining over the clauses that have no variables.

Planning and compiling a query for each such clause would cost more than loading it. So the clauses of one level of
the dependency order that have the same shape share one compiled loop, and differ only in their constants. Sessions,
consultations and proofs rest on this; a rulebase that is run again and again gets code of its own (`propositional`).
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from expert.engine.forward.rule_tables import RuleTable
from expert.engine.query.codegen import Writer, compiled
from expert.engine.query.compiled import subquery
from expert.engine.query.steps import Step
from expert.model.logic import And, Atom, Condition, variables
from expert.model.rules import Clause
from expert.model.scope import conjuncts, share_variables
from expert.model.terms import Relation, Role
from expert.program.order import Head, Order, Stratum

Loop = Callable[..., None]


class Level(NamedTuple):
    """Strata that do not depend on one another."""

    loops: list[tuple[Loop, list[tuple[Any, ...]]]]  # each with a row of constants for every clause of its shape
    heads: list[Head]  # those that the loops support, each a single statement
    slots: list[int]  # and their slots
    tables: dict[RuleTable, set[Head]]  # the heads that are looked up in an index
    others: list[Stratum]


_SHAPES: dict[object, Loop] = {}


def arrange(order: Order, tables: Mapping[Relation, RuleTable]) -> list[Level]:
    levels = []
    for _, strata in groupby(order.strata, key=lambda stratum: stratum.level):
        level = Level([], [], [], {}, [])
        clauses: list[tuple[Clause, int]] = []  # each with the place of its head
        for stratum in strata:
            head = stratum.heads[0]
            if not head.clauses and not stratum.recursive:
                continue
            if head.relation in tables:
                level.tables.setdefault(tables[head.relation], set()).add(head)
                continue
            if stratum.recursive or head.shared or head.relation.calculus or not all(map(is_plain, head.clauses)):
                level.others.append(stratum)
                continue
            clauses += [(clause, len(level.heads)) for clause in head.clauses]
            level.heads.append(head)
            level.slots.append(head.relation.slots[head.pattern])
        level.loops.extend(_loops(clauses))
        if level.heads or level.tables or level.others:
            levels.append(level)
    return levels


def _loops(clauses: list[tuple[Clause, int]]) -> list[tuple[Loop, list[tuple[Any, ...]]]]:
    """The clauses, gathered by shape."""
    loops: dict[Loop, list[tuple[Any, ...]]] = {}
    for clause, head in clauses:
        loop, constants = loop_for(clause)
        loops.setdefault(loop, []).append((*constants, clause.conclusion.cf, head))
    return list(loops.items())


def is_plain(clause: Clause) -> bool:
    bid = clause.conclusion.relation.role is Role.BID and clause.rule is not None and not clause.rule.variables
    return (
        (clause.ground or bid)
        and not clause.twinned
        and all(type(part) is not Atom or part.columns in part.relation.slots for part in conjuncts(clause.premise))
    )


def loop_for(clause: Clause) -> tuple[Loop, list[Any]]:
    """The loop over clauses of this one's shape, and its constants."""
    premise = clause.premise
    parts = conjuncts(premise) if clause.threshold >= 0 else premise.parts if isinstance(premise, And) else [premise]
    atoms = [part for part in parts if type(part) is Atom]
    shape = (len(parts), clause.threshold) if len(atoms) == len(parts) else None
    if shape in _SHAPES:  # most rules are conjunctions of statements, whose constants are just their slots
        return _SHAPES[shape], [atom.relation.slots[atom.columns] for atom in atoms]
    writer = Writer(clause.threshold, subquery)
    writer.hoist = False
    for part in _independent(parts):
        writer.step(Step(part, frozenset(), whole=True))
    names = "".join(f"k{k}, " for k in range(len(writer.constants)))
    body = writer.body(["supports[head].append(p * cf)"], 2, "continue")
    loop = compiled(f"def function(m, S, clauses, supports):\n    for {names}cf, head in clauses:\n{body}")
    if shape:
        _SHAPES[shape] = loop
    return loop, writer.constants


def _independent(parts: Sequence[Condition]) -> Sequence[Condition]:
    """Conjuncts that can each be weighed alone. If two use one value, all from the first to the last become one."""
    if not share_variables(parts):
        return parts
    first, *_, last = [k for k, part in enumerate(parts) if variables(part)]
    return [*parts[:first], And(tuple(parts[first : last + 1])), *parts[last + 1 :]]
