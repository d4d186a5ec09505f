"""Conclusions that rest on nothing but the rulebase's own tables, which the first case works out for all the others."""

from collections.abc import Set

from expert.engine.memo import Memo
from expert.engine.memory import SMALL, Memory
from expert.functions.calls import BuiltinCall
from expert.functions.defaults import Default
from expert.functions.totals import Total, TotalOrZero
from expert.model.graphs import reach
from expert.model.logic import Condition, Lookup, children, leaves
from expert.model.terms import Relation, Role

_MOST_KINDS_OF_CASE = 1000


class OwnConclusions:
    """A concluded relation is the same in every case that gives nothing from which it could follow."""

    def __init__(self, own_facts: Memory) -> None:
        self.kept, self.memo = Memory(own_facts.program, keep_ages=False), Memo(_MOST_KINDS_OF_CASE)
        self.readers: dict[Relation, dict[Relation, None]] = {}
        large = [relation for relation, table in own_facts.tables.items() if len(table) > SMALL]
        varying = []
        for clause in own_facts.program.clauses if large else ():
            for atom, _ in leaves(clause.premise):
                self.readers.setdefault(atom.relation, {})[clause.conclusion.relation] = None
            if _varies(clause.premise):
                varying.append(clause.conclusion.relation)
        varying += [relation for relation in self.readers if relation.role == Role.META]
        self.worth_keeping = {relation for relation in self._following(large) if relation.concluded}
        self.worth_keeping -= self._following(varying)

    def _following(self, relations: list[Relation]) -> Set[Relation]:
        return reach(relations, lambda relation: self.readers.get(relation, ())).keys()

    def untouched(self, memory: Memory) -> Set[Relation]:
        """The concluded relations on which a case's facts have no bearing."""
        if not self.worth_keeping:
            return self.worth_keeping
        given = [r for r in memory.givens.relations() if r not in memory.shared and (r in self.readers or r.concluded)]
        return self.memo(self._apart_from, frozenset(given), given)

    def _apart_from(self, given: list[Relation]) -> Set[Relation]:
        return self.worth_keeping - self._following(given)

    def lend(self, memory: Memory, untouched: Set[Relation]) -> Set[Relation]:
        """Before a first pass: share with a case those that are already worked out, and return them."""
        known = set(self.kept.tables).intersection(untouched)
        for relation in known:
            memory.borrow(relation, self.kept)
        return known

    def keep(self, memory: Memory, relations: Set[Relation]) -> None:
        """After a first pass: take over a case's tables. It copies one if it has to change it later."""
        tables = {relation: memory.tables[relation] for relation in relations}
        memory.shared.update(dict.fromkeys(tables, self.kept))
        self.kept.tables.update(tables)  # at one stroke, so that no other thread finds half of a cycle


def _varies(condition: Condition) -> bool:
    """Whether it may depend on more than statements: on a caller's functions or strategies, or on sampling."""
    if isinstance(condition, Lookup):
        return not isinstance(condition.function, BuiltinCall | Default | Total | TotalOrZero)
    return any(map(_varies, children(condition)))
