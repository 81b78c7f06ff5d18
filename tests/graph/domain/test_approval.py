from decimal import Decimal

import pytest

from graph.domain.approval import find_changed_fields, find_rejection_reason, is_admin_approval_required
from graph.domain.order import Order
from graph.domain.order_lines import list_remaining_lines


def create_order(**fields):
    defaults = {"status": "shipped", "total": 100, "currency": "RUB", "items": [{"name": "Cup", "quantity": 2}]}
    return Order(number="1", **defaults | fields)


@pytest.mark.parametrize(
    ("kind", "order_fields", "expected_reason"),
    [
        ("refund", {}, None),
        ("refund", {"status": "cancelled"}, None),
        ("refund", {"payment_status": "unpaid"}, "unpaid"),
        ("refund", {"refunded": 100}, "refunded"),
        ("cancel", {"payment_status": "unpaid"}, None),
        ("cancel", {"status": "cancelled"}, "cancelled"),
        ("address", {"status": "refunded"}, "refunded"),
    ],
)
def test_rejection_reason_is_found_only_if_action_has_nothing_to_do(kind, order_fields, expected_reason):
    assert find_rejection_reason(kind, create_order(**order_fields)) == expected_reason


@pytest.mark.parametrize(
    ("kind", "amount", "refunded", "is_required"),
    [
        ("refund", Decimal(3000), 0, False),
        ("refund", Decimal("3000.01"), 0, True),
        ("refund", Decimal(500), 2500, False),
        ("refund", Decimal(501), 2500, True),
        ("refund", None, 0, True),
        ("cancel", Decimal(3001), 0, True),
        ("cancel", Decimal(0), 5000, False),
        ("address", None, 5000, False),
    ],
)
def test_admin_approval_is_required_above_limit_including_earlier_refunds(kind, amount, refunded, is_required):
    assert is_admin_approval_required(kind, amount, create_order(refunded=refunded), Decimal(3000)) == is_required


@pytest.mark.parametrize(
    ("update", "expected_fields"),
    [
        ({"total": "100.00", "refunded": 0, "tracking_number": "T1", "address": "Linden Lane 7"}, []),
        ({"status": "refunded", "refunded": 100}, ["status", "refunded"]),
        ({"total": "100.01", "currency": "USD"}, ["total", "currency"]),
        ({"refunded": 1}, ["refunded"]),
        ({"payment_status": "partially_refunded"}, ["refunded"]),
        ({"payment_status": "unpaid"}, ["payment", "refunded"]),
        ({"items": [{"name": "Cup", "quantity": 2, "refunded_quantity": 1}]}, ["items"]),
    ],
)
def test_changed_fields_of_refund_include_only_those_that_affect_decision(update, expected_fields):
    order = create_order()
    changed_fields = find_changed_fields(
        "refund", list_remaining_lines(order), Decimal(50), order, create_order(**update)
    )
    assert changed_fields == expected_fields
