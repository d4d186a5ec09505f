"""Rules and the other things that a rulebase declares."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple, TypeAlias

from expert.model.diagnostics import Span
from expert.model.logic import Condition, Expression, Var, is_computed
from expert.model.terms import Given, Pattern, Relation


class Group(NamedTuple):
    name: str
    priority: float = 0
    threshold: float | None = None
    exclusive: bool = False
    per: tuple[Var, ...] = ()
    strategy: tuple[str, ...] = ()
    span: Span | None = None


class Conclusion(NamedTuple):
    """A statement to support, a total to add to, or a set of a frame's values to put mass on."""

    relation: Relation
    columns: tuple[Expression, ...]
    cf: Expression
    span: Span

    @property
    def pattern(self) -> Pattern:
        return tuple([None if is_computed(column) else column for column in self.columns])


class Verb(StrEnum):
    """What follows DO. The last three are for meta-rules."""

    ASSERT = "ASSERT"
    RETRACT = "RETRACT"
    SET = "SET"
    PRINT = "PRINT"
    CALL = "CALL"
    HALT = "HALT"
    PREFER = "PREFER"
    DEFER = "DEFER"
    STRATEGY = "STRATEGY"


class Action(NamedTuple):
    """`DO verb ...`. The operands are a statement's columns, a text's pieces, or a function and its arguments."""

    verb: Verb
    relation: Relation | None
    operands: tuple[Expression, ...]
    cf: Expression
    span: Span


class Rule:
    """A rule as its author wrote it. Strategies rank matches by these fields."""

    __slots__ = (
        "actions", "because", "cf", "conclusions", "each", "group", "index", "meta", "name", "premise", "printed",
        "priority", "span", "specificity", "syntax", "threshold", "variables",
    )  # fmt: skip

    def __init__(self, name: str, index: int, span: Span, premise: Condition) -> None:
        self.name, self.index, self.span, self.premise = name, index, span, premise
        self.conclusions: tuple[Conclusion, ...] = ()
        self.actions: tuple[Action, ...] = ()
        self.group: Group | None = None
        self.priority: float = 0
        self.threshold: float | None = None  # as set for the rule, its group or its file
        self.each: tuple[Var, ...] = ()
        self.variables: tuple[Var, ...] = ()  # the variables that have a value in every match
        self.syntax: Any = None  # the rule as it was parsed, for the printer
        self.printed = ""  # its text, once an explanation has quoted it
        self.because = ""
        self.meta = False
        self.cf = 1.0  # its own CF
        self.specificity = 0  # how many conditions it has

    @property
    def floor(self) -> float:
        """What its premise must exceed to be believed: its threshold, and 0."""
        return max(self.threshold or 0.0, 0.0)

    def __repr__(self) -> str:
        return f"Rule({self.name!r})"


class Clause:
    """One conclusion with the premise that supports it: the unit of inference.

    A clause without a rule derives its statements from the function in its premise.
    """

    __slots__ = (
        "computes", "conclusion", "each", "fallback", "ground", "premise", "recursive", "rule", "stratum", "threshold",
        "twinned",
    )  # fmt: skip

    def __init__(self, rule: Rule | None, premise: Condition, conclusion: Conclusion, threshold: float = 0) -> None:
        self.rule, self.premise, self.conclusion, self.threshold = rule, premise, conclusion, threshold
        self.each: tuple[Var, ...] = rule.each if rule and not conclusion.relation.role else ()
        self.ground = False  # it has no variables, and concludes one statement with a written CF
        self.computes = False  # it is recursive and makes new values, so it could go on for ever
        self.twinned = False  # another conclusion of its rule may be the same statement
        self.fallback = False  # a DEFAULT
        self.recursive = False
        self.stratum = 0  # its place in the dependency order

    def __repr__(self) -> str:
        return f"Clause({self.rule}, {self.conclusion.span.text!r})"


Template: TypeAlias = tuple[Expression, ...]
"""A text as its pieces: literal strings, and the expressions that stood in braces."""


class Advice(NamedTuple):
    condition: Condition
    text: Template
    span: Span


class Expectation(NamedTuple):
    """A statement and its expected certainty, equal to `digits` decimals; with no certainty, it must be believed."""

    condition: Condition
    cf: float | None
    digits: int
    span: Span


class Test(NamedTuple):
    name: str
    givens: tuple[Given, ...]
    expectations: tuple[Expectation, ...]
    span: Span


class Trigger(NamedTuple):
    """A rule with actions, and the premise that sets them off."""

    rule: Rule
    premise: Condition
    threshold: float


def wildcards(action: Action) -> Sequence[Var]:
    """The `?_` in a RETRACT, which need no value."""
    return [x for x in action.operands if isinstance(x, Var) and x.anonymous] if action.verb == Verb.RETRACT else ()
