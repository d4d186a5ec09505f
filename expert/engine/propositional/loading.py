"""A quick way into the general engine's working memory, for a rulebase that gets no generated code.

The facts of a mapping are read by `FactReader`, and each input that nothing has touched is written straight into
memory. On a rulebase with hundreds of inputs, reading and giving them one by one costs several times the run itself.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from expert.engine.case import Case, Settings
from expert.engine.engine import Engine
from expert.engine.factbase import Bulk
from expert.engine.givens import settles
from expert.engine.propositional.compiled import SETBACKS, input_terms
from expert.engine.propositional.inputs import FactReader, Notes
from expert.engine.propositional.lookups import OwnTables
from expert.engine.propositional.terms import NOTHING, State, UnusualError, Values, row_of
from expert.inputs.records import flatten
from expert.model.terms import Given, Relation
from expert.values import Value

_PATIENCE = 20  # cases in a row that it could not read, after which it stops trying


class MemoryLoader:
    def __init__(self, engine: Engine) -> None:
        self.vocabulary, terms = engine.program.vocabulary, input_terms(engine.program)
        self.reader = FactReader(OwnTables(engine), terms)
        self.relations = self.reader.relations
        self.own = {id(values) for _, values in self.reader.own}  # what the state holds where FACTs stand
        self.failures = 0

    def begin(self, case: Case, facts: dict[str, Any]) -> bool:
        """As `Case.begin`. False, with the case untouched, if the facts are more than values of plain inputs."""
        if self.failures >= _PATIENCE:
            return False
        notes: Notes = {}
        try:
            facts = dict(flatten(self.vocabulary, facts))
            state = self.reader.from_mapping(facts, notes)
            if notes:
                raise UnusualError
            given = self._in_order(state, facts) if case.memory.keeps_ages else zip(self.relations, state, strict=False)
        except SETBACKS:
            self.failures += 1
            return False
        self.failures = 0
        self._write(case, given)
        case.initial = _Unread(case.engine, facts)
        return True

    def _in_order(self, state: State, facts: dict[str, Any]) -> list[tuple[Relation, Values]]:
        """What the caller gave, in the caller's order, since strategies may go by the ages of facts."""
        terms = [term for term in map(self.reader.term_named, facts) if term >= 0]
        given = {k for k, values in enumerate(state[:-1]) if values is not NOTHING and id(values) not in self.own}
        if not given <= set(terms):
            raise UnusualError
        return [(self.relations[term], state[term]) for term in dict.fromkeys(terms)]

    def _write(self, case: Case, given: Iterable[tuple[Relation, Values]]) -> None:
        memory = case.memory
        tables, slots, givens, dated = memory.tables, memory.slots, memory.givens, memory.keeps_ages
        for relation, values in given:
            if values is NOTHING:
                continue
            if len(values) != 1 or relation.concluded or relation in tables:
                self._give(case, relation, values)
                continue
            (value,) = values
            cf, row = values[value], (value,) if relation.valued else ()
            if (slot := relation.slots.get(row)) is not None:
                slots[slot] = cf  # its table is made from the slots, if one is ever needed
            else:
                tables[relation] = {row: cf}
                _note_spelling(case, relation, value)
            if dated:
                memory.renew(relation, (row,))
            if not row:
                givens.plain[relation] = {row: cf}
                continue
            givens.valued[relation] = {(): {value: cf}}
            if cf == 1.0 and settles(relation, value):
                givens.settled[relation] = {(): value}

    def _give(self, case: Case, relation: Relation, values: Values) -> None:
        """The general way, for a term with several values or none, or one that rules or FACTs also supply."""
        if id(values) in self.own:
            return
        for value in values:
            _note_spelling(case, relation, value)
        given = [Given(relation, row_of((relation, ()), value), cf) for value, cf in values.items()]
        case.apply(given or [Given(relation, relation.term(()), None)])


def _note_spelling(case: Case, relation: Relation, value: Value) -> None:
    """A word that only this case has must be in its vocabulary, for queries to find it in any letter case."""
    if type(value) is str and not relation.attribute.type:
        case.vocabulary.keep(value)


class _Unread(Sequence[Given | Bulk]):
    """A case's first facts, read the general way if it is ever run again, as for a trace."""

    def __init__(self, engine: Engine, facts: dict[str, Any]) -> None:
        self.engine, self.facts = engine, facts

    @cached_property
    def read(self) -> list[Given | Bulk]:
        return Case(self.engine, Settings()).read(self.facts)

    def __len__(self) -> int:
        return len(self.read)

    def __getitem__(self, place: Any) -> Any:
        return self.read[place]
