"""Whether a condition has a match, when finding out takes a long search: "some reading is over its limit".

The best match is kept as a *witness*. After a change, a better one could only be among those that agree with a changed
statement. The search is made again only if the witness itself has weakened.
"""

from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from expert.engine.memory import Memory, Table
from expert.engine.query.dependencies import Trail, read_by
from expert.model.logic import Condition, Var
from expert.model.scope import binds
from expert.model.terms import Relation, Row

_LONGEST_LOG = 64  # after more changes than this, a search starts from nothing
_MOST_KEPT = 10_000


class _Witness(NamedTuple):
    match: Row | None
    cf: float
    as_of: int  # how many changes it has taken in


class _WitnessCache:
    """The witnesses in one memory, by the values of the bound variables, and the latest changes."""

    __slots__ = ("changes", "log", "shared", "witnesses")

    def __init__(self) -> None:
        self.witnesses: dict[Row, _Witness] = {}
        self.log: deque[tuple[Relation, Row]] = deque(maxlen=_LONGEST_LOG)
        self.changes, self.shared = 0, False

    def note(self, relation: Relation, rows: Collection[Row]) -> None:
        self.changes += len(rows)
        self.log.extend([(relation, row) for row in islice(rows, _LONGEST_LOG)])


class BestMatch:
    """Call it as a "best" query. `search` makes a "witness" query, given its bound variables."""

    def __init__(
        self, condition: Condition, bound: Sequence[Var], own: Sequence[Var], search: Callable[[Sequence[Var]], Any]
    ) -> None:
        self.bound, self.everything, self.again = bound, search(bound), search((*bound, *own))
        self.trails: dict[Relation, list[tuple[Trail, Any]]] = {}
        for leaf in read_by(condition):
            trail = Trail(leaf, binds(condition, set(bound)) - set(bound), set(bound))
            agreeing = tuple(dict.fromkeys([*bound, *trail.variables]))
            self.trails.setdefault(leaf.atom.relation, []).append((trail, search(agreeing)))

    def __call__(self, memory: Memory, *key: object) -> float:
        contents: _WitnessCache | None = memory.views.get(self)
        if contents is None:
            memory.open_view(self, contents := _WitnessCache(), self.trails)
        old = contents.witnesses.get(key)
        if old and old.as_of == contents.changes:
            return old.cf
        found = self._revised(memory, contents, key, old) if old else None
        if found is None:
            found = self.everything.run(memory, *key)
        if len(contents.witnesses) > _MOST_KEPT:
            contents.witnesses.clear()
        match = max(found, key=found.__getitem__, default=None)
        new = contents.witnesses[key] = _Witness(match, 0.0 if match is None else found[match], contents.changes)
        return new.cf

    def _revised(self, memory: Memory, contents: _WitnessCache, key: Row, old: _Witness) -> Table | None:
        """Some matches, of which one is the best; None if it takes a whole search to tell."""
        found: Table = {} if old.match is None else self.again.run(memory, *key, *old.match)
        cf, missed = max(found.values(), default=0.0), contents.changes - old.as_of
        if cf >= 1.0:
            return found
        if cf < old.cf or missed > len(contents.log):
            return None
        for relation, row in islice(reversed(contents.log), missed):
            for trail, query in self.trails[relation]:
                for values in self._values(memory, trail, key, row):
                    if not trail.narrows:
                        return None
                    found |= {m: p for m, p in query.run(memory, *values).items() if p > found.get(m, 0.0)}
        return found

    def _values(self, memory: Memory, trail: Trail, key: Row, row: Row) -> Iterator[Row]:
        """The key, followed by the further values that a changed row fixes, unless it is about another key."""
        for values in trail.values(memory, [row]):
            binding = dict(zip(self.bound, key, strict=True))
            if all(binding.setdefault(var, value) == value for var, value in zip(trail.variables, values, strict=True)):
                yield tuple(binding.values())
