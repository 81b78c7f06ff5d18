import pytest
from pydantic import TypeAdapter

from bot.cli.evaluation.conversations.facts import FactField

DATE = {"date": "2027-03-09"}


def is_stated(fact, text, language="ru"):
    return TypeAdapter(FactField).validate_python(fact).is_stated_in(text, language)


@pytest.mark.parametrize(
    ("fact", "text"),
    [
        *((DATE, text) for text in ("March 9.", "the 9th of March", "Mar. 9, 2027", "9 марта 2027 г.", "9-го марта")),
        *((DATE, text) for text in ("до 09.03.", "09.03.2027", "3/9/27", "2027-03-09", "March 9th")),
        *(({"number": 10490}, text) for text in ("10490.", "10\u202f490\xa0₽", "$10,490.00", "10.490,00 €")),
        ({"number": "74.95"}, "74,95 $"),
        ({"number": 12}, "7–12 days"),
        ("apolog", "My Apologies"),
        ("термобельё", "Термобелье"),
        (["Friday", DATE], "on Friday"),
        ({"regex": r"^yes\b"}, "Hello.\nYes, it is."),
    ],
)
def test_fact_in_any_usual_notation_is_found(fact, text):
    assert is_stated(fact, text)


@pytest.mark.parametrize(
    ("fact", "text"),
    [
        *((DATE, text) for text in ("19 March", "March 19", "March 9, 2026", "9 April", "09.03.2026", "9 markets")),
        *(({"number": 13}, text) for text in ("$130", "$13.50", "$2.13", "13,000", "513")),
        ("5102", "order 51021"),
        ("бот", "работа"),
    ],
)
def test_similar_but_different_value_is_not_found(fact, text):
    assert not is_stated(fact, text)


def test_date_with_month_in_language_of_case_is_found():
    assert is_stated(DATE, "el 9 de marzo de 2027", "es")
