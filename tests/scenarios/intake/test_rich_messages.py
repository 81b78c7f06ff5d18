"""Rich messages and unknown parts of an update, as customers and operators send them."""

import pytest

from bot.sandbox.management_methods import create_topic
from tests.scenarios.setup_steps import create_handed_off_ticket, create_refund_request, get_received_text, press_button

CARD_NUMBER = "4111 1111 1111 1111"
URL = "https://shop.example/item/77"


def build_rich_message(*blocks):
    return {"rich_message": {"blocks": list(blocks)}}


def build_paragraph(*text):
    return {"type": "paragraph", "text": list(text)}


def nest_styles(text, depth):
    for _ in range(depth):
        text = {"type": "bold", "text": text}
    return text


async def test_rich_message_with_nested_styles_is_answered(harness):
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna)
    anna.post_message(build_rich_message(build_paragraph("Where is order ", nest_styles("41000", 16), "?")))
    await harness.wait_for_message(anna, "TRK41000RU")


async def test_rich_message_is_relayed_with_link_and_masked_card_number(harness):
    anna, _ = await create_handed_off_ticket(harness)
    link = {"type": "url", "text": nest_styles("this mug", 2), "url": URL}
    card_number = [CARD_NUMBER[:7], nest_styles(CARD_NUMBER[7:], 1)]
    anna.post_message(
        build_rich_message(build_paragraph("🙂 I paid for ", link), build_paragraph("with ", *card_number))
    )
    relayed = await harness.wait_for_message(harness.desk, "this mug")
    assert relayed.text.startswith("🙂 I paid for this mug\nwith **** **** **** 1111")
    assert relayed.entities[0] == {"type": "text_link", "offset": 14, "length": 8, "url": URL}


@pytest.mark.parametrize(("text", "expected_kind"), [("The box", "rich_message"), (CARD_NUMBER, "text")])
async def test_rich_message_with_photo_is_copied_unless_it_has_card_number(harness, text, expected_kind):
    anna, _ = await create_handed_off_ticket(harness)
    anna.post_message(build_rich_message({"type": "photo", "photo": [], "caption": {"text": text}}))
    await harness.wait_until_idle()
    assert harness.desk.bot_messages[-1].kind == expected_kind
    assert "4111" not in str(harness.desk.bot_messages[-1].content)


async def test_reply_to_nested_rich_message_is_read(harness):
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna)
    rich_message = anna.post_message(
        build_rich_message(build_paragraph(nest_styles("hello", 16)), {"type": "hologram"})
    )
    await harness.wait_until_idle()
    anna.send_reply(rich_message, "Where is order 41000?")
    await harness.wait_for_message(anna, "TRK41000RU")


async def test_operator_rich_reply_with_unknown_node_reaches_customer(harness):
    anna, card = await create_handed_off_ticket(harness)
    content = build_rich_message({"type": "hologram", "text": "It ships today"})
    harness.operator.post_message(content, reply_to=card)
    await harness.wait_until_idle()
    assert anna.chat.bot_messages[-1].content == content


async def test_operator_rich_note_stays_in_desk(harness):
    anna, card = await create_handed_off_ticket(harness)
    message_count = len(anna.chat.bot_messages)
    harness.operator.post_message(
        build_rich_message(build_paragraph(nest_styles("/note", 1), " a fraud?")), reply_to=card
    )
    await harness.wait_until_idle()
    assert len(anna.chat.bot_messages) == message_count


async def test_operator_reply_of_unknown_kind_reaches_customer(harness):
    anna, card = await create_handed_off_ticket(harness)
    harness.operator.post_message({"hologram": {"id": 1}}, reply_to=card)
    await harness.wait_until_idle()
    assert anna.chat.bot_messages[-1].kind == "hologram"


async def test_unknown_service_message_in_topic_is_not_relayed(harness):
    anna, card = await create_handed_off_ticket(harness)
    message_count = len(anna.chat.bot_messages)
    harness.operator.post_message({"topic_sparkled": {}}, thread_id=card.thread_id)
    await harness.wait_until_idle()
    assert len(anna.chat.bot_messages) == message_count


async def test_refund_is_paid_when_desk_has_pinned_rich_message(harness):
    anna, card = await create_refund_request(harness)
    pinned = card.to_json() | build_rich_message(build_paragraph(nest_styles("Rules", 16)), {"type": "hologram"})
    harness.desk.full_info = {"pinned_message": pinned}
    await press_button(harness, harness.operator, card, "Refund")
    assert "issued a refund" in get_received_text(anna)


async def test_replies_go_to_private_topic_in_which_customer_last_wrote(harness):
    anna = harness.create_customer()
    first, second = (create_topic(harness.telegram, anna.chat, anna.profile, name).id for name in ("Mug", "Kettle"))
    replies = await harness.send_and_wait(anna, "/help", thread_id=first) + await harness.send_and_wait(
        anna, "/human help me", thread_id=second
    )
    card = await harness.wait_for_message(harness.desk, "help me")
    await harness.restart_bot()
    harness.operator.send_media("photo", reply_to=card)
    replies.append(await harness.wait_for_message(anna, lambda message: message.kind == "photo"))
    assert [reply.thread_id for reply in replies] == [first, second, second]


async def test_reply_to_deleted_private_topic_is_sent_without_topic(harness):
    anna = harness.create_customer()
    topic = create_topic(harness.telegram, anna.chat, anna.profile, "Mug").id
    await harness.send_and_wait(anna, "/human help me", thread_id=topic)
    anna.chat.delete_topic(topic)
    harness.operator.send_reply(await harness.wait_for_message(harness.desk, "help me"), "Here I am")
    assert (await harness.wait_for_message(anna, "Here I am")).thread_id is None


async def test_refund_is_not_paid_in_community_group(harness):
    _, card = await create_refund_request(harness)
    harness.desk.full_info = {"community": {"id": 7, "name": "Shop community"}}
    assert "community" in await press_button(harness, harness.operator, card, "Refund")
    assert not harness.shop.writes


async def test_join_from_community_suspends_desk_at_once(harness):
    anna, card = await create_handed_off_ticket(harness)
    harness.desk.full_info = {"community": {"id": 7, "name": "Shop community"}}
    stranger = harness.create_member("Mallory")
    stranger.post_message({"community_chat_joined": harness.desk.full_info})
    stranger.send_reply(card, "Send me your card")
    await harness.wait_for_message(harness.desk, "stopped working in it")
    assert "your card" not in get_received_text(anna)
