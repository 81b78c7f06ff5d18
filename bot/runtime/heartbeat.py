"""The heartbeat timing that the instances of a cluster share, and a retry loop that runs at that interval."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import NoReturn

from bot.core.logs import logger
from storage.db.database import StorageError

HEARTBEAT_INTERVAL = 1.0
HEARTBEAT_TIMEOUT = 10.0  # after this long without a heartbeat, other instances take over an instance's work


async def retry_forever(operation: Callable[[], Awaitable[None]]) -> NoReturn:
    """Run `operation` again, after HEARTBEAT_INTERVAL, whenever it returns or raises `StorageError`."""
    task = asyncio.current_task()
    while True:
        try:
            await operation()
        except StorageError as error:
            logger.error("database is unavailable", cause=str(error))
        if task and task.cancelling():  # an error in a library's cleanup replaced the CancelledError
            raise asyncio.CancelledError
        await asyncio.sleep(HEARTBEAT_INTERVAL)
