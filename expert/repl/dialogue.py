"""The loop: show the question or the conclusions, read a line, and answer or obey."""

import re

from expert.api.consultation import Consultation
from expert.api.result import Result
from expert.api.saved import Saved
from expert.explain.what_if import difference
from expert.inputs.questions import Answer, Question
from expert.model.diagnostics import Diagnostic, ExpertError, InputError, suggest
from expert.model.names import fold
from expert.model.terms import Kind
from expert.render import views
from expert.render.console import Line
from expert.repl import commands, screens
from expert.repl.context import Context, Display
from expert.repl.save_file import SaveFile
from expert.repl.screens import note
from expert.repl.script import Reader
from expert.repl.state import ReplState


class Dialogue(Context):
    """The read-eval-print loop."""

    def __init__(self, state: ReplState, save_file: SaveFile, reader: Reader, display: Display, earlier: Saved) -> None:
        super().__init__(state, save_file, display, earlier)
        self.reader, self.talk, self.errors = reader, display.talk, display.errors
        self._finished: Result | None = None  # the last result that was shown at all, unless a question has come since
        self._shown: tuple[Consultation, int] | None = None
        self._warned = False

    def run(self) -> None:
        """Read and act on lines until `quit`. EOFError and KeyboardInterrupt pass through."""
        self._greet()
        again = True
        while self.open:
            self._present(again)
            line = self.reader.read()
            try:
                again = self._take(line)
            except ExpertError as error:
                self.reader.refuse(error)
                self._complain(error, line)
                again = False
            if self.reader.interactive or self.save_file.always:
                self._keep()

    def _greet(self) -> None:
        gettext, ngettext = self.language.gettext, self.language.ngettext
        if title := self.state.rulebase.title:
            self.talk.print(views.heading(title))
        if self.reader.interactive:
            self.talk.print(
                note(gettext("At any question: why, how, undo, help, quit. Tab or Down shows the choices."))
            )
        if count := len(self.consultation.answers):
            going_on = ngettext(
                "Going on from %(num)s answer; `facts` lists it.",
                "Going on from %(num)s answers; `facts` lists them.",
                count,
            )
            self.talk.print(note(going_on))
        self.errors.print(self.new_notes(), self.new_typos())

    def _keep(self) -> None:
        try:
            self.save_file.keep(self.state.saved)
        except InputError as error:
            if not self._warned:
                unkept = Diagnostic(f"the answers are not being kept: {error}", hint="Use: save FILE")
                self.errors.print(views.diagnostics([unkept], "warning"))
            self._warned = True

    # Showing.

    def _present(self, again: bool) -> None:
        """Show what is new. The question is also shown `again` after a command has scrolled it away."""
        consultation = self.consultation
        position = consultation, len(consultation.answers)
        changed, self._shown = position != self._shown, position
        self.stepped = 0 if changed else self.stepped
        if question := consultation.question:
            self._finished = None
            if changed or again:
                self._ask(question)
            return
        self.errors.print(self.new_notes())
        try:
            if changed and self.display.concludes:
                self._conclude()
        except ExpertError as error:
            if not self.reader.interactive:
                raise
            self._complain(error)
        self.talk.print([Line()] * ((changed or again) and self.reader.interactive))

    def _ask(self, question: Question) -> None:
        self.talk.print(Line())
        if error := self.consultation.rejected.get(question.key):
            reason = error.diagnostics[0].message
            message = self.language.gettext("the earlier answer no longer fits: %(reason)s", reason=reason)
            self.errors.print(views.diagnostics([Diagnostic(message)], "warning"))
        self.talk.print(screens.question(self.consultation, self.state.checklist, self.talk.width))

    def _conclude(self) -> None:
        before, self._finished = self._finished, self.consultation.result
        if before and before.output == self._finished.output:
            change = difference(before, self._finished)
            self.talk.print(
                views.difference(change, self.consultation.program.presenter, how="run all")
                if change
                else note(self.language.gettext("No conclusion has changed."))
            )
            return
        self.talk.print(Line(), self.report())
        self.errors.print(self.new_typos())

    def _complain(self, error: ExpertError, line: str = "") -> None:
        """Show an error. Its place is shown only if it lies in a file, since a typed line is still in view."""
        for each in error.diagnostics:
            if each.span and each.span.source.text not in line:
                self.errors.print(views.diagnostics([each]))
            else:
                hint = [Line(each.hint, lead="  ")] if each.hint else []
                self.errors.print(Line((each.message, "yellow"), lead="  "), hint)

    # Reading.

    def _take(self, line: str) -> bool:
        """Act on a line. Returns whether it showed anything."""
        question = self.consultation.question
        if not line and not question:
            return False
        parsed = self._command(line)
        if parsed is None:
            self._answer(line)
            return False
        try:
            shown = list(parsed[0](self, parsed[1]))
        except InputError as error:
            if question and question.kind in (Kind.TEXT, Kind.LIST, Kind.VALUE) and not line.startswith("/"):
                raise _hinting(error, f'If it is your answer, put it in quotes: "{line}"') from None
            raise
        self.talk.print(shown)
        return bool(shown)

    def _command(self, line: str) -> tuple[commands.Command, str] | None:
        """An option on the menu comes before a command of the same name, which then needs its slash."""
        question, bare = self.consultation.question, line.removeprefix("/").lstrip()
        parsed = commands.parse(bare)
        if not question and not parsed:
            hint = commands.nearest(bare) or "`help` lists the commands."
            raise InputError(f"the questions are over, and '{line}' is not a command", hint=hint)
        if not parsed or not question or bare != line:
            return parsed
        if self.consultation.offers(line) or self.consultation.reader.checklist(self.state.checklist).begins(line):
            return None
        if question.kind == Kind.TEXT and not self.reader.interactive:
            raise InputError(f"'{line}' could be a command or the answer", hint=f'Write /{line} or "{line}".')
        return parsed

    def _answer(self, line: str) -> None:
        question = self.consultation.question
        assert question
        answered = len(self.consultation.answers)
        try:
            given = self.state.answer(line)
        except InputError as error:
            hint = error.diagnostics[0].hint
            near = "" if "Did you mean" in hint else suggest(line.lstrip("/"), commands.COMMANDS)
            if near or not hint:
                expected = screens.expected(question, bool(self.state.checklist))
                raise _hinting(error, near or self.language.gettext("Give %(answer)s.", answer=expected)) from None
            raise
        if self.reader.interactive and line not in ("y", "n") and _words(echo := self._echo(given)) != _words(line):
            self.talk.print(Line((echo, "dim"), lead="  "))
        self.talk.print(screens.reused(self.consultation.answers, answered, given))

    def _echo(self, given: list[Answer]) -> str:
        """What a line was taken to mean: the answer, or the ticked lines of a checklist."""
        if len(given) == 1:
            return given[0].shown
        ticked = [(answer.question.label, cf) for answer in given for value, cf in answer.entries if value]
        return self.consultation.program.presenter.answer(ticked, any(answer.known for answer in given))


def _hinting(error: InputError, hint: str) -> InputError:
    first, *others = error.diagnostics
    return InputError.of([first._replace(hint=f"{first.hint}\n{hint}".strip()), *others])


def _words(text: str) -> list[str]:
    return [word for word in re.split(r'[\s,"()]+', fold(text)) if word not in ("", "cf")]
