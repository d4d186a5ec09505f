"""Decision tables in the general engine: of many rules that conclude one relation, only those that may hold are run.

A *rule table* is any large set of clauses that test the same terms against constants, however it was written. An index
(`propositional/index.py`) gives the few rows that a case leaves possible. A first pass works out only their heads. When
a tested term changes, the heads to work out again are those of the rows possible before the change or after it.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from expert.engine.combination import Possible
from expert.engine.memory import Memory
from expert.engine.query.dependencies import Leaf
from expert.model.logic import Atom, is_computed, leaves
from expert.model.rules import Clause
from expert.model.scope import conjuncts
from expert.model.terms import Relation
from expert.program.order import Head
from expert.program.program import Program

if TYPE_CHECKING:
    from expert.engine.propositional.sieve import Sieve

_FEWEST_ROWS = 32
_FEW_CLAUSES = 3


class RuleTable:
    def __init__(self, rows: Sequence[tuple[Head, Clause]], sieve: "Sieve") -> None:
        self.rows, self.sieve = rows, sieve
        self.readers: dict[Relation, set[int]] = {relation: set() for relation, _ in sieve.terms}  # rows, by place
        for place, (_, clause) in enumerate(rows):
            for atom, _ in leaves(clause.premise):
                if self.follows(atom):
                    self.readers[atom.relation].add(place)
        self.ranks = {relation: {rows[place][0].rank for place in own} for relation, own in self.readers.items() if own}
        self.first_rank = {relation: min(ranks) for relation, ranks in self.ranks.items()}

    def follows(self, atom: Atom) -> bool:
        """Whether changes to what an atom reads are followed through the index, so that it needs no watcher."""
        return atom.relation in self.readers and not any(
            map(is_computed, atom.columns[: atom.relation.attribute.arity])
        )

    def possible(self, memory: Memory) -> dict[Head, list[Clause]]:
        """The clauses that may hold, by their heads. The others certainly do not."""
        found: dict[Head, list[Clause]] = {}
        for head, clause in map(self.rows.__getitem__, self.sieve(memory)):
            found.setdefault(head, []).append(clause)
        return found

    def resting_on(self, relation: Relation, memory: Memory) -> list[Head]:
        """The heads of the rows that read a relation and may hold."""
        readers = self.readers[relation]
        return [self.rows[place][0] for place in self.sieve(memory) if place in readers]


class RuleTables:
    """A rulebase's tables, by the relation that each concludes and by those that it tests."""

    def __init__(self, program: Program) -> None:
        self.concluding: Mapping[Relation, RuleTable] = dict(_tables(program))
        self.testing: dict[Relation, list[RuleTable]] = {}
        for table in self.concluding.values():
            for relation in table.ranks:
                self.testing.setdefault(relation, []).append(table)
        winners = [each.winners for each in program.contests.values() if each.bids in self.concluding]
        self.sparse = [*self.concluding, *winners]  # they have a slot for each row, and statements in very few

    def needs_watcher(self, clause: Clause, leaf: Leaf) -> bool:
        table = self.concluding.get(clause.conclusion.relation)
        return table is None or not table.follows(leaf.atom)

    def ranks(self) -> Iterator[tuple[Relation, set[int]]]:
        """For each relation that is tested, the ranks of the strata that read it."""
        for table in self.concluding.values():
            yield from table.ranks.items()


class TableRows:
    """Which rows of each table may hold in one case. An index is read only twice, however many statements change."""

    __slots__ = ("changed", "known", "memory")

    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.changed: dict[tuple[RuleTable, Relation], list[Head]] = {}  # with the heads that rested on it before
        self.known: dict[RuleTable, Possible] = {}

    def will_change(self, table: RuleTable, relation: Relation) -> int:
        """Called before a tested relation changes. Returns the rank by which `affected` must be asked."""
        if (table, relation) not in self.changed:
            self.changed[table, relation] = table.resting_on(relation, self.memory)
        self.known.pop(table, None)
        return table.first_rank[relation]

    def affected(self, rank: int) -> Iterator[Head]:
        """The heads of the rows that were possible before a change or are now, once their turn may have come."""
        for table, relation in [key for key in self.changed if key[0].first_rank[key[1]] <= rank]:
            yield from self.changed.pop((table, relation))
            yield from table.resting_on(relation, self.memory)

    def possible(self, table: RuleTable, head: Head) -> Possible | None:
        """None for a head with so few clauses that trying them is quicker."""
        if len(head.clauses) <= _FEW_CLAUSES and not head.shared:
            return None
        if table not in self.known:
            self.known[table] = table.possible(self.memory)
        return self.known[table]


def _tables(program: Program) -> Iterator[tuple[Relation, RuleTable]]:
    order, rows = program.order, dict[Relation, list[tuple[Head, Clause]]]()
    for head in order.heads.values() if len(program.clauses) >= _FEWEST_ROWS else ():
        rows.setdefault(head.relation, []).extend([(head, clause) for clause in head.clauses])
    for relation, own in rows.items():
        if len(own) < _FEWEST_ROWS or sum(_may_be_a_row(clause) for _, clause in own) < _FEWEST_ROWS:
            continue
        from expert.engine.propositional.sieve import sieve_for

        cyclic = any(order.strata[head.rank].recursive for head, _ in own)
        if not cyclic and (sieve := sieve_for([clause for _, clause in own])):
            yield relation, RuleTable(own, sieve)


def _may_be_a_row(clause: Clause) -> bool:
    """An ungrouped rule that only joins statements is nearly as quick to run as to look up."""
    return bool(clause.rule and clause.rule.group) or any(type(part) is not Atom for part in conjuncts(clause.premise))
