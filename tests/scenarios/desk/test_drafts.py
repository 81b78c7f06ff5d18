from tests.scenarios.setup_steps import (
    KNOWLEDGE_FILES,
    create_handed_off_ticket,
    get_received_text,
    press_button,
    require_review,
)


async def test_send_button_sends_only_current_draft_and_only_once(harness):
    anna, card = await create_handed_off_ticket(harness)
    harness.models.script_responses("draft", {"reply": "The first draft."}, {"reply": "The second draft."})
    await press_button(harness, harness.operator, card, "Suggest")
    first_send_data = next(button["callback_data"] for button in card.buttons if "Send" in button["text"])
    await press_button(harness, harness.operator, card, "New draft")
    await press_button(harness, harness.operator, card, data=first_send_data)
    assert "draft" not in get_received_text(anna)
    for _ in range(2):
        harness.operator.send_button_press(card, "Send")
    await harness.wait_until_idle()
    assert get_received_text(anna).count("The second draft.") == 1
    assert harness.models.get_call_params("draft")[0].latest_customer_text == "I have a question"


async def test_operator_reply_during_turn_preempts_bot_reply(create_harness):
    harness = await create_harness(knowledge_files=KNOWLEDGE_FILES)
    anna, card = await create_handed_off_ticket(harness)
    await press_button(harness, harness.operator, card, "Close")
    harness.models.script_responses("triage", intent="question", faq="")
    harness.models.script_responses("draft", reply="The bot's own answer.")
    blocker = harness.models.block_calls("draft")
    anna.send_text("Can I return a gift?")
    await blocker.wait_for_hits()
    harness.operator.send_reply(card, "Olga here.")
    await harness.wait_for_message(anna, "Olga here.")
    blocker.release_calls()
    await harness.wait_for_message(harness.desk, "Can I return a gift?")
    await harness.wait_until_idle()
    assert "own answer" not in get_received_text(anna)


async def test_reviewed_reply_returns_ticket_to_bot(harness):
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna)
    await require_review(harness, "order_problem")
    harness.models.script_responses("triage", {"intent": "order_problem"}, {})
    harness.models.script_responses("draft", reply="Sorry, it is still with the carrier.")
    await harness.send_and_wait(anna, "Order 41000 is late")
    [card] = harness.desk.bot_messages
    assert "still with the carrier" not in get_received_text(anna)
    await press_button(harness, harness.operator, card, "Send")
    [answer] = await harness.send_and_wait(anna, "where is it?")
    assert "still with the carrier" in get_received_text(anna)
    assert "TRK41000RU" in answer.text


async def test_held_reply_is_dropped_if_its_order_has_changed(harness):
    anna = harness.create_customer()
    order = harness.shop.add_order("41000", anna)
    await require_review(harness, "order_status")
    await harness.send_and_wait(anna, "41000")
    [card] = harness.desk.bot_messages
    order["status"] = "delivered"
    await press_button(harness, harness.operator, card, "Send")
    assert "has shipped" not in get_received_text(anna)
    assert "the order has changed" in card.text
