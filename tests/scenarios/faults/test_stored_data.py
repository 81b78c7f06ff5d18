"""The current code upgrades the sample of each released format, and completes the work that was pending in it."""

import json
import zipfile
from typing import get_args

import pytest
from sqlalchemy import select, text

from bot.core.events import Event, MessageContent
from bot.core.outgoing import OutgoingMessage, deserialize_message
from graph.builder import build_graph
from graph.domain.durations import DAY
from graph.llm.schemas import DraftProblem
from graph.state import CustomerRequest
from storage.backup import DATABASE_FILE_NAMES, move_to_postgres, restore_backup
from storage.column_types import Json
from storage.db.checkpoints import list_checkpointed_chats
from storage.db.store import open_store
from storage.repositories import ledger, tickets
from storage.schema import Card, Customer, DraftState, InboxRow, Record, Ticket
from tests.scenarios.faults.samples import RELEASED_REVISIONS, Sample, copy_to_postgres, write_sqlite_files
from tests.scenarios.setup_steps import press_button

pytestmark = pytest.mark.usefixtures("no_logged_exceptions")

# Event tags and outbox kinds that were added after the last release, and so are in no sample yet.
UNRELEASED_TYPES = {"EnqueueCorrections", "SubscribedOrderChanged", "acknowledgement"}
MASKED_CARD_NUMBER = "**** **** **** 1111"


@pytest.fixture(params=RELEASED_REVISIONS)
def revision(request):
    return request.param


@pytest.fixture
async def store_settings(revision, unmigrated_database_url, tmp_path):
    """The settings that select a database with the sample, not yet upgraded."""
    write_sqlite_files(revision, tmp_path / "sample")
    if unmigrated_database_url:
        await copy_to_postgres(revision, tmp_path / "sample", unmigrated_database_url)
    return {"data_dir": tmp_path / "sample", "database_url": unmigrated_database_url}


@pytest.fixture
async def store(store_settings):
    async with open_store(store_settings["data_dir"], store_settings["database_url"]) as upgraded_store:
        yield upgraded_store


@pytest.fixture
def start_sample(revision, create_harness, time_machine):
    async def start_bot(**settings):
        harness = await create_harness(autostart=False, **settings)
        sample = Sample(revision, harness)
        time_machine.move_to(sample.created_at + 60)  # otherwise the tickets would be closed as idle
        await harness.start_bot()
        await harness.wait_until_idle()
        return sample

    return start_bot


@pytest.fixture
async def sample(store_settings, start_sample):
    """The sample, after a bot has upgraded it and emptied both queues."""
    return await start_sample(**store_settings)


async def read_values(database, query):
    return await database.run_read(lambda transaction: transaction.session.scalars(query).all())


def flatten_json(value, path=()):
    """Yield the path and the value of each scalar in `value`."""
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from flatten_json(child, (*path, key))
    else:
        yield path, value


def get_refunded_order_numbers(harness):
    return [write.number for write in harness.shop.writes]


async def test_latest_sample_covers_every_event_tag_and_outbox_kind(tmp_path):
    write_sqlite_files(RELEASED_REVISIONS[-1], tmp_path)
    async with open_store(tmp_path) as store:
        events = await read_values(store.database, text("SELECT payload FROM inbox WHERE state = 'waiting'"))
        messages = await read_values(store.database, text("SELECT payload FROM outbox"))
    outbox_kinds = {message_class.model_fields["kind"].default for message_class in get_args(OutgoingMessage)}
    assert {payload.split()[0] for payload in events} == Event.classes_by_tag.keys() - UNRELEASED_TYPES
    assert {json.loads(payload)["kind"] for payload in messages} == outbox_kinds - UNRELEASED_TYPES


async def test_upgraded_json_loses_no_key_in_validation(store):
    def assert_round_trip(model, stored_json):
        assert json.loads(model.model_dump_json(exclude_unset=True)) == json.loads(stored_json)

    async def read_column(table_name, column_name):
        query = text(f"SELECT {column_name} FROM {table_name} WHERE {column_name} <> ''")
        return await read_values(store.database, query)

    for payload in await read_column("inbox", "payload"):  # includes a dead-lettered entry
        assert_round_trip(Event.parse_payload(payload), payload.partition(" ")[2])
    for payload in await read_column("outbox", "payload"):
        assert_round_trip(deserialize_message(payload), payload)
    for content_json in await read_column("messages", "pending_content"):
        assert_round_trip(MessageContent.model_validate_json(content_json), content_json)
    for table in Record.metadata.sorted_tables:
        for column in (column for column in table.columns if isinstance(column.type, Json)):
            for stored_json in await read_column(table.name, column.name):
                value = column.type.process_result_value(stored_json, None)
                reserialized_json = column.type.process_bind_param(value, None)
                assert set(flatten_json(json.loads(stored_json))) <= set(flatten_json(json.loads(reserialized_json)))


async def test_upgraded_threads_are_resumable_at_every_pausing_node(store):
    graph, paused_nodes = build_graph(store.checkpointer), set()
    for ticket in await read_values(store.database, select(Ticket).where(Ticket.resume_point.is_not(None))):
        checkpoint_id, interrupt_id = ticket.resume_point
        thread = {"thread_id": str(ticket.customer_id), "checkpoint_ns": "", "checkpoint_id": checkpoint_id}
        snapshot = await graph.aget_state({"configurable": thread})
        assert [interrupt.id for interrupt in snapshot.interrupts] == [interrupt_id]
        requests = snapshot.values.get("pending_requests", [])
        assert [request.keys() for request in requests] == [CustomerRequest.__required_keys__] * len(requests)
        assert bool(requests) == (snapshot.next == ("ask_client",))
        paused_nodes.update(snapshot.next)
    assert paused_nodes == {"ask_client", "review", "escalate"}


async def test_upgraded_tickets_wait_seven_days_only_for_a_clarification(store):
    async def read_ticket(customer_name):
        query = select(Ticket).join(Customer, Customer.id == Ticket.customer_id).where(Customer.name == customer_name)
        [ticket] = await read_values(store.database, query)
        return ticket

    asked_ticket, reviewed_ticket = await read_ticket("Asked"), await read_ticket("Reviewed")
    assert asked_ticket.awaits_clarification
    assert asked_ticket.due_at - asked_ticket.active_at == pytest.approx(7 * DAY)
    assert not reviewed_ticket.awaits_clarification
    assert reviewed_ticket.due_at - reviewed_ticket.active_at == pytest.approx(DAY)


async def test_upgraded_draft_problems_are_typed(store):
    [card] = await read_values(store.database, select(Card).where(Card.reason == "unverified"))
    turn = await store.database.run_read(lambda transaction: ledger.get_turn(transaction, card.turn_id))
    model_problem = DraftProblem("model", "The reply omits the conditions")
    assert card.draft_problems == [model_problem]
    assert [list(attempt.problems) for attempt in turn.draft_attempts] == [
        [DraftProblem("language")],
        [DraftProblem("unsupported", "99 months")],
        [model_problem],
    ]


async def test_upgraded_card_that_waits_for_its_draft_has_state_requested(store):
    draft_states = set(await read_values(store.database, select(Card.draft_state)))
    assert "requested" in draft_states
    assert draft_states <= {None, *get_args(DraftState)}


async def test_stored_refunds_are_each_paid_once(sample):
    harness = sample.harness
    assert get_refunded_order_numbers(harness) == ["41002"]
    assert sample.get_customer_message("Approved", "issued a refund")

    card = sample.get_desk_message("Proposed", "Refund request")
    [approve_data] = [button["callback_data"] for button in card.buttons if "4,990" in button["text"]]
    for _ in range(2):
        await press_button(harness, harness.operator, card, data=approve_data)
    assert get_refunded_order_numbers(harness) == ["41002", "41001"]
    assert sample.get_customer_message("Proposed", "issued a refund")


async def test_stored_threads_resume_and_pending_messages_are_processed(sample):
    harness, customers = sample.harness, sample.customers
    customers["Asked"].share_contact("+79160041000")
    await harness.send_and_wait(customers["Reviewed"], "Thank you")
    for name in ("Asked", "Contact"):
        assert sample.get_customer_message(name, "TRK41000RU")
        assert (await harness.get_node_path(customers[name]))[0] == "ask_client"
    assert (await harness.get_node_path(customers["Reviewed"]))[0] == "review"

    assert sample.get_customer_message("Voice", "TRK41003RU")
    [album_call] = [
        call
        for call in harness.telegram.get_call_params("copyMessages")
        if call["from_chat_id"] == customers["Photos"].id
    ]
    assert len(album_call["message_ids"]) == 2
    [_, _, receipt] = [message for message in sample.list_desk_messages("Photos") if message.kind == "photo"]
    assert receipt.text == f"Paid with {MASKED_CARD_NUMBER}"
    assert receipt.reply_to.kind == "photo"


async def test_stored_inbox_entries_take_effect(sample):
    dependencies, customers = sample.harness.dependencies, sample.customers
    dead_letters = await read_values(dependencies.database, select(InboxRow).where(InboxRow.state == "parked"))
    assert [row.partition_id for row in dead_letters] == [customers["DeadLetter"].id]

    assert sample.get_desk_message("Writer", f"My card is {MASKED_CARD_NUMBER}").kind == "voice"
    assert sample.get_desk_message("Editor", "The colour is blue").edit_count == 1
    assert sample.get_customer_message("Editor", "Blue is in stock").reply_to.text == "The colour is blue"
    assert "/human" not in sample.get_desk_message("Commander", "The lid is cracked").text
    assert sample.get_customer_message("Callback", "The warranty lasts 12 months.")
    assert sample.get_desk_message("Undelivered", "VOICE_MESSAGES_FORBIDDEN").reply_to.kind == "voice"
    assert sample.get_desk_message("Reposted", "Asks for a person").buttons
    await sample.harness.wait_for_message(sample.harness.desk, "Waiting for an answer")
    assert sample.get_desk_message("Suggested", "The warranty lasts 12 months.")
    assert sample.get_desk_message("Redrafted", "Wrapping costs 300 RUB.")
    assert sample.get_customer_message("Corrected", "Wrapping costs 300 RUB.")
    assert customers["Closed"].id not in await list_checkpointed_chats(dependencies.checkpointer, dependencies.database)
    erased_id = customers["Erased"].id
    assert not await dependencies.database.run_read(
        lambda transaction: tickets.list_recent_tickets(transaction, erased_id)
    )
    assert sample.get_customer_message("Erased", "backups")


async def test_stored_outbox_messages_are_delivered_with_their_fields(sample):
    harness = sample.harness
    assert sample.get_desk_message("Outbox", "Thanks for checking").reply_to.text == "Let me check"
    assert sample.get_desk_message("Outbox", f"Charged to {MASKED_CARD_NUMBER}").kind == "photo"
    assert sample.get_desk_message("Outbox", "Which width is it?").edit_count == 1
    assert sample.get_customer_message("Outbox", "It is size M").reply_to.text == "Which width is it?"
    assert sample.get_desk_message("Assigned", "Taken by Olga").buttons
    assert sample.get_desk_message("Assigned", "Olga has this ticket").reply_to.text == "/take"
    assert sample.get_topic("Assigned").name == "🟢 Assigned"
    assert sample.get_customer_message("Retained", "Nothing was erased").edit_count == 1
    assert not any(message.buttons for message in sample.customers["Erased"].chat.bot_messages)
    [export] = [message for message in sample.list_desk_messages("Outbox") if message.kind == "document"]
    assert export.file.name.startswith("tickets_")
    [chart] = [message for message in harness.admin.in_private_chat.chat.bot_messages if message.kind == "photo"]
    assert chart.file.data.startswith(b"\x89PNG")

    amount_prompt = sample.get_desk_message("Partial", "Reply with the amount")
    await press_button(harness, harness.operator, amount_prompt, "Keep the amount")
    harness.operator.send_reply(amount_prompt, "For the team only")
    await harness.wait_for_message(harness.desk, "Not sent to the customer")


async def test_restore_of_released_backup_completes_pending_work(
    revision, unmigrated_database_url, start_sample, tmp_path
):
    write_sqlite_files(revision, tmp_path / "sample")
    with zipfile.ZipFile(tmp_path / "backup.zip", "w") as archive:
        for file_name in DATABASE_FILE_NAMES:
            archive.write(tmp_path / "sample" / file_name, file_name)
    await restore_backup(tmp_path / "backup.zip", tmp_path / "restored", unmigrated_database_url)

    sample = await start_sample(data_dir=tmp_path / "restored", database_url=unmigrated_database_url)
    assert get_refunded_order_numbers(sample.harness) == []  # a restored approval may have been paid since
    await press_button(sample.harness, sample.harness.operator, sample.get_desk_message("Approved", "backup"), "Refund")
    assert get_refunded_order_numbers(sample.harness) == ["41002"]
    assert sample.get_customer_message("Contact", "TRK41000RU")


async def test_move_of_released_data_completes_pending_work(revision, postgres_url, start_sample, tmp_path):
    write_sqlite_files(revision, tmp_path / "sample")
    await move_to_postgres(tmp_path / "sample", postgres_url)

    sample = await start_sample(data_dir=tmp_path / "sample", database_url=postgres_url)
    assert get_refunded_order_numbers(sample.harness) == ["41002"]
    assert sample.get_customer_message("Contact", "TRK41000RU")
