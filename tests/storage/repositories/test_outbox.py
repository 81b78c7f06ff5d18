import pytest

from storage.repositories import outbox
from storage.repositories.outbox import Priority


async def add_entry(database, payload, chat_id=0, customer_id=1, **fields):
    entry = outbox.OutboxEntry(chat_id, customer_id, 0, payload, **fields)
    await database.run_write(lambda transaction: outbox.add_entry(transaction, entry))


async def list_payloads(database, list_entries):
    """Return the payloads of `list_entries` for the desk's first entry."""
    entries = await database.run_read(
        lambda transaction: list_entries(transaction, outbox.find_next_entry(transaction, 0))
    )
    return [entry.payload for entry in entries]


async def test_chat_returns_entries_by_priority_round_and_id(database):
    def pop_payload(transaction):
        entry = outbox.find_next_entry(transaction, 0)
        outbox.delete_entries(transaction, [entry])
        return entry.payload

    await add_entry(database, "reminder", priority=Priority.HOUSEKEEPING)
    await add_entry(database, "third", round_number=1)
    for payload, chat_id in (("first", 0), ("other chat", 7), ("second", 0)):
        await add_entry(database, payload, chat_id)
    assert [await database.run_write(pop_payload) for _ in range(4)] == ["first", "second", "third", "reminder"]
    assert await database.run_read(outbox.list_pending_chats) == [7]


async def test_following_entries_exclude_other_customers_and_deleted_batch(database):
    await add_entry(database, "first")
    await add_entry(database, "other customer", customer_id=2)
    await add_entry(database, "photo", batch_key="album")
    await add_entry(database, "second")
    await database.run_write(lambda transaction: outbox.delete_batch(transaction, 0, "album"))
    assert await list_payloads(database, outbox.list_following_entries) == ["second"]


@pytest.mark.parametrize("customer_id", [1, None])
async def test_batch_behind_long_backlog_includes_entries_of_every_priority(database, customer_id):
    await add_entry(database, "old", customer_id=customer_id, batch_key="card:1", priority=Priority.HOUSEKEEPING)
    for _ in range(outbox.MAX_MERGED_ENTRIES):
        await add_entry(database, "photo", customer_id=customer_id)
    await add_entry(database, "new", customer_id=customer_id, batch_key="card:1", priority=Priority.CARD)
    assert await list_payloads(database, outbox.list_batch_entries) == ["old", "new"]
