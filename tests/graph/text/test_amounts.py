from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graph.text.amounts import (
    extract_currency,
    parse_amount,
    parse_amount_candidates,
    parse_prose_number,
    parse_typed_amount,
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1500", "1500.00"),
        ("1 500,5 руб.", "1500.50"),
        ("$1,500.25", "1500.25"),
        ("1.500", "1500.00"),
        ("1,500", "1500.00"),
        ("12.50", "12.50"),
        ("12.50.", "12.50"),
        ("５００ тг", "500.00"),
    ],
)
def test_parse_typed_amount_valid_text_returns_two_decimal_places(text, expected):
    assert str(parse_typed_amount(text)) == expected


@pytest.mark.parametrize(
    "text",
    [
        *("50%", "-5", "1e3", "1,5,0", "NaN", "100 or 200", ""),
        *("+5", "(5)", "$-5", "$ -", ".5", ". 5", "25,", "5 шт", "x2", "5k", "0.500", "1500.500", "9" * 30),
    ],
)
def test_parse_typed_amount_invalid_text_returns_none(text):
    assert parse_typed_amount(text) is None


@pytest.mark.parametrize(
    ("text", "decimal_mark", "expected"),
    [
        ("1,234", ".", Decimal(1234)),
        ("1,234", ",", Decimal("1.234")),
        ("1,234", None, None),
        ("$1,234", ",", Decimal(1234)),
        ("1.234,50", ".", Decimal("1234.50")),
        ("(5)", None, Decimal(-5)),
        ("soon", ".", None),
    ],
)
def test_parse_amount_decimal_mark_resolves_only_ambiguous_text(text, decimal_mark, expected):
    assert parse_amount(text, decimal_mark) == expected


def test_parse_amount_numeric_cell_ignores_decimal_mark():
    assert parse_amount("1.234", ",", is_numeric_cell=True) == Decimal("1.234")


@pytest.mark.parametrize(
    ("digits", "expected"),
    [("4 990", "4990"), ("4,990", "4990"), ("1.234,5", "1234.5"), ("1'234.50", "1234.5"), ("0.125", "0.125")],
)
def test_parse_prose_number_any_grouping_infers_decimal_mark(digits, expected):
    assert parse_prose_number(digits) == Decimal(expected)


@pytest.mark.parametrize(
    ("text", "expected"), [("5 руб.", "RUB"), ("GEL 5", "GEL"), ("$5", "$"), ("¥5", None), ("5 шт", None), ("5", None)]
)
def test_extract_currency_amount_returns_code_of_its_label(text, expected):
    assert extract_currency(text) == expected


@given(st.text("0123456789 .,'-e$р", max_size=40))
def test_parse_typed_amount_any_text_agrees_with_a_cell_candidate(text):
    amount = parse_typed_amount(text)
    assert amount in (None, *parse_amount_candidates(text.strip().removesuffix(".")).values())
