"""A table to show in a notebook, as HTML and as plain text."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, NamedTuple

from expert.explain.explanation import html_text
from expert.model.diagnostics import printable

if TYPE_CHECKING:
    import polars as pl

MOST_ROWS = 100
"""How many rows are shown. A frame has them all."""
STRONG, FAINT, CODE = "font-weight:600", "opacity:0.7", "font-family:monospace;white-space:pre-wrap"
GOOD, BAD, WARNING = "color:#2da44e;font-weight:600", "color:#e5534b;font-weight:600", "color:#bf8700;font-weight:600"
_CELL = "text-align:left;vertical-align:top"


class Styled(NamedTuple):
    """A line of a cell, with its CSS and perhaps a bar from -1 to 1 before it."""

    text: str
    style: str = ""
    bar: float | None = None

    def html(self) -> str:
        text = f'<span style="{self.style}">{html_text(self.text)}</span>' if self.style else html_text(self.text)
        if self.bar is None:
            return text
        colour = "#e5534b" if self.bar < 0 else "#2da44e"
        fill = f"linear-gradient(to right,{colour} {abs(self.bar):.0%},#8884 {abs(self.bar):.0%})"
        return f'<span style="display:inline-block;width:5em;height:0.7em;background:{fill}"></span>&nbsp;{text}'


Cell = Sequence[Styled]


def cell(*lines: str | Styled) -> Cell:
    """A cell of the lines that are not empty."""
    styled = (Styled(line) if isinstance(line, str) else line for line in lines)
    return [line for line in styled if line.text]


class DisplayTable(NamedTuple):
    """The first rows of a table of `size` rows, with lines of text under it. An empty column is left out."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    size: int
    notes: Sequence[Styled] = ()

    def _filled(self) -> list[list[Cell]]:
        """The header and the rows."""
        kept = [place for place in range(len(self.columns)) if any(row[place] for row in self.rows)]
        header = [cell(name) for name in self.columns]
        return [[row[place] for place in kept] for row in (header, *self.rows)] if kept else []

    def _footer(self) -> list[Styled]:
        more = self.size - len(self.rows)
        return [Styled(f"... and {more:,} more; to_frame() has them all", FAINT)] * (more > 0) + [*self.notes]

    def html(self) -> str:
        rows = [_html_row(row, "td" if place else "th") for place, row in enumerate(self._filled())]
        table = f"<table><thead>{rows[0]}</thead><tbody>{''.join(rows[1:])}</tbody></table>" if rows else ""
        return table + "".join(f"<div>{note.html()}</div>" for note in self._footer())

    def __str__(self) -> str:
        texts = [[[part for line in each for part in line.text.split("\n")] for each in row] for row in self._filled()]
        lines = [line for row in texts for line in zip_longest(*row, fillvalue="")]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        padded = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
        return printable("\n".join([*padded, *(note.text for note in self._footer())]))


def _html_row(row: Sequence[Cell], tag: str) -> str:
    cells = ("<br>".join(line.html() for line in each) for each in row)
    return "<tr>" + "".join(f'<{tag} style="{_CELL}">{each}</{tag}>' for each in cells) + "</tr>"


class ShownAsTable:
    """Makes IPython show an object as its `table`."""

    __slots__ = ()

    def table(self) -> DisplayTable:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        return self.table().html()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self.table()))


def frame(types: Mapping[str, type], rows: Iterable[Sequence[object]]) -> "pl.DataFrame":
    """A Polars frame whose columns have some Python types, even if it has no rows."""
    import polars as pl

    return pl.DataFrame(list(rows), schema=dict(types), orient="row")
