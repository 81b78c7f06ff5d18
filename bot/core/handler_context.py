"""Runs a handler's transactions, and completes its inbox entry in the last one."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from typing import Any, Concatenate, ParamSpec, TypeVar

from bot.core.dependencies import Dependencies
from bot.core.unit_of_work import UnitOfWork
from storage.db.database import Transaction
from storage.repositories import inbox
from storage.repositories.inbox import InboxEntry

T = TypeVar("T")
P = ParamSpec("P")


class PreemptedError(Exception):
    """A newer event arrived in the partition, or another instance completed the entry. The result was discarded."""


@dataclass
class HandlerContext:
    """The handling of one inbox entry. A handler may await external services between its transactions."""

    dependencies: Dependencies
    entry: InboxEntry
    wakeup_event: asyncio.Event  # set when another entry arrives in the partition
    is_backlogged: bool = False  # other partitions are waiting for a free task
    is_completed: bool = False
    next_entry: InboxEntry | None = None  # read by `complete_entry`, which saves the worker a transaction

    @property
    def partition_id(self) -> int:
        return self.entry.partition_id

    async def run_transaction(self, operation: Callable[[UnitOfWork], T]) -> T:
        """Commit `operation` and leave the entry waiting. After a crash the handler reruns and sees this commit."""

        def run_intermediate(transaction: Transaction) -> T:
            if not inbox.claim_entry(transaction, self.entry.id):
                raise PreemptedError(f"entry_id={self.entry.id} was completed by another instance.")
            return self._run_operation(transaction, operation)

        return await self.dependencies.database.run_write(run_intermediate)

    async def complete_entry(self, operation: Callable[[UnitOfWork], T]) -> T:
        """Commit `operation` together with the completion of the entry."""

        def run_final(transaction: Transaction) -> tuple[T, InboxEntry | None]:
            entry = self.entry
            is_preempted = entry.is_preemptible and inbox.find_next_entry(transaction, entry.partition_id) != entry
            if is_preempted or not inbox.complete_entry(transaction, entry):
                raise PreemptedError(f"entry_id={entry.id} was preempted, or completed by another instance.")
            return self._run_operation(transaction, operation), inbox.find_next_entry(transaction, entry.partition_id)

        self.wakeup_event.clear()
        result, self.next_entry = await self.dependencies.database.run_write(run_final)
        self.is_completed = True
        return result

    async def run_until_preempted(self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Await `coroutine`. If another entry arrives in the partition first, cancel it and raise PreemptedError."""
        task, wakeup_task = asyncio.create_task(coroutine), asyncio.create_task(self.wakeup_event.wait())
        try:
            await asyncio.wait([task, wakeup_task], return_when=asyncio.FIRST_COMPLETED)
        finally:
            wakeup_task.cancel()
            if task.cancel():
                await asyncio.gather(task, return_exceptions=True)
        if task.cancelled():
            raise PreemptedError(f"entry_id={self.entry.id} was preempted by a newer event.")
        return task.result()

    def _run_operation(self, transaction: Transaction, operation: Callable[[UnitOfWork], T]) -> T:
        unit_of_work = UnitOfWork(self.dependencies, transaction, self.partition_id)
        result = operation(unit_of_work)
        unit_of_work.flush_changes()
        return result


class NestedHandlerContext(HandlerContext):
    """Runs a preemptible handler as a step of another entry. It is not preempted, and leaves that entry waiting."""

    async def complete_entry(self, operation: Callable[[UnitOfWork], T]) -> T:
        return await self.run_transaction(operation)

    async def run_until_preempted(self, coroutine: Coroutine[Any, Any, T]) -> T:
        return await coroutine


def wrap_in_transaction(
    handler: Callable[Concatenate[UnitOfWork, P], T],
) -> Callable[Concatenate[HandlerContext, P], Awaitable[T]]:
    """Adapt a `handler` that awaits nothing, so that it runs in the one transaction that completes its entry."""

    def run_handler(context: HandlerContext, /, *args: P.args, **kwargs: P.kwargs) -> Awaitable[T]:
        return context.complete_entry(lambda unit_of_work: handler(unit_of_work, *args, **kwargs))

    return run_handler
