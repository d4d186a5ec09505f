"""Conditions, from syntax trees. NOT is pushed inward on the way, by De Morgan's laws."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from typing import assert_never

from expert.compile.expressions import ExpressionReader
from expert.compile.vagueness import membership
from expert.functions.calls import BuiltinCall
from expert.inputs.text import Reading
from expert.language import syntax, words
from expert.language.printer import write
from expert.language.spellings import AGGREGATES, TERM_TESTS, TermTest
from expert.language.syntax import Expr, Name, Quoted, Word, bare, is_term
from expert.model.diagnostics import InputError, suggest
from expert.model.logic import (
    Aggregate,
    And,
    Arithmetic,
    AtLeast,
    Atom,
    Column,
    Condition,
    Constraint,
    Expression,
    Known,
    Not,
    Or,
    Read,
    Unless,
    Var,
    Weighted,
    conjoin,
    fetching,
)
from expert.model.names import fold
from expert.model.scope import unbound
from expert.model.terms import Attribute, Kind
from expert.values import (
    BUILTINS,
    DATE,
    DURATION,
    OPPOSITES,
    SAME_DATE,
    TEXT,
    TEXT_TESTS,
    SpellingError,
    ValueType,
    compile_pattern,
)


class ConditionReader(ExpressionReader):
    """Translates the conditions of one rule or query."""

    tests = 0  # how many conditions have been read, which is a rule's specificity
    matches_days = False  # whether `IS date` holds for a time on that day, as in a rule, or names a statement

    def condition(self, node: Expr, denied: bool = False) -> Condition:
        match node:
            case syntax.Equation(subject, value):
                return self._equation(subject, value, denied != node.denied)
            case syntax.Conjunction(parts):
                with self._apart(denied):
                    return _join([self._part(part, denied) for part in parts], both=not denied)
            case syntax.Comparison(operands, operators):
                return self._comparison([bare(operand) for operand in operands], operators, denied)
            case Name() | Quoted() | syntax.Application(given=None):
                return self._bare(node, denied)
            case syntax.Disjunction(parts):
                with self._apart(not denied):
                    return _join([self.condition(part, denied) for part in parts], both=denied)
            case syntax.Negation(operand):
                return self.condition(operand, not denied)
            case syntax.Parenthesized(inner):
                return self.condition(inner, denied)
            case syntax.Between():
                return self._between(node, denied != node.denied)
            case syntax.AtLeastOf():
                return self._at_least(node, denied)
            case syntax.WithCertainty(subject, certainty):
                weight = self.written_certainty(certainty)
                with self._apart(abs(weight) != 1):
                    weighed = self.condition(subject, denied != (weight < 0))
                return weighed if abs(weight) == 1 else Weighted(weighed, abs(weight))
            case syntax.Excepting(body, exceptions):
                with self._apart(denied):
                    main = self.condition(body, denied)
                with self._apart():
                    others = [self.condition(part) for part in exceptions]
                return _join([main, *others], both=False) if denied else Unless(main, _join(others, both=False))
            case syntax.Alternatives(members):
                hint = f"Write: AT LEAST 1 OF ({', '.join(map(write, members))})"
            case (
                syntax.Application() | syntax.Constant() | syntax.Percent() | syntax.VariableName() | syntax.Do()
                | syntax.Aggregation() | syntax.Negative() | syntax.Operation() | syntax.Increment() | syntax.Labelled()
                | syntax.NoisyCauses()
            ):  # fmt: skip
                hint = "Compare it with something, or put a name that holds signs in double quotes."
            case _:
                assert_never(node)
        raise InputError(f"'{write(node)}' is not a condition", node.span, hint)

    @contextmanager
    def _apart(self, applies: bool = True) -> Iterator[None]:
        """Inside a part that need not hold, such as a branch of an OR, each comparison fetches its own values."""
        shared, self.shares_values = self.shares_values, self.shares_values and not applies
        yield
        self.shares_values = shared

    def _part(self, node: Expr, denied: bool) -> Condition:
        """A part of a conjunction. One that several rules share is translated once, unless it has variables."""
        same = syntax.sameness(node)
        if denied or same not in self.survey.shared or self.places or self.special or self.occurrences is not None:
            return self.condition(node, denied)
        key, tests = (same, self.count, self.shares_values), self.tests
        if key in self.names.lowered:
            condition, self.count, added = self.names.lowered[key]
            self.tests += added
            return condition
        condition = self.condition(node)
        if not self.places:
            self.names.lowered[key] = condition, self.count, self.tests - tests
        return condition

    def _bare(self, node: Expr, denied: bool) -> Condition:
        """Compile a term that stands alone, as a yes/no condition."""
        self.reads, self.tests = {}, self.tests + 1
        if self.is_call(node):
            return self._holds(node, denied)
        attribute, args, before = self.term(node)
        if (value := self.vocabulary.affirmative(attribute)) is not None:
            atom = Atom(attribute.valued, (*args, value))
        elif attribute.has_values and (attribute.kind or attribute.type):
            example = "> 0" if attribute.numeric else f"IS {next(iter(attribute.options), 'KNOWN')}"
            message = f"{attribute.name} has values, so it is not yes or no"
            raise InputError(message, node.span, f"Write: {write(node)} {example}")
        else:
            atom = Atom(attribute.plain, args)
            attribute.bare |= self.vocabulary.owns(attribute)
        found = Not(atom) if denied else atom
        return conjoin([*before, found]) if before else found

    def _holds(self, call: Expr, denied: bool) -> Condition:
        """Compile a call of a declared function that stands alone, as a yes/no condition."""
        if kind := self.type_of(call):
            raise InputError(f"{write(call)} is not yes or no", call.span, f"It gives a {kind.name}. Compare that.")
        return Constraint((self.expression(call), self.vocabulary.spell("yes")), ("!=" if denied else "=",))

    def _equation(self, left: Expr, right: Expr, denied: bool) -> Condition:
        if (type(left) is not Name and (not is_term(left) or self.is_call(left))) or self.is_computed(left):
            return self._equal_values(left, right, denied)
        if isinstance(right, syntax.Alternatives):
            tests, found = self.tests, _join([self._equation(left, each, denied) for each in right.members], denied)
            self.tests = tests + 1
            return found
        self.reads = {}
        attribute, args, before = self.term(left)
        self.tests += 1
        test = TERM_TESTS.get(fold(right.text)) if isinstance(right, Name) else None
        if test and write(right) not in attribute.options:
            found = _term_test(test, attribute, args, denied)
        elif truth := self.truth(attribute, right):
            found = Not(Atom(attribute.plain, args)) if (truth < 0) != denied else Atom(attribute.plain, args)
            attribute.bare |= self.vocabulary.owns(attribute)
        elif attribute.fuzzy and isinstance(right, Word):
            found = membership(attribute, args, right, denied, self)
        else:
            found = self._has_value(attribute, args, self.value(attribute, right), denied)
        return conjoin([*before, found]) if before else found

    def _has_value(self, attribute: Attribute, args: tuple[Column, ...], value: Expression, denied: bool) -> Condition:
        is_day = self.matches_days and isinstance(value, date) and attribute.kind in (None, Kind.DATE)
        if isinstance(value, Arithmetic | Read) or (denied and attribute.total) or (is_day and attribute.type is DATE):
            read, sign = self.read_of(attribute, args), SAME_DATE if attribute.type is DATE else "="
            return Constraint((read, value), (OPPOSITES[sign] if denied else sign,))
        if denied:
            return Not(Atom(attribute.valued, (*args, value)))
        found = self.statement(attribute, args, value)
        if attribute.kind == Kind.ANY_OF and isinstance(value, Var):  # "none" is not one of the things listed
            return And((found, Constraint((value, self.vocabulary.spell("none")), ("!=",))))
        return found

    def _equal_values(self, left: Expr, right: Expr, denied: bool) -> Condition:
        """`?x IS red`, or `WEEKDAY(due) IS ONE OF (6, 7)`."""
        self.reads, self.tests = {}, self.tests + 1
        subject, kind = self.expression(left), self.type_of(left)
        choices = right.members if isinstance(right, syntax.Alternatives) else (right,)
        values = [self._constant(choice, kind) if kind else self.argument(choice) for choice in choices]
        if kind is TEXT and self.is_call(left) and all(isinstance(choice, Name) for choice in choices):
            subject = self.lookup(BuiltinCall(BUILTINS["LOWER"], f"LOWER({write(left)})"), [subject])
            values = [write(choice).lower() for choice in choices]  # letter case counts only in quotes
        sign = _equality(kind, [left, *choices])
        return _join([Constraint((subject, value), (OPPOSITES[sign] if denied else sign,)) for value in values], denied)

    def _constant(self, node: Expr, kind: ValueType) -> Expression:
        """Compile an operand that is compared with a value of a known type. Text keeps its spelling."""
        if kind is TEXT and isinstance(node, Word | syntax.Constant):
            return node.text or write(node)
        return (kind is DURATION and words.duration(node)) or self.argument(node)

    def _comparison(self, nodes: Sequence[Expr], signs: tuple[str, ...], denied: bool) -> Condition:
        is_equality = signs in (("=",), ("!=",))
        if is_equality and is_term(nodes[0]) and isinstance(nodes[1], Word) and not self.is_attribute(*nodes):
            return self._equation(nodes[0], nodes[1], denied != (signs[0] == "!="))
        self.reads, self.tests = {}, self.tests + 1
        if signs[0] in TEXT_TESTS:
            operands: tuple[Expression, ...] = self.expression(nodes[0]), self._part_of_text(nodes[1], signs[0])
        elif set(signs) <= {"=", "!="}:
            kind = next(filter(None, map(self.type_of, nodes)), None)
            operands = tuple([self.operand(node, kind) for node in nodes])
            same = _equality(kind, nodes)
            signs = tuple([same if sign == "=" else OPPOSITES[same] for sign in signs])
        else:
            operands = tuple(map(self.number, nodes))
        if not denied:
            return Constraint(operands, signs)
        return _join([Constraint(operands[k : k + 2], (OPPOSITES[sign],)) for k, sign in enumerate(signs)], both=False)

    def _part_of_text(self, node: Expr, operator: str) -> Expression:
        part = self.operand(node, TEXT)
        if operator == "MATCHES" and isinstance(part, str):
            try:
                compile_pattern(part)
            except SpellingError as error:
                raise InputError(str(error), node.span, error.hint) from None
        return part

    def _between(self, node: syntax.Between, denied: bool) -> Condition:
        found = self._comparison((node.low, node.subject, node.high), ("<=", "<="), denied)
        low, high = (end.value if isinstance(end, syntax.Constant) else None for end in (node.low, node.high))
        if isinstance(low, int | float) and isinstance(high, int | float) and low > high:
            hint = f"Write: {write(node._replace(low=node.high, high=node.low))}"
            raise InputError("BETWEEN needs its lower end first", node.span, hint)
        return found

    def _at_least(self, node: syntax.AtLeastOf, denied: bool) -> Condition:
        """Compile AT LEAST k OF n conditions. Its negation is that at least n - k + 1 of them fail."""
        count, size = int(node.least.value), len(node.parts)  # type: ignore[arg-type]
        if not 1 <= count <= size:
            message = f"this lists {size} condition{'s' * (size > 1)}, so it cannot ask for at least {count}"
            raise InputError(message, node.span, "Put commas between them, and a count from 1 up to their number.")
        count = size - count + 1 if denied else count
        with self._apart(count < size):
            parts = [self.condition(part, denied) for part in node.parts]
        return _join(parts, both=count > 1) if count in (1, size) else AtLeast(count, tuple(parts))

    def is_attribute(self, subject: Expr | None, name: Expr) -> bool:
        """Whether a lone name after = or != is an attribute to read, and not a plain value.

        A name that is taken for a value is recorded, so that a case which gives it as an input can be refused.
        """
        assert isinstance(name, Word)
        term = self.survey.name(subject) if subject else ""
        if self.has_values(name) or self.is_computed(name, term):
            return True
        if words.quotient(name) and term not in self.survey.worded:
            return True
        if isinstance(name, Name) and not self.vocabulary.parent:
            self.vocabulary.read_as_value.setdefault(self.vocabulary.spell(name.text), name.span)
        return False

    def operand(self, node: Expr, kind: ValueType | None = None) -> Expression:
        """One side of = or !=, where the other may have a known type."""
        if isinstance(node, Word) and not self.is_attribute(None, node):
            if isinstance(node, Quoted) or kind is not TEXT:
                self.note(node, Reading.VALUE, node.text)
            return self._constant(node, kind) if kind else self.vocabulary.spell(node.text)
        return self._constant(node, kind) if kind and isinstance(node, syntax.Constant) else self.expression(node)

    def aggregate(self, node: syntax.Aggregation) -> Read:
        name = node.function
        function = name.text.upper()
        if function not in AGGREGATES:
            raise InputError(f"'{name.text}' is not an aggregate", name.span, suggest(name.text, AGGREGATES))
        self.note(name, Reading.FUNCTION, function)
        outer, self.reads = self.reads, {}
        with self._apart():
            operand = self.expression(node.operand, ordered=function != "COUNT")
            condition, result = self.condition(node.condition), self.fresh()
        self.reads = outer
        return Read(result, Aggregate(function, operand, fetching(condition, [operand]), result))

    def whole(self, node: Expr) -> Condition:
        """Compile a complete premise or query, in which every variable must get a value."""
        condition = self._part(node, False)
        if self.places and unbound(condition) and not self.totals_bind:
            self.totals_bind, self.tests, self.reads = True, 0, {}
            condition = self.condition(node)
        return condition

    def require_bound(self, missing: set[Var], owner: str) -> None:
        named = sorted(var for var in missing if var in self.places)
        if named:
            node = self.places[named[0]]
            near = suggest(node.text, [var.name for var in self.variables.values() if var not in missing])
            near = "Name it, and use that name in a condition too." if node.text == "?_" else near
            hint = near or "Use it in a positive condition too; to say that there is none, use UNLESS."
            raise InputError(f"{owner}: no condition gives {node.text} a value", node.span, hint)


def _term_test(test: TermTest, attribute: Attribute, args: tuple[Column, ...], denied: bool) -> Condition:
    match test:
        case "known" | "unknown":
            return Known(attribute, args, (test == "known") != denied)
    assert_never(test)


def _equality(kind: ValueType | None, nodes: Sequence[Expr]) -> str:
    """The operator for `=` between some nodes.

    Dates are compared by day, unless one side is a variable, since `=` may then be an assignment.
    """
    return SAME_DATE if kind is DATE and not any(isinstance(node, syntax.VariableName) for node in nodes) else "="


def _join(parts: list[Condition], both: bool) -> Condition:
    if both:
        return conjoin(parts)
    flat = tuple(inner for part in parts for inner in (part.parts if isinstance(part, Or) else (part,)))
    return flat[0] if len(flat) == 1 else Or(flat)
