"""The dependency graph of a program's clauses. `compile/stratification.py` builds it, and inference reads it.

Clauses are grouped by the pattern that they conclude, which is their *head*. The strongly connected components of the
graph of heads are the *strata*.
"""

from collections.abc import Sequence
from typing import NamedTuple

from expert.model.logic import (
    And,
    Atom,
    Column,
    Condition,
    leaves,
)
from expert.model.patterns import PatternIndex
from expert.model.rules import Clause
from expert.model.terms import Pattern, Relation, Role, Statement


class Head:
    """A pattern of statements and the clauses that conclude just that pattern.

    A head without clauses joins several that one condition reads, which keeps the graph linear in size.
    """

    __slots__ = ("below", "clauses", "pattern", "rank", "relation", "shared")

    def __init__(self, relation: Relation, pattern: Pattern) -> None:
        self.relation, self.pattern = relation, pattern
        self.clauses: list[Clause] = []
        self.below: dict[Head, None] = {}
        self.rank = 0  # its stratum's place in the order
        self.shared = False  # whether another head can conclude some of the same statements

    def __str__(self) -> str:
        if self.relation.role in (Role.BID, Role.WINNER):
            return f"the choice in group {self.relation.attribute.name}"
        return str(Statement(self.relation, self.pattern))


class Stratum:
    """One head, or the heads of one cycle."""

    __slots__ = ("heads", "level", "links", "rank", "recursive")

    def __init__(self, heads: list[Head]) -> None:
        self.heads, self.level, self.rank = heads, 0, 0
        self.recursive = len(heads) > 1 or heads[0] in heads[0].below
        self.links: Sequence[Link] = ()  # if it is a sum up a tree, and so a cycle only among rules and not statements


class Link(NamedTuple):
    """One individual's statements rest on another's wherever a condition holds that reads nothing of the cycle."""

    clause: Clause
    whole: tuple[Column, ...]
    part: tuple[Column, ...]
    condition: Condition


class Order:
    """The strata of a program, each after those it reads."""

    def __init__(self) -> None:
        self.strata: list[Stratum] = []
        self.heads: dict[tuple[Relation, Pattern], Head] = {}
        self.on_demand: dict[Relation, Head] = {}  # worked out only when a caller asks
        self.hierarchical: set[Relation] = set()  # summed up a tree
        self.named: dict[tuple[Relation, Pattern], None] = {}  # every pattern that a premise reads
        self.indexes: dict[Relation, PatternIndex[Head]] = {}
        self.readings: dict[tuple[Relation, Pattern], Head | None] = {}
        # By the id of a premise or a conjunct, which clauses often share. They keep it alive.
        self._heads_read: dict[int, list[Head]] = {}

    def head_of(self, clause: Clause) -> Head:
        """The head of a clause, which is added if it is new."""
        key = relation, pattern = clause.conclusion.relation, clause.conclusion.pattern
        if key not in self.heads:
            self.heads[key] = Head(relation, pattern)
            self.indexes.setdefault(relation, PatternIndex()).add(pattern, self.heads[key])
            relation.concluded = True
        return self.heads[key]

    def overlapping(self, relation: Relation, pattern: Pattern) -> list[Head]:
        """The heads that can conclude a statement that fits a pattern."""
        return self.indexes[relation].overlapping(pattern) if relation in self.indexes else []

    def clauses(self, relation: Relation, pattern: Pattern) -> list[Clause]:
        return [clause for head in self.overlapping(relation, pattern) for clause in head.clauses]

    def reads(self, clause: Clause) -> list[Head]:
        """The heads that a clause's premise depends on."""
        if clause.fallback:  # a default waits for the term's other values, not for itself
            own = self.heads[clause.conclusion.relation, clause.conclusion.pattern]
            ((atom, _),) = leaves(clause.premise)
            return [head for head in self.overlapping(atom.relation, atom.pattern({})) if head is not own]
        return self._read_by(clause.premise)

    def _read_by(self, condition: Condition) -> list[Head]:
        heads = self._heads_read.get(id(condition))
        if heads is None:
            if type(condition) is And:
                heads = [head for part in condition.parts for head in self._read_by(part)]
            else:
                atoms = [atom for atom, _ in leaves(condition)]
                self.named.update({(atom.relation, atom.pattern({})): None for atom in atoms})
                heads = [head for atom in atoms if (head := self.reading(atom))]
            self._heads_read[id(condition)] = heads
        return heads

    def reading(self, atom: Atom) -> Head | None:
        """The head that is complete once all that an atom can match is."""
        if atom.relation not in self.indexes:
            return None
        key = atom.relation, atom.pattern({})
        if key not in self.readings:
            heads = self.overlapping(*key)
            self.readings[key] = _junction(Head(*key), heads) if len(heads) > 1 else heads[0] if heads else None
        return self.readings[key]


def _junction(junction: Head, heads: list[Head]) -> Head:
    junction.below = dict.fromkeys(heads)
    return junction
