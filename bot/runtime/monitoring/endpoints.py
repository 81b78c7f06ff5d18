"""Serves /healthz and /metrics."""

import asyncio
import time
from contextlib import AbstractAsyncContextManager

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_LATEST

from bot.core.dependencies import Dependencies
from bot.core.http_server import serve_application
from bot.runtime.monitoring.metrics import render_metrics
from bot.settings import Address
from storage.db.database import StorageError
from storage.repositories import runtime_state

REQUEST_TIMEOUT = 5


def serve_monitoring(dependencies: Dependencies, address: Address) -> AbstractAsyncContextManager[int]:
    """Return a context manager that serves both endpoints on `address`."""

    async def handle_health(request: web.Request) -> web.Response:
        # The check writes, because reads still succeed on a full disk.
        await dependencies.database.run_write(
            lambda transaction: runtime_state.record_health_check(transaction, time.time())
        )
        return web.Response(text="ok\n")

    async def handle_metrics(request: web.Request) -> web.Response:
        return web.Response(body=await render_metrics(dependencies), headers={"Content-Type": CONTENT_TYPE_LATEST})

    application = web.Application(middlewares=[_translate_database_errors])
    application.add_routes([web.get("/healthz", handle_health), web.get("/metrics", handle_metrics)])
    return serve_application(application, address, "MONITOR_LISTEN")


@web.middleware
async def _translate_database_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Respond with 503 if the database fails or takes longer than REQUEST_TIMEOUT."""
    try:
        async with asyncio.timeout(REQUEST_TIMEOUT):
            return await handler(request)
    except (StorageError, TimeoutError):
        raise web.HTTPServiceUnavailable(text="the database cannot be used\n") from None
