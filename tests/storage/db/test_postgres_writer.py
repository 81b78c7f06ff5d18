"""Transactions that run on the event loop, as in a cluster."""

import asyncio

import pytest
from sqlalchemy import func, select, text

from storage.db.database import StorageError, begin_transaction
from storage.db.store import open_store
from storage.repositories import inbox

pytest.importorskip("psycopg", reason="the `postgres` extra is not installed")

from storage.db.postgres_writer import MAX_CONNECTIONS, attach_writer

TERMINATE_OTHER_BACKENDS = text(
    "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity "
    "WHERE datname = current_database() AND pid != pg_backend_pid()"
)


@pytest.fixture
async def database(migrated_postgres_url, tmp_path):
    async with (
        open_store(tmp_path, migrated_postgres_url) as store,
        attach_writer(store.database, migrated_postgres_url, lambda transaction: None),
    ):
        yield store.database


def terminate_connections(database):
    with begin_transaction(database.engine) as transaction:
        transaction.connection.execute(TERMINATE_OTHER_BACKENDS)


def add_entry(database, partition_id):
    return database.run_write(lambda transaction: inbox.add_entry(transaction, partition_id, "event"))


async def test_connection_loss_fails_only_transaction_in_progress(database):
    def disconnect_and_write(transaction):
        terminate_connections(database)
        inbox.add_entry(transaction, 1, "event")

    with pytest.raises(StorageError):
        await database.run_write(disconnect_and_write)
    await add_entry(database, 2)
    terminate_connections(database)
    await add_entry(database, 3)
    assert await database.run_short_read(inbox.list_pending_partitions) == [2, 3]


async def test_write_after_short_read_is_rolled_back_on_error(database):
    def add_entry_and_fail(transaction):
        inbox.add_entry(transaction, 1, "event")
        raise ZeroDivisionError

    await database.run_short_read(inbox.list_pending_partitions)
    with pytest.raises(ZeroDivisionError):
        await database.run_write(add_entry_and_fail)
    assert await database.run_short_read(inbox.list_pending_partitions) == []


async def test_cancelled_writes_commit_nothing_and_release_their_connections(database):
    barrier = asyncio.Semaphore(0)

    def add_entry_and_sleep(transaction):
        inbox.add_entry(transaction, 1, "event")
        barrier.release()
        transaction.connection.execute(select(func.pg_sleep(600)))

    tasks = [asyncio.create_task(database.run_write(add_entry_and_sleep)) for _ in range(MAX_CONNECTIONS)]
    for _ in tasks:
        await barrier.acquire()
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
    assert all(task.cancelled() for task in tasks)
    await add_entry(database, 2)
    assert await database.run_short_read(inbox.list_pending_partitions) == [2]
