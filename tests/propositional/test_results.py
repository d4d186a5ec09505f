"""What callers see of a rulebase before and after it gets generated code."""

import pickle
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import pytest

import expert
from expert.api.outcome import GeneratedResult
from expert.api.rulebase import RUNS_BEFORE_COMPILING
from expert.inputs.records import UnusedFactWarning
from tests.propositional.test_agreement import warmed

PRICES = """
ATTRIBUTE extras ANY OF (lock, lights)
IF sex is male AND tier is gold THEN discount CF 0.8
IF extras is lock THEN locked
LET share = amount / 3
"""
ALERTS = """
IF amount > 0 THEN DO PRINT "last"
RULE stop (PRIORITY 1): IF amount > 10 THEN DO HALT AND DO PRINT "stop"
RULE large (PRIORITY 2): IF amount > 10 THEN DO PRINT "{amount} is large" AND DO CALL notify(amount * 2)
"""


@pytest.fixture(params=["general engine", "generated code"])
def parse(request):
    def parse(text):
        rulebase = expert.parse(text)
        rulebase._runs = RUNS_BEFORE_COMPILING - 1 if request.param == "generated code" else -1000
        return rulebase

    return parse


def test_code_is_generated_only_after_some_runs():
    rulebase = expert.parse(PRICES)
    kinds = [type(rulebase.run({"amount": 1})) for _ in range(RUNS_BEFORE_COMPILING)]
    assert kinds == [expert.Result] * (RUNS_BEFORE_COMPILING - 1) + [GeneratedResult]
    assert pickle.loads(pickle.dumps(rulebase)).run({"amount": 6}).value("share") == 2


def test_numbers_are_plain_unless_a_decimal_is_asked_for(parse):
    result = parse(PRICES).run({"amount": 1})
    assert type(result.value("share")) is float and result.value("share") == 1 / 3
    assert result.value("share", decimal=True) == Decimal("0." + "3" * 40)
    assert result.value("discount") is None
    assert result.matches("share IS ?x") == [({"?x": 1 / 3}, 1)]


def test_unused_facts_draw_a_warning_each_time(parse, recwarn):
    rulebase = parse(PRICES)
    for facts, hint in [({"amuont": 3}, "amount"), ({"tier": "glod"}, "gold")] * 2:
        with pytest.warns(UnusedFactWarning, match=f"Did you mean '{hint}'"):
            rulebase.run(facts)
    rulebase.run({"sex": "female", "Tier": "GOLD", "nothing": None})
    assert not recwarn


def test_a_proof_rests_on_the_facts_as_they_were(parse):
    facts = {"extras": ["lock"], "amount": 9}
    result = parse(PRICES).run(facts)
    facts["extras"].clear()
    facts["amount"] = 0
    assert "extras is lock" in str(result.how("locked"))
    assert [firing.to_json()["rule"] for firing in result.trace] == ["2", "share"]
    assert (
        result.to_json()["fingerprint"] == expert.parse(PRICES).fingerprint != expert.parse("IF a THEN b").fingerprint
    )


def test_errors_keep_their_words_and_places(parse):
    rulebase = parse('ASK n "?" NUMBER FROM 0 TO 9 REQUIRED\nRULE split: IF 1 / n > 2 THEN small')
    for facts, message in ({"n": 0}, "split divides by zero"), ({"n": 10}, "from 0 to 9"), ({}, "n is required"):
        with pytest.raises(expert.InputError, match=message):
            rulebase.run(facts)


def test_the_clock_and_a_programs_function_are_read_once(parse):
    rulebase, calls = parse("FUNCTION twice(?n) NUMBER\nLET age = twice(YEARS(born, TODAY))"), []
    result = rulebase.run({"born": date.today()}, functions={"twice": lambda n: calls.append(n) or 2 * n})
    assert result.value("age") == 0 and "twice(" in str(result.how("age is 0"))
    assert calls == [0]
    assert parse("LET age = YEARS(born, TODAY)").run({"born": "2000-03-01", "today": "2010-02-28"}).value("age") == 9


def test_records_and_goals(parse):
    @dataclass
    class Order:
        customer: dict
        note: str = "passed over"

    rulebase = parse("IF customer.tier is gold THEN discount\nIF discount THEN thanks")
    assert rulebase.run(Order({"tier": "gold"})).cf("thanks") == 1
    found = rulebase.run({"customer": {"tier": "gold"}}, goals="discount").conclusions
    assert [(str(each), each.goal) for each in found] == [("discount", True), ("thanks", False)]


def test_actions_that_change_no_fact_fire_once_and_in_order(parse):
    rulebase, sent = parse(ALERTS), []
    result = rulebase.run({"amount": 20}, functions={"notify": sent.append})
    assert result.output == ["20 is large", "stop"]
    assert len(result.trace) == 2 and "amount" in str(result.how("amount > 10"))
    assert sent == [40]
    assert rulebase.run({"amount": 5}).output == ["last"]
    with pytest.raises(expert.InputError, match="not a registered function"):
        rulebase.run({"amount": 20})


@pytest.mark.parametrize("more", ["", "IF tier IS ?t THEN seen(?t)"])
def test_a_word_that_only_the_case_has_is_found_in_any_letter_case(parse, more):
    assert parse(PRICES + more).run({"tier": "Mauve"}).cf("tier is mauve") == 1


RATES = "FACT rate(north) is 2\nFACT rate(south) is 3\nIF region IS ?r THEN tax = amount * rate(?r)\n"


def test_a_lookup_in_the_rulebase_s_own_table_is_generated():
    result = warmed(expert.parse(RATES)).run({"region": "South", "amount": 10})
    assert isinstance(result, GeneratedResult) and result.value("tax") == 30


@pytest.mark.parametrize("more", ["", "IF item(?x) THEN seen(?x)"])
@pytest.mark.parametrize(("rate", "tax"), [(5, {50: 1.0}), (None, {})])
def test_a_case_may_replace_or_forget_a_row_of_that_table(more, rate, tax):
    rulebase = warmed(expert.parse(RATES + more))
    assert rulebase.run({"region": "south", "amount": 10, "rate(south)": rate}).values("tax") == tax


def test_an_aggregate_is_counted_for_the_value_that_its_rule_gives_a_variable():
    rules = "IF a > 0 THEN hit(1) is 5 AND hit(2) is 6\nIF SUM(?v FOR hit(?row) IS ?v) = 6 AND ?row = a + 1 THEN second"
    assert warmed(expert.parse(rules)).run({"a": 1}).cf("second") == 1


def test_a_counted_list_may_not_repeat_a_word():
    rulebase = warmed(expert.parse("IF COUNT(?s FOR sign IS ?s) > 1 THEN ill\nIF sign is rash THEN itchy"))
    assert rulebase.run({"sign": ["rash", "cough"]}).cf("ill") == 1
    with pytest.raises(expert.InputError, match="repeats a value"):
        rulebase.run({"sign": ["rash", "RASH"]})


BRACKETS = """
FACT bracket(single, 0, 11600, 0.1)
FACT bracket(single, 11600, 47150, 0.12)
FACT bracket(single, 47150, 100525, 0.22)
FACT bracket(joint, 0, 23200, 0.1)
"""


@pytest.mark.parametrize(
    ("rule", "tax"),
    [
        ("THEN tax = SUM(MAX(0, MIN(income, ?top) - ?low) * ?r FOR bracket(?s, ?low, ?top, ?r))", 6053.11),
        ("AND bracket(?s, ?low, ?top, ?r) AND income > ?low THEN tax += (MIN(income, ?top) - ?low) * ?r", 6053.11),
        ("AND bracket(?s, ?low, ?top, ?r) AND ?low <= income < ?top THEN tax = income * ?r", 11000.11),
        ("UNLESS bracket(?s, ?low, ?_, ?_) AND ?low > income THEN tax = income / 10", 5000.05),
    ],
)
def test_several_rows_for_a_key_are_taken_in_turn(rule, tax):
    result = warmed(expert.parse(f"{BRACKETS}IF status IS ?s {rule}")).run({"status": "single", "income": 50_000.5})
    assert isinstance(result, GeneratedResult) and result.values("tax") == {tax: 1.0}
