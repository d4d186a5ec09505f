"""Python source for one clause: if its premise holds, add its support.

While a term is worked out, `t` holds one support of each of its values, and `more` lists them all for the values that
have several. Where only one statement is at stake, or for addends and bids, supports go `into` a list instead.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby, takewhile
from typing import NamedTuple

from expert.engine.propositional.premises import FunctionWriter, PremiseCode, is_loop
from expert.engine.propositional.terms import Term, UnsupportedError, UnusualError, term_of, value_of
from expert.engine.supports import check_computed, computed_cf, is_checked
from expert.model.logic import Arithmetic, Expression, Read, Var, is_computed
from expert.model.rules import Clause
from expert.model.terms import Attribute, Role
from expert.values import OPERATORS

FIRED = "fired"
"""The key in a case's scratch room under which watched code lists each rule that fires: its index, the relation that it
concludes, and what was then given of that term.
"""
_DEEPEST = 10  # nested `if`s


class Branch(NamedTuple):
    """Lines to run if all the tests pass."""

    tests: list[str]
    lines: list[str]


def branch_lines(branches: Sequence[Branch], depth: int = 0) -> Iterator[str]:
    """The source of some branches, in order. Neighbours that begin with the same tests share them."""
    for first, group in groupby(branches, key=lambda branch: branch.tests[:1] if depth < _DEEPEST else id(branch)):
        own = list(group)
        if not first:
            yield from (line for branch in own for line in branch.lines)
            continue
        places = zip(*[branch.tests for branch in own], strict=False)
        shared = [tests[0] for tests in takewhile(lambda tests: len(set(tests)) == 1, places)]
        rest = [Branch(branch.tests[len(shared) :], branch.lines) for branch in own]
        yield f"if {' and '.join(shared) or 'True'}:"
        yield from (f"    {line}" for line in (branch_lines(rest, depth + 1) if own[1:] else own[0].lines))


def support(
    out: FunctionWriter, clause: Clause, into: str | None, premise: PremiseCode | None = None, first: bool = False
) -> Branch:
    """A `premise` stands in for the clause's own. The `first` support of a value need not look for others."""
    premise = premise or out.premise(clause.premise, clause.threshold)
    relation, columns, cf, _ = clause.conclusion
    assert clause.rule
    of_item = relation.attribute in out.own.of_items
    if (premise.loops or of_item) and (
        clause.rule.each or clause.twinned or is_computed(cf) or relation.role is Role.BID
    ):
        raise UnsupportedError("several rows of a table may match")
    tests, weights = premise
    lines = note_firing(out, out.constant(clause.rule.index), term_of(relation, columns)) if out.watched else []
    if relation.role is Role.ADDEND:
        lines.append(f"{into}.append({out.value(_folded(columns[relation.attribute.arity]))})")
        return _for_each_match(premise, lines)
    lines += [f"p = {weights[0] if weights else 1.0}", *(f"if {weight} < p: p = {weight}" for weight in weights[1:])]
    if clause.twinned:  # of two supports from one rule, only the stronger counts
        lines.append(f"if {into or 't'}: raise {out.constant(UnusualError)}")
    strength = _strength(out, clause)
    if premise.loops or of_item:  # of several matches that give one value, only the strongest counts
        is_fixed = not computes_value(columns[relation.attribute.arity :])
        lines += [f"x = {out.constant(value_of(relation, columns))}"] if is_fixed else _computed_value(out, clause)
        lines += [f"x = {out.value(columns[0])}, x"] if of_item else []
        tests, lines = _for_each_match(premise, [*lines, "if p > best.get(x, 0.0): best[x] = p"])
        adding = [f"{into}.append({strength})"] if into else add_support("x", strength)
        return Branch(tests, ["best = {}", *lines, "for x, p in best.items():", *(f"    {line}" for line in adding)])
    if relation.role is Role.BID:
        lines.append(f"{into}.append(({out.constant(columns[-1])}, p))")
    elif into:
        lines.append(f"{into}.append({strength})")
    elif computes_value(columns):
        lines += [*_computed_value(out, clause), *add_support("x", strength)]
    else:
        name = out.constant(value_of(relation, columns))
        lines += [f"t[{name}] = {strength}"] if first else add_support(name, strength)
    return Branch(tests, lines)


def _for_each_match(premise: PremiseCode, lines: list[str]) -> Branch:
    """Put some lines inside a premise's loops, if it has any."""
    for loops, group in groupby(reversed(premise.tests[len(premise.opening) :]), key=is_loop):
        tests = list(group)
        for header in tests if loops else [f"if {' and '.join(reversed(tests))}"]:
            lines = [f"{header}:", *(f"    {line}" for line in lines)]
    return Branch(premise.opening, lines)


def add_support(value: str, strength: str) -> list[str]:
    return [
        f"if {value} in t: more.setdefault({value}, [t[{value}]]).append({strength})",
        f"else: t[{value}] = {strength}",
    ]


def note_firing(out: FunctionWriter, rule: str, term: Term) -> list[str]:
    if not out.watched or term[0].role is Role.BID:
        return []
    return [f"T[-1][{FIRED!r}].append(({rule}, {out.constant(term[0])}, {out.table(term, 'G')}))"]


def computes_value(columns: Sequence[Expression]) -> bool:
    return any(map(is_computed, columns))


def adds_small_integer(clause: Clause) -> bool:
    """Whether an addend is a written whole number, so that Python's own `sum` is exact."""
    relation, columns, _, _ = clause.conclusion
    amount = _folded(columns[relation.attribute.arity])
    return type(amount) is int and abs(amount) < 2**63


def _strength(out: FunctionWriter, clause: Clause) -> str:
    cf = clause.conclusion.cf
    if not isinstance(cf, float):
        return f"p * {out.constant(partial(computed_cf, clause))}({out.value(cf)})"
    return "p" if cf == 1.0 else f"p * {out.constant(cf)}"


def _computed_value(out: FunctionWriter, clause: Clause) -> list[str]:
    """Lines that put it in `x`."""
    relation, columns, _, _ = clause.conclusion
    if relation.role:
        raise UnsupportedError("a frame's value is computed")
    return new_value(out, relation.attribute, columns[-1]) + checks(out, clause, "x")


def new_value(out: FunctionWriter, attribute: Attribute, value: Expression) -> list[str]:
    """Lines that put an attribute's value in `x`. One that `is_risky` will trust to be a number is tried as one."""
    copied = isinstance(value, Read | Var) and attribute.numeric and not attribute.ordered
    return [f"x = {out.value(value)}", *["+x"] * copied]


def checks(out: FunctionWriter, clause: Clause, value: str) -> list[str]:
    """Lines that refuse a computed value that is outside its declared type."""
    if not is_checked(clause):
        return []
    conclusion = clause.conclusion
    check = partial(check_computed, clause.rule, conclusion.relation, span=conclusion.span)
    return [f"{out.constant(check)}({value})"]


def _folded(amount: Expression) -> Expression:
    """An addend is written as `0 + amount` or `0 - amount`. If the amount is a constant, so is that."""
    match amount:
        case Arithmetic([int() | float() as first, int() | float() as second], [sign]):
            return OPERATORS[sign](first, second)
    return amount
