"""Answering one chunk of rows: vectorised over columns where possible, and as single cases for the other rows."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from expert import collector
from expert.batch.columns.forward import ColumnForward
from expert.batch.columns.generated import Happenings, run_block
from expert.batch.columns.memory import MOST_CELLS, ColumnMemory
from expert.batch.columns.values import Codes, Column, TooLargeError, UnfitError
from expert.batch.givens import GivenColumn
from expert.batch.goals import VERDICT_TYPES, Verdict, joined, typed_column
from expert.batch.job import Job, Outcome
from expert.batch.scoring import score
from expert.batch.summary import MOST_PROBLEMS, NONE, OTHER, PROBLEM, Summary, count_into
from expert.engine.givens import settles
from expert.model.terms import Given
from expert.tables.layout import DataType
from expert.values import show

BLOCK_ROWS = 16_384  # worked out at a time: enough to hide Python's overhead, and few enough to stay in cache
_FEWEST_ROWS = 128  # below which columns gain nothing

Rows = list[tuple[object, ...]]
RunRows = Callable[[Job, Rows], list[Outcome]]


class Answers(NamedTuple):
    """A chunk's new columns. For `expert diff` they are the fields of each goal's Verdict, and then the extras."""

    columns: pl.DataFrame
    summary: Summary


def run_rows(job: Job, rows: Rows) -> list[Outcome]:
    return [job.run(cells) for cells in rows]


def answer(job: Job, frame: pl.DataFrame, run_singly: RunRows = run_rows) -> Answers:
    """Answer a chunk of rows. `frame` is the result of `Job.cases`."""
    return _Chunk(job, frame).answer(run_singly)


def _overrides(facts: list[Given]) -> bool:
    """Whether one of a cell's values leaves no room for the others."""
    stated = [fact for fact in facts if fact.cf is not None and fact.relation.valued]
    return len(stated) > 1 and any(cf == 1 and settles(relation, row[-1]) for relation, row, cf in stated)


class _Chunk:
    """The work on one chunk. `singly` marks the rows that columns cannot answer, and grows as they are found."""

    def __init__(self, job: Job, frame: pl.DataFrame) -> None:
        self.job, self.size, self.codes = job, frame.height, Codes()
        self.frame = frame
        self.by_columns = bool(self.size) and job.by_columns
        reader, needed = job.reader(), self.by_columns or (self.size and job.options.summarize)
        self.givens = [GivenColumn(entry, self.frame, reader, self.codes) for entry in job.inputs if needed]
        self.singly = np.full(self.size, not self.by_columns)
        for column in self.givens:
            self.singly |= column.singly
            if job.engine.acts_on_memory:  # an action could bring back a value that another overrides
                self.singly |= np.array(list(map(_overrides, column.facts)))[column.places]
            if column.entry.attribute.required:
                self.singly |= column.is_missing()
        self.schema: dict[str, DataType] = {
            f"{field} {k}": dtype
            for k in range(len(job.goals))
            for field, dtype in zip(Verdict._fields, VERDICT_TYPES, strict=True)
        } | dict.fromkeys(job.extras, pl.String)

    def answer(self, run_singly: RunRows) -> Answers:
        job = self.job
        found = pl.concat([self._blank(0), *self._blocks()]) if self.by_columns else self._blank(self.size)
        places = np.flatnonzero(self.singly)
        if len(places):
            single = self._run_singly(places, run_singly)
            order = np.arange(self.size)
            order[places] = self.size + np.arange(len(places))
            found = pl.concat([found, single])[order]
        if job.options.compared is not None:
            return Answers(found, Summary())
        columns = []
        for k, goal in enumerate(job.goals):
            values = found[f"values {k}"]
            columns += [
                typed_column(goal, values, found[f"number {k}"]) if job.options.typed else values,
                found[f"cf {k}"],
            ]
        columns += [found[name] for name in job.extras]
        named = pl.DataFrame(dict(zip(job.added, columns, strict=True)))
        return Answers(named, self._summary(found) if job.options.summarize else Summary())

    def _blank(self, rows: int) -> pl.DataFrame:
        return pl.DataFrame(schema=self.schema).clear(rows)

    def _blocks(self) -> Iterator[pl.DataFrame]:
        job, start = self.job, 0
        usual = max(_FEWEST_ROWS, min(BLOCK_ROWS, MOST_CELLS // (2 * len(job.program.slots) + 1)))
        while start < self.size:
            rows = slice(start, min(self.size, start + (job.block_rows or usual)))
            try:
                yield self._block(rows)
            except UnfitError as error:
                if isinstance(error, TooLargeError) and rows.stop - start > _FEWEST_ROWS:
                    job.block_rows = (rows.stop - start) // 2
                    continue
                rows = slice(start, self.size)
                self.singly[rows] = True
                yield self._blank(self.size - start)
            start = rows.stop

    def _block(self, rows: slice) -> pl.DataFrame:
        job, memory = self.job, ColumnMemory(rows.stop - rows.start, self.codes)
        shared = job.base.memory
        for relation in dict.fromkeys(shared.givens.relations()):
            everything = relation.term(())
            memory.give(relation, everything, True, shared.given(relation, everything).items())
        for column in self.givens:
            column.give(memory, rows)
        memory.give_up(self.singly[rows])
        with np.errstate(all="ignore"):  # cells of absent statements are computed too; `Calculator` finds real faults
            fired, printed = self._run(memory)
            columns = [column for goal in job.goals for column in goal.of_block(memory)]
        self.singly[rows], kept = memory.given_up, ~memory.given_up
        job.idle.difference_update([index for index, cases in fired.items() if (cases & kept).any()])
        nothing = pl.Series(dtype=pl.String).clear(memory.size)
        extras = dict.fromkeys(job.extras, nothing)
        if "fired" in extras:
            extras["fired"] = joined([nothing, *self._names(fired, memory.size)])
        if "printed" in extras:
            extras["printed"] = pl.Series(printed, dtype=pl.String)
        if "caveats" in extras and memory.caveats:
            notes = [" ".join(dict.fromkeys(notes)) for notes in memory.caveats.values()]
            cases = sorted(zip(memory.caveats, notes, strict=True))
            extras["caveats"] = nothing.clone().scatter([case for case, _ in cases], [text for _, text in cases])
        return pl.DataFrame(dict(zip(self.schema, [*columns, *extras.values()], strict=True)))

    def _run(self, memory: ColumnMemory) -> Happenings:
        job = self.job
        goals = [pattern.relation for goal in job.goals for pattern in goal.patterns]
        if code := job.generated:
            with collector.paused():
                return run_block(code, memory, goals, job.watched, job.options.settings.limit)
        forward = ColumnForward(job.base.resolver, memory, job.plans, job.watched)
        forward.settle(goals)
        return Happenings(forward.fired, [])

    def _names(self, fired: dict[int, Column], size: int) -> Iterator[pl.Series]:
        for index in sorted(fired):
            names = pl.Series([None, self.job.rule_label(index)])
            yield names.gather(pl.Series(np.broadcast_to(fired[index], size).astype(np.uint32)))

    def _run_singly(self, places: NDArray[np.intp], run_singly: RunRows) -> pl.DataFrame:
        """Run some rows as single cases. Equal rows are run once, unless actions call the embedding program."""
        job = self.job
        read = self.frame.select(job.read)
        rows: Rows = read[places].rows() if job.read else [()] * len(places)
        numbers: Sequence[int] = range(len(rows))
        if not job.options.settings.functions and not any(t.is_nested() or t == pl.Object for t in read.dtypes):
            seen: dict[tuple[object, ...], int] = {}
            numbers = [seen.setdefault(row, len(seen)) for row in rows]
            rows = list(seen)
        outcomes = run_singly(job, rows)
        for outcome in outcomes if job.idle else ():
            job.idle.difference_update(outcome.fired)
        return pl.DataFrame([self._cells(outcome) for outcome in outcomes], self.schema, orient="row")[list(numbers)]

    def _cells(self, outcome: Outcome) -> list[object]:
        job = self.job
        fired = "; ".join(map(job.rule_label, outcome.fired)) or None
        cells = [cell for verdict in outcome.verdicts or [Verdict()] * len(job.goals) for cell in verdict]
        return cells + [fired if name == "fired" else getattr(outcome, name) for name in job.extras]

    def _summary(self, found: pl.DataFrame) -> Summary:
        job, problems = self.job, found["problems"]
        troubled = problems.is_not_null()
        first = [(place + 1, problems[place]) for place in troubled.arg_true().head(MOST_PROBLEMS)]
        summary = Summary(self.size, singly=int(self.singly.sum()), problems=problems.count(), first_problems=first)
        summary.never_fired = [rule.name for rule in job.rules if rule.index in job.idle]
        for k, goal in enumerate(job.goals):
            best = found[f"best {k}"].alias("best")
            best = best.set(best.is_null() & troubled, PROBLEM).fill_null(NONE)
            counts = best.value_counts().sort("count", "best", descending=[True, False])
            count_into(summary.conclusions.setdefault(goal.name, Counter()), counts.iter_rows(), OTHER)
            if goal in job.expected:
                column = job.expected[goal]
                ranked, title = [best, found[f"second {k}"], found[f"third {k}"]], job.headings[column].title
                summary.scores[goal.name] = score(goal, title, self.frame[column], ranked, job.reader())
        for given in self.givens:
            entry = given.entry
            if strange := [(show(v), n) for v, n in given.values() if job.is_unknown(entry.attribute, v)]:
                count_into(summary.unknown_values.setdefault(entry.name, Counter()), strange, OTHER)
        return summary
