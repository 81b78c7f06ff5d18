"""Whichever service fails and however it fails, the customer gets an answer or reaches an operator."""

import pytest

from bot.core.events import CustomerMessageReceived
from bot.handlers import registry
from bot.sandbox.updates import POLLING_CONFLICT_DESCRIPTION
from graph.errors import SetupError
from storage.schema import InboxRow
from tests.support.faults import ALWAYS

FAILURES = [429, 500, "html", "drop", "hang"]


def request_order_status(harness):
    """Return a new customer who has just asked about their order 41000."""
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna)
    anna.send_text("Where is my order 41000?")
    return anna


async def test_reply_after_every_kind_of_telegram_failure_arrives_once(monkeypatch, create_harness):
    monkeypatch.setattr("bot.telegram.client.REQUEST_TIMEOUT", 1)
    monkeypatch.setattr("bot.intake.polling.LONG_POLL_TIMEOUT", 1)
    monkeypatch.setattr("bot.intake.polling.POLL_REQUEST_TIMEOUT", 1.2)
    harness = await create_harness(autostart=False)
    faults = [
        harness.telegram.inject_fault(method_name, failure)
        for method_name in ("getUpdates", "sendMessage")
        for failure in FAILURES
    ]
    anna = request_order_status(harness)
    await harness.start_bot()
    await harness.wait_for_message(anna, "TRK41000RU")
    await harness.wait_until_idle()
    assert len(anna.chat.bot_messages) == 1
    assert all(fault.hit_count for fault in faults)


@pytest.mark.parametrize("failure", FAILURES)
async def test_status_request_during_model_outage_is_answered(create_harness, failure):
    harness = await create_harness(model_timeout=0.2)
    fault = harness.models.inject_fault("*", failure, times=ALWAYS)
    await harness.wait_for_message(request_order_status(harness), "TRK41000RU")
    await fault.wait_for_hits()


@pytest.mark.parametrize("failure", FAILURES)
async def test_status_request_during_shop_outage_is_handed_off(monkeypatch, create_harness, failure):
    harness = await create_harness(has_models=False)
    monkeypatch.setattr("graph.domain.access.LOOKUP_TIMEOUT", 0.2)
    harness.shop.inject_fault("*", failure, times=ALWAYS)
    anna = request_order_status(harness)
    await harness.wait_for_message(anna, "can't look up orders")
    await harness.wait_for_message(harness.desk, "Where is my order 41000?")


async def test_malformed_updates_do_not_block_later_updates(database_url, create_harness):
    harness = await create_harness(autostart=False, has_models=False, database_url=database_url)
    updates = harness.telegram.updates
    oversized_chat = {"id": 2**70, "type": "private"}
    oversized_user = {"id": 2**70, "is_bot": False, "first_name": "Too large"}
    updates.add_update("message", {"message_id": "one", "chat": {"id": "x"}})
    updates.add_update(
        "message", {"message_id": 1, "date": 1, "chat": oversized_chat, "from": oversized_user, "text": "x"}
    )
    updates.add_update("unknown_update_type", {"id": 1})
    anna = request_order_status(harness)
    await harness.start_bot()
    await harness.wait_for_message(anna, "TRK41000RU")
    await harness.wait_for_message(harness.admin.in_private_chat, "could not read")
    await harness.wait_until(lambda: not updates.pending)


async def test_update_with_reused_id_is_processed(harness):
    anna, initial_update_id = harness.create_customer(), harness.telegram.updates.last_update_id
    assert await harness.send_and_wait(anna, "/start")
    harness.telegram.updates.end_poll(None)  # Telegram may restart its update ids after a week of empty polls
    await harness.wait_until(lambda: "offset" not in harness.telegram.get_call_params("getUpdates")[-1])
    harness.telegram.updates.last_update_id = initial_update_id
    assert await harness.send_and_wait(anna, "/help")


async def test_repeatedly_failing_event_is_dead_lettered_and_partition_continues(
    database_url, create_harness, monkeypatch
):
    harness = await create_harness(has_models=False, database_url=database_url)
    original_handler = registry.EVENTS[CustomerMessageReceived]

    async def fail_on_poison_message(context, event):
        if "poison" in event.content.body.text:
            raise ValueError
        await original_handler(context, event)

    def count_dead_letters(transaction):
        return transaction.session.query(InboxRow).filter_by(state="parked").count()

    monkeypatch.setitem(registry.EVENTS, CustomerMessageReceived, fail_on_poison_message)
    monkeypatch.setattr("bot.runtime.worker.logger.exception", lambda *_, **__: None)
    anna = harness.create_customer()
    anna.send_text("poison")
    anna.send_text("and one more thing")
    await harness.wait_for_message(harness.desk, "poison")
    await harness.wait_for_message(harness.desk, "and one more thing")
    assert await harness.dependencies.database.run_read(count_dead_letters) == 1


async def test_polling_with_revoked_token_stops_bot_with_setup_error(database_url, create_harness):
    harness = await create_harness(has_models=False, database_url=database_url)
    await harness.wait_until(lambda: harness.telegram.get_call_params("getUpdates"))
    harness.telegram.revoke_token()
    with pytest.raises(SetupError, match="BOT_TOKEN: Telegram does not accept"):
        await harness.wait_for_exit()


async def test_polling_conflict_is_reported_to_admins(harness):
    await harness.wait_until(lambda: harness.telegram.get_call_params("getUpdates"))
    harness.telegram.inject_fault("getUpdates", 409, description=POLLING_CONFLICT_DESCRIPTION)
    harness.telegram.updates.end_poll(None)
    await harness.wait_for_message(harness.admin.in_private_chat, "Another program")


async def test_second_instance_on_same_data_directory_raises_setup_error(harness, create_harness):
    with pytest.raises(SetupError, match="another Deskhand is running"):
        await create_harness(data_dir=harness.data_dir)


async def test_bot_after_losing_all_postgres_connections_replies_once_to_each_message(
    migrated_postgres_url, create_harness
):
    import psycopg

    harness = await create_harness(database_url=migrated_postgres_url)
    blocked_triage = harness.models.block_calls("triage")
    anna = request_order_status(harness)
    await blocked_triage.wait_for_hits()
    with psycopg.connect(migrated_postgres_url, autocommit=True) as connection:
        condition = "datname = current_database() AND application_name = 'deskhand'"
        connection.execute(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {condition}")
    blocked_triage.release_calls()
    await harness.wait_for_message(anna, "TRK41000RU")
    anna.send_text("/start")
    await harness.wait_for_message(anna, "Hello")
    assert len(anna.chat.bot_messages) == 2


async def test_second_message_on_postgres_preempts_running_turn(migrated_postgres_url, create_harness):
    harness = await create_harness(database_url=migrated_postgres_url, model_timeout=60)
    blocked_triage = harness.models.block_calls("triage")  # never released
    anna = request_order_status(harness)
    await blocked_triage.wait_for_hits()
    harness.shop.add_order("41001", anna)
    anna.send_text("And where is 41001?")
    await harness.wait_for_message(anna, "TRK41000RU", "TRK41001RU")
