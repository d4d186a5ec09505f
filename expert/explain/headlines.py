"""Conclusions as people read them: with labels, in the rulebase's language, and a network's with its probability."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from expert.engine.case import Case
from expert.explain.findings import AdviceText, Fact, Finding, advice_for
from expert.model.terms import Statement
from expert.uncertainty.certainty import CONTRADICTED
from expert.values import numeral, show


class Headline(NamedTuple):
    """A `Finding` for display. If it is `denied`, its label and word are those of the denial: `not flu`, `probably`."""

    fact: Fact
    goal: bool
    assumed: bool
    label: str
    subject: str  # what is affirmed or denied, in short: the value, or the term of a yes/no statement
    word: str
    probability: float | None  # only a network's conclusion has one, and it is never headlined as denied
    advice_parts: list[AdviceText]

    @property
    def cf(self) -> float:
        return self.fact.cf

    @property
    def denied(self) -> bool:
        return self.cf < 0 and self.probability is None

    @property
    def advice(self) -> list[str]:
        return ["".join(text for text, _ in parts) for parts in self.advice_parts]


def all_certain(conclusions: Iterable[Finding | Headline]) -> bool:
    """Whether nothing is in doubt, as in a policy, so that bars and certainty words would say nothing."""
    return all(abs(each.cf) == 1 for each in conclusions)


def headlines(case: Case, findings: Sequence[Finding]) -> list[Headline]:
    """Some of the conclusions of a case, as `Result.conclusions` gives them, ready to be shown."""
    presenter = case.engine.program.presenter
    advice = advice_for(case) if any(finding.advice for finding in findings) else {}

    def filled(text: str, subject: Statement) -> str:
        if subject.relation.valued and text == show(subject.value):
            return presenter.value(subject.value, subject.attribute)
        return presenter.label(text) if numeral(text) is None else presenter.language.number(text)

    found = []
    for finding in findings:
        statement, probability = finding.fact.statement, probability_of(case, finding.fact.statement)
        denied = finding.cf < 0 and probability is None
        word = presenter.word(abs(finding.cf) if denied else finding.cf)
        if not finding.cf and case.memory.cf(*statement) is CONTRADICTED:
            word = presenter.language.gettext("contradicted")
        texts = [
            [(filled(text, statement) if is_value else text, is_value) for text, is_value in parts]
            for parts in advice.get(statement, ())
        ]
        subject = (
            presenter.value(statement.value, statement.attribute)
            if statement.relation.valued
            else presenter.term(statement)
        )
        label = presenter.statement(statement, denied)
        found.append(Headline(finding.fact, finding.goal, finding.assumed, label, subject, word, probability, texts))
    return found


def probability_of(case: Case, statement: Statement) -> float | None:
    """The posterior probability of a statement about a network's variable; None for any other statement."""
    networks = case.engine.program.networks
    if not networks:
        return None
    from expert.probability import evidence  # it brings in NumPy

    return evidence.probability_of(networks.schemes, case.memory, statement)
