"""What is published: a rulebase, and the settings that every case on it starts from."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from expert.api.consultation import Consultation
from expert.api.rulebase import Functions, Names, Rulebase
from expert.api.saved import Saved
from expert.engine.budget import FIRING_LIMIT
from expert.language.writing import write_statement
from expert.model.diagnostics import ExpertError
from expert.model.names import fold
from expert.model.terms import Given, Statement
from expert.program.program import Program
from expert.web.functions import Function, called, discreet, require_functions
from expert.web.messages import Refusal
from expert.web.pictures import Pictures

_SENT = ("<fact>", "<goal>", "<statement>")
"""The names of the sources that are a request's own text."""


class Site:
    """Faulty settings, a missing function and a missing picture raise InputError here, and not at a request."""

    def __init__(
        self,
        rulebase: Rulebase,
        facts: object = None,
        goals: Names = (),
        strategy: Names = (),
        functions: Functions | None = None,
        limit: int = FIRING_LIMIT,
        recorded: bool = False,
        pictures: Pictures | None = None,
    ) -> None:
        program = rulebase.program
        goals = tuple(filter(None, [goals] if isinstance(goals, str) else goals))
        strategy = strategy if isinstance(strategy, str) else ",".join(strategy)
        self.rulebase, self.limit, self.recorded = rulebase, limit, recorded
        self.functions: Functions = {} if functions is None else functions
        require_functions(program, self.functions)
        names = set(map(fold, called(program)))
        self._actions = {name: each for name, each in self.functions.items() if fold(name) in names}
        self._formulas = {name: discreet(each) for name, each in self.functions.items() if fold(name) not in names}
        case = rulebase.new_case(strategy, self.functions, limit)
        case.begin([facts], None, goals)
        lines = tuple(_line(given) for given in case.read(facts) if isinstance(given, Given))
        self.blank = Saved({}, lines, goals, strategy, rulebase.switched_off, Path(rulebase.name).name)
        self.outcomes = list(dict.fromkeys(each for goal in case.goals for each in _outcomes(goal.statement({}))))
        self.pictures = pictures or Pictures.read(program.presentation)
        self.presenter = program.presenter
        self.certainties = {cf: word for word, cf in self.presenter.certainties().items()}
        self.weighs_evidence = _weighs_evidence(program)
        self.has_goals = program.has_goals or bool(goals)
        self.name = Path(rulebase.name).stem.strip("<>")
        self.title = rulebase.title or self.name

    def __reduce__(self) -> tuple[object, ...]:
        """A copy compiles the rulebase again. It needs the pictures' names, but not their bytes."""
        settings = self.blank.facts, self.blank.goals, self.blank.strategy, self.functions, self.limit
        return Site, (self.rulebase, *settings, self.recorded, self.pictures._replace(files={}))

    def keywords(self, request: Mapping[str, object], stand_in: Function | None) -> dict[str, Any]:
        """For `Rulebase.run` and `Rulebase.consult`: the site's settings with a request's own on top.

        A `stand_in` takes the place of every function that `DO CALL` names, so that looking at a case has no effects.
        """
        blank = self.blank
        functions = self._formulas | (dict.fromkeys(self._actions, stand_in) if stand_in else self._actions)
        found = {"goals": blank.goals, "strategy": blank.strategy, **request}
        if blank.facts:
            found["facts"] = [blank.facts, request.get("facts")]
        return found | {"functions": functions, "limit": self.limit}

    def consult(self, answers: Mapping[str, str], stand_in: Function | None, clock: Sequence[str] = ()) -> Consultation:
        """`clock` holds facts that fix TODAY and NOW."""
        return self.rulebase.consult(answers=answers, **self.keywords({"facts": clock} if clock else {}, stand_in))

    def refusal(self, error: ExpertError) -> Refusal:
        """An error as a visitor may see it: without the server's folders or its source lines."""
        messages = [
            f"{d.message} (in: {d.span.excerpt()[0].strip()})" if d.span and d.span.source.name in _SENT else d.message
            for d in error.diagnostics
        ]
        return Refusal(422, self.without_folders("; ".join(messages)), self.without_folders(error.diagnostics[0].hint))

    def without_folders(self, text: str) -> str:
        for file in sorted({self.rulebase.name, *map(str, self.rulebase.files.read)}, key=len, reverse=True):
            text = text.replace(file, Path(file).name)
        return text


def do_nothing(*arguments: object) -> None:
    """The usual stand-in for a function that `DO CALL` names."""


def _line(given: Given) -> str:
    statement = Statement(given.relation, given.row)
    return f"{write_statement(statement)} is unknown" if given.cf is None else write_statement(statement, given.cf)


def _outcomes(goal: Statement) -> Iterator[Statement]:
    """The statements that fit a goal or, where those cannot be listed, the goal itself."""
    attribute = goal.attribute
    if goal.relation is not attribute.main:
        return
    if goal.value is None and attribute.options and not attribute.numeric and None not in goal.args:
        yield from (Statement(goal.relation, (*goal.args, value)) for value in attribute.options)
    else:
        yield goal


def _weighs_evidence(program: Program) -> bool:
    """False for a policy, in which every rule is certain. Its page keeps the choice of certainty folded away."""
    return any(each.cf not in (1, -1) for rule in program.rules for each in rule.conclusions)
