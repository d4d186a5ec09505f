"""The summary that closes a batch."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from expert.batch.summary import NONE, OTHER, PROBLEM, Score, Summary
from expert.explain.figures import counted
from expert.render.console import Line, cells, spaced
from expert.render.views import aligned, bar, heading, left_out
from expert.values import numeral

_MOST_VALUES = 10
_MOST_NAMES = 12
_MOST_CLASSES = 20


def summary_view(summary: Summary, output: str | None, problems_column: str, escaped: int) -> Iterator[Line]:
    written = f" written to {output}" if output else ""
    opening = [
        Line((_rows(summary.rows) + written, "bold")),
        Line((f"Rulebase fingerprint: {summary.fingerprint}", "dim")),
    ]
    goals = [_counts(goal, counts, summary.rows) for goal, counts in summary.conclusions.items() if counts]
    scores = [_score(goal, score) for goal, score in summary.scores.items() if score.rows]
    return spaced(opening, *goals, *scores, _notes(summary, escaped), _problems(summary, problems_column))


def header_warnings(summary: Summary) -> Iterator[Line]:
    """What even a quiet batch says, since a misspelt header changes the answers."""
    return _warnings([*summary.near_misses, *summary.warnings, *summary.unscorable])


def _warnings(texts: Iterable[str]) -> Iterator[Line]:
    return (Line(("warning: ", "yellow"), text, hang="  ") for text in texts)


def _rows(count: int) -> str:
    return counted(count, "row")


def _listing(names: Sequence[str]) -> str:
    more = f", and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more


def _commonest(counts: Counter[str]) -> list[tuple[str, int]]:
    """The commonest values, then the rest together, then the rows that have none."""
    values = sorted((v for v in counts if v not in (OTHER, NONE, PROBLEM)), key=lambda value: (-counts[value], value))
    numbers = len(values) > _MOST_VALUES and all(numeral(value.replace(",", ".")) is not None for value in values)
    shown = 0 if numbers else _MOST_VALUES
    rest = "(a number)" if numbers else OTHER, counts[OTHER] + sum(counts[value] for value in values[shown:])
    found = [*((value, counts[value]) for value in values[:shown]), rest, *((k, counts[k]) for k in (NONE, PROBLEM))]
    return [entry for entry in found if entry[1]]


def _counts(goal: str, counts: Counter[str], rows: int) -> Iterator[Line]:
    yield heading(goal)
    found = _commonest(counts)
    for label, (_, count) in zip(aligned([value for value, _ in found]), found, strict=True):
        figures = f"  {count:>{len(f'{rows:,}')},}  {count / rows:6.1%}"
        yield Line(label, "  ", *bar(count / rows), figures, lead="  ")


def _score(goal: str, score: Score) -> Iterator[Line]:
    yield heading(f"{goal} is right in {score.right:,} of {_rows(score.rows)} ({_share(score.right, score.rows)})")
    if not score.yes_or_no and (score.in_top_three > score.right or len(score.classes) > 3):
        yield Line(f"in the top three: {score.in_top_three:,} ({_share(score.in_top_three, score.rows)})", lead="  ")
    yield from spaced(_confusion(score), _classes(score))


def _share(part: int, whole: int) -> str:
    return f"{min(part / whole, 1 if part == whole else 0.999):.1%}"  # only all is 100%


def _confusion(score: Score) -> Iterator[Line]:
    expected, concluded = score.axes()
    if len(concluded) <= _MOST_VALUES:
        concluded = [label for label in concluded if any(score.confusion[wanted, label] for wanted in expected)]
        grid = [[wanted, *(f"{score.confusion[wanted, got]:,}" for got in concluded)] for wanted in expected]
        yield from _table([[f"{score.column} \\ concluded", *concluded], *grid])
        return
    slips = [(pair, count) for pair, count in score.confusion.most_common() if pair[0] != pair[1]]
    for (wanted, got), count in slips[:_MOST_VALUES]:
        yield Line(f"expected {wanted}, concluded {got}: {_rows(count)}", lead="  ")
    yield from left_out(len(slips), _MOST_VALUES, "--confusion FILE writes the whole matrix")


def _classes(score: Score) -> Iterator[Line]:
    """A line of scores for each class or, if there are many, for those with the lowest F1."""
    classes = list(score.classes.items())
    if len(classes) > _MOST_CLASSES:
        classes.sort(key=lambda entry: (entry[1].f1, -entry[1].expected))
    grid = [
        [
            label,
            *("-" if x is None else f"{x:.2f}" for x in (each.precision, each.recall, each.f1)),
            f"{each.expected:,}",
        ]
        for label, each in classes[:_MOST_CLASSES]
    ]
    yield from _table([[score.column, "precision", "recall", "F1", "rows"], *grid])
    yield from left_out(len(classes), _MOST_CLASSES, "these are the weakest; --json has all")


def _table(grid: list[list[str]]) -> Iterable[Line]:
    widths = [max(map(cells, column)) for column in zip(*grid, strict=True)]
    for place, (label, row) in enumerate(zip(aligned([row[0] for row in grid]), grid, strict=True)):
        figures = "".join(
            " " * (2 + width - cells(text)) + text for text, width in zip(row[1:], widths[1:], strict=True)
        )
        yield Line((label + figures, "" if place else "dim"), lead="  ")


def _notes(summary: Summary, escaped: int) -> Iterator[Line]:
    def note(title: str, names: Sequence[str]) -> list[Line]:
        return [Line((f"{title}: ", "yellow"), _listing(names), hang="  ")] if names else []

    missing = sorted(summary.missing.items(), key=lambda entry: not entry[1])
    yield from note("Inputs with no column", [f"{name} (is it '{near}'?)" if near else name for name, near in missing])
    yield from note("Columns carried but not read", summary.unread)
    for name, counts in summary.unknown_values.items():
        yield from note(f"Values of {name} that no rule knows", [f"{v} ({_rows(n)})" for v, n in counts.most_common()])
    yield from note("Rules that never fired", summary.never_fired if summary.rows else ())
    yield from _warnings([*summary.warnings, *summary.unscorable])
    if escaped:
        what = counted(escaped, "cell")
        yield Line(f"{what} got an apostrophe, or a spreadsheet would run a formula. --verbatim leaves it out.")


def _problems(summary: Summary, column: str) -> Iterator[Line]:
    if summary.problems:
        yield heading(f"{_rows(summary.problems)} with a problem (see the column '{column}')", "bold red")
    for row, text in summary.first_problems:
        yield Line(f"row {row}: {text}", lead="  ", hang="    ")
