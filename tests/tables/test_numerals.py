import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from expert.model.diagnostics import InputError
from expert.tables import to_number, to_numbers


@pytest.mark.parametrize(
    ("text", "decimal", "number"),
    [
        (" 007 ", ".", 7),
        ("-1,5", ".", -1.5),
        ("\uff16\uff0e\uff15", ".", 6.5),
        ("0,125", "", 0.125),
        ("1,234", ",", 1.234),
        ("1.234", ".", 1.234),
        ("1.234,5", ",", 1234.5),
        ("1,234,567.5", ".", 1234567.5),
        ("1\xa0234", ",", 1234),
        ("\u22121,5E+3", ",", -1500.0),
        *[(text, ".", None) for text in ("", "nan", "inf", "1e999", "9" * 5000, "1_0", "1 234", "1.2.2024", "0x10")],
    ],
    ids=lambda value: str(value)[:12],
)
def test_numerals(text, decimal, number):
    assert repr(to_number(text, decimal)) == repr(number)


@pytest.mark.parametrize(("text", "decimal"), [("1,234", "."), ("1.234", ","), ("1,234", ""), ("100,200,300", ".")])
def test_what_could_be_two_numbers_is_refused(text, decimal):
    with pytest.raises(InputError, match="ambiguous"):
        to_number(text, decimal)


PIECES = st.sampled_from(["0", "1", "12", "234", ".", ",", "-", "+", "e", " ", "\xa0", "inf", "nan", "\uff16", "_"])


@settings(max_examples=max(150, settings.default.max_examples))
@given(st.lists(st.lists(PIECES, max_size=5).map("".join), max_size=30), st.sampled_from([".", ",", ""]))
def test_a_column_agrees_with_its_cells(texts, decimal):
    def expected(text):
        try:
            number = to_number(text, decimal)
        except InputError:
            return None
        return None if number is None else float(number)

    texts += ["1,234", "1.234", "1,234,567", "1.", "1.e1"]
    assert to_numbers(pl.Series([*texts, None]), decimal).to_list() == [*map(expected, texts), None]


def test_typed_columns():
    assert to_numbers(pl.Series([1.5, float("nan"), None])).to_list() == [1.5, None, None]
    assert to_numbers(pl.Series([38.7], dtype=pl.Float32)).to_list() == [38.7]
    assert to_numbers(pl.Series(["1,5"], dtype=pl.Categorical)).to_list() == [1.5]
    assert to_numbers(pl.Series([True])).to_list() == [None]
