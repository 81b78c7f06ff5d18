"""Deletes expired data, and removes erased data from the database files."""

import asyncio
import time

from bot.core.dependencies import Dependencies
from bot.core.events import DeleteCheckpoints
from bot.core.unit_of_work import UnitOfWork, run_unit_of_work
from bot.services.budget import CALL_COUNT_WINDOW
from graph.domain.durations import DAY
from storage.db.checkpoints import list_checkpointed_chats
from storage.db.database import Transaction
from storage.db.vacuum import vacuum_databases
from storage.repositories import erasure, recalls, runtime_state, subscriptions, tickets

DEDUPLICATION_WINDOW = 2 * DAY  # Telegram can redeliver an update for one day
# VACUUM blocks writers. After a run longer than SLOW_VACUUM_THRESHOLD seconds,
# the next run is delayed by that duration times VACUUM_BACKOFF_FACTOR.
SLOW_VACUUM_THRESHOLD = 0.5
VACUUM_BACKOFF_FACTOR = 20


async def enforce_retention(dependencies: Dependencies) -> None:
    """Periodic task: delete expired data once a day, and run a pending vacuum."""
    if await run_unit_of_work(dependencies, lambda unit_of_work: unit_of_work.claim_daily_run("prune")):
        await delete_expired_data(dependencies)
    await vacuum_after_erasure(dependencies)


async def delete_expired_data(dependencies: Dependencies) -> None:
    """Delete what is older than RETENTION_DAYS, and the checkpoints that no ticket needs."""
    database, now = dependencies.database, time.time()
    cutoff = now - dependencies.settings.retention_days * DAY
    await database.run_write(lambda transaction: erasure.expire_inbox(transaction, now - DEDUPLICATION_WINDOW, cutoff))
    # Each transaction deletes one small batch, so that turns can commit in between.
    while await database.run_write(lambda transaction: erasure.expire_tickets(transaction, cutoff)):
        pass
    while await database.run_write(lambda transaction: erasure.expire_customers(transaction, now - CALL_COUNT_WINDOW)):
        pass
    await database.run_write(lambda transaction: recalls.delete_expired_recalls(transaction, cutoff))
    await database.run_write(lambda transaction: subscriptions.delete_expired_subscriptions(transaction, cutoff))
    await _delete_orphaned_checkpoints(dependencies)


async def _delete_orphaned_checkpoints(dependencies: Dependencies) -> None:
    """Delete the checkpoints of chats without an open ticket, which a crash or a preempted turn can leave behind."""
    chat_ids = await list_checkpointed_chats(dependencies.checkpointer, dependencies.database)

    def enqueue_deletions(unit_of_work: UnitOfWork) -> None:
        # In the customer's own partition, the deletion precedes any turn that a new message starts.
        for chat_id in tickets.filter_without_open_ticket(unit_of_work.transaction, chat_ids):
            unit_of_work.enqueue_event(DeleteCheckpoints(), chat_id)

    await run_unit_of_work(dependencies, enqueue_deletions)


async def vacuum_after_erasure(dependencies: Dependencies) -> bool:
    """Rewrite the database files if an erasure has requested it. Return False if the backoff postpones that."""

    def read_schedule(transaction: Transaction) -> tuple[float | None, float | None]:
        return runtime_state.get_vacuum_requested_at(transaction), runtime_state.get_vacuum_not_before(transaction)

    requested_at, not_before = await dependencies.database.run_read(read_schedule)
    if not requested_at:
        return True
    started_at = time.time()
    if started_at < (not_before or 0):
        return False
    await asyncio.to_thread(vacuum_databases, dependencies.settings.data_dir)
    duration = time.time() - started_at

    def record_vacuum(transaction: Transaction) -> None:
        # A different timestamp means that another customer was erased during the vacuum.
        if runtime_state.get_vacuum_requested_at(transaction) == requested_at:
            runtime_state.set_vacuum_requested_at(transaction, None)
        is_slow = duration > SLOW_VACUUM_THRESHOLD
        next_run_at = time.time() + duration * VACUUM_BACKOFF_FACTOR if is_slow else None
        runtime_state.set_vacuum_not_before(transaction, next_run_at)

    await dependencies.database.run_write(record_vacuum)
    return True
