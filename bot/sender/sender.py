"""Drains the outbox. Each chat has its own queue, so a backlog in the desk delays no customer."""

import asyncio
import time
from functools import partial

from aiogram.exceptions import TelegramAPIError, TelegramRetryAfter

from bot.core.dependencies import Dependencies
from bot.core.logs import logger
from bot.core.outgoing import TopicRename
from bot.core.scheduling import SkipCounts, get_skip_counts_after_failure
from bot.core.task_pool import KeyedTaskPool
from bot.core.unit_of_work import UnitOfWork, run_unit_of_work
from bot.sender.batch import select_next_batch
from bot.sender.delivery import Delivery, RetryState
from bot.sender.recovery import defer_failing_file, handle_undeliverable, recover_desk, report_incomplete_album
from bot.sender.topics import ensure_topic
from bot.telegram.client import API_ERRORS, PERMANENT_ERRORS
from storage.db.database import StorageError
from storage.repositories import outbox, runtime_state, topics
from storage.repositories.outbox import DESK_CHAT_ALIAS

MAX_CONCURRENT_CHATS = 16  # with the desk's task, also the maximum number of messages that one crash can repeat
MAX_RETRY_DELAY = 10
RESELECTION_INTERVAL = 0.1  # a batch that must wait is selected again, in case a more urgent one was queued
STORAGE_RETRY_DELAY = 1
MAX_FAILURES_BEFORE_DEFERRAL = 4

RetryKey = tuple[int | None, float, str | None]  # identifies an entry even after it is requeued with a new id


class Sender:
    """Chats take turns: a task sends one batch, and a chat that must wait gives its task up."""

    def __init__(self, dependencies: Dependencies) -> None:
        self._dependencies = dependencies
        self._rate_limiter = dependencies.rate_limiter
        self._skip_counts: SkipCounts = {}
        self._retry_states: dict[int, dict[RetryKey, RetryState]] = {}  # by chat id
        self.pool = KeyedTaskPool(self._serve_chat, MAX_CONCURRENT_CHATS, reserved_key=DESK_CHAT_ALIAS)

    async def _serve_chat(self, chat_id: int, wakeup_event: asyncio.Event) -> float | None:
        """Deliver one batch for `chat_id`. Return the delay before its next turn, or None if its queue is empty."""
        dependencies = self._dependencies
        # Wait before selecting, so that what is queued during the wait can be merged or can go first.
        if delay := self._rate_limiter.get_delay(dependencies.desk.chat_id if chat_id == DESK_CHAT_ALIAS else chat_id):
            return delay
        batch = await run_unit_of_work(
            dependencies, partial(select_next_batch, chat_id=chat_id, skip_counts=self._skip_counts)
        )
        if batch is None or self.pool.is_closing:
            self._retry_states.pop(chat_id, None)
            return None
        if delay := max(batch.ready_at - time.time(), self._rate_limiter.get_delay(batch.chat_id, batch.call_count)):
            return min(delay, RESELECTION_INTERVAL)

        entry, retry_states = batch.first_entry, self._retry_states.setdefault(chat_id, {})
        retry_key = (entry.customer_id, entry.created_at, entry.batch_key)
        retry_state = retry_states.setdefault(retry_key, RetryState())
        delivery = Delivery(batch, retry_state, self._rate_limiter, dependencies.desk_translator)
        try:
            is_settled = await self._attempt_delivery(delivery)
        except TelegramRetryAfter as error:
            return error.retry_after
        if not is_settled:
            return await self._postpone_delivery(delivery)
        del retry_states[retry_key]
        if batch.is_for_desk:
            self._skip_counts = batch.skip_counts
        wakeup_event.clear()
        if await self._commit_delivery(delivery):
            return 0
        del self._retry_states[chat_id]
        return None

    async def _attempt_delivery(self, delivery: Delivery) -> bool:
        """Return True if the batch was sent or permanently rejected, and False if it must be retried."""
        dependencies, batch = self._dependencies, delivery.batch
        try:
            await ensure_topic(dependencies, self._rate_limiter, batch)
            await delivery.send_batch()
        except TelegramRetryAfter:
            raise
        except PERMANENT_ERRORS as error:
            if batch.is_for_desk and await recover_desk(dependencies, self._rate_limiter, batch, error):
                return False
            logger.warning("Telegram rejected a message", chat_id=batch.chat_id, cause=error.message)
            await run_unit_of_work(dependencies, partial(handle_undeliverable, batch=batch, error=error))
        except API_ERRORS as error:
            logger.warning("message delivery failed and will be retried", error=type(error).__name__)
            has_failed_repeatedly = delivery.retry_state.failure_count >= MAX_FAILURES_BEFORE_DEFERRAL
            if batch.is_for_desk and has_failed_repeatedly and isinstance(error, TelegramAPIError):
                await defer_failing_file(dependencies, batch, delivery.retry_state, error)
            return False
        return True

    async def _postpone_delivery(self, delivery: Delivery) -> float:
        """Count a failed attempt, let the desk's other customers go first, and return the delay before the next."""
        batch, retry_state = delivery.batch, delivery.retry_state
        delay = min(2.0 ** min(retry_state.failure_count, 10) / 10, MAX_RETRY_DELAY)
        retry_state.failure_count += 1
        if batch.is_for_desk:
            self._skip_counts = get_skip_counts_after_failure(batch.skip_counts)
            await self._dependencies.database.run_write(
                partial(outbox.postpone_customer, customer_id=batch.first_entry.customer_id)
            )
        return delay

    async def _commit_delivery(self, delivery: Delivery) -> bool:
        """Record `delivery`, and return True if its chat has more entries.

        Storage errors are retried indefinitely, because an unrecorded delivery would be sent again.
        """

        def record_delivery(unit_of_work: UnitOfWork) -> bool:
            _record_delivery(unit_of_work, delivery)
            return outbox.find_next_entry(unit_of_work.transaction, delivery.batch.first_entry.chat_id) is not None

        while True:
            try:
                return await run_unit_of_work(self._dependencies, record_delivery)
            except StorageError as error:
                logger.error("outbox cannot be updated", cause=str(error))
                await asyncio.sleep(STORAGE_RETRY_DELAY)


def _record_delivery(unit_of_work: UnitOfWork, delivery: Delivery) -> None:
    """Delete the outbox entries of `delivery` and store its results."""
    transaction, batch = unit_of_work.transaction, delivery.batch
    outbox.delete_entries(transaction, batch.entries)
    topics.add_links(transaction, delivery.message_links)
    if (
        batch.topic
        and isinstance(batch.message, TopicRename)
        and (stored_topic := topics.find_topic(transaction, batch.topic.desk_id, batch.topic.thread_id))
    ):
        stored_topic.name = batch.topic.name
    if batch.is_for_desk:
        runtime_state.set_desk_unreachable(transaction, is_unreachable=False)
    if delivery.skipped_item_count:
        report_incomplete_album(unit_of_work, batch)
