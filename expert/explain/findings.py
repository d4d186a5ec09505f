"""The results of a case as plain records: facts, conclusions, advice and contradictions."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from expert.engine.actions.effects import Text
from expert.engine.case import Case
from expert.engine.memory import Memory
from expert.explain.figures import rounded
from expert.language.writing import write_statement
from expert.model.logic import Atom, Binding, Expression, Lookup, Or, children, leaves
from expert.model.rules import Rule
from expert.model.terms import Attribute, Relation, Row, Statement
from expert.uncertainty.certainty import CONTRADICTED, TINY, word
from expert.values import show, to_json, to_python

AdviceText = list[tuple[str, bool]]
"""The pieces of some advice, each with whether it is a value that was filled in, and not the author's own text."""


class Fact(NamedTuple):
    """A statement that is given or has a support. A yes/no statement has the value True."""

    attribute: str
    args: Row
    value: Any
    cf: float
    given: bool
    statement: Statement

    def __str__(self) -> str:
        """Rule text that reads back as the same fact, with its certainty."""
        return write_statement(self.statement, self.cf)

    def __repr__(self) -> str:
        return f"<{self.statement} CF {show(self.cf)}>"

    def to_json(self) -> dict[str, Any]:
        return {
            "attribute": self.attribute,
            "args": list(map(to_json, self.args)),
            "value": to_json(self.statement.value),
            "cf": self.cf,
            "given": self.given,
        }


class Finding(NamedTuple):
    """A conclusion with its certainty word and its advice. `expert.explain.headlines` words it for people."""

    fact: Fact
    word: str
    goal: bool
    advice: list[str]
    assumed: bool = False  # it holds only by DEFAULT

    @property
    def cf(self) -> float:
        return self.fact.cf

    def __str__(self) -> str:
        return str(self.fact.statement)


class Contradiction(NamedTuple):
    """Two things that are both certain and cannot both be so. Each side names its rules, or says that it was given."""

    statement: str
    supporting: list[str]
    opposite: str
    opposing: list[str]
    statements: tuple[Statement, ...]  # the one that is both proved and refuted, or the two rival values
    rules: tuple[tuple[Rule, ...], tuple[Rule, ...]]  # the rules behind each side
    shown: str  # a sentence for a visitor, with labels and no rule names

    @property
    def attribute(self) -> Attribute:
        return self.statements[0].attribute

    def __repr__(self) -> str:
        return f"<Contradiction {self}>"

    def __str__(self) -> str:
        return (
            f"{self.statement} ({', '.join(self.supporting)}) contradicts {self.opposite} ({', '.join(self.opposing)})"
        )

    def to_json(self) -> dict[str, Any]:
        sides = {name: getattr(self, name) for name in ("statement", "supporting", "opposite", "opposing")}
        return sides | {"message": str(self)}


def fact(memory: Memory, relation: Relation, row: Row, cf: float) -> Fact:
    statement, evidence = Statement(relation, row), relation.evidence
    given = memory.givens.has(evidence) and bool(memory.givens.standing(evidence, row))
    return Fact(relation.attribute.name, statement.args, to_python(statement.value), rounded(cf), given, statement)


def facts(memory: Memory, relations: Iterable[Relation]) -> Iterator[Fact]:
    for relation in relations:
        attribute = relation.attribute
        shown = (
            relation if relation in attribute.relations else attribute.valued if relation.valued else attribute.plain
        )
        for row, cf in memory.tables[relation].items() if not relation.role else ():
            if shown is relation or row not in memory.tables[shown]:  # evidence is shown only where nothing was derived
                yield fact(memory, relation, row, cf)


def findings(case: Case) -> list[Finding]:
    """Every conclusion and every statement that fits a goal or has advice: goals first, then by certainty."""
    program, memory = case.engine.program, case.memory
    goals = {Statement(g.relation, row): None for g in reversed(case.goals) for row in memory.select(*g.statement({}))}
    advice = {
        subject: ["".join(text for text, _ in parts) for parts in texts] for subject, texts in advice_for(case).items()
    }
    concluded = [r for r in memory.relations() if r.concluded or r in case.asserted]
    found = {f.statement: f for f in facts(memory, concluded) if _adds_to_givens(case, f)}
    found |= {s: fact(memory, *s, memory.cf(*s)) for s in (*goals, *advice) if s not in found}
    words = {cf: word(cf, program.vocabulary.words) for cf in {f.cf for f in found.values()}}
    ranked = sorted(found.values(), key=lambda f: (f.statement not in goals, -f.cf, _is_fuzzy_set(f.statement)))
    assumed = _assumed(case)
    return [
        Finding(f, words[f.cf], f.statement in goals, advice.get(f.statement, []), f.statement in assumed)
        for f in ranked
    ]


def _assumed(case: Case) -> set[Statement]:
    defaults = [clause.conclusion for clause in case.engine.program.clauses if clause.fallback]
    standing = {Statement(d.relation, row) for d in defaults for row in case.memory.select(d.relation, d.pattern)}
    return {each for each in standing if not case.memory.given(*each) and not _is_supported(case, each)}


def _is_supported(case: Case, statement: Statement) -> bool:
    return any(not support.clause.fallback for support in case.justifier.supports(statement))


def _adds_to_givens(case: Case, fact: Fact) -> bool:
    """Whether a fact says more than what was given."""
    relation, row = fact.statement
    evidence = relation.evidence
    if fact.given:
        return row in case.asserted.get(evidence, ()) or _is_supported(case, Statement(evidence, row))
    if relation.attribute.total and not fact.args and fact.value == 0:  # as it is when no rule added to it
        return any(
            r.role and r.attribute is relation.attribute and case.memory.tables[r] for r in case.memory.relations()
        )
    return evidence is relation or (bool(fact.cf) and not case.memory.givens.overrides(evidence, row))


def _is_fuzzy_set(statement: Statement) -> bool:
    """Whether a statement concludes a fuzzy set, which is only a step towards the defuzzified number."""
    return statement.relation is statement.attribute.sets


def best(found: Sequence[Finding]) -> list[Statement]:
    """The best believed conclusion about each goal's term."""
    first: dict[tuple[str, Row], Statement] = {}
    for finding in found:
        if finding.goal and finding.cf > 0:
            first.setdefault((finding.fact.attribute, finding.fact.args), finding.fact.statement)
    return list(first.values())


def advice_for(case: Case) -> dict[Statement, list[AdviceText]]:
    """The advice that applies, under the first statement that each one's condition reads."""
    found: dict[Statement, list[AdviceText]] = {}
    for condition, template, _ in case.engine.program.advice:
        is_choice = isinstance(condition, Or) and all(isinstance(part, Atom) for part in condition.parts)
        for part in children(condition) if is_choice else [condition]:
            for binding, _ in case.matches(part):
                read = chain(
                    case.justifier.read(part, binding, 0.0).facts(), (a.statement(binding) for a, _ in leaves(part))
                )
                subject, text = next(read, None), [_filled(case, piece, binding) for piece in template]
                if subject and None not in subject.row and text not in found.get(subject, ()):
                    found.setdefault(subject, []).append(text)
    return found


def _filled(case: Case, piece: Expression, binding: Binding) -> tuple[str, bool]:
    if isinstance(piece, str):
        return piece, False
    return Text((piece,), tuple(binding), None)(case.memory, tuple(binding.values())), True


def contradictions(case: Case) -> list[Contradiction]:
    memory = case.memory
    concluded = [r for r in memory.relations() if r.concluded and not r.role and r not in memory.tables.deferred]
    return [each for relation in concluded for each in _contradictions_in(case, relation)]


def _contradictions_in(case: Case, relation: Relation) -> Iterator[Contradiction]:
    attribute = relation.attribute
    single = relation.valued and attribute.single and relation is not attribute.sets
    first: dict[Row, Statement] = {}  # for each term
    for row, cf in case.memory.tables[relation].items():
        if cf is not CONTRADICTED and not (single and cf == 1):
            continue
        statement = Statement(relation, row)
        if cf is CONTRADICTED and not attribute.frame:
            yield _contradiction(case, statement, statement)
        elif (rival := first.setdefault(row[:-1], statement)) is statement and cf is CONTRADICTED:
            yield _total_conflict(case, statement)
        elif rival is not statement and cf == 1:
            yield _contradiction(case, rival, statement)


def _contradiction(case: Case, statement: Statement, other: Statement) -> Contradiction:
    """The contradiction between two rival values or, if they are one statement, between it and its denial."""
    denied, presenter = statement is other, case.engine.program.presenter
    (supporting, pro), (opposing, con) = _sources(case, statement, 1), _sources(case, other, -1 if denied else 1)
    sides = {"one": presenter.statement(statement), "other": presenter.statement(other, denied)}
    shown = presenter.language.gettext("The answers lead both to “%(one)s” and to “%(other)s”.", **sides)
    statements = (statement,) if denied else (statement, other)
    return Contradiction(
        str(statement), supporting, "NOT " * denied + str(other), opposing, statements, (pro, con), shown
    )


def _sources(case: Case, statement: Statement, sign: int) -> tuple[list[str], tuple[Rule, ...]]:
    """The names of a statement's certain supports of one sign, and the rules among them."""
    given = ["given" for cf in case.memory.given(*statement).values() if cf == sign]
    supports = case.justifier.supports(statement)
    rules = [s.clause.rule for s in supports if abs(s.strength - sign) < TINY and not s.clause.fallback]
    return given + [f"rule {rule.name}" if rule else "derived" for rule in rules], tuple(filter(None, rules))


def _total_conflict(case: Case, statement: Statement) -> Contradiction:
    """Dempster's rule has no answer: the sources of evidence about a frame leave no value possible."""
    lookup, program = case.engine.order.clauses(*statement)[0].premise, case.engine.program
    assert isinstance(lookup, Lookup)
    masses, evidence = (case.memory.select(*atom.statement({})) for atom in lookup.function.reads(statement.args))
    rules = tuple(dict.fromkeys(program.rules[row[-2]] for row in masses))
    names = ["given"] * len(evidence) + [f"rule {rule.name}" for rule in rules]
    gettext, term = program.presenter.language.gettext, program.presenter.term(statement)
    shown = gettext("The evidence about “%(term)s” leaves no possible value.", term=term)
    sides = f"some evidence on {statement.term}", names[:-1] or names, "the rest", names[-1:]
    return Contradiction(*sides, (statement,), (rules[:-1], rules[-1:]), shown)


def caveats(case: Case) -> list[str]:
    """The warnings of the functions behind the conclusions, such as high conflict between sources."""
    found = []
    for clause in case.engine.program.clauses:
        if clause.rule is None and isinstance(clause.premise, Lookup) and not clause.conclusion.relation.role:
            relation = clause.conclusion.relation
            for args in dict.fromkeys(row[: relation.attribute.arity] for row in case.memory.tables[relation]):
                found += clause.premise.function.caveats(case.memory, args)
    return list(dict.fromkeys(found))
