"""A table's rows as a frame of cases: one column for each heading that is read."""

from collections.abc import Sequence
from functools import cache, reduce

import polars as pl

from expert.batch.cells import CellReader
from expert.batch.forms import Ticks
from expert.batch.inputs import Heading
from expert.batch.series import from_python, plain_column
from expert.inputs.paths import Field
from expert.inputs.python_values import as_list, as_record, plain
from expert.inputs.records import gather
from expert.model.diagnostics import InputError
from expert.model.presentation import Form


def cases_of(frame: pl.DataFrame, headings: Sequence[Heading], reader: CellReader) -> pl.DataFrame:
    """Extract a column for each heading, named by its key. With no headings, the result keeps the frame's height."""

    def source(column: str, path: tuple[str, ...]) -> pl.Series:
        # Not recursive: a closure that holds itself would keep each chunk's frame alive until a garbage collection.
        return reduce(lambda found, name: found.struct.field(name), path, frame.get_column(column))

    @cache
    def records(column: str, path: tuple[str, ...], field: Field) -> list[dict[str, object] | InputError]:
        return [_gathered(field, cell) for cell in source(column, path).to_list()]

    @cache
    def ticks(column: str, form: Form) -> Ticks:
        return Ticks(form, plain_column(frame.get_column(column)), reader)

    def column_of(heading: Heading) -> pl.Series:
        if heading.form:
            form = ticks(heading.column, heading.form)
            return form.errors() if heading.line is None else form.certainties(heading.line)
        if heading.gathered:
            found = records(heading.column, heading.path, heading.gathered)
            return from_python([each.get(heading.title) if isinstance(each, dict) else each for each in found])
        return plain_column(source(heading.column, heading.path))

    columns = [column_of(heading).alias(heading.key) for heading in headings]
    return pl.DataFrame(columns or [pl.zeros(frame.height, pl.Int8, eager=True)])


def _gathered(field: Field, cell: object) -> dict[str, object] | InputError:
    """The fields that are read of one record, by attribute; or why it has none, which is then its row's problem."""
    found: dict[str, object] = {}
    try:
        if (record := as_record(cell)) is not None:
            gather(field, record, found)
        elif not field.attribute and (as_list(cell) is not None or plain(cell) is not None):
            raise InputError(f"the rules read fields of {field.name}, but it is not a record")
    except InputError as error:
        return error
    return found
