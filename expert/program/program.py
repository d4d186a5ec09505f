"""The rules, clauses, facts, goals and settings of a rulebase."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from expert.functions.exclusive import ExclusiveGroup
from expert.functions.reflection import Reflection
from expert.inputs.vocabulary import Vocabulary
from expert.locales.presenter import Presenter
from expert.model.diagnostics import Span
from expert.model.logic import Atom, Var, open_atom
from expert.model.presentation import Presentation
from expert.model.rules import Advice, Clause, Group, Rule, Test, Trigger
from expert.model.terms import Attribute, Given, Relation, Row
from expert.program.order import Head, Order

if TYPE_CHECKING:
    from expert.probability.networks import Networks


class Program:
    """The compiler fills it in, and nothing changes it afterwards."""

    order: Order
    fingerprint: Callable[[], str]  # worked out when it is first wanted

    def __init__(self) -> None:
        self.title = ""
        self.presentation = Presentation()
        self.vocabulary = Vocabulary()
        self.reflection = Reflection(self.vocabulary)
        self.rules: list[Rule] = []  # meta-rules too, in the order written
        self.metas: list[Rule] = []
        self.groups: dict[str, Group] = {}
        self.clauses: list[Clause] = []
        self.triggers: list[Trigger] = []
        self.contests: dict[str, ExclusiveGroup] = {}
        self.facts: list[Given | tuple[Relation, list[Row]]] = []  # FACT lines and FACTS tables, in order
        self.meta_facts: dict[Relation, dict[Row, float]] = {}
        self.goals: list[Atom] = []  # as written; failing that, the conclusions that no other rests on
        self.has_goals = False
        self.advice: list[Advice] = []
        self.tests: list[Test] = []
        self.strategy: tuple[str, ...] = ()
        self.strategy_names: list[tuple[str, Span]] = []  # every one that is named, for the engine to look up
        self.calculus = "mycin"
        self.slots: list[tuple[Relation, Row]] = []
        self.dormant: set[Attribute] = set()  # concluded by groups that are switched off, and so not asked for
        self.functions: dict[str, Span] = {}  # each FUNCTION, which the embedding program must pass in
        self.networks: Networks | None = None
        self.on_demand: list[Clause] = []  # for the network variables that nothing in the rulebase reads

    @cached_property
    def presenter(self) -> Presenter:
        return Presenter(self.presentation, self.vocabulary.words)

    def slot(self, relation: Relation, row: Row) -> None:
        """Give a statement that rules name outright a numbered place in working memory."""
        if row not in relation.slots:
            relation.slots[row] = len(self.slots)
            self.slots.append((relation, row))

    def final_conclusions(self) -> list[Atom]:
        """The default goals: what no other conclusion rests on. If that is all of a term's values, the term."""
        order = self.order
        rested_on = {
            head.rank
            for clause in self.clauses
            if not clause.fallback
            for head in order.reads(clause)
            if head.rank != clause.stratum
        }
        for stratum in order.strata:
            if stratum.rank in rested_on and not stratum.heads[0].clauses and not stratum.recursive:
                rested_on.update(head.rank for head in stratum.heads[0].below)
        by_relation: dict[Relation, list[Head]] = {}
        for head in order.heads.values():
            if not head.relation.role:
                by_relation.setdefault(head.relation, []).append(head)
        goals: list[Atom] = []
        for relation, heads in by_relation.items():
            final = [head for head in heads if head.rank not in rested_on]
            if all(clause.fallback for head in heads for clause in head.clauses):
                continue
            if len(final) == len(heads) and not relation.attribute.arity:
                goals.append(open_atom(relation, ()))
            else:
                goals += [
                    Atom(relation, tuple(Var(f"#{k}") if v is None else v for k, v in enumerate(head.pattern)))
                    for head in final
                ]
        return goals
