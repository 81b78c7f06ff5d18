"""Sends GraphQL requests to Shopify's Admin API, and keeps the access token valid."""

import asyncio
import re
import time

from yarl import URL

from graph.errors import SetupError, UnavailableError
from storage.orders.source import MisconfiguredError, RefusedError
from storage.orders.sources.http import JsonObject, ShopClient, ShopResponse, build_write_error, retry_when_throttled
from storage.orders.sources.shopify.queries import API_VERSION

_TOKEN_EXPIRY_MARGIN = 300  # Seconds before its expiry at which an access token is renewed.
_PROTECTED_DATA_MESSAGE = (
    "The Shopify app may not read protected customer data. "
    "Enable levels 1 and 2 in the app, under Settings → Access requests."
)


class ShopifyClient(ShopClient):
    """`token` is either a permanent access token or CLIENT_ID:CLIENT_SECRET, which is exchanged for temporary ones."""

    def __init__(self, url: URL, token: str | None) -> None:
        if not token:
            raise SetupError("ORDERS_TOKEN: Shopify needs the app's CLIENT_ID:CLIENT_SECRET, or an shpat_… token.")
        super().__init__("Shopify")
        self._admin_url = url.origin() / "admin"
        self._client_id, _, self._client_secret = token.partition(":")
        self._access_token = token
        self._token_expires_at = 0 if self._client_secret else float("inf")
        self._token_lock = asyncio.Lock()

    async def run_query(self, query: str, **variables: object) -> JsonObject:
        """Return the `data` of `query`."""
        return self._extract_data(await self._post_document(query, variables))

    async def run_mutation(self, mutation: str, **variables: object) -> JsonObject:
        """Return the `data` of `mutation`. Raise `RefusedError` if Shopify certainly did not run it."""
        response = await self._post_document(mutation, variables)
        if not response.is_success:
            raise build_write_error(response)
        # If a result came back, the mutation ran and only a field of that result was denied.
        if "ACCESS_DENIED" in _list_error_codes(response) and not any((response.get_field("data") or {}).values()):
            raise RefusedError("The Shopify app lacks the write_orders scope.")
        return self._extract_data(response)

    def _extract_data(self, response: ShopResponse) -> JsonObject:
        body = self.require_body(response)
        if errors := body.get("errors"):
            error_class = MisconfiguredError if "ACCESS_DENIED" in _list_error_codes(response) else UnavailableError
            message = " ".join(errors[0]["message"].split())[:300]
            if re.search("not approved|protected.customer.data", message, re.IGNORECASE):
                raise MisconfiguredError(_PROTECTED_DATA_MESSAGE)
            raise error_class(f"Shopify says: {message}")
        return dict(body["data"])

    async def _post_document(self, document: str, variables: JsonObject) -> ShopResponse:
        async def send_once() -> ShopResponse:
            return await self.send_request(
                "POST",
                self._admin_url / "api" / API_VERSION / "graphql.json",
                is_write=document.startswith("mutation"),
                json={"query": document, "variables": variables},
                headers={"X-Shopify-Access-Token": await self._get_access_token()},
            )

        response = await retry_when_throttled(send_once, _is_throttled)
        if response.status == 401 and self._client_secret:  # The token was revoked before its expiry.
            self._token_expires_at = 0
            response = await retry_when_throttled(send_once, _is_throttled)
        return response

    async def _get_access_token(self) -> str:
        """Return the access token, after renewing it if it has expired."""
        async with self._token_lock:
            if time.time() >= self._token_expires_at:
                form = {
                    "client_id": self._client_id,
                    "client_secret": self._client_secret,
                    "grant_type": "client_credentials",
                }
                response = await self.send_request("POST", self._admin_url / "oauth" / "access_token", data=form)
                if response.status == 400:
                    raise MisconfiguredError("Shopify refused ORDERS_TOKEN. Is the app installed in this shop?")
                grant = self.require_body(response)
                self._access_token = grant["access_token"]
                self._token_expires_at = time.time() + int(grant["expires_in"]) - _TOKEN_EXPIRY_MARGIN
            return self._access_token


def _is_throttled(response: ShopResponse) -> bool:
    return response.status == 429 or "THROTTLED" in _list_error_codes(response)


def _list_error_codes(response: ShopResponse) -> list[str]:
    errors = response.get_field("errors")
    return [error.get("extensions", {}).get("code") for error in errors] if isinstance(errors, list) else []
