"""Regular expressions that cost nothing at start-up."""

import re
from typing import cast


class _LazyPattern:
    def __init__(self, pattern: str) -> None:
        self.pattern = pattern

    def __getattr__(self, method: str) -> object:
        setattr(self, method, found := getattr(re.compile(self.pattern), method))
        return found


def lazy(pattern: str) -> re.Pattern[str]:
    """A pattern that is compiled when it is first used. Most rulebases need few of them, and start-up counts."""
    return cast("re.Pattern[str]", _LazyPattern(pattern))
