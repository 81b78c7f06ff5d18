"""Smoke tests of the scenario harness."""

from decimal import Decimal

import pytest


async def test_refund_approved_by_operator_reaches_the_shop(harness):
    anna = harness.create_customer("Anna", phone="+79160041000")
    harness.shop.add_order("41000", phone=anna.phone)

    anna.send_text("Where is my order 41000?")
    await harness.wait_for_message(anna, "phone")
    anna.share_contact()
    await harness.wait_for_message(anna, "41000", "TRK41000RU")

    anna.send_text("I want a refund for it")
    anna.send_button_press(await harness.wait_for_message(anna, "Refund for order"), "Request the refund")
    card = await harness.wait_for_message(harness.desk, "I want a refund for it")
    harness.operator.send_reply(card, "One moment")
    await harness.wait_for_message(anna, "One moment")
    await harness.wait_for_toast(harness.operator.send_button_press(card, "4,990"))
    await harness.wait_until_idle()
    assert [(write.number, write.amount) for write in harness.shop.writes] == [("41000", Decimal("4990.00"))]


async def test_turn_interrupted_by_crash_is_answered_once(harness):
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna)
    fault = harness.models.block_calls("triage")
    anna.send_text("Hello, I would like to know where my order 41000 is, please")
    await fault.wait_for_hits()
    await harness.restart_bot(crash=True)
    await harness.wait_until_idle()
    assert ["TRK41000RU" in message.text for message in anna.chat.bot_messages] == [True]


async def test_voice_question_is_transcribed_and_answered_from_knowledge(create_harness):
    harness = await create_harness(knowledge_files={"warranty.md": "# Warranty\nThe warranty lasts 12 months."})
    anna = harness.create_customer()
    anna.send_media("voice", b"How long is the warranty?")
    await harness.wait_for_message(anna, "12 months")
    assert [call.name for call in harness.models.calls] == ["voice", "triage", "draft", "verdict"]


async def test_wait_for_message_on_timeout_reports_the_transcript(harness, monkeypatch):
    anna = harness.create_customer()
    await harness.send_and_wait(anna, "/start")
    monkeypatch.setattr("tests.support.waiting.WAIT_TIMEOUT", 0)
    with pytest.raises(AssertionError, match=r"(?s)never said.*'/start'.*support bot"):
        await harness.wait_for_message(anna, "never said")
