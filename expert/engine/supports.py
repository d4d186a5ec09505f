"""The solver: from the premises of rules to the certainties of statements.

A clause whose premise holds gives its conclusion a *support*, of strength premise x CF. Forward and backward chaining
both end in `Solver.solve`, which finds a pattern's supports and combines them, and so they cannot disagree.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from expert.engine.combination import Numbers, Sourced, certainty
from expert.engine.forward.levels import Loop, is_plain, loop_for
from expert.engine.memo import Memo
from expert.engine.memory import SMALL, Memory, Table
from expert.engine.query.compiled import FAULTS, Query
from expert.engine.query.summaries import RunningTotal
from expert.engine.query.views import MaterializedView
from expert.functions.totals import Total
from expert.inputs.vocabulary import within
from expert.model.diagnostics import InputError, Span
from expert.model.logic import Atom, Binding, Lookup, Var, is_computed, unify
from expert.model.rules import Clause, Rule
from expert.model.terms import Kind, Pattern, Relation, Row, Statement, meet
from expert.uncertainty.certainty import CALCULI, CERTAIN, Calculus
from expert.values import TEXT, ComputeError, show, type_of


class Solver:
    """Works out statements from the current state of the statements they rest on. One serves every case."""

    def __init__(self, calculus: str, memo: Memo) -> None:
        self.default_calculus = CALCULI.get(calculus)
        self.memo = memo
        self.direct: dict[Clause, tuple[Query | None, float]] = {}
        self.loops: dict[Clause, tuple[Loop | None, list[tuple[Any, ...]]]] = {}

    def calculus(self, relation: Relation) -> Calculus:
        return CALCULI.get(relation.calculus) if relation.calculus else self.default_calculus

    def strengths(self, memory: Memory, clause: Clause, pattern: Pattern) -> Table:
        """One clause's support for each statement that fits a pattern. Under FOR EACH, its values follow the row."""
        conclusion, cf = clause.conclusion, clause.conclusion.cf
        if clause.ground and (plain := self.loops.get(clause) or self._loop(clause))[0]:
            supports: list[float] = []
            try:
                plain[0](memory, memory.slots, plain[1], (supports,))
                return {conclusion.columns: supports[0]} if supports else {}
            except FAULTS:  # a query will name the rule
                pass
        if None not in pattern and (direct := self.direct.get(clause) or self._direct(clause))[0]:
            premise = direct[0](memory, *pattern)
            return {pattern: premise * direct[1]} if premise else {}
        binding = unify(conclusion.columns, pattern) if not clause.ground else {}
        if binding is None:
            return {}
        if clause.rule is None:
            return _checked(clause, _derive(memory, clause, pattern, binding))
        query = self.memo(_supporting, (clause, *binding), clause, tuple(binding))
        found: Table = query(memory, *binding.values())
        if not isinstance(cf, float):
            found = _strongest(clause, found)
        elif cf != 1.0:
            found = {row: premise * cf for row, premise in found.items()}
        for place, column in enumerate(() if clause.ground else conclusion.columns):
            if pattern[place] is not None and is_computed(column) and type(column) is not Var:
                found = {row: strength for row, strength in found.items() if row[place] == pattern[place]}
        return _checked(clause, found) if conclusion.relation.attribute.kind else found

    def _direct(self, clause: Clause) -> tuple[Query | None, float]:
        """For the commonest change, to one statement of a conclusion such as `p(?x, ?y)`: its premise, and its CF."""
        columns, cf = clause.conclusion.columns, clause.conclusion.cf
        names = tuple(dict.fromkeys(column for column in columns if isinstance(column, Var)))
        if names != columns or not isinstance(cf, float) or not clause.rule or clause.each or is_checked(clause):
            return self.direct.setdefault(clause, (None, 0.0))
        query = Query(clause.premise, names, (), "best", clause.threshold, rule=clause.rule)
        return self.direct.setdefault(clause, (query, cf))

    def _loop(self, clause: Clause) -> tuple[Loop | None, list[tuple[Any, ...]]]:
        loop, constants = loop_for(clause) if is_plain(clause) else (None, [])
        return self.loops.setdefault(clause, (loop, [(*constants, clause.conclusion.cf, 0)]))

    def solve(self, memory: Memory, relation: Relation, pattern: Pattern, clauses: Sequence[Clause]) -> Table:
        """The certainty of each statement that fits a pattern and is given, or supported by one of the clauses."""
        result = memory.given(relation, pattern) if memory.givens.has(relation) else {}
        if len(clauses) == 1 and not result and not clauses[0].each and not clauses[0].twinned:
            result, found = self.strengths(memory, clauses[0], pattern), []
        else:
            found = [(clause, rows) for clause, rows in self._by_rule(memory, pattern, clauses) if rows]
        if len(found) == 1 and not result and not found[0][0].each:  # a lone support is the certainty
            result = found[0][1]
        elif found:
            result = self._combined(relation, [(None, result), *found])
        if memory.givens.settled.get(relation):
            return {row: cf for row, cf in result.items() if not memory.givens.overrides(relation, row)}
        return result

    def _combined(self, relation: Relation, found: Sequence[tuple[Clause | None, Table]]) -> Table:
        """Most statements have one support, so only the others are taken through the policy."""
        result: Table = {}
        several: dict[Row, list[Sourced[float]]] = {}
        for clause, rows in found:
            if clause and clause.each:
                several.update({key[: relation.width]: [] for key in rows})
                result.update({key[: relation.width]: cf for key, cf in rows.items()})
            else:
                several.update({row: [] for row in rows.keys() & result.keys()})
                result.update(rows)
        for clause, rows in found if several else ():
            for key in rows if clause and clause.each else rows.keys() & several.keys():
                several[key[: relation.width]].append((clause, rows[key]))
        combiner = Numbers(self.calculus(relation))
        result.update({row: certainty(supports, combiner) for row, supports in several.items()})
        return result

    def with_recursion(self, memory: Memory, statement: Statement, clauses: Sequence[Clause], best: float) -> float:
        """A statement's certainty if its best recursive support is the one offered."""
        relation, row = statement
        ordinary = [clause for clause in clauses if not clause.recursive and not clause.fallback]
        supports = list(memory.given(relation, row).values())
        supports += [strength for _, found in self._by_rule(memory, row, ordinary) for strength in found.values()]
        return self.calculus(relation).with_recursion(supports, best)

    def _by_rule(self, memory: Memory, pattern: Pattern, clauses: Iterable[Clause]) -> Iterator[tuple[Clause, Table]]:
        """Each clause's supports. Where two conclusions of one rule agree on a statement, the stronger counts."""
        twins: dict[tuple[Rule | None, bool], tuple[Clause, Table]] = {}
        for clause in clauses:
            found = self.strengths(memory, clause, pattern)
            if not clause.twinned or clause.recursive:
                yield clause, found
                continue
            for row, strength in found.items():
                known = twins.setdefault((clause.rule, strength > 0), (clause, {}))[1]
                known[row] = max(strength, known.get(row, 0.0), key=abs)
        yield from twins.values()


def _supporting(clause: Clause, bound: tuple[Var, ...]) -> Query:
    """A query for the statements that a clause supports, with its FOR EACH values and any computed CF."""
    conclusion = clause.conclusion
    outputs = (*conclusion.columns, *clause.each, *([conclusion.cf] if is_computed(conclusion.cf) else []))
    return Query(clause.premise, bound, outputs, "rows", clause.threshold, rule=clause.rule)


def computed_cf(clause: Clause, cf: Any) -> float:
    """A computed certainty factor, if it is one."""
    assert clause.rule
    if not isinstance(cf, int | float) or not -2 + CERTAIN <= cf <= 2 - CERTAIN:
        message = f"rule {clause.rule.name} computes a CF of {show(cf)}"
        raise InputError(message, clause.conclusion.span, "A certainty runs from -1 to 1.")
    if cf < 0 and clause.recursive:
        message = f"rule {clause.rule.name} is recursive, and computes a negative CF of {show(cf)}"
        raise InputError(message, clause.conclusion.span, "A cycle can pass on belief, but not disbelief.")
    return 1.0 if cf > CERTAIN else -1.0 if cf < -CERTAIN else float(cf)


def is_checked(clause: Clause) -> bool:
    """Whether a clause computes values for an attribute that has a declared type."""
    relation, columns = clause.conclusion.relation, clause.conclusion.columns
    attribute = relation.attribute
    if not attribute.kind or not relation.valued or relation is not attribute.valued.evidence:
        return False
    return is_computed(columns[-1]) and bool(clause.rule or attribute.total)


def check_computed(rule: Rule | None, relation: Relation, value: Any, span: Span) -> None:
    """Refuse a concluded or set value that is outside its attribute's declared type, as a given one would be."""
    attribute = relation.attribute
    if attribute.kind in (Kind.ONE_OF, Kind.ANY_OF) and attribute.options and value not in attribute.options:
        allowed = f"is one of {', '.join(map(show, attribute.options))}"
    elif attribute.kind and attribute.type not in (None, TEXT, type_of(value)):  # any value can be given as text
        allowed = f"is a {attribute.declared}"
    elif attribute.range and not isinstance(value, str) and not within(attribute.range, value):
        allowed = f"runs from {show(attribute.range[0])} to {show(attribute.range[1])}"
    else:
        return
    message = f"{f'rule {rule.name}' if rule else 'the total'} makes {attribute.name} {show(value)}, but it {allowed}"
    raise InputError(message, span, f"Change the rule, or the declaration of {attribute.name}.")


def _checked(clause: Clause, supports: Table) -> Table:
    conclusion = clause.conclusion
    for row in supports if is_checked(clause) else ():
        check_computed(clause.rule, conclusion.relation, row[conclusion.relation.width - 1], conclusion.span)
    return supports


def weight(premise: float, strength: float) -> tuple[bool, float, float]:
    """A sort key for the matches that support one statement: a believed premise first, then the strongest."""
    return premise > 0, abs(strength) if premise > 0 else -abs(strength), strength


def _strongest(clause: Clause, found: Table) -> Table:
    """For a rule whose CF is computed, and so is the last value of each row: each statement's best support."""
    ranks: dict[Row, tuple[bool, float, float]] = {}
    for row, premise in found.items():
        rank = weight(premise, premise * computed_cf(clause, row[-1]))
        ranks[row[:-1]] = max(rank, ranks.get(row[:-1], rank))
    return {row: rank[2] for row, rank in ranks.items()}


def _derive(memory: Memory, clause: Clause, pattern: Pattern, binding: Binding) -> Table:
    """The statements that a function (a total, a default, an exclusive group) gives, among those that fit a pattern."""
    lookup, relation = clause.premise, clause.conclusion.relation
    assert isinstance(lookup, Lookup)
    wanted = tuple([binding.get(arg) if isinstance(arg, Var) else arg for arg in lookup.args])
    found: Table = {}
    for args in list(lookup.function.terms(memory, len(wanted))) if None in wanted else [wanted]:
        if args is wanted or meet(args, wanted) is not None:
            for value, cf in _values(memory, clause, lookup, args).items():
                if not relation.valued or pattern[-1] is None or pattern[-1] == value:
                    found[(*args, value) if relation.valued else args] = cf
    return found


@lru_cache(maxsize=256)
def _addends(total: Total) -> MaterializedView[RunningTotal]:
    columns = tuple(Var(f"?{k}") for k in range(total.addends.width))
    atom, arity = Atom(total.addends, columns), total.addends.attribute.arity
    return MaterializedView(atom, columns[:arity], columns[arity:], Query, RunningTotal)


def _values(memory: Memory, clause: Clause, lookup: Lookup, args: Row) -> Mapping[Any, float]:
    try:
        function = lookup.function
        if isinstance(function, Total) and len(memory.select(function.addends, function.addends.term(args))) > SMALL:
            return {_addends(function).read(memory, args).sum.value: 1.0}
        return function(memory, args)
    except ComputeError as error:
        name = clause.conclusion.relation.attribute.name
        raise InputError(f"{name} {error}", clause.conclusion.span, error.hint) from None
