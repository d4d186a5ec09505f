"""What follows THEN: conclusions and actions."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from expert.compile.conditions import ConditionReader
from expert.compile.vagueness import fuzzy_set, subset_of
from expert.inputs.text import Reading, Use
from expert.language import syntax, words
from expert.language.printer import write
from expert.language.spellings import TERM_TESTS
from expert.language.syntax import Expr, Name, Quoted, Word, bare, is_term
from expert.model.diagnostics import InputError
from expert.model.logic import Arithmetic, Expression
from expert.model.names import fold
from expert.model.rules import Action, Conclusion, Template, Verb
from expert.model.terms import Attribute, Relation
from expert.values import BUILTINS, NUMBER, TEXT

_META_VERBS = (Verb.PREFER, Verb.DEFER, Verb.STRATEGY)


class _Part(NamedTuple):
    """One conclusion or action, with its NOTs and its CF taken off."""

    verb: Verb | None
    node: Expr
    denied: bool
    certainty: Expr | None

    @property
    def takes_cf(self) -> bool:
        return self.verb in (None, Verb.ASSERT, Verb.PREFER, Verb.DEFER) and not isinstance(self.node, syntax.Increment)


def _parts(node: Expr, verb: Verb | None = None, denied: bool = False, cf: Expr | None = None) -> Iterator[_Part]:
    match node:
        case syntax.WithCertainty(subject, certainty):
            yield from _parts(subject, verb, denied, certainty)
        case syntax.Conjunction(parts) if not denied:
            for part in parts:
                yield from _parts(part, verb, denied, cf)
        case syntax.Do(word, operand) if not verb:
            yield from _parts(operand or node, Verb(word))
        case syntax.Parenthesized(inner) | syntax.Negation(inner):
            yield from _parts(inner, verb, denied != isinstance(node, syntax.Negation), cf)
        case _:
            yield _Part(verb, node, denied, cf)


def read_conclusions(
    nodes: Sequence[Expr], reader: ConditionReader, rule_cf: float | None, meta: bool
) -> tuple[list[Conclusion], list[Action]]:
    """Compile what follows THEN.

    A lone CF after the last conclusion applies to all of them, unless the rule has a CF of its own.
    """
    parts = [part for node in nodes for part in _parts(node)]
    weighed = [part for part in parts if part.takes_cf]
    written = [part.certainty for part in weighed if part.certainty]
    shared = written[0] if len(written) == 1 and weighed[-1].certainty and rule_cf is None else None
    conclusions: list[Conclusion] = []
    actions: list[Action] = []
    shares_values = reader.shares_values
    for part in parts:
        has_acted = part.verb and any(action.relation for action in actions)  # so the facts must be read afresh
        reader.reads, reader.shares_values = {}, shares_values and not has_acted
        if part.certainty and not part.takes_cf and part.verb != Verb.SET:
            hint = "A total counts in full, and only ASSERT and SET give a CF."
            raise InputError("this takes no CF", part.certainty.span, hint)
        certainty = part.certainty or (shared if part.takes_cf else None)
        cf = reader.certainty(certainty) if certainty else rule_cf if rule_cf is not None and part.takes_cf else 1.0
        if meta and not part.verb and actions and actions[-1].verb == Verb.STRATEGY:
            part = part._replace(verb=Verb.STRATEGY)
        if meta != (part.verb in _META_VERBS):
            raise _misplaced(part, meta)
        if part.verb:
            actions.append(_action(part.verb, part, reader, cf))
        else:
            conclusions.append(Conclusion(*_statement(part, reader, cf), part.node.span))
    return conclusions, actions


def _misplaced(part: _Part, meta: bool) -> InputError:
    if meta:
        message = "a META rule can only DO PREFER, DEFER or STRATEGY"
        return InputError(message, part.node.span, "Write the rest as an ordinary rule.")
    return InputError(f"only a META rule can DO {part.verb}", part.node.span, "Begin this rule with META name:")


def _negated(cf: Expression) -> Expression:
    return -cf if isinstance(cf, float) else Arithmetic((0, cf), ("-",))


def _sides(node: Expr) -> tuple[Expr, Expr | None]:
    """The term that a conclusion is about, and its value if it has one."""
    match node:
        case syntax.Equation(subject, value) | syntax.Comparison((subject, value), ("=",)):
            return subject, value
        case syntax.Increment(total, _, amount):
            return total, amount
        case _ if is_term(node):
            return node, None
    raise InputError(f"'{write(node)}' cannot be concluded", node.span, "Conclude a statement, such as: risk is high")


def _subject(node: Expr, reader: ConditionReader) -> tuple[Attribute, tuple[Expression, ...]]:
    reader.use = Use.CONCLUDED
    attribute, nodes = reader.attribute(node)
    reader.use = Use.TESTED
    return attribute, tuple(reader.arguments(attribute, nodes))


def _statement(
    part: _Part, reader: ConditionReader, cf: Expression
) -> tuple[Relation, tuple[Expression, ...], Expression]:
    node = part.node
    subject, written = _sides(node)
    attribute, args = _subject(subject, reader)
    if isinstance(node, syntax.Increment):
        return attribute.valued, (*args, _addend(node, part, attribute, reader)), cf
    if attribute.total and not part.verb:
        hint = "Use += here, or use another name."
        raise InputError(f"{attribute.name} is a total, so rules can only add to it", node.span, hint)
    denied = part.denied != (isinstance(node, syntax.Equation) and node.denied)
    if written is None or (truth := reader.truth(attribute, written)):
        value: Expression | None = reader.vocabulary.affirmative(attribute)
        denied = denied != (written is not None and truth == -1)
    else:
        value = _value(attribute, subject, bare(written), reader, part)
    cf = _negated(cf) if denied else cf
    if value is None:
        if attribute.has_values and (attribute.kind or attribute.type):
            raise InputError(f"{attribute.name} needs a value", node.span, f"Write: {write(node)} is ...")
        attribute.bare = True
        return attribute.plain.evidence, args, cf
    if attribute.sets and isinstance(value, str):
        if isinstance(cf, float) and cf < 0:
            raise InputError("a fuzzy set cannot be concluded against", node.span, "Conclude the set that does apply.")
        attribute.sets.concluded = True
        return attribute.sets, (*args, value), cf
    return attribute.valued.evidence, (*args, value), cf


def _addend(node: syntax.Increment, part: _Part, attribute: Attribute, reader: ConditionReader) -> Expression:
    if part.verb or part.denied:
        hint = f"Write: DO SET {attribute.name} = {attribute.name} + 1"
        raise InputError("only a conclusion can add to a total", node.span, hint)
    if (kind := reader.type_of(node.amount)) and kind not in (NUMBER, TEXT):
        message = f"a total adds up numbers, and {write(node.amount)} is a {kind.name}"
        raise InputError(message, node.amount.span, "Add a number, or use SUM(... FOR ...).")
    return Arithmetic((0, reader.number(node.amount)), (node.operator[0],))


def _value(attribute: Attribute, subject: Expr, node: Expr, reader: ConditionReader, part: _Part) -> Expression:
    is_computed = isinstance(part.node, syntax.Comparison)
    if isinstance(node, Name) and fold(node.text) in TERM_TESTS and node.text not in attribute.options:
        hint = f'To conclude the word itself, put it in quotes: {attribute.name} is "{node.text}"'
        raise InputError(f"'is {node.text}' is a test, and cannot be concluded", node.span, hint)
    if isinstance(node, syntax.Alternatives):
        if not attribute.frame or part.verb:
            message = "only a FRAME attribute can be concluded to be ONE OF several values"
            raise InputError(message, node.span, "Join them with AND.")
        return subset_of(attribute, node, reader)  # type: ignore[return-value]
    if not isinstance(node, Word):
        return reader.value(attribute, node)
    if attribute.fuzzy and not part.verb and not (is_computed and reader.has_values(node)):
        return fuzzy_set(attribute, node, reader)
    if is_computed and reader.is_attribute(subject, node):
        return reader.expression(node)
    if isinstance(node, Quoted) and "{" in node.text and (pieces := template(node, reader)) != (node.text,):
        return Arithmetic(("", *pieces), ("&",) * len(pieces))
    reader.use = Use.CONCLUDED
    value = reader.value(attribute, node)
    reader.use = Use.TESTED
    return value


def _action(verb: Verb, part: _Part, reader: ConditionReader, cf: Expression) -> Action:
    node = part.node
    relation, operands = None, tuple[Expression, ...]()
    if verb == Verb.RETRACT and is_term(node):
        attribute, operands = _subject(node, reader)
        relation = attribute.main.evidence
    elif verb in (Verb.ASSERT, Verb.SET, Verb.RETRACT):
        relation, operands, cf = _statement(part, reader, cf)
    elif verb == Verb.PRINT:
        operands = template(node, reader)
    elif verb == Verb.CALL:
        operands = _call(node, reader)
    elif verb == Verb.STRATEGY:
        operands = (node.text if isinstance(node, Word) else write(node),)
    elif verb != Verb.HALT:
        operands, cf = (reader.argument(node),), _negated(cf) if verb == Verb.DEFER else cf
    return Action(verb, relation, operands, cf, node.span)


def _call(node: Expr, reader: ConditionReader) -> tuple[Expression, ...]:
    if not is_term(node):
        hint = "For example: DO CALL notify(?who, 3)"
        raise InputError("CALL takes a function's name and its arguments", node.span, hint)
    name = syntax.head(node)
    reader.note(name, Reading.FUNCTION, name.text)
    return name.text, *[x.text if isinstance(x, Quoted) else reader.operand(x) for x in syntax.arguments(node)]


def template(node: Expr, reader: ConditionReader) -> Template:
    """A text in which `{?x}`, `{score}` or `{?a * 2}` stands for a value. Other braces are only text."""
    if not isinstance(node, Quoted):
        raise InputError("a text in double quotes is needed here", node.span, 'For example: "The total is {?n}."')
    pieces: list[Expression] = []
    for text, inner in words.template(node):
        if inner and _reads_something(inner, reader):
            reader.shown = inner
            pieces.append(reader.expression(inner))
        elif pieces and isinstance(pieces[-1], str):
            pieces[-1] += text
        elif text:
            pieces.append(text)
    return tuple(pieces)


def _reads_something(node: Expr, reader: ConditionReader) -> bool:
    match node:
        case Name():
            parts = words.quotient(node)
            return reader.has_values(node) or bool(parts and _reads_something(parts, reader))
        case syntax.Application(name):
            is_function = name.text in BUILTINS or fold(name.text) in reader.vocabulary.functions
            return is_function or name.text[:1] == "." or reader.survey.name(node) in reader.survey.valued
        case syntax.Operation() | syntax.Negative() | syntax.Parenthesized():
            return any(_reads_something(part, reader) for part in syntax.children(node))
    return isinstance(node, syntax.VariableName | syntax.Aggregation)
