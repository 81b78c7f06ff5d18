import stat
import zipfile

import pytest
from sqlalchemy import select, text

from graph.domain.grant import OrderGrant
from graph.domain.order import Order
from graph.errors import SetupError
from storage.backup import RESTORE_ID_GAP, create_backup, restore_backup
from storage.db.store import open_store
from storage.repositories import inbox
from storage.schema import Customer, Record, Ticket

SOURCE_DIRECTORY_NAME = "old ?#%20"  # these characters are special in URLs


def insert_ticket(transaction, customer_id):
    ticket = Ticket(customer_id=customer_id, opened_at=1, active_at=1)
    transaction.session.add(ticket)
    transaction.session.flush()
    return ticket


def read_all_rows(transaction):
    return {table.name: transaction.session.execute(select(table)).all() for table in Record.metadata.sorted_tables}


@pytest.fixture
async def source_store(tmp_path, cached_sqlite_schema):
    """A store whose newest ticket was deleted."""

    def insert_rows(transaction):
        grants = [OrderGrant.from_order(Order(number="41000"))]
        customer = Customer(id=2**40, name="Анна 'O\"Neil' %s", is_banned=True, order_grants=grants)
        transaction.session.add(customer)
        inbox.add_unique_entry(transaction, "key", 2**40, "TimerExpired {}")
        insert_ticket(transaction, 1)
        transaction.session.delete(insert_ticket(transaction, 2))

    async with open_store(tmp_path / SOURCE_DIRECTORY_NAME) as store:
        await store.database.run_write(insert_rows)
        yield store


@pytest.fixture
async def backup_path(source_store, tmp_path):
    await create_backup(tmp_path / SOURCE_DIRECTORY_NAME, None, tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


async def test_restore_copies_every_row_and_reuses_no_id(source_store, backup_path, tmp_path, unmigrated_database_url):
    assert await restore_backup(backup_path, tmp_path / "new", unmigrated_database_url) == 1
    with pytest.raises(SetupError, match="already holds data"):
        await restore_backup(backup_path, tmp_path / "new", unmigrated_database_url)
    async with open_store(tmp_path / "new", unmigrated_database_url) as store:
        source_rows = await source_store.database.run_read(read_all_rows)
        assert await store.database.run_read(read_all_rows) == source_rows | {"controls": [("backup_restored", True)]}
        ticket = await store.database.run_write(lambda transaction: insert_ticket(transaction, 3))
    assert ticket.id == 3 + RESTORE_ID_GAP


async def test_backup_file_is_readable_only_by_its_owner(backup_path):
    assert stat.S_IMODE(backup_path.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("directory_name", "file_name", "expected_message"),
    [
        (SOURCE_DIRECTORY_NAME, "backup.zip", "already exists"),
        (SOURCE_DIRECTORY_NAME, "missing/new.zip", "No such file"),
        ("mistyped", "new.zip", "holds no data"),
    ],
)
async def test_backup_with_invalid_path_creates_no_file(
    backup_path, tmp_path, directory_name, file_name, expected_message
):
    with pytest.raises(SetupError, match=expected_message):
        await create_backup(tmp_path / directory_name, None, tmp_path / file_name)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["backup.zip", SOURCE_DIRECTORY_NAME]


async def test_restore_of_invalid_file_writes_nothing(backup_path, tmp_path):
    valid_bytes, invalid_path = backup_path.read_bytes(), tmp_path / "invalid.zip"
    with pytest.raises(SetupError, match="No such file"):
        await restore_backup(invalid_path, tmp_path / "new", None)
    with zipfile.ZipFile(invalid_path, "w") as archive:
        archive.writestr("orders.csv", "number")
    truncated_bytes = valid_bytes[: len(valid_bytes) // 2]
    corrupt_bytes = valid_bytes[:200] + bytes(50) + valid_bytes[250:]
    for content in (invalid_path.read_bytes(), b"", truncated_bytes, corrupt_bytes):
        invalid_path.write_bytes(content)
        with pytest.raises(SetupError, match="damaged, or is not a Deskhand backup"):
            await restore_backup(invalid_path, tmp_path / "new", None)
    assert not (tmp_path / "new").exists()


async def test_backup_of_older_revision_fails_without_upgrading(tmp_path):
    async with open_store(tmp_path) as store:
        statement = text("UPDATE alembic_version SET version_num = '0000'")
        await store.database.run_write(lambda transaction: transaction.connection.execute(statement))
        with pytest.raises(SetupError, match="older format"):
            await create_backup(tmp_path, None, tmp_path / "backup.zip")
