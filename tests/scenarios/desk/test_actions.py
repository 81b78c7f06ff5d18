"""Each kind of action, from its confirmed request to its outcome."""

import copy
import time
from decimal import Decimal

from graph.domain.durations import DAY
from storage.orders.sources.api import ApiOrderSource
from storage.repositories import tickets
from tests.scenarios.setup_steps import (
    confirm_offer,
    create_card,
    create_refund_request,
    find_button_label,
    get_received_text,
    press_button,
    send_request,
)


async def test_refund_is_limited_by_outside_refund_and_own_refund_missing_from_record(harness):
    anna, card = await create_refund_request(harness, total="5000", refunded="2000")
    stale_order = copy.deepcopy(harness.shop.orders["41000"])
    await press_button(harness, harness.operator, card, "Refund RUB\xa03,000")
    harness.shop.orders["41000"] = stale_order
    answer = await send_request(harness, anna, "Refund 41000", intent="refund")
    assert "already been refunded" in answer.text
    [status] = await harness.send_and_wait(anna, "41000")
    assert "was refunded" in status.text


async def test_order_partly_refunded_by_unknown_amount_requires_typed_amount(harness):
    _, card = await create_refund_request(harness, payment_status="partially_refunded")
    assert find_button_label(card, "success") is None
    await harness.send_and_wait(harness.operator, "/amount 500", reply_to=card)
    await press_button(harness, harness.operator, card, "Refund RUB\xa0500")
    assert [write.amount for write in harness.shop.writes] == [Decimal(500)]


async def test_return_waits_for_parcel_without_reminders(harness, time_machine):
    [saved_notice] = await harness.send_and_wait(harness.operator, "/save return_address 5 Depot Road, Denver")
    anna, card = await create_refund_request(harness)
    await press_button(harness, harness.operator, card, "Wait for the parcel")
    assert "send the goods back" in get_received_text(anna)
    assert anna.chat.bot_messages[-1].text == "5 Depot Road, Denver"
    await harness.stop_bot()
    time_machine.move_to(time.time() + 10 * DAY)
    await harness.start_bot()
    await harness.send_and_wait(harness.create_customer("Boris"), "Hello")
    assert harness.desk.bot_messages == [saved_notice, card]
    await press_button(harness, harness.operator, card, "Refund")
    assert "issued a refund" in get_received_text(anna)


async def test_return_address_saved_with_file_is_sent_with_it(harness):
    harness.operator.send_media("document", caption="/save return_address 5 Depot Road")
    await harness.wait_for_message(harness.desk, "return_address")
    anna, card = await create_refund_request(harness)
    await press_button(harness, harness.operator, card, "Wait for the parcel")
    assert anna.chat.bot_messages[-1].text == "5 Depot Road"
    await harness.send_and_wait(harness.operator, "/amount 1000", reply_to=card)
    await press_button(harness, harness.operator, card, "Refund")
    assert "issued a refund of RUB\xa01,000" in get_received_text(anna)


async def test_return_without_saved_address_waits_for_operator_to_write_it(harness):
    anna, card = await create_refund_request(harness)
    await press_button(harness, harness.operator, card, "Wait for the parcel")
    assert "will send you the return address" in get_received_text(anna)
    assert "/save return_address" in harness.desk.bot_messages[-1].text
    [queue] = await harness.send_and_wait(harness.operator, "/queue")
    assert "Waiting for us: 1" in queue.text
    for text in ("5 Depot Road", "/close"):
        await harness.send_and_wait(harness.operator, text, reply_to=card)
    await press_button(harness, harness.operator, card, "Refund")
    assert "issued a refund" in get_received_text(anna)


async def test_nested_policy_is_quoted_without_breadcrumb_in_offer_and_refund_status(create_harness):
    policy = "# Electronics\n## Returns\nReturn it within 14 days of delivery. A refund reaches your card in 5 days.\n"
    harness = await create_harness(knowledge_files={"policy.md": policy})
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna, status="delivered", refunded="100")
    for text, intent in (("Where is my refund for 41000?", "refund_status"), ("Refund 41000", "refund")):
        reply = await send_request(harness, anna, text, intent=intent)
        assert "Returns (Electronics)\nReturn it within 14 days" in reply.text


async def test_refund_status_gives_day_in_shop_time_zone(create_harness):
    harness = await create_harness(time_zone="Asia/Vladivostok")
    anna = harness.create_customer()
    refund = {"amount": "100", "created_at": "2026-03-14T22:00:00+00:00"}
    harness.shop.add_order("41000", anna, refunded="100", refunds=[refund])
    reply = await send_request(harness, anna, "Where is my refund for 41000?", intent="refund_status")
    assert "15" in reply.text


async def test_draft_is_verified_against_days_in_shop_time_zone(create_harness):
    harness = await create_harness(time_zone="America/New_York")
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna, status="delivered", delivered_at="2026-03-15T02:00:00Z")
    drafts = [{"reply": f"Order 41000 was delivered on {day} March 2026."} for day in (15, 14)]
    harness.models.script_responses("draft", *drafts)
    reply = await send_request(harness, anna, "What day did 41000 come?", intent="order_status", more_than_status=True)
    assert reply.text == drafts[1]["reply"]


async def test_status_gives_delivery_day_in_shop_time_zone(create_harness):
    harness = await create_harness(time_zone="America/New_York")
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna, status="delivered", delivered_at="2026-03-15T02:00:00Z")
    assert "14 March" in (await send_request(harness, anna, "Where is 41000?", intent="order_status")).text

    null_time = "0001-01-01T00:00:00Z"
    harness.shop.add_order("41001", anna, status="delivered", created_at=null_time, delivered_at=null_time)
    assert "January" not in (await send_request(harness, anna, "Where is 41001?", intent="order_status")).text
    assert "Order 41001" in (await create_card(harness, anna, "Refund 41001", intent="refund")).text


async def test_address_change_asks_for_address_and_takes_one_press(harness, anna):
    harness.shop.add_order("41000", anna, status="processing")
    question = await send_request(harness, anna, "Change my address", intent="change_order", detail="address")
    assert "new address" in question.text
    [offer] = await harness.send_and_wait(anna, "12 Oak Street, Denver 80202")
    await press_button(harness, harness.operator, await confirm_offer(harness, anna, offer), "Change the address")
    assert [write.address for write in harness.shop.writes] == ["12 Oak Street, Denver 80202"]


async def test_exchange_marked_not_done_is_reported_to_customer(harness, anna):
    harness.shop.add_order("41000", anna, status="delivered")
    offer = await send_request(harness, anna, "Exchange it for a black one", intent="change_order", detail="exchange")
    card = await confirm_offer(harness, anna, offer)
    await press_button(harness, harness.operator, card, "Approve the exchange")
    await press_button(harness, harness.operator, card, "Not done")
    assert "couldn't complete the exchange" in anna.chat.bot_messages[-1].text
    assert harness.shop.writes == []


async def test_cancellation_of_shipped_order_warns_customer_and_operator(harness, anna):
    harness.shop.add_order("41000", anna)
    offer = await send_request(harness, anna, "Cancel 41000", intent="cancel")
    assert "already been sent" in offer.text
    assert "⚠️" in (await confirm_offer(harness, anna, offer)).text


async def test_cancellation_of_paid_order_continues_with_its_refund(harness, anna):
    harness.shop.add_order("41000", anna, status="processing", payment_status="paid")
    card = await create_card(harness, anna, "Cancel 41000", intent="cancel")
    await press_button(harness, harness.operator, card, "Cancel the order")
    await press_button(harness, harness.operator, card, "Refund RUB\xa04,990")
    assert [write.action for write in harness.shop.writes] == ["cancel", "refund"]
    assert "Ticket closed" in card.text


async def test_retry_of_cancellation_made_by_hand_without_its_refund_still_offers_refund(harness, anna, monkeypatch):
    monkeypatch.setattr(ApiOrderSource, "refunds_on_cancel", True)
    harness.shop.add_order("41000", anna, status="processing", payment_status="paid")
    card = await create_card(harness, anna, "Cancel 41000", intent="cancel")
    harness.shop.inject_fault("cancel", 500, after_effect=True)
    await press_button(harness, harness.operator, card, "Cancel the order")
    await press_button(harness, harness.operator, card, "Ask the shop again")
    assert "has changed since the approval" in card.text
    await press_button(harness, harness.operator, card, "It's done")
    await press_button(harness, harness.operator, card, "Refund")
    assert "issued a refund" in get_received_text(anna)


async def test_close_before_refund_of_cancelled_order_is_refused(harness, anna):
    harness.shop.add_order("41000", anna, status="processing", payment_status="paid")
    card = await create_card(harness, anna, "Cancel 41000", intent="cancel")
    await press_button(harness, harness.operator, card, "Cancel the order")
    [response] = await harness.send_and_wait(harness.operator, "/close", reply_to=card)
    assert "isn't settled" in response.text


async def test_damaged_item_and_its_photo_share_one_card_with_refund(harness, anna):
    harness.shop.add_order("41000", anna, status="delivered")
    offer = await send_request(harness, anna, "They arrived broken", intent="order_problem", detail="damaged")
    assert "send a photo" in get_received_text(anna)
    anna.send_media("photo")
    await harness.wait_until_idle()
    card = await confirm_offer(harness, anna, offer)
    assert [message.kind for message in harness.desk.bot_messages] == ["text", "photo"]
    assert find_button_label(card, "success") == "Refund RUB\xa04,990"


async def test_return_whose_parcel_is_overdue_is_back_in_queue(harness, time_machine):
    await harness.send_and_wait(harness.operator, "/save return_address 5 Depot Road, Denver")
    _, card = await create_refund_request(harness)
    await press_button(harness, harness.operator, card, "Wait for the parcel")
    await harness.stop_bot()
    time_machine.move_to(time.time() + 31 * DAY)
    await harness.start_bot()
    database = harness.dependencies.database
    await harness.wait_until(lambda: database.run_read(tickets.list_handed_off_tickets))
    [queue] = await harness.send_and_wait(harness.operator, "/queue")
    assert "Waiting for us: 1" in queue.text


async def test_address_on_offer_cannot_be_confirmed_after_partial_correction(create_harness):
    harness = await create_harness(has_models=False)
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna, status="processing")
    [offer] = await harness.send_and_wait(anna, "Change the address to 12 Oak Street apt 2, Denver")
    await harness.send_and_wait(anna, "sorry its apt 3")
    assert await confirm_offer(harness, anna, offer) is None
