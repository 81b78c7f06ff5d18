"""The state of the fake Telegram: one bot with its chats, files and updates."""

import asyncio
import math
import time
from collections import defaultdict, deque
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

from bot.sandbox.chats import ALL_RIGHTS, Chat, File, Message
from bot.sandbox.errors import ApiError, BadRequestError, TooManyRequestsError
from bot.sandbox.json_types import JsonObject
from bot.sandbox.updates import UpdateQueue

BOT_ID = 7000000001
BOT_PROFILE: JsonObject = {
    "id": BOT_ID,
    "is_bot": True,
    "first_name": "Shop Support",
    "username": "sandbox_support_bot",
}
TOKEN = f"{BOT_ID}:sandbox-token-that-opens-nothing-real"
# Each limit is a message count and a window in seconds.
GROUP_RATE_LIMIT = (20, 60)
PRIVATE_RATE_LIMIT = (20, 15)
OVERALL_RATE_LIMIT = (60, 1)
MEDIA_FIELDS: dict[str, JsonObject] = {
    "photo": {"width": 800, "height": 600},
    "video": {"width": 800, "height": 600, "duration": 3},
    "animation": {"width": 800, "height": 600, "duration": 3},
    "audio": {"duration": 3},
    "voice": {"duration": 3, "mime_type": "audio/ogg"},
    "video_note": {"length": 240, "duration": 3},
    "sticker": {"type": "regular", "width": 512, "height": 512, "is_animated": False, "is_video": False},
}


class MenuKey(NamedTuple):
    """The scope and the language of a command menu."""

    scope_type: str
    chat_id: int | None = None
    user_id: int | None = None
    language: str | None = None


@dataclass
class ButtonPress:
    """A callback query and the bot's answer to it."""

    id: str
    is_answered: bool = False
    toast: str = ""
    is_alert: bool = False


class FakeTelegram:
    def __init__(self) -> None:
        self.token = TOKEN
        self.has_flood_limits = False
        self.users: dict[int, JsonObject] = {BOT_ID: BOT_PROFILE}
        self.chats: dict[int, Chat] = {}
        self.files: dict[str, File] = {}
        self.button_presses: dict[str, ButtonPress] = {}
        self.command_menus: dict[MenuKey, list[JsonObject]] = {}
        self.updates = UpdateQueue(self.notify_change)
        self.change_event = asyncio.Event()  # Set at the next state change, and then replaced.
        self.id_counter = count(5001)
        self._send_times: defaultdict[int, deque[float]] = defaultdict(deque)

    def notify_change(self) -> None:
        self.change_event.set()
        self.change_event = asyncio.Event()

    def revoke_token(self) -> None:
        self.token += "-new"
        self.updates.end_poll(ApiError(401, "Unauthorized"))

    def get_accessible_chat(self, chat_id: int | None) -> Chat:
        """Return the chat `chat_id`, or raise the Bot API's error if the bot has no access to it."""
        if chat_id is None:
            raise BadRequestError("chat_id is empty")
        if (chat := self.chats.get(chat_id)) is None:
            raise BadRequestError("chat not found")
        if chat.migrated_to_chat_id:
            raise BadRequestError(
                "group chat was upgraded to a supergroup chat", migrate_to_chat_id=chat.migrated_to_chat_id
            )
        if not chat.is_private and (status := chat.members.get(BOT_ID, "left")) in ("kicked", "left"):
            reason = "was kicked from" if status == "kicked" else "is not a member of"
            raise ApiError(403, f"Forbidden: bot {reason} the {chat.type} chat")
        return chat

    def has_bot_right(self, chat: Chat, right: str) -> bool:
        return chat.members.get(BOT_ID) == "administrator" and right in chat.bot_rights

    def consume_rate_limit(self, chat: Chat, message_count: int = 1) -> None:
        """Count `message_count` messages against the flood limits of `chat` and of the bot. Raise 429 if exceeded."""
        if not self.has_flood_limits:
            return
        now = time.monotonic()
        limits = {chat.id: PRIVATE_RATE_LIMIT if chat.is_private else GROUP_RATE_LIMIT, 0: OVERALL_RATE_LIMIT}
        for key, (max_count, window) in limits.items():
            send_times = self._send_times[key]
            while send_times and send_times[0] <= now - window:
                send_times.popleft()
            if send_times and len(send_times) + message_count > max_count:
                raise TooManyRequestsError(math.ceil(send_times[0] + window - now))
        for key in limits:
            self._send_times[key].extend([now] * message_count)

    def store_file(self, kind: str, name: str, data: bytes, **fields: Any) -> tuple[JsonObject, File]:
        """Store `data` as a file. Return the content of a message of `kind` that carries it, and the file."""
        file = File(f"file{next(self.id_counter)}", name, data)
        self.files[file.id] = file
        file_fields = {"file_id": file.id, "file_unique_id": file.id, "file_size": len(data)}
        file_fields |= MEDIA_FIELDS.get(kind, {"file_name": name}) | fields
        return {kind: [file_fields] if kind == "photo" else file_fields}, file

    def add_message(self, chat: Chat, sender: JsonObject, content: JsonObject, **fields: Any) -> Message:
        message = Message(chat, next(chat.message_id_counter), sender, content, **fields)
        if message.kind == "forum_topic_created":
            message.thread_id = message.id
        chat.messages[message.id] = message
        self.publish_message("message", message)
        return message

    def publish_message(self, update_type: str, message: Message) -> None:
        """Send `message` to the bot as an update of `update_type`, if the bot can see it."""
        if _is_visible_to_bot(message):
            self.updates.add_update(update_type, message.to_json())
        self.notify_change()

    def get_chat_member(self, chat: Chat, user_id: int) -> JsonObject:
        status = chat.members.get(user_id, "left")
        member: JsonObject = {"status": status, "user": self.users[user_id]}
        if status == "administrator":
            granted_rights = chat.bot_rights if user_id == BOT_ID else ALL_RIGHTS
            member |= {right: right in granted_rights for right in ALL_RIGHTS} | {"can_be_edited": False}
        if status in ("administrator", "creator"):
            member["is_anonymous"] = False
        return member | {"until_date": 0} if status == "kicked" else member

    def set_bot_status(self, chat: Chat, status: str, actor: JsonObject, rights: frozenset[str] | None = None) -> None:
        old_member = self.get_chat_member(chat, BOT_ID)
        chat.members[BOT_ID] = status
        if rights is not None:
            chat.bot_rights = rights
        change = {"old_chat_member": old_member, "new_chat_member": self.get_chat_member(chat, BOT_ID)}
        self.updates.add_update(
            "my_chat_member", {"chat": chat.to_json(), "from": actor, "date": int(time.time()), **change}
        )
        self.notify_change()


def _is_visible_to_bot(message: Message) -> bool:
    status = message.chat.members.get(BOT_ID)
    if status not in ("member", "administrator"):
        return False
    if message.is_from_bot:
        return message.is_service  # Telegram sends the bot its own service messages.
    if status == "administrator" or message.chat.is_private or message.is_service:
        return True
    # In privacy mode the bot receives only commands and replies to its own messages.
    replied_message = message.reply_to or message.chat.messages.get(message.thread_id or 0)
    return message.text.startswith("/") or bool(replied_message and replied_message.is_from_bot)
