"""Replaces the outbox's low-priority flag with a priority and a round of the desk's round robin."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column(
        "outbox",
        sa.Column("priority", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False, server_default="1"),
    )
    op.add_column(
        "outbox",
        sa.Column(
            "round_number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False, server_default="0"
        ),
    )
    # Cards go first and low-priority rows last. The other rows keep their order, as texts of one round.
    op.execute("UPDATE outbox SET priority = 3 WHERE chat_id = 0 AND is_low_priority")
    op.execute("UPDATE outbox SET priority = 0 WHERE chat_id = 0 AND substr(batch_key, 1, 4) = 'card'")
    op.drop_index("outbox_order", "outbox")
    op.drop_index("ix_outbox_customer_id", "outbox")
    op.drop_column("outbox", "is_low_priority")
    op.create_index("outbox_order", "outbox", ["chat_id", "priority", "round_number", "id"])
    op.create_index("outbox_customer", "outbox", ["customer_id", "chat_id", "priority", "id"])
    has_batch_key = sa.text("batch_key IS NOT NULL")
    op.create_index(
        "outbox_batch",
        "outbox",
        ["customer_id", "chat_id", "batch_key"],
        sqlite_where=has_batch_key,
        postgresql_where=has_batch_key,
    )
