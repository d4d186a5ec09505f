"""What is worked out once for a rulebase and shared by all its cases, each part when it is first needed."""

from functools import cached_property

from expert import collector
from expert.engine.forward.closure import Closure
from expert.engine.forward.levels import Level, arrange
from expert.engine.forward.own_conclusions import OwnConclusions
from expert.engine.forward.rule_tables import RuleTables
from expert.engine.forward.seminaive import Fixpoint
from expert.engine.forward.watchers import Watchers
from expert.engine.memo import Memo
from expert.engine.memory import Memory
from expert.engine.query.steps import can_fail
from expert.engine.strategies import STRATEGIES
from expert.engine.supports import Solver
from expert.inputs.clock import clocks
from expert.program.order import Stratum
from expert.program.program import Program


class Engine:
    """A compiled program with its queries, watchers and other aids. Cases only read it, so threads can share one."""

    def __init__(self, program: Program) -> None:
        for name, span in program.strategy_names:
            STRATEGIES.get(name, span)
        self.program, self.order = program, program.order
        self.memo = Memo(20_000 + 30 * len(program.clauses))
        self.solver = Solver(program.calculus, self.memo)
        self.cycles: dict[int, tuple[Fixpoint, Closure | None]] = {}
        self.cyclic = {stratum.rank for stratum in self.order.strata if stratum.recursive and not stratum.links}
        self.required = [attribute for attribute in program.vocabulary.attributes.values() if attribute.required]
        self.has_clocks = bool(clocks(program.vocabulary))
        self.own_facts: Memory | None = None  # FACT and FACTS, stored by the first case for all to share

    @cached_property
    def own_conclusions(self) -> OwnConclusions | None:
        return OwnConclusions(self.own_facts) if self.own_facts else None

    @cached_property
    def rule_tables(self) -> RuleTables:
        with collector.paused():
            return RuleTables(self.program)

    @cached_property
    def levels(self) -> list[Level]:
        with collector.paused():
            return arrange(self.order, self.rule_tables.concluding)

    @cached_property
    def watchers(self) -> Watchers:
        watchers = Watchers(self.order.heads.values(), self.rule_tables.needs_watcher)
        for relation, ranks in self.rule_tables.ranks():
            watchers.ranks.setdefault(relation, set()).update(ranks)
        return watchers

    @cached_property
    def unwatched(self) -> set[int]:
        """The ranks of the cycles whose statements no other stratum reads."""
        strata, ranks = self.order.strata, self.watchers.ranks
        return {r for r in self.cyclic if all(ranks.get(head.relation, set()) <= {r} for head in strata[r].heads)}

    @cached_property
    def can_fail(self) -> bool:
        """Whether well-formed facts could still be unusable: a zero divisor, or impossible evidence."""
        return any(not clause.ground or can_fail(clause.premise) for clause in self.program.clauses)

    @cached_property
    def acts_on_memory(self) -> bool:
        """Whether any action asserts, sets or retracts, so that conclusions can depend on the firings."""
        return any(action.relation for trigger in self.program.triggers for action in trigger.rule.actions)

    def cycle(self, stratum: Stratum) -> tuple[Fixpoint, Closure | None]:
        """What is compiled for a recursive stratum; and the transitive closure that it amounts to, if it does."""
        if stratum.rank not in self.cycles:
            cycle = Fixpoint(stratum, self.order, self.solver)
            self.cycles[stratum.rank] = cycle, Closure.of(cycle)
        return self.cycles[stratum.rank]
