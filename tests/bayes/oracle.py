"""Random networks, and a naive enumeration of their worlds that shares no code with the package."""

import math
import operator
from itertools import product

import numpy as np
from hypothesis import strategies as st

from expert.bayes import (
    Calculation,
    Compare,
    Complement,
    Formula,
    Intersection,
    Is,
    Likelihood,
    Network,
    Node,
    NoisyOr,
    Table,
    Union,
    Value,
)
from expert.bayes.exact.compiled import lazy_tree, partial

OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "<": operator.lt,
    ">=": operator.ge,
    "=": operator.eq,
}


def value(term, world):
    match term:
        case Is():
            return world[term.variable] == term.state
        case Value():
            return world[term.variable]
        case Complement():
            return not value(term.part, world)
        case Intersection() | Union():
            return (all if isinstance(term, Intersection) else any)(value(part, world) for part in term.parts)
        case Compare() | Calculation():
            return OPERATORS[term.operator](value(term.left, world), value(term.right, world))
    return term


class Example:
    """A random network of tables with zeros, deterministic nodes and noisy-ORs."""

    def __init__(self, seed, size):
        self.rng, self.states, self.nodes = np.random.default_rng(seed), {}, []
        for k in range(size):
            definition = self._definition()
            self.nodes.append(Node(f"v{k}", definition))
            self.states[f"v{k}"] = tuple(definition.states) if isinstance(definition, Table) else (True, False)
        self.network = Network(self.nodes[k] for k in self.rng.permutation(size))
        worlds = (dict(zip(self.states, cell, strict=True)) for cell in product(*self.states.values()))
        weighted = ((world, math.prod(self._chance(node, world) for node in self.nodes)) for world in worlds)
        self.worlds = [(world, p) for world, p in weighted if p]

    def pick(self, choices):
        return list(choices)[self.rng.integers(len(choices))]

    def some(self, most):
        return [str(name) for name in self.rng.permutation(list(self.states))[: self.rng.integers(most + 1)]]

    def _definition(self):
        luck = self.rng.random() if self.states else 1
        if luck < 0.15:
            return self.formula()
        if luck < 0.3:
            causes = [(self.formula(1), self.pick([0.3, 0.8, 1])) for _ in range(3)]
            return NoisyOr(causes, self.pick([0, 0.1]))
        parents, size = self.some(3), self.pick([1, 2, 2, 2, 3, 3])
        values = self.rng.random([*(len(self.states[name]) for name in parents), size]) + 0.1
        if self.rng.random() < 0.5:
            values *= (self.rng.random(values.shape) < 0.6) | (values == values.max(axis=-1, keepdims=True))
        return Table(values / values.sum(axis=-1, keepdims=True), parents, range(1, size + 1))

    def _chance(self, node, world):
        definition, own = node.definition, world[node.name]
        if isinstance(definition, Formula):
            return value(definition, world) == own
        if isinstance(definition, NoisyOr):
            spared = (1 - definition.leak) * math.prod(1 - p for cause, p in definition.causes if value(cause, world))
            return 1 - spared if own else spared
        return definition.values[
            tuple(self.states[name].index(world[name]) for name in [*definition.parents, node.name])
        ]

    def expression(self, depth=3):
        if not depth or self.rng.random() < 0.2:
            return Value(self.pick(self.states)) if self.rng.random() < 0.8 else self.pick([1, 2])
        return Calculation(self.pick("+-*"), self.expression(depth - 1), self.expression(depth - 1))

    def formula(self, depth=3):
        kind = self.pick([Is, Complement, Intersection, Union, Compare]) if depth else Is
        if kind is Is:
            name = self.pick(self.states)
            return Is(name, self.pick(self.states[name]))
        if kind is Compare:
            return Compare(self.pick(["<", ">=", "="]), self.expression(depth), self.expression(1))
        return kind(*(self.formula(depth - 1) for _ in range(1 if kind is Complement else 3)))

    def evidence(self, most=3):
        return {name: self.finding(name) for name in self.some(most)}

    def finding(self, name):
        states = self.states[name]
        if self.rng.random() < 0.7:
            return self.pick(states)
        return Likelihood({state: self.pick([0, 0.5, 3]) for state in states[1:]})

    def posterior_worlds(self, evidence, given=None):
        """The worlds with their posterior probabilities; none if the evidence is impossible."""
        weighted = [
            (world, p * math.prod(weight(finding, world[name]) for name, finding in evidence.items()))
            for world, p in self.worlds
            if given is None or value(given, world)
        ]
        total = sum(p for _, p in weighted)
        return [(world, p / total) for world, p in weighted if p]

    def distribution(self, worlds, *names):
        table = dict.fromkeys(product(*(self.states[name] for name in names)), 0.0)
        for world, p in worlds:
            table[tuple(world[name] for name in names)] += p
        return table

    def marginal(self, worlds, name):
        return {state: p for (state,), p in self.distribution(worlds, name).items()}


def weight(finding, state):
    return finding.weights.get(state, finding.otherwise) if isinstance(finding, Likelihood) else finding == state


examples = st.builds(Example, st.integers(0, 10**6), st.integers(2, 8))


def only_a_partial_tree(patch, width):
    """Have networks compile just their cliques of up to so many cells, whether or not that pays."""
    patch.setattr(partial, "_WIDTHS", [width])
    patch.setattr(partial, "_NARROWEST", 0)
    patch.setattr(partial, "_GAIN", math.inf)
    patch.setattr(lazy_tree, "_PREFERENCE", 1e-9)
    patch.setattr(lazy_tree, "_UNUSUAL", 1)
