"""Two versions of a rulebase run side by side over a table of cases."""

from collections.abc import Iterator, Sequence
from itertools import tee

import polars as pl

from expert.api.rulebase import Rulebase
from expert.batch.answering import Answers
from expert.batch.files import Progress, case_chunks, job_for
from expert.batch.goals import Goal
from expert.batch.job import BatchOptions, Job, unused_name
from expert.batch.summary import MOST_COUNTED, NONE, OTHER, PROBLEM
from expert.batch.workers import answers
from expert.diff.blame import Blame
from expert.diff.changes import RuleChange
from expert.diff.impact import Impact, Transition
from expert.language.writing import write_statement
from expert.model.diagnostics import InputError
from expert.model.names import fold
from expert.model.terms import Statement
from expert.tables.cells import Chunk, Chunks
from expert.tables.layout import Layout
from expert.tables.reading import OpenTable


class SideBySide:
    """Runs both versions, each as a batch that watches only the changed rules."""

    def __init__(
        self, old: Rulebase, new: Rulebase, changes: Sequence[RuleChange], table: OpenTable, options: BatchOptions
    ) -> None:
        self.table, self.blame, self.impact = table, Blame((old.program, new.program), changes), Impact()
        self.jobs = [
            job_for(rulebase, table, options._replace(goals=goals, compared=self.blame.watched(version)))
            for version, (rulebase, goals) in enumerate(zip((old, new), _goals(old, new, options), strict=True))
        ]
        self.impact.warnings = list(dict.fromkeys(t for job in self.jobs for t in job.blank_summary().near_misses))
        self.goals = {fold(goal.name): goal for job in self.jobs for goal in job.goals}
        self.prints = any("printed" in job.extras for job in self.jobs)
        self.names = [goal.name for goal in self.goals.values()] + ["printed"] * self.prints
        self.impact.goals = [*self.names, "problems"]
        self._blamed: dict[tuple[object, ...], list[RuleChange]] = {}

    def changed_rows(self, progress: Progress, workers: int | None = None) -> Chunks:
        """The rows whose answers differ, with both answers. `impact` grows as they are taken."""
        copies = tee(case_chunks(self.jobs, self.table, []))
        runs = [self._run(job, chunks, workers) for job, chunks in zip(self.jobs, copies, strict=True)]
        for (chunk, old), (_, new) in zip(*runs, strict=True):
            yield self._compare(chunk, old, new)
            progress(self.impact.rows, chunk.progress)

    def _run(self, job: Job, chunks: Chunks, workers: int | None) -> Iterator[tuple[Chunk, pl.DataFrame]]:
        for chunk, found in answers(job, ((chunk, job.cases(chunk.frame)) for chunk in chunks), None, workers):
            yield chunk, self._in_common_columns(job, found)

    def _in_common_columns(self, job: Job, found: Answers) -> pl.DataFrame:
        """One version's answers by the place of each goal in `names`. A goal that it lacks has no answer."""
        verdicts, own = found.columns, {fold(goal.name): k for k, goal in enumerate(job.goals)}
        text, number = pl.lit(None, pl.String), pl.lit(None, pl.Float64)
        failed = pl.when(pl.col("problems").is_not_null()).then(pl.lit(PROBLEM)).otherwise(pl.lit(NONE))
        columns = [
            (pl.col(f"values {k}"), pl.col(f"best {k}"), pl.col(f"cf {k}"), pl.col(f"number {k}"))
            if (k := own.get(name)) is not None
            else (text, text, number, number)
            for name in self.goals
        ]
        printed = pl.col("printed") if "printed" in job.extras else text
        columns += [(printed, printed, number, number)] * self.prints
        return verdicts.select(
            *(
                column.alias(f"{kind} {k}")
                for k, (values, best, cf, exact) in enumerate(columns)
                for kind, column in {
                    "values": values,
                    "best": best.fill_null(failed),
                    "cf": cf,
                    "number": exact,
                }.items()
            ),
            "problems",
            "fired",
        )

    def _compare(self, chunk: Chunk, old: pl.DataFrame, new: pl.DataFrame) -> Chunk:
        differs = [
            old[f"values {k}"].ne_missing(new[f"values {k}"])
            | old[f"cf {k}"].ne_missing(new[f"cf {k}"])
            | old[f"number {k}"].ne_missing(new[f"number {k}"])
            | (old["problems"].is_null() != new["problems"].is_null()) & (old[f"best {k}"] != new[f"best {k}"])
            for k in range(len(self.names))
        ]
        changed = old["problems"].is_null() != new["problems"].is_null()
        for column in differs:
            changed |= column
        places = changed.arg_true()
        numbers = places.cast(pl.Int64) + self.impact.rows + 1
        self.impact.rows += len(changed)
        self.impact.changed += len(places)
        self.impact.unanswered += int((old["problems"].is_not_null() & new["problems"].is_not_null()).sum())
        old, new, chunk = old[places], new[places], chunk.gather(places)
        responsible = self._account(old, new, [column.gather(places) for column in differs])
        return chunk._replace(frame=chunk.frame.hstack(self._report(numbers, old, new, responsible)))

    def _account(self, old: pl.DataFrame, new: pl.DataFrame, differs: list[pl.Series]) -> pl.Series:
        """Count the changed rows, each kind of them at once, and give each row's responsible changes as text."""
        columns = {"old fired": old["fired"], "new fired": new["fired"], "failed": new["problems"].is_not_null()}
        for k, column in enumerate(differs):
            columns |= {
                f"old {k}": old[f"best {k}"].set(~column, None),
                f"new {k}": new[f"best {k}"].set(~column, None),
            }
        kinds = pl.DataFrame(columns).with_row_index("place").group_by(list(columns), maintain_order=True).agg("place")
        sizes, texts = kinds["place"].list.len(), []
        for rows, (old_fired, new_fired, failed, *values) in zip(sizes, kinds.drop("place").iter_rows(), strict=True):
            shifts = [
                Transition(name, *pair)
                for name, *pair in zip(self.names, values[::2], values[1::2], strict=True)
                if pair[0]
            ]
            involved: dict[RuleChange, None] = {}
            for shift in shifts or [Transition("problems", *((NONE, PROBLEM) if failed else (PROBLEM, NONE)))]:
                causes = self._causes(shift, old_fired, new_fired)
                involved.update(dict.fromkeys(causes))
                self._count(shift, causes, rows)
            self.impact.rows_of.update(dict.fromkeys(involved, rows))
            texts.append("; ".join(map(str, involved)) or None)
        spread = pl.DataFrame({"place": kinds["place"], "text": pl.Series(texts, dtype=pl.String)})
        return spread.explode("place").sort("place")["text"]

    def _causes(self, shift: Transition, old_fired: str | None, new_fired: str | None) -> list[RuleChange]:
        goal = None if PROBLEM in shift[1:] else self.goals.get(fold(shift.goal))
        key = goal, old_fired, new_fired
        if key not in self._blamed:
            if len(self._blamed) > 100 * MOST_COUNTED:
                self._blamed.clear()
            fired = ({int(index) for index in text.split("; ")} if text else set() for text in key[1:])
            self._blamed[key] = self.blame.of_case(frozenset([fold(goal.attribute.name)] if goal else ()), *fired)
        return self._blamed[key]

    def _count(self, shift: Transition, causes: list[RuleChange], rows: int) -> None:
        if shift not in self.impact.shifts and len(self.impact.shifts) >= MOST_COUNTED:
            shift = Transition(shift.goal, OTHER, OTHER)
        self.impact.shifts[shift] += rows
        counts = self.impact.causes[shift]
        for change in causes:
            counts[change] += rows

    def _report(self, numbers: pl.Series, old: pl.DataFrame, new: pl.DataFrame, responsible: pl.Series) -> pl.DataFrame:
        columns, versions = {"row": numbers}, (("old", old), ("new", new))
        for k, name in enumerate(self.names):
            for version, frame in versions:
                columns[f"{version} {name}"] = frame[f"values {k}"]
                columns |= {f"{version} {name} CF": frame[f"cf {k}"]} if k < len(self.goals) else {}
        columns |= {f"{version} problems": frame["problems"] for version, frame in versions}
        taken = {fold(name) for name in (*self.table.columns, *self.table.layout.header)}
        columns["responsible"] = responsible
        return pl.DataFrame({unused_name(taken, name): column for name, column in columns.items()})


def _goals(old: Rulebase, new: Rulebase, options: BatchOptions) -> list[list[str]]:
    """For each version, the goals of both that it can answer. A goal that a new rule builds on is still compared."""
    wanted = list(options.goals) or list(
        dict.fromkeys(
            text for each in (old, new) for goal in Job(each, {}, options, Layout()).goals for text in _texts(goal)
        )
    )
    found: list[list[str]] = [[], []]
    for text in wanted:
        errors = []
        for known, rulebase in zip(found, (old, new), strict=True):
            try:
                Job(rulebase, {}, options._replace(goals=[text]), Layout())
                known.append(text)
            except InputError as error:
                errors.append(error)
        if len(errors) == 2:
            raise errors[1]
    return found


def _texts(goal: Goal) -> Iterator[str]:
    for relation, pattern in goal.patterns:
        yield write_statement(Statement(relation, pattern))
