"""The Bot API methods that manage the bot, its updates, chats and topics."""

import re
from functools import partial

from yarl import URL

from bot.sandbox import validation
from bot.sandbox.chats import Chat, Topic
from bot.sandbox.errors import BadRequestError
from bot.sandbox.json_types import JsonObject
from bot.sandbox.telegram import BOT_PROFILE, FakeTelegram, MenuKey
from bot.sandbox.updates import Webhook

MAX_TOPIC_NAME_LENGTH = 128
TOPIC_ICON_COLOR = 0x6FB9F0
GIFT_TYPES = ("unlimited_gifts", "limited_gifts", "unique_gifts", "premium_subscription", "gifts_from_channels")


def get_me(telegram: FakeTelegram, params: JsonObject) -> JsonObject:
    return BOT_PROFILE | {"can_join_groups": True, "can_read_all_group_messages": False}


async def get_updates(telegram: FakeTelegram, params: JsonObject) -> list[JsonObject]:
    updates = telegram.updates
    updates.allowed_types = params.get("allowed_updates", updates.allowed_types)
    return await updates.poll_updates(params.get("offset", 0), params.get("limit", 100), params.get("timeout", 0))


async def set_webhook(telegram: FakeTelegram, params: JsonObject) -> bool:
    updates, url, secret = telegram.updates, params.get("url"), params.get("secret_token")
    if url and URL(url).host not in ("127.0.0.1", "localhost"):
        raise BadRequestError(f"bad webhook: the sandbox delivers to loopback only, not to host {URL(url).host!r}")
    if secret and not re.fullmatch(r"[A-Za-z0-9_-]{1,256}", secret):
        raise BadRequestError("secret token contains unallowed characters")
    updates.allowed_types = params.get("allowed_updates", updates.allowed_types)
    if params.get("drop_pending_updates"):
        updates.pending.clear()
    await updates.set_webhook(Webhook(url, secret) if url else None)
    return True


def get_webhook_info(telegram: FakeTelegram, params: JsonObject) -> JsonObject:
    updates, webhook = telegram.updates, telegram.updates.webhook
    info = {"url": "", "has_custom_certificate": False, "pending_update_count": len(updates.pending)}
    return info | {"url": webhook.url, **webhook.last_error} if webhook else info


def set_my_commands(telegram: FakeTelegram, params: JsonObject) -> bool:
    scope, commands = params.get("scope", {"type": "default"}), params.get("commands", [])
    validation.validate_commands(commands)
    if "chat_id" in scope:
        telegram.get_accessible_chat(scope["chat_id"])
    menu_key = MenuKey(scope["type"], scope.get("chat_id"), scope.get("user_id"), params.get("language_code"))
    telegram.command_menus[menu_key] = commands
    return True


def get_file(telegram: FakeTelegram, params: JsonObject) -> JsonObject:
    if (file := telegram.files.get(params.get("file_id", ""))) is None:
        raise BadRequestError("invalid file_id")
    if len(file.data) > validation.MAX_DOWNLOAD_BYTES:
        raise BadRequestError("file is too big")
    return {"file_id": file.id, "file_unique_id": file.id, "file_size": len(file.data), "file_path": file.id}


def get_chat(telegram: FakeTelegram, params: JsonObject) -> JsonObject:
    required_fields = {
        "accent_color_id": 0,
        "max_reaction_count": 11,
        "accepted_gift_types": dict.fromkeys(GIFT_TYPES, False),
    }
    chat = telegram.get_accessible_chat(params.get("chat_id"))
    return chat.to_json() | required_fields | chat.full_info


def get_chat_member(telegram: FakeTelegram, params: JsonObject) -> JsonObject:
    chat = telegram.get_accessible_chat(params.get("chat_id"))
    if params.get("user_id") not in telegram.users:
        raise BadRequestError("member not found")
    return telegram.get_chat_member(chat, params["user_id"])


def get_chat_administrators(telegram: FakeTelegram, params: JsonObject) -> list[JsonObject]:
    chat = telegram.get_accessible_chat(params.get("chat_id"))
    if chat.is_private:
        raise BadRequestError("there are no administrators in the private chat")
    admin_ids = [user_id for user_id, status in chat.members.items() if status in ("creator", "administrator")]
    return [telegram.get_chat_member(chat, user_id) for user_id in admin_ids]


def create_forum_topic(telegram: FakeTelegram, params: JsonObject) -> JsonObject:
    chat = _get_forum(telegram, params)
    if not telegram.has_bot_right(chat, "can_manage_topics"):
        raise BadRequestError("not enough rights to create a topic")
    if not (name := _parse_topic_name(params)):
        raise BadRequestError("name must be non-empty")
    telegram.consume_rate_limit(chat)
    return {
        "message_thread_id": create_topic(telegram, chat, BOT_PROFILE, name).id,
        "name": name,
        "icon_color": TOPIC_ICON_COLOR,
    }


def edit_forum_topic(telegram: FakeTelegram, params: JsonObject) -> bool:
    chat, topic = _get_topic(telegram, params)
    if _parse_topic_name(params) in ("", topic.name):
        raise BadRequestError("TOPIC_NOT_MODIFIED")
    telegram.consume_rate_limit(chat)
    topic.name = _parse_topic_name(params)
    telegram.add_message(chat, BOT_PROFILE, {"forum_topic_edited": {"name": topic.name}}, thread_id=topic.id)
    return True


def set_forum_topic_closed(is_closed: bool, telegram: FakeTelegram, params: JsonObject) -> bool:
    chat, topic = _get_topic(telegram, params)
    if topic.is_closed == is_closed:
        raise BadRequestError("TOPIC_NOT_MODIFIED")
    telegram.consume_rate_limit(chat)
    set_topic_closed(telegram, chat, BOT_PROFILE, topic, is_closed=is_closed)
    return True


def delete_forum_topic(telegram: FakeTelegram, params: JsonObject) -> bool:
    chat, topic = _get_topic(telegram, params)
    if not telegram.has_bot_right(chat, "can_delete_messages"):
        raise BadRequestError("not enough rights to delete a topic")
    chat.delete_topic(topic.id)
    return True


def create_topic(telegram: FakeTelegram, chat: Chat, actor: JsonObject, name: str) -> Topic:
    service_message = telegram.add_message(
        chat, actor, {"forum_topic_created": {"name": name, "icon_color": TOPIC_ICON_COLOR}}
    )
    chat.topics[service_message.id] = Topic(service_message.id, name)
    return chat.topics[service_message.id]


def set_topic_closed(telegram: FakeTelegram, chat: Chat, actor: JsonObject, topic: Topic, *, is_closed: bool) -> None:
    topic.is_closed = is_closed
    telegram.add_message(
        chat, actor, {"forum_topic_closed" if is_closed else "forum_topic_reopened": {}}, thread_id=topic.id
    )


def _parse_topic_name(params: JsonObject) -> str:
    return " ".join(params.get("name", "").split())[:MAX_TOPIC_NAME_LENGTH]


def _get_forum(telegram: FakeTelegram, params: JsonObject) -> Chat:
    chat = telegram.get_accessible_chat(params.get("chat_id"))
    if not chat.is_forum:
        raise BadRequestError("the chat is not a forum")
    return chat


def _get_topic(telegram: FakeTelegram, params: JsonObject) -> tuple[Chat, Topic]:
    chat = _get_forum(telegram, params)
    if (topic := chat.topics.get(params.get("message_thread_id", 0))) is None:
        raise BadRequestError("TOPIC_ID_INVALID")
    return chat, topic


METHODS = {
    "getMe": get_me,
    "getUpdates": get_updates,
    "setWebhook": set_webhook,
    "deleteWebhook": set_webhook,  # Equivalent to setWebhook without a URL.
    "getWebhookInfo": get_webhook_info,
    "setMyCommands": set_my_commands,
    "getFile": get_file,
    "getChat": get_chat,
    "getChatMember": get_chat_member,
    "getChatAdministrators": get_chat_administrators,
    "createForumTopic": create_forum_topic,
    "editForumTopic": edit_forum_topic,
    "closeForumTopic": partial(set_forum_topic_closed, True),
    "reopenForumTopic": partial(set_forum_topic_closed, False),
    "deleteForumTopic": delete_forum_topic,
}
