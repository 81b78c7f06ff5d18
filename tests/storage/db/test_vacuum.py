import sqlite3
from functools import partial

import pytest

from storage.db import vacuum
from storage.db.database import StorageError


@pytest.fixture
def busy_results(tmp_path, monkeypatch):
    """Return a list with the `busy` result of each next checkpoint. SQLite returns 1 at once if another one runs."""
    busy_results = []

    class ScriptedConnection(sqlite3.Connection):
        def execute(self, statement):
            return super().execute(f"SELECT {busy_results.pop(0)}" if "wal_checkpoint" in statement else statement)

    (tmp_path / "deskhand.sqlite").touch()
    monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=ScriptedConnection))
    return busy_results


def test_busy_checkpoint_is_retried(busy_results, tmp_path):
    busy_results += [1, 0]
    vacuum.vacuum_databases(tmp_path)
    assert busy_results == []


def test_checkpoint_that_stays_busy_is_an_outage(busy_results, tmp_path, monkeypatch):
    monkeypatch.setattr(vacuum, "BUSY_TIMEOUT", -1)
    busy_results.append(1)
    with pytest.raises(StorageError, match="is busy"):
        vacuum.vacuum_databases(tmp_path)
