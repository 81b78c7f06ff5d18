"""Handles the entries of each inbox partition in order."""

import asyncio
from functools import partial

from bot.core.dependencies import Dependencies
from bot.core.events import Event
from bot.core.handler_context import HandlerContext, PreemptedError
from bot.core.logs import logger
from bot.core.task_pool import KeyedTaskPool
from bot.core.unit_of_work import UnitOfWork
from bot.handlers.dispatch import dispatch_event
from bot.handlers.failures import report_dead_letter
from storage.db.database import StorageError, Transaction, translate_outage_errors
from storage.repositories import inbox
from storage.repositories.inbox import InboxEntry

MAX_CONCURRENT_PARTITIONS = 100
RETRY_DELAY = 0.5


class Worker:
    def __init__(self, dependencies: Dependencies) -> None:
        self._dependencies = dependencies
        self.pool = KeyedTaskPool(self.process_partition, MAX_CONCURRENT_PARTITIONS)

    async def process_partition(self, partition_id: int, wakeup_event: asyncio.Event) -> None:
        """Handle the entries of `partition_id` until none is waiting."""
        entry = await self._load_next_entry(partition_id, wakeup_event)
        while entry and not self.pool.is_closing:
            context = HandlerContext(self._dependencies, entry, wakeup_event, self.pool.is_backlogged)
            await self._handle_entry(context)
            if context.is_completed:
                entry = context.next_entry
            else:
                entry = await self._load_next_entry(partition_id, wakeup_event)

    async def _load_next_entry(self, partition_id: int, wakeup_event: asyncio.Event) -> InboxEntry | None:
        wakeup_event.clear()
        database = self._dependencies.database
        return await database.run_short_read(lambda transaction: inbox.find_next_entry(transaction, partition_id))

    async def _handle_entry(self, context: HandlerContext) -> None:
        try:
            event = Event.parse_payload(context.entry.payload)
            with translate_outage_errors():  # the checkpointer has its own connection
                await dispatch_event(context, event)
            if not context.is_completed:
                await context.complete_entry(lambda unit_of_work: None)
        except PreemptedError:
            pass
        except StorageError:
            raise  # an outage does not count as a failure of this entry
        except Exception:
            logger.exception("event handler failed", partition_id=context.partition_id, entry_id=context.entry.id)
            await self._handle_failure(context.entry)

    async def _handle_failure(self, entry: InboxEntry) -> None:
        run_write = self._dependencies.database.run_write
        try:
            should_retry = await run_write(partial(self._record_failure, entry.id, is_detailed=True))
        except StorageError:
            raise
        except Exception:  # what broke the handler may break the detailed report too, and the partition must advance
            logger.exception("dead-letter report failed", partition_id=entry.partition_id)
            should_retry = await run_write(partial(self._record_failure, entry.id, is_detailed=False))
        if should_retry:
            await asyncio.sleep(RETRY_DELAY)

    def _record_failure(self, entry_id: int, transaction: Transaction, *, is_detailed: bool) -> bool:
        """Count a failure of `entry_id`, and report the entry if it is dead-lettered. Return True if it still waits."""
        if (entry := inbox.claim_entry(transaction, entry_id)) is None:
            return False
        if not inbox.record_failure(transaction, entry):
            return True
        unit_of_work = UnitOfWork(self._dependencies, transaction, entry.partition_id)
        report_dead_letter(unit_of_work, entry, is_detailed=is_detailed)
        unit_of_work.flush_changes()
        return False
