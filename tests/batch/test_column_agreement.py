"""Columns compute just what single cases do: cell by cell against `expert.values`, and on whole random policies."""

from random import Random

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import expert
from expert.batch import Summary, job
from expert.batch.columns import generated
from expert.batch.columns.arithmetic import Calculator
from expert.batch.columns.values import Codes
from expert.values import BUILTINS, COMPARISONS, OPERATORS, ComputeError, from_float
from tests.propositional import policies

NUMBERS = st.one_of(
    st.integers(-12, 12),
    st.integers(-(10**6), 10**6).map(lambda cents: cents / 100),
    st.sampled_from((0.1, 0.3, 0.125, 1e-7, 2.675, 123456789.125, 10**15 - 1, 10**19 + 1, 1e299, 1e-200, "text")),
    st.floats(-1e6, 1e6).map(from_float),
)


def singly(function, *columns):
    for cells in zip(*columns, strict=True):
        try:
            yield None if None in cells else function(*cells)
        except ComputeError:
            yield None


@settings(max_examples=max(150, settings.default.max_examples))
@given(
    st.lists(st.tuples(NUMBERS, NUMBERS, NUMBERS), min_size=1, max_size=6),
    st.sampled_from("+-*/"),
    st.sampled_from("+-*/"),
    st.sampled_from(("<", ">=", "=", "!=")),
)
def test_each_cell_is_what_the_values_package_gives(rows, first, second, sign):
    rows += [(a, b, b) for a, b, _ in rows]  # so that the second step often undoes the first
    a, b, c = zip(*rows, strict=True)
    codes = Codes()
    x, y, z = (np.array([codes.encode(cell) for cell in column]) for column in (a, b, c))
    calculator = Calculator({}, codes)

    def check(column, expected):
        faults = np.broadcast_to(calculator.faults, len(rows))
        cells = column.tolist() if column.dtype == bool else codes.decode_all(column)
        for cell, fault, wanted in zip(cells, faults, expected, strict=True):
            assert fault or (wanted is not None and cell == wanted)
        return faults

    with np.errstate(all="ignore"):
        result = calculator.operate(second, calculator.operate(first, x, y), z)
        expected = list(singly(OPERATORS[second], singly(OPERATORS[first], a, b), c))
        assert check(result, expected).tolist() == [wanted is None for wanted in expected]
        check(calculator.compare(sign, result, x), singly(COMPARISONS[sign], expected, a))
        if isinstance(constant := expected[0], int | float):  # one value for all cases
            check(calculator.compare(sign, x, constant), singly(COMPARISONS[sign], a, [constant] * len(rows)))
            check(calculator.operate(first, constant, y), singly(OPERATORS[first], [constant] * len(rows), b))
        check(calculator.call(BUILTINS["ROUND"], [result, 2]), singly(BUILTINS["ROUND"], expected, [2] * len(rows)))
        check(calculator.call(BUILTINS["MAX"], [result, x]), singly(BUILTINS["MAX"], expected, a))


def test_ordinary_money_goes_by_columns_and_is_exact():
    rulebase = expert.parse(
        """GOAL over, whole, risky
        IF paid - 100 > 0.01 THEN over
        IF paid / 3 * 3 = paid THEN whole
        LET ratio = paid / income
        IF ratio > 0.4 THEN risky"""
    )
    summary, table = Summary(), pl.DataFrame({"paid": [100.01, 100.02, 0.7, 2.8], "income": [7, 300, 3, 7]})
    found = rulebase.batch(table, summary=summary)
    assert found.select("over", "whole", "risky").rows() == [
        (None, "yes", "yes"),
        ("yes", "yes", None),
        (None, "yes", None),
        (None, "yes", None),
    ]
    assert summary.singly == 0


def test_one_instant_in_two_zones_is_equal_but_falls_on_two_days():
    rulebase = expert.parse(
        """ATTRIBUTE a DATE
        ATTRIBUTE b DATE
        GOAL day, same
        LET day = DAY(a)
        IF a IS ?t AND b IS ?t THEN same"""
    )
    times, summary = ["2026-03-01T23:00Z", "2026-03-02T01:00+02:00"], Summary()
    found = rulebase.batch(pl.DataFrame({"a": times, "b": times[::-1]}), summary=summary)
    assert [(int(day), same) for day, same in found.select("day", "same").rows()] == [(1, "yes"), (2, "yes")]
    assert summary.singly == 0


def table_of_policy_cases(rng, rows):
    def column(choices):
        return [rng.choice(choices) if rng.random() < 0.9 else None for _ in range(rows)]

    columns = {name: pl.Series(column(policies.NUMBERS), dtype=pl.Float64) for name in ("a", "b", "c", "heat")}
    columns |= {name: column(policies.WORDS) for name in ("colour", "signs", "shade", "phase")}
    columns["colour"][0] = "red CF 0.5; blue"
    columns |= {name: column([day.isoformat() for day in policies.DAYS]) for name in ("due", "paid")}
    columns |= {"note": column(("Too LATE", "fine", "12")), "owns home": column((True, False))}
    return pl.DataFrame(columns | {f"{name} CF": column((1.0, 1.0, 1.0, 0.6, -0.5)) for name in ("a", "colour")})


@pytest.mark.parametrize("way", ["columns", "generated code", "actions"])
def test_policies_by_columns_are_as_row_by_row(monkeypatch, way):
    monkeypatch.setattr(generated, "_FEWEST_ROWS", 10**6 if way == "columns" else 0)
    monkeypatch.setattr(generated, "_ROWS_FOR_A_RULE", 0)
    rows = singly = 0
    for seed in range(settings.default.max_examples // 25):
        rng, summaries = Random(seed), (Summary(), Summary())
        text = policies.production_system(rng) if way == "actions" else policies.policy(rng, frames=way == "columns")
        rulebase = expert.parse(text)
        table = table_of_policy_cases(rng, 15)
        options = {"goals": ["score", "grade", "price", "power"], "workers": 1, "limit": 60}
        options |= {"goals": ["score", "grade", "phase", "done", "a"]} if way == "actions" else {}
        options |= {"fired": way != "actions" or seed % 2 == 0}
        found = rulebase.batch(table, summary=summaries[0], **options)
        with monkeypatch.context() as patch:
            patch.setattr(job.Job, "by_columns", False)
            assert_frame_equal(
                found, rulebase.batch(table, summary=summaries[1], **options), abs_tol=2e-12, rel_tol=1e-12
            )
        assert summaries[0].never_fired == summaries[1].never_fired
        rows, singly = rows + 15 - summaries[0].problems, singly + summaries[0].singly - summaries[0].problems
    assert singly < 0.4 * rows


def test_a_sum_of_many_banded_terms_goes_by_columns():
    bands = [f"IF {25 * p} <= x{k} < {25 * p + 25} THEN p{k} = {p}" for k in range(16) for p in range(4)]
    rules = "\n".join(["GOAL score", *bands, "LET score = " + " + ".join(f"p{k}" for k in range(16))])
    rng, summary = Random(1), Summary()
    cases = pl.DataFrame({f"x{k}": [rng.randrange(100) for _ in range(300)] for k in range(16)})
    scores = expert.parse(rules).batch(cases, summary=summary, workers=1)["score"].to_list()
    assert (scores, summary.singly) == ([sum(x // 25 for x in row) for row in cases.rows()], 0)


@pytest.mark.parametrize(
    ("rules", "cells"),
    [
        ("IF x is a THEN n += 3\nIF x is b THEN n += 2", [["a"], ["b"], [], ["a", "b"], None, ["z"], ["b"]]),
        ("IF x.tags is a THEN n += 3\nIF x.tags is b THEN n += 2", [{"tags": t} for t in (["b"], ["a"], [], ["b"])]),
        ("LET n = SUM(?i.value FOR x IS ?i)", [[1, 2], [2, 1, 5], [], [1, 2], [7]]),
        ("LET n = SUM(?i.price FOR x IS ?i)", [[{"price": 2}], [{"price": 3}, {"price": 4}], [{"price": 2}]]),
    ],
)
def test_each_row_of_a_column_of_lists_is_read_for_itself(rules, cells):
    rulebase = expert.parse(f"GOAL n\n{rules}")
    expected = [rulebase.run({"x": cell}).value("n") for cell in cells]
    assert len(set(expected)) > 1
    assert rulebase.batch(pl.DataFrame({"x": cells}))["n"].to_list() == expected
