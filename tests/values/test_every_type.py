"""Each type of value that can be declared and has an order, through every interface. A new type joins by itself."""

import json
from types import SimpleNamespace

import polars as pl
import pytest

import expert
from expert.values import TYPES
from tests.repl.conftest import expert_command, folder  # noqa: F401
from tests.web.forms import Page, site_of

RISING = {
    "number": ("9", "10.5", "20", "100"),
    "date": ("2026-01-09", "2026-01-10", "2026-02-01", "2027-01-01"),
}
"""Four values of each type, the least first."""
PLAIN = """\
ASK size "How much?" {keyword} FROM {least} TO {most}
GOAL big, copy, band
RULE over: IF size > {low} THEN big CF 0.8
RULE copied: IF size IS KNOWN THEN copy = MAX(size, {low})
DECISIONS bands (FIRST):
  | IF size | THEN band |
  | <= {low} | small |
  | ({low}..{most}] | large |
END
"""
JOINS = """\
ATTRIBUTE size(?x) {keyword}
GOAL top, beats(?x, ?y), exact(?x)
LET top = MAX(?s FOR size(?x) IS ?s)
IF size(?x) IS ?s AND size(?y) IS ?t AND ?s > ?t THEN beats(?x, ?y)
IF size(?x) IS {high} THEN exact(?x)
IF exact(?x) THEN DO SET seen(?x) = size(?x) AND DO PRINT "{{?x}} has {{size(?x)}}"
"""


@pytest.fixture(params=[each for each in TYPES.values() if each.declarable and each.order], ids=repr)
def kind(request):
    """The texts of four values, `value` to read one, and the two rulebases."""
    texts = dict(zip(("least", "low", "high", "most"), RISING[request.param.name], strict=True))
    rules = {
        name: text.format(keyword=repr(request.param), **texts) for name, text in (("plain", PLAIN), ("joins", JOINS))
    }
    return SimpleNamespace(**texts, **rules, value=request.param.parse)


def assert_is_big(view, kind):
    assert (view.cf("big"), view.value("copy"), view.value("band")) == (0.8, kind.value(kind.high), "large")


def test_runs_before_and_after_code_is_generated(kind):
    rulebase = expert.parse(kind.plain)
    for _ in range(4):
        for facts in f"size is {kind.high}", {"size": kind.high}, {"size": kind.value(kind.high)}:
            assert_is_big(rulebase.run(facts), kind)
            assert_is_big(rulebase.run(facts, backward=True), kind)
        assert rulebase.run({"size": kind.least}).value("copy") == kind.value(kind.low)
        with pytest.raises(expert.InputError, match="size is a"):
            rulebase.run({"size": "plenty"})


def test_a_consultation_and_its_record(kind):
    rulebase = expert.parse(kind.plain)
    consultation = rulebase.consult()
    with pytest.raises(expert.InputError, match="plenty"):
        consultation.answer("plenty")
    assert_is_big(consultation.what_if(kind.high), kind)
    consultation.answer(f"{kind.high} CF 0.5")
    assert consultation.result.cf("big") == 0.4
    consultation.change("size", kind.high)
    assert_is_big(rulebase.consult(answers=consultation.record).result, kind)


def test_a_session_with_joins_and_actions_is_saved(kind, tmp_path):
    rulebase, sizes = expert.parse(kind.joins), (kind.low, kind.most, kind.least, kind.high)
    session = rulebase.session()
    for name, size in zip("abcd", sizes, strict=True):
        session.tell(f"size({name}) is {size}")
        session.run()
    session.retract("size(b)")
    session.save(tmp_path / "saved")
    for view in session, rulebase.open_session(tmp_path / "saved"):
        assert view.value("top") == view.value("seen(d)") == kind.value(kind.high)
        assert sorted(view.rows("beats")) == [("a", "c"), ("d", "a"), ("d", "c")]
        assert list(view.output) == [f"d has {kind.high}"]


@pytest.mark.parametrize("typed", [False, True])
def test_a_batch(kind, typed):
    texts = [kind.high, kind.least, kind.most, kind.low] * 30
    cells = pl.Series("size", list(map(kind.value, texts)), pl.Object) if typed else pl.Series("size", texts)
    rows = expert.parse(kind.plain).batch(cells.to_frame()).iter_rows(named=True)
    found = [(row["band"], kind.value(str(row["copy"]))) for row in rows]
    expected = ("large", kind.high), ("small", kind.low), ("large", kind.most), ("small", kind.low)
    assert found == [(band, kind.value(copy)) for band, copy in expected] * 30


def test_explanations_and_remedies(kind):
    rulebase = expert.parse(kind.plain)
    assert f"size is {kind.high}" in str(rulebase.run({"size": kind.high}).how("big"))
    small = rulebase.run({"size": kind.least})
    assert f"size > {kind.low}" in str(small.why_not("big"))
    remedy = small.fewest_changes("big").found[0]
    assert rulebase.consult(answers=remedy.answers).result.cf("big") == 0.8
    assert rulebase.run([str(fact) for fact in small.facts if fact.given]).facts == small.facts
    assert json.dumps([small.to_json(), small.fewest_changes("big").to_json()])


def test_the_commands(kind, expert_command, folder):  # noqa: F811
    (folder / "old.rules").write_text(kind.plain)
    (folder / "new.rules").write_text(kind.plain.replace(f"size > {kind.low}", f"size > {kind.high}"))
    (folder / "cases.csv").write_text(f"size\n{kind.high}\n{kind.least}\n")
    assert expert_command("check", "old.rules").status == 0
    assert f"FROM {kind.least} TO {kind.most}" in expert_command("format", "old.rules").out
    assert f"&gt; {kind.low}" in expert_command("graph", "old.rules").out
    assert f"size > {kind.high}" in expert_command("diff", "old.rules", "new.rules").out
    assert "large" in expert_command("batch", "old.rules", "cases.csv").out
    assert "large" in expert_command("consult", "old.rules", typed=f"help\n{kind.high}\n").out


def test_a_choice_among_values_is_checked(kind, expert_command, folder):  # noqa: F811
    rules = f"ASK size ONE OF ({kind.high}, {kind.low})\nIF size IS {kind.low} AND size IS {kind.high} THEN both"
    (folder / "choice.rules").write_text(rules)
    assert "can never hold" in expert_command("check", "choice.rules").out


def test_the_web_page(kind):
    page = Page(site_of(kind.plain)).type(kind.high).press()
    assert "large" in page.text


def test_a_total_takes_only_numbers():
    with pytest.raises(expert.InputError, match="a total adds up numbers, and 3 days is a duration"):
        expert.parse("IF late THEN delay += 3 days AND due = 2026-01-01 + delay")


def test_a_type_with_no_question_of_its_own_is_asked_for_by_example():
    consultation = expert.parse("ASK due DATE\nIF due + grace > 2026-02-01 THEN late").consult()
    consultation.answer("2026-01-15")
    assert (consultation.question.kind, consultation.question.example) == ("other", "30 days")
    with pytest.raises(expert.InputError, match="not a value such as 30 days"):
        consultation.answer("30")
    consultation.answer("3 weeks 0.5")
    assert consultation.result.cf("late") == 0.5
