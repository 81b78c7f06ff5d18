"""Erases one customer from the database, the checkpoints and the desk."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import NamedTuple

from aiogram.exceptions import TelegramBadRequest, TelegramRetryAfter
from aiogram.methods import DeleteForumTopic, DeleteMessage, DeleteMessages, TelegramMethod

from bot.core.dependencies import Dependencies
from bot.core.handler_context import HandlerContext
from bot.core.logs import logger
from bot.core.unit_of_work import UnitOfWork
from bot.services.retention import vacuum_after_erasure
from bot.telegram.client import API_ERRORS
from storage.db.database import StorageError
from storage.repositories import erasure, runtime_state
from storage.schema import MessageLink, Topic

DELETE_BATCH_SIZE = 100  # the limit of Telegram's deleteMessages


class _ErasedTickets(NamedTuple):
    retained_data_kinds: list[str]
    topics: list[Topic]
    message_links: list[MessageLink]


async def erase_customer(context: HandlerContext) -> list[str] | None:
    """Erase the partition's customer. Every step is idempotent, so a crash only delays the erasure.

    Return the kinds of data that remain, as `forget.stays.<kind>` locale keys name them. Return None, and erase
    nothing, if the shop owes the customer an action.
    """
    dependencies = context.dependencies
    if (erased_tickets := await context.run_transaction(_erase_tickets)) is None:
        return None
    retained_data_kinds = erased_tickets.retained_data_kinds
    await dependencies.checkpointer.adelete_thread(str(context.partition_id))
    if not await _delete_desk_messages(dependencies, erased_tickets.topics, erased_tickets.message_links):
        retained_data_kinds.append("topic")
    await context.run_transaction(_erase_customer_row)
    if dependencies.settings.database_url or not await _try_vacuum(dependencies):
        retained_data_kinds.append("files")

    if dependencies.settings.link_secret:
        retained_data_kinds.append("links")
    retained_data_kinds += ["desk", "chat", "shop"]
    if dependencies.models.triage_model:
        retained_data_kinds.append("models")
    return [*retained_data_kinds, "backups"]


def _erase_tickets(unit_of_work: UnitOfWork) -> _ErasedTickets | None:
    if unit_of_work.conversation.has_promised_action():  # it was approved after the erasure was confirmed
        return None
    transaction, customer_id = unit_of_work.transaction, unit_of_work.partition_id
    unit_of_work.discard_conversation()
    retained_data_kinds = erasure.erase_tickets(transaction, customer_id, unit_of_work.now)
    return _ErasedTickets(retained_data_kinds, *erasure.list_desk_references(transaction, customer_id))


def _erase_customer_row(unit_of_work: UnitOfWork) -> None:
    erasure.erase_customer(unit_of_work.transaction, unit_of_work.partition_id)
    if not unit_of_work.dependencies.settings.database_url:  # SQLite keeps deleted content until VACUUM
        runtime_state.set_vacuum_requested_at(unit_of_work.transaction, unit_of_work.now)


async def _delete_desk_messages(
    dependencies: Dependencies, topics: Sequence[Topic], message_links: Sequence[MessageLink]
) -> bool:
    """Delete the customer's `topics` or, failing that, every deletable message. Return True if none remains."""
    bot, desk_id = dependencies.bot, dependencies.desk.chat_id
    results = [
        await _try_delete(
            partial(dependencies.rate_limiter.call_method, topic.desk_id),  # unlike a message's, this deletion counts
            DeleteForumTopic(chat_id=topic.desk_id, message_thread_id=topic.thread_id),
        )
        for topic in topics
    ]
    if results and all(results):
        return True
    message_ids = sorted({link.desk_message_id for link in message_links if link.desk_id == desk_id}, reverse=True)
    for offset in range(0, len(message_ids), DELETE_BATCH_SIZE):
        batch_ids = message_ids[offset : offset + DELETE_BATCH_SIZE]
        # One message that may not be deleted fails its whole batch.
        if await _try_delete(bot, DeleteMessages(chat_id=desk_id, message_ids=batch_ids)) is False:
            for message_id in batch_ids:
                if await _try_delete(bot, DeleteMessage(chat_id=desk_id, message_id=message_id)) is None:
                    return False
    # Outside topics a bot can delete only messages of the last two days, and it does not know of every message.
    return not topics and not message_links


async def _try_delete(
    call_method: Callable[[TelegramMethod[bool]], Awaitable[bool]], method: TelegramMethod[bool]
) -> bool | None:
    """Call `method`, waiting out rate limits. Return False if Telegram refuses it, and None if it is unreachable."""
    while True:
        try:
            return await call_method(method)
        except TelegramRetryAfter as error:
            await asyncio.sleep(error.retry_after)
        except TelegramBadRequest:
            return False
        except API_ERRORS as error:
            logger.warning("deleting an erased customer's desk messages failed", error=type(error).__name__)
            return None


async def _try_vacuum(dependencies: Dependencies) -> bool:
    """Return True if the SQLite files were rewritten. Otherwise the retention task rewrites them later."""
    try:
        return await vacuum_after_erasure(dependencies)
    except StorageError:
        return False
