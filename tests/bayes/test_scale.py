"""Wide nodes, much evidence, and networks past the memory limit."""

import math
import re
import statistics
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from pytest import approx

from expert.bayes import OTHERWISE, Is, Network, Node, NoisyOr, Row, Union, Value, limits
from expert.model.diagnostics import InputError, LimitError
from tests.bayes.classics import BURGLARY, DIE, SPRINKLER


def sensors(count, accuracy=0.999):
    rows = [Row("fault", accuracy), Row(OTHERWISE, 1 - accuracy)]
    return Network([Node("fault", 0.3), *(Node(f"s{k}", rows) for k in range(count))])


def test_noisy_or_of_fifty_causes():
    strengths = {f"c{k}": 0.3 + k / 100 for k in range(50)}
    network = Network([*(Node(name, 0.02) for name in strengths), Node("fever", NoisyOr(strengths, leak=0.001))])
    spared = 0.999 * math.prod(1 - 0.02 * p for p in strengths.values())
    assert network.probability("fever") == approx(1 - spared)
    assert network.posteriors({"fever": True})["c0"][True] == approx(0.02 * (1 - spared / 0.994 * 0.7) / (1 - spared))
    assert network.markov_blanket("c0") == [*list(strengths)[1:], "fever"]
    states, chance = network.most_probable({"fever": True})
    assert [name for name, state in states.items() if state] == ["c49"]
    assert chance == approx(0.98**49 * 0.02 * (1 - 0.999 * 0.21) / (1 - spared))


def test_absent_symptoms_do_not_tie_their_causes_together():
    rng, diseases = np.random.default_rng(0), [f"d{k}" for k in range(50)]
    symptoms = [Node(f"s{k}", NoisyOr(dict.fromkeys(rng.permutation(diseases).tolist(), 0.1))) for k in range(30)]
    network = Network([*(Node(name, 0.5) for name in diseases), *symptoms])
    found = network.probability("d0", evidence={node.name: False for node in symptoms}, method="elimination")
    assert found == approx(0.9**30 / (1 + 0.9**30))


def quickscore(priors, gates, evidence):
    """The probability of the evidence by inclusion and exclusion, in fractions, which lose nothing."""
    positive = [name for name, state in evidence.items() if state]
    total = 0
    for count in range(len(positive) + 1):
        for chosen in combinations(positive, count):
            absent = [gates[name] for name in evidence if name in chosen or not evidence[name]]
            term = math.prod(1 - Fraction(gate.leak) for gate in absent)
            for cause, prior in priors.items():
                term *= 1 - prior + prior * math.prod(1 - g.causes[cause] for g in absent if cause in g.causes)
            total += (-1) ** count * term
    return total


def diagnostic(findings, leak):
    rng, priors = np.random.default_rng(0), {f"d{k}": Fraction(1, 2 ** (7 + k % 9)) for k in range(100)}
    gates = {
        f"f{k}": NoisyOr(
            {d: Fraction(int(rng.integers(1, 8)), 8) for d in rng.permutation([*priors])[:20].tolist()}, leak
        )
        for k in range(findings)
    }
    return priors, gates, Network([Node(*pair) for pair in (priors | gates).items()])


@pytest.mark.parametrize("leak", [0, 2**-10])
def test_many_positive_findings_of_shared_causes_are_exact(leak):
    priors, gates, network = diagnostic(16, leak)
    evidence = {f"f{k}": k < 8 for k in range(11)}
    expected = priors["d7"] * quickscore(priors | {"d7": 1}, gates, evidence) / quickscore(priors, gates, evidence)
    assert network.probability("d7", evidence=evidence) == approx(float(expected), rel=1e-10)
    evidence = {f"f{k}": k < 12 for k in range(14)}
    every = network.posteriors(evidence)
    assert all(found.standard_error is None for found in every.values())
    assert every["d7"][True] == approx(network.probability("d7", evidence=evidence, method="elimination"))


def test_one_posterior_may_pass_the_memory_limit_a_few_tables_at_a_time(monkeypatch):
    _, gates, network = diagnostic(9, 0.01)
    expected = network.probability("d7", evidence=dict.fromkeys(gates, True))
    monkeypatch.setattr(limits, "MAX_CELLS", 2**14)
    assert network.probability("d7", evidence=dict.fromkeys(gates, True), method="elimination") == approx(expected)


def test_the_samplers_do_not_recommend_each_other(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 500)
    _, gates, network = diagnostic(8, 0)
    for method in (None, "likelihood-weighting", "gibbs"):
        with pytest.raises((InputError, LimitError)) as caught:
            network.probability("d7", evidence=dict.fromkeys(gates, True), method=method, samples=100)
        assert not re.search("gibbs|weighting", caught.value.diagnostics[0].hint)


def test_wide_formulas_stay_compact():
    names = [f"c{k}" for k in range(300)]
    network = Network([*(Node(name, 0.01) for name in names), Node("any", Union(*map(Is, names)))])
    assert network.probability("c7", "any") == approx(0.01 / (1 - 0.99**300))
    assert sum(network.most_probable({"any": True}).states.values()) == 1


def test_sums_of_many_dice():
    network = Network(Node(f"d{k}", DIE) for k in range(21))
    total = sum(Value(name) for name in network.variables)
    assert network.probability(total > 73) == approx(0.5)
    assert network.expectation("d0", given=total < 23) == approx(23 / 22)


def test_a_thousand_observations_do_not_underflow():
    network, evidence = sensors(1001), {f"s{k}": k < 500 for k in range(1000)}
    for method in (None, "junction-tree", "enumeration"):
        assert network.posterior("fault", evidence, method=method)[True] == approx(0.3)
    assert all(network.posteriors(evidence)["s1000"][True] == approx(0.3004) for _ in range(10))
    cases = {name: np.array([0, int(state), 1]) for name, state in evidence.items()}
    for targets in (["fault"], ["fault", "s1000"]):
        assert network.posteriors_by_case(targets, cases)["fault"].values[:, 0] == approx([1, 0.3, 0])
    assert network.most_probable(evidence) == ({"fault": False, "s1000": False}, approx(0.7 * 0.999))


def dense(size, evidence_noise):
    """Every two causes share an effect, so observing the effects ties all the causes together."""
    pairs = [(f"c{i}", f"c{j}") for i in range(size) for j in range(i)]
    effects = [
        Node(a + b, [Row(Is(a) & Is(b) | ~Is(a) & ~Is(b), 1 - evidence_noise), Row(OTHERWISE, evidence_noise)])
        for a, b in pairs
    ]
    return Network([*(Node(f"c{k}", 0.3) for k in range(size)), *effects]), {node.name: True for node in effects}


def test_past_the_limit_the_default_samples_and_says_so():
    network, evidence = dense(30, 0.499)
    weights = [math.comb(30, k) * 0.3**k * 0.7 ** (30 - k) * (0.499 / 0.501) ** (k * (30 - k)) for k in range(31)]
    found = network.probability("c0", evidence=evidence, samples=10_000)
    assert found.method == "likelihood-weighting"
    assert found == approx(sum(k * w for k, w in enumerate(weights)) / 30 / sum(weights), abs=4 * found.standard_error)
    assert found == network.probability("c0", evidence=evidence, samples=10_000)
    assert found != network.probability("c0", evidence=evidence, samples=10_000, seed=2)
    with pytest.raises(LimitError, match=f"{limits.MAX_CELLS:,}"):
        network.probability("c0", evidence=evidence, method="elimination")


def test_weights_that_collapse_are_an_error():
    network = Network(
        n for k in range(60) for n in (Node(f"c{k}", 0.5), Node(f"e{k}", [Row(f"c{k}", 0.99), Row(OTHERWISE, 0.01)]))
    )
    with pytest.raises(InputError, match="too few usable samples"):
        network.posterior("c0", {f"e{k}": True for k in range(60)}, method="likelihood-weighting", samples=1000)


def test_gibbs_chains_that_stick_are_an_error():
    network, evidence = dense(9, 0.1)
    with pytest.raises(LimitError, match="do not agree"):
        network.posterior("c0", evidence, method="gibbs", samples=4000)


@pytest.mark.parametrize("method", ["rejection", "likelihood-weighting", "gibbs"])
def test_standard_errors_match_the_spread_between_seeds(method):
    runs = [SPRINKLER.probability("rain", "wet grass", method=method, samples=1000, seed=seed) for seed in range(40)]
    assert statistics.stdev(runs) == approx(statistics.mean(run.standard_error for run in runs), rel=0.3)


def test_a_state_never_drawn_is_not_called_impossible():
    found = BURGLARY.probability({"burglary": True, "earthquake": True}, method="direct", samples=100)
    assert found == 0 and found.standard_error > 0.005
