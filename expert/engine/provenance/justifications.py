"""Justifications: why a condition has its certainty, and which matches support a statement.

Chaining records none of this. It is found again from working memory when an explanation or a strategy needs it.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from expert.engine.engine import Engine
from expert.engine.memory import Memory
from expert.engine.query.compiled import Query
from expert.engine.supports import computed_cf, weight
from expert.model.diagnostics import InputError
from expert.model.logic import (
    Aggregate,
    And,
    Atom,
    Binding,
    Condition,
    Constraint,
    Lookup,
    Not,
    Unless,
    Var,
    children,
    conjoin,
    leaves,
    quorum,
    sources,
    unify,
    variables,
)
from expert.model.rules import Clause
from expert.model.scope import binds, unbound
from expert.model.terms import Row, Statement
from expert.uncertainty.certainty import TINY


class Evaluation(NamedTuple):
    """A condition with its certainty, and the same for each of its parts."""

    condition: Condition
    binding: Binding  # with the best match's values for the variables that were free
    cf: float
    parts: tuple["Evaluation", ...]
    statements: tuple[Statement, ...]  # those that a leaf's certainty comes from

    def facts(self) -> Iterator[Statement]:
        """The statements that make it hold: of a disjunction, its strongest part's; never an exception's."""
        yield from self.statements
        parts, count = _counted(self.condition, self.parts)
        for part in parts if count == len(parts) else sorted(parts, key=lambda part: -part.cf)[:count]:
            yield from part.facts()

    def grounded(self, proved: Callable[[Statement], bool]) -> "Evaluation | None":
        """The same, resting only on `proved` statements; None if it cannot reach its certainty that way."""
        if not all(map(proved, self.statements)):
            return None
        parts, count = _counted(self.condition, self.parts)
        strong = parts if count == len(parts) else [part for part in parts if part.cf >= self.cf - TINY]
        sound = list(islice(filter(None, (part.grounded(proved) for part in strong)), count))
        rest = [part for part in self.parts if not any(part.condition is each.condition for each in sound)]
        return self._replace(parts=(*sound, *rest)) if len(sound) == count else None

    def mentions(self) -> Iterator[Statement]:
        """Every statement that it or its parts read."""
        yield from self.statements
        for part in self.parts:
            yield from part.mentions()


class Support(NamedTuple):
    """What one rule gives to one statement: `strength` is `premise` times the rule's CF."""

    clause: Clause
    statement: Statement
    premise: float
    strength: float
    bindings: list[Binding]  # the matches that tie for the strongest
    each: Row = ()


def one_a_rule(supports: Iterable[Support]) -> list[Support]:
    """Where two conclusions of one rule agree on a statement, only the stronger."""
    kept: dict[object, Support] = {}
    for support in supports:
        clause = support.clause
        source = clause.rule if clause.twinned and not clause.recursive else clause
        key = source, support.statement, support.each, support.strength > 0
        if key not in kept or abs(support.strength) > abs(kept[key].strength):
            kept[key] = support
    return list(kept.values())


class Justifier:
    """Evaluates conditions, and finds supports, in one case's memory."""

    def __init__(self, engine: Engine, memory: Memory) -> None:
        self.engine, self.solver, self.memory = engine, engine.solver, memory
        self.memo = engine.memo

    def shape(self, condition: Condition) -> tuple[frozenset[Var], Condition]:
        """A condition's variables and, for a comparison, the condition that fetches its values."""
        return self.memo(_shape, id(condition), condition)

    def bound(self, condition: Condition, binding: Mapping[Var, Any]) -> tuple[Var, ...]:
        return tuple(sorted(self.shape(condition)[0] & binding.keys())) if binding else ()

    def free(self, condition: Condition, bound: tuple[Var, ...]) -> tuple[Var, ...] | None:
        """The variables that a match would bind; None if the condition needs more than are bound."""
        return self.memo(_free, (id(condition), bound), condition, bound)

    def query(self, condition: Condition, *form: Any) -> Query:
        """A kept query, given its bound variables, outputs, form, threshold and wariness."""
        return self.memo(_query, (id(condition), *form), condition, form)

    def worth(
        self, condition: Condition, binding: Mapping[Var, Any], threshold: float, in_exception: bool = False
    ) -> float:
        """A condition's certainty; at a threshold of 0 or more, 0 unless it is believed."""
        bound = self.bound(condition, binding)
        query = self.query(condition, bound, (), "best", threshold, in_exception)
        return float(query(self.memory, *[binding[var] for var in bound]))

    def matches(
        self, condition: Condition, binding: Binding, threshold: float, in_exception: bool = False
    ) -> list[tuple[Binding, float]]:
        """Each way to extend a binding so that a condition holds."""
        bound = self.bound(condition, binding)
        free = self.free(condition, bound)
        if free is None:
            return []
        if threshold < 0 and not isinstance(
            condition, Atom | Constraint
        ):  # a failed comparison may be part of the match
            free = tuple(var for var in free if not var.internal)
        query = self.query(condition, bound, free, "rows", threshold, in_exception)
        found = query(self.memory, *[binding[var] for var in bound])
        return [({**binding, **dict(zip(free, row, strict=True))}, cf) for row, cf in found.items()]

    def read(self, condition: Condition, binding: Binding, threshold: float, in_exception: bool = False) -> Evaluation:
        """Evaluate a condition and all its parts, on its best match."""
        if isinstance(condition, Atom) and None not in (row := condition.pattern(binding)) and not in_exception:
            cf = self.memory.cf(condition.relation, row)
            return Evaluation(condition, binding, cf, (), (Statement(condition.relation, row),))
        if isinstance(condition, And) and not in_exception and not binding and not self.shape(condition)[0]:
            parts = tuple([self.read(part, binding, threshold) for part in condition.parts])
            return Evaluation(condition, binding, min([part.cf for part in parts], default=1.0), parts, ())
        cf = 0.0
        with suppress(InputError):  # arithmetic that the premise as a whole never reached
            found = self.matches(condition, binding, threshold, in_exception)
            if found:
                binding, cf = max(found, key=lambda match: match[1])
            elif isinstance(condition, Constraint) and (found := self.matches(self.shape(condition)[1], binding, 0.0)):
                binding = max(found, key=lambda match: match[1])[0]  # the values that failed the test
            elif isinstance(condition, Atom | Not) and self.free(condition, self.bound(condition, binding)) == ():
                cf = self.worth(condition, binding, -1.0, in_exception)
        inner = () if isinstance(condition, Aggregate) else children(condition)
        is_exception = [isinstance(condition, Unless) and k == 1 for k in range(len(inner))]
        parts = tuple(
            self.read(part, binding, max(threshold, 0.0) if exception else threshold, in_exception or exception)
            for part, exception in zip(inner, is_exception, strict=True)
        )
        if not cf and parts and (count := quorum(condition)):  # show how far below the threshold it fell
            below = sorted(part.cf for part in parts)[-count]
            cf = below if below <= max(threshold, 0.0) + TINY else cf
        return Evaluation(condition, binding, cf, parts, self._statements(condition, binding))

    def _statements(self, condition: Condition, binding: Binding) -> tuple[Statement, ...]:
        """The statements that a condition's certainty comes from directly."""
        memory = self.memory
        match condition:
            case Atom():
                statement = condition.statement(binding)
                return (statement,) if None not in statement.row else ()
            case Not(atom):
                relation, row = atom.statement(binding)
                if None not in row and relation.valued and not memory.cf(relation, row):
                    rivals = memory.rivals(relation, row)
                    row = max(rivals, key=rivals.__getitem__, default=row)
                return (Statement(relation, row),) if None not in row else ()
            case Lookup(function, columns):
                read = [atom.statement(binding) for atom in function.reads(columns)]
                return (
                    tuple(Statement(read[0].relation, row) for row in memory.select(*read[0])) if len(read) == 1 else ()
                )
        patterns = [] if children(condition) else [atom.statement(binding) for atom, _ in leaves(condition)]
        known = (
            Statement(p.relation, row) for p in patterns for row, cf in memory.select(*p).items() if abs(cf) > TINY
        )
        return tuple(islice(known, 1))

    def supports(self, statement: Statement) -> list[Support]:
        """The supports of a statement (or of all that fit a pattern), in the order of the rules."""
        clauses = sorted(self.engine.order.clauses(*statement), key=lambda c: c.rule.index if c.rule else 1 << 30)
        return one_a_rule([support for clause in clauses for support in self.supports_from(clause, statement)])

    def supports_from(self, clause: Clause, statement: Statement) -> list[Support]:
        relation, pattern = statement
        if clause.rule is None or (clause.ground and not self.shape(clause.premise)[0]):
            cf = clause.conclusion.cf if clause.rule else 1.0
            assert isinstance(cf, float)
            found = self.solver.strengths(self.memory, clause, pattern)
            premise = 0.0 if cf or not found else self.worth(clause.premise, {}, clause.threshold)
            return [
                Support(clause, Statement(relation, row), s / cf if cf else premise, s, [{}])
                for row, s in found.items()
            ]
        binding = unify(clause.conclusion.columns, pattern)
        if binding is None:
            return []
        names, query = self.memo(_matching, (clause, *binding), clause, tuple(binding))
        best: dict[Row, Support] = {}
        width, keyed = relation.width, relation.width + len(clause.each)
        for row, premise in query(self.memory, *binding.values()).items():
            if any(wanted is not None and wanted != value for wanted, value in zip(pattern, row, strict=False)):
                continue
            strength = premise * computed_cf(clause, row[keyed])
            rival, match = best.get(row[:keyed]), dict(zip(names, row[keyed + 1 :], strict=True))
            if rival and abs(rival.strength - strength) < 1e-15:
                rival.bindings.append(match)
            elif not rival or weight(premise, strength) > weight(rival.premise, rival.strength):
                best[row[:keyed]] = Support(
                    clause, Statement(relation, row[:width]), premise, strength, [match], row[width:keyed]
                )
        return list(best.values())

    def ages(self, reading: Evaluation) -> tuple[int, ...]:
        """When each fact behind an evaluation arrived."""
        return tuple([self.memory.age(*fact) for fact in reading.facts() if not fact.relation.role])


def _counted(condition: Condition, parts: tuple[Evaluation, ...]) -> tuple[tuple[Evaluation, ...], int]:
    """The parts that can make a condition hold, which an exception cannot, and how many of them it takes."""
    if isinstance(condition, Unless):
        return parts[:1], len(parts[:1])
    return parts, min(quorum(condition) or len(parts), len(parts))


def _shape(condition: Condition) -> tuple[frozenset[Var], Condition]:
    fetch = conjoin(sources(condition.operands)) if isinstance(condition, Constraint) else condition
    return frozenset(variables(condition)), fetch


def _free(condition: Condition, bound: tuple[Var, ...]) -> tuple[Var, ...] | None:
    return None if unbound(condition, set(bound)) else tuple(sorted(binds(condition, set(bound)) - set(bound)))


def _query(condition: Condition, form: tuple[Any, ...]) -> Query:
    return Query(condition, *form[:-1], in_exception=form[-1])


def _matching(clause: Clause, bound: tuple[Var, ...]) -> tuple[tuple[Var, ...], Query]:
    """A clause's variables, and a query for its statement, FOR EACH values, CF and those variables."""
    # Below a threshold of 0, a comparison that fails may still be part of a match.
    names = tuple(var for var in sorted(binds(clause.premise)) if clause.threshold >= 0 or not var.internal)
    outputs = (*clause.conclusion.columns, *clause.each, clause.conclusion.cf, *names)
    return names, Query(clause.premise, bound, outputs, "rows", clause.threshold, rule=clause.rule)
