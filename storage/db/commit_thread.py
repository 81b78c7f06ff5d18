"""Commits SQLite transactions in a thread, so that the event loop does not wait for the disk."""

import asyncio
import sqlite3
from collections.abc import Callable
from queue import SimpleQueue
from threading import Thread


class CommitThread:
    """Runs one commit at a time. The futures of a `ThreadPoolExecutor` would cost more CPU than the commit does."""

    def __init__(self) -> None:
        self._requests = SimpleQueue[tuple[sqlite3.Connection, asyncio.AbstractEventLoop, asyncio.Event] | None]()
        self._results = SimpleQueue[Exception | None]()
        self._thread = Thread(target=self._serve_requests, name="commit", daemon=True)
        self._thread.start()

    async def commit_transaction(self, connection: sqlite3.Connection, on_commit: Callable[[], None]) -> None:
        """Commit `connection`, and call `on_commit` if that succeeds. A cancellation blocks until the commit ends."""
        if not self._thread.is_alive():
            raise RuntimeError("Cannot commit: the database is closed.")
        finished_event = asyncio.Event()
        self._requests.put((connection, asyncio.get_running_loop(), finished_event))
        try:
            await finished_event.wait()
        finally:
            if (error := self._results.get()) is None:
                on_commit()
        if error:
            raise error

    def close(self) -> None:
        """Stop the thread. Block until its current commit ends, so that the caller may close the connection."""
        self._requests.put(None)
        self._thread.join()

    def _serve_requests(self) -> None:
        while request := self._requests.get():
            connection, loop, finished_event = request
            result = None
            try:
                connection.commit()
            except Exception as error:
                result = error
            loop.call_soon_threadsafe(finished_event.set)  # first, because the loop may close once it has the result
            self._results.put(result)
