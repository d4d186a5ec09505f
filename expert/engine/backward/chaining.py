"""Backward chaining: from a goal down to the facts, or to the first question that could still change the answer.

A *subgoal* is a pattern of statements to find. To pursue one is to ask for it if it is an input, and otherwise to try
each clause that could conclude it (a *candidate*), whose conditions raise further subgoals. The outcome is the
subgoal's *needs*: the questions that it waits on, under the rules that lead to them. With no needs it is complete, and
its statements are worked out by the same solver as in forward chaining.

Each pursuit is a generator, so that deep chains need no Python stack: `needs = yield subgoal` is the recursive call,
which `subgoals.Outcomes.run` carries out and remembers. Nothing is left suspended at a question. An answer forgets the
outcomes that rested on it, and the goals are pursued again: from the top, or from part of the way down (`goal_stack`).
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from math import inf
from typing import NamedTuple

from expert.engine.backward.candidates import Candidate, Progress, Ranker, candidates_for, plan_for
from expert.engine.backward.goal_stack import GoalStack
from expert.engine.backward.premises import FAN_OUT, Premises, Walk
from expert.engine.backward.questions import Inquiry
from expert.engine.backward.recursion import RecursiveGoals, Trial
from expert.engine.backward.subgoals import Fanout, OpenGoal, Outcomes, Pursuit, Subgoal, Task, just
from expert.engine.backward.tabling import Tabling
from expert.engine.reasoner import Reasoner
from expert.model.logic import And, Atom, Condition, Lookup, Var, sources
from expert.model.rules import Trigger
from expert.model.terms import Pattern, Relation, Statement, meet
from expert.uncertainty.certainty import CERTAIN, bar


class Commitment(NamedTuple):
    """What `commit` changed, for `release` to put back."""

    focus: Subgoal | None
    rankings: int  # how many subgoals had their candidates' order fixed
    mark: Task  # every outcome that is stored after this one was found since the answer


class BackwardChainer:
    """Pursues goals in one case.

    With no `inquiry` it asks nothing, and what is not given is unknown. With one, it stops at the first question; or,
    if the inquiry is `thorough`, it goes on and finds every question that could still matter.
    """

    def __init__(self, case: Reasoner, inquiry: Inquiry | None = None) -> None:
        self.case, self.inquiry, self.thorough = case, inquiry, bool(inquiry and inquiry.thorough)
        self.engine, self.order, self.memory = case.engine, case.engine.order, case.memory
        self.outcomes = Outcomes(revisable=bool(inquiry) and not self.thorough)
        self.premises = Premises(case, inquiry, self.outcomes)
        self.ranker = Ranker(self.premises) if inquiry else None
        self.rankings: dict[Subgoal, Sequence[Candidate]] = {}  # fixed once a question has been asked for the subgoal
        self.focus: Subgoal | None = None  # the goal, narrowed to the individual that was last asked about
        self.recursion = RecursiveGoals(self.premises)
        self.progress: dict[Subgoal, Progress] = {}
        self.stack = GoalStack(self.outcomes)
        # These four lists are pursued in order. Each count is of the leading items that need no more answers.
        self.goals_done = self.advice_done = self.triggers_done = self.required_done = 0

    def needs(self, goals: Sequence[Atom], triggers: Iterable[Trigger] = ()) -> list[OpenGoal]:
        """Pursue the goals, then what advice and the rules with actions read. Returns what they wait on."""
        if self.inquiry and (self.thorough or not self.engine.can_fail) and self.inquiry.is_exhausted():
            return []
        for meta in self.engine.program.metas if self.inquiry else ():  # they steer, but are no reason to ask
            self.pursue(meta.premise, 0.0)
        if self.stack.frames and (resumed := self.stack.resume(self._subgoal)):
            return resumed
        found = self._goal(*self.focus[:2]) if self.focus else []
        for place in range(self.goals_done, len(goals)):
            if found and not self.thorough:
                break
            goal = goals[place].statement({})
            found += self._goal(*goal) or self._rivals(goal)
            self.goals_done += bool(self.inquiry) and not found
        if found and not self.thorough:
            return found
        found += self._for_advice()
        for trigger in islice(triggers, self.triggers_done, None):
            if found and not self.thorough:
                break
            found += self.for_actions(trigger)
            self.triggers_done += not found
        return found if found and not self.thorough else found + self._required()

    def _goal(self, relation: Relation, pattern: Pattern) -> list[OpenGoal]:
        self.recursion.descent.clear()
        return self.outcomes.run(self.premises.atom(relation, pattern, Walk()), self._subgoal)

    def pursue(self, condition: Condition, threshold: float = -1.0) -> list[OpenGoal]:
        """Work out all that a condition reads. Returns what it waits on."""
        self.recursion.descent.clear()
        return self.outcomes.run(self.premises.premise(condition, {}, Walk(threshold)), self._subgoal)

    def _subgoal(self, subgoal: Subgoal) -> Pursuit:
        """Pursue one subgoal: ask for it, or try its rules; and if nothing is left waiting, store its statements."""
        relation, pattern, _, ask = subgoal
        needs: list[OpenGoal] = []
        if self.inquiry and ask:
            if question := self.inquiry.question(relation, pattern):
                needs.append(OpenGoal(question))
            elif None in pattern:
                needs += yield from self._named(subgoal, self.inquiry)
        if not relation.concluded or (needs and not self.thorough):
            return needs
        plan = (
            plan_for(self.order, subgoal)
            if relation.attribute.arity
            else self.engine.memo(plan_for, subgoal, self.order, subgoal)
        )
        term = self.recursion.descend(plan.hierarchy, subgoal) if plan.hierarchy else None
        found, used = yield from self._try_each(subgoal, plan.candidates, None)
        if term:
            del self.recursion.descent[term]
        needs += found
        if plan.cycle is not None and (self.thorough or not needs):
            needs += yield from self.recursion.pursue_cycle(plan.cycle, subgoal, self._try_each)
        if plan.candidates and not needs and not self.case.forward.live:  # forward chaining would have done this
            rows = self.engine.solver.solve(self.memory, relation, pattern, used + plan.in_cycles)
            self.case.forward.replace(relation, pattern, rows)
        return needs

    def _try_each(self, subgoal: Subgoal, found: Sequence[Candidate], tabling: Tabling | None) -> Trial:
        """Try a subgoal's candidates best first, skipping those that can no longer change it, up to one that waits."""
        if self.ranker and len(found) > 1:
            found = self.rankings.get(subgoal) or self.ranker.ranked(subgoal, found)
        progress = self.progress.get(subgoal)
        progress = progress if progress and progress.candidates is found else Progress(found)
        relation, certain, needs, tried = subgoal.relation, progress.certain, [], set()
        given = self.inquiry and self.memory.givens.has(relation)
        for place in range(progress.place, len(found)):
            candidate = found[place]
            if (given or certain) and self._is_closed(candidate, relation, certain):
                continue
            waits = yield from self._try(candidate, tabling)
            if not waits:
                self._complete(candidate, progress)
                continue
            if candidate.target not in tried:
                tried.add(candidate.target)
                yield from self._try_certain(candidate.target, relation, progress, tabling)
            if not self._is_closed(candidate, relation, certain):
                needs += waits
                needs[0].ranking = needs[0].ranking or (subgoal, found)
                if not self.thorough:
                    progress.place = place
                    self.progress.update({} if tabling else {subgoal: progress})
                    break
        return needs, list(progress.used) if not needs else []

    def _try_certain(
        self, target: Pattern | None, relation: Relation, progress: Progress, tabling: Tabling | None
    ) -> Pursuit:
        """Try the candidates that could make a statement certain, since one that needs no answer spares a question."""
        sure = progress.sure(target)
        if len(sure) > FAN_OUT and self.outcomes.revisable and not tabling:
            if target not in progress.fanouts:
                progress.fanouts[target] = Fanout(partial(self._try_quietly, c, relation, progress, None) for c in sure)
            return (yield progress.fanouts[target])
        for candidate in sure:
            yield from self._try_quietly(candidate, relation, progress, tabling)
        return []

    def _try_quietly(
        self, candidate: Candidate, relation: Relation, progress: Progress, tabling: Tabling | None
    ) -> Pursuit:
        """Record a candidate if it is complete, and ask nothing for it."""
        if not self._is_closed(candidate, relation, progress.certain) and not (
            yield from self._try(candidate, tabling)
        ):
            self._complete(candidate, progress)
        return []

    def _try(self, candidate: Candidate, tabling: Tabling | None) -> Pursuit:
        """Pursue one candidate's premise."""
        clause = candidate.clause
        if candidate.plain:
            return self._conjunction(candidate)
        one_support = candidate.target is not None and not clause.each and isinstance(clause.conclusion.cf, float)
        walk = Walk(clause.threshold, CERTAIN if one_support else inf, False, tabling if clause.recursive else None)
        if isinstance(clause.premise, Lookup) and clause.rule is None:
            return _wrapped(self.premises.lookup(clause.premise, candidate.binding, walk, clause.stratum))
        return self.premises.premise(clause.premise, candidate.binding, walk, clause)

    def _conjunction(self, candidate: Candidate) -> Pursuit:
        """A fast path for the commonest premise: statements without variables, joined by AND."""
        slots, least, needs = self.memory.slots, bar(candidate.clause.threshold), []
        for subgoal, slot in candidate.plain:
            if found := (yield subgoal):
                needs += found
            elif slots[slot] <= least:
                return []
        return needs and [OpenGoal(None, needs, candidate.clause.rule, candidate.clause)]

    def _complete(self, candidate: Candidate, progress: Progress) -> None:
        """Record a candidate that waits on nothing, and whether it has made its statement certain."""
        progress.used[candidate.clause] = None
        if (
            self.inquiry
            and candidate.can_be_certain
            and candidate.target is not None
            and not candidate.clause.recursive
        ):
            strengths = self.engine.solver.strengths(self.memory, candidate.clause, candidate.target).values()
            if signs := {strength > 0 for strength in strengths if abs(strength) > CERTAIN}:
                progress.certain.setdefault(candidate.target, set()).update(signs)

    def _is_closed(self, candidate: Candidate, relation: Relation, certain: dict[Pattern | None, set[bool]]) -> bool:
        """Whether a candidate can be skipped: its statement is settled, or is certain in a way it cannot contradict."""
        clause, row = candidate.clause, candidate.target
        if row is None or clause.rule is None:
            return False
        signs = certain.get(row, set())
        if self.memory.givens.has(relation):
            if self.memory.givens.overrides(relation, row):
                return True
            signs = signs | {cf > 0 for cf in self.memory.given(relation, row).values() if abs(cf) == 1}
        cf = clause.conclusion.cf
        agrees = isinstance(cf, float) and clause.threshold > -1 and (cf > 0) in signs
        return bool(signs) and (len(signs) == 2 or not candidate.can_be_certain or agrees)

    def _rivals(self, goal: Statement) -> list[OpenGoal]:
        """Pursue the rules that could give a ONE OF term a second certain value, which would be a contradiction."""
        if not (self.inquiry and goal.attribute.single and None not in goal.row and self.memory.cf(*goal) == 1):
            return []
        term = goal.relation.term(goal.args)
        rivals = [
            candidate
            for candidate in candidates_for(self.order.clauses(goal.relation, term), term)
            if candidate.target != goal.row
        ]
        sure = [
            candidate
            for candidate in rivals
            if candidate.can_be_certain and not self._is_closed(candidate, goal.relation, {})
        ]
        return [need for candidate in sure for need in self.outcomes.run(self._try(candidate, None), self._subgoal)]

    def _named(self, subgoal: Subgoal, inquiry: Inquiry) -> Pursuit:
        """Pursue `age(?p)` as `age(Ann)`, `age(Bob)` and so on, once an answer has listed the individuals."""
        tasks, needs = self.outcomes.tasks, []
        terms = [] if subgoal in tasks else [Subgoal(subgoal.relation, term) for term in inquiry.named(*subgoal[:2])]
        if self.outcomes.revisable and len(terms) > FAN_OUT:
            tasks[subgoal] = Fanout(partial(just, term) for term in terms)
        for node in [tasks[subgoal]] if subgoal in tasks else terms:
            needs += yield node
        return needs

    def _for_advice(self) -> list[OpenGoal]:
        """Once the subject of some advice is believed, pursue its other conditions and the terms in its text."""
        found: list[OpenGoal] = []
        for condition, text, _ in islice(self.engine.program.advice, self.advice_done, None):
            if found and not self.thorough:
                break
            subject = condition.parts[0] if isinstance(condition, And) else condition
            reads = sources(text)
            if (reads or subject is not condition) and not self.pursue(subject, 0.0) and self.case.matches(subject):
                found += self.pursue(condition, 0.0) or self._once_believed(condition, reads)
            self.advice_done += bool(self.inquiry) and not found
        return found

    def for_actions(self, trigger: Trigger) -> list[OpenGoal]:
        """Pursue a rule's premise and, once that is complete, the terms that its actions read."""
        rule, premise, threshold = trigger
        if id(premise) not in self.outcomes.tasks and (needs := self.pursue(premise, threshold)):
            return [OpenGoal(None, need.below, rule, None, need.binding) for need in needs]
        reads = [source for action in rule.actions for source in sources((*action.operands, action.cf))]
        return [OpenGoal(None, [need], rule) for need in self._once_believed(premise, reads)]

    def _once_believed(self, condition: Condition, reads: Sequence[Condition]) -> list[OpenGoal]:
        """Pursue some terms for each match of a condition that is complete."""
        tasks = self.outcomes.tasks
        if id(condition) not in tasks:
            bindings = [binding for binding, _ in self.case.matches(condition)] if reads else []
            starts = [partial(self.premises.premise, read, binding, Walk()) for binding in bindings for read in reads]
            if len(starts) <= FAN_OUT or not self.outcomes.revisable:
                return [need for start in starts for need in self.outcomes.run(start(), self._subgoal)]
            tasks[id(condition)] = Fanout(starts)
        return self.outcomes.run(just(tasks[id(condition)]), self._subgoal)

    def _required(self) -> list[OpenGoal]:
        """A REQUIRED input is asked for even if the goals do not turn on it, since a run without it is an error."""
        found: list[OpenGoal] = []
        for attribute in islice(self.engine.required, self.required_done, None):
            if not self.inquiry or (found and not self.thorough):
                break
            relation = attribute.main.evidence
            if not attribute.arity and (question := self.inquiry.question(relation, relation.term(()))):
                found.append(OpenGoal(question))
            self.required_done += not found
        return found

    def commit(self, need: OpenGoal) -> Commitment:
        """Stay with the rules and the individual that led to a question, so that its answer does not reshuffle them."""
        before = Commitment(self.focus, len(self.rankings), self.outcomes.mark())
        for step in need.path():
            if step.ranking:
                self.rankings.setdefault(*step.ranking)
        if not need.above:
            self.focus = _narrowed(need)
        if self.focus == before.focus and not self.recursion.has_cycled:
            self.stack.push(need)
        else:
            self.stack.cut_to(0)
        return before

    def release(self, commitment: Commitment) -> None:
        """Undo the latest `commit`, whose answer is being taken back, and forget all that was found since."""
        self.outcomes.drop_since(commitment.mark)
        self.focus = commitment.focus
        while len(self.rankings) > commitment.rankings:
            self.rankings.popitem()
        self._reopen()

    def forget(self, relation: Relation, pattern: Pattern) -> None:
        """Take note of an answer: drop every outcome that rested on what was known of a pattern."""
        changed = self.outcomes.about(relation, pattern)
        # An answer to an open question cannot reopen anything: a subgoal that was complete without it did not need it.
        # Only a change to a term that was already settled can.
        was_complete = any(self.outcomes.get(node) == [] for node in changed)
        edges = self.outcomes.drop(changed)
        if was_complete:
            self._reopen()
        elif self.stack.frames:
            self.stack.follow([*((None, node) for node in changed), *edges])

    def _reopen(self) -> None:
        """Discard the shortcuts that take it that a complete subgoal stays complete."""
        self.progress = {}
        self.goals_done = self.advice_done = self.triggers_done = self.required_done = 0
        self.stack.cut_to(0)
        if self.recursion.has_cycled or self.outcomes.tasks:  # these do not record all that they rest on
            self.outcomes.clear()
            self.outcomes.tasks.clear()
            self.recursion.started.clear()
            self.case.forward.forget_conclusions()

    def concluded(self) -> Iterator[Statement]:
        """The statements of every subgoal that is complete."""
        for subgoal, needs in self.outcomes.items():
            if isinstance(subgoal, Subgoal) and subgoal.relation.concluded and not needs:
                yield from (Statement(subgoal.relation, row) for row in self.memory.select(*subgoal[:2]))


def _narrowed(need: OpenGoal) -> Subgoal | None:
    """The goal that a need serves, narrowed to the individual that its rule has matched, if there is one."""
    if not (need.clause and need.ranking) or need.clause.recursive:
        return None
    relation, columns, _, _ = need.clause.conclusion
    args = tuple(need.binding.get(c) if isinstance(c, Var) else None for c in columns[: relation.attribute.arity])
    narrowed = meet(need.ranking[0].pattern, relation.term(args))
    return Subgoal(relation, narrowed) if narrowed and any(arg is not None for arg in args) else None


def _wrapped(pursuit: Pursuit) -> Pursuit:
    """Put a function's needs under a node of their own.

    `_try_each` stores the order of the candidates on the first need, which must then not belong to another subgoal too.
    """
    needs = yield from pursuit
    return needs and [OpenGoal(None, needs)]
