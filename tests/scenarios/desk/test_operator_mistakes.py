"""Actions of an operator whose effect would otherwise be a surprise."""

import time

import pytest

from graph.domain.durations import HOUR
from tests.scenarios.setup_steps import (
    close_unanswered_ticket,
    create_handed_off_ticket,
    create_refund_request,
    find_button_label,
    get_button_labels,
    get_queue_text,
    get_received_text,
    press_button,
)


async def create_held_reply(create_harness):
    """Return a harness, a customer and the card of a reply that waits for review."""
    harness = await create_harness(knowledge_files={"policy.md": "# Warranty\nThe warranty lasts 12 months."})
    anna, admin = harness.create_customer(), harness.admin.in_private_chat
    [mode_message] = await harness.send_and_wait(admin, "/mode")
    await press_button(harness, admin, mode_message, "Review: question")
    await harness.send_and_wait(anna, "How long is the warranty?")
    return harness, anna, harness.desk.bot_messages[0]


async def test_message_after_close_is_sent_with_one_notice_that_bot_is_silent(harness):
    anna, card = await create_handed_off_ticket(harness)
    await close_unanswered_ticket(harness, card)
    for text in ("One more thing", "And another"):
        await harness.send_and_wait(harness.operator, text, reply_to=card)
    assert "One more thing" in get_received_text(anna)
    assert get_received_text(harness.operator).count("stays silent until /close") == 1


async def test_writing_to_banned_customer_is_refused_and_opens_no_ticket(harness):
    anna, card = await create_handed_off_ticket(harness)
    harness.shop.add_order("41000", anna)
    await harness.send_and_wait(harness.operator, "/save hi SECRET")
    await harness.send_and_wait(harness.operator, "/ban", reply_to=card)
    for text in ("SECRET", "/r hi", "/take", "/refund 41000"):
        [refusal] = await harness.send_and_wait(harness.operator, text, reply_to=card)
        assert "/unban first" in refusal.text
    [queue] = await harness.send_and_wait(harness.operator, "/queue")
    assert queue.text == "Nobody is waiting."
    assert "SECRET" not in get_received_text(anna)


async def test_new_draft_without_model_keeps_held_reply(create_harness):
    harness, anna, card = await create_held_reply(create_harness)
    await harness.restart_bot(openai_api_key=None, openai_base_url=None)
    assert "No model" in await press_button(harness, harness.operator, card, "New draft")
    await press_button(harness, harness.operator, card, "Send")
    assert "12 months" in get_received_text(anna)


async def test_new_draft_that_fails_keeps_held_reply(create_harness):
    harness, anna, card = await create_held_reply(create_harness)
    harness.models.script_responses("draft", reply="", needs_human=True)
    await press_button(harness, harness.operator, card, "New draft")
    await press_button(harness, harness.operator, card, "Send")
    assert "12 months" in get_received_text(anna)


async def test_decline_after_sent_suggestion_sends_no_second_answer(harness):
    anna, card = await create_refund_request(harness)
    harness.models.script_responses("draft", reply="Please send us a photo of the parcel.")
    for label in ("Suggest", "Send the reply", "Decline, no message"):
        await press_button(harness, harness.operator, card, label)
    assert anna.chat.bot_messages[-1].text == "Please send us a photo of the parcel."
    assert "Declined by Olga" in card.text


async def test_nothing_reaches_customer_while_amount_is_awaited(harness):
    anna, card = await create_refund_request(harness)
    await harness.send_and_wait(harness.operator, "/save hi SECRET")
    await press_button(harness, harness.operator, card, "Another amount")
    message_count = len(anna.chat.bot_messages)
    harness.operator.send_media("photo", caption="SECRET", reply_to=card)
    harness.operator.send_album([b"1", b"2"], reply_to=card)
    await harness.send_and_wait(harness.operator, "/r hi", reply_to=card)
    assert len(anna.chat.bot_messages) == message_count
    assert get_button_labels(harness.desk.bot_messages[-1]) == ["Keep the amount"]


@pytest.mark.parametrize(
    ("first_text", "edited_text"), [("15oo", "150"), ("100", "150"), ("/amount 100", "/amount 150")]
)
async def test_edited_amount_changes_card_until_it_is_decided(harness, first_text, edited_text):
    _, card = await create_refund_request(harness)
    await press_button(harness, harness.operator, card, "Another amount")
    message = harness.operator.send_reply(card, first_text)
    harness.operator.edit_message(message, edited_text)
    await harness.wait_until_idle()
    assert "150" in find_button_label(card, "success")


async def test_saved_replies_are_listed_in_general_topic(harness):
    await harness.send_and_wait(harness.operator, "/save hi Hello there")
    [listing] = await harness.send_and_wait(harness.operator, "/r")
    [refusal] = await harness.send_and_wait(harness.operator, "/r hi")
    assert "hi — Hello there" in listing.text
    assert "topic" in refusal.text


async def test_note_is_acknowledged_by_reaction_or_else_by_reply(harness):
    _, card = await create_handed_off_ticket(harness)
    assert await harness.send_and_wait(harness.operator, "/note Calls often", reply_to=card) == []
    assert list(harness.desk.messages.values())[-1].reaction == "✍"
    harness.desk.forbidden_kinds.add("reaction")
    [reply] = await harness.send_and_wait(harness.operator, "/note Again", reply_to=card)
    assert reply.text.startswith("Noted")


async def test_card_without_model_shows_policy_only_if_it_is_related(create_harness):
    policy = "# Warranty\nKeep the gift box: repairs are free for 12 months."
    harness = await create_harness(has_models=False, knowledge_files={"policy.md": policy})
    await harness.send_and_wait(harness.create_customer("Anna"), "Does the warranty cover batteries?")
    await harness.send_and_wait(harness.create_customer("Boris"), "Is parking free near your showroom?")
    assert ["12 months" in card.text for card in harness.desk.bot_messages] == [True, False]


async def test_declining_second_refund_says_that_first_stands(harness):
    anna, card = await create_handed_off_ticket(harness)
    harness.shop.add_order("41000", anna, status="delivered")
    for amount, label in (("100", "100"), ("200", "Decline")):
        await harness.send_and_wait(harness.operator, f"/refund 41000 {amount}", reply_to=card)
        approval = next(
            message for message in reversed(harness.desk.bot_messages) if find_button_label(message, "success")
        )
        await press_button(harness, harness.operator, approval, label)
    assert [write.amount for write in harness.shop.writes] == [100]
    assert "The earlier refund stands" in anna.chat.bot_messages[-1].text


async def test_unverified_order_card_shows_buyer_details(harness):
    anna = harness.create_customer(phone="+79160000001")
    harness.shop.add_order("41000", phone="+79160041000")
    await harness.send_and_wait(anna, "Where is order 41000?")
    anna.send_text("/human")
    card = await harness.wait_for_message(harness.desk, "41000")
    assert "+79160041000" in card.text


async def test_close_warns_of_missing_reply_and_again_of_later_refund_command(harness):
    anna, card = await create_handed_off_ticket(harness)
    harness.shop.add_order("41000", anna, status="delivered")

    async def send_command(text):
        return (await harness.send_and_wait(harness.operator, text, reply_to=card))[-1].text

    assert "has no answer" in await send_command("/close")
    await send_command("/refund 41000")
    assert "Still to do: refund" in await send_command("/close")
    assert "Closed." in await send_command("/close")
    assert "41000" not in get_received_text(anna)


async def test_basic_group_explains_how_to_reach_ticket(create_harness, time_machine):
    harness = await create_harness(desk_type="group")
    _, card = await create_refund_request(harness)
    await press_button(harness, harness.operator, card, "Another amount")
    assert "Use Reply on this message" in harness.desk.bot_messages[-1].text
    time_machine.move_to(time.time() + HOUR)
    digest = await harness.wait_for_message(harness.desk, "Ticket 1", "/queue shows who they are")
    assert "Anna · ticket 1" in await get_queue_text(harness)
    [response] = await harness.send_and_wait(harness.operator, "Hello", reply_to=digest)
    assert "Reply to their card" in response.text


async def test_refund_command_with_unclear_quantity_explains_missing_amount(harness, anna):
    items = [{"name": "Teapot", "quantity": 1, "price": "3000"}, {"name": "Mug", "quantity": 2, "price": "500"}]
    _, card = await create_refund_request(harness, anna, items=items, total="4000")
    await press_button(harness, harness.operator, card, "Decline")
    await harness.send_and_wait(harness.operator, "The teapot was used", reply_to=card)
    await harness.send_and_wait(anna, "at least take the mugs back")
    new_card = (await harness.send_and_wait(harness.operator, "/refund", reply_to=card))[-1]
    assert "or how many, so enter the amount. The items on this card come to RUB\xa01,000." in new_card.text
    await harness.send_and_wait(harness.operator, "/amount 500", reply_to=card)
    assert "enter the amount" not in new_card.text
