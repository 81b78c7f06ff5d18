from functools import partial

from storage.repositories import inbox


async def add_event(database, partition_id, payload):
    """Add an entry whose deduplication key is its payload."""
    await database.run_write(lambda transaction: inbox.add_unique_entry(transaction, payload, partition_id, payload))


async def drain_partition(database, partition_id):
    """Complete every waiting entry of `partition_id`, and return the payloads in order."""
    payloads = []
    while entry := await database.run_write(partial(inbox.find_next_entry, partition_id=partition_id)):
        assert await database.run_write(partial(inbox.complete_entry, entry=entry))
        assert not await database.run_write(partial(inbox.complete_entry, entry=entry))
        payloads.append(entry.payload)
    return payloads


async def test_partition_returns_entries_in_order_with_preemptible_last(database):
    await database.run_write(lambda transaction: inbox.add_entry(transaction, 1, "job", is_preemptible=True))
    for partition_id, payload in ((1, "first"), (2, "other"), (1, "second")):
        await add_event(database, partition_id, payload)
    assert await database.run_read(inbox.list_pending_partitions) == [1, 2]
    assert await drain_partition(database, 1) == ["first", "second", "job"]


async def test_entry_with_duplicate_key_is_processed_once(database):
    def add_twice(transaction):
        for _ in range(2):
            inbox.add_unique_entry(transaction, "key", 1, "hello")

    for expected_payloads in (["hello"], []):
        await database.run_write(add_twice)
        assert await drain_partition(database, 1) == expected_payloads
    assert await database.run_write(lambda transaction: inbox.claim_entry(transaction, 1)) is None


async def test_entry_at_max_failures_is_dead_lettered_and_unblocks_partition(database):
    def fail_next_entry(transaction):
        return inbox.record_failure(transaction, inbox.find_next_entry(transaction, 1))

    for payload in ("failing", "next"):
        await add_event(database, 1, payload)
    assert [await database.run_write(fail_next_entry) for _ in range(inbox.MAX_FAILURES)] == [False, False, True]
    assert await drain_partition(database, 1) == ["next"]
