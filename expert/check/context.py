"""What the checks share, and how they find example cases. No example is shown before it has been run."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from expert.check.completion import Completion
from expert.check.domains import OTHER, UNKNOWN, Domain
from expert.check.formulas import STEPS, Assignment, Formula, Prerequisites, SatSolver
from expert.check.premises import PremiseFormulas
from expert.check.solving import Inputs, LocalSearch, facts_of
from expert.check.typos import in_rules
from expert.check.usage import Usage, active_rules
from expert.engine.case import Case, Settings
from expert.model.diagnostics import ExpertError, LimitError
from expert.model.rules import Rule
from expert.model.terms import Attribute, Given

if TYPE_CHECKING:
    from expert.api.rulebase import Rulebase

MOST_RUNS = 2_000
"""How many cases one kind of check may run; fewer on a large rulebase. Its local searches may run twice as many."""
_WORK = 1_000_000  # rules and facts, summed over those runs
_FIRINGS = 10_000
_ATTEMPTS = 3

Facts = tuple[str, ...]


class CheckContext:
    """A rulebase, its premises as formulas, and the budget of runs that is left to the present check."""

    def __init__(self, rulebase: "Rulebase") -> None:
        self.rulebase, self.program = rulebase, rulebase.program
        self.premises = PremiseFormulas(self.program)
        self.completion = Completion(self.premises)
        self.rules = active_rules(self.program)
        self.usage = Usage(self.program)
        self.typos = list(in_rules(self.program, self.usage))
        attributes = self.program.vocabulary.attributes.values()
        self._required = [self._some_answer(each) for each in attributes if each.required and not each.arity]
        self.renew()

    def _some_answer(self, attribute: Attribute) -> Domain:
        """A variable through which to give a REQUIRED input, without which no case would run."""
        if not attribute.has_values:
            return self.premises.statement(attribute.plain, ())
        term = self.premises.term(attribute.valued, ())
        return term or self.premises.statement(attribute.valued, (next(iter(attribute.options), OTHER),))

    def renew(self) -> None:
        """Give the next check a full budget."""
        facts = sum(1 if isinstance(fact, Given) else len(fact[1]) for fact in self.program.facts)
        self.runs = max(10, min(MOST_RUNS, _WORK // (1 + len(self.rules) + 5 * facts)))
        self._probes = 2 * self.runs
        self.stopped = False  # whether a limit has kept the present check from looking everywhere

    def stop(self) -> None:
        self.stopped = True

    def solver(self, steps: int = STEPS, prerequisites: Prerequisites | None = None) -> SatSolver:
        return SatSolver(steps, prerequisites, self.stop)

    def run(self, facts: Iterable[str]) -> Case | None:
        """A finished case in which no function was called; None if it could not be run."""
        if self.runs <= 0:
            self.stop()
            return None
        self.runs -= 1
        return self._run(facts)

    def _probe(self, facts: Iterable[str]) -> Case | None:
        """Run a case for a local search, if the budget allows. That search proves nothing, so it may stop early."""
        self._probes -= 1
        return self._run(facts) if self._probes >= 0 else None

    def _run(self, facts: Iterable[str]) -> Case | None:
        case = Case(self.rulebase.engine, Settings(functions=None, limit=_FIRINGS))
        try:
            case.begin(list(facts))
            case.run()
        except LimitError:  # a loop, which the next case would most likely meet too
            self.runs, self._probes = self.runs - _FIRINGS // 100, self._probes - _FIRINGS // 10
            return None
        except ExpertError:
            return None
        return case

    def inputs(self, assignment: Assignment, inputs_only: bool = True) -> Inputs:
        """A sample value for each statement or term that an assignment needs to be known, whole if it can be."""
        found: Inputs = {}
        for domain in self._required:
            if known := assignment.get(domain.variable, domain.every) & ~UNKNOWN:
                assignment = assignment | {domain.variable: known}
        for variable, states in assignment.items():
            domain = self.premises.domains[variable]
            if domain.subject and not states & UNKNOWN and (not inputs_only or self.completion.is_input(domain)):
                states = states & ~domain.fractions or states
                (found[domain],) = domain.samples(states & -states)
        return found

    def example(self, formula: Formula, shows: Callable[[Case], object], inputs_only: bool = True) -> Facts | None:
        """Facts that satisfy a formula, and whose run `shows` what a finding says."""
        if self.runs <= 0:
            self.stop()
            return None
        solver = self.solver(prerequisites=self.completion if inputs_only else None)
        for assignment in islice(solver.solutions(formula), _ATTEMPTS):
            for facts in map(facts_of, self._candidates(assignment, inputs_only)):
                if (case := self.run(facts)) and shows(case):
                    return facts
        self.runs -= 5 * (solver.steps <= 0)
        return None

    def _candidates(self, assignment: Assignment, inputs_only: bool) -> Iterator[Inputs]:
        start, search = self.inputs(assignment, inputs_only), LocalSearch(self.completion, self._probe, assignment)
        if not inputs_only or not search.targets or self._probes <= 0:
            return iter([start])
        return islice(search.cases(start), _ATTEMPTS)

    def firing(self, formula: Formula, *rules: Rule) -> Facts | None:
        """Facts on which some rules are all triggered: inputs if that can be done, or else their own conditions."""
        return self.illustration(formula, partial(all_believed, rules))

    def illustration(self, formula: Formula, shows: Callable[[Case], object]) -> Facts | None:
        """An example for a finding that is already proved, and so stands without one."""
        stopped, found = self.stopped, self.example(formula, shows)
        found = self.example(formula, shows, inputs_only=False) if found is None else found
        self.stopped = stopped
        return found


def is_silent(attributes: Iterable[Attribute], case: Case) -> bool:
    """Whether a case has no verdict, for or against, on any of some attributes."""
    return not any(case.memory.tables[relation] for attribute in attributes for relation in attribute.relations)


def all_believed(rules: Sequence[Rule], case: Case) -> bool:
    return all(is_believed(case, rule) for rule in rules)


def is_believed(case: Case, rule: Rule) -> bool:
    try:
        return bool(case.justifier.matches(rule.premise, {}, rule.floor))
    except ExpertError:
        return False
