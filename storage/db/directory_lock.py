"""The lock that gives one process exclusive use of DATA_DIR."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from graph.errors import SetupError

LOCK_TIMEOUT = 1


@contextmanager
def lock_directory(data_directory: Path) -> Iterator[None]:
    """Create `data_directory`, accessible only to its owner, and lock it. Raise SetupError if either fails."""
    try:
        data_directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        # SQLite's file lock is portable, and the operating system releases it when the process exits.
        lock_connection = sqlite3.connect(data_directory / "lock", timeout=LOCK_TIMEOUT, isolation_level=None)
    except (OSError, sqlite3.OperationalError) as error:
        raise SetupError(f"DATA_DIR: cannot write to {data_directory}: {error}.") from None
    with closing(lock_connection):
        try:
            lock_connection.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise SetupError(f"DATA_DIR: cannot write to {data_directory}: {error}.") from None
            raise SetupError(f"DATA_DIR: another Deskhand is running on {data_directory}. Stop it first.") from None
        yield
