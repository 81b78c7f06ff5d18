"""A customer who keeps an item, as opposed to other uses of the same verbs."""

import pytest

from graph.text.items import match_mentioned_items
from graph.text.withdrawals import find_withdrawal

TITLES = ["Ember kettle", "Керамическая кружка", "Brass lamp"]


@pytest.mark.parametrize(
    ("text", "expected_indexes"),
    [
        ("I want a refund, the kettle keeps leaking", [0]),
        ("Refund please, the lamps keep flickering", [2]),
        ("Верните деньги, кружка оставляет пятна", [1]),
        ("Refund please, I'm keeping the kettle", [1, 2]),
        ("Верните деньги, кружку оставлю", [0, 2]),
    ],
)
def test_item_is_excluded_only_if_customer_keeps_it(text, expected_indexes):
    assert match_mentioned_items(text, TITLES).indexes == expected_indexes


@pytest.mark.parametrize(
    ("text", "is_withdrawal"),
    [
        ("I want to keep it", True),
        ("no, I'll keep it", True),
        ("I don't wanna keep it", False),
        ("no reason to keep it", False),
        ("im not going to keep it", False),
        ("I cant keep it", False),
    ],
)
def test_keeping_goods_is_withdrawal_unless_negated(text, is_withdrawal):
    assert bool(find_withdrawal(text)) is is_withdrawal
