import time

import pytest

from bot.sender import sender
from bot.telegram.pacing import RateLimit
from tests.scenarios.setup_steps import create_handed_off_ticket, create_refund_request, get_received_text, press_button


@pytest.fixture
def desk_calls(harness, monkeypatch):
    """The call count of each request that the sandbox counts against the desk's rate limit."""
    call_counts = []

    def record_call(chat, message_count=1):
        if chat is harness.desk:
            call_counts.append(message_count)

    monkeypatch.setattr(harness.telegram, "consume_rate_limit", record_call)
    return call_counts


async def queue_stickers(harness, customer, sticker_count):
    """Block the desk's queue on the first of `sticker_count` stickers from `customer`, and return the blocker."""
    blocker = harness.telegram.block_calls("copyMessage")
    for _ in range(sticker_count):
        customer.send_media("sticker")
    await blocker.wait_for_hits()
    await harness.wait_until_idle(include_outbox=False)
    return blocker


async def release_queue(harness, blocker):
    await harness.wait_until_idle(include_outbox=False)
    blocker.release_calls()
    await harness.wait_until_idle()


def count_stickers(harness):
    return sum(message.kind == "sticker" for message in harness.desk.bot_messages)


async def test_refund_from_request_to_closed_ticket_takes_four_desk_calls(harness, desk_calls):
    _, card = await create_refund_request(harness)
    await press_button(harness, harness.operator, card, "Refund")
    assert harness.desk.topics[card.thread_id].name.startswith("✅")
    assert sum(desk_calls) <= 4


@pytest.mark.parametrize("intent", ["human", "complaint", "order_problem", "other"])
async def test_hand_off_takes_two_desk_calls_before_operator_acts(harness, desk_calls, intent):
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna)
    harness.models.script_responses("triage", intent=intent)
    harness.models.script_responses("draft", needs_human=True)
    await harness.send_and_wait(anna, "The lid in order 41000 is cracked")
    assert sum(desk_calls) == 2


async def test_card_edit_after_decision_goes_before_queued_texts_and_attachments(harness):
    _, card = await create_refund_request(harness)
    boris, _ = await create_handed_off_ticket(harness, harness.create_customer("Boris"))
    blocker = await queue_stickers(harness, boris, 5)
    harness.operator.send_text("/queue")
    await harness.wait_for_toast(harness.operator.send_button_press(card, "Refund"))
    await harness.wait_until_idle(include_outbox=False)
    edit_blocker = harness.telegram.block_calls("editMessageText", predicate=lambda params: params["chat_id"] < 0)
    message_count = len(harness.desk.bot_messages)
    blocker.release_calls()
    await edit_blocker.wait_for_hits()
    assert [message.kind for message in harness.desk.bot_messages[message_count:]] == ["sticker"]
    await release_queue(harness, edit_blocker)


async def test_customer_text_stays_behind_own_attachments_only(harness):
    anna, _ = await create_handed_off_ticket(harness)
    boris, _ = await create_handed_off_ticket(harness, harness.create_customer("Boris"))
    for customer in (anna, boris):
        await harness.send_and_wait(harness.operator, "/take", reply_to=harness.desk.bot_messages[customer is boris])
    blocker = await queue_stickers(harness, anna, 3)
    anna.send_text("These are the stickers")
    boris.send_text("Any news?")
    await release_queue(harness, blocker)
    texts = [message.text or message.kind for message in harness.desk.bot_messages[-5:]]
    assert texts == ["sticker", "Any news?", "sticker", "sticker", "These are the stickers"]


@pytest.mark.parametrize("is_report_queued", [True, False])
async def test_damage_photo_arrives_before_button_that_approves_its_refund(harness, is_report_queued):
    boris, _ = await create_handed_off_ticket(harness, harness.create_customer("Boris"))
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna, status="delivered")
    harness.models.script_responses("triage", intent="order_problem", detail="damaged")
    if is_report_queued:
        blocker = await queue_stickers(harness, boris, 3)
    anna.send_text("They arrived broken")
    offer = await harness.wait_for_message(anna, "Refund for order 41000")
    if not is_report_queued:
        await harness.wait_until_idle()
        blocker = await queue_stickers(harness, boris, 3)
    anna.send_media("photo")
    await harness.wait_for_toast(anna.send_button_press(offer, "Request the refund"))
    await release_queue(harness, blocker)

    desk_calls = [str(call.params) for call in harness.telegram.calls if call.params.get("chat_id") == harness.desk.id]
    photo_index = next(index for index, call in enumerate(desk_calls) if f"'from_chat_id': {anna.id}" in call)
    approval_index = next(index for index, call in enumerate(desk_calls) if "d:approve:" in call)
    assert photo_index < approval_index


async def test_ban_drops_queued_messages_of_that_customer_only(harness):
    anna, card = await create_handed_off_ticket(harness)
    boris, _ = await create_handed_off_ticket(harness, harness.create_customer("Boris"))
    blocker = await queue_stickers(harness, anna, 10)
    boris.send_media("photo")
    harness.operator.send_reply(card, "/ban")
    await release_queue(harness, blocker)
    assert count_stickers(harness) == 1
    assert harness.desk.bot_messages[-1].kind == "photo"
    assert not card.buttons


async def test_ban_drops_queued_bot_replies_and_keeps_operator_message(harness):
    anna, card = await create_handed_off_ticket(harness)
    message_count = len(anna.chat.bot_messages)
    blocker = harness.telegram.block_calls("sendMessage", predicate=lambda params: params["chat_id"] == anna.id)
    for _ in range(5):
        anna.send_text("/start")
    await blocker.wait_for_hits()
    for text in ("Goodbye", "/ban"):
        harness.operator.send_reply(card, text)
    await release_queue(harness, blocker)
    assert [message.text for message in anna.chat.bot_messages[message_count + 1 :]] == ["Goodbye"]


async def test_rate_limited_chats_hold_no_sender_task(create_harness, monkeypatch):
    harness = await create_harness(autostart=False)
    monkeypatch.setattr(sender, "MAX_CONCURRENT_CHATS", 2)
    monkeypatch.setattr("bot.telegram.pacing.PRIVATE_LIMIT", RateLimit(20, window=15, burst_size=1, interval=3600))
    await harness.start_bot()
    for name in ("Mallory", "Trudy", "Oscar"):
        flooder = harness.create_customer(name)
        for _ in range(3):
            flooder.send_text("/start")
    await harness.wait_until_idle(include_outbox=False)
    anna = harness.create_customer()
    anna.send_text("/start")
    await harness.wait_until(lambda: get_received_text(anna), "the reply to Anna")
    assert len(flooder.chat.bot_messages) == 1


async def test_topic_creation_renames_and_reopening_are_paced_as_sandbox_counts_them(harness, desk_calls, monkeypatch):
    paced_calls = []
    monkeypatch.setattr(
        "bot.telegram.pacing.ChatPacer.record_calls", lambda pacer, now, call_count: paced_calls.append(call_count)
    )
    anna, card = await create_handed_off_ticket(harness)
    harness.admin.close_topic(card.thread_id)
    anna.send_text("Look at these")
    await harness.wait_until_idle()
    anna.send_album([b"1", b"2", b"3"])
    await harness.send_and_wait(harness.operator, "/take", reply_to=card)
    rejected_call_count = 1
    assert sum(paced_calls) == sum(desk_calls) + len(anna.chat.bot_messages) + rejected_call_count


async def test_reminders_of_several_tickets_are_one_digest_without_names(harness, time_machine):
    for name in ("Anna", "Boris", "Vera"):
        await create_handed_off_ticket(harness, harness.create_customer(name))
    time_machine.move_to(time.time() + 16 * 60, tick=True)
    await harness.wait_for_message(harness.desk, "⏰")
    await harness.wait_until_idle()
    assert len(harness.desk.bot_messages) == 4
    time_machine.shift(6 * 60)  # a timer that was handled after the first digest is in the second
    await harness.wait_until(lambda: "answer: 3" in harness.desk.bot_messages[-1].text, "the digest of all tickets")
    digest = harness.desk.bot_messages[-1]
    assert digest.thread_id is None
    assert [entity["type"] for entity in digest.entities].count("text_link") == 3
    assert "Anna" not in digest.text
