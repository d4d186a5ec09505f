"""Completion. It reads the line up to the cursor, since a rule that is half typed does not parse."""

import re
from collections import Counter
from collections.abc import Iterator

from lsprotocol.types import CompletionItem, TextEdit
from lsprotocol.types import CompletionItemKind as ItemKind
from pygments.token import Comment, Name, Number, String, Whitespace

from expert.language import spellings
from expert.language.writing import quote
from expert.lsp.hover import type_in_words
from expert.lsp.positions import Positions
from expert.lsp.project import OpenFile
from expert.model.diagnostics import Span
from expert.model.names import fold
from expert.model.terms import Attribute
from expert.render.highlight import RulesLexer
from expert.values import BUILTINS

_CONNECTIVES = ("AND", "OR", "THEN", "UNLESS", "CF", "BECAUSE")
_BEFORE_VALUE = re.compile(
    r"(?i)(?:\([^()]*\))?\s*(?:\bis(?:\s+not)?|!?=|(?:\bis\s+(?:not\s+)?one\s+of|\b(?:not\s+)?in)\s*\([^()]*)\s*$"
)
_Offer = tuple[str, ItemKind, str]  # the text, its kind, and a remark


def completions(file: OpenFile, offset: int, positions: Positions) -> list[CompletionItem]:
    """The values of the attribute before an IS, or else the names. Each replaces all the words typed of it so far."""
    line = file.source.text[file.source.text.rfind("\n", 0, offset) + 1 : offset]
    tokens = [each for each in RulesLexer().get_tokens_unprocessed(line) if each[2].strip()]
    start, kind, text = tokens[-1] if tokens else (0, Whitespace, "")
    touching = start + len(text) == len(line)
    if kind is Comment.Single or (kind is String and touching) or line.count('"') % 2:
        return []
    typing = kind is Name or (touching and (text[-1:].isalnum() or text == "?") and kind is not Number)
    before, typed = (line[:start], line[start:]) if typing else (line, "")
    typed_span = Span(file.source, offset - len(typed), offset)
    word_span = Span(file.source, offset - len(typed.rpartition(" ")[2]), offset)
    offers = [(offer, typed_span) for offer in _names(file, before, typed)]
    offers += [((word, ItemKind.Keyword, ""), word_span) for word in _keywords(before, typed)]
    return [
        CompletionItem(
            label,
            kind=item_kind,
            detail=detail or None,
            sort_text=f"{rank:06}",
            text_edit=TextEdit(positions.range(span), label),
        )
        for rank, ((label, item_kind, detail), span) in enumerate(offers)
    ]


def _keywords(before: str, typed: str) -> tuple[str, ...]:
    if " " in typed or (not typed and re.search(r'[\d")%]\s+$', before)):  # a name or a value is complete
        return ("IS", *_CONNECTIVES)
    if not before.strip():
        return tuple(dict.fromkeys([*spellings.STARTERS, *_CONNECTIVES]))
    return () if _BEFORE_VALUE.search(before) else ("NOT", *BUILTINS, *spellings.AGGREGATES)


def _names(file: OpenFile, before: str, typed: str) -> Iterator[_Offer]:
    """The names to offer. The half-typed name is left out, unless it also stands elsewhere in the rulebase."""
    attributes = file.rulebase.program.vocabulary.attributes.values()
    counts = Counter(fold(each.name) for each in file.rulebase.occurrences)
    half_typed = fold(typed) if counts[fold(typed)] <= 1 else None
    if typed.startswith("?"):
        yield from ((name, ItemKind.Variable, "") for name in dict.fromkeys(re.findall(r"\?\w+", before)))
        return
    link = _BEFORE_VALUE.search(before)
    subject = link and _ending(before[: link.start()], list(attributes))
    values = [each for each in subject.options if isinstance(each, str)] if subject else []
    yield from (
        (quote(each), ItemKind.EnumMember, subject.name) for each in values if subject and fold(each) != half_typed
    )
    for attribute in attributes if not values else ():
        if fold(attribute.name) != half_typed and counts[fold(attribute.name)]:
            kind = ItemKind.Function if attribute.main.concluded else ItemKind.Variable
            yield quote(attribute.name), kind, type_in_words(attribute)


def _ending(text: str, attributes: list[Attribute]) -> Attribute | None:
    """The attribute with the longest name that ends a text."""
    words = " " + fold(re.sub('[(,"]', " ", text))
    return max(
        (each for each in attributes if words.endswith(f" {fold(each.name)}")),
        key=lambda each: len(each.name),
        default=None,
    )
