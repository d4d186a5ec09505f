"""Lazy matching (LEAPS): finding a rule's best activation without finding them all.

When a fact that all of a rule's matches share changes (a phase, a counter), every match is new. Instead of storing them
all, the matcher walks through the other facts from the end that the strategy prefers, oldest or newest, and stops once
no match on a later fact could win.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from heapq import heapify, heappop, heappush
from operator import itemgetter
from typing import Any

from expert.engine.actions.productions import Production, SetFiring, Watch
from expert.engine.memory import UNDATED, Memory, Table
from expert.engine.provenance.justifications import Justifier
from expert.engine.query.compiled import Query
from expert.engine.strategies import Match, Strategy
from expert.model.diagnostics import InputError
from expert.model.terms import Relation, Row

_FIRST_BUDGET = 3  # how many matches the planned join may find for each step of the walk
_LEAST_REMEMBERED = 1000
SIGNS = {"first-match": 1, "recency": -1}

Activation = tuple[list[Any], Any, Row, float]
"""A match that is waiting to fire: its sort key, what identifies it for refraction, its values and its certainty."""


class _AgeCursor:
    """The facts of some relations, in order of age from one end."""

    __slots__ = ("ahead", "memory", "next_race", "passed", "reach", "sign")

    def __init__(self, memory: Memory, relations: Iterable[Relation], sign: int) -> None:
        self.memory, self.sign = memory, sign
        self.passed = float("-inf")  # the last age reached, signed so that the preferred end comes first
        self.ahead: dict[Relation, list[tuple[int, Row]]] = {relation: [] for relation in relations}
        self.reach = self.next_race = 1  # one more than the steps taken; and when next to try the planned join

    def is_over(self) -> bool:
        """Whether any relation has run out, since a match needs a fact of each."""
        return not all(ahead or self._look_ahead(relation, ahead) for relation, ahead in self.ahead.items())

    def next(self) -> tuple[Relation, Row]:
        nearest = min(self.ahead, key=lambda relation: self.ahead[relation][-1][0])
        self.passed, row = self.ahead[nearest].pop()
        self.reach += 1
        return nearest, row

    def _look_ahead(self, relation: Relation, ahead: list[tuple[int, Row]]) -> bool:
        facts, sign = self.memory.ages[relation].items(), self.sign
        for row, age in facts if sign > 0 else reversed(facts):
            if sign * age > self.passed:
                ahead.append((sign * age, row))
                if len(ahead) >= self.reach:
                    break
        ahead.reverse()
        return bool(ahead)


class Matcher:
    """One action rule's matches in one case. The agenda tells it of changes, and it catches up when next asked."""

    def __init__(
        self, production: Production, set_firing: SetFiring | None, justifier: Justifier, within: Sequence[Strategy]
    ) -> None:
        self.production, self.justifier, self.memory = production, justifier, justifier.memory
        self.keys = [strategy.key for strategy in within]
        self.volatile = any(strategy.reads == "anything" for strategy in within)
        # 1 if the oldest facts rank first and -1 if the newest do; 0 if more than their ages ranks the matches.
        self.direction = SIGNS.get(within[0].name, 0) if production.dated and not self.volatile else 0
        self.sign = 0 if production.others else self.direction  # the same, where ages also tell the matches apart
        self.set_firing = set_firing if self.sign else None
        self.stale = True  # any match may be new
        self.asleep = False  # a fact that every match needs is missing
        self.doubts = False  # a stored match may have ceased to hold
        self.changes: list[tuple[Watch, dict[Row, float]]] = []
        self.heap: list[Activation] = []
        self.fired: set[Any] = set()  # the identities of the activations that have fired
        self.fired_by_value: dict[tuple[int, Any], set[Any]] = {}  # the same, by each variable's place and value
        self.walk: _AgeCursor | None = None
        self.invariants: dict[Query, Table] = {}  # what each gave after the last change to what it reads
        self.version = self.count = self.last_fired = self.retry_at = 0
        self.remembered = _LEAST_REMEMBERED  # how large `fired` may grow before it is next pruned

    def best(self) -> Activation | None:
        """The activation that this rule would fire next, if it has any."""
        if self.stale:
            self._start_again()
        elif self.changes:
            for watch, rows in self.changes:
                self._add(self._find(watch.seeded, rows))
            self.changes = []
        while True:
            top = self._top()
            if self.walk is None or (top and self._cannot_be_beaten(top, self.walk)):
                return top
            self._step(self.walk)

    def match(self, activation: Activation) -> Match:
        """An activation as strategies see it."""
        ages = self.ages(activation[1])
        match = Match(self.production.rule, activation[3], ages, self.production.variables, activation[2])
        match.last_fired = self.last_fired
        return match

    def complete(self) -> list[Activation]:
        """Every activation, best first."""
        if self.stale or self.changes:
            self.best()
        if self.walk or self.doubts:
            self.heap, self.walk, self.doubts = self._find(self.production.everything), None, False
        self.heap.sort()
        identities = set(map(itemgetter(1), self.heap))
        if len(identities) < len(self.heap) or not identities.isdisjoint(self.fired):
            self.heap = list(
                {activation[1]: activation for activation in self.heap if activation[1] not in self.fired}.values()
            )
        return self.heap

    def _start_again(self) -> None:
        """Throw away the stored activations, and begin a new walk or a full search."""
        production, memory = self.production, self.memory
        self.heap, self.changes, self.walk = [], [], None
        self.doubts, self.retry_at, single = False, 0, True
        for relation, pattern in production.shared:
            found = len(memory.tables[relation]) if None in pattern else pattern in memory.tables[relation]
            if not found:
                self.stale, self.asleep = False, True
                return
            single &= found == 1
        if self.direction and single and production.individual:
            self.walk = _AgeCursor(memory, production.individual, self.direction)
        else:
            self._add(self._find(production.everything))
        self.stale = self.asleep = False

    def remember(self, identities: Sequence[Any]) -> None:
        if len(self.fired) > self.remembered:
            self._prune()
        self.fired.update(identities)
        if self.production.computes:
            self._index(identities)

    def _index(self, identities: Iterable[Any]) -> None:
        for identity in identities:
            for key in enumerate(identity[1]):
                self.fired_by_value.setdefault(key, set()).add(identity)

    def is_unchanged(self, invariant: Query) -> bool:
        """Whether a part that is the same for every match has kept its value through the latest changes."""
        old = self.invariants.pop(invariant, None)
        with suppress(InputError):  # matching will report it, if the rule comes to it
            self.invariants[invariant] = invariant(self.memory)
        return old is not None and old == self.invariants.get(invariant)

    def lapse(self, watch: Watch, rows: Iterable[Row]) -> None:
        """Forget the fired matches whose computed values have changed: a SUM has no age to show that it is new."""
        production, columns = self.production, watch.columns
        suspects: Iterable[Any] = self.fired
        if watch.local:
            column = next(k for k, column in enumerate(columns) if column in production.variables)
            place = production.variables.index(columns[column])
            suspects = {each for row in rows for each in self.fired_by_value.get((place, row[column]), ())}
        for identity in [identity for identity in suspects if not self._computes_the_same(identity[1])]:
            self.fired.discard(identity)
            for key in enumerate(identity[1]):
                if filed := self.fired_by_value.get(key):
                    filed.discard(identity)
                    if not filed:
                        del self.fired_by_value[key]

    def _computes_the_same(self, values: Row) -> bool:
        assert self.production.computes
        try:
            return bool(self.production.computes(self.memory, *values))
        except InputError:
            return False

    def _prune(self) -> None:
        """A match on a fact that has since changed can never come back, so refraction need not remember it."""
        relations = {watch.leaf.atom.relation for watch in self.production.watches}
        alive = {age for relation in relations for age in self.memory.ages[relation].values()}
        fired = {each for each in self.fired if all(age in alive or age >= UNDATED for age in self.ages(each))}
        self.fired, self.remembered = fired, 2 * len(fired) + len(alive) // 4 + _LEAST_REMEMBERED
        self.fired_by_value = {}
        self._index(fired if self.production.computes else ())

    def ages(self, identity: Any) -> tuple[int, ...]:
        """The ages of the facts that an activation rests on."""
        ages: tuple[int, ...] = identity if self.sign else identity[0]
        return ages

    def identity(self, ages: Row, values: Row) -> Any:
        """What tells a match from all others, given the ages of the facts that its plain conditions matched."""
        return ages if self.sign else (self._with_other_ages(ages, values), values)

    def _step(self, walk: _AgeCursor) -> None:
        """Take the walk one fact further.

        A walk is slow where few facts match, and a full join where many do. So from time to time the join is tried too,
        and given up if it finds more matches than the walk has taken steps.
        """
        production = self.production
        if walk.reach >= walk.next_race:
            budget = walk.next_race = _FIRST_BUDGET * walk.reach
            found = production.everything(self.memory, self.fired if self.sign else (), budget)
            if len(found) < budget:
                self._add(found if self.sign else self._ranked(found))
                self.walk = None
                return
        if not walk.is_over():
            relation, row = walk.next()
            for watch in production.individual[relation]:
                self._add(self._find(watch.seeded, {row: 1.0}))
        if walk.is_over():
            self.walk = None

    def _cannot_be_beaten(self, activation: Activation, walk: _AgeCursor) -> bool:
        """Whether an activation rests on a fact that the walk has passed, so that no unfound one can rank higher."""
        ages = activation[1] if self.sign else activation[1][0]
        return bool(min([self.direction * ages[k] for k in self.production.places]) <= walk.passed)

    def _find(self, query: Query, *seed: Table) -> list[Activation]:
        if self.sign:  # both strategies compare sorted ages, so the query can rank the matches itself
            return query(self.memory, self.fired, 0, *seed)  # type: ignore[no-any-return]
        return self._ranked(query(self.memory, (), 0, *seed))

    def _ranked(self, found: Iterable[Activation]) -> list[Activation]:
        """Those of a query's matches that have not fired, each with its identity and the strategies' sort key."""
        activations: list[Activation] = []
        for _, ages, values, cf in found:
            identity = self.identity(ages, values)
            if identity not in self.fired:
                match, self.count = self.match(([], identity, values, cf)), self.count + 1
                activations.append(([*(key(match) for key in self.keys), self.count], identity, values, cf))
        return activations

    def _with_other_ages(self, ages: Row, values: Row) -> Row:
        """Add the ages of the facts behind the rule's ORs, NOTs and the like."""
        binding = dict(zip(self.production.variables, values, strict=True))
        for part in () if self.production.dated else self.production.others:
            ages += self.justifier.ages(self.justifier.read(part, binding, self.production.threshold))
        return ages

    def _add(self, activations: list[Activation]) -> None:
        if len(activations) > len(self.heap):
            self.heap += activations
            heapify(self.heap)
        else:
            for activation in activations:
                heappush(self.heap, activation)

    def _top(self) -> Activation | None:
        """The best stored match that has not fired, and still holds on the same facts."""
        heap = self.heap
        while heap:
            key, identity, values, _ = heap[0]
            if identity not in self.fired:
                if not self.doubts:
                    return heap[0]
                for (ages,), cf in self.production.again(self.memory, *values).items():
                    if identity == self.identity(ages, values):
                        return key, identity, values, cf
            heappop(heap)
        self.doubts = False
        return None
