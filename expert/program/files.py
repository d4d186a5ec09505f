"""The files that a rulebase was compiled from."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, TypeVar

from expert.files import read_source
from expert.model.diagnostics import Source
from expert.model.names import fold

T = TypeVar("T")


class Files:
    """A cache of every file that one rulebase reads, so that it can be compiled again on another machine."""

    def __init__(self, main: Source, encoding: str = "utf-8-sig") -> None:
        self.main, self.encoding = main, encoding
        self.read: dict[Path, Any] = {}
        self.digests: list[bytes] = []  # hashes of the files that are not rule text, as they were when read

    def get(self, path: Path, load: Callable[[Path], T]) -> T:
        if path not in self.read:
            self.read[path] = load(path)
            if not isinstance(self.read[path], Source) and path.is_file():
                self.digests.append(_digest(path.read_bytes()))
        found: T = self.read[path]
        return found

    def source(self, path: Path) -> Source:
        return self.get(path, lambda path: read_source(path, self.encoding))

    def fingerprint(self, without: Collection[str]) -> str:
        """A hash of the rules, the tables and the groups switched off. File names and line endings do not count."""
        texts = [each.text.splitlines() for each in (self.main, *self.read.values()) if isinstance(each, Source)]
        return _digest(ascii((texts, self.digests, sorted(map(fold, without)))).encode()).hex()[:16]


def _digest(data: bytes) -> bytes:
    from hashlib import sha256

    return sha256(data).digest()
