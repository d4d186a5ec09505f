"""A question, with what it asks for and its wording; and an answer to one."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from expert.language.writing import write_statement
from expert.locales.presenter import Entry, Presenter
from expert.model.presentation import Form
from expert.model.terms import Attribute, Given, Kind, Pattern, Relation, Statement
from expert.values import TEXT, Value

_GAP = "___"
_written = lru_cache(maxsize=1024)(write_statement)  # a page replays the same questions at every step


class Question(NamedTuple):
    """A request for a term's value, the truth of one statement, or the individuals that fill an open argument."""

    presenter: Presenter
    relation: Relation
    args: Pattern
    value: Value | None = None  # where an ASK is worded for this value alone
    options: tuple[Value, ...] = ()
    confirms: bool = False  # the rules know just one value of the term, so the question is whether it has that one

    def __repr__(self) -> str:
        return f"<Question {self.term}>"

    @property
    def attribute(self) -> Attribute:
        return self.relation.attribute

    @property
    def statement(self) -> Statement:
        return Statement(self.relation, (*self.args, self.value) if self.relation.valued else self.args)

    @property
    def term(self) -> str:
        """What is asked for, by its name in the rules."""
        return str(self.statement)

    @property
    def key(self) -> str:
        """What is asked for, as rule text: the name under which an answer is kept."""
        return _written(self.statement)

    @property
    def kind(self) -> Kind:
        if None in self.args:
            return Kind.LIST
        if not self.relation.valued or self.value is not None or self.confirms:
            return Kind.YES_NO
        return self.attribute.kind or _undeclared_kind(self.attribute)

    @property
    def range(self) -> tuple[Value, Value] | None:
        return self.attribute.range

    @property
    def example(self) -> str:
        """A value of the type that is asked for, as it may be typed; empty if the type is not known."""
        return self.attribute.type.example if self.attribute.type else ""

    @property
    def required(self) -> bool:
        """Whether "don't know" is refused."""
        return self.attribute.required

    @property
    def option_labels(self) -> list[str]:
        """The options as people read them."""
        return [self.presenter.value(option, self.attribute) for option in self.options]

    @property
    def form(self) -> Form | None:
        """The form that it is a line of."""
        return None if None in self.args else self.presenter.forms.get(self.attribute)

    @property
    def subject(self) -> str:
        """What is asked for, with labels, as a list of answers names it."""
        return self.presenter.statement(self._affirmed)

    @property
    def label(self) -> str:
        """Its line in a form: the label of what is asked for or, if that has none, the author's question."""
        named = str(self._affirmed.value if self.kind == Kind.YES_NO and self.relation.valued else self.attribute.name)
        return self.subject if self.presenter.label(named) != named else self._worded() or self.subject

    @property
    def text(self) -> str:
        """The question as its ASK words it, or else one made from its names."""
        return self._worded() or _capitalised(self._gap_wording() if self.kind == Kind.LIST else self._wording())

    @property
    def _affirmed(self) -> Statement:
        return Statement(self.relation, (*self.args, self.options[0])) if self.confirms else self.statement

    def _worded(self) -> str:
        wording = self.attribute.wording
        text, variables = wording.get(self.value) or wording.get(None) or ("", ())
        if not text:
            return ""
        values = {name.casefold(): arg for name, arg in zip(variables, self.args, strict=True)}
        if any(arg is None and f"{{{name}}}" in text.casefold() for name, arg in values.items()):
            return ""  # it is worded about one individual, and this question asks who they are
        shown = {name: self.presenter.value(arg) for name, arg in values.items()}
        return re.sub(r"\{(\?[^{}]+)\}", lambda found: shown.get(found[1].casefold(), found[0]), text)

    def _wording(self) -> str:
        presenter, gettext = self.presenter, self.presenter.language.gettext
        name, value = presenter.label(self.attribute.name).removeprefix("."), self._affirmed.value  # an item's field
        who = presenter.language.listing([presenter.value(arg) for arg in self.args]) if self.args else ""
        if name.endswith("?"):
            return f"{who}: {name}" if who else name
        if value is True:
            about = f"{who}: {name}" if len(self.args) == 1 else presenter.term(self.statement)
            return gettext("%(statement)s?", statement=about.rstrip("."))
        term = gettext("%(attribute)s of %(who)s", attribute=name, who=who) if who else name
        if value is not None:
            return gettext("Is %(term)s %(value)s?", term=term, value=presenter.value(value, self.attribute))
        if self.kind == Kind.ANY_OF:
            return gettext("Which of these apply for %(term)s?", term=term)
        return gettext("What is the %(term)s?", term=re.sub(r"(?i)^the ", "", term))

    def _gap_wording(self) -> str:
        presenter, gettext = self.presenter, self.presenter.language.gettext
        name = presenter.label(self.attribute.name)
        if len(self.args) > 1:
            args = tuple(_GAP if arg is None else arg for arg in self.args)
            gapped = presenter.statement(self._replace(args=args).statement)
            return gettext("Who or what goes in the gap: %(statement)s?", statement=gapped)
        if not self.relation.valued:
            return gettext('Who or what does "%(attribute)s" apply to?', attribute=name)
        if self.value is None:
            return gettext("Whose %(attribute)s do you know?", attribute=name)
        return gettext("Whose %(attribute)s is %(value)s?", attribute=name, value=presenter.value(self.value))


class Answer(NamedTuple):
    """`text` is the form that is kept: values in full and certainties as numbers, whatever was typed."""

    question: Question
    text: str
    givens: Sequence[Given]
    entries: tuple[Entry, ...]

    @property
    def known(self) -> bool:
        return self.text != "unknown"

    @property
    def form(self) -> Form | None:
        return self.question.form

    @property
    def shown(self) -> str:
        """As people read it, with labels and certainty words."""
        return self.question.presenter.answer(self.entries, self.known, self.question.attribute)


def _undeclared_kind(attribute: Attribute) -> Kind:
    """The kind of question for a term whose type is known only from the way the rules use it."""
    if attribute.type is None or (attribute.type is TEXT and attribute.options):
        return Kind.VALUE
    return Kind.of(attribute.type)


def _capitalised(text: str) -> str:
    """A first word with capitals of its own, such as pH, stays as it is."""
    return re.sub(
        r"^(\W*)(\w+)", lambda found: found[1] + (found[2].capitalize() if found[2].islower() else found[2]), text
    )
