"""Parse a rulebase item by item, so that every mistake in it is reported at once."""

import re
from collections.abc import Container
from pathlib import Path
from typing import Any, NamedTuple

from expert.language import building, syntax
from expert.language.lalr import Parser, UnexpectedTokenError
from expert.language.lexer import Lexer
from expert.language.mistakes import diagnose, require_text
from expert.language.shortcut import plain_fact
from expert.language.spellings import STARTERS
from expert.language.syntax import BlockItem, Document, Expr, Item, Quoted
from expert.language.tokens import Token
from expert.model.diagnostics import Diagnostic, InputError, Source, Span

MOST_ERRORS = 20

_OPENERS = frozenset((*STARTERS.values(), "ROW", "RULE_LABEL", "$END"))
_NEXT_ITEM = rf"(?im)^[ \t]*(?=(?:{'|'.join(STARTERS)})\b(?![ \t]+IS\b)|P\()"


class Parsed(NamedTuple):
    """The items of a file that could be read, and the mistakes in the others."""

    document: Document
    errors: list[Diagnostic]


def _continues(opener: Token, read: list[Token], wanted: Container[str]) -> bool:
    """Whether a keyword that can begin an item belongs to the item being read.

    The LALR lookahead sets alone would allow that in too many places.
    """
    return opener.type in wanted and (not read or read[0].type in ("RULE", "RULE_LABEL", "DECISIONS"))


def _parse(lexer: Lexer, parser: Parser, token: Token | None, read: list[Token]) -> tuple[Any, Token | None]:
    """One item or expression that begins with `token`, and the token that begins the next item."""
    wanted, following = parser.wanted, None
    try:
        while token and (token.type not in _OPENERS or parser.start != "item" or _continues(token, read, wanted)):
            parser.feed(token)
            read.append(token)
            wanted = parser.wanted
            token = lexer.next(wanted)
        following, token = token, None
        return parser.feed(Token("$END", "", Span(lexer.source, lexer.at, lexer.at))), following
    except (UnexpectedTokenError, InputError) as error:
        place = Span(lexer.source, lexer.at, lexer.at)
        lexer.at = following.span.start if following else lexer.at  # the next item is not at fault
        raise (error if isinstance(error, InputError) else diagnose(read, token, wanted, place)) from None


def parse_expression(source: Source, start: int = 0, end: int | None = None) -> Expr:
    """A statement, condition or query that stands alone."""
    end = len(source.text) if end is None else end
    if plain := plain_fact(source, start, end):
        return plain
    require_text(source, start, end)
    lexer, parser = Lexer(source, start, end), Parser("expression")
    node: Expr = _parse(lexer, parser, lexer.next(parser.wanted), [])[0]
    return node


def is_term(source: Source) -> bool:
    """Whether an expression is a name, with or without arguments."""
    return syntax.is_term(parse_expression(source))


def parse_file(source: Source) -> Parsed:
    """Parse one file without following its INCLUDEs. A faulty item is left out, and parsing goes on at the next."""
    errors: list[Diagnostic] = []
    unmatched: list[Diagnostic] = []
    try:
        require_text(source, 0, len(source.text))
    except InputError as error:
        return Parsed(Document(source, ()), error.diagnostics)
    items = _nest(_items(source, errors), unmatched)
    return Parsed(Document(source, items), errors or unmatched)  # a faulty item may have held the missing END


def _items(source: Source, errors: list[Diagnostic], repair: bool = True) -> list[Item | Token]:
    """The items as they come: a block is still only its header, and an END is its token."""
    lexer, token = Lexer(source, 0, len(source.text)), None
    items: list[Item | Token] = []
    while len(errors) < MOST_ERRORS:
        begun = token.span.start if token else lexer.at
        read: list[Token] = []
        try:
            token = token or lexer.next(_OPENERS)
            if token is None:
                break
            begun = token.span.start
            lexer.begin(token)
            item, token = _parse(lexer, Parser("item"), token, read)
            items.append(item)
        except InputError as error:
            if read and read[0].type == "BLOCK":  # so that its items stay together
                header = building.header(read[:1])
                items.append(BlockItem(header.keyword, Quoted(str(header.span), header.span), (), header.span))
            lexer.resume(_next_item(source.text, begun, lexer.at))
            errors += [_with_repair(each, begun, lexer.at) if repair else each for each in error.diagnostics]
            token = None
    return items


def _with_repair(error: Diagnostic, start: int, end: int) -> Diagnostic:
    """An error in the item from `start` to `end`, with its line or all its lines rewritten if they can be."""
    from expert.language.repairs import repaired

    def parses(text: str) -> bool:
        errors: list[Diagnostic] = []
        _items(Source("", text), errors, repair=False)
        return not errors

    if error.fixes or not error.span:
        return error
    source = error.span.source
    line_end = source.text.find("\n", error.span.start, end)
    start = source.text.rfind("\n", 0, start) + 1
    spans = [Span(source, start, last) for last in (line_end, end) if last > start]
    return next(filter(None, (repaired(error, span, parses) for span in spans)), error)


def _next_item(text: str, begun: int, failed: int) -> int:
    """Where the first item after a faulty one begins."""
    line = text.rfind("\n", 0, failed) + 1
    found = re.compile(_NEXT_ITEM).search(text, line if line > begun and not text[line:failed].strip() else failed + 1)
    return found.end() if found else len(text)


def _nest(items: list[Item | Token], errors: list[Diagnostic]) -> tuple[Item, ...]:
    """Give each block the items up to its END."""
    outer: list[Item] = []
    inner: list[Item] = []
    block: BlockItem | None = None
    for item in [*items, None]:
        if item is not None and not isinstance(item, Token | BlockItem):
            (inner if block else outer).append(item)
            continue
        if block:
            outer.append(block._replace(items=tuple(inner), end=item.span if isinstance(item, Token) else None))
        if block and not isinstance(item, Token):
            hint = "Add a line that says END after its last item."
            hint = f"End it before the next {item.keyword}: blocks do not nest." if item else hint
            errors.append(Diagnostic(f"this {block.keyword} has no END", block.span, hint))
        elif not block and isinstance(item, Token):
            hint = "Remove it: only GROUP, TEST, NETWORK and DECISIONS need an END."
            errors.append(Diagnostic("this END closes nothing", item.span, hint))
        block, inner = item if isinstance(item, BlockItem) else None, []
    return tuple(outer)


def beside(path: Quoted) -> Path:
    """The file that a quoted name refers to, relative to the file it is written in."""
    if "\0" in path.text:
        raise InputError("this is not a file name", path.span)
    return Path(path.span.source.name).parent / path.text.replace("\\", "/")
