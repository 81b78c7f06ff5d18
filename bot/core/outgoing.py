"""Schemas of outbox messages. They are stored as JSON, so changing a kind or a field name needs a migration."""

from typing import Annotated, Literal

from aiogram.types import InlineKeyboardMarkup, ReplyKeyboardMarkup, ReplyKeyboardRemove
from pydantic import BaseModel, Field, TypeAdapter

from bot.telegram.formatting import FormattedText
from bot.telegram.media import MediaFile
from storage.repositories.outbox import Priority

Markup = InlineKeyboardMarkup | ReplyKeyboardMarkup | ReplyKeyboardRemove | None

# Queued rows of one customer that share a batch key are delivered with one call.
TEXT_BATCH_KEY = "words"  # consecutive texts are merged
TITLE_BATCH_KEY = "title"  # only the latest rename is sent
REMINDER_BATCH_KEY = "reminder"  # only the latest digest is sent
CARD_BATCH_PREFIX = "card:"  # only the latest version of a card is sent
ALBUM_BATCH_PREFIX = "album:"  # the items of an album are copied together
MEDIA_BATCH_PREFIX = "media:"  # marks a customer's single attachment; the key is unique to it


class TextMessage(BaseModel):
    kind: Literal["text"] = "text"
    body: FormattedText
    markup: Markup = Field(default=None, union_mode="left_to_right")  # the first match is the only one
    source_message_ids: list[int] = []  # the customer's messages that this one relays
    is_exact_copy: bool = False  # relays exactly one message, neither merged nor split
    source_reply_to_message_id: int | None = None  # in the source chat; the sender maps it to the destination chat
    reply_to_message_id: int | None = None  # in the destination chat
    edit_message_id: int | None = None  # in the destination chat; edited instead of sending a new message
    thread_id: int | None = None  # ignored in the desk if the row's customer has a topic
    is_silent: bool = False  # sent without a notification
    is_internal: bool = False  # an operator's reply to this message is not relayed to the customer


class MessageCopy(BaseModel):
    kind: Literal["copy"] = "copy"
    from_chat_id: int
    source_message_ids: list[int]
    source_reply_to_message_id: int | None = None
    caption: FormattedText | None = None  # replaces the original caption
    file: MediaFile | None = None  # sent with `caption` in place of the source message, which only names it
    thread_id: int | None = None


class MessageEdit(BaseModel):
    """Applies an edit of a relayed message to its copy."""

    kind: Literal["edit"] = "edit"
    source_message_id: int
    body: FormattedText
    is_caption: bool
    file: MediaFile | None = None  # set if the edit replaced the file
    thread_id: int | None = None


class KeyboardRemoval(BaseModel):
    kind: Literal["keyboard_removal"] = "keyboard_removal"
    message_id: int


class Acknowledgement(BaseModel):
    """Reacts to a desk message. If the group allows no such reaction, replies with `fallback_text`."""

    kind: Literal["acknowledgement"] = "acknowledgement"
    message_id: int
    fallback_text: str


class FileUpload(BaseModel, ser_json_bytes="base64", val_json_bytes="base64"):
    kind: Literal["upload"] = "upload"
    file_name: str
    data: bytes
    is_photo: bool = False
    caption: str | None = None
    thread_id: int | None = None


class TopicRename(BaseModel):
    """Renames the customer's topic to the `topic_title` that the customer has at delivery time."""

    kind: Literal["topic_rename"] = "topic_rename"


OutgoingMessage = TextMessage | MessageCopy | MessageEdit | KeyboardRemoval | Acknowledgement | FileUpload | TopicRename
_ADAPTER: TypeAdapter[OutgoingMessage] = TypeAdapter(Annotated[OutgoingMessage, Field(discriminator="kind")])


def serialize_message(message: OutgoingMessage) -> str:
    return message.model_dump_json(exclude_none=True)


def deserialize_message(payload: str) -> OutgoingMessage:
    return _ADAPTER.validate_json(payload)


def is_relayed_message(message: OutgoingMessage, batch_key: str | None) -> bool:
    """Return True if `message` carries what a person wrote or sent in another chat."""
    return isinstance(message, MessageCopy | MessageEdit) or (
        isinstance(message, TextMessage) and (bool(message.source_message_ids) or batch_key == TEXT_BATCH_KEY)
    )


def get_priority(message: OutgoingMessage, batch_key: str | None) -> Priority:
    """Return the scheduling class that `message` has in the desk, unless it is queued as housekeeping."""
    if batch_key and batch_key.startswith(CARD_BATCH_PREFIX):
        return Priority.CARD
    return Priority.ATTACHMENT if isinstance(message, MessageCopy | FileUpload) else Priority.TEXT


def split_message(message: OutgoingMessage) -> list[OutgoingMessage]:
    """Split a text that is too long for Telegram into several messages, with the keyboard on the last."""
    if not isinstance(message, TextMessage) or len(bodies := message.body.split_text()) == 1:
        return [message]
    template = message.model_copy(update={"is_exact_copy": False, "edit_message_id": None})
    return [
        template.model_copy(update={"body": body, "markup": message.markup if position == len(bodies) else None})
        for position, body in enumerate(bodies, start=1)
    ]
