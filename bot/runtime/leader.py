"""Leader election. The instance that holds the lease receives updates, sends the outbox and runs the leader tasks."""

import asyncio
import time
from contextlib import suppress
from contextvars import ContextVar
from typing import NoReturn, TypeVar

from aiogram import Bot
from aiogram.client.session.middlewares.base import NextRequestMiddlewareType
from aiogram.exceptions import TelegramConflictError
from aiogram.methods import Response, TelegramMethod

from bot.core.dependencies import Dependencies
from bot.core.logs import logger
from bot.runtime import heartbeat
from bot.runtime.heartbeat import retry_forever
from bot.runtime.tasks import create_leader_tasks, run_in_background, schedule_pending_keys
from bot.sender.sender import Sender
from storage.db.database import StorageError
from storage.db.jobs import CHAT_CHANNEL, listen_for_keys
from storage.db.lease import Lease
from storage.repositories import outbox

T = TypeVar("T")

# Requests start only within this fraction of the lease. The remainder lets a request in flight finish.
USABLE_LEASE_FRACTION = 0.7
LEASE_RELEASE_TIMEOUT = 1

# True in the tasks that only the leader runs. The worker's Bot API requests do not need the lease.
_is_leader_task: ContextVar[bool] = ContextVar("is_leader_task", default=False)


class LeaderElection:
    def __init__(self, dependencies: Dependencies, database_url: str, lease: Lease, sender_timeout: float) -> None:
        """`sender_timeout` is the time that the sender gets to finish at shutdown."""
        self._dependencies = dependencies
        self._database_url = database_url
        self._lease = lease
        self._sender_timeout = sender_timeout
        self._lease_usable_until = 0.0  # in time.monotonic(); 0 while this instance does not hold the lease
        dependencies.bot.session.middleware(self._guard_request)

    async def run_forever(self) -> NoReturn:
        """Keep trying to acquire the lease, and act as the leader whenever this instance holds it."""
        await retry_forever(self._run_term)

    async def _run_term(self) -> None:
        """Run the leader tasks until the lease is lost. Return at once if another instance holds it."""
        if not await self._request_lease(is_renewal=False):
            return
        logger.info("this copy leads")  # docs/deployment.md documents this text
        try:
            async with run_in_background(self._run_leader_tasks()):
                await self._renew_lease_until_lost()
            logger.warning("leadership lost to another instance")
        finally:
            self._lease_usable_until = 0
            with suppress(StorageError, TimeoutError):
                async with asyncio.timeout(LEASE_RELEASE_TIMEOUT):
                    await self._lease.release_lease()

    async def _request_lease(self, *, is_renewal: bool) -> bool:
        """Acquire or extend the lease. Return True if this instance holds it."""
        requested_at, duration = time.monotonic(), heartbeat.HEARTBEAT_TIMEOUT
        is_held = await (self._lease.extend_lease(duration) if is_renewal else self._lease.acquire_lease(duration))
        self._lease_usable_until = requested_at + duration * USABLE_LEASE_FRACTION if is_held else 0
        return is_held

    async def _renew_lease_until_lost(self) -> None:
        while True:
            await asyncio.sleep(heartbeat.HEARTBEAT_INTERVAL)
            # A database outage does not end the term: the sender's unrecorded deliveries would be sent again.
            with suppress(StorageError):
                if not await self._request_lease(is_renewal=True):
                    return

    async def _run_leader_tasks(self) -> None:
        _is_leader_task.set(True)
        dependencies = self._dependencies
        sender_pool = Sender(dependencies).pool

        async def listen_for_chats() -> None:
            await listen_for_keys(
                self._database_url,
                CHAT_CHANNEL,
                sender_pool.schedule_key,
                lambda: schedule_pending_keys(dependencies, sender_pool, outbox.list_pending_chats),
            )

        dependencies.task_pools.append(sender_pool)
        try:
            async with run_in_background(retry_forever(listen_for_chats), *create_leader_tasks(dependencies)):
                await asyncio.Future()
        finally:
            dependencies.task_pools.remove(sender_pool)
            await sender_pool.close(self._sender_timeout if self._lease_usable_until else 0)

    async def _guard_request(
        self, make_request: NextRequestMiddlewareType[T], bot: Bot, method: TelegramMethod[T]
    ) -> Response[T]:
        """Session middleware that delays a leader task's request until the lease is known to be valid.

        A leader that was suspended or lost its database connection may have been replaced in the meantime.
        """
        await self._wait_for_usable_lease()
        try:
            return await make_request(bot, method)
        except TelegramConflictError:
            await self._wait_for_usable_lease()  # the other poller may be the next leader, and not another program
            raise

    async def _wait_for_usable_lease(self) -> None:
        """In a leader task, wait until the lease is renewed. If it is lost instead, the task is cancelled."""
        while _is_leader_task.get() and time.monotonic() >= self._lease_usable_until:  # noqa: ASYNC110
            await asyncio.sleep(heartbeat.HEARTBEAT_INTERVAL / 10)
