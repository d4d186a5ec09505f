"""What the readers of all formats share: a text scanner, and the table of declared variables."""

import math
import re
from collections.abc import Sequence
from functools import cache

import numpy as np

from expert.bayes import limits
from expert.bayes.model.model import Array
from expert.bayes.nodes import Node, Table
from expert.bayes.tables import check_size
from expert.model.diagnostics import InputError, Source, Span, suggest

_SPACE = re.compile(r"\s*")
_UNDECODED = re.compile("[\udc80-\udcff]")


class TextScanner:
    """Steps through a text whose comments have been blanked, so that offsets still point into the source."""

    def __init__(self, source: Source, strings_and_comments: re.Pattern[str]) -> None:
        self.source, self.start, self.position = source, 0, 0
        self.text = strings_and_comments.sub(lambda m: m[0] if m[0][0] == '"' else " " * len(m[0]), source.text)
        self._move(0)

    def _move(self, end: int) -> None:
        space = _SPACE.match(self.text, end)
        assert space
        self.start, self.end, self.position = self.position, end, space.end()

    @property
    def done(self) -> bool:
        return self.position == len(self.text)

    @property
    def span(self) -> Span:
        """What was last taken."""
        return Span(self.source, self.start, self.end)

    def accept(self, pattern: str) -> re.Match[str] | None:
        found = _compiled(pattern).match(self.text, self.position)
        if found:
            self._move(found.end())
        return found

    def take(self, pattern: str, what: str) -> re.Match[str]:
        found = self.accept(pattern)
        if not found:
            message = f"the file ends where {what} should follow" if self.done else f"expected {what}"
            raise InputError(message, Span(self.source, self.position, self.position + 1))
        return found


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


def numbers(text: str, span: Span) -> Array:
    try:
        return np.array(text.split(), dtype=float)
    except ValueError as error:
        word = str(error).rpartition(": ")[2][:40]
        raise InputError(f"{word} is not a number", span, "Write numbers with a point, as in 0.25.") from None


def influence_diagram(name: str, kind: str, span: Span) -> InputError:
    hint = "Only Bayesian networks can be read. Remove the decision and utility nodes."
    return InputError(f"this is an influence diagram: {name} is a {kind} node", span, hint)


def reversed_by_agrum(span: Span) -> InputError:
    """The error for an XDSL or UAI file from aGrUM 3.3, which orders its tables against the formats' rules."""
    message = "aGrUM saved this file, and may have ordered its tables with the variables reversed"
    return InputError(message, span, "Have aGrUM save a Bayesian network as .bif, .net or .bifxml.")


class DeclaredVariables:
    """For formats that declare variables in one place and give their distributions in another."""

    def __init__(self) -> None:
        self._states: dict[str, tuple[Sequence[str], Span]] = {}
        self._nodes: dict[str, Node] = {}
        self._cells = 0

    def declare(self, name: str, states: Sequence[str], span: Span) -> None:
        if _UNDECODED.search("".join([name, *states])):
            hint = "Save the file as UTF-8, or name its encoding, such as --encoding cp1252."
            raise InputError("a name or state of this variable is not in the file's encoding", span, hint)
        if name in self._states:
            raise InputError(f"{name} is declared twice", span, "Remove or rename one of them.")
        if len(set(states)) < len(states):
            raise InputError(f"{name} has the same state twice", span, "Rename one of them.")
        self._states[name] = states, span

    def __contains__(self, name: str) -> bool:
        return name in self._states

    def states(self, name: str, span: Span) -> Sequence[str]:
        if name not in self._states:
            raise InputError(f"{name} is not declared as a variable", span, suggest(name, self._states))
        return self._states[name][0]

    def shape(self, name: str, parents: Sequence[str], span: Span) -> list[int]:
        shape = [len(self.states(variable, span)) for variable in (*parents, name)]
        if not all(shape):
            raise InputError(f"{name} or one of its parents has no states", span)
        check_size(name, shape, span)
        self._cells += math.prod(shape)
        if self._cells > limits.MAX_CELLS:  # a short file can ask for large tables, by default rows
            raise InputError(f"the tables are too large: together they may hold {limits.MAX_CELLS:,} numbers", span)
        return shape

    def define(self, node: Node) -> None:
        if self._nodes.setdefault(node.name, node) is not node:
            raise InputError(f"{node.name} has two tables", node.span, "Remove one of them.")

    def tabulate(self, name: str, parents: Sequence[str], values: Array, span: Span) -> None:
        """Define a variable by a table in which its own states vary fastest and its first parent slowest."""
        for parent in parents:
            self.states(parent, span)
        self.define(Node(name, Table(values, tuple(parents), tuple(self.states(name, span)), rounded=True), span))

    def nodes(self) -> list[Node]:
        for name, (_, span) in self._states.items():
            if name not in self._nodes:
                raise InputError(f"{name} has no probabilities", span, "The file may be cut short.")
        return [self._nodes[name] for name in self._states]
