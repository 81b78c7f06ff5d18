import pytest

from tests.scenarios.setup_steps import KNOWLEDGE_FILES, get_received_text


@pytest.fixture
async def harness(create_harness):
    harness = await create_harness(knowledge_files=KNOWLEDGE_FILES)
    harness.models.script_responses("triage", intent="question", faq="")
    return harness


async def test_calculated_answer_is_sent_as_plain_text(harness):
    calculation = {"operation": "subtract", "operands": ["14 days", "9 days"], "result": "5 days"}
    harness.models.script_responses("draft", reply="**5 days** of the 14 are left.", calculations=[calculation])
    [answer] = await harness.send_and_wait(harness.create_customer(), "I got it 9 days ago, can I still return it?")
    assert answer.text == "5 days of the 14 are left."


async def test_supported_part_reaches_customer_and_card(harness):
    anna = harness.create_customer()
    harness.models.script_responses("draft", reply="You have 14 days for a return.", needs_human=True)
    await harness.send_and_wait(anna, "How long do returns stay open, and is the box recyclable?")
    await harness.wait_for_message(harness.desk, "is the box recyclable?", "You have 14 days for a return.")
    assert "You have 14 days for a return." in get_received_text(anna)


async def test_off_topic_message_gets_fixed_reply_and_no_card(harness):
    harness.models.script_responses("draft", reply="Madrid will win.", off_topic=True)
    [answer] = await harness.send_and_wait(harness.create_customer(), "Who wins the cup this year?")
    assert "Madrid" not in answer.text
    assert not harness.desk.bot_messages
