"""Dependency tracking: which conclusions a changed statement can affect."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from typing import Any, NamedTuple, TypeVar

from expert.engine.memory import Memory
from expert.engine.query.compiled import Query
from expert.engine.query.joins import without_reads
from expert.functions.calls import BuiltinCall
from expert.model.diagnostics import InputError
from expert.model.graphs import reach
from expert.model.logic import (
    And,
    Arithmetic,
    AtLeast,
    Atom,
    Condition,
    Constraint,
    Lookup,
    Not,
    Or,
    Var,
    Weighted,
    children,
    is_computed,
    leaves,
    open_atom,
    used,
    variables,
)
from expert.model.patterns import PatternIndex
from expert.model.rules import Clause
from expert.model.scope import binds, conjuncts, self_contained, steps
from expert.model.terms import Pattern, Relation, Row
from expert.program.order import Head

T = TypeVar("T")


class Leaf(NamedTuple):
    """A pattern that a premise reads."""

    atom: Atom
    positive: bool  # more belief in it can only help the premise
    beside: tuple[Atom, ...]  # the statements that must be there for it to matter
    top: bool  # it is itself one of the premise's conjuncts
    tests: tuple[Condition, ...] = ()  # the comparisons that must hold for it to matter, and the calls in them


def read_by(
    condition: Condition,
    positive: bool = True,
    beside: tuple[Atom, ...] = (),
    top: bool = True,
    tests: tuple[Condition, ...] = (),
) -> Iterator[Leaf]:
    """Every pattern that a condition reads, with how it bears on the whole."""
    parts = steps(conjuncts(condition))
    beside += tuple([part for part in parts if type(part) is Atom and variables(part)])
    tests += tuple([_by_variables(part) for part in parts if type(part) is Constraint or _is_call(part)])
    for part in parts:
        match part:
            case Atom():
                yield Leaf(part, positive, beside, top, tests)
            case Not(atom):  # its rivals count too
                yield Leaf(
                    open_atom(atom.relation, atom.columns[: atom.relation.attribute.arity]), False, beside, False, tests
                )
            case Constraint():
                pass  # the conditions that fetch its values are among the parts
            case _ if inside := children(part):
                helps = positive and isinstance(part, Or | AtLeast | Weighted)
                yield from (leaf for child in inside for leaf in read_by(child, helps, beside, False, tests))
            case _:
                yield from (Leaf(atom, positive and helps, beside, False, tests) for atom, helps in leaves(part))


def _is_call(part: Condition) -> bool:
    return isinstance(part, Lookup) and isinstance(part.function, BuiltinCall)


def _by_variables(test: Condition) -> Condition:
    """A comparison that uses the values which other conditions fetch, and fetches nothing itself."""
    return (
        Constraint(tuple(map(without_reads, test.operands)), test.operators) if isinstance(test, Constraint) else test
    )


class Watcher:
    """One pattern that one clause reads. It is `monotone` if more belief in it can only strengthen the conclusion."""

    __slots__ = ("clause", "head", "keys", "leaf", "monotone")

    def __init__(self, head: Head, clause: Clause, leaf: Leaf) -> None:
        self.head, self.clause, self.leaf = head, clause, leaf
        cf = clause.conclusion.cf
        self.monotone = leaf.positive and clause.threshold >= 0 and isinstance(cf, float) and cf >= 0
        self.keys: Query | None = None

    def affected(self, memory: Memory, rows: Mapping[Row, object]) -> Iterable[Pattern]:
        """Patterns that cover every statement whose support may change with these rows, which must still be stored."""
        if None not in self.head.pattern:
            return (self.head.pattern,)
        if self.keys is None:
            self.keys = self._keys()
        try:
            patterns: Iterable[Pattern] = self.keys(memory, rows)
        except InputError:  # a comparison that the rule itself may never come to
            return (self.head.pattern,)
        return patterns

    def _keys(self) -> Query:
        """Join outward from the changed statement, as far as it takes to reach the conclusion's variables."""
        leaf, columns = self.leaf, self.clause.conclusion.columns
        plain = [c for c in columns if isinstance(c, Var) or (isinstance(c, Arithmetic) and c.operators == (",",))]
        wanted, linked = used(plain), variables(leaf.atom)
        others = [atom for atom in leaf.beside if atom is not leaf.atom]
        came_from = reach(
            [-1],
            lambda k: [
                j for j, atom in enumerate(others) if variables(atom) & variables(others[k] if k >= 0 else leaf.atom)
            ],
        )
        path: set[int] = set()
        for k in came_from:
            if k >= 0 and (variables(others[k]) & wanted) - linked:
                step: int | None = k
                while step is not None and step >= 0:
                    path.add(step)
                    linked |= variables(others[step])
                    step = came_from[step]
        join: Condition = And(tuple(others[k] for k in sorted(path)))
        if not wanted <= linked and (compared := self._through_comparisons(others)):
            bound = binds(compared, variables(leaf.atom))
            join, linked = (compared, bound) if wanted & bound > wanted & linked else (join, linked)
        outputs: list[Any] = [
            c if not is_computed(c) or (c in plain and used([c]) <= linked) else None for c in columns
        ]
        return Query(join, (), outputs, "rows", None, seed=leaf.atom)

    def _through_comparisons(self, others: Sequence[Atom]) -> Condition | None:
        """The atoms and tests connected to the changed statement, as `a(?t)` is to `b(?u)` by `?u = ?t + 1`."""
        leaf = self.leaf
        contradictions_count = not leaf.positive and any(atom.relation.concluded for atom in others)
        if self.clause.threshold < 0 or contradictions_count or not leaf.tests:
            return None
        parts: list[Condition] = [leaf.atom, *others, *leaf.tests]
        linked = reach([0], lambda k: [j for j, part in enumerate(parts) if variables(part) & variables(parts[k])])
        return self_contained([parts[k] for k in sorted(linked) if k], variables(leaf.atom))


class Watchers:
    """Watchers filed by what they read."""

    def __init__(self, heads: Iterable[Head], keep: Callable[[Clause, Leaf], bool] | None = None) -> None:
        self.filed: dict[Relation, PatternIndex[Watcher]] = {}
        self.all: list[Watcher] = []
        for head in heads:
            for clause in head.clauses:
                for leaf in read_by(clause.premise):
                    if keep is None or keep(clause, leaf):
                        index = self.filed.setdefault(leaf.atom.relation, PatternIndex())
                        self.all.append(watcher := Watcher(head, clause, leaf))
                        index.add(leaf.atom.pattern({}), watcher)
        self.of_every_row = {
            relation: index.overlapping(relation.term(()))
            for relation, index in self.filed.items()
            if list(index.entries) == [()]
        }
        self.ranks: dict[Relation, set[int]] = {}  # of the strata that read each relation
        for watcher in self.all:
            self.ranks.setdefault(watcher.leaf.atom.relation, set()).add(watcher.head.rank)

    def woken(self, relation: Relation, rows: Mapping[Row, T]) -> Iterable[tuple[Watcher, Mapping[Row, T]]]:
        """Each watcher that may read some of the rows, with at least those rows."""
        if watchers := self.of_every_row.get(relation):
            return zip(watchers, repeat(rows))
        index = self.filed.get(relation)
        if index is None:
            return ()
        found: dict[Watcher, dict[Row, T]] = {}
        for row, cf in rows.items():
            for watcher in index.overlapping(row):
                found.setdefault(watcher, {})[row] = cf
        return found.items()
