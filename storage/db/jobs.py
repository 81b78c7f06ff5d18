"""Distributes inbox partitions among instances through Procrastinate.

A job carries only a partition id and holds that partition's lock. The inbox remains the record of pending work, so a
job can be deleted and recreated at any time.
"""

from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, cast

import procrastinate
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Job, Status
from procrastinate.manager import JobManager
from psycopg_pool import AsyncConnectionPool
from sqlalchemy import AdaptedConnection, text

from storage.db import postgres
from storage.db.database import FencedError, StorageError, Transaction, translate_outage_errors
from storage.db.postgres_writer import write_fence
from storage.db.prepared import PreparedStatement

# NOTIFY channels. The payload is the id of a partition or a chat that has new entries.
PARTITION_CHANNEL = "deskhand_partitions"
CHAT_CHANNEL = "deskhand_chats"
# Queued jobs store this name and the `partition_id` argument, so changing either needs a migration.
TASK_NAME = "process_partition"
JOB_POLL_INTERVAL = 0.25

_NOTIFY = PreparedStatement(text("SELECT pg_notify(:channel, key) FROM unnest(CAST(:keys AS text[])) AS key"))
_LOCK_JOB = PreparedStatement(text("SELECT 1 FROM procrastinate_jobs WHERE id = :job_id FOR KEY SHARE"))
_DELETE_JOBS = "DELETE FROM procrastinate_jobs WHERE id = ANY(%(job_ids)s)"
_SELECT_PARTITIONS_WITHOUT_JOB = """
SELECT partition_id FROM inbox WHERE state = 'waiting' GROUP BY partition_id
HAVING NOT EXISTS (SELECT FROM procrastinate_jobs WHERE lock = partition_id::text AND status IN ('todo', 'doing'))
ORDER BY min(id) LIMIT 1000
"""
# idle_in_transaction_session_timeout would miss a client that stopped in the middle of a pipeline.
_TERMINATE_FROZEN_BACKENDS = """
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE datname = current_database() AND usename = session_user AND application_name = %(application_name)s
AND wait_event_type = 'Client' AND state_change < now() - make_interval(secs => %(timeout)s)
AND pid IN (SELECT unnest(pg_blocking_pids(pid)) FROM pg_stat_activity WHERE wait_event_type = 'Lock')
"""


class _RetryingJobManager(JobManager):
    """Remembers finished jobs that could not be deleted, so that `recover_stalled_jobs` retries them.

    Procrastinate makes one attempt to finish a job. After a failure, a live worker would hold the lock forever.
    """

    def __init__(self, connector: procrastinate.BaseConnector) -> None:
        super().__init__(connector)
        self.undeleted_job_ids: set[int | None] = set()

    async def finish_job(self, job: Job, status: Status, delete_job: bool) -> None:
        try:
            await self.connector.execute_query_async(_DELETE_JOBS, job_ids=[job.id])
        except ConnectorException:
            self.undeleted_job_ids.add(job.id)


class PartitionJobs:
    """A job queue that calls `process_partition` for each partition in at most one instance at a time."""

    def __init__(self, process_partition: Callable[[int], Awaitable[None]]) -> None:
        self._connector = procrastinate.PsycopgConnector()
        self._application = procrastinate.App(connector=self._connector)
        self._application.job_manager = self._job_manager = _RetryingJobManager(self._connector)

        @self._application.task(name=TASK_NAME, pass_context=True)
        async def run_job(context: procrastinate.JobContext, partition_id: int) -> None:
            write_fence.set(partial(_lock_job, context.job.id))
            await process_partition(partition_id)

        self._task = run_job

    async def open(self, pool: AsyncConnectionPool[Any]) -> None:
        await self._connector.open_async(pool)

    def publish_changes(self, transaction: Transaction) -> None:
        """Inside `transaction`, notify listeners of its partitions and chats, and defer a job for each partition."""
        partition_ids = transaction.notified_partition_ids
        for channel, keys in ((PARTITION_CHANNEL, partition_ids), (CHAT_CHANNEL, transaction.notified_chat_ids)):
            if keys:
                _NOTIFY.execute(transaction, channel=channel, keys=[str(key) for key in keys])
        if partition_ids:
            connection = cast(AdaptedConnection, transaction.connection.connection.dbapi_connection)
            with _translate_connector_errors():
                connection.run_async(
                    partial(self._job_manager.batch_defer_jobs_async, self._create_jobs(partition_ids))
                )

    async def run_worker(
        self, concurrency: int, *, heartbeat_interval: float, heartbeat_timeout: float, shutdown_timeout: float
    ) -> None:
        """Run up to `concurrency` jobs at a time, until cancelled or until the database fails."""
        with _translate_connector_errors():
            await self._application.run_worker_async(
                concurrency=concurrency,
                fetch_job_polling_interval=JOB_POLL_INTERVAL,
                update_heartbeat_interval=heartbeat_interval,
                stalled_worker_timeout=heartbeat_timeout,
                shutdown_graceful_timeout=shutdown_timeout,
                install_signal_handlers=False,
            )

    async def terminate_frozen_transactions(self, heartbeat_timeout: float) -> None:
        """Disconnect instances that have been unresponsive for `heartbeat_timeout` while their locks block others."""
        with _translate_connector_errors():
            await self._connector.execute_query_async(
                _TERMINATE_FROZEN_BACKENDS, application_name=postgres.APPLICATION_NAME, timeout=heartbeat_timeout
            )

    async def recover_stalled_jobs(self, heartbeat_timeout: float) -> None:
        """Delete the jobs of workers with no heartbeat for `heartbeat_timeout`, and create any job that is missing.

        A stalled job is replaced rather than retried, so that its id can serve as a fencing token.
        """
        with _translate_connector_errors():
            stalled_jobs = await self._job_manager.get_stalled_jobs(seconds_since_heartbeat=heartbeat_timeout)
            if job_ids := self._job_manager.undeleted_job_ids | {job.id for job in stalled_jobs}:
                await self._connector.execute_query_async(_DELETE_JOBS, job_ids=list(job_ids))
                self._job_manager.undeleted_job_ids -= job_ids
            if rows := await self._connector.execute_query_all_async(_SELECT_PARTITIONS_WITHOUT_JOB):
                await self._job_manager.batch_defer_jobs_async(self._create_jobs(row["partition_id"] for row in rows))

    def _create_jobs(self, partition_ids: Iterable[int]) -> list[Job]:
        return [
            self._task.configure(lock=str(partition_id)).make_new_job(partition_id=partition_id)
            for partition_id in partition_ids
        ]


async def listen_for_keys(
    url: str, channel: str, schedule_key: Callable[[int], object], catch_up: Callable[[], Awaitable[None]]
) -> None:
    """Call `schedule_key` with each id published on `channel`, until the connection fails.

    `catch_up` runs once after LISTEN has taken effect, to cover the notifications sent before it.
    """
    with translate_outage_errors():
        async with await postgres.open_connection(url) as connection:
            await connection.execute(f"LISTEN {channel}")
            await catch_up()
            async for notification in connection.notifies():
                schedule_key(int(notification.payload))


def _lock_job(job_id: int | None, transaction: Transaction) -> None:
    """Block the deletion of `job_id` until `transaction` ends, so that a partition never has two writers."""
    if not _LOCK_JOB.execute(transaction, job_id=job_id):
        raise FencedError(f"Cannot commit: job_id={job_id} was deleted and its partition was reassigned.")


@contextmanager
def _translate_connector_errors() -> Iterator[None]:
    try:
        yield
    except ConnectorException as error:
        raise StorageError(str(error.__cause__ or error).partition("\n")[0]) from None
