"""The `deskhand backup`, `restore` and `move` commands."""

from collections.abc import Coroutine
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from graph.errors import SetupError


def back_up_data(
    file: Annotated[Path, typer.Argument(help="The file to write, or its directory.")] = Path(),
) -> None:
    """Save all that the bot has stored in one file. The bot can keep running."""
    from bot.settings import load_settings, reveal_secret
    from storage.backup import create_backup

    settings = load_settings()
    if not file.suffix and not file.exists():
        raise SetupError(f"There is no directory {file}. Create it, or name a .zip file.")
    if file.is_dir():
        file /= f"deskhand-{datetime.now(settings.time_zone):%Y%m%d-%H%M%S}.zip"
    ticket_count = _run_coroutine(create_backup(settings.data_dir, reveal_secret(settings.database_url), file))
    typer.echo(f"Saved to {file}. Tickets: {ticket_count}.")


def restore_data(file: Annotated[Path, typer.Argument(help="A file that `deskhand backup` wrote.")]) -> None:
    """Load a backup into an empty DATA_DIR, or an empty DATABASE_URL."""
    from bot.settings import load_settings, reveal_secret
    from storage.backup import restore_backup

    settings = load_settings()
    ticket_count = _run_coroutine(restore_backup(file, settings.data_dir, reveal_secret(settings.database_url)))
    typer.echo(f"Restored from {file}. Tickets: {ticket_count}.")


def move_data() -> None:
    """Move the SQLite data in DATA_DIR to the empty PostgreSQL database at DATABASE_URL."""
    from bot.settings import load_settings, require_setting, reveal_secret
    from storage.backup import move_to_postgres

    settings = load_settings()
    database_url = require_setting(reveal_secret(settings.database_url), "DATABASE_URL")
    ticket_count = _run_coroutine(move_to_postgres(settings.data_dir, database_url))
    typer.echo(f"Moved to PostgreSQL. Tickets: {ticket_count}.")
    typer.echo(f"Once the bot runs well, delete {settings.data_dir / '*.moved'}: /forget does not reach those files.")


def _run_coroutine(coroutine: Coroutine[Any, Any, int]) -> int:
    import asyncio

    # psycopg does not support the default event loop of Windows.
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        return runner.run(coroutine)
