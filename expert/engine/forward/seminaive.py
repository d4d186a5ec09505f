"""The least fixed point of a cycle of rules, a round of new statements at a time (semi-naive evaluation)."""

from collections.abc import Callable, Iterable, Mapping
from itertools import groupby, islice

from expert.engine.forward.watchers import Watcher, Watchers
from expert.engine.memory import EMPTY, Memory, Table
from expert.engine.query.compiled import FAULTS, Query
from expert.engine.query.dependencies import Leaf
from expert.engine.supports import Solver, check_computed, computed_cf, is_checked
from expert.model.logic import Atom, Constraint, leaves
from expert.model.rules import Clause
from expert.model.scope import conjuncts, steps
from expert.model.terms import Pattern, Relation, Row, Statement
from expert.program.order import Order, Stratum

Delta = dict[Relation, Table]
Counter = Callable[[Clause, float], None]
_CertainStep = tuple[Relation, Relation, Query]  # what it follows, what it concludes, and how
_REPEAT = 1 / 20  # what a match that computes nothing new counts towards the firing limit


class Fixpoint:
    """What is compiled once for a recursive stratum: the queries that extend it from new statements."""

    def __init__(self, stratum: Stratum, order: Order, solver: Solver) -> None:
        self.rank, self.order, self.solver = stratum.rank, order, solver
        self.heads = [head for head in stratum.heads if head.clauses]
        self.watchers = Watchers(self.heads, self._inside)
        self.all_conjuncts = all(watcher.leaf.top for watcher in self.watchers.all)
        self.relations = {head.relation for head in self.heads}
        self.recursive = [clause for head in self.heads for clause in head.clauses if clause.recursive]
        self.queries: dict[Watcher, tuple[Query, bool]] = {}
        self.datalog: tuple[list[_CertainStep], list[_CertainStep]] = [], []  # for before and after a round is stored
        if self.all_conjuncts and all(map(_is_datalog, self.recursive)):
            for _, group in groupby(self.watchers.all, key=lambda watcher: watcher.clause):
                found = [(w.leaf.atom.relation, w.head.relation, _certain_query(w)) for w in group]
                self.datalog[0].extend(found[: len(found) == 2])
                self.datalog[1].extend(found[len(found) == 2 :])
        self.scanned = {  # the relations that some recursive query reads, other than through its new statements
            atom.relation
            for watcher in self.watchers.all
            for atom, _ in leaves(watcher.clause.premise)
            if atom is not watcher.leaf.atom
        }
        self.growth = self._growth()
        self.opposed = {
            head.relation
            for head in self.heads
            if any(map(_can_oppose, order.clauses(head.relation, head.pattern) if head.shared else head.clauses))
        }

    def _inside(self, clause: Clause, leaf: Leaf) -> bool:
        head = self.order.reading(leaf.atom) if clause.recursive and leaf.positive else None
        return head is not None and head.rank == self.rank

    def clauses(self, relation: Relation, pattern: Pattern) -> list[Clause]:
        """The clauses that conclude a pattern, in this stratum or below."""
        return [clause for clause in self.order.clauses(relation, pattern) if clause.stratum <= self.rank]

    def offers(self, memory: Memory, patterns: Iterable[tuple[Relation, Pattern]]) -> Delta:
        """The best recursive support for each statement that fits one of the patterns."""
        offered: Delta = {}
        for relation, pattern in patterns:
            for clause in self.clauses(relation, pattern):
                if clause.recursive:
                    self._offer(memory, clause, pattern, offered.setdefault(relation, {}))
        return offered

    def _offer(self, memory: Memory, clause: Clause, pattern: Pattern, out: Table) -> None:
        for key, strength in self.solver.strengths(memory, clause, pattern).items():
            row = key[: len(pattern)]
            if strength > out.get(row, 0.0):
                out[row] = strength

    def follow(self, memory: Memory, delta: Delta, count: Counter) -> Delta:
        """The recursive supports that the statements of the last round make possible."""
        offered: Delta = {}
        for relation, rows in delta.items():
            for watcher, seed in self.watchers.woken(relation, rows):
                self.offer(watcher, seed, memory, count, offered)
        return offered

    def offer(
        self, watcher: Watcher, seed: Mapping[Row, float], memory: Memory, count: Counter, offered: Delta
    ) -> None:
        """Add to `offered` the recursive supports in which a watcher's condition matches one of some rows."""
        clause, target = watcher.clause, watcher.head.relation
        out = offered.setdefault(target, {})
        if not watcher.leaf.top:
            for pattern in watcher.affected(memory, seed):
                self._offer(memory, clause, pattern, out)
            count(clause, len(out) * clause.computes)
            return
        query, plain = self.queries.get(watcher) or self._query(watcher)
        if plain:
            query(memory, clause.conclusion.cf, memory.tables[target], out, seed)
        else:
            _follow_computed(clause, query.stream(memory, seed), memory.tables[target], out, count)

    def offer_certain(self, watcher: Watcher, seed: Mapping[Row, float], memory: Memory, offered: Delta) -> bool:
        """The same for an ordinary rule. False if a support is uncertain, and so has to be combined with others."""
        query, plain = self.queries.get(watcher) or self._query(watcher)
        if not plain:
            return False
        found: Table = {}
        query(memory, watcher.clause.conclusion.cf, EMPTY, found, seed)
        known, out = memory.tables[watcher.head.relation], offered.setdefault(watcher.head.relation, {})
        for row, strength in found.items():
            if strength != 1.0:
                return False
            if known.get(row) != 1.0:
                out[row] = 1.0
        return True

    def _growth(self) -> dict[Relation, list[tuple[Query, object, Relation]]]:
        """For each relation, the queries that follow it, each with its CF and target; none unless all are plain."""
        found: dict[Relation, list[tuple[Query, object, Relation]]] = {}
        for watcher in self.watchers.all if self.all_conjuncts else ():
            query, plain = self._query(watcher)
            source = watcher.leaf.atom.relation
            if not plain or source not in self.watchers.of_every_row:
                return {}
            found.setdefault(source, []).append((query, watcher.clause.conclusion.cf, watcher.head.relation))
        return found

    def grow(self, memory: Memory, better: Delta, store: Callable[[Relation, Table], None]) -> None:
        """A fast path for the rounds, where the cycle `is_all_exact`: each better support is stored as it is.

        One relation's new statements are stored and followed at a time, which reaches the same fixed point.
        """
        tables, growth = memory.tables, self.growth
        while better:
            relation = next(iter(better))
            store(relation, rows := better.pop(relation))
            for query, cf, target in growth.get(relation, ()):
                out = better.get(target) or {}
                try:
                    query.run(memory, cf, tables[target], out, rows)
                except FAULTS:  # the full call will name the rule
                    query(memory, cf, tables[target], out, rows)
                if out:
                    better[target] = out

    def is_datalog(self, memory: Memory) -> bool:
        """Whether all that the cycle reads is certain, and all that it derives will be, so that CFs need no thought."""
        read = {atom.relation for clause in self.recursive for atom, _ in leaves(clause.premise)}
        exact = bool(self.datalog[1]) and self.is_all_exact(memory)
        return exact and all(set(memory.tables[relation].values()) <= {1.0} for relation in read)

    def close_certain(self, memory: Memory, store: Callable[[Relation, Table], None] | None) -> None:
        """A fast path to the fixed point, where the cycle `is_datalog`. `store` is None if nothing watches memory.

        Of two recursive conditions, one is followed before a round is stored, so that no pair is joined twice.
        """
        tables = memory.tables
        in_place = set() if store else {r for r in self.relations - self.scanned if memory.has_only_table(r)}
        seen = {r: tables[r] if r in in_place else dict(tables[r]) for r in self.relations}
        delta = {relation: list(tables[relation]) for relation in self.watchers.filed}
        found: dict[Relation, list[Row]] = {}

        def follow(steps: Iterable[_CertainStep]) -> None:
            for source, target, query in steps:
                if rows := delta.get(source):
                    known, before = seen[target], len(seen[target])
                    query(memory, known, rows)
                    found.setdefault(target, []).extend(reversed([*islice(reversed(known), len(known) - before)]))

        follow(self.datalog[1])
        while any(found.values()):
            delta, found = found, {}
            follow(self.datalog[0])
            for relation in [relation for relation in delta if relation not in in_place]:
                (store or memory.put)(relation, dict.fromkeys(delta[relation], 1.0))
            follow(self.datalog[1])

    def _query(self, watcher: Watcher) -> tuple[Query, bool]:
        clause = watcher.clause
        plain = isinstance(clause.conclusion.cf, float) and not clause.computes and not is_checked(clause)
        outputs = (*clause.conclusion.columns, *(() if plain else (clause.conclusion.cf,)))
        form = "grow" if plain else "each"
        query = Query(clause.premise, (), outputs, form, clause.threshold, rule=clause.rule, seed=watcher.leaf.atom)
        self.queries[watcher] = query, plain
        return query, plain

    def is_exact(self, memory: Memory, relation: Relation) -> bool:
        """Whether nothing speaks against any statement, so that a better recursive support is simply its new CF."""
        return relation not in self.opposed and not memory.givens.has(relation)

    def is_all_exact(self, memory: Memory) -> bool:
        """Whether every relation of the cycle `is_exact`."""
        return not self.opposed and not any(map(memory.givens.has, self.relations))

    def improvements(self, memory: Memory, relation: Relation, offered: Table) -> Table:
        """The new certainty of each statement that an offered support raises."""
        table = memory.tables[relation]
        if self.is_exact(memory, relation):
            return {row: cf for row, cf in offered.items() if cf > table.get(row, 0.0)}
        better = {}
        for row, strength in offered.items():
            if memory.givens.overrides(relation, row):
                continue
            cf = strength
            if row in table:
                cf = self.solver.with_recursion(memory, Statement(relation, row), self.clauses(relation, row), strength)
            if cf > table.get(row, 0.0):
                better[row] = cf
        return better


def _follow_computed(
    clause: Clause, matches: Iterable[tuple[Row, float]], known: Mapping[Row, float], out: Table, count: Counter
) -> None:
    counts, fixed_cf, typed = clause.computes, isinstance(clause.conclusion.cf, float), is_checked(clause)
    for values, premise in matches:
        row, strength = values[:-1], premise * (values[-1] if fixed_cf else computed_cf(clause, values[-1]))
        new = strength > known.get(row, 0.0) and strength > out.get(row, 0.0)
        if new:
            out[row] = strength
        if new and typed:
            check_computed(clause.rule, clause.conclusion.relation, row[-1], clause.conclusion.span)
        if counts:
            count(clause, 1 if new else _REPEAT)


def _is_datalog(clause: Clause) -> bool:
    plain = all(isinstance(part, Atom | Constraint) for part in steps(conjuncts(clause.premise)))
    return (
        plain and clause.conclusion.cf == 1.0 and clause.threshold < 1 and not (clause.computes or is_checked(clause))
    )


def _certain_query(watcher: Watcher) -> Query:
    clause = watcher.clause
    return Query(clause.premise, (), clause.conclusion.columns, "new", None, rule=clause.rule, seed=watcher.leaf.atom)


def _can_oppose(clause: Clause) -> bool:
    cf = clause.conclusion.cf
    return not clause.recursive and (clause.threshold < 0 or not isinstance(cf, float) or cf < 0)


def merged(first: Delta, second: Delta) -> Delta:
    """Two sets of statements as one, with the greater certainty of any that are in both."""
    if not first or not second:
        return first or second
    both = {relation: dict(rows) for relation, rows in first.items()}
    for relation, rows in second.items():
        known = both.setdefault(relation, {})
        known.update({row: cf for row, cf in rows.items() if cf > known.get(row, -2.0)})
    return both
