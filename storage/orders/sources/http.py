"""The HTTP client that the shop adapters share. It translates every failure to an order source error."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import aiohttp
from yarl import URL

from graph.errors import UnavailableError
from storage.orders.source import MisconfiguredError, RefusedError, UnknownOutcomeError

JsonObject = dict[str, Any]

READ_TIMEOUT = aiohttp.ClientTimeout(total=15)
WRITE_TIMEOUT = aiohttp.ClientTimeout(total=45)  # A refund waits for the payment gateway.
MAX_RESPONSE_BYTES = 10_000_000
RETRY_DELAYS = (0.25, 1.0, 2.0)
MAX_RETRY_DELAY = 3.0  # Kept short because a customer is waiting for the reply.


@dataclass(frozen=True, slots=True)
class ShopResponse:
    status: int
    headers: Mapping[str, str]
    body: Any  # The parsed JSON, or None if the body is not JSON.

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300

    @property
    def is_refusal(self) -> bool:
        """True for a 4xx status, except those that mean "retry later", "in progress" or an upstream failure."""
        return 400 <= self.status < 500 and self.status not in (408, 409, 424, 425, 429, 499)

    def get_field(self, name: str) -> Any:
        """Return the field `name` of the body, or None if it is missing or the body is not a JSON object."""
        return self.body.get(name) if isinstance(self.body, dict) else None


class ShopClient:
    """A connection pool for one shop. Error messages refer to the shop as `shop_name`.

    Redirects are not followed, because they could forward credentials or turn a POST into a GET.
    """

    def __init__(self, shop_name: str, headers: dict[str, str] | None = None) -> None:
        self._shop_name = shop_name
        self._session = aiohttp.ClientSession(
            headers={"Accept": "application/json", "User-Agent": "Deskhand"} | (headers or {}),
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    async def send_request(self, method: str, url: URL, *, is_write: bool = False, **options: Any) -> ShopResponse:
        """Send one request. `is_write` selects WRITE_TIMEOUT, and `options` are passed to aiohttp."""
        timeout = WRITE_TIMEOUT if is_write else READ_TIMEOUT
        try:
            request = self._session.request(method, url, timeout=timeout, allow_redirects=False, **options)
            async with request as response:
                content = bytearray()
                async for chunk in response.content.iter_any():
                    content += chunk
                    if len(content) > MAX_RESPONSE_BYTES:
                        raise UnavailableError(
                            f"{self._shop_name} sent a reply of over {MAX_RESPONSE_BYTES // 10**6} MB."
                        )
        except (aiohttp.ClientError, TimeoutError) as error:
            # str(error) can contain the URL, whose query may hold a signature or a phone number.
            raise UnavailableError(f"{self._shop_name} did not answer ({type(error).__name__}).") from None
        try:
            body = json.loads(content, parse_float=Decimal)
        except (ValueError, RecursionError):
            body = None
        return ShopResponse(response.status, response.headers, body)

    def require_body(self, response: ShopResponse) -> Any:
        """Return the JSON body of a successful read. Otherwise raise `MisconfiguredError` or `UnavailableError`."""
        shop_name, status = self._shop_name, response.status
        if status in (401, 403):
            raise MisconfiguredError(f"{shop_name} refused the credentials (HTTP {status}). Check ORDERS_TOKEN.")
        if 300 <= status < 400:
            raise MisconfiguredError(f"{shop_name} redirects. Put the final address in ORDERS_SOURCE.")
        if status == 404:
            raise MisconfiguredError(f"{shop_name} is not at the address in ORDERS_SOURCE (HTTP 404).")
        if not response.is_success:
            raise UnavailableError(f"{shop_name} answered HTTP {status}.")
        if response.body is None:
            raise MisconfiguredError(f"{shop_name} did not answer with JSON. Check the address in ORDERS_SOURCE.")
        return response.body

    @contextmanager
    def translate_parse_errors(self) -> Iterator[None]:
        """Raise `UnavailableError` if the block fails to parse a response, so that it is not read as "not found"."""
        try:
            yield
        except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
            raise UnavailableError(
                f"{self._shop_name} sent a reply that is not as documented ({_describe_parse_error(error)})."
            ) from None

    async def close(self) -> None:
        await self._session.close()


async def retry_when_throttled(
    send_request: Callable[[], Awaitable[ShopResponse]],
    is_throttled: Callable[[ShopResponse], bool] = lambda response: response.status == 429,
) -> ShopResponse:
    """Call `send_request`, and retry after each of RETRY_DELAYS while `is_throttled` accepts the response.

    A throttled request was not processed, so a write can be retried too. Retry-After overrides the delay, and a
    delay above MAX_RETRY_DELAY ends the retries.
    """
    for default_delay in RETRY_DELAYS:
        response = await send_request()
        if not is_throttled(response):
            return response
        retry_after = response.headers.get("Retry-After", "")
        delay = float(retry_after) if retry_after.replace(".", "", 1).isdecimal() else default_delay
        if delay > MAX_RETRY_DELAY:
            return response
        await asyncio.sleep(delay)
    return await send_request()


@contextmanager
def translate_write_errors() -> Iterator[None]:
    """Convert `UnavailableError` to `UnknownOutcomeError`. Wrap a whole action in it, including its reads.

    Even an unreachable shop may have executed an earlier call with the same idempotency key.
    """
    try:
        yield
    except UnavailableError as error:
        raise UnknownOutcomeError(str(error)) from None


def build_write_error(response: ShopResponse) -> RefusedError | UnknownOutcomeError:
    """Return the error for a `response` that does not confirm a write. It quotes the shop's message."""
    message_fields = ("error", "message", "detail", "errors", "errorMsg")
    message = next(filter(None, map(response.get_field, message_fields)), None)
    error_class = RefusedError if response.is_refusal else UnknownOutcomeError
    return error_class(f"HTTP {response.status}: {str(message)[:300]}" if message else f"HTTP {response.status}")


def _describe_parse_error(error: Exception) -> str:
    """Name the invalid field without its value, which a pydantic error quotes and which may be customer data."""
    if hasattr(error, "errors"):
        details = error.errors()[0]
        return f"{'.'.join(map(str, details['loc']))}: {details['msg']}"
    return f"no {error}" if isinstance(error, KeyError) else type(error).__name__
