"""Coordination among instances on PostgreSQL: the leader's lease and the partition jobs."""

import asyncio
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from sqlalchemy import text
from sqlalchemy.util import await_

from storage.db.database import FencedError, StorageError
from storage.db.store import open_store
from storage.repositories import inbox
from tests.support.waiting import wait_until

pytest.importorskip("procrastinate", reason="the `postgres` extra is not installed")

from langgraph.checkpoint.base import empty_checkpoint
from procrastinate.schema import SchemaManager

from storage.db import postgres
from storage.db.jobs import PartitionJobs
from storage.db.lease import Lease
from storage.db.postgres_writer import attach_writer

THREAD_CONFIG = {"configurable": {"thread_id": "7", "checkpoint_ns": ""}}


@pytest.fixture
async def store(migrated_postgres_url, tmp_path):
    async with open_store(tmp_path, migrated_postgres_url) as postgres_store:
        yield postgres_store


@pytest.fixture
async def pool(migrated_postgres_url, store):
    async with postgres.create_pool(migrated_postgres_url, 4) as connection_pool:
        yield connection_pool


@asynccontextmanager
async def run_worker_without_heartbeat(store, url, pool, process_partition):
    """Add one entry to partition 7, and run a worker whose heartbeat interval is longer than any test."""
    jobs = PartitionJobs(process_partition)
    await jobs.open(pool)
    async with attach_writer(store.database, url, jobs.publish_changes):
        await store.database.run_write(lambda transaction: inbox.add_unique_entry(transaction, "key", 7, "event"))
        worker = asyncio.create_task(
            jobs.run_worker(1, heartbeat_interval=600, heartbeat_timeout=600, shutdown_timeout=0)
        )
        try:
            yield jobs
        finally:
            worker.cancel()
            await asyncio.wait([worker])


@pytest.mark.parametrize("iteration_count", range(4))
async def test_cancellation_that_coincides_with_released_connection_is_raised(postgres_url, iteration_count):
    async def use_connection():
        async with pool.connection():
            await asyncio.Future()

    async with postgres.create_pool(postgres_url, 1) as pool:
        async with pool.connection():
            task = asyncio.create_task(use_connection())
            await wait_until(lambda: pool.get_stats()["requests_waiting"])
        for _ in range(iteration_count):
            await asyncio.sleep(0)
        task.cancel()
        await wait_until(task.cancelled)
        await wait_until(lambda: pool.get_stats()["pool_available"])


async def test_lease_is_exclusive_until_its_holder_releases_it(pool):
    first_lease, second_lease = Lease(pool), Lease(pool)
    assert await first_lease.acquire_lease(600)
    assert not await second_lease.acquire_lease(600)
    await second_lease.release_lease()
    assert not await second_lease.acquire_lease(600)
    await first_lease.release_lease()
    assert await second_lease.acquire_lease(600)


async def test_expired_lease_is_extended_only_if_no_other_instance_acquired_it(pool):
    first_lease, second_lease = Lease(pool), Lease(pool)
    await first_lease.acquire_lease(0)
    assert await first_lease.extend_lease(0)
    assert await second_lease.acquire_lease(0)
    assert not await first_lease.extend_lease(600)


async def test_worker_with_reassigned_partition_cannot_write_or_delete_checkpoint(store, migrated_postgres_url, pool):
    started_event, resume_event, results = asyncio.Event(), asyncio.Event(), []

    async def process_partition(partition_id):
        if not started_event.is_set():
            started_event.set()
            await resume_event.wait()
            write = store.database.run_write(lambda transaction: inbox.add_entry(transaction, 8, "stale"))
            deletion = store.checkpointer.adelete_thread("7")
            results.extend(await asyncio.gather(write, deletion, return_exceptions=True))
        else:
            entry = await store.database.run_write(lambda transaction: inbox.find_next_entry(transaction, partition_id))
            results.append(entry.payload)

    async with run_worker_without_heartbeat(store, migrated_postgres_url, pool, process_partition) as jobs:
        await started_event.wait()
        await jobs.recover_stalled_jobs(0)
        await store.checkpointer.aput(THREAD_CONFIG, empty_checkpoint(), {}, {})
        resume_event.set()
        await wait_until(lambda: len(results) == 3)
    assert [type(result) for result in results] == [FencedError, FencedError, str]
    assert await store.checkpointer.aget_tuple(THREAD_CONFIG)


async def test_worker_frozen_in_transaction_is_disconnected_and_commits_nothing(store, migrated_postgres_url, pool):
    frozen_event, resume_event, results = asyncio.Event(), asyncio.Event(), []

    def complete_entry_and_freeze(transaction):
        inbox.complete_entry(transaction, inbox.claim_entry(transaction, 1))
        frozen_event.set()
        await_(resume_event.wait())

    async def process_partition(partition_id):
        if not results:
            write = store.database.run_write(complete_entry_and_freeze)
            results.extend(await asyncio.gather(write, return_exceptions=True))

    async def is_recovery_done():
        await jobs.terminate_frozen_transactions(0.1)
        return recovery_task.done()

    async with run_worker_without_heartbeat(store, migrated_postgres_url, pool, process_partition) as jobs:
        await wait_until(frozen_event.is_set)
        recovery_task = asyncio.create_task(jobs.recover_stalled_jobs(0))
        await wait_until(is_recovery_done)
        resume_event.set()
        await wait_until(lambda: results)
    assert isinstance(results[0], StorageError)
    assert await store.database.run_read(inbox.list_pending_partitions) == [7]


async def test_idle_connections_that_server_closed_are_replaced_without_error(store, pool, migrated_postgres_url):
    lease = Lease(pool)
    await lease.acquire_lease(600)
    await store.checkpointer.aput(THREAD_CONFIG, empty_checkpoint(), {}, {})
    async with await postgres.open_connection(migrated_postgres_url) as connection:
        await connection.execute(
            "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid != pg_backend_pid()"
        )
    assert await lease.extend_lease(600)
    await store.checkpointer.adelete_thread("7")
    assert await store.checkpointer.aget_tuple(THREAD_CONFIG) is None


async def test_final_checkpoint_is_not_stored(store):
    await store.checkpointer.aput(THREAD_CONFIG, empty_checkpoint() | {"channel_values": {"stage": "reply"}}, {}, {})
    assert await store.checkpointer.aget_tuple(THREAD_CONFIG) is None


async def test_job_is_created_only_if_its_entry_commits(store, migrated_postgres_url, pool):
    def publish_and_fail(transaction):
        jobs.publish_changes(transaction)
        raise ZeroDivisionError

    jobs, database = PartitionJobs(None), store.database
    await jobs.open(pool)
    async with attach_writer(database, migrated_postgres_url, publish_and_fail):
        with pytest.raises(ZeroDivisionError):
            await database.run_write(lambda transaction: inbox.add_unique_entry(transaction, "rolled back", 1, "event"))
    async with attach_writer(database, migrated_postgres_url, jobs.publish_changes):
        await database.run_write(lambda transaction: inbox.add_unique_entry(transaction, "committed", 2, "event"))
    query = text("SELECT lock, task_name, args FROM procrastinate_jobs")
    job_rows = await database.run_read(lambda transaction: transaction.connection.execute(query).all())
    assert job_rows == [("2", "process_partition", {"partition_id": 2})]


async def test_prepare_database_upgrades_older_procrastinate_schema(postgres_url):
    script_paths = sorted(Path(SchemaManager.get_migrations_path()).glob("*.sql"))
    async with await postgres.open_connection(postgres_url) as connection:
        for script_path in script_paths[:-3]:
            await connection.execute(script_path.read_bytes())
        await connection.execute(f"COMMENT ON TABLE procrastinate_jobs IS '{script_paths[-4].name}'")
        await postgres.prepare_database(postgres_url)
        cursor = await connection.execute("SELECT obj_description('procrastinate_jobs'::regclass)")
        assert await cursor.fetchone() == (script_paths[-1].name,)
