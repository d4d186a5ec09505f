"""Working memory: the certainty of every statement in one case.

Each relation is a table from rows to certainties, with hash indexes that are built on first use. A statement that some
rule names outright also has a numbered *slot*, which rules without variables read directly.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import count
from operator import itemgetter
from typing import Any, Protocol

from expert.engine.givens import Givens
from expert.model.patterns import Places, fixed
from expert.model.terms import Pattern, Relation, Role, Row
from expert.program.program import Program
from expert.uncertainty.certainty import TINY

Table = dict[Row, float]
EMPTY: Mapping[Any, Any] = {}
ABSENT = float("0")
"""What the slot of a statement holds while nothing is known of it; told from a certainty of 0 with `is`."""
SMALL = 64
"""Below this many rows, the order of a join does not matter."""
UNDATED = 1 << 60
"""The least age of a statement whose arrival was not recorded."""
_MOST_VIEWS = 1000  # callers' own queries have no end


class ViewContents(Protocol):
    shared: bool  # with other cases, as it rests only on tables that are

    def note(self, relation: Relation, rows: Collection[Row]) -> None:
        """Take note that some statements have changed, or are about to go."""


class Tables(dict[Relation, Table]):
    """Each relation's table, made when first read.

    Until then its conclusions live only in their slots (see `forward.levels`), or packed as `deferred` rows (see
    `forward.closure`).
    """

    __slots__ = ("deferred", "program", "slots")

    def __init__(self, program: Program, slots: list[float]) -> None:
        self.program, self.slots = program, slots
        self.deferred: dict[Relation, Callable[[], Iterable[Row]]] = {}

    def __missing__(self, relation: Relation) -> Table:
        if relation in self.deferred:
            return self.setdefault(relation, dict.fromkeys(self.deferred[relation](), 1.0))
        if relation.role == Role.META:
            return self.setdefault(relation, dict(self.program.meta_facts.get(relation, ())))
        slots = self.slots
        table = {row: slots[k] for row, k in relation.slots.items() if slots[k] is not ABSENT}
        return self.setdefault(relation, table)


class Indexes(dict[tuple[Relation, Places], dict[object, Table]]):
    """A relation's rows by their values in some places, made when first read and kept up to date after."""

    __slots__ = ("kept", "shared", "tables")

    def __init__(self, tables: Tables, shared: Mapping[Relation, "Memory"]) -> None:
        self.tables, self.shared = tables, shared
        self.kept: dict[Relation, list[tuple[Callable[[Row], object], dict[object, Table]]]] = {}

    def discard(self, relation: Relation) -> None:
        for key in [key for key in self if key[0] is relation]:
            del self[key]
        self.kept.pop(relation, None)

    def __missing__(self, key: tuple[Relation, Places]) -> dict[object, Table]:
        relation, places = key
        if relation in self.shared:
            return self.setdefault(key, self.shared[relation].indexes[key])
        index: dict[object, Table] = {}
        _file(self.tables[relation], itemgetter(*places), index)
        self.kept.setdefault(relation, []).append((itemgetter(*places), index))
        self[key] = index
        return index


def _file(rows: Mapping[Row, float], key_of: Callable[[Row], object], index: dict[object, Table]) -> None:
    for row, cf in rows.items():
        key = key_of(row)
        if key in index:
            index[key][row] = cf
        else:
            index[key] = {row: cf}


class Memory:
    """One case's statements. It shares the tables of the rulebase's own facts until it changes them (copy-on-write)."""

    __slots__ = (
        "ages",
        "clock",
        "givens",
        "indexes",
        "keeps_ages",
        "observers",
        "plans",
        "program",
        "room",
        "scratch",
        "shared",
        "slots",
        "tables",
        "views",
        "winner",
    )

    winner: Callable[[Any, Row], int | None]

    def __init__(self, program: Program, keep_ages: bool) -> None:
        self.program = program
        self.slots = [ABSENT] * len(program.slots)
        self.givens = Givens()
        self.tables = Tables(program, self.slots)
        self.shared: dict[Relation, Memory] = {}  # the memory that each shared table belongs to
        self.indexes = Indexes(self.tables, self.shared)
        self.keeps_ages = keep_ages
        self.ages: dict[Relation, dict[Row, int]] = defaultdict(dict)  # oldest first
        self.clock = 0
        self.plans: dict[Any, Callable[..., Any]] = {}  # joins, ordered for the tables as they are now
        self.room: dict[Relation, int] = {}  # how far a table may grow before they are planned again
        self.views: dict[Any, Any] = {}  # the contents of each materialised view
        self.observers: dict[Relation, list[Callable[[Relation, Collection[Row]], None]]] = {}  # told of changes
        self.scratch: dict[Any, Any] = {}

    def share(self, other: "Memory") -> None:
        """Start a new memory with the statements of one that never changes."""
        self.slots[:], self.clock = other.slots, other.clock
        self.givens.share(other.givens)
        self.tables.update(other.tables)
        self.ages.update(other.ages)
        self.room.update(other.room)
        self.shared.update(dict.fromkeys(other.tables, other))

    def borrow(self, relation: Relation, other: "Memory") -> None:
        """Replace one relation's statements by those of a memory in which they never change."""
        self.shared[relation] = other
        table = self.tables[relation] = other.tables[relation]
        for row, slot in relation.slots.items():
            self.slots[slot] = table.get(row, ABSENT)
        self.indexes.discard(relation)
        self.close_views()

    def own(self, relation: Relation) -> None:
        """Copy a shared relation, before changing it."""
        if relation in self.shared:
            self.givens.own(relation)
            self.tables[relation], self.ages[relation] = dict(self.tables[relation]), dict(self.ages[relation])
            self.indexes.discard(relation)
            self.views = {view: contents for view, contents in self.views.items() if not contents.shared}
            del self.shared[relation]

    def open_view(self, view: object, contents: "ViewContents", relations: Iterable[Relation]) -> None:
        """Keep a view's contents, and tell them from now on of each change to some relations."""
        if len(self.views) > _MOST_VIEWS:
            self.close_views()
        for relation in relations:
            self.tables[relation]  # from now on it is changed only through `put` and `drop`
            self.observers.setdefault(relation, []).append(contents.note)
        self.views[view] = contents

    def close_views(self) -> None:
        self.views, self.observers = {}, {}

    def forget(self, relation: Relation) -> None:
        """Drop every trace of a relation that holds nothing, and that no rule reads."""
        self.indexes.discard(relation)
        givens = self.givens
        for record in (self.tables, self.ages, self.room, givens.plain, givens.valued, givens.settled):
            record.pop(relation, None)

    def reset(self) -> None:
        """Go back to what is given. Nothing else is trusted, so this is safe after any interruption."""
        self.close_views()
        for relation in list(self.shared):
            self.own(relation)
        self.tables.deferred.clear()
        self.slots[:] = [ABSENT] * len(self.slots)
        for derived in (self.tables, self.indexes, self.indexes.kept, self.plans, self.room):
            derived.clear()
        for relation in self.givens.relations():
            self.put(relation, self.givens.standing(relation, relation.term(())))

    def put(self, relation: Relation, rows: Mapping[Row, float]) -> None:
        """Add statements or change their certainties, keeping slots, indexes and views in step."""
        if relation in self.shared:
            self.own(relation)
        table = self.tables[relation]
        table.update(rows)
        if slots := relation.slots:
            for row in rows if len(rows) < len(slots) else slots:
                if row in slots and row in rows:
                    self.slots[slots[row]] = rows[row]
        if relation in self.indexes.kept:
            for key_of, index in self.indexes.kept[relation]:
                _file(rows, key_of, index)
        if relation in self.observers:
            for note in self.observers[relation]:
                note(relation, rows)
        if len(table) > self.room.get(relation, SMALL):
            self.room[relation] = 4 * len(table)
            self.plans = {query: plan for query, plan in self.plans.items() if relation not in query.relations}

    def has_only_table(self, relation: Relation) -> bool:
        """Whether a relation's table is this case's own, and no slot, index or view has to be kept in step with it."""
        others = self.shared, self.indexes.kept, self.observers
        return not (relation.slots or any(relation in each for each in others))

    def drop(self, relation: Relation, rows: Collection[Row]) -> None:
        if relation in self.shared:
            self.own(relation)
        for note in self.observers.get(relation, ()):
            note(relation, rows)
        table, slots, kept = self.tables[relation], relation.slots, self.indexes.kept.get(relation, ())
        for row in rows:
            del table[row]
            if row in slots:
                self.slots[slots[row]] = ABSENT
            for key_of, index in kept:
                key = key_of(row)
                del index[key][row]
                if not index[key]:
                    del index[key]

    def defer(self, relation: Relation, rows: Callable[[], Iterable[Row]]) -> None:
        """Replace a table by certain rows that are unpacked only if something reads them."""
        self.own(relation)
        self.tables.deferred[relation] = rows
        del self.tables[relation]
        self.indexes.discard(relation)
        self.plans.clear()
        self.close_views()

    def select(self, relation: Relation, pattern: Pattern) -> Mapping[Row, float]:
        """The statements that fit a pattern, as a view that lasts until the next change."""
        table = self.tables[relation]
        if None not in pattern:
            return {pattern: table[pattern]} if pattern in table else EMPTY
        if not table or pattern.count(None) == len(pattern):
            return table
        places = fixed(pattern)
        return self.indexes[relation, places].get(itemgetter(*places)(pattern), EMPTY)

    def cf(self, relation: Relation, row: Row) -> float:
        """A statement's certainty; 0 if nothing is known of it."""
        slot = relation.slots.get(row)
        return self.tables[relation].get(row, ABSENT) if slot is None else self.slots[slot]

    def believed(self, relation: Relation) -> Iterable[Row]:
        """The rows of a relation's statements whose certainty is above 0."""
        if relation not in self.tables and relation in self.tables.deferred:
            return self.tables.deferred[relation]()
        table = self.tables[relation]
        return list(table) if min(table.values(), default=1.0) > TINY else [r for r, cf in table.items() if cf > TINY]

    def given(self, relation: Relation, pattern: Pattern) -> Table:
        """The given statements that fit a pattern and are not overridden."""
        return self.givens.standing(relation, pattern)

    def rivals(self, relation: Relation, row: Row) -> Table:
        """The values that speak against a statement: the term's given ones and its default; for ONE OF, all."""
        term = (*row[:-1], None)
        values = self.select(relation, term) if relation.attribute.single else self.given(relation, term)
        if default := relation.defaults.get(row[:-1]):
            values = {**self.select(relation, default), **values}
        return {other: cf for other, cf in values.items() if cf > 0 and other != row}

    def rival(self, relation: Relation, row: Row) -> float:
        return max(self.rivals(relation, row).values(), default=0.0)

    def known(self, relations: Iterable[Relation], args: Row) -> float:
        """1 if a term has any statement with a certainty other than 0, else 0."""
        return float(any(abs(cf) > TINY for r in relations for cf in self.select(r, r.term(args)).values()))

    def relations(self) -> list[Relation]:
        """Every relation that may hold statements."""
        slotted = [place[0] for place, cf in zip(self.program.slots, self.slots, strict=True) if cf is not ABSENT]
        return list(dict.fromkeys([*self.tables, *self.tables.deferred, *slotted]))

    def cache(self) -> dict[Any, Any]:
        """Room for functions to keep things for the life of the case."""
        return self.scratch

    def renew(self, relation: Relation, rows: Collection[Row]) -> None:
        """Make statements the newest facts, in order."""
        if self.keeps_ages:
            ages, clock = self.ages[relation], self.clock
            for row in rows if len(rows) < 9 else ages.keys() & rows:
                ages.pop(row, None)
            self.clock = clock + len(rows)
            ages.update(zip(rows, count(clock + 1), strict=False))

    def age(self, relation: Relation, row: Row) -> int:
        """When a fact arrived. A conclusion that no action reads counts as later than all, in dependency order."""
        age = self.ages[relation].get(row)
        if age is None:
            return UNDATED + max([head.rank for head in self.program.order.overlapping(relation, row)], default=0)
        return age
