"""Joins on a comparison: a hash join for `code(?a) = key(?b)`, and a range join for `?low <= size(?x) < ?high`.

One side of the comparison is known, and the other is computed from conditions that are still to be matched. Those
conditions become a view, indexed by that side. The comparison is still tested afterwards, so the index has only to
give a superset.
"""

from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from expert.engine.query.steps import Join, JoinMethod, Step, bare, conjunction, is_builtin, without_reads
from expert.model.logic import Arithmetic, Atom, Condition, Constraint, Expression, Lookup, Var, used
from expert.values import SAME_DATE, Duration

_MIRRORED = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_DAY = Duration.of(1, "day")


class Limit(NamedTuple):
    """A comparison, as it limits one of its sides."""

    key: Expression
    sign: str
    probe: Expression

    def can_probe(self, known: Set[Var]) -> bool:
        """Whether the probe is known, and no part of the key is."""
        return bool(used([self.key])) and used([self.key]).isdisjoint(known) and set() < used([self.probe]) <= known


def limits_in(test: Constraint) -> Iterator[Limit]:
    """What a comparison says of each operand. The same date is a range: hashing would not find a time on that day."""
    operands = [without_reads(operand) for operand in test.operands]
    for left, written, right in zip(operands, test.operators, operands[1:], strict=False):
        for sign in ("<=", ">=") if written == SAME_DATE else (written,) if written in _MIRRORED else ():
            yield from (Limit(left, sign, right), Limit(right, _MIRRORED[sign], left))


def tied(todo: Sequence[Step], known: Set[Var]) -> tuple[list[Condition], list[Limit]]:
    """Some steps' conditions less the comparisons of something new with something known; and those comparisons."""
    others: list[Condition] = []
    ties: list[Limit] = []
    for part in (bare(step.condition) for step in todo):
        if not isinstance(part, Constraint):
            others.append(part)
            continue
        for place, sign in enumerate(part.operators):
            test = Constraint(part.operands[place : place + 2], (sign,))
            found = [limit for limit in limits_in(test) if limit.can_probe(known)]
            ties += found
            others += [] if found else [test]
    return others, ties


def joins(rest: Sequence[Step], bound: Set[Var]) -> Iterator[Join]:
    """The joins that could be taken next, given the steps that remain. Each uses all the equalities that it can."""
    limits: dict[Expression, dict[str, Expression]] = {}
    for key, sign, probe in _limits(rest):
        if Limit(key, sign, probe).can_probe(bound):
            limits.setdefault(key, {}).setdefault(sign[0], probe)
    reads = {key: _variables(inner) - bound for key in limits if (inner := _binding(used([key]), rest, bound))}
    for key, probes in [(key, limits[key]) for key in reads]:
        linked = [other for other in reads if reads[other] & reads[key]]
        equal = {other: limits[other]["="] for other in linked if "=" in limits[other]}
        if key in equal:
            yield Join(_binding(used(equal), rest, bound), equal)
            continue
        inner = _binding(used([*equal, key]), rest, bound)
        yield Join(inner, equal, JoinMethod.BETWEEN, [key], [probes.get(">"), probes.get("<")])
        for end in [other for other in linked if ">" in limits[other]] if ">" not in probes else ():
            inner = _binding(used([*equal, key, end]), rest, bound)
            yield Join(inner, equal, JoinMethod.OVERLAPPING, [key, end], [limits[end][">"], probes["<"]])


def as_step(join: Join) -> Step:
    return Step(conjunction(join.inner), _variables(join.inner), join=join)


def _variables(steps: Sequence[Step]) -> frozenset[Var]:
    return frozenset[Var]().union(*(step.shared for step in steps))


def _limits(rest: Sequence[Step]) -> Iterator[Limit]:
    """The limits that the comparisons state or imply. They need not be tight, as each comparison is still tested."""
    parts = [step.condition for step in rest if not step.whole]
    stated = [
        limit for part in parts if isinstance(part, Constraint) for limit in limits_in(part) if limit.sign != "!="
    ]
    definitions: dict[Expression, Expression | Lookup] = {
        key: probe for key, sign, probe in stated if sign == "=" and type(key) is Var and type(probe) is Arithmetic
    }
    definitions |= {part.value: part for part in parts if isinstance(part, Lookup) and is_builtin(part)}
    for limit in stated:
        yield limit
        for sign in "<>" if limit.sign == "=" else limit.sign[0]:
            yield from _implied(limit._replace(sign=sign), definitions)


def _implied(limit: Limit, definitions: Mapping[Expression, Expression | Lookup]) -> Iterator[Limit]:
    """What a limit on a computed value says of its operands, and of theirs."""
    side = definitions.get(limit.key, limit.key)
    others = {key: value for key, value in definitions.items() if key != limit.key}
    for each in _of_call(side, *limit[1:]) if isinstance(side, Lookup) else _of_arithmetic(side, *limit[1:]):
        yield each
        yield from _implied(each, others)


def _of_call(call: Lookup, sign: str, probe: Expression) -> Iterator[Limit]:
    """`ABS(a) < 5` limits a on both sides, and `DAYS(a, b) < 5` limits `b - a`, but for a part of a day."""
    if call.function.name == "ABS" and sign == "<":
        yield from (Limit(call.args[0], "<", probe), Limit(call.args[0], ">", Arithmetic((probe, -1), ("*",))))
    elif call.function.name == "DAYS":
        days = Arithmetic((probe, 1), ("+" if sign == "<" else "-",))
        yield Limit(Arithmetic(call.args[::-1], ("-",)), sign, Arithmetic((days, _DAY), ("*",)))


def _of_arithmetic(side: Expression, sign: str, probe: Expression) -> Iterator[Limit]:
    """`b - a < 60` limits b, and a. A date moved by a duration cannot be moved back: months vary in length."""
    if not isinstance(side, Arithmetic) or any(isinstance(operand, Duration) for operand in side.operands):
        return
    if side.operators == ("-",):
        later, earlier = side.operands
        yield Limit(later, sign, Arithmetic((earlier, probe), ("+",)))
        yield Limit(earlier, _MIRRORED[sign], Arithmetic((later, probe), ("-",)))
    elif side.operators == ("+",) and isinstance(probe, int | float):
        for one, other in (side.operands, side.operands[::-1]):
            yield Limit(one, sign, Arithmetic((probe, other), ("-",)))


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
