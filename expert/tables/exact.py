"""One type for a column of answers whose chunks differ, chosen so that no digit is lost."""

from collections.abc import Iterable, Mapping, Sequence

import polars as pl

_DECIMAL_DIGITS = 38  # the most that Polars and Parquet hold


def decimal_type(columns: Iterable[pl.Series]) -> pl.DataType:
    """The Decimal type that holds some columns of numbers or numerals; text, if none does."""
    whole = scale = 0
    for column in columns:
        parts = column.cast(pl.String).str.extract_groups(r"([0-9]+)(?:\.([0-9]*?)0*)?(?:[eE]\+?(-?[0-9]+))?$")
        before, after, exponent = parts.struct.unnest()
        shift = exponent.cast(pl.Int64).fill_null(0)
        whole = max([whole, *(before.str.len_bytes() + shift).top_k(1).drop_nulls()])
        scale = max([scale, *(after.str.len_bytes().fill_null(0) - shift).top_k(1).drop_nulls()])
    return pl.Decimal(_DECIMAL_DIGITS, scale) if whole + scale <= _DECIMAL_DIGITS else pl.String()


def common_type(dtypes: set[pl.DataType], columns: Iterable[pl.Series]) -> pl.DataType:
    """For chunks of these types: decimals for floats and decimals, times for dates and times, and else text."""
    if all(dtype.is_numeric() for dtype in dtypes):
        return decimal_type(columns)
    times = dtypes - {pl.Date()}
    return times.pop() if len(times) == 1 and all(isinstance(each, pl.Datetime) for each in times) else pl.String()


def conformed(frame: pl.DataFrame, schema: Mapping[str, pl.DataType]) -> pl.DataFrame:
    """Cast a frame to a schema. Numbers go by way of text, since a float stands for the decimal it prints as."""
    return frame.with_columns(
        (_digits(pl.col(name)) if frame.schema[name].is_numeric() else pl.col(name)).cast(dtype)
        for name, dtype in schema.items()
        if frame.schema[name] != dtype
    )


def _digits(numbers: pl.Expr) -> pl.Expr:
    return numbers.cast(pl.String).str.strip_suffix(".0")


def concatenated(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    types = {name: {frame[name].dtype for frame in frames} for name in frames[0].columns}
    schema = {name: common_type(own, (f[name] for f in frames)) for name, own in types.items() if len(own) > 1}
    return pl.concat([conformed(frame, schema) for frame in frames] if schema else frames)
