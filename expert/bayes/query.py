"""One query: choose between exact inference and sampling, and explain evidence that is impossible."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from numbers import Integral
from typing import TypedDict, TypeVar

import numpy as np

from expert import collector
from expert.bayes import limits
from expert.bayes.answers import METHODS, MOMENTS, SAMPLING_METHODS, Distribution, Estimate
from expert.bayes.exact import inference
from expert.bayes.exact.compiled.lazy_tree import LazyTree
from expert.bayes.formulas import (
    Calculation,
    Compare,
    Event,
    Expression,
    Formula,
    Intersection,
    Is,
    Term,
    Value,
    as_formula,
)
from expert.bayes.model.auxiliary import add_auxiliary, linear_form, scope_of
from expert.bayes.model.evidence import Findings, ZeroProbability, describe, impossible, measurement, minimal_clash
from expert.bayes.model.model import Array, Model, Scope
from expert.bayes.sampling.forward import NoUsableSamples, sample_forwards
from expert.bayes.sampling.gibbs import sample_chains
from expert.bayes.sampling.worlds import Worlds, enumerate_worlds
from expert.model.diagnostics import ExpertError, InputError, LimitError, listing, suggest

T = TypeVar("T")
_ENOUGH = 0.005  # when likelihood weighting leaves a smaller share of its samples effective, the default tries Gibbs


class Options(TypedDict, total=False):
    """How to answer. Any of these may be left out or None."""

    method: str | None
    samples: int | None
    seed: int | None


class NetworkQuery:
    """A model with evidence. A formula is asked about by adding it to a copy of the model as a variable."""

    def __init__(
        self,
        model: Model,
        findings: Findings,
        options: Options,
        given: Event | None = None,
        tree: LazyTree | None = None,
    ) -> None:
        self.model = self._shared = model
        self._tree = tree
        self._stated, self.method = findings, options.get("method")
        self.samples, self.seed = limits.DEFAULT_SAMPLES, 0
        self._conditions: dict[int, Formula] = {}
        if options:
            self._read(options)
        if given is not None:
            for condition in conjuncts(as_formula(given)):
                self._assume(condition)
        self.findings = self._stated.completed(self.model)

    def _read(self, options: Options) -> None:
        for key in options.keys() - Options.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument '{key}'")
        if self.method is not None and self.method not in METHODS:
            hint = f"The methods are {listing(METHODS)}. {suggest(str(self.method), METHODS)}".strip()
            raise InputError(f"there is no method '{self.method}'", hint=hint)
        samples, seed = options.get("samples"), options.get("seed")
        self.samples, self.seed = self.samples if samples is None else samples, seed or 0
        if not isinstance(self.samples, Integral) or not 1 <= int(self.samples) <= limits.MAX_SAMPLES:
            raise InputError(f"the number of samples must be a whole number from 1 to {limits.MAX_SAMPLES:,}")
        if not isinstance(self.seed, Integral) or int(self.seed) < 0:
            raise InputError("the seed must be a whole number, 0 or more")

    @property
    def _compilable(self) -> bool:
        """Whether the network's compiled tree could answer."""
        return self.model is self._shared and self.method in (None, "junction-tree")

    def variable_for(self, term: Term) -> int:
        v = self._add_auxiliary(term)
        self.findings = self.findings.observing(self.model.constants)
        return v

    def _add_auxiliary(self, term: Term) -> int:
        if self.model is self._shared:
            self.model = self.model.extensible()
        return add_auxiliary(self.model, term)

    def _assume(self, condition: Formula) -> None:
        """A plain observation joins the evidence as it is; any other condition becomes a variable observed true."""
        if not self._observe(condition):
            v = self._add_auxiliary(condition)
            self._conditions[v], self._stated = condition, self._stated.observing({v: 0})

    def _observe(self, condition: Formula) -> bool:
        match condition:
            case Compare("=", Value(name), int(x) | float(x)) | Compare("=", int(x) | float(x), Value(name)):
                return not self.model.sizes[self.model.names.find(name)] and self._observe(Is(name, x))
            case Is(name, state, span):
                v = self.model.names.find(name, span)
                variable, (states, likelihoods, numbers) = self.model.variables[v], self._stated
                if variable.continuous:
                    number = measurement(variable, state)
                    if numbers.get(v, number) != number:
                        raise impossible([describe(variable, v, self._stated), str(condition)], [variable.name])
                    self._stated = Findings(states, likelihoods, {**numbers, v: number})
                    return True
                if v not in states and v not in likelihoods:
                    self._stated = self._stated.observing({v: variable.position(state, span)})
                    return True
        return False

    def solve(self, targets: Collection[int], exactly: Callable[[], T], estimate: Callable[[Worlds], T] | None) -> T:
        """Call `exactly`, or pass sampled worlds to `estimate`, as the method says.

        With no method, the answer is exact unless its tables would pass the memory limit.
        """
        try:
            if estimate and (self.method == "enumeration" or self.method in SAMPLING_METHODS):
                return estimate(self.worlds(targets))
            try:
                return exactly()
            except limits.Intractable:
                if self.method or not estimate:
                    raise
            return estimate(self.worlds(targets))
        except ZeroProbability:
            raise self._impossible() from None
        except NoUsableSamples:
            self.check()
            raise

    def worlds(self, targets: Collection[int]) -> Worlds:
        """Enumerate or sample. With no method, try likelihood weighting, then Gibbs if the weights collapse."""
        model, findings, rng = self.model, self.findings, np.random.default_rng(self.seed)
        if self.method == "enumeration":
            return enumerate_worlds(model, targets, findings)
        if self.samples * len(targets) > 8 * limits.MAX_CELLS:
            raise LimitError("the samples of so many variables would not fit in memory", hint="Draw fewer samples.")
        if self.method == "gibbs":
            return sample_chains(model, targets, findings, self.samples, rng)
        if self.method in SAMPLING_METHODS:
            return sample_forwards(model, targets, findings, self.method, self.samples, rng)
        weighted: Worlds | NoUsableSamples
        try:
            weighted = self._weighted(targets, rng)
            if weighted.effective >= _ENOUGH * self.samples:
                return weighted
        except NoUsableSamples as error:
            weighted = error
        with suppress(ExpertError):
            return sample_chains(model, targets, findings, self.samples, rng)
        if isinstance(weighted, NoUsableSamples):
            message = "the network is too dense for an exact answer, and the evidence too unlikely for sampling"
            raise NoUsableSamples(message, hint="Leave out some of the unlikely evidence, or draw more samples.")
        return weighted

    def _weighted(self, targets: Collection[int], rng: np.random.Generator) -> Worlds:
        sample = partial(sample_forwards, self.model, targets, self.findings, "likelihood-weighting", self.samples, rng)
        for settled in (self.findings.variables(), list(self.findings.numbers)):
            if not self.model.laws.keys().isdisjoint(self.model.ancestors(settled)):
                with suppress(limits.Intractable):
                    return sample(settled)
        return sample()

    def check(self) -> None:
        """Raise ImpossibleEvidence if exact inference can show that the evidence has probability 0."""
        if self._clashes(self._stated.variables()):
            raise self._impossible() from None

    def _clashes(self, variables: Sequence[int]) -> bool:
        try:
            inference.joint(self.model, (), self._stated.only(set(variables)).completed(self.model))
        except (ZeroProbability, limits.Intractable) as error:
            return isinstance(error, ZeroProbability)
        return False

    def _impossible(self) -> InputError:
        """The error for evidence of probability 0, naming a minimal set of findings that clash."""
        suspects = self._stated.variables()
        clash, variables = minimal_clash(suspects, self._clashes), self.model.variables
        conditions = self._conditions
        named = [u for v in clash for u in (scope_of(self.model, conditions[v]) if v in conditions else [v])]
        texts = [str(conditions[v]) if v in conditions else describe(variables[v], v, self.findings) for v in clash]
        return impossible(texts, [variables[v].name for v in dict.fromkeys(named)])

    def table(self, scope: Scope) -> tuple[Array, Array | None, str]:
        """The posterior of some discrete variables, its standard errors if sampled, and the method."""
        model, findings = self.model, self.findings
        lazy = self._tree if len(scope) == 1 and self._compilable else None
        tree, needed = lazy and lazy.for_one(findings), None
        if lazy and not tree:
            needed = inference.needed_for(model, scope, findings)
            tree = lazy.for_one(findings, needed)
        if tree and (found := tree.marginal(scope[0], findings)) is not None:
            return found, None, "junction-tree"

        def exactly() -> tuple[Array, None, str]:
            if self.method != "junction-tree":
                return inference.joint(model, scope, findings, needed), None, self.method or "elimination"
            if len(scope) == 1:
                return inference.marginals(model, scope, findings), None, self.method
            unpruned = model.ancestors([*scope, *findings.variables()])
            return inference.joint(model, scope, findings, unpruned), None, self.method

        return self.solve(scope, exactly, lambda worlds: (*worlds.table(self.model, scope), worlds.method))

    def probability(self, event: Event) -> Estimate:
        formula = as_formula(event)
        v, state = self.model.resolve(formula) if isinstance(formula, Is) else (self.variable_for(formula), 0)
        table, errors, method = self.table((v,))
        return Estimate.of(table[state], method, None if errors is None else float(errors[state]))

    def joint(self, scope: Scope) -> Distribution:
        variables = [self.model.variables[v] for v in scope]
        for v, variable in zip(scope, variables, strict=True):
            if variable.continuous or scope.count(v) > 1:
                fault = "is continuous" if variable.continuous else "is named twice"
                raise InputError(f"a joint table is over distinct discrete variables, but {variable.name} {fault}")
        if not scope or len(scope) > 30 or math.prod(self.model.shape(scope)) > limits.MAX_TABLE_CELLS:
            raise InputError(f"a joint table needs at least one variable, and at most {limits.MAX_TABLE_CELLS:,} rows")
        return _distribution(list(product(*(variable.states for variable in variables))), *self.table(scope))

    def posterior(self, v: int) -> Distribution:
        if self.model.sizes[v]:
            return _distribution(self.model.variables[v].states, *self.table((v,)))
        return self.solve([v], lambda: self._exact(v), lambda worlds: self._estimate(v, worlds))

    def posteriors(self, targets: Sequence[int]) -> list[Distribution]:
        found: dict[int, Distribution] = {}

        def exactly() -> list[Distribution]:
            # Fewer targets leave more to prune, so a part may be within the limit though the whole is not.
            if self.method != "elimination":
                for some in (targets, self.model.ancestors(self.findings.variables()).intersection(targets)):
                    if some and not found:
                        with suppress(limits.Intractable):
                            found.update(self._together(some))
            for v in sorted(set(targets) - found.keys()):
                found[v] = self._exact(v)
            return [found[v] for v in targets]

        return self.solve(targets, exactly, lambda worlds: [found.get(v) or self._estimate(v, worlds) for v in targets])

    def _together(self, targets: Collection[int]) -> dict[int, Distribution]:
        """Several exact posteriors from one pass of messages."""
        discrete = [v for v in dict.fromkeys(targets) if self.model.sizes[v]]
        shares = inference.marginals(self.model, discrete, self.findings)
        found = dict(zip(discrete, self._cut(discrete, shares), strict=True))
        continuous = [v for v in targets if v not in found]
        return found | self._moments(continuous) if continuous else found

    def every_posterior(self) -> list[Distribution]:
        named = list(self.model.names.exact.values())
        with collector.paused():  # a plan is many small lists, and an answer many small dicts
            tree = self._tree.for_all(self.findings) if self._tree and self._compilable else None
            with suppress(limits.Intractable):
                if tree and (shares := tree.marginals(self.findings)) is not None:
                    return self._cut(named, shares)
            return self.posteriors(named)

    def _cut(self, targets: Sequence[int], end_to_end: Array) -> list[Distribution]:
        """Split one array of concatenated posteriors into a distribution for each target."""
        shares, variables = iter(end_to_end.tolist()), self.model.variables
        return [Distribution(zip(variables[v].states, shares)) for v in targets]  # noqa: B905

    def _exact(self, v: int) -> Distribution:
        if not self.model.sizes[v]:
            return self._moments([v])[v]
        table = inference.joint(self.model, (v,), self.findings)
        return _distribution(self.model.variables[v].states, table, None, self.method or "elimination")

    def _moments(self, targets: Sequence[int]) -> dict[int, Distribution]:
        return {
            v: _distribution(MOMENTS, np.array([mean, math.sqrt(max(variance, 0))]), None, self.method or "elimination")
            for v, (mean, variance) in inference.moments(self.model, targets, self.findings).items()
        }

    def _estimate(self, v: int, worlds: Worlds) -> Distribution:
        if self.model.sizes[v]:
            return _distribution(self.model.variables[v].states, *worlds.table(self.model, (v,)), worlds.method)
        mean, error = worlds.mean(worlds.columns[v])
        variance, doubt = worlds.mean((worlds.columns[v] - mean) ** 2)
        deviation = math.sqrt(variance)
        errors = None if doubt is None else np.array([error, doubt / (2 * deviation) if deviation else doubt])
        return _distribution(MOMENTS, np.array([mean, deviation]), errors, worlds.method)

    def addends(self, expression: Term) -> list[tuple[float, int]]:
        """An expression as a weighted sum of variables, since the expectation of a sum needs no joint table."""
        scope_of(self.model, expression)
        form = linear_form(self.model, expression)
        if form is not None:
            return [(weight, self.variable_for(1) if v is None else v) for v, weight in form.items()]
        if isinstance(expression, Calculation) and expression.operator in ("+", "-"):
            sign = 1 if expression.operator == "+" else -1
            return self.addends(expression.left) + [(sign * weight, v) for weight, v in self.addends(expression.right)]
        return [(1.0, self.variable_for(expression))]

    def expectation(self, expression: Expression) -> Estimate:
        addends = self.addends(expression)
        model = self.model

        def mean(v: int) -> float:
            if not model.sizes[v]:
                return inference.moments(model, [v], self.findings)[v][0]
            return float(inference.joint(model, (v,), self.findings) @ model.numbers(v, slice(None)))

        def estimate(worlds: Worlds) -> Estimate:
            value, error = worlds.mean(np.asarray(sum(w * model.numbers(v, worlds.columns[v]) for w, v in addends)))
            return Estimate.of(value, worlds.method, error)

        def exactly() -> Estimate:
            return Estimate.of(sum(weight * mean(v) for weight, v in addends), self.method or "elimination")

        return self.solve({v for _, v in addends}, exactly, estimate)


def conjuncts(formula: Formula) -> Iterator[Formula]:
    stack = [formula]
    while stack:
        part = stack.pop()
        if isinstance(part, Intersection):
            stack += reversed(part.parts)
        else:
            yield part


def _distribution(keys: Sequence[object], values: Array, errors: Array | None, method: str) -> Distribution:
    found = Distribution(zip(keys, values.ravel().tolist(), strict=True))
    found.method = method
    if errors is not None:
        found.standard_error = dict(zip(keys, errors.ravel().tolist(), strict=True))
    return found
