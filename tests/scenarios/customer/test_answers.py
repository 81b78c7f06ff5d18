import pytest

from tests.scenarios.setup_steps import (
    KNOWLEDGE_FILES,
    confirm_offer,
    get_button_labels,
    get_received_text,
    press_button,
)
from tests.support.faults import ALWAYS


async def test_status_question_is_answered_from_order_record_in_customer_language(harness):
    anna = harness.create_customer(language="en")
    harness.shop.add_order("41000", anna)
    [answer] = await harness.send_and_wait(anna, "Где мой заказ 41000?")
    assert "Заказ 41000 отправлен" in answer.text
    assert "TRK41000RU" in answer.text
    assert get_button_labels(answer) == ["🔔 Следить за заказом 41000", "👍 Помогло", "Позвать оператора"]
    [answer] = await harness.send_and_wait(anna, "and when will my order arrive?")
    assert "Order 41000 has shipped" in answer.text
    assert not harness.models.get_call_params("draft")
    assert not harness.desk.bot_messages


async def test_faq_question_gets_approved_answer_and_policy_question_gets_draft(create_harness):
    harness = await create_harness(knowledge_files=KNOWLEDGE_FILES)
    anna = harness.create_customer()
    [answer] = await harness.send_and_wait(anna, "How much is delivery?")
    assert answer.text == "Delivery costs 350 roubles."
    assert not harness.models.get_call_params("draft")
    harness.models.script_responses("triage", intent="question", faq="")
    harness.models.script_responses("draft", reply="You have 14 days for a return.")
    [answer] = await harness.send_and_wait(anna, "How long do returns stay open?")
    assert answer.text == "You have 14 days for a return."


async def test_draft_with_unsupported_number_is_handed_off_with_draft_and_reason(create_harness):
    harness = await create_harness(knowledge_files=KNOWLEDGE_FILES)
    anna = harness.create_customer()
    harness.models.script_responses("triage", intent="question", faq="")
    harness.models.script_responses("draft", reply="You have 45 days for a return.")
    await harness.send_and_wait(anna, "How long do returns stay open?")
    await harness.wait_for_message(
        harness.desk, "How long do returns stay open?", "You have 45 days", "failed the check"
    )
    assert "45" not in get_received_text(anna)
    assert len(harness.models.get_call_params("draft")) == 3


async def test_message_during_turn_preempts_it_and_both_get_one_answer(harness):
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna)
    blocker = harness.models.block_calls("triage")
    anna.send_text("Hello")
    await blocker.wait_for_hits()
    anna.send_text("where is my order 41000?")
    await harness.wait_until(lambda: len(harness.models.get_call_params("triage")) == 2)
    blocker.release_calls()
    await harness.wait_until_idle()
    [answer] = anna.chat.bot_messages
    assert "TRK41000RU" in answer.text


async def test_status_question_with_several_open_orders_offers_buttons_only_to_owner(harness):
    anna, boris = harness.create_customer(), harness.create_customer("Boris")
    for number in ("41000", "41001"):
        harness.shop.add_order(number, anna)
    [question] = await harness.send_and_wait(anna, "Where is my order?")
    forged_data = question.buttons[0]["callback_data"].replace(str(anna.id), str(boris.id))
    [welcome] = await harness.send_and_wait(boris, "/start")
    await press_button(harness, boris, welcome, data=forged_data)
    assert "4100" not in get_received_text(boris)
    await press_button(harness, anna, question, "41001")
    assert "TRK41001RU" in get_received_text(anna)
    assert "TRK41000RU" not in get_received_text(anna)
    assert not question.buttons


async def test_clarification_after_restart_and_three_days_resumes_request(harness, time_machine):
    anna = harness.create_customer()
    harness.models.script_responses("triage", {"intent": "refund"}, {})
    [question] = await harness.send_and_wait(anna, "I want my money back")
    assert "order number" in question.text
    await harness.stop_bot(crash=True)
    time_machine.move_to(question.to_json()["date"] + 3 * 86400)
    await harness.start_bot()
    harness.shop.add_order("41000", anna)
    [_, offer] = await harness.send_and_wait(anna, "41000")  # the first message removes the phone button
    assert "I want my money back" in (await confirm_offer(harness, anna, offer)).text


async def test_feedback_buttons_confirm_answer_or_request_operator(harness):
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna)
    [first_answer] = await harness.send_and_wait(anna, "Where is order 41000?")
    assert await press_button(harness, anna, first_answer, "helped") == "Glad to help!"
    assert not first_answer.buttons
    assert len(anna.chat.bot_messages) == 1
    [second_answer] = await harness.send_and_wait(anna, "41000")
    await press_button(harness, anna, second_answer, "person")
    await harness.wait_for_message(harness.desk, "Asks for a person", "Where is order 41000?", "Order 41000")


async def test_start_and_unknown_command_open_no_topic_and_list_only_customer_commands(harness):
    anna = harness.create_customer(language="ru")
    [welcome] = await harness.send_and_wait(anna, "/start")
    [listing] = await harness.send_and_wait(anna, "/graph")
    assert "Здравствуйте" in welcome.text
    assert "/human" in listing.text
    assert "/graph" not in listing.text
    assert not harness.desk.topics
    assert harness.telegram.command_menus


async def test_slow_turn_sends_typing_action(harness, monkeypatch):
    monkeypatch.setattr("bot.handlers.customer.turn.TYPING_DELAY", 0)
    harness.models.block_calls("triage")
    harness.create_customer().send_text("Where is my parcel?")
    [params] = await harness.wait_until(lambda: harness.telegram.get_call_params("sendChatAction"))
    assert params["action"] == "typing"


async def test_edited_question_is_answered_again(harness):
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna)
    question = anna.send_text("Where is order 41999?")
    await harness.wait_until_idle()
    anna.edit_message(question, "Where is order 41000?")
    await harness.wait_for_message(anna, "TRK41000RU")


async def test_voice_message_is_transcribed_and_answered(harness):
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna)
    anna.send_media("voice", b"Where is my order 41000?")
    await harness.wait_for_message(anna, "TRK41000RU")
    assert harness.models.get_call_params("voice")[0]["name"] == "voice.ogg"


@pytest.mark.parametrize("server, call_name", [("models", "voice"), ("telegram", "download")])
async def test_voice_message_with_failed_transcription_is_handed_off(harness, server, call_name):
    getattr(harness, server).inject_fault(call_name, 404, times=ALWAYS)
    harness.create_customer().send_media("voice", b"hello")
    await harness.wait_for_message(harness.desk, lambda message: message.kind == "voice")


async def test_photo_is_handed_off_without_draft(harness):
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna)
    anna.send_media("photo", caption="Is this my order 41000?")
    await harness.wait_for_message(anna, "can't open attachments")
    await harness.wait_for_message(harness.desk, lambda message: message.kind == "photo")
    assert not harness.models.get_call_params("draft")


async def test_sticker_gets_reply_without_hand_off(harness):
    anna = harness.create_customer()
    anna.send_media("sticker")
    await harness.wait_until_idle()
    assert len(anna.chat.bot_messages) == 1
    assert not harness.desk.bot_messages


async def test_payment_card_number_is_neither_stored_nor_forwarded(harness):
    anna = harness.create_customer()
    await harness.send_and_wait(anna, "Call an operator, I paid with 4111 1111 1111 1111")
    await harness.send_and_wait(anna, "again: 4111 1111 1111 1111")
    await harness.stop_bot()
    file_contents = b"".join(path.read_bytes() for path in harness.data_dir.iterdir())
    prompts = "".join(prompt.text for prompt in harness.models.get_call_params("triage"))
    assert b"I paid with" in file_contents
    assert b"4111 1111" not in file_contents
    assert "4111 1111" not in prompts + "".join(message.text for message in harness.desk.bot_messages)
