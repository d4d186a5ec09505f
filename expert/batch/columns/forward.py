"""Works out every conclusion for a block of cases, one stratum of the dependency order at a time."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from expert.batch.columns.arithmetic import Calculator
from expert.batch.columns.combining import combine, with_recursion
from expert.batch.columns.functions import look_up, terms
from expert.batch.columns.matching import Plans, Search, best
from expert.batch.columns.memory import ColumnMemory, Layers
from expert.batch.columns.values import Column, Layer, choose, packed, some, where
from expert.engine.combination import Sourced, certainty, clauses_for
from expert.engine.conflict import ConflictResolver
from expert.engine.engine import Engine
from expert.engine.supports import check_computed, is_checked
from expert.model.logic import Atom, Condition, Constraint, Lookup, Var, children
from expert.model.rules import Clause
from expert.model.scope import offers
from expert.model.terms import Relation, Role, Row
from expert.program.order import Head, Stratum
from expert.uncertainty.certainty import CERTAIN, Calculus, ProductCalculus
from expert.values import Value

_MOST_ROUNDS = 1000  # a case whose cycle is still changing after so many is given up
_NOISE = 1e-14

_Offer = tuple[Row, Column, Clause | None]
"""A support: its statement, its strength, and the clause that it comes from, or None if it is given."""


def obstacle(engine: Engine) -> str:
    """Why a rulebase cannot go by columns, if it cannot."""
    if engine.program.triggers:
        return "it has actions"
    if not isinstance(engine.solver.default_calculus, ProductCalculus):
        return f"it combines by {engine.program.calculus}"
    if any(clause.twinned for clause in engine.program.clauses):
        return "a rule can conclude one statement twice"
    if any(_binds_by_probing(clause.premise) for clause in engine.program.clauses):
        return "it has IS KNOWN with a variable"
    cycles = [stratum for stratum in engine.order.strata if stratum.recursive]
    if any(head.clauses and None in head.pattern for stratum in cycles for head in stratum.heads):
        return "it has recursion over variables"
    return ""


def _binds_by_probing(condition: Condition) -> bool:
    """Whether a test such as `age(?p) IS KNOWN` gives a variable its values, which columns cannot do."""
    if inside := children(condition):
        return any(map(_binds_by_probing, inside))
    return not isinstance(condition, Atom | Lookup | Constraint) and bool(offers(condition, frozenset()))


class ColumnForward:
    """Forward chaining on one block's memory.

    For the rules whose indexes are `watched`, it also records in `fired` the cases in which each supports something.
    """

    def __init__(
        self, resolver: ConflictResolver, memory: ColumnMemory, plans: Plans, watched: Collection[int]
    ) -> None:
        self.engine, self.memory, self.plans, self.watched = resolver.justifier.engine, memory, plans, watched
        self.fired: dict[int, Column] = {}
        self.shared: dict[Clause, list[Layer]] = {}  # the supports that several heads need
        memory.scratch[ConflictResolver] = resolver

    def settle(self, goals: Iterable[Relation]) -> None:
        """Fill the memory with conclusions. Afterwards, at least the `goals` can be read from it."""
        order = self.engine.order
        for stratum in order.strata:
            if stratum.recursive:
                self._close(stratum)
            elif stratum.heads[0].clauses:
                self._refresh(stratum.heads[0])
        for relation in dict.fromkeys(goals):
            if relation in order.on_demand:
                self._refresh(order.on_demand[relation])
        for relation, table in self.memory.tables.items():
            attribute = relation.attribute
            if relation.concluded and attribute.single and not relation.role and relation is not attribute.sets:
                self._find_rivals(table)

    def _checked(self, clause: Clause, layers: list[Layer]) -> list[Layer]:
        """Give up the cases in which a computed value is outside its declared type."""
        relation = clause.conclusion.relation
        limits = self.engine.program.vocabulary.plain_numbers(relation.attribute) or (np.inf, -np.inf)
        for row, cf in layers if is_checked(clause) else ():
            value = row[relation.width - 1]
            middle, error = self.memory.codes.estimate(value)
            doubtful = (cf != 0) & ~np.logical_and(middle - error >= limits[0], middle + error <= limits[1])
            calculator = Calculator({}, self.memory.codes, partial(np.asarray, doubtful))
            calculator.apply(partial(_fits, clause), [value])
            self.memory.give_up(calculator.faults & doubtful)
        return layers

    def _find_rivals(self, table: Layers) -> None:
        """Give up the cases in which a term that has only one value is certain of two, which is a contradiction."""
        certain = [(row[:-1], (cf == 1) * 1.0) for row, cf in (*table.fixed.items(), *table.varying)]
        for _, members in self.memory.codes.group(certain):
            self.memory.give_up(sum(cf for _, cf in members) > 1)

    def _close(self, stratum: Stratum) -> None:
        """The least fixed point of a cycle, whose heads are single statements."""
        heads = [head for head in stratum.heads if head.clauses]
        for head in heads:
            self._refresh(head, recursive=False)
        for _ in range(_MOST_ROUNDS):
            changed: Column = False
            for head in heads:
                before = self.memory.tables[head.relation].cf(head.pattern)
                self._refresh(head)
                changed = changed | (abs(self.memory.tables[head.relation].cf(head.pattern) - before) > _NOISE)
            if not some(changed & ~self.memory.given_up):
                return
        self.memory.give_up(changed)

    def _refresh(self, head: Head, recursive: bool = True) -> None:
        memory, relation = self.memory, head.relation
        offered: list[_Offer] = [(row, cf, None) for row, cf in memory.given(relation, head.pattern)]
        for clause in clauses_for(self.engine.order, head, head.pattern, recursive):
            offered += [(row, strength, clause) for row, strength in self._supports_within(clause, head)]
            memory.make_room(len(offered))
        layers = [(row, self._certainty(relation, row, members)) for row, members in memory.codes.group(offered)]
        if relation.attribute.valued.evidence is not relation.attribute.valued:  # a network compares cells itself
            layers = [(tuple(map(memory.codes.resolved, row)), cf) for row, cf in layers]
        memory.store(relation, head.pattern, layers)

    def _certainty(self, relation: Relation, row: Row, members: Sequence[_Offer]) -> Column:
        combiner = _Combiner(self.memory, self.engine.solver.calculus(relation))
        cf = certainty([(clause, strength) for _, strength, clause in members], combiner)
        return where(self.memory.overridden(relation, row) ^ True, cf)

    def _supports_within(self, clause: Clause, head: Head) -> list[Layer]:
        """The clause's supports for the statements that fit a head."""
        if not head.shared:
            return self._supports(clause)
        if clause not in self.shared or clause.recursive:
            self.shared[clause] = self._supports(clause)
        found = []
        for layer in self.shared[clause]:
            table = Layers(self.memory.codes)
            table.add(*layer)
            found += table.select(head.pattern)
        return found

    def _supports(self, clause: Clause) -> list[Layer]:
        """The clause's supports: one for each statement that it concludes or, under FOR EACH, for each match."""
        if clause.rule is None:
            return self._checked(clause, self._derive(clause))
        conclusion, cf = clause.conclusion, clause.conclusion.cf
        search = Search(self.memory, self.plans, clause.threshold)
        if clause.ground:
            premise = search.certainty(clause.premise)
            self._note(clause, conclusion.columns, premise)
            premise *= cf
            return [(conclusion.columns, premise)]
        matches = packed(search.rows(clause.premise, {}, [*conclusion.columns, *clause.each, cf]))
        width = conclusion.relation.width
        self._checked(clause, matches)
        for row, premise in matches:
            self._note(clause, row[:width], premise)
        groups = self.memory.codes.group((row[:-1], premise, row[-1]) for row, premise in matches)
        return [(row[:width], self._strongest(clause, members)) for row, members in groups]

    def _note(self, clause: Clause, row: Row, premise: Column) -> None:
        relation = clause.conclusion.relation
        if clause.rule and clause.rule.index in self.watched and relation.role != Role.BID:
            fires = (premise != 0) & (self.memory.overridden(relation, row) ^ True)
            self.fired[clause.rule.index] = self.fired.get(clause.rule.index, False) | fires

    def _strongest(self, clause: Clause, matches: Sequence[tuple[Row, Column, Column]]) -> Column:
        """The support of the match that ranks highest by `expert.engine.supports.weight`."""
        if isinstance(clause.conclusion.cf, float):
            return best([premise for _, premise, _ in matches]) * clause.conclusion.cf
        strongest: Column = 0.0
        highest: Column = (-1, 0.0)
        for _, premise, written in matches:
            strength = premise * self._computed_cf(clause, written, premise != 0)
            tier, size = (premise > 0) * 1 - (premise == 0) * 2, abs(strength) * np.sign(premise)
            tied = (size == highest[1]) & (strength > strongest)
            wins = (tier > highest[0]) | ((tier == highest[0]) & ((size > highest[1]) | tied))
            strongest = choose(wins, strength, strongest)
            highest = np.where(wins, tier, highest[0]), np.where(wins, size, highest[1])
        return strongest

    def _computed_cf(self, clause: Clause, written: Column, used: Column) -> Column:
        cf = np.nan_to_num(self.memory.codes.estimate(written).middle, nan=2.0)
        self.memory.give_up(used & ((abs(cf) > 2 - CERTAIN) | (clause.recursive & (cf < 0))))
        return choose(abs(cf) > CERTAIN, np.sign(cf), cf)

    def _derive(self, clause: Clause) -> list[Layer]:
        lookup, relation = clause.premise, clause.conclusion.relation
        assert isinstance(lookup, Lookup)
        wanted: list[tuple[Row, Column]] = [(lookup.args, True)]
        if any(isinstance(arg, Var) for arg in lookup.args):
            wanted = terms(self.memory, lookup.function, len(lookup.args))
        found = Layers(self.memory.codes)
        for args, cases in wanted:
            values, failed = look_up(self.memory, lookup.function, args)
            self.memory.give_up(failed & cases)
            for value, cf in values:
                found.add((*args, value) if relation.valued else args, where(cases, cf))
        return found.select(clause.conclusion.pattern)


class _Combiner(NamedTuple):
    """The arithmetic of `expert.engine.combination`, on columns."""

    memory: ColumnMemory
    calculus: Calculus

    def combine(self, supports: Sequence[Sourced[Column]]) -> Column:
        return combine(self.memory, self.calculus, _signed(supports))

    def with_recursion(self, supports: Sequence[Sourced[Column]], recursive: Sequence[Column]) -> Column:
        return with_recursion(self.memory, self.calculus, _signed(supports), reduce(np.maximum, recursive))

    def or_default(self, cf: Column, default: Column) -> Column:
        return cf + default * (cf == 0)


def _fits(clause: Clause, value: Value) -> bool:
    check_computed(clause.rule, clause.conclusion.relation, value, clause.conclusion.span)
    return True


def _signed(supports: Sequence[Sourced[Column]]) -> list[tuple[Column, int]]:
    return [(strength, _sign(clause)) for clause, strength in supports]


def _sign(clause: Clause | None) -> int:
    if clause and clause.rule and clause.threshold >= 0 and isinstance(clause.conclusion.cf, float):
        return 1 if clause.conclusion.cf >= 0 else -1
    return 0
