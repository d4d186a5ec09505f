"""The numbering of a rulebase's terms, and the two reasons to leave work to the general engine."""

from collections.abc import Collection, Mapping
from typing import Any

from expert.model.logic import Atom, is_computed
from expert.model.terms import Pattern, Relation, Row
from expert.uncertainty.certainty import TINY
from expert.values import Value

Term = tuple[Relation, Row]
"""A relation and the arguments of one of its terms."""
Values = dict[Any, float]
"""A term's values with their certainties; a yes/no statement has the value True. Never changed once it is stored."""
State = list[Values]
"""The values of every term, by its number. One more entry at the end is the case's own scratch room."""
Supports = dict[Value, list[float]]
"""The strengths of each value's supports."""
Marked = dict[int, Collection[Value]]
"""Some of the values of some terms, by the terms' numbers."""
Bid = tuple[int, float]
"""The index of a rule in an exclusive group, and the certainty of its premise."""

NOTHING: Values = {}


class UnsupportedError(Exception):
    """The rulebase needs the general engine."""


class UnusualError(Exception):
    """This one case needs the general engine."""


class Terms(dict[Term, int]):
    """Gives each term a number when it is first looked up with `[]`."""

    def __missing__(self, term: Term) -> int:
        if None in term[1] or is_looked_up(term):
            raise UnsupportedError("a term has variable arguments")
        return self.setdefault(term, len(self))

    def add(self, *terms: Term) -> None:
        for term in terms:
            self[term]

    def of(self, atom: Atom) -> int:
        return self[term_of(atom.relation, atom.columns)]


def can_hold(relation: Relation) -> bool:
    """An attribute with values has yes/no statements only if the rulebase uses it so as well."""
    return relation.valued or relation.attribute.bare or not relation.attribute.has_values


def term_of(relation: Relation, row: Pattern) -> Term:
    return relation, row[: relation.attribute.arity]


def is_looked_up(term: Term) -> bool:
    """Whether its arguments are known only in a case."""
    return any(map(is_computed, term[1]))


def value_of(relation: Relation, row: Pattern) -> Any:
    """What a statement is filed under in its term's `Values`. A working relation may have several such columns."""
    rest = row[relation.attribute.arity :]
    return rest[0] if len(rest) == 1 else rest or True


def row_of(term: Term, value: Any) -> Row:
    """The inverse of `term_of` and `value_of`."""
    relation, args = term
    columns = relation.width - len(args)
    return (*args, value) if columns == 1 else (*args, *value) if columns else args


def sole(values: Values) -> tuple[Any, float]:
    """A term's one believed value and its certainty, or (None, 0.0). Arithmetic on several needs a search."""
    found: tuple[Any, float] = None, 0.0
    for entry in values.items():
        if entry[1] > TINY:
            if found[1]:
                raise UnusualError
            found = entry
    return found


class StateFacts:
    """A state as the `Facts` that a `Function` reads."""

    __slots__ = ("state", "terms")

    def __init__(self, terms: Terms, state: State) -> None:
        self.terms, self.state = terms, state

    def select(self, relation: Relation, pattern: Pattern) -> Mapping[Row, float]:
        term, wanted = term_of(relation, pattern), value_of(relation, pattern)
        if term not in self.terms:
            raise UnusualError
        values = self.state[self.terms[term]]
        return {row_of(term, value): cf for value, cf in values.items() if None in pattern or value == wanted}

    def winner(self, contest: object, args: Row) -> int | None:
        raise UnusualError

    def cache(self) -> dict[Any, Any]:
        return self.state[-1]
