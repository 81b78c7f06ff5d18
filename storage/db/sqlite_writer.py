"""SQLite's single writer. Statements run on the event loop, and only a commit that syncs the disk runs in a thread.

A ticket takes about eight short transactions, half of which change nothing. A hand-over to a thread costs CPU
even for those.
"""

import asyncio
import sqlite3
import time
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

from sqlalchemy import Connection, Engine

from storage.db.commit_thread import CommitThread

ResultT = TypeVar("ResultT")

BUSY_TIMEOUT = 5.0  # how long a transaction waits for another connection's write lock, such as VACUUM's
BUSY_POLL_INTERVAL = 0.02


class SqliteWriter:
    """Runs transactions one at a time and in order on one connection, which keeps its page cache between them."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._lock = asyncio.Lock()
        self._commit_thread = CommitThread()

    @cached_property
    def connection(self) -> Connection:
        connection = self._engine.connect()
        connection.connection.cursor().execute("PRAGMA busy_timeout=0")  # SQLite's own wait would block the loop
        return connection

    async def run_transaction(self, operation: Callable[[], ResultT], on_commit: Callable[[], None]) -> ResultT:
        """Call `operation` in a transaction on `connection`. If that commits, `on_commit` is always called."""
        driver_connection = self.connection.connection.driver_connection
        assert driver_connection is not None
        async with self._lock:
            try:
                await _begin_immediate(driver_connection)
                change_count = driver_connection.total_changes
                result = operation()
                if driver_connection.total_changes == change_count:
                    driver_connection.commit()
                    on_commit()
                else:
                    await self._commit_thread.commit_transaction(driver_connection, on_commit)
                return result
            finally:
                # After a commit, these only end the transaction that SQLAlchemy may have recorded.
                self.connection.rollback()
                driver_connection.rollback()

    def close(self) -> None:
        self._commit_thread.close()
        if "connection" in vars(self):
            self.connection.close()


async def _begin_immediate(driver_connection: sqlite3.Connection) -> None:
    deadline = time.monotonic() + BUSY_TIMEOUT
    while True:
        try:
            driver_connection.execute("BEGIN IMMEDIATE")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
        await asyncio.sleep(BUSY_POLL_INTERVAL)
