from decimal import Decimal

import pytest

from graph.domain.order import Order
from graph.domain.order_lines import OrderLine
from graph.domain.refunds import calculate_refund_amount, get_order_total, get_refundable_amount

# The items cost 100, so a total of 110 includes delivery and a total of 90 a discount.
ITEMS = [{"name": "Teapot", "price": "60"}, {"name": "Cup", "quantity": 2, "price": "20"}]


@pytest.mark.parametrize(
    ("order_fields", "expected_total"),
    [
        ({"total": "5", "items": ITEMS}, Decimal(5)),
        ({"items": ITEMS}, Decimal(100)),
        ({"items": [*ITEMS, {"name": "Lid"}]}, None),
        ({}, None),
    ],
)
def test_order_total_falls_back_to_items_only_if_all_have_prices(order_fields, expected_total):
    assert get_order_total(Order(number="1", **order_fields)) == expected_total


@pytest.mark.parametrize(
    ("order_fields", "expected_amount"),
    [
        ({"total": "49.90"}, "49.90"),
        ({"total": "49.90", "refunded": "10"}, "39.90"),
        ({"total": "49.90", "refunds": [{"amount": "10"}]}, "39.90"),
        ({"total": "49.90", "status": "cancelled"}, "49.90"),
        ({"total": "49.90", "refunded": "60"}, "0"),
        ({"total": "49.90", "status": "refunded"}, "0"),
        ({"total": "49.90", "payment_status": "unpaid"}, "0"),
        ({"payment_status": "refunded"}, "0"),
        ({}, None),
    ],
)
def test_refundable_amount_is_what_was_paid_and_not_returned(order_fields, expected_amount):
    assert get_refundable_amount(Order(number="1", **order_fields)) == (expected_amount and Decimal(expected_amount))


@pytest.mark.parametrize(
    ("order_fields", "quantities", "expected_amount"),
    [
        pytest.param({"total": 110}, {0: 1}, "60", id="one item excludes delivery"),
        pytest.param({"total": 110}, {1: 1}, "20", id="one of two units"),
        pytest.param({"total": 110}, {0: 1, 1: 2}, "110", id="all items include delivery"),
        pytest.param(
            {"total": 110, "refunded": 10, "items": [ITEMS[0] | {"refunded_quantity": 1}, ITEMS[1]]},
            {1: 2},
            "50",
            id="the last items exclude what was withheld for an earlier one",
        ),
        pytest.param({"total": 90}, {0: 1}, "54", id="share of the discount"),
        pytest.param({"total": "89.99"}, {1: 1}, "18.00", id="rounded to cents"),
        pytest.param({"total": 89, "currency": "JPY"}, {1: 1}, "18", id="rounded to yen"),
        pytest.param({"total": 110, "refunded": 70}, {0: 1}, "40", id="capped by the remainder"),
        pytest.param({"total": 110, "payment_status": "partially_refunded"}, {0: 1}, None, id="unknown earlier refund"),
        pytest.param({"total": 110, "items": [{"name": "Teapot"}, {"name": "Cup"}]}, {0: 1}, None, id="no price"),
    ],
)
def test_refund_amount_is_calculated_from_selected_lines(order_fields, quantities, expected_amount):
    order = Order(number="1", **{"items": ITEMS} | order_fields)
    lines = [OrderLine.from_item(order, index, quantity) for index, quantity in quantities.items()]
    assert calculate_refund_amount(order, lines) == (expected_amount and Decimal(expected_amount))
