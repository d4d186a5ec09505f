"""Words that can be read in a second way: as a duration, a quotient, or a text with values in it."""

from functools import lru_cache

from expert.language.parser import parse_expression
from expert.language.syntax import Constant, Expr, Name, Operation, Quoted
from expert.model.diagnostics import InputError, Source, Span
from expert.model.lazy_regex import lazy
from expert.values import DURATION, Value, numeral

_PLACEHOLDER = lazy(r'\{([^{}"\\\n]+)\}')


def duration(node: Expr) -> Value | None:
    """The duration that a name such as `30 days` spells. It is one only where a date or a duration is meant."""
    try:
        return _duration(node.text) if isinstance(node, Name) and node.text[0] in "0123456789." else None
    except ArithmeticError:
        hint = "A month has no fixed length, so write whole months, or days."
        raise InputError(f"'{node.span.words}' is not a possible duration", node.span, hint) from None


_duration = lru_cache(maxsize=256)(DURATION.parse)


def quotient(node: Expr) -> Operation | None:
    """A name with slashes, such as `distance/hours`, as a division."""
    if not isinstance(node, Name) or "/" not in node.text or not all(map(str.strip, node.text.split("/"))):
        return None
    source, at, _ = node.span
    operands: list[Expr] = []
    for text in node.text.split("/"):
        span = Span(source, at, at + len(text)) if node.span.text == node.text else node.span
        number = numeral(text)
        operands.append(Name(text, span) if number is None else Constant(number, span, text))
        at += len(text) + 1
    return Operation(tuple(operands), ("/",) * (len(operands) - 1), node.span)


def template(node: Quoted) -> list[tuple[str, Expr | None]]:
    """The pieces of a text, each with its expression if it is one in braces, as in "Dear {first name}"."""
    pieces: list[tuple[str, Expr | None]] = []
    source, at, end = node.span
    for k, piece in enumerate(_PLACEHOLDER.split(node.text)):
        if k % 2 == 0:
            pieces.append((piece, None))
            continue
        start = source.text.find(f"{{{piece}}}", at, end) + 1
        at = start or at
        place = Span(source, start, start + len(piece)) if start else Span(Source(str(node.span), piece), 0, len(piece))
        pieces.append((f"{{{piece}}}", _placeholder(place)))
    return pieces


def _placeholder(place: Span) -> Expr | None:
    try:
        return parse_expression(*place)
    except InputError:
        if place.text.startswith("?"):
            raise
        return None
