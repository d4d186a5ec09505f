"""Join planning: the order in which to take a premise's conditions, whatever order they were written in."""

from collections import Counter
from collections.abc import Sequence, Set
from itertools import islice
from math import inf
from operator import itemgetter

from expert.engine.memory import Memory
from expert.engine.query.joins import as_step, joins
from expert.engine.query.steps import Join, Step, can_fail, conjunction, connected
from expert.model.logic import (
    Aggregate,
    And,
    Atom,
    Constraint,
    Lookup,
    Not,
    Unless,
    Var,
    leaves,
)
from expert.model.patterns import Places
from expert.model.scope import offers
from expert.model.terms import Relation, Row

_SAMPLE = 512
_STARTS = 6
_WIDE = 4


class Planner:
    """Greedy: tests as soon as they can be made, then the step that multiplies the matches least.

    With a memory, that is judged from samples of its tables. A `checked` plan leaves arithmetic to the end, in the
    order written, so that it fails only in a match that every other condition allows.
    """

    def __init__(
        self, wanted: Set[Var], memory: Memory | None, checked: bool, indexed: bool = False, threshold: float | None = 0
    ) -> None:
        self.disbelief = (threshold or 0) < 0
        # Whether several steps may be left to a subquery. A structural join (no threshold) has no best match.
        self.nests = memory is not None and not (checked or self.disbelief or threshold is None)
        self.indexed = indexed and not (checked or self.disbelief)  # whether comparisons may become joins
        self.wanted, self.memory, self.checked = wanted, memory, checked
        self.samples: dict[Relation, list[Row]] = {}
        self.fanouts: dict[tuple[int, Places], float] = {}

    def plan(self, todo: Sequence[Step], bound: Set[Var], once: bool) -> list[Step]:
        return self.cheapest(todo, bound, once)[1]

    def cheapest(self, todo: Sequence[Step], bound: Set[Var], once: bool) -> tuple[float, list[Step]]:
        """The steps in order, after their likely cost. If the query runs just `once`, building an index counts."""
        if self.memory is None:
            return self._greedy(todo, bound, None, once)
        starts = [step for step in todo if type(step.condition) is Atom and not step.shared <= bound]
        starts.sort(key=lambda step: self._fanout(step, bound))
        if starts and (self._fanout(starts[0], bound) <= 1 or (bound and self._best_join(todo, bound, inf, inf))):
            starts = []  # there is no better start than one that multiplies nothing, or than an index
        plans = [self._greedy(todo, bound, start, once) for start in starts[:_STARTS]]
        if not plans or any(type(step.condition) is Aggregate for step in todo):  # one may need no row, and go first
            plans.insert(0, self._greedy(todo, bound, None, once))
        return min(plans, key=itemgetter(0))

    def _greedy(
        self, todo: Sequence[Step], bound: Set[Var], start: Step | None, once: bool
    ) -> tuple[float, list[Step]]:
        stops_early = self.wanted <= bound  # the whole query does, at its first certain match
        rest, bound, order = list(todo), set(bound), []
        cost, matches = 0.0, 1.0
        while rest:
            held = {id(step) for step in rest if self.checked and can_fail(step.condition)}
            tests = [step for step in rest if step.shared <= bound and id(step) not in held]
            if tests:
                order += sorted(tests, key=lambda step: type(step.condition) not in (Atom, Constraint))
                rest = [step for step in rest if not step.shared <= bound or id(step) in held]
                cost, matches = cost + matches * len(tests), matches * 0.7 ** min(len(tests), 5)
                continue
            ready = [step for step in rest if step.shared - bound <= offers(step.condition, bound)]
            free = [step for step in ready if id(step) not in held]
            step = start or (min(free, key=lambda step: self._growth(step, bound, rest)) if free else ready[0])
            first, start, fanout = start, None, self._fanout(step, bound)
            joined = None if first else self._best_join(rest, bound, fanout, matches if once else inf)
            unwanted = self._unwanted(step, bound, rest) if (joined[1] if joined else fanout) > _WIDE else []
            tied = any(other.shared & bound for other in unwanted)  # if not, one search may serve many runs
            if len(unwanted) == len(todo) or (stops_early and tied and len(unwanted) == len(rest) > 1):
                unwanted = []
            if unwanted:
                order.append(Step(conjunction(unwanted) if unwanted[1:] else step.condition, frozenset(), whole=True))
                cost += self._index_cost(step, bound) * once + matches * (fanout / 2 if unwanted[1:] else 1)
                rest = [other for other in rest if not any(other is each for each in unwanted)]
                continue
            if joined:
                join, fanout, size = joined
                order.append(as_step(join))
                matches, bound = matches * fanout, bound | order[-1].shared
                cost += matches + 3 * size * once
                rest = [other for other in rest if not any(other is inner for inner in join.inner)]
                continue
            cost += self._index_cost(step, bound) * once
            order.append(step)
            matches *= fanout
            cost += matches
            bound |= step.shared
            rest = [other for other in rest if other is not step]
        return cost, order

    def _best_join(
        self, rest: Sequence[Step], bound: Set[Var], to_beat: float, probes: float
    ) -> tuple[Join, float, float] | None:
        """A join on a comparison that would multiply the matches less than the best step; its fanout and its size."""
        found = []
        for join in joins(rest, bound) if self.indexed and self.memory and to_beat > _WIDE else ():
            assert self.memory
            size = self._fanout(join.inner[0], bound)
            shared = all(atom.relation in self.memory.shared for atom, _ in leaves(as_step(join).condition))
            fanout = 1.0 if join.equal else size / 2 if None in join.probes else _WIDE
            whole = self._fanout(join.inner[0], frozenset())  # there is an index for each value of what is bound
            repays = probes > _WIDE**2 and probes > _WIDE * whole / size
            if size > _WIDE**2 and fanout < to_beat and (shared or repays):
                found.append((join, fanout, 0 if shared else whole))
        return min(found, key=lambda each: (each[1], -_limits(each[0])), default=None)

    def _unwanted(self, step: Step, bound: Set[Var], rest: Sequence[Step]) -> list[Step]:
        """A step and those linked to it, if only their best match matters (a semi-join); else none.

        Not so where disbelief passes: the best may make the premise 0, which is no match, so that a worse one counts.
        """
        if self.disbelief or type(step.condition) is not Atom or (step.shared - bound) & self.wanted:
            return []
        group = next(group for group in connected(rest, bound) if any(step is each for each in group))
        if any((each.shared - bound) & self.wanted for each in group) or not (self.nests or len(group) == 1):
            return []
        return group

    def _growth(self, step: Step, bound: Set[Var], rest: Sequence[Step]) -> float:
        fanout = self._fanout(step, bound)
        return _WIDE if fanout > _WIDE and len(self._unwanted(step, bound, rest)) == 1 else fanout

    def _fanout(self, step: Step, bound: Set[Var]) -> float:
        """By how much a step is likely to multiply the number of matches."""
        match condition := step.condition:
            case Atom():
                return self._fanout_of_atom(condition, bound)
            case Aggregate() | Lookup():
                return 1.0
            case Not() | Constraint() | And() | Unless():
                return 0.5
        return 1 + sum(self._fanout_of_atom(atom, bound) for atom, positive in leaves(condition) if positive)

    def _fanout_of_atom(self, condition: Atom, bound: Set[Var]) -> float:
        joined = tuple(k for k, column in enumerate(condition.columns) if type(column) is Var and column in bound)
        if self.memory is None:
            free = sum(type(column) is Var for column in condition.columns) - len(joined)
            few = not condition.relation.attribute.arity or not free
            return 1.0 if few else 2.0 if joined else 3.0 if free < len(condition.columns) else _WIDE
        if (id(condition), joined) not in self.fanouts:
            self.fanouts[id(condition), joined] = self._measure(self.memory, condition, joined)
        return self.fanouts[id(condition), joined]

    def _measure(self, memory: Memory, atom: Atom, joined: Places) -> float:
        """How many rows are likely to fit, from how often sampled rows agree in the joined places."""
        table = memory.tables[atom.relation]
        if atom.relation not in self.samples:
            self.samples[atom.relation] = list(islice(table, 0, None, len(table) // _SAMPLE + 1))
        sample = fitting = self.samples[atom.relation]
        for place, column in enumerate(atom.columns):
            if type(column) is not Var:
                fitting = [row for row in fitting if row[place] == column]
        size = max(1.0, len(table) * (len(fitting) + 0.5) / (len(sample) + 0.5))
        if not joined or len(fitting) < 2:
            return min(size, 1.0) if joined else size
        agreeing = sum(n * (n - 1) for n in Counter(map(itemgetter(*joined), fitting)).values())
        return 1 + (size - 1) * agreeing / (len(fitting) * (len(fitting) - 1))

    def _index_cost(self, step: Step, bound: Set[Var]) -> float:
        atom = step.condition
        if self.memory is None or not isinstance(atom, Atom):
            return 0
        places = tuple(k for k, column in enumerate(atom.columns) if type(column) is not Var or column in bound)
        needed = places and (atom.relation, places) not in self.memory.indexes
        return 2.0 * len(self.memory.tables[atom.relation]) if needed else 0


def _limits(join: Join) -> int:
    return len(join.equal) + sum(probe is not None for probe in join.probes)
