"""Adds the tables of embedding vectors and of the pages fetched from the shop's site."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "embeddings",
        sa.Column("content_hash", sa.Text(), primary_key=True),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "web_pages",
        sa.Column("url", sa.Text(), primary_key=True),
        sa.Column("checked_at", sa.Double(), nullable=False),
        sa.Column("page", sa.Text(), nullable=False),
    )
