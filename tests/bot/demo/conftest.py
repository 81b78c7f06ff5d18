from contextlib import AsyncExitStack

import pytest

from bot.cli.demo import load_demo_settings
from bot.demo.environment import open_demo_environment
from bot.demo.server import serve_demo_page
from tests.support.delays import shorten_delays


@pytest.fixture
async def start_demo(tmp_path, monkeypatch, cached_sqlite_schema):
    """A factory that writes its keyword arguments to .env, starts the demo, and returns its environment and URL."""
    shorten_delays(monkeypatch, is_rate_limited=False)
    monkeypatch.chdir(tmp_path)
    async with AsyncExitStack() as stack:

        async def start_with_settings(**settings):
            (tmp_path / ".env").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
            environment = await stack.enter_async_context(open_demo_environment(load_demo_settings()))
            return environment, await stack.enter_async_context(serve_demo_page(environment, 0))

        yield start_with_settings
