"""Simulated Telegram users. Each action changes the fake Telegram immediately and reaches the bot as an update."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from bot.sandbox import validation
from bot.sandbox.chats import ADMIN_RIGHTS, Chat, Message
from bot.sandbox.json_types import JsonObject
from bot.sandbox.management_methods import set_topic_closed
from bot.sandbox.telegram import BOT_ID, ButtonPress, FakeTelegram

ANONYMOUS_ADMIN_PROFILE = {"id": 1087968824, "is_bot": True, "first_name": "Group", "username": "GroupAnonymousBot"}
SUPERGROUP_ID_BASE = -1_002_000_000_000


@dataclass(frozen=True)
class SimulatedUser:
    """A user bound to the chat in which they act. The `options` of the sending methods go to `post_message`."""

    telegram: FakeTelegram
    profile: JsonObject  # The Bot API's User object.
    chat: Chat
    phone: str | None = None
    is_anonymous: bool = False

    @property
    def id(self) -> int:
        return int(self.profile["id"])

    @property
    def in_private_chat(self) -> Self:
        """The same user, bound to their private chat with the bot."""
        return replace(self, chat=self.telegram.chats[self.id], is_anonymous=False)

    def join_group(self, group: Chat, status: str = "member", *, is_anonymous: bool = False) -> Self:
        """Add the user to `group` with `status`, and return the user bound to it."""
        group.members[self.id] = status
        return replace(self, chat=group, is_anonymous=is_anonymous)

    def post_message(
        self, content: JsonObject, *, thread_id: int | None = None, reply_to: Message | None = None, **fields: Any
    ) -> Message:
        """Send raw `content`. `fields` are other attributes of the `Message`; `reply_to` overrides `thread_id`."""
        chat = self.telegram.chats[self.chat.migrated_to_chat_id or self.chat.id]
        if chat.is_private:
            chat.members.setdefault(BOT_ID, "member")
        sender = self.profile
        if self.is_anonymous:
            sender = ANONYMOUS_ADMIN_PROFILE
            fields["extra"] = fields.get("extra", {}) | {"sender_chat": chat.to_json()}
        if reply_to:
            thread_id = reply_to.thread_id
        return self.telegram.add_message(chat, sender, content, thread_id=thread_id, reply_to=reply_to, **fields)

    def send_text(self, text: str, *, entities: Sequence[JsonObject] = (), **options: Any) -> Message:
        return self.post_message(_build_text_fields("text", text, entities), **options)

    def send_reply(self, message: Message, text: str) -> Message:
        return self.send_text(text, reply_to=message)

    def send_media(
        self, kind: str, data: bytes = b"sample", *, caption: str = "", name: str = "file", **options: Any
    ) -> Message:
        """Send `data` as `kind`: photo, video, document, audio, voice, video_note, animation or sticker.

        The option `fields` overrides fields of the media object, such as `duration`.
        """
        content, file = self.telegram.store_file(kind, name, data, **options.pop("fields", {}))
        return self.post_message(content | _build_text_fields("caption", caption), file=file, **options)

    def send_album(self, photos: Sequence[bytes], *, caption: str = "", **options: Any) -> list[Message]:
        extra = {"media_group_id": str(next(self.telegram.id_counter))}
        return [
            self.send_media("photo", data, caption="" if index else caption, extra=extra, **options)
            for index, data in enumerate(photos)
        ]

    def share_contact(self, phone: str | None = None, *, is_own: bool = True, **options: Any) -> Message:
        """Send a contact with `phone`, by default the user's. Only with `is_own` does it carry their user id."""
        contact: JsonObject = {
            "phone_number": (phone or self.phone or "").lstrip("+"),
            "first_name": self.profile["first_name"],
        }
        if is_own:
            contact["user_id"] = self.id
        return self.post_message({"contact": contact}, **options)

    def edit_message(self, message: Message, text: str, *, entities: Sequence[JsonObject] = ()) -> None:
        """Replace the text or the caption of `message` with `text`."""
        field = "text" if message.kind == "text" else "caption"
        content = {
            name: value
            for name, value in message.content.items()
            if name not in (field, validation.ENTITY_FIELDS[field])
        }
        message.apply_edit(content | _build_text_fields(field, text, entities), None)
        self.telegram.publish_message("edited_message", message)

    def replace_media(self, message: Message, data: bytes) -> None:
        """Replace the file of `message` with `data`, and keep its caption."""
        content, message.file = self.telegram.store_file(message.kind, "file", data)
        message.apply_edit(message.content | content, None)
        self.telegram.publish_message("edited_message", message)

    def send_button_press(self, message: Message, label: str = "", *, data: str | None = None) -> ButtonPress:
        """Press the first button of `message` that contains `label`, or send arbitrary `data`, as any client can."""
        if data is None:
            data = _get_callback_data(message, label)
        press = ButtonPress(str(next(self.telegram.id_counter)))
        self.telegram.button_presses[press.id] = press
        query = {"id": press.id, "from": self.profile, "chat_instance": str(message.chat.id), "data": data}
        self.telegram.updates.add_update("callback_query", query | {"message": message.to_json()})
        return press

    def delete_message(self, message: Message) -> None:
        del message.chat.messages[message.id]

    def set_bot_status(self, status: str, rights: frozenset[str] = ADMIN_RIGHTS) -> None:
        """Set the bot's `status` to "administrator", "member" or "kicked", which in a private chat blocks it."""
        self.telegram.set_bot_status(self.chat, status, self.profile, rights)

    def close_topic(self, thread_id: int) -> None:
        set_topic_closed(self.telegram, self.chat, self.profile, self.chat.topics[thread_id], is_closed=True)

    def migrate_group(self, *, is_forum: bool = True) -> Chat:
        """Upgrade the group and return the supergroup, which has a new id and none of the messages."""
        supergroup = create_group(self.telegram, self.chat.title, "forum" if is_forum else "supergroup")
        supergroup.members = dict(self.chat.members)
        self.telegram.add_message(self.chat, self.profile, {"migrate_to_chat_id": supergroup.id})
        self.chat.migrated_to_chat_id = supergroup.id
        self.telegram.add_message(supergroup, self.profile, {"migrate_from_chat_id": self.chat.id})
        return supergroup


def create_user(telegram: FakeTelegram, name: str, *, phone: str | None = None, **fields: Any) -> SimulatedUser:
    """Register a user bound to their private chat with the bot. `fields` extend or override their profile."""
    profile = {"id": next(telegram.id_counter), "is_bot": False, "first_name": name, **fields}
    user_id = profile["id"]
    telegram.users[user_id] = profile
    chat = telegram.chats.setdefault(user_id, Chat(user_id, "private", name))
    return SimulatedUser(telegram, profile, chat, phone)


def create_group(telegram: FakeTelegram, title: str, group_type: str = "forum") -> Chat:
    """Create a chat of `group_type` ("forum", "supergroup" or "group") with the bot as an administrator."""
    is_basic = group_type == "group"
    chat_id = (0 if is_basic else SUPERGROUP_ID_BASE) - next(telegram.id_counter)
    chat = Chat(chat_id, "group" if is_basic else "supergroup", title, is_forum=group_type == "forum")
    chat.members[BOT_ID] = "administrator"
    telegram.chats[chat_id] = chat
    return chat


def _get_callback_data(message: Message, label: str) -> str:
    for button in message.buttons:
        if "callback_data" in button and label.lower() in button["text"].lower():
            return str(button["callback_data"])
    raise LookupError(f"No callback button matches label={label!r} on {message}.")


def _build_text_fields(field: str, text: str, entities: Sequence[JsonObject] = ()) -> JsonObject:
    """Return `text` as the message field `field`, with a `bot_command` entity if it starts with a command."""
    command = re.match(r"/[A-Za-z0-9_@]+", text)
    command_entities = [{"type": "bot_command", "offset": 0, "length": command.end()}] if command else []
    return validation.parse_text({field: text, validation.ENTITY_FIELDS[field]: [*command_entities, *entities]}, field)
