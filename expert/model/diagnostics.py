"""Places in a source text, and the errors that point at them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Source(NamedTuple):
    """A text and the name it goes by in messages.

    A table file has a `sheet`, which is "" if it is not a workbook. Its text has a line a row, with tabs between cells.
    """

    name: str
    text: str
    sheet: str | None = None

    @property
    def is_dmn(self) -> bool:
        return self.name.lower().endswith(".dmn")

    def __repr__(self) -> str:
        return f"Source({self.name!r})"


class Span(NamedTuple):
    """A stretch of a source, as offsets into its text. Lines are counted only when one is shown."""

    source: Source
    start: int
    end: int

    @property
    def line(self) -> int:
        return self.source.text.count("\n", 0, self.start) + 1

    @property
    def column(self) -> int:
        return self.start - self.source.text.rfind("\n", 0, self.start)

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def words(self) -> str:
        """The text on one line."""
        return " ".join(self.text.split())

    def __str__(self) -> str:
        name, text, sheet = self.source
        if sheet is None:
            return f"{name}:{self.line}:{self.column}"
        column = text.count("\t", self.start - self.column + 1, self.start)
        place = f"row {self.line}" if "\t" in self.text else f"cell {column_letters(column)}{self.line}"
        return f"{name}, sheet '{sheet}', {place}" if sheet else f"{name}, {place}"

    def excerpt(self, reach: int = 100) -> tuple[str, str]:
        """The line, cut to `reach` characters around the start, and the carets that go under it."""
        text = self.source.text
        before = text[max(self.start - self.column + 1, self.start - reach) : self.start].expandtabs(4)
        after = text[self.start : self.start + reach].partition("\n")[0].rstrip()
        marked = printable(after[: self.end - self.start])
        return printable(before + after), " " * text_width(printable(before)) + "^" * max(1, text_width(marked))


def text_width(text: str) -> int:
    """How many columns of a terminal a text takes."""
    import unicodedata

    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def column_letters(index: int) -> str:
    """A spreadsheet's name for a column: A for 0, and AA for 26."""
    return (column_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


_CONTROLS = {
    code: f"\\x{code:02x}" if code < 256 else f"\\u{code:04x}"
    for code in (*range(32), *range(127, 160), *range(0x202A, 0x202F), *range(0x2066, 0x206A))
    if chr(code) not in "\n\t"
}


def printable(text: str) -> str:
    """Spell out control characters, so that a user's text cannot steer a terminal."""
    return text.translate(_CONTROLS).encode(errors="backslashreplace").decode()


def _shortened(message: str) -> str:
    """A message may quote a name of any length."""
    return message if len(message) < 1000 else f"{message[:300]} ... {message[-300:]}"


class Replacement(NamedTuple):
    """An edit that mends a mistake: the text to put in place of a span."""

    span: Span
    text: str


class Diagnostic(NamedTuple):
    """One thing that is wrong, where it is, and its likely fix: in words, and as edits that an editor can offer."""

    message: str
    span: Span | None = None
    hint: str = ""
    fixes: tuple[Replacement, ...] = ()  # alternatives, the likeliest first

    def __str__(self) -> str:
        lines = [printable(_shortened(self.message))]
        if self.span:
            lines = [f"{printable(str(self.span))}: {lines[0]}", *(f"    {row}" for row in self.span.excerpt())]
        if self.hint:
            lines.append(f"  {printable(_shortened(self.hint))}")
        return "\n".join(lines)


class ExpertError(Exception):
    """The base of every error that the shell raises on purpose."""

    def __init__(
        self, message: str, span: Span | None = None, hint: str = "", fixes: tuple[Replacement, ...] = ()
    ) -> None:
        super().__init__(message)
        self.diagnostics = [Diagnostic(message, span, hint, fixes)]

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics))

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), self.args, self.__dict__


class InputError(ExpertError, ValueError):
    """A rulebase, fact, table, network or query that cannot be used as it stands."""

    @classmethod
    def of(cls, diagnostics: Iterable[Diagnostic]) -> "InputError":
        """One error that reports several things at once."""
        found = list(diagnostics)
        error = cls(found[0].message)
        error.diagnostics = found
        return error

    def at(self, span: Span) -> "InputError":
        """This error, with a place for whatever in it has none."""
        return InputError.of(each._replace(span=each.span or span) for each in self.diagnostics)


class LimitError(ExpertError):
    """A run stopped at a stated limit."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A hint that names the nearest choice, or nothing if none is near."""
    import difflib

    spelled = {choice.casefold(): choice for choice in choices}
    near = difflib.get_close_matches(word.casefold(), spelled, n=1, cutoff=0.7)
    return f"Did you mean '{spelled[near[0]]}'?" if near else ""


def listing(items: Sequence[object], most: int = 12) -> str:
    """The first few items with commas between them, and `...` if there are more."""
    return ", ".join(map(str, items[:most])) + ", ..." * (len(items) > most)


def missing_extra(name: str) -> str:
    """The hint for a feature whose libraries are not installed."""
    return f'In the project\'s folder, run: pip install ".[{name}]"'
