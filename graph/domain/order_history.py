"""Adds to a shop's record the actions of this bot that the record does not show yet, as with a stale export."""

from collections.abc import Sequence

from graph.domain.action import IN_PROGRESS_ACTION_STATES, POSSIBLY_EXECUTED_ACTION_STATES, ActionRecord
from graph.domain.order import DISPATCHED_ORDER_STATUSES, ActionStatus, Item, Order, Refund
from graph.domain.order_lines import covers_whole_order
from graph.domain.refunds import ZERO, get_known_refunded_amount, get_refundable_amount


def apply_completed_actions(order: Order, actions: Sequence[ActionRecord]) -> Order:
    """Return `order` as its customer should see it: changed by completed `actions`, and listing unfinished ones."""
    if not actions:
        return order
    requests = []
    for action in {action.kind: action for action in actions}.values():  # the latest of each kind
        if action.state in ("proposed", "taken_over"):
            requests.append(ActionStatus(kind=action.kind, progress="under_review"))
        elif action.state in IN_PROGRESS_ACTION_STATES and not _is_shown_by_record(action, order):
            requests.append(ActionStatus(kind=action.kind, progress="approved"))
        elif action.state == "awaiting_parcel" or action.state == "declined":
            requests.append(ActionStatus(kind=action.kind, progress=action.state))
    order = _apply_actions(order, [action for action in actions if action.state == "done"])
    return order.model_copy(update={"requests": tuple(requests)})


def apply_possibly_executed_actions(order: Order, actions: Sequence[ActionRecord]) -> Order:
    """Return `order` as a decision about money must assume it: changed by all `actions` that may have taken effect."""
    return _apply_actions(order, [action for action in actions if action.state in POSSIBLY_EXECUTED_ACTION_STATES])


def _is_shown_by_record(action: ActionRecord, order: Order) -> bool:
    """Return True if the shop's `order` already has the effect of `action`, which the desk has not yet settled."""
    if action.kind == "refund" and action.amount:
        return get_known_refunded_amount(order) >= action.refunded_before + action.amount
    return action.kind == "cancel" and order.status == "cancelled"


def _apply_actions(order: Order, actions: Sequence[ActionRecord]) -> Order:
    """Return `order` as it is after `actions`, which are oldest first. Applying an action twice changes nothing."""
    for action in actions:
        if action.kind == "cancel":
            order = _apply_cancellation(order, action)
        elif action.kind == "address" and action.new_address and order.address == action.address_before:
            order = order.model_copy(update={"address": action.new_address})
    refunds = [action for action in actions if action.kind == "refund"]
    return _apply_refunds(order, refunds) if refunds else order


def _apply_cancellation(order: Order, action: ActionRecord) -> Order:
    # An order that was dispatched after the cancellation was not cancelled in time, and the record is right.
    was_dispatched_since = (
        order.status in DISPATCHED_ORDER_STATUSES and action.status_before not in DISPATCHED_ORDER_STATUSES
    )
    if was_dispatched_since or order.status == "refunded":
        return order
    return order.model_copy(update={"status": "cancelled"})


def _apply_refunds(order: Order, actions: Sequence[ActionRecord]) -> Order:
    for action in actions:
        order = _apply_refund_amount(order, action)
    is_refunded_without_amount = any(
        action.amount is None and (not action.lines or covers_whole_order(action.lines, order)) for action in actions
    )
    items = tuple(_apply_refunded_quantity(order, index, actions) for index in range(len(order.items)))
    changes: dict[str, object] = {"items": items}
    if order.payment_status != "unpaid" and (is_refunded_without_amount or get_refundable_amount(order) == 0):
        changes |= {"payment_status": "refunded", "status": "cancelled" if order.status == "cancelled" else "refunded"}
    elif order.payment_status == "paid" and order.refunded:
        changes["payment_status"] = "partially_refunded"
    return order.model_copy(update=changes)


def _apply_refund_amount(order: Order, action: ActionRecord) -> Order:
    if action.amount is None or any(refund.idempotency_key == action.idempotency_key for refund in order.refunds):
        return order
    refund = Refund(amount=action.amount, created_at=action.decided_at, idempotency_key=action.idempotency_key)
    if order.refunded is None:
        return order.model_copy(update={"refunds": (*order.refunds, refund)})

    recorded_amount = order.refunded - sum((other.amount for other in order.refunds if not other.is_recorded), ZERO)
    if recorded_amount < action.refunded_before + action.amount:
        refunds = (*order.refunds, refund.model_copy(update={"is_recorded": False}))
        return order.model_copy(update={"refunded": order.refunded + action.amount, "refunds": refunds})
    # The record's sum includes this refund. It is listed unless the record itemizes it without our key.
    is_itemized = sum((other.amount for other in order.refunds), action.amount) > order.refunded
    return order if is_itemized else order.model_copy(update={"refunds": (*order.refunds, refund)})


def _apply_refunded_quantity(order: Order, item_index: int, actions: Sequence[ActionRecord]) -> Item:
    item = order.items[item_index]
    lines = [line for action in actions for line in action.lines if line.find_item_index(order) == item_index]
    quantity = sum(line.quantity for line in lines)
    return item.model_copy(update={"refunded_quantity": quantity}) if quantity > (item.refunded_quantity or 0) else item
