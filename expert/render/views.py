"""Results, explanations and diagnostics as lines for a console."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from heapq import nsmallest
from itertools import count, islice
from typing import TYPE_CHECKING

from expert.explain.figures import counted, figure
from expert.explain.headlines import Headline, all_certain, headlines
from expert.locales import PLAIN, Language
from expert.model.diagnostics import Diagnostic, printable
from expert.render.console import Line, Piece, cells, spaced

if TYPE_CHECKING:
    from expert.api.view import View
    from expert.explain.explanation import Explanation, ProofStep
    from expert.explain.findings import Contradiction, Finding
    from expert.explain.what_if import Difference
    from expert.inputs.questions import Question
    from expert.locales.presenter import Presenter

MOST_SHOWN = 20
"""How many entries of one list are shown, unless all are asked for."""
MOST_STEPS = 200
"""The same, for the steps of an explanation."""
MOST_PROOFS = 5
_MOST_BESIDE_GOALS = 10
_BAR = 10
_WIDEST_LABEL = 36


def heading(text: str, style: str = "bold") -> Line:
    return Line((text, style))


def bar(value: float, width: int = _BAR) -> list[Piece]:
    """A figure from -1 to 1. Only certainty fills the bar."""
    size = abs(value)
    filled = width if size >= 1 else min(width - 1, round(size * width))
    return [("█" * filled, "red" if value < 0 else "green"), ("░" * (width - filled), "dim")]


def aligned(labels: Sequence[str], widest: int = _WIDEST_LABEL) -> list[str]:
    """Labels padded to one width. A very long one sticks out, and is never cut."""
    sizes = [cells(printable(label)) for label in labels]
    width = max((size for size in sizes if size <= widest), default=0)
    return [label + " " * (width - size) for label, size in zip(labels, sizes, strict=True)]


def left_out(total: int, most: int | None, how: str, lead: str = "  ") -> Iterator[Line]:
    """A line that counts what a list leaves out, and says `how` to see it."""
    if most is not None and total > most:
        yield Line((f"... and {total - most:,} more" + (f" ({how})" if how else ""), "dim"), lead=lead)


def report(result: "View", most: int | None = MOST_SHOWN, how: str = "") -> Iterator[Line]:
    """What was printed and concluded, with contradictions and caveats. `how` says how to see what is left out."""
    output, language = result.output, result.case.engine.program.presenter.language
    found = result.conclusions
    return spaced(
        map(Line, output),
        conclusions(result, found, most, how) if found or not output else (),
        contradictions(result.contradictions, most, how, language),
        caveats(result.caveats, language),
    )


def conclusions(
    result: "View", found: "Sequence[Finding]", most: int | None = MOST_SHOWN, how: str = ""
) -> Iterator[Line]:
    """The goals, the other conclusions and the defaults in force, with their advice. Doubt adds bars and words."""
    language = result.case.engine.program.presenter.language
    gettext, goals = language.gettext, [each for each in found if each.goal]
    others = [each for each in found if not (each.goal or each.assumed)]
    fewer = min(most, _MOST_BESIDE_GOALS) if most and goals else most
    sections = [
        (gettext("Conclusions"), goals, most),
        (gettext("Also concluded") if goals else gettext("Concluded"), others, fewer),
        (gettext("Assumed"), [each for each in found if each.assumed and not each.goal], fewer),
    ]
    picks = [_fair_share(members, limit) for _, members, limit in sections]
    rows = _conclusion_rows(
        headlines(result.case, [each for pick in picks for each in pick]), all_certain(found), language
    )
    blocks = [
        [] if goals else [heading(gettext("No goal was reached.") if others else gettext("Nothing was concluded."))]
    ]
    for (title, members, limit), pick in zip(sections, picks, strict=True):
        lines = [line for row in islice(rows, len(pick)) for line in row]
        blocks.append([heading(title), *lines, *left_out(len(members), limit, how)] if members else [])
    return spaced(*blocks)


def _fair_share(found: "Sequence[Finding]", most: int | None) -> "Sequence[Finding]":
    """The best of each attribute in turn, so that one with many statements does not crowd out the rest."""
    if most is None or len(found) <= most:
        return found
    turns: dict[str, Iterator[int]] = defaultdict(count)
    places = nsmallest(most, ((next(turns[each.fact.attribute]), place) for place, each in enumerate(found)))
    return [found[place] for place in sorted(place for _, place in places)]


def _conclusion_rows(shown: Sequence[Headline], certain: bool, language: Language) -> Iterator[list[Line]]:
    """The lines of each conclusion, in columns."""
    plain = certain and all(each.probability is None for each in shown)
    figures = aligned(
        [language.number(figure(abs(each.cf) if each.probability is None else each.probability)) for each in shown]
    )
    for each, label, number in zip(shown, aligned([each.label for each in shown]), figures, strict=True):
        pieces: list[str | Piece] = [(label, "bold" if each.goal and each.cf > 0 else "")]
        if not plain:
            pieces += ["  ", *bar(each.cf if each.probability is None else each.probability), f"  {number}"]
        if remark := _remark(each, plain, language):
            pieces += ["  ", (remark, "dim")]
        yield [
            Line(*pieces, lead="  ", hang="    "),
            *(Line((advice, "cyan"), lead="    → ") for advice in each.advice),
        ]


def _remark(headline: Headline, plain: bool, language: Language) -> str:
    """What follows a conclusion's figure. Where that figure is not the statement's own CF, the CF is added."""
    cf = language.number(figure(headline.cf))
    if headline.probability is not None:
        return language.gettext("probability (CF %(cf)s)", cf=cf)
    if headline.assumed:
        return language.gettext("by default") if headline.goal or not plain else ""
    if plain:
        return ""
    if headline.denied and headline.cf > -1:
        return f"{headline.word} ({headline.subject}: CF {cf})"
    return headline.word


def contradictions(
    found: "Sequence[Contradiction]", most: int | None = MOST_SHOWN, how: str = "", language: Language = PLAIN
) -> Iterator[Line]:
    """The contradictions, with the rules behind each side. Outside English, a translated sentence comes first."""
    if found:
        yield heading(language.gettext("Contradictions"), "bold red")
        for each in found[:most]:
            yield Line(f"{each.shown}\n{each}" if language.locale else str(each), lead="  ", hang="    ")
        yield from left_out(len(found), most, how)


def caveats(found: Iterable[str], language: Language = PLAIN) -> Iterator[Line]:
    return (Line((language.gettext("Note") + ": ", "yellow"), text, hang="  ") for text in found)


def missing(questions: "Sequence[Question]", most: int | None = MOST_SHOWN, how: str = "") -> Iterator[Line]:
    """The unknown inputs that could still change the goals."""
    if questions:
        yield heading(questions[0].presenter.language.gettext("Unknown, and could change this"))
        yield Line(", ".join(question.subject for question in questions[:most]), lead="  ")
        yield from left_out(len(questions), most, how)


def explanation(tree: "Explanation", most: int | None = None, how: str = "") -> Iterator[Line]:
    """A proof, a why-not or a why."""
    outline = tree.outline()
    gaps: dict[ProofStep, str] = {}  # what puts the bars of sibling steps under one another
    for place, (branch, trunk, step) in enumerate(islice(outline, most)):
        if place and not branch:
            yield Line()
        if barred := [child for child in step.children if child.bar is not None]:
            labels = aligned([child.text for child in barred])
            gaps |= {child: label[len(child.text) :] for child, label in zip(barred, labels, strict=True)}
        drawn: list[str | Piece] = [": "] if step.bar is None else [gaps.get(step, "") + "  ", *bar(step.bar), "  "]
        detail = [*drawn, step.detail] if step.detail else []
        yield Line((step.text, _style(step, not branch)), *detail, lead=branch, hang=trunk + "  ")
        for note in step.notes:
            yield Line((note, "dim" if step.kind == "rule" else ""), lead=trunk, hang=trunk + "  ")
    if rest := sum(1 for _ in outline):
        yield Line((f"... and {counted(rest, 'more step')}" + (f" ({how})" if how else ""), "dim"))


def _style(step: "ProofStep", root: bool) -> str:
    if step.kind == "working":
        return "bold" * root
    if step.kind == "rule":
        return "cyan" if step.holds else "yellow"
    return "bold " * root + ("green" if step.holds else "red")


def difference(
    change: "Difference", presenter: "Presenter", most: int | None = MOST_SHOWN, how: str = ""
) -> Iterator[Line]:
    """What a what-if would do to the conclusions."""
    shifts, gettext = change.shifts[:most], presenter.language.gettext
    if not change:
        yield Line(gettext("No conclusion would change."))
    before = aligned(["-" if shift.before is None else figure(shift.before) for shift in shifts])
    after = aligned(["-" if shift.after is None else figure(shift.after) for shift in shifts])
    labels = aligned([presenter.statement(shift.subject) for shift in shifts])
    for shift, label, old, new in zip(shifts, labels, before, after, strict=True):
        colour = "green" if (shift.after or 0) > (shift.before or 0) else "red"
        word = (gettext("no longer concluded") if shift.after is None else presenter.word(shift.after), "dim")
        yield Line((label, "bold" * shift.goal), f"  {old} → ", (new, colour), "  ", word, lead="  ", hang="    ")
    yield from left_out(len(change.shifts), most, how)
    for label, texts in change.remarks:
        yield from (Line((f"{label}: ", "yellow"), text, lead="  ", hang="    ") for text in texts[:most])
        yield from left_out(len(texts), most, how)


def diagnostics(found: Iterable[Diagnostic], label: str = "", style: str = "yellow") -> Iterator[Line]:
    """Each diagnostic with its place, its line, a caret and its hint. A `label` is a word such as "warning"."""
    for each in found:
        message, span, hint = each.message, each.span, each.hint
        yield Line((f"{span}: " if span else "", "bold"), (f"{label}: " if label else "", style), message, hang="  ")
        if span:
            text, carets = span.excerpt()
            yield Line(lead=f"    {text}")  # a lead is never wrapped, so the carets stay in place
            yield Line((carets.strip(), style), lead="    " + carets.rstrip("^"))
        if hint:
            yield Line((hint, "cyan"), lead="  ")
