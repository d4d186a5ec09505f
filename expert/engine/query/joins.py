"""Joins on a comparison: a hash join for `code(?a) = key(?b)`, and a range join for `?low <= size(?x) < ?high`.

One side of the comparison is known, and the other is computed from conditions that are still to be matched. Those
conditions become a view, indexed by that side. The comparison is still tested afterwards, so the index has only to
give a superset.
"""

from collections.abc import Iterator, Sequence, Set

from expert.engine.query.steps import Join, JoinMethod, Step
from expert.functions.calls import BuiltinCall
from expert.model.logic import And, Arithmetic, Atom, Constraint, Expression, Lookup, Read, Var, used

_Limit = tuple[Expression, str, Expression]
_MIRRORED = {"=": "=", "<": ">", "<=": ">", ">": "<", ">=": "<"}


def joins(rest: Sequence[Step], bound: Set[Var]) -> Iterator[Join]:
    """The joins that could be taken next, given the steps that remain."""
    limits: dict[Expression, dict[str, Expression]] = {}
    for key, sign, probe in _limits(rest, bound):
        limits.setdefault(key, {}).setdefault(sign, probe)
    inners = {key: inner for key in limits if (inner := _binding(used([key]), rest, bound))}
    for key, inner in inners.items():
        probes = limits[key]
        if "=" in probes:
            yield Join(inner, [key], JoinMethod.EQUAL, [probes["="]])
            continue
        yield Join(inner, [key], JoinMethod.BETWEEN, [probes.get(">"), probes.get("<")])
        for end, other in inners.items() if ">" not in probes else ():
            if ">" in limits[end] and not (_variables(inner) - bound).isdisjoint(_variables(other)):
                both = _binding(used([key, end]), rest, bound)
                yield Join(both, [end, key], JoinMethod.OVERLAPPING, [limits[end][">"], probes["<"]])


def as_step(join: Join) -> Step:
    return Step(And(tuple(step.condition for step in join.inner)), _variables(join.inner), join=join)


def _variables(steps: Sequence[Step]) -> frozenset[Var]:
    return frozenset[Var]().union(*(step.shared for step in steps))


def _limits(rest: Sequence[Step], bound: Set[Var]) -> Iterator[_Limit]:
    """Each (key, sign, probe) that the comparisons imply, where the probe is known and no part of the key is."""
    pairs: list[_Limit] = []
    for compare in (step.condition for step in rest if isinstance(step.condition, Constraint) and not step.whole):
        operands = [without_reads(operand) for operand in compare.operands]
        for left, sign, right in zip(operands, compare.operators, operands[1:], strict=False):
            pairs += [(left, sign[0], right), (right, _MIRRORED[sign], left)] if sign in _MIRRORED else []
    for pair in (*pairs, *_distances(rest, pairs)):
        for key, sign, probe in _rearranged(*pair):
            if used([key]) and used([key]).isdisjoint(bound) and set() < used([probe]) <= bound:
                yield key, sign, probe


def _distances(rest: Sequence[Step], pairs: Sequence[_Limit]) -> Iterator[_Limit]:
    """`ABS(a - b) < 5` limits both `a - b` and `b - a`."""
    values = {left: right for left, sign, right in pairs if sign == "="}
    for call in (step.condition for step in rest if isinstance(step.condition, Lookup)):
        is_abs = isinstance(call.function, BuiltinCall) and call.function.name == "ABS"
        difference = values.get(call.args[0]) if is_abs else None
        if isinstance(difference, Arithmetic) and difference.operators == ("-",):
            for limit in (right for left, sign, right in pairs if left == call.value and sign == "<"):
                yield difference, "<", limit
                yield Arithmetic(difference.operands[::-1], ("-",)), "<", limit


def _rearranged(side: Expression, sign: str, other: Expression) -> Iterator[_Limit]:
    """`b - a < 60` also limits b, and a."""
    yield side, sign, other
    if isinstance(side, Arithmetic) and side.operators == ("-",) and sign != "=":
        later, earlier = side.operands
        yield later, sign, Arithmetic((earlier, other), ("+",))
        yield earlier, _MIRRORED[sign], Arithmetic((later, other), ("-",))


def without_reads(expression: Expression) -> Expression:
    """An expression with each term that it reads replaced by the variable that holds the term's value."""
    if isinstance(expression, Arithmetic):
        return Arithmetic(tuple(map(without_reads, expression.operands)), expression.operators)
    return expression.var if isinstance(expression, Read) else expression


def _binding(wanted: Set[Var], rest: Sequence[Step], bound: Set[Var]) -> list[Step]:
    """Atoms and functions that give some variables their values, starting with an atom; none if there are no such."""
    found: list[Step] = []
    have, todo = set[Var](), sorted(wanted)
    while todo:
        if (var := todo.pop()) in have:
            continue
        step = next((step for step in rest if not step.whole and _gives(step, var)), None)
        if step is None or var in bound:
            return []
        found.append(step)
        have |= step.shared if isinstance(step.condition, Atom) else {var}
        todo += sorted(step.shared - have)
    found.sort(key=lambda step: not isinstance(step.condition, Atom))
    return found if found and isinstance(found[0].condition, Atom) else []


def _gives(step: Step, var: Var) -> bool:
    condition = step.condition
    return (isinstance(condition, Atom) and var in step.shared) or (
        isinstance(condition, Lookup) and condition.value == var
    )
