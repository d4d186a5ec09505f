"""Rules with actions as generated code: what `cycle.py` needs to know of them, worked out once for a rulebase."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import cache, partial
from typing import Any, NamedTuple, assert_never

from expert.engine.conflict import Ranking, has_own_order
from expert.engine.propositional.advice import text_source
from expert.engine.propositional.analysis import choices
from expert.engine.propositional.generator import Generator, Part
from expert.engine.propositional.premises import FunctionWriter
from expert.engine.propositional.schedule import Block, fixed_order, stages
from expert.engine.propositional.supports import new_value
from expert.engine.propositional.terms import (
    Bid,
    State,
    UnsupportedError,
    UnusualError,
    can_hold,
    term_of,
    value_of,
)
from expert.engine.strategies import chain
from expert.engine.supports import check_computed
from expert.inputs.vocabulary import Vocabulary
from expert.model.logic import Atom, Condition, Constraint, Known, Not, Unless, is_computed, leaves, sources
from expert.model.rules import Action, Rule, Verb, wildcards
from expert.model.scope import conjuncts, steps
from expert.model.terms import Relation
from expert.values import Value


class Rests(Enum):
    """How a match rests on a term, where it is not on one statement that the rule names."""

    ON_SOME_VALUE = auto()
    PERHAPS = auto()  # as on one part of an OR


Basis = list[Value | Rests]
"""What a rule's match takes from one term. A change there may make it a new match, which fires again."""


class Readers(NamedTuple):
    """The rules with actions that read one term, by their indexes, and a function that lists those that hold."""

    rules: dict[int, Basis]
    matching: Callable[[State, State], list[Bid]]


class ActionCode:
    """The code that follows a change to a term is written when that term first changes."""

    def __init__(self, generator: Callable[[], Generator], blocks: Sequence[Block]) -> None:
        first = generator()
        program, terms = first.engine.program, first.terms
        if program.metas:
            raise UnsupportedError("meta-rules order its actions")
        self.generator, self.blocks, self.terms, self.rules = generator, blocks, terms, program.rules
        rules = [trigger.rule for trigger in program.triggers]
        self.ranking = Ranking({}, chain(first.strategy))
        # Unless it depends on the case: the rules' indexes, best first, and the place of each among those.
        by_rule = all(each.reads == "rule" for each in self.ranking.strategies[:-1])
        self.order = fixed_order(rules, (), self.ranking) if by_rule and not any(map(has_own_order, rules)) else None
        self.places = {index: place for place, index in enumerate(self.order or ())}
        self.matching = first.matching(rules)
        self.fire = {rule.index: _firing(first.writer(), rule, program.vocabulary) for rule in rules}
        self.written = list(map(first.written, blocks)) if first.engine.acts_on_memory else []
        self.relations = [relation for relation, _ in terms]
        self.dependants: dict[int, list[int]] = {}  # for each term, the blocks that read it or work it out
        self.bases: dict[int, dict[int, Basis]] = {}
        if first.engine.acts_on_memory:
            self._link({trigger.rule.index: trigger.premise for trigger in program.triggers})
        self.part, self.readers = cache(self._part), cache(self._readers)

    def _link(self, premises: dict[int, Condition]) -> None:
        numbers: dict[Relation, list[int]] = {}
        for number, relation in enumerate(self.relations):
            numbers.setdefault(relation, []).append(number)

        def read(conditions: Iterable[Condition]) -> Iterator[int]:
            for atom in (atom for condition in conditions for atom, _ in leaves(condition)):
                term = term_of(atom.relation, atom.columns)
                yield from [self.terms[term]] if term in self.terms else numbers.get(atom.relation, ())

        for place, block in enumerate(self.blocks):
            inputs = read(clause.premise for stage in stages(block) for clause in stage.clauses)
            for term in {*inputs, *self.written[place]} if self.written[place] else ():
                self.dependants.setdefault(term, []).append(place)
        for index, premise in premises.items():
            for step in steps(conjuncts(premise)):
                for term in read([step]):
                    self.bases.setdefault(term, {}).setdefault(index, []).extend(_basis(step))

    def _part(self, place: int) -> Part:
        return self.generator().part(self.blocks[place])

    def _readers(self, term: int) -> Readers:
        return Readers(self.bases[term], self.generator().matching(map(self.rules.__getitem__, self.bases[term])))


def _basis(step: Condition) -> Basis:
    """What one step of a premise adds to a match. An exception, and a term's being unknown, add nothing."""
    match step:
        case Atom(relation, columns) | Not(Atom(relation, columns)):
            value = value_of(relation, columns)
            is_named = not is_computed(value) and (isinstance(step, Atom) or not relation.valued)
            return [] if relation.role else [value if is_named else Rests.ON_SOME_VALUE]
        case Constraint() | Unless() | Known(wanted=False):
            return []
        case Known(attribute) if sum(map(can_hold, attribute.known_by)) == 1:
            return [Rests.ON_SOME_VALUE]
    return [Rests.ON_SOME_VALUE if choices(step) else Rests.PERHAPS]


def _firing(out: FunctionWriter, rule: Rule, vocabulary: Vocabulary) -> Callable[[State, State, Any, float], None]:
    """A function that carries out a rule's actions on a `cycle`, given the certainty of its premise."""
    if rule.variables:
        out.emit(out.premise(rule.premise, rule.floor).test)
    changed = False
    for action in rule.actions:
        operands = [operand for operand in (*action.operands, action.cf) if operand not in wildcards(action)]
        if changed and sources(operands):
            out.emit("cycle.conclude()")
            out.fetched.clear()
        if action.verb != Verb.PRINT and sources(operands):
            out.emit(f"if not ({out.fetch(operands)}): raise {out.constant(UnusualError)}")
        out.emit(*_action(out, rule, action, vocabulary))
        changed |= bool(action.relation)
    return out.function("T, G, cycle, premise")


def _action(out: FunctionWriter, rule: Rule, action: Action, vocabulary: Vocabulary) -> list[str]:
    match action.verb:
        case Verb.HALT:
            return ["cycle.halted = True"]
        case Verb.PRINT:
            return [f"cycle.output.append({text_source(out, action.operands)})"]
        case Verb.CALL:
            operands = "".join(f"{out.value(operand)}, " for operand in action.operands)
            return [f"cycle.calls.append(({out.constant(rule)}, {out.constant(action)}, ({operands})))"]
        case Verb.ASSERT | Verb.SET | Verb.RETRACT:
            return _change(out, rule, action, vocabulary)
        case Verb.PREFER | Verb.DEFER | Verb.STRATEGY:
            raise UnsupportedError("only a meta-rule has such an action")
    assert_never(action.verb)


def _change(out: FunctionWriter, rule: Rule, action: Action, vocabulary: Vocabulary) -> list[str]:
    assert action.relation
    relation, attribute = action.relation, action.relation.attribute
    term, value = out.constant(out.terms[term_of(relation, action.operands)]), value_of(relation, action.operands)
    lines = [f"cf = {out.value(action.cf)}"]
    if type(action.cf) is not float:
        lines.append(f"cf = {out.constant(vocabulary.certainty)}(cf)")
    if action.verb == Verb.RETRACT:
        whole = len(action.operands) < relation.width or value in wildcards(action)
        return [*lines, f"cycle.retract({term}, {'None' if whole else out.value(value)})"]
    lines += new_value(out, attribute, value)
    if relation.valued and (attribute.range or (attribute.kind and value not in attribute.options)):
        lines.append(f"{out.constant(partial(check_computed, rule, relation, span=action.span))}(x)")
    return [*lines, f"cycle.set({term}, x, cf)" if action.verb == Verb.SET else f"cycle.give({term}, x, cf * premise)"]
