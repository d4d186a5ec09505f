"""P(...) inside a rule, where the rule supplies some of its parts.

In `P(grade(?s) is A)` or `P(height > limit)`, the variable and the term outside the network are holes. `Holes` finds
them when the rule is compiled, and `Filled` reads the formula again with a value in each when the rule is matched.
"""

from collections.abc import Mapping, Sequence

from expert import bayes
from expert.bayes.formulas import mentions
from expert.compile.expressions import ExpressionReader
from expert.inputs.vocabulary import Vocabulary
from expert.language.printer import write
from expert.language.syntax import (
    Application,
    Expr,
    Word,
)
from expert.model.logic import Column, Condition, Constraint, Read, Var
from expert.model.terms import Row
from expert.probability.formulas import Formulas
from expert.probability.functions import StatisticQuery
from expert.probability.grounding import Scheme
from expert.probability.variables import Chance
from expert.values import Value


class Hole(str):
    """Stands for an individual that the rule supplies in `var`."""

    var: Var


class Holes(Formulas):
    """Reads a formula once, to find its holes and its mistakes."""

    def __init__(self, chances: Mapping[str, Chance], reader: ExpressionReader) -> None:
        super().__init__(chances, reader.vocabulary)
        self.reader = self.expressions = reader
        self.holes: dict[int, tuple[Expr, Var]] = {}  # by where each starts
        self.before: list[Condition] = []  # what gives their variables values

    def individual(self, node: Expr) -> Value:
        expression, hole = self.expressions.expression(node), Hole(write(node))
        if isinstance(expression, Read):
            hole.var = expression.var
            self.before.append(expression.source)
        elif isinstance(expression, Var):
            hole.var = expression
        else:
            hole.var = self.expressions.fresh()
            self.before.append(Constraint((hole.var, expression), ("=",)))
        self.holes[node.span.start] = node, hole.var
        return hole

    def outside(self, node: Expr) -> Value:
        if isinstance(node, Word) and not self.expressions.has_values(node):
            raise self.unknown(node)
        self.individual(node)
        return 1

    def compare(self, left: Expr, sign: str, right: Expr) -> bayes.Formula:
        found = super().compare(left, sign, right)
        if next(mentions(found), None) is None:
            raise self.unknown(left)
        return found

    def wanted(self) -> list[tuple[Chance, tuple[Column, ...]]]:
        return [(chance, tuple(a.var if isinstance(a, Hole) else a for a in args)) for chance, args in self.terms]

    def check(self, question: StatisticQuery, scheme: Scheme) -> None:
        """Refuse now a variable or a state that could never be there."""
        for term, node in self.terms.items():
            if not any(isinstance(arg, Hole) for arg in term.args):
                scheme.require(term, node.span)
        chances = {term.name: term.chance for term in question.terms}
        for part in (question.subject, question.given):
            for mention in mentions(part) if part is not None else ():
                chance = chances[mention.variable]
                if isinstance(mention, bayes.Value):
                    chance.variable.numbers(mention.span)
                elif mention.span and mention.span.start not in self.holes:
                    chance.check_state(mention.state, mention.span, part is question.given)


class Filled(Formulas):
    """Reads a formula with a value for each of its holes."""

    values: Mapping[int, Value]

    @classmethod
    def question(
        cls, chances: Mapping[str, Chance], vocabulary: Vocabulary, node: Application, holes: Sequence[Expr], args: Row
    ) -> StatisticQuery:
        formulas = cls(chances, vocabulary)
        formulas.values = {hole.span.start: arg for hole, arg in zip(holes, args, strict=True)}
        return StatisticQuery.read(node, formulas)

    def individual(self, node: Expr) -> Value:
        return self.values[node.span.start]

    outside = individual
