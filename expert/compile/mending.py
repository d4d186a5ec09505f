"""Improve a suggested fix by parsing it again, so that one hint corrects every mistake on the line."""

from expert.compile.expressions import Names
from expert.compile.misreadings import find_misreadings
from expert.inputs.vocabulary import Vocabulary
from expert.language.mistakes import rewriting
from expert.language.parser import parse_file
from expert.model.diagnostics import Diagnostic, Source, Span

MOST_STEPS = 5


def mended(diagnostic: Diagnostic, item: Span | None, names: Names) -> Diagnostic:
    """A diagnostic whose first fix also mends what would be found next. `item` defaults to all that it replaces."""
    if not diagnostic.fixes or not diagnostic.hint.startswith("Write: "):
        return diagnostic
    first = diagnostic.fixes[0]
    item = item or first.span
    once = text = item.text[: first.span.start - item.start] + first.text + item.text[first.span.end - item.start :]
    for _ in range(MOST_STEPS):
        fault = _first_fault(text)
        if (
            not fault
            or not fault.fixes
            or not fault.span
            or names.survey.spell(fault.span.words) in names.survey.declared
        ):
            break
        (_, start, end), replacement = fault.fixes[0]
        text = text[:start] + replacement + text[end:]
    if text == once:
        return diagnostic
    whole = rewriting(diagnostic.message, item, text)
    others = [line for line in diagnostic.hint.split("\n") if line.startswith("  ") and not line.startswith("   ")]
    return diagnostic._replace(hint="\n".join([whole.hint, *others]), fixes=(*whole.fixes, *diagnostic.fixes[1:]))


def _first_fault(text: str) -> Diagnostic | None:
    """The first syntax error or misreading in an item that stands alone."""
    document, errors = parse_file(Source("", text))
    names = Names.of(Vocabulary())
    names.survey.read(document.items)
    names.types.infer(document.items)
    return next(iter(errors or find_misreadings([document], names).values()), None)
