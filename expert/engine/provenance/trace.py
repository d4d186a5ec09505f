"""The order of firing, cycle by cycle.

Conclusions do not depend on that order, so they are worked out first. The tracer then fires their supports through a
conflict set: a match joins it once everything that could change its premise has fired.
"""

from bisect import insort
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from expert.engine.combination import Numbers, Sourced, certainty
from expert.engine.conflict import ConflictResolver, Ranking, rank
from expert.engine.forward.hierarchy import bottom_up
from expert.engine.provenance import foundations
from expert.engine.provenance.justifications import Evaluation, Support, one_a_rule
from expert.engine.provenance.schedule import Pending, Schedule
from expert.engine.strategies import Match
from expert.model.rules import Action, Clause, Rule
from expert.model.terms import Role, Row, Statement
from expert.uncertainty.certainty import TINY

if TYPE_CHECKING:
    from expert.engine.actions.agenda import Agenda

SHOWN = 50
"""How many of a conflict set's matches a trace keeps."""
_MANY = 50


class Effect(NamedTuple):
    """A support that arrived or, with no strength, was withdrawn."""

    statement: Statement
    strength: float | None
    before: float
    after: float
    supports: int  # how many the statement now has, counting what is given
    recursive: bool = False


class TraceStep(NamedTuple):
    """One firing."""

    match: Match
    conflict_set: list[Match]  # best first
    conflict_size: int
    reason: str
    reading: Evaluation | None
    effects: list[Effect]
    actions: list[tuple[Action, Any]]
    beaten: Sequence[Match] = ()  # its rivals in an exclusive group
    contest_reason: str = ""


_Entry = tuple[list[Any], Match, Pending]


class Tracer:
    """Records one case's firings in order, each with its conflict set and its effects."""

    def __init__(self, resolver: ConflictResolver) -> None:
        self.resolver, self.justifier, self.memory = resolver, resolver.justifier, resolver.memory
        self.order = self.justifier.engine.order
        self.cycles: list[TraceStep] = []
        self.withdrawals: dict[int, list[tuple[Clause, Effect]]] = {}  # by how many firings came before
        self.applied: dict[Statement, dict[tuple[Clause, Row], float]] = {}
        self.ages: dict[Statement, int] = {}
        self.running: dict[Statement, float] = {}  # of many supports, where MYCIN's pairwise formula spares a recount
        self.rewound: dict[Statement, float] = {}

    def action(self, match: Match, agenda: "Agenda") -> list[tuple[Action, Any]]:
        """Record the choice of an action match. What it does goes in the list that is returned."""
        choices, size, ranking = agenda.conflict_set(SHOWN)
        ranked = list(choices)
        ranked.sort(key=lambda other: (other.rule, other.values) != (match.rule, match.values))
        premise = agenda.matchers[match.rule].production
        reading = self.justifier.read(
            premise.condition, dict(zip(match.variables, match.values, strict=True)), premise.threshold
        )
        self._record(ranked, size, ranking, reading, [])
        return self.cycles[-1].actions

    def conclusions(self, touched: Iterable[Statement] | None) -> None:
        """Fire the supports that are new or changed among some statements; at first, among all."""
        supports: dict[Statement, list[Support]] = {}
        self.rewound = {}
        if touched is None:
            supports = {statement: [] for statement in self.applied}
            for clause in self.justifier.engine.program.clauses:
                for support in self.justifier.supports_from(
                    clause, Statement(clause.conclusion.relation, clause.conclusion.pattern)
                ):
                    supports.setdefault(support.statement, []).append(support)
        else:
            supports = {statement: self.justifier.supports(statement) for statement in touched}
        for statement, found in supports.items():
            found[:] = [] if self.memory.givens.overrides(*statement) else one_a_rule(found)
            self._withdraw(statement, found)
        pending, deciding = self._gather(supports)
        if self.order.hierarchical:
            self._sort_bottom_up(pending)
        if self.resolver.program.metas:
            self._rewind(pending)
        self._fire(Schedule(self.justifier.engine, pending, deciding))
        self._restore()
        self.running.clear()

    def _sort_bottom_up(self, pending: list[Pending]) -> None:
        """The matches of a sum up a tree all wait for their own stratum, and then fire in the order listed."""
        strata = [stratum for stratum in self.order.strata if stratum.links]
        places = {
            (s.rank, args): k for s in strata for k, args in enumerate(bottom_up(s, self.memory, self.justifier.memo))
        }
        turns = {clause: k for s in strata for k, head in enumerate(s.heads) for clause in head.clauses}

        def place(each: Pending) -> tuple[int, int, int]:
            clause, statement = each.supports[0][:2]
            return clause.stratum, places.get((clause.stratum, statement.args), -1), turns.get(clause, 0)

        pending.sort(key=place)

    def _withdraw(self, statement: Statement, supports: Sequence[Support]) -> None:
        """Record the supports that a statement had and has no longer."""
        applied, kept = self.applied.get(statement, {}), {(support.clause, support.each) for support in supports}
        for key in [key for key in applied if key not in kept]:
            before = self._cf(statement)
            del applied[key]
            if key[0].rule and statement.relation.role != Role.BID:
                effect = Effect(statement, None, before, self._cf(statement), len(applied))
                self.withdrawals.setdefault(len(self.cycles), []).append((key[0], effect))

    def _cf(self, statement: Statement) -> float:
        """A statement's certainty from the supports that have fired so far."""
        supports: list[Sourced[float]] = [(clause, s) for (clause, _), s in self.applied.get(statement, {}).items()]
        supports += [(None, cf) for cf in self.memory.given(*statement).values()]
        # Supports that cancel out show as 0, even where a DEFAULT then takes over.
        fired = [each for each in supports if not (each[0] and each[0].fallback)]
        return certainty(fired or supports, Numbers(self.justifier.solver.calculus(statement.relation)))

    def _gather(
        self, supports: Mapping[Statement, Sequence[Support]]
    ) -> tuple[list[Pending], dict[Statement, list[Pending]]]:
        """The matches that have something new to give, and those on which each statement's certainty turns."""
        reasons = foundations.found(self.justifier, supports)
        pending: dict[object, Pending] = {}
        deciding: dict[Statement, list[Pending]] = {}
        for statement, found in supports.items():
            decisive, sound = reasons.get(statement, (None, None))
            for support in found:
                clause, old = support.clause, self.applied.get(statement, {}).get((support.clause, support.each))
                if old is not None and abs(old - support.strength) < TINY:
                    continue
                reading = sound if support is decisive else self._read(support)
                key = (clause.rule, id(clause.premise), *reading.binding.items()) if reading else object()
                each = pending.get(key) or pending.setdefault(key, Pending(reading))
                each.supports.append(support)
                if support is decisive or not clause.recursive:
                    deciding.setdefault(statement, []).append(each)
        return list(pending.values()), deciding

    def _read(self, support: Support) -> Evaluation | None:
        clause = support.clause
        if clause.rule is None or clause.conclusion.relation.role == Role.BID:
            return None
        return self.justifier.read(clause.premise, support.bindings[0], clause.threshold)

    def _fire(self, schedule: Schedule) -> None:
        """Fire the pending matches by conflict resolution, each as it becomes free to."""
        resolver = self.resolver
        ranking = Ranking({}, resolver.strategies)
        reads = {strategy.reads for strategy in resolver.strategies}
        steady, stale = not resolver.ranks_afresh and "anything" not in reads, False
        waiting: Counter[Rule] = Counter()  # how many matches each rule has in the conflict set
        conflict_set: list[_Entry] = []
        while (each := schedule.settled() or (None if conflict_set else schedule.force())) or conflict_set:
            if each and each.reading:
                match = self._match(each, each.reading)
                insort(conflict_set, (ranking.key(match), match, each), key=itemgetter(0))
                waiting[match.rule] += 1
                continue
            effects: list[Effect] = []
            if each is None:
                ranking = ranking if steady and not stale else self._rerank(conflict_set)
                ranked, (_, match, each) = [entry[1] for entry in conflict_set[:SHOWN]], conflict_set[0]
                assert each.reading
                self._record(ranked, len(conflict_set), ranking, each.reading, effects)
                del conflict_set[0]
                resolver.fired(match.rule)
                waiting[match.rule] -= 1
                stale = "history" in reads and waiting[match.rule] > 0
            effects += map(self._apply, each.supports)
            schedule.done(each)

    def _match(self, each: Pending, reading: Evaluation) -> Match:
        support = each.supports[0]
        assert support.clause.rule
        facts = [fact for fact in reading.facts() if not fact.relation.role]
        ages = tuple([self.ages.get(fact) or self.memory.age(*fact) for fact in facts])
        match = Match(
            support.clause.rule, support.premise, ages, tuple(reading.binding), tuple(reading.binding.values())
        )
        match.last_fired = self.resolver.last_fired.get(match.rule, 0)
        return match

    def _rerank(self, conflict_set: list[_Entry]) -> Ranking:
        resolver = self.resolver
        for _, match, _ in conflict_set:
            match.last_fired = resolver.last_fired.get(match.rule, 0)
        triggered = (entry[1].rule for entry in conflict_set)
        ranking = resolver.consult_meta_rules(triggered, len(conflict_set), resolver.strategies, resolver.program.metas)
        pending = {match: each for _, match, each in conflict_set}
        conflict_set[:] = [(ranking.key(match), match, pending[match]) for match in rank(pending, ranking)]
        return ranking

    def _record(
        self, ranked: list[Match], size: int, ranking: Ranking, reading: Evaluation, effects: list[Effect]
    ) -> None:
        cycle = TraceStep(ranked[0], ranked[:SHOWN], size, self.resolver.reason(ranked, ranking), reading, effects, [])
        group = ranked[0].rule.group
        if group and group.exclusive:
            contest = self.resolver.program.contests[group.name]
            rivals, rules = self.resolver.contest(contest, tuple(reading.binding[var] for var in group.per))
            cycle = cycle._replace(beaten=rivals[1:], contest_reason=self.resolver.reason(rivals, rules))
        self.cycles.append(cycle)

    def _apply(self, support: Support) -> Effect:
        """Add a support to its statement, and return the change in certainty."""
        statement, key, strength = support.statement, (support.clause, support.each), support.strength
        applied, calculus = self.applied.setdefault(statement, {}), self.justifier.solver.calculus(statement.relation)
        before = self.running.pop(statement, None)
        adds_on = before is not None and before * strength > 0 and key not in applied
        before = self._cf(statement) if before is None else before
        applied[key] = strength
        after = calculus.combine([before, strength]) if adds_on else self._cf(statement)
        if len(applied) > _MANY and getattr(calculus, "scale_free", False) and not self._in_cycle(statement):
            self.running[statement] = after
        self.ages[statement] = self.memory.clock = self.memory.clock + 1
        if statement in self.rewound:
            self.memory.put(statement.relation, {statement.row: after})
        count = len(applied) + len(self.memory.given(*statement))
        return Effect(statement, support.strength, before, after, count, support.clause.recursive)

    def _in_cycle(self, statement: Statement) -> bool:
        return any(self.order.strata[head.rank].recursive for head in self.order.overlapping(*statement))

    def _rewind(self, pending: Iterable[Pending]) -> None:
        """Meta-rules must see memory as it stood at each choice, not as it ends."""
        statements = [s.statement for each in pending for s in each.supports]
        self.rewound = {s: self.memory.cf(*s) for s in statements if s.row in self.memory.tables[s.relation]}
        for statement in self.rewound:
            self.memory.put(statement.relation, {statement.row: self._cf(statement)})

    def _restore(self) -> None:
        for (relation, row), cf in self.rewound.items():
            self.memory.put(relation, {row: cf})
        self.rewound = {}
