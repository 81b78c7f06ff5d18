"""Writes the commands' warnings and errors."""

import typer


def print_diagnostic(message: str) -> None:
    """Print `message` to stderr, so that stdout holds only the command's result."""
    typer.echo(f"deskhand: {message}", err=True)
