"""The part of a premise that is the same for every conclusion, such as a threshold, a mean or "there is an alarm".

A change to what it reads could bear on all of a rule's conclusions. So it is worked out first, and compared with what
it was. If it is the same, nothing follows. If only a value that the rest is compared with has moved, as `now` has in
`due(?task) < now`, just the matches that lie between the old value and the new are affected.
"""

from collections.abc import Iterable, Sequence, Set
from typing import Any

from expert.engine.memory import Memory, Table
from expert.engine.query.compiled import Query
from expert.engine.query.dependencies import read_by
from expert.engine.query.joins import Limit, tied
from expert.engine.query.steps import Step, computed_from, conjunction, connected, is_builtin, split
from expert.model.diagnostics import InputError
from expert.model.logic import (
    And,
    Arithmetic,
    Atom,
    Condition,
    Constraint,
    Expression,
    Var,
    is_computed,
    together,
    used,
    variables,
)
from expert.model.rules import Clause
from expert.model.scope import binds, self_contained
from expert.model.terms import Pattern, Role, Row
from expert.program.order import Head

_LOW, _HIGH = Var("#low"), Var("#high")


class Invariant:
    """A premise split in two: its `own` steps, which give the `known` variables their values, and the `rest`."""

    def __init__(self, clause: Clause, own: Sequence[Step], known: Set[Var], rest: Sequence[Step]) -> None:
        self.clause = clause
        condition, (others, ties) = conjunction(own), tied(rest, known)
        self.reads = _reads(own)
        passed_on = sorted(known & (variables(And(tuple(others))) | _concluded(clause)))
        outputs = (together(passed_on), *(tie.probe for tie in ties))
        self.values = Query(condition, (), outputs, "rows", clause.threshold)
        plain = [part for part in others if isinstance(part, Atom | Constraint) or is_builtin(part)]
        steady = [part for part in plain if known.isdisjoint(variables(part))]
        self.between = [self._between(steady, tie) for tie in ties]

    @classmethod
    def of(cls, clause: Clause) -> "Invariant | None":
        """None if the clause has no such part.

        None also for a rule of an exclusive group, whose choice can change with a fact's age while no certainty does.
        """
        if clause.rule is None or clause.threshold < 0 or clause.conclusion.relation.role == Role.BID:
            return None
        own, rest = computed_from(set(), split(clause.premise, binds(clause.premise), clause.threshold))
        known = {var for step in own for var in step.shared}
        wanted, varying = _concluded(clause) - known, list[Step]()
        for group in connected(rest, known):
            (varying if any(step.shared & wanted for step in group) else own).extend(group)
        return cls(clause, own, known, varying) if own and varying and _reads(own).isdisjoint(_reads(varying)) else None

    def _between(self, steady: Sequence[Condition], tie: Limit) -> Query:
        """A query for the conclusions whose key lies between two values or, if it has no order, equals the first."""
        ordered = tie.sign[0] in "<>"
        test = Constraint((_LOW, tie.key, _HIGH), ("<=", "<=")) if ordered else Constraint((tie.key, _LOW), ("=",))
        condition = self_contained([*steady, test], {_LOW, _HIGH})
        columns = as_pattern(self.clause.conclusion.columns, binds(condition))
        return Query(condition, (_LOW, _HIGH), columns, "rows", self.clause.threshold)

    def affected(self, memory: Memory, seen: dict[Clause, Table]) -> Iterable[Pattern]:
        """Patterns that cover every conclusion that the changes since it was last `seen` can affect."""
        old, everything = seen.pop(self.clause, None), [self.clause.conclusion.pattern]
        try:
            new = seen[self.clause] = self.values(memory)
            if old == new:
                return ()
            if not old or len(old) > 1 or list(old.values()) != list(new.values()):
                return everything
            (before,), (after,) = old, new
            return self._moved(memory, before[1:], after[1:]) if before[0] == after[0] else everything
        except InputError:  # a computation that the rule itself may never come to
            return everything

    def _moved(self, memory: Memory, old: Row, new: Row) -> list[Pattern]:
        found: list[Pattern] = []
        for query, before, after in zip(self.between, old, new, strict=True):
            if before != after:
                found += [*query(memory, before, after), *query(memory, after, before)]
        return found


class Invariants:
    """One case's record of what each invariant was when it was last read, and of those that may have changed since."""

    __slots__ = ("seen", "stale")

    def __init__(self) -> None:
        self.seen: dict[Clause, Table] = {}
        self.stale: dict[Head, dict[Clause, Invariant]] = {}

    def touch(self, head: Head, invariant: Invariant) -> None:
        self.stale.setdefault(head, {})[invariant.clause] = invariant

    def rely_on(self, head: Head, clause: Clause) -> None:
        """Another change is being followed through the invariant's statements.

        If those have changed too, the join can miss conclusions that rest on the old ones. So all are worked out again.
        """
        if clause in self.stale.get(head, ()):
            self.seen.pop(clause, None)

    def affected(self, memory: Memory, head: Head) -> list[Pattern]:
        return [pattern for each in self.stale.pop(head).values() for pattern in each.affected(memory, self.seen)]


def _reads(todo: Sequence[Step]) -> set[Atom]:
    return {leaf.atom for leaf in read_by(conjunction(todo))}


def _concluded(clause: Clause) -> set[Var]:
    return used([*clause.conclusion.columns, clause.conclusion.cf, *clause.each])


def identifying(columns: Sequence[Expression]) -> list[Expression]:
    """The columns of a conclusion that tell which match gave it.

    They are its variables and, for `+=`, the column that holds a tuple of the match's variables, so that two equal
    addends are two rows.
    """
    return [c for c in columns if isinstance(c, Var) or (isinstance(c, Arithmetic) and c.operators == (",",))]


def as_pattern(columns: Sequence[Expression], bound: Set[Var]) -> list[Any]:
    """A conclusion's columns as the outputs of a query, with None for those that it cannot fill."""
    plain = identifying(columns)
    return [c if not is_computed(c) or (c in plain and used([c]) <= bound) else None for c in columns]
