"""Stores the formatting, the file and the context of messages, cards and saved replies."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("messages", sa.Column("content", sa.Text()))
    op.add_column("saved_replies", sa.Column("content", sa.Text()))
    op.add_column("cards", sa.Column("formatted_customer_text", sa.Text()))
    op.add_column("cards", sa.Column("amount_message_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite")))
