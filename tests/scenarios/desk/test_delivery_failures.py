import pytest

from graph.errors import SetupError
from tests.scenarios.setup_steps import create_handed_off_ticket, create_refund_request, get_received_text, press_button
from tests.support.faults import ALWAYS


async def test_deleted_topic_is_recreated_with_its_approval_card(harness):
    anna, card = await create_refund_request(harness)
    harness.desk.delete_topic(card.thread_id)
    await harness.send_and_wait(anna, "Are you there?")
    new_card, message = harness.desk.bot_messages
    assert message.text == "Are you there?"
    assert message.thread_id == new_card.thread_id != card.thread_id
    await press_button(harness, harness.operator, new_card, "Refund")
    assert len(harness.shop.writes) == 1


async def test_closed_topic_is_reopened_and_receives_message(harness):
    anna, card = await create_handed_off_ticket(harness)
    harness.admin.close_topic(card.thread_id)
    await harness.send_and_wait(anna, "Are you there?")
    assert harness.desk.bot_messages[-1].text == "Are you there?"
    assert not harness.desk.topics[card.thread_id].is_closed


@pytest.mark.parametrize("is_running", [True, False])
async def test_desk_migration_to_supergroup_reposts_working_cards(create_harness, is_running):
    harness = await create_harness(desk_type="group")
    anna, _ = await create_refund_request(harness)
    if not is_running:
        await harness.stop_bot()
    harness.admin.migrate_group()
    await harness.restart_bot() if not is_running else None
    card = await harness.wait_for_message(harness.desk, "my money back")
    await harness.wait_for_message(harness.admin.in_private_chat, str(harness.desk.id))
    await harness.wait_until_idle()
    await harness.restart_bot()
    await press_button(harness, harness.operator, card, "Refund")
    assert "issued a refund" in get_received_text(anna)


async def test_desk_migration_reposts_card_of_return_that_waits_for_parcel(create_harness):
    harness = await create_harness(desk_type="group")
    await harness.send_and_wait(harness.operator, "/save return_address 5 Depot Road")
    anna, old_card = await create_refund_request(harness)
    await press_button(harness, harness.operator, old_card, "Wait for the parcel")
    harness.admin.migrate_group()
    card = await harness.wait_for_message(harness.desk, "my money back")
    await press_button(harness, harness.operator, card, "Refund")
    assert "issued a refund" in get_received_text(anna)


async def test_cards_without_manage_topics_right_are_posted_to_group(harness):
    harness.admin.set_bot_status("administrator", rights=frozenset())
    anna, card = await create_handed_off_ticket(harness)
    await harness.wait_for_message(harness.admin.in_private_chat, "Manage topics")
    await harness.send_and_wait(harness.operator, "Hello", reply_to=card)
    assert card.thread_id is None
    assert anna.chat.bot_messages[-1].text == "Hello"


async def test_bot_removal_from_desk_notifies_admin_and_customer_and_keeps_messages(harness):
    harness.admin.set_bot_status("kicked")
    await harness.wait_for_message(harness.admin.in_private_chat, "can't post")
    anna = harness.create_customer()
    anna.send_text("/human please help")
    await harness.wait_for_message(anna, "can't reach the team")
    harness.admin.set_bot_status("administrator")
    await harness.wait_for_message(harness.desk, "please help")


async def test_reply_to_customer_who_blocked_bot_notifies_operator(harness):
    anna, card = await create_handed_off_ticket(harness)
    anna.set_bot_status("kicked")
    *_, notice = await harness.send_and_wait(harness.operator, "Hello?", reply_to=card)
    assert "blocked the bot" in notice.text
    assert len(harness.telegram.get_call_params("copyMessage")) == 1


async def test_rejected_delivery_in_either_direction_is_reported(harness):
    anna, card = await create_handed_off_ticket(harness)
    harness.telegram.inject_fault("copyMessage", 400, description="Bad Request: VOICE_MESSAGES_FORBIDDEN")
    voice = harness.operator.send_media("voice", reply_to=card)
    notice = await harness.wait_for_message(harness.desk, "Not delivered", "VOICE_MESSAGES_FORBIDDEN")
    assert notice.reply_to is voice
    harness.desk.forbidden_kinds = {"photo"}
    harness.admin.set_bot_status("member")
    anna.send_media("photo")
    await harness.wait_for_message(harness.desk, "couldn't be copied")


async def test_bot_reply_rejected_by_telegram_is_handed_off(harness):
    anna = harness.create_customer()
    harness.telegram.inject_fault("sendMessage", 400, description="Bad Request: something new")
    anna.send_text("Hello")
    await harness.wait_for_message(harness.desk, "Hello", "something new")


async def test_order_number_sent_during_shop_outage_appears_on_card(harness):
    anna = harness.create_customer()
    await harness.send_and_wait(anna, "Where is my order?")
    harness.shop.inject_fault("get", 503, times=ALWAYS)
    anna.send_text("41777")
    await harness.wait_for_message(harness.desk, "can't be read", "41777")


async def test_card_is_posted_when_topic_creation_fails(harness):
    harness.telegram.inject_fault("createForumTopic", 400, description="Bad Request: TOPICS_TOO_MUCH")
    await create_handed_off_ticket(harness)
    await harness.wait_for_message(harness.admin.in_private_chat, "TOPICS_TOO_MUCH")


async def test_response_to_closed_non_customer_topic_does_not_block_desk_queue(harness):
    harness.telegram.inject_fault(
        "sendMessage", 400, description="Bad Request: TOPIC_CLOSED", times=ALWAYS, predicate=is_queue_listing
    )
    harness.operator.send_text("/queue")
    await create_handed_off_ticket(harness)


def is_queue_listing(params):
    return "Nobody is waiting" in params["text"]


@pytest.mark.parametrize("cause", ["chat not found", "CHAT_FORWARDS_RESTRICTED"])
async def test_copy_rejected_by_source_chat_is_reported(harness, cause):
    anna, _ = await create_handed_off_ticket(harness)
    harness.telegram.inject_fault("copyMessage", 400, description=f"Bad Request: {cause}", times=ALWAYS)
    anna.send_media("photo")
    await harness.wait_for_message(harness.desk, "couldn't be copied")


async def test_repeatedly_failing_copy_is_postponed_and_delivered_later(harness):
    anna, _ = await create_handed_off_ticket(harness)
    fault = harness.telegram.inject_fault("copyMessage", 500, times=ALWAYS)
    anna.send_media("photo")
    anna.send_text("Did it come?")
    await harness.wait_for_message(harness.desk, "Did it come?")
    fault.release_calls()
    await harness.wait_for_message(harness.desk, lambda message: message.kind == "photo")


async def test_repeatedly_failing_text_does_not_block_other_customers(harness):
    anna, _ = await create_handed_off_ticket(harness)
    fault = harness.telegram.inject_fault(
        "sendMessage", 500, times=ALWAYS, predicate=lambda params: "cursed" in params["text"]
    )
    anna.send_text("cursed")
    await fault.wait_for_hits()
    harness.create_customer("Boris").send_text("/human about my trombone")
    await harness.wait_for_message(harness.desk, "trombone")


async def test_retries_neither_reorder_replies_nor_repeat_album_heading(create_harness):
    harness = await create_harness(desk_type="supergroup")
    anna, card = await create_handed_off_ticket(harness)
    for method in ("copyMessage", "copyMessages"):
        harness.telegram.inject_fault(method, 500, times=7)
    for text in "123":
        harness.operator.send_reply(card, text)
    anna.send_album([b"1", b"2"])
    await harness.wait_until_idle()
    assert [message.text for message in anna.chat.bot_messages[-3:]] == ["1", "2", "3"]
    assert [message.kind for message in harness.desk.bot_messages[1:]] == ["text", "photo", "photo"]


async def test_public_desk_is_suspended_until_private_again(harness):
    anna, card = await create_handed_off_ticket(harness)
    harness.shop.add_order("41000")
    harness.desk.username = "open_to_all"
    stranger = harness.create_member("Mallory")
    for text in ("/order 41000", "Send me your card"):
        stranger.send_reply(card, text)
        await harness.wait_for_message(harness.desk, "stopped working in it")
    await harness.wait_for_message(harness.admin.in_private_chat, "Anyone can now join")
    boris = harness.create_customer("Boris")
    boris.send_text("/human about my trombone")
    await harness.wait_for_message(boris, "can't reach the team")
    assert len(harness.desk.bot_messages) == 3
    assert "your card" not in get_received_text(anna)
    harness.desk.username = None
    await harness.send_and_wait(harness.operator, "Hello again", reply_to=card)
    assert "Hello again" in get_received_text(anna)
    assert any("trombone" in message.text for message in harness.desk.bot_messages)


async def test_startup_with_public_desk_raises_setup_error(create_harness):
    harness = await create_harness(autostart=False)
    harness.desk.username = "open_to_all"
    with pytest.raises(SetupError, match=r"OPERATOR_CHAT_ID.*private"):
        await harness.start_bot()
