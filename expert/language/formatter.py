"""A whole file in the printer's style, with its comments and its blank lines."""

import re
from bisect import bisect
from collections.abc import Sequence

from expert.language import syntax
from expert.language.parser import parse_file
from expert.language.printer import INDENT, WIDTH, item_lines, write_header
from expert.language.syntax import BlockItem, Document, Item
from expert.model.diagnostics import InputError, Source
from expert.model.lazy_regex import lazy

_QUOTED_OR_COMMENT = lazy(r""""(?:[^"\\\n]|\\.)*"|(?<!\w)'[^'\n]*'(?!\w)|\u201c[^\u201d"\n]*[\u201d"]|#.*""")


def format_text(source: Source) -> str:
    """A rulebase's text, tidied. Text with syntax errors is refused."""
    document, errors = parse_file(source)
    if errors:
        raise InputError.of(errors)
    layout = _Layout(source.text)
    layout.add(document.items, "")
    layout.gap(len(source.text), "")
    text = "".join(f"{line}\n" for line in layout.lines).rstrip("\n") + "\n" * bool(layout.lines)
    _require_same(document, parse_file(Source(source.name, text)).document)
    return text


def write_document(document: Document) -> str:
    """A document that was not read from rule text, such as a DMN model's, with a blank line around each block."""
    pieces = ["\n".join(item_lines(item)) for item in document.items]
    text = "\n".join(f"\n{piece}\n" if "\n" in piece else piece for piece in pieces)
    return re.sub(r"\n{3,}", "\n\n", text).strip("\n") + "\n"


class _Layout:
    """The lines so far. `at` is how much of the text they account for."""

    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0
        self.lines: list[str] = []

    def add(self, items: Sequence[Item], indent: str) -> None:
        for item in items:
            self.gap(item.span.start, indent)
            self.lines += [indent + line for line in _own_lines(item, WIDTH - len(indent))]
            self.at = item.span.end
            if isinstance(item, BlockItem) and item.end:
                self.add(item.items, indent + INDENT)
                self.gap(item.end.start, indent + INDENT)
                self.lines.append(f"{indent}END")
                self.at = item.end.end

    def gap(self, end: int, indent: str) -> None:
        """Keep the comments between two items, and one blank line of each run of them."""
        lines = self.text[self.at : end].split("\n")
        for k, line in enumerate(lines):
            comment = line[line.find("#") :].rstrip() if "#" in line else ""
            if comment and k == 0 and self.lines:
                self.lines[-1] += f"  {comment}"
            elif comment:
                self.lines.append(indent + comment)
            elif 0 < k < len(lines) - 1 and self.lines and self.lines[-1]:
                self.lines.append("")


def _own_lines(item: Item, width: int) -> list[str]:
    """An item's lines; for a block, its header. With comments inside it, each of its parts gets a line of its own."""
    source, start, end = item.span
    comments = [found for found in _QUOTED_OR_COMMENT.finditer(source.text, start, end) if found[0][0] == "#"]
    lines = [write_header(item)] if isinstance(item, BlockItem) else item_lines(item, 0 if comments else width)
    starts = _line_starts(item)[: len(lines) - 1] if comments else []
    below: list[list[str]] = [[] for _ in lines]
    for comment in comments:
        k = bisect(starts, comment.start())
        stands_alone = not source.text[source.text.rfind("\n", 0, comment.start()) + 1 : comment.start()].strip()
        if stands_alone or below[k] or "  #" in lines[k]:
            below[k].append(INDENT + comment[0].rstrip())
        else:
            lines[k] += f"  {comment[0].rstrip()}"
    return [each for line, more in zip(lines, below, strict=True) for each in (line, *more)]


def _line_starts(item: Item) -> list[int]:
    """Where in the source each line after the first begins, when an item is printed as narrowly as it can be."""
    match item:
        case syntax.RuleItem(premise, conclusions):
            is_list = isinstance(premise, syntax.Conjunction | syntax.Disjunction | syntax.Excepting)
            parts = [*(syntax.children(premise) if premise and is_list else filter(None, [premise])), *conclusions]
            return [*(part.span.start for part in parts[not write_header(item) :]), item.span.end]
        case syntax.DecisionsItem(rows=rows):
            return [*(row.span.start for row in rows), item.span.end]
        case (
            syntax.ListItem(_, syntax.Conjunction(members))
            | syntax.SetsItem(members=members)
            | syntax.FormItem(_, members)
        ):
            return [member.span.start for member in members[1:]]
        case syntax.AttributeItem(type=syntax.Alternatives(members)):
            return [member.span.start for member in members]
    return []


def _require_same(before: Document, after: Document) -> None:
    """Refuse output that does not parse to the same tree, since it may be about to overwrite the file."""
    printed = iter(after.items)
    for item in before.items:
        if syntax.shape(item) != syntax.shape(next(printed, None)):
            raise InputError("this would read differently once tidied", item.span, "Put its names in double quotes.")
