"""The prices and the model library load in the background, after the bot has started."""

import threading
import time

import pytest

from bot.llm import models
from storage.repositories import spend

RATES = (0.001, 0, 0, 0.001)


@pytest.fixture
def rates_release(monkeypatch):
    """Block the loading of prices until the returned event is set."""
    release = threading.Event()

    def load_model_rates(settings):
        release.wait()
        return {settings.triage_model: RATES}

    monkeypatch.setattr(models, "load_model_rates", load_model_rates)
    yield release
    release.set()


async def test_only_model_requests_wait_for_prices(create_harness, rates_release):
    harness = await create_harness()
    anna, boris = harness.create_customer(), harness.create_customer("Boris")
    harness.shop.add_order("41000", anna)
    anna.send_text("Where is my order 41000?")
    boris.send_text("/start")
    await harness.wait_for_message(boris, "Hello")
    assert not anna.chat.bot_messages

    rates_release.set()
    await harness.wait_for_message(anna, "TRK41000RU")
    today = harness.dependencies.to_local_time(time.time()).date()
    assert (
        await harness.dependencies.database.run_read(lambda transaction: spend.get_daily_spend(transaction, today)) > 0
    )


async def test_failure_to_load_prices_stops_bot(create_harness, monkeypatch):
    release = threading.Event()

    def load_model_rates(settings):
        release.wait()
        raise OSError("Cannot allocate memory")

    monkeypatch.setattr(models, "load_model_rates", load_model_rates)
    try:
        harness = await create_harness()
    finally:
        release.set()
    with pytest.raises(OSError, match="Cannot allocate memory"):
        await harness.wait_for_exit()
