from contextlib import closing

import pytest
from sqlalchemy import func, select, text
from sqlalchemy.exc import DBAPIError

from storage.db.database import Database, StorageError, begin_transaction
from storage.db.migrator import upgrade_schema
from storage.repositories import inbox
from storage.schema import InboxRow


def count_inbox_rows(transaction):
    return transaction.session.scalar(select(func.count(InboxRow.id)))


async def test_partition_is_scheduled_only_after_commit(tmp_path):
    def add_entry_and_fail(transaction):
        inbox.add_unique_entry(transaction, "rolled back", 1, "event")
        raise ZeroDivisionError

    scheduled_ids = []
    with closing(Database(tmp_path)) as database:  # on PostgreSQL, the transaction itself creates a job
        await database.run_write(upgrade_schema)
        database.schedule_partition = scheduled_ids.append
        with pytest.raises(ZeroDivisionError):
            await database.run_write(add_entry_and_fail)
        await database.run_write(lambda transaction: inbox.add_unique_entry(transaction, "committed", 2, "event"))
        assert scheduled_ids == [2]
        assert await database.run_read(inbox.list_pending_partitions) == [2]


async def test_read_uses_snapshot_and_does_not_block_writer(database):
    def count_around_concurrent_write(transaction):
        count_before = count_inbox_rows(transaction)
        with begin_transaction(database.engine) as other_transaction:
            inbox.add_entry(other_transaction, 1, "event")
        return count_before, count_inbox_rows(transaction)

    assert await database.run_read(count_around_concurrent_write) == (0, 0)


async def test_invalid_statement_is_not_reported_as_outage(database):
    with pytest.raises(DBAPIError):
        await database.run_write(
            lambda transaction: transaction.session.execute(text("SELECT no_such_column FROM inbox"))
        )


async def test_full_disk_raises_storage_error_and_rolls_back(tmp_path):
    def exceed_page_limit(transaction):
        transaction.connection.execute(text("PRAGMA max_page_count = 1"))
        inbox.add_entry(transaction, 1, "x" * 100_000)

    with closing(Database(tmp_path)) as database:
        await database.run_write(upgrade_schema)
        with pytest.raises(StorageError, match="full"):
            await database.run_write(exceed_page_limit)
        assert await database.run_read(count_inbox_rows) == 0


async def test_connection_loss_in_prepared_statement_raises_storage_error(postgres_url, tmp_path):
    def disconnect_and_write(transaction):
        backend_pid = transaction.connection.scalar(select(func.pg_backend_pid()))
        with begin_transaction(database.engine) as other_transaction:
            other_transaction.connection.execute(select(func.pg_terminate_backend(backend_pid, 5000)))
        inbox.add_entry(transaction, 1, "event")

    with closing(Database(tmp_path, postgres_url)) as database:
        await database.run_write(upgrade_schema)
        with pytest.raises(StorageError):
            await database.run_write(disconnect_and_write)
        await database.run_write(lambda transaction: inbox.add_entry(transaction, 2, "event"))
        assert await database.run_read(inbox.list_pending_partitions) == [2]
