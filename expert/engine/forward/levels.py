"""A quick first pass of forward chaining over the clauses that have no variables.

Planning and compiling a query for each such clause would cost more than loading it. So the clauses of one level of
the dependency order that have the same shape share one compiled loop, and differ only in their constants. Sessions,
consultations and proofs rest on this; a rulebase that is run again and again gets code of its own (`propositional`).
"""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from expert.engine.memory import Memory
from expert.engine.query.codegen import Writer, compiled
from expert.engine.query.compiled import subquery
from expert.engine.query.steps import Step
from expert.model.logic import And, Atom
from expert.model.rules import Clause
from expert.model.scope import conjuncts
from expert.model.terms import Role
from expert.program.order import Head, Order, Stratum

Loop = Callable[..., None]


class Level(NamedTuple):
    """Strata that do not depend on one another."""

    loops: list[tuple[Loop, list[tuple[Any, ...]]]]  # each with a row of constants for every clause of its shape
    heads: list[Head]  # those that the loops support, each a single statement
    slots: list[int]  # and their slots
    others: list[Stratum]


_FEWEST_ROWS = 32
_SHAPES: dict[object, Loop] = {}


def arrange(order: Order) -> list[Level]:
    levels = []
    for _, strata in groupby(order.strata, key=lambda stratum: stratum.level):
        level = Level([], [], [], [])
        clauses: list[tuple[Clause, int]] = []  # each with the place of its head
        for stratum in strata:
            head = stratum.heads[0]
            if not head.clauses and not stratum.recursive:
                continue
            if stratum.recursive or head.shared or head.relation.calculus or not all(map(is_plain, head.clauses)):
                level.others.append(stratum)
                continue
            clauses += [(clause, len(level.heads)) for clause in head.clauses]
            level.heads.append(head)
            level.slots.append(head.relation.slots[head.pattern])
        level.loops.extend(_loops(clauses))
        if level.heads or level.others:
            levels.append(level)
    return levels


def _loops(clauses: list[tuple[Clause, int]]) -> list[tuple[Loop, list[tuple[Any, ...]]]]:
    """The rows of a large table go through an index. The other clauses are gathered by shape."""
    loops: dict[Loop, list[tuple[Any, ...]]] = {}
    if len(rows := [entry for entry in clauses if _may_be_a_row(entry[0])]) >= _FEWEST_ROWS:
        from expert.engine.propositional.sieve import sieve_for

        if sieve := sieve_for([clause for clause, _ in rows]):
            loops[_Table(rows, sieve)] = []
            clauses = [entry for entry in clauses if not _may_be_a_row(entry[0])]
    for clause, head in clauses:
        loop, constants = loop_for(clause)
        loops.setdefault(loop, []).append((*constants, clause.conclusion.cf, head))
    return list(loops.items())


def _may_be_a_row(clause: Clause) -> bool:
    """An ungrouped rule that only joins statements is nearly as quick to run as to look up."""
    return bool(clause.rule and clause.rule.group) or any(type(part) is not Atom for part in conjuncts(clause.premise))


class _Table:
    """A loop over just the rows that an index leaves possible. A row is compiled when it is first one of those."""

    def __init__(self, rows: list[tuple[Clause, int]], sieve: Callable[[Memory], Sequence[int]]) -> None:
        self.rows, self.sieve = rows, sieve
        self.compiled: dict[int, tuple[Loop, list[tuple[Any, ...]]]] = {}

    def __call__(self, memory: Memory, slots: list[float], _: object, supports: list[list[float]]) -> None:
        for place in self.sieve(memory):
            if place not in self.compiled:
                clause, head = self.rows[place]
                loop, constants = loop_for(clause)
                self.compiled[place] = loop, [(*constants, clause.conclusion.cf, head)]
            loop, row = self.compiled[place]
            loop(memory, slots, row, supports)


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
    for part in parts:
        writer.step(Step(part, frozenset(), whole=True))
    names = "".join(f"k{k}, " for k in range(len(writer.constants)))
    body = writer.body(["supports[head].append(p * cf)"], 2, "continue")
    loop = compiled(f"def function(m, S, clauses, supports):\n    for {names}cf, head in clauses:\n{body}")
    if shape:
        _SHAPES[shape] = loop
    return loop, writer.constants
