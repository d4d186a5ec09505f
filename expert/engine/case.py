"""One case, and the recognise-act cycle that runs it.

Conclusions come first: forward chaining brings them all up to date. Then the agenda chooses one match of a rule with
actions, it fires, and the cycle repeats until no match is left.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from expert.compile.queries import read_patterns
from expert.engine.actions.effects import call, unknown_operand
from expert.engine.budget import FIRING_LIMIT
from expert.engine.engine import Engine
from expert.engine.factbase import Bulk
from expert.engine.memory import Table
from expert.engine.reasoner import Reasoner
from expert.engine.supports import check_computed
from expert.functions.calls import ProgramFunctions
from expert.inputs.clock import read_clock
from expert.model.logic import Atom, Condition, leaves
from expert.model.rules import Action, Rule, Verb
from expert.model.terms import Given, Relation, Row, Statement

if TYPE_CHECKING:
    from expert.engine.actions.agenda import Agenda
    from expert.engine.actions.matcher import Activation, Matcher
    from expert.engine.actions.productions import Production
    from expert.engine.provenance.trace import Tracer


class Settings(NamedTuple):
    """What a caller chooses for a run."""

    strategy: tuple[str, ...] = ()
    functions: Mapping[str, Callable[..., object]] | None = {}  # None: a replay, in which nothing is called again
    limit: int = FIRING_LIMIT


class Case(Reasoner):
    """One set of facts under one rulebase. `begin` gives it the facts, and `run` draws the conclusions and acts.

    With `traced` it records every firing. With `ages` it records when each fact arrived, which some strategies read.
    """

    def __init__(self, engine: Engine, settings: Settings, traced: bool = False, ages: bool = False) -> None:
        program = engine.program
        super().__init__(engine, settings.strategy, settings.limit, ages or traced or bool(program.triggers))
        self.settings = settings
        self.output: list[str] = []  # from DO PRINT
        self.halted = False  # by DO HALT
        self.firing = False  # a rule's actions are under way
        self.goals: Sequence[Atom] = program.goals
        self.initial: Sequence[Given | Bulk] = ()  # the facts that it began with, beyond the rulebase's own
        self.demanded: Sequence[Relation] = ()  # the network variables that `demand` last worked out
        self.agenda: Agenda | None = None
        self.tracer: Tracer | None = None
        self.memory.cache()[ProgramFunctions] = ProgramFunctions(settings.functions or {}, self.vocabulary)
        if traced:
            from expert.engine.provenance import trace

            self.tracer = trace.Tracer(self.resolver)

    def run(self) -> None:
        """Run the cycle until no rule with actions has a match that has not fired."""
        self.start()
        if self.engine.required and self.settings.functions is not None:
            self.check_required()
        if self.engine.program.triggers:  # the rules that have actions
            while self.step():
                pass

    def start(self) -> None:
        """Begin a run, by drawing the conclusions."""
        self.forward.budget.spent, self.halted = 0, False
        self.conclude()

    def step(self) -> Rule | None:
        """One turn of the cycle: choose a match, fire it, and draw the consequences. Returns its rule, if one fired."""
        agenda, budget = self.agenda or self.open_agenda(), self.forward.budget
        if self.halted or not (choice := agenda.next()):
            return None
        matcher, activation = choice
        # A fast path: all of a rule's matches may fire together, where that comes to the same as one by one.
        together = matcher.set_firing and not self.tracer and agenda.as_a_set(matcher, budget.limit - budget.spent)
        activations, rows = together or ((activation,), None)
        budget.spend(matcher.production.rule, len(activations))
        self.fire(matcher, activations, rows)
        self.conclude()
        return matcher.production.rule

    def conclude(self) -> None:
        """Bring every conclusion up to date, by forward chaining."""
        forward, first = self.forward, not self.forward.live
        if first or forward.queue:
            forward.settle()
        if (self.tracer or self.engine.program.triggers) and not self.firing:
            self._report_changes(first)

    def _report_changes(self, first: bool) -> None:
        """Tell the trace and the agenda what has changed. They hear of a firing only once it has succeeded."""
        forward = self.forward
        journal = forward.journal or {}
        if first and self.agenda:  # a session has worked everything out afresh, after an interruption
            self.agenda.restart()
        if self.tracer and (first or journal or forward.redone):
            changed = {Statement(r, row): None for r, rows in journal.items() if r.concluded for row in rows}
            self.tracer.conclusions(None if first else changed | (forward.redone or {}))
            forward.redone = {}
        if journal and self.agenda:
            self.agenda.notice(journal)
        forward.journal = {}

    def fire(self, matcher: "Matcher", activations: "Sequence[Activation]", rows: Table | None) -> None:
        """Carry out one activation's actions or, for several that fire together, assert the `rows` that they give."""
        assert self.agenda
        log = self.tracer.action(matcher.match(activations[0]), self.agenda) if self.tracer else None
        self.agenda.fired(matcher, activations)
        self.firing = True
        if rows and matcher.set_firing:
            self.give_all(matcher.set_firing.relation, rows)
            self.asserted.setdefault(matcher.set_firing.relation, set()).update(rows)
        else:
            _, _, values, premise = activations[0]
            self._perform(matcher.production, values, premise, log)
        self.firing = False

    def _perform(
        self, production: "Production", match: Row, premise: float, log: list[tuple[Action, Any]] | None
    ) -> None:
        """Do a rule's actions in the order written, given its variables' values and its premise's certainty."""
        rule = production.rule
        for action, evaluate, reads in production.actions:
            if reads:
                self.conclude()
            found = evaluate(self.memory, match)
            if found is None:
                raise unknown_operand(rule, action)
            if action.relation:
                found = self._change(rule, action, action.relation, found, premise)
            elif action.verb == Verb.PRINT:
                self.output.append(found)
            elif action.verb == Verb.CALL:
                self.call(rule, action, found[:-1])
            else:
                self.halted = True
            if log is not None:
                log.append((action, found))

    def _change(self, rule: Rule, action: Action, relation: Relation, operands: Row, premise: float) -> Row:
        """ASSERT, SET or RETRACT. Returns the statement's row, and then the certainty that it was given."""
        row, cf = operands[:-1], operands[-1]
        if type(action.cf) is not float:
            cf = self.vocabulary.certainty(cf, action.span)
        if action.verb == Verb.RETRACT:
            self.retract(relation, relation.term(row))
            return operands
        if relation.valued:
            check_computed(rule, relation, row[-1], action.span)
        if action.verb == Verb.ASSERT:
            self.give(relation, row, cf := cf * premise)
        else:
            self.set(relation, row, cf)
        self.asserted.setdefault(relation, set()).add(row)
        return (*row, cf)

    def call(self, rule: Rule, action: Action, operands: Row) -> None:
        """DO CALL, unless this is a replay."""
        if self.settings.functions is not None:
            call(self.settings.functions, rule, action, operands)

    def open_agenda(self) -> "Agenda":
        """The agenda, which is built only when a rule with actions first needs one."""
        if self.agenda is None:
            from expert.engine.actions.agenda import Agenda

            self.agenda = Agenda(self.resolver)
        return self.agenda

    def run_silently(self) -> None:
        """Run with no effect outside memory: nothing is printed and no function is called."""
        self.settings = self.settings._replace(functions=None)
        self.run()
        self.output.clear()

    def check_required(self) -> None:
        """Raise InputError if a REQUIRED input is not given."""
        if self.engine.required:
            from expert.engine.backward.required import check_required

            check_required(self, self.goals)

    def begin(self, facts: object, relations: Mapping[str, Any] | None = None, goals: Iterable[str] = ()) -> None:
        """Give a new case its first facts, and keep them so that it can be run `again`."""
        self.initial = self.read(facts, relations)
        self.apply(self.initial)
        self.read_clock()
        if goals:
            self.goals = [atom for text in goals for atom in read_patterns(self.vocabulary, text)]
            self.require_known(goal.relation.attribute for goal in self.goals)

    def read_clock(self) -> None:
        """Give TODAY and NOW, if the rules use them and the facts do not fix them."""
        if self.engine.has_clocks:
            given = self.memory.given
            readings = read_clock(self.vocabulary, lambda a: next((row[0] for row in given(a.valued, (None,))), None))
            self.initial = [*self.initial, *readings]
            self.apply(readings)

    def again(self, more: Sequence[Given] = (), traced: bool = False, quiet: bool = True) -> "Case":
        """A new case on the facts that this one began with, and some more. A `quiet` one calls no function."""
        settings = self.settings._replace(functions=None) if quiet else self.settings
        case = Case(self.engine, settings, traced, ages=self.memory.keeps_ages)
        case.vocabulary, case.goals = self.vocabulary, self.goals
        case.memory.cache()[ProgramFunctions] = self.memory.cache()[ProgramFunctions]
        case.initial = [*self.initial, *more]
        case.apply(case.initial)
        return case

    def demand(self, condition: Condition | None = None) -> None:
        """Work out the probabilities that a caller asks for and no rule reads.

        Forward chaining skips these, because they are costly. Those of the last call are dropped, as nothing keeps them
        up to date.
        """
        if heads := self.engine.order.on_demand:
            atoms = [*self.goals, *(atom for atom, _ in (leaves(condition) if condition else ()))]
            for relation in self.demanded:
                self.forward.replace(relation, relation.term(()), {})
            self.demanded = [atom.relation for atom in atoms if atom.relation in heads]
            for atom in atoms:
                if atom.relation in heads:
                    self.forward.refresh(heads[atom.relation], atom.relation.term(atom.statement({}).args))
