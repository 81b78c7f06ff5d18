"""The SQLite checkpointer for paused threads, and the listing of threads on either database."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import aiosqlite
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, Checkpoint, CheckpointTuple
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from sqlalchemy import text

from storage.db.database import Database

CHECKPOINTS_FILE_NAME = "checkpoints.sqlite"
_SELECT_SQLITE_THREADS = "SELECT thread_id FROM checkpoints UNION SELECT thread_id FROM writes"
_SELECT_POSTGRES_THREADS = text(
    "SELECT thread_id FROM checkpoints UNION SELECT thread_id FROM checkpoint_writes "
    "UNION SELECT thread_id FROM checkpoint_blobs"
)


def is_final_checkpoint(checkpoint: Checkpoint) -> bool:
    """Return True if the run ended at `checkpoint` with nothing to resume, so that it need not be stored."""
    return bool(checkpoint["channel_values"].get("stage") == "reply")


class _SqliteCheckpointer(AsyncSqliteSaver):
    """Runs no query for the most common turn: one that starts on an empty thread and replies.

    Only one process writes the file, so the ids of the stored threads are kept in memory.
    """

    def __init__(self, connection: aiosqlite.Connection) -> None:
        super().__init__(connection)
        self.thread_ids: set[str] = set()

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await super().aget_tuple(config) if config["configurable"]["thread_id"] in self.thread_ids else None

    async def aput(self, config: RunnableConfig, checkpoint: Checkpoint, *args: Any, **kwargs: Any) -> RunnableConfig:
        if is_final_checkpoint(checkpoint):
            return config
        self.thread_ids.add(config["configurable"]["thread_id"])
        return await super().aput(config, checkpoint, *args, **kwargs)

    async def aput_writes(self, config: RunnableConfig, *args: Any, **kwargs: Any) -> None:
        self.thread_ids.add(config["configurable"]["thread_id"])
        await super().aput_writes(config, *args, **kwargs)

    async def adelete_thread(self, thread_id: str) -> None:
        if thread_id not in self.thread_ids:
            return
        self.thread_ids.remove(thread_id)  # before the await, so that a concurrent write adds it again
        try:
            await super().adelete_thread(thread_id)
        except BaseException:
            self.thread_ids.add(thread_id)
            raise


@asynccontextmanager
async def open_checkpointer(data_directory: Path) -> AsyncIterator[BaseCheckpointSaver[Any]]:
    # With the default isolation level, a single lock timeout would make every later write of the checkpointer fail.
    async with aiosqlite.connect(data_directory / CHECKPOINTS_FILE_NAME, isolation_level="IMMEDIATE") as connection:
        await connection.executescript("PRAGMA secure_delete=ON")
        checkpointer = _SqliteCheckpointer(connection)
        await checkpointer.setup()
        rows = await connection.execute_fetchall(_SELECT_SQLITE_THREADS)
        checkpointer.thread_ids.update(thread_id for (thread_id,) in rows)
        yield checkpointer


async def list_checkpointed_chats(checkpointer: BaseCheckpointSaver[Any], database: Database) -> list[int]:
    """Return the id of every chat that has a thread. The checkpointer's `alist` would load every checkpoint."""
    if isinstance(checkpointer, _SqliteCheckpointer):
        return list(map(int, checkpointer.thread_ids))
    return await database.run_read(
        lambda transaction: [int(thread_id) for thread_id in transaction.connection.scalars(_SELECT_POSTGRES_THREADS)]
    )
