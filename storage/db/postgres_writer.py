"""Runs an instance's short PostgreSQL transactions on the event loop. Importing this module needs the `postgres` extra.

In a thread, each round trip passes the GIL back and forth several times. SQLAlchemy's `run_sync` instead suspends the
synchronous operation in a greenlet while it waits for the server.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from contextvars import ContextVar
from typing import TypeVar

from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from storage.db.database import Database, Transaction, run_and_flush, translate_outage_errors
from storage.db.postgres import ENGINE_URL, get_engine_options, replace_dropped_connections

ResultT = TypeVar("ResultT")
TransactionHook = Callable[[Transaction], None]

MAX_CONNECTIONS = 8

# A check that runs at the start of every write transaction of the current task, and may raise FencedError.
write_fence: ContextVar[TransactionHook | None] = ContextVar("write_fence", default=None)


class PostgresWriter:
    def __init__(self, engine: AsyncEngine, before_commit: TransactionHook) -> None:
        self._engine = engine
        self._autocommit_engine = engine.execution_options(isolation_level="AUTOCOMMIT")
        self._before_commit = before_commit
        self._semaphore = asyncio.Semaphore(MAX_CONNECTIONS)  # unlike the pool's queue, it is fair and has no timeout

    async def run_write(self, operation: Callable[[Transaction], ResultT]) -> ResultT:
        check_fence = write_fence.get()

        def run_fenced(transaction: Transaction) -> ResultT:
            if check_fence:
                check_fence(transaction)
            result = operation(transaction)
            self._before_commit(transaction)
            return result

        return await self._run_operation(self._engine, run_fenced)

    async def run_short_read(self, operation: Callable[[Transaction], ResultT]) -> ResultT:
        """Call `operation` without the round trips of BEGIN and COMMIT."""
        return await self._run_operation(self._autocommit_engine, operation)

    async def _run_operation(self, engine: AsyncEngine, operation: Callable[[Transaction], ResultT]) -> ResultT:
        with translate_outage_errors():
            async with self._semaphore, engine.begin() as async_connection:
                return await async_connection.run_sync(
                    lambda connection: run_and_flush(operation, Transaction(connection))
                )


@asynccontextmanager
async def attach_writer(database: Database, url: str, before_commit: TransactionHook) -> AsyncIterator[None]:
    """Run the writes and short reads of `database` on the event loop. Each write ends with `before_commit`."""
    engine = create_async_engine(ENGINE_URL, **get_engine_options(url, MAX_CONNECTIONS))
    replace_dropped_connections(engine.sync_engine)
    database.postgres_writer = PostgresWriter(engine, before_commit)
    try:
        yield
    finally:
        database.postgres_writer = None
        await engine.dispose()
