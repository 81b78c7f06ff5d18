import pytest

from bot.views.export import escape_cell


@pytest.mark.parametrize("formula_sign", "=+-@＝")
@pytest.mark.parametrize("prefix", ["", " ", "\t", "\r", "\ufeff", '"', "a;", "a,", "a\n", 'a;"'])
def test_escape_cell_with_formula_after_any_delimiter_inserts_apostrophe(prefix, formula_sign):
    text = f"{prefix}{formula_sign}SUM(A1)"
    escaped_text = escape_cell(text)
    assert escaped_text.replace("'", "") == text
    assert escaped_text.partition(formula_sign)[0].rstrip(' \t\r\ufeff"').endswith("'")


def test_escape_cell_with_ordinary_text_returns_it_unchanged():
    assert escape_cell("Заказ 2-3, a@b.c = 5") == "Заказ 2-3, a@b.c = 5"
