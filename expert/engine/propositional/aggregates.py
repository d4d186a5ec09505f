"""Aggregates over one statement, such as `COUNT(?s FOR symptom IS ?s)` or the sum of a DMN table's hits."""

from collections.abc import Set

from expert.engine.propositional.lookups import OwnTables
from expert.engine.propositional.terms import State, Terms, UnsupportedError, is_looked_up, row_of, term_of
from expert.engine.query.summaries import Tally
from expert.model.logic import Aggregate, Atom, Condition, Constraint, Var, is_computed
from expert.model.scope import conjuncts
from expert.values import Value


class TermAggregate:
    """Raises UnsupportedError if the aggregate's condition is a join, or depends on the rest of its rule."""

    def __init__(self, aggregate: Aggregate, bound: Set[Var], terms: Terms, own: OwnTables, bar: float) -> None:
        atom, *tests = conjuncts(aggregate.condition)
        if not isinstance(atom, Atom) or aggregate.operand not in atom.columns:
            raise UnsupportedError("an aggregate needs a search")
        term = relation, args = term_of(atom.relation, atom.columns)
        ranging = atom.columns if is_looked_up(term) else atom.columns[len(args) :]
        if len({column for column in ranging if isinstance(column, Var)} - bound) < len(ranging):
            raise UnsupportedError("an aggregate needs a search")
        self.terms = {terms[each]: each for each in (own.concluded_terms(relation) if is_looked_up(term) else [term])}
        self.function, self.place, self.bar = aggregate.function, atom.columns.index(aggregate.operand), bar
        self.excluded = [_exclusion(atom, test) for test in tests]

    def value(self, state: State) -> Value | None:
        """None if there is none, as for the mean of nothing."""
        rows = [row_of(self.terms[k], v) for k in self.terms if state[k] for v, cf in state[k].items() if cf > self.bar]
        for place, value in self.excluded:
            rows = [row for row in rows if row[place] != value]
        return aggregate_of(self.function, [row[self.place] for row in rows])


def aggregate_of(function: str, values: list[Value]) -> Value | None:
    found = Tally(function, dict.fromkeys(enumerate(values), 1.0)).result()
    return found[0] if found else None


def _exclusion(atom: Atom, test: Condition) -> tuple[int, object]:
    """The place and the value of a test `?x != value`. The compiler adds one to keep `none` out of a list's count."""
    match test:
        case Constraint((Var() as var, value), ("!=",)) if var in atom.columns and not is_computed(value):
            return atom.columns.index(var), value
    raise UnsupportedError("an aggregate needs a search")
