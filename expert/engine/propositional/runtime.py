"""What generated code calls for the less common turns of a case."""

from collections.abc import Iterable, Sequence
from typing import Any

from expert.engine.conflict import Ranking, rank
from expert.engine.givens import settles
from expert.engine.propositional.terms import (
    Bid,
    Marked,
    State,
    StateFacts,
    Supports,
    Term,
    Terms,
    UnusualError,
    Values,
)
from expert.engine.strategies import Match, Strategy
from expert.functions.defaults import Default
from expert.model.rules import Rule
from expert.model.terms import Relation
from expert.uncertainty.certainty import CONTRADICTED, TINY, Calculus
from expert.values import Sum, Value


def add_up(addends: list[Any]) -> Any:
    """A total. Most are of whole numbers, which Python's own `sum` adds exactly."""
    total = sum(addends) if not addends or type(addends[0]) is int else None
    return total if type(total) is int and -(2**63) < total < 2**63 else Sum(addends).value


def best_of(values: Values, wanted: frozenset[Value]) -> float:
    """The greatest certainty among some of a term's values, where one that is absent counts as 0."""
    found = [cf for value, cf in values.items() if value in wanted]
    return max(found if len(found) == len(wanted) else [0.0, *found])


def is_known(values: Values) -> bool:
    return any(abs(cf) > TINY for cf in values.values())


def rival(values: Values, own: Value) -> float:
    """The highest positive certainty among the other values."""
    best = 0.0
    for value, cf in values.items():
        if cf > best and value != own:
            best = cf
    return best


def with_default(given: Values, values: Values, default: Value) -> Values:
    """A term's given values and its DEFAULT, which are all that count against a value where several can hold."""
    return {default: values[default], **given} if default in values else given


class TermCombiner:
    """Combines the supports of one term's values with one another and with what is given.

    Generated code puts one support of each value in `first`. Where there are several, it lists them all in `more`,
    which is emptied here.
    """

    def __init__(self, terms: Terms, term: Term, calculus: Calculus) -> None:
        self.terms, self.term, self.number, self.calculus = terms, term, terms[term], calculus

    def all_values(self, first: Values, more: Supports, given: Values, confirmed: Marked) -> Values:
        """The term's values. Those that are both given and supported are noted as `confirmed`."""
        if not first:
            return given
        if given:
            confirmed[self.number] = both = given.keys() & first.keys()
            for value in both:
                more.setdefault(value, [first[value]]).append(given[value])
        combine = self.calculus.combine
        for value, supports in more.items():
            first[value] = combine(supports)
        more.clear()
        if given and is_settled(self.term[0], given):
            return {value: first.get(value, cf) for value, cf in given.items()}
        return given | first if given else first

    def one_value(
        self, value: Value, supports: list[float], back: list[float], state: State, given: Values, confirmed: Marked
    ) -> None:
        """Store one value's certainty, from its ordinary supports and those that come `back` through a cycle."""
        if value in given:
            confirmed[self.number] = {*confirmed.get(self.number, ()), value}
            supports.append(given[value])
        elif is_settled(self.term[0], given):
            return
        cf = self.calculus.with_recursion(supports, max(back)) if back else self.calculus.combine(supports)
        state[self.number] = {**state[self.number], value: cf}

    def apply_default(self, default: Default, state: State, given: Values, assumed: Marked) -> None:
        """Add the DEFAULT to a term that has other statements, if none of them is believed."""
        values = state[self.number]
        for value, cf in default(StateFacts(self.terms, state), self.term[1]).items():
            own = values.get(value)
            if not own and own is not CONTRADICTED and not is_settled(self.term[0], given):
                if own is None:
                    assumed[self.number] = (value,)
                state[self.number] = {**values, value: cf}


def item_table(calculus: Calculus, first: Values, more: Supports) -> dict[Value, Values]:
    """Each item's values, from supports that are listed as for a `TermCombiner`, but by item and value."""
    for key, supports in more.items():
        first[key] = calculus.combine(supports)
        if first[key] is CONTRADICTED:
            raise UnusualError
    more.clear()
    table: dict[Value, Values] = {}
    for (item, value), cf in first.items():
        table.setdefault(item, {})[value] = cf
    return table


def is_settled(relation: Relation, given: Values) -> bool:
    """Whether a certain given value leaves room for no other. Those that it overrides are not in `given`."""
    return relation.valued and any(cf == 1.0 and settles(relation, value) for value, cf in given.items())


def reads_facts(strategies: Iterable[Strategy]) -> bool:
    """Whether some strategy looks at the facts of a match, whose ages only working memory has."""
    return any(each.name == "recency" or each.reads == "anything" for each in strategies)


def best_bid(rules: Sequence[Rule], steering: Ranking | None, bids: list[Bid]) -> Bid:
    """The winner among rival bids, where their certainties count. Without `steering`, working memory is needed."""
    if steering is None:
        raise UnusualError
    winner = rank([Match(rules[index], cf) for index, cf in bids], steering)[0]
    return winner.rule.index, winner.premise


def is_contradictory(relation: Relation, values: Values) -> bool:
    """Whether a statement is both proved and refuted, or a term that has one value is certain of two."""
    certain = 0
    for cf in values.values():
        if cf is CONTRADICTED:
            return True
        certain += cf == 1.0
    return certain > 1 and relation.attribute.single and relation is not relation.attribute.sets
