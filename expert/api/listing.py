"""The conclusions of a run of generated code: the choice that `expert.explain.findings` makes from working memory."""

from collections.abc import Container, Iterable, Mapping, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from expert.api.ordering import Ordering, best_first
from expert.engine.propositional.compiled import GeneratedCode
from expert.engine.propositional.generator import Derived
from expert.engine.propositional.runtime import is_settled
from expert.explain.findings import Fact, Finding
from expert.model.terms import Relation, Role, Row, Statement
from expert.uncertainty.certainty import word
from expert.values import Value, to_python

PLAIN = frozenset((str, int, float, bool))
"""The types of value that callers get as they are."""
WHOLE = 1.5 * 2**52
"""Adding this and taking it away again rounds to a whole number, several times faster than round()."""
_new = tuple.__new__  # makes a named tuple in a third of the time that its own constructor takes


class Listed(NamedTuple):
    """A term that may have conclusions to show."""

    relation: Relation
    args: Row
    goals: Container[Value | None]  # the values that are goals, where None is any
    evidence: int  # the term under which it is given
    addends: int | None


Usual = tuple[int, Relation, str, bool, dict[Value, Fact] | None]
"""For the usual conclusion, a term's one value that is not given: the term, its name, whether it is a goal, and its
written values as certain facts. Those are None for a term that never has a usual conclusion.
"""


class Listing:
    """Knows which terms of a state hold conclusions, and in what order they are shown."""

    def __init__(self, compiled: GeneratedCode, ordering: Ordering, goals: Mapping[int, set[Value | None]]) -> None:
        program, self.terms = compiled.engine.program, list(compiled.terms)
        self.compiled, self.ordering, self.goals = compiled, ordering, goals
        self.word = lru_cache(1024)(partial(word, words=program.vocabulary.words))
        self.certain = self.word(1.0)
        self.addends = {r.attribute: k for k, (r, args) in enumerate(self.terms) if r.role is Role.ADDEND and not args}
        self.listed = lru_cache(None)(self._listed)
        self.numbers = {
            number
            for number, (relation, _) in enumerate(self.terms)
            if (relation.concluded and not relation.role) or number in self.goals or relation in compiled.acted_on
        }
        self.usual = sorted(
            map(self._usual, self.numbers), key=lambda each: (not each[3], ordering.of_relation(each[1]))
        )

    def _listed(self, number: int) -> Listed:
        relation, args = self.terms[number]
        evidence = self.compiled.terms.get((relation.evidence, args), number)
        return Listed(relation, args, self.goals.get(number, ()), evidence, self.addends.get(relation.attribute))

    def _usual(self, number: int) -> Usual:
        relation, args, goals, evidence, _ = self.listed(number)
        attribute, goal = relation.attribute, None in goals or (True in goals and not relation.valued)
        written = None
        if evidence == number and not args and (goal or not goals) and not (attribute.bare and attribute.has_values):
            values = attribute.options if relation.valued else [True]
            written = {value: fact(relation, args, value, 1.0, False) for value in values if value}
        return number, relation, attribute.name, goal, written

    def conclusions(self, derived: Derived, advice: Sequence[tuple[int, Value, str]]) -> list[Finding]:
        """`advice` has each text after the term and the value that it is shown beside."""
        state, given, _, assumed = derived
        texts = _by_statement(advice) if advice else {}
        found: list[Finding] = []
        in_order = certain = True
        for number, relation, name, goal, written in self.usual:
            values = state[number]
            if len(values) == 1 and written is not None and not given[number]:
                (value,) = values
                if value:  # a total of 0 is shown only if some rule added to it
                    cf = values[value]
                    if cf == 1.0:
                        own, wording = written.get(value), self.certain
                    else:
                        cf = (cf and (cf * 1e12 + WHOLE - WHOLE) / 1e12) or 0.0
                        own, wording, certain = None, self.word(cf), False
                    if own is None:
                        statement = _new(Statement, (relation, (value,) if relation.valued else ()))
                        plain = value if type(value) in PLAIN else to_python(value)
                        own = _new(Fact, (name, (), plain, cf, False, statement))
                    shown = texts[number].get(value, []) if texts and number in texts else []
                    found.append(_new(Finding, (own, wording, goal, shown, number in assumed)))
                    continue
            if values and (more := self._findings(number, derived, texts.get(number, {}))):
                found += more
                in_order, certain = in_order and len(more) == 1 and written is not None, False
        for number in texts.keys() - self.numbers if texts else ():
            found += self._findings(number, derived, texts[number])
            in_order = False
        return self.ordering.conclusions(found) if not in_order else found if certain else best_first(found)

    def _findings(self, number: int, derived: Derived, texts: dict[Value, list[str]]) -> list[Finding]:
        """Any term's: its goals, what has advice, and what says more than was given."""
        (state, givens, confirmed, assumed), found = derived, []
        relation, args, goals, evidence, addends = self.listed(number)
        given = givens[evidence]
        for value, cf in state[number].items():
            cf = (cf and (cf * 1e12 + WHOLE - WHOLE) / 1e12) or 0.0
            goal, is_given = None in goals or value in goals, value in given
            if is_given:
                new = value in confirmed.get(number, ())
            elif addends is not None and value == 0:
                new = bool(state[addends])
            else:
                new = relation.concluded and (evidence == number or (bool(cf) and not is_settled(relation, given)))
            if goal or new or value in texts:
                own, by_default = fact(relation, args, value, cf, is_given), value in assumed.get(number, ())
                found.append(_new(Finding, (own, self.word(cf), goal, texts.get(value, []), by_default)))
        return found


def _by_statement(advice: Iterable[tuple[int, Value, str]]) -> dict[int, dict[Value, list[str]]]:
    found: dict[int, dict[Value, list[str]]] = {}
    for number, value, text in advice:
        if text not in (texts := found.setdefault(number, {}).setdefault(value, [])):
            texts.append(text)
    return found


def fact(relation: Relation, args: Row, value: Value, cf: float, given: bool) -> Fact:
    statement = _new(Statement, (relation, (*args, value) if relation.valued else args))
    plain = value if type(value) in PLAIN else to_python(value)
    return _new(Fact, (relation.attribute.name, args, plain, cf, given, statement))
