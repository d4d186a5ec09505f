"""The facts of one case: giving, replacing and retracting them."""

from collections.abc import Container, Iterable, Mapping
from typing import Any

from expert.engine.engine import Engine
from expert.engine.forward.maintenance import ForwardChainer
from expert.engine.memory import Memory, Table
from expert.engine.plain_facts import read_plain
from expert.engine.undo import UndoLog
from expert.inputs.facts import read_text
from expert.inputs.objects import read_item, read_relation
from expert.inputs.python_values import as_record
from expert.inputs.records import Record, flatten
from expert.inputs.vocabulary import Vocabulary
from expert.model.diagnostics import InputError, Source, suggest
from expert.model.terms import Attribute, Given, Pattern, Relation, Row

Bulk = tuple[Relation, list[Row]]


class FactBase:
    """A working memory that starts with the rulebase's own facts. Each change marks what has to be worked out again."""

    def __init__(self, engine: Engine, limit: int, keep_ages: bool, empty: bool = False) -> None:
        self.engine, self.vocabulary = engine, Vocabulary(engine.program.vocabulary)
        self.memory = Memory(engine.program, keep_ages)
        self.forward = ForwardChainer(engine, self.memory, limit)
        self.asserted: dict[Relation, set[Row]] = {}  # by actions
        self.own_terms: Mapping[Relation, Container[Row]] = {}  # those to which the rulebase gives values
        self.replaced: set[tuple[Relation, Row]] = set()  # those of them that a caller has given others
        self.undo: UndoLog | None = None
        if engine.program.facts and not empty:
            own = engine.own_facts = engine.own_facts or _own_facts(engine, limit)
            self.memory.share(own)
            self.own_terms = own.givens.valued

    def read(self, facts: object, relations: Mapping[str, Any] | None = None) -> list[Given | Bulk]:
        """A caller's facts, all checked before any is given."""
        found: list[Given | Bulk] = []
        if type(facts) is tuple or type(facts) is list:
            for each in facts:
                found += (type(each) is str and read_plain(self.vocabulary, each)) or self.read(each)
        elif isinstance(facts, str | Source):
            found += read_text(self.vocabulary, facts if isinstance(facts, Source) else Source("<fact>", facts))
        elif isinstance(facts, Given):
            found.append(facts)
        elif (record := as_record(facts)) is not None:
            for key, value in flatten(self.vocabulary, record if record is facts else Record(record)).items():
                found += read_item(self.vocabulary, key, value)
        elif isinstance(facts, Iterable) and not isinstance(facts, bytes):
            found += self.read(list(facts))
        elif facts is not None:
            raise InputError(f"{facts!r} is not a fact", hint='Give text such as "sky is clear", or {"sky": "clear"}.')
        for name, data in relations.items() if relations else ():
            rows = read_relation(self.vocabulary, name, data)
            found += rows if isinstance(rows, list) else [rows]
        return found

    def require_known(self, attributes: Iterable[Attribute]) -> None:
        """Raise InputError for an attribute that neither the rules nor the facts mention, as it must be a slip."""
        known = self.engine.program.vocabulary.attributes
        for attribute in attributes:
            given = any(self.memory.givens.has(relation) for relation in attribute.relations)
            if self.vocabulary.owns(attribute) and not given:
                values = [
                    f"{name} is {value}"
                    for name, each in known.items()
                    for value in each.options
                    if value == attribute.name
                ]
                hint = f"Did you mean '{values[0]}'?" if values else suggest(attribute.name, known)
                raise InputError(f"the rulebase never mentions '{attribute.name}'", hint=hint)

    def apply(self, facts: Iterable[Given | Bulk]) -> None:
        """Give some facts in order. A fact with no certainty retracts what is given of its pattern."""
        memory = self.memory
        fresh = not (self.forward.live or self.undo)
        for fact in facts:
            if not isinstance(fact, Given):
                relation, rows = fact
                if not relation.valued:
                    self.give_all(relation, dict.fromkeys(rows, 1.0))
                elif not self._give_values(relation, rows):
                    self.apply(Given(relation, row, 1.0) for row in rows)
            elif fact.cf is None:
                self.retract(fact.relation, fact.row)
            elif fresh and self._is_new(fact.relation, fact.row):  # it displaces nothing, and nothing rests on it yet
                memory.givens.give(fact.relation, fact.row, fact.cf)
                memory.renew(fact.relation, (fact.row,))
                memory.tables.setdefault(fact.relation, {})
                memory.put(fact.relation, {fact.row: fact.cf})
            elif not fact.relation.valued and not fact.relation.concluded:
                self.give_all(fact.relation, {fact.row: fact.cf})
            else:
                if self.own_terms and fact.row[:-1] in self.own_terms.get(fact.relation, ()):
                    self._replace_own(fact.relation, fact.row[:-1])
                self.give(fact.relation, fact.row, fact.cf)

    def _is_new(self, relation: Relation, row: Row) -> bool:
        """Whether a statement is the first about an input's term, and the rulebase has no FACTs of that input."""
        if relation.concluded or relation in self.memory.shared:
            return False
        if relation.valued:
            return row[:-1] not in self.memory.givens.valued.get(relation, ()) and relation not in self.own_terms
        return row not in self.memory.givens.plain.get(relation, ())

    def _replace_own(self, relation: Relation, args: Row) -> None:
        """A caller's first value for a term takes the place of the rulebase's FACTs about it."""
        if (relation, args) not in self.replaced:
            if self.undo:
                self.undo.replaced.append((relation, args))
            self.replaced.add((relation, args))
            self.retract(relation, (*args, None))

    def _prepare(self, relation: Relation, rows: Iterable[Row]) -> None:
        """Called before any given statement changes."""
        if self.memory.shared:
            self.memory.own(relation)
        if self.undo:
            self.undo.record(relation, rows)

    def _give_values(self, relation: Relation, rows: list[Row]) -> bool:
        """Fill an empty relation at one go, unless some term has two values."""
        memory, certain = self.memory, dict.fromkeys(rows, 1.0)
        if relation.concluded or memory.tables[relation]:
            return False
        self._prepare(relation, certain)
        if not memory.givens.fill(relation, certain):
            return False
        memory.renew(relation, certain)
        self.forward.store(relation, certain)
        return True

    def give_all(self, relation: Relation, rows: Table) -> None:
        """Give yes/no statements, in order."""
        if relation.concluded:
            for row, cf in rows.items():
                self.give(relation, row, cf)
            return
        memory = self.memory
        if (table := memory.tables[relation]) and not table.keys().isdisjoint(rows):
            rows = {row: cf for row, cf in rows.items() if table.get(row) != cf}
        if rows:
            self._prepare(relation, rows)
            memory.givens.plain.setdefault(relation, {}).update(rows)
            memory.renew(relation, rows)
            self.forward.store(relation, rows)

    def give(self, relation: Relation, row: Row, cf: float) -> None:
        """Give one statement, or change its given certainty."""
        if not relation.valued and not relation.concluded:
            self.give_all(relation, {row: cf})
            return
        memory = self.memory
        memory.tables[relation]  # a relation with given statements always has a table
        corrected = memory.givens.settling(relation, row[:-1])
        self._prepare(relation, [row, *corrected])
        changed = memory.givens.give(relation, row, cf)
        if changed is not None:
            self._let_go(relation, [old for old in corrected if memory.givens.cf(relation, old) is None])
            memory.renew(relation, (row,))
            self.forward.given_changed(relation, changed)

    def retract(self, relation: Relation, pattern: Pattern) -> int:
        """Remove the given statements that fit a pattern. Returns how many there were."""
        memory = self.memory
        stored = memory.select(relation, pattern)
        only_given = not relation.valued and not relation.concluded
        rows = list(stored if only_given else memory.givens.recorded(relation, pattern))
        if not rows:
            return 0
        self._prepare(relation, rows)
        self._let_go(relation, rows)
        for changed in [memory.givens.remove(relation, row) for row in rows]:
            if not only_given:
                self.forward.given_changed(relation, changed)
        if only_given:
            self.forward.store(relation, {}, rows)
        return len(rows)

    def set(self, relation: Relation, row: Row, cf: float) -> None:
        """Make a statement the only one given of its term."""
        if not relation.valued:
            self.give(relation, row, cf)
            return
        self._prepare(relation, [row, *self.memory.givens.recorded(relation, (*row[:-1], None))] if self.undo else ())
        table = self.memory.tables[relation]
        displaced = self.memory.givens.assign(relation, row, cf)
        if displaced is not None:
            self._let_go(relation, displaced)
            self.memory.renew(relation, (row,))
            if relation.concluded:
                self.forward.given_changed(relation, (*row[:-1], None))
            else:
                self.forward.store(relation, {row: cf}, [old for old in displaced if old in table])

    def _let_go(self, relation: Relation, rows: list[Row]) -> None:
        """Forget when some statements arrived, and that an action gave them."""
        ages, asserted = self.memory.ages[relation], self.asserted.get(relation)
        for row in rows:
            ages.pop(row, None)
        if asserted:
            asserted.difference_update(rows)


def _own_facts(engine: Engine, limit: int) -> Memory:
    base = FactBase(engine, limit, keep_ages=True, empty=True)
    base.apply(engine.program.facts)
    return base.memory
