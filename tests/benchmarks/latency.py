"""Measures what people wait for, in a small and a large shop, on SQLite and PostgreSQL.

    python -m tests.benchmarks.latency [TICKETS ...]

A shop's other data grows with TICKETS. Each latency runs from a user's action to its effect in the sandbox, without
rate limits or models.
"""

import asyncio
import logging
import statistics
import sys
import tempfile
import time
from functools import partial
from itertools import count, cycle
from pathlib import Path

import pytest
from sqlalchemy import delete

from bot.core.logs import configure_logging
from bot.runtime import periodic
from bot.services import order_polling
from graph.domain.order_key import OrderKey
from graph.domain.subscription import get_milestones
from storage.db.store import open_store
from storage.repositories.subscriptions import add_subscription
from storage.schema import Subscription
from tests.benchmarks import catalog, history, search
from tests.benchmarks.baseline_comparison import build_environment
from tests.benchmarks.reporting import print_header, print_row
from tests.scenarios.setup_steps import create_handed_off_ticket
from tests.support import postgres
from tests.support.delays import RATE_LIMIT_OVERRIDES
from tests.support.harness import open_harness

MAX_RUN_COUNT = 9
REPETITION_TIMEOUT = 2  # no further run of an operation starts after this many seconds
RESPONSE_TIMEOUT = 60
QUEUE_LENGTH = 40
BUYER_COUNT = 5 * MAX_RUN_COUNT  # each run that needs an order takes a new customer
FIRST_ORDER_NUMBER = 200_000
RESPONSES_PATH = Path(__file__).parent / "conversations/responses.json"


async def measure_latency(operation, prepare=None):
    """Return the median latency of `operation` in ms. `prepare` is not timed, and returns the operation's arguments."""
    latencies = []
    while len(latencies) < MAX_RUN_COUNT and sum(latencies) < REPETITION_TIMEOUT:
        arguments = await prepare() if prepare else ()
        started_at = time.perf_counter()
        await operation(*arguments)
        latencies.append(time.perf_counter() - started_at)
    return statistics.median(latencies) * 1000


async def act_and_poll(action, chat, expected_text):
    """Call `action`, and return the first new bot message in `chat` that contains `expected_text`."""
    last_message_id = max(chat.messages, default=0)
    if asyncio.iscoroutine(result := action()):
        await result
    deadline = time.monotonic() + RESPONSE_TIMEOUT
    while time.monotonic() < deadline:
        for message in chat.bot_messages[-3:]:
            if message.id > last_message_id and expected_text in message.text:
                return message
        await asyncio.sleep(0.001)
    raise AssertionError(f"{expected_text!r} is not in {chat.bot_messages[-3:]}")


def send_and_poll(sender, text, chat, expected_text, **send_options):
    return act_and_poll(partial(sender.send_text, text, **send_options), chat, expected_text)


def write_shop_files(harness, ticket_count, buyers):
    """Write the orders, the catalog and the documents, and set their paths. `buyers` own the first orders."""
    orders_path, catalog_path = (harness.data_dir.parent / name for name in ("orders.csv", "catalog.csv"))
    with orders_path.open("w") as file:
        file.write("number,status,telegram_id,phone,item,quantity,price,total,currency,tracking number\n")
        for index in range(ticket_count):
            number, owner_id = FIRST_ORDER_NUMBER + index, buyers[index].id if index < len(buyers) else ""
            file.write(f"{number},shipped,{owner_id},+79160{number},Teapot,1,990,990,RUB,TRK{number}RU\n")
    catalog.write_catalog(catalog_path, catalog.generate_rows(ticket_count // 2, 4), is_yml=False)
    search.write_knowledge_files(harness.knowledge_dir, ticket_count // 20)
    harness.overrides |= {"orders_source": str(orders_path), "orders_token": None, "catalog_source": str(catalog_path)}


async def measure_customer_latencies(harness, orders, product_names):
    """`orders` yields pairs of an order's number and its buyer."""

    async def request_offer(number, buyer):
        return await send_and_poll(buyer, f"I want a refund for order {number}", buyer.chat, "Refund for order")

    async def prepare_offer():
        number, buyer = next(orders)
        return buyer, await request_offer(number, buyer)

    async def confirm_offer(buyer, offer):
        await act_and_poll(partial(buyer.send_button_press, offer, "Request the refund"), buyer.chat, "refund request")

    async def ask_for_price():
        customer, name = harness.create_customer(), next(product_names)
        await send_and_poll(customer, f"How much is the {name}?", customer.chat, name)

    return {
        "A status": await measure_latency(lambda: request_status(*next(orders))),
        "A product's price": await measure_latency(ask_for_price),
        "A refund's offer": await measure_latency(lambda: request_offer(*next(orders))),
        "Its confirmation": await measure_latency(confirm_offer, prepare_offer),
    }


def request_status(number, buyer):
    return send_and_poll(buyer, f"Where is my order {number}?", buyer.chat, f"TRK{number}RU")


async def measure_sweep_latencies(harness, orders, subscription_count):
    """Subscribe stored customers to orders that do not change, and time sweeps that end at one that has changed."""
    dependencies, source = harness.dependencies, harness.dependencies.order_source
    changed_number, subscriber = next(orders)
    await request_status(changed_number, subscriber)
    entries = [
        (history.FIRST_CUSTOMER_ID + 1 + index, number, get_milestones(await source.get_order(str(number))))
        for index, number in enumerate(range(FIRST_ORDER_NUMBER, FIRST_ORDER_NUMBER + subscription_count - 1))
    ]
    entries.append((subscriber.id, changed_number, ()))

    def replace_subscriptions(transaction):
        transaction.connection.execute(delete(Subscription))
        for index, (customer_id, number, milestones) in enumerate(entries):
            subscription = Subscription(
                customer_id=customer_id,
                order_key=OrderKey(number=str(number)),
                known_milestones=frozenset(milestones),
                created_at=time.time(),
                polled_at=index,
            )
            add_subscription(transaction, subscription)
        return ()

    async def sweep_continuously():
        while True:
            await order_polling.poll_subscribed_orders(dependencies)

    sweep = partial(act_and_poll, partial(order_polling.poll_subscribed_orders, dependencies), subscriber.chat, "🔔")
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(order_polling, "BATCH_DELAY", 0)
        monkeypatch.setattr(order_polling, "NOTIFICATION_DELAY", 0)
        sweep_latency = await measure_latency(sweep, lambda: dependencies.database.run_write(replace_subscriptions))
    sweep_task = asyncio.create_task(sweep_continuously())
    status_latency = await measure_latency(lambda: request_status(*next(orders)))
    sweep_task.cancel()
    return {
        "A sweep and its one notification, without pauses": sweep_latency,
        "A status during a sweep": status_latency,
    }


async def measure_desk_latencies(harness, ticket_count):
    for _ in range(QUEUE_LENGTH):
        customer, card = await create_handed_off_ticket(harness)
    take_data = next(button["callback_data"] for button in card.buttons if button["text"] == "Take")
    operator, admin, desk = harness.operator, harness.admin.in_private_chat, harness.desk

    async def wait_until_idle():
        await harness.wait_until_idle()
        return ()

    operations = {
        "A message relayed to operators": partial(send_and_poll, customer, "Hello", desk, "Hello"),
        "An operator's reply": partial(send_and_poll, operator, "Hello", customer.chat, "Hello", reply_to=card),
        "A button acknowledged": lambda: harness.wait_for_toast(operator.send_button_press(card, data=take_data)),
        f"`/queue` of {QUEUE_LENGTH}": partial(send_and_poll, operator, "/queue", desk, "Waiting for us"),
        "`/why`": partial(send_and_poll, admin, f"/why {ticket_count // 2}", admin.chat, "Path"),
        "`/stats day`": partial(send_and_poll, admin, "/stats day", admin.chat, "Passed to operators"),
        "`/stats month`": partial(send_and_poll, admin, "/stats month", admin.chat, "Passed to operators"),
    }
    return {label: await measure_latency(operation, wait_until_idle) for label, operation in operations.items()}


async def measure_cli_latencies(harness, product_name, *, is_large):
    environment = build_environment(harness.settings)

    async def run_command(*arguments, environment=environment):
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "bot", *arguments),
            cwd=harness.data_dir.parent,
            env=environment,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        output, _ = await process.communicate()
        assert process.returncode == 0, output.decode()

    operations = {"`deskhand doctor`": partial(run_command, "doctor")}
    if not harness.settings.database_url:  # the other commands do not open it
        eval_arguments = ("eval", "conversations", "--replay", RESPONSES_PATH, "--case", "*" if is_large else "en01")
        operations |= {
            "`deskhand --help`": partial(run_command, "--help"),
            "`deskhand order`": partial(run_command, "order", str(FIRST_ORDER_NUMBER)),
            "`deskhand product`": partial(run_command, "product", product_name),
            "`deskhand eval conversations`": partial(
                run_command, *eval_arguments, environment={"PYTHONPATH": environment["PYTHONPATH"]}
            ),
        }
    return {label: await measure_latency(operation) for label, operation in operations.items()}


async def measure_shop(directory, ticket_count, database_url):
    async with open_store(directory / "empty"), open_store(directory / "populated", database_url) as store:
        await history.populate_history(store.database, ticket_count)
    async with open_harness(
        directory / "bot",
        directory / ("empty" if database_url else "populated"),
        has_models=False,
        autostart=False,
        knowledge_files={history.PASSAGE.source: f"# {history.PASSAGE.title}\n{history.PASSAGE.text}"},
        database_url=database_url,
        order_poll_interval=0.001,
    ) as harness:
        buyers = [harness.create_customer() for _ in range(BUYER_COUNT)]
        write_shop_files(harness, ticket_count, buyers)
        await harness.start_bot()
        while not harness.dependencies.catalog.has_products:  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        product_names = cycle([product.name for product in harness.dependencies.catalog.all_products][::7])
        orders = zip(count(FIRST_ORDER_NUMBER), buyers)
        latencies = await measure_customer_latencies(harness, orders, product_names)
        latencies |= await measure_sweep_latencies(harness, orders, ticket_count // 10)
        latencies |= await measure_desk_latencies(harness, ticket_count)
        await harness.stop_bot()
        return latencies | await measure_cli_latencies(harness, next(product_names), is_large=ticket_count > 10_000)


def main(ticket_counts):
    configure_logging(logging.ERROR)
    columns = {}
    with pytest.MonkeyPatch.context() as monkeypatch, postgres.run_postgres_server() as server_url:
        for name, value in RATE_LIMIT_OVERRIDES.items():
            monkeypatch.setattr(name, value)
        leader_tasks = [entry for entry in periodic.LEADER_TASKS if entry[0] is not periodic.poll_subscribed_orders]
        monkeypatch.setattr(periodic, "LEADER_TASKS", leader_tasks)
        for ticket_count in ticket_counts:
            with postgres.create_database(server_url) as postgres_url:
                for store_name, database_url in {"SQLite": None, "PostgreSQL": postgres_url}.items():
                    with tempfile.TemporaryDirectory() as directory:
                        latencies = asyncio.run(measure_shop(Path(directory), ticket_count, database_url))
                    columns[f"{ticket_count:,} tickets, {store_name}"] = latencies
    print_header("Wait, ms", *columns)
    for label in next(iter(columns.values())):
        print_row(label, *(f"{column[label]:,.0f}" if label in column else "" for column in columns.values()))


if __name__ == "__main__":
    main(list(map(int, sys.argv[1:])) or [1000, 100_000])
