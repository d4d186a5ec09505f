"""The two XML formats: XMLBIF, and GeNIe's XDSL."""

import math
import re
from dataclasses import replace

import numpy as np

from expert.bayes.formats.scanning import DeclaredVariables, influence_diagram, numbers, reversed_by_agrum
from expert.bayes.model.model import Array, Variable
from expert.bayes.nodes import Node
from expert.model.diagnostics import InputError
from expert.xml_tree import Element, parse_xml

_AGRUM_COMMENT = re.compile(rb"<!- [^<>\n]*->")  # aGrUM 2.2 writes its comments with one hyphen


def _numbers(element: Element, tag: str) -> Array:
    return numbers(element.one(tag).text, element.one(tag).span)


def read(name: str, data: bytes) -> list[Node]:
    root = parse_xml(name, _AGRUM_COMMENT.sub(lambda comment: b" " * len(comment[0]), data))
    if root.tag not in ("bif", "smile"):
        raise InputError(
            f"<{root.tag}> does not begin a network", root.span, "XMLBIF begins with <BIF>, XDSL with <smile>."
        )
    return _xmlbif(root.one("network")) if root.tag == "bif" else _xdsl(root)


def _xmlbif(network: Element) -> list[Node]:
    declared = DeclaredVariables()
    for old in network.all("probability"):
        raise InputError("this is XMLBIF older than version 0.3", old.span, "Save it as XMLBIF 0.3, or as BIF.")
    for variable in network.all("variable"):
        name, kind = variable.one("name").text, variable.attributes.get("type", "nature").lower()
        if kind in ("decision", "utility"):
            raise influence_diagram(name, kind, variable.span)
        declared.declare(name, [outcome.text for outcome in variable.all("outcome")], variable.span)
    for definition in network.all("definition"):
        parents = [given.text for given in definition.all("given")]
        declared.tabulate(definition.one("for").text, parents, _numbers(definition, "table"), definition.span)
    return declared.nodes()


def _xdsl(root: Element) -> list[Node]:
    declared, nodes = DeclaredVariables(), root.one("nodes").children
    for node in nodes:
        name = node.attributes.get("id", "")
        if node.tag in ("decision", "utility", "mau"):
            raise influence_diagram(name, "decision" if node.tag == "decision" else "utility", node.span)
        declared.declare(name, [state.attributes.get("id", "") for state in node.all("state")], node.span)
    for genie in (genie for extensions in root.all("extensions") for genie in extensions.all("genie")):
        several = any(len(parents.text.split()) > 1 for node in nodes for parents in node.all("parents"))
        if several and genie.attributes.get("app", "").startswith("aGrUM"):
            raise reversed_by_agrum(genie.span)
    for dynamic in root.all("dynamic"):
        raise InputError("this is a dynamic network", dynamic.span, "Unroll it in GeNIe, and save the result.")
    for node in nodes:
        name = node.attributes.get("id", "")
        parents = [word for part in node.all("parents") for word in part.text.split()]
        declared.tabulate(name, parents, _xdsl_table(declared, node, name, parents), node.span)
    labels = _labels(root)
    return [replace(node, label=labels.get(node.name, "")) for node in declared.nodes()]


def _labels(root: Element) -> dict[str, str]:
    """The names that GeNIe shows, by identifier."""
    elements = root.all("extensions")
    for element in elements:
        elements += element.all("genie", "submodel", "node")
    return {e.attributes.get("id", ""): name.text for e in elements if e.tag == "node" for name in e.all("name")}


def _xdsl_table(declared: DeclaredVariables, node: Element, name: str, parents: list[str]) -> Array:
    if node.tag == "cpt":
        return _numbers(node, "probabilities")
    if node.tag not in ("deterministic", "noisymax"):
        raise InputError(
            f"{name} is a GeNIe <{node.tag}> node, which cannot be read", node.span, "Make it a general chance node."
        )
    *shape, size = declared.shape(name, parents, node.span)
    if node.tag == "noisymax":
        return _noisy_max(node, shape, size)
    variable = Variable(name, tuple(declared.states(name, node.span)))
    results = node.one("resultingstates").text.split()
    if len(results) != math.prod(shape):
        raise InputError(f"{name} needs {math.prod(shape)} resulting states, but has {len(results)}", node.span)
    return np.asarray(np.array([variable.position(state, node.span) for state in results])[:, None] == np.arange(size))


def _noisy_max(node: Element, shape: list[int], size: int) -> Array:
    """Each parent and the leak yields a state, and the earliest in the node's list wins.

    A parent's rows come in the order in which <strengths> lists its states.
    """
    strengths, parameters = _numbers(node, "strengths") if shape else np.zeros(0), _numbers(node, "parameters")
    orders = np.split(strengths, np.cumsum(shape))
    fitting = all(sorted(order) == list(range(count)) for order, count in zip(orders, [*shape, 0], strict=True))
    if not fitting or len(parameters) != (sum(shape) + 1) * size or not ((parameters >= 0) & (parameters <= 1)).all():
        raise InputError("the strengths or parameters of this noisy-MAX node do not fit its parents", node.span)
    *causes, leak = np.split(parameters.reshape(-1, size)[:, ::-1].cumsum(axis=1)[:, ::-1], np.cumsum(shape, dtype=int))
    this_or_later = leak[0]
    for rows, order in zip(causes, orders, strict=False):
        this_or_later = this_or_later[..., None, :] * rows[np.argsort(order)]
    return np.asarray(-np.diff(this_or_later, append=0))
