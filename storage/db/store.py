"""Opens an installation's database and checkpointer, on SQLite or PostgreSQL."""

from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver
from sqlalchemy import inspect, select

from graph.errors import SetupError
from storage.db.checkpoints import open_checkpointer
from storage.db.database import DATABASE_FILE_NAME, Database, StorageError, Transaction, translate_outage_errors
from storage.db.directory_lock import lock_directory
from storage.db.migrator import require_head_revision, upgrade_schema
from storage.schema import Customer, Record, RuntimeValue


@dataclass(frozen=True)
class Store:
    database: Database
    checkpointer: BaseCheckpointSaver[Any]


@asynccontextmanager
async def open_store(data_directory: Path, url: str | None = None, *, read_only: bool = False) -> AsyncIterator[Store]:
    """Open and upgrade the PostgreSQL database at `url`, or without it the SQLite files in `data_directory`.

    With `read_only`, take no lock and run no migration, so that the store can be read while a bot is running on it.
    """
    async with AsyncExitStack() as stack:
        with translate_setup_errors(describe_location(data_directory, url)):
            if url:
                from storage.db import postgres, postgres_checkpoints

                if not read_only:
                    await postgres.prepare_database(url)
            else:
                _check_data_directory(data_directory, must_have_data=read_only)
                if not read_only:
                    stack.enter_context(lock_directory(data_directory))
            database = Database(data_directory, url)
            stack.callback(database.close)
            await (database.run_read(require_head_revision) if read_only else database.run_write(upgrade_schema))
            checkpointer: BaseCheckpointSaver[Any] = await stack.enter_async_context(
                postgres_checkpoints.open_checkpointer(url, database) if url else open_checkpointer(data_directory)
            )
        yield Store(database, checkpointer)


def _check_data_directory(data_directory: Path, *, must_have_data: bool) -> None:
    if has_sqlite_database(data_directory):
        return
    if (data_directory / f"{DATABASE_FILE_NAME}.moved").exists():
        hint = f"Set it, or delete {data_directory / '*.moved'} to start afresh."
        raise SetupError(f"DATABASE_URL is not set, and the data was moved to PostgreSQL. {hint}")
    if must_have_data:
        raise SetupError(f"DATA_DIR: {data_directory.absolute()} holds no data.")


def has_sqlite_database(data_directory: Path) -> bool:
    return (data_directory / DATABASE_FILE_NAME).exists()


async def has_customers(data_directory: Path) -> bool:
    """Return True if the SQLite database in `data_directory`, at any revision, has a customer."""

    def has_customer_row(transaction: Transaction) -> bool:
        if not inspect(transaction.connection).has_table("customers"):
            return False
        return transaction.connection.scalar(select(Customer.id).limit(1)) is not None

    if not has_sqlite_database(data_directory):
        return False
    with closing(Database(data_directory)) as database:
        return await database.run_read(has_customer_row)


def is_database_empty(transaction: Transaction) -> bool:
    """Return True if no table has a row. Runtime state is ignored, because merely starting the bot writes some."""
    tables = (table for table in Record.metadata.sorted_tables if table is not RuntimeValue.__table__)
    return not any(transaction.session.execute(select(1).select_from(table).limit(1)).first() for table in tables)


def describe_location(data_directory: Path, url: str | None) -> str:
    """Name the setting that selects the store, for error messages. `url` is omitted because it holds a password."""
    return "DATABASE_URL" if url else f"DATA_DIR: {data_directory}"


@contextmanager
def translate_setup_errors(location: str) -> Iterator[None]:
    """Report a database outage as a SetupError prefixed with `location`, for callers that do not retry."""
    try:
        with translate_outage_errors():
            yield
    except StorageError as error:
        raise SetupError(f"{location}: {error}.") from None
