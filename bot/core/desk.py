"""The desk, which is the operators' group: its current chat id, its members and its visibility."""

from dataclasses import dataclass

from aiogram import Bot
from aiogram.types import ChatMemberRestricted

from bot.telegram.methods import ChatInfo, GetChatInfo
from storage.db.database import Transaction
from storage.repositories import runtime_state


@dataclass
class Desk:
    bot: Bot
    configured_id: int  # OPERATOR_CHAT_ID
    chat_id: int  # differs from `configured_id` after Telegram migrates a basic group to a supergroup
    is_forum: bool = True  # assumed until `fetch_chat` or a failed topic creation shows otherwise

    def load_chat_id(self, transaction: Transaction) -> int:
        """Refresh `chat_id` from the database, where any instance may have recorded a migration, and return it."""
        self.chat_id = runtime_state.get_migrated_desk_id(transaction, self.configured_id) or self.configured_id
        return self.chat_id

    async def fetch_chat(self) -> ChatInfo:
        """Return the group's current details from Telegram, and refresh `is_forum`."""
        chat = await self.bot(GetChatInfo(chat_id=self.chat_id))
        self.is_forum = chat.is_forum
        return chat

    async def has_member(self, user_id: int) -> bool:
        member = await self.bot.get_chat_member(self.chat_id, user_id)
        if isinstance(member, ChatMemberRestricted):
            return member.is_member
        return member.status not in ("left", "kicked")

    @property
    def has_message_urls(self) -> bool:
        """False in a basic group."""
        digits = str(self.chat_id)
        return digits.startswith("-100") and len(digits) > 12

    def get_message_url(self, message_id: int) -> str | None:
        """Return a link to `message_id`, or None in a basic group, whose messages have no URL."""
        return f"https://t.me/c/{str(self.chat_id)[4:]}/{message_id}" if self.has_message_urls else None
