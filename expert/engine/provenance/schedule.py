"""When a match may join a trace's conflict set: once nothing that could change its premise is waiting to fire."""

from collections.abc import Iterable, Sequence

from expert.engine.engine import Engine
from expert.engine.provenance.justifications import Evaluation, Support
from expert.model.graphs import reach
from expert.model.rules import Clause
from expert.model.terms import Role, Statement
from expert.program.order import Order, Stratum


class Pending:
    """The supports of one match, waiting to fire. A function's have no evaluation, and are left out of the trace."""

    __slots__ = ("reading", "supports")

    def __init__(self, reading: Evaluation | None) -> None:
        self.reading = reading
        self.supports: list[Support] = []


_Node = Pending | Stratum | Statement


class Schedule:
    """A match waits for the strata that it reads or, within a cycle, for just the statements that it uses."""

    def __init__(self, engine: Engine, pending: Sequence[Pending], deciding: dict[Statement, list[Pending]]) -> None:
        self.engine, self.order = engine, engine.order
        self.waits: dict[_Node, dict[_Node, None]] = {s: dict.fromkeys(each) for s, each in deciding.items()}
        for each in pending:
            self.waits[each] = dict.fromkeys(self._needs(each, deciding))
            for support in each.supports:
                self.waits.setdefault(self.order.strata[support.clause.stratum], {})[each] = None
        lowest = min((support.clause.stratum for each in pending for support in each.supports), default=0)
        read = [need for each in pending for need in self.waits[each] if isinstance(need, Stratum)]
        for stratum in reach(read, lambda each: _below(self.order, each, lowest)):
            self.waits.setdefault(stratum, {}).update(dict.fromkeys(_below(self.order, stratum, lowest)))
        self.dependents: dict[_Node, list[_Node]] = {}
        for node, needs in self.waits.items():
            for need in needs:
                self.dependents.setdefault(need, []).append(node)
        self.ready = [node for node, needs in self.waits.items() if not needs]

    def _needs(self, each: Pending, deciding: dict[Statement, list[Pending]]) -> Iterable[_Node]:
        clause = each.supports[0].clause
        own = self.engine.memo(_own_cycles, None, self.engine.program.clauses).get(_premise_key(clause), ())
        yield from (self.order.strata[head.rank] for head in self.order.reads(clause) if head.rank not in own)
        if own and each.reading:
            yield from (fact for fact in each.reading.facts() if each not in deciding.get(fact, (each,)))

    def settled(self) -> Pending | None:
        """A match that has become settled, if one has."""
        while self.ready:
            node = self.ready.pop()
            if isinstance(node, Pending):
                return node
            self.done(node)
        return None

    def force(self) -> Pending | None:
        """Any match that is left. Only IS KNOWN within a cycle can leave one with no well-founded turn."""
        left = next((node for node in self.waits if isinstance(node, Pending)), None)
        if left:
            self.waits[left] = {}
        return left

    def done(self, node: _Node) -> None:
        del self.waits[node]
        for dependent in self.dependents.get(node, ()):
            needs = self.waits.get(dependent, {})
            if node in needs:
                del needs[node]
                self.ready += [dependent] * (not needs)


def _below(order: Order, stratum: Stratum, lowest: int) -> list[Stratum]:
    ranks = [lower.rank for head in stratum.heads for lower in head.below] if stratum.rank > lowest else []
    return [order.strata[rank] for rank in ranks if rank != stratum.rank]


def _premise_key(clause: Clause) -> tuple[int, bool]:
    return id(clause.premise), clause.conclusion.relation.role == Role.BID


def _own_cycles(clauses: Sequence[Clause]) -> dict[tuple[int, bool], set[int]]:
    """The cycles that each premise is part of. Clauses that share a premise fire together."""
    found: dict[tuple[int, bool], set[int]] = {}
    for clause in clauses:
        if clause.recursive:
            found.setdefault(_premise_key(clause), set()).add(clause.stratum)
    return found
