"""Which rulebase each file belongs to, and the analysis of each rulebase with the editor's unsaved text in it."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from expert.compile.analysis import Analysis, analyse, analyse_facts
from expert.files import read_source
from expert.inputs.text import Occurrence
from expert.language.parser import beside, parse_file
from expert.language.syntax import IncludeItem
from expert.model.diagnostics import InputError, Source, Span
from expert.model.graphs import reach
from expert.program.files import Files

MOST_FOLDERS = 2_000
"""How many folders of the workspace are searched for files that INCLUDE an open one."""


def path_of(name: str | Path) -> Path:
    """The one spelling of a file's path."""
    return Path(os.path.realpath(name))


class EditedFiles(Files):
    """A rulebase's files, with the editor's text in place of what is on disk."""

    def __init__(self, main: Source, texts: dict[Path, str]) -> None:
        super().__init__(main)
        self.texts = texts

    def source(self, path: Path) -> Source:
        text = self.texts.get(path_of(path))
        return super().source(path) if text is None else self.get(path, lambda _: Source(str(path), text))

    def plain(self) -> Files:
        """What was read, for another process."""
        files = Files(self.main)
        files.read = self.read
        return files


class OpenFile(NamedTuple):
    """A file with the analysis that covers it: that of its rulebase, or its own if it is a file of facts."""

    path: Path
    source: Source
    analysis: Analysis
    rulebase: Analysis

    def holds(self, span: Span | None) -> bool:
        return span is not None and (span.source is self.source or path_of(span.source.name) == self.path)

    def occurrences(self) -> list[Occurrence]:
        sources = {id(each.span.source): each.span for each in self.analysis.occurrences}
        own = {key for key, span in sources.items() if self.holds(span)}
        return [each for each in self.analysis.occurrences if id(each.span.source) in own]

    def at(self, offset: int) -> Occurrence | None:
        """The name under the cursor."""
        found = (each for each in self.occurrences() if each.span.start <= offset <= each.span.end)
        return min(found, key=lambda each: each.span.end - each.span.start, default=None)


class Project:
    """A file that another includes is analysed as part of that one, since its names are declared and used there."""

    def __init__(self) -> None:
        self.folders: list[Path] = []
        self.texts: dict[Path, str] = {}  # the editor's text of each open file
        self._on_disk: list[Path] = []
        self._includes: dict[Path, list[Path]] = {}
        self._analyses: dict[Path, tuple[EditedFiles, Analysis]] = {}

    def rescan(self) -> None:
        """Forget what was read from disk."""
        near = (path for folder in {path.parent for path in self.texts} for path in _rule_files(folder, 1))
        everywhere = (path for folder in self.folders for path in _rule_files(folder, MOST_FOLDERS))
        self._on_disk = sorted({*near, *everywhere})
        self._includes.clear()
        self._analyses.clear()

    def edit(self, path: Path, text: str) -> None:
        self.texts[path] = text
        self._includes.pop(path, None)
        self._analyses = {root: kept for root, kept in self._analyses.items() if path not in self._files_read(kept[0])}

    def _files_read(self, files: Files) -> set[Path]:
        return {path_of(name) for name in (files.main.name, *files.read) if isinstance(name, str | Path)}

    def source(self, path: Path) -> Source:
        """A file's text, which is empty if it cannot be read."""
        if path not in self.texts:
            with suppress(InputError):
                return read_source(path)
        return Source(str(path), self.texts.get(path, ""))

    def _included_by(self, path: Path) -> list[Path]:
        if path not in self._includes:
            source, found = self.source(path), []
            for item in parse_file(source).document.items if "include" in source.text.lower() else ():
                with suppress(InputError):
                    found += [path_of(beside(item.path))] if isinstance(item, IncludeItem) else []
            self._includes[path] = found
        return self._includes[path]

    def _known(self, suffix: str) -> list[Path]:
        return [path for path in dict.fromkeys([*self.texts, *self._on_disk]) if path.suffix == suffix]

    def roots(self, path: Path) -> list[Path]:
        """The outermost files that include one, open files first. For a file of facts, the rulebase it goes with."""
        rules = self._known(".rules")
        if path.suffix == ".facts":
            beside_it = [each for each in rules if each.parent == path.parent]
            named = max((each for each in beside_it if path.stem.startswith(each.stem)), key=str, default=None)
            found = [named] if named else list({root for each in beside_it for root in self.roots(each)})
            return found if len(found) == 1 else []

        def including(inner: Path) -> list[Path]:
            return [each for each in rules if each != inner and inner in self._included_by(each)]

        return [each for each in reach([path], including) if not including(each)] or [path]

    def compiled(self, root: Path) -> tuple[EditedFiles, Analysis]:
        if root not in self._analyses:
            files = EditedFiles(self.source(root), self.texts)
            self._analyses[root] = files, analyse(files)
        return self._analyses[root]

    def file(self, path: Path) -> OpenFile:
        source, roots = self.source(path), self.roots(path)
        rulebase = self.compiled(roots[0])[1] if roots else analyse(Files(Source(str(path), "")))
        analysis = analyse_facts(source, rulebase.program) if path.suffix == ".facts" else rulebase
        return OpenFile(path, source, analysis, rulebase)

    def analyses_around(self, paths: Iterable[Path]) -> Iterator[Analysis]:
        """The analyses of the rulebases that hold some files, and of those rulebases' files of facts."""
        roots = {root for path in paths for root in self.roots(path)}
        yield from (self.compiled(root)[1] for root in roots)
        for path in dict.fromkeys([*self._known(".facts"), *(each for each in paths if each.suffix == ".facts")]):
            if path in paths or roots.intersection(self.roots(path)):
                yield self.file(path).analysis


def _rule_files(top: Path, most_folders: int) -> Iterator[Path]:
    for folder, inner, names in islice(os.walk(top), most_folders):
        inner[:] = [name for name in inner if name[0] != "." and name not in ("node_modules", "site-packages")]
        yield from (path_of(Path(folder, name)) for name in names if name.endswith((".rules", ".facts")))
