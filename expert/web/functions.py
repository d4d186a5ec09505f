"""The Python functions that a site's rules call, and how a function tells a repeated submission from a new one."""

import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path

from expert.model.diagnostics import Diagnostic, InputError, Source, Span, suggest
from expert.model.names import fold
from expert.model.rules import Verb
from expert.program.program import Program

Function = Callable[..., object]

_SUBMISSION: ContextVar[str | None] = ContextVar("submission", default=None)


def submission() -> str | None:
    """Inside a function that `DO CALL` runs, the id of the submission that is being served; None anywhere else.

    One server acts on a submission once. After a restart, a failure or on a second server, a repeat can reach the
    function again, and it then has the same id.
    """
    return _SUBMISSION.get()


@contextmanager
def submitting(identifier: str) -> Iterator[None]:
    token = _SUBMISSION.set(identifier)
    try:
        yield
    finally:
        _SUBMISSION.reset(token)


def called(program: Program) -> dict[str, Span]:
    """The name of each function that a `DO CALL` names, with the place of one such call."""
    actions = (action for trigger in program.triggers for action in trigger.rule.actions)
    return {str(action.operands[0]): action.span for action in actions if action.verb == Verb.CALL}


def require_functions(program: Program, functions: Mapping[str, Function]) -> None:
    """Refuse a rulebase that calls a function which was not given, before any visitor meets that call."""
    given = set(map(fold, functions))  # this runs a FunctionFile, and so finds its faults too
    hint = "Define it in a Python file and name that with --functions FILE. In Python, pass functions={...}."
    faults = [
        Diagnostic(f"the rules call {name}, and no such function was given", span, suggest(name, functions) or hint)
        for name, span in (called(program) | program.functions).items()
        if fold(name) not in given
    ]
    if faults:
        raise InputError.of(faults)


def log_failure(error: Exception) -> None:
    """Write an exception's place and kind to the log. Its message is left out, since it may quote an answer."""
    print(*traceback.format_tb(error.__traceback__), type(error).__name__, sep="", file=sys.stderr)


def discreet(function: Function) -> Function:
    """A function whose failures do not show their messages to a visitor, except an InputError, which is meant to."""

    def call(*arguments: object) -> object:
        try:
            return function(*arguments)
        except (InputError, MemoryError):
            raise
        except Exception as error:
            log_failure(error)
            raise InputError("the log says where") from None

    return call


class FunctionFile(Mapping[str, Function]):
    """The public functions of a Python file, by name.

    It pickles as its text and runs once in each process, so the file may open what cannot be copied: a database
    connection, for example.
    """

    def __init__(self, source: Source) -> None:
        self.source = source

    def __reduce__(self) -> tuple[object, ...]:
        return FunctionFile, (self.source,)

    @cached_property
    def _functions(self) -> dict[str, Function]:
        sys.path.append(str(Path(self.source.name).absolute().parent))  # as a script may import its neighbours
        namespace: dict[str, object] = {"__name__": "functions", "__file__": self.source.name}
        try:
            exec(compile(self.source.text, self.source.name, "exec", dont_inherit=True), namespace)
        except Exception as error:
            raise InputError(f"{self.source.name} could not be run: {type(error).__name__}: {error}") from error
        return {name: value for name, value in namespace.items() if callable(value) and not name.startswith("_")}

    def __getitem__(self, name: str) -> Function:
        return self._functions[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._functions)

    def __len__(self) -> int:
        return len(self._functions)
