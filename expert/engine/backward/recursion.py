"""Backward chaining through a cycle of rules, by tabling.

A subgoal that leads back into its cycle is not pursued again. It is noted as wanted, and the premise that met it is
suspended. Rounds of semi-naive evaluation then derive the wanted statements, and each new one resumes the premises that
wait on it, until nothing more is wanted or derived.
"""

from collections.abc import Callable, Generator, Iterable, Sequence
from math import inf

from expert.engine.backward.candidates import Candidate, candidates_for
from expert.engine.backward.premises import Premises, Walk
from expert.engine.backward.subgoals import Node, OpenGoal, Pursuit, Subgoal
from expert.engine.backward.tabling import Tabling
from expert.engine.forward.hierarchy import cycle_error
from expert.engine.forward.recursion import accept
from expert.engine.forward.seminaive import Delta, Fixpoint, merged
from expert.model.rules import Clause
from expert.model.terms import Statement
from expert.program.order import Stratum

Trial = Generator[Node, list[OpenGoal], tuple[list[OpenGoal], list[Clause]]]
"""A pursuit of several clauses, which returns their needs and also the clauses that are complete."""
TryEach = Callable[[Subgoal, Sequence[Candidate], Tabling | None], Trial]


class RecursiveGoals:
    def __init__(self, premises: Premises) -> None:
        self.premises, self.case, self.inquiry, self.outcomes = (
            premises,
            premises.case,
            premises.inquiry,
            premises.outcomes,
        )
        self.engine, self.order, self.memory = premises.engine, premises.order, premises.memory
        self.thorough = bool(self.inquiry and self.inquiry.thorough)
        self.has_cycled = False
        self.started: set[Statement] = set()  # given statements whose ordinary supports have been added
        self.descent: dict[Statement, None] = {}  # the terms of a sum up a tree that are being pursued

    def pursue_cycle(self, rank: int, goal: Subgoal, try_each: TryEach) -> Pursuit:
        """Alternate between finding what else is wanted and a round of semi-naive evaluation of just that."""
        cycle, forward = self.engine.cycle(self.order.strata[rank])[0], self.case.forward
        tabling, delta, self.has_cycled = Tabling(rank), Delta(), True
        tabling.demand(goal.relation, goal.pattern)
        while tabling.fresh or delta:
            needs: list[OpenGoal] = []
            for suspension, again in list(tabling.resumed(delta)):
                assert suspension.clause
                walk = Walk(suspension.clause.threshold, inf, False, tabling)
                needs += yield from self.premises.parts(suspension, walk, again)
            opened = []
            while tabling.fresh and (self.thorough or not needs):
                opened.append(tabling.fresh.popleft())
                needs += yield from self._open(opened[-1], tabling, try_each)
            if needs:
                return needs
            if forward.live:
                break
            started = self._base(cycle, opened)
            offered = cycle.follow(self.memory, merged(delta, started), forward.budget.count)
            offered = merged(tabling.only_wanted(offered), cycle.offers(self.memory, opened))
            delta = merged(started, accept(forward, cycle, offered))
        for subgoal in (Subgoal(*statement) for statement in tabling.demanded[1:]):
            self.outcomes[subgoal] = []
            if self.outcomes.revisable:
                self.outcomes.depend(goal, subgoal)
                self.outcomes.depend(subgoal, goal)
        return []

    def _open(self, statement: Statement, tabling: Tabling, try_each: TryEach) -> Pursuit:
        """Pursue a newly wanted pattern: the rules below its cycle as an ordinary subgoal, and then the cycle's own."""
        relation, pattern = statement
        heads = self.order.overlapping(relation, pattern)
        if self.inquiry or any(head.rank < tabling.rank for head in heads):
            needs = yield Subgoal(relation, pattern, tabling.rank - 1)
            if needs:
                return needs
        clauses = [clause for head in heads if head.rank == tabling.rank for clause in head.clauses]
        own = Subgoal(relation, pattern, -tabling.rank - 1)  # a key for their ranking, as no real ceiling is negative
        return (yield from try_each(own, candidates_for(clauses, pattern), tabling))[0]

    def _base(self, cycle: Fixpoint, opened: Iterable[Statement]) -> Delta:
        """Start newly wanted statements from their ordinary supports, keeping what an earlier pass has derived."""
        delta: Delta = {}
        for relation, pattern in opened:
            clauses = [c for c in cycle.clauses(relation, pattern) if not c.recursive or c.stratum < cycle.rank]
            rows = self.engine.solver.solve(self.memory, relation, pattern, clauses)
            if not any(head.shared for head in self.order.overlapping(relation, pattern)):
                given = {Statement(relation, row) for row in self.memory.given(relation, pattern)} - self.started
                table = self.memory.tables[relation]
                rows = {row: cf for row, cf in rows.items() if row not in table or (relation, row) in given}
                self.started |= given
            if rows:
                self.memory.put(relation, rows)
                delta.setdefault(relation, {}).update(rows)
        return delta

    def descend(self, hierarchy: Stratum, subgoal: Subgoal) -> Statement | None:
        """Enter a term of a sum up a tree. To meet it again on the candidate down is a cycle in the facts."""
        term = Statement(subgoal.relation, subgoal.pattern[: subgoal.relation.attribute.arity])
        if None in term.row:
            return None
        if term in self.descent:
            path = [*list(self.descent)[list(self.descent).index(term) :], term]
            raise cycle_error(hierarchy, [each.row for each in path if each.relation is term.relation])
        self.descent[term] = None
        return term
