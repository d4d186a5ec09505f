"""`expert batch`"""

import json
import sys
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import click

from expert import Rulebase
from expert.api.rulebase import settings_for
from expert.cli.options import (
    CaseOptions,
    InOrder,
    TableFlags,
    case_options,
    refuse_overwriting,
    rulebase_argument,
    table_options,
)
from expert.model.diagnostics import InputError, missing_extra
from expert.render.console import Console
from expert.tables.layout import FORMATS, format_of

if TYPE_CHECKING:
    from expert.batch.files import Progress
    from expert.batch.job import Job
    from expert.batch.summary import Summary
    from expert.tables.reading import File

FORMAT = click.Choice(FORMATS, case_sensitive=False)
CONNECT_SECONDS = 10


class _BatchFlags(TableFlags):
    source_format: str | None
    target_format: str | None
    expected: str | None
    confusion: str | None
    fired: bool
    scheduler: str | None
    workers: int | None
    chunk_rows: int | None
    overwrite_input: bool
    verbatim: bool
    as_json: bool
    quiet: bool


@click.command("batch", cls=InOrder, short_help="Run a rulebase on every row of a table.")
@rulebase_argument
@click.argument("cases")
@table_options
@click.option("--output", "-o", default="-", metavar="FILE", help="Where to write; by default, standard output.")
@click.option("--fired", is_flag=True, help="Add a column of the rules that fired.")
@click.option("--expected", metavar="COLUMN", help="Score the first goal against this column.")
@click.option("--confusion", metavar="FILE", help="Write the score's whole confusion matrix to this table.")
@click.option("--from", "source_format", type=FORMAT, help="The format of CASES, if its name does not show it.")
@click.option("--to", "target_format", type=FORMAT, help="The format of the output, if its name does not show it.")
@click.option("--overwrite-input", is_flag=True, help="Allow the output to replace CASES.")
@click.option("--verbatim", is_flag=True, help="In CSV, put no apostrophe before text that looks like a formula.")
@click.option("--workers", type=click.IntRange(1), metavar="N", help="Use at most N processes.")
@click.option("--scheduler", metavar="ADDRESS", help="Send the chunks to this Dask cluster.")
@click.option("--chunk-rows", type=click.IntRange(1), metavar="N", help="Take this many rows at a time.")
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
@click.option("--quiet", "-q", is_flag=True, help="Show no progress bar and no summary.")
@case_options
def command(
    rulebase: Rulebase, encoding: str, case: CaseOptions, cases: str, output: str, **flags: Unpack[_BatchFlags]
) -> None:
    """Run RULES on every row of the table CASES (CSV, TSV, Parquet, JSON Lines or xlsx; - is standard input).

    The output is the same table, with each goal's answer and its certainty. A summary goes to standard error.
    """
    from expert.batch.files import answered, job_for, open_cases
    from expert.batch.job import BatchOptions
    from expert.render.batch import header_warnings, summary_view
    from expert.tables.reading import regular_file
    from expert.tables.writing import output_layout, write_table

    source, target = streams(cases, output, flags["target_format"])
    settings = settings_for(case.strategy, None, case.limit)
    options = BatchOptions(settings, case.facts, case.goals, flags["expected"], flags["fired"], summarize=True)
    options = options._replace(certainties=flags["certainties"], date_order=flags["date_order"])
    with ExitStack() as stack:
        table = stack.enter_context(open_cases(rulebase, source, encoding, flags["sheet"], flags["source_format"]))
        layout = output_layout(target, table, flags["target_format"])
        options = options._replace(typed=not layout.delimited, decimal_comma=layout.delimited and layout.decimal_comma)
        job = job_for(rulebase, table, options)
        if flags["confusion"]:
            _check_confusion(job, flags["confusion"], cases, output)
        executor, workers = stack.enter_context(_cluster(flags["scheduler"], flags["workers"]))
        on_screen = output == "-" and not regular_file(target)  # a pipe may end there too, under the bar
        hidden = flags["quiet"] or on_screen or not sys.stderr.isatty()
        summary, progress = job.blank_summary(), stack.enter_context(progress_bar(hidden))
        escaped = write_table(
            target,
            answered(job, table, summary, progress, executor, workers, flags["chunk_rows"]),
            table,
            format=flags["target_format"],
            overwrite_input=flags["overwrite_input"],
            verbatim=flags["verbatim"],
        )
    if flags["confusion"]:
        _write_confusion(job, summary, flags["confusion"], flags["verbatim"])
    if flags["as_json"]:
        click.echo(json.dumps(summary.to_json() | {"escaped": escaped}), err=output == "-")
    elif not flags["quiet"]:
        Console(sys.stderr).print(summary_view(summary, None if output == "-" else output, job.added[-1], escaped))
    else:
        Console(sys.stderr).print(header_warnings(summary))
    sys.exit(1 if summary.problems else 0)


def streams(cases: str, output: str, format: str | None = None) -> tuple["File", "File"]:
    """What to read and what to write, where `-` is a standard stream."""
    if output == "-" and sys.stdout.isatty() and format_of("", format) in ("parquet", "xlsx"):
        raise InputError(f"{format} is not for a terminal", hint="Name a file with -o.")
    _require_table_name(output)
    return sys.stdin.buffer if cases == "-" else cases, sys.stdout.buffer if output == "-" else output


def _require_table_name(path: str) -> None:
    if Path(path).suffix.lower() in (".rules", ".facts", ".dmn"):
        raise InputError(f"{path} is no name for a table", hint="Write to another file, such as answers.csv.")


def _check_confusion(job: "Job", path: str, cases: str, output: str) -> None:
    """Refuse a --confusion that cannot be written, before the batch runs."""
    if not job.expected:
        raise InputError("--confusion needs expected answers", hint="Name their column with --expected.")
    if Path(path).resolve() == Path(output).resolve():
        raise InputError(f"{path} cannot hold both the answers and the confusion matrix", hint="Name two files.")
    _require_table_name(path)
    format_of(path)
    refuse_overwriting(cases, path)


def _write_confusion(job: "Job", summary: "Summary", path: str, verbatim: bool) -> None:
    """Write the confusion matrix of the first goal that is scored."""
    from expert.batch.scoring import confusion_frame
    from expert.tables.cells import Chunk, line_range
    from expert.tables.writing import write_table

    frame = confusion_frame(summary.scores[next(goal.name for goal in job.goals if goal in job.expected)])
    write_table(path, [Chunk(frame, line_range(1, frame.height))], verbatim=verbatim)


@contextmanager
def _cluster(address: str | None, workers: int | None) -> Iterator[tuple[Executor | None, int | None]]:
    """An executor, and how many chunks it can work on at once."""
    if address is None:
        yield None, workers
        return
    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler needs Dask", hint=missing_extra("cluster")) from None
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        hint = "Check that `dask scheduler` is running there, and write its address as tcp://host:port."
        raise InputError(f"cannot reach a Dask scheduler at {address}", hint=hint) from None
    with client:
        if not (threads := sum(client.nthreads().values())):
            Console(sys.stderr).print(f"Waiting for a worker to join {address} ...")
        try:
            yield client.get_executor(pure=False), workers or threads
        except dask.KilledWorker:
            hint = "They may have run out of memory: try a smaller --chunk-rows."
            raise InputError("one chunk has killed several of the cluster's workers", hint=hint) from None
        except (CancelledError, dask.comm.CommClosedError):
            raise InputError(f"lost the Dask scheduler at {address}", hint="Nothing was written.") from None
        except ImportError as error:
            hint = "Install the same version of expert on each of them."
            raise InputError(f"the cluster's workers lack {error.name}", hint=hint) from None


@contextmanager
def progress_bar(hidden: bool) -> Iterator["Progress"]:
    if hidden:
        yield lambda rows, share: None
        return
    from rich import console, progress

    parts = progress.BarColumn(), "{task.fields[rows]:,} rows", progress.TimeRemainingColumn()
    stderr = console.Console(stderr=True)
    with progress.Progress(*parts, console=stderr, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None, rows=0)
        yield lambda rows, share: bar.update(task, total=None if share is None else 1, completed=share, rows=rows)
