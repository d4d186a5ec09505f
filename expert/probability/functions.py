"""What rules read of a network: the change of belief in a variable, P(...) and EXPECTED(...)."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from expert import bayes
from expert.bayes.formulas import mentions
from expert.language import syntax
from expert.language.printer import write
from expert.language.syntax import (
    Application,
    Expr,
    bare,
)
from expert.model.logic import Atom, Column, Facts, Function, Working, open_atom
from expert.model.terms import Row, Statement, meet, show_term
from expert.probability.columns import ColumnFacts, Columns, Entries
from expert.probability.evidence import Observed, Situation, belief
from expert.probability.formulas import Formulas, halves, name_of
from expert.probability.grounding import Scheme
from expert.probability.variables import Chance, Term
from expert.probability.working import account, short
from expert.uncertainty.certainty import CERTAIN, TINY
from expert.values import Value, approximate, show

RANKING_SAMPLES = 20_000
"""How many samples put the questions in order, where that cannot be done exactly."""


class NetworkFunction(Function):
    """A function of all the evidence for one network."""

    chooses_questions = True
    scheme: Scheme

    def reads(self, args: tuple[Column, ...]) -> Sequence[Atom]:
        return self.scheme.reads

    def _questions(
        self, facts: Facts, terms: Sequence[Term], question: "StatisticQuery | None" = None
    ) -> list[Statement]:
        """What to ask: unknown links such as `advisor(Jones)`, then the variables with an ASK, by information gain."""
        observed, key = Situation.of(self.scheme, facts).about(terms), (self, *terms, question and question[:2])
        if key not in observed.questions:
            links = [link for term in (*terms, *observed.findings) for link in observed.ground.missing.get(term, ())]
            with observed.blaming():
                telling = list(_by_information(observed, terms, question))
            observed.questions[key] = links + [statement for term in telling for statement in _askable(term)]
        return observed.questions[key]


def _by_information(observed: Observed, terms: Sequence[Term], question: "StatisticQuery | None") -> Iterator[Term]:
    """The askable variables, by information gain. Those that inform only once others are known come last."""
    subject, given = question[:2] if question else (None, None)
    names = [term.name for term in terms] if subject is None else [mention.variable for mention in mentions(subject)]
    targets = subject if isinstance(subject, bayes.Formula) else names
    asked = {term.name: term for term in (*observed.ground.known, *terms) if term.chance.attribute.wording}
    options = bayes.Options(samples=RANKING_SAMPLES)
    while asked and (found := observed.network.informative(targets, observed.evidence, asked, given=given, **options)):
        yield from map(asked.pop, found)
    yield from (term for term in terms if term.name in asked and term.name not in names)  # it could deny the condition


def _askable(term: Term) -> list[Statement]:
    return [term.statement(value) for value in term.chance.attribute.wording]


class Belief(NetworkFunction):
    """The certainty of each of a variable's values: how far the evidence has changed belief in it."""

    def __init__(self, scheme: Scheme, chance: Chance, is_stored: bool) -> None:
        self.scheme, self.chance, self.name = scheme, chance, f"the network {scheme.name}"
        self.is_stored = is_stored  # forward chaining keeps its `terms`, so backward chaining must know no others

    def terms(self, facts: Facts, arity: int) -> Iterable[Row]:
        if not arity:
            return [()]
        return [term.args for term in Situation.of(self.scheme, facts).terms if term.chance is self.chance]

    def __call__(self, facts: Facts, args: Row) -> Mapping[Value, float]:
        term, situation = Term(self.chance, args), Situation.of(self.scheme, facts)
        if not situation.findings or not (term in situation.terms if self.is_stored else self.scheme.definition(term)):
            return {}
        return self.of(situation, term)

    def of(self, situation: Situation, term: Term) -> dict[Value, float]:
        observed = situation.about([term])
        with observed.blaming():
            posterior, prior = observed.posteriors[term.name], observed.ground.priors[term.name]
        stated, found = observed.findings.get(term, {}), {}
        for value, state in self.chance.states.items():
            cf = stated.get(value, 0.0)
            if abs(cf) < CERTAIN or observed.evidence[term.name] is None:
                cf = belief(prior[state], posterior[state])
            found[value] = 0.0 if abs(cf) < TINY else round(cf) + 0.0 if abs(cf) > CERTAIN else cf
        return found

    def columns(self, facts: ColumnFacts, args: Row) -> Entries | None:
        columns = Columns.of(self.scheme, facts)
        return columns.beliefs(Term(self.chance, args)) if columns else None

    def questions(self, facts: Facts, args: Row) -> Sequence[Statement]:
        every = [args] if None not in args else [a for a in self.terms(facts, len(args)) if meet(a, args) is not None]
        terms = [term for each in every if self.scheme.definition(term := Term(self.chance, each))]
        return self._questions(facts, terms) if terms else ()

    def show(self, args: Row) -> str:
        return self.name

    def working(self, facts: Facts, args: Row, value: Value) -> list[Working]:
        term = Term(self.chance, args)
        if None in args or value not in self.chance.states or not self.scheme.definition(term):
            return []
        observed, state = Situation.of(self.scheme, facts).about([term]), self.chance.states[value]
        if observed.is_settled(term):
            return [
                Working("", None, term.statement(v))
                for v, cf in observed.findings[term].items()
                if cf > 0 or v == value
            ]
        return account(observed, lambda each: each.chance(term.name, state), is_belief=True)


class Measurement(Function):
    """A continuous variable as a plain condition reads it: the number that it was given, or that rules concluded."""

    def __init__(self, chance: Chance) -> None:
        self.name, self.evidence = chance.name, chance.evidence

    def reads(self, args: tuple[Column, ...]) -> Sequence[Atom]:
        return [open_atom(self.evidence, args)]

    def __call__(self, facts: Facts, args: Row) -> Mapping[Value, float]:
        return {row[-1]: cf for row, cf in facts.select(self.evidence, (*args, None)).items()}

    def columns(self, facts: ColumnFacts, args: Row) -> Entries:
        return [(row[-1], cf) for row, cf in facts.select(self.evidence, (*args, None))]

    def show(self, args: Row) -> str:
        return show_term(self.name, args)

    def working(self, facts: Facts, args: Row, value: Value) -> list[Working]:
        return [Working("", None, Statement(self.evidence, row)) for row in facts.select(self.evidence, (*args, value))]


class StatisticQuery(NamedTuple):
    """A probability or an expectation of particular variables."""

    subject: bayes.Formula | bayes.Expression
    given: bayes.Formula | None
    terms: list[Term]

    @classmethod
    def read(cls, node: Application, formulas: Formulas) -> "StatisticQuery":
        subject, given = halves(node)
        is_formula = name_of(node) == "p" or isinstance(bare(subject), _FORMULAS)
        read = formulas.formula(subject) if is_formula else formulas.number(subject)
        return cls(read, formulas.formula(given) if given else None, list(formulas.terms))

    def put(self, observed: Observed, options: bayes.Options | None = None) -> bayes.Estimate:
        network, subject = observed.network, self.subject
        if isinstance(subject, bayes.Is) and self.given is None and not options:
            variable = network.variable(subject.variable)
            return observed.chance(variable.name, variable.states[variable.position(subject.state, subject.span)])
        if isinstance(subject, bayes.Formula):
            return network.probability(subject, self.given, observed.evidence, **options or {})
        return network.expectation(subject, self.given, observed.evidence, **options or {})


_FORMULAS = syntax.Conjunction | syntax.Disjunction | syntax.Negation | syntax.Equation | syntax.Comparison


class Statistic(NetworkFunction):
    """P(...) or EXPECTED(...). Its arguments fill the `holes`: the parts that come from the rule around it."""

    from_arithmetic = True

    def __init__(
        self,
        scheme: Scheme,
        node: Expr,
        holes: Sequence[Expr],
        read: Callable[[Row], StatisticQuery],
        wanted: Sequence[tuple[Chance, tuple[Column, ...]]],
    ) -> None:
        self.scheme, self.node, self.holes, self.read = scheme, node, holes, read
        self.wanted = wanted  # its terms, with the rule's variables for arguments
        self.name = node.span.words
        self.whole = None if holes else read(())

    def question(self, args: Row) -> StatisticQuery:
        return self.whole or self.read(args)

    def __call__(self, facts: Facts, args: Row) -> Mapping[Value, float]:
        question = self.question(args)
        if not all(map(self.scheme.definition, question.terms)):
            return {}
        observed = Situation.of(self.scheme, facts).about(question.terms)
        key = self.show(args)
        if key not in observed.answers:
            observed.answers[key] = self._estimate(question, observed)
        return {} if (answer := observed.answers[key]) is None else {approximate(float(answer)): 1.0}

    def _estimate(self, question: StatisticQuery, observed: Observed) -> bayes.Estimate | None:
        try:
            return question.put(observed)
        except bayes.ImpossibleEvidence:
            observed.check()
            return None  # the evidence rules out what stands after the bar, so there is no such number

    def columns(self, facts: ColumnFacts, args: Row) -> Entries | None:
        columns = Columns.of(self.scheme, facts)
        if not columns or not all(isinstance(arg, str | int | float) for arg in args):
            return None
        subject, given, terms = self.question(args)
        return columns.statistic(subject, given) if all(map(self.scheme.definition, terms)) else []

    def questions(self, facts: Facts, args: Row) -> Sequence[Statement]:
        if None in args:
            return ()
        question = self.question(args)
        if not all(map(self.scheme.definition, question.terms)) or (
            question.given is not None and not self(facts, args)
        ):
            return ()
        return self._questions(facts, question.terms, question)

    def show(self, args: Row) -> str:
        if not self.holes:
            return self.name
        text, (source, at, end) = "", self.node.span
        for hole, arg in zip(self.holes, args, strict=True):
            text = text + source.text[at : hole.span.start] + (write(hole) if arg is None else show(arg))
            at = hole.span.end
        return " ".join((text + source.text[at:end]).split())

    def working(self, facts: Facts, args: Row, value: Value) -> list[Working]:
        if not self(facts, args):
            return []
        question = self.question(args)
        observed = Situation.of(self.scheme, facts).about(question.terms)
        is_probability = isinstance(question.subject, bayes.Formula)
        return account(observed, question.put, bars=is_probability)


class Rounded(Function):
    """A statistic inside a text: rounded to four digits, or to more if it would otherwise show as 0 or 1."""

    def __init__(self, statistic: Statistic) -> None:
        self.statistic, self.name, self.wanted = statistic, statistic.name, statistic.wanted

    def reads(self, args: tuple[Column, ...]) -> Sequence[Atom]:
        return self.statistic.reads(args)

    def __call__(self, facts: Facts, args: Row) -> Mapping[Value, float]:
        found = self.statistic(facts, args).items()
        return {approximate(float(short(number))): cf for number, cf in found if isinstance(number, int | float)}
