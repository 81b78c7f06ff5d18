import shutil
from contextlib import closing

import pytest

from storage.db.database import DATABASE_FILE_NAME, Database


@pytest.fixture
async def database(database_url, migrated_directory, tmp_path):
    """An empty, migrated database of each dialect."""
    if not database_url:
        shutil.copy(migrated_directory / DATABASE_FILE_NAME, tmp_path)
    with closing(Database(tmp_path, database_url)) as empty_database:
        yield empty_database
