"""Every question whose answer could still change some goals. A consultation asks only the first of them."""

from collections.abc import Iterable, Sequence

from expert.engine.backward.chaining import BackwardChainer
from expert.engine.backward.questions import Inquiry
from expert.engine.backward.subgoals import questions_in
from expert.engine.case import Case
from expert.inputs.questions import Question
from expert.model.logic import Atom
from expert.model.rules import Trigger


def open_questions(
    case: Case, goals: Sequence[Atom], triggers: Iterable[Trigger] = (), asked: Inquiry | None = None
) -> list[Question]:
    """The open questions, in the order in which they would be asked.

    `case` must have its facts, and must not have been run. `asked` is the record of a consultation. Its answered
    questions are left out, even where the answer was "don't know".
    """
    inquiry = Inquiry(case, thorough=True)
    if asked:
        inquiry.supplied, inquiry.answered = asked.supplied, asked.answered
    return questions_in(BackwardChainer(case, inquiry).needs(goals, triggers))
