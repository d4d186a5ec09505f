"""Hugin's NET language, with its conditional Gaussian nodes."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np

from expert.bayes.formats.scanning import DeclaredVariables, TextScanner, influence_diagram, numbers
from expert.bayes.formulas import Calculation, Expression, Value
from expert.bayes.nodes import Node, Normal, Row
from expert.model.diagnostics import InputError, Source, Span

_STRING = r'"(?:[^"\\]|\\.)*+"'
_COMMENTS = re.compile(rf"{_STRING}?|%[^\n]*")
_NUMBER = r"(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?"
_TERM = re.compile(rf"\s*+([-+]?)\s*+(?:([-+]?{_NUMBER})(?:\s*\*\s*(\w+))?|(\w+))\s*+")
_KINDS = r"(?:(discrete|continuous)\s+)?(node|decision|utility|function|instance)\s+([^\s{]+)"

Attributes = dict[str, tuple[str, Span]]


def read(source: Source) -> list[Node]:
    scanner, declared = TextScanner(source, _COMMENTS), DeclaredVariables()
    in_class = scanner.accept(r"class\s+\w+\s*\{")
    if not in_class and scanner.accept(r"net\b"):
        _attributes(scanner)
    potentials = []
    while not (scanner.accept(r"\}") if in_class else scanner.done):
        if head := scanner.accept(r"potential\s*\(([^|)]*+)\|?([^|)]*+)\)"):
            potentials.append((head[1].strip(), head[2].split(), scanner.span, _attributes(scanner)))
        elif not (in_class and _attribute(scanner)):
            _node(scanner, declared)
    if not scanner.done:
        raise InputError(
            "only a file with one class can be read", scanner.span, "Save the network as a runtime domain."
        )
    for name, parents, span, attributes in potentials:
        _potential(declared, name, parents, attributes, span)
    return declared.nodes()


def _attribute(scanner: TextScanner) -> Attributes:
    # A semicolon before a number ends nothing: aGrUM writes the state [0;1.5[ without quotes.
    found = scanner.accept(rf'([\w.]++)\s*=((?:{_STRING}|[^;"{{}}]++|;(?=[-+.0-9]|inf\b))*+);')
    return {found[1].lower(): (found[2], scanner.span)} if found else {}


def _attributes(scanner: TextScanner) -> Attributes:
    scanner.take(r"\{", "'{'")
    attributes: Attributes = {}
    while attribute := _attribute(scanner):
        attributes |= attribute
    scanner.take(r"\}", "'name = value;' or '}'")
    return attributes


def _node(scanner: TextScanner, declared: DeclaredVariables) -> None:
    found, span = scanner.take(_KINDS, "'node' or 'potential'"), scanner.span
    kind, name = found[2].lower(), found[3]
    if kind in ("decision", "utility"):
        raise influence_diagram(name, kind, span)
    if kind != "node":
        raise InputError(f"{name} is a Hugin {kind} node, which cannot be read", span, "Make it a chance node.")
    attributes = _attributes(scanner)
    listed = attributes.get("states", [""])[0].strip().removeprefix("(").removesuffix(")")
    labels = re.findall(rf'({_STRING})|([^\s"]+)', listed)  # aGrUM leaves out the quotes
    states = [bare or re.sub(r"\\(.)", r"\1", quoted[1:-1]) for quoted, bare in labels]
    subtype = attributes.get("subtype", [""])[0].strip()
    if not any(states) and "state_values" in attributes:  # labels may be left empty
        values = attributes["state_values"][0].strip("() \t\n").split()
        states = [f"{low} - {high}" for low, high in pairwise(values)] if subtype == "interval" else values
    elif subtype == "boolean" and not any(states):
        states = ["false", "true"]
    states = [state or str(k) for k, state in enumerate(states)]
    if bool(states) == ((found[1] or "").lower() == "continuous"):
        raise InputError(f"{name} must either have states or be continuous", span)
    declared.declare(name, states, span)


def _potential(
    declared: DeclaredVariables, name: str, parents: Sequence[str], attributes: Attributes, span: Span
) -> None:
    text, place = attributes.get("data", ("", span))
    if not declared.states(name, span):
        switches = [parent for parent in parents if declared.states(parent, span)]
        return declared.define(Node(name, _gaussian_rows(declared, name, switches, text, place), span))
    if "model_data" in attributes and not text:
        raise InputError(f"{name} is given by expressions", span, "Have Hugin generate its table, and save again.")
    shape = declared.shape(name, parents, span)
    values = numbers(text.replace("(", " ").replace(")", " "), place) if text else np.ones(math.prod(shape))
    if len(values) == math.prod(shape) and (np.isfinite(values) & (values >= 0)).all():
        rows = values.reshape(-1, shape[-1])  # Hugin scales each row, which may hold counts, or ones if never edited
        sums = rows.sum(axis=1, keepdims=True)
        rows /= np.where(sums > 0, sums, 1)
    return declared.tabulate(name, parents, values, span)


def _gaussian_rows(declared: DeclaredVariables, name: str, switches: Sequence[str], text: str, span: Span) -> list[Row]:
    laws = re.findall(r"normal\s*\(([^,()]*+),([^,()]*+)\)", text)
    states = [declared.states(switch, span) for switch in switches]
    if len(laws) != (wanted := math.prod(map(len, states))):
        raise InputError(f"{name} needs {wanted} of 'normal ( mean, variance )', but has {len(laws)}", span)
    rows = []
    for cell, (mean, spread) in zip(product(*states), laws, strict=True):
        variance = numbers(spread, span)
        if len(variance) != 1 or not variance[0] > 0:
            raise InputError(f"the variance of {name} must be a number above 0", span)
        rows.append(
            Row(dict(zip(switches, cell, strict=True)), Normal(_mean(mean, span), math.sqrt(variance[0])), span)
        )
    return rows


def _mean(text: str, span: Span) -> Expression:
    mean: Expression | None = None
    position = 0
    while mean is None or position < len(text):
        found = _TERM.match(text, position)
        if not found or (position and not found[1]):
            raise InputError("a mean must be a sum such as 2.5 + 4.2 * X", span)
        weight, variable = float(found[2] or 1) * (-1 if found[1] == "-" else 1), found[3] or found[4]
        term = weight * Value(variable, span) if variable else weight
        mean, position = term if mean is None else Calculation("+", mean, term), found.end()
    return mean
