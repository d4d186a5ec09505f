"""A question's controls: from what was ticked and typed to an answer, and from an answer back to the controls."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Literal, NamedTuple, assert_never

from expert.api.consultation import Consultation
from expert.inputs.questions import Answer, Question
from expert.language.writing import quote
from expert.locales import translatable
from expert.locales.presenter import Entry
from expert.model.diagnostics import InputError
from expert.model.terms import Kind
from expert.values import Value
from expert.web.messages import Refusal
from expert.web.page.fields import Fields, first
from expert.web.page.words import words_of
from expert.web.site import Site

UNKNOWN = "unknown"
"""The answer "don't know". Among the boxes, a value of that name is in quotes."""


class Inputs(NamedTuple):
    """The inputs that a kind of question is answered with. `controls.html` draws each kind of field."""

    boxes: Literal["", "radio", "checkbox"]
    field: Literal["", "number", "date", "text", "lines"]


def _inputs(kind: Kind) -> Inputs:
    match kind:
        case Kind.YES_NO | Kind.ONE_OF:
            return Inputs("radio", "")
        case Kind.ANY_OF:
            return Inputs("checkbox", "")
        case Kind.VALUE:
            return Inputs("checkbox", "text")
        case Kind.NUMBER:
            return Inputs("", "number")
        case Kind.DATE:
            return Inputs("", "date")
        case Kind.TEXT | Kind.OTHER:
            return Inputs("", "text")
        case Kind.LIST:
            return Inputs("", "lines")
        case _:
            assert_never(kind)


class Box(NamedTuple):
    """A radio button or a tick box."""

    value: Value  # True and False for yes and no
    label: str
    picture: str = ""


class Control:
    """The inputs of one question, and what stands in them. Their names end in `place`, its position on the page.

    A certainty is held as the text that its radio button sends. In a form, a yes/no question is one tick box, and its
    certainty may be negative or `UNKNOWN`.
    """

    def __init__(
        self, site: Site, question: Question, place: int, earlier: Mapping[str, Answer], in_form: bool
    ) -> None:
        self.site, self.question, self.place, self.in_form = site, question, place, in_form
        self.key, self.kind = question.key, question.kind
        self.inputs = _inputs(self.kind)
        self.is_tick = in_form and self.kind == Kind.YES_NO
        self.several = self.is_tick or self.inputs.boxes == "checkbox"  # tick boxes, each with a certainty
        self.picture = site.pictures.address(question.value, question.attribute.name)
        self.boxes = self._boxes()  # by the text that each sends
        self.ticked: dict[str, str] = {}  # with their certainties
        self.typed, self.time, self.certainty = "", "", "1"
        self.problem: Refusal | None = None
        if self.key in earlier:
            self._show(earlier[self.key])

    def _boxes(self) -> dict[str, Box]:
        _ = words_of(self.site.presenter.language).gettext
        if self.is_tick:
            return {"yes": Box(True, self.question.label, self.picture)}
        if self.kind == Kind.YES_NO:
            return {"yes": Box(True, _("Yes")), "no": Box(False, _("No"))}
        options = self.question.options if self.inputs.boxes else ()
        boxes = {_sent(value): self._box(value) for value in options}
        if self.kind == Kind.ANY_OF:
            boxes.pop(_sent("none"), None)
            boxes[_sent("none")] = Box("none", _("none of these"))
        return boxes

    def _box(self, value: Value) -> Box:
        return Box(value, self.site.presenter.value(value), self.site.pictures.address(value))

    def _show(self, answer: Answer) -> None:
        """Set the inputs so that sending them untouched gives the same answer."""
        entries = answer.entries
        if self.is_tick:
            signed = [cf if value else -cf for value, cf in entries]
            self.ticked = {} if signed == [-1] else {"yes": _figure(signed[0]) if signed else UNKNOWN}
        elif not self.inputs.boxes and (texts := self._as_typed(entries)):
            self.typed, self.certainty = "\n".join(texts), _figure(entries[0][1])
        elif entries:
            self.ticked = {_sent(value): _figure(cf) for value, cf in entries}
            extra = {_sent(value): self._box(value) for value, _ in entries if _sent(value) not in self.boxes}
            self.boxes |= extra
            self.several |= len(entries) > 1 or not self.inputs.boxes
            self.certainty = "1" if self.several else _figure(entries[0][1])

    def _as_typed(self, entries: Sequence[Entry]) -> list[str]:
        """The lines of a text field that would give these entries. Those that no such field can hold become boxes."""
        values = [value for value, _ in entries]
        if len({cf for _, cf in entries}) != 1 or (len(values) > 1 and self.kind != Kind.LIST):
            return []
        if isinstance(values[0], datetime):
            return []
        texts = [self.site.presenter.retyped(value) for value in values]
        return texts if all(self._items(text) == [text] and "\n" not in text for text in texts) else []

    def _items(self, typed: str) -> list[str]:
        """A list has a name on each line, or commas between the names on its only line."""
        if self.kind not in (Kind.LIST, Kind.VALUE):
            return [typed.strip()] if typed.strip() else []
        items = typed.splitlines() if "\n" in typed else re.split(r"[,;](?![0-9])|(?<![0-9])[,;]", typed)
        return [item.strip() for item in items if item.strip()]

    def _read(self, fields: Fields) -> None:
        """Take over what the visitor has sent."""
        place, values = self.place, set(fields.get(f"value-{self.place}", ()))
        self.certainty = first(fields, f"sure-{place}") or "1"
        self.ticked = {
            sent: first(fields, f"sure-{place}-{k}") or self.certainty
            for k, sent in enumerate(self.boxes)
            if sent in values
        }
        self.typed = first(fields, f"typed-{place}").strip()
        self.time = first(fields, f"time-{place}")

    def answer(self, button: str, fields: Fields, consultation: Consultation) -> str:
        """The answer that was sent, in the form in which it is kept. If there is none, `problem` says why.

        The buttons "unknown" and "none" are answers themselves. With "rest", a line that was left unticked is unknown.
        """
        if button in (UNKNOWN, "none"):
            return button
        self._read(fields)
        if button == "rest" and self.is_tick and not self.ticked:
            return UNKNOWN
        try:
            return self._answer(consultation)
        except InputError as error:
            self.problem = self.site.refusal(error)
        except Refusal as refusal:
            self.problem = refusal
        return ""

    def _answer(self, consultation: Consultation) -> str:
        if self.is_tick:
            if self.ticked.get("yes") == UNKNOWN:
                return UNKNOWN
            cf = _certainty(self.ticked.get("yes", "-1"))
            return consultation.compose(self.question, chosen=[(cf >= 0, abs(cf))])
        chosen = [(self.boxes[sent].value, _certainty(cf)) for sent, cf in self.ticked.items()]
        text = f"{self.typed}T{self.time}" if self.time else self.typed
        typed = [(item, _certainty(self.certainty)) for item in self._items(text)]
        if chosen or typed:
            return consultation.compose(self.question, chosen=chosen, typed=typed)
        if self.question.required:
            raise Refusal(422, translatable("this question needs an answer"))
        if not self.in_form:
            presenter = self.site.presenter
            _, button = words_of(presenter.language).gettext, presenter.dont_know.capitalize()
            raise Refusal(422, _("give an answer, or choose “%(button)s”", button=button))
        return UNKNOWN

    def certainties(self, current: str) -> dict[str, str]:
        """The words to choose from, by the text that each sends. A certainty that came from a file is among them."""
        presenter = self.site.presenter
        choices = {_figure(cf): word for cf, word in self.site.certainties.items()}
        if current not in choices and current != UNKNOWN:
            cf = _certainty(current)
            choices[current] = f"{presenter.word(cf)} ({presenter.language.percent(abs(cf))})"
        if self.is_tick and not self.question.required:
            choices[UNKNOWN] = presenter.dont_know
        return choices


def _sent(value: Value) -> str:
    """What a box sends. Text is in quotes, so that no two values share it."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ascii(value) if isinstance(value, str) else quote(value)


def _figure(cf: float) -> str:
    return repr(float(cf)).removesuffix(".0")


def _certainty(sent: str) -> float:
    with suppress(ValueError):
        if -1 <= float(sent) <= 1:
            return float(sent)
    raise Refusal(400, "the form's certainty is not a number from -1 to 1")
