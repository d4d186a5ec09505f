"""Which of a model's tables a query needs, and those tables with the evidence put in."""

from collections.abc import Collection, Iterable, Mapping

from expert.bayes.evidence import Findings
from expert.bayes.model import Factor, Model
from expert.bayes.narrowing import Support


def requisite(model: Model, targets: Collection[int], observed: Collection[int], evidence: Iterable[int]) -> set[int]:
    """The variables whose distributions bear on the unobserved targets.

    These are the ancestors of the targets and the evidence whose families reach a target through unobserved variables.
    """
    parents = model.parents
    children: dict[int, list[int]] = {v: [] for v in (*targets, *evidence)}
    queue = list(children)
    for v in queue:
        for parent in parents[v]:
            if parent in children:
                children[parent].append(v)
            else:
                children[parent] = [v]
                queue.append(parent)
    needed: set[int] = set()
    queue, reached = list(targets), set(targets)
    for v in queue:
        for family in (v, *children[v]):
            if family not in needed:
                needed.add(family)
                for u in (*parents[family], family):
                    if u not in reached and u not in observed:
                        reached.add(u)
                        queue.append(u)
    return needed


def constraining(model: Model, suspects: Iterable[int], observed: Collection[int]) -> set[int]:
    """The suspects, and the tables above them that have zeros. Only these can make their evidence impossible."""
    found = set(suspects)
    queue = list(found)
    for v in queue:
        if v in model.zeros:
            for parent in model.parents[v]:
                if parent not in found and parent not in observed:
                    found.add(parent)
                    queue.append(parent)
    return {v for v in found if v in model.zeros}


def in_doubt(model: Model, tables: set[int], states: Mapping[int, int]) -> set[int]:
    """Those of some constraining tables that a quick search for one possible world leaves unsettled.

    The search starts from the typical world, and moves an unobserved variable only if its parents force it to.
    """
    world, parents, broken = model.typical.copy(), model.parents, []
    for v, state in states.items():
        world[v] = state
    for v in sorted(tables):
        row = tuple([world[u] for u in parents[v]])
        if not model.tables[v].item(*row, world[v]):
            if v in states:
                broken.append(v)
            else:
                world[v] = int(model.tables[v][row].argmax())
    causes = {u for v in broken for u in parents[v] if u not in states}
    return tables & requisite(model, causes, states, tables).union(broken) if broken else set()


def sliced(model: Model, variables: Iterable[int], findings: Findings, support: Support | None = None) -> list[Factor]:
    """The variables' tables and likelihoods, cut down to the support: by default, without the observed axes."""
    support = support or Support.observed(findings)
    states, likelihoods, parents, tables = findings.states, findings.likelihoods, model.parents, model.tables
    restricted, within = support.kept.keys(), support.within
    factors: list[Factor] = []
    for v in variables:
        if v in tables:
            family = (*parents[v], v)
            factors.append((family, tables[v]) if restricted.isdisjoint(family) else within(family, tables[v]))
        if v in likelihoods and v not in states:
            factors.append(within((v,), likelihoods[v]))
    return factors
