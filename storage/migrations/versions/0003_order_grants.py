"""Replaces a customer's verified order numbers with grants for particular orders, and gives each phone one holder.

The stored format is spelled out here, because the application's types change with later revisions.
"""

import json
import time
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

MAX_CREATION_TIME_SHIFT = 15 * 60 * 60

SELECT_RECORDED_ORDERS = sa.text(
    "SELECT turns.orders, turns.created_at FROM turns JOIN tickets ON tickets.id = ticket_id "
    "WHERE customer_id = :id AND turns.orders <> '[]' UNION ALL "
    "SELECT cards.orders, cards.created_at FROM cards JOIN tickets ON tickets.id = ticket_id "
    "WHERE customer_id = :id AND cards.orders <> '[]' ORDER BY 2"
)
SELECT_LAST_ACTIVITY = sa.text("SELECT max(active_at) FROM tickets WHERE customer_id = :id")
# The account that sent a contact last comes last.
SELECT_DUPLICATE_PHONES = sa.text(
    "SELECT phone, id FROM customers "
    "WHERE phone IN (SELECT phone FROM customers GROUP BY phone HAVING count(*) > 1) "
    "ORDER BY (SELECT coalesce(max(messages.created_at), 0) FROM messages JOIN tickets ON tickets.id = ticket_id "
    "WHERE customer_id = customers.id AND kind = 'contact'), id"
)


def upgrade() -> None:
    op.alter_column("customers", "verified_order_numbers", new_column_name="order_grants")
    op.add_column("customers", sa.Column("phone_buyers", sa.Text(), nullable=False, server_default="[]"))
    has_phone = sa.text("phone IS NOT NULL")
    op.create_index("ix_customers_phone", "customers", ["phone"], sqlite_where=has_phone, postgresql_where=has_phone)
    opened_links = op.create_table(
        "opened_links",
        sa.Column("order_number", sa.Text(), primary_key=True),
        sa.Column("creation_date", sa.Text(), primary_key=True),
        sa.Column("order_grant", sa.Text(), nullable=False),
    )
    # The old format does not say which grants came from links, so every granted number counts as an opened link.
    latest_first = sorted(_convert_grants(), key=_get_latest_creation_time, reverse=True)
    earliest_grants = {grant["key"]["number"]: grant for grant in latest_first}
    rows = [
        {"order_number": number, "creation_date": "", "order_grant": json.dumps(grant)}
        for number, grant in earliest_grants.items()
    ]
    op.bulk_insert(opened_links, rows)
    _revoke_duplicate_phones()


def _convert_grants() -> list[dict[str, Any]]:
    """Rewrite every customer's order numbers as grants, and return all the grants."""
    connection = op.get_bind()
    all_grants = []
    customers = connection.execute(sa.text("SELECT id, order_grants FROM customers WHERE order_grants <> '[]'")).all()
    for customer_id, numbers_json in customers:
        creation_times = _load_creation_times(connection, customer_id)
        # A grant is made during a ticket, so its order existed at the customer's last activity.
        last_active_at = connection.scalar(SELECT_LAST_ACTIVITY, {"id": customer_id}) or time.time()
        grants = [
            {"key": {"number": number, "created_at": creation_times[number]}}
            if number in creation_times
            else {"key": {"number": number}, "creation_period": [0, last_active_at + MAX_CREATION_TIME_SHIFT]}
            for number in json.loads(numbers_json)
        ]
        statement = sa.text("UPDATE customers SET order_grants = :grants WHERE id = :id")
        connection.execute(statement, {"id": customer_id, "grants": json.dumps(grants)})
        all_grants += grants
    return all_grants


def _load_creation_times(connection: sa.Connection, customer_id: int) -> dict[str, float]:
    """Return, by number, the creation time of the first order recorded in the tickets of `customer_id`."""
    creation_times: dict[str, float] = {}
    for orders_json, _ in connection.execute(SELECT_RECORDED_ORDERS, {"id": customer_id}).all():
        for order in json.loads(orders_json):
            if order.get("created_at"):
                creation_times.setdefault(order["number"], datetime.fromisoformat(order["created_at"]).timestamp())
    return creation_times


def _get_latest_creation_time(grant: dict[str, Any]) -> float:
    """Return the latest time at which the order of `grant` can have been created."""
    return float(grant["creation_period"][1] if "creation_period" in grant else grant["key"]["created_at"])


def _revoke_duplicate_phones() -> None:
    connection = op.get_bind()
    holder_ids = {row.phone: row.id for row in connection.execute(SELECT_DUPLICATE_PHONES)}
    statement = sa.text("UPDATE customers SET phone = NULL WHERE phone = :phone AND id <> :id")
    for phone, holder_id in holder_ids.items():
        connection.execute(statement, {"phone": phone, "id": holder_id})
