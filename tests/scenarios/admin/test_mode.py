"""`/mode`, `/pause`, the daily budget and each customer's share of it."""

from datetime import timedelta

from bot.core.unit_of_work import UnitOfWork
from bot.services import budget

KNOWLEDGE_FILES = {
    "policy.md": "# Warranty\nThe warranty lasts 12 months.",
    "faq.csv": "question,answer\nDo you sell batteries?,We sell AA ones.\n",
}
WARRANTY_QUESTION = "How long is the warranty?"  # needs a drafted reply
BATTERY_QUESTION = "Do you sell batteries?"  # has an approved answer


async def get_reply_text(harness, user, text):
    """Send `text` as `user`, and return the text of the bot's first reply."""
    return (await harness.send_and_wait(user, text))[0].text


async def test_review_mode_withholds_replies_and_counts_drafts_sent_unchanged(create_harness):
    harness = await create_harness(knowledge_files=KNOWLEDGE_FILES)
    admin = harness.admin.in_private_chat
    [mode_message] = await harness.send_and_wait(admin, "/mode")
    assert "Question: 🤖 automatic" in mode_message.text
    assert "Refund: 🔒 always a person" in mode_message.text
    assert not any("refund" in button["text"].lower() for button in mode_message.buttons)
    # The second press must not revert the first.
    for press in [admin.send_button_press(mode_message, "Review: question") for _ in range(2)]:
        await harness.wait_for_toast(press)
    await harness.restart_bot()

    for name in ("Anna", "Boris", "Vera"):
        assert "12 months" not in await get_reply_text(harness, harness.create_customer(name), WARRANTY_QUESTION)
        card = await harness.wait_for_message(harness.desk, name, "12 months")
        if name == "Vera":
            harness.operator.send_reply(card, "Two years.")
        else:
            harness.operator.send_button_press(card, "Send")
    await harness.wait_until_idle()
    responses = await harness.send_and_wait(admin, "/mode")
    mode_message = next(message for message in responses if "Question" in message.text)
    assert "Question: 👀 review first\n    67% sent unchanged (2 of 3)" in mode_message.text

    await harness.wait_for_toast(admin.send_button_press(mode_message, "Automate: question"))
    assert "12 months" in await get_reply_text(harness, harness.create_customer("Gleb"), WARRANTY_QUESTION)


async def test_review_all_button_pressed_by_admin_withholds_order_statuses(harness):
    anna = harness.create_customer("Anna")
    harness.shop.add_order("41000", anna)
    [mode_message] = await harness.send_and_wait(harness.admin, "/mode")
    assert "admins" in await harness.wait_for_toast(harness.operator.send_button_press(mode_message, "everything"))
    await harness.wait_for_toast(harness.admin.send_button_press(mode_message, "everything"))
    assert "TRK" not in await get_reply_text(harness, anna, "Where is order 41000?")
    assert "automatic" not in mode_message.text


async def test_pause_hands_off_every_message_without_model_calls(create_harness):
    harness = await create_harness(knowledge_files=KNOWLEDGE_FILES)
    assert "Only admins" in await get_reply_text(harness, harness.operator, "/pause")
    await harness.send_and_wait(harness.admin.in_private_chat, "/pause")
    await harness.wait_for_message(harness.desk, "paused", "Adam")
    await harness.send_and_wait(harness.create_customer("Anna"), BATTERY_QUESTION)
    await harness.wait_for_message(harness.desk, "The bot is paused", "batteries")
    assert not harness.models.calls

    assert len(await harness.send_and_wait(harness.admin, "/resume")) == 1
    assert "AA" in await get_reply_text(harness, harness.create_customer("Boris"), BATTERY_QUESTION)


async def test_exhausted_daily_budget_disables_models_until_next_day_and_alerts_once(create_harness, monkeypatch):
    harness = await create_harness(knowledge_files=KNOWLEDGE_FILES, daily_budget_usd=0.0001)
    admin = harness.admin.in_private_chat
    assert "12 months" in await get_reply_text(harness, harness.create_customer("Anna"), WARRANTY_QUESTION)
    call_count = len(harness.models.calls)
    await harness.restart_bot()

    assert "AA" in await get_reply_text(harness, harness.create_customer("Boris"), BATTERY_QUESTION)
    await harness.send_and_wait(harness.create_customer("Vera"), WARRANTY_QUESTION)
    harness.operator.send_reply(await harness.wait_for_message(harness.desk, "Vera", WARRANTY_QUESTION), "Two years.")
    await harness.wait_for_message(admin, "Learn answer")
    assert len(harness.models.calls) == call_count
    assert sum("budget" in message.text for message in admin.chat.bot_messages) == 1

    get_today = UnitOfWork.today.fget
    monkeypatch.setattr(UnitOfWork, "today", property(lambda unit_of_work: get_today(unit_of_work) + timedelta(days=1)))
    assert "12 months" in await get_reply_text(harness, harness.create_customer("Gleb"), WARRANTY_QUESTION)


async def test_customer_over_call_limit_is_answered_without_models(create_harness, monkeypatch):
    monkeypatch.setattr(budget, "MAX_CALLS_PER_CUSTOMER", 3)
    harness = await create_harness(knowledge_files=KNOWLEDGE_FILES)
    anna = harness.create_customer("Anna")
    for _ in range(5):
        assert "AA" in await get_reply_text(harness, anna, BATTERY_QUESTION)
    assert len(harness.models.calls) == 3
    assert "12 months" in await get_reply_text(harness, harness.create_customer("Boris"), WARRANTY_QUESTION)

    monkeypatch.setattr(budget, "CALL_COUNT_WINDOW", 0)
    assert "12 months" in await get_reply_text(harness, anna, WARRANTY_QUESTION)


async def test_customer_over_budget_share_is_answered_without_models(database_url, create_harness, monkeypatch):
    monkeypatch.setattr("bot.llm.models.calculate_cost", lambda call, rates: 1.0)
    harness = await create_harness(knowledge_files=KNOWLEDGE_FILES, database_url=database_url)
    anna = harness.create_customer("Anna")
    for _ in range(4):
        assert "AA" in await get_reply_text(harness, anna, BATTERY_QUESTION)
    assert len(harness.models.calls) == 2
    assert "12 months" in await get_reply_text(harness, harness.create_customer("Boris"), WARRANTY_QUESTION)


async def test_burst_of_messages_is_triaged_in_full_by_model(create_harness):
    harness = await create_harness(knowledge_files=KNOWLEDGE_FILES)
    anna, words = harness.create_customer("Anna"), f"hi one more thing I wanted to ask {WARRANTY_QUESTION}".split()
    harness.models.script_responses("triage", intent="question")
    blocked_draft = harness.models.block_calls("draft")
    for word in words:
        anna.send_text(word)
    await harness.wait_until(
        lambda: any(prompt.latest_customer_text.split() == words for prompt in harness.models.get_call_params("triage"))
    )
    blocked_draft.release_calls()
    await harness.wait_for_message(anna, "12 months")
