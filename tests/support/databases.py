"""Fixtures that run the migrations and compile each SQL statement once for the session, not once for each test."""

import asyncio
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.support.postgres import create_database


class SharedStatementCache(dict):
    """A `compiled_cache` for several engines. SQLAlchemy's key starts with the engine's own dialect instance."""

    def get(self, key):
        return super().get(_replace_dialect_with_class(key))

    def __setitem__(self, key, compiled_statement):
        super().__setitem__(_replace_dialect_with_class(key), compiled_statement)


def _replace_dialect_with_class(key):
    dialect, *other_parts = key
    return type(dialect), *other_parts


@pytest.fixture(scope="session")
def _share_compiled_statements():
    """Make every `Database` that is created from now on use one SharedStatementCache."""
    from storage.db.database import Database

    cache, initialize_database = SharedStatementCache(), Database.__init__

    def initialize_with_cache(database, *arguments, **options):
        initialize_database(database, *arguments, **options)
        for engine in (database.engine, database._read_engine):
            engine.update_execution_options(compiled_cache=cache)

    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(Database, "__init__", initialize_with_cache)
        yield


@pytest.fixture(scope="session")
def migrated_directory(tmp_path_factory, _share_compiled_statements):
    """A directory with an empty, migrated SQLite database."""
    from storage.db.database import Database, begin_transaction
    from storage.db.migrator import upgrade_schema

    directory = tmp_path_factory.mktemp("migrated")
    with closing(Database(directory)) as database, begin_transaction(database.engine) as transaction:
        upgrade_schema(transaction)
    return directory


@pytest.fixture
def cached_sqlite_schema(migrated_directory, monkeypatch):
    """Make `open_store` fill a new SQLite database from a dump of the migrations' result, without running them."""
    from storage.db import migrator
    from storage.db.database import DATABASE_FILE_NAME

    head_revision = migrator.HEAD_REVISION

    def upgrade_schema(transaction):
        execute_sql = transaction.connection.exec_driver_sql
        is_new_sqlite = transaction.is_sqlite and not execute_sql("SELECT count(*) FROM sqlite_master").scalar()
        if is_new_sqlite and head_revision == migrator.HEAD_REVISION:  # a test may patch it to an older revision
            with closing(sqlite3.connect(migrated_directory / DATABASE_FILE_NAME)) as connection:
                _begin, *statements, _commit = connection.iterdump()
            for statement in statements:
                execute_sql(statement)
        migrator.upgrade_schema(transaction)

    monkeypatch.setattr("storage.db.store.upgrade_schema", upgrade_schema)


@pytest.fixture(scope="session")
def _postgres_template_name(postgres_server, tmp_path_factory):
    from storage.db.store import open_store

    async def migrate_database(url):
        async with open_store(tmp_path_factory.getbasetemp(), url):
            pass

    with create_database(postgres_server) as url, ThreadPoolExecutor(1) as executor:
        executor.submit(asyncio.run, migrate_database(url)).result()  # asyncio.run would unset this thread's loop
        yield url.rpartition("/")[2]


@pytest.fixture
def migrated_postgres_url(postgres_server, _postgres_template_name):
    """The URL of a PostgreSQL database that has every table and no rows."""
    with create_database(postgres_server, _postgres_template_name) as url:
        yield url


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    """None for SQLite, and then `migrated_postgres_url`.

    Request this before `create_harness`, so that the database is dropped only after the bot has stopped.
    """
    return request.getfixturevalue("migrated_postgres_url") if request.param == "postgresql" else None


@pytest.fixture(params=["sqlite", "postgresql"])
def unmigrated_database_url(request):
    """Like `database_url`, but the PostgreSQL database has no tables."""
    return request.getfixturevalue("postgres_url") if request.param == "postgresql" else None
