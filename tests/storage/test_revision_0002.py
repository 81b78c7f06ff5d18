"""The cases of revision 0002 that the stored sample does not contain."""

import json
from functools import partial
from unittest.mock import patch

import pytest
from alembic import command
from langgraph.checkpoint.base import empty_checkpoint
from sqlalchemy import text
from sqlalchemy.exc import IntegrityError

from storage.db.migrator import upgrade_schema
from storage.db.store import open_store

THREAD_CONFIG = {"configurable": {"thread_id": "7", "checkpoint_ns": ""}}
OLD_REQUEST = {"said": ["Hello"], "numbers": ["1"], "besides": ["2"], "asks": 1, "intent": "refund"}
NEW_REQUEST = {
    "messages": ["Hello"],
    "order_numbers": ["1"],
    "excluded_order_numbers": ["2"],
    "clarification_count": 1,
    "intent": "refund",
}
DAY = 24 * 60 * 60


@pytest.fixture
async def store(unmigrated_database_url, tmp_path):
    """An empty store at revision 0001."""
    with patch("storage.db.migrator.HEAD_REVISION", "0001"):
        async with open_store(tmp_path, unmigrated_database_url) as old_store:
            yield old_store


async def upgrade_store(store, operation=upgrade_schema):
    with patch("storage.db.migrator.HEAD_REVISION", "0002"):
        await store.database.run_write(operation)


async def execute_sql(store, statement):
    def execute_and_fetch(transaction):
        result = transaction.connection.execute(text(statement))
        return result.all() if result.returns_rows else None

    return await store.database.run_write(execute_and_fetch)


async def insert_row(store, table_name, **values):
    statement = text(f"INSERT INTO {table_name} ({', '.join(values)}) VALUES (:{', :'.join(values)})")
    await store.database.run_write(lambda transaction: transaction.connection.execute(statement, values))


async def insert_turn(store, **values):
    defaults = {"ticket_id": 1, "at": 0, "intent": "other", "stage": "reply", "reply": "", "waited": 0, "cost": 0}
    defaults |= dict.fromkeys(("said", "path", "orders", "drafts", "calls"), "[]") | {"sent": True, "offline": False}
    await insert_row(store, "turns", **defaults | values)


async def insert_ticket(store, **values):
    defaults = {"customer_id": 7, "status": "customer", "discussed": "[]", "confirmed": False}
    defaults |= dict.fromkeys(("opened_at", "active_at", "reminders", "reminded_at", "quiet_until", "studied"), 0)
    await insert_row(store, "tickets", **defaults | values)


async def put_old_checkpoint(store):
    checkpoint = empty_checkpoint() | {"channel_values": {"request": OLD_REQUEST}, "channel_versions": {"request": "1"}}
    config = await store.checkpointer.aput(THREAD_CONFIG, checkpoint, {}, checkpoint["channel_versions"])
    await store.checkpointer.aput_writes(config, [("request", OLD_REQUEST)], "task")


async def read_requests(store):
    """Return the request in the checkpoint and the one in its pending writes."""
    stored = await store.checkpointer.aget_tuple(THREAD_CONFIG)
    [(_, _, pending_request)] = stored.pending_writes
    return [stored.checkpoint["channel_values"]["request"], pending_request]


async def test_upgrade_interrupted_before_commit_converts_checkpoints_on_retry(store):
    def upgrade_and_crash(transaction):
        upgrade_schema(transaction)
        raise ZeroDivisionError

    await put_old_checkpoint(store)
    with pytest.raises(ZeroDivisionError):
        await upgrade_store(store, upgrade_and_crash)
    assert await execute_sql(store, "SELECT version_num FROM alembic_version") == [("0001",)]
    await upgrade_store(store)
    assert await read_requests(store) == [NEW_REQUEST, NEW_REQUEST]


async def test_failed_revision_leaves_checkpoints_unchanged(store, monkeypatch):
    def upgrade_and_fail(run_revisions, *arguments):
        run_revisions(*arguments)
        raise ZeroDivisionError

    await put_old_checkpoint(store)
    monkeypatch.setattr(command, "upgrade", partial(upgrade_and_fail, command.upgrade))
    with pytest.raises(ZeroDivisionError):
        await upgrade_store(store)
    assert await read_requests(store) == [OLD_REQUEST, OLD_REQUEST]


@pytest.mark.parametrize("unmigrated_database_url", ["sqlite"], indirect=True)
async def test_upgrade_skips_corrupt_checkpoint(store):
    await put_old_checkpoint(store)
    await store.checkpointer.conn.execute(
        "INSERT INTO checkpoints (thread_id, checkpoint_id, type, checkpoint) VALUES ('1', '1', 'msgpack', x'85c1')"
    )
    await store.checkpointer.conn.commit()
    await upgrade_store(store)
    assert await read_requests(store) == [NEW_REQUEST, NEW_REQUEST]


async def test_upgrade_leaves_malformed_payloads_unchanged(store):
    payloads = ["Unknown {}", "Pay {", "Pay []", 'Pressed {"press":{"lane":1}}', "Due {}"]
    for payload in payloads:
        await insert_row(store, "inbox", lane=7, at=0, payload=payload, yields=False, state="parked", failures=3)
    await upgrade_store(store)
    rows = await execute_sql(store, "SELECT payload FROM inbox ORDER BY id")
    assert [payload for (payload,) in rows] == [*payloads[:-1], "TimerExpired {}"]


async def test_upgrade_converts_more_rows_than_one_batch(store):
    await execute_sql(
        store,
        "INSERT INTO inbox (lane, at, payload, yields, state, failures) "
        "WITH RECURSIVE series(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM series WHERE n < 2500) "
        "SELECT n, 0, 'Due {}', false, 'waiting', 0 FROM series",
    )
    await upgrade_store(store)
    assert await execute_sql(store, "SELECT payload, count(*) FROM inbox GROUP BY 1") == [("TimerExpired {}", 2500)]


async def test_upgrade_converts_fixed_draft_problems_and_audio_duration(store):
    problems = ["the reply is empty", "the reply is too long", "the verifying model did not answer"]
    await insert_turn(store, drafts=json.dumps([["", problems]]), calls='[{"model":"voice","seconds":3}]')
    await upgrade_store(store)
    [(attempts_json, calls_json)] = await execute_sql(store, "SELECT draft_attempts, model_calls FROM turns")
    assert json.loads(attempts_json) == [["", [{"kind": "empty"}, {"kind": "too_long"}, {"kind": "unchecked"}]]]
    assert json.loads(calls_json) == [{"model": "voice", "audio_seconds": 3}]


async def test_upgrade_sets_awaits_clarification_only_for_open_question(store):
    paused = {"pause": '["checkpoint","interrupt"]', "due_at": 7 * DAY}
    await insert_ticket(store, customer_id=1, **paused)
    await insert_turn(store, ticket_id=1, stage="ask_client")
    await insert_turn(store, ticket_id=1, stage="reply", recall_id=1)
    await insert_ticket(store, customer_id=2, status="operator", **paused)
    await insert_turn(store, ticket_id=2, stage="ask_client")
    await insert_ticket(store, customer_id=3, **paused)
    await insert_turn(store, ticket_id=3, stage="ask_client")
    await insert_turn(store, ticket_id=3, stage="review")
    await upgrade_store(store)
    rows = await execute_sql(store, "SELECT awaits_clarification, due_at FROM tickets ORDER BY id")
    assert rows == [(True, 7 * DAY), (False, 7 * DAY), (False, DAY)]


async def test_upgrade_keeps_open_ticket_index_unique_and_partial(store):
    await insert_ticket(store, closed_at=1)
    await insert_ticket(store)
    await upgrade_store(store)
    with pytest.raises(IntegrityError):
        await execute_sql(store, "UPDATE tickets SET closed_at = NULL")


@pytest.mark.parametrize("unmigrated_database_url", ["postgresql"], indirect=True)
async def test_upgrade_renames_queued_job_and_its_argument(store):
    await insert_row(store, "procrastinate_jobs", queue_name="default", task_name="drain", args='{"lane": 7}')
    await upgrade_store(store)
    rows = await execute_sql(store, "SELECT task_name, args FROM procrastinate_jobs")
    assert rows == [("process_partition", {"partition_id": 7})]
