from dataclasses import replace
from decimal import Decimal

import pytest

from graph.domain.action import ActionRecord
from graph.domain.order import ActionStatus, Order
from graph.domain.order_history import apply_completed_actions, apply_possibly_executed_actions
from graph.domain.order_lines import OrderLine
from graph.domain.refunds import get_refundable_amount

REFUND = ActionRecord("refund", "done", "key-1", amount=Decimal(30))
CANCELLATION = ActionRecord("cancel", "done", "key-2", status_before="processing")


def create_order(**fields):
    defaults = {"status": "processing", "total": 100, "items": [{"name": "Cup", "quantity": 2}]}
    return Order(number="1", **defaults | fields)


@pytest.mark.parametrize(
    ("order_fields", "expected_amount"),
    [
        pytest.param({}, 70, id="the record has no refunds"),
        pytest.param({"refunded": 0}, 70, id="stale record"),
        pytest.param({"refunded": 30}, 70, id="the sum includes it"),
        pytest.param({"refunded": 30, "refunds": [{"amount": 30, "idempotency_key": "key-1"}]}, 70, id="itemized"),
        pytest.param({"refunded": 30, "refunds": [{"amount": 30}]}, 70, id="itemized without the key"),
        pytest.param({"refunded": 10}, 60, id="stale record with a smaller outside refund"),
    ],
)
def test_completed_refund_is_counted_once(order_fields, expected_amount):
    order = apply_completed_actions(create_order(**order_fields), [REFUND])
    assert get_refundable_amount(order) == expected_amount
    assert apply_completed_actions(order, [REFUND]) == order


def test_refund_after_earlier_outside_refund_of_same_amount_is_added_to_stale_record():
    order = apply_completed_actions(create_order(refunded=30), [replace(REFUND, refunded_before=Decimal(30))])
    assert get_refundable_amount(order) == 40


@pytest.mark.parametrize("state", ["paying", "unknown", "task"])
def test_unsettled_refund_reduces_refundable_amount_but_is_not_reported_as_paid(state):
    actions = [replace(REFUND, state=state)]
    assert get_refundable_amount(apply_possibly_executed_actions(create_order(), actions)) == 70
    customer_order = apply_completed_actions(create_order(), actions)
    assert customer_order.refunds == ()
    assert customer_order.requests == (ActionStatus(kind="refund", progress="approved"),)


def test_refund_of_lines_reduces_remaining_quantity():
    action = replace(REFUND, lines=(OrderLine.from_item(create_order(), 0, 1),))
    assert apply_completed_actions(create_order(), [action]).items[0].remaining_quantity == 1


@pytest.mark.parametrize(("status", "expected_status"), [("processing", "cancelled"), ("shipped", "shipped")])
def test_cancellation_overrides_record_unless_order_was_dispatched_since(status, expected_status):
    assert apply_completed_actions(create_order(status=status), [CANCELLATION]).status == expected_status


@pytest.mark.parametrize(("address", "expected_address"), [("Old 1", "New 2"), ("Newer 3", "Newer 3")])
def test_address_change_overrides_record_unless_it_was_edited_since(address, expected_address):
    action = ActionRecord("address", "done", "key-3", new_address="New 2", address_before="Old 1")
    assert apply_completed_actions(create_order(address=address), [action]).address == expected_address
