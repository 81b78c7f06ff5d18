"""What a customer hears between a hand-off and an operator's first message."""

import pytest

from tests.scenarios.setup_steps import (
    KNOWLEDGE_FILES,
    create_handed_off_ticket,
    create_refund_request,
    get_received_text,
    press_button,
    send_request,
)


@pytest.fixture
async def harness(create_harness):
    return await create_harness(knowledge_files=KNOWLEDGE_FILES)


async def test_bot_answers_and_mirrors_until_operator_writes(harness):
    anna, card = await create_handed_off_ticket(harness)
    [answer] = await harness.send_and_wait(anna, "How much is delivery?")
    assert "350 roubles" in answer.text
    assert "350 roubles" in harness.desk.bot_messages[-1].text
    await harness.send_and_wait(harness.operator, "Hello, Olga here", reply_to=card)
    assert await harness.send_and_wait(anna, "How much is delivery?") == []


async def test_waiting_customer_is_told_once_that_team_has_messages(harness):
    anna, _ = await create_handed_off_ticket(harness)
    for text in ("hello?", "hello??"):
        await harness.send_and_wait(anna, text)
    assert get_received_text(anna).count("has this message too") == 1
    assert [message.text for message in harness.desk.bot_messages[1:]] == ["hello?", "hello??"]


async def test_completed_action_closes_ticket_and_returns_chat_to_bot(harness):
    anna, card = await create_refund_request(harness)
    await press_button(harness, harness.operator, card, "Refund")
    assert "Ticket closed" in card.text
    [answer] = await harness.send_and_wait(anna, "How much is delivery?")
    assert "350 roubles" in answer.text
    assert harness.desk.bot_messages == [card]


async def test_close_with_unanswered_message_warns_first(harness):
    anna, card = await create_handed_off_ticket(harness)
    await harness.send_and_wait(harness.operator, "Hello", reply_to=card)
    await harness.send_and_wait(anna, "One more thing: the box is wet")
    await harness.send_and_wait(harness.operator, "/close", reply_to=card)
    assert "closed this request" not in get_received_text(anna)
    await harness.send_and_wait(harness.operator, "/close", reply_to=card)
    assert "closed this request" in get_received_text(anna)


async def test_filler_and_typed_phone_do_not_use_up_clarifications(harness):
    anna = harness.create_customer()
    await send_request(harness, anna, "Where is my order?", intent="order_status")
    for text in ("please", "hello?", "ну что там?", "+7 916 004-10-00"):
        [answer] = await harness.send_and_wait(anna, text)
    assert "📱" in answer.text
    assert harness.desk.bot_messages == []


async def test_edit_of_earlier_message_of_open_request_is_answered(harness):
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna)
    question = anna.send_text("Where is order 14000?")
    await harness.wait_until_idle()
    await harness.send_and_wait(anna, "please")
    anna.edit_message(question, "Where is order 41000?")
    await harness.wait_for_message(anna, "TRK41000RU")


@pytest.mark.parametrize(
    ("text", "has_policy"), [("when does the sale start?", False), ("refunds on gift cards?", True)]
)
async def test_card_without_model_quotes_policy_only_on_subject_of_question(create_harness, text, has_policy):
    answers = "question,answer\nHow long does a refund take?,It takes 5 days.\n"
    harness = await create_harness(has_models=False, knowledge_files={"faq.csv": answers})
    await harness.send_and_wait(harness.create_customer(), text)
    assert ("It takes 5 days" in harness.desk.bot_messages[0].text) == has_policy
