"""Faults that need a real process: signals, a full disk and suspension."""

import asyncio
import json
import resource
import sys
from types import SimpleNamespace

import aiohttp
import pytest

from bot.cli.run import SHUTDOWN_TIMEOUT
from storage.db.store import open_store
from storage.repositories import outbox
from tests.scenarios.faults.processes import (
    LEADERSHIP_LOST_EVENT,
    ProcessManager,
    build_heartbeat_patches,
    raise_error_with_arguments,
)
from tests.support.faults import ALWAYS
from tests.support.waiting import wait_until

SHORT_SHUTDOWN_PATCHES = {"bot.app.WORKER_SHUTDOWN_TIMEOUT": 0.05, "bot.app.SENDER_SHUTDOWN_TIMEOUT": 0.05}
SERVICE_MANAGER_KILL_DELAY = 10


async def test_sigterm_during_blocked_turn_leaves_it_for_next_start(database_url, create_harness):
    harness = await create_harness(autostart=False, database_url=database_url)
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna)
    blocked_triage = harness.models.block_calls("triage")
    with ProcessManager(harness, SHORT_SHUTDOWN_PATCHES) as manager:
        first_process = await manager.start_process()
        anna.send_text("Where is my order 41000?")
        await blocked_triage.wait_for_hits()
        first_process.terminate()
        assert await first_process.wait_for_exit() == 0
        await manager.start_process()
        await harness.wait_for_message(anna, "TRK41000RU")
    assert len(anna.chat.bot_messages) == 1


async def test_sigterm_during_blocked_startup_exits_cleanly(create_harness):
    harness = await create_harness(autostart=False)
    blocked_get_me = harness.telegram.block_calls("getMe")
    with ProcessManager(harness) as manager:
        process = manager.spawn_process()
        await blocked_get_me.wait_for_hits()
        process.terminate()
        assert await process.wait_for_exit() == 0
    assert "Traceback" not in process.log_text


async def test_shutdown_exceeding_timeout_exits_with_code_1(create_harness):
    harness = await create_harness(autostart=False)
    blocked_send = harness.telegram.block_calls("sendMessage")
    patches = {"bot.app.SENDER_SHUTDOWN_TIMEOUT": 600, "bot.cli.run.SHUTDOWN_TIMEOUT": 0.1}
    with ProcessManager(harness, patches) as manager:
        process = await manager.start_process()
        harness.create_customer().send_text("/start")
        await blocked_send.wait_for_hits()
        process.terminate()
        assert await process.wait_for_exit() == 1


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
async def test_update_on_full_disk_stays_unconfirmed_until_stored(create_harness, free_port):
    harness = await create_harness(autostart=False, monitor_listen=str(free_port))
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna)
    with ProcessManager(harness, {"bot.intake.polling.MAX_RETRY_DELAY": 0.05}) as manager:
        process = await manager.start_process()
        soft_limit, hard_limit = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (0, hard_limit))
        poll_count = len(harness.telegram.get_call_params("getUpdates"))
        anna.send_text("Where is my order 41000?")
        await wait_until(lambda: len(harness.telegram.get_call_params("getUpdates")) > poll_count + 3)
        async with aiohttp.request("GET", f"http://127.0.0.1:{free_port}/healthz") as response:
            assert response.status == 503
        assert harness.telegram.updates.pending
        assert not anna.chat.bot_messages

        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (soft_limit, hard_limit))
        await harness.wait_for_message(anna, "TRK41000RU")


async def test_log_after_errors_is_json_without_secrets_or_customer_data(create_harness):
    harness = await create_harness(autostart=False)
    anna = harness.create_customer("Annabel", phone="+79160041000")
    harness.telegram.inject_fault("sendMessage", "html")
    harness.telegram.inject_fault("getUpdates", "html")
    harness.shop.inject_fault("*", "html")
    harness.models.inject_fault("*", 401, times=ALWAYS)
    # Only the message handler's relay fails. The hand-off relays messages too, and must succeed.
    failing_relay = SimpleNamespace(relay_to_desk=raise_error_with_arguments)
    patches = {"bot.runtime.worker.RETRY_DELAY": 0, "bot.handlers.customer.messages.relay": failing_relay}
    with ProcessManager(harness, patches) as manager:
        process = await manager.start_process()
        anna.send_media("photo", caption="My zebra-striped order is 41000")
        harness.operator.send_reply(await harness.wait_for_message(harness.desk, "zebra"), "Let me look")
        await harness.wait_for_message(anna, "Let me look")
        anna.send_text("It is zebra-striped, call +79160041000")
        await process.wait_for_log("event handler failed")
    assert all(json.loads(line)["level"] for line in process.log_lines)
    for secret in (harness.telegram.token.partition(":")[2], "sandbox-model-key", "zebra", "Annabel", "79160041000"):
        assert secret not in process.log_text


async def test_worker_resumed_after_takeover_commits_nothing_and_keeps_paused_thread(
    migrated_postgres_url, create_harness
):
    harness = await create_harness(autostart=False, database_url=migrated_postgres_url)
    anna = harness.create_customer(phone="+79160041001")
    harness.shop.add_order("41000", anna)
    harness.shop.add_order("41001", phone=anna.phone)
    blocked_triage = harness.models.block_calls("triage")
    with ProcessManager(harness, build_heartbeat_patches(1)) as manager:
        first_process = await manager.start_process()
        anna.send_text("Where is my order 41000?")
        await blocked_triage.wait_for_hits()
        with first_process.suspend_process():
            blocked_triage.release_calls()
            second_process = await manager.start_process()
            await harness.wait_for_message(anna, "TRK41000RU")
            anna.send_text("Where is my order 41001?")
            await harness.wait_for_message(anna, "share your phone")
        await first_process.wait_for_log("partition was reassigned to another instance")
        await first_process.wait_for_log(LEADERSHIP_LOST_EVENT)
        anna.share_contact()
        await harness.wait_for_message(anna, "TRK41001RU")
        await harness.wait_for_message(anna, "I have your phone number now")
    assert len(anna.chat.bot_messages) == 4
    assert "another program" not in first_process.log_text + second_process.log_text


async def test_leader_resumed_after_takeover_does_not_send_selected_message(migrated_postgres_url, create_harness):
    harness = await create_harness(autostart=False, database_url=migrated_postgres_url)
    anna = harness.create_customer()
    with ProcessManager(harness, build_heartbeat_patches(1), is_rate_limited=True) as manager:
        first_process = await manager.start_process()
        for _ in range(4):  # the rate limiter allows three replies, so the leader selects the fourth and waits
            anna.send_text("/start")
        async with open_store(harness.data_dir, migrated_postgres_url, read_only=True) as store:

            async def is_fourth_reply_next():
                entry = await store.database.run_read(lambda transaction: outbox.find_next_entry(transaction, anna.id))
                return entry and entry.id == 4

            await wait_until(is_fourth_reply_next)
        with first_process.suspend_process():
            await manager.start_process()
            await wait_until(lambda: len(anna.chat.bot_messages) == 4)
        await first_process.wait_for_log(LEADERSHIP_LOST_EVENT)
    assert len(anna.chat.bot_messages) == 4


@pytest.mark.slow
async def test_subscriber_is_notified_once_by_two_workers_and_after_leader_is_killed(
    migrated_postgres_url, create_harness
):
    harness = await create_harness(autostart=False, database_url=migrated_postgres_url, order_poll_interval=0.1)
    anna = harness.create_customer()
    order = harness.shop.add_order("41000", anna, status="processing", tracking_number=None)
    with ProcessManager(harness, build_heartbeat_patches(3)) as manager:
        first_process = await manager.start_process()
        await manager.start_process()
        anna.send_text("Tell me when order 41000 ships")
        await harness.wait_for_message(anna, "I'll write here")
        order["status"] = "shipped"
        await harness.wait_for_message(anna, "has shipped")
        read_count = len(harness.shop.calls)
        await wait_until(lambda: len(harness.shop.calls) > read_count + 1)
        first_process.kill()
        order["status"] = "delivered"
        await harness.wait_for_message(anna, "has been delivered")
    assert len(anna.chat.bot_messages) == 3


@pytest.mark.slow
@pytest.mark.parametrize("failure", ["killed", "suspended"])
async def test_failed_leader_with_default_heartbeat_is_replaced_by_other_instance(
    migrated_postgres_url, create_harness, failure
):
    harness = await create_harness(autostart=False, database_url=migrated_postgres_url)
    anna = harness.create_customer()
    harness.shop.add_order("41000", anna)
    blocked_triage = harness.models.block_calls("triage")
    with ProcessManager(harness) as manager:
        first_process = await manager.start_process()
        anna.send_text("Where is my order 41000?")
        await blocked_triage.wait_for_hits()
        second_process = await manager.start_process()
        assert not second_process.is_leader
        with first_process.suspend_process():
            if failure == "killed":
                first_process.kill()
            await harness.wait_for_message(anna, "TRK41000RU")
            assert second_process.is_leader
    assert len(anna.chat.bot_messages) == 1


@pytest.mark.slow
async def test_sigterm_with_every_service_blocked_exits_before_forced_exit(database_url, create_harness):
    harness = await create_harness(autostart=False, database_url=database_url)
    with ProcessManager(harness) as manager:
        process = await manager.start_process()
        blocked_calls = [
            harness.telegram.block_calls("sendMessage"),
            harness.models.block_calls("*"),
            harness.shop.block_calls("*"),
        ]
        harness.create_customer().send_text("/start")
        harness.create_customer().send_text("Where is my order 41000?")
        for blocked_call in blocked_calls:
            await blocked_call.wait_for_hits()
        process.terminate()
        assert await process.wait_for_exit() == 0  # the forced exit after SHUTDOWN_TIMEOUT has code 1


def test_shutdown_timeout_by_default_precedes_service_manager_kill():
    assert SHUTDOWN_TIMEOUT < SERVICE_MANAGER_KILL_DELAY


@pytest.mark.slow
async def test_database_outage_longer_than_lease_loses_and_duplicates_nothing(
    postgres_server, migrated_postgres_url, create_harness
):
    import psycopg

    harness = await create_harness(autostart=False, database_url=migrated_postgres_url)
    database_name = migrated_postgres_url.rpartition("/")[2]
    customer_in_delivery, customer_in_turn, late_customer = customers = [harness.create_customer() for _ in range(3)]
    with (
        ProcessManager(harness) as manager,
        psycopg.connect(f"{postgres_server}/postgres", autocommit=True) as connection,
    ):
        process = await manager.start_process()
        blocked_send = harness.telegram.block_calls("sendMessage", after_effect=True)
        blocked_triage = harness.models.block_calls("triage")
        customer_in_delivery.send_text("/start")
        customer_in_turn.send_text("Hello")
        await blocked_send.wait_for_hits()
        await blocked_triage.wait_for_hits()
        connection.execute(f"ALTER DATABASE {database_name} ALLOW_CONNECTIONS false")
        connection.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [database_name])
        harness.telegram.clear_faults()
        harness.models.clear_faults()
        late_customer.send_text("/start")
        await asyncio.sleep(15)
        connection.execute(f"ALTER DATABASE {database_name} ALLOW_CONNECTIONS true")
        for customer in customers:
            await harness.wait_for_message(customer, "Hello")
        assert process.is_alive
    assert [len(customer.chat.bot_messages) for customer in customers] == [1, 1, 1]
