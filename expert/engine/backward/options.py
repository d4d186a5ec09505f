"""What the rules show about the answers that a question should offer."""

from collections.abc import Iterable, Iterator

from expert.model.logic import Atom, Condition, Var, leaves, sources
from expert.model.terms import Given, Relation, Row
from expert.program.program import Program
from expert.values import Value


def read_by_variables(program: Program) -> set[Relation]:
    """The relations whose value some rule or advice takes whatever it is, and not by testing for a written one."""
    return {
        atom.relation
        for condition in _conditions(program)
        for atom, _ in leaves(condition)
        if atom.relation.valued and isinstance(atom.columns[-1], Var)
    }


def table_values(program: Program, relation: Relation, place: int) -> tuple[Value, ...]:
    """The values of the FACTS table columns that rules join with one column of a relation, in the tables' order."""
    tables: dict[Relation, list[Row]] = {}
    for fact in program.facts:
        if not isinstance(fact, Given):
            tables.setdefault(fact[0], []).extend(fact[1])
    columns = dict.fromkeys(
        column
        for condition in (_conditions(program) if tables else ())
        for column in _joined([atom for atom, _ in leaves(condition)], relation, place)
        if column[0] in tables and column[0] is not relation
    )
    return tuple(dict.fromkeys(row[index] for table, index in columns for row in tables[table]))


def _joined(atoms: list[Atom], relation: Relation, place: int) -> Iterator[tuple[Relation, int]]:
    shared = {atom.columns[place] for atom in atoms if atom.relation is relation}
    for atom in atoms:
        yield from ((atom.relation, k) for k, each in enumerate(atom.columns) if type(each) is Var and each in shared)


def _conditions(program: Program) -> Iterable[Condition]:
    yield from (clause.premise for clause in program.clauses)
    for rule, premise, _ in program.triggers:
        yield from (premise, *(source for action in rule.actions for source in sources(action.operands)))
    for condition, text, _ in program.advice:
        yield from (condition, *sources(text))
    yield from program.goals
