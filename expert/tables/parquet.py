"""Read and write Parquet files in chunks."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl
from polars.io.plugins import register_io_source

from expert.tables.cells import Chunk, Chunks, chunk_rows, line_range, storable, titled
from expert.tables.exact import common_type, conformed
from expert.tables.layout import Layout

# Polars keeps notes on each Parquet row group until the end, as large as this many rows. Groups that grow as the
# square root of the table make the notes and the group in hand smallest together.
_GROUP_NOTES = 240


def read(path: Path) -> tuple[Layout, Chunks]:
    scan = pl.scan_parquet(path, glob=False, hive_partitioning=False)
    schema = scan.collect_schema()

    def chunks() -> Chunks:
        done, total = 0, scan.select(pl.len()).collect().item()
        yield Chunk(schema.to_frame(), line_range(1, 0))
        for frame in scan.collect_batches(chunk_size=chunk_rows(len(schema))):
            yield Chunk(frame, line_range(done + 1, frame.height), (done + frame.height) / max(total, 1))
            done += frame.height

    return Layout("parquet", tuple(schema), types=tuple(schema.values())), chunks()


def write(path: Path, header: list[str], frames: Iterable[pl.DataFrame]) -> None:
    """Write chunks to one file. Polars cannot append to Parquet, so they are first stored beside it as Arrow files."""
    parts: list[Path] = []
    types: dict[str, set[pl.DataType]] = {}
    rows = 0
    for frame in frames:
        rows += frame.height
        frame = titled(storable(frame), header)
        for name, dtype in frame.schema.items():
            types.setdefault(name, set()).add(dtype)
        parts.append(path.with_name(f"{len(parts)}.arrow"))
        parts[-1].write_bytes(frame.write_ipc(None, compression="lz4").getvalue())

    def stored() -> Iterator[pl.DataFrame]:
        """One part at a time: `scan_ipc` reads far ahead, and so takes more memory the more rows there are."""
        return (pl.read_ipc(part.read_bytes()) for part in parts)

    schema = {
        name: common_type(own, (frame[name] for frame in stored())) if len(own) > 1 else own.pop()
        for name, own in types.items()
    }
    scan = register_io_source(lambda *_: (conformed(frame, schema) for frame in stored()), schema=schema)
    try:
        scan.sink_parquet(path, row_group_size=max(chunk_rows(len(header)), math.isqrt(rows * _GROUP_NOTES)))
    except pl.exceptions.PolarsError as error:  # a full disk comes this way too
        raise OSError(str(error).partition("\n")[0]) from None
