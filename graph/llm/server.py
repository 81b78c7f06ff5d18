"""The HTTP connection to an OpenAI-compatible server.

It uses aiohttp, as the connections to Telegram and the shop do. The OpenAI SDK's client costs more CPU.
"""

import asyncio
import json
import re
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import cache
from typing import Any

import aiohttp
import httpx2
from aiohttp_socks import ProxyConnectionError, ProxyConnector, ProxyError, ProxyTimeoutError
from pydantic import TypeAdapter
from yarl import URL

DEFAULT_BASE_URL = "https://api.openai.com/v1"
_BODY_ADAPTER = TypeAdapter(dict[str, Any])  # faster than `json.dumps`
_load_ssl_context = cache(httpx2.create_ssl_context)  # the system's certificates, also on macOS and Windows


class ServerError(Exception):
    """A request got no response, or one with an error status."""


class ServerConnectionError(ServerError):
    """The server or the proxy could not be reached, or it closed the connection."""


class StatusError(ServerError):
    """A response with an error status. `message` may quote the prompt, so it is not part of the exception's text."""

    def __init__(self, status: int, content: str, retry_after: str, api_key: str) -> None:
        super().__init__(f"HTTP {status}")
        self.status = status
        self.retry_after = float(retry_after) if re.fullmatch(r"[0-9]{1,9}(?:\.[0-9]+)?", retry_after) else 0
        fields = _parse_error_fields(content)
        # Redacted after parsing, because a JSON escape in or before `api_key` would prevent the match.
        self.message = re.sub(rf"(?<!\w){re.escape(api_key)}(?!\w)", "…", str(fields.get("message") or ""))
        self.codes = f"{fields.get('type')} {fields.get('code')}"


class ModelServer:
    """A connection pool that opens with the first request. Callers apply their own timeouts and retries."""

    def __init__(
        self,
        base_url: str | None,
        api_key: str | None,
        proxy: str | None,
        load: Callable[[], Coroutine[Any, Any, None]] | None = None,
    ) -> None:
        """`load` loads what requests need, such as `langchain_openai`. The first `wait_until_ready` starts it."""
        self._load = load
        self._load_task: asyncio.Task[None] | None = None
        self._base_url = URL(base_url or DEFAULT_BASE_URL)
        self._api_key = api_key or "none"  # a local server needs no key, but some require the header
        self._proxy = proxy
        self._session: aiohttp.ClientSession | None = None

    @property
    def host(self) -> str:
        return self._base_url.host or ""

    async def wait_until_ready(self) -> None:
        if self._load:
            self._load_task = self._load_task or asyncio.create_task(self._load())
            await asyncio.shield(self._load_task)

    async def post_request(self, path: str, body: dict[str, Any] | aiohttp.FormData) -> Any:
        """Post `body` to `path` and return the parsed response. Raise ServerError, or ValueError if it is not JSON."""
        self._session = self._session or self._open_session()
        url = self._base_url.with_path(f"{self._base_url.path.rstrip('/')}/{path}", keep_query=True)
        data = (
            aiohttp.BytesPayload(_BODY_ADAPTER.dump_json(body), content_type="application/json")
            if isinstance(body, dict)
            else body
        )
        try:
            async with self._session.post(url, data=data) as response:
                content = (await response.read()).decode("utf-8-sig", errors="replace")
        except (aiohttp.ClientError, ProxyError, ProxyConnectionError, ProxyTimeoutError, OSError) as error:
            # str(error) can contain the URL, which may hold a password.
            raise ServerConnectionError(type(error).__name__) from None
        if response.status >= 300:
            raise StatusError(response.status, content, response.headers.get("Retry-After", ""), self._api_key)
        return json.loads(content)

    async def close(self) -> None:
        if self._load_task:
            self._load_task.cancel()
        if self._session:
            await self._session.close()

    def _open_session(self) -> aiohttp.ClientSession:
        options: dict[str, Any] = {"limit": 0, "ssl": self._base_url.scheme == "http" or _load_ssl_context()}
        headers = {"Accept": "application/json", "User-Agent": "Deskhand"}
        # Credentials in the URL are sent as Basic authentication, which needs the same header.
        if not (self._base_url.user or self._base_url.password):
            headers["Authorization"] = f"Bearer {self._api_key}"
        # ProxyConnector sends CONNECT even for an http:// URL, and HTTP proxies commonly allow that only to port 443.
        http_proxy = self._proxy if self._proxy and URL(self._proxy).scheme == self._base_url.scheme == "http" else None
        return aiohttp.ClientSession(
            connector=(
                ProxyConnector.from_url(self._proxy, rdns=True, **options)
                if self._proxy and not http_proxy
                else aiohttp.TCPConnector(**options)
            ),
            proxy=http_proxy,
            headers=headers,
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
        )


def _parse_error_fields(content: str) -> dict[str, Any]:
    """Return the error object of a response. Gemini wraps it in a list, and other servers send only a string."""
    error: Any = None
    with suppress(ValueError, RecursionError):
        error = json.loads(content)
    error = error[0] if isinstance(error, list) and error else error
    error = error.get("error", error) if isinstance(error, dict) else error
    return error if isinstance(error, dict) else {"message": error}
