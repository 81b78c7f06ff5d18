"""Upgrades a database to this release's revision, and rejects one that a later release wrote."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, NullPool, create_engine, inspect, text

from graph.errors import SetupError
from storage import migrations
from storage.db.checkpoints import CHECKPOINTS_FILE_NAME
from storage.db.database import Transaction

HEAD_REVISION = "0011"


def upgrade_schema(transaction: Transaction) -> None:
    """Run every missing revision inside `transaction`."""
    connection = transaction.connection
    if not transaction.is_sqlite:  # serializes instances that start at the same time
        connection.execute(text("SELECT pg_advisory_xact_lock(hashtext('deskhand migrations'))"))
    if _read_revision(connection) == HEAD_REVISION:
        return

    # Imported late, because most starts need no migration and Alembic is slow to import.
    from alembic import command
    from alembic.config import Config

    with _connect_to_checkpoints(transaction) as checkpoint_connection:
        config = Config(attributes={"connection": connection, "checkpoint_connection": checkpoint_connection})
        config.set_main_option("script_location", str(Path(migrations.__file__).parent).replace("%", "%%"))
        command.upgrade(config, HEAD_REVISION)


def require_head_revision(transaction: Transaction) -> None:
    """Raise SetupError unless the database is at HEAD_REVISION."""
    revision = _read_revision(transaction.connection)
    if revision is None:
        raise SetupError("The database holds no data.")
    if revision != HEAD_REVISION:
        raise SetupError(f"The data is in the older format {revision}. Use the release that wrote it, or run this one.")


@contextmanager
def _connect_to_checkpoints(transaction: Transaction) -> Iterator[Connection]:
    """Yield a connection, in a transaction, to the database that holds LangGraph's tables.

    On SQLite that is a second file. It commits after every revision has succeeded and before `transaction` commits.
    A crash between the two commits repeats the revisions, so their changes to checkpoints must be idempotent.
    """
    if not transaction.is_sqlite:
        yield transaction.connection
        return
    path = Path(str(transaction.connection.engine.url.database)).with_name(CHECKPOINTS_FILE_NAME)

    def open_file() -> sqlite3.Connection:
        driver_connection = sqlite3.connect(path)
        driver_connection.execute("PRAGMA secure_delete=ON")
        return driver_connection

    with create_engine("sqlite://", creator=open_file, poolclass=NullPool, hide_parameters=True).begin() as connection:
        yield connection


def _read_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if revision and revision > HEAD_REVISION:
        raise SetupError(
            f"The data is in format {revision}, and this release reads up to {HEAD_REVISION}. Upgrade Deskhand."
        )
    return revision
