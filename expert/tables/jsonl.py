"""JSON Lines.

Polars parses each key whose values all have one type. A key with values of several types, or with numbers that a
float would round, becomes a column of Python objects, so that no value changes on the way in.
"""

import io
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from functools import reduce
from itertools import islice
from operator import itemgetter
from typing import BinaryIO, TextIO, TypeAlias

import polars as pl

from expert.model.diagnostics import InputError
from expert.tables import cells
from expert.tables.cells import Chunk, Chunks, chunk_rows, leaves, send, storable, titled
from expert.tables.layout import DataType, Layout
from expert.tables.records import span_on_line

Lines = dict[int, str]
"""Lines that are not empty, by number."""

_Shape: TypeAlias = "type | tuple[tuple[str, _Shape], ...] | frozenset[_Shape]"
"""The type of a JSON value in a form that is quick to hash: a scalar's class, an object's fields, a list's members."""

_INFER_ROWS = 10_000  # at a time, while the number of columns is unknown
_HINT = 'Write one case a line, like {"sky": "clear"}.'
_LONG_NUMBER = r'":\s*(?:\[[^\]"]*)?-?(?:[0-9]{16}|[0-9.]*[1-9](?:\.?[0-9]){17})'
_TYPES = {type(None): pl.Null(), bool: pl.Boolean(), int: pl.Int64(), Decimal: pl.Float64(), str: pl.String()}


def read(text: TextIO, name: str) -> tuple[Layout, Chunks]:
    """Read a file in two passes, since a key may first appear on the last line. The first finds the columns."""
    schema: dict[str, pl.DataType] = {}
    long: set[str] = set()
    for lines in _blocks(text, _INFER_ROWS):
        block = pl.Series(["\n".join(lines.values())])
        if block.str.contains(_LONG_NUMBER).item():
            long.update(block.str.extract_all(f'[^"]*{_LONG_NUMBER}').item().str.extract('^([^"]*)').unique())
        for key, dtype in _types(lines, block, name).items():
            schema[key] = _common_type(schema.get(key, dtype), dtype)
    if not schema:
        raise InputError(f"{name} is empty", hint=_HINT)
    schema |= {key: pl.Object() for key in schema if long & _keys({key: schema[key]}, pl.Float64)}
    text.seek(0)

    def chunks() -> Chunks:
        for lines in _blocks(text, chunk_rows(len(schema))):
            yield Chunk(
                _parse(lines, name, schema),
                pl.Series(list(lines), dtype=pl.Int64),
                written=pl.Series(list(lines.values()), dtype=pl.String),
            )

    return Layout("jsonl", tuple(schema), types=tuple(schema.values())), chunks()


def _blocks(text: TextIO, rows: int) -> Iterator[Lines]:
    first = 1
    while lines := text.readlines(cells.BLOCK_CHARS):
        filled = filter(itemgetter(1), enumerate(map(str.strip, lines), first))
        while block := dict(islice(filled, rows)):
            yield block
        first += len(lines)


def _keys(schema: Mapping[str, pl.DataType], wanted: type[pl.DataType]) -> set[str]:
    """The keys, at any depth, that hold one type, each in both of the ways that JSON may spell it."""
    keys = {path[-1] for name in schema for path, dtype in leaves((name,), schema[name], True) if dtype == wanted}
    return {json.dumps(key, ensure_ascii=escaped)[1:-1] for key in keys for escaped in (False, True)}


def _types(lines: Lines, block: pl.Series, name: str) -> Mapping[str, pl.DataType]:
    with suppress(pl.exceptions.PolarsError):
        frame = pl.read_ndjson(block.item().encode(), infer_schema_length=None)
        # Polars takes a mixture of text and other values for text.
        texts = "|".join(map(pl.escape_regex, _keys(frame.schema, pl.String)))
        mixed = block.str.contains(rf'"(?:{texts})"\s*:\s*(?:[^"n\[\s]|\[\s*(?:"[^"]*"\s*,\s*)*[^"\]\s])').item()
        if frame.height == len(lines) and not mixed:
            return frame.schema
    shapes: dict[str, set[_Shape]] = {}
    for number, line in lines.items():
        for key, value in _json_object(line, name, number).items():
            shapes.setdefault(key, set()).add(_shape(value))
    return {key: reduce(_common_type, map(_type_of, sorted(found, key=repr))) for key, found in shapes.items()}


def _shape(value: object) -> _Shape:
    if isinstance(value, dict):
        return tuple([(key, _shape(each)) for key, each in value.items()])
    if isinstance(value, list):
        return frozenset(map(_shape, value))
    return object if isinstance(value, int) and value.bit_length() > 63 else type(value)


def _type_of(shape: _Shape) -> pl.DataType:
    if isinstance(shape, tuple):
        return _struct({key: _type_of(each) for key, each in shape})
    if isinstance(shape, frozenset):
        return _list(reduce(_common_type, map(_type_of, sorted(shape, key=repr)), _TYPES[type(None)]))
    return _TYPES.get(shape, pl.Object())


def _struct(fields: dict[str, pl.DataType]) -> pl.DataType:
    return pl.Object() if pl.Object in fields.values() else pl.Struct(fields)


def _instance(dtype: DataType) -> pl.DataType:
    return dtype if isinstance(dtype, pl.DataType) else dtype()


def _list(inner: DataType) -> pl.DataType:
    return pl.Object() if inner == pl.Object else pl.List(inner)


def _common_type(one: DataType, other: DataType) -> pl.DataType:
    one, other = _instance(one), _instance(other)
    if isinstance(one, pl.Struct) and isinstance(other, pl.Struct):
        fields = {name: _instance(dtype) for name, dtype in one}
        return _struct(fields | {key: _common_type(fields.get(key, each), each) for key, each in other})
    if isinstance(one, pl.List) and isinstance(other, pl.List):
        return _list(_common_type(one.inner, other.inner))
    if one.is_numeric() and other.is_numeric() and one != other:
        return pl.Float64() if pl.Float64 in (one, other) else pl.Int128()
    return other if one in (pl.Null, other) else one if other == pl.Null else pl.Object()


def _parse(lines: Lines, name: str, schema: dict[str, pl.DataType]) -> pl.DataFrame:
    regular = {key: dtype for key, dtype in schema.items() if dtype != pl.Object}
    frame = pl.read_ndjson("\n".join(lines.values()).encode(), schema=regular) if regular else pl.DataFrame()
    if len(regular) == len(schema):
        return frame
    rows = [_json_object(line, name, number) for number, line in lines.items()]
    return pl.DataFrame(
        [frame[key] if key in regular else pl.Series(key, [row.get(key) for row in rows], pl.Object) for key in schema]
    )


def _refuse(constant: str) -> None:
    raise json.JSONDecodeError(f"write null for {constant}", constant, 0)


_DECODER = json.JSONDecoder(parse_constant=_refuse, parse_float=Decimal)


def _json_object(line: str, name: str, number: int) -> dict[str, object]:
    try:
        value = _DECODER.decode(line)
    except json.JSONDecodeError as error:
        place = span_on_line(name, number, line, line.find(error.doc) + error.pos, 1)
        raise InputError(f"this line is not JSON: {error.msg}", place, _HINT) from None
    except (ValueError, RecursionError):
        message = "this line has a number that is too long, or is nested too deeply"
        raise InputError(message, span_on_line(name, number, line), _HINT) from None
    if not isinstance(value, dict):
        raise InputError("this line is not a JSON object", span_on_line(name, number, line), _HINT)
    return value


def as_written(chunk: Chunk, layout: Layout) -> Iterator[pl.Series]:
    """For CSV: records and lists as JSON text. Once parsed, each record has the keys of all."""
    types = dict(zip(layout.header, layout.types, strict=True))
    changed = {key: pl.String for key, dtype in types.items() if dtype.is_nested()}
    if changed and chunk.written is not None and len(chunk.written):
        names = dict(zip(layout.header, chunk.frame.columns, strict=False))
        for column in pl.read_ndjson(chunk.written.str.join("\n").item().encode(), schema=changed):
            yield column.alias(names[column.name])


def write(out: BinaryIO, chunk: Chunk, header: list[str], carried: int) -> None:
    """Lines that were read as JSON are kept as they are, with the columns after the first `carried` added."""
    if chunk.written is None:
        send(out, _encoded(titled(storable(chunk.frame), header)))
    elif len(chunk.written):
        lines = chunk.written
        if chunk.frame.width > carried:
            added = pl.Series(_encoded(chunk.frame[:, carried:]).decode().split("\n")[:-1]).str.slice(1)
            opening = lines.str.strip_suffix("}").str.strip_chars_end()
            lines = (opening + ",").zip_with(opening != "{", opening) + added
        send(out, (lines.str.join("\n").item() + "\n").encode())


def _encoded(frame: pl.DataFrame) -> bytes:
    """Polars would put a Decimal in quotes, so each is marked and the quotes are taken off afterwards."""
    buffer, mark = io.BytesIO(), os.urandom(8).hex()
    digits = pl.selectors.decimal().cast(pl.String).str.replace(r"\.0+$|(\.[0-9]+?)0+$", "${1}")
    marked = digits.str.replace(".+", f"{mark}${{0}}{mark}")
    frame.with_columns(pl.col(pl.Binary).bin.encode("hex"), marked).write_ndjson(buffer)
    if not any(dtype.is_decimal() for dtype in frame.dtypes):
        return buffer.getvalue()
    return buffer.getvalue().replace(f'"{mark}'.encode(), b"").replace(f'{mark}"'.encode(), b"")
