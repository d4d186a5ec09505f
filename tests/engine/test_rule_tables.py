"""A decision table's index changes nothing in the general engine, in a first pass or as a session's facts change."""

from random import Random

import pytest
from hypothesis import settings

import expert
from expert.engine.forward import rule_tables
from expert.engine.propositional import index
from expert.engine.propositional.sieve import Sieve
from tests.propositional import policies
from tests.propositional.test_agreement import all_facts, answers

pytestmark = pytest.mark.filterwarnings("ignore:.*is given, but no rule")


def history(rulebase, seed):
    """What a session shows after each of some changes."""
    rng, shown = Random(seed), []
    session = rulebase.session(functions={"note": str}, limit=60, trace=seed % 2 == 0)
    for step in range(8):
        facts = policies.case(rng)
        name = rng.choice(("a", "b", "colour", "shade", "owns home", "due", "size(box)"))
        try:
            if step % 4 == 3:
                session.retract(name)
            else:
                session.tell(dict(rng.sample(list(facts.items()), 2)) if step else facts)
            session.run()
            shown.append((answers(session, rulebase), all_facts(session), seed % 2 or list(map(str, session.trace))))
        except expert.ExpertError:
            shown.append("refused")
    return shown


def compare(seed, monkeypatch):
    """Returns how many tables were indexed."""
    rng = Random(seed)
    text = policies.production_system(rng) if seed % 3 == 0 else policies.policy(rng)
    monkeypatch.setattr(rule_tables, "_FEWEST_ROWS", 10**6)
    expected = history(expert.parse(text), seed)
    monkeypatch.setattr(rule_tables, "_FEWEST_ROWS", 2)
    monkeypatch.setattr(index, "FEWEST_RULES", 2)
    monkeypatch.setattr(index, "_CANDIDATE_COST", 0)
    rulebase = expert.parse(text)
    assert history(rulebase, seed) == expected, seed
    return len(rulebase.engine.rule_tables.concluding)


def test_an_index_changes_no_answer(monkeypatch):
    seeds = range(settings.default.max_examples // 16)
    assert sum(compare(seed, monkeypatch) for seed in seeds) > len(seeds)


def test_a_change_runs_only_the_rows_that_held_or_hold(monkeypatch):
    rows = [f"IF {k} <= credit < {k + 1} THEN price = credit * {k}" for k in range(200)]
    rulebase = expert.parse("\n".join(["GROUP bands (EXCLUSIVE):", *rows, "END"]))
    session, tried = rulebase.session({"credit": 3}), []
    assert session.value("price") == 9
    strengths = rulebase.engine.solver.strengths
    monkeypatch.setattr(rulebase.engine.solver, "strengths", lambda *given: tried.append(given) or strengths(*given))
    session.tell({"credit": 100})
    assert session.value("price") == 10_000
    assert 0 < len(tried) < 10


@pytest.mark.parametrize("first", [True, False])
def test_a_computed_value_joins_those_that_the_rows_give(first):
    rows = [f"IF {k} <= credit < {k + 1} THEN grade is {'ab'[k % 2]} CF 0.5" for k in range(40)]
    rows.insert(0 if first else 40, "IF appeal IS ?g THEN grade is ?g CF 0.5")
    rulebase = expert.parse("\n".join(rows))
    assert rulebase.run({"credit": 2, "appeal": "a"}).values("grade") == {"a": 0.75}
    assert rulebase.run({"credit": 2, "appeal": "b"}).values("grade") == {"a": 0.5, "b": 0.5}


def test_an_index_is_not_read_again_for_each_row_that_changes(monkeypatch):
    rows = [f"IF x > {k} THEN tag is v{k}\nIF tag is v{k} AND y > {k} THEN score += 1" for k in range(100)]
    session, readings = expert.parse("\n".join(rows)).session({"x": 0, "y": 100}), []
    assert session.value("score") == 0
    read = Sieve.__call__
    monkeypatch.setattr(Sieve, "__call__", lambda *given: readings.append(given) or read(*given))
    session.tell({"x": 100})
    assert session.value("score") == 100
    assert 0 < len(readings) < 10
