"""The search for a premise's matches, defined once as a list of steps.

A search keeps a set of partial matches and takes each through the steps in turn. `step_kind` says what a step does to
a match, and `requirement` which certainties let the match go on. `codegen` writes the steps as Python loops for one
case, and `batch.columns.matching` takes them on whole columns.
"""

from collections.abc import Iterable, Mapping, Sequence, Set
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from expert.functions.calls import BuiltinCall
from expert.model.graphs import components
from expert.model.logic import (
    Aggregate,
    And,
    Arithmetic,
    Atom,
    Condition,
    Constraint,
    Expression,
    Lookup,
    Not,
    Read,
    Unless,
    Var,
    children,
    used,
    variables,
)
from expert.model.scope import ALWAYS, assignment, binds, conjuncts, offers, steps


class Step(NamedTuple):
    condition: Condition
    shared: frozenset[Var]  # its variables that are not local to it
    believed: bool = False  # it fetches a value for a comparison, and only believed values count
    whole: bool = False  # its certainty is taken as one number, and it binds nothing
    join: "Join | None" = None  # if the planner has chosen to match it through an index

    @property
    def gate(self) -> bool:
        """Whether it is an exception, which can end a match but never weakens it."""
        return type(self.condition) is Unless and self.condition.body is ALWAYS


class JoinMethod(StrEnum):
    """How to find the rows among those whose equal keys agree. Each is the name of a method of their summary."""

    ALL = "items"
    BETWEEN = "between"  # by one key
    OVERLAPPING = "overlapping"  # by two, the start and the end of an interval


class Join(NamedTuple):
    """How `joins` would match some steps through an index. Keys come from those steps, probes from what is known."""

    inner: Sequence[Step]
    equal: Mapping[Expression, Expression]  # the probe that each of some keys must equal
    method: JoinMethod = JoinMethod.ALL
    keys: Sequence[Expression] = ()
    probes: Sequence[Expression | None] = ()  # the ends of a range


class StepKind(Enum):
    WEIGH = auto()  # take the condition's certainty, from `meaning.worth`
    TEST = auto()  # keep the match if a comparison holds
    ASSIGN = auto()  # `?y = ?x + 1`, where ?y has no value yet
    SCAN = auto()  # extend the match with each statement that fits an atom
    LOOKUP = auto()  # extend it with each value that a function gives
    AGGREGATE = auto()  # extend it with a COUNT, SUM and so on
    ALTERNATIVES = auto()  # extend it with the values that any branch offers, then weigh the whole condition


class Requirement(Enum):
    BELIEVED = auto()  # above the threshold, and above 0
    KNOWN = auto()  # other than 0
    ANY = auto()


def step_kind(step: Step, bound: Set[Var]) -> StepKind:
    """What a step does, given the variables that the steps before it have bound."""
    condition, binds_more = step.condition, not step.shared <= bound
    if step.whole:
        return StepKind.WEIGH
    match condition:
        case Constraint():
            return StepKind.ASSIGN if assignment(condition, bound) else StepKind.TEST
        case Aggregate():
            return StepKind.AGGREGATE
        case _ if not binds_more:
            return StepKind.WEIGH
        case Atom():
            return StepKind.SCAN
        case Lookup():
            return StepKind.LOOKUP
    return StepKind.ALTERNATIVES


def requirement(step: Step, threshold: float) -> Requirement:
    """What a step's certainty must be for the match to go on. Below a threshold of 0, disbelief is passed on too."""
    if threshold >= 0 or step.believed:
        return Requirement.BELIEVED
    return Requirement.KNOWN if step.shared or step.gate else Requirement.ANY  # a variable ranges over what is known


def aggregate_outputs(aggregate: Aggregate, bound: Set[Var]) -> tuple[Expression, ...]:
    """What tells one of an aggregate's matches from another: its own variables, and last the value to aggregate."""
    own = binds(aggregate.condition, bound) - bound
    return (*sorted(var for var in own if not var.internal), aggregate.operand)


def needs_search(condition: Condition, bound: Set[Var], threshold: float) -> bool:
    """Whether a condition's certainty is that of its best match, and not just a formula of its parts' certainties."""
    match condition:
        case Not():
            return False
        case Lookup(_, _, value):
            return type(value) is Var and value not in bound
        case And(parts):
            return _are_linked(condition, parts, bound) or (threshold >= 0 and can_fail(condition))
        case Unless(body):
            return _are_linked(condition, (body,), bound) or (threshold >= 0 and can_fail(body))
        case Constraint() | Aggregate():
            return True
    return not children(condition) and not variables(condition) <= bound


def search_threshold(condition: Condition, threshold: float) -> float:
    """The threshold of the search for a condition's best match. A comparison reads only believed values."""
    return max(threshold, 0.0) if isinstance(condition, Constraint) else threshold


def _are_linked(whole: Condition, parts: tuple[Condition, ...], bound: Set[Var]) -> bool:
    """Whether some parts have a free variable that does not stay within one comparison."""
    free = binds(whole, bound) - bound
    if not all(var.internal for var in free):
        return True
    if not free:
        return False
    is_shared = sum(len(variables(part) & free) for part in parts) > len(free)
    return is_shared or not all(_keeps_its_values(part) or variables(part) <= bound for part in parts)


def _keeps_its_values(condition: Condition) -> bool:
    """Whether the values that it fetches for comparisons are used only inside it."""
    return type(condition) is Constraint or (type(condition) is not Aggregate and bool(children(condition)))


def split(condition: Condition, scope: Set[Var], threshold: float) -> list[Step]:
    """A premise as steps, in the order written. A comparison is opened up unless its 0 could still be passed on."""
    found = []
    parts = conjuncts(condition) if threshold >= 0 else _weighed_parts(condition, scope)
    for part in parts:
        if type(part) is not Constraint:
            whole = type(part) is Unless and part.body is not ALWAYS
            found.append(Step(part, frozenset(() if whole else variables(part) & scope), whole=whole))
        elif threshold < 0 and len(parts) > 1 and part.operators and _is_closed(part, scope):
            found.append(Step(part, frozenset(), whole=True))
        else:
            for step in steps([part]):
                own = used(step.operands) if type(step) is Constraint else variables(step)
                found.append(Step(step, frozenset(own & scope), believed=True))
    return found


def connected(todo: Sequence[Step], bound: Set[Var]) -> list[list[Step]]:
    """Steps in groups, of which no two share a variable that is not bound. Each keeps the order given."""
    free = [step.shared - bound for step in todo]
    groups = components(range(len(todo)), lambda k: [j for j, other in enumerate(free) if other & free[k]])
    return [[todo[k] for k in sorted(group)] for group in groups]


def computed_from(known: Set[Var], rest: Sequence[Step]) -> tuple[list[Step], Sequence[Step]]:
    """The steps that only fetch, compute or test values, once some variables are known; and the other steps."""
    known, found = set(known), []
    while step := next((step for step in rest if _only_computes(step, known)), None):
        found.append(step)
        known |= step.shared
        rest = [other for other in rest if other is not step]
    return found, rest


def _only_computes(step: Step, known: Set[Var]) -> bool:
    condition, new = step.condition, step.shared - known
    if isinstance(condition, Atom):
        return new.isdisjoint(condition.columns[: condition.relation.attribute.arity])
    return not new or (isinstance(condition, Constraint | Aggregate | Lookup) and new <= offers(condition, known))


def conjunction(todo: Iterable[Step]) -> And:
    """Steps as one condition again."""
    return And(tuple(bare(step.condition) for step in todo))


def bare(part: Condition) -> Condition:
    """A comparison that uses the values which other steps fetch, and fetches nothing itself."""
    return (
        Constraint(tuple(map(without_reads, part.operands)), part.operators) if isinstance(part, Constraint) else part
    )


def is_builtin(part: Condition) -> bool:
    """Whether it calls a built-in function, whose value depends on its arguments alone."""
    return isinstance(part, Lookup) and isinstance(part.function, BuiltinCall)


def without_reads(expression: Expression) -> Expression:
    """An expression with each term that it reads replaced by the variable that holds the term's value."""
    if isinstance(expression, Arithmetic):
        return Arithmetic(tuple(map(without_reads, expression.operands)), expression.operators)
    return expression.var if isinstance(expression, Read) else expression


def _weighed_parts(condition: Condition, scope: Set[Var]) -> list[Condition]:
    """Below a threshold of 0, an exception inside a conjunction zeroes only its own part."""
    match condition:
        case And(parts):
            return [c for part in parts for c in ([part] if _is_closed(part, scope) else _weighed_parts(part, scope))]
        case Unless(body, exception):
            return [*_weighed_parts(body, scope), *conjuncts(Unless(ALWAYS, exception))]
    return conjuncts(condition)


def _is_closed(condition: Condition, scope: Set[Var]) -> bool:
    return all(var.internal for var in variables(condition) & scope)


def can_fail(condition: Condition) -> bool:
    """Whether it does arithmetic, which text or a zero divisor could upset."""
    match condition:
        case Constraint(operands, signs) if set(signs) - {"=", "!="} or any(
            isinstance(x, Arithmetic) for x in operands
        ):
            return True
        case Lookup(function):
            return function.can_fail
        case Aggregate():
            return True
    return any(map(can_fail, children(condition)))
