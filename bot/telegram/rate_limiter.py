"""Keeps requests within Telegram's rate limits. Sends, edits and topic changes all count, and so do album items."""

import asyncio
import time
from functools import lru_cache
from typing import TypeVar

from aiogram import Bot
from aiogram.methods import CopyMessages, TelegramMethod
from aiolimiter import AsyncLimiter

from bot.telegram import pacing
from bot.telegram.pacing import ChatPacer

T = TypeVar("T")

MAX_CALLS_PER_SECOND = 30
MAX_BURST_SIZE = 3  # small, because a crash repeats every message that was sent and not yet recorded
MAX_CACHED_PACERS = 2048


def _create_pacer(chat_id: int) -> ChatPacer:
    return ChatPacer(pacing.GROUP_LIMIT if chat_id < 0 else pacing.PRIVATE_LIMIT)


class RateLimiter:
    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        self._global_limiter = AsyncLimiter(MAX_BURST_SIZE, MAX_BURST_SIZE / MAX_CALLS_PER_SECOND)
        self._get_pacer = lru_cache(MAX_CACHED_PACERS)(_create_pacer)

    def get_delay(self, chat_id: int, call_count: int = 1) -> float:
        """Return the seconds until the limit of `chat_id` allows a request that counts as `call_count` calls."""
        return self._get_pacer(chat_id).get_delay(time.monotonic(), call_count)

    async def call_method(self, chat_id: int, method: TelegramMethod[T]) -> T:
        """Call `method` within the global limit, and count it against the limit of `chat_id`.

        The caller checks `get_delay` before a delivery's first call. Only a group's later calls wait here: in a private
        chat they are rare fallbacks, which fit in the margin and must not hold a worker.
        """
        call_count = len(method.message_ids) if isinstance(method, CopyMessages) else 1
        while chat_id < 0 and (delay := self.get_delay(chat_id, call_count)):  # noqa: ASYNC110
            await asyncio.sleep(delay)
        for _ in range(call_count):
            await self._global_limiter.acquire()
        self._get_pacer(chat_id).record_calls(time.monotonic(), call_count)
        return await self._bot(method)
