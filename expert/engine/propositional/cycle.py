"""The recognise-act cycle over generated code.

After a firing, only the blocks and the rules that read a changed term are looked at again. There are no ages here, so
refraction goes by what changes: a rule that has fired is due again once a statement under its match is renewed.
"""

from collections.abc import Collection, Container
from heapq import heappop, heappush

from expert.engine.conflict import rank
from expert.engine.forward.maintenance import differs
from expert.engine.propositional.actions import ActionCode, Basis, Rests
from expert.engine.propositional.generator import Derived
from expert.engine.propositional.runtime import is_settled, reads_facts
from expert.engine.propositional.terms import UnusualError, Values
from expert.engine.strategies import Match, precedence
from expert.model.rules import Action, Rule
from expert.model.terms import Row
from expert.values import Value

_MOST_RANKED = 50  # rules that are due at once; past it, the general engine's heap is quicker than ranking afresh


class Cycle:
    """One case's firings. It changes the state in place, and leaves `calls` for its caller to make."""

    __slots__ = (
        "asserted", "before", "calls", "code", "derived", "due", "fired", "halted", "last_fired", "output",
        "overriding", "queue", "stale", "touched",
    )  # fmt: skip

    def __init__(self, code: ActionCode, derived: Derived) -> None:
        self.code, self.derived, self.halted = code, derived, False
        self.output: list[str] = []
        self.calls: list[tuple[Rule, Action, Row]] = []
        self.asserted: dict[int, set[Value]] = {}  # by term
        self.overriding: set[int] = set()  # the terms of which an action has had some given value overridden
        self.due = dict(code.matching(derived[0], derived[1]))  # the conflict set: each rule's premise, by its index
        self.queue = sorted(map(code.places.__getitem__, self.due)) if code.order else []  # a heap of their places
        self.last_fired: dict[int, int] = {}
        self.fired: dict[int, bool] = {}  # the rules under refraction, each with whether its match may have changed
        # What the present firing has done:
        self.before: dict[int, Values] = {}  # the earlier values of the terms that changed
        self.touched: dict[int, set[Value]] = {}  # the given statements that changed
        self.stale: list[int] = []  # a heap of the blocks to work out again

    def run(self, limit: int) -> None:
        code, due, (state, given, _, _) = self.code, self.due, self.derived
        order, firings = code.order, 0
        while due and not self.halted:
            index = order[heappop(self.queue)] if order else self._best()
            if index not in due:
                continue
            self.last_fired[index] = firings = firings + 1
            if firings > limit:
                raise UnusualError
            self.fired[index] = False
            code.fire[index](state, given, self, due.pop(index))
            if self.before:
                self.conclude()
                self._match_again()

    def _best(self) -> int:
        """Conflict resolution, for strategies that look at the case."""
        rules, ranking = self.code.rules, self.code.ranking
        highest = min(precedence(rules[index]) for index in self.due)
        matches = [Match(rules[index], cf) for index, cf in self.due.items() if precedence(rules[index]) == highest]
        rankings = (ranking.within(match.rule) for match in matches)
        if len(self.due) > _MOST_RANKED or (
            matches[1:] and any(reads_facts(each.strategies) for each in (ranking, *rankings))
        ):
            raise UnusualError
        for match in matches:
            match.last_fired = self.last_fired.get(match.rule.index, 0)
        return rank(matches, ranking)[0].rule.index

    def set(self, term: int, value: Value, cf: float) -> None:
        self.asserted[term] = {value}
        old, new = self.derived[1][term], {value: cf}
        if new != old or term in self.overriding:
            self.overriding.discard(term)
            self._change(term, new, (*old, value))

    def give(self, term: int, value: Value, cf: float) -> None:
        self.asserted.setdefault(term, set()).add(value)
        old, relation = self.derived[1][term], self.code.relations[term]
        if old.get(value) == cf:
            return
        new = {**old, value: cf}
        if len(new) == 1 or not is_settled(relation, new):
            self._require_none_overridden(term)
            self._change(term, new, (value,))
            return
        settles = is_settled(relation, {value: cf})
        if not (settles and is_settled(relation, old)):  # of two certain values, the later is only a correction
            self.overriding.add(term)
        if settles:
            self._change(term, {value: cf}, new)

    def retract(self, term: int, value: Value | None) -> None:
        """With no value, all that is given of the term."""
        old = self.derived[1][term]
        if value is None:
            self.overriding.discard(term)
        self._require_none_overridden(term)
        new = {own: cf for own, cf in old.items() if value is not None and own != value}
        if new != old:
            self._change(term, new, old.keys() - new.keys())

    def _require_none_overridden(self, term: int) -> None:
        """A state does not keep the values that a certain one overrides, so it cannot bring them back."""
        if term in self.overriding:
            raise UnusualError

    def _change(self, term: int, values: Values, touched: Collection[Value]) -> None:
        state, given, _, _ = self.derived
        self.touched.setdefault(term, set()).update(touched)
        self._note(term, state[term], -1)
        state[term] = given[term] = values

    def _note(self, term: int, old: Values, after: int) -> None:
        """A term has changed, which puts the blocks that depend on it and come `after` some block out of date."""
        self.before.setdefault(term, old)
        for place in self.code.dependants.get(term, ()):
            if place > after:
                heappush(self.stale, place)

    def conclude(self) -> None:
        """Bring the conclusions up to date."""
        code, (state, given, confirmed, assumed), done = self.code, self.derived, -1
        while self.stale:
            if (place := heappop(self.stale)) == done:
                continue
            done, earlier = place, {term: state[term] for term in code.written[place]}
            for term in earlier:
                state[term] = given[term]
                confirmed.pop(term, None)
                assumed.pop(term, None)
            code.part(place)(state, given, {}, confirmed, assumed)
            for term, old in earlier.items():
                if old != state[term] or (isinstance(old, dict) and 0.0 in old.values()):  # a contradiction equals 0
                    self._note(term, old, place)

    def _match_again(self) -> None:
        """Bring the conflict set up to date."""
        code, due, fired, (state, given, _, _) = self.code, self.due, self.fired, self.derived
        woken = {term: code.readers(term) for term in self.before if term in code.bases}
        for term, (rules, _) in woken.items():
            for index in rules.keys() & due.keys():
                del due[index]
            for index in rules.keys() & fired.keys():
                if _is_new(rules[index], self.before[term], state[term], self.touched.get(term, ())):
                    del fired[index]
                elif any(isinstance(each, Rests) for each in rules[index]):
                    fired[index] = True
        for _, matching in woken.values():
            for index, cf in matching(state, given):
                if fired.get(index):
                    raise UnusualError  # only the ages of its facts can tell
                if index not in fired:
                    due[index] = cf
                    if code.order:
                        heappush(self.queue, code.places[index])
        self.before, self.touched = {}, {}


def _is_new(basis: Basis, old: Values, new: Values, touched: Container[Value]) -> bool:
    """Whether a change to a term has surely renewed a statement that a match rested on."""
    for each in basis:
        if each is not Rests.PERHAPS:
            values = old if each is Rests.ON_SOME_VALUE else (each,)
            if all(value in touched or differs(old.get(value), new.get(value)) for value in values):
                return True
    return False
