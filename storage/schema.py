"""Deskhand's own tables. Timestamps are seconds since the epoch. Any change here needs a migration."""

from decimal import Decimal
from typing import Annotated, Any, Literal
from uuid import uuid4

from sqlalchemy import Double, Index, Text, text
from sqlalchemy.orm import DeclarativeBase, Mapped, MappedAsDataclass, mapped_column, registry, relationship

from graph.domain.action import ActionState, RequestChange
from graph.domain.grant import OrderGrant
from graph.domain.intent import Intent, RequestDetail
from graph.domain.order import ActionKind, Order
from graph.domain.order_key import OrderKey
from graph.domain.order_lines import OrderLine
from graph.domain.product import ExchangeOptions, ProductMention
from graph.domain.shared_phones import BuyerFingerprint
from graph.domain.ticket import TicketStatus
from graph.domain.web_page import WebPage
from graph.llm.schemas import DialogueMessage, DraftAttempt, DraftProblem
from graph.state import Reason, ReplyKind, Stage
from graph.trace import ModelCall
from storage.column_types import Int64, Json, Money

PrimaryKey = Annotated[int, mapped_column(primary_key=True)]
Author = Literal["customer", "bot", "operator", "note"]
# "answered" is not a draft: the bot itself sent that text, as the part of the answer that it could give.
DraftState = Literal["requested", "ready", "sent", "replaced", "dropped", "answered"]

# Callback data outlives the rows that it references, so SQLite must not reuse the id of a deleted row.
NO_ID_REUSE = {"sqlite_autoincrement": True}


def _create_partial_index(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    # The migrations create the index on both databases. `postgresql_where` here would import that dialect at start-up.
    return Index(name, *columns, unique=unique, sqlite_where=text(where))


def generate_idempotency_key() -> str:
    return uuid4().hex


class Record(MappedAsDataclass, DeclarativeBase, kw_only=True, eq=False, repr=False):
    registry = registry(type_annotation_map={int: Int64, float: Double, str: Text, Decimal: Money, Literal: Text})


class Customer(Record):
    __tablename__ = "customers"
    __table_args__ = (_create_partial_index("ix_customers_phone", "phone", where="phone IS NOT NULL"),)

    # The Telegram user id, which is also the id of the private chat and of the inbox partition.
    id: Mapped[PrimaryKey] = mapped_column(autoincrement=False)
    name: Mapped[str] = mapped_column(default="")
    username: Mapped[str | None] = mapped_column(default=None)
    language: Mapped[str] = mapped_column(default="en")
    phone: Mapped[str | None] = mapped_column(default=None)
    # The buyers of the orders found with `phone`.
    phone_buyers: Mapped[frozenset[BuyerFingerprint]] = mapped_column(
        Json(frozenset[BuyerFingerprint]), default_factory=frozenset, server_default="[]"
    )
    order_grants: Mapped[list[OrderGrant]] = mapped_column(Json(list[OrderGrant]), default_factory=list)
    # Maps an order number to the time of the failed lookup.
    failed_lookups: Mapped[dict[str, float]] = mapped_column(Json(dict[str, float]), default_factory=dict)
    is_banned: Mapped[bool] = mapped_column(default=False)
    topic_title: Mapped[str | None] = mapped_column(default=None)  # the name that the desk topic should have
    # An operator's album whose caption is a command, so that its other items are not relayed either.
    internal_media_group_id: Mapped[str | None] = mapped_column(default=None)
    model_call_count: Mapped[int] = mapped_column(default=0)  # counted from `model_calls_since`
    model_calls_since: Mapped[float] = mapped_column(default=0)
    thread_id: Mapped[int | None] = mapped_column(default=None)  # the private-chat topic of the latest message
    # Maps an order number to the time of a notification or of a hand-off's end, since the customer's last message.
    notified_orders: Mapped[dict[str, float]] = mapped_column(
        Json(dict[str, float]), default_factory=dict, server_default="{}"
    )


class Subscription(Record):
    """A customer's request for notifications about one order. Only the customer's inbox partition inserts one."""

    __tablename__ = "subscriptions"
    __table_args__ = (NO_ID_REUSE,)

    id: Mapped[PrimaryKey] = mapped_column(init=False)
    customer_id: Mapped[int] = mapped_column(index=True)
    order_key: Mapped[OrderKey] = mapped_column(Json(OrderKey))
    known_milestones: Mapped[frozenset[str]] = mapped_column(Json(frozenset[str]))  # see `graph.domain.subscription`
    created_at: Mapped[float] = mapped_column(index=True)
    polled_at: Mapped[float] = mapped_column(index=True)


class OpenedLink(Record):
    """The order that a signed link is for. A link never expires, so neither does this row; it names no customer."""

    __tablename__ = "opened_links"

    order_number: Mapped[str] = mapped_column(primary_key=True)
    creation_date: Mapped[str] = mapped_column(primary_key=True)  # an ISO date; empty for an undated link
    order_grant: Mapped[OrderGrant] = mapped_column(Json(OrderGrant))


class Ticket(Record):
    __tablename__ = "tickets"
    __table_args__ = (
        _create_partial_index("uq_tickets_open_customer_id", "customer_id", where="closed_at IS NULL", unique=True),
        _create_partial_index("ix_tickets_due_at", "due_at", where="due_at IS NOT NULL"),
        _create_partial_index("ix_tickets_learning_due_at", "learning_due_at", where="learning_due_at IS NOT NULL"),
        NO_ID_REUSE,
    )

    id: Mapped[PrimaryKey] = mapped_column(init=False)
    customer_id: Mapped[int] = mapped_column(index=True)
    opened_at: Mapped[float] = mapped_column(index=True)
    active_at: Mapped[float]
    status: Mapped[TicketStatus] = mapped_column(default="customer")
    intent: Mapped[Intent | None] = mapped_column(default=None)
    language: Mapped[str | None] = mapped_column(default=None)  # detected by triage; it may have no locale
    recent_order_numbers: Mapped[list[str]] = mapped_column(Json(list[str]), default_factory=list)
    recent_product_ids: Mapped[list[str]] = mapped_column(Json(list[str]), default_factory=list, server_default="[]")
    # The checkpoint id and the interrupt id at which the graph is paused.
    resume_point: Mapped[tuple[str, str] | None] = mapped_column(Json(tuple[str, str]), default=None)
    awaits_clarification: Mapped[bool] = mapped_column(default=False)  # a request waits for the customer's answer
    is_taken_over: Mapped[bool] = mapped_column(default=False)  # an operator wrote or took it, so the bot is silent
    # The customer's latest message that was passed to operators, until one of them replies.
    unanswered_at: Mapped[float | None] = mapped_column(default=None)
    # The customer was told that operators see their new messages.
    is_wait_notice_sent: Mapped[bool] = mapped_column(default=False)
    assignee: Mapped[str | None] = mapped_column(default=None)  # an operator's name
    handed_off_at: Mapped[float | None] = mapped_column(default=None)  # the first hand-off
    answered_at: Mapped[float | None] = mapped_column(default=None)  # an operator's first reply or decision
    waiting_since: Mapped[float | None] = mapped_column(default=None)  # set while an operator's response is due
    reminder_count: Mapped[int] = mapped_column(default=0)
    reminded_at: Mapped[float] = mapped_column(default=0)
    suppress_notice_until: Mapped[float] = mapped_column(default=0)  # applies to the working-hours notice
    due_at: Mapped[float | None] = mapped_column(default=None)  # the next reminder or the automatic closing
    closed_at: Mapped[float | None] = mapped_column(default=None)
    is_confirmed: Mapped[bool] = mapped_column(default=False)  # the customer pressed "that helped"
    rating: Mapped[int | None] = mapped_column(default=None)
    learning_due_at: Mapped[float | None] = mapped_column(default=None)  # when to propose lessons from this ticket
    last_learned_message_id: Mapped[int] = mapped_column(default=0)


class Message(Record):
    __tablename__ = "messages"

    id: Mapped[PrimaryKey] = mapped_column(init=False)
    ticket_id: Mapped[int] = mapped_column(index=True)
    created_at: Mapped[float]
    author: Mapped[Author]
    text: Mapped[str]
    kind: Mapped[str] = mapped_column(default="text")
    telegram_id: Mapped[int | None] = mapped_column(default=None)
    # The content needed to relay the message, as JSON. Cleared once the bot has answered or relayed it.
    pending_content: Mapped[str | None] = mapped_column(default=None)
    content: Mapped[str | None] = mapped_column(default=None)  # as JSON, if it has more than `kind` and `text`


class Action(Record):
    """A refund, an exchange, a cancellation or a change of one order. `graph.domain.action` has its transitions."""

    __tablename__ = "actions"
    __table_args__ = (
        # At most one action on an order may be in progress or have an unknown outcome.
        _create_partial_index(
            "uq_actions_unsettled_order_number", "order_number", where="state IN ('paying', 'unknown')", unique=True
        ),
        NO_ID_REUSE,
    )

    id: Mapped[PrimaryKey] = mapped_column(init=False)
    ticket_id: Mapped[int] = mapped_column(index=True)
    created_at: Mapped[float]
    kind: Mapped[ActionKind]
    state: Mapped[ActionState]
    order_number: Mapped[str] = mapped_column(index=True)
    order_key: Mapped[OrderKey] = mapped_column(Json(OrderKey))
    # As it was last read, with the other actions on it applied. Executing the action freezes it.
    order_snapshot: Mapped[Order] = mapped_column(Json(Order))
    card_id: Mapped[int | None] = mapped_column(default=None, index=True)  # None until the customer confirms
    detail: Mapped[RequestDetail] = mapped_column(default="none")
    lines: Mapped[list[OrderLine]] = mapped_column(Json(list[OrderLine]), default_factory=list)
    amount: Mapped[Decimal | None] = mapped_column(default=None)  # the money that the customer gets back
    exchange_options: Mapped[list[ExchangeOptions]] = mapped_column(
        Json(list[ExchangeOptions]), default_factory=list, server_default="[]"
    )
    new_address: Mapped[str | None] = mapped_column(default=None)
    request_messages: Mapped[list[str]] = mapped_column(Json(list[str]), default_factory=list)
    request_change: Mapped[RequestChange | None] = mapped_column(default=None)  # the card warns of it until settled
    policy: Mapped[str | None] = mapped_column(default=None)
    revision: Mapped[int] = mapped_column(default=0)  # of the offer; a confirmation of an earlier one is stale
    # Generated with the row, so that an action restored from a backup repeats the key that it was paid with.
    idempotency_key: Mapped[str] = mapped_column(default_factory=generate_idempotency_key)
    is_outcome_uncertain: Mapped[bool] = mapped_column(default=False)  # a call with this key may have taken effect
    is_restored: Mapped[bool] = mapped_column(default=False)  # it was unsettled in a backup that was restored
    decided_by: Mapped[str | None] = mapped_column(default=None)
    decided_at: Mapped[float | None] = mapped_column(default=None)


class Card(Record):
    """A hand-off to operators, with its optional draft. It renders the latest of its actions, if it has any."""

    __tablename__ = "cards"
    __table_args__ = (NO_ID_REUSE,)

    id: Mapped[PrimaryKey] = mapped_column(init=False)
    ticket_id: Mapped[int] = mapped_column(index=True)
    created_at: Mapped[float]
    reason: Mapped[Reason]
    intent: Mapped[Intent]
    customer_text: Mapped[str] = mapped_column(default="")
    # `customer_text` with its formatting and context, as JSON, if it has any.
    formatted_customer_text: Mapped[str | None] = mapped_column(default=None)
    previous_messages: Mapped[list[DialogueMessage]] = mapped_column(Json(list[DialogueMessage]), default_factory=list)
    orders: Mapped[list[Order]] = mapped_column(Json(list[Order]), default_factory=list)
    # Orders that the customer named without proving ownership.
    unverified_orders: Mapped[list[Order]] = mapped_column(Json(list[Order]), default_factory=list)
    policy: Mapped[str | None] = mapped_column(default=None)
    note: Mapped[str | None] = mapped_column(default=None)  # the latest status line, in the desk's language

    turn_id: Mapped[int | None] = mapped_column(default=None)  # the turn that generated the draft
    draft: Mapped[str | None] = mapped_column(default=None)
    draft_state: Mapped[DraftState | None] = mapped_column(default=None)
    draft_problems: Mapped[list[DraftProblem]] = mapped_column(Json(list[DraftProblem]), default_factory=list)

    revision: Mapped[int] = mapped_column(default=0)  # a callback with an earlier revision is stale
    awaits_amount: Mapped[bool] = mapped_column(default=False)
    amount_message_id: Mapped[int | None] = mapped_column(default=None)  # the desk message that last gave an amount
    actions: Mapped[list[Action]] = relationship(
        primaryjoin="Card.id == foreign(Action.card_id)", order_by=Action.id, lazy="selectin", default_factory=list
    )

    @property
    def action(self) -> Action | None:
        return self.actions[-1] if self.actions else None

    @property
    def action_state(self) -> ActionState | None:
        return self.actions[-1].state if self.actions else None


class Turn(Record):
    """A ledger row: one run of the graph, with its input, evidence and result."""

    __tablename__ = "turns"
    __table_args__ = (NO_ID_REUSE,)

    id: Mapped[PrimaryKey] = mapped_column(init=False)
    ticket_id: Mapped[int] = mapped_column(index=True)
    created_at: Mapped[float] = mapped_column(index=True)
    intent: Mapped[Intent]
    stage: Mapped[Stage]
    reason: Mapped[Reason | None]
    reply_kind: Mapped[ReplyKind | None]
    messages: Mapped[list[str]] = mapped_column(Json(list[str]))  # the customer's request
    reply: Mapped[str]  # an answer, a clarifying question or a draft
    is_sent: Mapped[bool]
    is_offline: Mapped[bool]  # triaged without a model
    latency_seconds: Mapped[float]  # from the customer's last message
    # Node name and milliseconds, in order of entry.
    node_timings: Mapped[list[tuple[str, float]]] = mapped_column(Json(list[tuple[str, float]]))
    orders: Mapped[list[Order]] = mapped_column(Json(list[Order]))
    draft_attempts: Mapped[list[DraftAttempt]] = mapped_column(Json(list[DraftAttempt]))
    model_calls: Mapped[list[ModelCall]] = mapped_column(Json(list[ModelCall]))
    cost_usd: Mapped[float]
    products: Mapped[list[ProductMention]] = mapped_column(
        Json(list[ProductMention]), default_factory=list, server_default="[]"
    )
    recall_id: Mapped[int | None] = mapped_column(default=None)  # set if a recall wrote this row instead of the graph


class Citation(Record):
    __tablename__ = "citations"

    turn_id: Mapped[PrimaryKey]
    version: Mapped[str] = mapped_column(primary_key=True, index=True)
    recall_id: Mapped[int | None] = mapped_column(default=None)  # the recall that reported this answer to admins


class CitedPassage(Record):
    """The text of a passage at the time when a turn cited it."""

    __tablename__ = "cited_passages"

    version: Mapped[str] = mapped_column(primary_key=True)
    source: Mapped[str]
    title: Mapped[str]
    text: Mapped[str]
    recalled_at: Mapped[float | None] = mapped_column(default=None)


class Recall(Record):
    """A notice to admins that a cited passage was changed or deleted."""

    __tablename__ = "recalls"
    __table_args__ = (NO_ID_REUSE,)

    id: Mapped[PrimaryKey] = mapped_column(init=False)
    created_at: Mapped[float]
    version: Mapped[str]
    corrected_by: Mapped[str | None] = mapped_column(default=None)


LessonKind = Literal["answer", "rule", "style"]


class Lesson(Record):
    """An approved answer, a triage rule or a style rule, learned from an operator or written by an admin."""

    __tablename__ = "lessons"
    __table_args__ = (NO_ID_REUSE,)

    id: Mapped[PrimaryKey] = mapped_column(init=False)
    created_at: Mapped[float]
    ticket_id: Mapped[int | None]
    kind: Mapped[LessonKind]
    question: Mapped[str]
    text: Mapped[str]
    state: Mapped[Literal["proposed", "accepted"]] = mapped_column(default="proposed", index=True)
    message_id: Mapped[int | None] = mapped_column(default=None)  # the message with the customer's question
    original_text: Mapped[str | None] = mapped_column(default=None)  # the operator's answer, until an admin decides
    revision: Mapped[int] = mapped_column(default=0)  # a callback with an earlier revision is stale


class Spend(Record):
    __tablename__ = "spend"

    day: Mapped[str] = mapped_column(primary_key=True)  # an ISO date in the shop's time zone
    model: Mapped[str] = mapped_column(primary_key=True)
    call_count: Mapped[int]
    cost_usd: Mapped[float]


class Embedding(Record):
    """The vector of a passage or a product."""

    __tablename__ = "embeddings"

    content_hash: Mapped[str] = mapped_column(primary_key=True)  # of the model and the text
    vector: Mapped[bytes]


class WebPageRow(Record):
    __tablename__ = "web_pages"

    url: Mapped[str] = mapped_column(primary_key=True)
    checked_at: Mapped[float]  # as in `page`, so that a change is detected without reading the text
    page: Mapped[WebPage] = mapped_column(Json(WebPage))


class RuntimeValue(Record):
    """A key-value pair of `storage.repositories.runtime_state`."""

    __tablename__ = "controls"

    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[Any] = mapped_column(Json(Any), nullable=True)


class SavedReply(Record):
    __tablename__ = "saved_replies"

    name: Mapped[str] = mapped_column(primary_key=True)
    text: Mapped[str]
    content: Mapped[str | None] = mapped_column(default=None)  # as JSON, if it has formatting or a file


class Topic(Record):
    """A customer's forum topic in the desk."""

    __tablename__ = "topics"

    desk_id: Mapped[PrimaryKey]
    thread_id: Mapped[PrimaryKey]
    customer_id: Mapped[int] = mapped_column(index=True)
    name: Mapped[str]
    is_deleted: Mapped[bool] = mapped_column(default=False)


class MessageLink(Record):
    """Maps a desk message to its customer and, if it was relayed, to its counterpart in the customer's chat."""

    __tablename__ = "links"
    __table_args__ = (Index("links_by_desk", "desk_id", "desk_message_id"),)

    id: Mapped[PrimaryKey] = mapped_column(init=False)
    desk_id: Mapped[int]
    desk_message_id: Mapped[int]
    customer_id: Mapped[int] = mapped_column(index=True)
    customer_message_id: Mapped[int | None] = mapped_column(default=None)
    is_exact_copy: Mapped[bool] = mapped_column(default=False)  # neither merged nor split, so an edit can replace it
    update_key: Mapped[str | None] = mapped_column(default=None)  # identifies a message that is edited in place


class InboxRow(Record):
    """An event to process: a Telegram update, or a job that a handler enqueued."""

    __tablename__ = "inbox"
    __table_args__ = (
        _create_partial_index("inbox_waiting", "partition_id", "is_preemptible", "id", where="state = 'waiting'"),
        NO_ID_REUSE,
    )

    id: Mapped[PrimaryKey] = mapped_column(init=False)
    deduplication_key: Mapped[str | None] = mapped_column(unique=True)  # makes a redelivered update a no-op
    partition_id: Mapped[int]
    created_at: Mapped[float]
    payload: Mapped[str]
    is_preemptible: Mapped[bool]  # runs after every non-preemptible entry of its partition
    state: Mapped[Literal["waiting", "done", "parked"]] = mapped_column(default="waiting")  # parked: dead-lettered
    failure_count: Mapped[int] = mapped_column(default=0)


class OutboxRow(Record):
    """A message to deliver to Telegram."""

    __tablename__ = "outbox"
    __table_args__ = (
        Index("outbox_order", "chat_id", "priority", "round_number", "id"),
        Index("outbox_customer", "customer_id", "chat_id", "priority", "id"),
        _create_partial_index("outbox_batch", "customer_id", "chat_id", "batch_key", where="batch_key IS NOT NULL"),
        NO_ID_REUSE,
    )

    id: Mapped[PrimaryKey] = mapped_column(init=False)
    chat_id: Mapped[int]
    customer_id: Mapped[int | None]  # the customer whom the message concerns
    created_at: Mapped[float]
    payload: Mapped[str]
    batch_key: Mapped[str | None] = mapped_column(default=None)  # rows with equal keys may be sent in one call
    priority: Mapped[int] = mapped_column(default=1, server_default="1")  # an `outbox.Priority`
    round_number: Mapped[int] = mapped_column(default=0, server_default="0")  # of the round robin within `priority`
