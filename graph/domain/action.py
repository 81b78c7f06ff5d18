"""An action on an order: its states, its record, and the one table of its state transitions."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Literal
from uuid import NAMESPACE_OID, uuid5

from graph.domain.order import ActionKind
from graph.domain.order_lines import OrderLine

ActionState = Literal[
    "offered",  # shown to the customer, who has not confirmed it
    "proposed",  # on a card, waiting for an operator's decision
    "awaiting_parcel",  # an operator will decide when the returned goods arrive
    "approved",  # the order is being read again
    "paying",  # the call to the shop is in progress
    "unknown",  # the call ended without a clear answer
    "task",  # the order source cannot execute it, so an operator does that in the shop's system
    "taken_over",  # an operator handles the request without the approval button
    "done",
    "declined",
    "withdrawn",
]
ActionEvent = Literal[
    "customer_confirmed",
    "customer_dropped",
    "operator_accepted_withdrawal",  # the customer has taken a confirmed request back
    "parcel_requested",
    "operator_approved",
    "operator_declined",
    "operator_took_over",
    "operator_withdrew",
    "operator_retried",
    "operator_marked_done",
    "operator_marked_not_done",
    "precondition_failed",
    "became_impossible",
    "task_assigned",
    "payment_started",
    "shop_confirmed",
    "shop_refused",
    "outcome_unclear",
    "interrupted",  # its inbox entry was dead-lettered, or it was restored from a backup
]
# What the customer may have done to a request by writing after they confirmed it. "unreadable" is a message
# that may be a correction and has no text, such as a voice note without a transcript.
RequestChange = Literal["amended", "unreadable", "taken_back"]

ACTION_TRANSITIONS: dict[ActionEvent, dict[ActionState, ActionState]] = {
    "customer_confirmed": {"offered": "proposed"},
    "customer_dropped": {"offered": "withdrawn"},
    "operator_accepted_withdrawal": {
        "proposed": "withdrawn",
        "awaiting_parcel": "withdrawn",
        "taken_over": "withdrawn",
        "task": "withdrawn",
    },
    "parcel_requested": {"proposed": "awaiting_parcel"},
    "operator_approved": {"proposed": "approved", "awaiting_parcel": "approved"},
    "operator_declined": {"proposed": "declined", "awaiting_parcel": "declined", "taken_over": "declined"},
    "operator_took_over": {"proposed": "taken_over", "awaiting_parcel": "taken_over"},
    "operator_withdrew": {"proposed": "withdrawn", "awaiting_parcel": "withdrawn", "taken_over": "withdrawn"},
    "operator_retried": {"unknown": "paying"},
    "operator_marked_done": {"task": "done", "unknown": "done", "taken_over": "done"},
    "operator_marked_not_done": {"task": "proposed", "unknown": "proposed"},
    "precondition_failed": {"approved": "proposed"},
    "became_impossible": {
        "proposed": "withdrawn",
        "awaiting_parcel": "withdrawn",
        "taken_over": "withdrawn",
        "approved": "withdrawn",
    },
    "task_assigned": {"approved": "task", "paying": "task"},
    "payment_started": {"approved": "paying"},
    "shop_confirmed": {"paying": "done"},
    "shop_refused": {"paying": "proposed"},
    "outcome_unclear": {"paying": "unknown"},
    "interrupted": {"approved": "proposed", "paying": "unknown"},
}

# An operator can still approve or decline the action, or change its amount.
UNDECIDED_ACTION_STATES: tuple[ActionState, ...] = ("proposed", "awaiting_parcel")
# Approved and not settled. The ticket cannot be closed.
IN_PROGRESS_ACTION_STATES: tuple[ActionState, ...] = ("approved", "paying", "unknown", "task")
# The customer is waiting for the desk.
OPEN_ACTION_STATES: tuple[ActionState, ...] = ("proposed", *IN_PROGRESS_ACTION_STATES)
# Confirmed, and its card can still execute it.
ACTIVE_ACTION_STATES: tuple[ActionState, ...] = ("awaiting_parcel", *OPEN_ACTION_STATES)
# Confirmed, and the customer has not been told the outcome.
UNSETTLED_ACTION_STATES: tuple[ActionState, ...] = ("taken_over", *ACTIVE_ACTION_STATES)
# The order has been changed, or may have been.
POSSIBLY_EXECUTED_ACTION_STATES: tuple[ActionState, ...] = ("paying", "unknown", "task", "done")


@dataclass(frozen=True)
class ActionRecord:
    """What an action of this bot did to an order, or may have done."""

    kind: ActionKind
    state: ActionState
    idempotency_key: str
    lines: tuple[OrderLine, ...] = ()
    amount: Decimal | None = None
    new_address: str | None = None
    decided_at: datetime | None = None
    # The order as it was when the action was executed. These tell whether a later record shows the action.
    refunded_before: Decimal = Decimal(0)
    status_before: str | None = None
    address_before: str | None = None


def is_transition_allowed(state: ActionState, event: ActionEvent) -> bool:
    return state in ACTION_TRANSITIONS[event]


def get_next_action_state(state: ActionState, event: ActionEvent) -> ActionState:
    """Return the state after `event`. Raise ValueError if `event` does not apply to `state`."""
    if not is_transition_allowed(state, event):
        raise ValueError(f"Invalid action transition: event={event!r} does not apply to state={state!r}.")
    return ACTION_TRANSITIONS[event][state]


def derive_refund_key(action_key: str, amount: Decimal) -> str:
    """Return the idempotency key for refunding `amount`. Each amount has its own, as a shop replays its response."""
    return uuid5(NAMESPACE_OID, f"{action_key} {amount:.3f}").hex
