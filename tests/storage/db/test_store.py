import asyncio
import socket
import sys

import pytest

from graph.errors import SetupError
from storage.db.database import DATABASE_FILE_NAME
from storage.db.store import open_store
from storage.repositories import inbox


async def get_setup_error(data_directory, url=None):
    """Return the message of the error from `open_store`, and assert that it is one line without the password."""
    with pytest.raises(SetupError) as error_info:
        async with open_store(data_directory, url):
            pass
    message = str(error_info.value)
    assert "\n" not in message
    assert "hunter" not in message
    return message


async def test_open_store_with_corrupt_file_names_directory(tmp_path):
    (tmp_path / DATABASE_FILE_NAME).write_text("no database" * 1000)
    assert await get_setup_error(tmp_path) == f"DATA_DIR: {tmp_path}: file is not a database."


@pytest.mark.parametrize(
    ("password", "expected_text"),
    [("hunter2", "refused"), ("x@hunter2", "%40"), ("hunter/2", "%2F"), ("hunter%zz", "%25"), ("hunter 2", "%20")],
)
async def test_open_store_with_unusable_url_reports_cause_without_password(tmp_path, password, expected_text):
    pytest.importorskip("psycopg", reason="the `postgres` extra is not installed")
    with socket.socket() as non_listening_socket:
        non_listening_socket.bind(("127.0.0.1", 0))
        url = f"postgresql://shop:{password}@127.0.0.1:{non_listening_socket.getsockname()[1]}/shop"
        assert expected_text in await get_setup_error(tmp_path, url)


async def test_open_store_without_psycopg_names_missing_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.delitem(sys.modules, "storage.db.postgres", raising=False)
    monkeypatch.delattr("storage.db.postgres", raising=False)
    assert "`postgres` extra" in await get_setup_error(tmp_path, "postgresql://shop:hunter2@127.0.0.1:1/shop")


async def test_open_store_concurrently_on_empty_database_succeeds(postgres_url, tmp_path):
    async def open_and_read():
        async with open_store(tmp_path, postgres_url.replace("postgresql:", "postgresql+psycopg:")) as store:
            return await store.database.run_read(inbox.list_pending_partitions)

    assert await asyncio.gather(open_and_read(), open_and_read(), open_and_read()) == [[], [], []]
