"""Renames the state of a draft that is being generated to "requested"."""

from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.execute("UPDATE cards SET draft_state = 'requested' WHERE draft_state = 'wanted'")
