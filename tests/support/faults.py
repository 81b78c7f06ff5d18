"""A base class for fake HTTP servers that records calls and injects faults."""

import asyncio
import math
from collections.abc import Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from aiohttp import web

from bot.core.http_server import serve_application
from tests.support.waiting import wait_until

ALWAYS = math.inf  # The `times` of a fault that never expires.


@dataclass
class RecordedCall:
    name: str
    params: dict
    status: int | None = None


@dataclass
class Fault:
    """An injected fault. `FaultInjectingServer.inject_fault` describes the fields."""

    name: str
    failure: int | str
    times: float
    after_effect: bool
    predicate: Callable[[dict], object] | None
    error_details: dict
    hit_count: int = 0
    release_event: asyncio.Event = field(default_factory=asyncio.Event)

    async def wait_for_hits(self, hit_count=1):
        await wait_until(
            lambda: self.hit_count >= hit_count,
            lambda: f"The fault on {self.name!r} has hit_count={self.hit_count}, expected at least {hit_count}.",
        )

    def release_calls(self):
        """Deactivate the fault and resume the calls that it blocks."""
        self.times = 0
        self.release_event.set()

    def is_triggered_by(self, call):
        if self.hit_count >= self.times or self.name not in (call.name, "*"):
            return False
        return self.predicate is None or self.predicate(call.params)


class FaultInjectingServer:
    """A subclass implements three methods.

    - `create_application()` returns the aiohttp application.
    - `async describe_request(request)` returns the call's name and parameters.
    - `build_error_response(status, **error_details)` returns an error in the API's format.
    """

    def __init__(self, *args):
        super().__init__(*args)
        self.url = None
        self.calls = []
        self._faults = []

    def get_call_params(self, name):
        """Return the parameters of every call of `name`, including failed calls."""
        return [call.params for call in self.calls if call.name == name]

    def inject_fault(self, name, failure=500, *, times=1, after_effect=False, predicate=None, **error_details):
        """Fail the next `times` calls of `name` ("*" for any) whose parameters satisfy `predicate`.

        `failure` is an HTTP status, "html" (a proxy's error page), "drop" (a connection reset) or "hang".
        With `after_effect`, the call takes effect and only its response fails.
        """
        fault = Fault(name, failure, times, after_effect, predicate, error_details)
        self._faults.append(fault)
        return fault

    def block_calls(self, name, **options):
        """Block calls of `name` until the returned fault is released. `options` are those of `inject_fault`."""
        return self.inject_fault(name, "hang", **options)

    def clear_faults(self):
        for fault in self._faults:
            fault.release_calls()

    @asynccontextmanager
    async def serve_on_loopback(self):
        """Serve on a free port and set `url`. Blocked calls are cancelled on disconnect and on exit."""
        application = self.create_application()
        application.middlewares.append(self._intercept_request)
        async with serve_application(
            application, ("127.0.0.1", 0), type(self).__name__, shutdown_timeout=0.01, handler_cancellation=True
        ) as port:
            self.url = f"http://127.0.0.1:{port}"
            yield self

    @web.middleware
    async def _intercept_request(self, request, handler):
        call = RecordedCall(*await self.describe_request(request))
        self.calls.append(call)
        fault = next((fault for fault in self._faults if fault.is_triggered_by(call)), None)
        response = await (self._apply_fault(fault, request, handler) if fault else handler(request))
        call.status = response.status
        return response

    async def _apply_fault(self, fault, request, handler):
        response = await handler(request) if fault.after_effect else None
        fault.hit_count += 1
        if fault.failure == "hang":
            await fault.release_event.wait()
            return await handler(request) if response is None else response
        if fault.failure == "drop":
            request.transport.abort()
        if fault.failure in ("html", "drop"):
            return web.Response(status=502, text="<html><h1>502 Bad Gateway</h1></html>", content_type="text/html")
        return self.build_error_response(fault.failure, **fault.error_details)
