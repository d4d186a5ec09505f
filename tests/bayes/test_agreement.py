"""On random networks, every method and every kind of query agrees with naive enumeration."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from expert.bayes import (
    UNOBSERVED,
    ImpossibleEvidence,
    Likelihood,
    Network,
    read_network,
)
from expert.bayes.answers import EXACT_METHODS
from expert.bayes.exact import costs, elimination
from expert.bayes.exact.contraction import contract
from tests.bayes.oracle import examples, only_a_partial_tree, value, weight

check = settings(max_examples=settings.default.max_examples // 2)


def possible_evidence(example, most=3):
    while not (worlds := example.posterior_worlds(evidence := example.evidence(most))):
        pass
    return evidence, worlds


@check
@given(examples)
def test_exact_methods(example):
    network, (evidence, worlds) = example.network, possible_evidence(example)
    event, quantity, names = example.formula(), example.expression(), example.some(3) or ["v0"]
    for method in EXACT_METHODS:
        for name, found in network.posteriors(evidence, method=method).items():
            assert found == approx(example.marginal(worlds, name))
            assert network.posterior(name, evidence, method=method) == approx(found)
        assert network.joint(names, evidence, method=method) == approx(example.distribution(worlds, *names))
        for query, term in [(network.probability, event), (network.expectation, quantity)]:
            assert query(term, None, evidence, method=method) == approx(sum(p * value(term, w) for w, p in worlds))


@check
@given(examples)
def test_formula_given_formula(example):
    event, condition, evidence = example.formula(), example.formula(), example.evidence(2)
    if worlds := example.posterior_worlds(evidence, condition):
        expected = sum(p * value(event, world) for world, p in worlds)
        assert example.network.probability(event, condition, evidence) == approx(expected)
    else:
        with pytest.raises(ImpossibleEvidence):
            example.network.probability(event, condition, evidence)


@check
@given(examples)
def test_clashing_sets_are_minimal(example):
    for _ in range(4):
        evidence = example.evidence(6)
        if not example.posterior_worlds(evidence):
            with pytest.raises(ImpossibleEvidence) as caught:
                example.network.posterior(example.pick(example.states), evidence)
            clash = {name: evidence[name] for name in caught.value.variables}
            assert not example.posterior_worlds(clash)
            assert all(example.posterior_worlds({k: v for k, v in clash.items() if k != spared}) for spared in clash)


@settings(max_examples=settings.default.max_examples * 2)
@given(examples)
def test_answers_do_not_change_once_the_tree_is_compiled(example):
    network = example.network
    with pytest.MonkeyPatch.context() as patch:
        if width := example.pick([None, None, 2, 4, 8, 12, 18]):
            only_a_partial_tree(patch, width)
        for _ in range(30):
            network.posteriors()
    for _ in range(4):
        evidence = example.evidence(4)
        if worlds := example.posterior_worlds(evidence):
            for name, found in network.posteriors(evidence).items():
                assert found == approx(example.marginal(worlds, name))
                assert network.posterior(name, evidence) == approx(found)
        else:
            with pytest.raises(ImpossibleEvidence):
                network.posteriors(evidence)


@settings(max_examples=settings.default.max_examples)
@given(examples)
def test_answers_do_not_change_once_queries_are_narrowed(example):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("PROPAGATING", "PROPAGATING_A_MASK", "PROPAGATING_A_VARIABLE"):
            patch.setattr(costs, name, 0)
        example.network._model.arc_consistency._index.rent(math.inf)
        for test in (
            test_exact_methods,
            test_formula_given_formula,
            test_clashing_sets_are_minimal,
            test_answers_do_not_change_once_the_tree_is_compiled,
        ):
            test.hypothesis.inner_test(example)


@settings(check, max_examples=check.max_examples // 2)
@given(examples)
@pytest.mark.parametrize("method", ["direct", "rejection", "likelihood-weighting", "gibbs"])
def test_samplers(method, example):
    evidence, worlds = possible_evidence(example, 0 if method == "direct" else 2)
    if method != "gibbs" and sum(p for world, p in example.worlds if any(world is w for w, _ in worlds)) < 0.02:
        return
    for name, found in example.network.posteriors(evidence, method=method, samples=4000).items():
        for state, p in example.marginal(worlds, name).items():
            assert found[state] == approx(p, abs=5 * found.standard_error[state])


@check
@given(examples)
def test_most_probable_explanation(example):
    evidence, worlds = possible_evidence(example)
    for names in (None, example.some(4)):
        states, chance = example.network.most_probable(evidence, names)
        table = example.distribution(worlds, *states)
        assert chance == approx(max(table.values())) == table[tuple(states.values())]


@check
@given(examples)
def test_independence_and_information(example):
    network, (evidence, worlds), target = example.network, possible_evidence(example), example.pick(example.states)
    observed = [name for name, finding in evidence.items() if not isinstance(finding, Likelihood)]
    bits, own = network.informative(target, evidence), example.marginal(worlds, target)
    assert list(bits.values()) == approx(sorted(bits.values(), reverse=True))
    for name in example.states.keys() - {target}:
        other, pairs = example.marginal(worlds, name), example.distribution(worlds, target, name)
        expected = sum(p * math.log2(p / own[a] / other[b]) for (a, b), p in pairs.items() if p)
        assert bits.get(name, 0) == approx(expected, abs=1e-9)
        if len(observed) == len(evidence) and network.independent(target, name, observed):
            assert expected == approx(0, abs=1e-9)
    blanket = network.markov_blanket(target)
    assert network.independent(target, example.states.keys() - {target, *blanket}, blanket)


def arrays_of(example, names, count):
    """Cases as arrays of each kind, and the same cases as evidence."""
    arrays, rows = {}, [{} for _ in range(count)]
    for name in names:
        states, kind = example.states[name], example.pick(["full", "full", "gaps", "likelihoods"])
        if kind == "likelihoods":
            findings = [example.finding(name) for _ in rows]
            arrays[name] = np.array([[weight(finding, state) for state in states] for finding in findings])
        else:
            arrays[name] = example.rng.integers(UNOBSERVED if kind == "gaps" else 0, len(states), count)
            findings = [None if k == UNOBSERVED else states[k] for k in arrays[name]]
        for row, finding in zip(rows, findings, strict=True):
            row.update({} if finding is None else {name: finding})
    return arrays, rows


def check_cases(example, count):
    network, targets = example.network, example.some(3) or ["v1"]
    arrays, rows = arrays_of(example, example.some(5) or ["v0"], count)
    event, condition, method = example.formula(), example.formula(1), example.pick([None, None, "enumeration"])
    found = network.posteriors_by_case(targets, arrays, method=method)
    chances = network.probability_by_case(event, arrays, condition, method=method)
    for case, evidence in enumerate(rows):
        worlds = example.posterior_worlds(evidence)
        for name in targets:
            assert found[name].possible[case] == bool(worlds)
            assert found[name].values[case] == approx(list(example.marginal(worlds, name).values()))
        worlds = example.posterior_worlds(evidence, condition)
        assert chances.possible[case] == bool(worlds)
        assert chances.values[case] == approx(sum(p * value(event, world) for world, p in worlds))


@check
@given(examples)
def test_cases_at_once(example):
    check_cases(example, 6)


@given(examples)
def test_cases_that_share_work(example):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("expert.bayes.batch.discrete._WORTH_MEMOISING", -1)
        patch.setattr("expert.bayes.batch.discrete._CASES_A_BLOCK", 16)
        patch.setattr("expert.bayes.batch.discrete._FEWEST_AT_A_TIME", 5)
        patch.setattr("expert.bayes.batch.discrete._CELLS_AT_A_TIME", 1)
        patch.setattr("expert.bayes.batch.memoisation._MOST_GROUPS", example.pick([0.2, 0.5, 1]))
        patch.setattr("expert.bayes.batch.memoisation._SPARSEST", example.pick([0, 16]))
        check_cases(example, 24)


@check
@given(examples)
def test_the_arithmetic_for_large_tables_on_small_ones(example):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("expert.bayes.exact.elimination._SMALL", 0)
        patch.setattr("expert.bayes.exact.contraction._WORTH_ARRANGING", 0)
        patch.setattr("expert.bayes.exact.contraction._REUSE", 0)
        patch.setattr("expert.bayes.exact.contraction._ONE_THREAD", 8)
        patch.setattr("expert.bayes.batch.discrete._WORTH_SORTING", 0)
        patch.setattr("expert.bayes.exact.mpe._sums_first", lambda *_: None)
        patch.setattr("expert.bayes.exact.mpe._CELLS_A_STEP", 0)
        elimination._plan.cache_clear()
        for test in (
            test_answers_do_not_change_once_the_tree_is_compiled,
            test_cases_at_once,
            test_most_probable_explanation,
        ):
            test.hypothesis.inner_test(example)
        evidence, worlds = possible_evidence(example)
        for name, found in Network(example.nodes).posteriors(evidence).items():
            assert found == approx(example.marginal(worlds, name))
    elimination._plan.cache_clear()


@check
@given(example=examples)
def test_bif_round_trip(example, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / "random.bif"
    example.network.save(path)
    names = list(example.states)
    expected = example.distribution(example.worlds, *names)
    assert list(read_network(path).joint(names).values()) == approx(list(expected.values()))


@check
@given(st.integers(0, 10**6))
def test_large_tables_contract_as_einsum_does(seed):
    rng = np.random.default_rng(seed)
    sizes = dict(zip("ABCDz", rng.permutation([2, 3, 9, 40, 300]).tolist(), strict=True))
    labels = ["".join(rng.permutation(list(sizes))[: rng.integers(1, 6)]) for _ in range(2)]
    out = "".join(axis for axis in sizes if axis in "".join(labels) and rng.random() < 0.5)
    arrays = [rng.random([sizes[axis] for axis in axes]) for axes in labels]
    assert np.allclose(contract(labels, arrays, out), np.einsum(f"{','.join(labels)}->{out}", *arrays))
