"""A refund after an earlier one of the same order, made on another card or with an unknown outcome."""

from decimal import Decimal

import pytest

from tests.scenarios.setup_steps import (
    TABLEWARE_ITEMS,
    create_card,
    create_refund_request,
    find_button_label,
    get_received_text,
    press_button,
    send_request,
)


async def test_payment_updates_other_cards_of_order(harness, anna):
    harness.shop.add_order("41000", anna, status="delivered", items=TABLEWARE_ITEMS)
    teapot_card, mug_card, whole_card = [
        await create_card(harness, anna, f"Also refund {names or 'the whole order'}", intent="refund", items=names)
        for names in (["teapot"], ["mug"], [])
    ]
    assert await press_button(harness, harness.operator, teapot_card, "Refund") == "Checking the order…"
    await press_button(harness, harness.operator, whole_card, "Refund RUB\xa01,990")
    assert [write.amount for write in harness.shop.writes] == [Decimal(3000), Decimal(1990)]
    assert "Another card has refunded this" in mug_card.text
    assert anna.chat.bot_messages[-1].text.endswith("How did we do?")


@pytest.mark.parametrize(("amount", "expected_amount"), [("1200", "1,200"), ("2500", "1,990")])
async def test_raised_amount_is_kept_within_remainder_after_other_refund(harness, anna, amount, expected_amount):
    harness.shop.add_order("41000", anna, status="delivered", items=TABLEWARE_ITEMS)
    mug_card = await create_card(harness, anna, "Refund the mug", intent="refund", items=["mug"])
    await harness.send_and_wait(harness.operator, f"/amount {amount}", reply_to=mug_card)
    teapot_card = await create_card(harness, anna, "Also refund the teapot", intent="refund", items=["teapot"])
    await press_button(harness, harness.operator, teapot_card, "Refund")
    assert find_button_label(mug_card, "success") == f"Refund RUB\xa0{expected_amount}"


async def test_task_marked_not_done_is_not_withdrawn_by_other_refund(harness, anna):
    harness.shop.add_order("41000", anna, status="delivered", items=TABLEWARE_ITEMS, is_paid_offline=True)
    mug_card = await create_card(harness, anna, "Refund the mug", intent="refund", items=["mug"])
    await press_button(harness, harness.operator, mug_card, "Refund")
    plate_card = await create_card(harness, anna, "Also refund the plate", intent="refund", items=["plate"])
    for card, label in ((plate_card, "Refund"), (mug_card, "Not done"), (plate_card, "It's done")):
        await press_button(harness, harness.operator, card, label)
    assert find_button_label(mug_card, "success") == "Refund RUB\xa0995"
    assert "Already refunded: RUB\xa0995." in mug_card.text


async def test_refund_that_took_effect_is_reported_although_marked_not_done(harness):
    anna, card = await create_refund_request(harness)
    harness.shop.inject_fault("refund", 500, after_effect=True, times=9)
    await press_button(harness, harness.operator, card, "Refund")
    assert sum("no clear answer" in message.text for message in harness.desk.bot_messages) == 1
    status = await send_request(harness, anna, "Where is my refund?", intent="refund_status")
    assert "We've refunded" in status.text
    assert "working on it" not in status.text
    harness.shop.clear_faults()
    for label in ("Not done", "Refund"):
        await press_button(harness, harness.operator, card, label)
    assert "✅ Done" in card.text
    assert "issued a refund" in get_received_text(anna)
    assert len(harness.shop.writes) == 1


async def test_refund_command_after_unknown_outcome_and_takeover_pays_once(harness):
    _, card = await create_refund_request(harness)
    stale_order = dict(harness.shop.orders["41000"])
    harness.shop.inject_fault("refund", 500, after_effect=True, times=9)
    await press_button(harness, harness.operator, card, "Refund")
    harness.shop.clear_faults()
    harness.shop.orders["41000"] = stale_order
    for label in ("Not done", "Take over"):
        await press_button(harness, harness.operator, card, label)
    [new_card] = await harness.send_and_wait(harness.operator, "/refund 41000", reply_to=card)
    await press_button(harness, harness.operator, new_card, "Refund")
    assert "✅ Done" in new_card.text
    assert len(harness.shop.writes) == 1


async def test_equal_refund_on_other_card_does_not_complete_refund_marked_not_done(harness, anna):
    harness.shop.add_order("41000", anna, status="delivered", items=TABLEWARE_ITEMS)
    mug_card, plate_card = [
        await create_card(harness, anna, f"Also refund the {name}", intent="refund", items=[name])
        for name in ("mug", "plate")
    ]
    harness.shop.inject_fault("refund", 500, times=9)
    await press_button(harness, harness.operator, mug_card, "Refund")
    harness.shop.clear_faults()
    for card, label in ((mug_card, "Not done"), (plate_card, "Refund"), (mug_card, "Refund"), (mug_card, "Refund")):
        await press_button(harness, harness.operator, card, label)
    assert [write.amount for write in harness.shop.writes] == [Decimal(995)] * 2


@pytest.mark.parametrize("route", ["amount", "command"])
async def test_other_amount_after_unknown_outcome_warns_of_earlier_call(harness, route):
    _, card = await create_refund_request(harness)
    harness.shop.inject_fault("refund", 500, after_effect=route == "amount", times=9)
    await press_button(harness, harness.operator, card, "Refund")
    harness.shop.clear_faults()
    await press_button(harness, harness.operator, card, "Not done")
    if route == "amount":
        await harness.send_and_wait(harness.operator, "/amount 500", reply_to=card)
        await press_button(harness, harness.operator, card, "Refund")
        assert "The earlier request may have gone through" in card.text
        assert "Nothing was paid" not in card.text
    else:
        await press_button(harness, harness.operator, card, "Take over")
        [new_card] = await harness.send_and_wait(harness.operator, "/refund 41000 500", reply_to=card)
        assert "never confirmed the earlier amount" in new_card.text
