"""Adds the mark of an action whose request the customer may have amended or taken back."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("actions", sa.Column("request_change", sa.Text()))
