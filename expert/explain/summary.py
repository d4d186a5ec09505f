"""A conclusion in a few plain sentences, with labels and percentages, for the person whom the rulebase advises."""

from collections.abc import Iterator, Sequence

from expert.engine.case import Case
from expert.engine.provenance.justifications import Evaluation
from expert.explain import premises, wording
from expert.explain.causes import Cause, Causes
from expert.explain.headlines import probability_of
from expert.explain.nearest import nearest
from expert.model.logic import Atom, Binding, Condition, Constraint, Unless, leaves, unify, variables
from expert.model.terms import Statement
from expert.uncertainty.certainty import CONTRADICTED, TINY

_MOST_LISTED = 8
_MOST_FOLLOWED = 3


def summary(case: Case, condition: Condition) -> list[str]:
    """How sure a statement is and what speaks for and against it; or, if nothing does, what it would need."""
    reading = case.justifier.read(condition, {}, 0.0)
    writer = _Writer(case)
    if not isinstance(condition, Atom):
        label = wording.condition_label(writer.presenter, condition, reading.binding)
        return [writer.verdict(label, reading.cf), *writer.reasons([Cause(None, reading.cf, list(reading.facts()))])]
    return list(writer.sentences(condition.statement(reading.binding)))


class _Writer:
    def __init__(self, case: Case) -> None:
        self.case, self.memory, self.causes = case, case.memory, Causes(case.justifier)
        self.presenter = case.engine.program.presenter
        self.language, self.gettext = self.presenter.language, self.presenter.language.gettext

    def sentences(self, statement: Statement) -> Iterator[str]:
        label, ground = self.presenter.statement(statement), None not in statement.row
        cf, causes = (self.memory.cf(*statement), self.causes.of(statement)) if ground else (0.0, [])
        if ground and (probability := probability_of(self.case, statement)) is not None:
            percent = self.language.percent(probability)
            yield self.gettext("The probability of “%(statement)s” is %(percent)s.", statement=label, percent=percent)
            if evidence := self._listing(causes):
                yield self.gettext("This takes account of %(facts)s.", facts=evidence)
        elif cf > TINY and not causes:
            yield self._unsupported(statement, label)
        else:
            yield self.verdict(label, cf, balanced=bool(causes))
            yield from self.reasons(causes)
            yield from self._steps_below(causes) if cf > TINY else self._lacking(statement, causes)

    def verdict(self, label: str, cf: float, balanced: bool = False) -> str:
        gettext, values = self.gettext, {"statement": label, "percent": self.language.percent(abs(cf))}
        if cf is CONTRADICTED:
            return gettext("The answers both prove “%(statement)s” and rule it out.", **values)
        if abs(cf) <= TINY and balanced:
            return gettext("The evidence for and against “%(statement)s” cancels out.", **values)
        if abs(cf) <= TINY:
            return gettext("The answers do not show “%(statement)s”.", **values)
        if abs(cf) == 1:
            return (
                gettext("“%(statement)s” is certain.", **values)
                if cf > 0
                else gettext("“%(statement)s” is ruled out.", **values)
            )
        if cf > 0:
            return gettext("“%(statement)s” is %(percent)s certain.", **values)
        return gettext("The answers speak against “%(statement)s”, with %(percent)s certainty.", **values)

    def _unsupported(self, statement: Statement, label: str) -> str:
        if statement.row in self.case.asserted.get(statement.relation, ()):
            return self.gettext("“%(statement)s” was set by the action of a rule.", statement=label)
        if self.memory.given(*statement):
            return self.gettext("“%(statement)s” was given.", statement=label)
        return self.gettext("“%(statement)s” is assumed, since nothing else applies.", statement=label)

    def reasons(self, causes: Sequence[Cause]) -> Iterator[str]:
        if facts := self._listing([cause for cause in causes if cause.strength > 0]):
            yield self.gettext("In favour: %(facts)s.", facts=facts)
        if facts := self._listing([cause for cause in causes if cause.strength < 0]):
            yield self.gettext("Against: %(facts)s.", facts=facts)
        because = dict.fromkeys(cause.rule.because for cause in causes if cause.rule and cause.rule.because)
        yield from list(because)[:_MOST_FOLLOWED]

    def _steps_below(self, causes: Sequence[Cause]) -> Iterator[str]:
        """A sentence for each of the first few reasons that is itself a conclusion."""
        read = dict.fromkeys(each for cause in causes for each in cause.statements if each.relation.concluded)
        for statement in list(read)[:_MOST_FOLLOWED]:
            cf = self.memory.cf(*statement)
            if facts := self._listing([cause for cause in self.causes.of(statement) if cause.strength * cf > 0]):
                label = self.presenter.statement(statement, denied=cf < 0)
                yield self.gettext("“%(statement)s” follows from %(facts)s.", statement=label, facts=facts)

    def _lacking(self, statement: Statement, causes: Sequence[Cause]) -> Iterator[str]:
        """The failed conditions of the rule that came nearest."""
        reader, fired = self.case.justifier, {cause.rule for cause in causes}
        clauses = [c for c in reader.engine.order.clauses(*statement) if c.rule and c.rule not in fired]
        supporting = [c for c in clauses if not isinstance(c.conclusion.cf, float) or c.conclusion.cf > 0]
        for clause in nearest(reader, supporting, statement, 1):
            binding = unify(clause.conclusion.columns, statement.row) or {}
            parts = premises.as_written(reader.engine, clause.premise)
            closed = [part for part in parts if all(var.internal or var in binding for var in variables(part))]
            readings = [reader.read(part, binding, 0.0) for part in closed]
            failed = [each for each in readings if each.cf <= TINY and not wording.is_winner_test(each)]
            needs = [self._need(each.condition, each.binding) + self._present_values(each) for each in failed]
            if needs and len(supporting) > 1:
                yield self.gettext("The nearest rule would need: %(facts)s.", facts=self._joined(needs))
            elif needs:
                yield self.gettext("It would need: %(facts)s.", facts=self._joined(needs))

    def _need(self, condition: Condition, binding: Binding) -> str:
        if isinstance(condition, Unless):
            return self.gettext(
                "not %(term)s", term=wording.condition_label(self.presenter, condition.exception, binding)
            )
        if isinstance(condition, Constraint) and not condition.operators:
            return self._joined([self.presenter.term(atom.statement(binding)) for atom, _ in leaves(condition)])
        return wording.date_bound(self.case.justifier, condition, binding) or wording.condition_label(
            self.presenter, condition, binding
        )

    def _present_values(self, reading: Evaluation) -> str:
        """What the terms of a failed comparison are now, in brackets."""
        is_test = isinstance(reading.condition, Constraint) and bool(reading.condition.operators)
        facts = dict.fromkeys(each for each in reading.mentions() if is_test and not each.relation.role)
        return f" ({', '.join(map(self.presenter.statement, facts))})" if facts else ""

    def _listing(self, causes: Sequence[Cause]) -> str:
        statements = dict.fromkeys(each for cause in causes for each in cause.statements)
        return self._joined([self._fact(each) for each in statements])

    def _joined(self, items: Sequence[str]) -> str:
        if len(items) > _MOST_LISTED + 1:
            rest = len(items) - _MOST_LISTED
            items = [*items[:_MOST_LISTED], self.gettext("%(count)s more", count=rest)]
        return self.language.listing(items) if items else ""

    def _fact(self, statement: Statement) -> str:
        cf = self.memory.cf(*statement)
        text = self.presenter.statement(statement, denied=cf < 0)
        return text if abs(cf) == 1 else f"{text} ({self.language.percent(abs(cf))})"
