"""Exact inference beside pyAgrum's fastest engine for each job.

A fifth of the variables are observed, at values drawn from the network, so a batch's rows can repeat, as in real
tables. The networks are generated, unless $NETWORKS names .bif or .bif.gz files, such as bnlearn's published ones.
"""

import gzip
import math
import os
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyagrum as gum

from expert.bayes import Network, Node, Table, read_network
from tests.benchmarks.timing import REPEATS, Row, require, timed

FILES = [Path(name) for name in os.environ.get("NETWORKS", "").split()]
# Variables, the most parents and states of one, and how far back its parents may lie, which sets the cliques' size.
SHAPES = {
    "small": (30, 3, 3, 8),
    "medium": (80, 3, 4, 7),
    "long": (250, 2, 3, 6),
    "dense": (60, 4, 3, 16),
    "chain": (500, 1, 4, 1),
    "loopy": (70, 2, 3, 70),
}
CASES, ROWS = 20, 2000
Evidence = dict[str, str]


def generate(size: int, most_parents: int, most_states: int, reach: int, rng: random.Random) -> Network:
    numbers, nodes, sizes = np.random.default_rng(rng.getrandbits(32)), [], []
    for v in range(size):
        earlier = range(max(v - reach, 0), v)
        parents = rng.sample(earlier, min(rng.randint(1, most_parents), len(earlier)))
        sizes.append(rng.randint(2, most_states))
        values = numbers.dirichlet([0.7] * sizes[v], [sizes[u] for u in parents])
        nodes.append(Node(f"v{v}", Table(values, [f"v{u}" for u in parents], [f"s{k}" for k in range(sizes[v])])))
    return Network(nodes)


def plain_files(folder: Path, rng: random.Random) -> Iterator[Path]:
    for path in FILES:
        plain = folder / path.name.removesuffix(".gz")
        plain.write_bytes(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())
        yield plain
    if not FILES:
        for name, shape in SHAPES.items():
            generate(*shape, rng).save(folder / f"{name}.bif")
            yield folder / f"{name}.bif"


def draw(peer: Any, count: int) -> list[Evidence]:
    generator = gum.BNDatabaseGenerator(peer)
    generator.drawSamples(count)
    names = generator.varOrderNames()
    return [{name: generator.samplesLabelAt(row, k) for k, name in enumerate(names)} for row in range(count)]


def posteriors(engine: Any, evidence: Evidence, targets: list[str]) -> list[Any]:
    engine.setEvidence(evidence)
    return [engine.posterior(name).toarray() for name in targets]


def updated(engine: Any, evidence: Evidence, target: str) -> Any:
    """The same variables are observed in every row, so the junction tree is kept."""
    engine.updateEvidence(evidence)
    return engine.posterior(target).toarray()


def agree(found: list[list[float]], expected: list[list[float]]) -> bool:
    return all(abs(x - y) < 1e-5 for a, b in zip(found, expected, strict=True) for x, y in zip(a, b, strict=True))


def one_round(peer: Any, ours: Network, engines: tuple[Any, Any], rng: random.Random) -> dict[str, tuple[float, float]]:
    """Seconds a case for the peer and for us, by job, on new cases, so that no answer can be remembered."""
    names, (elimination, tree), times = sorted(peer.names()), engines, {}
    labels = {name: peer.variable(name).labels() for name in names}
    worlds = draw(peer, ROWS)
    cases = [{name: world[name] for name in rng.sample(names, len(names) // 5)} for world in worlds[:CASES]]
    hidden = [[name for name in names if name not in case] for case in cases]
    targets = [rng.choice(rest) for rest in hidden]
    pairs = list(zip(cases, targets, strict=True))

    theirs, expected = timed(lambda: [posteriors(elimination, case, [name])[0] for case, name in pairs])
    mine, found = timed(lambda: [ours.posterior(name, case) for case, name in pairs])
    require(agree([[p[v] for v in labels[name]] for p, name in zip(found, targets, strict=True)], expected), ours.name)
    times["one target"] = theirs / CASES, mine / CASES

    theirs, every = timed(lambda: [posteriors(tree, case, rest) for case, rest in zip(cases, hidden, strict=True)])
    mine, tables = timed(lambda: [ours.posteriors(case) for case in cases])
    for table, rest, wanted in zip(tables, hidden, every, strict=True):
        require(agree([[table[name][v] for v in labels[name]] for name in rest], wanted), ours.name)
    times["all posteriors"] = theirs / CASES, mine / CASES

    frame, target = pl.DataFrame(worlds).select(list(cases[0])), targets[0]
    tree.eraseAllEvidence()
    tree.setTargets({target})
    theirs, expected = timed(lambda: [updated(tree, row, target) for row in frame.head(CASES).to_dicts()])
    tree.addAllTargets()
    mine, output = timed(lambda: ours.batch(frame, [target]))
    require(agree(output.head(CASES).select(f"{target}={v}" for v in labels[target]).rows(), expected), ours.name)
    return times | {"batch": (theirs / CASES, mine / ROWS)}


def compare(path: Path, rng: random.Random) -> dict[str, tuple[float, float]]:
    """For each job, the round with the middle ratio."""
    peer, ours = gum.loadBN(str(path)), read_network(path)
    engines = gum.VariableElimination(peer), gum.ShaferShenoyInference(peer)
    rounds = [one_round(peer, ours, engines, rng) for _ in range(REPEATS)]
    return {
        job: sorted((times[job] for times in rounds), key=lambda run: run[0] / run[1])[REPEATS // 2]
        for job in rounds[0]
    }


def measure(seed: int) -> Iterator[Row]:
    """One row a network and job, none slower than the peer; then the geometric mean of each job."""
    gum.setNumberOfThreads(1)
    gum.initRandom(seed)
    rng = random.Random(seed)
    with tempfile.TemporaryDirectory() as folder:
        results = {path.stem: compare(path, rng) for path in plain_files(Path(folder), rng)}
    for job, target in {"one target": 2, "all posteriors": 8, "batch": 50}.items():
        for name, jobs in results.items():
            yield Row(f"{name} {job}", *jobs[job], 1)
        means = [math.prod(jobs[job][side] for jobs in results.values()) ** (1 / len(results)) for side in (0, 1)]
        yield Row(f"mean {job}", *means, target)
