"""A network as inference sees it: variables numbered parents first, each with a table or a law.

A law is a distribution that is no table: a linear Gaussian, logistic or probit one, or a computed value.
"""

import copy
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from expert.bayes.formulas import Is, State, Term
from expert.model.diagnostics import InputError, Span, listing, suggest
from expert.model.names import fold
from expert.values import LongNumber, Number, numeral

Array: TypeAlias = NDArray[Any]
Scope: TypeAlias = tuple[int, ...]
Factor: TypeAlias = tuple[Scope, Array]
Columns: TypeAlias = Mapping[int, Any]  # by variable: state indexes, or the numbers of a continuous one

YES_NO = (True, False)
_TRUTH = {"yes": True, "true": True, "y": True, "no": False, "false": False, "n": False}
_SHARED = ("names", "arc_consistency")  # the parts of a model that auxiliary variables do not change
_ROUNDING = 2e-15
_erfc = np.vectorize(math.erfc, otypes=[float])


def as_number(value: object) -> float | None:
    """The finite number that a value is or spells."""
    try:
        number = float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def exact_number(value: Any) -> Number:
    """A number, or the text of one, in the form that `expert.values` computes with."""
    if type(value) is LongNumber:
        return value
    if isinstance(value, str) and (number := numeral(value)) is not None:
        return number
    return int(value) if isinstance(value, Integral) else float(value)


class Variable(NamedTuple):
    """A variable's name, its states (none if it is continuous) and its parents' names."""

    name: str
    states: tuple[State, ...]
    parents: tuple[str, ...] = ()

    @property
    def continuous(self) -> bool:
        return not self.states

    def position(self, value: object, span: Span | None = None) -> int:
        """The index of the state that a value names: by exact spelling, else as names, numbers or yes/no match."""
        if value.__class__ is str and value in self.states:
            return self.states.index(value)
        for k, state in enumerate(self.states):
            if state.__class__ is value.__class__ and state == value:
                return k
        # 1 and 0 mean yes and no only where there is nothing else: True is no face of a die.
        binary = all(_as_bit(state) is not None for state in self.states)
        for reading in (_as_name, _as_quantity, _as_bit if binary else _as_truth):
            key = reading(value)
            found = [k for k, state in enumerate(self.states) if reading(state) == key]
            if key is not None and len(found) == 1:
                return found[0]
        if self.continuous:
            raise InputError(
                f"{self.name} is continuous, so it has no state '{value}'", span, "Compare it with < or >."
            )
        hint = f"Its states are {listing(self.states, 20)}. {suggest(str(value), map(str, self.states))}".strip()
        fault = "is not yes or no" if isinstance(value, bool) else f"has no state '{value}'"
        raise InputError(f"{self.name} {fault}", span, hint)

    def numbers(self, span: Span | None = None) -> Array:
        """The number that each state stands for."""
        return self.exact_numbers(span).astype(float)

    def exact_numbers(self, span: Span | None = None) -> Array:
        """The same, as an array of Python numbers, which keep all their digits."""
        if all(as_number(state) is not None for state in self.states):
            return np.array([*map(exact_number, self.states)], dtype=object)
        truths = [_as_truth(state) for state in self.states]
        if None in truths:
            raise InputError(f"{self.name} is not a number", span, f"Its states are {listing(self.states, 20)}.")
        return np.array([1 if truth else 0 for truth in truths], dtype=object)


def _as_name(value: object) -> str:
    return fold(str(value))


def _as_quantity(value: object) -> float | None:
    return None if isinstance(value, bool | np.bool_) else as_number(value)


def _as_truth(value: object) -> bool | None:
    return _TRUTH.get(_as_name(value))


def _as_bit(value: object) -> bool | None:
    number = as_number(value)
    return _as_truth(value) if number is None else {1.0: True, 0.0: False}.get(number)


class LinearLaw(NamedTuple):
    """A distribution whose argument is linear in `inputs`, with a row of weights for each state of `switches`.

    A normal variable has the argument as its mean. The other kinds are yes/no variables; a step is true where the
    argument is positive.
    """

    kind: Literal["normal", "logistic", "probit", "step"]
    switches: Scope
    inputs: Scope
    weights: Array  # the last axis holds the intercept, a slope for each input, and the standard deviation

    def row(self, columns: Columns) -> Array:
        row: Array = self.weights[tuple(columns[v] for v in self.switches)]
        return row

    def argument(self, model: "Model", columns: Columns) -> Array:
        row = self.row(columns)
        terms = [row[..., k] * model.numbers(v, columns[v]) for k, v in enumerate(self.inputs, 1)]
        total = np.asarray(sum(terms, row[..., 0]))
        if self.kind == "step":  # sides that are equal as decimals must not differ by a float's rounding error
            return np.where(abs(total) <= _ROUNDING * sum(map(abs, terms), abs(row[..., 0])), 0.0, total)
        return total

    def log_chance(self, argument: Array, truth: Array | bool) -> Array:
        """The log probability that a yes/no variable has the given truth."""
        if self.kind == "step":
            return np.where((argument > 0) == truth, 0.0, -math.inf)
        signed = np.where(truth, argument, -argument)
        if self.kind == "logistic":
            return np.asarray(-np.logaddexp(0, -signed))
        near, far = np.maximum(signed, -30), np.clip(signed, -1e150, -30)  # far out, erfc underflows
        tail = -(far**2) / 2 - np.log(-far * math.sqrt(2 * math.pi)) - far**-2
        logs: Array = np.where(signed > -30, np.log(_erfc(-near / math.sqrt(2)) / 2), tail)
        return logs


class ComputedLaw(NamedTuple):
    """A law with no table: the value of a term in each world. Only sampling can follow it."""

    term: Term


class Model:
    """The variables of a network in parallel lists, indexed by variable number.

    A variable with no name is auxiliary: it splits a wide node or formula into small tables.
    """

    def __init__(self) -> None:
        self.variables: list[Variable] = []
        self.sizes: list[int] = []
        self.parents: list[Scope] = []
        self.tables: dict[int, Array] = {}
        self.laws: dict[int, LinearLaw | ComputedLaw] = {}
        self.constants: dict[int, int] = {}  # a variable with one state is always observed
        self.zeros: dict[int, list[bool]] = {}  # for a table with zeros: whether each state's column has one
        self.implied: dict[tuple[int, int], list[tuple[int, int]]] = {}  # the auxiliary states that each forces
        self.names = NameIndex()
        self.arc_consistency: object = None  # the index of its zeros that exact inference keeps, once it is built

    def add(self, variable: Variable, parents: Scope, law: Array | LinearLaw | ComputedLaw) -> int:
        v = len(self.variables)
        self.variables.append(variable)
        self.sizes.append(len(variable.states))
        self.parents.append(parents)
        if isinstance(law, np.ndarray):
            law.flags.writeable = False
            self.tables[v] = law
            if not law.all():
                self.zeros[v] = (law == 0).reshape(-1, law.shape[-1]).any(axis=0).tolist()
                self._note_implied(v, law)
        else:
            self.laws[v] = law
        if len(variable.states) == 1:
            self.constants[v] = 0
        return v

    def _note_implied(self, v: int, table: Array) -> None:
        """Record the states of auxiliary parents that follow from each state of `v`.

        For example, a false noisy-OR makes its whole chain false, which leaves its causes independent.
        """
        for axis, link in enumerate(self.parents[v]):
            if not self.variables[link].name:
                possible = np.asarray(table.any(axis=tuple(k for k in range(table.ndim - 1) if k != axis)))
                for state in np.flatnonzero(possible.sum(axis=0) == 1).tolist():
                    self.implied.setdefault((v, state), []).append((link, int(possible[:, state].argmax())))

    def extensible(self) -> "Model":
        """A copy to which a query may add auxiliary variables."""
        twin = copy.copy(self)
        vars(twin).update({key: copy.copy(part) for key, part in vars(self).items() if key not in _SHARED})
        return twin

    def resolve(self, test: Is, span: Span | None = None) -> tuple[int, int]:
        """The numbers of the variable and the state that a test names. `span` is its place if it has none."""
        v = self.names.find(test.variable, test.span or span)
        return v, self.variables[v].position(test.state, test.span or span)

    def shape(self, scope: Iterable[int]) -> tuple[int, ...]:
        return tuple([self.sizes[v] for v in scope])

    def end_to_end(self, variables: Collection[int]) -> tuple[dict[int, int], Array]:
        """Lay the variables' states out in one array: each variable's offset, and the variable at each index."""
        widths = np.array(self.shape(variables), dtype=int)
        starts = dict(zip(variables, (widths.cumsum() - widths).tolist(), strict=True))
        return starts, np.arange(len(widths)).repeat(widths)

    def grid(self, scope: Sequence[int]) -> dict[int, Array]:
        """Columns that broadcast to every combination of the scope's states."""
        return dict(zip(scope, np.indices(self.shape(scope), sparse=True), strict=True))

    def numbers(self, v: int, column: Any, span: Span | None = None) -> Any:
        """The numbers that a column of a variable stands for."""
        variable = self.variables[v]
        return column if variable.continuous else variable.numbers(span)[column]

    def ancestors(self, start: Iterable[int]) -> set[int]:
        """The given variables and all above them."""
        found, parents = set(start), self.parents
        queue = list(found)
        for v in queue:
            for parent in parents[v]:
                if parent not in found:
                    found.add(parent)
                    queue.append(parent)
        return found


class NameIndex:
    """Finds a number by name: by exact spelling, or else by folded spelling or label if that is unambiguous."""

    def __init__(self) -> None:
        self.exact: dict[str, int] = {}
        self._folded: dict[str, int | None] = {}
        self._labels: dict[str, int | None] = {}

    def add(self, name: str, number: int, label: str = "") -> None:
        self.exact[name] = number
        for index, key in ((self._folded, fold(name)), (self._labels, fold(label))):
            index[key] = None if key in index or not key else number

    def get(self, name: str) -> int | None:
        if name in self.exact:
            return self.exact[name]
        key = fold(str(name))
        return self._folded.get(key, self._labels.get(key))

    def find(self, name: str, span: Span | None = None) -> int:
        found = self.get(name)
        if found is None:
            hint = suggest(str(name), self.exact) or f"Its variables are {listing(list(self.exact), 20)}."
            raise InputError(f"the network has no variable '{name}'", span, hint)
        return found


def probability(value: object, what: str, span: Span | None) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{what} is {value}, which is not a probability", span, "Give a number from 0 to 1.")
    return float(value)
