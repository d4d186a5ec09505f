"""Find which rules fire in a single case, at a fraction of the cost of a trace."""

from collections.abc import Collection

from expert.engine.case import Case, Settings
from expert.engine.engine import Engine
from expert.model.rules import Clause
from expert.model.terms import Role


class WatchedCase(Case):
    """A case that notes which `watched` rules fire. It looks after every action, since one may undo a conclusion."""

    def __init__(self, engine: Engine, settings: Settings, watched: Collection[int]) -> None:
        self.watched, self.seen = watched, set[int]()
        super().__init__(engine, settings)

    def conclude(self) -> None:
        super().conclude()
        for clause in self.engine.program.clauses if self.watched else ():
            rule = clause.rule
            if rule and rule.index in self.watched and rule.index not in self.seen and self._supports(clause):
                self.seen.add(rule.index)

    def _supports(self, clause: Clause) -> bool:
        relation, memory = clause.conclusion.relation, self.memory
        rows = (
            () if relation.role == Role.BID else self.engine.solver.strengths(memory, clause, clause.conclusion.pattern)
        )
        return any(not memory.givens.overrides(relation, row[: relation.width]) for row in rows)

    def fired(self) -> set[int]:
        """The indexes of the watched rules that have supported something, and of all rules that have acted."""
        acted = self.resolver.last_fired if self.engine.program.triggers else ()
        return self.seen | {rule.index for rule in acted}
