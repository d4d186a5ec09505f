"""A result, arranged in the lists that its page shows."""

import zlib
from collections.abc import Collection, Sequence
from typing import NamedTuple

from expert.api.consultation import Consultation
from expert.explain.explanation import Explanation
from expert.explain.headlines import Headline, all_certain, headlines
from expert.explain.remedies import Remedy
from expert.explain.subjects import spelled_out
from expert.inputs.questions import Answer
from expert.language.writing import write_statement
from expert.model.diagnostics import InputError
from expert.model.terms import Statement
from expert.web.messages import Refusal
from expert.web.page.history import Screen, screens
from expert.web.site import Site

MOST_LISTED = 200
"""Entries in one list."""
PROVED_AT_ONCE = 8
"""Conclusions whose proofs come with the page. The others take a request each."""
MOST_OPENED = 20
"""Further explanations that can be open together."""


class Account(NamedTuple):
    """An explanation in the order in which a visitor reads it."""

    remedies: list[Remedy] | None  # None if the statement is believed
    summary: list[str]
    working: Explanation


class Item(NamedTuple):
    """A conclusion, or a goal's statement that was not concluded."""

    label: str
    statement: str  # as rule text
    picture: str
    finding: Headline | None
    account: Account | None  # if it has been asked for, or comes with the page

    @property
    def anchor(self) -> str:
        return f"s{zlib.crc32(self.statement.encode(errors='replace')):x}"


class Shortlist(NamedTuple):
    shown: list[Item]
    more: int


class Report:
    """`opened` names the parts that are unfolded, and `asked` is a statement that the visitor has typed."""

    def __init__(self, site: Site, consultation: Consultation, opened: Collection[str], asked: str) -> None:
        self._site, self._consultation, self.result = site, consultation, consultation.result
        self._opened = [name.removeprefix("how:") for name in opened if name.startswith("how:")][-MOST_OPENED:]
        everything = headlines(self.result.case, self.result.conclusions)
        findings = [each for each in everything if each.cf or each.probability is not None]  # the rest are open
        findings = [each._replace(goal=False) if _is_fuzzy_set(each) else each for each in findings]
        goals = [each for each in findings if each.goal]
        self.finished = consultation.question is None
        self.certain = all_certain(each for each in findings if each.probability is None)
        self.reached = any(not each.denied for each in goals)
        self.contradictions = self.result.contradictions
        self.goals = self._concluded(goals, PROVED_AT_ONCE)
        self.others = self._concluded([each for each in findings if not (each.goal or each.assumed)], 0)
        self.assumed = self._concluded([each for each in findings if each.assumed and not each.goal], 0)
        self.missed = self._missed(findings)
        self.unsettled = self._screens(consultation.unsettled())
        self.to_revisit = self._to_revisit([] if self.reached else goals)
        self.asked, self.answer = asked.strip(), None
        self.problem: Refusal | None = None
        try:
            self.answer = self._account(spelled_out(consultation.program, self.asked)) if self.asked else None
        except InputError as error:
            self.problem = site.refusal(error)

    def _concluded(self, findings: Sequence[Headline], proved: int) -> Shortlist:
        shown = findings[:MOST_LISTED]
        items = [self._item(each.fact.statement, each, place < proved) for place, each in enumerate(shown)]
        return Shortlist(items, len(findings) - len(items))

    def _missed(self, findings: Sequence[Headline]) -> Shortlist:
        reached = {each.fact.statement for each in findings}
        reached |= {Statement(each.relation, each.relation.term(each.args)) for each in reached}
        missed = [
            each
            for each in self._site.outcomes
            if each not in reached and (None not in each.args or not self.result.cf(_written(each)))
        ]
        return Shortlist([self._item(each, None, False) for each in missed[:MOST_LISTED]], len(missed[MOST_LISTED:]))

    def _item(self, statement: Statement, finding: Headline | None, at_once: bool) -> Item:
        text, site = _written(statement), self._site
        stands = finding is not None and not finding.denied
        explained = text in self._opened or (at_once and stands)  # the search for a remedy waits to be asked for
        picture = site.pictures.address(statement.value, statement.attribute.name) if stands else ""
        label = finding.label if finding else site.presenter.statement(statement)
        return Item(label, text, picture, finding, self._account(text, stands) if explained else None)

    def _account(self, statement: str, stands: bool = False) -> Account:
        result = self.result
        if stands or result.cf(statement) > 0:
            return Account(None, result.summary(statement), result.how(statement))
        remedies = self._consultation.fewest_changes(statement).found
        return Account(remedies, result.summary(statement), result.why_not(statement))

    def _to_revisit(self, denied: Sequence[Headline]) -> list[Screen]:
        """The answers behind a contradiction, and behind the denial of a goal where no goal was reached."""
        statements = [each for contradiction in self.contradictions for each in contradiction.statements]
        statements += [each.fact.statement for each in denied]
        behind = [self._consultation.behind(_written(each)) for each in statements[:PROVED_AT_ONCE]]
        return self._screens([answer for answers in behind for answer in answers if answer.known])

    def _screens(self, answers: Sequence[Answer]) -> list[Screen]:
        keys = {answer.question.key for answer in answers}
        return screens(self._site, [each for each in self._consultation.answers if each.question.key in keys])


def _is_fuzzy_set(finding: Headline) -> bool:
    """Such as `tip is low`: a step on the way to the number that is the answer."""
    statement = finding.fact.statement
    return statement.relation is statement.attribute.sets


def _written(statement: Statement) -> str:
    return write_statement(statement) + " is ?_" * (statement.value is None)
