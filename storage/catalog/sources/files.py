"""A catalog in a file, and in a feed that is downloaded with conditional requests."""

import asyncio
import time
from email.utils import mktime_tz, parsedate_tz
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp
from yarl import URL

from graph.domain.durations import MINUTE
from graph.errors import SetupError, UnavailableError
from storage.catalog.readers.dispatch import read_listing
from storage.catalog.source import CatalogSource, Listing
from storage.file_readers import MAX_FILE_BYTES

DEBOUNCE_DELAY = 0.5  # a replaced file must stay unchanged this long, because it may still be being written
DOWNLOAD_TIMEOUT = aiohttp.ClientTimeout(total=5 * MINUTE, sock_connect=15, sock_read=60)
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_CONDITIONS_BY_VALIDATOR = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


class FileCatalogSource(CatalogSource):
    refresh_interval = 2.0

    def __init__(self, path: Path) -> None:
        self._path = path
        self._loaded_version: tuple[float, ...] | None = None
        self._error_message = ""  # of the loaded version, so that a broken file is parsed only once

    async def fetch_listing(self) -> Listing | None:
        version = self._get_version()
        if version == self._loaded_version:
            if self._error_message:
                raise SetupError(self._error_message)
            return None
        while self._loaded_version:
            await asyncio.sleep(DEBOUNCE_DELAY)
            previous_version, version = version, self._get_version()
            if version == previous_version:
                break
        try:
            listing = await asyncio.to_thread(read_listing, self._path, version[0])
        except SetupError as error:
            self._loaded_version, self._error_message = version, str(error)
            raise
        self._loaded_version, self._error_message = version, ""
        return listing

    def _get_version(self) -> tuple[float, ...]:
        """Return the file's modification time, followed by other values that change with its content."""
        try:
            status = self._path.stat()
        except OSError as error:
            raise SetupError(f"CATALOG_SOURCE: {self._path}: {error.strerror}.") from None
        return status.st_mtime, status.st_ctime, status.st_size, status.st_ino


class FeedCatalogSource(CatalogSource):
    """Error messages omit `url`, which often holds an access key."""

    refresh_interval = 10 * MINUTE

    def __init__(self, url: URL) -> None:
        self._url = url
        self._conditions: dict[str, str] = {}  # of the last good response

    async def fetch_listing(self) -> Listing | None:
        with TemporaryDirectory(prefix="deskhand-feed-") as directory:
            path = Path(directory) / "feed"
            try:
                async with (
                    aiohttp.ClientSession(headers={"User-Agent": "Deskhand"}, timeout=DOWNLOAD_TIMEOUT) as session,
                    session.get(self._url, headers=self._conditions) as response,
                ):
                    if response.status == 304 and self._conditions:
                        return None
                    if response.status != 200:
                        raise UnavailableError(f"The feed in CATALOG_SOURCE answered HTTP {response.status}.")
                    path = await _save_body(response, path)
            except (aiohttp.ClientError, TimeoutError) as error:
                raise UnavailableError(f"The feed in CATALOG_SOURCE did not answer ({type(error).__name__}).") from None
            modified_at = parsedate_tz(response.headers.get("Last-Modified", ""))
            try:
                listing = await asyncio.to_thread(
                    read_listing, path, mktime_tz(modified_at) if modified_at else time.time()
                )
            except SetupError as error:
                raise SetupError(str(error).replace(str(path), "The feed in CATALOG_SOURCE")) from None
        self._conditions = {
            condition: response.headers[validator]
            for validator, condition in _CONDITIONS_BY_VALIDATOR.items()
            if validator in response.headers
        }
        return listing


async def _save_body(response: aiohttp.ClientResponse, path: Path) -> Path:
    """Write the body of `response` to `path`, and return its final path, which has a suffix if it is a workbook."""
    size_error = SetupError(f"The feed in CATALOG_SOURCE is over the limit of {MAX_FILE_BYTES // 10**6} MB.")
    if (response.content_length or 0) > MAX_FILE_BYTES:
        raise size_error
    with path.open("w+b") as file:
        async for chunk in response.content.iter_any():
            file.write(chunk)
            if file.tell() > MAX_FILE_BYTES:
                raise size_error
        file.seek(0)
        is_workbook = file.read(4) in _WORKBOOK_SIGNATURES
    return path.rename(path.with_suffix(".xlsx")) if is_workbook else path
