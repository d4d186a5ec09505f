"""A production (a rule with actions) as it is compiled once for all cases: its queries and its actions."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from expert.engine.actions.effects import compile_action
from expert.engine.memory import Memory, Table
from expert.engine.query.compiled import Query
from expert.engine.query.dependencies import Leaf, Trail, read_by
from expert.engine.query.source import Age
from expert.engine.query.steps import is_builtin
from expert.model.logic import (
    Aggregate,
    And,
    Atom,
    Column,
    Condition,
    Constraint,
    Lookup,
    Unless,
    Var,
    leaves,
    together,
    used,
    variables,
)
from expert.model.rules import Trigger, Verb
from expert.model.scope import ALWAYS, binds, conjuncts, steps
from expert.model.terms import Relation


class Watch(NamedTuple):
    """A pattern that the premise reads, and what a change to it means for the matches."""

    leaf: Leaf
    local: bool  # a change in it touches only the matches that agree with the changed statement
    blocks: bool  # it is an exception by itself, so that a new statement can only end matches
    seeded: Query  # the matches that agree with some rows, taken as certain
    trail: Trail | None = None  # from changed statements to such rows, if they have none of the rule's variables
    invariant: Query | None = None  # the exception or aggregate that it is in, if that is the same for every match

    @property
    def columns(self) -> Sequence[Column]:
        """Of those rows."""
        return self.trail.variables if self.trail else self.leaf.atom.columns


class Production:
    """A rule, compiled for a chain of strategies that prefers the oldest facts (`sign` 1) or the newest (-1)."""

    def __init__(self, trigger: Trigger, sign: int) -> None:
        self.rule, self.condition, self.threshold = trigger
        self.variables = tuple(sorted(binds(self.condition)))
        parts = steps(conjuncts(self.condition))
        self.atoms = [part for part in parts if isinstance(part, Atom) and not part.relation.role]
        # The rest: OR, NOT, aggregates and the like. A match is `dated` if none of those rests on a fact with an age.
        self.others = [part for part in parts if not isinstance(part, Atom | Constraint | Unless)]
        self.dated = all(isinstance(part, Aggregate) or is_builtin(part) for part in self.others)
        self.shared = [atom.statement({}) for atom in self.atoms if not atom.relation.attribute.arity]
        self.places = [k for k, atom in enumerate(self.atoms) if atom.relation.attribute.arity]
        exceptions = [part.exception for part in parts if isinstance(part, Unless)]
        ages: list[Any] = [Age(atom, 1) for atom in self.atoms]
        ranked: list[Any] = [Age(atom, sign) for atom in self.atoms if variables(atom)]  # the rest are in every match
        self.outputs = together(ranked), together(ages), together(self.variables)
        self.actions = [compile_action(self.rule, action, self.variables) for action in self.rule.actions]
        computed = And(tuple(part for part in parts if isinstance(part, Aggregate | Lookup) and any(leaves(part))))
        # Whether a match's aggregates and functions still give its values.
        self.computes = Query(computed, self.variables, (), "best", self.threshold) if computed.parts else None
        self.everything = self._query(None)
        self.again = Query(self.condition, self.variables, self.outputs[1:2], "rows", self.threshold, rule=self.rule)
        self.watches = [self._watch(leaf, any(leaf.atom is e for e in exceptions)) for leaf in read_by(self.condition)]
        if any(variables(atom) for atom in self.atoms):  # with one match at most, it is as quick to find it again
            self._find_invariants(parts)
        self.individual: dict[Relation, list[Watch]] = {}  # the conditions whose facts tell one match from another
        for watch in self.watches:
            if any(watch.leaf.atom is self.atoms[k] for k in self.places):
                self.individual.setdefault(watch.leaf.atom.relation, []).append(watch)

    def _find_invariants(self, parts: Sequence[Condition]) -> None:
        """Tell the watches which of them are read only by an exception or an aggregate that uses no match's values."""
        readers = [(part, {leaf.atom for leaf in read_by(part)}) for part in parts if not isinstance(part, Constraint)]
        for part, atoms in readers:
            outputs = [part.result] if isinstance(part, Aggregate) else []
            is_closed = variables(part).isdisjoint(set(self.variables) - set(outputs))
            is_apart = all(other is part or atoms.isdisjoint(read) for other, read in readers)
            if isinstance(part, Aggregate | Unless) and is_closed and is_apart:
                query = Query(part, (), outputs, "rows", max(self.threshold, 0.0))
                self.watches = [w._replace(invariant=query) if w.leaf.atom in atoms else w for w in self.watches]

    def _query(self, seed: Atom | None) -> Query:
        return Query(self.condition, (), self.outputs, "queue", self.threshold, rule=self.rule, seed=seed)

    def _watch(self, leaf: Leaf, blocks: bool) -> Watch:
        relation, columns = leaf.atom.relation, leaf.atom.columns
        local = bool(relation.attribute.arity) and not variables(leaf.atom).isdisjoint(self.variables)
        if not local and (trail := Trail(leaf, set(self.variables))).path:
            return Watch(leaf, True, False, self._query(Atom(relation, trail.variables)), trail)
        own = [Var(f"#seed{c.name}") if isinstance(c, Var) and c not in self.variables else c for c in columns]
        return Watch(leaf, local, blocks, self._query(Atom(relation, tuple(own))))


class SetFiring:
    """Set-oriented firing, a fast path for a rule that only asserts one yes/no statement.

    Where its firings cannot affect one another, asserting all their statements at once, in order, comes to the same.
    """

    def __init__(self, premise: Production, relation: Relation, apart: list[list[int]], feeds: Query | None) -> None:
        (self.action,) = premise.rule.actions
        self.statement = Query(ALWAYS, premise.variables, self.action.operands, "first", rule=premise.rule)
        places = [premise.variables.index(x) for x in self.action.operands if isinstance(x, Var)]
        self.pick = itemgetter(*places) if len(places) == relation.width > 1 else None  # quicker, where it will do
        self.relation, self.apart, self.feeds = relation, apart, feeds

    @classmethod
    def of(cls, premise: Production) -> "SetFiring | None":
        action, *more = premise.rule.actions
        relation, operands = action.relation, action.operands
        if (
            more
            or action.verb != Verb.ASSERT
            or not relation
            or relation.valued
            or relation.concluded
            or premise.others
        ):
            return None
        if not relation.width or not isinstance(action.cf, float) or not used(operands) <= set(premise.variables):
            return None
        apart, feeds = [], []
        for leaf, _, blocks, *_ in premise.watches:
            if leaf.atom.relation is not relation:
                continue
            shared = [k for k, c in enumerate(leaf.atom.columns) if not isinstance(c, Var) or c in premise.variables]
            if blocks and shared and all(leaf.atom.columns[k] == operands[k] for k in shared):
                apart.append(shared)  # a match blocks only those that assert the same in these places
            elif leaf.top:
                feeds.append(Query(premise.condition, (), (), "first", premise.threshold, seed=leaf.atom))
            else:
                return None
        return cls(premise, relation, apart, feeds[0] if feeds else None) if len(feeds) < 2 else None

    def statements(self, memory: Memory, matches: list[tuple[Any, ...]]) -> Table | None:
        """What the matches assert, in order; None if one of them could end, alter or give rise to another."""
        statement, relation, cf = self.statement, self.relation, self.action.cf
        assert isinstance(cf, float)
        pick = self.pick or (lambda values: statement.run(memory, *values))
        rows = {pick(values): premise * cf for _, _, values, premise in matches}
        if len(rows) < len(matches) or not memory.tables[relation].keys().isdisjoint(rows):
            return None
        if any(len(set(map(itemgetter(*places), rows))) < len(rows) for places in self.apart):
            return None
        return None if self.feeds and self.feeds.run(memory, rows) is not None else rows
