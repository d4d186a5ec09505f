"""A case's facts as a state.

What a fact means is decided by `expert.inputs`. This file remembers its answer for each name and word that callers
use, in whatever spelling, so that reading a usual case costs a few lookups.
"""

from collections.abc import Callable, Container, Sequence
from copy import copy
from datetime import date, datetime, timezone
from decimal import Decimal
from enum import Enum
from math import inf
from numbers import Real
from typing import Any, NamedTuple, TypeVar, cast

from expert.engine.givens import Givens
from expert.engine.memory import Memory
from expert.engine.propositional.lookups import OwnTables
from expert.engine.propositional.terms import NOTHING, State, Terms, UnusualError, Values, sole, term_of, value_of
from expert.engine.unused import as_warning, unused
from expert.functions.calls import ProgramFunctions
from expert.inputs.clock import clocks, read_clock
from expert.inputs.facts import read_term
from expert.inputs.objects import read_item
from expert.inputs.python_values import plain
from expert.inputs.vocabulary import Vocabulary
from expert.model.diagnostics import Source
from expert.model.names import fold
from expert.model.terms import Attribute, Given, Relation, Row
from expert.uncertainty.certainty import ALMOST, TINY
from expert.values import DATE, LARGEST_NUMBER, TEXT, Value

K = TypeVar("K")
V = TypeVar("V")

_MOST_KEYS = 1000  # remembered beyond one for each term, since callers' spellings have no end
_MOST_ENTRIES = 1000  # for one key, beyond one for each of the attribute's values
_LONGEST_TEXT = 100
_NO_PAIR: tuple[Any, Any] = None, None
_PLAIN = frozenset((str, bool, int, float, type(None), date))
_SCALARS = (Decimal, Enum, Real)  # others, such as NumPy's, that stand for one of those


class EntryFacts(NamedTuple):
    """What one entry of a mapping comes to: the values of each term that it gives or forgets."""

    terms: Sequence[tuple[int, Values]]
    warnings: Sequence[str] = ()
    omitted: bool = False  # whether it also gives a term that has no place in the state


Notes = dict[str, EntryFacts]
"""By their keys, the entries that draw a warning or that the state leaves out."""
Word = tuple[int, Values, Value, float]
"""The reading of an entry that is one statement: its term, the term's values, and the one value and certainty."""
Direct = Callable[[object], Value | None]
"""Reads the usual entries of a type whose values are new in every case, such as dates. None for any other entry."""
Key = tuple[int, float, float, dict[object, Word], Direct | None]
"""For one key of a mapping: its term, the range in which a number is its value as it stands, and the words met so far.
A plain tuple unpacks faster than a named one.
"""
_NO_TERM = -1  # for a key that is a whole statement, or that no rule knows


class FactReader:
    def __init__(self, tables: OwnTables, terms: Terms, keeps_overridden: bool = False) -> None:
        """A state has no place for a value that a certain one overrides. If it must be kept, the case is unusual."""
        vocabulary, own_facts = tables.engine.program.vocabulary, tables.memory.givens
        self.tables, self.relations = tables, [relation for relation, _ in terms]
        self.vocabulary, self.terms, self.keeps_overridden = vocabulary, terms, keeps_overridden
        self.keys: dict[str, Key] = {}
        self.readings: dict[tuple[str, type, object], EntryFacts] = {}  # with the type, since 1 equals True
        self.unused: dict[str, EntryFacts] = {}  # for names that no rule knows, whatever their values
        self.room = _MOST_ENTRIES + max((len(each.options) for each in vocabulary.attributes.values()), default=0)
        scratch = cast(Values, {ProgramFunctions: ProgramFunctions({}, vocabulary)})
        self.blank: State = [*[NOTHING] * len(terms), scratch]
        self.clocks = {attribute: terms[attribute.valued, ()] for attribute in clocks(vocabulary).values()}
        self.lists = {k for (relation, _), k in terms.items() if relation.valued and not relation.attribute.single}
        self.required: dict[tuple[Attribute, Row], list[int]] = {}
        for (relation, args), number in terms.items():
            if relation.attribute.required:
                self.required.setdefault((relation.attribute, args), []).append(number)
        self.own, self.omits_own = list(self._by_term(own_facts).items()), bool(self.omitted(own_facts))

    def from_memory(self, memory: Memory) -> State:
        """What the general engine has read of a case."""
        if not self.tables.are_intact(memory):
            raise UnusualError
        state = [*self.blank[:-1], memory.cache()]
        own = ((term, values) for term, values in self.own if self.relations[term] in memory.shared)
        for term, values in *own, *self._by_term(memory.givens, apart_from=memory.shared).items():
            state[term] = values
        self._check_required(state)
        return state

    def from_mapping(self, facts: dict[str, Any], notes: Notes) -> State:
        """An entry that its owner could change later is replaced by a copy.

        Raises UnusualError if two entries speak of one term, since their order may then matter.
        """
        state, keys = self.blank.copy(), self.keys
        for name, entry in facts.items():
            term, low, high, words, direct = keys.get(name) or self._key(name)
            kind: type | None = type(entry)
            if kind is tuple:  # the usual pair is a known word or a number, and a certainty that needs no rounding
                value, cf = entry if len(entry) == 2 else _NO_PAIR
                kind = type(value) if type(cf) is float and (TINY < cf < ALMOST or TINY < -cf < ALMOST) else None
                if (kind is str or kind is bool) and (known := words.get(value)):
                    term, values = known[0], {known[2]: known[3] * cf}
                elif (kind is int or kind is float) and low <= value <= high:
                    values = {value: cf}
                else:
                    self._enter(state, facts, name, notes)
                    continue
            elif (kind is int or kind is float) and low <= entry <= high:
                values = {entry: 1.0}
            elif (kind is str or kind is bool) and entry in words:
                term, values, _, _ = words[entry]
            elif direct and (value := direct(entry)):
                values = {value: 1.0}
            else:
                self._enter(state, facts, name, notes)
                continue
            if state[term] is not NOTHING:
                raise UnusualError
            state[term] = values
        if self.own or self.clocks or self.required:
            self.complete(state, facts)
        return state

    def complete(self, state: State, facts: dict[str, Any]) -> None:
        """Add the rulebase's own facts to a caller's, and the clock to both the state and `facts`."""
        for term, values in self.own:
            if state[term] is NOTHING:
                state[term] = values
        if self.clocks:
            self._read_clock(state, facts)
        self._check_required(state)

    def _read_clock(self, state: State, facts: dict[str, Any]) -> None:
        """TODAY and NOW join the facts, so that a later proof rests on the same moment."""

        def value_of(attribute: Attribute) -> Any:
            if attribute not in self.clocks:
                raise UnusualError
            return sole(state[self.clocks[attribute]])[0]

        if not all(map(value_of, self.clocks)):
            for relation, (value,), _ in read_clock(Vocabulary(self.vocabulary), value_of):
                facts[relation.attribute.name] = value
                state[self.clocks[relation.attribute]] = {value: 1.0}

    def _check_required(self, state: State) -> None:
        for terms in self.required.values():
            if not any(cf > TINY or (value is True and cf < -TINY) for k in terms for value, cf in state[k].items()):
                raise UnusualError

    def _enter(self, state: State, facts: dict[str, Any], name: str, notes: Notes) -> None:
        entry = facts[name]
        if type(entry) not in _PLAIN and isinstance(entry, _SCALARS) and self._is_term(name):
            entry = plain(entry)
        if type(entry) in _PLAIN:
            reading = self._plain(name, entry)
        elif type(entry) is tuple and len(entry) == 2 and type(entry[0]) in _PLAIN:
            reading = self._uncertain(name, entry)
        else:
            reading = (type(entry) is list and self._several_words(name, entry)) or self._read(name, entry)
            facts[name] = copy(entry)
        if reading.warnings or reading.omitted:
            notes[name] = reading
        for term, values in reading.terms:
            if state[term] is not NOTHING:
                raise UnusualError
            state[term] = values

    def _key(self, name: str) -> Key:
        vocabulary = Vocabulary(self.vocabulary)
        attribute, args = vocabulary.find(str(name)), tuple[Value, ...]()
        if not attribute and self.clocks and fold(str(name)) in ("today", "now"):
            raise UnusualError  # no rule reads it, but the other clock follows from it
        if not attribute or attribute.arity:
            attribute, args = read_term(vocabulary, Source("<fact>", str(name))) or (None, ())
        if attribute in self.tables.used:
            raise UnusualError
        key: Key = _NO_TERM, inf, -inf, {}, None
        if (
            attribute
            and isinstance(name, str)
            and (term := self.terms.get((attribute.main.evidence, args))) is not None
        ):
            low, high = (attribute.has_values and self.vocabulary.plain_numbers(attribute)) or (inf, -inf)
            key = term, low, high, {}, None if attribute.name in vocabulary.read_as_value else direct_reader(attribute)
        remember(self.keys, name, key, _MOST_KEYS + len(self.terms))
        return key

    def term_named(self, name: str) -> int:
        """The number of the term that a key names; negative if it names none."""
        return (self.keys.get(name) or self._key(name))[0]

    def _is_term(self, name: str) -> bool:
        return self.term_named(name) != _NO_TERM

    def _plain(self, name: str, entry: Any) -> EntryFacts:
        kind = type(entry)
        term, low, high, words, _ = self.keys.get(name) or self._key(name)
        if (kind is int or kind is float) and low <= entry <= high:
            return EntryFacts([(term, {entry: 1.0})])
        if name in self.unused and entry and (kind in (str, date) or abs(entry) <= LARGEST_NUMBER):
            return self.unused[name]
        if reading := self.readings.get((name, kind, entry)):
            return reading
        reading = self._read(name, entry)
        if kind is not str or len(entry) <= _LONGEST_TEXT:
            remember(self.readings, (name, kind, entry), reading, self.room + len(self.terms))
            if (
                term != _NO_TERM
                and kind in (str, bool)
                and not reading.warnings
                and (statement := one_statement(reading))
            ):
                remember(words, entry, statement, self.room)
        return reading

    def _uncertain(self, name: str, entry: tuple[object, object]) -> EntryFacts:
        """A value and its certainty."""
        certain = self._plain(name, entry[0])
        if not (statement := one_statement(certain)) or not self._is_term(name):
            return self._read(name, entry)
        term, _, value, sign = statement
        return EntryFacts([(term, {value: sign * self.vocabulary.certainty(entry[1])})], certain.warnings)

    def _several_words(self, name: str, entry: list[object]) -> EntryFacts | None:
        """A list of words, where none rules out another, is what each would be alone."""
        if not self._is_term(name) or not all(type(word) is str for word in entry):
            return None
        readings = [self._plain(name, word) for word in entry]
        found = [statement for each in readings if not each.warnings and (statement := one_statement(each))]
        if not found or len(found) < len(entry) or found[0][0] not in self.lists:
            return None
        if any(term != found[0][0] or type(value) is not str for term, _, value, _ in found):
            return None
        values = {value: cf for _, _, value, cf in found}
        return EntryFacts([(found[0][0], values)]) if len(values) == len(entry) else None  # a repeat may be an error

    def _read(self, name: str, entry: object) -> EntryFacts:
        vocabulary = Vocabulary(self.vocabulary)
        reading = self.reading_of(read_item(vocabulary, name, entry), vocabulary)
        if reading.warnings and name in vocabulary.attributes:
            remember(self.unused, name, reading, _MOST_KEYS)
        return reading

    def reading_of(self, facts: Sequence[Given], vocabulary: Vocabulary) -> EntryFacts:
        """`vocabulary` is a new one, with which just these facts were read."""
        givens, found = Givens(), dict[int, Values]()
        for relation, row, cf in facts:
            if relation.attribute in self.tables.used:
                raise UnusualError
            if cf is not None:
                givens.give(relation, row, cf)
            elif givens.has(relation):
                raise UnusualError
            elif (term := self.terms.get(term_of(relation, row))) is not None:
                found[term] = {}
            elif self.tables.memory.givens.has(relation):  # it may take back one of the rulebase's own facts
                raise UnusualError
        found |= self._by_term(givens)
        warnings = list(map(as_warning, unused(vocabulary, givens)))
        return EntryFacts(list(found.items()), warnings, bool(self.omitted(givens)))

    def omitted(self, givens: Givens) -> list[Relation]:
        """The relations of the given terms that no rule names, which the state leaves out."""
        return [
            relation
            for relation in givens.relations()
            if any(term_of(relation, row) not in self.terms for row in givens.standing(relation, relation.term(())))
        ]

    def _by_term(self, givens: Givens, apart_from: Container[Relation] = ()) -> dict[int, Values]:
        if self.keeps_overridden and has_overridden(givens):
            raise UnusualError
        found: dict[int, Values] = {}
        for relation in givens.relations():
            for row, cf in () if relation in apart_from else givens.standing(relation, relation.term(())).items():
                if (term := self.terms.get(term_of(relation, row))) is not None:
                    found.setdefault(term, {})[value_of(relation, row)] = cf
        return found


def has_overridden(givens: Givens) -> bool:
    return any(len(givens.valued[relation][args]) > 1 for relation, terms in givens.settled.items() for args in terms)


def direct_reader(attribute: Attribute) -> Direct | None:
    if not attribute.type or not attribute.has_values or attribute.range or (attribute.kind and attribute.options):
        return None
    return _date if attribute.type is DATE or attribute.ordered else _text if attribute.type is TEXT else None


def _date(entry: object) -> date | None:
    """A date, or its ISO text. An impossible one raises ValueError, and the general engine words the error."""
    if type(entry) is str and len(entry) == 10 and entry[4] == "-" == entry[7]:
        return date.fromisoformat(entry)
    if type(entry) is datetime:  # any other zone has to be turned into its offset
        return entry if entry.tzinfo is None or type(entry.tzinfo) is timezone else None
    return entry if type(entry) is date else None


def _text(entry: object) -> str | None:
    return entry if type(entry) is str else None


def one_statement(reading: EntryFacts) -> Word | None:
    if reading.omitted or len(reading.terms) != 1 or len(reading.terms[0][1]) != 1:
        return None
    ((term, values),) = reading.terms
    ((value, cf),) = values.items()
    return term, values, value, cf


def remember(memo: dict[K, V], key: K, value: V, most: int) -> None:
    if len(memo) >= most:
        memo.clear()
    memo[key] = value
