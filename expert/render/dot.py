"""Graphs in Graphviz's DOT language, in one style, and pictures of them."""

import base64
import math
import os
import textwrap
from collections import defaultdict
from collections.abc import Hashable, Sequence
from html import escape
from pathlib import Path
from typing import NamedTuple

from expert.files import replacing
from expert.model.diagnostics import InputError, LimitError, missing_extra

FORMATS = ("dot", "svg", "png")
LARGEST_PICTURE = 2_000
"""How many nodes and edges together are laid out. DOT has no limit."""
MOST_ON_CARD = 120
"""How many rules of one conclusion a compact graph writes out."""
_TALLEST_COLUMN, _LINES_IN_A_SQUARE = 24, 12  # in lines of text; a column is about as wide as 12 are tall
_PNG_INCHES = 40
_LONGEST_TEXT = 240
_BARE = 'border="0" cellspacing="0"'


class Tone(NamedTuple):
    fill: str
    line: str


GREY, BLUE, GREEN = Tone("#f6f8fa", "#8c959f"), Tone("#ddf4ff", "#218bff"), Tone("#dafbe1", "#1a7f37")
RED, AMBER, PURPLE = Tone("#ffebe9", "#cf222e"), Tone("#fff8c5", "#bf8700"), Tone("#fbefff", "#8250df")
INK, FAINT = "#1f2328", "#57606a"


def text(words: str, width: int = 28) -> str:
    """Any text as part of a label: wrapped, and never read as markup or as one of Graphviz's escapes."""
    shown = "".join(c if c.isprintable() or c in "\u200c\u200d" else ascii(c)[1:-1] for c in " ".join(words.split()))
    shown = shown if len(shown) <= _LONGEST_TEXT else shown[:_LONGEST_TEXT] + "..."
    lines = [shown] if len(shown) <= width else textwrap.wrap(shown, width, break_on_hyphens=False)
    return "<br/>".join(escape(line, quote=False).replace("\\", "\\\\") or " " for line in lines)


def small(words: str, colour: str = FAINT, width: int = 36) -> str:
    return f'<font point-size="10" color="{colour}">{text(words, width)}</font>'


def bar(value: float, tone: Tone, width: int = 60) -> str:
    """A size from 0 to 1."""
    filled = round(width * min(abs(value), 1))
    cells = [(filled, tone.line), (width - filled, "#d0d7de")]
    drawn = "".join(f'<td fixedsize="true" width="{w}" height="6" bgcolor="{colour}"></td>' for w, colour in cells if w)
    return f'<table fixedsize="true" width="{width}" height="6" {_BARE} cellpadding="0"><tr>{drawn}</tr></table>'


def table(*rows: Sequence[str], padding: int = 2) -> str:
    """Rows of parts of a label. A row of one part spans the others."""
    span = max(map(len, rows))
    lines = []
    for row in rows:
        first = f' colspan="{span}"' if len(row) == 1 else ' align="right"'
        lines.append("<tr>" + "".join(f"<td{'' if k else first}>{cell}</td>" for k, cell in enumerate(row)) + "</tr>")
    return f'<table {_BARE} cellpadding="{padding}">{"".join(lines)}</table>'


class CardEntry(NamedTuple):
    """A rule on a card: its name, a remark such as its CF, and its conditions."""

    name: str
    remark: str
    lines: Sequence[str]
    against: bool


class Card(NamedTuple):
    """Part of a label, with a rough measure of its size in lines of text and in columns."""

    label: str
    lines: int
    columns: int = 1


def card(heading: str, tone: Tone, entries: Sequence[CardEntry]) -> Card:
    """A framed heading above some rules."""
    parts = [_entry(entry) for entry in entries[:MOST_ON_CARD]]
    parts += [Card(small(f"and {len(entries) - MOST_ON_CARD:,} more"), 1)] * (len(entries) > MOST_ON_CARD)
    body = _in_columns(parts, gap=0)
    rows = f'<tr><td bgcolor="{tone.fill}" cellpadding="3"><b>{text(heading)}</b></td></tr>'
    rows += f"<tr><td>{body.label}</td></tr>" * bool(parts)
    frame = f'border="1" cellborder="0" cellspacing="0" cellpadding="1" color="{tone.line}"'
    return Card(f"<table {frame}>{rows}</table>", body.lines + 2, body.columns)


def _entry(entry: CardEntry) -> Card:
    colour = RED.line if entry.against else INK
    heading = small(f"{entry.name}: {entry.remark}" if entry.remark else entry.name, colour)
    lines = "<br/>".join([f"<b>{heading}</b>", *map(small, entry.lines)])
    return Card(f"{lines}<br/>", lines.count("<br/>") + 1)


def _in_columns(parts: Sequence[Card], gap: int) -> Card:
    """Parts in reading order, in as many columns as make a roughly square block."""
    total, widest = sum(part.lines for part in parts), max((part.columns for part in parts), default=1)
    count = 1 if total <= _TALLEST_COLUMN else math.ceil(math.sqrt(total / (widest * _LINES_IN_A_SQUARE)))
    columns: dict[int, list[Card]] = defaultdict(list)
    above = 0
    for part in parts:
        columns[(2 * above + part.lines) * count // (2 * total)].append(part)
        above += part.lines
    cells = []
    for column in columns.values():
        rows = "".join(f'<tr><td align="left" balign="left">{part.label}</td></tr>' for part in column)
        table = f'<table border="0" cellspacing="{gap}" cellpadding="{0 if gap else 2}">{rows}</table>'
        cells.append(f'<td valign="top" align="left">{table}</td>')
    label = f'<table {_BARE} cellpadding="0"><tr>{"".join(cells)}</tr></table>'
    return Card(label, total // count, count * widest)


class Graph:
    """Labels are made with `text`, `small`, `bar` and `table`. Nodes are numbered, so no name of a user's is an ID."""

    def __init__(self, title: str = "", direction: str = "LR", packed: bool = False) -> None:
        self.title, self.direction = title, direction
        self.packed = packed  # unconnected parts are fitted together; Graphviz then drops the labels of edges
        self.numbers: dict[Hashable, int] = {}
        self.nodes: list[str] = []
        self.edges: dict[str, None] = {}

    def __contains__(self, key: Hashable) -> bool:
        return key in self.numbers

    def node(self, key: Hashable, label: str, tone: Tone, rule: bool = False, dashed: bool = False) -> None:
        if key not in self.numbers:
            number = self.numbers[key] = len(self.nodes)
            style = "filled" + ",rounded" * (not rule) + ",dashed" * dashed
            shape = ', margin="0.08,0.04", height=0.25, width=0.3, fontsize=11' * rule
            self.nodes.append(
                f'n{number} [label=<{label}>, style="{style}", fillcolor="{tone.fill}", color="{tone.line}"{shape}]'
            )

    def block(self, keys: Sequence[Hashable], cards: Sequence[Card]) -> None:
        """One node that holds several cards. An edge at any of the keys is an edge at the block."""
        self.numbers |= dict.fromkeys(keys, len(self.nodes))
        if len(cards) == 1:
            options = f"label=<{cards[0].label}>, shape=plain"
        else:
            options = f'label=<{_in_columns(cards, gap=5).label}>, margin=0, style=dashed, color="{GREY.line}"'
        self.nodes.append(f"n{len(self.nodes)} [{options}]")

    def edge(self, tail: Hashable, head: Hashable, label: str = "", tone: Tone = GREY, style: str = "") -> None:
        options = [f"label=<{small(label, FAINT if tone is GREY else tone.line, 24)}>"] if label else []
        options += [f'color="{tone.line}"'] * (tone is not GREY) + [f"style={style}"] * bool(style)
        arrow = f"n{self.numbers[tail]} -> n{self.numbers[head]}"
        self.edges[f"{arrow} [{', '.join(options)}]" if options else arrow] = None

    def __str__(self) -> str:
        font = f'fontname="Helvetica,Arial,sans-serif", fontcolor="{INK}"'
        title = f", label=<<b>{text(self.title, 80)}</b><br/> >, labelloc=t, fontsize=15" if self.title.strip() else ""
        spacing = "pad=0.25, nodesep=0.22, ranksep=0.4" + ", pack=8" * self.packed
        lines = [
            f"graph [rankdir={self.direction}, bgcolor=white, {spacing}, {font}{title}]",
            f'node [shape=box, margin="0.14,0.06", height=0.36, fontsize=12, {font}]',
            f'edge [color="{GREY.line}", arrowsize=0.65, {font}]',
            *self.nodes,
            *self.edges,
        ]
        return "digraph expert {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"

    def draw(self, form: str) -> bytes:
        """The graph as "dot", "svg" or "png"."""
        if form == "dot":
            return str(self).encode()
        if (size := len(self.nodes) + len(self.edges)) > LARGEST_PICTURE:
            raise LimitError(
                f"a picture holds at most {LARGEST_PICTURE:,} nodes and edges, and this has {size:,}",
                hint="Narrow it with --goal and --depth, or write it as DOT.",
            )
        try:
            import pygraphviz  # type: ignore[import-untyped]
        except ImportError:
            hint = missing_extra("pictures") + ". DOT needs nothing more."
            raise InputError(f"drawing {form.upper()} needs the pictures extra", hint=hint) from None
        graph = pygraphviz.AGraph(string=str(self))
        if form == "png":
            graph.graph_attr.update(dpi=144, size=_PNG_INCHES)
        return bytes(graph.draw(format=form, prog="dot"))

    def save(self, path: str | os.PathLike[str], form: str | None = None) -> None:
        """Write a file whole, in the format that its name ends in unless another is given."""
        data = self.draw(form or format_of(path))
        with replacing(path) as scratch:
            scratch.write_bytes(data)

    def _repr_svg_(self) -> str:
        return self.draw("svg").decode()

    def _repr_html_(self) -> str:
        """A notebook cuts off a wide SVG, but shrinks this image to fit."""
        data = base64.b64encode(self.draw("svg")).decode()
        return f'<img alt="graph" style="max-width:100%" src="data:image/svg+xml;base64,{data}">'


def format_of(path: str | os.PathLike[str]) -> str:
    ending = Path(path).suffix.lower().removeprefix(".")
    if ending not in (*FORMATS, "gv"):
        raise InputError(f"{path} does not name a format", hint="End its name in .svg, .png or .dot.")
    return "dot" if ending == "gv" else ending
