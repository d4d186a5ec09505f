"""Find lines that may have been misread, where only the facts of a case can tell.

`age is over 65` is a valid test for the word "over 65". It is evidently a mistake once a case gives `age` a number. For
each such line, this records in the vocabulary which input would expose the mistake, and the error to raise then.
"""

import re
from collections.abc import Iterator

from expert.compile.expressions import Names
from expert.compile.sites import NameSite, Sites
from expert.compile.survey import CLOCKS
from expert.compile.types import MEASURES
from expert.language import syntax
from expert.language.misreadings import Place, is_about_a_number, misreading
from expert.language.mistakes import rewriting
from expert.language.printer import write
from expert.language.syntax import Application, Name
from expert.language.words import quotient
from expert.language.writing import in_quotes
from expert.model.diagnostics import Diagnostic
from expert.model.names import fold
from expert.values import BUILTINS, DATE, NUMBER, TEXT

NOUNS = frozenset(
    ("length", "floor", "trim", "upper", "lower", "year", "month", "day", "weekday", "hour", "years", "months", "days")
)
"""The built-in functions whose names, in small letters, are as likely to be attributes."""

_Doubt = tuple[tuple[str, object], Diagnostic]


def note_doubts(sites: Sites, names: Names) -> None:
    survey = names.survey
    for site in sites.found:
        name = survey.name(site.node)
        if name and name not in sites.meant and name not in survey.stated:
            for key, diagnostic in _doubts(site, sites, names):
                names.vocabulary.misread.setdefault(key, diagnostic)


def _doubts(site: NameSite, sites: Sites, names: Names) -> Iterator[_Doubt]:
    node, place, _, around, _ = site
    survey = names.survey
    if isinstance(node, Application):
        yield from _lost_arguments(node, names)
    elif not isinstance(node, Name):
        return
    elif place in Place.VALUE | Place.ARGUMENT and (parts := quotient(node)) and not _divides(site, names):
        for part in {survey.name(part) for part in parts.operands} - survey.valued:
            message = f"{part} is given a number, but this rule reads '{node.text}' as one name"
            yield (part, NUMBER), rewriting(message, node.span, write(parts), in_quotes(node.text))
    elif (
        "-" in node.text
        and (place in Place.OPERAND or isinstance(around, syntax.Comparison))
        and node.text[0].isalpha()
    ):
        for half in {survey.spell(half) for half in node.text.split("-") if half} - survey.valued:
            message = f"{half} is given a number, but this rule reads '{node.text}' as one name"
            yield (half, NUMBER), rewriting(message, node.span, node.text.replace("-", " - "), in_quotes(node.text))
    elif place is Place.TESTED and isinstance(around, syntax.Equation | syntax.Comparison):
        subject = survey.name(syntax.children(around)[0])
        has_numbers = "" in sites.values.get(subject, ()) or subject in survey.computed
        if not has_numbers and is_about_a_number(node.text):
            yield (subject, NUMBER), _comparison(subject, f"tests it for the word '{node.text}'", node)
    elif place is Place.CONDITION and " isn't " in node.text:
        subject, _, value = node.text.partition(" isn't ")
        message = f"{subject} is given a value, but this rule reads '{node.text}' as one name"
        yield (survey.spell(subject), TEXT), rewriting(message, node.span, f"{subject} IS NOT {value}")
    elif place is Place.CONDITION and (" than " in node.text or any(map(str.isdigit, node.text))):
        words = node.text.split(" ")[:12]
        for k in range(1, len(words) - 1):
            subject = survey.spell(" ".join(words[:k]))
            if subject not in survey.valued and is_about_a_number(" ".join(words[k:])):
                yield (subject, NUMBER), _comparison(subject, f"reads '{node.text}' as one name", node)
    elif place in Place.OPERAND and node.text.upper() in CLOCKS and not names.types.is_clock(survey.name(node)):
        for other in filter(None, map(survey.name, syntax.children(around or node))):
            message = f"{other} is given a date, but this rule reads '{node.text}' as a number"
            yield (other, DATE), rewriting(message, node.span, node.text.upper())


def _divides(site: NameSite, names: Names) -> bool:
    around = site.around
    subject = names.survey.name(around.subject) if isinstance(around, syntax.Equation) else ""
    return isinstance(around, syntax.Comparison) or names.survey.divides(site.node, subject)


def _comparison(subject: str, reading: str, node: Name) -> Diagnostic:
    numbers = re.findall(r"\d+(?:\.\d+)?", node.text.removeprefix(subject))
    found = misreading(node.text, Place.TESTED)
    test = (
        found.rewritten
        if found
        else f"BETWEEN {' AND '.join(numbers)}"
        if len(numbers) == 2
        else f"> {''.join(numbers[:1])}"
    )
    hint = f"Make the rule compare it, for example: {subject} {test}"
    return Diagnostic(f"{subject} is given a number, but the rulebase {reading}", node.span, hint)


def _lost_arguments(node: Application, names: Names) -> Iterator[_Doubt]:
    """Record `length(name)` and the like, where `name` is read as an individual.

    If a case gives `name` a value, the author meant a function call.
    """
    written = node.name.text
    looks_called = written.lower() in (*NOUNS, "count", "size") or (written.isupper() and not node.span.text.isupper())
    if not looks_called or names.types.builtin(node) or fold(written) in (*names.survey.functions, *MEASURES):
        return
    for name in (names.survey.name(arg) for arg in node.args if isinstance(arg, Name)):
        message = f"{name} is given a value, but {node.span.words} calls no function, and is an input of its own"
        found = Diagnostic(message, node.name.span, f"The functions are {', '.join(BUILTINS)}.")
        found = rewriting(message, node.name.span, written.upper()) if written.upper() in BUILTINS else found
        if name not in names.survey.valued:
            yield from (((name, kind), found) for kind in (NUMBER, TEXT, DATE))
