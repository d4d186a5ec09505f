"""Parse answers as people type them: `yes 0.7`, `probably`, `clear CF 0.9`, `2`, `fever, cough`.

Each answer is stored in a canonical form, which is in English, names each value in full and gives each certainty as a
number. That form is read back with `typed` off. So editing the rulebase cannot turn a stored answer into a menu number
or into an abbreviation of another value, and changing its LANGUAGE cannot change a stored number.
"""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple, assert_never

from expert.inputs.menus import Menu, is_numbered
from expert.inputs.objects import read_value
from expert.inputs.questions import Question
from expert.inputs.statements import given
from expert.inputs.typed import (
    NOTHING_WORDS,
    UNKNOWN_WORDS,
    Phrases,
    Reading,
    split_certainty,
    unquoted,
    with_decimal_point,
)
from expert.inputs.vocabulary import Origin, Vocabulary, within
from expert.language.writing import in_quotes, quote
from expert.locales.numerals import typed_numeral
from expert.locales.presenter import Entry, Presenter
from expert.model.diagnostics import InputError, listing, suggest
from expert.model.names import fold
from expert.model.terms import TRUTHS, Given, Kind
from expert.values import ComputeError, SpellingError, Value, numeral, show

LONGEST_ANSWER = 10_000
NONE = "none"
"""The value of a term that has none of the values on its menu."""


class ParsedAnswer(NamedTuple):
    """An answer's canonical text, the statements that it gives, and its values with their certainties."""

    text: str
    givens: Sequence[Given] = ()
    entries: tuple[Entry, ...] = ()


UNKNOWN = ParsedAnswer("unknown")


def is_unknown(text: str, options: Sequence[Value] = ()) -> bool:
    """Whether a text says in English that something is not known. An option of the same name comes first."""
    return fold(text) in UNKNOWN_WORDS and not any(fold(text) == fold(show(option)) for option in options)


class AnswerReader:
    """Reads the answers of one case. What it cannot use raises InputError, in the rulebase's language."""

    def __init__(self, vocabulary: Vocabulary, presenter: Presenter) -> None:
        self.vocabulary, self.presenter, self.language = vocabulary, presenter, presenter.language
        self.phrases = Phrases(vocabulary, presenter)

    def read(self, question: Question, text: str, typed: bool = True) -> ParsedAnswer:
        """Parse a line that a person has typed or, with `typed` off, an answer in canonical form."""
        text = text.strip()
        self._check_length(text)
        if not typed and is_unknown(text):
            return self.reply(question, None)
        if not typed and text in question.options and not question.confirms:  # the usual kept answer needs no menu
            return self.reply(question, [(text, 1.0)])
        menu = self.menu(question, typed)
        if typed and self.phrases.is_unknown(text) and menu.named(text) is None:
            return self.reply(question, None)
        return self.reply(question, self._entries(question, menu, text, typed))

    def compose(self, question: Question, chosen: Iterable[Entry], typed: Iterable[Reading] = ()) -> ParsedAnswer:
        """The answer that some controls give: the choices, and texts that are each one value exactly as typed."""
        entries = list(chosen)
        for text, cf in typed:
            self._check_length(text := text.strip())
            entries.append((self._one_value(question, text), cf))
        if not entries and question.kind not in (Kind.LIST, Kind.ANY_OF):
            self._check_length("")
        checked = [(value, self.vocabulary.certainty(cf)) for value, cf in entries]
        return self.reply(question, checked or [(NONE, 1.0)] * (question.kind == Kind.ANY_OF))

    def ticks(self, questions: Sequence[Question], text: str) -> dict[str, str]:
        """A typed list such as `1, 3 0.6, cough maybe`, as the kept answer to each of a form's yes/no questions."""
        self._check_length(text := text.strip())
        menu = self.checklist(questions)
        is_line = menu.named(text) is not None
        if not is_line and self.phrases.is_unknown(text, despite_author=True):
            return {question.key: self.reply(question, None).text for question in questions}
        nothing = (self.phrases.is_nothing(text) or self.phrases.truth(text) == -1) and numeral(text) is None
        try:
            ticked = dict(
                self._tick(menu, part) for part in ([] if nothing and not is_line else menu.items(text, True))
            )
        except InputError as error:
            gettext, first = self.language.gettext, error.diagnostics[0]
            words = {"none": gettext("none"), "unknown": self.presenter.dont_know}
            hint = gettext("If nothing applies, answer: %(none)s. If you do not know: %(unknown)s", **words)
            raise InputError(first.message, hint=f"{first.hint}\n{hint}".strip()) from None
        certainties = {question: ticked.get(question.key, -1.0) for question in questions}
        return {
            q.key: self.reply(q, None if cf is None else [(cf >= 0, abs(cf))]).text for q, cf in certainties.items()
        }

    def _tick(self, menu: Menu, text: str) -> tuple[Value, float | None]:
        """One item of a checklist: its line, and its certainty or None for not knowing."""
        if menu.named(text) is None and (line := self.phrases.without_unknown(text)) and (chosen := menu.choose(line)):
            return chosen[0], None
        return menu.choose(text) or self._refuse(menu, text)

    def menu(self, question: Question, typed: bool = True) -> Menu:
        names = {
            option: (label, show(option))
            for option, label in zip(question.options, question.option_labels, strict=True)
        }
        return Menu(self.phrases, names, typed)

    def checklist(self, questions: Sequence[Question]) -> Menu:
        """The menu of a form's lines, whose values are their keys."""
        return Menu(self.phrases, {each.key: (each.label, each.subject, each.term) for each in questions}, True)

    def _check_length(self, text: str) -> None:
        gettext = self.language.gettext
        if not text:
            raise InputError(
                gettext("the answer is empty"),
                hint=gettext("If you do not know, answer: %(unknown)s", unknown=self.presenter.dont_know),
            )
        if len(text) > LONGEST_ANSWER:
            raise InputError(gettext("an answer may be %(count)s characters long at most", count=LONGEST_ANSWER))

    # From text to entries.

    def _entries(self, question: Question, menu: Menu, text: str, typed: bool) -> list[Entry]:
        match kind := question.kind:
            case Kind.YES_NO:
                return self._yes_or_no(question, menu, text)
            case Kind.TEXT:
                value, written = split_certainty(text)
                cf = self.phrases.readings(text)[0][1] if value and written else 1.0
                return [(unquoted(value) or value or text, cf)]
            case Kind.NUMBER | Kind.DATE | Kind.OTHER:
                return self._rivals(question, text, typed) or [self._quantity(question, text, typed)]
            case Kind.LIST:
                return self._individuals(menu, text, typed)
            case Kind.ONE_OF | Kind.ANY_OF | Kind.VALUE:
                return self._values(question, menu, text, typed)
        assert_never(kind)

    def _yes_or_no(self, question: Question, menu: Menu, text: str) -> list[Entry]:
        if not (question.confirms and self._names_value(menu, text)) and (found := self.phrases.yes_or_no(text)):
            return [(found[0] == "yes", found[1])]
        if question.confirms:
            return self._values(question, menu, text, menu.typed)
        gettext = self.language.gettext
        near = self._suggestion(text, [gettext("yes"), gettext("no"), *self.presenter.words])
        hint = near or gettext(
            "Answer yes, no or %(unknown)s. If unsure: probably, or yes 0.7", unknown=self.presenter.dont_know
        )
        raise InputError(gettext("'%(text)s' is not yes or no", text=text), hint=hint)

    def _names_value(self, menu: Menu, text: str) -> bool:
        """Whether an answer names a value, and is not a yes or a no.

        `1 probably` names the value 1, unless the menu is numbered.
        """
        is_number = any(numeral(value) is not None for value, _ in self.phrases.readings(text))
        return menu.spells(text) or (is_number and not is_numbered(menu.options))

    def _rivals(self, question: Question, text: str, typed: bool) -> list[Entry]:
        """Several values that are each less than certain, as in `220 CF 0.7, 131 CF 0.4`; else nothing."""
        parts = re.split(r";\s*|,\s+", text)
        with suppress(InputError):
            found = [self._quantity(question, part, typed) for part in parts] if len(parts) > 1 else []
            return found if all(cf < 1 for _, cf in found) else []
        return []

    def _quantity(self, question: Question, text: str, typed: bool) -> Entry:
        """A value of the question's type, with any certainty after it."""
        readings = self.phrases.readings(with_decimal_point(text))
        for value, cf in readings:
            if (found := self._parsed(question, value, typed)) is not None:
                return found, cf
        raise self._unreadable(question, readings[-1][0])

    def _parsed(self, question: Question, text: str, typed: bool = True) -> Value | None:
        if question.kind == Kind.OTHER and question.attribute.type:
            with suppress(SpellingError, ComputeError):
                return question.attribute.type.parse(text)
            return None
        if question.kind == Kind.NUMBER:
            written = typed_numeral(text, self.language) if typed else text
            number = None if written is None else numeral(written)
            if number is not None or not question.attribute.ordered:  # one that is only compared may take dates too
                return number
        try:
            return self.language.read_date(text)
        except SpellingError as error:
            if self.language.code.startswith("en"):
                raise InputError(str(error), hint=error.hint) from None
            return None

    def _unreadable(self, question: Question, text: str) -> InputError:
        gettext = self.language.gettext
        if question.kind == Kind.OTHER:
            return InputError(
                gettext("'%(text)s' is not a value such as %(example)s", text=text, example=question.example)
            )
        if question.kind == Kind.DATE:
            hint = gettext("Write it as year-month-day, such as 2026-03-25.")
            return InputError(gettext("'%(text)s' is not a date", text=text), hint=hint)
        message = gettext("%(term)s is a number, and '%(text)s' is not", term=question.subject, text=text)
        return InputError(message, hint=gettext("Write it in digits, with no unit."))

    def _one_value(self, question: Question, text: str) -> Value:
        if question.kind == Kind.TEXT:
            return text
        if question.kind in (Kind.NUMBER, Kind.DATE, Kind.OTHER):
            if (value := self._parsed(question, text)) is None:
                raise self._unreadable(question, text)
            return value
        found = self.menu(question).named(text)
        return self._name(text) if found is None else found

    def _name(self, text: str) -> Value:
        return text if (number := numeral(text)) is None else number

    def _individuals(self, menu: Menu, text: str, typed: bool) -> list[Entry]:
        """Names. One may end in a number, as `pot 0.5` does, so a certainty needs CF, % or a word."""
        phrases, gettext, entries = self.phrases, self.language.gettext, list[Entry]()
        if menu.named(text) is None and (fold(text) in (*NOTHING_WORDS, "n") or (typed and phrases.is_nothing(text))):
            return []
        for part in menu.items(text):
            if chosen := menu.choose(part, abbreviated=False):
                entries.append(chosen)
                continue
            name, cf = self._likeliest(part, numbers=False)
            if not name or fold(name) in (*TRUTHS, *NOTHING_WORDS, *UNKNOWN_WORDS) or fold(text) == "y":
                hint = gettext("List the names with commas between them, or answer: none")
                raise InputError(gettext("'%(text)s' is not a name", text=part), hint=hint)
            entries.append((unquoted(name) or self._name(name), cf))
        return entries

    def _values(self, question: Question, menu: Menu, text: str, typed: bool) -> list[Entry]:
        attribute, phrases = question.attribute, self.phrases
        if (option := menu.named(text)) is not None:
            return [(option, 1.0)]
        invites_yes = typed and len(menu.options) == 1 and not attribute.kind and not self._names_value(menu, text)
        if invites_yes and (found := phrases.yes_or_no(text)):
            return [(menu.options[0], found[1] if found[0] == "yes" else -found[1])]
        if not attribute.single and (phrases.is_nothing(text) if typed else fold(text) in NOTHING_WORDS):
            return [(NONE, 1.0)]
        parts = menu.items(text, spaced=attribute.kind == Kind.ANY_OF) or [text]
        return [menu.choose(part, bool(attribute.kind)) or self._other(question, menu, part) for part in parts]

    def _other(self, question: Question, menu: Menu, text: str) -> Entry:
        """A value that is not on the menu, which only an attribute with no declared type takes."""
        gettext, (value, cf) = self.language.gettext, self._likeliest(text, numbers=True)
        if (quoted := unquoted(value)) is not None:
            return quoted, cf
        if question.kind == Kind.ANY_OF and fold(value) in (NONE, fold(gettext("none"))):
            return NONE, cf
        if question.attribute.kind:
            return self._refuse(menu, value)
        if not value or (self.phrases.truth(value) is not None and numeral(value) is None):
            hint = gettext("For example: %(values)s", values=", ".join(menu.labels[:8])) * bool(menu.options)
            raise InputError(gettext("%(term)s needs a value, not yes or no", term=question.subject), hint=hint)
        if menu.typed and numeral(value) is None and (near := self._suggestion(value, menu.labels)):
            hint = gettext('To keep it as it is, put it in quotes: "%(text)s"', text=value)
            raise InputError(gettext("no rule knows '%(text)s'", text=value), hint=f"{near} {hint}")
        return self._name(value), cf

    def _refuse(self, menu: Menu, text: str) -> Entry:
        gettext = self.language.gettext
        listed = listing(menu.labels)
        hint = f"{self._suggestion(text, menu.labels)} {gettext('The choices are: %(values)s', values=listed)}"
        raise InputError(gettext("'%(text)s' is not one of the choices", text=text), hint=hint.strip())

    def _suggestion(self, text: str, choices: Iterable[str]) -> str:
        near = suggest(text, choices).partition("'")[2].removesuffix("'?")
        return near and self.language.gettext("Did you mean '%(text)s'?", text=near)

    def _likeliest(self, text: str, numbers: bool) -> Reading:
        """Split a text that is on no menu into a name and a certainty. The 1 in `organism 1` is part of the name."""
        literal, *others = self.phrases.readings(text)
        if self.phrases.is_name(text):
            return literal
        for name, cf in others:
            rest = text.removeprefix(name).strip()
            if rest not in ("0", "1") and (numbers or numeral(rest) is None or unquoted(name)):
                return name, cf
        return literal

    # From entries to statements and to the text that is kept.

    def reply(self, question: Question, entries: Sequence[Entry] | None) -> ParsedAnswer:
        """The answer that is made of some entries. None stands for not knowing."""
        if entries is None:
            if question.required:
                raise InputError(self.language.gettext("this question must be answered"))
            return UNKNOWN
        if question.kind == Kind.LIST:
            reply = self._listed(question, entries)
        elif question.kind == Kind.YES_NO and not question.confirms:
            value, cf = entries[0]
            givens = [Given(*question.statement, cf if value else 0.0 - cf)]
            reply = ParsedAnswer(_weighted("yes" if value else "no", cf), givens, ((bool(value), cf),))
        elif self.vocabulary.paths.are_plain_items(question.attribute, (value for value, _ in entries)):
            reply = self._plain_items(question, entries)
        else:
            reply = self._valued(question, entries)
        self._check_length(reply.text)
        return reply

    def _listed(self, question: Question, entries: Sequence[Entry]) -> ParsedAnswer:
        named = {self.vocabulary.spell(name) if isinstance(name, str) else name: cf for name, cf in entries}
        relation, row = question.statement
        place = row.index(None)
        givens = [Given(relation, (*row[:place], name, *row[place + 1 :]), cf) for name, cf in named.items()]
        return ParsedAnswer(
            self._written(named.items()), [g for g in givens if None not in g.row], tuple(named.items())
        )

    def _plain_items(self, question: Question, entries: Sequence[Entry]) -> ParsedAnswer:
        """A list such as `120, 89, 120`, whose members are items even when two are equal."""
        members = [entry for entry in entries if entry[0] != NONE]
        givens = read_value(self.vocabulary, question.attribute, question.args, members, origin=Origin.TYPED)
        kept = [each for each in givens if each.cf is not None]
        return ParsedAnswer(self._written(entries, plain=NONE), kept, tuple(entries))

    def _valued(self, question: Question, entries: Sequence[Entry]) -> ParsedAnswer:
        sole = question.options[0] if question.confirms else None
        chosen = dict(
            (sole, cf if v else 0.0 - cf) if sole is not None and type(v) is bool else (v, cf) for v, cf in entries
        )
        self._check_values(question, chosen)
        givens = [each for v, cf in chosen.items() for each in self._given(question, v, cf)]
        stored = [(each.row[-1], cf) for each, cf in zip(givens, chosen.values(), strict=True)]
        if question.kind == Kind.TEXT:
            return ParsedAnswer(_weighted(in_quotes(show(stored[0][0])), stored[0][1]), givens, tuple(stored))
        shown = tuple((cf >= 0, abs(cf)) if value == sole else (value, cf) for value, cf in stored)
        return ParsedAnswer(self._written(stored, plain=NONE), givens, shown)

    def _given(self, question: Question, value: Value, cf: float) -> list[Given]:
        """The statements that one value gives. Digits that were quoted or chosen from the menu stay text."""
        is_quoted = isinstance(value, str) and (value in question.options or numeral(value) is not None)
        origin = Origin.QUOTED if is_quoted else Origin.TYPED
        return given(self.vocabulary, question.attribute, question.args, value, cf, origin=origin)

    def _check_values(self, question: Question, chosen: dict[Value, float]) -> None:
        if len(chosen) < 2 and not question.range:
            return
        gettext, term, shown = self.language.gettext, question.subject, self.presenter.value
        certain = [value for value, cf in chosen.items() if cf == 1]
        if len(certain) > 1 and question.attribute.is_settled_by(certain):
            hint = gettext("Choose one, or give each a certainty below 1, such as: CF 0.5")
            raise InputError(gettext("only one value of %(term)s can be true", term=term), hint=hint)
        if not question.attribute.single and chosen.get(NONE, 0) > 0 and sum(cf > 0 for cf in chosen.values()) > 1:
            hint = gettext("Leave it out, or give it alone.")
            raise InputError(gettext("'none' cannot go with other values"), hint=hint)
        for value in chosen if question.range else ():
            assert question.range
            low, high = question.range
            if not isinstance(value, str) and not within(question.range, value):
                values = {"term": term, "low": shown(low), "high": shown(high), "value": shown(value)}
                raise InputError(gettext("%(term)s runs from %(low)s to %(high)s, so it cannot be %(value)s", **values))

    def _written(self, entries: Iterable[Entry], plain: str = "") -> str:
        """Values in canonical form, with quotes wherever they could be read as something else."""

        def written(value: Value) -> str:
            quoted = plain if value == plain != "" else quote(value)
            if not isinstance(value, str) or value == plain or quoted != value:
                return quoted
            reserved = fold(value) in (*UNKNOWN_WORDS, *NOTHING_WORDS) or self.phrases.truth(value) is not None
            words = value.split()
            doubtful = len(words) > 1 and (numeral(words[-1]) is not None or len(self.phrases.readings(value)) > 1)
            return in_quotes(value) if reserved or doubtful else value

        return ", ".join(_weighted(written(value), cf) for value, cf in entries) or NONE


def _weighted(text: str, cf: float) -> str:
    return text if cf == 1 else f"{text} CF {cf:.12g}"
