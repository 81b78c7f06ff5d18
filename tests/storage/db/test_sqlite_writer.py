import asyncio
import sqlite3
import threading
from contextlib import closing

import pytest

from storage.db import sqlite_writer
from storage.db.database import DATABASE_FILE_NAME, Database, StorageError
from storage.repositories import inbox, topics
from storage.schema import Topic


@pytest.fixture
def database_url():
    """Run the `database` fixture only on SQLite."""


@pytest.fixture
def locking_connection(database, tmp_path):
    with closing(sqlite3.connect(tmp_path / DATABASE_FILE_NAME, isolation_level=None)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        yield connection


def start_write(database, partition_id):
    return asyncio.create_task(
        database.run_write(lambda transaction: inbox.add_unique_entry(transaction, f"{partition_id}", partition_id, ""))
    )


async def test_writes_wait_for_another_connection_without_blocking_loop(database, locking_connection):
    tasks = [start_write(database, partition_id) for partition_id in (3, 1, 2)]
    await asyncio.sleep(3 * sqlite_writer.BUSY_POLL_INTERVAL)
    assert not any(task.done() for task in tasks)
    locking_connection.rollback()
    await asyncio.gather(*tasks)
    assert await database.run_read(inbox.list_pending_partitions) == [3, 1, 2]


async def test_lock_timeout_is_an_outage_that_later_writes_survive(database, locking_connection, monkeypatch):
    monkeypatch.setattr(sqlite_writer, "BUSY_TIMEOUT", 0)
    with pytest.raises(StorageError, match="locked"):
        await start_write(database, 1)
    locking_connection.rollback()
    await start_write(database, 2)
    assert await database.run_read(inbox.list_pending_partitions) == [2]


async def test_short_read_succeeds_after_lock_timeout(database, locking_connection, monkeypatch):
    monkeypatch.setattr(sqlite_writer, "BUSY_TIMEOUT", 0)
    assert await database.run_short_read(inbox.list_pending_partitions) == []


async def test_write_cancelled_during_commit_is_stored_and_scheduled(database):
    scheduled_ids, commit_started, commit_released = [], threading.Event(), threading.Event()
    database.schedule_partition = scheduled_ids.append

    def pause_commit(statement):
        if statement == "COMMIT":
            commit_started.set()
            commit_released.wait()

    database._sqlite_writer.connection.connection.set_trace_callback(pause_commit)
    task = start_write(database, 1)
    await asyncio.to_thread(commit_started.wait)
    task.cancel()
    threading.Timer(0.05, commit_released.set).start()
    await start_write(database, 2)
    assert task.cancelled()
    assert scheduled_ids == await database.run_read(inbox.list_pending_partitions) == [1, 2]


async def test_failure_rolls_back_session_and_prepared_statements_together(database):
    def write_and_fail(transaction):
        inbox.add_entry(transaction, 1, "event")
        topics.upsert_topic(transaction, Topic(desk_id=-1, thread_id=5, customer_id=1, name=""))
        transaction.flush_session()
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        await database.run_write(write_and_fail)
    await start_write(database, 2)
    assert await database.run_read(inbox.list_pending_partitions) == [2]
    assert await database.run_read(lambda transaction: topics.find_topic(transaction, -1, 5)) is None


async def test_failed_commit_schedules_nothing_and_later_writes_succeed(database):
    scheduled_ids = []
    database.schedule_partition = scheduled_ids.append
    connection = database._sqlite_writer.connection.connection
    connection.set_authorizer(lambda _action, name, *_: sqlite3.SQLITE_DENY if name == "COMMIT" else sqlite3.SQLITE_OK)
    with pytest.raises(sqlite3.DatabaseError, match="not authorized"):
        await start_write(database, 1)
    connection.set_authorizer(None)
    await start_write(database, 2)
    assert scheduled_ids == await database.run_read(inbox.list_pending_partitions) == [2]


async def test_write_after_close_raises_instead_of_blocking(tmp_path):
    database = Database(tmp_path)
    database.close()
    statements = ("CREATE TABLE sample (id)", "INSERT INTO sample VALUES (1)")
    with closing(database), pytest.raises(RuntimeError, match="closed"):
        await database.run_write(lambda transaction: list(map(transaction.connection.exec_driver_sql, statements)))
