"""Authenticates and paces requests to RetailCRM's API."""

from collections.abc import Sequence
from typing import Any

from aiolimiter import AsyncLimiter
from yarl import URL

from graph.errors import SetupError
from storage.orders.sources.http import ShopClient, ShopResponse, retry_when_throttled


class RetailCrmClient(ShopClient):
    """`token` is an API key. A `path` is relative to api/v5, such as "reference/statuses"."""

    def __init__(self, url: URL, token: str | None) -> None:
        if not token:
            raise SetupError("ORDERS_TOKEN: RetailCRM needs an API key.")
        super().__init__("RetailCRM", {"X-API-KEY": token})
        self._api_url = url.origin() / "api" / "v5"
        # Including its burst, this stays under RetailCRM's limit of 10 requests per second for a key.
        self._rate_limiter = AsyncLimiter(3, 0.5)

    async def fetch_json(self, path: str, query: Sequence[tuple[str, str]] = ()) -> Any:
        return self.require_body(await self._send_paced("GET", (self._api_url / path).with_query(query)))

    async def post_form(self, path: str, form: dict[str, str]) -> ShopResponse:
        return await self._send_paced("POST", self._api_url / path, is_write=True, data=form)

    async def _send_paced(self, method: str, url: URL, **options: Any) -> ShopResponse:
        async def send_once() -> ShopResponse:
            async with self._rate_limiter:
                return await self.send_request(method, url, **options)

        return await retry_when_throttled(send_once, lambda response: response.status in (429, 503))
