"""Writing a network as BIF or as rule text."""

import gzip
import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path

import numpy as np

from expert.bayes.build import causes_of, rows_of
from expert.bayes.exact.elimination import forward, plan_for
from expert.bayes.formats import bif
from expert.bayes.formulas import Connective, Formula, Intersection, Is, Quantity, State, Value, as_formula, spell
from expert.bayes.model.model import Array, Model
from expert.bayes.nodes import Chances, Logistic, Node, NoisyOr, Normal, Probit, Table
from expert.bayes.tables import check_size
from expert.files import replacing
from expert.language.writing import in_quotes, quote
from expert.model.diagnostics import InputError
from expert.model.names import fold

_NETWORK_WORDS = {"otherwise", "leak", "p", "end", "yes", "no", "true", "false"}  # plain names elsewhere in a rulebase


def write(path: str | os.PathLike[str], name: str, nodes: Sequence[Node], model: Model) -> None:
    ending = Path(path).name.lower()
    if not ending.endswith((".bif", ".bif.gz", ".rules")):
        raise InputError(
            f"cannot tell in which format to write {path}", hint="End the name in .bif, .bif.gz or .rules."
        )
    lines = _rules(name, nodes, model) if ending.endswith(".rules") else _bif(name, model)
    data = "".join(f"{line}\n" for line in lines).encode()
    with replacing(path) as scratch:
        scratch.write_bytes(gzip.compress(data, mtime=0) if ending.endswith(".gz") else data)


def _number(value: float) -> str:
    return np.format_float_positional(float(value), precision=15, fractional=False, trim="-")


def _rows(model: Model, name: str) -> Iterator[tuple[dict[str, State], list[float]]]:
    """The states of a discrete variable's parents, with its probabilities given them."""
    variable = model.variables[model.names.exact[name]]
    parents = [model.names.exact[parent] for parent in variable.parents]
    table = _whole_table(model, model.names.exact[name], parents).reshape(-1, len(variable.states))
    for cell, row in zip(product(*(model.variables[u].states for u in parents)), table.tolist(), strict=True):
        yield dict(zip(variable.parents, cell, strict=True)), row


def _whole_table(model: Model, v: int, parents: list[int]) -> Array:
    """A variable's table with the auxiliary variables between it and its parents summed out."""
    name, chain = model.variables[v].name, [v]
    for link in chain:
        chain += [u for u in model.parents[link] if not model.variables[u].name]
    if not all(link in model.tables for link in chain):
        raise InputError(f"BIF cannot hold {name}, which is not given by a table", hint="Save the network as .rules.")
    check_size(name, model.shape([*parents, v]), None, "BIF needs whole tables. Save the network as .rules.")
    factors = [((*model.parents[link], link), model.tables[link]) for link in chain]
    return forward(plan_for(factors, (*parents, v)), [table for _, table in factors])[-1]


def _bif(name: str, model: Model) -> Iterator[str]:
    """Other tools read only plain identifiers, so names are respelled, and a property keeps the originals."""
    yield f"network {bif.identifiers([name])[0]} {{\n}}"
    variables = [model.variables[v] for v in model.names.exact.values()]
    names = dict(zip(model.names.exact, bif.identifiers(list(model.names.exact)), strict=True))
    states: dict[str, dict[State, str]] = {}
    for variable in variables:
        own = [*map(str, variable.states)]
        written = bif.identifiers(own, integers=True)
        states[variable.name] = dict(zip(variable.states, written, strict=True))
        yield f"variable {names[variable.name]} {{\n  type discrete [ {len(own)} ] {{ {', '.join(written)} }};"
        if (names[variable.name], written) != (variable.name, own):
            yield f"  {bif.original_names([variable.name, *own])}"
        yield "}"
    for variable in variables:
        parents = f" | {', '.join(names[parent] for parent in variable.parents)}" if variable.parents else ""
        yield f"probability ( {names[variable.name]}{parents} ) {{"
        for given, row in _rows(model, variable.name):
            head = f"({', '.join(states[parent][state] for parent, state in given.items())})" if given else "table"
            yield f"  {head} {', '.join(map(_number, row))};"
        yield "}"


def _word(text: str) -> str:
    return in_quotes(text) if fold(text) in _NETWORK_WORDS else quote(text)


def _rules(name: str, nodes: Sequence[Node], model: Model) -> Iterator[str]:
    _require_distinct([node.name for node in nodes])
    yield f"NETWORK {_word(name)}:"
    for node in nodes:
        states = model.variables[model.names.exact[node.name]].states
        _require_distinct([state for state in states if isinstance(state, str)])
        yield from (f"  {line}" for line in _definition(node, states, model))
    yield "END"


def _require_distinct(names: Sequence[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if seen.setdefault(fold(name), name) != name:
            raise InputError(
                f"'{seen[fold(name)]}' and '{name}' would be one name in a rulebase", hint="Rename one of them."
            )


def _definition(node: Node, states: tuple[State, ...], model: Model) -> Iterator[str]:
    """Rows and formulas are written as the author gave them, so they stay compact."""
    name, definition = _word(node.name), node.definition
    if isinstance(definition, Formula | Quantity):
        yield f"{name} = {'1 * ' * isinstance(definition, Value)}{spell(definition, _word)}"  # a lone name is yes/no
    elif isinstance(definition, NoisyOr):
        causes = [f"{_cause(cause)}: {_number(strength)}" for cause, strength in causes_of(definition)]
        yield f"P({name}) = NOISY OR ({', '.join([*causes, f'LEAK: {_number(definition.leak)}'])})"
    elif isinstance(definition, Table):
        for given, chances in _rows(model, node.name):
            yield f"P({name}{_given(as_formula(given))}) = {_chances(dict(zip(states, chances, strict=True)))}"
    else:
        for row in rows_of(node):
            condition = " | OTHERWISE" if row.given is None else _given(as_formula(row.given))
            yield f"P({name}{condition}) = {_chances(row.chances)}"


def _cause(cause: Formula) -> str:
    return spell(cause, _word) if isinstance(cause, Is) and cause.state is True else f"({spell(cause, _word)})"


def _given(condition: Formula) -> str:
    parts = condition.parts if isinstance(condition, Intersection) else [condition]
    texts = [f"({spell(part, _word)})" if isinstance(part, Connective) else spell(part, _word) for part in parts]
    return f" | {', '.join(texts)}" if texts else ""


def _chances(chances: Chances) -> str:
    if isinstance(chances, Normal):
        return f"NORMAL({spell(chances.mean, _word)}, {_number(chances.deviation)})"
    if isinstance(chances, Logistic | Probit):
        return f"{type(chances).__name__.upper()}({spell(chances.argument, _word)})"
    if not isinstance(chances, Mapping):
        return _number(chances)
    if all(isinstance(state, bool) for state in chances):
        return _number(chances.get(True, 0))
    return f"({', '.join(f'{_word(s) if isinstance(s, str) else s}: {_number(p)}' for s, p in chances.items())})"
