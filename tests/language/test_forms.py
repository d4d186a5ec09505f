"""The syntax and the types of dates, text, criteria, formulas and presentation."""

import re
from datetime import date

import pytest

import expert


@pytest.mark.parametrize(
    ("rules", "facts", "cf"),
    [
        ("IF a BETWEEN b AND c + 1 THEN done", "a is 3, b is 3, c is 2", 1),
        ("IF a IS NOT BETWEEN 1 AND 2 THEN done", "a is 3 CF 0.5", 0.5),
        ("IF c NOT IN (red, green) THEN done", "c is blue", 1),
        ("IF AT LEAST 2 OF (a AND b, c OR d, e) THEN done", "a, b CF 0.7, d CF 0.4", 0.4),
        ("IF AT LEAST 2 OF (a AND b, c, d) THEN done", "a, b", 0),
        ("IF NOT AT LEAST 2 OF (a, b, c, d) THEN done", "NOT a, NOT b, NOT c CF 0.6, d", 0.6),
        ("IF WEEKDAY(due) IN (6, 7) THEN done", "due is 2026-03-01", 1),
        ("IF seen = 2026-03-01 THEN done", "seen is 2026-03-01T09:30", 1),
        ("IF due is TODAY THEN done", "due is 2026-03-01, TODAY is 2026-03-01", 1),
        ("IF paid > due THEN done", "paid is 2026-03-02, due is 2026-03-01", 1),
        ("IF due BETWEEN 2026-01-01 AND 2026-12-31 THEN done", "due is 1 Mar 2026", 1),
        ("IF gap > 30 days THEN done\nLET gap = paid - due", "paid is 2026-03-02, due is 2026-01-01", 1),
        ("LET grace = 2 weeks\nIF paid > due + grace THEN done", "paid is 2026-01-16, due is 2026-01-01", 1),
        ("IF born(?p) IS ?d AND ?d + 1 year < 2026-01-01 THEN done", "born(Ann) is 2020-01-01", 1),
        ("IF MAX(a, b) < TODAY THEN done", "a is 2020-01-01, b is 2021-01-01, TODAY is 2022-01-01", 1),
        ('FACT n is Bob\nIF LOWER(name) = "bob" THEN done', "name is BOB", 1),
        ('IF code MATCHES "\\d+[a-z]" AND LENGTH(code) IS 3 THEN done', "code is 12a", 1),
        ("IF note CONTAINS word AND word IS KNOWN AND word is not x THEN done", "note is a cat, word is CAT", 1),
        ('LET text = "Dear {first name}"\nIF text is "Dear Kim" THEN done', "first name is Kim", 1),
        ('IF a THEN t is "{b}"\nIF t is "{b}" THEN done', "a", 1),
        ("IF o.items IS ?i AND ?i.size.w > 1 THEN done", "o.items is o.items[0], o.items[0].size.w is 2", 1),
        ("LET y = (x)\nIF y != (z) THEN done", "x is 1, z is 2", 1),
        ("IF age(?p) IS ?a AND ?a > 3 THEN done", {"age(Ann)": "5"}, 1),
        ("IF size IS ?s AND ?s != big AND ?s > 3 THEN done", "size is big", 0),
        ("IF order.items[1].price > 1 THEN done", {"order": {"items": [{"price": 1}, {"price": 2}]}}, 1),
        ("IF seen is 2026-03-01 AND seen NOT IN (2026-03-02) THEN done", "seen is 2026-03-01T09:30", 1),
        ("IF seen IS NOT 2026-03-01 THEN done", "seen is 2026-03-01T09:30", 0),
        ("IF YEAR(NOW) = 2001 THEN done", "TODAY is 1 Mar 2001", 1),
        ("IF TRIM(tier) is gold THEN done", {"tier": " Gold "}, 1),
        ("IF a THEN r = SQRT(x)\nIF b THEN r = none\nIF r is none THEN done", "b", 1),
        ("LET s += 1\nLET s += 2\nIF s = 3 THEN done", "", 1),
    ],
)  # fmt: skip
def test_forms(rules, facts, cf):
    assert expert.parse(rules).run(facts).cf("done") == cf


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ("IF due > 2026-03-01 AND due > 5 THEN a", "due is a date, and 5 is a number"),
        ("ATTRIBUTE due DATE\nIF due = 5 THEN a", "due is a date, and 5 is a number"),
        ("IF TODAY - born > 18 THEN a\nATTRIBUTE born DATE", "is a duration, and 18 is a number"),
        ("IF TODAY - born > 18 THEN a", "is a duration, and 18 is a number"),
        ("ATTRIBUTE due DATE\nLET next = due + 30", "a date + a number"),
        ("ATTRIBUTE n NUMBER\nIF YEARS(n, TODAY) > 1 THEN a", "YEARS needs a date, and n is a number"),
        ("ATTRIBUTE t TEXT\nATTRIBUTE n NUMBER\nIF t = n THEN a", "t is text, and n is a number"),
        ("LET next = start + 1.5 months", "not a possible duration"),
        ("IF opens < 09:30 THEN a", "HOUR(opens)"),
        ("IF due < 2026-02-30 THEN a", "no such date"),
        ('IF t MATCHES "(" THEN a', "not a regular expression"),
        ("IF AT LEAST 3 OF (a, b) THEN c", "lists 2 conditions"),
        ("IF a BETWEEN 5 AND 1 THEN c", "a BETWEEN 1 AND 5"),
        ("IF YEARS(a) > 1 THEN c", "YEARS(date, date)"),
        ("FUNCTION f(?a) NUMBER\nIF f(1, 2) > 1 THEN c", "declared as f(?a)"),
        ("FUNCTION ROUND(?a)", "already"),
        ("FUZZY s (slow: 10, fast: RISING(1, 2))", "mixes"),
        ('LABEL a "x"\nLABEL A "y"', "different LABEL"),
        ('IF fever THEN a\nFORM "?" (fevre)', "'fever'"),
        ('GROUP g:\nLABELS FROM "a.csv"\nEND', "outside any block"),
        ("ASK born DATE FROM 2026-01-01 TO 2020-01-01", "greater one"),
    ],
)
def test_refusals(rules, words):
    with pytest.raises(expert.InputError, match=re.escape(words)):
        expert.parse(rules)


def test_a_formula_of_numbers_makes_its_term_a_number():
    vocabulary = expert.parse("LET r = SQRT(x)\nLET q = x/y").program.vocabulary
    assert vocabulary.find("r").numeric
    assert vocabulary.find("q").numeric


def test_a_fact_whose_point_may_group_thousands_is_refused_under_such_a_language():
    rulebase = expert.parse("LANGUAGE de\nIF x > 3 THEN big")
    assert rulebase.run("x is 3.142").cf("big") == 1
    with pytest.raises(expert.InputError, match="x is 48000"):
        rulebase.run("x is 48.000")


def test_a_let_is_named_by_what_it_computes_and_takes_no_number():
    rulebase = expert.parse("IF a THEN b\nLET c = 1\nLET c = 2\nRULE named: LET d = 3\nIF b THEN e")
    assert [rule.name for rule in rulebase.rules] == ["1", "c", "c 2", "named", "3"]


def test_a_declared_function_takes_values_and_may_be_a_condition():
    rulebase = expert.parse(
        "FUNCTION distance(from, to) NUMBER\nFUNCTION is_open(?day)\n"
        'IF distance(home, "Work") > 50 AND is_open(2026-03-01) THEN far'
    )
    functions = {"distance": lambda a, b: 60 * ((a, b) == ("Bath", "Work")), "is_open": date(2026, 3, 1).__eq__}
    assert rulebase.run("home is Bath", functions=functions).cf("far") == 1


def test_declarations_reach_the_program():
    program = expert.parse(
        'LANGUAGE id\nASK born "?" DATE FROM 1900-01-01 TO 2026-01-01 REQUIRED\n'
        "ATTRIBUTE n NUMBER FROM 1 TO 9 REQUIRED\n"
        'IF G1 AND G2 THEN P1\nLABEL g1 "Spots"\nPICTURE G1 "pictures\\new.jpg"\nFORM "Which?" (G1, G2)'
    ).program
    presentation, born = program.presentation, program.vocabulary.find("born")
    assert (born.required, born.range[0], program.vocabulary.find("n").required) == (True, date(1900, 1, 1), True)
    assert (presentation.language, presentation.label("G1")) == ("id", "Spots")
    assert presentation.picture("G1").as_posix() == "pictures/new.jpg"
    assert [attribute.name for attribute in presentation.forms[0].inputs] == ["G1", "G2"]


@pytest.mark.parametrize("unrelated", ["", "IF due > 2026-01-01 THEN late", 'IF name CONTAINS "x" THEN odd'])
@pytest.mark.parametrize(
    "rule",
    [
        "IF size IS ?s AND ?s != big AND ?s > 3 THEN done",
        "IF size IS ?s AND limit IS ?s AND limit > 3 THEN done",
        "IF limit > 3 AND size = limit THEN done",
    ],
)
def test_a_term_that_is_only_joined_with_a_number_may_be_a_word(rule, unrelated):
    rulebase = expert.parse(f"{rule}\n{unrelated}")
    assert [rulebase.run({"size": size, "limit": 5}).cf("done") for size in ("big", 5)] == [0, 1]
