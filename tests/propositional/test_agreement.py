"""Generated code gives the answers of the naive oracle and of the general engine, errors included."""

import copy
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings

import expert
from expert.api.outcome import GeneratedResult
from expert.api.rulebase import RUNS_BEFORE_COMPILING
from expert.check.typos import in_facts
from expert.check.usage import Usage
from expert.engine.propositional import generator, index
from tests import generators
from tests.generators import fact_text, seeds, statement_text
from tests.oracle import Oracle, Refused
from tests.propositional import policies

pytestmark = pytest.mark.filterwarnings("ignore:.*is given, but no rule")
GOALS = (
    "grade",
    "grade is RED",
    "Score",
    "price",
    "colour",
    "owns home",
    "size(box)",
    "size(?x)",
    "shade is teal",
    "nil",
)
SHIPPED = Path(__file__).parents[2] / "rulebases"


def warmed(rulebase):
    rulebase._runs = RUNS_BEFORE_COMPILING - 1
    return rulebase


def general(rulebase, facts, **settings):
    """A session never runs generated code."""
    session = rulebase.session(facts, **settings)
    session.run()
    return session


def answers(view, rulebase):
    names = [name for name, attribute in rulebase.program.vocabulary.attributes.items() if not attribute.arity]
    names = [name for name in names if name.upper() != "NOW"]  # which moves on between two runs
    conclusions = [
        (str(c), round(c.cf, 9), c.word, c.goal, c.advice, c.assumed, c.fact[:3], c.fact.given)
        for c in view.conclusions
    ]
    return (
        conclusions,
        list(map(str, view.contradictions)) + view.output,
        [[(value, round(cf, 9)) for value, cf in view.values(name).items()] for name in names],
    )


def all_facts(view):
    return [(*fact[:3], round(fact.cf, 9), fact.given) for fact in view.facts if fact.attribute.upper() != "NOW"]


def answers_or_error(run, rulebase, facts, **settings):
    try:
        view = run(rulebase, facts, **settings)
        return view, answers(view, rulebase)
    except expert.ExpertError as error:
        return None, str(error)


@settings(max_examples=max(120, settings.default.max_examples))
@given(seeds)
def test_it_agrees_with_the_oracle(seed):
    rng = Random(seed)
    model = generators.model(rng)
    try:
        Oracle(model, [])
    except Refused:
        return
    rulebase = warmed(expert.parse(model.text()))
    for _ in range(3):
        facts = generators.facts(rng, model)
        facts = list({fact[0]: fact for fact in facts}.values()) if rng.random() < 0.5 else facts
        mapping, lines = {name: (value, cf) for name, _, value, cf in facts}, list(map(fact_text, facts))
        expected = Oracle(model, facts).certainties()
        for result in map(rulebase.run, [lines] + [mapping] * 2 * (len(mapping) == len(facts))):
            assert {s: result.cf(statement_text(*s)) for s in expected} == pytest.approx(expected, abs=1e-9)
            assert answers(result, rulebase) == answers(general(rulebase, lines), rulebase)


def test_it_agrees_with_the_general_engine_on_policies(monkeypatch):
    monkeypatch.setattr(index, "BLOCK", 24)
    monkeypatch.setattr(generator, "_MOST_LINES", 100)
    served = failed = cases = 0
    for seed in range(settings.default.max_examples // 8):
        rng = Random(seed)
        rulebase = warmed(expert.parse(policies.policy(rng, frames=seed % 2, actions=seed % 3 == 0)))
        usage, cold = Usage(rulebase.program), copy.copy(rulebase)
        cold._runs = RUNS_BEFORE_COMPILING  # so that it never gets generated code
        for facts in [policies.case(rng) for _ in range(12)]:
            facts = policies.as_text(rng, facts) if seed % 4 == 1 else facts
            result, found = answers_or_error(expert.Rulebase.run, rulebase, facts)
            assert found == answers_or_error(general, rulebase, facts)[1], (seed, facts)
            goals = rng.sample(GOALS, 2)
            found, expected = (
                answers_or_error(expert.Rulebase.run, each, facts, goals=goals) for each in (rulebase, cold)
            )
            assert found[1] == expected[1], (seed, facts, goals)
            cases, failed = cases + 1, failed + (result is None)
            served += isinstance(result, GeneratedResult) and result._case is None
            if result:
                session = general(rulebase, facts)
                assert all_facts(result) == all_facts(session), (seed, facts)
                assert in_facts(result, usage) == in_facts(session, usage), (seed, facts)
    assert served > 0.4 * (cases - failed) > 0.2 * cases


def test_it_agrees_with_the_general_engine_on_actions():
    served = fired_again = succeeded = 0
    for seed in range(settings.default.max_examples // 4):
        rng = Random(seed)
        rulebase = warmed(expert.parse(policies.production_system(rng)))
        strategy = rng.choice(((), (), (), "specificity", "premise-cf"))
        for facts in [policies.case(rng) | {"phase": rng.choice(policies.WORDS)} for _ in range(8)]:
            outcomes = []
            for run in expert.Rulebase.run, general:
                calls = []
                options = {"functions": {"note": calls.append}, "strategy": strategy, "limit": 60}
                outcomes.append((*answers_or_error(run, rulebase, facts, **options), calls))
            (result, *found), (session, *expected) = outcomes
            assert found == expected, (seed, facts)
            if result:
                succeeded += 1
                if isinstance(result, GeneratedResult):
                    served += 1
                    fired_again += session.case.resolver.cycle > len(session.case.resolver.last_fired)
                assert all_facts(result) == all_facts(session), (seed, facts)
    assert served > 0.5 * succeeded and fired_again > 0.02 * served > 0


def test_a_rulebase_with_a_variable_reads_its_facts_the_quick_way():
    extra = [
        f"\nIF shade IS ?s THEN seen(?s) AND {then}"
        for then in ("noticed", "DO ASSERT colour is red", "DO RETRACT signs")
    ]
    for seed in range(settings.default.max_examples // 16):
        rng = Random(seed)
        rulebase = warmed(expert.parse(policies.policy(rng, actions=seed % 2) + extra[seed % 3]))
        for facts in [policies.case(rng) for _ in range(8)]:
            result, found = answers_or_error(expert.Rulebase.run, rulebase, facts)
            expected, wanted = answers_or_error(general, rulebase, facts)
            assert found == wanted, (seed, facts)
            if result:
                again = result.case.again()
                again.run()
                assert all_facts(result) == all_facts(expected) == all_facts(expert.Result(again)), (seed, facts)
        assert rulebase._runner is None and rulebase._loader.failures < 8


@pytest.mark.parametrize("name", ["animals", "bread", "car", "classroom", "loan", "tipping"])
def test_shipped_rulebases_run_as_generated_code(name):
    rulebase = warmed(expert.load(SHIPPED / f"{name}.rules"))
    for test in rulebase.program.tests:
        result = rulebase.run(test.givens)
        assert (result.conclusions if name == "bread" else result.to_json()) is not None
        assert isinstance(result, GeneratedResult) and result._case is None
        assert answers(result, rulebase) == answers(general(rulebase, test.givens), rulebase)
