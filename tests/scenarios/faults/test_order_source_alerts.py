"""Alerts about an outage of the order source."""

import time

import pytest

from bot.services.order_source_status import monitor_order_source
from graph.domain.durations import MINUTE


@pytest.fixture
def simulate_outage(harness, time_machine):
    async def fail_checks_then_recover(check_count):
        """Run one check a minute, of which the first `check_count` fail. Return the admin's messages."""
        harness.shop.inject_fault("*", 503, times=check_count)
        for _ in range(check_count + 2):
            await monitor_order_source(harness.dependencies)
            time_machine.move_to(time.time() + MINUTE)
        await harness.wait_until_idle()
        return [message.text for message in harness.admin.in_private_chat.chat.bot_messages]

    return fail_checks_then_recover


async def test_lasting_outage_is_reported_once_with_cause_and_recovery(simulate_outage):
    [alert, recovery] = await simulate_outage(9)
    assert "HTTP 503" in alert
    assert recovery == "I can read orders again."


async def test_repeated_short_outages_are_not_reported(simulate_outage):
    await simulate_outage(4)
    assert await simulate_outage(4) == []
