"""The `deskhand init` command."""

import typer

from bot.cli.doctor import run_doctor


def run_init() -> None:
    """Set the bot up by answering questions. Writes .env in the current directory."""
    from bot.cli.setup.wizard import Wizard

    Wizard().run_steps()
    typer.secho("\nSaved to .env. Checking everything", bold=True)
    run_doctor()
    typer.echo("Start the bot with `deskhand run`, or restart it if it is running.")
