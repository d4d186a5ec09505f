"""Reading a table of cases in chunks."""

import io
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from expert.files import codec_of, read_errors
from expert.model.diagnostics import InputError
from expert.tables import delimited, jsonl, parquet, workbooks
from expert.tables.cells import Chunk, Chunks, chunk_rows, column_names, line_range, renamed, without_blank_rows
from expert.tables.layout import Known, Layout, format_of, no_title
from expert.tables.worksheets import Worksheet, read_sheet

File = str | os.PathLike[str] | BinaryIO


@dataclass
class OpenTable:
    """An open table, whose rows can be read once."""

    name: str
    layout: Layout
    file: os.stat_result | None  # the status of the regular file behind it, if there is one
    sheet: Worksheet | None  # only for a workbook
    _chunks: Chunks

    @property
    def columns(self) -> list[str]:
        """The names of every chunk's columns: the header's, made distinct where they are empty or repeated."""
        return column_names(self.layout.header)

    def place(self, line: int) -> str:
        """How a message refers to one of a chunk's `lines`."""
        if self.layout.sheet:
            return f"{self.name}, sheet '{self.layout.sheet}', row {line}"
        return f"{self.name}, row {line}" if self.layout.format == "parquet" else f"{self.name}:{line}"

    def chunks(self, rows: int | None = None) -> Chunks:
        """The rows in order, at most `rows` at a time. A table with no rows gives one empty chunk."""
        rows = rows or chunk_rows(len(self.layout.header))
        empty: pl.DataFrame | None = pl.DataFrame(schema=dict.fromkeys(self.columns, pl.String))
        before = 0.0
        for chunk in self._chunks:
            frame, after = renamed(chunk.frame, self.columns), chunk.progress
            empty = frame if empty is not None and frame.is_empty() else None
            for start in range(0, frame.height, rows):
                left = max(0, 1 - (start + rows) / frame.height)
                progress = None if after is None else after - (after - before) * left
                yield chunk._replace(frame=frame, progress=progress).slice(start, rows)
            before = after or before
        if empty is not None:
            yield Chunk(empty, line_range(1, 0), 1.0)


@contextmanager
def open_table(
    source: File,
    known: Known = no_title,
    *,
    format: str | None = None,
    encoding: str = "utf-8-sig",
    sheet: str | None = None,
) -> Iterator[OpenTable]:
    """Open a path, or a binary stream, which is left open. A path is closed as soon as its last row is read."""
    name = name_of(source, "standard input")
    format = format_of(name, format)
    worksheet = None
    with ExitStack() as stack:
        with _errors(name, format, encoding):
            stream = stack.enter_context(Path(source).open("rb")) if isinstance(source, str | os.PathLike) else source
            file = regular_file(stream)
            path = Path(name).absolute() if file and stream is not source else None
            if not path and not Layout(format).delimited:  # the other formats are not read in one pass
                path = Path(stack.enter_context(tempfile.TemporaryDirectory())) / f"input.{format}"
                with path.open("wb") as copy:
                    shutil.copyfileobj(stream, copy)
                stream = stack.enter_context(path.open("rb"))
            if path and format == "parquet":
                layout, chunks = parquet.read(path)
            elif path and format == "xlsx":
                found = read_sheet(path, name, known, sheet)
                worksheet, (layout, chunks) = found.sheet, workbooks.read(found)
            else:
                layout, chunks = _read_text(stack, stream, name, known, format, encoding)

        def guarded() -> Chunks:
            with _errors(name, format, encoding):
                yield from chunks
            stack.close()  # Windows cannot replace an open file

        yield OpenTable(name, layout, file, worksheet, guarded())


def _read_text(
    stack: ExitStack, stream: BinaryIO, name: str, known: Known, format: str, encoding: str
) -> tuple[Layout, Chunks]:
    buffered: Any = stream
    if not isinstance(buffered, io.BufferedReader):
        buffered = io.BufferedReader(buffered)
        stack.callback(buffered.detach)
    codec = codec_of(buffered, encoding)
    text = io.TextIOWrapper(buffered, codec, newline="")
    stack.callback(text.detach)
    if format == "jsonl":
        layout, chunks = jsonl.read(text, name)
    else:
        layout, chunks = delimited.read(text, name, known, format)
        chunks = map(without_blank_rows, chunks)
    if file := regular_file(stream):
        size = max(file.st_size, 1)
        chunks = (chunk._replace(progress=min(1.0, stream.tell() / size)) for chunk in chunks)
    # Output is always UTF-8, which Excel only knows by its mark.
    return layout._replace(bom=codec != "utf-8"), chunks


@contextmanager
def _errors(name: str, format: str, encoding: str) -> Iterator[None]:
    try:
        with read_errors(name, encoding):
            yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        reason = str(error).partition("\n")[0]
        hint = "Check that the file is whole, and that its name ends as its format's does."
        raise InputError(f"cannot read {name} as {format}: {reason}", hint=hint) from None


def name_of(file: File, stream_name: str) -> str:
    return os.fspath(file) if isinstance(file, str | os.PathLike) else stream_name


def regular_file(file: File) -> os.stat_result | None:
    """The status of the file behind a path or stream; None if it is missing, a pipe or a device."""
    with suppress(OSError, AttributeError):
        status = os.stat(file if isinstance(file, str | os.PathLike) else file.fileno())  # noqa: PTH116
        if stat.S_ISREG(status.st_mode):
            return status
    return None
