"""Fixtures that open order sources through the factory, as the bot does."""

from contextlib import AsyncExitStack
from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest
from aiohttp.test_utils import RawTestServer
from aiolimiter import AsyncLimiter

from storage.orders.factory import open_order_source
from storage.orders.mapping import load_mapping
from tests.storage.orders.fakes import FAKE_SHOPS


def write_content(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.fixture(autouse=True)
def _disable_export_age_warning(request, monkeypatch):
    """Keep the fixed dates in the samples from becoming old. A test opts out with the `today` fixture."""
    if "today" not in request.fixturenames:
        monkeypatch.setattr("storage.orders.sources.files.MAX_EXPORT_AGE", timedelta.max)


@pytest.fixture
async def exit_stack():
    async with AsyncExitStack() as exit_stack:
        yield exit_stack


@pytest.fixture
def open_source(exit_stack, tmp_path):
    """Return a function that opens the source at `address`. `mapping` is the content of the mapping file."""

    async def open_source(address, mapping=None, *, token=None, shop_country=None, time_zone="UTC"):
        mapping_path = None if mapping is None else write_content(tmp_path / "mapping.toml", mapping)
        order_mapping = load_mapping(mapping_path, shop_country, ZoneInfo(time_zone))
        source = await open_order_source(str(address), token, order_mapping, tmp_path / "data")
        exit_stack.push_async_callback(source.close)
        return source

    return open_source


@pytest.fixture
def open_csv(open_source, tmp_path):
    """Return a function that writes `content` (text or bytes) to `tmp_path / "orders.csv"` and opens it."""

    async def open_csv(content, mapping=None, **options):
        return await open_source(write_content(tmp_path / "orders.csv", content), mapping, **options)

    return open_csv


@pytest.fixture
def start_shop(exit_stack, open_source, monkeypatch):
    """Return a function that serves the fake shop for `platform`. `await shop.open_source()` connects to it."""
    monkeypatch.setattr(
        "storage.orders.sources.retailcrm.client.AsyncLimiter", lambda rate, period: AsyncLimiter(rate, period / 100)
    )

    async def start_shop(platform):
        shop = FAKE_SHOPS[platform]()
        shop.server = await exit_stack.enter_async_context(RawTestServer(shop.handle_request))
        address = f"{shop.scheme}://127.0.0.1:{shop.server.port}"
        shop.open_source = lambda path="", **options: open_source(address + path, **{"token": shop.token} | options)
        return shop

    return start_shop
