import pytest
from babel.dates import get_month_names

from graph.text.months import get_month_number


@pytest.mark.parametrize("language", ["en", "ru", "de"])
@pytest.mark.parametrize("context", ["format", "stand-alone"])
@pytest.mark.parametrize("width", ["wide", "abbreviated"])
def test_get_month_number_cldr_name_returns_its_month(language, context, width):
    names = get_month_names(width, context, language)
    assert [get_month_number(names[month]) for month in range(1, 13)] == list(range(1, 13))


@pytest.mark.parametrize("name", ["", "ja", "soon"])
def test_get_month_number_unknown_name_returns_none(name):
    assert get_month_number(name) is None
