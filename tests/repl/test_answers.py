import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import expert
from expert.api.saved import Saved
from tests.repl.samples import CAR, CULTURES, KINDS

RULEBASE = expert.parse(KINDS)
GOALS = {
    **{"wish": "helped", "signs": "ill", "age": "old", "note": "noted", "floor": "low"},
    **{"sky": "weather seen", "color": "warm", "fit": "sporty", "guest": "welcome(?g)"},
}


def asking(term, **options):
    return RULEBASE.consult(goals=GOALS[term], **options)


def gives(consultation):
    return [(given.row, pytest.approx(given.cf)) for given in consultation.answers[0].givens]


@pytest.mark.parametrize(
    ("term", "typed", "kept"),
    [
        ("fit", "Y", "yes"),
        ("fit", "probably", "yes CF 0.6"),
        ("fit", "probably not", "no CF 0.6"),
        ("fit", "yes 70%", "yes CF 0.7"),
        ("fit", "no (CF: 0.3)", "no CF 0.3"),
        ("fit", "yes {CF 0.3}", "yes CF 0.3"),
        ("fit", "-0.5", "no CF 0.5"),
        ("fit", "Don't know", "unknown"),
        ("wish", "2", "change oil"),
        ("wish", "ch", "change oil"),
        ("wish", "3 0.8", "run CF 0.8"),
        ("wish", "probably Change_Oil", "change oil CF 0.6"),
        ("wish", "not run", "run CF -1"),
        ("wish", "unknown", '"unknown"'),
        ("wish", "?", "unknown"),
        ("wish", "help 0.5, run maybe", "help CF 0.5, run CF 0.4"),
        ("signs", "1 3", "fever, cold feet"),
        ("signs", "fever and cough CF 0.5", "fever, cough CF 0.5"),
        ("signs", "fever CF 0.9 and cough CF 0.5", "fever CF 0.9, cough CF 0.5"),
        ("signs", "salt and pepper, fever", '"salt and pepper", fever'),
        ("signs", "no", "none"),
        ("age", "70 probably", "70 CF 0.6"),
        ("age", "1", "1"),
        ("age", "38,5", "38.5"),
        ("age", "0,125 maybe", "0.125 CF 0.4"),
        ("signs", "Cough fever", "cough, fever"),
        ("floor", "1", "1"),
        ("note", 'a, "b" and c', r'"a, \"b\" and c"'),
        ("note", '"unknown"', '"unknown"'),
        ("sky", "probably not light blue", "light blue CF -0.6"),
        ("sky", '"cleer"', "cleer"),
        ("color", "yes", "red"),
        ("color", "red CF 0.9; green CF 0.3", "red CF 0.9, green CF 0.3"),
        ("guest", "Ann and Bob maybe", "Ann, Bob CF 0.4"),
        ("guest", "organism 1, CF-2", '"organism 1", "CF-2"'),
        ("guest", "n", "none"),
    ],
)
def test_an_answer_is_kept_in_full_and_means_the_same_when_read_back(term, typed, kept):
    consultation = asking(term)
    consultation.answer(typed)
    assert consultation.answers[0].text == kept
    assert gives(asking(term, answers=consultation.record)) == gives(consultation)


@pytest.mark.parametrize(
    ("term", "typed", "message"),
    [
        ("fit", "", "empty"),
        ("fit", "yse", "not yes or no"),
        ("fit", "2", "not yes or no"),
        ("fit", "yes CF 70", "70%"),
        ("wish", "9", "no number 9"),
        ("wish", "help, run", "only one value"),
        ("wish", "run 0,2", "write 0.2"),
        ("signs", "co", "cough or cold feet"),
        ("signs", "fever, none", "cannot go with"),
        ("age", "200", "runs from 0 to 120"),
        ("age", "38 years", "no unit"),
        ("age", "1,250", "could be 1250 or 1.25"),
        ("age", "1,250,000", "cannot be 1250000"),
        ("sky", "cleer", "Did you mean 'clear'"),
        ("sky", "yes", "needs a value"),
        ("guest", "yes", "not a name"),
        ("note", "x" * 10_001, "at most"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_answer_says_why_and_changes_nothing(term, typed, message):
    consultation = asking(term)
    question = consultation.question
    with pytest.raises(expert.InputError, match=message):
        consultation.answer(typed)
    assert (consultation.question, consultation.record) == (question, {})


WORDS = ["a", "B", "1", "0.5", "CF", "and", "not", "maybe", "yes", "n", "none", "unknown", "fever", "clear", "é"]
TYPED = st.lists(st.sampled_from([*WORDS, *[" "] * 9, *',;"\\():#%-']), min_size=1, max_size=7).map("".join)


@given(st.sampled_from(["note", "sky", "color", "guest", "signs"]), TYPED | TYPED.map('"{}"'.format))
def test_whatever_is_accepted_survives_a_file_and_a_test_block(term, typed):
    consultation = asking(term)
    try:
        consultation.answer(typed)
    except expert.InputError:
        assume(False)
    saved = Saved.read(Saved(consultation.record, goals=(GOALS[term],)).write())
    resumed = saved.resume(RULEBASE)
    assert (resumed.record, gives(resumed)) == (consultation.record, gives(consultation))
    [test] = expert.parse(KINDS + saved.as_test(RULEBASE)).program.tests
    assert len(test.givens) == len(consultation.answers[0].givens)


def test_an_answer_keeps_its_meaning_when_the_menu_is_edited():
    consultation = expert.parse(CAR).consult(answers={"engine turns": "no"})
    consultation.answer("2")
    reordered = expert.parse(CAR.replace("bright, dim, dead", "dim, dead, bright"))
    assert reordered.consult(answers=consultation.record).result.cf("fault is flat battery") == 0.9
    renamed = expert.parse(CAR.replace("dim", "dimmed")).consult(answers=consultation.record)
    assert (renamed.question.term, list(renamed.rejected), renamed.held) == ("lights", ["lights"], {"lights": "dim"})


def test_a_number_that_was_kept_is_no_menu_number():
    consultation = expert.parse(CAR).consult(answers={"engine turns": "no", "lights": "2"})
    assert consultation.question.term == "lights"


def test_none_is_unknown_even_where_an_option_has_that_name():
    consultation = asking("wish")
    consultation.answer(None)
    assert gives(asking("wish", answers=consultation.record)) == []


def test_a_changed_answer_holds_the_later_ones_until_they_matter_again():
    consultation = expert.parse(CAR).consult(answers={"engine turns": "no", "lights": "dim"})
    consultation.change("engine turns", True)
    assert (consultation.question.term, consultation.held) == ("tank", {"lights": "dim"})
    with pytest.raises(expert.InputError):
        consultation.change("engine turns", "sideways")
    consultation.change("Engine_Turns", "no")
    assert consultation.result.values("fault") == {"flat battery": 0.9}


def test_an_answer_that_the_rules_cannot_use_is_taken_back():
    consultation = expert.parse("IF 10 / size > 1 THEN small").consult()
    with pytest.raises(expert.InputError, match="zero"):
        consultation.answer(0)
    consultation.answer(2)
    assert consultation.result.cf("small") == 1


def test_what_if_replaces_a_value_and_leaves_the_case_alone():
    consultation = asking("sky", answers={"sky": "clear"})
    assert consultation.what_if("sky is stormy").cf("weather seen") == 0
    assert consultation.result.cf("weather seen") == 1
    assert asking("signs", answers={"signs": "fever"}).what_if("signs is cough").cf("ill") == 0.7
    assert asking("age").what_if("70").cf("old") == 1
    with pytest.raises(expert.InputError, match="Did you mean 'fit'"):
        asking("fit").what_if("fitt")


def test_a_list_is_found_without_its_open_argument():
    consultation = expert.parse(CULTURES).consult(answers={"culture(?_)": "c1", "grew(c1, ?_)": "o1"})
    assert [consultation.find(term).text for term in ("culture", "grew(c1)", "grew(C1,?)")] == ["c1", "o1", "o1"]


@pytest.mark.parametrize("answer", ["220 CF 0.7, 131 CF 0.4", "220 0.7; 131 40%"])
def test_a_number_may_be_answered_with_rivals(answer):
    rulebase = expert.parse("ASK pressure NUMBER\nIF pressure > 150 THEN excess = pressure - 150")
    result = rulebase.consult(answers={"pressure": answer}).result
    assert (result.values("pressure"), result.values("excess")) == ({220: 0.7, 131: 0.4}, {70: 0.7})
