"""Starts and cancels the background tasks of a running instance."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Any

from bot.core.dependencies import Dependencies
from bot.core.task_pool import KeyedTaskPool
from bot.handlers.help import publish_command_menus
from bot.handlers.registry import COMMANDS
from bot.intake.polling import poll_updates
from bot.runtime import periodic
from storage.db.database import Transaction

BackgroundTask = Coroutine[Any, Any, None]


def create_leader_tasks(dependencies: Dependencies) -> list[BackgroundTask]:
    """Return the tasks that only one instance may run at a time, apart from the sender."""
    intake_task: BackgroundTask
    if webhook_url := dependencies.settings.webhook_url:
        from bot.intake.webhook import maintain_webhook

        intake_task = maintain_webhook(dependencies, webhook_url)
    else:
        intake_task = poll_updates(dependencies)
    return [
        intake_task,
        publish_command_menus(dependencies, COMMANDS),
        *(periodic.run_periodically(task, dependencies, interval) for task, interval in periodic.LEADER_TASKS),
    ]


async def schedule_pending_keys(
    dependencies: Dependencies, pool: KeyedTaskPool, list_keys: Callable[[Transaction], list[int]]
) -> None:
    """Schedule in `pool` every key that `list_keys` finds queued in the database."""
    for key in await dependencies.database.run_read(list_keys):
        pool.schedule_key(key)


@asynccontextmanager
async def run_in_background(*coroutines: BackgroundTask) -> AsyncIterator[None]:
    """Run `coroutines` for the duration of the block. If one fails, the block ends with its exception."""
    try:
        async with asyncio.TaskGroup() as task_group:
            tasks = [task_group.create_task(coroutine) for coroutine in coroutines]
            yield
            for task in tasks:
                task.cancel()
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
