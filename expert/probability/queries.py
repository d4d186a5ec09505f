"""The questions that a caller can put to a rulebase's networks, as text."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from expert import bayes
from expert.inputs.vocabulary import Vocabulary
from expert.language.parser import parse_expression
from expert.language.printer import write
from expert.language.syntax import (
    Application,
    Expr,
    arguments,
    bare,
    is_term,
    listed,
)
from expert.model.diagnostics import InputError, Source
from expert.model.logic import Facts
from expert.probability.evidence import Observed, Situation
from expert.probability.formulas import Formulas, halves, name_of
from expert.probability.functions import StatisticQuery
from expert.probability.networks import Networks
from expert.values import Value

FORMS = "P(a | b, c), EXPECTED(x | a), JOINT(a, b), MPE, INDEPENDENT(a, b | c), BLANKET(a), or a variable's name"


class QueryAnswer(NamedTuple):
    """The `value` of a query, and the names of the `variables` that its keys are states of.

    `kind` is "probability", "expectation", "distribution", "joint", "posteriors", "explanation", "independent"
    or "blanket".
    """

    kind: str
    value: Any
    variables: Sequence[str] = ()
    distribution: bayes.Distribution | None = None  # beside the probability of a variable whose states have names

    @property
    def estimates(self) -> list[bayes.Estimate | bayes.Distribution]:
        """The parts that were sampled."""
        parts = self.value.values() if self.kind == "posteriors" else [self.value]
        return [part for part in parts if getattr(part, "standard_error", None) is not None]

    def to_json(self) -> dict[str, Any]:
        kind, value = self.kind, self.value
        if kind == "posteriors":
            return {kind: {name: QueryAnswer("distribution", found).to_json() for name, found in value.items()}}
        if kind == "explanation":
            return {"explanation": value.states, "value": value.probability}
        if kind in ("independent", "blanket"):
            return {kind: value}
        found: dict[str, Any] = {"value": float(value)} if isinstance(value, float) else {kind: self._table(value)}
        found |= {"distribution": self._table(self.distribution)} if self.distribution else {}
        if (error := value.standard_error) is not None:
            found["standard_error"] = error if isinstance(value, float) else self._table(error)
        return found | {"method": value.method}

    def _table(self, table: dict[Any, float]) -> Any:
        if self.kind != "joint":
            return {str(key).lower() if isinstance(key, bool) else str(key): p for key, p in table.items()}
        return [{"states": dict(zip(self.variables, key, strict=True)), "value": p} for key, p in table.items()]


class Inquirer(Formulas):
    """Reads one query, and answers it from a case's working memory."""

    def __init__(self, networks: Networks, vocabulary: Vocabulary, memory: Facts, options: bayes.Options) -> None:
        super().__init__(networks.chances, vocabulary)
        self.networks, self.memory = networks, memory
        self.options = options if any(value is not None for value in options.values()) else bayes.Options()

    def individual(self, node: Expr) -> Value:
        """`advisor(Jones)` stands for the individual that the facts name."""
        attribute = self.reader.vocabulary.find(name_of(node)) if isinstance(node, Application) else None
        scheme = next((s for s in self.networks.schemes if attribute and attribute.valued in s.links), None)
        if not attribute or not scheme:
            return super().individual(node)
        args = tuple(map(self.argument, arguments(node)))
        found = Situation.of(scheme, self.memory).link(attribute.valued, args)
        if found is None:
            raise InputError(f"{write(node)} is not known", node.span, f"Give it as a fact: {write(node)} is ...")
        return found

    def answer(self, text: str) -> QueryAnswer:
        if not text.strip():
            return self._ask(
                lambda o: QueryAnswer("posteriors", o.network.posteriors(o.evidence, **self.options)), True
            )
        node = _parse(text)
        chance = self.chance(node)
        form = "" if chance and len(arguments(node)) == chance.attribute.arity else name_of(node)
        if form in ("mpe", "most probable", "most probable explanation"):
            return self._explanation(node)
        if not isinstance(node, Application) or not form:
            if all(map(is_term, listed(node))):
                return self._table(node, None)
        elif form == "independent":
            return self._independent(node)
        elif form in ("blanket", "markov blanket"):
            name = self.term(node if node.given else halves(node)[0]).name
            return self._ask(lambda o: QueryAnswer("blanket", o.network.markov_blanket(name), [name]))
        elif form in ("joint", "distribution"):
            return self._table(*halves(node))
        elif form in ("p", "expected"):
            return self._statistic(node, form == "p")
        elif chance:
            return self._table(node, None)
        raise InputError(f"'{write(node)}' is not a query", node.span, f"Ask for {FORMS}.")

    def observed(self, everything: bool = True) -> Observed:
        """All the networks, or only those that hold the terms read so far."""
        scheme = self.networks.scheme(None if everything else self.terms)
        for term, node in self.terms.items():
            scheme.require(term, node.span)
        observed = Situation.of(scheme, self.memory).about(self.terms)
        if not observed.ground.terms:
            raise InputError("the network is relational, and has no variables until facts name some individuals")
        return observed

    def _ask(self, ask: Callable[[Observed], QueryAnswer], everything: bool = False) -> QueryAnswer:
        observed = self.observed(everything)
        with observed.blaming():
            return ask(observed)

    def _statistic(self, node: Application, is_probability: bool) -> QueryAnswer:
        subject, given = halves(node)
        chances = [self.chance(part) for part in listed(subject)] if is_probability else [None]
        if all(chances) and not all(chance and chance.yes_or_no for chance in chances):
            return self._table(subject, given)
        if len(chances) == 1 and chances[0] and chances[0].named:
            table = self._table(subject, given).value
            state = chances[0].states[True]
            error = table.standard_error and table.standard_error[state]
            return QueryAnswer("probability", bayes.Estimate.of(table[state], table.method, error), (), table)
        question = StatisticQuery.read(node, self)
        kind = "probability" if isinstance(question.subject, bayes.Formula) else "expectation"
        return self._ask(lambda observed: QueryAnswer(kind, question.put(observed, self.options)))

    def _names(self, node: Expr | None) -> list[str]:
        return [self.term(part).name for part in listed(bare(node))] if node else []

    def _table(self, subject: Expr, given: Expr | None) -> QueryAnswer:
        names, condition = self._names(subject), self.formula(given) if given else None

        def ask(observed: Observed) -> QueryAnswer:
            network, evidence = observed.network, observed.evidence
            if names[1:]:
                return QueryAnswer("joint", network.joint(names, evidence, given=condition, **self.options), names)
            return QueryAnswer(
                "distribution", network.posterior(names[0], evidence, given=condition, **self.options), names
            )

        return self._ask(ask)

    def _explanation(self, node: Expr) -> QueryAnswer:
        subject, given = halves(node) if isinstance(node, Application) and node.args else (None, None)
        names, condition = self._names(subject) or None, self.formula(given) if given else None
        if self.options.get("method"):
            raise InputError("the most probable explanation is always found exactly", hint="Leave the method out.")
        return self._ask(
            lambda o: QueryAnswer("explanation", o.network.most_probable(o.evidence, names, given=condition)), not names
        )

    def _independent(self, node: Application) -> QueryAnswer:
        subject, given = halves(node)
        if len(listed(subject)) != 2:
            hint = "For example: INDEPENDENT(a, b | c), or INDEPENDENT((a, b), c) for a set."
            raise InputError("INDEPENDENT compares two variables, or two sets of them", subject.span, hint)
        first, second = map(self._names, listed(subject))
        known = self._names(given)

        def ask(observed: Observed) -> QueryAnswer:
            names = list(dict.fromkeys([*known, *(t.name for t in observed.findings if observed.is_settled(t))]))
            doubtful = [term.name for term in observed.findings if term.name not in names]
            return QueryAnswer("independent", observed.network.independent(first, second, names, doubtful), names)

        return self._ask(ask)


def _parse(text: str) -> Expr:
    try:
        return parse_expression(Source("<query>", text))
    except InputError as error:  # the parser's examples are of rules
        hint = f"Ask for {FORMS}."
        raise InputError.of(
            d._replace(hint=hint) if "For example" in d.hint else d for d in error.diagnostics
        ) from None
