"""Questions, answers and rules as lines for a console."""

from collections.abc import Iterator, Sequence
from typing import assert_never

from expert.api.consultation import Consultation
from expert.explain.figures import figure
from expert.explain.wording import show_rule
from expert.inputs.menus import is_numbered
from expert.inputs.questions import Answer, Question
from expert.locales import Language
from expert.model.diagnostics import printable
from expert.model.rules import Rule
from expert.model.terms import Kind
from expert.render.console import Line, Piece, cells, spaced
from expert.render.views import MOST_SHOWN, aligned, heading, left_out
from expert.values import Value

LONGEST_MENU = 60
_INDENT = "   "


def note(text: str) -> Line:
    return Line((text, "dim"))


def verbatim(text: str) -> Line:
    """A line to be copied, and so never wrapped."""
    return Line(lead=printable(text))


def unfinished(language: Language) -> Line:
    return note(language.gettext("The questions are not over, so this may change."))


def expected(asked: Question, checklist: bool = False) -> str:
    """What kind of answer a question takes, or the checklist that it is part of."""
    presenter, gettext = asked.presenter, asked.presenter.language.gettext
    text = gettext("numbers, each with a certainty if unsure (1, 2 0.7), or none") if checklist else _answer_to(asked)
    return text if asked.required else gettext("%(answer)s; or %(unknown)s", answer=text, unknown=presenter.dont_know)


def _answer_to(asked: Question) -> str:
    presenter, gettext = asked.presenter, asked.presenter.language.gettext
    match kind := asked.kind:
        case Kind.YES_NO if presenter.presentation.certainties:
            return ", ".join([gettext("yes"), gettext("no"), *presenter.certainties()])
        case Kind.YES_NO:
            return gettext("yes or no; if unsure, probably, maybe not, yes 0.7")
        case Kind.ONE_OF:
            return gettext("one of these; if unsure, add a certainty such as 0.7")
        case Kind.ANY_OF:
            return gettext("any of these with commas between them")
        case Kind.VALUE:
            return gettext("a value, or several with commas between them")
        case Kind.NUMBER if asked.range:
            low, high = map(presenter.value, asked.range)
            return gettext("a number from %(low)s to %(high)s", low=low, high=high)
        case Kind.NUMBER:
            return gettext("a number")
        case Kind.DATE:
            return gettext("a date as year-month-day, such as 2026-03-25")
        case Kind.OTHER:
            return gettext("a value such as %(example)s", example=asked.example)
        case Kind.TEXT:
            return gettext("any text")
        case Kind.LIST:
            return gettext("names with commas between them, or none")
    assert_never(kind)


def question(consultation: Consultation, checklist: Sequence[Question], width: int) -> Iterator[Line]:
    """The current question and its menu, or its form's checklist. A heading names the individual when that changes."""
    asked, earlier = consultation.question, consultation.answers
    assert asked
    about, number = _about(asked), f"{len(earlier) + 1}. "
    if about and asked.kind != Kind.LIST and not (earlier and _about(earlier[-1].question) == about):
        yield Line(("── ", "dim"), (about, "bold magenta"), (" ──", "dim"))
    title = asked.form.title if checklist and asked.form else asked.text
    yield Line((number, "dim"), (title, "bold"), hang=" " * len(number))
    if checklist:
        yield from _menu([line.label for line in checklist], range(1, len(checklist) + 1), width)
        if asked.presenter.presentation.certainties:
            gettext, words = asked.presenter.language.gettext, ", ".join(asked.presenter.certainties())
            yield Line((gettext("After a number, say how sure: %(words)s", words=words), "dim"), lead=_INDENT)
    elif asked.kind in (Kind.DATE, Kind.OTHER):
        yield Line((expected(asked), "dim"), lead=_INDENT)
    elif asked.kind != Kind.YES_NO:
        labels = asked.option_labels[:LONGEST_MENU]
        yield from _menu(labels, _numbers(asked.options[:LONGEST_MENU], labels, asked), width)
        how = asked.presenter.language.gettext("type the first letters")
        yield from left_out(len(asked.options), LONGEST_MENU, how, _INDENT)


def _about(asked: Question) -> str:
    return ", ".join(asked.presenter.value(arg) for arg in asked.args if arg is not None)


def _numbers(options: Sequence[Value], labels: Sequence[str], asked: Question) -> Sequence[object]:
    """What to type for each option: its place in the menu or, if it is a number with a label, that number."""
    if is_numbered(asked.options):
        return range(1, len(options) + 1)
    plain = map(asked.presenter.value, options)
    return ["" if label == text else text for label, text in zip(labels, plain, strict=True)]


def _menu(names: Sequence[str], keys: Sequence[object], width: int) -> Iterator[Line]:
    """On one row if they fit; or else in columns, read downwards."""
    numbers = [f"{key} ".lstrip() for key in keys]
    rows = 1
    if cells(_INDENT + _INDENT.join(names) + "".join(numbers)) >= width:
        names, numbers = aligned(names, width), [number.rjust(max(map(len, numbers))) for number in numbers]
        across = max(1, (width - 1) // (cells(_INDENT + numbers[-1]) + max(map(cells, names))))
        rows = len(names) if len(names) < 9 else -(-len(names) // across)
    for row in range(rows if names else 0):
        pieces: list[str | Piece] = []
        for number, name in zip(numbers[row::rows], names[row::rows], strict=True):
            pieces += [_INDENT * bool(pieces), (number, "cyan"), name]
        yield Line(*pieces, lead=_INDENT, hang=_INDENT * 2)


def answers(consultation: Consultation) -> Iterator[Line]:
    given = consultation.answers
    labels = [f"{k:>{len(str(len(given)))}}. {answer.question.subject}" for k, answer in enumerate(given, 1)]
    return _table(consultation.reader.language.gettext("Answers"), labels, [answer.shown for answer in given])


def reused(answers: Sequence[Answer], start: int, typed: Sequence[Answer]) -> Iterator[Line]:
    """The held answers that have been used since `start`, in place of their questions. A form's are not repeated."""
    found = [
        (number, answer)
        for number, answer in enumerate(answers[start:], start + 1)
        if answer not in typed and not (answer.form and answer.form == typed[0].form)
    ]
    for number, answer in found[:MOST_SHOWN]:
        gettext = answer.question.presenter.language.gettext
        yield note(
            f"{number}. " + gettext("%(answer)s, as before", answer=f"{answer.question.subject}: {answer.shown}")
        )
    yield from left_out(len(found), MOST_SHOWN, "`facts` lists them", lead="")


def facts(consultation: Consultation, most: int | None) -> Iterator[Line]:
    """The answers, those that are held, and what else was given."""
    presenter, gettext = consultation.program.presenter, consultation.reader.language.gettext
    held = [answer for key in consultation.held if (answer := consultation.held_answer(key))]
    answered = {(g.relation.attribute, g.row) for answer in consultation.answers for g in answer.givens}
    others = [
        fact
        for fact in consultation.result.facts
        if fact.given and (fact.statement.attribute, fact.statement.row) not in answered
    ]
    certainties = [f"CF {figure(fact.cf)}" * (fact.cf != 1) for fact in others[:most]]
    return spaced(
        answers(consultation),
        _table(
            gettext("Kept in case their questions come up"),
            [each.question.subject for each in held],
            [each.shown for each in held],
        ),
        [
            *_table(gettext("Facts"), [presenter.statement(f.statement) for f in others[:most]], certainties),
            *left_out(len(others), most, "facts all"),
        ],
    )


def _table(title: str, labels: Sequence[str], texts: Sequence[str]) -> Iterator[Line]:
    if labels:
        yield heading(title)
    for label, text in zip(aligned(labels), texts, strict=True):
        yield Line(label, "  ", (text, "green"), lead="  ", hang="      ")


def rules(found: Sequence[Rule], most: int | None) -> Iterator[Line]:
    for rule in found[:most]:
        group = f" (group {rule.group.name})" if rule.group else ""
        yield Line((f"{'meta-rule' if rule.meta else 'rule'} {rule.name}", "cyan"), (group, "dim"))
        yield Line(show_rule(rule), lead="  ", hang="    ")
        if rule.because:
            yield Line((f"because: {rule.because}", "dim"), lead="  ", hang="    ")
    yield from left_out(len(found), most, "rules all, or rules NAME", "")
