"""Batches of Polars and pandas frames."""

import sys
import warnings
from collections.abc import Iterator
from concurrent.futures import Executor
from typing import Any

import polars as pl

from expert.batch import forked
from expert.batch.job import BatchOptions, Job, Rules
from expert.batch.series import AsLists, from_pandas
from expert.batch.summary import Summary
from expert.batch.workers import answers
from expert.model.diagnostics import ExpertError, InputError
from expert.tables.cells import column_names
from expert.tables.exact import concatenated
from expert.tables.layout import Layout

_CHUNK_CELLS = 40_000_000  # a frame is in memory already, so its chunks can be larger than a file's
_SENT_CELLS = 1_000_000


def run_frame(
    rulebase: Rules,
    cases: object,
    options: BatchOptions,
    summary: Summary | None,
    executor: Executor | None,
    workers: int | None,
    rows: int | None,
) -> Any:
    """The cases with their answers, in a frame of the same kind."""
    pandas = sys.modules.get("pandas")
    if not isinstance(cases, pl.DataFrame | pl.LazyFrame) and not (pandas and isinstance(cases, pandas.DataFrame)):
        hint = "Read a file with polars.read_csv(path), or make a frame with polars.DataFrame(rows)."
        raise InputError(f"a batch takes a Polars or pandas DataFrame, not {type(cases).__name__}", hint=hint)
    if rows is not None and rows < 1:
        raise InputError(f"a chunk cannot have {rows} rows")
    movable = not (isinstance(cases, pl.LazyFrame) or executor or options.settings.functions)
    if not forked.polars_is_stuck(1 if movable else 10):  # a busy Polars must not be refused for a stuck one
        if isinstance(cases, pl.LazyFrame):
            return run_frame(rulebase, cases.collect(), options, summary, executor, workers, rows).lazy()
        added, total = _answers(rulebase, cases, options, executor, workers, rows)
    elif not movable:
        raise ExpertError("Polars cannot run in this process, which was forked after it was used", hint=forked.HINT)
    else:
        sent = AsLists(cases) if isinstance(cases, pl.DataFrame) else cases
        added, total = forked.in_fresh_process(_answers, rulebase, sent, options, None, workers, rows)
    if summary is not None:
        vars(summary).update(vars(total))
    return _joined(cases, added)


def _answers(
    rulebase: Rules, cases: Any, options: BatchOptions, executor: Executor | None, workers: int | None, rows: int | None
) -> tuple[pl.DataFrame, Summary]:
    header = [str(title) for title in cases.columns]
    names = column_names(header)
    types = cases.dtypes if isinstance(cases, pl.DataFrame) else [pl.Object] * len(header)
    job = Job(rulebase, dict(zip(names, header, strict=True)), options, Layout("frame", types=tuple(types)))
    job.require_inputs("the frame")
    if len(job.read) < len(job.headings):
        notes = job.blank_summary()
        for warning in notes.warnings + ([] if options.summarize else notes.near_misses):
            warnings.warn(warning, stacklevel=4)
    column = cases.to_series if isinstance(cases, pl.DataFrame) else lambda k: from_pandas(cases.iloc[:, k])
    needed = {heading.column for heading in job.needed} or set(names[:1])
    columns = {name: column(k) for k, name in enumerate(names) if name in needed}
    frame = job.cases(pl.DataFrame(columns or {"": pl.zeros(len(cases), eager=True)}))
    rows = rows or job.chunk_rows(_SENT_CELLS if executor else _CHUNK_CELLS)
    total, parts = job.blank_summary() if options.summarize else Summary(), []
    for _, answered in answers(job, _chunks(frame, rows), executor, workers):
        parts.append(answered.columns)
        total.add(answered.summary)
    return concatenated(parts), total


def _joined(cases: Any, added: pl.DataFrame) -> Any:
    if isinstance(cases, pl.DataFrame):
        return cases.hstack(added)
    pandas = sys.modules["pandas"]
    new = pandas.DataFrame({column.name: column.to_numpy() for column in added}, index=cases.index)
    for name, dtype in added.schema.items():
        if isinstance(dtype, pl.Datetime) and dtype.time_zone:  # NumPy's times have no zone
            new[name] = new[name].dt.tz_localize(dtype.time_zone)
    return pandas.concat([cases, new], axis=1)


def _chunks(frame: pl.DataFrame, rows: int) -> Iterator[tuple[None, pl.DataFrame]]:
    return ((None, frame.slice(start, rows)) for start in range(0, frame.height or 1, rows))
