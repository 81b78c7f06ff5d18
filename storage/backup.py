"""Backup, restore and the move to PostgreSQL. Each copies an installation from one store into an empty one.

A backup is a ZIP archive of the two SQLite files, whichever database it was taken from.
"""

import tempfile
import zipfile
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from sqlalchemy import Table, func, select, sql, text

from graph.errors import SetupError
from storage.db.checkpoints import CHECKPOINTS_FILE_NAME
from storage.db.database import DATABASE_FILE_NAME, Transaction, begin_transaction
from storage.db.store import (
    Store,
    describe_location,
    has_sqlite_database,
    is_database_empty,
    open_store,
    translate_setup_errors,
)
from storage.repositories import runtime_state
from storage.schema import Record, Ticket

DATABASE_FILE_NAMES = (DATABASE_FILE_NAME, CHECKPOINTS_FILE_NAME)
BATCH_SIZE = 1000
# Buttons in Telegram may reference rows created after the backup. A restore skips this many ids, so that such a
# button never matches a different row.
RESTORE_ID_GAP = 100_000


async def create_backup(data_directory: Path, url: str | None, backup_path: Path) -> int:
    """Write a backup of the store, which may be in use, to `backup_path`. Return the number of tickets copied."""
    if backup_path.exists():
        raise SetupError(f"{backup_path} already exists. Choose another name.")
    async with (
        open_store(data_directory, url, read_only=True) as source,
        _create_staging_directory(backup_path.parent, backup_path) as staging_directory,
    ):
        async with open_store(staging_directory) as target:
            with translate_setup_errors("The backup failed"):
                ticket_count = await _copy_store(source, target)
        archive_path = staging_directory / "backup.zip"
        archive_path.touch(mode=0o600)
        with zipfile.ZipFile(archive_path, "w", zipfile.ZIP_DEFLATED) as archive:
            for file_name in DATABASE_FILE_NAMES:
                archive.write(staging_directory / file_name, file_name)
        archive_path.replace(backup_path)
    return ticket_count


async def restore_backup(backup_path: Path, data_directory: Path, url: str | None) -> int:
    """Upgrade the backup at `backup_path` and copy it into an empty store. Return the number of tickets copied."""
    async with _create_staging_directory(None, backup_path) as staging_directory:
        try:
            with zipfile.ZipFile(backup_path) as archive:
                archive.extractall(staging_directory, DATABASE_FILE_NAMES)
        except (zipfile.BadZipFile, KeyError, zlib.error, EOFError):
            raise SetupError(f"{backup_path} is damaged, or is not a Deskhand backup.") from None
        async with open_store(staging_directory) as source:
            await source.database.run_write(lambda transaction: runtime_state.set_backup_restored(transaction, True))
            return await _copy_into_empty_store(source, data_directory, url, RESTORE_ID_GAP)


async def move_to_postgres(data_directory: Path, url: str) -> int:
    """Copy the SQLite data in `data_directory` to the empty database at `url`. Return the number of tickets copied."""
    if not has_sqlite_database(data_directory):
        raise SetupError(f"DATA_DIR: {data_directory} holds no data to move.")
    async with open_store(data_directory) as source:
        ticket_count = await _copy_into_empty_store(source, data_directory, url, id_gap=0)
    # A bot started on the old files by mistake would offer approvals that have since been paid.
    for file_name in DATABASE_FILE_NAMES:
        (data_directory / file_name).replace(data_directory / f"{file_name}.moved")
    return ticket_count


@asynccontextmanager
async def _create_staging_directory(parent_directory: Path | None, backup_path: Path) -> AsyncIterator[Path]:
    """Yield a temporary directory, and report an OSError in the block as a SetupError about `backup_path`."""
    try:
        with tempfile.TemporaryDirectory(prefix=".deskhand-", dir=parent_directory) as directory:
            yield Path(directory)
    except OSError as error:
        raise SetupError(f"{backup_path}: {error.strerror}.") from None


async def _copy_into_empty_store(source: Store, data_directory: Path, url: str | None, id_gap: int) -> int:
    location = describe_location(data_directory, url)
    async with open_store(data_directory, url) as target:
        with translate_setup_errors(location):
            if url is not None and await target.database.run_read(_has_active_leader):
                raise SetupError("DATABASE_URL: Deskhand is running on this database. Stop every instance first.")
            if not await target.database.run_read(is_database_empty):
                raise SetupError(f"{location} already holds data. Name an empty one.")
            return await _copy_store(source, target, id_gap)


def _has_active_leader(transaction: Transaction) -> bool:
    return bool(transaction.connection.scalar(text("SELECT count(*) FROM lease WHERE ends > now()")))


async def _copy_store(source: Store, target: Store, id_gap: int = 0) -> int:
    def copy_snapshot(source_transaction: Transaction) -> int:
        # Checkpoints are copied first, before a running bot can delete them. Rows are copied last and in one
        # transaction, so that an interrupted copy leaves the target empty.
        paused_tickets = select(Ticket.customer_id, Ticket.resume_point).where(
            Ticket.closed_at.is_(None), Ticket.resume_point.is_not(None)
        )
        for customer_id, resume_point in source_transaction.connection.execute(paused_tickets).all():
            if resume_point:
                checkpoint_id, _ = resume_point
                _copy_checkpoint(source.checkpointer, target.checkpointer, str(customer_id), checkpoint_id)
        with begin_transaction(target.database.engine) as target_transaction:
            for table in Record.metadata.sorted_tables:
                _copy_rows(source_transaction, target_transaction, table)
                if table.autoincrement_column is not None:
                    last_id = _get_last_id(source_transaction, table) + (id_gap if _has_no_id_reuse(table) else 0)
                    _set_last_id(target_transaction, table, last_id)
        return source_transaction.connection.scalar(select(func.count(Ticket.id))) or 0

    return await source.database.run_read(copy_snapshot)


def _copy_checkpoint(
    source: BaseCheckpointSaver[Any], target: BaseCheckpointSaver[Any], thread_id: str, checkpoint_id: str
) -> None:
    """Copy one checkpoint and its pending writes through the checkpointers, whose table layouts differ."""
    thread = {"thread_id": thread_id, "checkpoint_ns": ""}
    stored = source.get_tuple(RunnableConfig(configurable={**thread, "checkpoint_id": checkpoint_id}))
    if stored is None:
        return
    target_config = target.put(
        RunnableConfig(configurable=thread), stored.checkpoint, stored.metadata, stored.checkpoint["channel_versions"]
    )
    writes_by_task: dict[str, list[tuple[str, Any]]] = {}
    for task_id, channel, value in stored.pending_writes or []:
        writes_by_task.setdefault(task_id, []).append((channel, value))
    for task_id, writes in writes_by_task.items():
        target.put_writes(target_config, writes, task_id)


def _copy_rows(source: Transaction, target: Transaction, table: Table) -> None:
    # Custom column types are bypassed, so that stored values need not pass the current validation.
    raw_columns = (sql.column(column.name, getattr(column.type, "impl", column.type)) for column in table.columns)
    raw_table = sql.table(table.name, *raw_columns)
    target.connection.execute(raw_table.delete())
    result = source.connection.execute(select(raw_table), execution_options={"yield_per": BATCH_SIZE})
    for rows in result.mappings().partitions():
        values = [{name: _replace_nul(value) for name, value in row.items()} for row in rows]
        target.connection.execute(raw_table.insert(), values)


def _replace_nul(value: object) -> object:
    """Replace NUL characters in a string with spaces, because PostgreSQL cannot store them."""
    return value.replace("\0", " ") if isinstance(value, str) else value


def _has_no_id_reuse(table: Table) -> bool:
    return bool(table.dialect_options["sqlite"]["autoincrement"])


def _get_last_id(transaction: Transaction, table: Table) -> int:
    """Return the highest id ever generated for `table`, including the ids of deleted rows."""
    if transaction.is_sqlite:
        query = text("SELECT seq FROM sqlite_sequence WHERE name = :name")
    else:
        query = text("SELECT pg_sequence_last_value(pg_get_serial_sequence(:name, 'id'))")
    sequence_value = transaction.connection.scalar(query, {"name": table.name})
    return int(sequence_value or transaction.connection.scalar(select(func.max(table.c.id))) or 0)


def _set_last_id(transaction: Transaction, table: Table, last_id: int) -> None:
    connection, parameters = transaction.connection, {"name": table.name, "last_id": last_id}
    if not transaction.is_sqlite:
        statement = text("SELECT setval(pg_get_serial_sequence(:name, 'id'), greatest(:last_id, 1), :last_id > 0)")
        connection.execute(statement, parameters)
    elif _has_no_id_reuse(table):
        connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :name"), parameters)
        connection.execute(text("INSERT INTO sqlite_sequence VALUES (:name, :last_id)"), parameters)
