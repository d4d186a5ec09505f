"""Of many rules that did not fire, such as a decision table's rows, the few that came nearest."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from heapq import nsmallest
from itertools import pairwise

from expert.engine.provenance.justifications import Justifier
from expert.model.diagnostics import InputError
from expert.model.logic import (
    And,
    AtLeast,
    Atom,
    Binding,
    Condition,
    Constraint,
    Expression,
    Or,
    Read,
    Var,
    unify,
)
from expert.model.rules import Clause
from expert.model.terms import Role, Statement
from expert.uncertainty.certainty import TINY
from expert.values import COMPARISONS, ComputeError, Value


def nearest(reader: Justifier, clauses: Sequence[Clause], statement: Statement, count: int) -> list[Clause]:
    """The `count` rules with the fewest failed conditions, nearest first, and then any clause that is no rule."""
    ruled = [clause for clause in clauses if clause.rule]

    def distance(clause: Clause) -> float:
        binding = unify(clause.conclusion.columns, statement.row)
        return float("inf") if binding is None else _distance(reader, clause.premise, binding)

    return nsmallest(count, ruled, key=distance) + [clause for clause in clauses if not clause.rule]


def _distance(reader: Justifier, condition: Condition, binding: Binding) -> float:
    """How many conditions fail; a number that narrowly misses its bound counts for a little less than 1.

    Plain statements and comparisons are read straight from memory. Compiling a query for each would take seconds.
    """
    match condition:
        case And(parts):
            return sum(_distance(reader, part, binding) for part in parts)
        case Or(parts):
            return min(_distance(reader, part, binding) for part in parts)
        case AtLeast(count, parts):
            return sum(nsmallest(count, (_distance(reader, part, binding) for part in parts)))
        case Atom(relation):
            found = reader.memory.select(*condition.statement(binding)).values()
            return float(relation.role is not Role.WINNER and not any(cf > TINY for cf in found))
        case Constraint(operands, operators) if all(map(_is_plain, operands)):
            return _miss([_value(reader, operand, binding) for operand in operands], operators)
    return _by_query(reader, condition, binding)


def _by_query(reader: Justifier, condition: Condition, binding: Binding) -> float:
    with suppress(InputError):
        return float(not reader.matches(condition, binding, 0.0))
    return 1.0


def _is_plain(operand: Expression) -> bool:
    return isinstance(operand, Value) or (isinstance(operand, Read) and isinstance(operand.source, Atom))


def _value(reader: Justifier, operand: Expression, binding: Binding) -> Value | None:
    if isinstance(operand, Read) and isinstance(operand.source, Atom):
        rows = reader.memory.select(*operand.source.statement(binding))
        return max(rows, key=rows.__getitem__)[-1] if rows else None
    return binding.get(operand) if isinstance(operand, Var) else operand if isinstance(operand, Value) else None


def _miss(values: Sequence[Value | None], operators: Sequence[str]) -> float:
    for sign, (a, b) in zip(operators, pairwise(values), strict=False):
        try:
            if a is None or b is None or not COMPARISONS[sign](a, b):
                return 0.9 + 0.1 * _gap(a, b)
        except ComputeError:
            return 1.0
    return 0.0


def _gap(a: Value | None, b: Value | None) -> float:
    """How far apart two values are, from 0 to 1."""
    if isinstance(a, date) and isinstance(b, date):
        a, b = a.toordinal(), b.toordinal()
    if isinstance(a, int | float) and isinstance(b, int | float):
        return abs(a - b) / (abs(a) + abs(b) or 1)
    return 1.0
