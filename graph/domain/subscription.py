"""The rules of order notifications. A subscription stores the milestones that its customer has been told of."""

from collections.abc import Sequence
from datetime import datetime

from graph.domain.action import IN_PROGRESS_ACTION_STATES, ActionRecord
from graph.domain.durations import DAY
from graph.domain.order import DISPATCHED_ORDER_STATUSES, FINAL_ORDER_STATUSES, Order

MAX_SUBSCRIPTIONS = 10  # per customer
MAX_SUBSCRIPTION_AGE = 60 * DAY
DAYTIME_HOURS = range(8, 22)

# The kinds of this bot's actions that can lead to each final status.
_ACTION_KINDS_BY_STATUS = {"cancelled": ("cancel",), "refunded": ("cancel", "refund")}


def get_milestones(order: Order) -> frozenset[str]:
    """Return what has happened to `order` that is worth a notification. The values are stored.

    Known milestones only accumulate, so a status that reverts and returns is reported once.
    """
    milestones = set()
    if order.status in DISPATCHED_ORDER_STATUSES or order.is_completed:
        milestones.add("shipped")
    if order.status and order.status in FINAL_ORDER_STATUSES:
        milestones.add(order.status)
    if order.tracking_number:
        milestones.add(f"tracking:{''.join(order.tracking_number.split()).upper()}")
    return frozenset(milestones)


def is_status_from_completed_action(order: Order, actions: Sequence[ActionRecord]) -> bool:
    """Return True if one of `actions` explains the status of `order`, and has been reported to the customer."""
    kinds = _ACTION_KINDS_BY_STATUS.get(order.status or "", ())
    return any(action.kind in kinds and action.state == "done" for action in actions)


def is_status_from_running_action(order: Order, actions: Sequence[ActionRecord]) -> bool:
    """Return True if one of `actions` explains the status of `order`, and will be reported once it is completed."""
    kinds = _ACTION_KINDS_BY_STATUS.get(order.status or "", ())
    return any(action.kind in kinds and action.state in IN_PROGRESS_ACTION_STATES for action in actions)


def is_night(local_time: datetime) -> bool:
    return local_time.hour not in DAYTIME_HOURS
