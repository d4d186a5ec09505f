"""Given statements, from text."""

import re
from collections.abc import Iterator

from expert.inputs.statements import forget, given
from expert.inputs.text import Occurrence, Reading, TermReader, Use, origin_of
from expert.inputs.vocabulary import Origin, Vocabulary
from expert.language import syntax
from expert.language.mistakes import grouped_number
from expert.language.parser import MOST_ERRORS, parse_expression
from expert.language.printer import write
from expert.language.syntax import Expr
from expert.model.diagnostics import Diagnostic, InputError, Source
from expert.model.lazy_regex import lazy
from expert.model.names import fold
from expert.model.terms import Attribute, Given, Row

_LINE = lazy(r"(?im)^[^\S\n]*(?:FACT[^\S\n]+(?!IS\b|CF\b)(?=[^\s#]))?([^\s#].*)")


def statements(node: Expr, reader: TermReader, cf: float = 1.0) -> Iterator[Given]:
    """The statements in a FACT, a GIVEN or a caller's text."""
    reader.use = Use.GIVEN
    match node:
        case syntax.Equation(subject, value, _, denied):
            yield from _valued(subject, value, reader, -cf if denied else cf)
        case syntax.WithCertainty(subject, certainty):
            yield from statements(subject, reader, cf * reader.written_certainty(certainty))
        case _ if syntax.is_term(node):
            yield from given(reader.vocabulary, *ground_term(node, reader), True, cf, node.span)
        case syntax.Comparison((subject, value), ("=",)):
            yield from _valued(subject, value, reader, cf)
        case syntax.Conjunction(parts):
            for part in parts:
                yield from statements(part, reader, cf)
        case syntax.Parenthesized(inner):
            yield from statements(inner, reader, cf)
        case syntax.Negation(operand):
            if isinstance(syntax.bare(operand), syntax.Conjunction):
                raise InputError("a fact cannot deny several things together", node.span, "Deny each: NOT a AND NOT b.")
            yield from statements(operand, reader, -cf)
        case _:
            hint = "Write a statement, such as: temperature is 38.5"
            raise InputError(f"'{write(node)}' is not a fact", node.span, hint)


def _valued(subject: Expr, node: Expr, reader: TermReader, cf: float) -> list[Given]:
    attribute, args = ground_term(subject, reader)
    value = reader.spelled(attribute, node)
    if value is None:
        hint = "Write one name or number, in quotes if it holds signs."
        raise InputError("a fact takes a plain value", node.span, hint)
    # A number is never printed with a last 0, so a printed fact still reads back.
    is_padded = isinstance(node, syntax.Constant) and reader.vocabulary.decimal_comma and node.text.endswith("0")
    if is_padded and (grouped := grouped_number(write(node), node.span, decimal_comma=True)):
        raise InputError.of([grouped])
    if isinstance(node, syntax.Name) and fold(node.text) == "unknown" and value not in attribute.options:
        return forget(attribute, args)
    found = given(reader.vocabulary, attribute, args, value, cf, node.span, origin_of(node))
    if found[0].relation.valued:
        reader.note(node, Reading.VALUE, found[0].row[-1], attribute)
    return found


def ground_term(node: Expr, reader: TermReader) -> tuple[Attribute, Row]:
    """The attribute and arguments of a term without variables."""
    attribute, nodes = reader.attribute(node)
    args = tuple([reader.verbatim(attribute, k, x) or reader.individual(syntax.bare(x)) for k, x in enumerate(nodes)])
    if None in args:
        place = nodes[args.index(None)].span
        raise InputError("a fact is about particular individuals", place, "Name one here, or write a rule.")
    return attribute, args


def read_term(vocabulary: Vocabulary, source: Source, origin: Origin = Origin.PROGRAM) -> tuple[Attribute, Row] | None:
    """The attribute and arguments of a term such as `age(Ann)`, or None if the text is some other expression."""
    node = parse_expression(source)
    return ground_term(node, TermReader(vocabulary, origin=origin)) if syntax.is_term(node) else None


def read_statements(vocabulary: Vocabulary, source: Source, cf: float = 1.0) -> list[Given]:
    """The statements in one expression, such as `sky is clear, NOT rain`, with their certainties scaled by `cf`."""
    return list(statements(parse_expression(source), TermReader(vocabulary, origin=Origin.PROGRAM), cf))


def read_text(vocabulary: Vocabulary, source: Source, occurrences: list[Occurrence] | None = None) -> list[Given]:
    """One statement a line, with or without FACT. Every faulty line is reported."""
    found: list[Given] = []
    errors: list[Diagnostic] = []
    reader = TermReader(vocabulary, occurrences)
    for line in _LINE.finditer(source.text):
        try:
            found += statements(parse_expression(source, _start(vocabulary, line), line.end()), reader)
        except InputError as error:
            errors += error.diagnostics
            if len(errors) >= MOST_ERRORS:
                break
    if errors:
        raise InputError.of(errors)
    return found


def _start(vocabulary: Vocabulary, line: re.Match[str]) -> int:
    """Where a line's statement begins: after FACT, unless that word is part of a name that the rulebase has."""
    whole = line[0].lstrip()
    named = len(whole) > len(line[1]) and vocabulary.find(re.split(r"(?i)\s+(?:is|cf)\b|[(,#]", whole)[0])
    return line.end() - len(whole) if named else line.start(1)
