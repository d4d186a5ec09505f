"""Bad rule text is refused with its place and its likely fix."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import expert


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("IF a AND b", "1:11", "no THEN"),
        ("IF a AND THEN b", "1:10", "missing after 'AND'"),
        ("IF (a OR b THEN c", "1:4", "never closed"),
        ('ASK a "Why', "1:7", "never closed"),
        ("IF a THEN b OR c", "1:13", "Join them with AND"),
        ("IF a THEN b UNLESS c", "1:13", "before THEN"),
        ("IF a => 3 THEN b", "1:7", ">="),
        ("IF y is > 4 THEN b", "1:9", "Write: IF y > 4 THEN b"),
        ("IF age >= 18 AND < 65 THEN b", "1:18", "AND age < 65"),
        ("IF a THEN b ELSE c", "1:11", "no ELSE"),
        ("IF a THEN t = 1 ELSE t = 0", "1:15", "no ELSE"),
        ("IF a THEN r = 10%", "1:15", "r = 0.1"),
        ("IF a THEN b\nFCAT x", "2:1", "'FACT'"),
        ("IF a THEN b AND\nFACT x", "2:1", "unfinished"),
        ("sky is clear", "1:1", "FACT"),
        ("IF a THEN b CF 80", "1:16", "80%"),
        ("IF a THEN b CF probaly", "1:16", "'probably'"),
        ("IF income > 50,000 THEN rich", "1:13", "50000"),
        ("IF t > 38,5 THEN hot", "1:8", "38.5"),
        ("IF income-debt > 0 AND income > 1 AND debt > 1 THEN ok", "1:4", "income - debt"),
        ("IF color is red OR green THEN a\nIF color is green THEN b", "1:20", "ONE OF (red, green)"),
        ("IF doors is 2 OR 4 THEN a", "1:18", "ONE OF (2, 4)"),
        ("IF age is over 65 THEN a\nIF age < 18 THEN b", "1:11", "age > 65"),
        ("IF a THEN cause is unknown", "1:20", '"unknown"'),
        ("ATTRIBUTE risk ONE OF (low, high)\nIF a THEN risk is hihg", "2:19", "'high'"),
        ("IF p(?x) THEN q(?x)\nIF p(?x, ?y) THEN r", "2:4", "2 arguments here, but 1 argument"),
        ("RULE r: IF a AND NOT p(?x) THEN b", "1:24", "rule r: no condition gives ?x"),
        ("IF p(?x) OR q THEN r(?x)", "1:22", "?x"),
        ("IF ?x = MIN(n FOR n IS ?x) THEN a", "1:24", "no condition gives ?x"),
        ('ADVICE a "{SUM(?y FOR c)}"', "1:16", "no condition gives ?y"),
        ("IF p(?name) THEN q(?nmae)", "1:20", "'?name'"),
        ("IF score IS ?s THEN score = ?s + 1", "1:21", "+="),
        ("IF a THEN s += 1\nIF b THEN s is 4", "2:11", "total"),
        ("FACT s is 100\nIF a THEN s += 5", "1:1", "LET s += 100"),
        ("IF s > 1 THEN s += 1", "1:15", "a total"),
        ("IF NOT a THEN b\nIF b THEN a", "1:15", "b rests on a, which rests on b"),
        ("IF a THEN b CF -0.5\nIF b THEN a", "1:11", "negative CF"),
        ("DEFAULT r is 1\nIF r is 1 THEN r is 2", "2:16", "DEFAULT"),
        ("GROUP g (EXCLUSIVE):\nIF a THEN b\nIF b THEN c\nEND", "2:11", "exclusive group"),
        ("DEFAULT x CF 0.5\nIF p OR x THEN x CF 0.8", "2:16", "DEFAULT"),
        ("GROUP g:\nIF a THEN b", "1:1", "no END"),
        ("GROUP g EXCLUSIVE\nEND", "1:7", "GROUP g (EXCLUSIVE)"),
        ("GROUP g PRIORITY 10:\nEND", "1:7", "GROUP g (PRIORITY 10):"),
        ("GROUP g EXCLUSIVE PER ?x\nEND", "1:7", "GROUP g (EXCLUSIVE, PER ?x)"),
        ("GROUP g (EXCLUSIV):\nEND", "1:10", "'EXCLUSIVE'"),
        ("RULE r: IF a THEN b\nRULE R: IF a THEN c", "2:6", "another rule"),
        ("IF a THEN SET n = 3", "1:11", "DO SET"),
        ("IF a THEN DO PREFER x", "1:21", "META"),
        ("COMBINE mbmd", "1:9", "'mb-md'"),
        ('INCLUDE "absent.rules"', "1:9", "cannot read"),
        ("FUZZY t (low: TRIANGLE(5, 0, 9))", "1:15", "low to high"),
        ("FUZZY t (low: TRIANGLE(0, 1))", "1:15", "3 numbers"),
        ("FUZZY t (low: TRIANGLE(0, 1, 2))\nIF t is lwo THEN a", "2:9", "Its sets are low"),
        ("FRAME c (h, t)\nIF a THEN c is h CF 0.6 AND c is t CF 0.5", "2:29", "1 at most"),
        ("IF a > 1e999 THEN b", "1:8", "finite"),
        ("IF " + "(" * 500 + "a" + ")" * 500 + " THEN b", "1:45", "nested"),
        ("IF " + "NOT " * 5000 + "a THEN b", "1:167", "nested"),
        ("IF " + " + ".join(["a"] * 300) + " > 1 THEN b", "1:4", "200 terms"),
    ],
    ids=lambda value: value[:30],
)
def test_refusals(text, place, words):
    with pytest.raises(expert.InputError) as refusal:
        expert.parse(text, "x.rules")
    message = str(refusal.value)
    assert message.startswith(f"x.rules:{place}: ")
    assert words in message
    assert re.search(r"\n +\^+(\n|$)", message)


@pytest.mark.parametrize(
    "text", ["IF a\nIF b THEN\nIF c THEN d\nFACT ,", "IF a THEN b CF 2\nIF c THEN d(?x)\nFACT e\nFACT a > 1"]
)
def test_several_errors_are_reported_at_once(text):
    with pytest.raises(expert.InputError) as refusal:
        expert.parse(text)
    assert len(refusal.value.diagnostics) == 3


@pytest.mark.parametrize(
    ("rule", "fact", "words"),
    [
        (
            "IF v(?x, ?n) AND ?n * 2 > 1 THEN big(?x)",
            "v(a, tall)",
            "rule r needs a number, but met the text 'tall'",
        ),
        ("IF p(?x) THEN total += ?x", "p(tall)", "rule r needs a number"),
        ("IF 1 / d > 1 THEN big", "d is 0", "rule r divides by zero"),
        ("IF SQRT(d) > 1 THEN big", "d is -1", "rule r needs SQRT(-1), which has no value"),
        ("IF p(?w) THEN big CF ?w", "p(2)", "rule r computes a CF of 2"),
        ("IF n(?k) THEN n(?k * ?k)", "n(2)", "rule r computes a number larger than"),
        ("IF t > 38 THEN hot", "t is warm", "t is a number"),
        ("IF paid != price THEN odd", "price is 3", "ATTRIBUTE price"),
        ("IF age is over 65 THEN old", "age is 70", "age > 65"),
        ("IF fever THEN ill", "fever is 0.7", "fever CF 0.7"),
    ],
)
@pytest.mark.parametrize("backward", [False, True])
def test_facts_that_a_rule_cannot_use(rule, fact, words, backward):
    with pytest.raises(expert.InputError, match=re.escape(words)):
        expert.parse(f"RULE r: {rule}").run(fact, backward=backward)


def test_control_characters_are_spelled_out():
    with pytest.raises(expert.InputError) as refusal:
        expert.parse("\x1b[2J THEN")
    assert "\x1b" not in str(refusal.value)


PIECES = [
    "IF",
    "THEN",
    "AND",
    "OR",
    "UNLESS",
    "NOT",
    "IS",
    "CF",
    "RULE",
    "META",
    "GROUP",
    "END",
    "FACT",
    "GOAL",
    "ASK",
    "ATTRIBUTE",
    "DEFAULT",
    "ADVICE",
    "TEST",
    "GIVEN",
    "EXPECT",
    "FUZZY",
    "FRAME",
    "THRESHOLD",
    "STRATEGY",
    "DO",
    "SET",
    "PRINT",
    "ASSERT",
    "RETRACT",
    "CALL",
    "ONE",
    "OF",
    "NUMBER",
    "FOR",
    "COUNT",
    "BELIEF",
    "ROUND",
    "a",
    "b",
    "p(?x)",
    "q(?x,?y)",
    "?x",
    "?_",
    "1",
    "0.5",
    "-1",
    "(",
    ")",
    "(",
    ")",
    ",",
    ":",
    "=",
    ">",
    "+=",
    "+",
    "*",
    "/",
    "%",
    "{",
    "}",
    '"t{?x}"',
    "unknown",
    "yes",
]


@settings(max_examples=max(400, settings.default.max_examples))
@given(
    st.sampled_from(["", "IF ", "IF p(?x) THEN ", "FACT "]),
    st.lists(st.sampled_from([*PIECES, "\n"]), max_size=9),
    st.sampled_from(["", " THEN b"]),
)
def test_any_text_loads_and_runs_or_is_refused(start, words, end):
    try:
        result = expert.parse(start + " ".join(words) + end).run("a\np(1)", limit=50)
    except expert.ExpertError as error:
        assert error.diagnostics[0].message
    else:
        assert result.to_json(trace=True)["facts"]
