"""A rulebase's generated code, with what is needed to give it facts and to find its answers."""

from collections.abc import Iterable, Sequence
from functools import partial

from expert import collector
from expert.engine.engine import Engine
from expert.engine.propositional.actions import ActionCode
from expert.engine.propositional.advice import generate_advice
from expert.engine.propositional.generator import Generator
from expert.engine.propositional.inputs import FactReader
from expert.engine.propositional.items import ItemReader
from expert.engine.propositional.lookups import OwnTables
from expert.engine.propositional.schedule import schedule
from expert.engine.propositional.terms import Terms, UnsupportedError, UnusualError, can_hold, term_of
from expert.model.diagnostics import ExpertError
from expert.model.logic import Atom
from expert.program.program import Program
from expert.values import Value

SETBACKS = (UnusualError, ExpertError, ArithmeticError, TypeError, ValueError)
"""What sends a case to the general engine, which gives the answer or the error with its place."""


class GeneratedCode:
    def __init__(self, engine: Engine, strategy: Sequence[str] = (), watched: bool = False) -> None:
        self.engine, self.terms = engine, input_terms(engine.program)
        self.own = OwnTables(engine)
        blocks = list(schedule(engine.order, self.own.of_items))
        generator = partial(Generator, engine, self.terms, self.own, strategy, watched)
        self.derive = generator().function(blocks)
        self.actions = ActionCode(generator, blocks) if engine.program.triggers else None
        self.acted_on = {action.relation for trigger in engine.program.triggers for action in trigger.rule.actions}
        self.advise = generate_advice(generator().writer(shared=False), engine.program)
        for goal in engine.program.goals:
            relation, args = term_of(*goal.statement({}))
            self.terms.add(*[(relation, args), (relation.evidence, args)] * (can_hold(relation) and None not in args))
        if any(relation.attribute in self.own.of_items for relation, _ in self.terms):
            raise UnsupportedError("a rule names one row of an item table")
        self.reader = FactReader(self.own, self.terms, keeps_overridden=engine.acts_on_memory)
        self.items = ItemReader(self.reader) if self.own.of_items else None

    def wanted(self, goals: Iterable[Atom]) -> dict[int, set[Value | None]] | None:
        """The values that are goals, by term, where None is any. None if the code does not work them all out."""
        found: dict[int, set[Value | None]] = {}
        for goal in (goal.statement({}) for goal in goals if can_hold(goal.relation)):
            if (goal.relation, goal.args) not in self.terms or goal.relation in self.engine.order.on_demand:
                return None
            found.setdefault(self.terms[goal.relation, goal.args], set()).add(goal.value)
        return found


def input_terms(program: Program) -> Terms:
    """Numbers for the terms without arguments, any of which a caller may give."""
    terms = Terms()
    for attribute in program.vocabulary.attributes.values():
        for relation in () if attribute.arity else filter(can_hold, attribute.relations):
            terms.add((relation, ()), (relation.evidence, ()))
    return terms


def compile_rules(engine: Engine, strategy: Sequence[str] = (), watched: bool = False) -> GeneratedCode | None:
    """None for a rulebase that needs the general engine."""
    try:
        with collector.paused():
            return GeneratedCode(engine, strategy, watched)
    except (UnsupportedError, UnusualError):
        return None
    except (RecursionError, SyntaxError, MemoryError):  # too deep for Python's parser
        return None
