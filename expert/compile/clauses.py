"""Rules as clauses: one conclusion each, with the threshold that applies to it."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from expert.functions.exclusive import ExclusiveGroup
from expert.functions.reflection import reads_agenda
from expert.functions.totals import Total
from expert.model.diagnostics import Span
from expert.model.logic import (
    Atom,
    Column,
    Function,
    Lookup,
    Var,
    conjoin,
    fetching,
    is_computed,
    sources,
    together,
)
from expert.model.rules import Clause, Conclusion, Rule, Trigger
from expert.model.terms import Attribute, Relation, meet

if TYPE_CHECKING:
    from expert.functions.frames import Frame


def derived(function: Function, relation: Relation, span: Span, columns: tuple[Column, ...] | None = None) -> Clause:
    """A clause that takes a relation's statements from a function."""
    if columns is None:
        columns = tuple(Var(f"#{k}") for k in range(relation.width))
    arity = relation.attribute.arity
    premise = Lookup(function, columns[:arity], columns[arity] if relation.valued else True)
    return Clause(None, premise, Conclusion(relation, columns, 1.0, span))


class Clauses:
    """Collects the clauses and triggers of a rulebase's rules, and the functions that they feed."""

    def __init__(self, metas: Sequence[Rule], frames: Mapping[Attribute, "Frame"]) -> None:
        self.steering = [meta for meta in metas if not reads_agenda(meta)]
        self.frames = frames
        self.clauses: list[Clause] = []
        self.triggers: list[Trigger] = []
        self.contests: dict[str, ExclusiveGroup] = {}
        self.totals: dict[Attribute, Total] = {}
        self.derived: set[Attribute] = set()
        for attribute, frame in frames.items():
            self._derive(attribute, frame)

    def add(self, rule: Rule) -> None:
        """Add a rule's clauses and, if it has actions, its trigger."""
        premise, floor = rule.premise, rule.floor
        if exclusive := bool(rule.group and rule.group.exclusive):
            premise = conjoin([premise, self._bid(rule, floor)])
        if rule.actions:
            self.triggers.append(Trigger(rule, premise, floor))
        for place, written in enumerate(rule.conclusions):
            conclusion = self._redirect(rule, written, place)
            expressions = [*conclusion.columns, conclusion.cf]
            computed = any(is_computed(x) for x in expressions)
            clause = Clause(rule, fetching(premise, expressions) if computed else premise, conclusion, floor)
            clause.ground = not computed and not rule.variables
            clause.twinned = len(rule.conclusions) > 1 and not conclusion.relation.role and _has_twin(rule, written)
            attribute = conclusion.relation.attribute
            if not (exclusive or attribute.total or attribute.fuzzy or attribute.frame):
                clause.threshold = rule.threshold or 0.0
            self.clauses.append(clause)

    def _bid(self, rule: Rule, floor: float) -> Atom:
        """Add the clause by which a rule competes in its exclusive group. Returns the condition that it has won."""
        group = rule.group
        assert group and group.span
        if group.name not in self.contests:
            self.contests[group.name] = ExclusiveGroup(group, self.steering)
            self.clauses.append(derived(self.contests[group.name], self.contests[group.name].winners, group.span))
        contest = self.contests[group.name]
        columns: tuple[Column, ...] = (*group.per, rule.index)
        contest.bidders[rule.index] = Clause(
            rule, rule.premise, Conclusion(contest.bids, columns, 1.0, rule.span), floor
        )
        self.clauses.append(contest.bidders[rule.index])
        return Atom(contest.winners, columns)

    def _derive(self, attribute: Attribute, function: Function) -> None:
        assert attribute.span
        self.derived.add(attribute)
        self.clauses.append(derived(function, attribute.valued, attribute.span))

    def _redirect(self, rule: Rule, conclusion: Conclusion, place: int) -> Conclusion:
        """Totals, frames and fuzzy sets are concluded into working relations, from which a function derives them."""
        relation = conclusion.relation
        attribute = relation.attribute
        if attribute.total:
            if attribute not in self.totals:
                self.totals[attribute] = Total(attribute)
                self._derive(attribute, self.totals[attribute])
            self.totals[attribute].has_rivals |= bool(rule.each or sources(conclusion.columns))
            # The clause's number and the match keep equal addends apart, and give each clause a head of its own.
            columns = (*conclusion.columns, len(self.clauses), together(rule.each or rule.variables))
            return conclusion._replace(relation=self.totals[attribute].addends, columns=columns)
        if attribute.frame:
            self.frames[attribute].rules[rule.index] = rule
            columns = (*conclusion.columns, rule.index, together((place, *rule.each)) if rule.each else place)
            return conclusion._replace(relation=self.frames[attribute].masses, columns=columns)
        if relation is attribute.sets and attribute not in self.derived:
            from expert.functions.fuzzy import Centroid

            self._derive(attribute, Centroid(relation))
        return conclusion


def _has_twin(rule: Rule, conclusion: Conclusion) -> bool:
    others = [other for other in rule.conclusions if other is not conclusion and other.relation is conclusion.relation]
    return any(meet(other.pattern, conclusion.pattern) is not None for other in others)
