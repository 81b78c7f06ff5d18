"""Checks `.env`, the data directory and the database."""

import os
from difflib import get_close_matches
from pathlib import Path

from bot.cli.setup.findings import Finding, FindingStream
from bot.settings import ENV_FILE, Settings, read_env_file, reveal_secret
from storage.db.database import Database, StorageError
from storage.db.store import has_customers


async def check_setting_names(settings: Settings) -> FindingStream:
    """Report the variables in `.env` that resemble a setting's name. The others may belong to other programs."""
    setting_names = [field_name.upper() for field_name in Settings.model_fields]
    for name in read_env_file(ENV_FILE):
        if name not in setting_names and (matches := get_close_matches(name, setting_names, n=1, cutoff=0.7)):
            yield Finding("warn", "Settings", f"{name} in .env is not a setting.", f"Did you mean {matches[0]}?")


async def check_storage(settings: Settings) -> FindingStream:
    """Check DATA_DIR, DATABASE_URL and the permissions of `.env`."""
    data_directory = settings.data_dir.absolute()
    nearest_existing_path = next(path for path in (data_directory, *data_directory.parents) if os.path.lexists(path))
    if nearest_existing_path.is_dir() and os.access(nearest_existing_path, os.W_OK | os.X_OK):
        yield Finding("ok", "Storage", f"{data_directory} can be written")
    else:
        fix = "Set DATA_DIR to a directory that this user owns."
        yield Finding("FAIL", "Storage", f"{data_directory} cannot be written.", fix)
    if database_url := reveal_secret(settings.database_url):
        async for finding in _check_postgres(data_directory, database_url):
            yield finding
    if os.name == "posix" and ENV_FILE.is_file() and ENV_FILE.stat().st_mode & 0o077:
        yield Finding("warn", "Secrets", "Other users of this machine can read .env.", "Run `chmod 600 .env`.")


async def _check_postgres(data_directory: Path, database_url: str) -> FindingStream:
    database = Database(data_directory, database_url)
    try:
        await database.check_connection()
    except StorageError as error:
        yield Finding("FAIL", "Database", str(error), "Start PostgreSQL, or correct DATABASE_URL.")
    else:
        yield Finding("ok", "Database", "PostgreSQL answers")
        if await has_customers(data_directory):
            text = f"{data_directory} holds SQLite data too."
            yield Finding("warn", "Database", text, "If the bot should go on with it, run `deskhand move`.")
    finally:
        database.close()
