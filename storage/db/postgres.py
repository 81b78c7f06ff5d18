"""PostgreSQL connections, and the tables that exist only there. Importing this module needs the `postgres` extra."""

import asyncio
import re
import selectors
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Self

from sqlalchemy import Engine, create_engine, event
from sqlalchemy.dialects import postgresql
from sqlalchemy.exc import DisconnectionError
from sqlalchemy.pool import ConnectionPoolEntry

from graph.errors import SetupError

try:
    import psycopg
    from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
    from procrastinate.schema import SchemaManager
    from psycopg.conninfo import conninfo_to_dict
    from psycopg_pool import AsyncConnectionPool
except ImportError:
    raise SetupError(
        "DATABASE_URL needs the `postgres` extra: pip install -c requirements.lock '.[postgres]' (in the checkout)"
    ) from None

APPLICATION_NAME = "deskhand"
ENGINE_URL = "postgresql+psycopg://"
CONNECT_TIMEOUT = 5
SETUP_LOCK_POLL_INTERVAL = 0.1
# Without these, a connection to a host that has disappeared hangs for hours.
KEEPALIVE_PARAMETERS = {
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 15_000,
}

# SQLSTATE codes.
_PROGRAM_LIMIT_EXCEEDED_CLASS = "54"
_READ_ONLY_TRANSACTION = "25006"
_IDLE_IN_TRANSACTION_TIMEOUT = "25P03"

# `poll` takes one system call where `epoll` takes four, on every checkout. Windows has neither.
_SELECTOR_CLASS = getattr(selectors, "PollSelector", selectors.SelectSelector)

_TRY_SETUP_LOCK = "SELECT pg_try_advisory_lock(hashtext('deskhand setup'))"


def get_connection_parameters(url: str) -> dict[str, Any]:
    """Return psycopg's connection arguments for `url`. Raise SetupError, without quoting `url`, if it is malformed."""
    libpq_url = re.sub(r"^postgres\w*\+\w+:", "postgresql:", url)  # a SQLAlchemy URL may name a driver
    try:
        url_parameters = conninfo_to_dict(libpq_url)
    except psycopg.ProgrammingError:
        url_parameters = {}
    # An unescaped @ or / in the password moves part of it into the host or the port, which libpq's errors quote.
    if not url_parameters or "@" in f"{url_parameters.get('host')}{url_parameters.get('dbname')}":
        raise SetupError(
            "DATABASE_URL: write it like postgresql://user:password@host/name, "
            "with @ / % and spaces in the password as %40 %2F %25 and %20."
        )
    defaults = {"connect_timeout": CONNECT_TIMEOUT, **KEEPALIVE_PARAMETERS}
    return {**defaults, **url_parameters, "application_name": APPLICATION_NAME}


def is_outage(error: BaseException | None) -> bool:
    """Return True if `error` is caused by the server's state rather than by the statement or its values."""
    sqlstate = getattr(error, "sqlstate", None) or ""
    if sqlstate in (_READ_ONLY_TRANSACTION, _IDLE_IN_TRANSACTION_TIMEOUT):
        return True
    return isinstance(error, psycopg.OperationalError) and not sqlstate.startswith(_PROGRAM_LIMIT_EXCEEDED_CLASS)


async def open_connection(url: str) -> psycopg.AsyncConnection[Any]:
    return await psycopg.AsyncConnection.connect(autocommit=True, **get_connection_parameters(url))


class _ConnectionPool(AsyncConnectionPool[Any]):
    async def getconn(self, timeout: float | None = None) -> Any:  # noqa: ASYNC109
        """Raise a cancellation that arrives together with the connection. On Python 3.11 the base class drops it."""
        task = asyncio.current_task()
        cancellation_count = task.cancelling() if task else 0
        connection = await super().getconn(timeout)
        if task and task.cancelling() > cancellation_count:
            await self.putconn(connection)
            raise asyncio.CancelledError
        return connection


def create_pool(url: str, max_size: int) -> AsyncConnectionPool[Any]:
    """Return an unopened autocommit pool: a process that freezes between two statements then holds no lock."""
    return _ConnectionPool(
        kwargs=get_connection_parameters(url),
        configure=lambda connection: connection.set_autocommit(True),
        min_size=1,
        max_size=max_size,
        open=False,
        timeout=CONNECT_TIMEOUT,
        reconnect_timeout=CONNECT_TIMEOUT,  # otherwise the reconnection backoff grows to minutes
        check=_check_pooled_connection,
    )


def get_engine_options(url: str, pool_size: int) -> dict[str, Any]:
    return {"connect_args": get_connection_parameters(url), "pool_size": pool_size, "hide_parameters": True}


def create_pooled_engine(url: str, pool_size: int) -> Engine:
    engine = create_engine(ENGINE_URL, **get_engine_options(url, pool_size))
    replace_dropped_connections(engine)
    return engine


def replace_dropped_connections(engine: Engine) -> None:
    @event.listens_for(engine, "checkout")
    def check_connection(_connection: object, pool_entry: ConnectionPoolEntry, _proxy: object) -> None:
        if pool_entry.driver_connection and _is_dropped(pool_entry.driver_connection):
            raise DisconnectionError


async def _check_pooled_connection(connection: psycopg.AsyncConnection[Any]) -> None:
    if _is_dropped(connection):
        await AsyncConnectionPool.check_connection(connection)  # fails, and so marks the connection as broken


def _is_dropped(connection: psycopg.BaseConnection[Any]) -> bool:
    """Return True if the idle `connection` was closed by the server or by keepalive. Unlike a ping, this sends nothing.

    The socket of an idle connection is readable only when it holds the server's last error or the end of the stream.
    """
    if connection.closed:
        return True
    with _SELECTOR_CLASS() as selector:
        selector.register(connection.fileno(), selectors.EVENT_READ)
        return bool(selector.select(0))


class Insert(postgresql.Insert):
    """An INSERT whose `on_conflict_do_update` takes `index_elements` first, as the SQLite dialect's does."""

    inherit_cache = True

    def on_conflict_do_update(self, index_elements: Any, **options: Any) -> Self:  # type: ignore[override]
        return super().on_conflict_do_update(index_elements=index_elements, **options)


async def prepare_database(url: str) -> None:
    """Create or upgrade the tables of the checkpointer, the job queue and the lease."""
    try:
        async with await open_connection(url) as connection:
            # Polled, because the checkpointer's CREATE INDEX CONCURRENTLY would deadlock with a blocked statement.
            while not await _fetch_scalar(connection, _TRY_SETUP_LOCK):  # noqa: ASYNC110
                await asyncio.sleep(SETUP_LOCK_POLL_INTERVAL)
            if await _fetch_scalar(connection, "SHOW server_encoding") != "UTF8":
                raise SetupError("DATABASE_URL: the database must be created with ENCODING 'UTF8'.")
            await AsyncPostgresSaver(connection).setup()
            await _upgrade_job_schema(connection)
            await connection.execute(
                "CREATE TABLE IF NOT EXISTS lease (id int PRIMARY KEY, holder text NOT NULL, ends timestamptz NOT NULL)"
            )
    except psycopg.Error as error:
        cause = " ".join(str(error).partition("\n")[0].split()).rstrip(".")
        raise SetupError(f"DATABASE_URL: {cause}.") from None


async def _upgrade_job_schema(connection: psycopg.AsyncConnection[Any]) -> None:
    """Apply Procrastinate's migrations. It does not track them, so the jobs table's comment names the last applied."""
    script_paths = {path.name: path for path in sorted(Path(SchemaManager.get_migrations_path()).glob("*.sql"))}
    last_applied = await _fetch_scalar(
        connection, "SELECT obj_description(to_regclass('procrastinate_jobs'), 'pg_class')"
    )
    if last_applied is None:
        scripts = {max(script_paths): SchemaManager.get_schema().encode()}
    else:
        scripts = {name: path.read_bytes() for name, path in script_paths.items() if name > last_applied}
    for name, script in scripts.items():
        async with nullcontext() if b"CONCURRENTLY" in script else connection.transaction():
            await connection.execute(script)
            await connection.execute(f"COMMENT ON TABLE procrastinate_jobs IS '{name}'")


async def _fetch_scalar(connection: psycopg.AsyncConnection[Any], query: str) -> Any:
    cursor = await connection.execute(query)
    row = await cursor.fetchone()
    return row[0] if row else None
