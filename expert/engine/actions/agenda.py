"""The agenda: the conflict set of the rules with actions, and the choice of the activation that fires next.

Each rule has a `Matcher`, which knows its own best activation. The agenda tells the matchers what has changed, and
ranks their best by priority and strategy.
"""

from collections.abc import Mapping, Sequence
from heapq import heapify, heappop, heappush
from itertools import groupby
from typing import Any, NamedTuple

from expert.engine.actions.matcher import SIGNS, Activation, Matcher
from expert.engine.actions.productions import Production, SetFiring, Watch
from expert.engine.conflict import ConflictResolver, Ranking, has_own_order, rank
from expert.engine.forward.maintenance import differs
from expert.engine.memory import Table
from expert.engine.query.compiled import FAULTS
from expert.engine.strategies import Match, precedence
from expert.model.rules import Rule, Trigger
from expert.model.terms import Relation, Row
from expert.uncertainty.certainty import bar

_SMALLEST_SET = 4  # fewer activations than this are fired one by one


class _Tier(NamedTuple):
    """Rules of equal priority. A lower tier is not even looked at while a higher one has a match."""

    place: int
    changed: dict[Matcher, None]
    heap: list[tuple[list[Any], int, int, Matcher, Activation]]
    size: int


_Watcher = tuple[Matcher, Watch, _Tier]


class Agenda:
    """Holds the activations (matches that have not fired) of one case's rules with actions."""

    def __init__(self, resolver: ConflictResolver) -> None:
        self.resolver, self.memory, self.engine = resolver, resolver.memory, resolver.justifier.engine
        self.keys = [strategy.key for strategy in resolver.strategies]
        self.matchers: dict[Rule, Matcher] = {}
        self.tiers: list[_Tier] = []
        self.exhausted: Matcher | None = None  # it has just fired as a set, which is known to give it no new match
        self.tier_of: dict[Matcher, _Tier] = {}
        self.watching: dict[Relation, tuple[dict[Row, list[_Watcher]], list[_Watcher]]] = {}  # one row, or many
        within = [strategy for strategy in resolver.strategies if strategy.reads not in ("rule", "history")]
        sign = SIGNS.get(within[0].name, 1)
        productions = self.engine.memo(_productions, sign, self.engine.program.triggers, sign)
        for _, equals in groupby(productions, key=lambda p: precedence(p[0].rule)):
            matchers = [
                Matcher(production, set_firing, resolver.justifier, within) for production, set_firing in equals
            ]
            self.tiers.append(_Tier(len(self.tiers), dict.fromkeys(matchers), [], len(matchers)))
            for matcher in matchers:
                self._enter(matcher, self.tiers[-1])
        self.restart()

    def restart(self) -> None:
        """Match every rule afresh, once all conclusions are worked out from nothing. Refraction is kept."""
        for tier in self.tiers:
            tier.heap.clear()
        for matcher in self.matchers.values():
            self._invalidate(matcher)
        ranks = {head.relation: head.rank for stratum in self.engine.order.strata for head in stratum.heads}
        for relation in sorted(self.watching.keys() & ranks.keys(), key=ranks.__getitem__):
            self._age_conclusions(relation, dict(self.memory.tables[relation]))

    def _invalidate(self, matcher: Matcher) -> None:
        matcher.stale, matcher.invariants = True, {}
        matcher.version += 1
        self.tier_of[matcher].changed[matcher] = None

    def _enter(self, matcher: Matcher, tier: _Tier) -> None:
        self.matchers[matcher.production.rule], self.tier_of[matcher] = matcher, tier
        for watch in matcher.production.watches:
            relation, pattern = watch.leaf.atom.statement({})
            exact, loose = self.watching.setdefault(relation, ({}, []))
            (loose if None in pattern else exact.setdefault(pattern, [])).append((matcher, watch, tier))

    def _age_conclusions(self, relation: Relation, earlier: Mapping[Row, float | None]) -> None:
        """Date the conclusions whose certainties have changed, so that rules see each as a new fact."""
        self.memory.own(relation)
        table, ages = self.memory.tables[relation], self.memory.ages[relation]
        for row in earlier.keys() - table.keys():
            ages.pop(row, None)
        changed = [row for row, cf in earlier.items() if row in table and (row not in ages or differs(cf, table[row]))]
        self.memory.renew(relation, changed)

    def notice(self, journal: Mapping[Relation, Mapping[Row, float | None]]) -> None:
        """Tell each matcher of the changed statements that it reads."""
        exhausted, self.exhausted = self.exhausted, None
        for relation, rows in journal.items():
            if relation not in self.watching:
                continue
            if relation.concluded:
                self._age_conclusions(relation, rows)
            exact, watchers = self.watching[relation]
            if exact:
                watchers = watchers + [watcher for row in rows for watcher in exact.get(row, ())]
            for matcher, watch, tier in watchers:
                if watch.invariant and matcher.is_unchanged(watch.invariant):
                    continue
                seeds = dict.fromkeys(watch.trail.values(self.memory, rows)) if watch.trail else rows
                if matcher.production.computes and not watch.leaf.top:
                    matcher.lapse(watch, seeds)
                if not watch.local:
                    matcher.stale = True
                elif matcher.asleep or matcher.stale or matcher is exhausted:
                    continue
                else:
                    self._pass_on(matcher, watch, self.memory.tables[relation], seeds)
                matcher.version += 1
                tier.changed[matcher] = None

    def _pass_on(self, matcher: Matcher, watch: Watch, table: Table, rows: Mapping[Row, object]) -> None:
        """Give a matcher the changed rows that could start a new match."""
        matcher.doubts = True
        if watch.blocks:
            believed = bar(matcher.production.threshold)
            seeds = {row: 1.0 for row in rows if not table.get(row, 0.0) > believed}
        else:
            seeds = dict.fromkeys(rows, 1.0)
        if seeds:
            matcher.changes.append((watch, seeds))

    def next(self) -> tuple[Matcher, Activation] | None:
        """The activation that wins conflict resolution."""
        if self.resolver.ranks_afresh:
            choices = self.conflict_set(1)[0]
            return next(iter(choices.values()), None)
        for _, changed, heap, size in self.tiers:
            if not changed and not heap:
                continue
            fresh = [(matcher, activation) for matcher in changed if (activation := matcher.best())]
            changed.clear()
            if len(fresh) == 1 and not heap:  # with no rival it needs no rank
                changed[fresh[0][0]] = None
                return fresh[0]
            for matcher, activation in fresh:
                match = matcher.match(activation)
                heappush(
                    heap, ([key(match) for key in self.keys], match.rule.index, matcher.version, matcher, activation)
                )
            if len(heap) > 2 * size + 8:
                heap[:] = [each for each in heap if each[2] == each[3].version]
                heapify(heap)
            while heap and heap[0][2] != heap[0][3].version:
                heappop(heap)
            if heap:
                return heap[0][3:]
        return None

    def conflict_set(self, most: int) -> tuple[dict[Match, tuple[Matcher, Activation]], int, Ranking]:
        """The `most` best matches in order, how many there are in all, and the order that the meta-rules gave."""
        resolver = self.resolver
        found = {matcher: activations for matcher in self.matchers.values() if (activations := matcher.complete())}
        size, rules = sum(map(len, found.values())), [matcher.production.rule for matcher in found]
        ranking = resolver.consult_meta_rules(rules, size, resolver.strategies, resolver.program.metas)
        choices = {
            matcher.match(activation): (matcher, activation)
            for matcher, activations in found.items()
            # Another chain of strategies may rank a rule's own matches otherwise.
            for activation in (
                activations if ranking.chooser or has_own_order(matcher.production.rule) else activations[:most]
            )
        }
        return {match: choices[match] for match in rank(choices, ranking)[:most]}, size, ranking

    def as_a_set(self, matcher: Matcher, room: float) -> tuple[list[Activation], Table] | None:
        """All a rule's activations and what they assert, if they would now fire with nothing in between."""
        set_firing, tier = matcher.set_firing, self.tier_of[matcher]
        if not set_firing or tier.heap or len(matcher.heap) < max(_SMALLEST_SET * (not matcher.walk), matcher.retry_at):
            return None
        if self.resolver.ranks_afresh or set_firing.relation in self.engine.watchers.ranks:
            return None
        exact, loose = self.watching.get(set_firing.relation, ({}, []))
        if exact or any(m is not matcher and not m.asleep and t.place <= tier.place for m, _, t in loose):
            return None
        try:
            activations = matcher.complete()
            rows = set_firing.statements(self.memory, activations) if len(activations) <= room else None
        except FAULTS:  # firing them singly will name the rule
            rows = None
        if rows is None:
            matcher.retry_at = 2 * len(matcher.heap)
            return None
        matcher.heap, self.exhausted = [], matcher
        return activations, rows

    def fired(self, matcher: Matcher, activations: Sequence[Activation]) -> None:
        """Refraction: these activations never fire again on the same facts."""
        matcher.last_fired = self.resolver.fired(matcher.production.rule, len(activations))
        matcher.remember([activation[1] for activation in activations])
        matcher.stale |= matcher.volatile
        matcher.version += 1
        self.tier_of[matcher].changed[matcher] = None

    def unfire(self, matcher: Matcher, activations: Sequence[Activation], last_fired: int) -> None:
        """Make the activations of a firing that failed due again."""
        matcher.fired.difference_update([activation[1] for activation in activations])
        self.set_last_fired(matcher, last_fired)

    def set_last_fired(self, matcher: Matcher, cycle: int) -> None:
        matcher.last_fired = self.resolver.last_fired[matcher.production.rule] = cycle
        if not cycle:
            del self.resolver.last_fired[matcher.production.rule]
        self.exhausted = None
        self._invalidate(matcher)


def _productions(triggers: list[Trigger], sign: int) -> list[tuple[Production, SetFiring | None]]:
    productions = [Production(trigger, sign) for trigger in sorted(triggers, key=lambda each: precedence(each.rule))]
    return [(production, SetFiring.of(production)) for production in productions]
