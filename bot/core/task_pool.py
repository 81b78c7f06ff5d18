"""Processes queues by key, with at most one task for each key and a bounded number of tasks in all."""

import asyncio
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Coroutine

from bot.core.logs import logger
from storage.db.database import FencedError, StorageError

RETRY_DELAY = 2.0


class KeyedTaskPool:
    def __init__(
        self,
        process_key: Callable[[int, asyncio.Event], Awaitable[float | None]],
        max_tasks: int,
        *,
        reserved_key: int | None = None,
    ) -> None:
        """`process_key` works on the queue of one key. `reserved_key` never waits for a free task.

        `process_key` returns None if the queue is empty. Otherwise it returns a delay in seconds, for which the key
        holds no task, and after which it is scheduled behind the keys that are already waiting.

        It also receives a wakeup event, which is set whenever that queue grows. It must clear the event before each
        read of the queue; if the event is set when it returns None, it is called again.
        """
        self.is_closing = False
        self._process_key, self._max_tasks, self._reserved_key = process_key, max_tasks, reserved_key
        self._pending_keys: OrderedDict[int, None] = OrderedDict()
        self._delayed_keys: set[int] = set()
        self._wakeup_events: dict[int, asyncio.Event] = {}  # of the keys being processed
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def is_backlogged(self) -> bool:
        return len(self._wakeup_events) >= self._max_tasks

    @property
    def is_idle(self) -> bool:
        return not self._wakeup_events and not self._delayed_keys

    def schedule_key(self, key: int) -> None:
        """Make sure that `key` is processed: by its running task, after its delay, or by a new task."""
        if self.notify_running_task(key) or key in self._delayed_keys or self.is_closing:
            return
        if key == self._reserved_key:
            self._start_task(key)
        else:
            self._pending_keys[key] = None
            self._start_tasks()

    def notify_running_task(self, key: int) -> bool:
        """Set the wakeup event of the task that processes `key`. Return False if there is no such task."""
        if wakeup_event := self._wakeup_events.get(key):
            wakeup_event.set()
        return wakeup_event is not None

    def run_key(self, key: int) -> Coroutine[None, None, None]:
        """Return a coroutine that processes `key`. An external scheduler awaits it in place of `schedule_key`."""
        self._wakeup_events[key] = wakeup_event = asyncio.Event()
        return self._process_until_idle(key, wakeup_event)

    async def close(self, timeout: float) -> None:  # noqa: ASYNC109
        """Wait up to `timeout` seconds, then cancel the tasks. Unfinished work stays queued for the next start."""
        self.is_closing = True
        if tasks := list(self._tasks):
            await asyncio.wait(tasks, timeout=timeout)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    def _start_tasks(self) -> None:
        while self._pending_keys and not self.is_backlogged and not self.is_closing:
            key, _ = self._pending_keys.popitem(last=False)
            self._start_task(key)

    def _start_task(self, key: int) -> None:
        self._tasks.add(task := asyncio.create_task(self.run_key(key)))
        task.add_done_callback(self._tasks.discard)

    def _resume_key(self, key: int) -> None:
        self._delayed_keys.remove(key)
        self.schedule_key(key)

    async def _process_until_idle(self, key: int, wakeup_event: asyncio.Event) -> None:
        try:
            wakeup_event.set()
            while wakeup_event.is_set() and not self.is_closing:
                wakeup_event.clear()
                try:
                    if (delay := await self._process_key(key, wakeup_event)) is None:
                        continue
                    self._delayed_keys.add(key)
                    asyncio.get_running_loop().call_later(delay, self._resume_key, key)
                    return
                except FencedError:
                    logger.warning("partition was reassigned to another instance", partition_id=key)
                    return
                except StorageError as error:
                    logger.error("database is unavailable", cause=str(error))
                except Exception:
                    logger.exception("queue processing failed", key=key)
                wakeup_event.set()
                await asyncio.sleep(RETRY_DELAY)
        finally:
            if self._wakeup_events.get(key) is wakeup_event:  # a fenced task may outlive the task that replaced it
                del self._wakeup_events[key]
            self._start_tasks()
