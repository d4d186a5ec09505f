"""Aggregates that are tied to their row only by comparisons, as a rank is: `COUNT(?x FOR pay(?x) > pay(?e))`.

Counting for each row would be quadratic. So the comparisons are taken out of the condition (*decorrelation*), and the
matches of the rest are kept once for all rows: hashed by the keys that must be equal, and ordered by the one that must
lie in a range. Each row then computes its *probes*, the other sides of those comparisons, and looks its tally up.
"""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from functools import partial
from typing import NamedTuple

from expert.engine.memory import Memory
from expert.engine.query.joins import Limit, tied
from expert.engine.query.range_tree import End, RangeTree
from expert.engine.query.steps import bare, computed_from, connected, split, without_reads
from expert.engine.query.summaries import Partition, RunningTally, Tally
from expert.engine.query.views import MaterializedView, Search
from expert.model.logic import And, Atom, Condition, Constraint, Expression, Var, together, used, variables
from expert.model.scope import binds, unbound
from expert.model.terms import Row

_PATIENCE = 4  # how often many rows are counted from nothing before they are put in order
_SUBTRACTIVE = ("COUNT", "SUM", "MEAN")


class _Matches(Partition[RangeTree]):
    """Rows that end with the equal keys, the ordered key and the value."""

    __slots__ = ("repeats", "seen")

    def __init__(self, function: str, rows: Mapping[Row, float]) -> None:
        super().__init__(-3, partial(RangeTree, function), rows)
        self.seen = Counter(map(_without_keys, rows))
        self.repeats = len(rows) - len(self.seen)  # a match whose key has several believed values is there for each

    def add(self, row: Row, cf: float) -> None:
        super().add(row, cf)
        self.repeats += _without_keys(row) in self.seen
        self.seen[_without_keys(row)] += 1

    def remove(self, row: Row) -> None:
        super().remove(row)
        if others := self.seen.pop(_without_keys(row)) - 1:
            self.seen[_without_keys(row)], self.repeats = others, self.repeats - 1


def _without_keys(row: Row) -> Row:
    return (*row[:-3], row[-1])


class _Parts(NamedTuple):
    """An aggregate's condition, taken apart."""

    fetches: list[Condition]  # what is computed from the row alone
    inner: list[Condition]  # what is the same for every row of a group
    group: tuple[Var, ...]  # the variables of the row that `inner` uses
    ties: list[Limit]


class CorrelatedAggregate:
    """Read as its `plain` view is, which still serves small tables and terms with several values."""

    def __init__(self, function: str, plain: MaterializedView[RunningTally], parts: _Parts, search: Search) -> None:
        fetches, inner, group, ties = parts
        equal = [tie for tie in ties if tie.sign == "="]
        self.plain, self.ends = plain, [tie for tie in ties if tie.sign[0] in "<>"]
        probes = together([tie.probe for tie in equal]), *(tie.probe for tie in self.ends)
        self.probes = search(And(tuple(fetches)), plain.parameters, probes)
        self.group = [plain.parameters.index(var) for var in group]
        *own, operand = plain.outputs[len(plain.parameters) :]
        keys = together([tie.key for tie in equal]), self.ends[0].key if self.ends else 0
        columns = (*own, *keys, without_reads(operand))
        self.matches = MaterializedView(And(tuple(inner)), group, columns, search, partial(_Matches, function))
        # `?x != ?e` leaves out just the matches in which the two are equal.
        tests = [Constraint((key, probe), ("=" if sign == "!=" else sign,)) for key, sign, probe in ties]
        leaves_out = any(tie.sign == "!=" for tie in ties)
        self.left_out = search(And((*fetches, *inner, *tests)), plain.parameters, plain.outputs) if leaves_out else None

    @classmethod
    def of(cls, function: str, plain: MaterializedView[RunningTally], search: Search) -> "CorrelatedAggregate | None":
        """None if the aggregate does not have this form."""
        parts = _taken_apart(plain.condition, set(plain.parameters), plain.outputs[len(plain.parameters) :])
        return cls(function, plain, parts, search) if parts and _can_look_up(function, parts.ties) else None

    def read(self, memory: Memory, key: Row) -> Tally:
        if self.plain.recounts(memory) > _PATIENCE and len(found := self.probes.run(memory, *key)) == 1:
            matches = self.matches.read(memory, tuple([key[place] for place in self.group]))
            if not matches.repeats:
                ((equal, *probes),) = found
                ends = {tie.sign[0]: End(probe, "=" in tie.sign) for tie, probe in zip(self.ends, probes, strict=True)}
                tally = matches.part(equal).within(ends.get(">"), ends.get("<"))
                for row in self.left_out.run(memory, *key) if self.left_out else ():
                    tally.remove(row)
                return tally
        return self.plain.read(memory, key)


def _can_look_up(function: str, ties: Sequence[Limit]) -> bool:
    """Whether there is at most one range, and at most one individual to leave out."""
    ends = [tie for tie in ties if tie.sign[0] in "<>"]
    unequal = [tie.key for tie in ties if tie.sign == "!="]
    if unequal and (unequal[1:] or function not in _SUBTRACTIVE or type(unequal[0]) is not Var or unequal[0].internal):
        return False
    return len({tie.key for tie in ends}) <= 1 and len({tie.sign[0] for tie in ends}) == len(ends)


def _taken_apart(condition: Condition, outer: Set[Var], outputs: Sequence[Expression]) -> _Parts | None:
    fetches, rest = computed_from(outer, split(condition, binds(condition, outer), 0.0))
    known = set(outer).union(*(step.shared for step in fetches))
    inner, ties = tied(rest, known)
    whole, needed = And(tuple(inner)), used([*outputs, *(tie.key for tie in ties)])
    group = {var for part in inner if isinstance(part, Atom) for var in variables(part) & outer}
    if not ties or (group and group == outer) or (variables(whole) | needed) & known - group:
        return None
    if unbound(whole, group) or not needed <= binds(whole, group):
        return None
    if len(connected([step for step in split(whole, binds(whole, group), 0.0) if step.shared - group], group)) > 1:
        return None  # without the comparisons it would be a cross product
    return _Parts([bare(step.condition) for step in fetches], inner, tuple(sorted(group)), ties)
