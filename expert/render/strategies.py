"""Several strategies' runs of one case, side by side."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING

from expert.explain.figures import figure
from expert.explain.trace import Firing
from expert.render import views
from expert.render.console import Line, Piece, cells, spaced

if TYPE_CHECKING:
    from expert.api.view import View

_Column = list[Piece]


def orders(traces: Mapping[str, Sequence[Firing]], width: int, most: int | None, how: str) -> Iterator[Line]:
    """The firing orders, a column for each strategy. If they are too wide, strategies that agree share a column."""
    fired = {name: tuple(str(firing.conflict_set[0]) for firing in trace) for name, trace in traces.items()}
    cycles = list(zip_longest(*fired.values(), fillvalue=""))
    if not cycles:
        return iter([Line("No rule fired.")])
    parting = next((k for k, cycle in enumerate(cycles) if len(set(cycle)) > 1), 0)
    start = parting - 1 if most and parting >= max(most // 2, 2) and len(cycles) > most else 0
    shown = range(start, min(len(cycles), start + (most or len(cycles))))
    notes = [Line((f"Up to cycle {parting:,} they all fire alike.", "dim"))] * bool(start)
    tables = _tables(fired, shown, width)
    if len(tables) > 1:
        alike: dict[tuple[str, ...], list[str]] = {}
        for name, order in fired.items():
            alike.setdefault(order, []).append(name)
        tables = _tables({names[0]: order for order, names in alike.items()}, shown, width)
        notes += [Line(f"In the same order as {first}: {', '.join(rest)}") for first, *rest in alike.values() if rest]
    return spaced(*tables, [*views.left_out(len(cycles), shown.stop, how, lead=""), *notes])


def _tables(fired: Mapping[str, Sequence[str]], shown: range, width: int) -> list[list[Line]]:
    entries = {name: [order[k] if k < len(order) else "" for k in shown] for name, order in fired.items()}
    styles = ["cyan" if len(set(row)) > 1 else "" for row in zip(*entries.values(), strict=True)]
    numbers = _column("", [str(k + 1) for k in shown], ["dim"] * len(shown))
    columns = [_column(name, column, styles) for name, column in entries.items()]
    across = len(columns)
    while across > 1 and any(_width([numbers, *table]) > width for table in _split(columns, across)):
        across -= 1
    return [[Line(*row) for row in zip(numbers, *table, strict=True)] for table in _split(columns, across)]


def _column(title: str, entries: Sequence[str], styles: Sequence[str]) -> _Column:
    padded = views.aligned([title, *entries], widest=76)
    return [(f"{text}  ", style) for text, style in zip(padded, ["bold", *styles], strict=True)]


def _split(columns: list[_Column], across: int) -> list[list[_Column]]:
    tables = -(-len(columns) // across)
    across = -(-len(columns) // tables)  # evenly, so that no column stands alone
    return [columns[start : start + across] for start in range(0, len(columns), across)]


def _width(table: Sequence[_Column]) -> int:
    return sum(cells(column[0][0]) for column in table) - 2


def answers(
    results: "Mapping[str, View]", groups: Sequence[Sequence[str]], most: int | None, how: str
) -> Iterator[Line]:
    """The one answer; or, for each group of strategies that agree, what sets its answer apart."""
    if len(groups) == 1:
        return spaced(
            [views.heading("Every strategy gives the same answer.")], views.report(results[groups[0][0]], most, how)
        )
    said = [_said(results[group[0]]) for group in groups]
    disputed = [[text for text in own if any(text not in other for other in said)] for own in said]
    lines = [views.heading("The answers differ:", "bold yellow")]
    for label, texts in zip(views.aligned([", ".join(group) for group in groups]), disputed, strict=True):
        indent = " " * (cells(label) + 4)
        lines.append(Line((label, "bold"), "  ", "\n".join(texts[:most]) or "none of these", lead="  ", hang=indent))
        lines += views.left_out(len(texts), most, how, lead=indent)
    return iter(lines)


def _said(result: "View") -> dict[str, None]:
    concluded = [f"{finding}: CF {figure(finding.cf)}" for finding in result.conclusions]
    printed = [f"prints, as line {number}: {text}" for number, text in enumerate(result.output, 1)]
    return dict.fromkeys([*concluded, *printed, *map(str, result.contradictions)])
