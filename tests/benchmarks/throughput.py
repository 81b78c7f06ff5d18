"""Measures tickets per second on SQLite, and on PostgreSQL with one and two instances. Needs Linux.

Each ticket is a status question from a new customer, and all arrive at once. Rate limits are disabled and the
fake servers respond immediately, so this measures the bot's own work.

    python -m tests.benchmarks.throughput [TICKETS]
"""

import asyncio
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

from storage.db.store import open_store
from tests.benchmarks.reporting import format_range, print_header, print_row, read_cpu_seconds
from tests.scenarios.faults.processes import ProcessManager
from tests.support import postgres
from tests.support.harness import open_harness

WARM_UP_TICKET_COUNT = 30
RUN_COUNT = 3
ORDER_NUMBERS = count(41000)


async def measure_throughput(harness, ticket_count):
    started_at, customers_by_tracking_number = time.perf_counter(), {}
    for _ in range(ticket_count):
        number, customer = str(next(ORDER_NUMBERS)), harness.create_customer()
        harness.shop.add_order(number, customer)
        customer.send_text(f"Where is my order {number}?")
        customers_by_tracking_number[f"TRK{number}RU"] = customer
    for tracking_number, customer in customers_by_tracking_number.items():
        await harness.wait_for_message(customer, tracking_number)
    return ticket_count / (time.perf_counter() - started_at)


async def measure_deployment(instance_count, database_url, ticket_count):
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        async with open_store(directory / "empty"):
            pass
        async with open_harness(
            directory / "harness", directory / "empty", autostart=False, database_url=database_url
        ) as harness:
            with ProcessManager(harness) as process_manager:
                pids = [(await process_manager.start_process()).pid for _ in range(instance_count)]
                await measure_throughput(harness, WARM_UP_TICKET_COUNT)
                initial_cpu_seconds = sum(map(read_cpu_seconds, pids))
                throughputs = [await measure_throughput(harness, ticket_count) for _ in range(RUN_COUNT)]
                cpu_seconds = sum(map(read_cpu_seconds, pids)) - initial_cpu_seconds
    print_row(
        "PostgreSQL" if database_url else "SQLite",
        instance_count,
        format_range(throughputs, ".0f"),
        f"{cpu_seconds * 1000 / (RUN_COUNT * ticket_count):.0f}",
    )


def main(ticket_count=300):
    print_header("Store", "Instances", "Tickets a second, three runs", "The instances' CPU a ticket, ms")
    asyncio.run(measure_deployment(1, None, ticket_count))
    with postgres.run_postgres_server() as server_url:
        for instance_count in (1, 2):
            with postgres.create_database(server_url) as database_url:
                asyncio.run(measure_deployment(instance_count, database_url, ticket_count))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
