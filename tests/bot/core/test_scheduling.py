from collections import Counter
from itertools import count

from hypothesis import given, settings
from hypothesis import strategies as st

from bot.core.scheduling import MAX_SKIP_COUNTS, assign_round, get_skip_counts_after_failure, select_next
from storage.repositories.outbox import Priority, Slot

SEND = None
CUSTOMER_IDS = st.sampled_from([None, 1, 2, 3])
ARRIVALS = st.tuples(CUSTOMER_IDS, st.sampled_from(Priority))
STEPS = st.lists(ARRIVALS | st.just(SEND), min_size=10, max_size=60)
property_settings = settings(max_examples=60)


class MemoryQueue:
    def __init__(self, steps=()):
        self.slots, self.sent_slots, self.skip_counts = [], [], {}
        self.lookup_count = 0
        self._ids = count()
        for step in steps:
            self.send_next() if step is SEND else self.add_entry(*step)

    def _list_slots(self, priority):
        self.lookup_count += 1
        return [slot for slot in self.slots if slot.priority == priority]

    def find_head(self, priority):
        return min(self._list_slots(priority), key=lambda slot: (slot.round_number, slot.id), default=None)

    def find_oldest(self, customer_id, priority):
        return min((slot for slot in self._list_slots(priority) if slot.customer_id == customer_id), default=None)

    def find_newest(self, customer_id, priority):
        return max((slot for slot in self._list_slots(priority) if slot.customer_id == customer_id), default=None)

    def add_entry(self, customer_id, priority, *, is_relayed=False):
        position = assign_round(self, customer_id, priority, is_relayed=is_relayed)
        self.slots.append(Slot(next(self._ids), customer_id, *position))
        return self.slots[-1]

    def send_next(self):
        if (selection := select_next(self, self.skip_counts)) is None:
            return None
        slot, self.skip_counts = selection
        self.slots.remove(slot)
        self.sent_slots.append(slot)
        return slot

    def send_all(self):
        return list(iter(self.send_next, None))


@property_settings
@given(STEPS)
def test_any_queue_is_sent_completely(steps):
    queue = MemoryQueue(steps)
    queue.send_all()
    assert len(queue.sent_slots) == len(steps) - steps.count(SEND)


@property_settings
@given(st.lists(ARRIVALS, min_size=1))
def test_most_urgent_priority_goes_first_when_none_is_overdue(arrivals):
    assert MemoryQueue(arrivals).send_next().priority == min(priority for _, priority in arrivals)


@property_settings
@given(st.lists(st.tuples(CUSTOMER_IDS, st.sampled_from([Priority.TEXT, Priority.ATTACHMENT, SEND])), min_size=20))
def test_relayed_messages_of_one_customer_keep_their_order(steps):
    queue = MemoryQueue()
    for customer_id, priority in steps:
        queue.send_next() if priority is SEND else queue.add_entry(customer_id, priority, is_relayed=True)
    queue.send_all()
    sent_ids = [slot.id for slot in queue.sent_slots if slot.customer_id == 1]
    assert sent_ids == sorted(sent_ids)


@property_settings
@given(STEPS, st.sampled_from(Priority))
def test_new_customer_waits_for_at_most_two_entries_of_each_other_customer(steps, priority):
    queue = MemoryQueue([step and (step[0], priority) for step in steps])
    new_slot = queue.add_entry(99, priority)
    sent_slots = queue.send_all()
    send_counts = Counter(slot.customer_id for slot in sent_slots[: sent_slots.index(new_slot)])
    assert max(send_counts.values(), default=0) <= 2


@settings(max_examples=20)
@given(st.lists(ARRIVALS, min_size=1, max_size=6), st.lists(st.sampled_from(Priority), min_size=1, max_size=3))
def test_entries_are_sent_while_new_customers_keep_arriving(arrivals, flood_priorities):
    queue = MemoryQueue(arrivals)
    flood_customer_ids = count(100)
    for _ in range(600):
        if not any(slot.id < len(arrivals) for slot in queue.slots):
            break
        for priority in flood_priorities:
            if sum(slot.priority == priority for slot in queue.slots) < len(arrivals) + 2:
                queue.add_entry(next(flood_customer_ids), priority)
        queue.send_next()
    assert [slot for slot in queue.slots if slot.id < len(arrivals)] == []


def test_text_does_not_overtake_card_of_its_customer():
    queue = MemoryQueue([*((customer_id, Priority.CARD) for customer_id in range(20)), (19, Priority.TEXT)])
    assert [slot.priority for slot in queue.send_all() if slot.customer_id == 19] == [Priority.CARD, Priority.TEXT]


def test_every_customer_of_long_queue_is_served_before_any_third_turn():
    queue = MemoryQueue([(customer_id, Priority.TEXT) for customer_id in range(120) for _ in range(3)])
    assert {slot.customer_id for slot in queue.send_all()[:122]} == set(range(120))


def test_selection_in_long_queue_makes_as_many_lookups_as_in_short_queue():
    def count_lookups(customer_count):
        queue = MemoryQueue([(customer_id, priority) for customer_id in range(customer_count) for priority in Priority])
        queue.lookup_count = 0
        queue.send_next()
        return queue.lookup_count

    assert count_lookups(100) == count_lookups(1)


def test_skipped_priority_goes_next_after_failure():
    queue = MemoryQueue([(1, Priority.CARD), (2, Priority.HOUSEKEEPING)])
    skip_counts = get_skip_counts_after_failure(select_next(queue, {}).skip_counts)
    assert select_next(queue, skip_counts).slot.customer_id == 2


def test_text_behind_cards_waits_for_its_maximum_skip_count():
    queue = MemoryQueue([(99, Priority.TEXT), *((customer_id, Priority.CARD) for customer_id in range(20))])
    assert [slot.customer_id for slot in queue.send_all()].index(99) == MAX_SKIP_COUNTS[Priority.TEXT]
