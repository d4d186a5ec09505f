"""A goal's answers beside the expected ones."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import polars as pl

from expert.batch.cells import CellReader, is_blank
from expert.batch.goals import Goal
from expert.batch.series import factorize
from expert.batch.summary import MOST_PAIRS, NONE, OTHER, Score, count_into
from expert.inputs.statements import truth_of
from expert.model.diagnostics import InputError
from expert.model.names import fold
from expert.tables.cells import column_names
from expert.tables.numerals import to_number
from expert.values import NUMBER, TEXT, SpellingError


def score(goal: Goal, title: str, expected: pl.Series, ranked: list[pl.Series], reader: CellReader) -> Score:
    """`ranked` has each row's best value, and those in second and third place."""
    found, pairs = Score(title.strip(), goal.yes_or_no), Counter[tuple[str, str]]()
    cells, places = factorize(expected)
    labels = [None if is_blank(cell) else _label(goal, cell, reader) for cell in cells]
    kinds = pl.DataFrame([pl.Series(places), *(column.alias(str(k)) for k, column in enumerate(ranked))])
    for place, best, *others, rows in kinds.group_by(pl.all(), maintain_order=True).len().iter_rows():
        if (wanted := labels[place]) is not None:
            pairs[wanted, best] += rows
            found.right += rows * (wanted == found.counted_as(best))
            found.in_top_three += rows * (wanted in (found.counted_as(best), *others))
    count_into(found.confusion, pairs.items(), (OTHER, OTHER), MOST_PAIRS)
    return found


def _label(goal: Goal, cell: object, reader: CellReader) -> str:
    """An expected answer as the goal's own column would spell it. Of several, the first counts."""
    cell = cell[0] if isinstance(cell, list) else cell
    if not isinstance(cell, str):
        return _yes_or_no(goal, cell, reader) if goal.yes_or_no or isinstance(cell, bool) else goal.text(cell)
    option = reader.dialect.option(goal.attribute, cell.strip())
    text = cell.partition(";")[0].strip() if option is None else option
    if goal.yes_or_no:
        return _yes_or_no(goal, text, reader)
    spelled = reader.vocabulary.spell(text)
    if spelled in goal.places:
        return spelled
    with suppress(InputError, SpellingError):
        wanted = goal.attribute.type
        is_number = wanted in (None, NUMBER, TEXT)
        value = reader.vocabulary.parse(wanted, text) if wanted and not is_number else to_number(text, reader.decimal)
        if value is not None:
            return goal.text(value)
    return NONE if fold(text) in ("none", NONE) else spelled


def _yes_or_no(goal: Goal, value: object, reader: CellReader) -> str:
    truth = truth_of(reader.vocabulary, value) or reader.dialect.phrases.truth(goal.text(value))
    return goal.text(value) if not truth else "yes" if truth > 0 else "no"


def confusion_frame(score: Score) -> pl.DataFrame:
    """The whole confusion matrix: a row for each expected value, and a column for each concluded one."""
    expected, concluded = score.axes()
    names = column_names(["expected", *concluded])
    counts: Iterator[list[int]] = ([score.confusion[wanted, got] for wanted in expected] for got in concluded)
    return pl.DataFrame([pl.Series(names[0], expected, pl.String), *map(pl.Series, names[1:], counts)])
