"""Turn the statements in working memory into evidence for a network, and posteriors back into certainties."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import cast

from expert import bayes
from expert.bayes import impossible
from expert.model.diagnostics import InputError
from expert.model.logic import Facts
from expert.model.terms import Relation, Row, Statement
from expert.probability.grounding import Ground, Marginals, Scheme
from expert.probability.variables import Term
from expert.uncertainty.certainty import CERTAIN, TINY, Figure, change_in_belief
from expert.values import Value, show

Stated = Mapping[Relation, Mapping[Row, float]]
_NOISE = 1e-14


def likelihoods(prior: float, cf: Figure) -> tuple[Figure, Figure]:
    """Virtual evidence for a certainty: the weights, for a state and for the others, that move belief by `cf`."""
    prior = prior if 0 < prior < 1 else 0.5  # no doubtful evidence can move it, whatever its strength
    pro, con = (abs(cf) + cf) / 2, (abs(cf) - cf) / 2
    return (1 - con) + pro * (1 - prior) / prior, (1 - pro) + con * prior / (1 - prior)


def belief(prior: float, posterior: Figure) -> Figure:
    """The change in belief from prior to posterior. A difference that is only rounding error counts as none."""
    moved = (abs(posterior - prior) > _NOISE * prior) & ((posterior < prior) | (prior < 1))
    return change_in_belief(prior, posterior * moved + prior * (1 - moved))


class Observed:
    """One network, and what working memory says of its variables."""

    def __init__(self, ground: Ground, findings: Mapping[Term, Mapping[Value, float]]) -> None:
        self.ground, self.network, self.findings = ground, ground.network, findings
        self.evidence = {term.name: self._finding(term, values) for term, values in findings.items()}
        self.posteriors = Marginals(self.network, self.evidence)
        self.answers: dict[str, bayes.Estimate | None] = {}  # to P(...) and EXPECTED(...), as they are written
        self.questions: dict[object, list[Statement]] = {}

    def _finding(self, term: Term, values: Mapping[Value, float]) -> bayes.State | bayes.Likelihood | None:
        states = term.chance.states
        certain = [value for value, cf in values.items() if cf > CERTAIN]
        if certain:  # two are a contradiction, which is reported as one and counts for nothing
            return None if certain[1:] else states.get(certain[0], cast(float, certain[0]))
        if not states:
            doubtful = next((value for value, cf in values.items() if cf > 0), None)
            if doubtful is not None:
                hint = "Give it with certainty, or add a variable for the reading, such as NORMAL(x, 0.5)."
                raise InputError(f"{term.name} is continuous, so '{show(doubtful)}' cannot be uncertain", hint=hint)
            return None
        weights = {}
        for value, cf in values.items():
            own, others = likelihoods(self.ground.priors[term.name][states[value]] if cf > -CERTAIN else 0.5, cf)
            weights[states[value]] = own / others
        return bayes.Likelihood(weights)

    def chance(self, name: str, state: bayes.State) -> bayes.Estimate:
        found = (self.posteriors if self.findings else self.ground.priors)[name]
        return bayes.Estimate.of(
            found[state], found.method, (found.standard_error and found.standard_error[state]) or None
        )

    def without(self, term: Term) -> "Observed":
        return Observed(self.ground, {other: values for other, values in self.findings.items() if other != term})

    def is_settled(self, term: Term) -> bool:
        values = self.findings.get(term, {}).values()
        return any(cf > CERTAIN or (term.chance.yes_or_no and cf < -CERTAIN) for cf in values)

    @contextmanager
    def blaming(self) -> Iterator[None]:
        """Reword an error about impossible evidence in the rulebase's terms, unless the query caused it."""
        try:
            yield
        except bayes.ImpossibleEvidence:
            self.check()
            raise

    def check(self) -> None:
        try:
            self.network.probability(bayes.Intersection(), evidence=self.evidence)
        except bayes.ImpossibleEvidence as error:
            clash = [
                ("" if cf > 0 else "NOT ") + str(term.statement(value))
                for term, values in self.findings.items()
                for value, cf in values.items()
                if term.name in error.variables and (cf > CERTAIN or (cf < -CERTAIN and max(values.values()) < CERTAIN))
            ]
            raise impossible(clash, error.variables) from None


class Situation:
    """The statements of one case that bear on one scheme. It is cached until any of them changes."""

    def __init__(self, scheme: Scheme, stated: Stated, earlier: "Situation | None") -> None:
        self.scheme, self.stated = scheme, {relation: dict(rows) for relation, rows in stated.items()}
        self.findings: dict[Term, dict[Value, float]] = {}
        self.links: dict[tuple[Relation, Row], dict[Value, float]] = {}
        for relation, rows in stated.items():
            chance, arity = scheme.chances.get(relation.attribute), relation.attribute.arity
            for row, cf in rows.items():
                if chance and abs(cf) > TINY:
                    self._note(Term(chance, row[:arity]), row[arity] if relation.valued else True, cf)
                elif cf > TINY and relation in scheme.links:
                    self.links.setdefault((relation, row[:-1]), {})[row[-1]] = cf
        self.wanted = {t: None for origin in scheme.origins for t in origin.terms(self.stated) if scheme.definition(t)}
        same_shape = earlier and (earlier.links, earlier.wanted) == (self.links, self.wanted)
        self.earlier: Observed | None = vars(earlier).get("whole") if same_shape else None
        self.further: dict[tuple[Term, ...], Observed] = {}

    def _note(self, term: Term, value: Value, cf: float) -> None:
        self.scheme.require(term)
        if value not in term.chance.states and (term.chance.states or isinstance(value, str)):
            raise InputError(f"'{show(value)}' is not a value of {term.name}", term.chance.attribute.span)
        self.findings.setdefault(term, {})[value] = cf

    @classmethod
    def of(cls, scheme: Scheme, facts: Facts) -> "Situation":
        select, cache = facts.select, facts.cache()
        stated = {relation: rows for relation, pattern in scheme.patterns if (rows := select(relation, pattern))}
        found: Situation | None = cache.get(scheme)
        if found is None or found.stated != stated:
            found = cache[scheme] = cls(scheme, stated, found)
        return found

    def link(self, relation: Relation, args: Row) -> Value | None:
        values = self.links.get((relation, args), {})
        certain = [value for value, cf in values.items() if cf > CERTAIN]
        if len(certain) != 1 and values:
            term, listed = Statement(relation, (*args, None)).term, " or ".join(map(show, certain or values))
            hint = "It decides the shape of the network. Give it one value with certainty, or none."
            raise InputError(f"{term} may be {listed}, but the network needs to know", hint=hint)
        return certain[0] if certain else None

    @cached_property
    def terms(self) -> Mapping[Term, object]:
        """The network variables that exist for these facts."""
        if self.scheme.fixed:
            return self.scheme.fixed.terms
        earlier = self.earlier
        if earlier and earlier.findings.keys() <= self.findings.keys() <= earlier.ground.known.keys():
            return earlier.ground.known
        named = [(term.chance.attribute, term.args) for term in (*self.findings, *self.wanted)]
        named += [(relation.attribute, args) for relation, args in self.links]
        return dict.fromkeys(sorted(self.scheme.known_terms(named, self.link), key=lambda term: term.name))

    @cached_property
    def whole(self) -> Observed:
        ground = self.scheme.fixed or (self.earlier and self.earlier.ground.known is self.terms and self.earlier.ground)
        if not ground:
            ground = self.scheme.ground(self.terms, self.link)
            ground.known = self.terms
        self.earlier = None
        return Observed(ground, self.findings)

    def about(self, terms: Iterable[Term]) -> Observed:
        """The network with its evidence, extended to hold some terms even if no fact mentions them."""
        whole = self.whole
        strangers = tuple(term for term in terms if term not in whole.ground.terms)
        if strangers and strangers not in self.further:
            ground = self.scheme.ground([*self.terms, *strangers], self.link)
            self.further[strangers] = Observed(ground, self.findings)
        return self.further[strangers] if strangers else whole

    def sampled(self) -> Iterator[tuple[str, str, float]]:
        """Each answer so far that is an estimate: what it is of, its method, and its greatest standard error."""
        for observed in (*([self.whole] if "whole" in vars(self) else ()), *self.further.values()):
            for text, estimate in observed.answers.items():
                if estimate is not None and estimate.standard_error is not None:
                    yield text, estimate.method, estimate.standard_error
            for name, posterior in observed.posteriors.items():
                for found in (posterior, observed.ground.priors.get(name)):
                    if found and found.standard_error:
                        yield f"P({name})", found.method, max(found.standard_error.values())
                        break


def probability_of(schemes: Iterable[Scheme], facts: Facts, statement: Statement) -> float | None:
    """The probability, given a case's evidence, of a statement about a discrete network variable; else None."""
    relation, row = statement
    for scheme in schemes:
        chance = scheme.chances.get(relation.attribute)
        if chance and relation is chance.beliefs:
            term = Term(chance, row[: chance.attribute.arity])
            state = chance.states.get(row[-1] if relation.valued else True)
            if state is not None and scheme.definition(term):
                observed = Situation.of(scheme, facts).about([term])
                with observed.blaming():
                    return observed.chance(term.name, state)
    return None
