"""What the code that shows or compares results needs of one. `Result` and `Session` have it."""

from collections.abc import Sequence
from typing import Protocol

from expert.engine.case import Case
from expert.explain.findings import Contradiction, Finding


class Reportable(Protocol):
    @property
    def case(self) -> Case: ...

    @property
    def conclusions(self) -> Sequence[Finding]: ...

    @property
    def contradictions(self) -> Sequence[Contradiction]: ...

    @property
    def caveats(self) -> Sequence[str]: ...

    @property
    def output(self) -> list[str]: ...
