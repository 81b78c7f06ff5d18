"""Payment arithmetic and refund markers that the platform adapters share."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import accumulate, pairwise

from graph.domain.order import Order, PaymentStatus
from graph.domain.order_lines import OrderLine
from graph.domain.refunds import get_refundable_amount
from storage.orders.source import RefusedError

ZERO = Decimal(0)
_REFUND_MARKER = re.compile(r"\[deskhand:([^\]]+)\]")
_CASH_ON_DELIVERY = re.compile(r"(?<![a-z])cod(?![a-z])|on[ _-]?(delivery|pickup)|nachnahme|наложен|при получении")


def format_refund_note(reason: str, idempotency_key: str) -> str:
    """Append the marker of `idempotency_key` to `reason`. Shops store the marker, so its format must not change."""
    return f"{reason} [deskhand:{idempotency_key}]".strip()


def parse_idempotency_key(note: str | None) -> str | None:
    """Return the key that `format_refund_note` wrote to `note`, or None for a refund that was made elsewhere."""
    keys: list[str] = _REFUND_MARKER.findall(note or "")
    return keys[-1] if keys else None


def is_cash_on_delivery(gateway_name: str) -> bool:
    return bool(_CASH_ON_DELIVERY.search(gateway_name.casefold()))


def get_paid_status(total: Decimal, refunded: Decimal | None) -> PaymentStatus:
    """Return the payment status of an order whose `total` was paid."""
    if not refunded:
        return "paid"
    return "refunded" if refunded >= total else "partially_refunded"


def divide_line_total(line_total: Decimal, quantity: Decimal) -> Decimal | None:
    """Return the unit price, with enough decimal places that `quantity` units round to `line_total`."""
    if not quantity:
        return None
    price = line_total / quantity
    return price if price == round(price, 6) else round(price, 6)


def split_amount(amount: Decimal, weights: Sequence[Decimal], precision: Decimal) -> list[Decimal]:
    """Split `amount` in proportion to `weights`. The shares sum to `amount` and have the exponent of `precision`."""
    total_weight = sum(weights, ZERO)
    if not total_weight:
        return [ZERO] * len(weights)
    bounds = [(amount * weight / total_weight).quantize(precision) for weight in accumulate(weights, initial=ZERO)]
    return [upper - lower for lower, upper in pairwise(bounds)]


def check_refund_amount(order: Order, amount: Decimal) -> None:
    """Raise `RefusedError` if `order` is unpaid, or if `amount` exceeds what is left to refund."""
    if order.payment_status == "unpaid":
        raise RefusedError(f"Order {order.number} is not paid.")
    if amount > (refundable_amount := get_refundable_amount(order) or ZERO):
        raise RefusedError(f"The amount {amount} exceeds the {refundable_amount} that is left to refund.")


def resolve_quantities(lines: Sequence[OrderLine], order: Order) -> dict[str, Decimal]:
    """Return the quantities of `lines` by item id. Raise `RefusedError` if `order` no longer has those units."""
    quantities: dict[str, Decimal] = {}
    for line in lines:
        item = line.find_item(order)
        if item is None or item.id is None or line.quantity > item.remaining_quantity:
            raise RefusedError(f"Order {order.number} no longer has {line.quantity} × {line.title} to refund.")
        quantities[item.id] = Decimal(str(line.quantity))
    return quantities
