"""Authenticates, routes and pages requests to WooCommerce's REST API."""

import base64
import hmac
import re
import secrets
import time
from collections.abc import AsyncIterator, Mapping
from typing import Any
from urllib.parse import quote

from yarl import URL

from graph.errors import SetupError, UnavailableError
from storage.orders.sources.http import JsonObject, ShopClient, ShopResponse, retry_when_throttled

PAGE_SIZE = 100
_WORDPRESS_PATH = re.compile(r"/(?:wp-json|wp-admin|index\.php)(?:/.*)?$")


class WooCommerceClient(ShopClient):
    """`token` is the consumer key and secret. A `route` is relative to wc/v3, such as "orders/7"."""

    def __init__(self, url: URL, token: str | None) -> None:
        self._consumer_key, _, self._consumer_secret = (token or "").partition(":")
        if not self._consumer_secret:
            raise SetupError("ORDERS_TOKEN: WooCommerce needs its consumer key and secret, as ck_…:cs_….")
        credentials = base64.b64encode(f"{self._consumer_key}:{self._consumer_secret}".encode()).decode()
        super().__init__("WooCommerce", {"Authorization": f"Basic {credentials}"} if url.scheme == "https" else None)
        self._site_url = get_site_url(url)
        self._has_plain_permalinks = False

    async def send_read(self, route: str, query: Mapping[str, str] | None = None) -> ShopResponse:
        """Send a GET request. If it does not reach the API, try the URL for the other permalink setting."""
        is_plain = self._has_plain_permalinks
        response = await self._send_to_route("GET", route, query or {}, None, is_plain)
        if response.body is None and (response.status < 400 or response.status == 404):
            other_response = await self._send_to_route("GET", route, query or {}, None, not is_plain)
            if other_response.body is not None:
                self._has_plain_permalinks = not is_plain
                return other_response
        return response

    async def send_write(self, method: str, route: str, body: JsonObject) -> ShopResponse:
        """Send `body` to the URL form that the last read used."""
        return await self._send_to_route(method, route, {}, body, self._has_plain_permalinks)

    async def fetch_json(self, route: str, query: Mapping[str, str] | None = None) -> Any:
        return self.require_body(await self.send_read(route, query))

    async def fetch_page(self, route: str, query: Mapping[str, str], page_number: int) -> tuple[list[JsonObject], bool]:
        """Return the records of one page, and whether another page follows."""
        response = await self.send_read(route, {**query, "per_page": str(PAGE_SIZE), "page": str(page_number)})
        records = self.require_body(response)
        # Without the header, a full page implies another one.
        estimated_page_count = page_number + (len(records) == PAGE_SIZE)
        return records, page_number < int(response.headers.get("X-WP-TotalPages", estimated_page_count))

    async def iterate_pages(
        self, route: str, query: Mapping[str, str] | None = None, max_pages: int = 5
    ) -> AsyncIterator[list[JsonObject]]:
        """Yield each page of `route`. Raise `UnavailableError` if there are more than `max_pages`."""
        for page_number in range(1, max_pages + 1):
            records, has_next_page = await self.fetch_page(route, query or {}, page_number)
            yield records
            if not has_next_page:
                return
        raise UnavailableError(f"WooCommerce has over {PAGE_SIZE * max_pages} matches, too many to look through.")

    async def fetch_all(self, route: str, query: Mapping[str, str] | None = None) -> list[JsonObject]:
        return [record async for page in self.iterate_pages(route, query) for record in page]

    async def _send_to_route(
        self, method: str, route: str, query: Mapping[str, str], body: JsonObject | None, is_plain: bool
    ) -> ShopResponse:
        url, route_query = build_route_url(self._site_url, route, is_plain=is_plain)

        async def send_once() -> ShopResponse:
            parameters = {**route_query, **query}
            if url.scheme != "https":  # Each attempt needs its own nonce.
                parameters = self._sign_query(method, url, parameters)
            return await self.send_request(method, url.with_query(parameters), is_write=body is not None, json=body)

        return await retry_when_throttled(send_once)

    def _sign_query(self, method: str, url: URL, query: dict[str, str]) -> dict[str, str]:
        """Add one-legged OAuth 1.0a parameters to `query`. WooCommerce accepts nothing else over plain HTTP."""
        query = query | {
            "oauth_consumer_key": self._consumer_key,
            "oauth_nonce": secrets.token_hex(16),
            "oauth_signature_method": "HMAC-SHA256",
            "oauth_timestamp": str(int(time.time())),
        }
        query_string = "&".join(f"{name}={quote(value, safe='')}" for name, value in sorted(query.items()))
        base_string = "&".join(quote(part, safe="") for part in (method, str(url), query_string))
        signature = hmac.digest(f"{self._consumer_secret}&".encode(), base_string.encode(), "sha256")
        return query | {"oauth_signature": base64.b64encode(signature).decode()}


def get_site_url(url: URL) -> URL:
    """Return the site's home URL for `url`, which may point into its API or its admin pages."""
    return url.with_path(_WORDPRESS_PATH.sub("", url.path).rstrip("/"))


def build_route_url(site_url: URL, route: str, *, is_plain: bool) -> tuple[URL, dict[str, str]]:
    """Return the URL and the query that address `route`. With plain permalinks, WordPress has no /wp-json."""
    if is_plain:
        return site_url / "index.php", {"rest_route": f"/wc/v3/{route}"}
    return site_url / f"wp-json/wc/v3/{route}", {}
