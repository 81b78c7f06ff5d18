"""The `deskhand link` command."""

import re
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.order import fetch_order
from bot.cli.output import print_diagnostic
from graph.errors import SetupError, UnavailableError

if TYPE_CHECKING:
    from bot.settings import Settings


def print_link(
    number: Annotated[str, typer.Argument(help="The order's number.")],
    bot_username: Annotated[
        str | None, typer.Option("--bot", help="The bot's username. Without it, Telegram is asked.")
    ] = None,
    created_at: Annotated[
        datetime | None,
        typer.Option("--date", formats=["%Y-%m-%d"], help="The order's creation date. Default: from ORDERS_SOURCE."),
    ] = None,
) -> None:
    """Print a link that opens the bot as an order's proven owner."""
    import asyncio

    from bot.settings import load_settings, require_setting
    from storage.orders.signed_links import OrderLink, sign_link

    settings = load_settings()
    if settings.link_secret is None:
        raise SetupError(
            "LINK_SECRET is not set. Put a long random string in .env, such as `openssl rand -hex 32` prints."
        )
    if bot_username is None:
        require_setting(settings.bot_token, "BOT_TOKEN")
    elif not re.fullmatch(r"@?[A-Za-z0-9_]{4,32}", bot_username):
        raise SetupError(f"--bot: “{bot_username}” is not a Telegram username.")

    if settings.orders_source:
        # A signature covers one exact number, so the typed `4412` is replaced by the shop's `00-004412`.
        if order := fetch_order(settings, number):
            number, created_at = order.number, created_at or order.created_at
        else:
            print_diagnostic(f"there is no order {number} yet. The link will work for exactly that number.")
    if created_at is None:
        print_diagnostic(f"order {number} has no known date, so the link is bound when first opened. Pass --date.")
    link = OrderLink(number, created_at.date() if created_at else None)
    payload = sign_link(settings.link_secret.get_secret_value(), link)
    username = bot_username.removeprefix("@") if bot_username else asyncio.run(_fetch_bot_username(settings))
    typer.echo(f"https://t.me/{username}?start={payload}")


async def _fetch_bot_username(settings: "Settings") -> str | None:
    from bot.telegram.client import API_ERRORS, create_bot

    async with create_bot(settings) as bot:
        try:
            return (await bot.get_me()).username
        except API_ERRORS as error:
            raise UnavailableError(f"Telegram did not name the bot ({type(error).__name__}). Pass --bot.") from None
