"""When an action is possible, who may approve it, and when an approval no longer holds.

Every `order` here already includes this bot's other actions; see `graph.domain.order_history`.
"""

from collections.abc import Sequence
from decimal import Decimal
from typing import Literal

from graph.domain.action import ActionRecord
from graph.domain.order import ActionKind, Order
from graph.domain.order_lines import OrderLine
from graph.domain.product import ExchangeOptions
from graph.domain.refunds import get_known_refunded_amount, get_refundable_amount, has_refund_of_unknown_amount

# "requested" means that the desk already has the same action.
RejectionReason = Literal["unpaid", "refunded", "cancelled", "requested"]
DecisionField = Literal["status", "total", "refunded", "currency", "payment", "items", "address"]


def find_rejection_reason(kind: ActionKind, order: Order) -> RejectionReason | None:
    """Return the fact in the record that leaves an action of `kind` nothing to do, if there is one."""
    if kind == "refund":
        if order.payment_status == "unpaid":
            return "unpaid"
        return "refunded" if get_refundable_amount(order) == 0 else None
    if order.status == "cancelled":
        return "cancelled"
    return "refunded" if order.status == "refunded" else None


def can_approve(kind: ActionKind, amount: Decimal | None, order: Order) -> bool:
    """Return False for a refund whose `amount` an operator must enter first. An `order` with no prices needs none."""
    return kind != "refund" or amount is not None or get_refundable_amount(order) is None


def is_admin_approval_required(kind: ActionKind, amount: Decimal | None, order: Order, limit: Decimal) -> bool:
    """Return True if an action that returns `amount` exceeds `limit`. An unknown `amount` counts as exceeding it.

    Earlier refunds of `order` are added to `amount`, so that a large refund cannot be split into small ones.
    """
    if kind not in ("refund", "cancel") or amount == 0:
        return False
    return amount is None or amount + get_known_refunded_amount(order) > limit


def find_changed_fields(
    kind: ActionKind, lines: Sequence[OrderLine], amount: Decimal | None, approved_order: Order, current_order: Order
) -> list[DecisionField]:
    """Return what differs between the order that an operator approved the action on and `current_order`.

    The action may be executed only if the result is empty.
    """
    refundable_amount = get_refundable_amount(current_order)
    exceeds_refundable = kind == "refund" and refundable_amount is not None and (amount or 0) > refundable_amount
    changes: dict[DecisionField, bool] = {
        "status": approved_order.status != current_order.status,
        "total": approved_order.total != current_order.total,
        "currency": approved_order.currency != current_order.currency,
        "payment": (approved_order.payment_status == "unpaid") != (current_order.payment_status == "unpaid"),
        "refunded": exceeds_refundable
        or get_known_refunded_amount(approved_order) != get_known_refunded_amount(current_order)
        or has_refund_of_unknown_amount(approved_order) != has_refund_of_unknown_amount(current_order)
        or find_rejection_reason(kind, current_order) == "refunded",
        "items": list(lines) != limit_lines(lines, current_order),
        "address": kind == "address" and approved_order.address != current_order.address,
    }
    return [name for name, has_changed in changes.items() if has_changed]


def is_safe_to_repeat(
    action: ActionRecord, approved_order: Order, current_order: Order, *, refunds_on_cancel: bool = False
) -> bool:
    """Return True if the call for `action`, whose outcome is unknown, may be sent again with its idempotency key.

    The key guards only against the bot's own earlier call. So the order must be as it was approved, or must show that
    a second call has nothing to do. With `refunds_on_cancel`, a cancellation includes its refund.
    """
    is_refund_missing = refunds_on_cancel and bool(get_refundable_amount(current_order))
    is_call_redundant = {
        "refund": any(refund.idempotency_key == action.idempotency_key for refund in current_order.refunds),
        "cancel": current_order.status == "cancelled" and not is_refund_missing,
        "address": current_order.address == action.new_address,
    }
    return is_call_redundant.get(action.kind, False) or not find_changed_fields(
        action.kind, action.lines, action.amount, approved_order, current_order
    )


def is_refund_recorded(action: ActionRecord, approved_order: Order, current_order: Order) -> bool:
    """Return True if exactly the amount of `action` was refunded since `approved_order`, by whomever."""
    if action.kind != "refund":
        return False
    if added_amount := get_known_refunded_amount(current_order) - get_known_refunded_amount(approved_order):
        return added_amount == action.amount
    is_fully_refunded = "refunded" in (current_order.status, current_order.payment_status)
    return is_fully_refunded and action.amount == get_refundable_amount(approved_order)


def has_sold_out_variant(lines: Sequence[OrderLine], exchange_options: Sequence[ExchangeOptions]) -> bool:
    """Return True if the variant that the customer asked for in exchange for one of `lines` is out of stock."""
    item_indexes = {line.item_index for line in lines}
    return any(options.requested_out_of_stock for options in exchange_options if options.item_index in item_indexes)


def limit_lines(lines: Sequence[OrderLine], order: Order) -> list[OrderLine]:
    """Return `lines`, reduced to the units that `order` still has and that are not refunded."""
    limited_lines = []
    for line in lines:
        item = line.find_item(order)
        if item and item.remaining_quantity:
            limited_lines.append(line.model_copy(update={"quantity": min(line.quantity, item.remaining_quantity)}))
    return limited_lines
