"""Shortens the delays that the bot needs only against real servers."""

import ssl

from aiogram.client.session.aiohttp import AiohttpSession

from bot.runtime import periodic
from bot.telegram.pacing import RateLimit

PERIODIC_SPEEDUP = 20  # Divides the interval of every periodic task.
DELAY_OVERRIDES = {
    "bot.core.task_pool.RETRY_DELAY": 0.05,
    "bot.handlers.operator.messages.MESSAGE_LINK_DELAY": 0.1,
    "bot.intake.polling.MAX_RETRY_DELAY": 0.05,
    "bot.intake.webhook.RETRY_DELAY": 0.02,
    "bot.runtime.heartbeat.HEARTBEAT_INTERVAL": 0.1,
    "bot.runtime.worker.RETRY_DELAY": 0.01,
    "bot.sandbox.updates.INITIAL_RETRY_DELAY": 0.02,
    "bot.sandbox.updates.MAX_RETRY_DELAY": 0.2,
    "bot.sender.batch.ALBUM_COMPLETION_DELAY": 0.15,
    "bot.sender.sender.MAX_RETRY_DELAY": 0.05,
    "graph.llm.retries.INITIAL_RETRY_DELAY": 0.001,
    "storage.orders.sources.http.MAX_RETRY_DELAY": 0.02,
}
NO_RATE_LIMIT = RateLimit(max_calls=100, window=0, burst_size=1, interval=0)
RATE_LIMIT_OVERRIDES = {
    "bot.telegram.pacing.GROUP_LIMIT": NO_RATE_LIMIT,
    "bot.telegram.pacing.PRIVATE_LIMIT": NO_RATE_LIMIT,
    "bot.telegram.rate_limiter.MAX_BURST_SIZE": 10**6,
    "bot.telegram.rate_limiter.MAX_CALLS_PER_SECOND": 10**6,
}


def shorten_delays(monkeypatch, *, is_rate_limited):
    """Apply DELAY_OVERRIDES and PERIODIC_SPEEDUP. Unless `is_rate_limited`, also lift the sender's rate limits."""
    for name, value in DELAY_OVERRIDES.items():
        monkeypatch.setattr(name, value)

    # No test uses TLS. Loading certificates and waiting for TLS shutdown cost 0.4 s for each start.
    for name in ("load_verify_locations", "set_default_verify_paths"):
        monkeypatch.setattr(ssl.SSLContext, name, lambda *_, **__: None)
    monkeypatch.setattr(AiohttpSession, "close", _close_without_delay)

    run_periodically = periodic.run_periodically

    def run_with_speedup(task, dependencies, interval):
        # The monitor's reads would consume the faults that a test injects into the shop.
        speedup = 1 if task is periodic.monitor_order_source else PERIODIC_SPEEDUP
        return run_periodically(task, dependencies, interval / speedup)

    monkeypatch.setattr(periodic, "run_periodically", run_with_speedup)
    if not is_rate_limited:
        for name, value in RATE_LIMIT_OVERRIDES.items():
            monkeypatch.setattr(name, value)


async def _close_without_delay(session):
    if session._session:
        await session._session.close()
