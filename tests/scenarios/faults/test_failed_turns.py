"""A correction that the bot fails to read still flags the card of its request."""

import pytest

from bot.core.events import CustomerMessageReceived, DeliveryFailed
from bot.handlers import registry
from storage.repositories import inbox
from tests.scenarios.setup_steps import (
    create_refund_request,
    find_button_label,
    get_received_text,
    press_button,
    send_request,
)


def raise_error(*_):
    raise ValueError


@pytest.mark.parametrize(("text", "is_paid"), [("oh wait, just one", False), ("thanks a lot", True)])
async def test_deferred_press_is_judged_after_failed_turn(harness, monkeypatch, text, is_paid):
    anna, card = await create_refund_request(harness)
    monkeypatch.setattr("bot.handlers.customer.turn.apply_turn_result", raise_error)
    fault = harness.models.block_calls("triage")
    anna.send_text(text)
    await fault.wait_for_hits()
    harness.operator.send_button_press(card, "Refund")
    await harness.wait_until_idle()
    assert bool(harness.shop.writes) == is_paid
    assert text in get_received_text(harness.operator)
    assert ("was not applied" in get_received_text(harness.operator)) != is_paid


async def test_failed_turn_rejects_press_on_card_that_already_warns(harness, monkeypatch):
    anna, card = await create_refund_request(harness)
    await send_request(harness, anna, "never mind", intent="other", withdraws_request=True)
    monkeypatch.setattr("bot.handlers.customer.turn.apply_turn_result", raise_error)
    fault = harness.models.block_calls("triage")
    anna.send_text("I am keeping the whole order")
    await fault.wait_for_hits()
    harness.operator.send_button_press(card, "Refund")
    await harness.wait_until_idle()
    assert harness.shop.writes == []


async def test_dead_lettered_turn_or_message_flags_card(harness, monkeypatch):
    requests = [await create_refund_request(harness, number=number) for number in ("41000", "41001")]
    monkeypatch.setattr("bot.handlers.customer.turn._load_turn", raise_error)
    for customer, card in requests:
        await harness.send_and_wait(customer, "oh wait, just one")
        assert find_button_label(card, "success").startswith("⚠️")
        monkeypatch.setitem(registry.EVENTS, CustomerMessageReceived, raise_error)


async def test_failed_delivery_flags_awaited_return_for_unread_message(harness):
    anna, card = await create_refund_request(harness)
    await press_button(harness, harness.operator, card, "Wait for the parcel")
    for _ in range(2):  # the first press only warns that no return address was sent
        await press_button(harness, harness.operator, card, "Close")
    fault = harness.models.block_calls("triage")
    anna.send_text("oh wait, just one")
    await fault.wait_for_hits()
    payload = DeliveryFailed(reason="Bad Request").serialize_payload()
    await harness.dependencies.database.run_write(
        lambda transaction: inbox.add_unique_entry(transaction, "failure", anna.id, payload)
    )
    await harness.wait_until_idle()
    assert find_button_label(card, "success").startswith("⚠️")
