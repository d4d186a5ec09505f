"""The order in which values, facts and conclusions reach callers. It never depends on how they were worked out."""

from collections.abc import Iterable
from math import inf
from operator import attrgetter
from typing import Any

from expert.explain.findings import Fact, Finding
from expert.model.terms import Attribute, Relation
from expert.program.program import Program
from expert.uncertainty.certainty import DIGITS, TINY
from expert.values import Value, to_python

Place = tuple[float | str, ...]
"""A sort key."""
_MERIT = attrgetter("goal", "fact.cf")


class Ordering:
    """Sorts by certainty, best first. Ties come in the order in which the rulebase first mentions them."""

    def __init__(self, program: Program) -> None:
        self.attributes = {attribute: k for k, attribute in enumerate(program.vocabulary.attributes.values())}
        self.places: dict[Attribute, dict[Value, int]] = {}

    def _place(self, attribute: Attribute, value: Value) -> Place:
        if attribute.options and attribute not in self.places:
            self.places[attribute] = {value: k for k, value in enumerate(attribute.options)}
        place = self.places.get(attribute, {}).get(value, inf)
        return (place, False, value) if isinstance(value, int | float) else (place, True, str(value))

    def values(self, statements: Iterable[tuple[Relation, Value, float]], decimal: bool) -> dict[Any, float]:
        """The believed ones among some values and certainties. A yes/no statement counts as True or as False."""
        found: dict[Value, float] = {}
        places: dict[Value, Place] = {}
        for relation, value, cf in statements:
            if not relation.valued:
                value, cf = cf > 0, abs(cf)
            if cf > max(TINY, found.get(value, 0.0)):
                found[value], places[value] = round(cf, DIGITS), self._place(relation.attribute, value)
        ranked = sorted(found, key=lambda value: (-found[value], places[value]))
        return {to_python(value, decimal): found[value] for value in ranked}

    def facts(self, facts: list[Fact]) -> list[Fact]:
        if len({fact.attribute for fact in facts}) < len(facts):
            facts = sorted(facts, key=self._within_attribute)
        return sorted(facts, key=lambda fact: self.attributes.get(fact.statement.relation.attribute, inf))

    def conclusions(self, findings: list[Finding]) -> list[Finding]:
        if len({finding.fact.attribute for finding in findings}) < len(findings):
            findings = sorted(findings, key=lambda finding: self._within_attribute(finding.fact))
        return best_first(sorted(findings, key=lambda finding: self.of_relation(finding.fact.statement.relation)))

    def of_relation(self, relation: Relation) -> Place:
        """A fuzzy set is only a step on the way to a number, so it follows the other conclusions."""
        return relation is relation.attribute.sets, self.attributes.get(relation.attribute, inf)

    def _within_attribute(self, fact: Fact) -> Place:
        relation, row = fact.statement
        if relation.attribute.arity:
            return relation.slots.get(row, inf), False, 0
        return self._place(relation.attribute, row[0]) if row else ()


def best_first(findings: list[Finding]) -> list[Finding]:
    """Sort in place: goals first, then by certainty. Equals keep their order."""
    findings.sort(key=_MERIT, reverse=True)
    return findings
