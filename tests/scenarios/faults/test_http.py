"""The webhook, /healthz and /metrics."""

import io
import json
import threading

import aiohttp
import pytest
from prometheus_client.parser import text_string_to_metric_families

from bot.intake.webhook import MAX_BODY_BYTES, SECRET_HEADER
from graph.errors import SetupError
from storage.db.database import StorageError
from storage.repositories import inbox
from tests.support.faults import ALWAYS


@pytest.fixture
def webhook_url(free_port):
    return f"http://127.0.0.1:{free_port}/telegram"


@pytest.fixture
async def webhook_harness(create_harness, webhook_url, monkeypatch):
    monkeypatch.setattr("bot.intake.webhook.CHECK_INTERVAL", 0.05)
    harness = await create_harness(has_models=False, webhook_url=webhook_url)
    await harness.wait_until(lambda: harness.telegram.updates.webhook)
    return harness


def build_update(customer, text):
    message = {"message_id": 900, "date": 1, "chat": customer.chat.to_json(), "from": customer.profile, "text": text}
    return {"update_id": 1, "message": message}


async def post_to_webhook(harness, secret=None, **body):
    """Return the response status. `secret` defaults to the registered one, and an empty string omits the header."""
    webhook = harness.telegram.updates.webhook
    secret = webhook.secret if secret is None else secret
    headers = {SECRET_HEADER: secret} if secret else {}
    async with aiohttp.request("POST", webhook.url, headers=headers, **body) as response:
        return response.status


async def test_conversation_started_by_webhook_continues_by_polling(database_url, create_harness, webhook_url):
    harness = await create_harness(has_models=False, database_url=database_url, webhook_url=webhook_url)
    anna = harness.create_customer(phone="+79160041000")
    harness.shop.add_order("41000", phone=anna.phone)
    anna.send_text("Where is my order 41000?")
    await harness.wait_for_message(anna, "share your phone")
    await harness.wait_until_idle(include_outbox=False)
    assert not harness.telegram.get_call_params("getUpdates")

    await harness.restart_bot(webhook_url=None)
    anna.share_contact()
    await harness.wait_for_message(anna, "TRK41000RU")


async def test_webhook_rejects_invalid_requests_and_processes_valid_update_once(webhook_harness):
    harness, anna = webhook_harness, webhook_harness.create_customer()
    anna.send_text("/start")
    await harness.wait_for_message(anna)
    update = build_update(anna, "/help")
    for wrong_secret in ("", "guess", "догадка"):
        assert await post_to_webhook(harness, wrong_secret, json=update) == 401
    for malformed_body in (b"", b"\xff", b"[]", b"[" * 100_000):
        assert await post_to_webhook(harness, data=malformed_body) == 400
    assert await post_to_webhook(harness, data=io.BytesIO(b" " * (MAX_BODY_BYTES - 1) + b"{}")) == 413
    await harness.wait_until_idle()
    assert len(anna.chat.bot_messages) == 1

    assert [await post_to_webhook(harness, json=update) for _ in range(2)] == [200, 200]
    await harness.wait_until_idle()
    assert len(anna.chat.bot_messages) == 2


async def test_webhook_rich_message_of_over_one_megabyte_is_read(webhook_harness):
    anna = webhook_harness.create_customer()
    styled_word = "word "
    for style in ("bold", "italic", "underline", "strikethrough", "marked", "spoiler", "code"):
        styled_word = {"type": style, "text": styled_word}
    paragraph = {"type": "paragraph", "text": ["/human The box is open ", *[styled_word] * 6000]}
    update = build_update(anna, None)
    update["message"]["rich_message"] = {"blocks": [paragraph]}
    anna.send_text("/start")
    assert await post_to_webhook(webhook_harness, data=io.BytesIO(json.dumps(update).encode())) == 200
    assert await webhook_harness.wait_for_message(webhook_harness.desk, "The box is open")


async def test_webhook_update_on_storage_error_stays_unconfirmed_until_stored(webhook_harness, monkeypatch):
    harness, add_unique_entry, has_disk_space = webhook_harness, inbox.add_unique_entry, threading.Event()

    def add_entry_or_fail(*arguments):
        add_unique_entry(*arguments)
        if not has_disk_space.is_set():
            raise StorageError("database or disk is full")

    monkeypatch.setattr(inbox, "add_unique_entry", add_entry_or_fail)
    anna = harness.create_customer()
    anna.send_text("/start")
    await harness.wait_until(lambda: "503" in str(harness.telegram.updates.webhook.last_error))
    assert not anna.chat.bot_messages
    await harness.wait_for_message(harness.admin.in_private_chat, "can't deliver messages to WEBHOOK_URL", "503")
    has_disk_space.set()
    await harness.wait_for_message(anna, "Hello")


async def test_webhook_deleted_by_another_program_is_reported_and_registered_again(webhook_harness):
    await webhook_harness.telegram.updates.set_webhook(None)
    await webhook_harness.wait_for_message(webhook_harness.admin.in_private_chat, "Another program")
    assert await webhook_harness.send_and_wait(webhook_harness.create_customer(), "/start")


async def test_webhook_with_revoked_token_stops_bot_with_setup_error(webhook_harness):
    webhook_harness.telegram.revoke_token()
    with pytest.raises(SetupError, match="BOT_TOKEN"):
        await webhook_harness.wait_for_exit()


async def test_webhook_on_port_in_use_raises_setup_error_with_address(create_harness, free_port, webhook_url):
    expected_message = rf"WEBHOOK_LISTEN: cannot listen on 127.0.0.1:{free_port}: Address already in use"
    with pytest.raises(SetupError, match=expected_message):
        await create_harness(monitor_listen=str(free_port), webhook_url=webhook_url)


async def test_monitoring_after_reply_and_hand_off_reports_health_and_metrics(database_url, create_harness, free_port):
    harness = await create_harness(database_url=database_url, monitor_listen=str(free_port))
    anna, boris = harness.create_customer(), harness.create_customer("Boris")
    harness.shop.add_order("41000", anna)
    anna.send_text("Where is my order 41000?")
    await harness.wait_for_message(anna, "TRK41000RU")
    harness.models.inject_fault("*", 500, times=ALWAYS)
    harness.telegram.inject_fault(
        "sendMessage", 500, times=ALWAYS, predicate=lambda params: params["chat_id"] == boris.id
    )
    boris.send_text("Do you sell kites?")
    await harness.wait_for_message(harness.desk, "Do you sell kites?")
    await harness.wait_until_idle(include_outbox=False)

    async with aiohttp.ClientSession(f"http://127.0.0.1:{free_port}", raise_for_status=True) as session:
        assert await (await session.get("/healthz")).text() == "ok\n"
        families = text_string_to_metric_families(await (await session.get("/metrics")).text())
    samples = {
        " ".join([sample.name.removeprefix("deskhand_"), *sample.labels.values()]): sample.value
        for family in families
        for sample in family.samples
    }
    model_name = harness.settings.triage_model
    assert samples["queue_depth operators"] == 1
    assert samples["recent_turns reply"] == 1
    assert samples["recent_turns escalate"] == 1
    assert samples["recent_turns review"] == 0
    assert samples["parked_events"] == 0
    assert samples[f"model_calls_total {model_name}"] == 1
    assert samples[f"model_errors_total {model_name}"] == 1
    assert samples[f"model_cost_dollars_total {model_name}"] > 0
    for name in ("queue_depth outbox", "queue_age_seconds outbox", "recent_turn_seconds 0.95"):
        assert samples[name] > 0
