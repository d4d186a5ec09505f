"""Integrate the continuous variables out of a conditional linear Gaussian network.

Each connected group of them leaves one factor over its discrete neighbours. Yes/no children (logistic, probit,
comparisons) are integrated numerically, provided that they all test one linear combination.
"""

import math
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from expert.bayes import limits
from expert.bayes.exact import quadrature
from expert.bayes.exact.contraction import exponential
from expert.bayes.model.evidence import Findings
from expert.bayes.model.graph import groups
from expert.bayes.model.model import Array, Columns, Factor, LinearLaw, Model, Scope


class GaussianFactor(NamedTuple):
    """What integrating a group leaves: a discrete factor, and the moments of the wanted variables."""

    factor: Factor
    moments: dict[int, tuple[Array, Array]]  # each target's mean and variance in each cell of the factor

    def mixed(self, target: int, weights: Array) -> tuple[Array, Array]:
        """A target's mean and variance, given the posterior of the factor's cells."""
        (means, variances), axes = self.moments[target], tuple(range(len(self.factor[0])))
        mean = (weights * means).sum(axis=axes)
        return mean, (weights * (variances + (means - mean) ** 2)).sum(axis=axes)


def components(
    model: Model, variables: Collection[int], findings: Findings, targets: Collection[int] = (), cases: int = 0
) -> list[GaussianFactor]:
    """Integrate out each connected group of continuous variables.

    With `cases`, each finding is an array of that length, and the tables gain a last axis of cases.
    """
    return [group.integrate(targets) for group in tied(model, variables, findings, cases)]


def tied(model: Model, variables: Collection[int], findings: Findings, cases: int = 0) -> list["GaussianGroup"]:
    """The variables' laws, in the groups that unobserved continuous variables tie together."""
    laws = sorted(v for v in variables if v in model.laws)
    if not all(isinstance(model.laws[v], LinearLaw) for v in laws):
        raise limits.Intractable.because("it needs arithmetic that is not linear, or has too many values")
    ties = ([v, *(u for u in model.parents[v] if not model.sizes[u] and u not in findings.numbers)] for v in laws)
    return [GaussianGroup(model, sorted(group), findings, cases) for group in groups(ties)]


class GaussianGroup:
    """Connected continuous variables with their yes/no children.

    Its arrays have a first axis over the combinations of the discrete parents' states, and over the cases.
    """

    def __init__(self, model: Model, members: list[int], findings: Findings, cases: int) -> None:
        self.model = model
        self.laws = {v: law for v in members if isinstance(law := model.laws[v], LinearLaw)}
        self.hidden = {
            v: k for k, v in enumerate(v for v in members if not model.sizes[v] and v not in findings.numbers)
        }
        self.children = [v for v in members if model.sizes[v]]
        around = {u: None for v in members for u in (*model.parents[v], v) if model.sizes[u]}
        self.scope: Scope = tuple(u for u in around if u not in findings.states)
        self.shape = model.shape(self.scope) + (cases,) * bool(cases)
        self.count = math.prod(self.shape)
        points = quadrature.points_for(len(self.children)) if self.children and self.hidden else 0
        if self.count * (len(members) * (len(self.hidden) + 1) + points) * 8 > limits.MAX_CELLS:
            raise limits.Intractable.too_large()
        cells = np.indices(self.shape).reshape(len(self.shape), self.count)
        self.columns: dict[int, Any] = {
            u: findings.states.get(u, findings.numbers.get(u, 0.0)) for v in members for u in (*model.parents[v], v)
        }
        self.columns.update({u: known[cells[-1]] for u, known in self.columns.items() if cases and np.ndim(known)})
        self.columns.update(zip(self.scope, cells, strict=False))

    def _line(self, v: int) -> tuple[Array, Array]:
        """A law's argument as an offset and a slope for each hidden variable."""
        law = self.laws[v]
        row, slopes = law.row(self.columns), np.zeros((self.count, len(self.hidden)))
        for k, u in enumerate(law.inputs, 1):
            if u in self.hidden:
                slopes[:, self.hidden[u]] = row[..., k]
        return np.broadcast_to(law.argument(self.model, self.columns), self.count), slopes

    def _condition(self) -> tuple[Array, Array, Array]:
        """The log density of the observed numbers, and the hidden variables' mean and a root of their covariance.

        The joint density is that of independent standardised residuals, so this is least squares.
        """
        normal = [v for v, law in self.laws.items() if law.kind == "normal"]
        design = np.zeros((self.count, len(normal), len(self.hidden)))
        goal, log = np.zeros((self.count, len(normal), 1)), np.zeros(self.count)
        for k, v in enumerate(normal):
            offset, slopes = self._line(v)
            deviation = self.laws[v].row(self.columns)[..., -1]
            if v in self.hidden:
                slopes[:, self.hidden[v]] = -1
            design[:, k], goal[:, k, 0] = slopes / deviation[..., None], (self.columns[v] - offset) / deviation
            log -= np.log(deviation)
        mean, root = np.zeros((self.count, 0, 1)), np.zeros((self.count, 0, 0))
        if self.hidden:
            q, r = np.linalg.qr(design)
            root = np.linalg.inv(r)
            mean = root @ (q.mT @ goal)
            log -= np.log(abs(np.diagonal(r, axis1=1, axis2=2))).sum(axis=1)
        residual = np.clip(design @ mean - goal, -1e150, 1e150)
        return log - (residual**2).sum(axis=(1, 2)) / 2, mean[..., 0], root

    def _facing(self, mean: Array, root: Array) -> tuple[list[quadrature.BinaryChild], Array]:
        """Each child as a function of one standard normal variable, and that variable's direction."""
        lines = [self._line(v) for v in self.children]
        centres = np.array([offset + (slopes * mean).sum(axis=1) for offset, slopes in lines])
        looks = np.array([np.einsum("ch,chk->ck", slopes, root) for _, slopes in lines])
        lengths = np.linalg.norm(looks, axis=2)
        direction = (
            looks[lengths.argmax(axis=0), np.arange(self.count)] / np.maximum(lengths.max(axis=0), 1e-300)[:, None]
        )
        rates = (looks * direction).sum(axis=2)
        if not np.allclose(abs(rates), lengths, rtol=1e-12, atol=0):
            raise limits.Intractable.because(
                "it compares or tests several continuous quantities that depend on each other"
            )
        truths = [np.broadcast_to(self.columns[v], self.count) == 0 for v in self.children]
        children = [
            quadrature.BinaryChild(self.laws[v], truth[:, None], centre[:, None], rate[:, None])
            for v, truth, centre, rate in zip(self.children, truths, centres, rates, strict=True)
        ]
        return children, direction

    def integrate(self, targets: Collection[int]) -> GaussianFactor:
        log, mean, root = self._condition()
        direction, shift, spread = np.zeros_like(mean), np.zeros(self.count), np.ones(self.count)
        if self.children:
            children, direction = self._facing(mean, root)
            if self.hidden:
                chance, shift, spread = quadrature.integrate(children)
            else:
                chance = quadrature.log_density(children, np.zeros(1))[:, 0]
            log = log + chance
        shape, log, moments = self.shape, log.reshape(self.shape), {}
        table = exponential(np.asarray(log - log.max(axis=tuple(range(len(self.scope)))).clip(-1e305)))
        for target in filter(targets.__contains__, self.hidden):
            own = root[:, self.hidden[target]]
            along = (own * direction).sum(axis=1)
            means = mean[:, self.hidden[target]] + along * shift
            moments[target] = means.reshape(shape), ((own**2).sum(axis=1) + along**2 * (spread - 1)).reshape(shape)
        return GaussianFactor((self.scope, table), moments)

    def draw(self, columns: Columns, count: int, rng: np.random.Generator) -> tuple[dict[int, Array], Array]:
        """The hidden variables given the discrete ones' columns, and log weights, which only children make uneven."""
        _, mean, root = self._condition()
        cells = np.ravel_multi_index([columns[u] for u in self.scope], self.shape) if self.scope else np.zeros(1, int)
        noise, logs = rng.standard_normal((count, len(self.hidden))), np.zeros(count)
        if self.children and self.hidden:
            children, directions = self._facing(mean, root)
            along, logs = quadrature.draw(children, cells, count, rng)
            noise += directions[cells] * (along - (noise * directions[cells]).sum(axis=1))[:, None]
        return {v: mean[cells, k] + (root[cells, k] * noise).sum(axis=1) for v, k in self.hidden.items()}, logs
