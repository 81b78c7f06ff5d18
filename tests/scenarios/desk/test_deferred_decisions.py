"""A decision on an action is judged only after the customer's earlier messages have been read."""

import pytest

from tests.scenarios.setup_steps import create_card, find_button_label, get_received_text, press_button
from tests.support.faults import ALWAYS

MUGS = [{"id": "1", "name": "Mug", "quantity": 2, "price": "500"}]
CORRECTION = "oh wait, just one mug"
DEFERRAL_TOAST = "has just written"
REJECTION_NOTICE = "was not applied"


async def create_refund_card(harness, customer):
    harness.shop.add_order("41000", customer, status="delivered", items=MUGS, total="1000")
    return await create_card(harness, customer, "Refund both mugs", intent="refund", items=["mugs"])


async def send_unread_text(harness, customer, text, **triage_fields):
    """Send `text`, and return the fault that blocks its triage and every later one."""
    harness.models.script_responses("triage", **triage_fields)
    fault = harness.models.block_calls("triage", times=ALWAYS)
    customer.send_text(text)
    await fault.wait_for_hits()
    return fault


async def release_calls(harness, fault):
    fault.release_calls()
    await harness.wait_until_idle()


def count_rejection_notices(harness):
    return get_received_text(harness.operator).count(REJECTION_NOTICE)


async def test_earlier_correction_rejects_approval_across_crash(database_url, create_harness):
    harness = await create_harness(database_url=database_url)
    anna = harness.create_customer()
    card = await create_refund_card(harness, anna)
    fault = await send_unread_text(harness, anna, CORRECTION, intent="refund", items=["mug"])
    assert DEFERRAL_TOAST in await harness.wait_for_toast(harness.operator.send_button_press(card, "Refund"))
    await fault.wait_for_hits(2)
    await harness.restart_bot(crash=True)
    await release_calls(harness, fault)
    assert harness.shop.writes == []
    assert find_button_label(card, "success").startswith("⚠️")
    assert count_rejection_notices(harness) == 1


async def test_double_press_after_thanks_pays_once_while_customer_keeps_writing(harness, anna):
    card = await create_refund_card(harness, anna)
    fault = await send_unread_text(harness, anna, "thanks a lot", intent="smalltalk")
    presses = [harness.operator.send_button_press(card, "Refund") for _ in range(2)]
    await fault.wait_for_hits(2)
    later_fault = harness.models.block_calls("triage", times=ALWAYS)
    anna.send_text("do you sell saucers?")
    await harness.wait_until(lambda: not harness.telegram.updates.pending)
    fault.release_calls()
    await harness.wait_until(lambda: harness.shop.writes)
    await release_calls(harness, later_fault)
    assert [write.amount for write in harness.shop.writes] == [1000]
    assert DEFERRAL_TOAST in presses[0].toast
    assert "already decided" in presses[1].toast
    assert count_rejection_notices(harness) == 0


async def test_earlier_voice_note_rejects_decline(harness, anna):
    card = await create_refund_card(harness, anna)
    harness.models.script_responses("triage", intent="refund", items=["mug"])
    fault = harness.models.block_calls("triage", times=ALWAYS)
    anna.send_media("voice", CORRECTION.encode())
    await fault.wait_for_hits()
    assert DEFERRAL_TOAST in await harness.wait_for_toast(harness.operator.send_button_press(card, "Decline"))
    await release_calls(harness, fault)
    assert find_button_label(card, "success").startswith("⚠️")
    assert count_rejection_notices(harness) == 1


@pytest.mark.parametrize("interruption", ["operator_reply", "photo"])
async def test_interrupted_turn_still_flags_card(harness, anna, interruption):
    card = await create_refund_card(harness, anna)
    fault = await send_unread_text(harness, anna, CORRECTION, intent="refund", items=["mug"])
    if interruption == "photo":
        anna.send_media("photo")
    else:
        harness.operator.send_reply(card, "One moment")
    await harness.wait_for_toast(harness.operator.send_button_press(card, "Refund"))
    await release_calls(harness, fault)
    assert harness.shop.writes == []
    assert find_button_label(card, "success").startswith("⚠️")
    assert CORRECTION in get_received_text(harness.operator)
    assert any(message.kind == "photo" for message in harness.desk.bot_messages) == (interruption == "photo")


async def test_edit_of_later_message_flags_card(harness, anna):
    card = await create_refund_card(harness, anna)
    message = anna.send_text("thanks")
    await harness.wait_until_idle()
    anna.edit_message(message, CORRECTION)
    await press_button(harness, harness.operator, card, "Refund")
    assert harness.shop.writes == []
    assert find_button_label(card, "success").startswith("⚠️")
