"""Serves a fake server on a free loopback port."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from bot.core.http_server import serve_application

LOOPBACK_HOST = "127.0.0.1"
# Long polls and event streams never finish, so shutdown cancels them without waiting.
SHUTDOWN_TIMEOUT = 0.01


@asynccontextmanager
async def serve_on_loopback(application: web.Application) -> AsyncIterator[str]:
    """Serve `application` for the duration of the block, and yield its base URL."""
    async with serve_application(
        application, (LOOPBACK_HOST, 0), "The sandbox", shutdown_timeout=SHUTDOWN_TIMEOUT, handler_cancellation=True
    ) as port:
        yield f"http://{LOOPBACK_HOST}:{port}"
