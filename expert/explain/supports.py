"""The supports that count towards each statement's certainty, and for a recursive one a well-founded proof."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from expert.engine.provenance import foundations
from expert.engine.provenance.justifications import Evaluation, Justifier, Support
from expert.model.terms import Statement
from expert.uncertainty.certainty import CONTRADICTED

MOST_WEIGHED = 10_000
"""How many matches of recursive rules are weighed in search of the shortest proof."""


class CountedSupports(NamedTuple):
    """The supports that count towards a certainty. A recursive one comes with a well-founded evaluation."""

    given: list[float]
    supports: list[tuple[Support, Evaluation | None]]
    passed_over: bool = False  # belief that a stronger recursive support stands in for

    @property
    def strengths(self) -> list[float]:
        return [*self.given, *(support.strength for support, _ in self.supports if not support.clause.fallback)]


class SupportFinder:
    """Finds the supports of statements, once for each explanation."""

    def __init__(self, reader: Justifier) -> None:
        self.reader, self.memory = reader, reader.memory
        self.known: dict[Statement, list[Support]] = {}
        self.reasons: dict[Statement, tuple[Support, Evaluation]] = {}
        self.proved: set[Statement] = set()
        self.allowance = MOST_WEIGHED

    def supports(self, statement: Statement) -> list[Support]:
        """A statement's effective supports.

        It has none if another value settles its term. A default counts only if the other supports come to nothing.
        """
        if statement not in self.known:
            void = not statement.relation.concluded or None in statement.row or self.memory.givens.overrides(*statement)
            found = [] if void else self.reader.supports(statement)
            others = [support for support in found if not support.clause.fallback]
            self.known[statement] = (
                others if len(others) == len(found) or self._have_effect(statement, others) else found
            )
        return self.known[statement]

    def _have_effect(self, statement: Statement, supports: list[Support]) -> bool:
        strengths = [*self.memory.given(*statement).values(), *(support.strength for support in supports)]
        cf = self.reader.solver.calculus(statement.relation).combine(strengths) if strengths else 0.0
        return bool(cf) or cf is CONTRADICTED

    def counted(self, statement: Statement) -> CountedSupports:
        """The givens and supports to show. Of the recursive supports, only the one that the proof uses is kept."""
        given = [] if None in statement.row else list(self.memory.given(*statement).values())
        supports = self.supports(statement)
        ordinary = [support for support in supports if not support.clause.recursive]
        reason = self._recursive_support(statement) if len(ordinary) < len(supports) else None
        counted = CountedSupports(given, [(support, None) for support in ordinary])
        if reason is None:
            return counted
        against = [(support, None) for support in ordinary if support.strength < 0]
        return CountedSupports(
            [cf for cf in given if cf < 0], [reason, *against], max(counted.strengths, default=0) > 0
        )

    def _recursive_support(self, statement: Statement) -> tuple[Support, Evaluation] | None:
        """A recursive support with a well-founded proof, if there is one.

        Looking at every match gives the shortest proof. If there are too many, the first few are tried, and then more.
        """
        if self.allowance > 0 and statement not in self.proved:
            self._prove(statement, None, rationed=True)
        for width in 1, 8, 64, None:
            if statement not in self.proved:
                self._prove(statement, width)
        return self.reasons.get(statement)

    def _prove(self, statement: Statement, width: int | None, rationed: bool = False) -> None:
        """Find reasons in a statement's cycle, among the first `width` matches of each support."""
        cycle: dict[Statement, list[Support]] = {}
        queue = deque([statement])
        while queue:
            if (each := queue.popleft()) in cycle or each in self.proved:
                continue
            cycle[each] = [support._replace(bindings=support.bindings[:width]) for support in self.supports(each)]
            decisive = foundations.decisive(self.reader, each, cycle[each])
            self.allowance -= sum(len(support.bindings) for support in decisive)
            if rationed and self.allowance < 0:
                return
            queue += (fact for support in decisive for fact in self._in_cycle(support))
        reasons = foundations.found(self.reader, cycle)
        unproved = set(reasons)
        for each, reason in reasons.items():  # in the order of proof
            if width is None or reason[1].grounded(lambda fact: fact not in unproved):
                self.reasons[each] = reason
                unproved.remove(each)
        self.proved.update(cycle.keys() - unproved)

    def _in_cycle(self, support: Support) -> Iterator[Statement]:
        """The statements of its own cycle that a support's matches read."""
        clause, order = support.clause, self.reader.engine.order
        for binding in support.bindings:
            for fact in self.reader.read(clause.premise, binding, clause.threshold).mentions():
                if fact.relation.concluded and any(head.rank == clause.stratum for head in order.overlapping(*fact)):
                    yield fact
