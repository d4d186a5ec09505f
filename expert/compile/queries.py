"""Compile the text that a caller passes in: goals, things to retract, and conditions whose certainty is wanted."""

from expert.compile.conditions import ConditionReader
from expert.compile.expressions import Names
from expert.functions.fuzzy import Membership
from expert.inputs.vocabulary import Vocabulary
from expert.language import syntax
from expert.language.parser import parse_expression
from expert.language.printer import write
from expert.language.syntax import Expr, bare, is_term
from expert.model.diagnostics import InputError, Source
from expert.model.logic import Atom, Condition, Lookup, Not, conjoin, open_atom
from expert.model.scope import unbound


def patterns(node: Expr, reader: ConditionReader) -> list[Atom]:
    """What a goal or a retraction names: a statement, or every statement about a term. Variables are open."""
    match node := bare(node):
        case syntax.Negation(operand):
            return patterns(operand, reader)
        case syntax.Equation(subject, value) | syntax.Comparison((subject, value)):
            if found := _statement_patterns(node, subject, value, reader):
                return found
        case _ if is_term(node):
            attribute, args, before = reader.term(node)
            if not before:
                relations = attribute.relations if attribute.has_values else [attribute.plain]
                return [open_atom(relation, args) for relation in relations]
    hint = "For example: fault, or fault is flat battery."
    raise InputError(f"'{write(node)}' is not a term or a statement", node.span, hint)


def _statement_patterns(node: Expr, subject: Expr, value: Expr, reader: ConditionReader) -> list[Atom]:
    reader.totals_bind = True
    condition = reader.condition(node)
    condition = condition.atom if isinstance(condition, Not) else condition
    if isinstance(condition, Atom):
        return [condition]
    attribute, args, _ = reader.term(subject)
    if attribute.sets and isinstance(value, syntax.Word):
        return [Atom(attribute.sets, (*args, reader.vocabulary.spell(value.text))), open_atom(attribute.valued, args)]
    return [open_atom(attribute.valued, args)] if isinstance(value, syntax.VariableName) else []


def read_patterns(vocabulary: Vocabulary, text: str) -> list[Atom]:
    reader = ConditionReader(Names.of(vocabulary))
    return [atom for node in syntax.listed(parse_expression(Source("<goal>", text))) for atom in patterns(node, reader)]


def read_name_or_patterns(vocabulary: Vocabulary, text: str) -> list[Atom]:
    """As `read_patterns`, but an attribute's bare name stands for all its statements, whatever their arguments."""
    attribute = vocabulary.find(text)
    if attribute:
        return [open_atom(relation, ()) for relation in attribute.relations]
    node = parse_expression(Source("<goal>", text))
    if isinstance(node, syntax.Word) and not vocabulary.find(node.text):
        return []  # reading it would create the attribute, and so fix its number of arguments
    return read_patterns(vocabulary, text)


def query(node: Expr, reader: ConditionReader) -> Condition:
    """A statement, or any condition, whose certainty someone wants to know."""
    if (
        is_term(node)
        and not reader.is_call(node)
        and (attribute := reader.attribute(node)[0]).has_values
        and not attribute.bare
    ):
        args, before = reader.term(node)[1:]
        return conjoin([*before, Atom(attribute.valued, (*args, reader.fresh()))])  # a term: its best value
    condition = reader.whole(node)
    reader.require_bound(unbound(condition), "this query")
    if isinstance(condition, Lookup) and isinstance(function := condition.function, Membership) and not function.denied:
        sets = function.relation.attribute.sets
        if sets and sets.concluded:  # a concluded set reports its strongest support
            return Atom(sets, (*condition.args, function.name))
    return condition


def read_query(vocabulary: Vocabulary, text: str) -> Condition:
    return query(parse_expression(Source("<statement>", text)), ConditionReader(Names.of(vocabulary)))
