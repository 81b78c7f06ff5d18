import asyncio
import time
from datetime import UTC, datetime, timedelta
from unittest.mock import Mock

import pytest
from sqlalchemy import func, select, update

from bot.services.order_polling import poll_subscribed_orders
from bot.services.retention import delete_expired_data
from graph.domain.durations import DAY
from graph.errors import UnreadableOrderError
from storage.repositories import inbox
from storage.schema import Subscription, Ticket
from tests.scenarios.setup_steps import (
    create_card,
    create_handed_off_ticket,
    get_button_labels,
    press_button,
    send_request,
)

SHIPMENT = {"status": "shipped", "tracking_number": "TRK555RU"}


@pytest.fixture(autouse=True)
def manual_polling(monkeypatch):
    """Leave polling to `poll_orders`, so that a test decides which states of an order the bot sees."""
    from bot.runtime import periodic

    tasks = tuple(entry for entry in periodic.LEADER_TASKS if entry[0] is not poll_subscribed_orders)
    monkeypatch.setattr(periodic, "LEADER_TASKS", tasks)
    monkeypatch.setattr("bot.services.order_polling.NOTIFICATION_DELAY", 0)
    monkeypatch.setattr("storage.orders.sources.api.ApiOrderSource.poll_delay", 0.001)


def add_open_order(harness, customer, number="41000"):
    return harness.shop.add_order(number, customer, status="processing", tracking_number=None)


async def subscribe_customer(harness, customer=None, number="41000"):
    """Create an open order, and press the bell under its status. Return the customer and the shop's record."""
    customer = customer or harness.create_customer()
    order = add_open_order(harness, customer, number)
    [status] = await harness.send_and_wait(customer, f"Where is my order {number}?")
    await press_button(harness, customer, status, "🔔")
    return customer, order


async def execute_statement(harness, statement):
    await harness.dependencies.database.run_write(lambda transaction: transaction.connection.execute(statement))


async def count_rows(harness, record_class=Subscription):
    query = select(func.count()).select_from(record_class)
    return await harness.dependencies.database.run_read(lambda transaction: transaction.connection.scalar(query))


async def poll_orders(harness, customer):
    """Make every subscription due, poll once, and return the messages that `customer` gets."""
    message_count = len(customer.chat.bot_messages)
    await execute_statement(harness, update(Subscription).values(polled_at=0))
    await poll_subscribed_orders(harness.dependencies)
    await harness.wait_until_idle()
    return customer.chat.bot_messages[message_count:]


async def test_each_milestone_is_notified_once_across_restart(database_url, create_harness):
    harness = await create_harness(database_url=database_url)
    customer, order = await subscribe_customer(harness)
    assert await poll_orders(harness, customer) == []

    order |= SHIPMENT
    await harness.restart_bot()
    [shipment] = await poll_orders(harness, customer)
    assert "Order 41000 has shipped" in shipment.text
    assert "TRK555RU" in shipment.text
    for status in ("shipped", "processing", "shipped"):
        order["status"] = status
        assert await poll_orders(harness, customer) == []

    order["tracking_number"] = "TRK777RU"
    assert ["TRK777RU" in message.text for message in await poll_orders(harness, customer)] == [True]
    order["status"] = "delivered"
    [delivery] = await poll_orders(harness, customer)
    assert "delivered" in delivery.text
    assert await count_rows(harness) == 0
    assert harness.desk.bot_messages == []


@pytest.mark.parametrize(
    ("has_models", "text", "expected_text"),
    [(True, "tell me when it ships", "has shipped"), (False, "Сообщите, когда отправите заказ", "отправлен")],
)
async def test_typed_request_subscribes(create_harness, has_models, text, expected_text):
    harness = await create_harness(has_models=has_models)
    customer = harness.create_customer()
    order = add_open_order(harness, customer)
    [reply] = await harness.send_and_wait(customer, text)
    assert "🔕" in get_button_labels(reply)[0]
    order |= SHIPMENT
    [notification] = await poll_orders(harness, customer)
    assert expected_text in notification.text


async def test_request_recognized_by_model_subscribes_only_after_proof(harness):
    customer = harness.create_customer(phone="+79160041000")
    harness.shop.add_order("41000", phone="+79160041000", status="processing")
    fields = {"intent": "order_status", "detail": "subscribe", "order_ids": ["41000"], "more_than_status": True}
    await send_request(harness, customer, "Give me a shout about 41000", **fields)
    assert await count_rows(harness) == 0
    customer.share_contact()
    await harness.wait_for_message(customer, "I'll write here when order 41000 ships")
    assert await count_rows(harness) == 1


async def test_status_request_alone_subscribes_nobody(harness):
    customer = harness.create_customer()
    order = add_open_order(harness, customer)
    await harness.send_and_wait(customer, "When will my order ship?")
    order |= SHIPMENT
    assert await poll_orders(harness, customer) == []


async def test_finished_order_has_no_bell_and_old_bell_reports_its_status(harness):
    customer = harness.create_customer()
    order = add_open_order(harness, customer)
    [old_status] = await harness.send_and_wait(customer, "Where is my order 41000?")
    order["status"] = "delivered"
    await press_button(harness, customer, old_status, "🔔")
    await harness.wait_for_message(customer, "has been delivered", "no more delivery updates")
    [status] = await harness.send_and_wait(customer, "Where is my order 41000?")
    assert "🔔" not in "".join(get_button_labels(status))
    assert await count_rows(harness) == 0


async def test_bell_of_another_customer_subscribes_nobody(harness):
    owner, stranger = harness.create_customer(), harness.create_customer("Boris")
    add_open_order(harness, owner)
    [status] = await harness.send_and_wait(owner, "Where is my order 41000?")
    [greeting] = await harness.send_and_wait(stranger, "/start")
    data = status.buttons[0]["callback_data"].replace(f":{owner.id}:", f":{stranger.id}:", 1)
    await press_button(harness, stranger, greeting, data=data)
    assert await count_rows(harness) == 0


async def test_stop_button_and_typed_request_end_only_the_named_subscriptions(harness):
    customer, first_order = await subscribe_customer(harness)
    confirmation = customer.chat.bot_messages[-1]
    orders = [first_order, *[(await subscribe_customer(harness, customer, number))[1] for number in ("41001", "41002")]]
    await press_button(harness, customer, confirmation, "🔕")
    harness.shop.inject_fault("get")  # stopping needs no order source
    await harness.send_and_wait(customer, "Stop notifications for order 41001")
    for order in orders:
        order |= SHIPMENT
    [notification] = await poll_orders(harness, customer)
    assert "41002" in notification.text
    await harness.send_and_wait(customer, "stop notifications")
    assert await count_rows(harness) == 0


async def test_status_that_customer_asked_for_is_not_notified(harness):
    customer, order = await subscribe_customer(harness)
    order |= SHIPMENT
    await harness.send_and_wait(customer, "Where is my order 41000?")
    assert await poll_orders(harness, customer) == []
    order["status"] = "cancelled"
    [notification] = await poll_orders(harness, customer)
    assert "was cancelled" in notification.text


@pytest.mark.parametrize("is_task", [False, True])
async def test_own_cancellation_is_not_notified(create_harness, is_task):
    harness = await create_harness(is_read_only=is_task)
    customer, order = await subscribe_customer(harness)
    card = await create_card(harness, customer, "Cancel order 41000")
    await press_button(harness, harness.operator, card, "Cancel")
    if is_task:
        order["status"] = "cancelled"
        assert await poll_orders(harness, customer) == []
        await press_button(harness, harness.operator, card, "It's done")
    assert await poll_orders(harness, customer) == []
    assert await count_rows(harness) == 0


@pytest.mark.parametrize(
    "change", [{"customer": {"telegram_id": 1}}, {"created_at": (datetime.now(UTC) + timedelta(days=9)).isoformat()}]
)
async def test_new_owner_or_reused_number_ends_subscription_silently(harness, change):
    customer, order = await subscribe_customer(harness)
    order |= SHIPMENT | change
    assert await poll_orders(harness, customer) == []
    assert await count_rows(harness) == 0


async def test_outage_or_missing_order_only_delays_notification(harness):
    customer, order = await subscribe_customer(harness)
    order |= SHIPMENT
    for status in (500, 404):
        harness.shop.inject_fault("get", status)
        assert await poll_orders(harness, customer) == []
    read_count = len(harness.shop.calls)
    harness.shop.inject_fault("get", predicate=lambda _: len(harness.shop.calls) > read_count + 1)  # the second read
    assert await poll_orders(harness, customer) == []
    assert len(await poll_orders(harness, customer)) == 1


async def test_unreadable_order_does_not_end_sweep(harness, monkeypatch):
    await subscribe_customer(harness)
    customer, order = await subscribe_customer(harness, harness.create_customer("Boris"), "41001")
    order |= SHIPMENT
    get_order = harness.dependencies.order_source.get_order

    async def get_readable_order(number):
        if number == "41000":
            raise UnreadableOrderError("The export lost order 41000.", "41000")
        return await get_order(number)

    monkeypatch.setattr(harness.dependencies.order_source, "get_order", get_readable_order)
    assert len(await poll_orders(harness, customer)) == 1


async def test_poll_waits_for_customer_lookup(harness, monkeypatch):
    subscriber, _ = await subscribe_customer(harness)
    customer = harness.create_customer("Boris")
    add_open_order(harness, customer, "41001")
    lookup = harness.shop.block_calls("get")
    customer.send_text("Where is my order 41001?")
    await lookup.wait_for_hits()
    inbox_spy = Mock(wraps=inbox.has_waiting_entry)
    monkeypatch.setattr(inbox, "has_waiting_entry", inbox_spy)
    monkeypatch.setattr("bot.services.order_polling.IDLE_TIMEOUT", 60)
    read_count = len(harness.shop.calls)

    polling_task = asyncio.create_task(poll_orders(harness, subscriber))
    await harness.wait_until(lambda: inbox_spy.call_count > 2)
    assert len(harness.shop.calls) == read_count
    lookup.release_calls()
    await polling_task
    assert harness.shop.get_call_params("get")[-1]["number"] == "41000"


async def test_pause_holds_notification_until_resumed(harness):
    customer, order = await subscribe_customer(harness)
    admin = harness.admin.in_private_chat
    [panel] = await harness.send_and_wait(admin, "/mode")
    await press_button(harness, admin, panel, "Pause")
    order |= SHIPMENT
    assert await poll_orders(harness, customer) == []
    await press_button(harness, admin, panel, "Resume")
    assert len(await poll_orders(harness, customer)) == 1


async def test_order_is_not_read_again_within_poll_interval(harness):
    customer, _ = await subscribe_customer(harness)
    await poll_orders(harness, customer)
    read_count = len(harness.shop.calls)
    await poll_subscribed_orders(harness.dependencies)
    assert len(harness.shop.calls) == read_count


@pytest.mark.parametrize("cause", ["blocked", "banned", "erased", "age", "retention"])
async def test_subscription_ends_by_itself(create_harness, cause):
    harness = await create_harness(retention_days=7)
    customer, order = await subscribe_customer(harness)
    if cause == "blocked":
        customer.set_bot_status("kicked")
        order |= SHIPMENT
        await poll_orders(harness, customer)
    elif cause == "banned":
        _, card = await create_handed_off_ticket(harness, customer)
        await harness.send_and_wait(harness.operator, "/ban", reply_to=card)
    elif cause == "erased":
        [question] = await harness.send_and_wait(customer, "/forget")
        await press_button(harness, customer, question, "Erase")
    else:
        day_count = 61 if cause == "age" else 8
        await execute_statement(harness, update(Subscription).values(created_at=time.time() - day_count * DAY))
        await (poll_orders(harness, customer) if cause == "age" else delete_expired_data(harness.dependencies))
    assert await count_rows(harness) == 0


async def test_subscription_over_limit_is_refused(harness, monkeypatch):
    monkeypatch.setattr("bot.services.subscriptions.MAX_SUBSCRIPTIONS", 1)
    customer, _ = await subscribe_customer(harness)
    await subscribe_customer(harness, customer, "41001")
    assert "haven't added order 41001" in customer.chat.bot_messages[-1].text
    assert await count_rows(harness) == 1


@pytest.mark.parametrize(("local_hour", "is_silent"), [(2, True), (14, False)])
async def test_notification_is_silent_only_at_night_in_shop_time_zone(create_harness, local_hour, is_silent):
    offset = (local_hour - datetime.now(UTC).hour + 12) % 24 - 12
    harness = await create_harness(time_zone=f"Etc/GMT{-offset:+d}")
    customer, order = await subscribe_customer(harness)
    order |= SHIPMENT
    await poll_orders(harness, customer)
    assert bool(harness.telegram.get_call_params("sendMessage")[-1].get("disable_notification")) == is_silent


@pytest.mark.parametrize("is_reply", [True, False])
async def test_notification_opens_no_ticket_and_sets_subject_of_response(harness, is_reply):
    customer, order = await subscribe_customer(harness)
    add_open_order(harness, customer, "41001")
    await execute_statement(harness, update(Ticket).values(closed_at=time.time(), status="closed", due_at=None))
    order |= SHIPMENT
    [notification] = await poll_orders(harness, customer)
    assert await count_rows(harness, Ticket) == 1
    if is_reply:
        await harness.send_and_wait(customer, "Where is my order 41001?")
    [answer] = await harness.send_and_wait(
        customer, "When will it arrive?", reply_to=notification if is_reply else None
    )
    assert "Order 41000 has shipped" in answer.text


async def test_changed_export_is_notified(create_harness, tmp_path):
    harness = await create_harness(autostart=False)
    customer, export_path = harness.create_customer(), tmp_path / "orders.csv"
    export_path.write_text(f"number,status,telegram_id\n41000,processing,{customer.id}\n")
    await harness.start_bot(orders_source=str(export_path))
    await harness.send_and_wait(customer, "tell me when it ships")
    export_path.write_text(f"number,status,telegram_id\n41000,shipped,{customer.id}\n")
    [notification] = await harness.wait_until(lambda: poll_orders(harness, customer))
    assert "has shipped" in notification.text
