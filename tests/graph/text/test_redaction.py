import pytest

from graph.text.redaction import redact_personal_data


@pytest.mark.parametrize(
    ("text", "known_details", "expected"),
    [
        ("Hi Anna, delivery takes 3 days and costs 350 ₽.", [], "Delivery takes 3 days and costs 350 ₽."),
        ("Анна Петровна, добрый день! Гарантия 12 месяцев.", [], "Гарантия 12 месяцев."),
        ("Передали Павлу, что вернём за 10 дней.", ["Павел"], "Передали, что вернём за 10 дней."),
        ("Order 41000 ships as RA123456785RU.", [], "Order ships as."),
        ("We will call +7 916 004-10-00 or write to a@example.com.", [], "We will call or write to."),
        ("Привезём на ул. Ленина, д. 5, кв. 12.", [], "Привезём на."),
        ("See shop.example/returns or shop.example/o/41000?t=ab.", [], "See shop.example/returns or."),
        ("We will refund card 4111 1111 1111 1111.", [], "We will refund card."),
        ("We will wrap it for free.", ["Will Smith"], "We will wrap it for free."),
    ],
)
def test_redact_personal_data_operator_answer_keeps_only_general_facts(text, known_details, expected):
    assert redact_personal_data(text, known_details) == expected
