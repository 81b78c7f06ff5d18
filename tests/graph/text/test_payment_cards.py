import pytest

from graph.text.payment_cards import mask_card_numbers


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("4111111111111111", "************1111"),
        ("карта 4111 1111 1111 1111, верните", "карта **** **** **** 1111, верните"),
        ("5555-5555-5555-4444", "****-****-****-4444"),
        ("2200\u00a00000\u00a00000\u00a00004", "****\u00a0****\u00a0****\u00a00004"),
        ("4111\n1111\n1111\n1111", "****\n****\n****\n1111"),
        ("3782 822463 10005", "**** ****** *0005"),
        ("card4111111111111111thanks", "card************1111thanks"),
        ("４１１１１１１１１１１１１１１１", "************１１１１"),
        ("4111 1111 1111 1112", "**** **** **** 1112"),  # fails the Luhn check, but is still secret
        ("4111 1111 1111 1111 12/28 123", "**** **** **** 1111 12/28 ***"),
        ("my cvv is 123", "my cvv is ***"),
        ("order 41000 4111 1111 1111 1111", "order 41000 **** **** **** 1111"),
        ("refund order 4111111111111111", "refund order ************1111"),
        ("4111111111111111 or 5555555555554444", "************1111 or ************4444"),
        ("+79160041000 4111111111111111", "+79160041000 ************1111"),
    ],
)
def test_mask_card_numbers_card_number_is_masked_idempotently(text, expected):
    assert mask_card_numbers(text) == expected
    assert mask_card_numbers(expected) == expected


@pytest.mark.parametrize(
    "text",
    [
        "+7 916 004-10-00",
        "заказы 4101 4102 4103 4104",
        "41000, 41001, 41002",
        "трек 80081234567895",
        "9400 1000 0000 0000 0000 00",
        "1Z999AA10123456784",
        "order 112-1234567-1234567",
        "05.01.2027 10:30 4990",
    ],
)
def test_mask_card_numbers_other_long_number_is_unchanged(text):
    assert mask_card_numbers(text) == text
