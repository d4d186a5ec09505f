"""REQUIRED inputs: a case without one is an error.

An input with arguments is required for each individual about which a consultation would have to ask it. Finding those
takes a pursuit of all the goals. A session is spared that while every individual that could be asked about has a value.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from expert.engine.backward.chaining import BackwardChainer
from expert.engine.backward.questions import Inquiry
from expert.engine.backward.subgoals import questions_in
from expert.engine.memory import Memory
from expert.engine.reasoner import Reasoner
from expert.model.diagnostics import InputError, listing
from expert.model.graphs import reach
from expert.model.logic import (
    Aggregate,
    And,
    Atom,
    Condition,
    Constraint,
    Lookup,
    Var,
    children,
    is_computed,
    leaves,
    sources,
)
from expert.model.terms import Attribute, Relation, Row
from expert.program.program import Program
from expert.values import Value

_MOST_NAMED = 10
_Column = tuple[Relation, int]


def check_required(case: Reasoner, goals: Sequence[Atom]) -> None:
    """Raise InputError, naming the terms that the case lacks."""
    required = case.engine.required
    lacking = {a.name: a for a in required if not a.arity and not _is_given(case, a)}
    if with_arguments := [attribute for attribute in required if attribute.arity]:
        inquiry = Inquiry(case, thorough=True, only=with_arguments)
        if not all(_is_given_for_all(case, attribute, goals, inquiry) for attribute in with_arguments):
            asked = questions_in(BackwardChainer(case, inquiry).needs(goals, case.engine.program.triggers))
            lacking |= {question.term: question.attribute for question in asked if None not in question.args}
    if lacking:
        names = listing(list(lacking), _MOST_NAMED)
        message = f"{names} {'are' if len(lacking) > 1 else 'is'} required, and not given"
        raise InputError(message, next(iter(lacking.values())).span, "Add what is missing to the facts.")


def _is_given(case: Reasoner, attribute: Attribute) -> bool:
    relations = attribute.plain.evidence, attribute.valued.evidence
    return any(cf > 0 or (cf and not r.valued) for r in relations for cf in case.memory.given(r, r.term(())).values())


def _is_given_for_all(case: Reasoner, attribute: Attribute, goals: Sequence[Atom], inquiry: Inquiry) -> bool:
    """Whether an input is known for every individual in its domain. False also if there is no quick way to tell."""
    domain = case.engine.memo(_Domain.of, (attribute, *goals), attribute, case.engine.program, goals)
    if not domain or not case.forward.live:
        return False
    memory = case.memory
    if domain not in memory.views:
        unchecked = _Unchecked(domain)
        for relation in domain.places:
            unchecked.note(relation, memory.tables[relation])
        memory.open_view(domain, unchecked, domain.places)
    individuals = memory.views[domain].individuals
    while individuals:
        individual, _ = individuals.popitem()
        lacks = any(inquiry.question(relation, relation.term((individual,))) for relation in attribute.relations)
        if lacks and domain.holds(memory, individual):
            individuals[individual] = None
            return False
    return True


class _Domain:
    """Where an input's argument can get its values: the columns that variables link to it, and their constants."""

    def __init__(self, columns: Iterable[_Column], constants: Iterable[Value]) -> None:
        self.places: dict[Relation, list[int]] = {}
        for relation, place in columns:
            self.places.setdefault(relation, []).append(place)
        self.constants = dict.fromkeys(constants)

    @staticmethod
    def of(attribute: Attribute, program: Program, goals: Sequence[Atom]) -> "_Domain | None":
        """None if the argument may be computed, or the input is more than a term with one argument and one question."""
        if attribute.arity > 1 or attribute.wording.keys() - {None} or any(r.concluded for r in attribute.relations):
            return None
        links: dict[object, list[object]] = defaultdict(list)  # between columns and each rule's variables
        constants: dict[object, list[Value]] = defaultdict(list)
        columns: dict[_Column, None] = {(relation, 0): None for relation in attribute.relations}
        start, computed = list[object](columns), set[object]()
        for scope, condition in enumerate(_scopes(program, goals)):
            computed.update((scope, var) for var in _computed(condition))
            for atom, _ in leaves(condition):
                for place, entry in enumerate(atom.columns):
                    columns[column := (atom.relation, place)] = None
                    if isinstance(entry, Var):
                        links[column].append((scope, entry))
                        links[scope, entry].append(column)
                    elif is_computed(entry):
                        computed.add(column)
                    else:
                        constants[column].append(entry)
        linked = reach(start, links.__getitem__)
        if not computed.isdisjoint(linked):
            return None
        return _Domain(filter(linked.__contains__, columns), (value for node in linked for value in constants[node]))

    def holds(self, memory: Memory, individual: Value) -> bool:
        return individual in self.constants or any(
            memory.select(relation, tuple([individual if k == place else None for k in range(relation.width)]))
            for relation, places in self.places.items()
            for place in places
        )


class _Unchecked:
    """The individuals of one case that have been in a changed statement since they were last found to have a value."""

    shared = False

    def __init__(self, domain: _Domain) -> None:
        self.places, self.individuals = domain.places, dict(domain.constants)

    def note(self, relation: Relation, rows: Collection[Row]) -> None:
        self.individuals.update({row[place]: None for place in self.places[relation] for row in rows})


def _scopes(program: Program, goals: Sequence[Atom]) -> Iterator[Condition]:
    """Each rule, goal and piece of advice, as one condition that holds all its patterns."""
    yield from goals
    for clause in program.clauses:
        yield And((clause.premise, Atom(clause.conclusion.relation, clause.conclusion.columns)))  # type: ignore[arg-type]
    for rule, premise, _ in program.triggers:
        yield And((premise, *(source for action in rule.actions for source in sources((*action.operands, action.cf)))))
    for condition, text, _ in program.advice:
        yield And((condition, *sources(text)))


def _computed(condition: Condition) -> Iterator[object]:
    """At least the variables that get their values from anything but a statement."""
    if isinstance(condition, Constraint) and "=" in condition.operators:
        yield from (operand for operand in condition.operands if isinstance(operand, Var))
    elif isinstance(condition, Lookup) and isinstance(condition.value, Var):
        yield condition.value
    elif isinstance(condition, Aggregate):
        yield condition.result
    for child in children(condition):
        yield from _computed(child)
