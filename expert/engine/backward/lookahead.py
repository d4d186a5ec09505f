"""Looking ahead at actions: they may answer a question, or make one matter, as when rules move through phases."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice

from expert.engine.backward.chaining import BackwardChainer
from expert.engine.backward.questions import Inquiry
from expert.engine.backward.subgoals import OpenGoal
from expert.engine.case import Case
from expert.inputs.questions import Question
from expert.model.diagnostics import ExpertError
from expert.model.logic import leaves, sources
from expert.model.rules import Trigger, Verb
from expert.model.terms import Attribute, Given
from expert.program.program import Program

MOST_REHEARSED = 1000
"""How many firings are watched for further questions."""


def next_needs(case: Case, chainer: BackwardChainer, inquiry: Inquiry, answers: Sequence[Given]) -> list[OpenGoal]:
    """What a consultation waits on. A term that an action will give is not asked for, as its answer would be lost."""
    program = case.engine.program
    while needs := chainer.needs(case.goals, program.triggers):
        setters = case.engine.memo(_setters, None, program)
        needs = _setters_first(needs, chainer, setters)
        question = needs[0].path()[-1].question
        if question.attribute not in setters or not _will_be_given(case.again(answers), question):
            return needs
        inquiry.answered[question.statement] = ()
        chainer.forget(question.relation, question.relation.term(question.args))
    return rehearse(case, inquiry, answers)


def _setters(program: Program) -> dict[Attribute, list[Trigger]]:
    """For each attribute, the rules whose actions overwrite it. One that such a rule reads is a real input."""
    found: dict[Attribute, list[Trigger]] = {}
    inputs: set[Attribute] = set()
    for trigger in program.triggers:
        actions = trigger.rule.actions
        conditions = [trigger.premise, *(source for a in actions for source in sources((*a.operands, a.cf)))]
        read = {atom.relation.attribute for condition in conditions for atom, _ in leaves(condition)}
        for verb, relation, *_ in actions:
            if relation and verb != Verb.RETRACT:
                attribute = relation.attribute
                if attribute in read or attribute.required:
                    inputs.add(attribute)
                elif verb == Verb.SET or not relation.valued or attribute.single or attribute.numeric:
                    found.setdefault(attribute, []).append(trigger)
    return {attribute: triggers for attribute, triggers in found.items() if attribute not in inputs}


def _setters_first(
    needs: list[OpenGoal], chainer: BackwardChainer, setters: Mapping[Attribute, Sequence[Trigger]]
) -> list[OpenGoal]:
    """Before a question, those that decide whether an action will answer it."""
    seen: set[Attribute] = set()
    while (attribute := needs[0].path()[-1].question.attribute) in setters and attribute not in seen:
        seen.add(attribute)
        needs = next(filter(None, map(chainer.for_actions, setters[attribute])), needs)
    return needs


def _will_be_given(copy: Case, question: Question) -> bool:
    term = question.relation.term(question.args)
    with suppress(ExpertError):  # the real run will report it
        copy.start()
        for _ in islice(iter(copy.step, None), MOST_REHEARSED):
            asserted = copy.asserted.get(question.relation, ())
            if None not in question.args and any(row in asserted for row in copy.memory.given(question.relation, term)):
                return True
    return False


def rehearse(case: Case, inquiry: Inquiry, answers: Sequence[Given]) -> list[OpenGoal]:
    """Fire the actions on a copy of the case, with no effect outside it, until one makes a question matter."""
    program = case.engine.program
    if not case.engine.acts_on_memory:
        return []
    if inquiry.is_exhausted():
        return []
    copy = case.again(answers)
    later, read = Inquiry(copy), case.engine.memo(_attributes_read, None, program)
    later.supplied, later.answered = inquiry.supplied, inquiry.answered
    with suppress(ExpertError):  # the real run will report it
        copy.start()
        for rule in islice(iter(copy.step, None), MOST_REHEARSED):
            changed = {action.relation.attribute for action in rule.actions if action.relation}
            later.askable |= {relation: False for attribute in changed for relation in attribute.relations}
            if not changed.isdisjoint(read) and (
                needs := BackwardChainer(copy, later).needs(copy.goals, () if copy.halted else program.triggers)
            ):
                return needs
    return []


def _attributes_read(program: Program) -> set[Attribute]:
    """A change to any other attribute cannot make a question matter."""
    texts = [
        *(advice.text for advice in program.advice),
        *((*a.operands, a.cf) for r in program.rules for a in r.actions),
    ]
    conditions = [
        *(clause.premise for clause in program.clauses),
        *(trigger.premise for trigger in program.triggers),
        *(advice.condition for advice in program.advice),
        *(source for expressions in texts for source in sources(expressions)),
    ]
    return {atom.relation.attribute for condition in conditions for atom, _ in leaves(condition)}
