"""Handles Bot API errors during delivery: repairs the cause, sends a fallback message, or reports the failure."""

import time
from contextlib import suppress
from functools import partial

from aiogram.exceptions import TelegramAPIError, TelegramBadRequest, TelegramForbiddenError, TelegramMigrateToChat
from aiogram.methods import ReopenForumTopic

from bot.core.dependencies import Dependencies
from bot.core.events import DeliveryFailed
from bot.core.logs import logger
from bot.core.messaging import notify_admins_daily
from bot.core.outgoing import FileUpload, MessageCopy, MessageEdit, TextMessage
from bot.core.unit_of_work import UnitOfWork, run_unit_of_work
from bot.sender.batch import Batch
from bot.sender.delivery import RetryState
from bot.sender.topics import discard_topic
from bot.services.desk_status import record_desk_migration, report_desk_unreachable
from bot.telegram.client import API_ERRORS, is_error_matching
from bot.telegram.formatting import FormattedText
from bot.telegram.rate_limiter import RateLimiter
from storage.repositories import outbox
from storage.repositories.outbox import DESK_CHAT_ALIAS, Priority
from storage.schema import Topic

FILE_DELIVERY_TIMEOUT = 600  # a file that still fails this long after its first attempt is dropped


async def recover_desk(
    dependencies: Dependencies, rate_limiter: RateLimiter, batch: Batch, error: TelegramAPIError
) -> bool:
    """Handle an `error` that concerns the desk or the topic, and not the message.

    Return True if `error` is of that kind, in which case `batch` stays queued for a retry.
    """
    topic = batch.topic
    if isinstance(error, TelegramMigrateToChat):
        await run_unit_of_work(
            dependencies, lambda unit_of_work: record_desk_migration(unit_of_work, error.migrate_to_chat_id)
        )
        with suppress(*API_ERRORS):
            await dependencies.desk.fetch_chat()
    elif topic and is_error_matching(error, "thread not found", "topic_deleted", "topic_id_invalid"):
        await discard_topic(dependencies, topic)
    elif topic and is_error_matching(error, "topic_closed"):
        await _reopen_topic(dependencies, rate_limiter, topic)
    elif await _is_desk_unwritable(dependencies, batch, error):
        await run_unit_of_work(dependencies, lambda unit_of_work: report_desk_unreachable(unit_of_work, error.message))
    else:
        return False
    return True


async def defer_failing_file(
    dependencies: Dependencies, batch: Batch, retry_state: RetryState, error: TelegramAPIError
) -> None:
    """Requeue a file that keeps failing while Telegram is reachable, so that it does not block later texts."""
    if isinstance(batch.message, MessageCopy | FileUpload) and await _can_reach_desk(dependencies):
        is_expired = time.time() - retry_state.started_at >= FILE_DELIVERY_TIMEOUT
        await run_unit_of_work(dependencies, partial(_requeue_or_drop, batch=batch, error=error, is_expired=is_expired))


def handle_undeliverable(unit_of_work: UnitOfWork, batch: Batch, error: TelegramAPIError) -> None:
    """Queue a simpler version of a message that Telegram rejected with `error`, or report that it was lost."""
    message, entry, translator = batch.message, batch.first_entry, unit_of_work.desk_translator
    has_thread_id = isinstance(message, TextMessage | MessageCopy | MessageEdit | FileUpload) and message.thread_id
    if has_thread_id and not batch.topic and is_error_matching(error, "topic", "thread"):
        message_without_thread = message.model_copy(update={"thread_id": None, "reply_to_message_id": None})
        unit_of_work.enqueue_message(entry.chat_id, message_without_thread, customer_id=entry.customer_id)
    elif isinstance(message, TextMessage) and message.body.entities and isinstance(error, TelegramBadRequest):
        # Telegram may have rejected only an entity, and the text matters more than its formatting.
        plain_message = message.model_copy(update={"body": FormattedText(text=message.body.text)})
        unit_of_work.enqueue_message(
            entry.chat_id, plain_message, customer_id=entry.customer_id, batch_key=batch.card_key
        )
    elif batch.is_for_desk:
        if isinstance(message, MessageCopy):
            _notify_desk(unit_of_work, batch, translator("desk.not_copied", reason=error.message))
        elif unit_of_work.dependencies.settings.admin_ids:
            notify_admins_daily(unit_of_work, "refused", translator("alerts.refused", reason=error.message))
    elif entry.customer_id is not None and isinstance(message, TextMessage | MessageCopy | MessageEdit):
        is_bot_blocked = isinstance(error, TelegramForbiddenError)
        event = DeliveryFailed(
            reason=None if is_bot_blocked else error.message,
            operator_message_id=message.source_message_ids[0] if isinstance(message, MessageCopy) else None,
        )
        unit_of_work.enqueue_event(event, entry.customer_id)
    elif isinstance(message, TextMessage) and unit_of_work.claim_daily_run(f"admin:{batch.chat_id}"):
        # A bot cannot write to an admin who has never started it.
        _notify_desk(unit_of_work, batch, translator("alerts.admin_unreachable", admin=batch.chat_id))


def report_incomplete_album(unit_of_work: UnitOfWork, batch: Batch) -> None:
    _notify_desk(unit_of_work, batch, unit_of_work.desk_translator("desk.album_incomplete"))


async def _reopen_topic(dependencies: Dependencies, rate_limiter: RateLimiter, topic: Topic) -> None:
    method = ReopenForumTopic(chat_id=topic.desk_id, message_thread_id=topic.thread_id)
    try:
        await rate_limiter.call_method(topic.desk_id, method)
    except TelegramBadRequest:
        await discard_topic(dependencies, topic)
    except API_ERRORS as error:  # the next attempt to deliver the batch reopens it
        logger.warning("reopening a topic failed", error=type(error).__name__)


def _requeue_or_drop(unit_of_work: UnitOfWork, batch: Batch, error: TelegramAPIError, *, is_expired: bool) -> None:
    # `/ban` or `/forget` may have deleted entries during the attempt.
    entries = [entry for entry in batch.entries if outbox.find_entry(unit_of_work.transaction, entry.id)]
    outbox.delete_entries(unit_of_work.transaction, entries)
    if is_expired:
        handle_undeliverable(unit_of_work, batch, error)
        return
    for entry in entries:
        unit_of_work.enqueue_entry(entry, Priority.ATTACHMENT)


def _notify_desk(unit_of_work: UnitOfWork, batch: Batch, text: str) -> None:
    message = TextMessage(body=FormattedText(text=text))
    unit_of_work.enqueue_message(DESK_CHAT_ALIAS, message, customer_id=batch.first_entry.customer_id)


async def _is_desk_unwritable(dependencies: Dependencies, batch: Batch, error: TelegramAPIError) -> bool:
    """Return True if `error` means that no hand-off can reach the desk until someone changes the group."""
    if isinstance(error, TelegramForbiddenError) or is_error_matching(error, "chat not found"):
        # For a copy, these errors may refer to the source chat.
        return not (isinstance(batch.message, MessageCopy) and await _can_reach_desk(dependencies))
    if is_error_matching(error, "topic_closed"):
        return batch.customer is not None
    if is_error_matching(error, "chat_write_forbidden", "chat_restricted"):
        return True
    return isinstance(batch.message, TextMessage) and is_error_matching(error, "rights")


async def _can_reach_desk(dependencies: Dependencies) -> bool:
    try:
        await dependencies.desk.fetch_chat()
    except API_ERRORS:
        return False
    return True
