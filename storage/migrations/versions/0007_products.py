"""Adds the products that a ticket, a turn and an exchange are about."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    for table, column in (("tickets", "recent_product_ids"), ("turns", "products"), ("actions", "exchange_options")):
        op.add_column(table, sa.Column(column, sa.Text(), nullable=False, server_default="[]"))
