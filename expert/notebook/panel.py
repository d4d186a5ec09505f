"""A consultation as ipywidgets: the answers so far, the open question or form, and at the end the result."""

from collections.abc import Callable
from functools import partial

import ipywidgets as widgets  # type: ignore[import-untyped]
from IPython.display import display

from expert.api.consultation import Consultation
from expert.display.results import result_table
from expert.display.table import BAD, FAINT, STRONG, Styled
from expert.inputs.questions import Question
from expert.model.diagnostics import ExpertError
from expert.model.terms import Kind
from expert.values import Value

_MOST_BUTTONS = 12
_ROW = {"flex_flow": "row wrap", "align_items": "center"}


def _text(text: str, style: str = "") -> widgets.HTML:
    return widgets.HTML(Styled(text, style).html())


class _Control:
    """The widgets for one question, and the answer that they stand at."""

    def __init__(self, consultation: Consultation, question: Question) -> None:
        self.consultation, self.question = consultation, question
        presenter = consultation.program.presenter
        self.sureness = widgets.Dropdown(options=list(presenter.certainties().items()), layout={"width": "auto"})
        self.typed = widgets.Text()
        self.choices: list[tuple[str, Value]] = list(zip(question.option_labels, question.options, strict=True))
        if question.kind == Kind.YES_NO:
            self.choices = [(presenter.answer([(value, 1)]), value) for value in (True, False)]
        self.takes_text = question.kind not in (Kind.YES_NO, Kind.ONE_OF, Kind.ANY_OF)
        self.ticks: list[tuple[widgets.Checkbox, Value]] = []
        self.menu = widgets.Dropdown(options=self.choices, value=None)

    def checkbox(self, label: str, value: Value) -> widgets.Checkbox:
        box = widgets.Checkbox(description=label, indent=False, layout={"width": "auto"})
        self.ticks.append((box, value))
        return box

    def fields(self) -> list[widgets.Widget]:
        """The widgets of a question that one click cannot answer."""
        if self.question.kind == Kind.ANY_OF:
            return [self.checkbox(label, value) for label, value in self.choices]
        return [self.menu] * bool(self.choices) + [self.typed] * self.takes_text

    def answer(self, clicked: Value | None = None) -> str | None:
        """The answer as the consultation keeps it, or None if nothing is filled in."""
        values = [clicked, self.menu.value, *(value for box, value in self.ticks if box.value)]
        chosen = [(value, self.sureness.value) for value in values if value is not None]
        texts = self.typed.value.split(",") if self.question.kind == Kind.LIST else [self.typed.value]
        typed = [(text.strip(), self.sureness.value) for text in texts if text.strip()]
        return self.consultation.compose(self.question, chosen, typed) if chosen or typed else None


class ConsultationPanel:
    """`widget` is drawn again after each step."""

    def __init__(self, consultation: Consultation) -> None:
        self.consultation = consultation
        self.widget, self.remark = widgets.VBox(), widgets.HTML()
        self._draw()

    def show(self) -> None:
        display(self.widget)  # type: ignore[no-untyped-call]

    def _draw(self) -> None:
        consultation = self.consultation
        answers = (Styled(f"{each.question.text} {each.shown}", FAINT).html() for each in consultation.answers)
        if consultation.form:
            body = self._form()
        elif consultation.question:
            body = self._question(consultation.question)
        else:
            body = [
                widgets.HTML(f'<div class="jp-RenderedHTMLCommon">{result_table(consultation.result).html()}</div>')
            ]
        aids = [self._button("Why?", self._explain, redraw=False)] if consultation.question else []
        aids += [self._button("Back", consultation.undo)] if consultation.answers else []
        self.widget.children = [widgets.HTML("<br>".join(answers)), *body, widgets.HBox(aids), self.remark]

    def _question(self, question: Question) -> list[widgets.Widget]:
        control = _Control(self.consultation, question)

        def answer(clicked: Value | None = None) -> None:
            nothing = "none" if question.kind in (Kind.ANY_OF, Kind.LIST) else ""
            self.consultation.answer_form({question.key: control.answer(clicked) or nothing})

        if question.kind != Kind.ANY_OF and len(control.choices) <= _MOST_BUTTONS:
            row = [self._button(label, partial(answer, value)) for label, value in control.choices]
            row += [control.typed, self._button("OK", answer)] if control.takes_text else []
        else:
            row = [*control.fields(), self._button("OK", answer)]
        row += [] if question.required else [self._button("Don't know", partial(self.consultation.answer, None))]
        sureness = widgets.HBox([_text("How sure?"), control.sureness], layout=_ROW)
        return [_text(question.text, STRONG), sureness, widgets.HBox(row, layout=_ROW)]

    def _form(self) -> list[widgets.Widget]:
        form = self.consultation.form
        assert form
        controls, rows = [_Control(self.consultation, question) for question in form.questions], []
        for control in controls:
            label, plain = control.question.label, control.question.kind == Kind.YES_NO
            fields = [control.checkbox(label, True)] if plain else [_text(label), *control.fields()]
            rows.append(widgets.HBox([*fields, control.sureness], layout=_ROW))

        def answer() -> None:
            filled = {control.question.key: text for control in controls if (text := control.answer()) is not None}
            skipped = {each.key: None for each in form.questions if each.kind != Kind.YES_NO and not each.required}
            self.consultation.answer_form(skipped | filled)

        return [_text(form.title, STRONG), *rows, self._button("OK", answer)]

    def _explain(self) -> None:
        self.remark.value = self.consultation.why()._repr_html_()

    def _button(self, label: str, act: Callable[[], object], redraw: bool = True) -> widgets.Button:
        def clicked(_: object) -> None:
            self.remark.value = ""
            try:
                act()
                if redraw:
                    self._draw()
            except ExpertError as error:
                self.remark.value = "<br>".join(Styled(line, BAD).html() for line in str(error).splitlines())

        button = widgets.Button(description=label, layout={"width": "auto"})
        button.on_click(clicked)
        return button
