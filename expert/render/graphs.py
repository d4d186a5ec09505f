"""Graphs of a proof and of a network."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from expert.explain.explanation import Explanation, ProofStep
from expert.explain.figures import figure
from expert.model.graphs import reach
from expert.render.dot import AMBER, BLUE, GREEN, GREY, PURPLE, RED, Graph, Tone, bar, small, table, text

if TYPE_CHECKING:
    from expert.bayes import Network
    from expert.bayes.model.evidence import Evidence

N = TypeVar("N", bound=Hashable)
MOST_STATES = 8
"""How many states of a variable are drawn: the likeliest."""
_ELSEWHERE = ("explained elsewhere", "explained below")


def proof_graph(explanation: Explanation, depth: int | None = None) -> Graph:
    """A proof or a why-not, from the facts on the left. A statement that is used twice is drawn once."""
    below: dict[Hashable, list[ProofStep]] = {}
    steps: dict[Hashable, ProofStep] = {}
    for _, _, step in explanation.outline():
        if not below.get(_key(step)):
            steps[_key(step)], below[_key(step)] = step, [child for child in step.children if not _is_remark(child)]
    used = {_key(child) for children in below.values() for child in children}
    roots = [_key(s) for s in explanation.sections if s is explanation.sections[0] or _key(s) not in used]
    shown = within(roots, lambda key: map(_key, below[key]), None if depth is None else 2 * depth)
    graph = Graph()
    for key in shown:
        _add_step(graph, steps[key], key in roots)
    for key in shown:
        for child in below[key]:
            if _key(child) in graph:
                against = child.kind == "rule" and not child.holds
                weight = figure(child.bar) if child.bar is not None and child.kind == "statement" else ""
                graph.edge(_key(child), key, weight, RED if against else GREY, "" if child.holds else "dashed")
    return graph


def within(starts: Iterable[N], below: Callable[[N], Iterable[N]], depth: int | None) -> list[N]:
    """The nodes no more than some steps from the first ones."""
    steps: dict[N, int] = {}
    for node, source in reach(starts, below).items():
        steps[node] = 0 if source is None else steps[source] + 1
    return [node for node, count in steps.items() if depth is None or count <= depth]


def _key(step: ProofStep) -> Hashable:
    return step.text if step.kind == "statement" else step


def _is_remark(step: ProofStep) -> bool:
    """A line of working stands in the box of what it works out."""
    return step.kind == "working" and not step.children


def _add_step(graph: Graph, step: ProofStep, root: bool) -> None:
    parts = step.detail.split(", ")[step.bar is not None and step.kind == "statement" :]
    detail = ", ".join(part for part in parts if part not in _ELSEWHERE)
    rows = [[f"<b>{text(step.text)}</b>" if root else text(step.text)], *([[small(detail)]] if detail else [])]
    if step.kind == "rule":
        graph.node(step, table(*rows), AMBER, rule=True, dashed=not step.holds)
        return
    size = step.cf if step.kind == "statement" else step.bar
    tone = RED if not step.holds else GREEN if root else BLUE if step.children else GREY
    rows += [[bar(size, RED if size < 0 else GREEN)]] if size else []
    rows += [[small(str(child))] for child in step.children if _is_remark(child)]
    graph.node(_key(step), table(*rows), tone, dashed=step.kind != "statement")


def network_graph(
    network: "Network",
    evidence: "Evidence | None" = None,
    goals: Iterable[str] = (),
    depth: int | None = None,
) -> Graph:
    """A network with its posteriors. With `goals`, only those, the evidence, and their ancestors."""
    variables, evidence = network.variables, evidence or {}
    wanted = [network.variable(goal).name for goal in goals]
    observed = {network.variable(name).name for name, finding in evidence.items() if finding is not None}
    starts = [*wanted, *(sorted(observed) if depth is None else ())] if wanted else variables
    shown = set(within(starts, lambda name: variables[name].parents, depth))
    discrete = not any(variable.continuous for variable in variables.values())
    posteriors = network.posteriors(evidence) if discrete and not wanted else {}
    graph = Graph(direction="TB")
    for name, variable in variables.items():
        if name in shown:
            tone = AMBER if name in observed else GREEN if name in wanted else PURPLE
            if variable.continuous:
                rows = [[small(f"mean {network.expectation(name, evidence=evidence):.4g}")]]
            else:
                rows = _distribution(posteriors.get(name) or network.posterior(name, evidence), tone)
            graph.node(name, table([f"<b>{text(name)}</b>"], *rows), tone)
    for name, variable in variables.items():
        for parent in variable.parents if name in shown else ():
            if parent in shown:
                graph.edge(parent, name)
    return graph


def _distribution(chances: Mapping[Any, float], tone: Tone) -> list[list[str]]:
    kept = set(sorted(chances, key=lambda state: -chances[state])[:MOST_STATES])
    rows = [
        [small("yes" if state is True else "no" if state is False else str(state)), bar(p, tone), small(_percent(p))]
        for state, p in chances.items()
        if state in kept
    ]
    return rows + [[small(f"and {len(chances) - len(kept):,} more")]] * (len(chances) > len(kept))


def _percent(chance: float) -> str:
    """A probability as a percentage. Only exact 0 and 1 are shown as 0% and 100%."""
    if 0 < min(chance, 1 - round(chance, 12)) < 0.0005:
        return "<0.1%" if chance < 0.5 else ">99.9%"
    return f"{chance:.1%}"
