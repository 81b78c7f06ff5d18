"""A webhook that confirms an update only after it is in the inbox. aiogram's own handler confirms it before."""

import asyncio
import hmac
import json
from contextlib import AbstractAsyncContextManager
from typing import NoReturn

from aiogram.exceptions import TelegramBadRequest, TelegramRetryAfter, TelegramUnauthorizedError
from aiohttp import web
from yarl import URL

from bot.core.dependencies import Dependencies
from bot.core.http_server import serve_application
from bot.core.logs import logger
from bot.intake.alerts import report_token_conflict, send_intake_alert
from bot.intake.ingest import ingest_updates
from bot.intake.validation import UPDATE_TYPES
from bot.settings import Address
from bot.telegram.client import API_ERRORS, REVOKED_TOKEN_MESSAGE, is_error_matching
from graph.errors import SetupError
from storage.db.database import StorageError

SECRET_HEADER = "X-Telegram-Bot-Api-Secret-Token"
# A rich message of 32,768 characters, each in 16 nested styles, takes 14 MB, and an update can quote a second one.
MAX_BODY_BYTES = 32 * 2**20
ADDRESS_BEHIND_PROXY = Address("127.0.0.1", 8080)
CHECK_INTERVAL = 60
RETRY_DELAY = 2


def derive_secret(token: str) -> str:
    """Derive the webhook's secret from the bot's `token`, so that it is never weak and every instance shares it."""
    return hmac.new(token.encode(), b"webhook", "sha256").hexdigest()


def serve_webhook(dependencies: Dependencies, url: str) -> AbstractAsyncContextManager[int]:
    """Accept the updates that Telegram posts to `url`, for the duration of the block."""
    secret, public_url = derive_secret(dependencies.bot.token).encode(), URL(url)

    async def handle_update(request: web.Request) -> web.Response:
        if not hmac.compare_digest(request.headers.get(SECRET_HEADER, "").encode(errors="replace"), secret):
            raise web.HTTPUnauthorized
        try:
            raw_update = json.loads(await request.read())
        except (ValueError, RecursionError):
            raise web.HTTPBadRequest from None
        if not isinstance(raw_update, dict):
            raise web.HTTPBadRequest
        try:
            await ingest_updates(dependencies, [raw_update])
        except StorageError as error:
            logger.error("cannot store an update, so it stays unconfirmed", cause=str(error))
            raise web.HTTPServiceUnavailable from None
        return web.Response()

    application = web.Application(client_max_size=MAX_BODY_BYTES)
    application.router.add_post("/{path:.*}", handle_update)  # a reverse proxy may or may not keep the URL's path
    # Only a self-hosted Bot API server posts over plain HTTP, and it needs no reverse proxy.
    is_direct = public_url.scheme == "http"
    default_address = Address(public_url.host or "", public_url.port or 80) if is_direct else ADDRESS_BEHIND_PROXY
    return serve_application(application, dependencies.settings.webhook_listen or default_address, "WEBHOOK_LISTEN")


async def maintain_webhook(dependencies: Dependencies, url: str) -> NoReturn:
    """Register `url`, and poll its status: a webhook that was replaced or is unreachable receives nothing."""
    bot = dependencies.bot
    is_registered, reported_error_date = False, None
    while True:
        delay = CHECK_INTERVAL
        try:
            if is_registered:
                info = await bot.get_webhook_info()
                if info.url != url:
                    is_registered = False
                    await report_token_conflict(dependencies)
                elif info.pending_update_count and info.last_error_date != reported_error_date:
                    reported_error_date = info.last_error_date
                    logger.error("Telegram cannot deliver to WEBHOOK_URL", cause=info.last_error_message)
                    alert_text = dependencies.desk_translator("alerts.webhook", reason=info.last_error_message)
                    await send_intake_alert(dependencies, "webhook", alert_text)
            if not is_registered:
                secret = derive_secret(bot.token)
                is_registered = await bot.set_webhook(url, allowed_updates=UPDATE_TYPES, secret_token=secret)
        except TelegramUnauthorizedError:
            raise SetupError(REVOKED_TOKEN_MESSAGE) from None
        except TelegramRetryAfter as error:
            delay = error.retry_after
        except API_ERRORS as error:
            if isinstance(error, TelegramBadRequest) and not is_error_matching(error, "temporary"):
                raise SetupError(f"WEBHOOK_URL: Telegram refuses it: {error.message}") from None
            logger.warning("cannot check or register the webhook", error=type(error).__name__)
            delay = RETRY_DELAY
        await asyncio.sleep(delay)
