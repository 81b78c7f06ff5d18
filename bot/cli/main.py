"""Declares the commands, and reports expected errors as one line instead of a traceback."""

import sys

import typer

from bot.cli import backup, demo, diagram, doctor, init, link, order, product, run, texts
from bot.cli.evaluation import replay, search, triage
from bot.cli.evaluation.conversations.command import evaluate_conversations
from bot.cli.output import print_diagnostic
from graph.errors import SetupError, UnavailableError

cli = typer.Typer(
    help="A Telegram support bot for online shops.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
evaluation_cli = typer.Typer(help="Score conversations, triage or search, or replay saved turns.", no_args_is_help=True)


def print_version() -> None:
    """Print the installed version."""
    from importlib import metadata

    typer.echo(metadata.version("deskhand"))


cli.command("run")(run.run_bot)
cli.command("demo")(demo.run_demo)
cli.command("init")(init.run_init)
cli.command("doctor")(doctor.run_doctor)
cli.command("graph")(diagram.write_diagram)
cli.command("order")(order.print_order)
cli.command("product")(product.print_products)
cli.command("link")(link.print_link)
cli.command("texts")(texts.print_texts)
cli.command("backup")(backup.back_up_data)
cli.command("restore")(backup.restore_data)
cli.command("move")(backup.move_data)
cli.command("version")(print_version)
cli.add_typer(evaluation_cli, name="eval")
evaluation_cli.command("conversations")(evaluate_conversations)
evaluation_cli.command("triage")(triage.evaluate_triage)
evaluation_cli.command("search")(search.evaluate_search)
evaluation_cli.command("replay")(replay.evaluate_replay)


def main() -> None:
    try:
        cli()
    except (SetupError, UnavailableError) as error:
        print_diagnostic(str(error))
        sys.exit(2)
