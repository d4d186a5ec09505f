"""The work that inference skips does not change its answers."""

import numpy as np
import pytest
from pytest import approx

from expert.bayes import ImpossibleEvidence, Is, Network, Node, Table


def test_barren_variables_with_private_and_shared_parents():
    rng = np.random.default_rng(0)
    sizes = {"a": 2, "b": 3, "shared": 4, "c": 5, "left": 2, "right": 3, "both": 2, "tail": 4, "end": 3}
    parents = {"left": ["a", "b", "shared", "c"], "right": ["shared"], "both": ["left", "right"]}
    parents |= {"tail": ["both"], "end": ["tail"]}

    def node(name):
        above = parents.get(name, [])
        values = rng.dirichlet(np.ones(sizes[name]), [sizes[parent] for parent in above])
        return Node(name, Table(values, above, range(sizes[name])))

    network = Network(map(node, sizes))
    for evidence in ({}, {"shared": 1}, {"right": 2}, {"b": 0, "tail": 3}):
        expected = network.posteriors(evidence, method="enumeration")
        for name, found in network.posteriors(evidence).items():
            assert found == approx(expected[name])


def test_evidence_that_does_not_bear_on_the_target_is_still_checked():
    causes = [Node("a", 0.1), Node("b", 0.1), Node("either", Is("a") | Is("b")), Node("both", Is("a") & Is("b"))]
    network = Network([Node("apart", 0.3), *causes])
    for either, both in [(False, False), (True, False), (True, True)]:
        assert network.probability("apart", evidence={"either": either, "both": both}) == approx(0.3)
    with pytest.raises(ImpossibleEvidence):
        network.probability("apart", evidence={"either": False, "both": True})
