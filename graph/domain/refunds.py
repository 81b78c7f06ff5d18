"""How much of an order can be refunded. Amounts come from the record, never from a model."""

from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal

from babel.numbers import get_currency_precision

from graph.domain.order import Order
from graph.domain.order_lines import OrderLine, covers_whole_order

ZERO = Decimal(0)


def get_order_total(order: Order) -> Decimal | None:
    """Return the total of `order` or, if the record has none, the sum of its items."""
    return order.total if order.total is not None else _sum_item_prices(order)


def get_known_refunded_amount(order: Order) -> Decimal:
    """Return how much is known to be refunded. It is a lower bound if `order.refunded` is None."""
    return max(order.refunded or ZERO, sum((refund.amount for refund in order.refunds), ZERO))


def get_refundable_amount(order: Order) -> Decimal | None:
    """Return the most that can still be refunded, or None if the record has no prices."""
    if order.status == "refunded" or order.payment_status in ("unpaid", "refunded"):
        return ZERO
    total = get_order_total(order)
    return None if total is None else max(total - get_known_refunded_amount(order), ZERO)


def is_valid_refund_amount(amount: Decimal, order: Order) -> bool:
    refundable_amount = get_refundable_amount(order)
    return amount > 0 and (refundable_amount is None or amount <= refundable_amount)


def has_refund_of_unknown_amount(order: Order) -> bool:
    return order.payment_status == "partially_refunded" and not order.refunded


def calculate_refund_amount(order: Order, lines: Sequence[OrderLine]) -> Decimal | None:
    """Return the amount to offer for `lines`, or None if the record does not determine it.

    The whole order includes delivery. A part of it is priced by its items, less their share of any order discount.
    """
    refundable_amount = get_refundable_amount(order)
    if not refundable_amount:
        return refundable_amount
    if has_refund_of_unknown_amount(order):
        return None
    if not lines:
        return refundable_amount
    if covers_whole_order(lines, order):
        # Whatever an operator withheld from the refund of an earlier item is not owed for these.
        refunded_lines = [
            OrderLine.from_item(order, index, item.refunded_quantity)
            for index, item in enumerate(order.items)
            if item.refunded_quantity
        ]
        withheld_amount = (_price_lines(order, refunded_lines) or ZERO) - get_known_refunded_amount(order)
        return max(refundable_amount - max(withheld_amount, ZERO), ZERO)
    amount = _price_lines(order, lines)
    return None if amount is None else min(amount, refundable_amount)


def _price_lines(order: Order, lines: Sequence[OrderLine]) -> Decimal | None:
    """Return what was paid for `lines`, or None if one of them has no price."""
    amount = ZERO
    for line in lines:
        item = line.find_item(order)
        if item is None or item.price is None:
            return None
        amount += item.price * Decimal(str(line.quantity))
    items_total = _sum_item_prices(order)
    if items_total and order.total is not None and order.total < items_total:
        amount = amount * order.total / items_total
    return _round_amount(amount, order)


def _sum_item_prices(order: Order) -> Decimal | None:
    """Return the sum of all items, or None if there are none or one has no price."""
    amounts = [item.price * Decimal(str(item.quantity)) for item in order.items if item.price is not None]
    return round(sum(amounts, ZERO), 2) if amounts and len(amounts) == len(order.items) else None


def _round_amount(amount: Decimal, order: Order) -> Decimal:
    """Round `amount` to the smallest unit of the order's currency."""
    precision = get_currency_precision(order.currency) if order.currency else 2
    return amount.quantize(Decimal(1).scaleb(-precision), ROUND_HALF_UP)
