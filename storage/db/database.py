"""Runs transactions. Each is a synchronous function, so none stays open while its caller awaits a service."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Protocol, TypeVar

from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from storage.db.sqlite_writer import SqliteWriter
from storage.schema import Record

ResultT = TypeVar("ResultT")
DATABASE_FILE_NAME = "deskhand.sqlite"
THREAD_POOL_SIZE = 4  # each thread uses one connection


class StorageError(Exception):
    """The database is unavailable for any statement, for example after a lost connection or on a full disk."""


class FencedError(StorageError):
    """The partition was reassigned to another worker, so this worker must not commit."""


class Transaction:
    """An open transaction, which code outside `storage` only passes to repository functions."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.notified_partition_ids: set[int] = set()
        self.notified_chat_ids: set[int] = set()
        self._session: Session | None = None

    @property
    def session(self) -> Session:
        """The ORM session. It is created on first use, because prepared statements need only the connection."""
        if self._session is None:
            if not self.connection.in_transaction():  # or the session would own the transaction, and end it on close
                self.connection.begin()
            self._session = Session(self.connection)
        return self._session

    @property
    def is_sqlite(self) -> bool:
        return self.connection.dialect.name == "sqlite"

    def notify_partition(self, partition_id: int) -> None:
        """Have a worker process the inbox partition `partition_id` once this transaction commits."""
        self.notified_partition_ids.add(partition_id)

    def notify_chat(self, chat_id: int) -> None:
        """Have the sender deliver the outbox of `chat_id` once this transaction commits."""
        self.notified_chat_ids.add(chat_id)

    def build_upsert(self, record_class: type[Record]) -> sqlite.Insert:
        """Return an INSERT into `record_class` with the same `on_conflict_…` signatures in both dialects."""
        if self.is_sqlite:
            return sqlite.insert(record_class)
        from storage.db.postgres import Insert

        return Insert(record_class)  # type: ignore[return-value]

    def flush_session(self) -> None:
        if self._session is not None:
            self._session.flush()

    def close(self) -> None:
        if self._session is not None:
            self._session.close()


@contextmanager
def begin_transaction(engine: Engine) -> Iterator[Transaction]:
    """Yield a transaction on `engine` that commits on exit, or rolls back on an exception."""
    with engine.connect() as connection, connection.begin(), closing(Transaction(connection)) as transaction:
        yield transaction
        transaction.flush_session()


class TransactionRunner(Protocol):
    async def run_write(self, operation: Callable[[Transaction], ResultT]) -> ResultT: ...

    async def run_short_read(self, operation: Callable[[Transaction], ResultT]) -> ResultT: ...


class Database:
    """PostgreSQL at `url`, or without it the SQLite file in `data_directory`."""

    def __init__(self, data_directory: Path, url: str | None = None) -> None:
        self.engine = (
            _create_postgres_engine(url) if url else _create_sqlite_engine(data_directory / DATABASE_FILE_NAME)
        )
        # A single instance schedules its own tasks after the commit. A cluster instead publishes the notified
        # partitions and chats from inside the transaction, through `postgres_writer`.
        self.schedule_partition: Callable[[int], None] = lambda partition_id: None
        self.schedule_chat: Callable[[int], None] = lambda chat_id: None
        self.postgres_writer: TransactionRunner | None = None  # set while the instance is in a cluster
        self._executor = ThreadPoolExecutor(THREAD_POOL_SIZE, "database")
        self._sqlite_writer = None if url else SqliteWriter(self.engine)
        read_options: dict[str, Any] = {"isolation_level": "REPEATABLE READ"} if url else {"is_read_only": True}
        self._read_engine = self.engine.execution_options(**read_options)

    async def run_write(self, operation: Callable[[Transaction], ResultT]) -> ResultT:
        """Run `operation` in a write transaction, commit it and return the result.

        In a running instance it uses the event loop and delays other work, so a large change must be made in batches.
        """
        if self._sqlite_writer:
            return await self._run_on_sqlite(self._sqlite_writer, operation)
        if self.postgres_writer:
            return await self.postgres_writer.run_write(operation)
        return await self._run_in_thread(self.engine, operation)

    async def run_read(self, operation: Callable[[Transaction], ResultT]) -> ResultT:
        """Run `operation`, which must not write, on a consistent snapshot. It never blocks a writer."""
        return await self._run_in_thread(self._read_engine, operation)

    async def run_short_read(self, operation: Callable[[Transaction], ResultT]) -> ResultT:
        """Like `run_read`, for a few indexed rows that need no common snapshot. It saves the thread."""
        if self.postgres_writer:
            return await self.postgres_writer.run_short_read(operation)
        if self._sqlite_writer:
            with suppress(StorageError):  # a long VACUUM holds the write lock, which a read does not need
                return await self.run_write(operation)
        return await self.run_read(operation)

    async def check_connection(self) -> None:
        """Raise StorageError if no connection can be opened."""
        await self.run_read(lambda transaction: None)

    def close(self) -> None:
        self._executor.shutdown()
        if self._sqlite_writer:
            self._sqlite_writer.close()
        self.engine.dispose()

    async def _run_on_sqlite(self, writer: SqliteWriter, operation: Callable[[Transaction], ResultT]) -> ResultT:
        with translate_outage_errors():
            transaction = Transaction(writer.connection)
            return await writer.run_transaction(
                partial(run_and_flush, operation, transaction), partial(self._schedule_notified_keys, transaction)
            )

    async def _run_in_thread(self, engine: Engine, operation: Callable[[Transaction], ResultT]) -> ResultT:
        def run_transaction() -> ResultT:
            with translate_outage_errors(), begin_transaction(engine) as transaction:
                return operation(transaction)

        return await asyncio.get_running_loop().run_in_executor(self._executor, run_transaction)

    def _schedule_notified_keys(self, transaction: Transaction) -> None:
        for partition_id in transaction.notified_partition_ids:
            self.schedule_partition(partition_id)
        for chat_id in transaction.notified_chat_ids:
            self.schedule_chat(chat_id)


def run_and_flush(operation: Callable[[Transaction], ResultT], transaction: Transaction) -> ResultT:
    with closing(transaction):
        result = operation(transaction)
        transaction.flush_session()
        return result


@contextmanager
def translate_outage_errors() -> Iterator[None]:
    """Raise StorageError if the database is unavailable. An error caused by the statement propagates unchanged."""
    try:
        yield
    except Exception as error:
        cause = error.orig if isinstance(error, DBAPIError) else error
        if _is_outage(cause):
            raise StorageError(str(cause).partition("\n")[0]) from None
        raise


def _is_outage(error: BaseException | None) -> bool:
    # Outages are retried without limit, so misclassifying a statement's error would block its partition forever.
    if isinstance(error, sqlite3.Error):
        primary_code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
        is_corrupt = primary_code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
        return is_corrupt or (isinstance(error, sqlite3.OperationalError) and primary_code != sqlite3.SQLITE_ERROR)
    if not type(error).__module__.startswith("psycopg"):
        return False
    from storage.db.postgres import is_outage

    return is_outage(error)


def _create_postgres_engine(url: str) -> Engine:
    from storage.db.postgres import create_pooled_engine

    return create_pooled_engine(url, THREAD_POOL_SIZE)


def _create_sqlite_engine(path: Path) -> Engine:
    url = URL.create("sqlite", database=str(path))
    engine = create_engine(url, pool_size=THREAD_POOL_SIZE + 1, hide_parameters=True)

    @event.listens_for(engine, "connect")
    def configure_connection(driver_connection: Any, _connection_record: Any) -> None:
        driver_connection.isolation_level = None
        driver_connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON")

    @event.listens_for(engine, "begin")
    def emit_begin(connection: Connection) -> None:
        # A deferred transaction that reads and then writes fails without waiting if another wrote in between.
        is_read_only = connection.get_execution_options().get("is_read_only")
        if not connection.connection.in_transaction:  # SqliteWriter begins its own
            connection.connection.cursor().execute("BEGIN" if is_read_only else "BEGIN IMMEDIATE")

    return engine
