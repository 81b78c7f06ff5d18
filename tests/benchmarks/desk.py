"""Plays a day of hand-offs on simulated time, through the desk's scheduling policy, its pacer and the outbox.

python -m tests.benchmarks.desk
"""

import heapq
import random
import statistics
import tempfile
import time
from contextlib import closing
from itertools import count
from pathlib import Path

from bot.core.scheduling import assign_round, select_next
from bot.telegram.pacing import GROUP_LIMIT, ChatPacer
from graph.domain.durations import HOUR, MINUTE
from storage.db.database import Database, begin_transaction
from storage.db.migrator import upgrade_schema
from storage.repositories import outbox
from storage.repositories.outbox import DESK_CHAT_ALIAS, OutboxEntry, Priority
from tests.benchmarks.reporting import print_header, print_row

TICKET_COUNT = 1000
DAY_LENGTH = 12 * HOUR
BURST_COUNT, BURST_SIZE, BURST_LENGTH = 10, 30, 3 * MINUTE
REFUND_SHARE, PHOTO_SHARE, PHOTO_COUNT = 0.3, 0.25, 3
CALL_DURATION = 0.15
SEEDS = (1, 2, 3)

PRIORITIES = {
    "card": Priority.CARD,  # every customer is new, so a card also costs a call that creates its topic
    "edit": Priority.CARD,
    "text": Priority.TEXT,
    "photo": Priority.ATTACHMENT,
    "rename": Priority.HOUSEKEEPING,
}
LABELS = {
    "card": "A new card",
    "edit": "A card's edit",
    "text": "A customer's text",
    "photo": "A photo",
    "rename": "A topic's new name",
}
# What is queued, by seconds after the card was posted. Nothing is merged, although the sender would merge some.
REFUND_STEPS = ((120, "edit"), (120, "rename"))
CONVERSATION_STEPS = ((120, "edit"), (120, "rename"), (180, "text"), (300, "text"), (420, "edit"), (420, "rename"))


def simulate_desk(transaction, arrivals):
    """Play `arrivals`, each a time, a photo count and steps. Return the delays by kind, and the last call's time."""
    queue, pacer, skip_counts = outbox.DeskQueue(transaction), ChatPacer(GROUP_LIMIT), {}
    events, event_ids, now = [], count(), 0.0
    delays = {kind: [] for kind in PRIORITIES}

    def add_event(event_time, customer_id, kind):
        heapq.heappush(events, (event_time, next(event_ids), customer_id, kind))

    for customer_id, (arrival_time, photo_count, _) in enumerate(arrivals):
        for kind in ("card", *["photo"] * photo_count):
            add_event(arrival_time, customer_id, kind)

    while True:
        now += pacer.get_delay(now)
        while events and events[0][0] <= now:
            created_at, _, customer_id, kind = heapq.heappop(events)
            position = assign_round(queue, customer_id, PRIORITIES[kind], is_relayed=kind in ("text", "photo"))
            outbox.add_entry(transaction, OutboxEntry(DESK_CHAT_ALIAS, customer_id, created_at, kind, None, *position))
        if (selection := select_next(queue, skip_counts)) is None:
            if not events:
                return delays, now
            now = events[0][0]
            continue
        entry, skip_counts = outbox.find_entry(transaction, selection.slot.id), selection.skip_counts
        for _ in range(2 if entry.payload == "card" else 1):
            now += pacer.get_delay(now)
            pacer.record_calls(now)
            now += CALL_DURATION
        outbox.delete_entries(transaction, [entry])
        delays[entry.payload].append(now - entry.created_at)
        if entry.payload == "card":
            for step_delay, kind in arrivals[entry.customer_id][2]:
                add_event(now + step_delay, entry.customer_id, kind)


def generate_day(seed):
    generator = random.Random(seed)
    arrival_times = [generator.uniform(0, DAY_LENGTH) for _ in range(TICKET_COUNT - BURST_COUNT * BURST_SIZE)]
    for _ in range(BURST_COUNT):
        start_time = generator.uniform(0, DAY_LENGTH - BURST_LENGTH)
        arrival_times += [start_time + generator.uniform(0, BURST_LENGTH) for _ in range(BURST_SIZE)]
    return [
        (
            arrival_time,
            PHOTO_COUNT if generator.random() < PHOTO_SHARE else 0,
            REFUND_STEPS if generator.random() < REFUND_SHARE else CONVERSATION_STEPS,
        )
        for arrival_time in arrival_times
    ]


def measure_selection(transaction, backlog_size):
    """Return the CPU microseconds of one selection from `backlog_size` entries, and leave the outbox empty."""
    queue = outbox.DeskQueue(transaction)
    with transaction.connection.begin_nested() as savepoint:
        for index in range(backlog_size):
            customer_id = index // 10
            position = assign_round(queue, customer_id, Priority(index % len(Priority)), is_relayed=False)
            outbox.add_entry(transaction, OutboxEntry(DESK_CHAT_ALIAS, customer_id, 0, "", None, *position))
        started_at = time.process_time()
        for _ in range(1000):
            select_next(queue, {})
        duration = time.process_time() - started_at
        savepoint.rollback()
    return duration * 1000


def print_report(transaction):
    days = [simulate_desk(transaction, generate_day(seed))[0] for seed in SEEDS]
    print_header("Delay in the queue, s, over three seeds", "Median", "p95", "Longest")
    for kind, label in LABELS.items():
        delays = [delay for day in days for delay in day[kind]]
        median, p95 = statistics.median(delays), statistics.quantiles(delays, n=20)[-1]
        print_row(label, f"{median:.1f}", f"{p95:,.0f}", f"{max(delays):,.0f}")
    for name, arrivals in {
        "refunds": [(0, 0, REFUND_STEPS)] * TICKET_COUNT,
        "the day's mix": [(0, *ticket) for _, *ticket in generate_day(SEEDS[0])],
    }.items():
        _, end_time = simulate_desk(transaction, arrivals)
        print(f"{name}: {TICKET_COUNT / end_time * MINUTE:.1f} tickets a minute")
    for backlog_size in (100, 100_000):
        print(f"selection from {backlog_size} entries: {measure_selection(transaction, backlog_size):.0f} µs")


def main():
    with (
        tempfile.TemporaryDirectory() as directory,
        closing(Database(Path(directory))) as database,
        begin_transaction(database.engine) as transaction,
    ):
        upgrade_schema(transaction)
        print_report(transaction)


if __name__ == "__main__":
    main()
