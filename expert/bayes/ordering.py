"""Choosing the order in which to sum variables out, which decides the size of every table."""

import heapq
import math
import random
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

# A search repays its time if the order has this many cells for each pair of a clique's variables.
_CELLS_PER_PAIR = 1200
_PAIRS_PER_VARIABLE = 12  # a guess, for want of an order
_MOST_SEARCHES = 8
_UNIT = 2**30  # more than there can be variables
_HUB = 40  # with more neighbours than this a variable cannot be eliminated yet, so its fill is not counted

Graph = dict[int, set[int]]


class Order(NamedTuple):
    """Each variable in turn with its neighbours at that time, and the size of all the cliques they form."""

    steps: list[tuple[int, set[int]]]
    cells: float


def find_order(
    scopes: Sequence[Collection[int]], sizes: Mapping[int, int], keep: Collection[int], limit: float, repeats: float = 1
) -> Order:
    """A quick order, improved for as long as searching is cheap beside running it `repeats` times.

    The search gives up at `limit` cells, and the order then has infinitely many.
    """
    best = smallest_first(scopes, sizes, keep, limit)
    pairs = sum([(1 + len(near)) ** 2 for _, near in best.steps]) or _PAIRS_PER_VARIABLE * len(sizes)
    for search in range(_MOST_SEARCHES):
        if min(best.cells * repeats, limit * max(repeats, 1)) <= _CELLS_PER_PAIR * pairs * (1 + 3 * search):
            break
        found = _least_fill(_graph(scopes, sizes), sizes, keep, min(best.cells, limit), search)
        best = found if found.cells < best.cells else best
    return best


def _graph(scopes: Iterable[Collection[int]], variables: Iterable[int]) -> Graph:
    graph: Graph = {v: set() for v in variables}
    for scope in scopes:
        if len(scope) > 1:
            for v in scope:
                graph[v].update(scope)
    for v, near in graph.items():
        near.discard(v)
    return graph


def smallest_first(
    scopes: Iterable[Collection[int]],
    sizes: Mapping[int, int],
    keep: Collection[int] = (),
    limit: float = math.inf,
    largest: float = math.inf,
) -> Order:
    """The quick order. It leaves out the variables that cannot go without a clique of more than `largest` cells."""
    graph = _graph(scopes, sizes)
    # A weight holds the logarithm of the neighbours' cells in its high bits, and the variable in its low ones.
    logs = {size: int(math.log2(size) * _UNIT) * _UNIT for size in set(sizes.values())}
    bits = {v: logs[size] for v, size in sizes.items()}
    weights = {v: sum(map(bits.__getitem__, near), v) for v, near in graph.items() if v not in keep}
    heap = sorted(weights.values())
    steps, cells, most, widest = [], 0.0, math.log2(limit) + 1, math.log2(largest)
    while weights and heap:
        weight = heapq.heappop(heap)
        v = weight % _UNIT
        if weights.get(v) != weight:
            continue
        near, own = graph[v], bits[v]
        exponent = (weight - v + own) / _UNIT**2
        if exponent > widest:
            continue
        del weights[v]
        if exponent > most or (cells := cells + 2.0**exponent) > limit:
            return Order([], math.inf)
        steps.append((v, near))
        for u in near:
            if u in weights:
                others, weight = graph[u], weights[u] - own
                others.remove(v)
                for w in near:
                    if w != u and w not in others:
                        others.add(w)
                        weight += bits[w]
                if weight != weights[u]:
                    weights[u] = weight
                    heapq.heappush(heap, weight)
    return Order(steps, cells)


def _least_fill(graph: Graph, sizes: Mapping[int, int], keep: Collection[int], limit: float, search: int) -> Order:
    """Weighted min-fill. Later searches count plain edges, or shake the scores, to land on other orders."""
    size, shake = sizes.__getitem__, random.Random(search)

    def score(v: int) -> tuple[float, int, int]:
        near = graph[v]
        if len(near) > _HUB:
            return math.inf, len(near), v
        if search % 2:
            fill = sum([len(near - graph[u]) - 1 for u in near])
        else:
            fill = sum([size(u) * (sum(map(size, near - graph[u])) - size(u)) for u in near])
        return fill * (1 + shake.random() * (search > 1) / 2), math.prod(map(size, near)) * size(v), v

    scores = {v: score(v) for v in graph if v not in keep}
    heap = sorted(scores.values())
    steps, cells = [], 0.0
    while scores:
        fill, clique, v = entry = heapq.heappop(heap)
        if scores.get(v) != entry:
            continue
        del scores[v]
        near = graph[v]
        cells += clique
        if cells > limit or fill == math.inf:
            return Order([], math.inf)
        steps.append((v, near))
        changed = near.copy()
        for u in near:
            graph[u].discard(v)
            for w in near - graph[u] - {u}:
                changed |= graph[u] & graph[w]
                graph[u].add(w)
        for u in changed:
            if u in scores:
                scores[u] = score(u)
                heapq.heappush(heap, scores[u])
    return Order(steps, cells)
