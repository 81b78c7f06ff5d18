"""When a passage changes, exactly the answers and drafts that cited it are recalled."""

import re

from bot.core import task_pool
from bot.core.events import SendCorrection
from bot.core.unit_of_work import run_unit_of_work
from bot.handlers.admin import corrections
from bot.services import recalls
from storage.db.database import StorageError
from storage.knowledge.knowledge_base import KnowledgeBase
from storage.repositories import inbox
from storage.schema import Customer

POLICY = "# Returns\nGoods can be returned within 14 days.\n\n# Warranty\nThe warranty lasts 12 months.\n"
FAQ = "question,answer\nDo you offer gift wrapping?,Wrapping costs 200 RUB.\nDo you sell batteries?,We sell AA ones.\n"
KNOWLEDGE_FILES = {"policy.md": POLICY, "faq.csv": FAQ}
RETURNS_QUESTION = "How many days for returns?"
WARRANTY_QUESTION = "How long is the warranty?"
WRAPPING_QUESTION = "Do you offer gift wrapping?"


async def replace_document(harness, file_name, text):
    """Write the knowledge file atomically, so that the bot cannot load it half-written, and wait for the reload."""
    temporary_path = harness.knowledge_dir.parent / file_name
    temporary_path.write_text(text, encoding="utf-8")
    temporary_path.replace(harness.knowledge_dir / file_name)
    await wait_for_reload(harness)


async def wait_for_reload(harness):
    """Wait until the bot's knowledge base matches the files. Its first change may be only an intermediate state."""
    expected, actual = KnowledgeBase(harness.knowledge_dir), harness.dependencies.knowledge_base
    expected.reload_passages()
    await harness.wait_until(
        lambda: (actual.all_passages, actual.problems) == (expected.all_passages, expected.problems)
    )


async def collect_recall_notices(harness):
    """Run the recall task once, and return all the notices that the admin has received."""
    await recalls.recall_outdated_answers(harness.dependencies)
    await harness.wait_until_idle()
    return [message for message in harness.admin.in_private_chat.chat.bot_messages if "♻️" in message.text]


async def ask_questions(harness, **question_by_name):
    """Send each question from a new customer with that name, and return the customers."""
    customers = [harness.create_customer(name) for name in question_by_name]
    for customer, question in zip(customers, question_by_name.values(), strict=True):
        await harness.send_and_wait(customer, question)
    return customers


async def enable_review_mode(harness):
    admin = harness.admin.in_private_chat
    [mode_message] = await harness.send_and_wait(admin, "/mode")
    await harness.wait_for_toast(admin.send_button_press(mode_message, "everything"))


async def test_changed_passage_recalls_only_answers_that_cited_it(database_url, create_harness):
    harness = await create_harness(knowledge_files=KNOWLEDGE_FILES, database_url=database_url)
    admin = harness.admin.in_private_chat
    customers = await ask_questions(
        harness, Anna=RETURNS_QUESTION, Boris=WARRANTY_QUESTION, Vera=WRAPPING_QUESTION, Gleb=RETURNS_QUESTION
    )
    anna, *_, gleb = customers
    await harness.send_and_wait(anna, RETURNS_QUESTION)
    await replace_document(harness, "policy.md", POLICY.replace("14 days", "30 days"))

    notice = await harness.wait_for_message(admin, "has changed", "14 days", "30 days")
    assert re.findall(r"Ticket (\d) · (\w+)", notice.text) == [("1", "Anna"), ("4", "Gleb"), ("1", "Anna")]
    assert await collect_recall_notices(harness) == [notice]
    assert [len(customer.chat.bot_messages) for customer in customers] == [2, 1, 1, 1]

    presses = [admin.send_button_press(notice, "new text to 2 customers") for _ in range(2)]
    assert [await harness.wait_for_toast(press) for press in presses] == ["Sent", "Someone has already decided this."]
    await harness.wait_until_idle()
    assert [len(customer.chat.bot_messages) for customer in customers] == [3, 1, 1, 2]
    correction = gleb.chat.bot_messages[-1]
    assert RETURNS_QUESTION in correction.text
    assert correction.text.endswith("within 30 days.")

    # The corrections cite the new passage, so they are recalled when it changes.
    await replace_document(harness, "policy.md", POLICY.replace("14 days", "7 days"))
    await harness.wait_for_message(admin, "30 days", "7 days", "2 answers")


async def test_corrections_resume_after_failed_batch_and_are_sent_once(database_url, create_harness, monkeypatch):
    harness = await create_harness(knowledge_files=KNOWLEDGE_FILES, database_url=database_url)
    admin = harness.admin.in_private_chat
    customers = await ask_questions(harness, Anna=RETURNS_QUESTION, Boris=RETURNS_QUESTION)
    await replace_document(harness, "policy.md", POLICY.replace("14 days", "30 days"))
    notice = await harness.wait_for_message(admin, "has changed")
    payloads, replace_payload = [], inbox.replace_payload

    def fail_second_batch(transaction, entry, payload):
        payloads.append(payload)
        if len(payloads) == 2:
            raise StorageError("database or disk is full")
        replace_payload(transaction, entry, payload)

    monkeypatch.setattr(inbox, "replace_payload", fail_second_batch)
    monkeypatch.setattr(corrections, "CORRECTION_BATCH_SIZE", 1)
    monkeypatch.setattr(task_pool, "RETRY_DELAY", 0)
    await harness.wait_for_toast(admin.send_button_press(notice, "new text"))
    await harness.wait_until_idle()
    assert len(payloads) == 3
    assert [len(customer.chat.bot_messages) for customer in customers] == [2, 2]


async def test_removed_answer_is_recalled_without_new_text(create_harness):
    harness = await create_harness(knowledge_files=KNOWLEDGE_FILES, has_models=False)
    admin = harness.admin.in_private_chat
    [anna] = await ask_questions(harness, Anna=WRAPPING_QUESTION)
    await replace_document(harness, "faq.csv", re.sub(".*wrapping.*\n", "", FAQ))
    notice = await harness.wait_for_message(admin, "was removed", "Anna")
    assert not any("new text" in button["text"] for button in notice.buttons)
    admin.send_button_press(notice, "Only say")
    await harness.wait_for_message(anna, "has changed", "ask again")


async def test_correction_after_passage_changes_again_is_not_sent(create_harness):
    harness = await create_harness(knowledge_files=KNOWLEDGE_FILES, has_models=False)
    admin = harness.admin.in_private_chat
    [anna] = await ask_questions(harness, Anna=WRAPPING_QUESTION)
    await replace_document(harness, "faq.csv", FAQ.replace("200", "300"))
    notice = await harness.wait_for_message(admin, "300 RUB")
    await replace_document(harness, "faq.csv", FAQ)
    assert "is back" in await harness.wait_for_toast(admin.send_button_press(notice, "new text"))
    await replace_document(harness, "faq.csv", FAQ.replace("200", "400"))
    assert "again" in await harness.wait_for_toast(admin.send_button_press(notice, "new text"))
    await harness.wait_until_idle()
    assert "400 RUB" in notice.text
    assert len(anna.chat.bot_messages) == 1


async def test_file_truncated_and_moved_within_recall_delay_recalls_nothing(create_harness, monkeypatch):
    monkeypatch.setattr(recalls, "RECALL_DELAY", 3600)
    harness = await create_harness(knowledge_files=KNOWLEDGE_FILES)
    await ask_questions(harness, Anna=WARRANTY_QUESTION)
    await replace_document(harness, "policy.md", POLICY[:-12])
    assert not await collect_recall_notices(harness)
    (harness.knowledge_dir / "policy.md").unlink()
    await wait_for_reload(harness)
    assert not await collect_recall_notices(harness)
    await replace_document(harness, "terms.md", POLICY)
    monkeypatch.setattr(recalls, "RECALL_DELAY", 0)
    assert not await collect_recall_notices(harness)


async def test_file_unreadable_at_startup_recalls_nothing_until_it_is_read(create_harness, monkeypatch):
    monkeypatch.setattr(recalls, "RECALL_DELAY", 0)
    harness = await create_harness(knowledge_files=KNOWLEDGE_FILES)
    await ask_questions(harness, Anna=WARRANTY_QUESTION)
    await harness.stop_bot()
    (harness.knowledge_dir / "policy.md").write_text("")
    await harness.start_bot()
    assert not await collect_recall_notices(harness)
    await replace_document(harness, "policy.md", POLICY.replace("12", "24"))
    await harness.wait_for_message(harness.admin.in_private_chat, "24 months", "Anna")


async def test_changed_passage_regenerates_only_pending_drafts_that_cited_it(create_harness):
    harness = await create_harness(knowledge_files=KNOWLEDGE_FILES)
    await enable_review_mode(harness)
    anna, _ = await ask_questions(harness, Anna=RETURNS_QUESTION, Boris=WARRANTY_QUESTION)
    card = await harness.wait_for_message(harness.desk, "Anna", "Suggested reply")
    unrelated_card = await harness.wait_for_message(harness.desk, "Boris", "Suggested reply")
    stale_data = next(button["callback_data"] for button in card.buttons if "Send" in button["text"])
    await replace_document(harness, "policy.md", POLICY.replace("14 days", "30 days"))

    await harness.wait_until(lambda: "30 days" in card.text)
    assert not await collect_recall_notices(harness)  # no customer received the old text
    assert not unrelated_card.edit_count
    assert "changed" in await harness.wait_for_toast(harness.operator.send_button_press(card, data=stale_data))
    harness.operator.send_button_press(card, "Send")
    await harness.wait_for_message(anna, "30 days")


async def test_changed_approved_answer_without_models_replaces_pending_draft(create_harness):
    harness = await create_harness(knowledge_files=KNOWLEDGE_FILES, has_models=False)
    await enable_review_mode(harness)
    [anna] = await ask_questions(harness, Anna=WRAPPING_QUESTION)
    await replace_document(harness, "faq.csv", FAQ.replace("200", "300"))
    harness.operator.send_button_press(await harness.wait_for_message(harness.desk, "300 RUB", "withdrawn"), "Send")
    await harness.wait_for_message(anna, "300 RUB")


async def test_answer_older_than_recall_window_is_not_recalled(create_harness, monkeypatch):
    monkeypatch.setattr(recalls, "RECALL_DELAY", 0)
    monkeypatch.setattr(recalls, "RECALL_WINDOW_DAYS", 0)
    harness = await create_harness(knowledge_files=KNOWLEDGE_FILES, has_models=False)
    await ask_questions(harness, Anna=WRAPPING_QUESTION)
    await replace_document(harness, "faq.csv", FAQ.replace("200", "300"))
    assert not await collect_recall_notices(harness)


async def test_correction_for_erased_customer_stores_nothing(harness):
    database, correction = harness.dependencies.database, SendCorrection(turn_id=999, recall_id=1)
    await run_unit_of_work(harness.dependencies, lambda unit_of_work: unit_of_work.enqueue_event(correction, 777))
    await harness.wait_until_idle()
    assert await database.run_read(lambda transaction: transaction.session.get(Customer, 777)) is None
