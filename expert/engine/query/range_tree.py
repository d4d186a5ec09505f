"""An augmented B-tree: rows in the order of a key, in which each node knows the tally of all the rows below it.

A range is covered by a few nodes, so its COUNT, SUM, MIN or MAX takes logarithmic time. With the starts of intervals as
keys and the MAX of their ends as the tally, it is an interval tree.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from expert.engine.memory import Table
from expert.engine.query.summaries import RunningTally, Tally, in_order
from expert.model.terms import Row

_FAN_OUT = 8


class End(NamedTuple):
    """One end of a range."""

    value: Any
    included: bool


class _Leaf:
    """The rows that have one key."""

    __slots__ = ("rows", "tally")

    def __init__(self, function: str, rows: Table) -> None:
        self.rows, self.tally = rows, RunningTally(function, rows)


class _InnerNode:
    """A child's keys are no less than its entry in `keys`, and less than the next entry."""

    __slots__ = ("children", "keys", "tally")

    def __init__(self, keys: list[Any], children: "list[_InnerNode | _Leaf]") -> None:
        self.keys, self.children = keys, children
        self.tally: Tally | None = None  # until it is read, and after a change below it

    def place(self, key: Any) -> int:
        return max(bisect_right(self.keys, key) - 1, 0)

    @property
    def is_lowest(self) -> bool:
        return not self.children or type(self.children[0]) is _Leaf


class RangeTree:
    """Each row ends with its key, and then the value to tally."""

    __slots__ = ("function", "leaves", "root")

    def __init__(self, function: str, rows: Mapping[Row, float]) -> None:
        by_key: dict[Any, Table] = {}
        for row, cf in rows.items():
            by_key.setdefault(row[-2], {})[row] = cf
        self.function, self.leaves = function, {key: _Leaf(function, each) for key, each in by_key.items()}
        keys = in_order(by_key)
        nodes: list[_InnerNode | _Leaf] = [self.leaves[key] for key in keys]
        while len(nodes) > _FAN_OUT:
            nodes = [
                _InnerNode(keys[k : k + _FAN_OUT], nodes[k : k + _FAN_OUT]) for k in range(0, len(nodes), _FAN_OUT)
            ]
            keys = keys[::_FAN_OUT]
        self.root = _InnerNode(keys, nodes)

    def __len__(self) -> int:
        return len(self.leaves)

    def add(self, row: Row, cf: float) -> None:
        key, path = row[-2], self._path(row[-2])
        if key not in self.leaves:
            in_order([key])
            self.leaves[key] = _Leaf(self.function, {})
            self._insert(path, key, self.leaves[key])
        self.leaves[key].rows[row] = cf
        self.leaves[key].tally.add(row, cf)

    def remove(self, row: Row) -> None:
        key, path, leaf = row[-2], self._path(row[-2]), self.leaves[row[-2]]
        del leaf.rows[row]
        leaf.tally.remove(row)
        if not leaf.rows:
            del self.leaves[key]
            for branch in reversed(path):
                place = branch.place(key)
                del branch.keys[place], branch.children[place]
                if branch.children:
                    break

    def _path(self, key: Any) -> list[_InnerNode]:
        """The branches from the root down to a key that is about to change, whose tallies are dropped."""
        path: list[_InnerNode] = []
        node: _InnerNode | _Leaf | None = self.root
        while isinstance(node, _InnerNode):
            node.tally = None
            path.append(node)
            node = node.children[node.place(key)] if node.children else None
        return path

    def _insert(self, path: list[_InnerNode], key: Any, node: _InnerNode | _Leaf) -> None:
        """Put a leaf in the last branch of a path, splitting each branch that grows too large."""
        for branch in path[:-1]:
            branch.keys[0] = min(branch.keys[0], key)
        for branch in reversed(path):
            place = bisect_right(branch.keys, key)
            branch.keys.insert(place, key)
            branch.children.insert(place, node)
            if len(branch.keys) <= 2 * _FAN_OUT:
                return
            key, node = branch.keys[_FAN_OUT], _InnerNode(branch.keys[_FAN_OUT:], branch.children[_FAN_OUT:])
            del branch.keys[_FAN_OUT:], branch.children[_FAN_OUT:]
        self.root = _InnerNode([self.root.keys[0], key], [self.root, node])

    def _tally(self, node: _InnerNode | _Leaf) -> Tally:
        if node.tally is None:
            assert isinstance(node, _InnerNode)
            node.tally = Tally.merged(self.function, map(self._tally, node.children))
        return node.tally

    def within(self, low: End | None, high: End | None) -> Tally:
        """The tally of the rows whose keys lie in a range. None leaves an end open."""
        return Tally.merged(self.function, map(self._tally, _cover(self.root, low, high)))

    def overlapping(self, low: Any, high: Any) -> Iterable[tuple[Row, float]]:
        """In an interval tree: at least the rows that start no later than `high` and end no earlier than `low`."""
        found: list[tuple[Row, float]] = []
        nodes: list[_InnerNode | _Leaf] = [self.root]
        for node in nodes:
            if isinstance(node, _Leaf):
                found += node.rows.items()
                continue
            for child in node.children[: bisect_right(node.keys, high)]:
                if (child.tally or self._tally(child)).extremes[-1] >= low:
                    nodes.append(child)
        return found


def _cover(branch: _InnerNode, low: End | None, high: End | None) -> Iterator[_InnerNode | _Leaf]:
    """The largest nodes that lie wholly within a range."""
    keys, children = branch.keys, branch.children
    if branch.is_lowest:
        start = (bisect_left if low.included else bisect_right)(keys, low.value) if low else 0
        stop = (bisect_right if high.included else bisect_left)(keys, high.value) if high else len(keys)
        yield from children[start:stop]
        return
    first, last = branch.place(low.value) if low else 0, branch.place(high.value) if high else len(keys) - 1
    for place in range(first, last + 1):
        child, ends = children[place], (low if place == first else None, high if place == last else None)
        if isinstance(child, _InnerNode) and any(ends):
            yield from _cover(child, *ends)
        else:
            yield child
