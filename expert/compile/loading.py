"""From a main file to one syntax tree: INCLUDEs are followed, DMN models read, and tables expanded into rules."""

import os

from expert.language import syntax
from expert.language.parser import Parsed, beside, parse_file
from expert.language.syntax import Document, IncludeItem, Item
from expert.model.diagnostics import Diagnostic, InputError, Source
from expert.program.files import Files

DEEPEST_INCLUDE = 50


def read_document(source: Source) -> Parsed:
    """One file of rules, or a DMN model as rules."""
    if not source.is_dmn:
        return parse_file(source)
    from expert import sheets

    try:
        return Parsed(sheets.read_dmn(source), [])
    except InputError as error:
        return Parsed(Document(source, ()), error.diagnostics)


class Loader:
    """Reads each file once, however many others include it. What cannot be read is left out and put in `errors`."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self.documents: list[Document] = []  # each file as it was written, the main one first
        self.errors: list[Diagnostic] = []
        self._seen: set[str] = set()
        self._has_tables = False

    def load(self) -> Document:
        document = self._document(self.files.main, 0)
        if not self._has_tables:
            return document
        from expert import sheets

        try:
            expanded: Document = sheets.expand_tables(document, self.files)
        except InputError as error:
            self.errors += error.diagnostics
            return document
        return expanded

    def _document(self, source: Source, depth: int) -> Document:
        self._seen.add(os.path.realpath(source.name))
        parsed = read_document(source)
        self.documents.append(parsed.document)
        self.errors += parsed.errors
        return Document(source, tuple([self._item(item, depth) for item in parsed.document.items]))

    def _item(self, item: Item, depth: int) -> Item:
        self._has_tables |= isinstance(item, syntax.SheetItem)
        if isinstance(item, syntax.BlockItem):
            self.errors += [
                Diagnostic(f"{inner.span.text.split()[0].upper()} belongs outside any block", inner.span)
                for inner in item.items
                if isinstance(inner, syntax.SheetItem | IncludeItem)
            ]
        if not isinstance(item, IncludeItem):
            return item
        try:
            return self._include(item, depth)
        except InputError as error:
            self.errors += error.at(item.path.span).diagnostics
            return item

    def _include(self, item: IncludeItem, depth: int) -> IncludeItem:
        path = beside(item.path)
        if depth >= DEEPEST_INCLUDE:
            raise InputError(f"files include one another more than {DEEPEST_INCLUDE} deep")
        if os.path.realpath(path) in self._seen:  # Path.resolve would raise on a loop of links
            return item
        return item._replace(document=self._document(self.files.source(path), depth + 1))
