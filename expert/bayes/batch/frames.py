"""Read cases from a Polars or pandas frame, and add the answers to it as columns."""

import math
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from expert.bayes.answers import MOMENTS
from expert.bayes.batch.cases import UNOBSERVED, Cases
from expert.bayes.batch.queries import posteriors_by_case
from expert.bayes.model.evidence import ImpossibleEvidence, measurement
from expert.bayes.model.model import Array, Model, Variable
from expert.bayes.query import NetworkQuery, Options
from expert.model.diagnostics import InputError, listing
from expert.model.names import fold

if TYPE_CHECKING:
    import polars as pl

_BLANKS = ("", "unknown", "?")


def answer_frame(model: Model, frame: Any, targets: Sequence[int], options: Options) -> Any:
    library = next(
        (c.__module__.partition(".")[0] for c in type(frame).__mro__[::-1] if c.__name__ == "DataFrame"), None
    )
    if library not in ("polars", "pandas"):
        raise InputError(f"the cases must be a Polars or pandas DataFrame, not {type(frame).__name__}")
    problems: dict[int, str] = {}
    cells = _polars_cells if library == "polars" else _pandas_cells
    arrays = {
        variable.name: _read(variable, *cells(frame[header], variable), problems)
        for header, variable in _evidence_columns(model, list(frame.columns))
    }
    cases = Cases(model, arrays)
    answers = posteriors_by_case(model, targets, cases, options)
    added: dict[str, Array] = {}
    for v, (values, _, errors) in zip(targets, answers, strict=True):
        name, states, _ = model.variables[v]
        for k, header in enumerate([f"{name}={state}" for state in states] or [f"{name} {key}" for key in MOMENTS]):
            added[header] = values[:, k]
            if errors is not None:
                added[f"{header} standard error"] = errors[:, k]
    if answers:
        problems = _clashes(model, cases, np.flatnonzero(~answers[0].possible)) | problems
    return _extended(frame, library, added, problems)


def _evidence_columns(model: Model, headers: Sequence[object]) -> list[tuple[object, Variable]]:
    found: dict[int, object] = {}
    for header in headers:
        if (v := model.names.get(str(header))) is not None:
            if v in found:
                message = f"the columns '{found[v]}' and '{header}' both name {model.variables[v].name}"
                raise InputError(message, hint="Remove or rename one of them.")
            found[v] = header
    if not found:
        raise InputError(
            "no column names a variable of the network", hint=f"They are {listing(list(model.names.exact), 20)}."
        )
    return [(header, model.variables[v]) for v, header in found.items()]


def _polars_cells(column: "pl.Series", variable: Variable) -> tuple[Array, Sequence[object]]:
    """A code for each cell, and the value for which each code stands.

    As a fast path, a column that holds only the names of states is cast to an Enum.
    """
    import polars as pl

    values = [state for state in variable.states if isinstance(state, str)]
    if values and column.dtype == pl.String:
        codes = column.cast(pl.Enum(values), strict=False)
        if codes.null_count() == column.null_count():
            codes = codes.to_physical()
            return (codes.cast(pl.Int64).fill_null(-1) if codes.has_nulls() else codes).to_numpy(), values
    if column.dtype.is_nested() or column.dtype == pl.Object:
        raise InputError(f"the column '{column.name}' must hold text, numbers or yes/no")
    column = column if column.dtype.is_numeric() else column.cast(pl.String)
    ranks = column.rank("dense").cast(pl.Int64).fill_null(0).to_numpy()
    return ranks - 1, column.drop_nulls().unique().sort().to_list()


def _pandas_cells(column: Any, variable: Variable) -> tuple[Array, Sequence[object]]:
    codes, values = column.factorize()
    return codes, values.tolist()


def _read(variable: Variable, codes: Array, values: Sequence[object], problems: dict[int, str]) -> Array:
    """The state indexes or numbers of a column. The code -1 is an empty cell."""
    blank = math.nan if variable.continuous else UNOBSERVED
    meanings, faults = [], {}
    for code, value in enumerate(values):
        try:
            meanings.append(measurement(variable, value) if variable.continuous else variable.position(value))
        except InputError as error:
            meanings.append(blank)
            if value == value and fold(str(value)) not in _BLANKS:
                faults[code] = ". ".join(filter(None, (error.diagnostics[0].message, error.diagnostics[0].hint)))
    if faults:
        for row in np.flatnonzero(np.isin(codes, list(faults))).tolist():
            problems.setdefault(row, faults[codes[row]])
    return np.array([*meanings, blank]).take(codes)


def _clashes(model: Model, cases: Cases, rows: Array) -> dict[int, str]:
    """What is impossible in each row. A clash found in one row is first looked for in the others."""
    found: dict[int, str] = {}
    while len(rows):
        try:
            NetworkQuery(model, cases.findings(rows[0]), {}).check()
            message, names = "the evidence is impossible", None
        except ImpossibleEvidence as error:
            message, names = error.diagnostics[0].message, error.variables
        alike = np.full(len(rows), names is not None)
        for v in map(model.names.find, names or ()):
            column = cases.columns[v] if v in cases.columns else cases.numbers[v]
            alike &= column[rows] == column[rows[0]]
        alike[0] = True
        found.update(dict.fromkeys(rows[alike].tolist(), message))
        rows = rows[~alike]
    return found


def _extended(frame: Any, library: str, added: dict[str, Array], problems: dict[int, str]) -> Any:
    """The frame with its answers, which are empty in the rows that have a problem."""
    notes: dict[str, list[str | None]] = {}
    if problems:
        failed = np.isin(np.arange(len(frame)), list(problems))
        added = {header: np.where(failed, math.nan, column) for header, column in added.items()}
        header = "problems"
        while header in frame.columns:
            header += " found"
        notes[header] = [problems.get(row) for row in range(len(frame))]
    if library == "pandas":
        pandas = sys.modules["pandas"]  # loaded already, since the frame is its own
        answers = pandas.DataFrame(added | notes, index=frame.index)
        return pandas.concat([frame.drop(columns=list(added), errors="ignore"), answers], axis=1)
    import polars as pl

    columns = [pl.Series(header, column, nan_to_null=bool(problems)) for header, column in (added | notes).items()]
    return frame.drop(added.keys() & set(frame.columns)).hstack(columns)
