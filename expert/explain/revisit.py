"""The answers of a consultation that a visitor should look at again, when a goal is open, denied or contradicted."""

from collections.abc import Sequence
from copy import copy

from expert.engine.backward.questions import Inquiry
from expert.engine.case import Case
from expert.explain.causes import Causes
from expert.explain.influences import influences
from expert.explain.open_questions import open_questions
from expert.inputs.questions import Answer
from expert.model.logic import Atom, Condition, leaves
from expert.model.rules import Trigger
from expert.model.terms import Statement, meet


def behind(case: Case, condition: Condition, answers: Sequence[Answer]) -> list[Answer]:
    """The answers that a condition's supports rest on, for or against.

    If it has no supports, these are the answers that stop its rules.
    """
    patterns = [atom.statement({}) for atom, _ in leaves(condition)]
    stored = [Statement(each.relation, row) for each in patterns for row in case.memory.select(*each)]
    read = (
        Causes(case.justifier).below(stored)
        if stored
        else {each.statement for each in influences(case.justifier, condition)}
    )
    return [answer for answer in answers if any(_is_about(answer, each) for each in read)]


def _is_about(answer: Answer, statement: Statement) -> bool:
    asked = answer.question.statement
    return asked.relation is statement.relation.evidence and meet(asked.row, statement.row) is not None


def unsettled(
    case: Case, goals: Sequence[Atom], triggers: Sequence[Trigger], asked: Inquiry, answers: Sequence[Answer]
) -> list[Answer]:
    """The "don't know" answers whose questions could still change some goals, in a case that has not been run."""
    unknown = {answer.question.statement: answer for answer in answers if not answer.known}
    forgetful = copy(asked)
    forgetful.answered = {key: names for key, names in asked.answered.items() if key not in unknown}
    wanted = {question.statement for question in open_questions(case, goals, triggers, forgetful)} if unknown else set()
    return [answer for statement, answer in unknown.items() if statement in wanted]
