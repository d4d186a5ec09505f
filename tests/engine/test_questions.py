"""A consultation asks only what can still change the answer."""

import re
from random import Random

import pytest
from hypothesis import given

import expert
from expert.engine.backward import chaining, goal_stack
from tests.engine.test_one_answer import answer_from, draw, whole
from tests.generators import seeds


def asked(text, answers, facts=""):
    consultation, terms = expert.parse(text).consult(facts), []
    while question := consultation.question:
        terms.append(question.term)
        consultation.answer(answers.get(question.term, "yes"))
    return terms


@pytest.mark.parametrize(
    ("text", "facts", "answers", "questions"),
    [
        ("IF a AND b AND c THEN g", "", {"b": "no"}, "a b"),
        ("IF a AND b THEN g", "NOT b", {}, ""),
        ("IF a AND m THEN g\nIF x AND y THEN m", "NOT y", {}, ""),
        ("THRESHOLD -1\nIF a AND b THEN g", "", {"a": "no 0.5"}, "a b"),
        ("IF a OR b OR c THEN g", "", {"a": "probably"}, "a b"),
        ("IF a OR b THEN g", "b", {}, ""),
        ("IF a UNLESS b OR c THEN g", "", {"b": "maybe"}, "a b"),
        ("IF a UNLESS b THEN g", "b CF 0.1", {}, ""),
        (
            "IF a THEN g\nIF b THEN g CF 0.5\nIF c THEN g\nIF d THEN NOT g\nIF e THEN NOT g CF 0.9",
            "",
            {"d": "no"},
            "a d",
        ),
        ("IF a THEN g\nIF b THEN g", "b", {}, ""),
        ("IF a THEN g CF 0.5", "g", {}, ""),
        (
            "ATTRIBUTE r ONE OF (a, b)\nGOAL r is a\nIF p THEN r is a\nIF q THEN r is b\nIF s THEN r is b CF 0.5",
            "",
            {},
            "p q",
        ),
        ("IF x > y THEN g", "", {"x": "unknown"}, "x"),
        ("DEFAULT x is 1\nIF x > 0 THEN g", "", {"x": "unknown"}, "x"),
        ('ASK m "M?"\nIF a THEN m CF 0.5\nIF m THEN g', "", {}, "m"),
        ('ASK m "M?"\nIF a THEN m CF 0.5\nIF m THEN g', "", {"m": "unknown"}, "m a"),
        (
            "GROUP g (EXCLUSIVE):\nIF a THEN d is 1 CF 0.5\nIF b THEN d is 2\nIF c THEN d is 3 CF 0.2\nEND",
            "",
            {"b": "no"},
            "b a",
        ),
        ("IF a AND b AND c THEN g CF 0.5\nIF a AND d THEN g CF 0.5", "", {"b": "probably"}, "a b c d"),
        ("IF a AND x THEN g CF 0.5\nIF b AND y THEN g CF 0.5", "a CF 0.5\nb CF 0.9", {}, "y x"),
        ('IF a THEN g\nIF b THEN DO PRINT "b"', "", {}, "a b"),
        ("IF e THEN a\nIF a AND q THEN b\nIF b THEN a", "", {"e": "no"}, "e"),
        (
            "RULE x: IF a THEN g CF 0.9\nRULE y: IF b THEN g CF 0.5\nMETA m: IF hurry THEN DO PREFER y",
            "hurry",
            {},
            "b a",
        ),
        ("IF p(?x) AND age(?x) > 17 THEN g(?x)", "p(a), p(b), age(a) is 3", {"age(b)": "4"}, "age(b)"),
        ("IF age(?x) > 17 AND p(?x) THEN g(?x)", "p(a), p(b), age(a) is 3", {"age(b)": "4"}, "age(b)"),
        ("IF age(?x) > 17 THEN g(?x)", "age(a) is 3", {}, ""),
        ("GOAL g\nIF a THEN e is out\nDEFAULT e is in\nIF e is in THEN g", "", {"a": "no"}, "a"),
        ("IF bird(?x) AND tame(?x) THEN pet(?x)", "bird(a)\nbird(b)\ntame(c)", {}, ""),
        ('ASK tame(?x) "Tame?"\nIF bird(?x) AND tame(?x) THEN pet(?x)', "bird(a)\nbird(b)\ntame(b)", {}, "tame(a)"),
    ],
)
def test_questions(text, facts, answers, questions):
    assert asked(text, answers, facts) == questions.split()


def test_individuals_are_discovered_and_finished_one_at_a_time():
    text = """
        IF culture(?c) AND grew(?c, ?o) THEN organism(?o)
        IF organism(?o) AND stained(?o) THEN kind(?o) is x CF 0.9
        IF organism(?o) AND round(?o) THEN kind(?o) is y CF 0.5
        GOAL kind(?o)"""
    answers = {"culture(?)": "c1, c2", "grew(c1, ?)": "o1, o2", "grew(c2, ?)": "none"}
    assert asked(text, answers) == [*answers, "stained(o1)", "round(o1)", "stained(o2)", "round(o2)"]


def test_a_recursive_goal_asks_only_down_its_own_line():
    text = """
        IF parent(?x, ?y) THEN above(?x, ?y)
        IF above(?x, ?y) AND parent(?y, ?z) THEN above(?x, ?z)
        GOAL above(Ann, ?who)"""
    answers = {"parent(Ann, ?)": "Bob", "parent(Bob, ?)": "Cy, Ann", "parent(Cy, ?)": "nobody"}
    assert asked(text, answers) == list(answers)


def test_a_run_lists_the_inputs_that_could_still_matter():
    rulebase = expert.parse("IF a AND b AND c THEN g CF 0.5\nIF d AND e THEN g\nIF t > 3 THEN g CF 0.2")
    assert sorted(question.term for question in rulebase.run("a\nNOT e").missing) == ["b", "c", "t"]


def test_a_last_answer_that_the_rules_cannot_use_is_refused():
    consultation = expert.parse("IF 1 / d > 1 THEN big").consult()
    with pytest.raises(expert.InputError, match="divides by zero"):
        consultation.answer("0")
    assert consultation.question.term == "d"


def test_advice_reads_the_same_in_both_directions():
    text = 'GOAL wait\nIF a THEN wait\nIF size > 0 THEN hours = size * 2\nADVICE wait "About {hours} hours."'
    assert (asked(text, {"size": "3"}), asked(text, {"a": "no"})) == (["a", "size"], ["a"])
    assert expert.parse(text).run("a, size is 3", backward=True).conclusions[0].advice == ["About 6 hours."]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("IF n IS ?n THEN pct = ?n * 2", "rule 1 makes pct 140, but it runs from 0 to 100"),
        ("IF n IS ?n THEN DO SET pct = ?n * 2", "rule 1 makes pct 140"),
        ("IF n IS ?n THEN pct += ?n * 2", "the total makes pct 140"),
        ("IF n IS ?n THEN size IS ?n", "makes size 70, but it is one of small, large"),
    ],
)
@pytest.mark.parametrize("backward", [False, True])
def test_a_computed_value_outside_its_type_is_an_error(rule, message, backward):
    rulebase = expert.parse(f"ATTRIBUTE pct NUMBER FROM 0 TO 100\nATTRIBUTE size ONE OF (small, large)\n{rule}")
    with pytest.raises(expert.InputError, match=message):
        rulebase.run({"n": 70}, backward=backward)


@pytest.mark.parametrize(
    ("rules", "count"),
    [
        ("IF p(?x) AND a(?x) AND b(?x) THEN g(?x)", 60),
        ("IF p(?x) AND a(?x) AND b(?x) THEN g", 3),
        ("IF p(?x) AND a(?x) THEN m(?x)\nIF COUNT(?x FOR m(?x) AND b(?x)) > 3 THEN g", 60),
    ],
)
def test_many_individuals_are_each_asked_about_once(rules, count):
    noes = {f"a({k})": "no" for k in range(0, 40, 2)}
    terms = asked(rules, noes, [f"p({k})" for k in range(40)])
    assert (len(terms), len(set(terms)), terms[:2]) == (count, count, ["a(0)", "a(1)"])


@pytest.mark.parametrize(
    ("answers", "facts", "questions"),
    [
        ({}, "", "a b"),
        ({"b": "no"}, "", "a b c"),
        ({"a": "no", "b": "no", "c": "no"}, "", "a b c"),
        ({}, "d", "a"),
        ({"a": "probably", "b": "probably", "c": "probably"}, "", "a b c"),
    ],
)
def test_at_least_stops_asking_once_it_is_settled(answers, facts, questions):
    assert asked("IF AT LEAST 2 OF (a, b, c, d) THEN g", answers, facts) == questions.split()


def test_a_required_input_is_always_asked_for_and_a_case_without_it_is_an_error():
    rules = """ATTRIBUTE b REQUIRED
        ATTRIBUTE age(?p) NUMBER REQUIRED
        IF a AND b THEN g
        IF p(?x) AND age(?x) > 1 THEN h(?x)"""
    assert asked(rules, {"a": "no", "age(x)": "3"}, "p(x)") == ["a", "age(x)", "b"]
    for backward in (False, True):
        with pytest.raises(expert.InputError, match=r"b, age\(y\) are required"):
            expert.parse(rules).run("p(x), p(y), age(x) is 3", backward=backward)
    assert expert.parse(rules).run("NOT b, p(x), age(x) is 3").cf("h(x)") == 1


@pytest.mark.parametrize(
    ("rules", "term"),
    [
        ("IF amount > 100 THEN DO ASSERT flagged\nIF amount > 0 UNLESS flagged THEN approve", "flagged"),
        ("IF amount > 100 THEN DO SET risk = 9\nIF amount > 0 AND risk < 5 THEN approve", "risk"),
        ("IF amount > 100 THEN DO SET risk = 9\nIF risk < 5 AND amount > 0 THEN approve", "risk"),
    ],
)
def test_a_term_that_a_due_action_gives_is_not_asked_for(rules, term):
    assert asked(rules, {"amount": "200"}) == ["amount"]
    assert asked(rules, {"amount": "50", "risk": "1"}) == ["amount", term]
    consultation = expert.parse(f"{rules}\nIF more THEN other").consult(answers={"amount": "200"})
    assert (consultation.question.term, consultation.result.cf("approve")) == ("more", 0)


@pytest.mark.parametrize(
    ("answers", "questions"),
    [({"size": "15", "mass": "3"}, "size mass"), ({"size": "999"}, "size"), ({"size": "unknown"}, "size")],
)
def test_a_large_table_asks_for_a_term_only_while_some_row_fits(answers, questions):
    rules = "GOAL pick\nIF band(?b, ?low, ?high) AND ?low <= size < ?high AND mass < ?high THEN pick IS ?b"
    assert asked(rules, answers, [f"band({k}, {10 * k}, {10 * k + 10})" for k in range(40)]) == questions.split()


def transcript(rulebase, goal, facts, rng=None):
    """The questions with the rules behind them. Given an `rng`, wrong answers are given on the way, and taken back."""
    consultation, found = rulebase.consult(goals=goal, strategy="first-match"), []
    while question := consultation.question:
        before = len(consultation.answers)
        for _ in range(rng.randrange(4) if rng else 0):
            if consultation.question and consultation.question.kind in WRONG:
                consultation.answer(rng.choice(WRONG[consultation.question.kind]))
        while len(consultation.answers) > before:
            consultation.undo()
        found.append((question.key, re.findall(r"by rule \w+", str(consultation.why()))))
        consultation.answer(answer_from(facts, question))
    return found


WRONG = {"yes/no": ("yes", "no", "unknown"), "list": ("ann, bob", "none"), "number": ("2", "unknown")}


def deep_rules(rng):
    """Chains of rules that share questions and conclusions now and then, and a fact for each question."""
    inputs = [f"q{k}" for k in range(rng.choice((6, 40)))]
    lines = ['IF s1 AND q0 THEN DO PRINT "x"'] * (rng.random() < 0.2)
    for k in range(10):
        for _ in range(rng.choice((1, 1, 2))):
            parts = [f"s{k + rng.choice((1, 1, 1, 2))}", *rng.sample(inputs, rng.randrange(3))]
            premise = rng.choice((" AND ", " AND ", " OR ")).join(rng.sample(parts, len(parts)))
            lines.append(f"IF {premise} THEN s{k} CF {rng.choice((1, 1, 0.9))}")
    return "\n".join(lines), [(name, (), True, rng.choice((1, 1, 0.8, -1))) for name in (*inputs, "s10", "s11")]


@given(seeds)
def test_neither_undo_nor_the_goal_stack_nor_fanning_out_changes_the_questions(seed):
    rng = Random(seed)
    _, model, facts, _ = draw(seed, rng.random() < 0.5)
    facts = [f for f in {fact[:2]: fact for fact in facts}.values() if model.attributes[f[0]].kind != "words"]
    goal = rng.choice(list(model.attributes.values())[5:])
    deep, answers = deep_rules(rng)
    for text, wanted, told in [(deep, "s0", answers), (model.text(), whole(goal), facts)]:
        rulebase = expert.parse(text)
        if wanted.partition("(")[0] not in rulebase.program.vocabulary.attributes:
            continue
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(goal_stack, "_DEEP", 1000)
            plain = transcript(rulebase, wanted, told)
            assert transcript(rulebase, wanted, told, rng) == plain
            patch.setattr(goal_stack, "_DEEP", 2)
            patch.setattr(chaining, "FAN_OUT", rng.choice((0, 16)))
            assert transcript(rulebase, wanted, told) == plain
            assert transcript(rulebase, wanted, told, rng) == plain
