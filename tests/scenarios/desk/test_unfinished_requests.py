"""What happens to a confirmed request when an operator takes it over or closes its ticket."""

import time
from decimal import Decimal

import pytest

from graph.domain.durations import DAY
from tests.scenarios.setup_steps import (
    close_ticket,
    confirm_offer,
    create_card,
    create_refund_request,
    get_queue_text,
    get_received_text,
    press_button,
    send_request,
)


@pytest.mark.parametrize("is_taken_over", [False, True])
async def test_close_with_unfulfilled_request_warns_once_and_tells_customer(harness, is_taken_over):
    anna, card = await create_refund_request(harness)
    if is_taken_over:
        await press_button(harness, harness.operator, card, "Take over")
    assert "Still to do: refund RUB\xa04,990 for order 41000" in await close_ticket(harness, card)
    assert "Closed." in await close_ticket(harness, card)
    assert "haven't carried out the refund for order 41000" in get_received_text(anna)


async def test_request_that_is_taken_over_outlives_timer_and_can_be_marked_done(create_harness, time_machine):
    harness = await create_harness(admin_approval_above=Decimal(1000))
    anna, card = await create_refund_request(harness)
    await press_button(harness, harness.operator, card, "Take over")
    await harness.send_and_wait(harness.operator, "I'll do it by hand", reply_to=card)
    time_machine.move_to(time.time() + 3 * DAY)

    async def is_in_queue():
        return "Waiting for us: 1" in await get_queue_text(harness)

    await harness.wait_until(is_in_queue)
    assert "only an admin" in await press_button(harness, harness.operator, card, "It's done")
    await press_button(harness, harness.admin, card, "It's done")
    assert "Closed." in await close_ticket(harness, card)
    assert "issued a refund" in get_received_text(anna)
    assert harness.shop.writes == []


async def test_refund_of_cancelled_order_is_never_dropped_silently(harness, anna):
    harness.shop.add_order("41000", anna, status="processing", payment_status="paid")
    card = await create_card(harness, anna, "Cancel 41000", intent="cancel")
    await press_button(harness, harness.operator, card, "Cancel the order")
    reply = await send_request(harness, anna, "So do I get my money back?", intent="refund")
    assert "will refund your payment" in reply.text
    await press_button(harness, harness.operator, card, "Take over")
    assert "isn't settled" in await close_ticket(harness, card)
    await press_button(harness, harness.operator, card, "Nothing to return")
    await close_ticket(harness, card)
    reply = await send_request(harness, anna, "Where is my money?", intent="refund_status")
    assert "passed your message to the team" in reply.text
    assert "Where is my money?" in harness.desk.bot_messages[-1].text


async def test_refund_command_replaces_request_that_was_taken_over(harness):
    anna, card = await create_refund_request(harness)
    await press_button(harness, harness.operator, card, "Take over")
    [new_card] = await harness.send_and_wait(harness.operator, "/refund 41000", reply_to=card)
    assert "A new card replaces this one" in card.text
    assert (await close_ticket(harness, card)).count("order 41000") == 1
    await press_button(harness, harness.operator, new_card, "Refund")
    assert "Closed." in await close_ticket(harness, card)
    assert "haven't carried out" not in get_received_text(anna)


async def test_refund_command_keeps_damage_report_of_replaced_request(harness, anna):
    harness.shop.add_order("41000", anna, status="delivered")
    card = await create_card(harness, anna, "Refund it, it is broken", intent="refund", detail="damaged")
    damage_line = harness.dependencies.desk_translator("card.detail.damaged")
    assert damage_line in card.text
    await press_button(harness, harness.operator, card, "Take over")
    [new_card] = await harness.send_and_wait(harness.operator, "/refund 41000", reply_to=card)
    assert damage_line in new_card.text


async def test_acceptance_of_return_omits_policy_and_close_names_missing_address(create_harness):
    harness = await create_harness(knowledge_files={"policy.md": "# Damaged goods\nKeep a damaged item.\n"})
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna, status="delivered")
    await harness.wait_until_idle()
    anna.send_media("photo")
    await harness.wait_until_idle()
    offer = await send_request(harness, anna, "It is cracked", intent="order_problem", detail="damaged")
    assert "Keep a damaged item" in offer.text
    assert "send a photo" not in get_received_text(anna)
    card = await confirm_offer(harness, anna, offer)
    await press_button(harness, harness.operator, card, "Wait for the parcel")
    assert "Keep a damaged item" not in anna.chat.bot_messages[-1].text
    assert "return address" in await close_ticket(harness, card)
