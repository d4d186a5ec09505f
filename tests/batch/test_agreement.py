"""Every row is what `run` makes of its facts."""

import random
from itertools import product

import pytest
from hypothesis import Phase, given, reject, settings

import expert
from tests import generators
from tests.batch.agreement import assert_agrees, table_of

QUICK = settings(max_examples=settings.default.max_examples // 4, phases=[Phase.generate])


def random_batch(seed, variables):
    rng = random.Random(seed)
    model = generators.model(rng, variables)
    attributes = model.attributes.values()
    asks = [f'ASK {generators.term(a.name, ("?x", "?y")[: a.arity])} "?"' for a in attributes if a.kind != "total"]
    shared = [f"FACT {generators.fact_text(fact)}" for fact in generators.facts(rng, model)[: rng.randrange(4)]]
    try:
        rulebase = expert.parse("\n".join([model.text(), *asks, *shared]))
    except expert.InputError:
        reject()
    known = rulebase.program.vocabulary.attributes
    cases = []
    for _ in range(12):
        cases.append({})
        for name, args, value, cf in generators.facts(rng, model):
            if value is True or known[name].has_values:
                cases[-1].setdefault(generators.term(name, args), []).append((value, cf))
    goals = [
        generators.term(a.name, args)
        for a in attributes
        if a.level
        for args in product(generators.PEOPLE, repeat=a.arity)
    ]
    assert_agrees(rulebase, cases, table_of(cases, rng), goals, chunk_rows=rng.choice((None, None, 5)))


@QUICK
@given(generators.seeds)
def test_plain_rulebases(seed):
    random_batch(seed, variables=False)


@QUICK
@given(generators.seeds)
def test_rulebases_with_variables(seed):
    random_batch(seed, variables=True)


NUMBERS = (0, 1, 2, 3, 5, 7, 10, -4, 0.1, 0.2, 0.3, 0.7, 2.5, 1 / 3, 9.99, 1e-14, 123456789.125, 2e13 + 0.5)
WORDS = ("red", "green", "blue", "Mauve", "mauve")
TRUTHS = (True,)
WRITTEN = {
    "arithmetic": (
        """IF a > 0 THEN x = a + b
        IF b != 0 THEN x = a / b CF 0.6
        IF p THEN x is 0.3 CF 0.5
        IF x * 3 = 0.9 OR 1 < x <= a * a THEN y
        IF a IS ?n AND ?m = ?n - b AND ?m >= 0 THEN z = ?m * 0.1
        IF NOT (a < b) UNLESS x = 2 THEN y CF -0.4
        DEFAULT z is 1""",
        ["x", "y", "z"],
    ),
    "faults": ("IF p AND a / b > 1 THEN x\nIF b = 0 OR a / b < 1 THEN y CF 0.5\nIF q THEN z CF a / 4", ["x", "y", "z"]),
    "functions of numbers": (
        """IF a >= 0 THEN x = ROUND(SQRT(a) + ABS(b), 2)
        IF p AND LN(b) < MAX(a, 1, MOD(a, 2)) THEN y CF 0.7
        IF q THEN z = POWER(2, 3) * FLOOR(a / 3)""",
        ["x", "y", "z"],
    ),
    "totals": (
        """IF p THEN x += a
        IF q THEN x -= b
        IF colour IS ?c THEN x += 0.1
        IF x > 0.3 THEN y CF 0.8
        IF a IS KNOWN THEN z = SUM(?n FOR a IS ?n OR b IS ?n) + MEAN(?n FOR b IS ?n) - MIN(?n FOR a IS ?n)
        IF COUNT(?c FOR colour IS ?c) >= 2 AND MAX(?n FOR a IS ?n) > 1 THEN y""",
        ["x", "y", "z"],
    ),
    "words as values": (
        """ATTRIBUTE shade ANY OF (red, green, blue, mauve)
        IF colour = shade THEN x CF 0.9
        IF colour IS ?c AND shade IS NOT ?c THEN y IS ?c CF 0.7
        IF colour is red THEN y is green CF 0.7
        IF colour IS NOT blue THEN z CF 0.4""",
        ["x", "y", "z"],
    ),
    "weights": (
        """FACT w(one, red, 0.6), w(one, green, -0.5), w(one, green, 0.3), w(two, red, 1), w(two, blue, 0.2)
        RULE each (FOR EACH ?c): IF w(?d, ?c, ?w) AND colour IS ?c THEN x IS ?d CF ?w
        RULE some (THRESHOLD -1): IF w(?d, ?c, ?w) AND colour IS ?c THEN y IS ?d CF ?w""",
        ["x", "y"],
    ),
    "a table of facts": (
        "\n".join(f"FACT w({k / 10}, {WORDS[k % 3]}) is {k % 7} CF {(1, 0.5, -0.5)[k % 4 % 3]}" for k in range(101))
        + "\nIF a IS ?n AND w(?n, ?c) > 1 THEN x IS ?c\nIF a IS ?n AND colour IS ?c THEN y = w(?n, ?c) + b",
        ["x", "y"],
    ),
    "a cycle": (
        """IF p THEN x CF 0.6
        IF x THEN y CF 0.9
        IF y OR q THEN x CF 0.8
        IF a > 2 THEN y CF -0.5
        IF y AND x THEN z""",
        ["x", "y", "z"],
    ),
    "fuzzy sets": (
        """FUZZY a (low: TRIANGLE(0, 0, 5), high: TRAPEZOID(2, 7, 10, 10))
        FUZZY x (small: TRIANGLE(0, 0, 13), large: TRIANGLE(8, 25, 25))
        IF a is low OR p THEN x is small
        IF a is high THEN x is large CF 0.9
        IF a is not low AND q THEN x is large
        IF x > 12 OR x is small THEN y""",
        ["x", "y"],
    ),
    "a frame": (
        """FRAME x (red, green, blue)
        IF p THEN x is red CF 0.5 AND x is ONE OF (green, blue) CF 0.4
        IF q THEN x is green
        IF a > 3 THEN x is not green
        IF PLAUSIBILITY(x is red) - BELIEF(x is red) > 0.3 THEN y
        IF x IS ?v AND BELIEF(x IS ?v) > 0.4 THEN z IS ?v""",
        ["x", "y", "z"],
    ),
    "a network": (
        """NETWORK n:
          P(x) = 0.1
          P(p | x) = 0.9
          P(p | NOT x) = 0.2
          P(q | x) = 1
          P(q | NOT x) = 0.3
          P(z | p) = 0.6
          P(z | NOT p) = 0.1
        END
        IF P(x) > 0.15 THEN y CF 0.9
        IF a > 2 THEN y CF P(x | q)""",
        ["x", "y", "z"],
    ),
    "actions": ("IF p THEN y\nIF y AND a > 1 THEN DO SET x = a * 2 AND DO RETRACT p", ["x", "y"]),
}


def random_cases(rulebase, rng, count):
    choices = {"a": NUMBERS, "b": NUMBERS, "p": TRUTHS, "q": TRUTHS, "colour": WORDS, "shade": WORDS[:3]}
    inputs = {name: values for name, values in choices.items() if name in rulebase.program.vocabulary.attributes}
    most = rng.choice((1, 2))
    return [
        {
            name: [
                (value, rng.choice(generators.CFS)) for value in rng.sample(values, rng.randint(1, len(values[:most])))
            ]
            for name, values in inputs.items()
            if rng.random() < 0.85
        }
        for _ in range(count)
    ]


@pytest.mark.parametrize("name", WRITTEN)
@settings(QUICK, max_examples=max(3, settings.default.max_examples // 50))
@given(generators.seeds)
def test_each_feature(name, seed):
    rng, (text, goals) = random.Random(seed), WRITTEN[name]
    rulebase = expert.parse(text)
    cases = random_cases(rulebase, rng, 40)
    summary = assert_agrees(rulebase, cases, table_of(cases, rng), goals)
    assert summary.singly < 30


def test_a_table_of_facts_with_many_keys():
    rng, (text, goals) = random.Random(0), WRITTEN["a table of facts"]
    rulebase = expert.parse(text)
    cases = [case | {"a": [(k / 10, 0.9)]} for k, case in enumerate(random_cases(rulebase, rng, 110))]
    assert assert_agrees(rulebase, cases, table_of(cases, rng), goals).singly < 55


@pytest.mark.parametrize("strategy", ["first-match", "highest-cf", "specificity", "premise-cf", "recency"])
def test_exclusive_groups(strategy):
    rulebase = expert.parse(
        """GROUP g (EXCLUSIVE):
          IF p THEN x is one CF 0.5
          IF p AND q THEN x is two CF 0.6
          IF a > 1 THEN x is three CF 0.9
        END"""
    )
    rng = random.Random(1)
    table = table_of(cases := random_cases(rulebase, rng, 40), rng)
    cases = [{term: case[term] for term in table.columns if term in case} for case in cases]  # facts age by column
    assert_agrees(rulebase, cases, table, ["x"], strategy=strategy)


def test_a_hybrid_network_goes_by_columns():
    rulebase, rng = (
        expert.parse("""NETWORK n:
          P(x) = 0.3
          P(b) = NORMAL(1, 2)
          P(a | x) = NORMAL(2 * b, 1)
          P(a | NOT x) = NORMAL(b, 3)
          P(p) = LOGISTIC(a - 1)
        END
        IF P(a > 2) > 0.15 THEN y CF P(p)
        IF EXPECTED(b) > 1.1 THEN z"""),
        random.Random(0),
    )
    cases = [{name: [(rng.uniform(-9, 30), 1)] for name in "ab" if rng.random() < 0.6} for _ in range(25)]
    for case in cases[::2]:
        case["p"] = [(True, rng.choice([1, -1, 0.5]))]
    assert assert_agrees(rulebase, cases, table_of(cases, rng), ["x", "y", "z"]).singly == 0
