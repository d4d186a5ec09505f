"""A fast path: build the syntax tree of a plain fact, such as `age(Ann) is 42 CF 0.9`, with one regular expression.

A file of such facts loads about three times as fast as through the parser, which reads all other text.
"""

from expert.language.syntax import Application, Constant, Equation, Expr, Name, WithCertainty
from expert.model.diagnostics import Source, Span
from expert.model.lazy_regex import lazy
from expert.values import numeral

_KEYWORD = lazy(
    r"(?ai)\b(?:if|then|and|or|unless|is|cf\w*|because|not|for|of|noisy|in|with|between|contains?|match(?:es)?|mb\w*)\b"
)
_NUMBER = r"(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?"
_NAME = r"[A-Za-z]\w*+(?: (?!is |CF )[A-Za-z]\w*+)*+"
_VALUE = rf"(?:{_NAME}|{_NUMBER})"


_FACT = lazy(rf"(?a)({_NAME})(?:\(({_VALUE}(?:, {_VALUE})*)\))?(?: is ({_VALUE}))?(?: CF ({_NUMBER}))?")


def plain_fact(source: Source, start: int, end: int) -> Expr | None:
    """The tree that the parser would build, or None if the text is not that plain."""
    found = _FACT.fullmatch(source.text, start, end)
    if not found or _KEYWORD.search(f"{found[1]} {found[2]} {found[3]}"):
        return None

    def operand(text: str, at: int) -> Expr:
        span, number = Span(source, at, at + len(text)), numeral(text) if text[0].isdigit() else None
        return Name(text, span) if number is None else Constant(number, span, text)

    name, listed, value, cf = found.groups()
    term = Name(name, Span(source, start, found.end(1)))
    tree: Expr = term
    if listed:
        args, at = [], found.start(2)
        for text in listed.split(", "):
            args.append(operand(text, at))
            at += len(text) + 2
        tree = Application(term, tuple(args), Span(source, start, found.end(2) + 1))
    if value:
        tree = Equation(tree, operand(value, found.start(3)), Span(source, start, found.end(3)))
    return WithCertainty(tree, operand(cf, found.start(4)), Span(source, start, end)) if cf else tree
