"""Renames columns, indexes and stored JSON keys, and adds `customers.thread_id` and `tickets.awaits_clarification`.

Both formats are spelled out here, because the application's types change with later revisions.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import sqlalchemy as sa
from alembic import context, op
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

revision = "0002"
down_revision = "0001"

BATCH_SIZE = 1000
ANSWERED_CLOSE_DELAY = 24 * 60 * 60

COLUMN_NAMES = {
    "customers": {
        "granted": "verified_order_numbers",
        "misses": "failed_lookups",
        "banned": "is_banned",
        "title": "topic_title",
        "noted_album": "internal_media_group_id",
        "calls": "model_call_count",
        "calls_since": "model_calls_since",
    },
    "tickets": {
        "discussed": "recent_order_numbers",
        "pause": "resume_point",
        "owner": "assignee",
        "handed_at": "handed_off_at",
        "reminders": "reminder_count",
        "quiet_until": "suppress_notice_until",
        "confirmed": "is_confirmed",
        "study_at": "learning_due_at",
        "studied": "last_learned_message_id",
    },
    "messages": {"at": "created_at", "pending": "pending_content"},
    "cards": {
        "at": "created_at",
        "words": "customer_text",
        "earlier": "previous_messages",
        "claimed": "unverified_orders",
        "doubts": "draft_problems",
        "number": "order_number",
        "state": "action_state",
        "key": "idempotency_key",
        "doubted": "is_outcome_uncertain",
        "read_at": "order_read_at",
    },
    "turns": {
        "at": "created_at",
        "form": "reply_kind",
        "said": "messages",
        "sent": "is_sent",
        "offline": "is_offline",
        "waited": "latency_seconds",
        "path": "node_timings",
        "drafts": "draft_attempts",
        "calls": "model_calls",
        "cost": "cost_usd",
    },
    "recalls": {"at": "created_at"},
    "lessons": {"at": "created_at", "original": "original_text"},
    "spend": {"calls": "call_count", "cost": "cost_usd"},
    "topics": {"gone": "is_deleted"},
    "links": {"whole": "is_exact_copy", "slot": "update_key"},
    "inbox": {
        "key": "deduplication_key",
        "lane": "partition_id",
        "at": "created_at",
        "yields": "is_preemptible",
        "failures": "failure_count",
    },
    "outbox": {"at": "created_at", "bundle": "batch_key", "can_wait": "is_low_priority"},
}
# Old name, new name, table, column and the condition of a partial index.
INDEXES = (
    ("one_open_ticket", "uq_tickets_open_customer_id", "tickets", "customer_id", "closed_at IS NULL"),
    ("tickets_due", "ix_tickets_due_at", "tickets", "due_at", "due_at IS NOT NULL"),
    ("tickets_to_study", "ix_tickets_learning_due_at", "tickets", "learning_due_at", "learning_due_at IS NOT NULL"),
    (
        "one_payment_at_a_time",
        "uq_cards_unsettled_order_number",
        "cards",
        "order_number",
        "action_state IN ('paying', 'unknown')",
    ),
    ("ix_cards_number", "ix_cards_order_number", "cards", "order_number", None),
    ("ix_turns_at", "ix_turns_created_at", "turns", "created_at", None),
)

EVENT_TAGS = {
    "CustomerWrote": "CustomerMessageReceived",
    "OperatorWrote": "OperatorMessageReceived",
    "Edited": "MessageEdited",
    "Commanded": "CommandReceived",
    "Pressed": "CallbackReceived",
    "Undelivered": "DeliveryFailed",
    "DeskChanged": "DeskChanged",
    "CardsLost": "RepostCards",
    "Due": "TimerExpired",
    "Pay": "ExecuteAction",
    "DropThread": "DeleteCheckpoints",
    "Forget": "EraseCustomer",
    "Answer": "RunTurn",
    "Suggest": "GenerateDraft",
    "Redraft": "RegenerateDraft",
    "Correct": "SendCorrection",
}
# A dotted key is a path through nested objects, in the old names.
CONTENT_KEYS = {
    "masked": "is_masked",
    "album": "media_group_id",
    "reply_to": "reply_to_message_id",
    "voice.seconds": "duration_seconds",
}
EVENT_KEYS = {
    "origin": "source",
    "origin.person": "user",
    "args": "arguments",
    "source": "operator_message_id",
    "report_to": "report_chat_id",
    "passage.approved": "is_approved",
    **{f"content.{path}": new_key for path, new_key in CONTENT_KEYS.items()},
}
OUTBOX_KINDS = {"unbutton": "keyboard_removal", "retitle": "topic_rename"}
OUTBOX_KEYS = {
    "sources": "source_message_ids",
    "whole": "is_exact_copy",
    "reply_to": "source_reply_to_message_id",
    "quoting": "reply_to_message_id",
    "replacing": "edit_message_id",
    "inside": "is_internal",
    "from_chat": "from_chat_id",
    "source": "source_message_id",
    "name": "file_name",
    "as_photo": "is_photo",
}
MODEL_CALL_KEYS = {"seconds": "audio_seconds"}
# No new key equals an old one, which makes the conversion of checkpoints idempotent.
REQUEST_KEYS = {
    "said": "messages",
    "numbers": "order_numbers",
    "besides": "excluded_order_numbers",
    "asks": "clarification_count",
}
PROBLEM_KINDS = {
    "the reply is in the wrong language": "language",
    "the reply is empty": "empty",
    "the reply is too long": "too_long",
    "the verifying model did not answer": "unchecked",
}
UNSUPPORTED_PREFIX, UNSUPPORTED_SUFFIX = "“", "” is not in the evidence"


def upgrade() -> None:
    _rename_columns_and_indexes()
    op.add_column("customers", sa.Column("thread_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite")))
    _add_awaits_clarification()
    _rewrite_column("inbox", "payload", "payload <> ''", _convert_event)
    _rewrite_column("outbox", "payload", "payload <> ''", _convert_outgoing_message)
    _rewrite_column("messages", "pending_content", "pending_content IS NOT NULL", _convert_content)
    _rewrite_column("cards", "draft_problems", "draft_problems <> '[]'", _convert_draft_problems)
    _rewrite_column("turns", "draft_attempts", "draft_attempts <> '[]'", _convert_draft_attempts)
    _rewrite_column("turns", "model_calls", "model_calls LIKE '%\"seconds\"%'", _convert_model_calls)
    _convert_jobs()
    _convert_checkpoints(context.config.attributes["checkpoint_connection"])


def _rename_columns_and_indexes() -> None:
    for table_name, new_names in COLUMN_NAMES.items():
        for old_name, new_name in new_names.items():
            op.alter_column(table_name, old_name, new_column_name=new_name)
    # SQLite cannot rename an index.
    for old_name, new_name, table_name, column_name, condition in INDEXES:
        where = sa.text(condition) if condition else None
        is_unique = new_name.startswith("uq_")
        op.drop_index(old_name)
        op.create_index(
            new_name, table_name, [column_name], unique=is_unique, sqlite_where=where, postgresql_where=where
        )


def _add_awaits_clarification() -> None:
    op.add_column("tickets", sa.Column("awaits_clarification", sa.Boolean(), nullable=False, server_default=sa.false()))
    is_paused = "closed_at IS NULL AND resume_point IS NOT NULL"
    # A hand-off withdraws the bot's question. A correction is in the ledger too, but leaves the question open.
    last_stage = "SELECT stage FROM turns WHERE ticket_id = tickets.id AND recall_id IS NULL ORDER BY id DESC LIMIT 1"
    op.execute(
        "UPDATE tickets SET awaits_clarification = true "
        f"WHERE {is_paused} AND status IN ('bot', 'customer') AND ({last_stage}) = 'ask_client'"
    )
    # Format 0001 gave every paused ticket the seven-day delay, even after its reviewed reply was sent.
    op.execute(
        f"UPDATE tickets SET due_at = active_at + {ANSWERED_CLOSE_DELAY} "
        f"WHERE {is_paused} AND status = 'customer' AND NOT awaits_clarification AND due_at IS NOT NULL"
    )


def _rewrite_column(table_name: str, column_name: str, condition: str, convert_value: Callable[[str], str]) -> None:
    """Apply `convert_value` to the column in every row that matches the SQL `condition`."""
    connection = op.get_bind()
    select_batch = sa.text(
        f"SELECT id, {column_name} FROM {table_name} WHERE id > :last_id AND {condition} ORDER BY id LIMIT {BATCH_SIZE}"
    )
    update_row = sa.text(f"UPDATE {table_name} SET {column_name} = :value WHERE id = :id")
    last_id = 0
    while rows := connection.execute(select_batch, {"last_id": last_id}).all():
        changes = []
        for last_id, value in rows:
            # A malformed value, such as the payload of a dead-lettered entry, must not block the upgrade.
            with suppress(ValueError, LookupError, TypeError, AttributeError):
                changes.append({"id": last_id, "value": convert_value(value)})
        if changes:
            connection.execute(update_row, changes)


def _rename_keys(value: Any, new_keys: dict[str, str], path_prefix: str = "") -> Any:
    if not isinstance(value, dict):
        return value
    return {
        new_keys.get(f"{path_prefix}{key}", key): _rename_keys(child, new_keys, f"{path_prefix}{key}.")
        for key, child in value.items()
    }


def _dump_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _convert_event(payload: str) -> str:
    tag, _, fields_json = payload.partition(" ")
    fields = _rename_keys(json.loads(fields_json), EVENT_KEYS)
    if press := fields.pop("press", None):
        fields["data"] = f"d:{press['action']}:{press['lane']}:{press.get('ref', 0)}:{press.get('arg', 0)}"
    return f"{EVENT_TAGS[tag]} {_dump_json(fields)}"


def _convert_outgoing_message(payload: str) -> str:
    fields = _rename_keys(json.loads(payload), OUTBOX_KEYS)
    fields["kind"] = OUTBOX_KINDS.get(fields["kind"], fields["kind"])
    return _dump_json(fields)


def _convert_content(content_json: str) -> str:
    return _dump_json(_rename_keys(json.loads(content_json), CONTENT_KEYS))


def _convert_model_calls(calls_json: str) -> str:
    return _dump_json([_rename_keys(call, MODEL_CALL_KEYS) for call in json.loads(calls_json)])


def _parse_problem(message: str) -> dict[str, str]:
    if message in PROBLEM_KINDS:
        return {"kind": PROBLEM_KINDS[message]}
    if message.startswith(UNSUPPORTED_PREFIX) and message.endswith(UNSUPPORTED_SUFFIX):
        return {"kind": "unsupported", "text": message[len(UNSUPPORTED_PREFIX) : -len(UNSUPPORTED_SUFFIX)]}
    return {"kind": "model", "text": message}


def _convert_draft_problems(problems_json: str) -> str:
    return _dump_json([_parse_problem(message) for message in json.loads(problems_json)])


def _convert_draft_attempts(attempts_json: str) -> str:
    return _dump_json([[reply, list(map(_parse_problem, messages))] for reply, messages in json.loads(attempts_json)])


def _convert_jobs() -> None:
    if sa.inspect(op.get_bind()).has_table("procrastinate_jobs"):
        op.execute(
            "UPDATE procrastinate_jobs SET task_name = 'process_partition', "
            "args = jsonb_build_object('partition_id', args -> 'lane') WHERE task_name = 'drain'"
        )


def _convert_checkpoints(connection: sa.Connection) -> None:
    """Rename the keys of the `request` channel, the only stored state whose names changed."""
    if not sa.inspect(connection).has_table("checkpoints"):
        return
    if connection.dialect.name == "sqlite":
        checkpoint_keys = {f"channel_values.request.{key}": new_key for key, new_key in REQUEST_KEYS.items()}
        _rewrite_blobs(connection, "checkpoints", "checkpoint", "true", checkpoint_keys)
        _rewrite_blobs(connection, "writes", "value", "channel = 'request'", REQUEST_KEYS)
    else:
        _rewrite_blobs(connection, "checkpoint_blobs", "blob", "channel = 'request'", REQUEST_KEYS)
        _rewrite_blobs(connection, "checkpoint_writes", "blob", "channel = 'request'", REQUEST_KEYS)


def _rewrite_blobs(
    connection: sa.Connection, table_name: str, column_name: str, condition: str, new_keys: dict[str, str]
) -> None:
    serializer = JsonPlusSerializer()
    key_columns = sa.inspect(connection).get_pk_constraint(table_name)["constrained_columns"]
    select_rows = sa.text(
        f"SELECT {', '.join(key_columns)}, {column_name} FROM {table_name} WHERE type = 'msgpack' AND {condition}"
    )
    matches_key = " AND ".join(f"{name} = :{name}" for name in key_columns)
    update_row = sa.text(f"UPDATE {table_name} SET {column_name} = :{column_name} WHERE {matches_key}")
    for row in connection.execute(select_rows).mappings().all():
        # An unreadable checkpoint stays as it is, and its ticket is handed off when the thread fails to resume.
        with suppress(ValueError):
            value = serializer.loads_typed(("msgpack", row[column_name]))
            _, blob = serializer.dumps_typed(_rename_keys(value, new_keys))
            connection.execute(update_row, {**row, column_name: blob})
