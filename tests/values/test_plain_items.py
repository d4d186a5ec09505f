"""A list of numbers gives one total, however it comes in."""

from datetime import datetime

import pandas as pd
import polars as pl
import pytest

import expert

RULES = "GOAL total\nLET total = SUM(?x.value FOR amounts IS ?x)"


@pytest.mark.parametrize("amounts", [[120, 89.5, 120], [7, 7], []])
def test_every_way_in_keeps_every_member(amounts):
    rulebase, texts = expert.parse(RULES), list(map(str, amounts))
    consultation = rulebase.consult()
    consultation.answer(", ".join(texts) or "none")
    assert consultation.question is None
    totals = [
        rulebase.run({"amounts": amounts}).value("total"),
        consultation.result.value("total"),
        rulebase.consult(answers=consultation.record).result.value("total"),
        rulebase.batch(pl.DataFrame({"amounts": ["; ".join(texts)]}))["total"][0],
        rulebase.batch(pl.DataFrame({"amounts": [list(map(float, amounts))]}))["total"][0],
    ]
    assert totals == [sum(amounts)] * 5


def test_a_column_of_numbers_is_a_list_of_one_in_each_row():
    assert expert.parse(RULES).batch(pl.DataFrame({"amounts": [120, 5]}))["total"].to_list() == [120, 5]


def test_a_line_of_text_cannot_give_a_member():
    with pytest.raises(expert.InputError, match="amounts is a list of items"):
        expert.parse(RULES).run("amounts is 120")
    assert expert.parse(RULES).run("amounts is amounts[0], amounts[0].value is 120").value("total") == 120


def test_two_certain_numbers_that_are_not_items_are_refused():
    rulebase = expert.parse("GOAL total\nIF code IS ?c THEN total += 1")
    with pytest.raises(expert.InputError, match="only one value"):
        rulebase.consult().answer("1, 2")


def test_pandas_keeps_the_zone_of_a_time():
    rulebase = expert.parse("ATTRIBUTE sent DATE\nLET due = sent + 1 day")
    due = rulebase.batch(pd.DataFrame({"sent": ["2025-03-15T23:30:00-05:00", None]}))["due"]
    assert due[0] == datetime.fromisoformat("2025-03-16T23:30:00-05:00") and pd.isna(due[1])
