"""The conversion of an order's timestamps."""

from decimal import Decimal
from zoneinfo import ZoneInfo

from graph.domain.order import Order, Refund
from graph.domain.order_key import OrderKey


def test_to_time_zone_changes_no_instant_or_key():
    repeated_time = "2026-11-01T06:30:00Z"  # 01:30 occurs twice in New York on that day
    refund = Refund(amount=Decimal(1), created_at="2026-11-03T02:00:00Z")
    order = Order(number="1", created_at=repeated_time, refunds=(refund,))
    local_order = order.to_time_zone(ZoneInfo("America/New_York"))
    assert (local_order.created_at.hour, local_order.refunds[0].created_at.day) == (1, 2)
    assert Order.model_validate_json(local_order.model_dump_json()) == local_order == order
    assert OrderKey.from_order(local_order) == OrderKey.from_order(order)
