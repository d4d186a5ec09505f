"""Prune a network to the tables that a query needs, and slice the evidence into them."""

from collections.abc import Collection, Iterable

from expert.bayes.exact.arc_consistency import Domains
from expert.bayes.model.evidence import Findings
from expert.bayes.model.model import Factor, Model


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
    """The tables that could make the evidence impossible: those with zeros, of the `suspects` and their ancestors.

    A suspect is a variable whose finding has probability 0 under some states of its parents.
    """
    found = set(suspects)
    queue = list(found)
    for v in queue:
        if v in model.zeros:
            for parent in model.parents[v]:
                if parent not in found and parent not in observed:
                    found.add(parent)
                    queue.append(parent)
    return {v for v in found if v in model.zeros}


def sliced(model: Model, variables: Iterable[int], findings: Findings, domains: Domains | None = None) -> list[Factor]:
    """The variables' tables and likelihoods, cut down to `domains`; by default, to the observed states."""
    domains = domains or Domains.observed(findings)
    states, likelihoods, parents, tables = findings.states, findings.likelihoods, model.parents, model.tables
    restricted, within = domains.kept.keys(), domains.within
    factors: list[Factor] = []
    for v in variables:
        if v in tables:
            family = (*parents[v], v)
            factors.append((family, tables[v]) if restricted.isdisjoint(family) else within(family, tables[v]))
        if v in likelihoods and v not in states:
            factors.append(within((v,), likelihoods[v]))
    return factors
