"""Where a rulebase reads each name and value, and where it supplies one."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from expert.language.syntax import RowOrigin
from expert.language.writing import quote
from expert.model.diagnostics import Diagnostic, Replacement, Span
from expert.model.logic import (
    Atom,
    Condition,
    Known,
    Lookup,
    Not,
    children,
    is_computed,
    leaves,
    open_atom,
    sources,
)
from expert.model.names import fold
from expert.model.rules import Rule, Verb
from expert.model.terms import Attribute, Given, Relation
from expert.program.program import Program


class Uses:
    """The places of one name or value. A fact or a goal has no place of its own."""

    __slots__ = ("read", "supplied")

    def __init__(self) -> None:
        self.read: list[Span | None] = []
        self.supplied: list[Span | None] = []

    @property
    def places(self) -> list[Span | None]:
        return self.read + self.supplied


class Usage:
    """A cross-reference of a compiled rulebase: the uses of each attribute, value and individual."""

    def __init__(self, program: Program) -> None:
        self.names: dict[Attribute, Uses] = defaultdict(Uses)
        self.values: dict[Attribute, dict[str, Uses]] = defaultdict(lambda: defaultdict(Uses))
        self.individuals: dict[str, Uses] = defaultdict(Uses)
        self.open: set[Attribute] = set()  # any value at all can matter: a variable, a NOT or a KNOWN reads it
        self._rules(program)
        for fact in program.facts:
            self._supply(fact[0], fact.row if isinstance(fact, Given) else (), None)
        for clause in program.clauses:
            if clause.fallback:
                self._supply(clause.conclusion.relation, clause.conclusion.columns, clause.conclusion.span)
        for goal in program.goals if program.has_goals else ():
            self._read(goal, None)
        for advice in program.advice:
            self._read(advice.condition, advice.span)
        for test in program.tests:
            for given in test.givens:
                self._supply(
                    given.relation, given.row, Span(test.span.source, test.span.end, len(test.span.source.text))
                )
            for expectation in test.expectations:
                self._read(expectation.condition, expectation.span)

    def _rules(self, program: Program) -> None:
        for rule in program.rules:
            self._read(rule.premise, rule.span)
            for relation, columns, cf, span in rule.conclusions:
                self._supply(relation, columns, span)
                for source in sources((*columns, cf)):
                    self._read(source, span)
            for action in rule.actions:
                if action.relation and action.verb != Verb.RETRACT:
                    self._supply(action.relation, action.operands, action.span)
                for source in sources((*action.operands, action.cf)):
                    self._read(source, action.span)

    def _read(self, condition: Condition, span: Span | None) -> None:
        for atom, exact in patterns_read(condition):
            attribute = atom.relation.attribute
            self.names[attribute].read.append(span)
            value = atom.columns[-1] if atom.relation.valued else None
            if type(value) is str:
                self.values[attribute][value].read.append(span)
            for name in _named(attribute, atom.columns):
                self.individuals[name].read.append(span)
            if not exact or is_computed(value):
                self.open.add(attribute)

    def _supply(self, relation: Relation, columns: Sequence[object], span: Span | None) -> None:
        self.names[relation.attribute].supplied.append(span)
        if relation.valued and columns and type(value := columns[-1]) is str:
            self.values[relation.attribute][value].supplied.append(span)
        for name in _named(relation.attribute, columns):
            self.individuals[name].supplied.append(span)


def _named(attribute: Attribute, columns: Sequence[object]) -> Sequence[str]:
    return [column for column in columns[: attribute.arity] if type(column) is str] if attribute.arity else ()


def active_rules(program: Program) -> list[Rule]:
    """The rules that can fire: not meta-rules, and not those of groups that are switched off."""
    active = {clause.rule for clause in program.clauses} | {trigger.rule for trigger in program.triggers}
    return [rule for rule in program.rules if rule in active]


def has_attribute_line(attribute: Attribute) -> bool:
    """Whether an ATTRIBUTE line declares a name. Declarations are read first, so its place is then in that line."""
    span = attribute.span
    return bool(span and span.source.text[max(span.start - 40, 0) : span.start].rstrip().upper().endswith("ATTRIBUTE"))


def is_declared(attribute: Attribute) -> bool:
    in_network = attribute.main.evidence is not attribute.main
    return bool(attribute.kind or attribute.wording or attribute.fuzzy or attribute.frame or in_network)


def row_of(rule: Rule) -> RowOrigin | None:
    """The row of a table that a rule stands for."""
    row: RowOrigin | None = rule.syntax.row
    return row


def patterns_read(condition: Condition) -> Iterator[tuple[Atom, bool]]:
    """Each pattern as it is written in a condition, and whether only the statements that fit it matter."""
    stack = [condition]
    while stack:
        part = stack.pop()
        match part:
            case Atom():
                yield part, True
            case Not(atom):
                yield atom, False
            case Known(attribute, args):
                yield open_atom(attribute.main, args), False
            case Lookup(function, args):
                yield from ((open_atom(atom.relation, ()), False) for atom in function.reads(args))
            case _ if inside := children(part):
                stack += reversed(inside)
            case _:
                yield from ((atom, False) for atom, _ in leaves(part))


def anywhere_beside(span: Span | None, word: str) -> Span | None:
    """The first place of a name in the file of a span, for a FACT or a GOAL, which keeps no place of its own."""
    whole = span and Span(span.source, 0, len(span.source.text))
    found = word_in(whole, word)
    return span if found == whole else found


def replacing(place: Span | None, word: str, text: str) -> tuple[Replacement, ...]:
    """The fix that writes a text for a word, if a place is exactly that word."""
    return (Replacement(place, text),) if place and fold(place.text.strip('"')) == fold(word) else ()


def misspelt(message: str, place: Span | None, word: str, meant: str, written: str = "") -> Diagnostic:
    """A likely typo. `written` is what was meant as rule text, if that is not just a name."""
    return Diagnostic(message, place, f"Did you mean '{meant}'?", replacing(place, word, written or quote(meant)))


def word_in(span: Span | None, word: str) -> Span | None:
    """The place of a name within a longer stretch of text; failing that, the stretch."""
    if span is None:
        return None
    spelled = r"[\s_]+".join(map(re.escape, word.replace("_", " ").split()))
    pattern = re.compile(rf"#.*|^\s*(?:RULE|META)\b[^:\n]*:|(?<![\w?-])({spelled})(?![\w-])|\"[^\"\n]+\"", re.I | re.M)
    for match in pattern.finditer(span.source.text, span.start, span.end):
        if match[1] or match[0].casefold() == f'"{word.casefold()}"':
            return Span(span.source, *match.span())
    return span
