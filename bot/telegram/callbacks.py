"""The callback data of each family of buttons.

Buttons stay in chats across upgrades, so every family packs to `d:<action>:<partition id>:<integer>:<integer>`, and an
action string never changes. A client can send any callback data, so a handler checks that each id belongs to the
partition.
"""

from typing import Annotated, Final, Literal, get_args

from aiogram.filters.callback_data import CallbackData
from pydantic import Field

PREFIX = "d"
Integer = Annotated[int, Field(ge=0, lt=2**63)]  # what a database column can hold

CONFIRM_OWNERSHIP: Final = "vouch"  # the action string of the buttons that are already in chats

CardAction = Literal[
    "approve",
    "retry",
    "amount",
    "same_amount",
    "decline",
    "withdraw",
    "await_parcel",
    "no_refund",
    "take_over",
    "done",
    "undo",
    "vouch",  # CONFIRM_OWNERSHIP
    "redraft",
    "take",
    "close",
]
OfferAction = Literal["confirm", "replace", "pick", "drop"]
LessonAction = Literal["lesson_open", "lesson_edit", "lesson_accept", "lesson_reject", "lesson_remove"]


class Callback(CallbackData, prefix=PREFIX):
    action: str
    partition_id: Integer  # the customer's id, or 0 for the desk's own partition


class CardCallback(Callback, prefix=PREFIX):
    action: CardAction
    card_id: Integer = 0
    revision: Integer = 0  # of the card when the button was rendered


class DraftCallback(Callback, prefix=PREFIX):
    action: Literal["send"] = "send"
    card_id: Integer = 0
    turn_id: Integer = 0  # identifies the draft that the operator saw


class FeedbackCallback(Callback, prefix=PREFIX):
    action: Literal["helped", "person", "rate"]
    ticket_id: Integer = 0
    rating: Integer = 0


class OrderChoiceCallback(Callback, prefix=PREFIX):
    action: Literal["choose"] = "choose"
    turn_id: Integer = 0
    order_index: Integer = 0  # into the turn's orders, because an order number may not fit in callback data


class SubscribeCallback(Callback, prefix=PREFIX):
    action: Literal["subscribe"] = "subscribe"
    turn_id: Integer = 0
    order_index: Integer = 0  # into the turn's orders


class UnsubscribeCallback(Callback, prefix=PREFIX):
    action: Literal["unsubscribe"] = "unsubscribe"
    number_hash: Integer = 0  # not a subscription's id, so that the button also stops a renewed subscription
    padding: Integer = 0


class OfferCallback(Callback, prefix=PREFIX):
    action: OfferAction
    action_id: Integer = 0
    revision: Integer = 0  # of the offer when the button was rendered


class OfferItemCallback(Callback, prefix=PREFIX):
    action: Literal["item"] = "item"
    action_id: Integer = 0
    item_index: Integer = 0


class ErasureCallback(Callback, prefix=PREFIX):
    action: Literal["forget_me", "keep_me", "forget_them"]
    first_padding: Integer = 0
    second_padding: Integer = 0


class AuditCallback(Callback, prefix=PREFIX):
    action: Literal["why", "audit"]
    turn_id: Integer = 0
    edit_in_place: Integer = 0


class StatsCallback(Callback, prefix=PREFIX):
    action: Literal["stats"] = "stats"
    padding: Integer = 0
    day_count: Integer = 0


class ModeCallback(Callback, prefix=PREFIX):
    action: Literal["mode", "mode_pause"]
    intent_index: Integer = 0
    is_enabled: Integer = 0


class CorrectionCallback(Callback, prefix=PREFIX):
    action: Literal["correct"] = "correct"
    recall_id: Integer = 0
    passage_version: Integer = 0  # of the new text that the admin saw, or 0 to send only a warning


class LessonPageCallback(Callback, prefix=PREFIX):
    action: Literal["lesson_page"] = "lesson_page"
    padding: Integer = 0
    page: Integer = 0


class LessonCallback(Callback, prefix=PREFIX):
    action: LessonAction
    lesson_id: Integer = 0
    revision: Integer = 0


CALLBACK_CLASSES: dict[str, type[Callback]] = {
    action: callback_class
    for callback_class in Callback.__subclasses__()
    for action in get_args(callback_class.model_fields["action"].annotation)
}


def unpack_callback(data: str) -> Callback | None:
    """Return `data` as an instance of its family's class, or None if it is malformed or its action is unknown."""
    action = data.removeprefix(f"{PREFIX}:").partition(":")[0]
    try:
        return CALLBACK_CLASSES[action].unpack(data)
    except (KeyError, TypeError, ValueError):
        return None
