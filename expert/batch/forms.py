"""A column that holds a whole form's ticks, such as `fever; cough CF 0.5`, as a CF column for each line of the form."""

import numpy as np
import polars as pl

from expert.batch.cells import CellReader, is_blank
from expert.batch.columns.decimals import Floats
from expert.batch.inputs import tickable
from expert.batch.series import factorize, from_python
from expert.inputs.typed import split_certainty
from expert.model.diagnostics import InputError, suggest
from expert.model.names import fold
from expert.model.presentation import Form
from expert.values import show


class Ticks:
    """Reads each distinct cell once. A line that is not ticked is "no", and an empty cell says nothing of any."""

    def __init__(self, form: Form, column: pl.Series, reader: CellReader) -> None:
        self.form, self.reader, self.lines = form, reader, tickable(form)
        presentation = reader.dialect.program.presentation
        self._spellings = {
            text: line
            for line, attribute in enumerate(self.lines)
            for text in (*(text for text, _ in attribute.wording.values()), presentation.label(attribute.name))
        } | {attribute.name: line for line, attribute in enumerate(self.lines)}
        self._lines = {fold(text): line for text, line in self._spellings.items()}
        cells, self._places = factorize(column)
        self._certainties = np.full((len(self.lines), len(cells)), np.nan)
        self._errors: list[InputError | None] = [None] * len(cells)
        for place, cell in enumerate(cells):
            try:
                self._read(cell, self._certainties[:, place])
            except InputError as error:
                self._errors[place] = error

    def certainties(self, line: int) -> pl.Series:
        return pl.Series(self._certainties[line][self._places], nan_to_null=True)

    def errors(self) -> pl.Series:
        """For each row whose cell cannot be read, the reason."""
        return from_python(self._errors).gather(pl.Series(self._places))

    def _read(self, cell: object, certainties: Floats) -> None:
        if is_blank(cell):
            return
        phrases = self.reader.dialect.phrases
        text = "; ".join(map(_text, cell)) if isinstance(cell, list) else show(cell)
        if not self._is_line(text) and phrases.is_unknown(text):
            certainties[:] = 0.0
            return
        certainties[:] = -1.0
        if self._is_line(text) or not phrases.is_nothing(text):
            for item in self.reader.items(text, self._is_line):
                name, written = (item, None) if fold(item) in self._lines else split_certainty(item)
                if fold(name) not in self._lines:
                    message = f"'{name}' is not one of the choices of \"{self.form.title}\""
                    raise InputError(message, hint=suggest(name, self._spellings))
                certainties[self._lines[fold(name)]] = 1.0 if written is None else self.reader.certainty(written)

    def _is_line(self, item: str) -> bool:
        return fold(item) in self._lines or fold(split_certainty(item)[0]) in self._lines


def _text(tick: object) -> str:
    """A member of a list from a program: a name, or a name and its certainty."""
    return f"{tick[0]} CF {tick[1]}" if isinstance(tick, tuple) and len(tick) == 2 else show(tick)
