from datetime import date
from decimal import Decimal
from string import Formatter
from typing import get_args

import pytest

from bot.core.i18n import get_translator
from bot.views.draft_problems import format_draft_problem
from graph.llm.schemas import DraftProblem, DraftProblemKind

PLURAL_FORMS = {"one", "few", "many", "other"}


def get_placeholders(table, prefix=""):
    """Map each key of `table` to its placeholder names. The plural forms of a text count as one key."""
    placeholders = {}
    for name, value in table.items():
        if isinstance(value, dict) and not value.keys() <= PLURAL_FORMS:
            placeholders |= get_placeholders(value, f"{prefix}{name}.")
        else:
            text = " ".join(value.values()) if isinstance(value, dict) else value
            placeholders[prefix + name] = {field for _, field, _, _ in Formatter().parse(text) if field}
    return placeholders


def test_catalogs_of_both_languages_have_same_keys_and_placeholders():
    assert get_placeholders(get_translator("ru").catalog) == get_placeholders(get_translator("en").catalog)


@pytest.mark.parametrize(("day_count", "noun"), [(1, "день"), (3, "дня"), (11, "дней"), (21, "день"), (24, "дня")])
def test_russian_plural_form_follows_count(day_count, noun):
    assert get_translator("ru")("card.delivered", count=day_count) == f"доставлен {day_count} {noun} назад"


def test_money_is_formatted_for_language():
    assert get_translator("ru").format_money(Decimal("4990.00"), "RUB") == "4\xa0990\xa0₽"
    assert get_translator("en").format_money(Decimal("1234.5"), "USD") == "$1,234.50"


def test_day_has_year_only_outside_current_year():
    day = date(2027, 1, 6)
    assert get_translator("ru").format_day(day, today=day) == "6 января"
    assert get_translator("en").format_day(day, today=date(2028, 1, 1)) == "6 January 2027"


def test_unsupported_claim_is_quoted_in_desk_language():
    text = format_draft_problem(get_translator("ru"), DraftProblem("unsupported", "14 дней"))
    assert text == "«14 дней» нет ни в заказе, ни в указанных источниках"


@pytest.mark.parametrize("kind", sorted(set(get_args(DraftProblemKind)) - {"model"}))
def test_draft_problem_found_by_code_is_translated(kind):
    assert not format_draft_problem(get_translator("ru"), DraftProblem(kind)).isascii()
