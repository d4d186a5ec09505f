"""Dependency tracking: which conclusions a changed statement can affect."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import repeat
from typing import TypeVar

from expert.engine.forward.invariants import Invariant, as_pattern, identifying
from expert.engine.memory import Memory
from expert.engine.query.compiled import Query
from expert.engine.query.dependencies import Leaf, paths_from, read_by
from expert.model.diagnostics import InputError
from expert.model.graphs import reach
from expert.model.logic import And, Atom, Condition, leaves, used, variables
from expert.model.patterns import PatternIndex
from expert.model.rules import Clause
from expert.model.scope import binds, self_contained
from expert.model.terms import Pattern, Relation, Row
from expert.program.order import Head

T = TypeVar("T")


class Watcher:
    """One pattern that one clause reads. It is `monotone` if more belief in it can only strengthen the conclusion."""

    def __init__(self, head: Head, clause: Clause, leaf: Leaf) -> None:
        self.head, self.clause, self.leaf = head, clause, leaf
        cf = clause.conclusion.cf
        self.monotone = leaf.positive and clause.threshold >= 0 and isinstance(cf, float) and cf >= 0

    @cached_property
    def invariant(self) -> Invariant | None:
        """The part of the premise that is the same for every conclusion, if this pattern is read there."""
        return self._of_clause if self._of_clause and self.leaf.atom in self._of_clause.reads else None

    @cached_property
    def joins_invariant(self) -> bool:
        """Whether `affected` finds its patterns through statements that the invariant part reads."""
        found = self._of_clause
        return found is not None and any(atom in found.reads for atom, _ in leaves(self.keys.condition))

    @cached_property
    def _of_clause(self) -> Invariant | None:
        return Invariant.of(self.clause) if None in self.head.pattern else None

    def affected(self, memory: Memory, rows: Mapping[Row, object]) -> Iterable[Pattern]:
        """Patterns that cover every statement whose support may change with these rows, which must still be stored."""
        if None not in self.head.pattern:
            return (self.head.pattern,)
        try:
            patterns: Iterable[Pattern] = self.keys(memory, rows)
        except InputError:  # a comparison that the rule itself may never come to
            return (self.head.pattern,)
        return patterns

    @cached_property
    def keys(self) -> Query:
        """Join outward from the changed statement, as far as it takes to reach the conclusion's variables."""
        leaf, columns = self.leaf, self.clause.conclusion.columns
        wanted, linked = used(identifying(columns)), variables(leaf.atom)
        on_the_way: dict[Atom, None] = {}
        for path in paths_from(leaf):
            if path and (variables(path[-1]) & wanted) - linked:
                on_the_way |= dict.fromkeys(path)
                linked = linked.union(*map(variables, path))
        others = [atom for atom in leaf.beside if atom is not leaf.atom]
        join: Condition = And(tuple(atom for atom in others if atom in on_the_way))
        if not wanted <= linked and (compared := self._through_comparisons(others)):
            bound = binds(compared, variables(leaf.atom))
            join, linked = (compared, bound) if wanted & bound > wanted & linked else (join, linked)
        return Query(join, (), as_pattern(columns, linked), "rows", None, seed=leaf.atom)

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
