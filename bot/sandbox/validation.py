"""Validates request parameters as the Bot API does, with the same error descriptions."""

import re
import struct

from bot.sandbox.errors import BadRequestError
from bot.sandbox.json_types import JsonObject

MAX_TEXT_LENGTHS = {"text": 4096, "caption": 1024}
MAX_ENTITY_COUNT = 100
MAX_BUTTON_COUNT = 100
MAX_COMMAND_COUNT = 100
MAX_PHOTO_BYTES = 10 << 20
MAX_DOWNLOAD_BYTES = 20 << 20
MAX_UPLOAD_BYTES = 50 << 20

ENTITY_FIELDS = {"text": "entities", "caption": "caption_entities"}
ENTITY_TYPES = {"mention", "hashtag", "cashtag", "bot_command", "url", "email", "phone_number", "bold", "italic"}
ENTITY_TYPES |= {"underline", "strikethrough", "spoiler", "blockquote", "expandable_blockquote", "code", "pre"}
ENTITY_TYPES |= {"text_link", "text_mention", "custom_emoji", "date_time"}
BUTTON_ACTIONS = {"callback_data", "url", "copy_text", "web_app", "switch_inline_query_current_chat", "disabled"}
URL_PATTERN = re.compile(r"(https?|tg)://\S+")


def parse_text(params: JsonObject, field: str) -> JsonObject:
    """Validate `field` ("text" or "caption") of `params`, and return it with its entities as message fields."""
    text = params.get(field, "")
    entities = params.get(ENTITY_FIELDS[field]) or []
    if params.get("parse_mode"):
        raise BadRequestError(f"parse_mode={params['parse_mode']!r} is not supported by the sandbox; send entities")
    if not text.strip():
        if field == "text":
            raise BadRequestError("text must be non-empty" if text else "message text is empty")
        return {}
    if len(text) > MAX_TEXT_LENGTHS[field]:
        raise BadRequestError("message is too long" if field == "text" else "message caption is too long")
    utf16_text = text.encode("utf-16-le")
    for entity in entities:
        _validate_entity(entity, utf16_text)
    entities = [entity for entity in entities if entity["length"]][:MAX_ENTITY_COUNT]
    return {field: text, ENTITY_FIELDS[field]: entities} if entities else {field: text}


def _validate_entity(entity: JsonObject, utf16_text: bytes) -> None:
    if entity.get("type") not in ENTITY_TYPES:
        raise BadRequestError("can't parse MessageEntity: Unsupported type specified")
    offset = entity["offset"]
    start, end = offset * 2, (offset + entity["length"]) * 2
    if not 0 <= start <= end <= len(utf16_text):
        raise BadRequestError(f"entity beginning at UTF-16 offset {offset} ends after the end of the text")
    try:
        utf16_text[start:end].decode("utf-16-le")
    except UnicodeDecodeError:
        raise BadRequestError(f"entity at UTF-16 offset {offset} is in the middle of a UTF-16 symbol") from None
    if entity["type"] == "text_link" and not URL_PATTERN.fullmatch(entity.get("url", "")):
        raise BadRequestError(f"entity URL '{entity.get('url', '')}' is invalid: Wrong HTTP URL")


def parse_reply_markup(params: JsonObject, *, is_private: bool) -> JsonObject | None:
    """Validate the `reply_markup` of `params`. Return it if it is an inline keyboard: a message stores no other."""
    markup = params.get("reply_markup") or {}
    reply_buttons = [button for row in markup.get("keyboard", ()) for button in row if isinstance(button, dict)]
    if not is_private and any(button.get("request_contact") for button in reply_buttons):
        raise BadRequestError("phone number can be requested in private chats only")
    inline_buttons = [button for row in markup.get("inline_keyboard", ()) for button in row]
    if len(inline_buttons) > MAX_BUTTON_COUNT:
        raise BadRequestError("reply markup is too long")
    for button in inline_buttons:
        _validate_inline_button(button)
    return markup if inline_buttons else None


def _validate_inline_button(button: JsonObject) -> None:
    if not button.get("text") or not BUTTON_ACTIONS & button.keys():
        raise BadRequestError("can't parse inline keyboard button: Text buttons are unallowed in the inline keyboard")
    if "callback_data" in button and not 1 <= len(button["callback_data"].encode()) <= 64:
        raise BadRequestError("BUTTON_DATA_INVALID")
    if "url" in button and not URL_PATTERN.fullmatch(button["url"]):
        raise BadRequestError(f"inline keyboard button URL '{button['url']}' is invalid: Wrong HTTP URL")
    if button.get("style", "primary") not in ("primary", "success", "danger"):
        raise BadRequestError("can't parse inline keyboard button: invalid button style specified")


def validate_upload(kind: str, data: bytes) -> None:
    """Reject empty `data` and, if `kind` is "photo", data that Telegram would not accept as a photo."""
    if not data:
        raise BadRequestError("file must be non-empty")
    if kind != "photo":
        return
    if len(data) > MAX_PHOTO_BYTES:
        raise BadRequestError(
            f"file of size {len(data)} bytes is too big for a photo; the maximum size is {MAX_PHOTO_BYTES} bytes"
        )
    if data.startswith(b"\x89PNG") and len(data) >= 24:
        short_side, long_side = sorted(struct.unpack(">II", data[16:24]))
        if short_side + long_side > 10_000 or long_side > 20 * short_side:
            raise BadRequestError("PHOTO_INVALID_DIMENSIONS")
    elif not data.startswith((b"\xff\xd8", b"GIF8", b"RIFF")):
        raise BadRequestError("IMAGE_PROCESS_FAILED")


def validate_commands(commands: list[JsonObject]) -> None:
    if len(commands) > MAX_COMMAND_COUNT:
        raise BadRequestError("BOT_COMMANDS_TOO_MUCH")
    for command in commands:
        if not re.fullmatch(r"[a-z0-9_]{1,32}", command["command"]):
            raise BadRequestError("BOT_COMMAND_INVALID")
        if not 1 <= len(command["description"]) <= 256:
            raise BadRequestError("BOT_COMMAND_DESCRIPTION_INVALID")
