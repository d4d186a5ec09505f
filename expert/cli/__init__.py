"""The `expert` command. Each subcommand is a module here with a `command`, imported only when it is used."""

import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from expert import collector
from expert.inputs.records import UnusedFactWarning
from expert.model.diagnostics import ExpertError, LimitError, printable

with collector.importing():
    import click

COMMANDS = (
    "run", "consult", "explain", "batch", "diff", "query", "check", "test", "format", "graph", "strategies", "serve",
    "publish", "lsp", "examples",
)  # fmt: skip
INTERRUPTED, PIPE_CLOSED = 130, 141


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"expert.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> object:
        with _quiet_endings():
            try:
                return super().invoke(ctx)
            except click.UsageError as error:  # it may quote an argument as it stands
                raise click.UsageError(printable(error.format_message()), error.ctx) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="expert")
def expert() -> None:
    """An expert system shell: rules with certainty factors, Bayesian networks, and an explanation for every answer.

    Exit status: 0 done; 1 a finding (contradiction, failed test or check, limit reached); 2 bad input.
    """


def main() -> None:
    gc.set_threshold(100_000)  # a rulebase is a great many small objects, and few of them become garbage
    warnings.simplefilter("ignore", UnusedFactWarning)  # the commands report those themselves
    _prepare_streams()
    _unwind_on_signals()
    try:
        with _quiet_endings():
            try:
                expert()
            finally:
                gc.freeze()  # spares the collector a last pass over everything
                sys.stdout.flush()
    except ExpertError as error:
        _leave(1 if isinstance(error, LimitError) else 2, str(error))
    except MemoryError:
        _leave(1, "out of memory")
    except OSError as error:
        _leave(2, printable(f"{error.filename or 'cannot write the output'}: {error.strerror or error}"))


def _prepare_streams() -> None:
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:  # closed by the caller
            setattr(sys, name, Path(os.devnull).open(mode, encoding="utf-8"))  # noqa: SIM115
    # A pipe or a file gets UTF-8, as every file that we read is, and not Windows's legacy code page.
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")


def _unwind_on_signals() -> None:
    """Being told to stop raises SystemExit, so that workers are stopped and half-written files removed."""
    for name in "SIGTERM", "SIGHUP", "SIGBREAK":
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) == signal.SIG_DFL:  # nohup ignores SIGHUP
            signal.signal(number, lambda number, _: sys.exit(128 + number))


@contextmanager
def _quiet_endings() -> Iterator[None]:
    """Ctrl-C and a closed pipe end with the shell's usual statuses. Click's would be 1, which means a finding."""
    try:
        yield
    except KeyboardInterrupt:
        _leave(INTERRUPTED)
    except BrokenPipeError:
        _leave(PIPE_CLOSED)


def _leave(status: int, message: str = "") -> NoReturn:
    for stream, text in (sys.stdout, ""), (sys.stderr, message and f"{message}\n"):
        try:
            stream.write(text)
            stream.flush()
        except OSError:  # Python would try again on its way out, and complain
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(status)
