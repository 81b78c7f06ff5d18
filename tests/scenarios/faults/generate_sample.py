"""Writes a sample of the current data format to `stored/<revision>/`. Run it once for each release that changes it:

pytest tests/scenarios/faults/generate_sample.py

The sample is an installation that was stopped with every kind of work pending. `test_stored_data.py` identifies its
customers by name.
"""

import base64
import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from sqlalchemy import update

from graph.context import AutomationPolicy
from storage.backup import DATABASE_FILE_NAMES
from storage.db.migrator import HEAD_REVISION
from storage.repositories import inbox, outbox, runtime_state
from storage.schema import Ticket
from tests.scenarios.setup_steps import create_handed_off_ticket, create_refund_request, press_button

PHONE = "+79160041000"
CARD_NUMBER = "4111 1111 1111 1111"
ONE_PIXEL_PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
WRAPPING_QUESTION = "Do you offer gift wrapping?"
WARRANTY_QUESTION = "How long is the warranty?"
KNOWLEDGE_FILES = {
    "policy.md": "# Warranty\nThe warranty lasts 12 months.\n",
    "faq.csv": f"question,answer\n{WRAPPING_QUESTION},Wrapping costs 200 RUB.\n",
}


class SampleBuilder:
    """Drives the bot, and stalls its queues so that entries remain in them."""

    def __init__(self, harness, monkeypatch):
        self.harness = harness
        self.monkeypatch = monkeypatch
        self.stalled_tags = {}
        self.find_stalled_entry = find_next_entry = inbox.find_next_entry
        list_pending_partitions = inbox.list_pending_partitions

        def find_unless_stalled(transaction, partition_id):
            entry = find_next_entry(transaction, partition_id)
            return None if entry and entry.payload.split()[0] == self.stalled_tags.get(partition_id) else entry

        def list_unstalled_partitions(transaction):
            partition_ids = list_pending_partitions(transaction)
            return [partition_id for partition_id in partition_ids if find_unless_stalled(transaction, partition_id)]

        monkeypatch.setattr(inbox, "find_next_entry", find_unless_stalled)
        monkeypatch.setattr(inbox, "list_pending_partitions", list_unstalled_partitions)

    def stall_partition(self, customer, tag):
        """Stop the partition of `customer` at its next entry with `tag`."""
        self.stalled_tags[customer.id] = tag

    def stall_outbox(self):
        for function_name in ("find_next_entry", "list_pending_chats"):
            self.monkeypatch.setattr(outbox, function_name, lambda *_: None)
        self.monkeypatch.setattr("bot.sender.batch.select_next", lambda *_: None)

    async def hand_off_customer(self, name, stalled_tag=None):
        customer, card = await create_handed_off_ticket(self.harness, self.harness.create_customer(name))
        self.stall_partition(customer, stalled_tag)
        return customer, card

    async def request_review(self, name, question):
        customer = self.harness.create_customer(name)
        await self.harness.send_and_wait(customer, question)
        return customer, await self.harness.wait_for_message(self.harness.desk, name, question)

    async def add_clarifications(self):
        harness = self.harness
        harness.shop.add_order("41000", phone=PHONE)
        await harness.send_and_wait(harness.create_customer("Asked"), "Where is my order 41000?")
        customer = harness.create_customer("Contact")
        await harness.send_and_wait(customer, "Where is my order 41000?")
        self.stall_partition(customer, "RunTurn")
        customer.share_contact(PHONE)

    async def add_refunds(self):
        harness = self.harness
        await create_refund_request(harness, harness.create_customer("Proposed"), "41001")
        customer, card = await create_refund_request(harness, harness.create_customer("Approved"), "41002")
        self.stall_partition(customer, "ExecuteAction")
        await press_button(harness, harness.operator, card, "4,990")

    async def add_pending_messages(self):
        harness = self.harness
        voice_customer, photo_customer = harness.create_customer("Voice"), harness.create_customer("Photos")
        harness.shop.add_order("41003", voice_customer)
        self.stall_partition(voice_customer, "RunTurn")
        voice_customer.send_media("voice", b"Where is my order 41003?")
        self.stall_partition(photo_customer, "RunTurn")
        first_photo, _ = photo_customer.send_album([b"front", b"back"])
        photo_customer.send_media("photo", b"receipt", caption=f"Paid with {CARD_NUMBER}", reply_to=first_photo)
        await harness.wait_until_idle()

    async def add_message_events(self):
        harness = self.harness
        customer, _ = await self.hand_off_customer("Writer", "CustomerMessageReceived")
        customer.send_media("voice", caption=f"My card is {CARD_NUMBER}")
        customer.send_album([b"left", b"right"])
        customer, _ = await self.hand_off_customer("Editor")
        message = customer.send_text("The colour is red")
        await harness.wait_until_idle()
        self.stall_partition(customer, "MessageEdited")
        customer.edit_message(message, "The colour is blue")
        await harness.wait_until_idle()
        harness.operator.send_reply(await harness.wait_for_message(harness.desk, "is red"), "Blue is in stock")
        customer = harness.create_customer("Commander", username="commander")
        self.stall_partition(customer, "CommandReceived")
        customer.send_text("/human The lid is cracked")
        customer, _ = await self.hand_off_customer("DeadLetter", "CustomerMessageReceived")
        customer.send_text("This entry keeps failing")
        await harness.wait_until_idle()
        for _ in range(inbox.MAX_FAILURES):
            await harness.dependencies.database.run_write(
                lambda transaction: inbox.record_failure(transaction, self.find_stalled_entry(transaction, customer.id))
            )

    async def add_ticket_events(self):
        harness = self.harness
        customer, card = await self.hand_off_customer("Undelivered", "DeliveryFailed")
        customer.chat.forbidden_kinds.add("voice")
        harness.operator.send_media("voice", thread_id=card.thread_id)
        customer, card = await self.hand_off_customer("Reposted", "RepostCards")
        harness.desk.delete_topic(card.thread_id)
        customer.send_text("Is anyone there?")
        _, card = await self.hand_off_customer("Closed", "DeleteCheckpoints")
        for _ in range(2):  # the first only warns that the customer has no answer
            harness.operator.send_text("/close", thread_id=card.thread_id)
        customer, card = await self.hand_off_customer("Suggested")
        await harness.send_and_wait(customer, WARRANTY_QUESTION)
        self.stall_partition(customer, "GenerateDraft")
        harness.operator.send_text("/suggest", thread_id=card.thread_id)
        customer, _ = await self.hand_off_customer("Reminded", "TimerExpired")
        backdate = update(Ticket).where(Ticket.customer_id == customer.id)
        backdate = backdate.values(waiting_since=Ticket.waiting_since - 3600, due_at=Ticket.due_at - 3600)
        await harness.dependencies.database.run_write(lambda transaction: transaction.session.execute(backdate))
        await harness.wait_until(
            lambda: harness.dependencies.database.run_read(
                lambda transaction: self.find_stalled_entry(transaction, customer.id)
            )
        )
        await harness.wait_until_idle()

    async def add_drafts_and_recall(self):
        harness = self.harness
        corrected_customer = harness.create_customer("Corrected")
        await harness.send_and_wait(corrected_customer, WRAPPING_QUESTION)
        self.stall_partition(corrected_customer, "SendCorrection")

        drafts = ("Гарантия действует двенадцать месяцев со дня покупки.", "It lasts 99 months.", "It lasts 12 months.")
        harness.models.script_responses("draft", *({"reply": draft, "sources": [2]} for draft in drafts))
        harness.models.script_responses("verdict", problems=["The reply omits the conditions"])
        await self.request_review("Unverified", WARRANTY_QUESTION)
        harness.models.script_responses("draft")
        harness.models.script_responses("verdict")

        policy = AutomationPolicy(review_first_intents=frozenset({"question"}))
        await harness.dependencies.database.run_write(
            lambda transaction: runtime_state.set_automation_policy(transaction, policy)
        )
        _, card = await self.request_review("Reviewed", WARRANTY_QUESTION)
        await press_button(harness, harness.operator, card, "Send")
        customer, card = await self.request_review("Callback", WARRANTY_QUESTION)
        self.stall_partition(customer, "CallbackReceived")
        harness.operator.send_button_press(card, "Send")
        customer, _ = await self.request_review("Redrafted", WRAPPING_QUESTION)
        self.stall_partition(customer, "RegenerateDraft")

        self.monkeypatch.setattr("bot.services.recalls.RECALL_DELAY", 0)
        (harness.knowledge_dir / "faq.csv").write_text(
            KNOWLEDGE_FILES["faq.csv"].replace("200", "300"), encoding="utf-8"
        )
        notice = await harness.wait_for_message(harness.admin.in_private_chat, "has changed")
        await press_button(harness, harness.admin.in_private_chat, notice, "new text")

    async def add_outbox_messages(self):
        harness, admin = self.harness, self.harness.admin.in_private_chat
        customer, card = await self.hand_off_customer("Outbox")
        question = customer.send_text("Which size is it?")
        harness.operator.send_text("Let me check", thread_id=card.thread_id)
        relayed_question = await harness.wait_for_message(harness.desk, "Which size is it?")
        relayed_answer = await harness.wait_for_message(customer, "Let me check")
        _, unassigned_card = await self.hand_off_customer("Assigned")
        _, refund_card = await create_refund_request(harness, harness.create_customer("Partial"), "41004")
        erased_customer, retained_customer = harness.create_customer("Erased"), harness.create_customer("Retained")
        await harness.send_and_wait(erased_customer, "Hello")
        [erased_prompt] = await harness.send_and_wait(erased_customer, "/forget")
        [retained_prompt] = await harness.send_and_wait(retained_customer, "/forget")

        self.stall_outbox()
        customer.send_reply(relayed_answer, "Thanks for checking")
        customer.send_media("photo", b"label", caption=f"Charged to {CARD_NUMBER}")
        customer.edit_message(question, "Which width is it?")
        await harness.wait_until_idle()
        harness.operator.send_reply(relayed_question, "It is size M")
        harness.operator.send_text("/take", thread_id=unassigned_card.thread_id)
        harness.operator.send_button_press(refund_card, "amount")
        retained_customer.send_button_press(retained_prompt, data=retained_prompt.buttons[1]["callback_data"])
        self.stall_partition(erased_customer, "EraseCustomer")
        erased_customer.send_button_press(erased_prompt, data=erased_prompt.buttons[0]["callback_data"])
        harness.admin.send_text("/export", thread_id=card.thread_id)
        # A real chart would double the size of the sample.
        self.monkeypatch.setattr("bot.views.stats.render_bar_chart", lambda *_: ONE_PIXEL_PNG)
        admin.send_text("/stats")
        await harness.wait_until_idle()

    async def add_desk_event(self):
        self.stalled_tags[inbox.DESK_PARTITION_ID] = "DeskChanged"
        self.harness.admin.set_bot_status("administrator")
        await self.harness.wait_until_idle()


def dump_database(database_path, dump_path):
    with closing(sqlite3.connect(database_path)) as connection:
        lines = [line.rstrip() for statement in connection.iterdump() for line in statement.split("\n")]
    dump_path.write_text("\n".join([*lines, ""]), encoding="utf-8")


def dump_message(message):
    return {
        "chat_id": message.chat.id,
        "id": message.id,
        "sender_id": message.sender["id"],
        "thread_id": message.thread_id,
        "content": message.content,
        "markup": message.markup,
    }


def dump_environment(harness, path):
    """Write the state of Telegram, the shop and the documents, with one record on each line."""
    telegram = harness.telegram
    records = {
        "users": list(telegram.users.values()),
        "topics": [{"id": topic.id, "name": topic.name} for topic in harness.desk.topics.values()],
        "messages": [dump_message(message) for chat in telegram.chats.values() for message in chat.messages.values()],
        "files": [
            {"id": file.id, "text": file.data.decode()} for file in telegram.files.values() if file.name == "file"
        ],
        "orders": list(harness.shop.orders.values()),
        "documents": [{"name": file.name, "text": file.read_text("utf-8")} for file in harness.knowledge_dir.iterdir()],
    }
    sections = [f'"created_at": {int(time.time())}', f'"desk_id": {harness.desk.id}']
    for name, items in records.items():
        lines = ",\n".join(json.dumps(item, ensure_ascii=False) for item in items)
        sections.append(f'"{name}": [\n{lines}\n]')
    path.write_text("{\n" + ",\n".join(sections) + "\n}\n", encoding="utf-8")


async def test_generate_sample(create_harness, monkeypatch):
    harness = await create_harness(knowledge_files=KNOWLEDGE_FILES)
    builder = SampleBuilder(harness, monkeypatch)
    await builder.add_clarifications()
    await builder.add_refunds()
    await builder.add_pending_messages()
    await builder.add_message_events()
    await builder.add_ticket_events()
    await builder.add_drafts_and_recall()
    await builder.add_outbox_messages()
    await builder.add_desk_event()
    await harness.stop_bot()

    sample_directory = Path(__file__).parent / "stored" / HEAD_REVISION
    sample_directory.mkdir()  # fails if it exists, because the sample of a released format must not change
    for file_name in DATABASE_FILE_NAMES:
        dump_database(harness.data_dir / file_name, (sample_directory / file_name).with_suffix(".sql"))
    dump_environment(harness, sample_directory / "environment.json")
