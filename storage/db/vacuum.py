"""Removes the remains of deleted rows from the SQLite files."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

from storage.db.database import StorageError
from storage.db.sqlite_writer import BUSY_POLL_INTERVAL

BUSY_TIMEOUT = 10


def vacuum_databases(data_directory: Path) -> None:
    """Rebuild each SQLite file in `data_directory` and truncate its write-ahead log. This call blocks.

    Even with `secure_delete`, SQLite leaves copies of relocated rows in its pages and in the log.
    """
    for path in data_directory.glob("*.sqlite"):
        try:
            with closing(sqlite3.connect(path, timeout=BUSY_TIMEOUT, isolation_level=None)) as connection:
                connection.execute("VACUUM")
                deadline = time.monotonic() + BUSY_TIMEOUT
                # The first write after VACUUM starts a checkpoint, for which SQLite's own timeout does not wait.
                while connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    if time.monotonic() > deadline:
                        raise StorageError(f"Cannot truncate the write-ahead log: {path.name} is busy")
                    time.sleep(BUSY_POLL_INTERVAL)
        except sqlite3.OperationalError as error:
            raise StorageError(str(error)) from None
