"""A block of cases run one by one through generated code, for a rulebase that is mostly a large decision table.

Columns do a little work for every rule in every case. The generated code's index finds a case's few rows at once,
which is far quicker when there are thousands.
"""

from collections.abc import Container, Iterable, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from expert.batch.columns.memory import ColumnMemory
from expert.batch.columns.values import Choices, Column, varies
from expert.engine.engine import Engine
from expert.engine.propositional.compiled import SETBACKS, GeneratedCode, compile_rules
from expert.engine.propositional.index import FEWEST_RULES, tests_of, useful_fields
from expert.engine.propositional.runtime import is_contradictory, is_settled
from expert.engine.propositional.supports import FIRED
from expert.engine.propositional.terms import NOTHING, State, Term, Values, row_of, term_of, value_of
from expert.model.rules import Clause
from expert.model.terms import Relation, Role
from expert.program.program import Program

_FEWEST_ROWS = 150  # of a table, below which columns are as quick
_ROWS_FOR_A_RULE = 10  # what one rule outside the index costs more than by columns


def table_code(engine: Engine, strategy: Sequence[str], watched: bool) -> GeneratedCode | None:
    """Generated code, if it would be quicker than columns."""
    program = engine.program
    reported = program.networks or any(attribute.frame for attribute in program.vocabulary.attributes.values())
    if len(program.rules) < _FEWEST_ROWS or reported:
        return None
    rows = _rows_in_tables(program)
    pays = rows >= _FEWEST_ROWS + _ROWS_FOR_A_RULE * (len(program.rules) - rows)
    return compile_rules(engine, strategy, watched) if pays else None


def _rows_in_tables(program: Program) -> int:
    """How many rules an index would find: those of one exclusive group, or those that conclude one term."""
    blocks: dict[Term, list[Clause]] = {}
    for clause in program.clauses:
        relation, rule = clause.conclusion.relation, clause.rule
        if rule and (relation.role is Role.BID or not (rule.group and rule.group.exclusive)):
            blocks.setdefault(term_of(relation, clause.conclusion.pattern), []).append(clause)
    tables = [own for own in blocks.values() if len(own) >= FEWEST_RULES and useful_fields(list(map(tests_of, own)))]
    return len({clause.rule for own in tables for clause in own})


def run_block(
    compiled: GeneratedCode, memory: ColumnMemory, goals: Iterable[Relation], watched: Container[int]
) -> dict[int, Column]:
    """Store the conclusions about the goals. Returns the cases in which each watched rule fires."""
    columns = [_given(memory, term) for term in compiled.terms]
    givens = list(map(list, zip(*columns, repeat(compiled.reader.blank[-1], memory.size), strict=True)))
    states: list[State] = []
    for case, given in enumerate(givens):
        try:
            states.append(compiled.derive(given)[0])
        except SETBACKS:
            memory.given_up[case] = True
            states.append(compiled.reader.blank)
    wanted = set(goals)
    for (relation, args), number in compiled.terms.items():
        if relation.concluded and not relation.role:
            found = [state[number] for state in states]
            memory.given_up[[k for k, own in enumerate(found) if is_contradictory(relation, own)]] = True
            if relation in wanted:
                values = Choices([own.items() for own in found], memory.codes).deal(np.arange(memory.size))
                memory.store(relation, relation.term(args), [(row_of((relation, args), v), cf) for v, cf in values])
    return _fired(list(compiled.terms), memory, zip(givens, states, strict=True), watched) if watched else {}


def _given(memory: ColumnMemory, term: Term) -> Iterable[Values]:
    """What each case is given of a term."""
    relation, args = term
    layers = [] if relation.role else memory.given(relation, relation.term(args))
    if not layers:
        return repeat(NOTHING, memory.size)
    found = [NOTHING] * memory.size
    for row, cf in layers:
        cfs, value = np.broadcast_to(cf, memory.size), value_of(relation, row)
        cases = np.flatnonzero(cfs)
        values: Iterable[Any] = memory.codes.decode_all(value[cases]) if varies(value) else repeat(value)
        for case, own, certainty in zip(cases.tolist(), values, cfs[cases].tolist(), strict=False):
            found[case] = {**found[case], own: certainty} if found[case] else {own: certainty}
    return found


def _fired(
    terms: Sequence[Term], memory: ColumnMemory, cases: Iterable[tuple[State, State]], watched: Container[int]
) -> dict[int, Column]:
    fired: dict[int, Column] = {}
    for case, (given, state) in enumerate(cases):
        firings: Any = state[-1].get(FIRED, ())
        for rule, number in firings:
            if given[number] and is_settled(terms[number][0], given[number]):  # it may have been overridden
                memory.given_up[case] = True
            elif rule in watched:
                if rule not in fired:
                    fired[rule] = np.zeros(memory.size, bool)
                fired[rule][case] = True
    return fired
