"""Terms, values and arithmetic, from syntax trees."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from expert.compile.survey import CLOCKS, Survey
from expert.compile.types import MEASURES, Types, Variables
from expert.functions.calls import BuiltinCall
from expert.functions.totals import TotalOrZero
from expert.inputs.text import Occurrence, Reading, TermReader, origin_of
from expert.inputs.vocabulary import Vocabulary
from expert.language import syntax, words
from expert.language.printer import write
from expert.language.syntax import Expr, Name, Quoted, Word, bare
from expert.language.writing import quote
from expert.model.diagnostics import InputError, Span
from expert.model.logic import (
    LONGEST_SUM,
    Arithmetic,
    Atom,
    Column,
    Condition,
    Constraint,
    Expression,
    Function,
    Lookup,
    Read,
    Var,
    conjoin,
)
from expert.model.names import fold
from expert.model.terms import Attribute, Kind
from expert.values import DURATION, NUMBER, OPERATIONS, TEXT, Builtin, ValueType


@dataclass(eq=False, repr=False)
class Names:
    """What all the readers of one rulebase share. A query has only the vocabulary, and an empty survey."""

    vocabulary: Vocabulary
    survey: Survey
    types: Types
    occurrences: list[Occurrence] | None = None
    lowered: dict[tuple[object, int, bool], tuple[Condition, int, int]] = field(
        default_factory=dict
    )  # shared conditions

    @classmethod
    def of(cls, vocabulary: Vocabulary, occurrences: list[Occurrence] | None = None) -> "Names":
        survey = Survey(vocabulary)
        return cls(vocabulary, survey, Types(vocabulary, survey), occurrences)


class ExpressionReader(TermReader):
    """Translates the operands of one rule, fact or query, and numbers its variables."""

    def __init__(self, names: Names, variable_types: Variables | None = None) -> None:
        super().__init__(names.vocabulary, names.occurrences)
        self.names, self.survey = names, names.survey
        self.variable_types = variable_types or {}
        self.places: dict[Var, syntax.VariableName] = {}  # where each variable was last seen
        self.variables: dict[str, Var] = {}
        self.reads: dict[object, Read] = {}  # a term has one value within one comparison
        self.shares_values = False  # whether a number or date that is read here is the one that the whole rule uses
        self.count = 0  # how many fresh variables have been made
        self.shown: Expr | None = None  # what stands alone in the braces of a text
        self.totals_bind = False  # whether a total's term may be what binds its arguments
        self.special: Callable[[str, int], Attribute | None] | None = None  # names that only a meta-rule has

    def fresh(self, prefix: str = "#") -> Var:
        self.count += 1
        return Var(f"{prefix}{self.count}")

    def variable(self, node: syntax.VariableName) -> Var:
        var = self.fresh("?_") if node.text == "?_" else self.variables.setdefault(node.text.casefold(), Var(node.text))
        self.places[var] = node
        self.note(node, Reading.VARIABLE, var.name)
        return var

    def resolve(self, name: Word, arity: int, span: Span) -> Attribute:
        attribute = (self.special and self.special(name.text, arity)) or self.vocabulary.find(name.text)
        if attribute is None or attribute.arity != arity:
            attribute = super().resolve(name, arity, span)
            self.describe(attribute)
        return attribute

    def describe(self, attribute: Attribute) -> None:
        """Give a new attribute what the survey and the inference of types found out about its name."""
        name, survey = attribute.name, self.survey
        attribute.text_places = self.names.types.text_places.get(name, attribute.text_places)
        attribute.counted, attribute.itemised = name in survey.counted, name in survey.itemised
        attribute.total = name in survey.totals
        attribute.type = self.names.types.of_attribute(name)
        attribute.kind = Kind.DATE if self.names.types.is_clock(name) else None
        attribute.ordered = attribute.numeric and name not in survey.numbers and name not in self.names.types.attributes
        attribute.has_values |= name in survey.valued or attribute.type is not None
        if attribute.has_values and name in survey.affirmed and not attribute.kind and not attribute.type:
            attribute.options[survey.affirmed[name]] = None

    def type_of(self, node: Expr) -> ValueType | None:
        return self.names.types.of(node, self.variable_types)

    def term(self, node: Expr) -> tuple[Attribute, tuple[Column, ...], list[Condition]]:
        """A term in a condition, and the conditions that work out any computed arguments."""
        attribute, nodes = self.attribute(node)
        return (attribute, *self.columns(self.arguments(attribute, nodes))) if nodes else (attribute, (), [])

    def columns(self, arguments: Iterable[Expression]) -> tuple[tuple[Column, ...], list[Condition]]:
        """Each argument as a value or a variable, and the conditions that give those variables their values."""
        columns: list[Column] = []
        before: list[Condition] = []
        for argument in arguments:
            if isinstance(argument, Read):
                before.append(argument.source)
                argument = argument.var
            elif isinstance(argument, Arithmetic):
                var = self.fresh()
                before.append(Constraint((var, argument), ("=",)))
                argument = var
            columns.append(argument)
        return tuple(columns), before

    def arguments(self, attribute: Attribute, nodes: Sequence[Expr]) -> list[Expression]:
        return [self.verbatim(attribute, place, node) or self.argument(node) for place, node in enumerate(nodes)]

    def argument(self, node: Expr) -> Expression:
        """Compile an argument of a term. Here a lone name is an individual, not an attribute."""
        if isinstance(node, Name) and node.text[-1] == "]" and not self.vocabulary.parent:
            self._read_lists(node)
        individual = None if self.is_computed(node) else self.individual(node)
        return self.expression(node) if individual is None else individual

    def _read_lists(self, item: Name) -> None:
        """Declare the lists on the path of an item such as `order.items[0]`, so that they are read from records."""
        for depth, path in enumerate(re.split(r"(?:\[[0-9]+\])+", item.text)[:-1]):
            attribute = self.resolve(Name(path, item.span), min(depth, 1), item.span)
            attribute.has_values = attribute.itemised = True

    def is_computed(self, node: Expr, subject: str = "") -> bool:
        """Whether a name that stands where a plain value could is TODAY, NOW or a division."""
        if not isinstance(node, Name):
            return False
        if node.text in CLOCKS:
            return subject not in self.survey.worded and self.names.types.is_clock(self.survey.name(node))
        return "/" in node.text and self.survey.divides(node, subject)

    def value(self, attribute: Attribute, node: Expr) -> Expression:
        """Compile what stands after IS."""
        node = bare(node)
        literal = None if self.is_computed(node, attribute.name) else self.spelled(attribute, node)
        if literal is None:
            return self.expression(node)
        if attribute.type is DURATION:
            literal = words.duration(node) or literal
        value = self.vocabulary.value(attribute, literal, node.span, origin_of(node))
        if not attribute.kind and self.vocabulary.owns(attribute):
            attribute.options[value] = None
        self.note(node, Reading.VALUE, value, attribute)
        return value

    def has_values(self, node: Word) -> bool:
        """Whether a lone name is an attribute with values.

        Quoted text counts as a name only if that name could not be written without quotes.
        """
        if isinstance(node, Quoted) and quote(node.text) == node.text:
            return False
        attribute = self.vocabulary.find(node.text)
        if attribute:
            return attribute.has_values and not attribute.arity
        name = self.survey.name(node)
        return name in self.survey.valued or self.names.types.is_clock(name)

    def number(self, node: Expr) -> Expression:
        """Compile an operand of arithmetic or of an ordering, which cannot be a plain word."""
        return self.expression(node, ordered=True)

    def expression(self, node: Expr, ordered: bool = False) -> Expression:
        """An expression in which names are attributes."""
        match node := bare(node):
            case syntax.Constant():
                return self.literal(node)  # type: ignore[return-value]
            case Name(text) if text[0].isdigit() or "/" in text:
                return self._odd_name(node, ordered)
            case Name() | Quoted():
                return self._read(node, ordered)
            case syntax.VariableName():
                return self.variable(node)
            case syntax.Negative(operand):
                kind = self.type_of(operand)
                has_unit = kind is not NUMBER and (NUMBER, "*", kind) in OPERATIONS  # so it cannot be taken from 0
                return Arithmetic((-1 if has_unit else 0, self.number(operand)), ("*" if has_unit else "-",))
            case syntax.Operation(operands, operators):
                if len(operands) > LONGEST_SUM:
                    raise InputError(f"this has more than {LONGEST_SUM} terms", node.span, "Use a total (+=) or SUM.")
                return Arithmetic(tuple(map(self.number, operands)), operators)
            case syntax.Aggregation():
                return self.aggregate(node)
            case syntax.Application():
                return self._call(node) or self._read(node, ordered)
            case syntax.Percent():
                hint = "Leave out the %, here and in the facts."
                raise InputError("a percentage stands only after CF", node.span, hint)
        raise InputError(f"'{write(node)}' is not a value", node.span, "Write a name, a number or a variable here.")

    def _odd_name(self, node: Name, ordered: bool) -> Expression:
        """Compile a name that begins with a digit or holds a slash, which may be a duration or a division."""
        if self.survey.name(node) not in self.survey.stated:
            if (duration := words.duration(node)) is not None:
                return duration
            if (parts := words.quotient(node)) and not self.vocabulary.find(node.text):
                return self.expression(parts)
        return self._read(node, ordered)

    def text(self, node: Expr) -> Expression:
        """An expression where text is wanted, so that a quoted word is itself."""
        return node.text if isinstance(node, Quoted) and not self.has_values(node) else self.expression(node)

    def aggregate(self, node: syntax.Aggregation) -> Read:
        raise InputError(f"'{write(node)}' cannot stand here", node.span)

    def is_call(self, node: Expr) -> bool:
        """Whether what looks like a term with arguments calls a built-in or declared function."""
        if not isinstance(node, syntax.Application):
            return False
        key = fold(node.name.text)
        return bool(self.names.types.builtin(node)) or (key in self.vocabulary.functions and key not in MEASURES)

    def _call(self, node: syntax.Application) -> Read | None:
        name = node.name
        key = fold(name.text) if isinstance(name, Name) else ""
        builtin = self.names.types.builtin(node)
        if key in self.vocabulary.functions or builtin:
            self.note(name, Reading.FUNCTION, name.text)
        if key in self.vocabulary.functions:
            return self.vocabulary.functions[key](self, node)
        if node.given or (name.text.lower() != name.text and key in MEASURES):
            needs = f"needs {MEASURES[key]} in the rulebase" if key in MEASURES else "cannot hold a '|'"
            raise InputError(f"{name.text}(...) {needs}", node.span)
        if name.text in ("COUNT", "SUM", "MEAN") and not self.vocabulary.find(name.text):
            raise InputError(f"{name.text} needs FOR", node.span, f"For example: {name.text}(?a FOR amount(?o) IS ?a)")
        return self._builtin(builtin, node) if builtin else None

    def _builtin(self, builtin: Builtin, node: syntax.Application) -> Read:
        if not builtin.accepts(len(node.args)):
            hint = f"It is written {builtin.signature}{', or with FOR' * builtin.repeats}."
            raise InputError(f"{builtin.name} has the wrong number of arguments", node.span, hint)
        args = [self.text(x) if builtin.parameter(k) is TEXT else self.number(x) for k, x in enumerate(node.args)]
        return self.lookup(BuiltinCall(builtin, write(node)), args)

    def lookup(self, function: Function, arguments: Iterable[Expression]) -> Read:
        """The value of a function of some expressions."""
        (args, before), var = self.columns(arguments), self.fresh()
        return Read(var, conjoin([*before, Lookup(function, args, var)]))

    def _read(self, node: Expr, ordered: bool) -> Read:
        attribute, args, before = self.term(node)
        if self.vocabulary.owns(attribute):
            attribute.has_values = True
        has_order = attribute.type and attribute.type.order
        if ordered and attribute.kind and not has_order and all(isinstance(v, str) for v in attribute.options):
            raise InputError(f"{attribute.name} is not a number", node.span, "Test it with IS, or declare it a NUMBER.")
        if (attribute, args) not in self.reads:
            self.reads[attribute, args] = self.read_of(attribute, args, before)
        return self.reads[attribute, args]

    def read_of(self, attribute: Attribute, args: tuple[Column, ...], before: Sequence[Condition] = ()) -> Read:
        """A term's value.

        A number or a date may have rival values. Its variable is named after the term, so that a rule computes with the
        same one that it has tested. Text is left free, since a list holds several at once.
        """
        is_shared = self.shares_values and attribute.type and attribute.type.order and not attribute.total
        var = Var(f"#{attribute.name}{args}") if is_shared else self.fresh()
        return Read(var, conjoin([*before, self.statement(attribute, args, var)]))

    def statement(self, attribute: Attribute, args: tuple[Column, ...], value: Column) -> Condition:
        """The condition that a term has a value."""
        if attribute.total and args and not self.totals_bind:
            return Lookup(TotalOrZero(attribute), args, value)
        return Atom(attribute.valued, (*args, value))

    def certainty(self, node: Expr) -> Expression:
        """What stands after CF: a number, a percentage, a word or an expression."""
        node = bare(node)
        if isinstance(node, Name) and self.vocabulary.word(node.text) is None:
            is_written = not self.has_values(node) and "/" not in node.text
        else:
            is_written = isinstance(node, syntax.Constant | syntax.Percent | Word)
        return self.written_certainty(node) if is_written else self.number(node)
