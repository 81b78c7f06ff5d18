"""Bot API methods whose responses are parsed only as far as the bot needs.

aiogram builds a parser for each response type on first use, and the one for `Message` takes a third of a second.
A `Message` can also contain a rich message, which aiogram validates in exponential time.
"""

from typing import Any

from aiogram import methods
from aiogram.methods import TelegramMethod
from aiogram.types import MessageId
from pydantic import BaseModel

from bot.telegram.media import MediaKind


class SendMessage(methods.SendMessage):
    __returning__ = MessageId  # type: ignore[assignment]


class SendPhoto(methods.SendPhoto):
    __returning__ = MessageId  # type: ignore[assignment]


class SendDocument(methods.SendDocument):
    __returning__ = MessageId  # type: ignore[assignment]


class SendAnimation(methods.SendAnimation):
    __returning__ = MessageId  # type: ignore[assignment]


class SendAudio(methods.SendAudio):
    __returning__ = MessageId  # type: ignore[assignment]


class SendVideo(methods.SendVideo):
    __returning__ = MessageId  # type: ignore[assignment]


class SendVoice(methods.SendVoice):
    __returning__ = MessageId  # type: ignore[assignment]


# Each method takes its file in the parameter that is named like the kind.
SEND_METHODS_BY_KIND: dict[MediaKind, type[TelegramMethod[Any]]] = {
    "animation": SendAnimation,
    "audio": SendAudio,
    "document": SendDocument,
    "photo": SendPhoto,
    "video": SendVideo,
    "voice": SendVoice,
}


class EditMessageMedia(methods.EditMessageMedia):
    __returning__ = MessageId  # type: ignore[assignment]


class EditMessageText(methods.EditMessageText):
    __returning__ = MessageId  # type: ignore[assignment]


class EditMessageCaption(methods.EditMessageCaption):
    __returning__ = MessageId  # type: ignore[assignment]


class EditMessageReplyMarkup(methods.EditMessageReplyMarkup):
    __returning__ = MessageId  # type: ignore[assignment]


class GetRawUpdates(TelegramMethod[list[dict[str, Any]]]):
    """`getUpdates` without validation. aiogram rejects a whole batch for one invalid update, on every retry."""

    __returning__ = list[dict[str, Any]]
    __api_method__ = "getUpdates"

    offset: int | None
    timeout: int
    allowed_updates: list[str]


class ChatInfo(BaseModel):
    """The fields of `ChatFullInfo` that the bot uses. The pinned message is not among them."""

    type: str
    title: str = ""
    is_forum: bool = False
    username: str | None = None
    active_usernames: list[str] = []
    linked_chat_id: int | None = None
    community: Any = None

    @property
    def is_public(self) -> bool:
        """Whether strangers can join: by a public link, from a linked channel or from a community."""
        return bool(self.username or self.active_usernames or self.linked_chat_id or self.community)


class GetChatInfo(TelegramMethod[ChatInfo]):
    __returning__ = ChatInfo
    __api_method__ = "getChat"

    chat_id: int
