"""Edits to a case's inputs: the other answers that are worth trying in place of those that were given."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from expert.engine.backward.questions import is_input
from expert.engine.memory import Memory
from expert.explain.influences import Influence
from expert.explain.trials import has_order, ordered_trials, text_trials
from expert.inputs.answers import NONE
from expert.inputs.clock import clocks
from expert.language.writing import write_statement
from expert.model.logic import Atom, Condition, leaves
from expert.model.rules import Verb
from expert.model.scope import conjuncts
from expert.model.terms import Attribute, Given, Kind, Relation, Row, Statement
from expert.values import COMPARISONS, Value

_MOST_TERMS = 20
_YES_NO_UNKNOWN = (1.0, -1.0, None)


class Edit(NamedTuple):
    """Replace all that is given of `subject` by one certain statement or, with no `cf`, by nothing."""

    subject: Statement
    row: Row
    cf: float | None

    @property
    def statement(self) -> Statement:
        return Statement(self.subject.relation, self.row)

    @property
    def given(self) -> dict[Row, float]:
        """What is given of the subject afterwards."""
        return {} if self.cf is None else {self.row: self.cf}

    @property
    def givens(self) -> list[Given]:
        relation, forgotten = self.subject.relation, [self.subject.row]
        if self.cf == 1 and relation.valued and relation.attribute.kind == Kind.ANY_OF:
            forgotten.append((*self.subject.args, NONE))  # a value cannot go with "none of these"
        return [*(Given(relation, row, None) for row in forgotten), *(Given(relation, *g) for g in self.given.items())]

    @property
    def fact(self) -> str | None:
        """As text that can be given to a run."""
        return None if self.cf is None else write_statement(self.statement, self.cf)


def best_value(memory: Memory, term: Statement) -> Value | None:
    """The most certain of the values that a term was given, or None."""
    given = memory.given(*term)
    return max(given, key=given.__getitem__)[-1] if given else None


class Editor:
    """Proposes edits. Only inputs are edited: never a goal, a conclusion, or one of the rulebase's own facts."""

    def __init__(self, start: Memory, goal: Condition) -> None:
        self.start = start
        self.program = program = start.program
        self.goals = {(atom.relation.attribute, atom.pattern({})) for atom, _ in leaves(goal)}
        own = [fact for fact in program.facts if isinstance(fact, Given)]
        self.own_terms = {
            (r.attribute, row[: r.attribute.arity]) for r, row, cf in own if start.given(r, row) == {row: cf}
        }
        self.data = {fact[0] for fact in program.facts if not isinstance(fact, Given)}
        self.data |= {r for r, _, _ in own if r.attribute.arity and not (r.valued or r.attribute.wording)}
        self.clocks = set(clocks(program.vocabulary).values())
        actions = [action for trigger in program.triggers for action in trigger.rule.actions]
        self.acted_on = {action.relation for action in actions if action.verb != Verb.RETRACT}
        self.several = {attribute for rule in program.rules for attribute in _wanted_twice(rule.premise)}

    def edits(self, memory: Memory, influence: Influence) -> Iterator[Edit]:
        """The edits that would change what one condition reads, in a trial whose memory is `memory`."""
        relation, row = influence.statement
        if relation.role or relation in self.data or relation.evidence is not relation:
            return
        arity = relation.attribute.arity
        terms = [row[:arity]]
        if None in terms[0]:  # individuals are not invented
            terms = list(dict.fromkeys(each[:arity] for each in memory.given(relation, relation.term(terms[0]))))
        for args in terms[:_MOST_TERMS]:
            if (relation.attribute, args) in self.own_terms:
                continue
            for edit in self._of_term(memory, influence._replace(statement=Statement(relation, args + row[arity:]))):
                if memory.given(*edit.subject) != edit.given and self._is_answer(edit):
                    yield edit

    def _is_answer(self, edit: Edit) -> bool:
        relation, attribute = edit.subject.relation, edit.subject.attribute
        term = relation.term(edit.subject.args)
        if edit.cf is None:
            return not (attribute.required or attribute in self.clocks)
        if attribute in self.clocks:  # one can wait for a later day, but not go back
            return all(COMPARISONS[">"](edit.row[-1], row[-1]) for row in self.start.given(relation, term))
        if (attribute, edit.row) in self.goals or (attribute, term) in self.goals:
            return False
        if attribute.wording:
            return True
        if attribute.main.evidence is not attribute.main and not self.start.given(relation, term):
            return False  # a frame's or network's variable is an answer only if asked for or observed
        is_default = relation.defaults.get(edit.subject.args) == edit.row  # it stands in for the term's other values
        concluded = any(not c.fallback for c in self.program.order.clauses(relation, term if is_default else edit.row))
        is_observed = attribute.main.evidence is not attribute.main
        return (is_observed or is_input(self.program, relation)) and not (concluded or relation in self.acted_on)

    def _of_term(self, memory: Memory, influence: Influence) -> Iterator[Edit]:
        statement = influence.statement
        relation, attribute = statement.relation, statement.attribute
        if not relation.valued:
            if attribute.bare or not attribute.has_values:
                yield from (Edit(statement, statement.row, cf) for cf in _YES_NO_UNKNOWN)
            return
        term = Statement(relation, relation.term(statement.args))
        given, first, now = memory.given(*term), best_value(self.start, term), best_value(memory, term)
        named = statement.value is not None
        values: Iterable[Value] = [statement.value] if named else attribute.options
        if not named and has_order(attribute, first):
            values = ordered_trials(self.program, influence, first, now)
        elif not named and (texts := text_trials(influence.condition, now)):
            values = attribute.options if attribute.kind == Kind.ONE_OF else texts
        elif self._takes_several(relation, len(given)):
            for row in dict.fromkeys([(*statement.args, value) for value in values] + [*given] * (not named)):
                yield from (Edit(Statement(relation, row), row, cf) for cf in _YES_NO_UNKNOWN)
            return
        elif statement.row in given:
            values = dict.fromkeys([*values, *attribute.options])
        yield from (Edit(term, (*statement.args, value), 1.0) for value in values)
        is_tested_plainly = isinstance(influence.condition, Atom) and statement.row not in given
        if named and not attribute.numeric and not is_tested_plainly:
            yield Edit(term, statement.row, -1.0)
        if not is_tested_plainly or not named or relation.concluded:
            yield Edit(term, term.row, None)

    def _takes_several(self, relation: Relation, given: int) -> bool:
        """Whether a term's values are edited one by one, so that a new one does not replace the others."""
        attribute = relation.attribute
        several = attribute.kind == Kind.ANY_OF or attribute in self.several or given > 1
        return not attribute.single and (several or (relation.concluded and not given))


def _wanted_twice(premise: Condition) -> Iterator[Attribute]:
    """The attributes of which a premise needs two values at once."""
    seen: set[tuple[Relation, Row]] = set()
    for part in conjuncts(premise):
        if isinstance(part, Atom) and part.relation.valued:
            if (part.relation, part.columns[:-1]) in seen:
                yield part.relation.attribute
            seen.add((part.relation, part.columns[:-1]))
