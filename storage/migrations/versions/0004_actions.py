"""Moves actions from cards into a table of their own, and turns a paused thread's request into a list of requests."""

import json
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from typing import Any

import sqlalchemy as sa
from alembic import context, op
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

revision = "0004"
down_revision = "0003"

INT64 = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
ACTION_KINDS = {"refund": "refund", "cancel": "cancel", "change_order": "change"}
MOVED_CARD_COLUMNS = (
    "order_number",
    "action_state",
    "amount",
    "idempotency_key",
    "is_outcome_uncertain",
    "order_read_at",
    "decided_by",
    "decided_at",
)


def upgrade() -> None:
    _copy_actions(_create_actions_table())
    op.drop_index("uq_cards_unsettled_order_number")
    op.drop_index("ix_cards_order_number")
    for column_name in MOVED_CARD_COLUMNS:
        op.execute(f"ALTER TABLE cards DROP COLUMN {column_name}")
    _add_hand_off_columns()
    _convert_checkpoints(context.config.attributes["checkpoint_connection"])


def _create_actions_table() -> sa.Table:
    table = op.create_table(
        "actions",
        sa.Column("id", INT64, primary_key=True),
        sa.Column("ticket_id", INT64, nullable=False, index=True),
        sa.Column("card_id", INT64, index=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("kind", "state", "detail")),
        sa.Column("order_number", sa.Text(), nullable=False, index=True),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("order_key", "order_snapshot", "lines")),
        *(sa.Column(name, sa.Text()) for name in ("amount", "new_address")),
        sa.Column("request_messages", sa.Text(), nullable=False),
        sa.Column("policy", sa.Text()),
        sa.Column("revision", INT64, nullable=False),
        sa.Column("idempotency_key", sa.Text(), nullable=False),
        *(sa.Column(name, sa.Boolean(), nullable=False) for name in ("is_outcome_uncertain", "is_restored")),
        sa.Column("decided_by", sa.Text()),
        sa.Column("decided_at", sa.Double()),
        sqlite_autoincrement=True,
    )
    is_unsettled = sa.text("state IN ('paying', 'unknown')")
    op.create_index(
        "uq_actions_unsettled_order_number",
        "actions",
        ["order_number"],
        unique=True,
        sqlite_where=is_unsettled,
        postgresql_where=is_unsettled,
    )
    return table


def _copy_actions(table: sa.Table) -> None:
    query = "SELECT * FROM cards WHERE action_state IS NOT NULL ORDER BY decided_at NULLS LAST, id"
    rows: list[dict[str, Any]] = []
    refunded_by_order_key: dict[str, Decimal] = {}
    for card in op.get_bind().execute(sa.text(query)).mappings():
        number = card["order_number"] or ""
        order = next(iter(json.loads(card["orders"])), {"number": number})
        created_at = order.get("created_at") and datetime.fromisoformat(order["created_at"]).timestamp()
        order_key = json.dumps({"number": number, "created_at": created_at})
        if card["intent"] == "refund" and card["action_state"] in ("paying", "unknown", "task", "done"):
            # A snapshot now includes the bot's earlier refunds, whether or not the shop's record showed them.
            refunded_before = max(refunded_by_order_key.get(order_key, Decimal(0)), Decimal(order.get("refunded") or 0))
            order["refunded"] = str(refunded_before) if refunded_before else order.get("refunded")
            refunded_by_order_key[order_key] = refunded_before + Decimal(card["amount"] or 0)
        rows.append(
            {name: card[name] for name in ("ticket_id", "created_at", "amount", "policy", "decided_by", "decided_at")}
            | {
                "card_id": card["id"],
                "kind": ACTION_KINDS[card["intent"]],
                "state": card["action_state"],
                "detail": "none",
                "order_number": number,
                "order_key": order_key,
                "order_snapshot": json.dumps(order),
                "lines": "[]",
                "request_messages": "[]",
                "revision": 0,
                "idempotency_key": card["idempotency_key"] or "",
                "is_outcome_uncertain": bool(card["is_outcome_uncertain"]),
                "is_restored": False,
            }
        )
    if rows:
        op.bulk_insert(table, rows)


def _add_hand_off_columns() -> None:
    for name in ("is_taken_over", "is_wait_notice_sent"):
        op.add_column("tickets", sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("tickets", sa.Column("unanswered_at", sa.Double()))
    # The bot used to be silent after any hand-off, so these customers may have written anything since.
    op.execute(
        "UPDATE tickets SET is_taken_over = (assignee IS NOT NULL), unanswered_at = waiting_since "
        "WHERE status IN ('reviewer', 'operator')"
    )


def _convert_checkpoints(connection: sa.Connection) -> None:
    """Give each thread that waits for the customer a `pending_requests` channel, unless it has one."""
    if not sa.inspect(connection).has_table("checkpoints"):
        return
    if connection.dialect.name == "sqlite":
        _convert_sqlite_checkpoints(connection)
    else:
        _convert_postgres_checkpoints(connection)


def _convert_sqlite_checkpoints(connection: sa.Connection) -> None:
    serializer = JsonPlusSerializer()
    for row_id, blob in connection.execute(sa.text("SELECT rowid, checkpoint FROM checkpoints")).all():
        # An unreadable checkpoint stays as it is, and its ticket is handed off when the thread fails to resume.
        with suppress(ValueError):
            checkpoint = serializer.loads_typed(("msgpack", blob))
            values, versions = checkpoint["channel_values"], checkpoint["channel_versions"]
            if values.get("stage") == "ask_client" and "request" in values:
                values["pending_requests"] = _convert_request(values.pop("request"))
                versions["pending_requests"] = versions["request"]
                statement = sa.text("UPDATE checkpoints SET checkpoint = :blob WHERE rowid = :row_id")
                connection.execute(statement, {"blob": serializer.dumps_typed(checkpoint)[1], "row_id": row_id})


def _convert_postgres_checkpoints(connection: sa.Connection) -> None:
    serializer = JsonPlusSerializer()
    is_waiting = "checkpoint->'channel_values'->>'stage' = 'ask_client'"
    version = "checkpoint->'channel_versions'->'request'"
    select_blobs = sa.text(
        "SELECT DISTINCT thread_id, checkpoint_ns, version, blob FROM checkpoints "
        "JOIN checkpoint_blobs USING (thread_id, checkpoint_ns) "
        f"WHERE {is_waiting} AND channel = 'request' AND to_jsonb(version) = {version}"
    )
    update_blob = sa.text(
        "UPDATE checkpoint_blobs SET channel = 'pending_requests', blob = :blob WHERE channel = 'request' "
        "AND thread_id = :thread_id AND checkpoint_ns = :checkpoint_ns AND version = :version"
    )
    for row in connection.execute(select_blobs).mappings().all():
        with suppress(ValueError):
            requests = _convert_request(serializer.loads_typed(("msgpack", row["blob"])))
            connection.execute(update_blob, {**row, "blob": serializer.dumps_typed(requests)[1]})
    new_checkpoint = f"jsonb_set(checkpoint, '{{channel_versions,pending_requests}}', {version})"
    connection.execute(sa.text(f"UPDATE checkpoints SET checkpoint = {new_checkpoint} WHERE {is_waiting}"))


def _convert_request(request: dict[str, Any]) -> list[dict[str, Any]]:
    prompt_count = request.pop("clarification_count")
    new_fields = {
        "detail": "none",
        "new_address": "",
        "replied_order_numbers": [],
        "listed_order_numbers": [],
        "discussed_order_numbers": [],
        "item_names": [],
        "should_scan_text": True,
        "prompt_kind": "proof" if request["order_numbers"] else "number",
        "is_prompt_current": True,
        "answer_count": prompt_count - 1,
    }
    return [request | new_fields]
