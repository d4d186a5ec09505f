"""The items of a case's lists, such as the lines of an order, for generated code.

`items IS ?i` is a loop over the names of the items, which are the values of an ordinary term. What is known of each,
such as `?i.price` or a concluded `net(?i)`, is in an *item table*: one for each relation, from an item to its values.
These tables are kept in the state's scratch room, since only a case can say how many items there are.
"""

from copy import copy
from math import inf
from typing import Any, cast

from expert.engine.givens import Givens
from expert.engine.propositional.inputs import Direct, FactReader, Notes, direct_reader, has_overridden, remember
from expert.engine.propositional.terms import State, UnusualError, Values, value_of
from expert.engine.unused import unused
from expert.inputs.objects import read_value
from expert.inputs.python_values import as_record, plain
from expert.inputs.records import MOST_ITEMS, gather
from expert.inputs.vocabulary import Vocabulary
from expert.model.terms import Attribute, Relation

ItemTables = dict[Relation, dict[object, Values]]
_Reading = list[tuple[Relation, Values]]
_Field = tuple[Attribute, float, float, dict[object, _Reading], Direct | None]
"""As a `Key` of the reader of facts: the range in which a number stands as it is, and the words met so far."""
_MOST_WORDS = 1000
_LONGEST_WORD = 100


class ItemReader:
    """Reads a mapping that may hold lists of items. What a field's entry means is decided by `expert.inputs`."""

    def __init__(self, reader: FactReader) -> None:
        self.reader, self.vocabulary, self.paths = reader, reader.vocabulary, reader.vocabulary.paths
        self.lists = {each.name: (reader.terms[each.valued, ()], each) for each in reader.tables.item_lists}
        self.fields = {each.name: self._field(each) for each in self.paths.item_attributes}

    def _field(self, attribute: Attribute) -> _Field:
        if any(relation.concluded for relation in attribute.relations):
            return attribute, inf, -inf, {}, None
        low, high = (attribute.has_values and self.vocabulary.plain_numbers(attribute, untyped=True)) or (inf, -inf)
        return attribute, low, high, {}, direct_reader(attribute)

    def from_mapping(self, facts: dict[str, Any], notes: Notes) -> State:
        """Each list is replaced by a copy of what is read of it, as its owner could change it later."""
        lists = {name: facts.pop(name) for name in self.lists if name in facts}
        state = self.reader.from_mapping(facts, notes)
        tables: ItemTables = {}
        for name, members in lists.items():
            if members is not None:
                term, attribute = self.lists[name]
                facts[name] = self._items(attribute, members, tables)
                state[term] = dict.fromkeys([f"{name}[{place}]" for place in range(len(members))], 1.0)
        state[-1] = state[-1] | cast(Values, tables)
        return state

    def _items(self, attribute: Attribute, members: object, tables: ItemTables) -> list[dict[str, object]]:
        if type(members) is not list or len(members) > MOST_ITEMS:
            raise UnusualError
        copies, may_be_plain = [], self.paths.has_plain_items(attribute)
        for place, member in enumerate(members):
            item, own = f"{attribute.name}[{place}]", {}
            entries: dict[str, Any] = {}
            is_plain = may_be_plain and type(member) in (int, float, str) and plain(member) is not None
            record = {"value": member} if is_plain else member if type(member) is dict else as_record(member)
            if record is None:
                raise UnusualError
            gather(self.paths.item, record, entries)
            for path, entry in entries.items():
                field, low, high, words, direct = self.fields[path]
                kind, reading = type(entry), None
                if (kind is int or kind is float) and low <= entry <= high:
                    tables.setdefault(field.valued, {})[item] = {entry: 1.0}
                elif (kind is str or kind is bool) and entry in words:
                    reading = words[entry]
                elif direct and (value := direct(entry)):
                    tables.setdefault(field.valued, {})[item] = {value: 1.0}
                else:
                    reading, entry = self._read(field, entry, words), copy(entry)
                for relation, values in reading or ():
                    tables.setdefault(relation, {})[item] = values
                own[path[1:]] = entry
            copies.append(own)
        return copies

    def _read(self, field: Attribute, entry: object, words: dict[object, _Reading]) -> _Reading:
        vocabulary, givens = Vocabulary(self.vocabulary), Givens()
        for relation, row, cf in read_value(vocabulary, field, (0,), entry):
            if relation.attribute is not field or (cf is not None and relation.concluded):
                raise UnusualError
            if cf is not None:
                givens.give(relation, row, cf)
        if as_record(entry) is not None or has_overridden(givens) or unused(vocabulary, givens):
            raise UnusualError
        found = [
            (own, {value_of(own, row): cf for row, cf in givens.standing(own, own.term(())).items()})
            for own in givens.relations()
        ]
        if type(entry) is bool or (type(entry) is str and len(entry) <= _LONGEST_WORD):
            remember(words, entry, found, _MOST_WORDS)
        return found
