"""The state of a consultation at the prompt: its rulebase, its answers, and the changes that can be undone."""

from typing import NamedTuple

from expert.api.consultation import Consultation
from expert.api.rulebase import Rulebase
from expert.api.saved import Saved
from expert.files import read_source
from expert.inputs.questions import Answer, Question
from expert.model.diagnostics import InputError
from expert.model.terms import Kind
from expert.program.files import Files


class _Snapshot(NamedTuple):
    """How things stood before one change. An answer goes on in the same consultation, so its length is kept."""

    change: str
    saved: Saved
    consultation: Consultation
    answered: int


class ReplState:
    """The consultation, what would be saved of it, and the history for `undo`.

    A change that fails or is interrupted leaves all three as they were.
    """

    def __init__(self, rulebase: Rulebase, saved: Saved, limit: int) -> None:
        self.rulebase, self.limit = saved.narrowed(rulebase), limit
        self.consultation = saved.resume(self.rulebase, limit=limit)
        self.saved = saved.updated(self.consultation)
        self._foreign = self.consultation.foreign  # kept out of the file, but a `reload` may bring their questions back
        self._history: list[_Snapshot] = []

    @property
    def checklist(self) -> list[Question]:
        """The yes/no lines of the current form, if the current question is one of several such."""
        form = self.consultation.form
        lines = [line for line in form.questions if line.kind == Kind.YES_NO] if form else []
        return lines if len(lines) > 1 and self.consultation.question in lines else []

    def _now(self, change: str) -> _Snapshot:
        return _Snapshot(change, self.saved, self.consultation, len(self.consultation.answers))

    def _adopt(self, saved: Saved, consultation: Consultation) -> None:
        self.saved, self.consultation = saved.updated(consultation), consultation

    def answer(self, text: str) -> list[Answer]:
        """Answer the current question or checklist. Returns the answers that the text gave."""
        consultation, before, lines = self.consultation, self._now(""), self.checklist
        asked = {*lines, consultation.question}
        if lines:
            consultation.answer_form(consultation.reader.ticks(lines, text))
        else:
            consultation.answer(text)
        given = [answer for answer in consultation.answers[before.answered :] if answer.question in asked]
        self._history.append(before._replace(change=_described(given)))
        self._adopt(self.saved, consultation)
        return given

    def change(self, answer: Answer, text: str | None) -> None:
        changed = self.consultation.changed(answer.question.key, text)
        self._history.append(self._now(f"the change to {answer.question.term}"))
        self._adopt(self.saved, changed)

    def revise(self, change: str, saved: Saved) -> None:
        """Start again on other facts or settings. The answers are used as their questions come up."""
        consultation = saved.resume(self.rulebase, limit=self.limit)
        self._history.append(self._now(change))
        self._adopt(saved, consultation)

    def undo(self) -> str:
        """Take back the last change, and say what it was."""
        if self._history:
            change, saved, consultation, count = self._history.pop()
            consultation.rewind(count)
            self._adopt(saved, consultation)
            return change
        answers = list(self.consultation.answers)
        if not self.consultation.undo():
            raise InputError("there is nothing to undo")
        self._adopt(self.saved, self.consultation)
        return _described(answers[len(self.consultation.answers) :])

    def reload(self) -> Saved:
        """Read the rulebase again. Returns the answers that were carried over, whether or not they still apply."""
        encoding = self.rulebase.files.encoding
        rulebase = Rulebase(Files(read_source(self.rulebase.name, encoding), encoding), self.saved.without)
        carried = self.saved._replace(answers={**self._foreign, **self.saved.answers})
        consultation = carried.resume(rulebase, limit=self.limit)
        self.rulebase, self._history, self._foreign = rulebase, [], consultation.foreign
        self._adopt(self.saved, consultation)
        return carried


def _described(answers: list[Answer]) -> str:
    first = answers[0]
    if first.form and answers[1:]:
        return first.question.presenter.language.gettext("the answers to: %(form)s", form=first.form.title)
    return f"{first.question.subject}: {first.shown}"
