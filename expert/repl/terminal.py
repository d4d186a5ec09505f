"""Reading lines at a terminal, with completion and history."""

import re
import signal
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TextIO

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, has_completions
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.output import create_output
from prompt_toolkit.styles import Style

from expert.engine.strategies import STRATEGIES
from expert.inputs.questions import Question
from expert.language.writing import quote, write_statement
from expert.model.diagnostics import ExpertError
from expert.model.names import fold
from expert.model.terms import Kind, Statement
from expert.repl import commands, screens
from expert.repl.signals import on_ending
from expert.repl.state import ReplState

MOST_COMPLETIONS = 200
_STYLE = Style.from_dict({"prompt": "ansicyan bold", "placeholder": "ansibrightblack"})
_AFTERWARDS = "summary, how, why not, what if, change, save, help, quit"


class Terminal:
    """Reads lines at a prompt. Its history is kept in memory only, since answers may be private."""

    interactive = True

    def __init__(self, state: ReplState, stream: TextIO) -> None:
        self._state = state
        self._pasted: deque[str] = deque()
        self._session: PromptSession[str] = PromptSession(
            [("class:prompt", "> ")],
            completer=PromptCompleter(state),
            key_bindings=self._keys(),
            style=_STYLE,
            output=create_output(stream),
            reserve_space_for_menu=5,
        )

    def _keys(self) -> KeyBindings:
        keys = KeyBindings()

        @keys.add("down", filter=Condition(lambda: not self._session.default_buffer.text) & ~has_completions)
        def open_menu(event: KeyPressEvent) -> None:
            event.current_buffer.start_completion(select_first=True)

        return keys

    def read(self) -> str:
        question = self._state.consultation.question
        if self._pasted:
            return self._session.prompt(default=self._pasted.popleft(), accept_default=True, placeholder="").strip()
        hint = screens.expected(question, bool(self._state.checklist)) if question else _AFTERWARDS
        hint = "" if question and question.kind in (Kind.DATE, Kind.OTHER) else hint  # shown already
        line, *more = self._prompt(hint).strip().split("\n")
        self._pasted.extend(more)
        return line.strip()

    def _prompt(self, hint: str) -> str:
        """A signal to stop closes the prompt and is then raised again. Inside the event loop it would leave a mess."""
        app, caught = self._session.app, list[int]()

        def close() -> None:
            if caught and app.future and not app.future.done():
                app.exit(result="")

        def defer(number: int, _: object) -> None:
            caught.append(number)
            if app.loop:
                app.loop.call_soon_threadsafe(close)

        try:
            with on_ending(defer):
                return self._session.prompt(placeholder=[("class:placeholder", hint)], pre_run=close)
        finally:
            if caught:
                signal.raise_signal(caught[0])

    def refuse(self, error: ExpertError) -> None:
        self._pasted.clear()  # they would answer the wrong questions


class PromptCompleter(Completer):
    """The answers that the question takes, the commands, and the names that a command takes."""

    def __init__(self, state: ReplState) -> None:
        self._state = state

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        text = document.text_before_cursor.lstrip()
        asked = complete_event.completion_requested
        return islice(self._completions(text, asked), MOST_COMPLETIONS)

    def _completions(self, text: str, asked: bool) -> Iterator[Completion]:
        question, line = self._state.consultation.question, text.removeprefix("/")
        if question and line == text:
            begun = re.split(r"[,;]\s*", text)[-1]
            yield from _matching(begun, self._answers(question, first=begun == text), asked)
        if line or text or not question:
            yield from _matching(line, commands.COMMANDS, asked)
        if " " in line and (parsed := commands.parse(line.rstrip())) and line != parsed[0].name:
            begun = line[len(line.rstrip()) - len(parsed[1]) :].lstrip()
            yield from _matching(begun, self._arguments(parsed[0]), asked, within=True)

    def _answers(self, question: Question, first: bool) -> Iterator[str]:
        consultation, presenter = self._state.consultation, question.presenter
        gettext, checklist = presenter.language.gettext, self._state.checklist
        if question.kind == Kind.YES_NO and not checklist:
            words = presenter.certainties() if presenter.presentation.certainties else presenter.words
            yield from dict.fromkeys(
                [
                    gettext("yes"),
                    gettext("no"),
                    *[presenter.dont_know] * (not question.required),
                    *(word for word in words if word != gettext("unknown")),
                ]
            )
            return
        names = [line.label for line in checklist] or question.option_labels
        if question.kind == Kind.LIST:
            alike = [answer for answer in consultation.answers if answer.question.attribute is question.attribute]
            names += [
                presenter.value(given.row[question.args.index(None)]) for answer in alike for given in answer.givens
            ]
        yield from dict.fromkeys(quote(name) if re.search('[,;"]| and ', name) else name for name in names)
        if first and (checklist or question.kind == Kind.LIST):
            yield gettext("none")
        if first and not question.required:
            yield presenter.dont_know

    def _arguments(self, command: commands.Command) -> Iterable[str]:
        state = self._state
        if command.name == "change":
            return [answer.question.subject for answer in state.consultation.answers]
        if command.name == "rules":
            return [*(rule.name for rule in state.rulebase.rules), *state.rulebase.program.vocabulary.attributes]
        if "STATEMENT" in command.argument:
            return dict.fromkeys(self._statements())
        return {"strategy": [*STRATEGIES.names(), "default"], "help": list(commands.COMMANDS)}.get(command.name, [])

    def _statements(self) -> Iterator[str]:
        state = self._state
        individuals = list(
            dict.fromkeys(a.question.args for a in state.consultation.answers if a.question.kind != Kind.LIST)
        )
        for attribute in state.rulebase.program.vocabulary.attributes.values():
            for args in [row for row in individuals if len(row) == attribute.arity] if attribute.arity else [()]:
                yield write_statement(Statement(attribute.plain, args))
                for value in attribute.options if not attribute.numeric else ():
                    yield write_statement(Statement(attribute.valued, (*args, value)))


def _matching(begun: str, choices: Iterable[str], asked: bool, within: bool = False) -> Iterator[Completion]:
    """The choices that begin with a text or, if `within`, have a word that does. Only Tab offers them all."""
    wanted = fold(begun) + " " * (begun[-1:] == " ")
    for choice in choices if begun or asked else ():
        name = fold(choice)
        if name != wanted and (name.startswith(wanted) or (within and f" {wanted}" in name)):
            yield Completion(choice, -len(begun))
