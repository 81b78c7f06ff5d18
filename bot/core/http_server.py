"""Runs an aiohttp application."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from graph.errors import SetupError


@asynccontextmanager
async def serve_application(
    application: web.Application,
    address: tuple[str, int],
    setting_name: str,
    *,
    shutdown_timeout: float = 0.5,
    handler_cancellation: bool = False,
) -> AsyncIterator[int]:
    """Serve `application` on `address` for the duration of the block, and yield the bound port.

    If the address cannot be bound, raise a `SetupError` that names `setting_name`.
    """
    runner = web.AppRunner(
        application, access_log=None, shutdown_timeout=shutdown_timeout, handler_cancellation=handler_cancellation
    )
    await runner.setup()
    host, port = address
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise SetupError(f"{setting_name}: cannot listen on {host}:{port}: {cause}.") from None
        yield runner.addresses[0][1]
    finally:
        await runner.cleanup()
