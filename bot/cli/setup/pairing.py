"""Identifies the desk and its admin from a message that contains a one-time code."""

import asyncio
import secrets
import time
from dataclasses import dataclass

import typer
from aiogram import Bot
from aiogram.exceptions import (
    ClientDecodeError,
    TelegramConflictError,
    TelegramNetworkError,
    TelegramRetryAfter,
    TelegramServerError,
)
from aiogram.types import Message, User

from bot.cli.setup.telegram_checks import CHAT_ACCESS_ERRORS, MAKE_PRIVATE_FIX, open_bot, resolve_desk
from bot.intake.validation import UPDATE_TYPES, parse_update
from bot.settings import Settings
from bot.telegram.methods import GetRawUpdates
from graph.errors import SetupError

PAIRING_TIMEOUT = 900
# Telegram turns a more frequent getUpdates call into a long poll, which would terminate a running bot's own poll.
POLL_INTERVAL = 3.1
MAX_UPDATES_PER_RESPONSE = 100


class PairingUnavailableError(Exception):
    """The code cannot be received without losing updates or disturbing their consumer. The message gives the cause."""


@dataclass(frozen=True)
class DeskCandidate:
    chat_id: int
    title: str
    admin_candidates: list[User]  # the user chooses one of these as the bot's admin


async def pair_desk(settings: Settings) -> DeskCandidate:
    """Print a one-time code, and return the first valid group in which it is sent, with the sender as admin."""
    async with open_bot(settings) as bot:
        if (await bot.get_webhook_info()).url:
            raise PairingUnavailableError("this bot's messages go to a webhook")
        username = (await bot.get_me()).username
        while True:
            # A new code for each attempt, because one sent to the wrong chat is exposed to its members.
            code = secrets.token_hex(5)
            typer.echo(
                "Make a private group for the operators, best with Topics on. Open this link and choose the group:\n"
                f"  https://t.me/{username}?startgroup={code}&admin=manage_topics+delete_messages\n"
                "Or add the bot as an administrator yourself, and send this in the group:\n"
                f"  /start@{username} {code}\n"
                "Whoever sends it becomes the bot's admin. Waiting… (Ctrl+C to type the group's id instead)"
            )
            message = await _wait_for_code(bot, code)
            try:
                if message.sender_chat or not message.from_user:
                    raise SetupError("That was sent anonymously. Turn off Remain Anonymous in your admin rights.")
                chat_id, title = await _validate_desk(bot, message.chat.id)
                return DeskCandidate(chat_id, title, [message.from_user])
            except SetupError as error:
                typer.secho(f"{error} Then use the new code below.\n", fg="yellow")


async def fetch_desk_candidate(settings: Settings, chat_id: int) -> DeskCandidate:
    """Return the group `chat_id` with its human administrators, the creator first."""
    async with open_bot(settings) as bot:
        chat_id, title = await _validate_desk(bot, chat_id)
        members = sorted(await bot.get_chat_administrators(chat_id), key=lambda member: member.status != "creator")
        return DeskCandidate(chat_id, title, [member.user for member in members if not member.user.is_bot])


async def _validate_desk(bot: Bot, chat_id: int) -> tuple[int, str]:
    """Return the current id and the title of `chat_id`. Raise SetupError if it cannot be the desk."""
    try:
        desk = await resolve_desk(bot, chat_id)
        chat = await desk.fetch_chat()
    except CHAT_ACCESS_ERRORS as error:
        raise SetupError(f"The bot cannot post there ({error.message}). Add it as an administrator.") from None
    if chat.type not in ("group", "supergroup"):
        raise SetupError("That chat is not a group. Make one for the operators.")
    if chat.is_public:
        raise SetupError(f"Anyone can join “{chat.title}”, and could approve refunds. {MAKE_PRIVATE_FIX}")
    return desk.chat_id, chat.title or ""


async def _wait_for_code(bot: Bot, code: str) -> Message:
    """Poll until a message contains `code`.

    No offset is sent, so no update is confirmed, and customers' messages stay queued for `deskhand run`.
    """
    deadline = time.monotonic() + PAIRING_TIMEOUT
    while time.monotonic() < deadline:
        await asyncio.sleep(POLL_INTERVAL)
        try:
            raw_updates = await bot(GetRawUpdates(offset=None, timeout=0, allowed_updates=UPDATE_TYPES))
        except TelegramConflictError:
            raise PairingUnavailableError("another program is reading this bot's messages") from None
        except (TelegramNetworkError, TelegramServerError, ClientDecodeError, TelegramRetryAfter):
            raw_updates = []
        for raw_update in raw_updates:
            update = parse_update(raw_update)
            if update and update.message and code in (update.message.text or "").lower():
                return update.message
        if len(raw_updates) >= MAX_UPDATES_PER_RESPONSE:
            raise PairingUnavailableError(
                f"{MAX_UPDATES_PER_RESPONSE} or more messages wait for this bot, and reading past them would lose them"
            )
    raise PairingUnavailableError("no message with the code came; another program may be taking this bot's messages")
