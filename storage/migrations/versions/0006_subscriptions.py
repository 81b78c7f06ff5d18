"""Adds subscriptions to orders, and the orders that a customer was last notified about."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

INT64 = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "subscriptions",
        sa.Column("id", INT64, primary_key=True),
        sa.Column("customer_id", INT64, nullable=False),
        sa.Column("order_key", sa.Text(), nullable=False),
        sa.Column("known_milestones", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("polled_at", sa.Double(), nullable=False),
        sqlite_autoincrement=True,
    )
    for column_name in ("customer_id", "created_at", "polled_at"):
        op.create_index(f"ix_subscriptions_{column_name}", "subscriptions", [column_name])
    op.add_column("customers", sa.Column("notified_orders", sa.Text(), nullable=False, server_default="{}"))
