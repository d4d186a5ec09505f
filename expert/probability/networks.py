"""The networks of one compiled rulebase."""

from collections.abc import Iterable, Mapping
from functools import partial

from expert.compile.expressions import ExpressionReader
from expert.inputs.vocabulary import Vocabulary
from expert.language.printer import write
from expert.language.syntax import Application
from expert.model.diagnostics import InputError
from expert.model.logic import Facts, Lookup, Read, conjoin
from expert.model.terms import Relation, Row
from expert.probability.evidence import Situation
from expert.probability.functions import Belief, Rounded, Statistic, StatisticQuery
from expert.probability.grounding import Scheme, sample_links
from expert.probability.holes import Filled, Holes
from expert.probability.variables import Chance, Term


class Networks:
    """Finds the network that answers for some terms, and compiles P(...) and EXPECTED(...)."""

    def __init__(self, schemes: list[Scheme], chances: Mapping[str, Chance], vocabulary: Vocabulary) -> None:
        self.schemes, self.chances, self.vocabulary = schemes, chances, vocabulary
        self.homes = {chance: scheme for scheme in schemes for chance in scheme.chances.values()}
        self.unions: dict[tuple[Scheme, ...], Scheme] = {(scheme,): scheme for scheme in schemes}
        self.statistics: dict[object, Statistic] = {}

    def scheme(self, terms: Iterable[Term] | None = None) -> Scheme:
        """The union of the networks that some terms are in; by default, of all the networks."""
        homes = set(self.schemes) if terms is None else {self.homes[term.chance] for term in terms}
        parts = tuple(scheme for scheme in self.schemes if scheme in homes) or (self.schemes[0],)
        if parts not in self.unions:
            union = Scheme(parts[0].name, [d for p in parts for d in p.definitions], self.chances, self.vocabulary)
            union.fixed = None if union.relational else union.ground(union.exact, sample_links)
            union.draw_on(origin for part in parts for origin in part.origins)
            self.unions[parts] = union
        return self.unions[parts]

    def read_statistic(self, reader: ExpressionReader, node: Application) -> Read:
        """Compile P(...) or EXPECTED(...) in a rule, as a function of the values that the rule supplies."""
        survey = Holes(self.chances, reader)
        question = StatisticQuery.read(node, survey)
        if not question.terms:
            raise InputError(f"'{write(node)}' names no variable of the network", node.span)
        scheme, holes = self.scheme(question.terms), [survey.holes[start] for start in sorted(survey.holes)]
        survey.check(question, scheme)
        nodes, columns, var = [hole for hole, _ in holes], tuple(column for _, column in holes), reader.fresh()
        read = partial(Filled.question, self.chances, reader.vocabulary, node, nodes)
        statistic = Statistic(scheme, node, nodes, read, survey.wanted())
        if reader.vocabulary is self.vocabulary:  # one function, so that a proof works it out once
            statistic = self.statistics.setdefault((statistic.name, *statistic.wanted), statistic)
        function = Rounded(statistic) if node is reader.shown else statistic
        return Read(var, conjoin([*survey.before, Lookup(function, columns, var)]))

    def cf_of_stranger(self, facts: Facts, relation: Relation, row: Row) -> float:
        """The certainty of a statement about an individual that no fact names, which working memory does not hold."""
        for chance, scheme in self.homes.items():
            if chance.beliefs is relation and scheme.general and not chance.continuous:
                term, situation = Term(chance, row[: chance.attribute.arity]), Situation.of(scheme, facts)
                if situation.findings and term not in situation.terms and scheme.definition(term):
                    beliefs = Belief(scheme, chance, False).of(situation, term)
                    return beliefs.get(row[-1] if relation.valued else True, 0.0)
        return 0.0

    @property
    def may_sample(self) -> bool:
        """Whether some network might be too large for exact inference, so that an answer would be sampled."""
        return not all(scheme.fixed and scheme.fixed.network.is_small for scheme in self.schemes)

    def caveats(self, facts: Facts) -> list[str]:
        """A warning for each answer in a case that had to be sampled."""
        found = []
        for situation in [entry for entry in facts.cache().values() if isinstance(entry, Situation)]:
            for text, method, error in Situation.of(situation.scheme, facts).sampled():
                found.append(f"{text} was estimated by sampling ({method}), with a standard error of {error:.2g}.")
        return list(dict.fromkeys(found))
