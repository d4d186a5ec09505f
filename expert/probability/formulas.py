"""Formulas over a network's variables, from syntax trees."""

from collections.abc import Mapping
from functools import reduce

from expert import bayes
from expert.inputs.text import Reading, TermReader
from expert.inputs.vocabulary import Vocabulary
from expert.language import syntax, words
from expert.language.printer import write
from expert.language.syntax import (
    Application,
    Expr,
    Word,
    arguments,
    bare,
    is_term,
)
from expert.model.diagnostics import InputError, listing, suggest
from expert.model.logic import LONGEST_SUM
from expert.model.names import fold
from expert.probability.variables import Chance, Term
from expert.values import OPERATORS, TEXT_TESTS, ComputeError, Value, divide


def name_of(node: Expr) -> str:
    """The name of a term or a function, folded; nothing for any other node."""
    return fold(syntax.head(node).text) if isinstance(node, syntax.TermNode) else ""


def halves(node: Application) -> tuple[Expr, Expr | None]:
    """What stands before and after the bar in `P(a | b)`."""
    if not node.args:
        raise InputError(f"{node.name.text}() is empty", node.span, "Name a variable of the network in it.")
    first, last = node.args[0], node.args[-1]
    return first if first is last else syntax.Conjunction(node.args, first.span._replace(end=last.span.end)), node.given


class Formulas:
    """Translates one row or query, and notes the `terms` that it mentions."""

    def __init__(self, chances: Mapping[str, Chance], vocabulary: Vocabulary) -> None:
        self.chances, self.reader = chances, TermReader(vocabulary)
        self.terms: dict[Term, Expr] = {}

    def individual(self, node: Expr) -> Value:
        """An argument that is not written outright."""
        raise InputError(f"'{write(node)}' is not an individual", node.span, "Name one here.")

    def outside(self, node: Expr) -> Value:
        """A value that comes from outside the network."""
        raise self.unknown(node)

    def unknown(self, node: Expr) -> InputError:
        if not is_term(node):
            return InputError(f"'{write(node)}' is not a variable of the network", node.span)
        name = syntax.head(node).text
        names = [chance.name for chance in self.chances.values()]
        for chance in self.chances.values():
            if fold(chance.label) == fold(name):
                return InputError(f"'{name}' is only the label of {chance.name}", node.span, f"Write {chance.name}.")
        listed = f"Its variables are {listing(names)}."
        return InputError(f"the network has no variable '{name}'", node.span, suggest(name, names) or listed)

    def chance(self, node: Expr) -> Chance | None:
        return self.chances.get(name_of(node)) if is_term(node) else None

    def term(self, node: Expr) -> Term:
        chance = self.chance(node := bare(node))
        if chance is None:
            raise self.unknown(node)
        if len(arguments(node)) != chance.attribute.arity:
            self.reader.attribute(node)  # refuses it in the usual words
        self.reader.note(getattr(node, "name", node), Reading.ATTRIBUTE, chance.attribute.name, chance.attribute)
        term = Term(chance, tuple(map(self.argument, arguments(node))))
        self.terms.setdefault(term, node)
        return term

    def argument(self, node: Expr) -> Value:
        written = self.reader.individual(node)
        return self.individual(node) if written is None else written

    def state(self, node: Expr, chance: Chance | None = None) -> bayes.State | None:
        """The state that a node names outright."""
        state = self.reader.literal(node)
        if chance:
            self.reader.note(node, Reading.VALUE, state, chance.attribute)
        return state if state is None or isinstance(state, str | int | float) else write(node)

    def formula(self, node: Expr) -> bayes.Formula:
        match node := bare(node):
            case _ if is_term(node):
                return bayes.Is(self.term(node).name, True, node.span)
            case syntax.Conjunction(parts):
                return bayes.Intersection(*map(self.formula, parts))
            case syntax.Disjunction(parts):
                return bayes.Union(*map(self.formula, parts))
            case syntax.Negation(operand):
                return _negated(self.formula(operand))
            case syntax.Equation(subject, value, _, denied):
                return _negated(self._has(subject, value)) if denied else self._has(subject, value)
            case syntax.Comparison(operands, signs) if not TEXT_TESTS.keys() & signs:
                tests = [self.compare(*test) for test in zip(operands, signs, operands[1:], strict=False)]
                return bayes.Intersection(*tests) if tests[1:] else tests[0]
            case syntax.Between(subject, low, high, span, denied):
                within = self.formula(syntax.Comparison((low, subject, high), ("<=", "<="), span))
                return _negated(within) if denied else within
            case syntax.WithCertainty():
                hint = "A formula has no CF. Give uncertain evidence as a fact."
            case syntax.Excepting():
                hint = "Write AND NOT."
            case _:
                hint = "A formula joins statements and comparisons with AND, OR and NOT."
        raise InputError(f"'{write(node)}' is not a formula", node.span, hint)

    def _has(self, left: Expr, right: Expr) -> bayes.Formula:
        left, right = bare(left), bare(right)
        if isinstance(right, syntax.Alternatives):
            return bayes.Union(*(self._has(left, choice) for choice in right.members))
        if is_term(left) and (state := self.state(right, self.chance(left))) is not None:
            return bayes.Is(self.term(left).name, state, right.span)
        if is_term(left) and isinstance(right, syntax.VariableName | Application) and not self.chance(right):
            return bayes.Is(self.term(left).name, self.outside(right), right.span)  # type: ignore[arg-type]
        return self._equal(left, right)

    def compare(self, left: Expr, sign: str, right: Expr) -> bayes.Formula:
        if sign not in ("=", "!="):
            return bayes.Compare(sign, self.number(left), self.number(right))
        own = self.chance(left)
        two_variables = self.chance(right) and not (own and isinstance(right, Word) and fold(right.text) in own.named)
        test = self._has(left, right) if own and not two_variables else self._equal(left, right)
        return test if sign == "=" else _negated(test)

    def _equal(self, left: Expr, right: Expr) -> bayes.Formula:
        """Two numbers are equal, or two variables are in states of the same name."""
        first, second = self.chance(left), self.chance(right)
        shared = [first.named[key] for key in first.named if key in second.named] if first and second else []
        if any(isinstance(state, str) for state in shared):
            names = self.term(left).name, self.term(right).name
            return bayes.Union(*(bayes.Intersection(*(bayes.Is(name, state) for name in names)) for state in shared))
        return bayes.Compare("=", self.number(left), self.number(right))

    def number(self, node: Expr) -> bayes.Expression:
        node = bare(node)
        if self.chance(node):
            return bayes.Value(self.term(node).name, node.span)
        match words.quotient(node) or node:
            case syntax.Constant() if isinstance(number := self.reader.literal(node), int | float):
                return number
            case syntax.Percent(syntax.Constant(value=int(percentage) | float(percentage))):
                return float(divide(percentage, 100))
            case syntax.Negative(operand):
                return -self.number(operand)
            case syntax.Operation(operands, signs):
                if len(operands) > LONGEST_SUM:
                    hint = "Give a part of it a name of its own."
                    raise InputError(f"this has more than {LONGEST_SUM} terms", node.span, hint)
                return reduce(self._apply, zip(signs, operands[1:], strict=True), self.number(operands[0]))
            case syntax.Name() | syntax.Quoted() | Application() | syntax.VariableName() | syntax.Aggregation():
                value = self.outside(node)
                if isinstance(value, int | float):
                    return value
                raise InputError(f"{write(node)} is '{value}', which is not a number", node.span)
        raise InputError(f"'{write(node)}' is not a number", node.span)

    def _apply(self, left: bayes.Expression, step: tuple[str, Expr]) -> bayes.Expression:
        """Two numbers are computed now, in decimal as a rule would."""
        sign, right = step[0], self.number(step[1])
        if sign == "/" and right == 0:
            raise InputError("this divides by zero", step[1].span)
        if not isinstance(left, int | float) or not isinstance(right, int | float):
            return bayes.Calculation(sign, left, right)
        try:
            result = OPERATORS[sign](left, right)
        except ComputeError as error:
            raise InputError(f"this {error}", step[1].span, error.hint) from None
        assert isinstance(result, int | float)
        return result


def _negated(formula: bayes.Formula) -> bayes.Formula:
    return formula.part if isinstance(formula, bayes.Complement) else bayes.Complement(formula)
