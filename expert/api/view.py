"""The questions that can be put to a case, whether it is a finished run or a live session."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar, Unpack

from expert.api.ordering import Ordering
from expert.compile.queries import read_name_or_patterns, read_patterns, read_query
from expert.engine.case import Case
from expert.explain import findings
from expert.explain.figures import rounded
from expert.explain.findings import Contradiction, Fact, Finding
from expert.inputs.vocabulary import Vocabulary
from expert.model.diagnostics import InputError
from expert.model.logic import Atom, Condition, leaves
from expert.model.spelling import LONGEST_NAME
from expert.model.terms import Row, Statement
from expert.program.program import Program
from expert.uncertainty.certainty import DIGITS
from expert.values import Value, to_python

if TYPE_CHECKING:
    import polars as pl

    from expert.bayes import Evidence, Network, Options
    from expert.explain.explanation import Explanation
    from expert.explain.fewest import Remedies
    from expert.probability.queries import Inquirer, QueryAnswer


T = TypeVar("T")


class View:
    """`case`, `bindings`, `subject` and `worth` serve the front ends and the checker. They are not stable."""

    __slots__ = ("case",)
    case: Case

    def _ready(self, condition: Condition | None = None) -> Case:
        """The case, once everything that a condition reads has been worked out."""
        raise NotImplementedError

    def _complete(self) -> Case:
        """A case in which every conclusion is worked out."""
        return self._ready()

    @property
    def _program(self) -> Program:
        return self.case.engine.program

    @property
    def _ordering(self) -> Ordering:
        engine = self.case.engine
        return engine.memo(Ordering, None, engine.program)

    def _query(self, text: str) -> Condition:
        return self._read(read_query, text)

    def _read(self, read: Callable[[Vocabulary, str], T], text: str) -> T:
        """A query's text, compiled. One that names no individual is likely to come again, and is remembered."""
        engine = self.case.engine
        if "(" in text or len(text) > LONGEST_NAME:
            return read(self.case.vocabulary, text)
        found = engine.memo(_for_every_case, (read, text), read, engine.program.vocabulary, text)
        return read(self.case.vocabulary, text) if found is None else found

    def cf(self, statement: str) -> float:
        """The certainty of a statement, or of any condition; 0 if nothing is known of it."""
        return self.worth(self._query(statement))

    def worth(self, condition: Condition) -> float:
        case = self._ready(condition)
        if isinstance(condition, Atom) and None not in (row := condition.pattern({})):
            cf, networks = case.memory.cf(condition.relation, row), case.engine.program.networks
            if not cf and networks and condition.relation.attribute.arity:
                cf = networks.cf_of_stranger(case.memory, condition.relation, row)
            return rounded(cf)
        return rounded(case.justifier.read(condition, {}, 0.0).cf)

    def values(self, term: str, decimal: bool = False) -> dict[Any, float]:
        """The believed values of a term with their certainties, best first. A yes/no term has True or False.

        A number is an `int` or a `float`; with `decimal`, it is a `Decimal` that has all its digits.
        """
        statements = (
            (atom.relation, row[-1] if row else True, cf)
            for atom in self._read(read_patterns, term)
            for row, cf in self._ready(atom).memory.select(*atom.statement({})).items()
        )
        return self._ordering.values(statements, decimal)

    def value(self, term: str, decimal: bool = False) -> Any:
        """The best value of a term, or None if no value is believed."""
        for best in self.values(term, decimal):
            return best
        return None

    def rows(self, name: str) -> list[Row]:
        """The argument tuples of an attribute's believed statements, or of those that fit `ancestor(Ann, ?who)`."""
        attribute = self.case.vocabulary.find(name)
        found: list[Row] = []
        for atom in read_name_or_patterns(self.case.vocabulary, name):
            case, relation = self._ready(atom), atom.relation
            rows = case.memory.believed(relation) if attribute else [atom.pattern(b) for b, _ in case.matches(atom)]
            found += dict.fromkeys(row[:-1] for row in rows) if relation.valued else rows
        return found

    def matches(self, condition: str, decimal: bool = False) -> list[tuple[dict[str, Any], float]]:
        """Each way in which a condition with variables is believed: their values and its certainty, best first."""
        found = self.bindings(condition)
        return [({name: to_python(value, decimal) for name, value in own.items()}, cf) for own, cf in found]

    def bindings(self, condition: str) -> list[tuple[dict[str, Value], float]]:
        """As `matches`, with the values as the engine holds them."""
        query = read_query(self.case.vocabulary, condition)
        found: dict[tuple[tuple[str, Value], ...], float] = {}
        for binding, cf in sorted(self._ready(query).matches(query), key=lambda match: -match[1]):
            found.setdefault(tuple((var.name, v) for var, v in binding.items() if not var.anonymous), cf)
        return [(dict(values), round(cf, DIGITS)) for values, cf in found.items()]

    @property
    def facts(self) -> list[Fact]:
        """Every statement that is given or has a support."""
        memory = self._ready().memory
        return self._ordering.facts(list(findings.facts(memory, memory.relations())))

    @property
    def conclusions(self) -> list[Finding]:
        """The conclusions with their words and advice: goals first, then by certainty."""
        return self._ordering.conclusions(findings.findings(self._ready()))

    @property
    def contradictions(self) -> list[Contradiction]:
        return findings.contradictions(self._ready())

    @property
    def caveats(self) -> list[str]:
        """What should be shown beside the answer, such as high conflict between sources of evidence."""
        case = self._ready()
        networks = case.engine.program.networks
        return findings.caveats(case) + (networks.caveats(case.memory) if networks else [])

    @property
    def output(self) -> list[str]:
        """What DO PRINT wrote."""
        return list(self._ready().output)

    def to_frame(self) -> "pl.DataFrame":
        """The conclusions as a Polars frame."""
        from expert.display.results import result_frame

        return result_frame(self)

    def _repr_html_(self) -> str:
        from expert.display.results import result_table

        return result_table(self).html()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        from expert.display.results import result_table

        printer.text(str(result_table(self)))

    def subject(self, text: str) -> Condition:
        """Read a statement that is to be explained. Raises InputError if the rulebase never mentions its name."""
        condition = self._query(text)
        self.case.require_known(atom.relation.attribute for atom, _ in leaves(condition))
        case = self._complete()
        case.demand(condition)
        if isinstance(condition, Atom) and condition.columns and isinstance(condition.columns[-1], float):
            # The number that memory holds knows whether it is exact, and so how many digits to show.
            rows = case.memory.select(condition.relation, (*condition.pattern({})[:-1], None))
            return next((Atom(condition.relation, row) for row in rows if row == condition.columns), condition)
        return condition

    def how(self, statement: str) -> "Explanation":
        """How a statement got its certainty; or, if it has none, why not."""
        from expert.explain import proofs

        return proofs.how(self._complete(), self.subject(statement))

    def summary(self, statement: str) -> list[str]:
        """A few plain sentences about a statement, with labels, in the rulebase's language."""
        from expert.explain.summary import summary

        return summary(self._complete(), self.subject(statement))

    def prove(self, statements: Sequence[Statement]) -> "Explanation":
        """Several proofs as one, with the parts that they share shown once. The statements come from `facts`."""
        from expert.explain import proofs

        return proofs.prove(self._complete(), statements)

    def why_not(self, statement: str) -> "Explanation":
        """What stopped each rule that could have made a statement believed."""
        from expert.explain import proofs

        return proofs.why_not(self._complete(), self.subject(statement))

    def fewest_changes(self, statement: str) -> "Remedies":
        """The fewest changed answers that would make a statement believed, each set tried in a real run."""
        from expert.explain.fewest import fewest_changes

        return fewest_changes(self._complete(), self.subject(statement))

    def query(self, text: str = "", **options: "Unpack[Options]") -> Any:
        """Ask the networks, with working memory as the evidence: `P(a | b)`, `EXPECTED(x)`, `MPE` and the rest.

        The options are `method`, `samples` and `seed`. With no text, the answer is every variable's distribution.
        """
        return self.answer(text, **options).value

    def answer(self, text: str = "", **options: "Unpack[Options]") -> "QueryAnswer":
        """As `query`, in a record that also says what kind of answer it is and has a `to_json`."""
        return self._inquirer(options).answer(text)

    @property
    def network(self) -> "Network":
        """The rulebase's networks as one; a relational model is grounded for the individuals of this case."""
        return self._inquirer({}).observed().network

    @property
    def evidence(self) -> "Evidence":
        """Working memory in the form that `network` takes."""
        return self._inquirer({}).observed().evidence

    def _inquirer(self, options: "Options") -> "Inquirer":
        networks = self.case.engine.program.networks
        if not networks:
            raise InputError(
                "this rulebase has no network", hint="Add a NETWORK block, or ask for a certainty with cf."
            )
        from expert.probability.queries import Inquirer

        return Inquirer(networks, self.case.vocabulary, self._complete().memory, options)


def _for_every_case(read: Callable[[Vocabulary, str], T], rulebase: Vocabulary, text: str) -> T | None:
    """None if what the text means may depend on a case's own names."""
    with suppress(InputError):
        found = read(vocabulary := Vocabulary(rulebase), text)
        return found if vocabulary.adds_nothing else None
    return None
