"""Forward chaining through a cycle of rules: from nothing (`close`), after a change, and up a tree (`sum_up`)."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from expert.engine.budget import Budget
from expert.engine.engine import Engine
from expert.engine.forward.hierarchy import bottom_up
from expert.engine.forward.seminaive import Delta, Fixpoint, merged
from expert.engine.forward.watchers import Watcher
from expert.engine.memory import Memory, Table
from expert.model.terms import Pattern, Relation, Row, meet
from expert.program.order import Head, Stratum

Marks = dict[Head, dict[Pattern, bool]]
"""For each head, the patterns to work out again, each with whether belief in it may have fallen."""
Gain = tuple[Watcher, Mapping[Row, float]]
"""A condition of a rule in a cycle, and statements that it reads in which belief has only risen."""
Journal = dict[Relation, dict[Row, float | None]]


class Chainer(Protocol):
    """What these functions use of `maintenance.ForwardChainer`, which calls them."""

    engine: Engine
    memory: Memory
    budget: Budget
    live: bool
    working_on: int
    marks: dict[int, Marks]
    gains: dict[int, list[Gain]]
    journal: Journal | None

    def refresh(self, head: Head, pattern: Pattern, recursive: bool = True) -> Table: ...

    def store(self, relation: Relation, rows: Table, gone: Sequence[Row] = ()) -> None: ...


def sum_up(forward: Chainer, stratum: Stratum, changed: Sequence[Row] | None) -> None:
    """Work out a hierarchy from the leaves up: all of it, or what lies above some individuals."""
    heads, forward.working_on = [head for head in stratum.heads if head.clauses], stratum.rank if forward.live else -1
    for args in bottom_up(stratum, forward.memory, forward.engine.memo, changed):
        for head in heads:
            fits = len(args) == head.relation.attribute.arity
            if fits and (pattern := meet(head.pattern, head.relation.term(args))):
                forward.refresh(head, pattern)
    for head in heads if changed is None else ():  # for the individuals that no link mentions
        forward.refresh(head, head.pattern)


def close(forward: Chainer, stratum: Stratum) -> None:
    """Work out a cycle from nothing: first its ordinary rules, then the recursive ones to their least fixed point."""
    cycle, closure = forward.engine.cycle(stratum)
    for head in cycle.heads:
        forward.refresh(head, head.pattern, recursive=False)
    if not forward.live and closure and closure.complete(forward.memory):
        return
    if cycle.is_datalog(forward.memory):
        cycle.close_certain(forward.memory, forward.store if forward.live else None)
    elif cycle.all_conjuncts:  # every recursive match then starts from a statement that is there
        delta = {relation: dict(forward.memory.tables[relation]) for relation in cycle.watchers.filed}
        if cycle.growth and cycle.is_all_exact(forward.memory):
            cycle.grow(forward.memory, cycle.follow(forward.memory, delta, forward.budget.count), forward.store)
        else:
            _spread(forward, cycle, delta)
    else:
        offered = cycle.offers(forward.memory, [(head.relation, head.pattern) for head in cycle.heads])
        _spread(forward, cycle, accept(forward, cycle, offered))


def accept(forward: Chainer, cycle: Fixpoint, offered: Delta) -> Delta:
    """Store what the offered recursive supports improve, and return it."""
    delta = {}
    for relation, rows in offered.items():
        if rows and (rows := cycle.improvements(forward.memory, relation, rows)):
            forward.store(relation, rows)
            delta[relation] = rows
    return delta


def _spread(forward: Chainer, cycle: Fixpoint, delta: Delta) -> None:
    """Semi-naive rounds: follow the statements that have just changed, until none does."""
    while delta:
        delta = accept(forward, cycle, cycle.follow(forward.memory, delta, forward.budget.count))


def revise_cycle(forward: Chainer, stratum: Stratum, marks: Marks) -> None:
    """Delete and rederive (DRed): drop all that may have lost a support, which the cycle could hold up."""
    cycle = forward.engine.cycle(stratum)[0]
    todo = _delete_doubtful(forward, stratum, marks) if marks else {}
    forward.working_on, gains = stratum.rank, forward.gains.pop(stratum.rank, ())
    if todo is None:
        close(forward, stratum)
        return
    exact = cycle.is_all_exact(forward.memory)
    offered = _follow_gains(forward, cycle, gains, todo, exact)
    if exact and cycle.growth and not todo:
        unwatched = forward.journal is None and stratum.rank in forward.engine.unwatched
        cycle.grow(forward.memory, offered, forward.memory.put if unwatched else forward.store)
        return
    delta: Delta = {}
    for head, patterns in todo.items():
        for pattern in patterns:
            if changed := forward.refresh(head, pattern):
                delta.setdefault(head.relation, {}).update(changed)
    _spread(forward, cycle, merged(delta, accept(forward, cycle, offered)))


def _delete_doubtful(forward: Chainer, stratum: Stratum, marks: Marks) -> Marks | None:
    """Returns all that has to be worked out again; None if that is so much that starting afresh is quicker."""
    todo: Marks = {}
    allowance = 1000 + max(len(forward.memory.tables[head.relation]) for head in marks) // 8
    while marks and allowance > 0:
        for head, patterns in marks.items():
            todo.setdefault(head, {}).update(patterns)
            doubtful = [pattern for pattern, fell in patterns.items() if fell]
            gone = {row: None for pattern in doubtful for row in forward.memory.select(head.relation, pattern)}
            forward.store(head.relation, {}, list(gone))
            allowance -= len(gone)
        marks = forward.marks.pop(stratum.rank, {})
    return todo if allowance > 0 else None


def _follow_gains(forward: Chainer, cycle: Fixpoint, gains: Iterable[Gain], todo: Marks, exact: bool) -> Delta:
    """The supports that new belief gives. Ordinary ones that would have to be combined are added to `todo`."""
    memory = forward.memory
    offered: Delta = {}
    for watcher, rows in gains:
        table = memory.tables[watcher.leaf.atom.relation]
        if not rows.items() <= table.items():  # they have changed again since
            rows = {row: table[row] for row in rows if row in table}
        if watcher.clause.recursive:
            cycle.offer(watcher, rows, memory, forward.budget.count, offered)
        elif not (exact and cycle.offer_certain(watcher, rows, memory, offered)):
            todo.setdefault(watcher.head, {}).update(dict.fromkeys(watcher.affected(memory, rows), False))
    return offered
