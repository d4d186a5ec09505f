"""A run of generated code (see `expert.engine.propositional`), and its result.

Values, certainties, facts and conclusions are read straight from its state. For anything else, such as a proof or a
trace, the general engine first runs the same case, so every other method of `Result` serves unchanged.
"""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from expert.api.listing import PLAIN, WHOLE, Listing, fact
from expert.api.ordering import Ordering
from expert.api.result import Result
from expert.compile.queries import read_patterns, read_query
from expert.engine.actions.effects import call
from expert.engine.case import Case, Settings
from expert.engine.engine import Engine
from expert.engine.propositional.compiled import SETBACKS, GeneratedCode, compile_rules
from expert.engine.propositional.cycle import Cycle
from expert.engine.propositional.generator import Derived
from expert.engine.propositional.inputs import Notes
from expert.engine.propositional.lines import LineReader
from expert.engine.propositional.runtime import is_contradictory
from expert.engine.propositional.terms import State, Values, can_hold, term_of, value_of
from expert.explain import findings
from expert.explain.figures import rounded
from expert.explain.findings import Contradiction, Fact, Finding
from expert.functions.calls import ProgramFunctions
from expert.inputs.python_values import as_record
from expert.inputs.records import Record, UnusedFactWarning, flatten, read_fields
from expert.inputs.vocabulary import Vocabulary
from expert.model.diagnostics import ExpertError
from expert.model.logic import Atom, Condition, Var
from expert.model.names import fold
from expert.model.terms import Given
from expert.program.program import Program
from expert.uncertainty.certainty import TINY
from expert.values import Value, to_python

_MOST_TEXTS = 1000  # remembered beyond one for each clause, since callers' spellings have no end
_MOST_GOALS = 32  # lists of them that are remembered


def runner_for(engine: Engine, strategy: Sequence[str]) -> "Runner | None":
    compiled = compile_rules(engine, strategy)
    return Runner(compiled, engine.program.goals) if compiled else None


class Runner:
    """Runs a rulebase's generated code, and knows where in the state each answer is. One serves all its cases."""

    def __init__(self, compiled: GeneratedCode, goals: Sequence[Atom]) -> None:
        self.compiled, self.program, self.goals = compiled, compiled.engine.program, goals
        self.read = (compiled.items or compiled.reader).from_mapping
        self.derive, self.actions = compiled.derive, compiled.actions
        self.lines = LineReader(compiled.reader)
        self.vocabulary, self.nested = self.program.vocabulary, self.program.vocabulary.paths.nested
        self.terms = list(compiled.terms)
        self.weighs_evidence = any(relation.evidence is not relation for relation, _ in self.terms)  # frames, networks
        self.words = [  # for each undeclared term that has words as values, those that the rules mention
            (number, frozenset(each.options))
            for number, (relation, _) in enumerate(self.terms)
            if relation.valued and (each := relation.attribute).options and not (each.kind or each.type)
        ]
        self.ordering = Ordering(self.program)
        wanted = compiled.wanted(goals)
        self.listing = Listing(compiled, self.ordering, wanted or {})
        acts_on_evidence = self.weighs_evidence and compiled.engine.acts_on_memory
        self.concludes_of_items = any(r.concluded for each in compiled.own.of_items for r in each.relations)
        self.lists = wanted is not None and bool(compiled.advise) and not (acts_on_evidence or self.concludes_of_items)
        self.advise = compiled.advise if self.program.advice else None
        room = _MOST_TEXTS + len(self.program.clauses)
        self.statement = lru_cache(room)(self._statement)
        self.terms_named = lru_cache(room)(self._terms_named)
        self.valued: dict[str, int] = {}  # those of the texts that name one term with values
        self.yes_or_no: dict[str, int] = {}  # and one without
        self.with_goals = lru_cache(_MOST_GOALS)(self._with_goals)

    def _with_goals(self, texts: tuple[str, ...]) -> "Runner | None":
        """The same code, for a caller's own goals. None if they name anything that the rulebase does not have."""
        vocabulary = Vocabulary(self.vocabulary)
        try:
            goals = [atom for text in texts for atom in read_patterns(vocabulary, text)]
        except ExpertError:
            return None
        if not vocabulary.adds_nothing or any(each.arity for each in self.compiled.engine.required):
            return None  # which terms with arguments are required depends on the goals
        return Runner(self.compiled, goals)

    def run(self, case: Any, settings: Settings, scratch: Values | None) -> "GeneratedResult | None":
        """None if the general engine must read the facts or run them. A case with functions needs its own `scratch`."""
        notes: Notes = {}
        facts: object
        try:
            if type(case) is dict:
                facts = copy = read_fields(self.vocabulary, case) if self.nested else case.copy()
                given = self.read(copy, notes)
            elif read := self._read_other(case, notes):
                facts, given = read
            else:
                return None
            if scratch:
                given[-1] = scratch if given[-1] is self.compiled.reader.blank[-1] else given[-1] | scratch
            result = GeneratedResult(self, facts, settings, self.derive(given), notes)
            cycle = self.actions and result.act()
        except SETBACKS:
            return None
        if notes:
            for message in (message for note in notes.values() for message in note.warnings):
                warnings.warn(message, UnusedFactWarning, stacklevel=3)
        if cycle:
            _call(cycle, settings)
        return result

    def _read_other(self, case: object, notes: Notes) -> tuple[object, State] | None:
        """Text or a record, as facts that nothing can change afterwards and as a state."""
        if case is None or type(case) is str or (type(case) is list and all(type(line) is str for line in case)):
            clock: dict[str, Any] = {}
            text = case if isinstance(case, str) else "\n".join(case or ())
            return [text, clock], self.lines.read(text, clock)
        if (record := None if isinstance(case, Given) else as_record(case)) is None:
            return None
        facts = dict(flatten(self.vocabulary, record if record is case else Record(record)))
        return facts, self.read(facts, notes)

    def run_case(self, case: Case) -> "GeneratedResult | None":
        """The same for facts in any form, which a case has read."""
        try:
            given = self.compiled.reader.from_memory(case.memory)
            result = GeneratedResult(self, case, case.settings, self.derive(given), {})
            cycle = self.actions and result.act()
        except SETBACKS:
            return None
        if cycle:
            _call(cycle, case.settings)
        return result

    def scratch(self, functions: Mapping[str, Callable[..., object]]) -> dict[Any, Any]:
        return {ProgramFunctions: ProgramFunctions(functions, Vocabulary(self.vocabulary))}

    def hand_over(self, scratch: dict[Any, Any], case: Case) -> None:
        """Give a case the answers that generated code had from networks and functions, so none is asked twice."""
        earlier, own = scratch[ProgramFunctions], case.memory.cache()[ProgramFunctions]
        case.memory.cache().update(scratch | {ProgramFunctions: own})
        own.functions, own.results = earlier.functions, earlier.results.copy()
        for word in (value for value in own.results.values() if isinstance(value, str)):
            case.vocabulary.keep(word)

    def _statement(self, text: str) -> tuple[int, Value] | None:
        """The term and value that a text names, if it is one statement."""
        atom = read_query(Vocabulary(self.vocabulary), text)
        if not isinstance(atom, Atom) or (number := self._number(atom)) is None:
            return None
        value = value_of(atom.relation, atom.columns)
        stranger = isinstance(value, str) and fold(value) not in self.vocabulary.spellings  # the case may spell it
        return None if isinstance(value, Var) or stranger else (number, value)

    def _terms_named(self, text: str) -> list[int] | None:
        """The terms that a text names."""
        atoms = [atom for atom in read_patterns(Vocabulary(self.vocabulary), text) if can_hold(atom.relation)]
        whole = [atom for atom in atoms if not atom.relation.valued or isinstance(atom.columns[-1], Var)]
        numbers = [number for number in map(self._number, whole) if number is not None]
        if len(numbers) < len(atoms):
            return None
        known = self.valued if atoms and atoms[0].relation.valued else self.yes_or_no
        if len(numbers) == 1 and len(known) < _MOST_TEXTS:
            known[text] = numbers[0]
        return numbers

    def _number(self, atom: Atom) -> int | None:
        """None for a network's variable that no rule reads, which is worked out only on demand."""
        derived = atom.relation not in self.program.order.on_demand
        return self.compiled.terms.get(term_of(atom.relation, atom.columns)) if derived else None


def _call(cycle: Cycle, settings: Settings) -> None:
    """DO CALL waits until the run has succeeded, since the general engine would otherwise call again."""
    for rule, action, operands in cycle.calls:
        call(settings.functions or {}, rule, action, operands)


class GeneratedResult(Result):
    __slots__ = ("_case", "_derived", "_notes", "_output", "_runner", "_settings", "_start")

    def __init__(self, runner: Runner, start: object, settings: Settings, derived: Derived, notes: Notes) -> None:
        """`start` is the facts, or a case that has read them."""
        self._runner = runner
        self._start = start
        self._settings = settings
        self._derived = derived
        self._notes = notes
        self._case: Case | None = None

    def act(self) -> Cycle:
        assert self._runner.actions
        cycle = Cycle(self._runner.actions, self._derived)
        cycle.run(self._settings.limit)
        self._output, confirmed = cycle.output, self._derived[2]
        for term, values in cycle.asserted.items():
            confirmed[term] = values.union(confirmed.get(term, ()))
        return cycle

    @property
    def case(self) -> Case:  # type: ignore[override]
        """The same case in the general engine, which is run when first needed."""
        if self._case is None:
            if isinstance(self._start, Case):
                case = self._start.again()
            else:
                case = Case(self._runner.compiled.engine, self._settings._replace(functions=None))
                case.begin(self._start)
                case.goals = self._runner.goals
                self._runner.hand_over(self._derived[0][-1], case)
            case.run()
            self._case, self._backward, self._trace = case, None, None
        return self._case

    @property
    def doubtful_reading(self) -> Case | None:
        runner, facts = self._runner, self._start
        if isinstance(facts, Case):
            return facts
        if not runner.compiled.items and all(
            words.issuperset(self._derived[1][number]) for number, words in runner.words
        ):
            if not self._notes:
                return None
            assert isinstance(facts, dict)  # text that draws a note is read by a case
            facts = {name: facts[name] for name in self._notes}
        case = Case(runner.compiled.engine, Settings())
        case.apply(case.read(facts))
        return case

    def _ready(self, condition: Condition | None = None) -> Case:
        self.case.demand(condition)
        return self.case

    def _complete(self) -> Case:
        return self.case

    def cf(self, statement: str) -> float:
        place = self._runner.statement(statement)
        if place is None:
            return super().cf(statement)
        cf = self._derived[0][place[0]].get(place[1], 0.0)
        return (cf and (cf * 1e12 + WHOLE - WHOLE) / 1e12) or 0.0

    def value(self, term: str, decimal: bool = False) -> Any:
        number = self._runner.valued.get(term)
        if number is not None and len(values := self._derived[0][number]) == 1 and not decimal:
            (value,) = values
            if values[value] > TINY:
                return value if type(value) in PLAIN else to_python(value)
        return super().value(term, decimal)

    def values(self, term: str, decimal: bool = False) -> dict[Any, float]:
        runner, state = self._runner, self._derived[0]
        if term in runner.valued and len(values := state[runner.valued[term]]) < 2:  # which needs no ordering
            for value in values:
                if (cf := values[value]) > TINY:
                    plain = value if type(value) in PLAIN and not decimal else to_python(value, decimal)
                    return {plain: cf if cf == 1.0 else rounded(cf)}
            return {}
        if term in runner.yes_or_no:
            cf = state[runner.yes_or_no[term]].get(True, 0.0)
            return {cf > 0: 1.0 if abs(cf) == 1.0 else rounded(abs(cf))} if abs(cf) > TINY else {}
        if (numbers := runner.terms_named(term)) is None:
            return super().values(term, decimal)
        statements = ((runner.terms[k][0], *entry) for k in numbers for entry in state[k].items())
        return runner.ordering.values(statements, decimal)

    @property
    def output(self) -> list[str]:
        return list(self._output) if self._runner.actions else []

    @property
    def _program(self) -> Program:
        return self._runner.program

    @property
    def caveats(self) -> list[str]:
        return super().caveats if self._runner.weighs_evidence else []

    @property
    def facts(self) -> list[Fact]:
        runner, reader = self._runner, self._runner.compiled.reader
        case = self.doubtful_reading if self._notes or isinstance(self._start, Case) else None
        omitted = reader.omitted(case.memory.givens) if case else []
        # Rules may have something to say of an omitted term, unless they do not even know its name.
        is_partial = reader.omits_own or runner.weighs_evidence or runner.compiled.items
        if is_partial or any(runner.vocabulary.owns(r.attribute) for r in omitted):
            return super().facts
        found = [
            fact(relation, args, value, cf if cf == 1.0 else rounded(cf), value in given)
            for (relation, args), values, given in zip(runner.terms, *self._derived[:2], strict=False)
            if values and not relation.role
            for value, cf in values.items()
        ]
        return runner.ordering.facts(found + list(findings.facts(case.memory, omitted)) if case else found)

    @property
    def contradictions(self) -> list[Contradiction]:
        """Describing one takes working memory, but there is seldom any."""
        state, terms = self._derived[0], self._runner.terms
        found = any(is_contradictory(terms[number][0], state[number]) for number in self._runner.listing.numbers)
        return super().contradictions if found or self._runner.concludes_of_items else []

    @property
    def conclusions(self) -> list[Finding]:
        runner, derived = self._runner, self._derived
        if not runner.lists:
            return super().conclusions
        try:
            advice = runner.advise(derived[0], derived[1]) if runner.advise else ()
        except SETBACKS:
            return super().conclusions
        return runner.listing.conclusions(derived, advice)
