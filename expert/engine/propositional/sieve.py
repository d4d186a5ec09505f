"""The index of a decision table, over the general engine's working memory (see `expert.engine.forward.rule_tables`)."""

from collections.abc import Sequence
from functools import partial

from expert.engine.memory import Memory
from expert.engine.propositional.index import Dimension, Index, Tests, tests_of, useful_fields
from expert.engine.propositional.terms import State, Supports, Terms, UnusualError, value_of
from expert.model.rules import Clause


class Sieve:
    """Narrows many clauses to the few whose tests of constants fit the facts in memory."""

    def __init__(self, tests: Sequence[Tests], fields: Sequence[Dimension]) -> None:
        self.terms, self.size = Terms(), len(tests)
        self.index = Index(lambda place, holds: partial(_note, place), tests, fields, self.terms, stop=False)
        self.patterns = [(relation, relation.term(args)) for relation, args in self.terms]

    def __call__(self, memory: Memory) -> Sequence[int]:
        """The places of the clauses that may hold."""
        found: list[int] = []
        state = [
            {value_of(relation, row): cf for row, cf in memory.select(relation, pattern).items()}
            for relation, pattern in self.patterns
        ]
        try:
            self.index.run(state, state, found, {})
        except (UnusualError, TypeError):  # a compared term has two values, or text; so every clause is tried
            return range(self.size)
        return found


def sieve_for(clauses: Sequence[Clause]) -> Sieve | None:
    """None if the clauses share too few tests for an index to be quicker than trying them all."""
    tests = [tests_of(clause) for clause in clauses]
    return Sieve(tests, fields) if (fields := useful_fields(tests)) else None


def _note(place: int, state: State, given: State, found: list[int], more: Supports) -> None:
    found.append(place)
