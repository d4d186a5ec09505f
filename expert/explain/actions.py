"""Find the firing that asserted or removed a statement.

A run keeps no such record, so a small run is repeated with a trace.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from expert.engine.case import Case
from expert.engine.provenance.justifications import Evaluation
from expert.model.diagnostics import ExpertError
from expert.model.logic import Binding, unify
from expert.model.rules import Rule, Trigger, Verb
from expert.model.terms import Given, Relation, Statement, meet

if TYPE_CHECKING:
    from expert.engine.provenance.trace import TraceStep

MOST_REPLAYED = 5000
"""Past this many firings and statements together, an explanation names only the rules that could have acted."""


class Performed(NamedTuple):
    """One action that changed a statement, and the firing that it was part of."""

    cycle: int
    rule: Rule
    reading: Evaluation  # its premise, as it stood then
    verb: str
    statement: Statement
    cf: float


class ActionLog:
    """The actions that a case has performed, looked up by the statement that they changed."""

    def __init__(self, case: Case) -> None:
        self.case = case

    def asserted(self, statement: Statement) -> bool:
        return statement.row in self.case.asserted.get(statement.relation, ())

    def triggers(self, statement: Statement) -> list[tuple[Trigger, Binding]]:
        """The rules whose actions could give a statement, with the values that they would need."""
        found = {}
        for trigger in self.case.engine.program.triggers:
            for action in trigger.rule.actions:
                fits = action.relation is statement.relation and action.verb != Verb.RETRACT
                if fits and (binding := unify(action.operands, statement.row)) is not None:
                    found[trigger.rule] = trigger, binding
        return list(found.values())

    def giving(self, statement: Statement, before: int | None = None) -> Performed | None:
        """The last firing, before some cycle, that gave a statement."""
        records = self._by_statement.get(statement, ())
        return next(
            (d for d in reversed(records) if d.verb != Verb.RETRACT and (before is None or d.cycle < before)), None
        )

    def removing(self, statement: Statement) -> Performed | None:
        """The firing that retracted a statement, or set its term to another value, since it was last given."""
        if not any(a.relation is statement.relation for t in self.case.engine.program.triggers for a in t.rule.actions):
            return None
        given = self.giving(statement)
        for record in self._by_relation.get(statement.relation, ()):
            if given and (record is given or record.cycle < given.cycle):
                continue
            if record.verb == Verb.RETRACT and meet(record.statement.row, statement.row) is not None:
                return record
            replaces = record.verb == Verb.SET and record.statement.args == statement.args
            if replaces and (given or statement in record.reading.facts()):
                return record
        return None

    @cached_property
    def _by_relation(self) -> dict[Relation, list[Performed]]:
        found: dict[Relation, list[Performed]] = {}
        for number, cycle in enumerate(self._cycles(), 1):
            for action, values in cycle.actions:
                if action.relation and cycle.reading:
                    statement = Statement(action.relation, action.relation.term(values[:-1]))
                    record = Performed(number, cycle.match.rule, cycle.reading, action.verb, statement, values[-1])
                    found.setdefault(action.relation, []).append(record)
        return found

    @cached_property
    def _by_statement(self) -> dict[Statement, list[Performed]]:
        found: dict[Statement, list[Performed]] = {}
        for records in self._by_relation.values():
            for record in records:
                found.setdefault(record.statement, []).append(record)
        return found

    def _cycles(self) -> "list[TraceStep]":
        case = self.case
        if case.tracer:
            return case.tracer.cycles
        size = case.forward.budget.spent + sum(map(len, case.memory.tables.values()))
        if case.agenda and size <= MOST_REPLAYED:
            with suppress(ExpertError):
                replay = case.again(traced=True)
                replay.run()
                assert replay.tracer
                if not any(told_since(replay, case)):
                    return replay.tracer.cycles
        return []


def told_since(first: Case, now: Case) -> Iterator[Given]:
    """What a session has been told, or has had retracted, since its first facts."""
    for relation in dict.fromkeys([*first.memory.relations(), *now.memory.relations()]):
        old, new = (case.memory.given(relation, relation.term(())) for case in (first, now))
        yield from (Given(relation, row, None) for row in old if row not in new)
        yield from (Given(relation, row, cf) for row, cf in new.items() if old.get(row) != cf)
