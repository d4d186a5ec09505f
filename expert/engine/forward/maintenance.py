"""Forward chaining, with truth maintenance.

The compiler has grouped the rules' conclusions into *heads* (a pattern of statements, with the clauses that conclude
it), and sorted the heads into *strata*, each after all that it reads. A stratum's *rank* is its place in that order.

The first pass works out every stratum in turn. From then on, a change to a statement *wakes* the conditions that read
it, and each *marks* the conclusions that it could affect. `settle` works the marked ones out again, lowest rank first,
so each is done once and on final premises. A conclusion that has lost its last support simply is not found again.
Cycles of rules need more care, and are in `recursion`.
"""

from collections.abc import Iterable, Sequence, Set
from heapq import heappop, heappush
from operator import attrgetter

from expert import collector
from expert.engine.budget import Budget
from expert.engine.combination import Possible, clauses_for
from expert.engine.engine import Engine
from expert.engine.forward import recursion
from expert.engine.forward.invariants import Invariants
from expert.engine.forward.levels import Level
from expert.engine.forward.recursion import Gain, Journal, Marks
from expert.engine.forward.rule_tables import TableRows
from expert.engine.memory import Memory, Table
from expert.engine.query.compiled import FAULTS
from expert.model.terms import Pattern, Relation, Role, Row, Statement, meet
from expert.program.order import Head, Stratum
from expert.uncertainty.certainty import CONTRADICTED

_NOISE = 1e-14  # a change in certainty that is only rounding
_RANK = attrgetter("rank")
_MANY = 1000  # with more marks than this, and than half its table, a head is worked out whole


class ForwardChainer:
    """Keeps one case's conclusions in step with its facts."""

    __slots__ = (
        "budget", "engine", "gains", "invariants", "journal", "live", "marks", "memory", "queue", "redone", "rows",
        "working_on",
    )  # fmt: skip

    def __init__(self, engine: Engine, memory: Memory, limit: int) -> None:
        self.engine, self.memory, self.budget = engine, memory, Budget(limit)
        self.live = False  # the first pass is done, and changes are now followed
        self.marks: dict[int, Marks] = {}  # what is out of date, by the rank of its stratum
        self.queue: list[int] = []  # a heap of the ranks that have marks
        self.gains: dict[int, list[Gain]] = {}  # new belief that cycles have yet to follow
        self.invariants, self.rows = Invariants(), TableRows(memory)
        self.working_on = -1  # the rank of the cycle being worked out, which follows its own changes without marks
        # For the agenda and the trace, if they listen: the statements that have changed, with conclusions' old CFs.
        self.journal: Journal | None = None
        self.redone: dict[Statement, None] | None = None  # for the trace: supports can change while a CF does not

    def settle(self) -> None:
        """Bring every conclusion up to date: all of them the first time, and then just those that are marked."""
        if not self.live:
            try:
                with collector.paused():
                    self._first_pass()
            except BaseException:
                self.forget_conclusions()
                raise
            self.live = True
        if self.rows.known:
            self.rows.known.clear()
        while self.queue:
            if self.rows.changed:
                for head in self.rows.affected(self.queue[0]):
                    self.mark(head, [head.pattern], True)
            stratum = self.engine.order.strata[heappop(self.queue)]
            marks = self.marks.pop(stratum.rank, {})
            try:
                self._revise(stratum, marks)
            except BaseException:  # leave it to be redone, once the facts have been mended
                for head in stratum.heads:
                    self.mark(head, [head.pattern], True)
                raise
            finally:
                self.working_on = -1

    def _first_pass(self) -> None:
        """Work out every stratum from nothing.

        Conclusions that rest only on the rulebase's own facts are the same in every case, so the first case to need
        them works them out and later ones borrow them (see `own_conclusions`).
        """
        own = self.engine.own_conclusions
        untouched = own.untouched(self.memory) if own else frozenset()
        known = own.lend(self.memory, untouched) if own and untouched else untouched
        for relation in self.engine.rule_tables.sparse:  # an empty table now saves a scan of all its slots later
            self.memory.tables.setdefault(relation, {})
        for level in self.engine.levels:
            self._work_out(level, known)
        if own and len(known) < len(untouched):
            own.keep(self.memory, untouched - known)

    def _work_out(self, level: Level, known: Set[Relation]) -> None:
        """Work out some strata that do not depend on one another.

        The last loop is the general way. Decision tables and rules without variables are taken first, in quicker ways.
        """
        for table, heads in level.tables.items():
            possible = table.possible(self.memory)
            for head in sorted(possible, key=_RANK):  # in order, since two heads may conclude one statement
                if head in heads and head.relation not in known:
                    self.refresh(head, head.pattern, possible=possible)
        for stratum in self._run_plain_rules(level) if level.heads else level.others:
            if stratum.heads[0].relation in known:
                continue
            if stratum.links:  # an aggregate over a hierarchy, as a part's cost is the SUM of its own parts' costs
                recursion.sum_up(self, stratum, None)
            elif stratum.recursive:
                recursion.close(self, stratum)
            else:
                self.refresh(stratum.heads[0], stratum.heads[0].pattern)

    def _revise(self, stratum: Stratum, marks: Marks) -> None:
        """Work out again what is marked in one stratum."""
        if stratum.links:  # an aggregate over a hierarchy
            changed = [p[: head.relation.attribute.arity] for head, patterns in marks.items() for p in patterns]
            recursion.sum_up(self, stratum, None if any(None in args for args in changed) else changed)
            return
        if stratum.recursive:
            recursion.revise_cycle(self, stratum, marks)
            return
        for head, patterns in marks.items():
            table = self.engine.rule_tables.concluding.get(head.relation)
            possible = self.rows.possible(table, head) if table else None
            if head in self.invariants.stale:
                patterns.update(dict.fromkeys(self.invariants.affected(self.memory, head), True))
            many = head.pattern in patterns or len(patterns) > _MANY + len(self.memory.tables[head.relation]) // 2
            for pattern in [head.pattern] if many else patterns:
                self.refresh(head, pattern, True, possible)

    def refresh(self, head: Head, pattern: Pattern, recursive: bool = True, possible: Possible | None = None) -> Table:
        """Work out from their rules the statements that fit a pattern, and store them. Returns those that changed."""
        relation, order = head.relation, self.engine.order
        if head.shared:  # later heads conclude some of the same statements, and must add their supports again
            later = [other for other in order.overlapping(relation, pattern) if other.rank > head.rank]
            self._mark_all(later, pattern, True)
        clauses = clauses_for(order, head, pattern, recursive, possible)
        found = self.engine.solver.solve(self.memory, relation, pattern, clauses)
        if self.redone is not None:
            self.redone.update({Statement(relation, row): None for row in found})
        # A bid says that the premise of a rule in an exclusive group holds. The group may choose by recency, so it
        # must choose again even if the bid keeps its certainty.
        return self.replace(relation, pattern, found, always=relation.role == Role.BID)

    def replace(self, relation: Relation, pattern: Pattern, rows: Table, always: bool = False) -> Table:
        """Make `rows` the only statements that fit a pattern. With `always`, even unchanged ones count as changes."""
        old = self.memory.select(relation, pattern)
        if not old and not rows:
            return rows
        gone = [row for row in old if row not in rows]
        if old and not always:
            rows = {row: cf for row, cf in rows.items() if row not in old or differs(old[row], cf)}
        self.store(relation, rows, gone)
        return rows

    def store(self, relation: Relation, rows: Table, gone: Sequence[Row] = ()) -> None:
        """Put `rows` in memory and take out those that are `gone`, and mark the conclusions that may rest on either.

        The marking comes in between, because finding what a statement supported needs a join in which it is still
        there.
        """
        memory = self.memory
        if not rows and not gone:
            return
        if not self.live:
            memory.put(relation, rows)
            memory.drop(relation, gone)
            return
        table = memory.tables[relation]
        if self.journal is not None:
            _note(self.journal.setdefault(relation, {}), relation, table, rows, gone)
        readers = self.engine.watchers.ranks.get(relation)
        watched = bool(readers and (len(readers) > 1 or self.working_on not in readers))
        fell = watched and (bool(gone) or (min(rows.values()) < 1.0 and _any_lower(rows, table)))
        for rule_table in self.engine.rule_tables.testing.get(relation, ()):
            self._enqueue(self.rows.will_change(rule_table, relation))
        if rows:
            memory.put(relation, rows)
        if watched:
            self._wake(relation, {**rows, **dict.fromkeys(gone, 0.0)} if gone else rows, fell)
        if gone:
            memory.drop(relation, gone)

    def _wake(self, relation: Relation, rows: Table, fell: bool) -> None:
        """Mark what the conditions that read some changed rows could affect, given whether belief in any `fell`."""
        for watcher, seed in self.engine.watchers.woken(relation, rows):
            head, only_helps = watcher.head, watcher.monotone and not fell
            if head.rank == self.working_on:
                continue
            if only_helps and watcher.leaf.top and head.rank in self.engine.cyclic:
                # Belief has only risen, in a conjunct at the top level of a recursive rule's premise. So the cycle can
                # extend itself from these rows, with nothing to take back.
                if head.rank not in self.marks:
                    self._enqueue(head.rank)
                self.gains.setdefault(head.rank, []).append((watcher, seed))
            elif watcher.invariant and self.redone is None and not self.engine.order.strata[head.rank].recursive:
                self.mark(head, (), True)
                self.invariants.touch(head, watcher.invariant)
            else:
                if self.invariants.stale and watcher.joins_invariant:
                    self.invariants.rely_on(head, watcher.clause)
                self.mark(head, watcher.affected(self.memory, seed), not only_helps)

    def mark(self, head: Head, patterns: Iterable[Pattern], fell: bool) -> None:
        """Note that a head's statements that fit some patterns are out of date, and whether belief in them may fall."""
        if head.rank not in self.marks:
            self._enqueue(head.rank)
        marked = self.marks[head.rank].setdefault(head, {})
        for pattern in patterns:
            marked[pattern] = fell or marked.get(pattern, False)

    def _enqueue(self, rank: int) -> None:
        if rank not in self.marks:
            self.marks[rank] = {}
            heappush(self.queue, rank)

    def _mark_all(self, heads: Iterable[Head], pattern: Pattern, fell: bool) -> None:
        for head in heads if self.live else ():
            self.mark(head, [meet(head.pattern, pattern) or ()], fell)

    def given_changed(self, relation: Relation, pattern: Pattern) -> None:
        """Set the statements that fit a pattern to what is given of them, and mark them for their rules to add to."""
        if relation.concluded:
            existed = bool(self.memory.select(relation, pattern))
            self._mark_all(self.engine.order.overlapping(relation, pattern), pattern, existed)
        self.replace(relation, pattern, self.memory.givens.standing(relation, pattern), always=True)

    def forget_conclusions(self) -> None:
        """Drop the conclusions of a first pass that failed, or of backward chaining."""
        for relation in self.engine.order.indexes:
            self.replace(relation, relation.term(()), self.memory.given(relation, relation.term(())))

    def start_again(self) -> None:
        """Drop all that is derived. The journal keeps the old conclusions, so that only real changes count as new."""
        tables = self.memory.tables
        if self.live and self.journal is not None:
            for relation in [relation for relation in self.memory.ages if relation.concluded]:
                self.journal[relation] = {**tables[relation], **self.journal.get(relation, {})}
        self.live, self.marks, self.gains, self.queue, self.working_on = False, {}, {}, [], -1
        self.invariants, self.rows = Invariants(), TableRows(self.memory)
        self.memory.reset()

    def _run_plain_rules(self, level: Level) -> list[Stratum]:
        """A fast path for a level's rules without variables (see `levels`). Returns the strata that are left."""
        memory, combine = self.memory, self.engine.solver.default_calculus.combine
        slots, tables = memory.slots, memory.tables
        supports: list[list[float]] = [[] for _ in level.heads]
        try:
            for loop, clauses in level.loops:
                loop(memory, slots, clauses, supports)
        except FAULTS:  # leave them all to `refresh`, which will name the rule
            return [*(self.engine.order.strata[head.rank] for head in level.heads), *level.others]
        for head, slot, found in zip(level.heads, level.slots, supports, strict=True):
            if not found:
                continue
            if head.relation not in tables:  # nothing is given of it, so its slot is all there is to fill
                slots[slot] = combine(found)
            elif not memory.givens.overrides(head.relation, head.pattern):
                found += memory.given(head.relation, head.pattern).values()
                memory.put(head.relation, {head.pattern: combine(found)})
        return level.others


def _note(entry: dict[Row, float | None], relation: Relation, table: Table, rows: Table, gone: Sequence[Row]) -> None:
    """Add a change to the journal. A conclusion's old certainty is kept, since it may change and change back."""
    for row in (*rows, *gone) if relation.concluded else gone:
        entry.setdefault(row, table.get(row))
    if not relation.concluded:
        entry.update(rows)


def _any_lower(rows: Table, table: Table) -> bool:
    return any(cf < table.get(row, 0.0) for row, cf in rows.items())


def differs(old: float | None, new: float | None) -> bool:
    """Whether a certainty has really changed. None stands for a statement that is absent."""
    if old is None or new is None:
        return old is not new
    return abs(old - new) > _NOISE or (old is CONTRADICTED) != (new is CONTRADICTED)
