"""Which lines of a refund a report of damage or loss keeps out of stock."""

import pytest

from graph.domain.order import Item, Order
from graph.domain.order_lines import list_remaining_lines
from graph.restocking import list_unsellable_lines

ALL_INDEXES = [0, 1, 2]


@pytest.mark.parametrize(
    ("text", "expected_indexes"),
    [
        ("The teapot is cracked, refund the whole order", [0]),
        ("Hello! The teapot from order 41000 came broken and I want my money back for everything", [0]),
        ("Refund the teapot, the mug and the plate because the teapot is cracked", ALL_INDEXES),
        ("Refund the teapot and the mug because the teapot is cracked", [0]),
        ("The teapot and the mug are broken|refund the rest too", [0, 1]),
        ("The teapot is cracked, the mug is fine, refund everything", [0]),
        ("The teapot is cracked. The plate has a stain", [0, 2]),
        ("The teapot is cracked|refund the scratched mug", [0, 1]),
        ("The teapot is cracked|the mug of order 41001 is broken", [0]),
        ("Здравствуйте! Чайник разбит|41000|спасибо", [0]),
        ("The plate is missing, refund everything", [2]),
        ("Чайник разбит, верните деньги за весь заказ", [0]),
        ("Чайник треснул, кружка целая|верните деньги за чайник и кружку", [0]),
        ("Не доложили тарелку, верните деньги за всё", [2]),
        ("Refund the teapot and the mug, they are broken", ALL_INDEXES),
        ("The teapot is cracked|it's all smashed", ALL_INDEXES),
        ("The teapot and the cups are broken", ALL_INDEXES),
        ("The teapot is broken, the cups too", ALL_INDEXES),
        ("The teapot is broken, so is the rest", ALL_INDEXES),
        ("The teapot is cracked|Refund the mug. It has a stain", ALL_INDEXES),
        ("Everything except the teapot is broken", ALL_INDEXES),
        ("The parcel with the teapot was smashed", ALL_INDEXES),
        ("My teapot never arrived", ALL_INDEXES),
        ("The teapot is cracked. Nothing survived", ALL_INDEXES),
        ("The teapot is cracked|the plaet has a stain", ALL_INDEXES),
        ("The teapot is cracked, the mug looks great but has a stain", ALL_INDEXES),
        ("The teapot is cracked, only the mug isn't scratched", ALL_INDEXES),
        ("Чайник разбит, чашка в царапинах", ALL_INDEXES),
        ("Только чайник не разбит", ALL_INDEXES),
        ("The teapot looks awful", ALL_INDEXES),
        ("Чайник разбит, остальное тоже", ALL_INDEXES),
        ("Посылка с чайником пришла разбитая", ALL_INDEXES),
        ("Всё разбито, особенно чайник", ALL_INDEXES),
    ],
)
def test_list_unsellable_lines(text, expected_indexes):
    names = ("Teapot", "Mug", "Plate") if text.isascii() else ("Чайник", "Кружка", "Тарелка")
    order = Order(number="41000", status="delivered", items=tuple(Item(name=name) for name in names))
    lines = list_unsellable_lines(text.split("|"), order, list_remaining_lines(order))
    assert [line.item_index for line in lines] == expected_indexes
