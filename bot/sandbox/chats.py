"""The chats, topics, messages and files of the fake Telegram."""

import time
from dataclasses import dataclass, field
from itertools import count

from bot.sandbox.errors import BadRequestError
from bot.sandbox.json_types import JsonObject

CAPTIONED_KINDS = {"photo", "animation", "document", "video", "audio", "voice"}
SERVICE_KIND_PREFIXES = ("forum_topic_", "migrate_", "pinned_message", "new_chat_members")
ADMIN_RIGHTS = frozenset({"can_manage_chat", "can_delete_messages", "can_pin_messages", "can_manage_topics"})
ALL_RIGHTS = ADMIN_RIGHTS | {"can_manage_video_chats", "can_restrict_members", "can_promote_members", "can_change_info"}
ALL_RIGHTS |= {"can_invite_users", "can_post_stories", "can_edit_stories", "can_delete_stories"}
ALL_RIGHTS |= {"can_send_welcome_messages"}


@dataclass(frozen=True)
class File:
    id: str
    name: str
    data: bytes = field(repr=False)


@dataclass
class Topic:
    id: int
    name: str
    is_closed: bool = False


@dataclass(eq=False, repr=False)
class Message:
    chat: "Chat"
    id: int
    sender: JsonObject
    content: JsonObject  # The fields that copyMessage copies. The first key is the message kind.
    thread_id: int | None = None
    reply_to: "Message | None" = None
    markup: JsonObject | None = None
    file: File | None = None
    extra: JsonObject = field(default_factory=dict)  # The fields that it omits, such as forward_origin.
    date: int = field(default_factory=lambda: int(time.time()))
    edit_date: int | None = None
    edit_count: int = 0
    reaction: str | None = None  # The bot's.

    @property
    def kind(self) -> str:
        return next(iter(self.content))

    @property
    def text(self) -> str:
        """The text or the caption."""
        return str(self.content.get("text") or self.content.get("caption") or "")

    @property
    def entities(self) -> list[JsonObject]:
        return self.content.get("entities") or self.content.get("caption_entities") or []

    @property
    def buttons(self) -> list[JsonObject]:
        return [button for row in (self.markup or {}).get("inline_keyboard", ()) for button in row]

    @property
    def media_group_id(self) -> str | None:
        return self.extra.get("media_group_id")

    @property
    def is_service(self) -> bool:
        return self.kind.startswith(SERVICE_KIND_PREFIXES)

    @property
    def is_from_bot(self) -> bool:
        return self.sender["is_bot"] and "sender_chat" not in self.extra

    def apply_edit(self, content: JsonObject, markup: JsonObject | None) -> None:
        self.content = content
        self.markup = markup
        self.edit_date = int(time.time())
        self.edit_count += 1

    def to_json(self, *, is_nested: bool = False) -> JsonObject:
        """Return the Bot API's Message object. With `is_nested`, omit its `reply_to_message`."""
        fields = {"message_id": self.id, "date": self.date, "chat": self.chat.to_json(), "from": self.sender}
        fields |= self.content | self.extra
        if self.thread_id:
            fields |= {"message_thread_id": self.thread_id, "is_topic_message": True}
        elif self.reply_to and self.chat.type == "supergroup" and not self.chat.is_forum:
            fields["message_thread_id"] = self.reply_to.id
        # Telegram reports a topic message that is not a reply as a reply to the topic's first message.
        replied_message = self.reply_to or self.chat.messages.get(self.thread_id or 0)
        if replied_message and replied_message is not self and not is_nested:
            fields["reply_to_message"] = replied_message.to_json(is_nested=True)
        optional_fields = {"reply_markup": self.markup, "edit_date": self.edit_date}
        return fields | {name: value for name, value in optional_fields.items() if value}

    def __repr__(self) -> str:
        topic = f" in topic {self.thread_id}" if self.thread_id else ""
        buttons = "".join(f" [{button['text']}]" for button in self.buttons)
        return f"<{self.kind} {self.id} from {self.sender['first_name']}{topic}: {self.text!r}{buttons}>"


@dataclass(eq=False, repr=False)
class Chat:
    id: int
    type: str  # private, group or supergroup
    title: str
    is_forum: bool = False
    username: str | None = None  # A group with a username is public.
    full_info: JsonObject = field(default_factory=dict)  # Fields that only getChat returns, such as `community`.
    members: dict[int, str] = field(default_factory=dict)  # Status by user id, including the bot's.
    bot_rights: frozenset[str] = ADMIN_RIGHTS  # These apply only while the bot is an administrator.
    forbidden_kinds: set[str] = field(default_factory=set)  # Message kinds that the bot may not send.
    migrated_to_chat_id: int | None = None
    messages: dict[int, Message] = field(default_factory=dict)
    topics: dict[int, Topic] = field(default_factory=dict)
    reply_keyboard: list[JsonObject] = field(default_factory=list)
    typing_until: float = 0
    message_id_counter: "count[int]" = field(default_factory=lambda: count(2))  # 1 is a forum's General topic.

    @property
    def is_private(self) -> bool:
        return self.type == "private"

    @property
    def bot_messages(self) -> list[Message]:
        """The bot's messages in their current state, excluding service messages."""
        return [message for message in self.messages.values() if message.is_from_bot and not message.is_service]

    def get_message(self, message_id: int | None, operation: str) -> Message:
        """Return the message with `message_id`, or raise an error that names `operation`, such as "edit"."""
        if message_id not in self.messages:
            raise BadRequestError(f"message to {operation} not found")
        return self.messages[message_id]

    def delete_topic(self, thread_id: int) -> None:
        """Delete the topic `thread_id` and its messages. Telegram sends no update for this."""
        del self.topics[thread_id]
        self.messages = {message.id: message for message in self.messages.values() if message.thread_id != thread_id}

    def to_json(self) -> JsonObject:
        fields = {"id": self.id, "type": self.type, "first_name" if self.is_private else "title": self.title}
        return fields | {name: value for name in ("is_forum", "username") if (value := getattr(self, name))}

    def __repr__(self) -> str:
        return f"<{self.type} {self.id} {self.title!r}>"
