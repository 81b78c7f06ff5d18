"""Checks the token, the desk and the admins, without consuming an update or sending a message."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiogram import Bot
from aiogram.exceptions import (
    TelegramBadRequest,
    TelegramForbiddenError,
    TelegramMigrateToChat,
    TelegramNotFound,
    TelegramRetryAfter,
    TelegramUnauthorizedError,
)
from aiogram.types import ChatMember, ChatMemberAdministrator, ChatMemberRestricted, User

from bot.cli.setup.findings import Finding, FindingStream
from bot.core.desk import Desk
from bot.settings import Settings, require_setting
from bot.telegram.client import API_ERRORS, REVOKED_TOKEN_MESSAGE, create_bot
from graph.errors import SetupError

CHAT_ACCESS_ERRORS = (TelegramBadRequest, TelegramForbiddenError)
MAKE_PRIVATE_FIX = "In its settings, set Group Type to Private, unlink any channel and remove it from any community."
_PROMOTE_BOT_FIX = (
    "In the group's settings, open Administrators, add the bot, and allow Manage Topics and Delete Messages."
)


class TelegramUnreachableError(SetupError):
    """The Bot API did not respond, so the token may or may not be valid."""


@asynccontextmanager
async def open_bot(settings: Settings) -> AsyncIterator[Bot]:
    """Yield a Bot, and translate the API errors that the block raises into SetupError."""
    try:
        async with create_bot(settings) as bot:
            yield bot
    except (TelegramUnauthorizedError, TelegramNotFound):
        raise SetupError(REVOKED_TOKEN_MESSAGE) from None
    except TelegramRetryAfter as error:
        raise SetupError(f"Telegram limits this bot just now. Try again in {error.retry_after} s.") from None
    except API_ERRORS as error:
        # The error's message may quote the request URL, which contains the token.
        cause = type(error).__name__
        raise TelegramUnreachableError(
            f"Telegram cannot be reached ({cause}). Check the network, PROXY_URL and TELEGRAM_API_URL."
        ) from None


async def check_telegram(settings: Settings) -> FindingStream:
    async with open_bot(settings) as bot:
        bot_user = await bot.get_me()
        yield Finding("ok", "Token", f"@{bot_user.username}")
        streams = (
            _check_webhook(bot, settings),
            _check_desk(bot, bot_user, settings),
            _check_admins(bot, bot_user, settings),
        )
        for stream in streams:
            async for finding in stream:
                yield finding


async def resolve_desk(bot: Bot, chat_id: int) -> Desk:
    """Return the desk for `chat_id`, following a migration to a supergroup.

    Only a write request reveals a migration or a missing right to post, so this sends a chat action, which leaves no
    message.
    """
    try:
        await bot.send_chat_action(chat_id, "typing")
    except TelegramMigrateToChat as error:
        return Desk(bot, chat_id, error.migrate_to_chat_id)
    return Desk(bot, chat_id, chat_id)


async def _check_webhook(bot: Bot, settings: Settings) -> FindingStream:
    webhook = await bot.get_webhook_info()
    if webhook.url and not settings.webhook_url:
        text = "Telegram sends this bot's messages to a webhook, which `deskhand run` will remove."
        yield Finding("warn", "Webhook", text, "If another service still needs this bot, make a new one for Deskhand.")
    elif webhook.url and webhook.last_error_message and webhook.pending_update_count:
        text = f"{webhook.pending_update_count} update(s) wait, after the error: {webhook.last_error_message}"
        yield Finding("warn", "Webhook", text, "Start the bot, and make WEBHOOK_URL reach it over HTTPS.")


async def _check_desk(bot: Bot, bot_user: User, settings: Settings) -> FindingStream:
    try:
        desk = await resolve_desk(bot, require_setting(settings.operator_chat_id, "OPERATOR_CHAT_ID"))
        chat = await desk.fetch_chat()
        if chat.type not in ("group", "supergroup"):
            raise SetupError("OPERATOR_CHAT_ID is not a group. Run `deskhand init` to find the operators' group.")
        member = await bot.get_chat_member(desk.chat_id, bot_user.id)
    except SetupError as error:
        yield Finding("FAIL", "Group", str(error))
        return
    except CHAT_ACCESS_ERRORS as error:
        fix = "Add the bot to the group as an administrator. If OPERATOR_CHAT_ID is wrong, run `deskhand init`."
        yield Finding("FAIL", "Group", f"The bot cannot post in {settings.operator_chat_id}: {error.message}", fix)
        return

    if chat.is_public:
        yield Finding("FAIL", "Group", f"Anyone can join “{chat.title}” and approve refunds.", MAKE_PRIVATE_FIX)
    else:
        yield Finding("ok", "Group", f"“{chat.title}”, private, {'with' if desk.is_forum else 'without'} topics")
    if desk.chat_id != desk.configured_id:
        yield Finding(
            "warn", "Group", "It became a supergroup, with a new id.", f"Set OPERATOR_CHAT_ID={desk.chat_id}."
        )

    yield _check_rights(member, is_forum=desk.is_forum)
    yield _check_privacy_mode(member, bot_user)


def _check_rights(member: ChatMember, *, is_forum: bool) -> Finding:
    if not isinstance(member, ChatMemberAdministrator):
        is_muted = isinstance(member, ChatMemberRestricted) and not member.can_send_messages
        text = "The bot may not write in the group." if is_muted else "The bot is not an administrator of the group."
        return Finding("FAIL" if is_muted or is_forum else "warn", "Rights", text, _PROMOTE_BOT_FIX)
    if is_forum and not member.can_manage_topics:
        return Finding("FAIL", "Rights", "The bot cannot open a topic for each customer.", _PROMOTE_BOT_FIX)
    if not member.can_delete_messages:
        return Finding(
            "warn", "Rights", "The bot cannot delete the messages of a customer who asks it to.", _PROMOTE_BOT_FIX
        )
    return Finding("ok", "Rights", "administrator")


def _check_privacy_mode(member: ChatMember, bot_user: User) -> Finding:
    if isinstance(member, ChatMemberAdministrator) or bot_user.can_read_all_group_messages:
        return Finding("ok", "Privacy mode", "the bot sees all that operators write")
    fix = "Make the bot an administrator; or send /setprivacy to @BotFather, disable it, and add the bot again."
    return Finding("FAIL", "Privacy mode", "It is on, so some of the operators' messages never reach the bot.", fix)


async def _check_admins(bot: Bot, bot_user: User, settings: Settings) -> FindingStream:
    if not settings.admin_ids:
        text = "There are none, so nobody can use the admin commands."
        yield Finding("warn", "Admins", text, "Run `deskhand init`, or put Telegram user ids in ADMIN_IDS.")
    for admin_id in sorted(settings.admin_ids):
        try:
            await bot.send_chat_action(admin_id, "typing")
        except CHAT_ACCESS_ERRORS:
            fix = f"That person opens https://t.me/{bot_user.username} and presses Start."
            yield Finding("warn", "Admins", f"The bot cannot send alerts to {admin_id}.", fix)
        else:
            yield Finding("ok", "Admins", f"{admin_id} gets alerts")
