from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from graph.errors import SetupError
from storage.db.database import Database
from storage.db.migrator import upgrade_schema
from storage.schema import Record


@pytest.fixture
async def database(unmigrated_database_url, tmp_path):
    """A database that has only what the migrations create."""
    with closing(Database(tmp_path, unmigrated_database_url)) as database:
        await database.run_write(upgrade_schema)
        yield database


async def test_migrated_database_matches_schema(database):
    def list_differences(transaction):
        return compare_metadata(MigrationContext.configure(transaction.connection), Record.metadata)

    assert await database.run_read(list_differences) == []


async def test_upgrade_of_later_revision_raises_setup_error(database):
    statement = text("UPDATE alembic_version SET version_num = '9999'")
    await database.run_write(lambda transaction: transaction.connection.execute(statement))
    with pytest.raises(SetupError, match="Upgrade Deskhand"):
        await database.run_write(upgrade_schema)
