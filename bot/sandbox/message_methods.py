"""The Bot API methods that send and change messages."""

import time
from functools import partial
from typing import Any

from bot.sandbox import validation
from bot.sandbox.chats import CAPTIONED_KINDS, Chat, File, Message
from bot.sandbox.errors import ApiError, BadRequestError
from bot.sandbox.json_types import JsonObject
from bot.sandbox.telegram import BOT_ID, BOT_PROFILE, FakeTelegram

NOT_MODIFIED_DESCRIPTION = (
    "message is not modified: specified new message content and reply markup are exactly the same as a current "
    "content and reply markup of the message"
)
KIND_PLURALS = {"text": "text messages", "voice": "voice notes", "video_note": "video notes"}
TYPING_TIMEOUT = 5
DELETION_TIMEOUT = 48 * 3600  # An older message cannot be deleted.


def send_message(telegram: FakeTelegram, params: JsonObject) -> JsonObject:
    return _send_content(telegram, params, validation.parse_text(params, "text")).to_json()


def send_file(kind: str, telegram: FakeTelegram, params: JsonObject) -> JsonObject:
    """Send the parameter `kind`, which is an upload, an attach:// reference to one, or a file id."""
    upload = params.get(kind, "")
    if isinstance(upload, str):
        upload = params.get(upload.removeprefix("attach://")) or telegram.files.get(upload)
    if not isinstance(upload, File):
        raise BadRequestError("wrong file identifier/HTTP URL specified")
    validation.validate_upload(kind, upload.data)
    content, file = telegram.store_file(kind, upload.name, upload.data)
    return _send_content(telegram, params, content | validation.parse_text(params, "caption"), file).to_json()


def copy_message(telegram: FakeTelegram, params: JsonObject) -> JsonObject:
    source = telegram.get_accessible_chat(params.get("from_chat_id")).get_message(params.get("message_id"), "copy")
    if not _can_copy(source):
        raise BadRequestError("the message can't be copied")
    content = source.content
    if "caption" in params and source.kind in CAPTIONED_KINDS:
        content = _replace_caption(source, params)
    return {"message_id": _send_content(telegram, params, content, source.file).id}


def copy_messages(telegram: FakeTelegram, params: JsonObject) -> list[JsonObject]:
    source_chat, message_ids = telegram.get_accessible_chat(params.get("from_chat_id")), params.get("message_ids", [])
    if len(message_ids) > 100:
        raise BadRequestError("too many message identifiers specified")
    if message_ids != sorted(set(message_ids)):
        raise BadRequestError("message identifiers must be in a strictly increasing order")
    sources = [
        source for message_id in message_ids if (source := source_chat.messages.get(message_id)) and _can_copy(source)
    ]
    if not sources:
        raise BadRequestError("there are no messages to forward")
    chat, placement = _resolve_destination(telegram, params, {source.kind for source in sources})
    telegram.consume_rate_limit(chat, len(sources))
    new_group_ids = {source.media_group_id: next(telegram.id_counter) for source in sources if source.media_group_id}
    copies = []
    for source in sources:
        extra = {"media_group_id": str(new_group_ids[source.media_group_id])} if source.media_group_id else {}
        copies.append(
            telegram.add_message(chat, BOT_PROFILE, source.content, file=source.file, extra=extra, **placement)
        )
    return [{"message_id": copy.id} for copy in copies]


def edit_message(field: str, telegram: FakeTelegram, params: JsonObject) -> JsonObject:
    """Edit `field` of a message: "text", "caption", "media" or "markup". Every edit replaces the keyboard."""
    chat = _get_writable_chat(telegram, params)
    message = chat.get_message(params.get("message_id"), "edit")
    if not message.is_from_bot or message.is_service:
        raise BadRequestError("message can't be edited")
    content = message.content
    if field == "text":
        if message.kind != "text":
            raise BadRequestError("there is no text in the message to edit")
        content = validation.parse_text(params, "text")
    elif field == "caption":
        if message.kind not in CAPTIONED_KINDS:
            raise BadRequestError("there is no caption in the message to edit")
        content = _replace_caption(message, params)
    elif field == "media":
        media = params.get("media") or {}
        if (file := telegram.files.get(media.get("media", ""))) is None:
            raise BadRequestError("wrong file identifier/HTTP URL specified")
        content, message.file = telegram.store_file(media["type"], file.name, file.data)
        content |= validation.parse_text(media, "caption")
    markup = validation.parse_reply_markup(params, is_private=chat.is_private)
    if (content, markup) == (message.content, message.markup):
        raise BadRequestError(NOT_MODIFIED_DESCRIPTION)
    telegram.consume_rate_limit(chat)
    message.apply_edit(content, markup)
    return message.to_json()


def delete_message(telegram: FakeTelegram, params: JsonObject) -> bool:
    chat = telegram.get_accessible_chat(params.get("chat_id"))
    _delete_messages(telegram, chat, [chat.get_message(params.get("message_id"), "delete")])
    return True


def delete_messages(telegram: FakeTelegram, params: JsonObject) -> bool:
    """Delete all of the messages that still exist, or none if one of them may not be deleted."""
    chat, message_ids = telegram.get_accessible_chat(params.get("chat_id")), set(params.get("message_ids", []))
    _delete_messages(telegram, chat, [chat.messages[message_id] for message_id in message_ids & chat.messages.keys()])
    return True


def set_message_reaction(telegram: FakeTelegram, params: JsonObject) -> bool:
    chat = _get_writable_chat(telegram, params)
    message = chat.get_message(params.get("message_id"), "react")
    if "reaction" in chat.forbidden_kinds:
        raise BadRequestError("REACTION_INVALID")
    telegram.consume_rate_limit(chat)
    message.reaction = next((reaction["emoji"] for reaction in params.get("reaction", ())), None)
    return True


def send_chat_action(telegram: FakeTelegram, params: JsonObject) -> bool:
    _get_writable_chat(telegram, params).typing_until = time.time() + TYPING_TIMEOUT
    return True


def answer_callback_query(telegram: FakeTelegram, params: JsonObject) -> bool:
    press = telegram.button_presses.get(params.get("callback_query_id", ""))
    if press is None or press.is_answered:
        raise BadRequestError("query is too old and response timeout expired or query ID is invalid")
    if len(params.get("text", "")) > 200:
        raise BadRequestError("MESSAGE_TOO_LONG")
    press.is_answered = True
    press.toast = params.get("text", "")
    press.is_alert = bool(params.get("show_alert"))
    return True


def _delete_messages(telegram: FakeTelegram, chat: Chat, messages: list[Message]) -> None:
    for message in messages:
        is_allowed = message.is_from_bot or chat.is_private or telegram.has_bot_right(chat, "can_delete_messages")
        if not is_allowed or message.id in chat.topics or time.time() - message.date > DELETION_TIMEOUT:
            raise BadRequestError("message can't be deleted")
    for message in messages:
        del chat.messages[message.id]


def _send_content(telegram: FakeTelegram, params: JsonObject, content: JsonObject, file: File | None = None) -> Message:
    chat, placement = _resolve_destination(telegram, params, {next(iter(content))})
    inline_keyboard = validation.parse_reply_markup(params, is_private=chat.is_private)
    telegram.consume_rate_limit(chat)
    markup = params.get("reply_markup") or {}
    if "keyboard" in markup or markup.get("remove_keyboard"):
        buttons = [button for row in markup.get("keyboard", ()) for button in row]
        chat.reply_keyboard = [button if isinstance(button, dict) else {"text": button} for button in buttons]
    chat.typing_until = 0
    return telegram.add_message(chat, BOT_PROFILE, content, file=file, markup=inline_keyboard, **placement)


def _get_writable_chat(telegram: FakeTelegram, params: JsonObject) -> Chat:
    chat = telegram.get_accessible_chat(params.get("chat_id"))
    if chat.is_private and chat.members.get(BOT_ID) != "member":
        reason = "was blocked by the user" if BOT_ID in chat.members else "can't initiate conversation with a user"
        raise ApiError(403, f"Forbidden: bot {reason}")
    return chat


def _resolve_destination(telegram: FakeTelegram, params: JsonObject, kinds: set[str]) -> tuple[Chat, dict[str, Any]]:
    """Check that the chat accepts messages of `kinds`. Return it with the new message's `thread_id` and `reply_to`."""
    chat = _get_writable_chat(telegram, params)
    for kind in kinds & chat.forbidden_kinds:
        if chat.is_private:
            raise BadRequestError("VOICE_MESSAGES_FORBIDDEN")
        raise BadRequestError(f"not enough rights to send {KIND_PLURALS.get(kind, kind + 's')} to the chat")
    thread_id = params.get("message_thread_id") if chat.is_forum or chat.is_private else None
    if thread_id and thread_id not in chat.topics:
        raise BadRequestError("message thread not found")
    reply_parameters = params.get("reply_parameters") or {}
    replied_message = chat.messages.get(reply_parameters.get("message_id", 0))
    if reply_parameters and not replied_message and not reply_parameters.get("allow_sending_without_reply"):
        raise BadRequestError("message to be replied not found")
    thread_id = thread_id or (replied_message and replied_message.thread_id)
    if thread_id and chat.topics[thread_id].is_closed:
        raise BadRequestError("TOPIC_CLOSED")
    return chat, {"thread_id": thread_id, "reply_to": replied_message}


def _replace_caption(message: Message, params: JsonObject) -> JsonObject:
    media_fields = {name: value for name, value in message.content.items() if not name.startswith("caption")}
    return media_fields | validation.parse_text(params, "caption")


def _can_copy(message: Message) -> bool:
    return not message.is_service and message.kind not in ("paid_media", "giveaway", "invoice")


METHODS = {
    "sendMessage": send_message,
    **{f"send{kind.title()}": partial(send_file, kind) for kind in CAPTIONED_KINDS},
    "copyMessage": copy_message,
    "copyMessages": copy_messages,
    "editMessageText": partial(edit_message, "text"),
    "editMessageCaption": partial(edit_message, "caption"),
    "editMessageReplyMarkup": partial(edit_message, "markup"),
    "editMessageMedia": partial(edit_message, "media"),
    "deleteMessage": delete_message,
    "deleteMessages": delete_messages,
    "setMessageReaction": set_message_reaction,
    "sendChatAction": send_chat_action,
    "answerCallbackQuery": answer_callback_query,
}
