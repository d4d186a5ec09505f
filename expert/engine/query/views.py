"""Materialised views: the matches of a subquery, kept in a case's memory and maintained incrementally.

An aggregate, a total and the inner side of a hash or range join are each a view with a summary on top. Rows are grouped
by the view's parameters, and a group is worked out when it is first read. Memory notes which statements change. At the
next read, the rows that agree with each changed statement are taken out and looked for again.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Generic, TypeVar

from expert.engine.memory import Memory, Table
from expert.engine.query.dependencies import Leaf, Trail, picker, read_by
from expert.engine.query.summaries import Accumulator
from expert.functions.calls import ProgramCall
from expert.model.logic import Condition, Expression, Lookup, Var, children
from expert.model.scope import binds, unbound
from expert.model.terms import Relation, Row

S = TypeVar("S", bound=Accumulator)
Search = Callable[[Condition, tuple[Var, ...], tuple[Expression, ...]], Any]
"""Makes the query for the rows of a condition, given its bound variables and its outputs."""
_Indexes = dict[tuple[int, ...], tuple[Callable[[Row], Row], dict[Row, set[Row]]]]
_SMALLEST_KEPT = 8  # a group with fewer rows is as quick to find again
_MANY = 32
_SLACK = 1000


class MaterializedView(Generic[S]):
    """The definition, which all cases share. Each row holds the parameters, and then the other `columns`."""

    def __init__(
        self,
        condition: Condition,
        parameters: tuple[Var, ...],
        columns: Sequence[Expression],
        search: Search,
        summarise: Callable[[Table], S],
    ) -> None:
        self.condition, self.parameters, self.outputs = condition, parameters, (*parameters, *columns)
        self.search, self.summarise = search, summarise
        self.query = search(condition, parameters, self.outputs)
        self.sources: dict[Relation, list[_Source]] = {}
        for leaf in read_by(condition):
            self.sources.setdefault(leaf.atom.relation, []).append(_Source(self, leaf))
        self.shareable = bool(self.sources) and not _calls_program(condition)

    def read(self, memory: Memory, key: Row) -> S:
        """The summary of one group, as memory now stands."""
        contents = memory.views.get(self) or self._open(memory)
        if contents.changed:
            contents.catch_up(memory)
        if group := contents.groups.get(key):
            summary: S = group[1]
            return summary
        rows = self.query.run(memory, *key)
        summary = self.summarise(rows)
        contents.recounts += len(rows) > _MANY
        if (len(rows) >= _SMALLEST_KEPT or not key) and contents.size < _SLACK + 4 * self._size_of_sources(memory):
            contents.keep(key, rows, summary)
        return summary

    def recounts(self, memory: Memory) -> int:
        """How many times a large group has had to be found from nothing."""
        contents: _Contents = memory.views.get(self) or self._open(memory)
        return contents.recounts

    def _size_of_sources(self, memory: Memory) -> int:
        return sum(len(memory.tables[relation]) for relation in self.sources)

    def _open(self, memory: Memory) -> "_Contents":
        """A view of nothing but the rulebase's own facts is kept with them, for all cases."""
        if self.shareable and all(relation in memory.shared for relation in self.sources):
            owners = [memory.shared[relation] for relation in self.sources]
            shared = owners[0].views
            if len(shared) > _SLACK:
                shared.clear()
            contents: _Contents = shared.setdefault((self, *owners), _Contents(self, shared=True))
            memory.open_view(self, contents, ())
        else:
            memory.open_view(self, contents := _Contents(self), self.sources)
        return contents


class _Source:
    """A pattern that a view reads, and how to find the view's rows that agree with one of its statements."""

    def __init__(self, view: MaterializedView[Any], leaf: Leaf) -> None:
        outputs, parameters = view.outputs, view.parameters
        self.trail = Trail(leaf, {x for x in outputs if type(x) is Var} - set(parameters), set(parameters))
        self.known = self.trail.variables
        self.places = tuple(outputs.index(var) for var in self.known)
        self.group = (
            picker([self.known.index(var) for var in parameters]) if set(parameters) <= set(self.known) else None
        )
        whole = all(type(output) is Var and output in self.known for output in outputs)
        self.row = picker([self.known.index(output) for output in outputs]) if whole else None
        finds_groups = set(parameters) <= binds(view.condition, set(self.known))
        self.for_each_group = bool(unbound(view.condition, set(self.known))) or not finds_groups
        self.others = [k for k, var in enumerate(parameters) if self.for_each_group and var not in self.known]
        self.query = view.search(view.condition, (*self.known, *(parameters[k] for k in self.others)), outputs)


class _Contents:
    """A view's groups in one memory, each with its rows and their summary."""

    __slots__ = ("changed", "groups", "indexes", "noted", "recounts", "shared", "size", "view")

    def __init__(self, view: MaterializedView[Any], shared: bool = False) -> None:
        self.view, self.shared, self.recounts = view, shared, 0
        self.clear()

    def clear(self) -> None:
        self.groups: dict[Row, tuple[Table, Any]] = {}
        self.indexes: _Indexes = {}
        self.changed: list[tuple[Relation, list[Row]]] = []
        self.size = self.noted = 0

    def keep(self, key: Row, rows: Table, summary: Accumulator) -> None:
        for pick, index in self.indexes.values():
            _file(rows, pick, index)
        self.size += len(rows)
        self.groups[key] = rows, summary

    def note(self, relation: Relation, rows: Iterable[Row]) -> None:
        if self.groups:
            self.changed.append((relation, listed := list(rows)))
            self.noted += len(listed)
            if self.noted > _SMALLEST_KEPT + self.size // 2:  # counting again will be quicker
                self.clear()

    def catch_up(self, memory: Memory) -> None:
        groups, indexes, changed, size = self.groups, self.indexes, self.changed, self.size
        self.clear()  # and so it stays, if this is cut short
        for relation, rows in changed:
            for source in self.view.sources[relation]:
                for values in source.trail.values(memory, rows):
                    if not source.trail.narrows:
                        return
                    size += self._revise(memory, groups, indexes, source, values)
        self.size, self.indexes, self.groups = size, indexes, groups

    def _revise(
        self,
        memory: Memory,
        groups: dict[Row, tuple[Table, Any]],
        indexes: _Indexes,
        source: _Source,
        values: Row,
    ) -> int:
        """Replace the rows that agree with some values by those that do now. Returns how many more there are."""
        if source.group and source.group(values) not in groups:
            return 0
        if source.for_each_group:
            keys = dict.fromkeys(tuple([key[k] for k in source.others]) for key in groups)
            found = {row: cf for key in keys for row, cf in source.query.run(memory, *values, *key).items()}
        else:
            found = source.query.run(memory, *values)
        old = [source.row(values)] if source.row else list(_index(groups, indexes, source.places).get(values, ()))
        width, growth = len(self.view.parameters), 0
        for row in old:
            if (group := groups.get(row[:width])) and group[0].pop(row, None) is not None:
                group[1].remove(row)
                growth -= 1
                for pick, index in indexes.values():
                    _unfile(row, pick(row), index)
        for row, cf in found.items():
            if (group := groups.get(row[:width])) and row not in group[0]:
                group[0][row] = cf
                group[1].add(row, cf)
                growth += 1
                for pick, index in indexes.values():
                    _file((row,), pick, index)
        for row in old if width and growth < 0 else ():
            if (group := groups.get(row[:width])) and not group[0]:
                del groups[row[:width]]
        return growth


def _index(groups: Mapping[Row, tuple[Table, Any]], indexes: _Indexes, places: tuple[int, ...]) -> dict[Row, set[Row]]:
    if places not in indexes:
        indexes[places] = picker(places), {}
        for rows, _ in groups.values():
            _file(rows, *indexes[places])
    return indexes[places][1]


def _file(rows: Iterable[Row], pick: Callable[[Row], Row], index: dict[Row, set[Row]]) -> None:
    for row in rows:
        index.setdefault(pick(row), set()).add(row)


def _unfile(row: Row, key: Row, index: dict[Row, set[Row]]) -> None:
    index[key].discard(row)
    if not index[key]:
        del index[key]


def _calls_program(condition: Condition) -> bool:
    calls = isinstance(condition, Lookup) and isinstance(condition.function, ProgramCall)
    return calls or any(map(_calls_program, children(condition)))
