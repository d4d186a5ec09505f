"""Semantic tokens. The Pygments lexer finds keywords and literals, and the analysis says what each name was read as."""

from bisect import bisect_left
from collections.abc import Container, Iterator
from itertools import accumulate

from pygments.token import Comment, Keyword, Name, Number, Operator, String

from expert.inputs.text import Occurrence, Reading, Use
from expert.lsp.positions import Positions
from expert.lsp.project import OpenFile
from expert.render.highlight import RulesLexer

INPUT, CONCLUSION, VALUE, VARIABLE = "variable", "function", "enumMember", "parameter"
_LEXICAL: tuple[tuple[Container[object], str], ...] = (
    (Comment, "comment"),
    (Keyword, "keyword"),
    (Operator.Word, "keyword"),
    (Name.Builtin, "keyword"),
    (Name.Function, "label"),
    (Name.Variable, VARIABLE),
    (Operator, "operator"),
    (Number, "number"),
    (String, "string"),
)
TOKEN_TYPES = list(dict.fromkeys([INPUT, CONCLUSION, VALUE, *(name for _, name in _LEXICAL)]))


def semantic_tokens(file: OpenFile, positions: Positions) -> list[int]:
    """The protocol's five numbers for each token, with its place relative to the token before."""
    data: list[int] = []
    line = character = 0
    text = file.source.text
    for start, end, kind in sorted(_tokens(file)):
        for piece in text[start:end].splitlines(keepends=True):  # a token may not span lines
            at = positions.position(text, start)
            across = at.character - (character if at.line == line else 0)
            data += at.line - line, across, positions.width(piece.rstrip("\r\n")), TOKEN_TYPES.index(kind), 0
            line, character, start = at.line, at.character, start + len(piece)
    return data


def _tokens(file: OpenFile) -> Iterator[tuple[int, int, str]]:
    """The names, and whatever they leave of the other tokens, as a name in braces splits its text."""
    names: list[tuple[int, int, str]] = []
    concluded = {each.attribute for each in file.rulebase.occurrences if each.role == Use.CONCLUDED}
    for each in sorted(file.occurrences(), key=lambda each: (each.span.start, each.span.end)):
        if not names or names[-1][1] <= each.span.start:
            names.append((each.span.start, each.span.end, _colour(each, each.attribute in concluded)))
    yield from names
    ends = list(accumulate((end for _, end, _ in names), max))
    for start, token, text in RulesLexer().get_tokens_unprocessed(file.source.text):
        kind, end = next((name for family, name in _LEXICAL if token in family), None), start + len(text)
        place = bisect_left(ends, start + 1)
        while kind and start < end:
            upto, resume, _ = names[place] if place < len(names) else (end, end, "")
            if start < min(upto, end):
                yield start, min(upto, end), kind
            start, place = resume, place + 1


def _colour(name: Occurrence, is_concluded: bool) -> str:
    if name.kind == Reading.ATTRIBUTE:
        return CONCLUSION if is_concluded else INPUT
    return {Reading.VARIABLE: VARIABLE, Reading.FUNCTION: "keyword"}.get(name.kind, VALUE)
