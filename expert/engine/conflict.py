"""Conflict resolution: which of several triggered rules goes first.

Matches are sorted by group priority, then rule priority, then what the meta-rules prefer, and then by a chain of
strategies (see `strategies`). The one order serves the agenda of actions, the trace, the rules that a consultation
tries, and the *contest* in an exclusive group, where only the winner fires.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from expert.engine.provenance.justifications import Justifier
from expert.engine.query.compiled import Query
from expert.engine.strategies import FORWARD, Match, Strategy, chain, precedence
from expert.functions.exclusive import ExclusiveGroup
from expert.model.diagnostics import InputError
from expert.model.logic import fetching
from expert.model.rules import Action, Rule, Verb
from expert.model.terms import Row
from expert.program.program import Program
from expert.uncertainty.certainty import DIGITS
from expert.values import Value, show

_CRITERIA = ("group priority", "priority", "meta-rule")
"""What a sort key compares before it comes to the strategies."""


class Ranking(NamedTuple):
    """The order for one choice: the strategies, and what the meta-rules have said."""

    preferences: dict[Rule, tuple[float, list[str]]]  # how much, and which meta-rules say so
    strategies: tuple[Strategy, ...]
    chooser: str = ""  # the meta-rule that chose the strategies

    def key(self, match: Match) -> list[Any]:
        """A match's sort key. The least goes first."""
        preference = self.preferences[match.rule][0] if match.rule in self.preferences else 0
        return [*precedence(match.rule), -preference, *[strategy.key(match) for strategy in self.strategies]]

    def within(self, rule: Rule) -> "Ranking":
        """The order between the rules of one rule's group, which may have strategies of its own."""
        own = rule.group and has_own_order(rule) and not self.chooser
        return self._replace(strategies=chain(rule.group.strategy)) if own and rule.group else self


def rank(matches: Iterable[Match], ranking: Ranking) -> list[Match]:
    """Sort matches, best first.

    A group with its own strategies orders only its own rules. So all are sorted together first, and then each such
    group's matches are rearranged among the places that they hold.
    """
    ranked = sorted(matches, key=ranking.key)
    for group in {match.rule.group for match in ranked if has_own_order(match.rule)}:
        places = [place for place, match in enumerate(ranked) if match.rule.group is group]
        members = sorted((ranked[place] for place in places), key=ranking.within(ranked[places[0]].rule).key)
        for place, match in zip(places, members, strict=True):
            ranked[place] = match
    return ranked


def has_own_order(rule: Rule) -> bool:
    """Whether a rule is in an ordinary group that names its own strategies."""
    return bool(rule.group and rule.group.strategy and not rule.group.exclusive)


class ConflictResolver:
    """Conflict resolution for one case. It keeps the history of firings, which strategies and meta-rules read."""

    def __init__(self, justifier: Justifier, strategy: Sequence[str]) -> None:
        self.justifier, self.memory, self.program = justifier, justifier.memory, justifier.engine.program
        self.named = tuple(strategy) or self.program.strategy  # the caller's strategies, or else the rulebase's
        self.strategies = chain(self.named or FORWARD)
        # A consultation tries rules in another order by default. An exclusive group's choice is part of the answer, so
        # it always goes by the forward strategies.
        self.exclusive_strategies = self.strategies
        # Meta-rules and groups' own strategies leave no fixed sort key, so each choice ranks the whole conflict set.
        own_orders = any(group.strategy and not group.exclusive for group in self.program.groups.values())
        self.ranks_afresh = bool(self.program.metas) or own_orders
        self.last_fired: dict[Rule, int] = {}  # the cycle in which each rule last fired
        self.cycle = 0

    def fired(self, rule: Rule, times: int = 1) -> int:
        """Count a rule's firings. Returns the number of the last one's cycle."""
        self.last_fired[rule] = self.cycle = self.cycle + times
        return self.cycle

    def _symbol(self, rule: Rule) -> Value:
        """A rule's name, as the value by which meta-rules know it."""
        return self.program.reflection.symbol(rule.name)

    def reason(self, ranked: Sequence[Match], ranking: Ranking) -> str:
        """Why the first of some ranked matches beats the second."""
        if len(ranked) == 1:
            return "the only match"
        ranking = ranking.within(ranked[0].rule) if ranked[0].rule.group is ranked[1].rule.group else ranking
        first, second = (ranking.key(match) for match in ranked[:2])
        place = next((k for k, (a, b) in enumerate(zip(first, second, strict=True)) if a != b), len(first) - 1)
        if place < len(_CRITERIA) and _CRITERIA[place] != "meta-rule":
            return _CRITERIA[place]
        if place < len(_CRITERIA):
            names = [name for match in ranked[:2] for name in ranking.preferences.get(match.rule, (0, []))[1]]
            return f"meta-rule {', '.join(dict.fromkeys(names))}"
        name = ranking.strategies[place - len(_CRITERIA)].name
        return f"{name}, chosen by meta-rule {ranking.chooser}" if ranking.chooser else name

    def consult_meta_rules(
        self, triggered: Iterable[Rule], size: int, strategies: tuple[Strategy, ...], metas: Sequence[Rule]
    ) -> Ranking:
        """The order for a choice among `size` matches of the `triggered` rules, as the meta-rules leave it."""
        if not metas:
            return Ranking({}, strategies)
        self._publish("rule triggered", 1, ((self._symbol(rule),) for rule in triggered))
        self._publish("rule fired", 1, ((self._symbol(rule),) for rule in self.last_fired))
        self._publish("conflict size", 0, [(size,)])
        votes: dict[Value, list[tuple[float, str]]] = {}
        choosers: list[Rule] = []
        for meta in metas:
            for place, action in enumerate(meta.actions):
                strengths = self._verdicts(meta, place, action)
                if action.verb == Verb.STRATEGY:
                    choosers += [meta] * bool(strengths)
                    continue
                for subject, strength in strengths.items():
                    votes.setdefault(subject, []).append((strength, meta.name))
        combine = self.justifier.solver.default_calculus.combine
        named = self.justifier.memo(_by_symbol, None, self.program)
        preferences = {
            named[subject]: (round(combine([s for s, _ in cast]), DIGITS), [name for _, name in cast])
            for subject, cast in votes.items()
            if subject in named
        }
        if not choosers:
            return Ranking(preferences, strategies)
        chooser = min(choosers, key=lambda m: (precedence(m), -preferences.get(m, (0, []))[0], m.index))
        names = [str(action.operands[0]) for action in chooser.actions if action.verb == Verb.STRATEGY]
        return Ranking(preferences, chain([*names, *(strategy.name for strategy in strategies)]), chooser.name)

    def _verdicts(self, meta: Rule, place: int, action: Action) -> dict[Value, float]:
        """How strongly one action of a meta-rule speaks for each rule or strategy that its matches name."""
        query = self.justifier.memo(_verdict_query, (meta, place), meta, action)
        strengths: dict[Value, float] = {}
        for (subject, cf), premise in query(self.memory).items():
            if not isinstance(cf, int | float) or not -1 <= cf <= 1:
                raise InputError(f"meta-rule {meta.name} computes a CF of {show(cf)}", action.span)
            strengths[subject] = max(strengths.get(subject, 0.0), premise * cf, key=abs)
        return strengths

    def _publish(self, name: str, arity: int, rows: Iterable[Row]) -> None:
        """Put facts about the conflict set in memory, for meta-rules to read."""
        if relation := self.program.reflection.relation(name, arity):
            self.memory.drop(relation, list(self.memory.tables[relation]))
            self.memory.put(relation, dict.fromkeys(rows, 1.0))

    def contest_strategies(self, contest: ExclusiveGroup) -> tuple[Strategy, ...]:
        """An exclusive group's own strategies, or else the case's."""
        return chain(contest.group.strategy) if contest.group.strategy else self.exclusive_strategies

    def contest(self, contest: ExclusiveGroup, args: Row) -> tuple[list[Match], Ranking]:
        """An exclusive group's rules whose premises are believed, winner first. `args` are the values of its PER."""
        # Each rule whose premise is believed has concluded a *bid*, a row that ends with the rule's index.
        bids = self.memory.select(contest.bids, (*args, None))
        matches = [Match(self.program.rules[row[-1]], cf) for row, cf in bids.items()]
        ranking = self.consult_meta_rules(
            (), 0, self.contest_strategies(contest), contest.metas if len(matches) > 1 else ()
        )
        if len(matches) > 1 and any(s.name == "recency" or s.reads == "anything" for s in ranking.strategies):
            matches = [self._best_match(contest, match.rule, args, ranking) for match in matches]
        return rank(matches, ranking), ranking

    def _best_match(self, contest: ExclusiveGroup, rule: Rule, args: Row, ranking: Ranking) -> Match:
        """A rule's best match with its facts, for the strategies that look at facts."""
        clause = contest.bidders[rule.index]
        found = self.justifier.matches(
            clause.premise, dict(zip(contest.group.per, args, strict=True)), clause.threshold
        )
        readings = [self.justifier.read(clause.premise, binding, clause.threshold) for binding, _ in found]
        matches = [
            Match(rule, r.cf, self.justifier.ages(r), tuple(r.binding), tuple(r.binding.values())) for r in readings
        ]
        return rank(matches, ranking)[0]

    def winner(self, contest: ExclusiveGroup, args: Row) -> int | None:
        """The index of the rule that wins an exclusive group, if any premise is believed."""
        ranked = self.contest(contest, args)[0]
        return ranked[0].rule.index if ranked else None


def _verdict_query(meta: Rule, action: Action) -> Query:
    """The rule or strategy that each match of a meta-rule speaks for, and its CF."""
    outputs = [action.operands[0], action.cf]
    return Query(fetching(meta.premise, outputs), (), outputs, "rows", meta.floor, rule=meta)


def _by_symbol(program: Program) -> dict[Value, Rule]:
    return {program.reflection.symbol(rule.name): rule for rule in program.rules}
