"""REQUIRED inputs: a case without one is an error."""

from collections.abc import Sequence

from expert.engine.backward.chaining import BackwardChainer
from expert.engine.backward.questions import Inquiry
from expert.engine.backward.subgoals import questions_in
from expert.engine.reasoner import Reasoner
from expert.model.diagnostics import InputError, listing
from expert.model.logic import Atom
from expert.model.terms import Attribute

_MOST_NAMED = 10


def check_required(case: Reasoner, goals: Sequence[Atom]) -> None:
    """An input with arguments is required for each individual about which a consultation would have to ask it."""
    required = case.engine.required
    lacking = {a.name: a for a in required if not a.arity and not _is_given(case, a)}
    if any(attribute.arity for attribute in required):
        inquiry = Inquiry(case, thorough=True, only=[attribute for attribute in required if attribute.arity])
        asked = questions_in(BackwardChainer(case, inquiry).needs(goals, case.engine.program.triggers))
        lacking |= {question.term: question.attribute for question in asked if None not in question.args}
    if lacking:
        names = listing(list(lacking), _MOST_NAMED)
        message = f"{names} {'are' if len(lacking) > 1 else 'is'} required, and not given"
        raise InputError(message, next(iter(lacking.values())).span, "Add what is missing to the facts.")


def _is_given(case: Reasoner, attribute: Attribute) -> bool:
    relations = attribute.plain.evidence, attribute.valued.evidence
    return any(cf > 0 or (cf and not r.valued) for r in relations for cf in case.memory.given(r, r.term(())).values())
