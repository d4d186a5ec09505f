"""The rulebase's own tables, as generated code looks things up in them.

`IF region IS ?r THEN tax = amount * rate(?r)` has a variable, but needs no search: `?r` has one value, and the table
one row for it. A table of tax brackets has several rows for a key, which a short loop takes in turn. Either holds only
while the table is the rulebase's, so a case that changes it is left to the general engine.
"""

from collections.abc import Sequence
from functools import cached_property

from expert.engine.case import Case, Settings
from expert.engine.engine import Engine
from expert.engine.memory import Memory
from expert.engine.propositional.terms import Term, UnsupportedError, Values, term_of, value_of
from expert.model.terms import Attribute, Relation, Row
from expert.uncertainty.certainty import TINY

Rows = list[tuple[Row, float]]
_MOST_ROWS = 500  # for one key; past this, the general engine's sorted indexes are quicker than a loop


class OwnTables:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.used: set[Attribute] = set()  # the attributes that a case may not give in the ordinary way
        self.of_items: set[Attribute] = set()  # those that have item tables (see `items.py`)
        self.item_lists: list[Attribute] = []
        if engine.program.vocabulary.paths.item_attributes:
            self._find_items()
        self._by_term: dict[Relation, dict[Row, Values]] = {}
        self._by_key: dict[tuple[Relation, tuple[int, ...]], dict[Row, Rows]] = {}
        self._first_by_key: dict[tuple[Relation, tuple[int, ...]], dict[Row, tuple[Row, float]] | None] = {}

    @cached_property
    def memory(self) -> Memory:
        """That of a case with no facts of its own."""
        return Case(self.engine, Settings()).memory

    def _find_items(self) -> None:
        """In a rulebase that reads the items of lists: the lists, the items' fields, and what is concluded of each."""
        vocabulary, heads = self.engine.program.vocabulary, self.engine.order.heads.values()
        self.item_lists = [attribute for attribute in vocabulary.attributes.values() if attribute.itemised]
        self.of_items = {head.relation.attribute for head in heads if None in term_of(head.relation, head.pattern)[1]}
        self.of_items.update(vocabulary.paths.item_attributes)
        self.used.update(self.of_items, self.item_lists)
        if (
            self.engine.acts_on_memory
            or any("[" in name for name in vocabulary.spellings)  # it names one item outright
            or any(each.arity or each.kind or each.type for each in self.item_lists)
            or not all(map(_is_simple, self.of_items))
            or any(each.required or any(map(self.memory.givens.has, each.relations)) for each in self.used)
        ):
            raise UnsupportedError("items are used in a way that needs working memory")

    def by_term(self, relation: Relation) -> dict[Row, Values]:
        """The values of each term, by its arguments."""
        if relation not in self._by_term:
            found: dict[Row, Values] = {}
            for row, cf in self._rows(relation).items():
                found.setdefault(row[: relation.attribute.arity], {})[value_of(relation, row)] = cf
            self._by_term[relation] = found
        return self._by_term[relation]

    def by_key(self, relation: Relation, places: Sequence[int]) -> dict[Row, Rows]:
        """The believed rows, with their certainties, for each combination of values in some places."""
        if (name := (relation, tuple(places))) not in self._by_key:
            found: dict[Row, Rows] = {}
            for row, cf in self._rows(relation).items():
                if cf > TINY:
                    found.setdefault(tuple([row[place] for place in places]), []).append((row, cf))
            if any(len(rows) > _MOST_ROWS for rows in found.values()):
                raise UnsupportedError("too many rows of a table may match")
            self._by_key[name] = found
        return self._by_key[name]

    def first_by_key(self, relation: Relation, places: Sequence[int]) -> dict[Row, tuple[Row, float]] | None:
        """The one row for each key; None if some key has several."""
        if (name := (relation, tuple(places))) not in self._first_by_key:
            rows = self.by_key(relation, places)
            first = {key: own[0] for key, own in rows.items() if len(own) == 1}
            self._first_by_key[name] = first if len(first) == len(rows) else None
        return self._first_by_key[name]

    def concluded_terms(self, relation: Relation) -> list[Term]:
        """All the terms of a table that only rules fill."""
        self._use(relation.attribute, concluded=True)
        heads = self.engine.order.overlapping(relation, relation.term(()))
        return list(dict.fromkeys(term_of(relation, head.pattern) for head in heads))

    def _rows(self, relation: Relation) -> dict[Row, float]:
        self._use(relation.attribute, concluded=False)
        return self.memory.given(relation, relation.term(()))

    def _use(self, attribute: Attribute, concluded: bool) -> None:
        """An attribute's statements must come from the rules' conclusions alone, or else from FACTs alone."""
        actions = (action for trigger in self.engine.program.triggers for action in trigger.rule.actions)
        if (
            any(map(self.memory.givens.has, attribute.relations)) is concluded
            or any(each.concluded for each in attribute.relations) is not concluded
            or any(action.relation and action.relation.attribute is attribute for action in actions)
            or attribute.required
        ):
            raise UnsupportedError("a term has variable arguments")
        self.used.add(attribute)

    def are_intact(self, memory: Memory) -> bool:
        """Whether a case has left all the tables that are used as they were."""
        relations = (relation for attribute in self.used for relation in attribute.relations)
        return all(relation in memory.shared or not self._in_either(relation, memory) for relation in relations)

    def _in_either(self, relation: Relation, memory: Memory) -> bool:
        return memory.givens.has(relation) or self.memory.givens.has(relation)


def _is_simple(attribute: Attribute) -> bool:
    """Whether it has one argument, and only rules and facts give it values."""
    has_function = attribute.total or attribute.fuzzy or attribute.frame
    own = all(relation.evidence is relation and not relation.defaults for relation in attribute.relations)
    return attribute.arity == 1 and own and not has_function
