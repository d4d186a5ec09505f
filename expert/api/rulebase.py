"""A compiled rulebase, and the ways to use one."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from expert import collector
from expert.api.result import Result
from expert.compile.builder import build
from expert.engine.budget import FIRING_LIMIT
from expert.engine.case import Case, Settings
from expert.engine.engine import Engine
from expert.engine.strategies import chain
from expert.engine.unused import as_warning, unused
from expert.inputs.records import UnusedFactWarning
from expert.model.rules import Rule
from expert.program.files import Files
from expert.program.program import Program

if TYPE_CHECKING:
    from concurrent.futures import Executor
    from os import PathLike

    from expert.api.consultation import Consultation
    from expert.api.outcome import Runner
    from expert.api.session import Session
    from expert.batch import Summary
    from expert.engine.propositional.loading import MemoryLoader

Frame = TypeVar("Frame")
Names = str | Iterable[str]
Functions = Mapping[str, Callable[..., object]]
_PLAIN = Settings()
_MOST_STRATEGIES = 8  # chains of them that get generated code
RUNS_BEFORE_COMPILING = 10  # generating code costs about as much as loading the rulebase


class Rulebase:
    """Compiled once, and then safe to share between threads and to pickle.

    Facts are text (one statement a line), a mapping from terms to values or (value, certainty) pairs, or a list of
    those. `relations` gives facts in bulk: rows of arguments, or a mapping from arguments to values.

    `engine`, `files`, `program` and `new_case` serve the front ends and the checker, and are not a stable interface.
    """

    __slots__ = ("_by_strategy", "_loader", "_runner", "_runs", "engine", "files", "switched_off")

    def __init__(self, files: Files, without: tuple[str, ...] = ()) -> None:
        self.files, self.switched_off = files, without
        with collector.paused():
            self.engine = Engine(build(files, without))
        self._runs = 0
        self._runner: Runner | None = None
        self._by_strategy: dict[tuple[str, ...], Runner | None] = {}
        self._loader: MemoryLoader | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Rulebase, (self.files, self.switched_off)

    def __repr__(self) -> str:
        return f"<Rulebase {self.title or self.name}: {len(self.rules):,} rules>"

    @property
    def name(self) -> str:
        """The file that it was read from."""
        return self.files.main.name

    @property
    def title(self) -> str:
        return self.program.title

    @property
    def fingerprint(self) -> str:
        """A hash of its rules and tables, by which a decision can be traced to the rules that made it."""
        return self.program.fingerprint()

    @property
    def rules(self) -> Sequence[Rule]:
        return tuple(self.program.rules)

    @property
    def program(self) -> Program:
        return self.engine.program

    def without(self, *groups: str) -> "Rulebase":
        """The same rulebase with some groups switched off."""
        return Rulebase(self.files, (*self.switched_off, *groups)) if groups else self

    def new_case(
        self, strategy: Names, functions: Functions | None, limit: int, traced: bool = False, ages: bool = False
    ) -> Case:
        return Case(self.engine, settings_for(strategy, functions, limit), traced, ages)

    def run(
        self,
        facts: Any = None,
        *,
        relations: Mapping[str, Any] | None = None,
        strategy: Names = (),
        backward: bool = False,
        goals: Names = (),
        functions: Functions | None = None,
        limit: int = FIRING_LIMIT,
    ) -> Result:
        """Chain forward; or `backward` from the goals, asking nothing, printing nothing and calling no `DO CALL`.

        A fact that no rule uses draws an `UnusedFactWarning`.
        """
        runner, settings, scratch = self._runner or self._warm_up(), _PLAIN, None
        if goals or strategy or functions or backward or limit is not FIRING_LIMIT:
            settings = settings_for(strategy, functions, limit)
            runner = runner and (None if backward else self._runner_under(settings.strategy))
            if goals := tuple(_names(goals)):
                runner = runner and runner.with_goals(goals)
            scratch = runner.scratch(functions) if runner and functions else None
        if runner and not relations and (found := runner.run(facts, settings, scratch)):
            return found
        case = Case(self.engine, settings)
        if relations or goals or not (self._loader and type(facts) is dict and self._loader.begin(case, facts)):
            case.begin(facts, relations, goals)
            for stray in unused(case.vocabulary, case.memory.givens, case.goals):
                warnings.warn(as_warning(stray), UnusedFactWarning, stacklevel=2)
        if backward:
            return _backward(case)
        if runner and scratch:
            runner.hand_over(scratch, case)
        if runner and (found := runner.run_case(case)):
            return found
        case.run()
        return Result(case)

    def _runner_under(self, strategy: tuple[str, ...]) -> "Runner | None":
        """Strategies get code of their own, where there are rivals or actions for them to order."""
        if not (strategy and (self.program.contests or self.program.triggers)):
            return self._runner
        from expert.api.outcome import runner_for

        if strategy not in self._by_strategy and len(self._by_strategy) < _MOST_STRATEGIES:
            self._by_strategy[strategy] = runner_for(self.engine, strategy)
        return self._by_strategy.get(strategy)

    def _warm_up(self) -> "Runner | None":
        """Count a run. A rulebase that is run again and again gets a quick reader and, if it can, generated code."""
        runs = self._runs = self._runs + 1
        if runs == RUNS_BEFORE_COMPILING:
            from expert.api.outcome import runner_for
            from expert.engine.propositional.loading import MemoryLoader

            self._runner, self._loader = runner_for(self.engine, ()), MemoryLoader(self.engine)
        return self._runner

    def session(
        self,
        facts: Any = None,
        *,
        relations: Mapping[str, Any] | None = None,
        strategy: Names = (),
        functions: Functions | None = None,
        limit: int = FIRING_LIMIT,
        trace: bool = False,
    ) -> "Session":
        """A live working memory, which starts with the rulebase's own facts."""
        from expert.api.session import Session

        session = Session(self, settings_for(strategy, functions, limit), trace)
        session.case.begin(facts, relations)
        return session

    def open_session(
        self,
        path: "str | PathLike[str]",
        *,
        strategy: Names = (),
        functions: Functions | None = None,
        limit: int = FIRING_LIMIT,
        trace: bool = False,
    ) -> "Session":
        """Go on with a session that `Session.save` wrote, under these rules. What has fired does not fire again."""
        from expert.api.session import open_session

        return open_session(self, path, settings_for(strategy, functions, limit), trace)

    def consult(
        self,
        facts: Any = None,
        *,
        relations: Mapping[str, Any] | None = None,
        answers: Mapping[str, str] | Iterable[tuple[str, str]] = (),
        goals: Names = (),
        strategy: Names = (),
        functions: Functions | None = None,
        limit: int = FIRING_LIMIT,
    ) -> "Consultation":
        """Chain backward, asking for what is missing. `answers` are used as their questions come up."""
        from expert.api.consultation import Consultation

        case = self.new_case(strategy, functions, limit, ages=True)
        case.begin(facts, relations, _names(goals))
        return Consultation(case, answers)

    def batch(
        self,
        cases: Frame,
        *,
        facts: Any = None,
        goals: Names = (),
        fired: bool = False,
        expected: str | None = None,
        summary: "Summary | None" = None,
        strategy: Names = (),
        functions: Functions | None = None,
        limit: int = FIRING_LIMIT,
        executor: "Executor | None" = None,
        workers: int | None = None,
        chunk_rows: int | None = None,
        certainties: bool = False,
        date_order: Literal["dmy", "mdy"] | None = None,
    ) -> Frame:
        """A Polars or pandas frame, one case a row, with each goal's answer and certainty as new columns.

        Every row starts with `facts`. `fired` adds a column of the rules that fired. An empty `expert.batch.Summary`,
        if one is passed, is filled in, and scores the first goal against the column called `expected`.
        `certainties` reads cells under yes/no headers as certainties, and `date_order` settles 03/04/2026.
        """
        from expert.batch.frames import run_frame
        from expert.batch.job import BatchOptions

        settings = settings_for(strategy, functions, limit)
        options = BatchOptions(
            settings,
            facts,
            _names(goals),
            expected,
            fired,
            summary is not None,
            certainties=certainties,
            date_order=date_order,
        )
        found: Frame = run_frame(self, cases, options, summary, executor, workers, chunk_rows)
        return found


def settings_for(strategy: Names, functions: Functions | None, limit: int) -> Settings:
    """Raises InputError for a strategy that does not exist."""
    if not strategy and not functions and limit == FIRING_LIMIT:
        return _PLAIN
    names = tuple(name.strip() for name in _names(strategy, ",") if name.strip())
    chain(names)
    return Settings(names, functions or {}, limit)


def _backward(case: Case) -> Result:
    from expert.engine.backward.chaining import BackwardChainer

    case.check_required()
    if case.engine.acts_on_memory:  # conclusions may then rest on any firing
        case.run_silently()
        return Result(case)
    chainer = BackwardChainer(case)
    chainer.needs(case.goals)
    return Result(case, chainer)


def _names(names: Names, separator: str | None = None) -> list[str]:
    if not isinstance(names, str):
        return list(names)
    return [] if not names else names.split(separator) if separator else [names]
