"""Runs one of several instances that share a PostgreSQL database. Each processes partitions, and one is the leader."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from bot.core.dependencies import Dependencies
from bot.runtime import heartbeat
from bot.runtime.heartbeat import retry_forever
from bot.runtime.leader import LeaderElection
from bot.runtime.tasks import run_in_background
from bot.runtime.worker import MAX_CONCURRENT_PARTITIONS, Worker
from storage.db import postgres
from storage.db.jobs import PARTITION_CHANNEL, PartitionJobs, listen_for_keys
from storage.db.lease import Lease
from storage.db.postgres_writer import attach_writer

MAX_COORDINATION_CONNECTIONS = 6


@asynccontextmanager
async def join_cluster(
    dependencies: Dependencies, database_url: str, worker_timeout: float, sender_timeout: float
) -> AsyncIterator[None]:
    """Process partitions and take part in leader election for the duration of the block.

    At shutdown the worker gets `worker_timeout` seconds to finish, and then the sender gets `sender_timeout`.
    """
    worker_pool = Worker(dependencies).pool
    dependencies.task_pools.append(worker_pool)
    jobs = PartitionJobs(worker_pool.run_key)

    async def run_worker() -> None:
        await jobs.run_worker(
            MAX_CONCURRENT_PARTITIONS,
            heartbeat_interval=heartbeat.HEARTBEAT_INTERVAL,
            heartbeat_timeout=heartbeat.HEARTBEAT_TIMEOUT,
            shutdown_timeout=worker_timeout,
        )

    async def listen_for_partitions() -> None:
        # A notification only preempts a turn whose result would be discarded anyway, so no catch-up is needed.
        await listen_for_keys(
            database_url, PARTITION_CHANNEL, worker_pool.notify_running_task, lambda: asyncio.sleep(0)
        )

    async def reload_desk_chat_id() -> None:
        await dependencies.database.run_read(dependencies.desk.load_chat_id)

    async with (
        postgres.create_pool(database_url, MAX_COORDINATION_CONNECTIONS) as connection_pool,
        attach_writer(dependencies.database, database_url, jobs.publish_changes),
    ):
        await jobs.open(connection_pool)
        election = LeaderElection(dependencies, database_url, Lease(connection_pool), sender_timeout)
        # The leader stops last, so that it can send the messages that the worker queues while it shuts down.
        async with (
            run_in_background(election.run_forever()),
            run_in_background(
                retry_forever(run_worker),
                retry_forever(listen_for_partitions),
                retry_forever(lambda: jobs.recover_stalled_jobs(heartbeat.HEARTBEAT_TIMEOUT)),
                retry_forever(lambda: jobs.terminate_frozen_transactions(heartbeat.HEARTBEAT_TIMEOUT / 2)),
                retry_forever(reload_desk_chat_id),
            ),
        ):
            try:
                yield
            finally:
                worker_pool.is_closing = True
