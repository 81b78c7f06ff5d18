"""Fixtures for scenarios. They import the bot only when used, so that other tests start quickly."""

import os
from contextlib import AsyncExitStack
from itertools import count

import pytest
import structlog

from bot.settings import Settings


def pytest_configure():
    # The default renderer prints every frame's locals, which takes seconds for one exception.
    renderer = structlog.dev.ConsoleRenderer(colors=False, exception_formatter=structlog.dev.plain_traceback)
    structlog.configure(processors=[*structlog.get_config()["processors"][:-1], renderer])


@pytest.fixture(autouse=True)
def _clean_environment(monkeypatch):
    for name in list(os.environ):
        field_name = name.lower()
        if field_name in Settings.model_fields or field_name.startswith("openai_") or field_name.endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture
async def create_harness(tmp_path, migrated_directory, cached_sqlite_schema, monkeypatch):
    """A factory that takes the options of `open_harness`. Only its first call applies `is_rate_limited`."""
    from tests.support.delays import shorten_delays
    from tests.support.harness import open_harness

    harness_numbers = count(1)
    async with AsyncExitStack() as stack:

        async def start_harness(*, is_rate_limited=False, **options):
            number = next(harness_numbers)
            if number == 1:
                shorten_delays(monkeypatch, is_rate_limited=is_rate_limited)
            directory = tmp_path / f"harness{number}"
            return await stack.enter_async_context(open_harness(directory, migrated_directory, **options))

        yield start_harness


@pytest.fixture
async def harness(create_harness):
    return await create_harness()


@pytest.fixture
async def telegram():
    """The fake Bot API server, without a running bot."""
    from tests.support.telegram import FaultyTelegram

    async with FaultyTelegram().serve_on_loopback() as server:
        yield server


@pytest.fixture
async def shop():
    from tests.support.shop import FaultyShop

    async with FaultyShop().serve_on_loopback() as server:
        yield server


@pytest.fixture
async def models():
    from tests.support.models import FakeModelServer

    async with FakeModelServer().serve_on_loopback() as server:
        yield server
