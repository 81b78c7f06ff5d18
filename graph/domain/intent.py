"""The intents that triage assigns to a customer request."""

from typing import Literal, get_args

Intent = Literal[
    "order_status",
    "order_problem",
    "refund",
    "cancel",
    "change_order",
    "question",
    "human",
    "complaint",
    "smalltalk",
    "other",
    "refund_status",
]
INTENTS: tuple[Intent, ...] = get_args(Intent)

# An operator approves each of these. No setting, mode or rule automates them.
ACTION_INTENTS: frozenset[Intent] = frozenset({"refund", "cancel", "change_order"})
# These are answered from the record.
STATUS_INTENTS: frozenset[Intent] = frozenset({"order_status", "refund_status"})
# These cannot be answered without an order.
ORDER_INTENTS: frozenset[Intent] = ACTION_INTENTS | STATUS_INTENTS | {"order_problem"}

# What kind of change or problem a request is about, or what a status request asks of notifications.
RequestDetail = Literal["none", "address", "exchange", "late", "lost", "damaged", "subscribe", "unsubscribe"]
SUBSCRIPTION_DETAILS: tuple[RequestDetail, ...] = ("subscribe", "unsubscribe")
LOSS_DETAILS: tuple[RequestDetail, ...] = ("lost", "damaged")
DETAILS_BY_INTENT: dict[Intent, tuple[RequestDetail, ...]] = {
    "order_status": SUBSCRIPTION_DETAILS,
    "change_order": ("address", "exchange"),
    "order_problem": ("late", *LOSS_DETAILS),
    "refund": LOSS_DETAILS,
}
