"""The PostgreSQL checkpointer. Importing this module needs the `postgres` extra."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import Checkpoint
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from psycopg_pool import AsyncConnectionPool
from sqlalchemy import text

from storage.db.checkpoints import is_final_checkpoint
from storage.db.database import Database, Transaction
from storage.db.postgres import create_pool

MAX_CONNECTIONS = 4

_TABLE_NAMES = ("checkpoints", "checkpoint_blobs", "checkpoint_writes")
_SELECT_THREAD = " UNION ALL ".join(f"SELECT FROM {name} WHERE thread_id = %(thread_id)s" for name in _TABLE_NAMES)


class _PostgresCheckpointer(AsyncPostgresSaver):
    """Writes nothing for the most common turn: one that starts on an empty thread and replies."""

    def __init__(self, pool: AsyncConnectionPool[Any], database: Database) -> None:
        super().__init__(pool)
        self._pool = pool
        self._database = database

    async def aput(self, config: RunnableConfig, checkpoint: Checkpoint, *args: Any, **kwargs: Any) -> RunnableConfig:
        return config if is_final_checkpoint(checkpoint) else await super().aput(config, checkpoint, *args, **kwargs)

    async def adelete_thread(self, thread_id: str) -> None:
        """Delete the thread behind the write fence, so that a stalled worker cannot delete a successor's checkpoint."""

        def delete_rows(transaction: Transaction) -> None:
            for table_name in _TABLE_NAMES:
                statement = text(f"DELETE FROM {table_name} WHERE thread_id = :thread_id")
                transaction.connection.execute(statement, {"thread_id": thread_id})

        if await self._has_thread(thread_id):
            await self._database.run_write(delete_rows)

    async def _has_thread(self, thread_id: str) -> bool:
        async with self._pool.connection() as connection:
            cursor = await connection.execute(_SELECT_THREAD, {"thread_id": thread_id})
            return bool(cursor.rowcount)


@asynccontextmanager
async def open_checkpointer(url: str, database: Database) -> AsyncIterator[AsyncPostgresSaver]:
    async with create_pool(url, MAX_CONNECTIONS) as pool:
        yield _PostgresCheckpointer(pool, database)
