"""All that a rulebase says besides its rules and that can change an answer, as lines of text to compare."""

import hashlib
import io
import pickle
from collections.abc import Iterator
from typing import NamedTuple

from expert.api.rulebase import Rulebase
from expert.functions.defaults import Default
from expert.language.printer import write_item
from expert.language.writing import write_statement
from expert.model.diagnostics import Span
from expert.model.logic import Lookup
from expert.model.names import fold
from expert.model.terms import Attribute, Given, Statement
from expert.program.program import Program
from expert.values import show


class Declaration(NamedTuple):
    subject: str  # such as "FACT rate"
    attribute: str | None  # folded; None if it bears on every attribute
    lines: dict[str, None]


def declarations(rulebase: Rulebase) -> dict[str, Declaration]:
    """A rulebase's declarations, by their folded subjects."""
    found: dict[str, Declaration] = {}
    for keyword, attribute, line in _lines(rulebase.program):
        subject = f"{keyword} {attribute.name}" if attribute else keyword
        entry = Declaration(subject, fold(attribute.name) if attribute else None, {})
        found.setdefault(fold(subject), entry).lines[line] = None
    return found


def _lines(program: Program) -> Iterator[tuple[str, Attribute | None, str]]:
    yield "COMBINE", None, f"COMBINE {program.calculus}"
    yield "STRATEGY", None, f"STRATEGY {', '.join(program.strategy or ['first-match'])}"
    for attribute in program.vocabulary.attributes.values():
        yield from (("ATTRIBUTE", attribute, line) for line in _type_of(attribute))
        for name, shape in attribute.fuzzy.items():
            yield "FUZZY", attribute, f"{show(name)}: ({', '.join(map(show, shape))})"
    for fact in program.facts:
        for relation, row, cf in [fact] if isinstance(fact, Given) else (Given(fact[0], row, 1.0) for row in fact[1]):
            yield "FACT", relation.attribute, write_statement(Statement(relation, row), 0 if cf is None else cf)
    for clause in program.clauses:
        if isinstance(clause.premise, Lookup) and isinstance(default := clause.premise.function, Default):
            yield "DEFAULT", default.statement.attribute, write_statement(default.statement, default.cf)
    for scheme in program.networks.schemes if program.networks else ():
        for definition in scheme.definitions:
            lines = [write_item(line.node) for line in (*definition.lines, *definition.base)]
            for line in lines or [f"a distribution with the checksum {_checksum(definition.node)}"]:
                yield "NETWORK", definition.chance.attribute, " ".join(line.split())


def _checksum(node: object) -> str:
    """A checksum of a node from a network file or a joint table. It ignores the node's place in the file."""

    class WithoutPlaces(pickle.Pickler):
        def persistent_id(self, part: object) -> int | None:
            return 0 if isinstance(part, Span) else None

    pickler = WithoutPlaces(buffer := io.BytesIO())
    pickler.fast = True  # so that the bytes do not depend on which objects are shared
    pickler.dump(node)
    return hashlib.sha256(buffer.getvalue()).hexdigest()[:8]


def _type_of(attribute: Attribute) -> Iterator[str]:
    """What was declared of an attribute's values, which decides the cases that are refused."""
    if attribute.kind and attribute.options:
        keyword = "FRAME" if attribute.frame else attribute.kind.upper()
        yield f"{keyword} ({', '.join(sorted(map(show, attribute.options)))})"
    elif attribute.kind and (attribute.single or attribute.has_values):
        yield attribute.declared.upper()
    if attribute.range:
        yield "FROM {} TO {}".format(*map(show, attribute.range))
    if attribute.required:
        yield "REQUIRED"
