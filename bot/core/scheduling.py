"""The scheduling policy of the desk's queue, as pure functions of a read-only view of that queue.

Priorities are served in order, and the customers within a priority round-robin. An entry gets its round when it is
queued, so the queue's index is already in sending order, and no function here reads more than a few entries.
"""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from storage.repositories.outbox import Priority, Slot

# A waiting priority is served after this many consecutive sends of other priorities, so that none starves.
MAX_SKIP_COUNTS = {Priority.TEXT: 4, Priority.ATTACHMENT: 10, Priority.HOUSEKEEPING: 20}

SkipCounts = Mapping[Priority, int]


class QueueView(Protocol):
    def find_head(self, priority: Priority) -> Slot | None:
        """Return the slot of `priority` with the lowest round and, within that round, the lowest id."""

    def find_oldest(self, customer_id: int | None, priority: Priority) -> Slot | None: ...

    def find_newest(self, customer_id: int | None, priority: Priority) -> Slot | None: ...


class Selection(NamedTuple):
    slot: Slot
    skip_counts: SkipCounts  # the argument for the next selection, once `slot` has been sent


def assign_round(
    queue: QueueView, customer_id: int | None, priority: Priority, *, is_relayed: bool
) -> tuple[Priority, int]:
    """Return the priority and the round of a new entry. `is_relayed` marks what the customer wrote or sent.

    A relayed text stays behind the same customer's attachments, because it may refer to them. No entry joins the
    current round, so that every round ends however many customers arrive.
    """
    if is_relayed and queue.find_newest(customer_id, Priority.ATTACHMENT):
        priority = Priority.ATTACHMENT
    previous_slot = queue.find_newest(customer_id, priority) or queue.find_head(priority)
    return priority, previous_slot.round_number + 1 if previous_slot else 0


def select_next(queue: QueueView, skip_counts: SkipCounts) -> Selection | None:
    """Return the entry to send next, or None if `queue` is empty."""
    heads = {priority: head for priority in Priority if (head := queue.find_head(priority))}
    if not heads:
        return None
    overdue_priorities = [
        priority for priority in heads if skip_counts.get(priority, 0) >= MAX_SKIP_COUNTS.get(priority, float("inf"))
    ]
    selected_priority = min(overdue_priorities or heads)
    slot = heads[selected_priority]
    if selected_priority != Priority.HOUSEKEEPING:
        # An entry never overtakes an older one of the same customer that is at least as urgent.
        older_slots = (queue.find_oldest(slot.customer_id, other) for other in heads if other <= selected_priority)
        slot = min(filter(None, older_slots), key=lambda older_slot: older_slot.id, default=slot)
    return Selection(slot, {other: skip_counts.get(other, 0) + 1 for other in heads if other != selected_priority})


def get_skip_counts_after_failure(skip_counts: SkipCounts) -> SkipCounts:
    """Make every skipped priority overdue, so that an entry that keeps failing delays no other priority."""
    return {priority: MAX_SKIP_COUNTS.get(priority, 0) for priority in skip_counts}
