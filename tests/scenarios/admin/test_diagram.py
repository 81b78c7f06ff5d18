import time

import pytest

from bot.handlers.admin import diagram
from tests.scenarios.setup_steps import create_handed_off_ticket, create_refund_request, send_request


@pytest.fixture
def visit_counts(monkeypatch):
    """The counts of the latest diagram that the bot drew."""
    counts, render_diagram = {}, diagram.render_diagram

    def record_counts(translator, new_counts):
        counts.clear()
        counts.update(+new_counts)
        return render_diagram(translator, new_counts)

    monkeypatch.setattr(diagram, "render_diagram", record_counts)
    return counts


async def request_diagram(harness):
    messages = await harness.send_and_wait(harness.admin.in_private_chat, "/graph")
    # After a jump in time, the weekly digest may arrive too.
    [message] = [message for message in messages if message.kind == "document"]
    return message


async def test_graph_is_sent_as_png_document_in_desk_language(create_harness):
    message = await request_diagram(await create_harness(desk_language="ru"))
    assert message.kind == "document"
    assert message.file.data.startswith(b"\x89PNG")
    assert "за последние 7 дней" in message.text


async def test_graph_counts_each_turn_of_last_week_once(harness, visit_counts, time_machine):
    anna, _ = await create_refund_request(harness)
    await send_request(harness, anna, "Where is order 41000?", intent="order_status")
    await create_handed_off_ticket(harness, harness.create_customer("Boris"))
    await request_diagram(harness)
    expected_counts = {"triage": 3, "gather": 2, "orders": 2, "ask_client": 1, "review": 1, "reply": 1, "escalate": 1}
    assert {name: visit_counts.get(name) for name in expected_counts} == expected_counts
    time_machine.move_to(time.time() + diagram.COUNTED_PERIOD + 60, tick=True)
    await request_diagram(harness)
    assert visit_counts == {}
