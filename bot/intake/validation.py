"""Reduces a raw update to the fields that the bot uses, and only then validates it with aiogram.

aiogram rejects a whole update for one unknown node, and takes exponential time on a rich message's nested styles.
The reduced update has a fixed depth, and holds only fields whose type was checked here.
"""

from collections.abc import Mapping
from typing import Any

from aiogram.enums import ContentType, MessageEntityType
from aiogram.types import Message, Update
from pydantic import ValidationError

from bot.core.logs import logger
from bot.intake.rich_text import flatten_rich_message, sanitize_text
from bot.telegram.media import MEDIA_KINDS, MediaFile

Json = dict[str, Any]

UPDATE_TYPES = ["message", "edited_message", "callback_query", "my_chat_member"]
# What a user can send. Telegram sets both keys for an animation (document), a live photo (photo) and a venue
# (location), so the specific kind comes first.
USER_CONTENT_KINDS = (
    *("text", "animation", "audio", "document", "live_photo", "paid_media", "photo", "sticker", "story", "video"),
    *("video_note", "voice", "checklist", "contact", "dice", "poll", "venue", "location", "rich_message"),
)
_CONTENT_KINDS = (*USER_CONTENT_KINDS, *(content_type.value for content_type in ContentType))
_ENTITY_TYPES = frozenset(entity_type.value for entity_type in MessageEntityType)

_USER_FIELDS = {"id": int, "first_name": str, "last_name": str, "username": str, "language_code": str}
_CHAT_FIELDS = {"id": int, "type": str, "title": str, "username": str}
_ENTITY_FIELDS = {
    "type": str,
    "offset": int,
    "length": int,
    "url": str,
    "language": str,
    "unix_time": int,
    "date_time_format": str,
}
_FILE_FIELDS = {"file_id": str, "file_unique_id": str}
_ORIGIN_AUTHOR_KEYS = ("sender_user", "sender_chat", "chat")
_MESSAGE_FIELDS = {
    "message_id": int,
    "message_thread_id": int,
    "is_topic_message": bool,
    "is_automatic_forward": bool,
    "author_signature": str,
    "media_group_id": str,
    "migrate_to_chat_id": int,
    "migrate_from_chat_id": int,
}
# aiogram requires these fields, and the bot reads none of them.
_UNUSED_DATE = {"date": 1}
_UNUSED_MEMBER = {"status": "left", "user": {"id": 0, "is_bot": True, "first_name": ""}}


def parse_update(raw_update: Json) -> Update | None:
    """Return the reduced form of `raw_update`, or None if it lacks a field that identifies its chat or message."""
    reduced_update: Json = {"update_id": 0}
    for update_type in ("message", "edited_message"):
        if raw_message := _get_object(raw_update, update_type):
            reduced_update[update_type] = _reduce_message(raw_message)
    if raw_query := _get_object(raw_update, "callback_query"):
        reduced_update["callback_query"] = _reduce_callback_query(raw_query)
    if raw_change := _get_object(raw_update, "my_chat_member"):
        members = dict.fromkeys(("old_chat_member", "new_chat_member"), _UNUSED_MEMBER)
        reduced_update["my_chat_member"] = _reduce_source(raw_change) | members
    try:
        return Update.model_validate(reduced_update)
    except ValidationError as error:
        logger.warning("update lacks required fields", fields=sorted({str(item["loc"][-1]) for item in error.errors()}))
        return None


def get_content_kind(message: Message) -> str:
    """Return the aiogram content type of the message that `message` was reduced from, or "unknown"."""
    return str((message.model_extra or {})["content_kind"])


def get_forward_origin(message: Message) -> str | None:
    """Return the name of the original author of `message`, or None if it is not forwarded."""
    origin_name: str | None = (message.model_extra or {}).get("origin_name")
    return origin_name


def get_media_file(message: Message) -> MediaFile | None:
    media_file: MediaFile | None = (message.model_extra or {}).get("media_file")
    return media_file


def _reduce_message(raw_message: Json) -> Json:
    message = _reduce_header(raw_message) | _reduce_text(raw_message)
    if raw_reply := _get_object(raw_message, "reply_to_message"):
        reply = _reduce_header(raw_reply)
        if "message_id" in reply:
            message["reply_to_message"] = reply | _reduce_text(raw_reply) | {"chat": message.get("chat")}
    if "forward_origin" in raw_message:
        message["origin_name"] = _format_origin(_get_object(raw_message, "forward_origin"))
    if quote := _select_fields(_get_object(raw_message, "quote"), {"text": str}):
        message["quote"] = quote | {"position": 0}
    message["media_file"] = _reduce_media_file(raw_message)
    voice = _select_fields(_get_object(raw_message, "voice"), {"file_id": str, "duration": int})
    if len(voice) == 2:
        message["voice"] = voice | {"file_unique_id": ""}
    contact = _select_fields(_get_object(raw_message, "contact"), {"phone_number": str, "user_id": int})
    if "phone_number" in contact:
        message["contact"] = contact | {"first_name": ""}
    return message


def _format_origin(raw_origin: Json) -> str:
    """Return the name, username and signature that `raw_origin` has, whether it is a user, a group or a channel."""
    raw_author = next(filter(None, (_get_object(raw_origin, key) for key in _ORIGIN_AUTHOR_KEYS)), raw_origin)
    names = _select_fields(raw_author, dict.fromkeys(("first_name", "last_name", "title", "sender_user_name"), str))
    username = _select_fields(raw_author, {"username": str}).get("username")
    signature = _select_fields(raw_origin, {"author_signature": str}).get("author_signature")
    return " ".join(filter(None, [*names.values(), username and f"@{username}", signature and f"({signature})"]))


def _reduce_media_file(raw_message: Json) -> MediaFile | None:
    for kind in MEDIA_KINDS:
        raw_file = raw_message.get(kind)
        if isinstance(raw_file, list) and raw_file:
            raw_file = raw_file[-1]  # the largest size of a photo
        if isinstance(raw_file, dict) and len(file_ids := _select_fields(raw_file, _FILE_FIELDS)) == len(_FILE_FIELDS):
            return MediaFile(kind=kind, has_spoiler=raw_message.get("has_media_spoiler") is True, **file_ids)
    return None


def _reduce_header(raw_message: Json) -> Json:
    """Return the ids, chat, sender and content kind of `raw_message`, without its content."""
    header = _select_fields(raw_message, _MESSAGE_FIELDS) | _reduce_source(raw_message)
    header["content_kind"] = next((kind for kind in _CONTENT_KINDS if kind in raw_message), "unknown")
    if sender_chat := _reduce_chat(_get_object(raw_message, "sender_chat")):
        header["sender_chat"] = sender_chat
    return header


def _reduce_source(raw_object: Json) -> Json:
    user = _select_fields(_get_object(raw_object, "from"), _USER_FIELDS)
    sender = {"is_bot": False, "first_name": ""} | user if "id" in user else None
    return {"from": sender, "chat": _reduce_chat(_get_object(raw_object, "chat"))} | _UNUSED_DATE


def _reduce_chat(raw_chat: Json) -> Json | None:
    chat = _select_fields(raw_chat, _CHAT_FIELDS)
    return {"type": "private" if chat["id"] > 0 else "group"} | chat if "id" in chat else None


def _reduce_text(raw_message: Json) -> Json:
    """Return the text, caption or flattened rich message of `raw_message` as `text` and `entities`."""
    if raw_rich_message := _get_object(raw_message, "rich_message"):
        flat_message = flatten_rich_message(raw_rich_message)
        kind = "text" if flat_message.text.strip() and not flat_message.has_media else "rich_message"
        return {"text": flat_message.text, "entities": _reduce_entities(flat_message.entities), "content_kind": kind}
    texts = _select_fields(raw_message, {"text": str, "caption": str})
    entities = _reduce_entities(raw_message.get("entities") or raw_message.get("caption_entities"))
    return {"text": texts.get("text") or texts.get("caption"), "entities": entities}


def _reduce_entities(raw_entities: object) -> list[Json]:
    """Return the well-formed entities of a known type. Telegram would reject a message that had any other."""
    if not isinstance(raw_entities, list):
        return []
    entities = (_select_fields(entity, _ENTITY_FIELDS) for entity in raw_entities if isinstance(entity, dict))
    return [
        entity
        for entity in entities
        if entity.get("type") in _ENTITY_TYPES and entity.get("offset", -1) >= 0 and entity.get("length", 0) > 0
    ]


def _reduce_callback_query(raw_query: Json) -> Json:
    query = _select_fields(raw_query, {"id": str, "data": str})
    query |= {"from": _reduce_source(raw_query)["from"], "chat_instance": ""}
    if raw_message := _get_object(raw_query, "message"):
        query["message"] = _reduce_header(raw_message)
    return query


def _get_object(parent: Json, key: str) -> Json:
    child = parent.get(key)
    return child if isinstance(child, dict) else {}


def _select_fields(raw_object: Json, field_types: Mapping[str, type]) -> Json:
    """Return the fields of `raw_object` that have the type given in `field_types`."""
    fields = {name: value for name, value in raw_object.items() if type(value) is field_types.get(name)}
    return {name: sanitize_text(value) if isinstance(value, str) else value for name, value in fields.items()}
