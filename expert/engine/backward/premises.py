"""Pursuing a premise: which subgoals its conditions raise, from left to right, and which of them can still matter."""

from collections.abc import Generator, Iterable, Sequence
from functools import partial
from math import inf
from typing import Any, NamedTuple

from expert.engine.backward.exclusive import Contender, contenders
from expert.engine.backward.questions import Inquiry
from expert.engine.backward.sequence import Part, sequence
from expert.engine.backward.subgoals import TOP, Fanout, Node, OpenGoal, Outcomes, Pursuit, Subgoal
from expert.engine.backward.tabling import Suspension, Tabling
from expert.engine.conflict import Ranking, rank
from expert.engine.query.meaning import belief_bar
from expert.engine.reasoner import Reasoner
from expert.engine.strategies import Match
from expert.functions.defaults import Default
from expert.functions.exclusive import ExclusiveGroup
from expert.model.diagnostics import InputError
from expert.model.logic import (
    Aggregate,
    And,
    AtLeast,
    Atom,
    Binding,
    Condition,
    Constraint,
    Lookup,
    Not,
    Or,
    Unless,
    Var,
    Weighted,
    leaves,
)
from expert.model.rules import Clause
from expert.model.terms import Pattern, Relation, Role, Statement
from expert.uncertainty.certainty import CERTAIN, bar


class Walk(NamedTuple):
    """What a pursuit must know of the premise around it."""

    threshold: float = 0.0
    enough: float = inf  # a match above this makes the others irrelevant
    in_exception: bool = False
    tabling: Tabling | None = None


FAN_OUT = 16
"""With more matches than this, a consultation keeps track of each one, and not of the premise as a whole."""
_Match = tuple[Binding, float, list[OpenGoal]]


class Premises:
    """Pursues the conditions of premises, for a `BackwardChainer`."""

    def __init__(self, case: Reasoner, inquiry: Inquiry | None, outcomes: Outcomes) -> None:
        self.case, self.inquiry, self.outcomes = case, inquiry, outcomes
        self.engine, self.order, self.memory, self.justifier = (
            case.engine,
            case.engine.order,
            case.memory,
            case.justifier,
        )
        self.contenders: dict[tuple[ExclusiveGroup, Pattern], dict[int, Contender]] = {}
        self.data = frozenset(filter(inquiry.is_data, inquiry.supplied)) if inquiry else None

    def sequence(self, condition: Condition, binding: Binding) -> list[Part]:
        return self.engine.memo(
            sequence, (id(condition), self.data, *binding), condition, set(binding), self.data, self.order.hierarchical
        )

    def premise(self, condition: Condition, binding: Binding, walk: Walk, clause: Clause | None = None) -> Pursuit:
        """Pursue a condition, given the values of some variables."""
        return self.parts(Suspension(clause, self.sequence(condition, binding), 0, binding), walk)

    def parts(
        self, start: Suspension, walk: Walk, again: bool = False, least: float = 1.0, branch_of: object = None
    ) -> Pursuit:
        """Follow each match as far as it goes. One that waits on a question goes on, as a later part may defeat it.

        Where the matches become many, each goes on as a branch of a `Fanout`, with the `least` certainty met so far.
        """
        clause, parts, first, binding = start
        rule, tasks = clause.rule if clause else None, self.outcomes.tasks
        if tasks and not branch_of and (fanout := tasks.get(_key(start, walk))):
            return (yield fanout)
        matches: list[_Match] = [(binding, least, [])]
        for place in range(first, len(parts)):
            part, onward = parts[place], []
            if not (self.inquiry or part.concluded):
                return []
            many = len(matches) > FAN_OUT and self.outcomes.revisable and not (branch_of or walk.tabling)
            if many and not any(needs for _, _, needs in matches):
                return (yield self._fan_out(start, walk, place, matches))
            matters = bool(self.inquiry) or (place + 1 < len(parts) and parts[place + 1].concluded)
            if part.tests and len(matches) == 1 and not (matches[0][2] or branch_of or walk.tabling):
                needs = yield from self._look_up_in_table(part, matches[0][0], walk)
                if needs is not None:
                    return needs and [OpenGoal(None, needs, rule, clause, matches[0][0])]
            tabling = walk.tabling if clause and not (again and place == first) else None
            for binding, cf, needs in matches:
                if needs and not (part.needs <= binding.keys() and self._is_outside(part, walk.tabling)):
                    onward.append((binding, cf, needs))
                    continue
                if tabling and not needs and not tabling.enter(parts, place, binding):
                    continue
                found = yield from self._part(part.condition, binding, walk)
                if tabling and not needs and (type(part.condition) is not Atom or (matters and parts[place + 1 :])):
                    tabling.suspend(Suspension(clause, parts, place, binding))
                if found:
                    onward.append((binding, cf, needs + found))
                elif part.apart and not (self.inquiry or walk.tabling):
                    found_any = any(self.memory.select(*atom.statement(binding)) for atom in part.atoms)
                    onward += [(binding, cf, needs)] if found_any or walk.threshold < 0 else []
                elif matters:
                    onward += [(b, min(cf, c), needs) for b, c in self.extend(part.condition, binding, walk)]
            matches = _distinct(onward, parts[place + 1].later if place + 1 < len(parts) else ())
            if not matches:
                return []
        if (branch_of or not first) and any(not needs and cf > walk.enough for _, cf, needs in matches):
            if branch_of:
                tasks[branch_of].settled = True
            return []
        return [OpenGoal(None, needs, rule, clause, binding) for binding, _, needs in matches if needs]

    def _look_up_in_table(
        self, part: Part, binding: Binding, walk: Walk
    ) -> Generator[Node, list[OpenGoal], list[OpenGoal] | None]:
        """The needs of a large table followed by comparisons, without taking each row through them. Else None.

        The comparisons read the same terms for every row. Those that are open are needed if any row passes the others.
        """
        rows = self.memory.select(*part.atoms[0].statement(binding))
        if not self.inquiry or len(rows) <= FAN_OUT or walk.threshold < 0 or walk.in_exception:
            return None
        needs: list[OpenGoal] = []
        complete = [part.condition]
        for test in part.tests:
            fetches = self.justifier.shape(test)[1]
            if found := (yield from self.premise(fetches, binding, Walk(walk.threshold))):
                needs += found
            else:
                complete.append(test)
        joined = self.engine.memo(And, tuple(map(id, complete)), tuple(complete))
        try:
            return needs if needs and self.justifier.worth(joined, binding, walk.threshold) else []
        except InputError:  # as in `extend`
            return needs

    def _fan_out(self, start: Suspension, walk: Walk, place: int, matches: Sequence[_Match]) -> Fanout:
        key = _key(start, walk)
        rests = [(start._replace(place=place, binding=binding), cf) for binding, cf, _ in matches]
        self.outcomes.tasks[key] = fanout = Fanout(
            partial(self.parts, rest, walk, False, cf, key) for rest, cf in rests
        )
        return fanout

    def _is_outside(self, part: Part, tabling: Tabling | None) -> bool:
        """Whether a part reads nothing of the cycle being pursued."""
        return not tabling or not any((head := self.order.reading(a)) and head.rank == tabling.rank for a in part.atoms)

    def extend(self, condition: Condition, binding: Binding, walk: Walk) -> Sequence[tuple[Binding, float]]:
        """The matches that survive a part whose statements are all worked out."""
        threshold = walk.threshold
        if type(condition) is Atom and not walk.in_exception and None not in (row := condition.pattern(binding)):
            cf = self.memory.cf(condition.relation, row)
            return [(binding, cf)] if threshold < 0 or cf > bar(threshold) else []
        try:
            found = self.justifier.matches(condition, binding, threshold if threshold >= 0 else -1.0, walk.in_exception)
        except InputError:  # it counts only if the other conditions hold, and then the solver reports it
            return [(binding, 0.0)]
        return found if found or threshold >= 0 else [(binding, 0.0)]

    def atom(self, relation: Relation, pattern: Pattern, walk: Walk, ceiling: int = TOP, ask: bool = True) -> Pursuit:
        """Raise the subgoal for a pattern, unless it can only be given, or leads back into the cycle being pursued."""
        if not relation.concluded and not (self.inquiry and self.inquiry.can_ask(relation)):
            return []
        if relation.role == Role.WINNER and not self._goes_best_first(
            self.engine.program.contests[relation.attribute.name]
        ):
            pattern = (*pattern[:-1], None)  # one contest answers for all its rules
        subgoal, tabling = Subgoal(relation, pattern, ceiling, ask), walk.tabling
        unfinished = tabling and self.outcomes.get(subgoal) != []
        if tabling and unfinished and any(h.rank == tabling.rank for h in self.order.overlapping(relation, pattern)):
            tabling.demand(relation, pattern)
            return []
        return (yield subgoal)

    def _part(self, condition: Condition, binding: Binding, walk: Walk) -> Pursuit:
        """Pursue one conjunct, according to its kind."""
        floor = max(walk.threshold, 0.0)
        match condition:
            case Atom(relation):
                return self.atom(relation, condition.pattern(binding), walk)
            case Not(atom) if not atom.relation.concluded:
                return self.atom(atom.relation, atom.pattern(binding), walk)
            case Or():
                return self._either(condition, binding, walk)
            case AtLeast():
                return self._at_least(condition, binding, walk)
            case Weighted(inner):
                return self.premise(inner, binding, walk._replace(enough=inf))
            case Unless(_, exception):
                return self.premise(exception, binding, Walk(floor, belief_bar(floor), True))
            case Constraint():
                return self.premise(self.justifier.shape(condition)[1], binding, Walk(floor, inf, *walk[2:]))
            case Aggregate(_, _, inner):
                own = {var: binding[var] for var in self.justifier.bound(inner, binding)}  # so that matches share it
                return self.premise(inner, own, Walk(floor))
            case Lookup():
                return self.lookup(condition, binding, walk)
        return self._all([atom.statement(binding) for atom, _ in leaves(condition)], walk)

    def _all(self, statements: Iterable[Statement], walk: Walk, ceiling: int = TOP, ask: bool = True) -> Pursuit:
        needs: list[OpenGoal] = []
        for relation, pattern in statements:
            needs += yield from self.atom(relation, pattern, walk, ceiling, ask)
        return needs

    def _either(self, condition: Or, binding: Binding, walk: Walk) -> Pursuit:
        """A disjunction is left at a certain part or, in an exception, at a believed one."""
        closed = bool(self.inquiry) and self.justifier.free(condition, self.justifier.bound(condition, binding)) == ()
        walk = walk._replace(enough=min(walk.enough, CERTAIN) if closed else inf)
        needs: list[OpenGoal] = []
        for part in condition.parts:
            found = yield from self.premise(part, binding, walk)
            if closed and not found and any(cf > walk.enough for _, cf in self.extend(part, binding, walk)):
                return []
            needs += found
        return needs

    def _at_least(self, condition: AtLeast, binding: Binding, walk: Walk) -> Pursuit:
        """AT LEAST is left once its certainty is the same whether its open parts all fail or all prove certain."""
        closed = bool(self.inquiry) and self.justifier.free(condition, self.justifier.bound(condition, binding)) == ()
        closed = closed and not walk.tabling  # within a cycle, a part that needs no answer may still rise
        inner = walk._replace(enough=min(walk.enough, CERTAIN) if closed else inf)
        needs: list[OpenGoal] = []
        known: list[float] = []
        for part in condition.parts:
            found = yield from self.premise(part, binding, inner)
            needs += found
            if closed and not found:
                known.append(max((cf for _, cf in self.extend(part, binding, walk)), default=0.0))
        unknown = len(condition.parts) - len(known)
        worst = 0.0 if walk.threshold >= 0 else -1.0
        lowest, highest = (sorted([*known, *[cf] * unknown])[-condition.count] for cf in (worst, 1.0))
        return [] if closed and (lowest == highest or lowest > walk.enough) else needs

    def lookup(self, lookup: Lookup, binding: Binding, walk: Walk, rank: int = TOP) -> Pursuit:
        """Pursue what a function reads. Some functions, as networks do, choose their own questions."""
        function = lookup.function
        reads = [atom.statement(binding) for atom in function.reads(lookup.args)]
        *args, value = [binding.get(x) if isinstance(x, Var) else x for x in (*lookup.args, lookup.value)]
        if isinstance(function, Default):
            return (yield from self._all(reads, walk, rank - 1))
        if isinstance(function, ExclusiveGroup) and None not in args and self._goes_best_first(function):
            return (yield from self._contest(function, tuple(args), value, walk))
        needs = yield from self._all(reads, walk, ask=not function.chooses_questions)
        if function.chooses_questions and self.inquiry and (self.inquiry.thorough or not needs):
            questions = (self.inquiry.question(*each) for each in function.questions(self.memory, tuple(args)))
            needs += [OpenGoal(question) for question in questions if question]
        return needs

    def _goes_best_first(self, contest: ExclusiveGroup) -> bool:
        """Whether a consultation can stop at the first believed rule, because premises do not affect the order."""
        if not self.inquiry or contest.metas:
            return False
        strategies = self.case.resolver.contest_strategies(contest)
        return all(strategy.reads in ("rule", "history") for strategy in strategies[:-1])

    def _contest(self, contest: ExclusiveGroup, args: Pattern, wanted: Any, walk: Walk) -> Pursuit:
        if (contest, args) not in self.contenders:
            ranking = Ranking({}, self.case.resolver.contest_strategies(contest))
            ranked = self.engine.memo(_ranked_bidders, (contest, ranking.strategies), contest, ranking)
            self.contenders[contest, args] = contenders(self.memory, contest.bids, args, ranked)
        found = self.contenders[contest, args]
        if wanted is None:
            return (yield next(reversed(found.values())))
        return (yield from found[wanted].can_win())


def _key(start: Suspension, walk: Walk) -> tuple[object, ...]:
    return id(start.parts), start.clause, *walk, *start.binding.items()


def _distinct(matches: list[_Match], later: tuple[Var, ...]) -> list[_Match]:
    """One of the matches that wait on the same things and that the rest of the premise cannot tell apart."""
    if len(matches) < 2:
        return matches
    kept: dict[tuple[object, ...], _Match] = {}
    for binding, cf, needs in matches:
        key = (*map(binding.get, later), *map(id, needs))
        if key not in kept or cf > kept[key][1]:
            kept[key] = binding, cf, needs
    return list(kept.values())


def _ranked_bidders(contest: ExclusiveGroup, ranking: Ranking) -> list[int]:
    matches = [Match(clause.rule, 0.0) for clause in contest.bidders.values() if clause.rule]
    return [match.rule.index for match in rank(matches, ranking)]
