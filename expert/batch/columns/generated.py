"""A block of cases run one by one through generated code, where columns cannot do the work or would be slower.

Columns cannot fire actions. They also do a little work for every rule in every case, whereas the generated code's index
finds a case's few rows of a decision table at once.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from expert.batch.columns.memory import ColumnMemory
from expert.batch.columns.values import Choices, Column, varies
from expert.engine.engine import Engine
from expert.engine.propositional.compiled import SETBACKS, GeneratedCode, compile_rules
from expert.engine.propositional.cycle import Cycle
from expert.engine.propositional.index import FEWEST_RULES, tests_of, useful_fields
from expert.engine.propositional.runtime import is_contradictory, is_settled
from expert.engine.propositional.supports import FIRED
from expert.engine.propositional.terms import NOTHING, State, Term, UnusualError, Values, row_of, term_of, value_of
from expert.model.rules import Clause
from expert.model.terms import Relation, Role
from expert.program.program import Program

_FEWEST_ROWS = 150  # of a table, below which columns are as quick
_ROWS_FOR_A_RULE = 10  # what one rule outside the index costs more than by columns


class Happenings(NamedTuple):
    """What a block's cases did, beside concluding."""

    fired: dict[int, Column]  # the cases in which each watched rule, and each rule with actions, fired
    printed: list[str | None]  # by case; empty if the rulebase has no actions


def code_for(engine: Engine, strategy: Sequence[str], watched: bool, needed: bool) -> GeneratedCode | None:
    """Generated code, if it would be quicker than columns, or is `needed` because they cannot do the work."""
    program = engine.program
    if program.networks or any(attribute.frame for attribute in program.vocabulary.attributes.values()):
        return None  # it does not gather their caveats
    if not needed:
        rows = _rows_in_tables(program) if len(program.rules) >= _FEWEST_ROWS else 0
        needed = rows >= _FEWEST_ROWS + _ROWS_FOR_A_RULE * (len(program.rules) - rows)
    code = compile_rules(engine, strategy, watched) if needed else None
    return None if code and code.own.used else code  # a column may change a table that the code takes as fixed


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
    compiled: GeneratedCode, memory: ColumnMemory, goals: Iterable[Relation], watched: Container[int], limit: int
) -> Happenings:
    """Store the final statements about the goals."""
    actions, blank = compiled.actions, compiled.reader.blank
    columns = [_given(memory, term) for term in compiled.terms]
    states: list[State] = []
    fired: dict[int, list[int]] = defaultdict(list)
    printed: list[str | None] = [None] * memory.size if actions else []
    for case, given in enumerate(map(list, zip(*columns, repeat(blank[-1], memory.size), strict=True))):
        try:
            derived = compiled.derive(given)
            rules: Iterable[int] = ()
            if actions:
                cycle = Cycle(actions, derived)
                cycle.run(limit)
                if cycle.calls:
                    raise UnusualError
                rules, printed[case] = cycle.last_fired, "\n".join(cycle.output) or None
            for rule in (*rules, *_supporting(derived[0], watched)) if watched else rules:
                fired[rule].append(case)
            states.append(derived[0])
        except SETBACKS:
            memory.given_up[case] = True
            states.append(blank)
    _store(compiled, memory, states, set(goals))
    return Happenings({rule: np.bincount(cases, minlength=memory.size) > 0 for rule, cases in fired.items()}, printed)


def _store(compiled: GeneratedCode, memory: ColumnMemory, states: list[State], goals: Container[Relation]) -> None:
    for (relation, args), number in compiled.terms.items():
        if (relation.concluded and not relation.role) or relation in compiled.acted_on:
            found = [state[number] for state in states]
            memory.given_up[[k for k, own in enumerate(found) if is_contradictory(relation, own)]] = True
            if relation in goals:
                values = Choices([own.items() for own in found], memory.codes).deal(np.arange(memory.size))
                memory.store(relation, relation.term(args), [(row_of((relation, args), v), cf) for v, cf in values])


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


def _supporting(state: State, watched: Container[int]) -> list[int]:
    """The watched rules that have supported something in one case."""
    firings: Any = state[-1].get(FIRED, ())
    if any(given and rule in watched and is_settled(relation, given) for rule, relation, given in firings):
        raise UnusualError  # the support may have been overridden
    return [rule for rule, _, _ in firings if rule in watched]
