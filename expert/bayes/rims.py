"""The rim of a network is where its cliques are small. How wide a rim to compile depends on the usual evidence."""

import math
from collections.abc import Collection, Sequence
from statistics import fmean, median
from typing import NamedTuple

from expert.bayes import costs, limits
from expert.bayes.cliques import families, has_letters
from expert.bayes.evidence import Findings
from expert.bayes.model import Model
from expert.bayes.narrowing import narrowed
from expert.bayes.ordering import Order, find_order, smallest_first

LARGEST_CORE = 2**22  # cells: far enough inside the limit that a query is exact with a rim or without one
_WIDTHS = (30, 100, 300, 1000, 5000)  # the largest clique of each rim that is considered
_NARROWEST = 0.1  # as a share of the variables
_GAIN = 0.9  # the most that a rim may cost beside elimination, since a few samples miss the worst evidence
_WORST = 1.3  # beside elimination, the cost of a query that finds too large a core and does without the rim


class Rim(NamedTuple):
    """The start of an order, and the rest of it if all queries are to follow the same one."""

    order: Order
    core: Order | None = None


class Choice(NamedTuple):
    """The best rim, if any pays, the cost of all posteriors with that choice, and their cost by elimination alone."""

    rim: Rim | None
    cost: float
    elimination: float


def choose_rim(model: Model, queries: Sequence[Findings]) -> Choice:
    samples = [_uncertain(model, findings) for findings in queries]
    plain = _costs(model, Rim(Order([], 0)), samples)
    best = Choice(None, median(plain), median(plain))
    for rim in _rims(model):
        shares = [cost / without for cost, without in zip(_costs(model, rim, samples), plain, strict=True)]
        cost = best.elimination * fmean(shares if rim.core else [min(share, _WORST) for share in shares])
        if cost < (best.cost if best.rim else _GAIN * best.elimination):
            best = Choice(rim, cost, best.elimination)
    return best


def _uncertain(model: Model, findings: Findings) -> dict[int, int]:
    """The number of states that the evidence leaves to each variable that it does not settle."""
    support = narrowed(model, findings, costs.ELIMINATING_A_VARIABLE * len(model.sizes))
    runs = {v: run.stop - run.start for v, run in support.kept.items() if isinstance(run, slice)}
    return {v: runs.get(v, size) for v, size in enumerate(model.sizes) if v not in support.certain}


def _rims(model: Model) -> list[Rim]:
    every_family, every_size = families(model), dict(enumerate(model.sizes))
    orders = [smallest_first(every_family, every_size, largest=width) for width in _WIDTHS]
    distinct = {len(order.steps): order for order in orders}
    rims = [Rim(order) for count, order in distinct.items() if _NARROWEST < count / len(model.sizes) < 1]
    if rims:
        scopes = _core_scopes(model, widest := rims[-1].order)
        sizes = {v: model.sizes[v] for scope in scopes for v in scope}
        core = find_order(scopes, sizes, (), LARGEST_CORE, costs.RUNS_OF_A_CORE)
        if core.steps and has_letters(core):
            rims.append(Rim(widest, core))
    return rims


def _core_scopes(model: Model, rim: Order) -> list[Collection[int]]:
    gone = {v for v, _ in rim.steps}
    return [scope for scope in (*families(model), *(near for _, near in rim.steps)) if gone.isdisjoint(scope)]


def _costs(model: Model, rim: Rim, samples: Sequence[dict[int, int]]) -> list[float]:
    """For each sample of uncertain variables.

    A wider rim can cost more: it ties variables of the core together that evidence within it would have parted.
    """
    scopes = _core_scopes(model, rim.order)
    core = {v for scope in scopes for v in scope}

    def eliminating(sizes: dict[int, int]) -> float:
        if rim.core:
            cliques = [[sizes[u] for u in (v, *near) if u in sizes] for v, near in rim.core.steps]
            axes, cells = sum(map(len, cliques)), sum(map(math.prod, cliques))
            return costs.FOLLOWING_AN_AXIS * axes + costs.ELIMINATING_A_CELL * cells
        order = smallest_first([[v for v in scope if v in sizes] for scope in scopes], sizes, limit=limits.MAX_CELLS)
        axes = sum([1 + len(near) for _, near in order.steps])
        return costs.ELIMINATING_AN_AXIS * axes + costs.ELIMINATING_A_CELL * min(order.cells, limits.MAX_CELLS)

    fixed = costs.STARTING + costs.PASSING_A_CELL * rim.order.cells + costs.SLICING_A_TABLE * len(core)
    return [fixed + eliminating({v: size for v, size in sample.items() if v in core}) for sample in samples]
