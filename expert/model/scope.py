"""Which variables a condition binds, and which it needs bound before it can be tested."""

from collections.abc import Iterable, Sequence, Set
from typing import assert_never

from expert.model.logic import (
    Aggregate,
    And,
    AtLeast,
    Atom,
    Condition,
    Constraint,
    Expression,
    Known,
    Lookup,
    Not,
    Or,
    Unless,
    Var,
    Weighted,
    children,
    sources,
    used,
    variables,
)

ALWAYS = And(())


def conjuncts(condition: Condition) -> list[Condition]:
    """The parts that must all hold. An exception stands alone as `Unless(ALWAYS, exception)`."""
    match condition:
        case And(parts):
            return [inner for part in parts for inner in conjuncts(part)]
        case Unless(body, exception):
            exceptions = exception.parts if isinstance(exception, Or) else (exception,)
            return [*conjuncts(body), *(Unless(ALWAYS, each) for each in exceptions)]
    return [condition]


def share_variables(parts: Iterable[Condition]) -> bool:
    """Whether any variable occurs in more than one of some conditions."""
    own = [variables(part) for part in parts]
    return sum(map(len, own)) > len(set().union(*own))


def steps(parts: Iterable[Condition]) -> list[Condition]:
    """Conjuncts, with each comparison preceded by the conditions that fetch its values."""
    return [
        step
        for part in parts
        for step in (
            [*steps(c for s in sources(part.operands) for c in conjuncts(s)), part]
            if type(part) is Constraint
            else [part]
        )
    ]


def assignment(compare: Constraint, bound: Set[Var]) -> tuple[Var, Expression] | None:
    """Read `?y = ?x + 1` as giving `?y` its value, if it has none yet."""
    if compare.operators == ("=",):
        for target, value in (compare.operands, compare.operands[::-1]):
            if type(target) is Var and target not in bound and used([value]) <= bound:
                return target, value
    return None


def offers(step: Condition, bound: Set[Var]) -> set[Var]:
    """The variables to which one step can give values."""
    match step:
        case Atom() | Known(wanted=True):
            return variables(step)
        case Lookup(_, args, value):
            return used([value]) if used(args) <= bound else set()
        case Aggregate(result=result):
            return {result}
        case Constraint():
            return {found[0]} if (found := assignment(step, bound)) else set()
        case Or(parts) | AtLeast(_, parts):
            return set.intersection(*(binds(part, bound) for part in parts))
        case Weighted(part):
            return {var for var in binds(part, bound) if not var.internal}
        case Not() | Known() | And() | Unless():
            return set()
    assert_never(step)


def binds(condition: Condition, bound: Set[Var] = frozenset()) -> set[Var]:
    """The variables that have values in every match of a condition. The others are local to some part of it."""
    found, parts = set(bound), steps(conjuncts(condition))
    while True:
        before = len(found)
        for step in parts:
            found |= offers(step, found)
        if len(found) == before:
            return found


def unbound(condition: Condition, bound: Set[Var] = frozenset()) -> set[Var]:
    """The variables that a condition needs and nothing binds."""
    scope, parts = binds(condition, bound), steps(conjuncts(condition))
    missing = _circular(parts, bound, scope)
    for step in parts:
        match step:
            case Constraint(expressions):
                missing |= used(expressions) - scope
            case Aggregate(_, operand, inner):
                missing |= unbound(inner, scope) | (used([operand]) - binds(inner, scope))
            case _ if inside := children(step):  # each may have variables of its own
                missing.update(*(unbound(part, scope) for part in inside))
            case _:
                missing |= variables(step) - scope
    return missing


def _circular(parts: list[Condition], bound: Set[Var], scope: Set[Var]) -> set[Var]:
    """The variables that could be bound only once they were, as in `?x = MIN(n FOR n IS ?x)`."""
    have = set(bound)
    while parts:
        waiting = []
        for step in parts:
            own = used(step.operands) if type(step) is Constraint else variables(step)
            if (own & scope) - have <= (offered := offers(step, have)):
                have |= offered
            else:
                waiting.append(step)
        if len(waiting) == len(parts):
            break
        parts = waiting
    return set(scope) - have


def self_contained(parts: Sequence[Condition], bound: Set[Var] = frozenset()) -> Condition:
    """The conjunction of some conditions, less those that need a variable which none of the rest binds."""
    while lacking := unbound(And(tuple(parts)), bound):
        parts = [part for part in parts if lacking.isdisjoint(variables(part))]
    return And(tuple(parts))
