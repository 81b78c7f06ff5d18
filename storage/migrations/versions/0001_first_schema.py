"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

INT64 = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "cards",
        sa.Column("id", INT64, nullable=False),
        sa.Column("ticket_id", INT64, nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("intent", sa.Text(), nullable=False),
        sa.Column("words", sa.Text(), nullable=False),
        sa.Column("earlier", sa.Text(), nullable=False),
        sa.Column("orders", sa.Text(), nullable=False),
        sa.Column("claimed", sa.Text(), nullable=False),
        sa.Column("policy", sa.Text(), nullable=True),
        sa.Column("note", sa.Text(), nullable=True),
        sa.Column("turn_id", INT64, nullable=True),
        sa.Column("draft", sa.Text(), nullable=True),
        sa.Column("draft_state", sa.Text(), nullable=True),
        sa.Column("doubts", sa.Text(), nullable=False),
        sa.Column("number", sa.Text(), nullable=True),
        sa.Column("state", sa.Text(), nullable=True),
        sa.Column("amount", sa.Text(), nullable=True),
        sa.Column("revision", INT64, nullable=False),
        sa.Column("awaits_amount", sa.Boolean(), nullable=False),
        sa.Column("key", sa.Text(), nullable=True),
        sa.Column("doubted", sa.Boolean(), nullable=False),
        sa.Column("read_at", sa.Double(), nullable=False),
        sa.Column("decided_by", sa.Text(), nullable=True),
        sa.Column("decided_at", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_cards_number"), "cards", ["number"], unique=False)
    op.create_index(op.f("ix_cards_ticket_id"), "cards", ["ticket_id"], unique=False)
    op.create_index(
        "one_payment_at_a_time",
        "cards",
        ["number"],
        unique=True,
        sqlite_where=sa.text("state IN ('paying', 'unknown')"),
        postgresql_where=sa.text("state IN ('paying', 'unknown')"),
    )
    op.create_table(
        "citations",
        sa.Column("turn_id", INT64, nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("recall_id", INT64, nullable=True),
        sa.PrimaryKeyConstraint("turn_id", "version"),
    )
    op.create_index(op.f("ix_citations_version"), "citations", ["version"], unique=False)
    op.create_table(
        "cited_passages",
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("recalled_at", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("version"),
    )
    op.create_table(
        "controls",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "customers",
        sa.Column("id", INT64, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("username", sa.Text(), nullable=True),
        sa.Column("language", sa.Text(), nullable=False),
        sa.Column("phone", sa.Text(), nullable=True),
        sa.Column("granted", sa.Text(), nullable=False),
        sa.Column("misses", sa.Text(), nullable=False),
        sa.Column("banned", sa.Boolean(), nullable=False),
        sa.Column("title", sa.Text(), nullable=True),
        sa.Column("noted_album", sa.Text(), nullable=True),
        sa.Column("calls", INT64, nullable=False),
        sa.Column("calls_since", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "inbox",
        sa.Column("id", INT64, nullable=False),
        sa.Column("key", sa.Text(), nullable=True),
        sa.Column("lane", INT64, nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("payload", sa.Text(), nullable=False),
        sa.Column("yields", sa.Boolean(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("failures", INT64, nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("key"),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "inbox_waiting",
        "inbox",
        ["lane", "yields", "id"],
        unique=False,
        sqlite_where=sa.text("state = 'waiting'"),
        postgresql_where=sa.text("state = 'waiting'"),
    )
    op.create_table(
        "lessons",
        sa.Column("id", INT64, nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("ticket_id", INT64, nullable=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("question", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("message_id", INT64, nullable=True),
        sa.Column("original", sa.Text(), nullable=True),
        sa.Column("revision", INT64, nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_lessons_state"), "lessons", ["state"], unique=False)
    op.create_table(
        "links",
        sa.Column("id", INT64, nullable=False),
        sa.Column("desk_id", INT64, nullable=False),
        sa.Column("desk_message_id", INT64, nullable=False),
        sa.Column("customer_id", INT64, nullable=False),
        sa.Column("customer_message_id", INT64, nullable=True),
        sa.Column("whole", sa.Boolean(), nullable=False),
        sa.Column("slot", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_links_customer_id"), "links", ["customer_id"], unique=False)
    op.create_index("links_by_desk", "links", ["desk_id", "desk_message_id"], unique=False)
    op.create_table(
        "messages",
        sa.Column("id", INT64, nullable=False),
        sa.Column("ticket_id", INT64, nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("telegram_id", INT64, nullable=True),
        sa.Column("pending", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_messages_ticket_id"), "messages", ["ticket_id"], unique=False)
    op.create_table(
        "outbox",
        sa.Column("id", INT64, nullable=False),
        sa.Column("chat_id", INT64, nullable=False),
        sa.Column("customer_id", INT64, nullable=True),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("payload", sa.Text(), nullable=False),
        sa.Column("bundle", sa.Text(), nullable=True),
        sa.Column("can_wait", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_outbox_customer_id"), "outbox", ["customer_id"], unique=False)
    op.create_index("outbox_order", "outbox", ["chat_id", "can_wait", "id"], unique=False)
    op.create_table(
        "recalls",
        sa.Column("id", INT64, nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("corrected_by", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "saved_replies",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "spend",
        sa.Column("day", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("calls", INT64, nullable=False),
        sa.Column("cost", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("day", "model"),
    )
    op.create_table(
        "tickets",
        sa.Column("id", INT64, nullable=False),
        sa.Column("customer_id", INT64, nullable=False),
        sa.Column("opened_at", sa.Double(), nullable=False),
        sa.Column("active_at", sa.Double(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("intent", sa.Text(), nullable=True),
        sa.Column("language", sa.Text(), nullable=True),
        sa.Column("discussed", sa.Text(), nullable=False),
        sa.Column("pause", sa.Text(), nullable=True),
        sa.Column("owner", sa.Text(), nullable=True),
        sa.Column("handed_at", sa.Double(), nullable=True),
        sa.Column("answered_at", sa.Double(), nullable=True),
        sa.Column("waiting_since", sa.Double(), nullable=True),
        sa.Column("reminders", INT64, nullable=False),
        sa.Column("reminded_at", sa.Double(), nullable=False),
        sa.Column("quiet_until", sa.Double(), nullable=False),
        sa.Column("due_at", sa.Double(), nullable=True),
        sa.Column("closed_at", sa.Double(), nullable=True),
        sa.Column("confirmed", sa.Boolean(), nullable=False),
        sa.Column("rating", INT64, nullable=True),
        sa.Column("study_at", sa.Double(), nullable=True),
        sa.Column("studied", INT64, nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_tickets_customer_id"), "tickets", ["customer_id"], unique=False)
    op.create_index(op.f("ix_tickets_opened_at"), "tickets", ["opened_at"], unique=False)
    op.create_index(
        "one_open_ticket",
        "tickets",
        ["customer_id"],
        unique=True,
        sqlite_where=sa.text("closed_at IS NULL"),
        postgresql_where=sa.text("closed_at IS NULL"),
    )
    op.create_index(
        "tickets_due",
        "tickets",
        ["due_at"],
        unique=False,
        sqlite_where=sa.text("due_at IS NOT NULL"),
        postgresql_where=sa.text("due_at IS NOT NULL"),
    )
    op.create_index(
        "tickets_to_study",
        "tickets",
        ["study_at"],
        unique=False,
        sqlite_where=sa.text("study_at IS NOT NULL"),
        postgresql_where=sa.text("study_at IS NOT NULL"),
    )
    op.create_table(
        "topics",
        sa.Column("desk_id", INT64, nullable=False),
        sa.Column("thread_id", INT64, nullable=False),
        sa.Column("customer_id", INT64, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("gone", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("desk_id", "thread_id"),
    )
    op.create_index(op.f("ix_topics_customer_id"), "topics", ["customer_id"], unique=False)
    op.create_table(
        "turns",
        sa.Column("id", INT64, nullable=False),
        sa.Column("ticket_id", INT64, nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("intent", sa.Text(), nullable=False),
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("form", sa.Text(), nullable=True),
        sa.Column("said", sa.Text(), nullable=False),
        sa.Column("reply", sa.Text(), nullable=False),
        sa.Column("sent", sa.Boolean(), nullable=False),
        sa.Column("offline", sa.Boolean(), nullable=False),
        sa.Column("waited", sa.Double(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("orders", sa.Text(), nullable=False),
        sa.Column("drafts", sa.Text(), nullable=False),
        sa.Column("calls", sa.Text(), nullable=False),
        sa.Column("cost", sa.Double(), nullable=False),
        sa.Column("recall_id", INT64, nullable=True),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_turns_at"), "turns", ["at"], unique=False)
    op.create_index(op.f("ix_turns_ticket_id"), "turns", ["ticket_id"], unique=False)
