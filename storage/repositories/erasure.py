"""Deletes personal data. Counts, timestamps and amounts remain, so that statistics and refund totals stay correct."""

from collections.abc import Sequence

from sqlalchemy import delete, select, update

from graph.domain.action import get_next_action_state, is_transition_allowed
from graph.domain.order import Order
from graph.domain.order_key import OrderKey
from graph.domain.refunds import get_known_refunded_amount
from storage.db.database import Transaction
from storage.repositories.inbox import IS_WAITING
from storage.repositories.subscriptions import delete_customer_subscriptions
from storage.schema import (
    Action,
    Card,
    Citation,
    Customer,
    InboxRow,
    Lesson,
    Message,
    MessageLink,
    OutboxRow,
    Ticket,
    Topic,
    Turn,
)

ANONYMOUS_CUSTOMER_ID = 0  # replaces the customer id in anonymized rows
BATCH_SIZE = 500


def list_desk_references(transaction: Transaction, customer_id: int) -> tuple[list[Topic], list[MessageLink]]:
    """Return the existing topics and the linked desk messages of `customer_id`."""
    session = transaction.session
    topics = session.scalars(select(Topic).where(Topic.customer_id == customer_id, ~Topic.is_deleted))
    links = session.scalars(select(MessageLink).where(MessageLink.customer_id == customer_id).order_by(MessageLink.id))
    return list(topics), list(links)


def erase_tickets(transaction: Transaction, customer_id: int, now: float) -> list[str]:
    """Close and anonymize the tickets of `customer_id`. Return what was retained: "payments" and "lessons"."""
    session = transaction.session
    ticket_ids = list(session.scalars(select(Ticket.id).where(Ticket.customer_id == customer_id)))
    retained_queries = {
        "payments": select(Action.id).where(Action.ticket_id.in_(ticket_ids), Action.state == "done"),
        "lessons": select(Lesson.id).where(Lesson.ticket_id.in_(ticket_ids), Lesson.state == "accepted"),
    }
    retained_kinds = [kind for kind, query in retained_queries.items() if session.scalar(query.limit(1))]
    session.execute(update(Ticket).where(Ticket.id.in_(ticket_ids), Ticket.closed_at.is_(None)).values(closed_at=now))
    _anonymize_tickets(transaction, ticket_ids)
    session.execute(delete(OutboxRow).where(OutboxRow.customer_id == customer_id))
    delete_customer_subscriptions(transaction, [customer_id])
    is_in_partition = InboxRow.partition_id == customer_id
    session.execute(delete(InboxRow).where(is_in_partition, InboxRow.state == "parked"))
    session.execute(
        update(InboxRow).where(is_in_partition, InboxRow.state == "done").values(partition_id=ANONYMOUS_CUSTOMER_ID)
    )
    return retained_kinds


def erase_customer(transaction: Transaction, customer_id: int) -> None:
    """Delete the topics and message links of `customer_id`, and clear the profile."""
    session = transaction.session
    for record_class in (Topic, MessageLink):
        session.execute(delete(record_class).where(record_class.customer_id == customer_id))
    if customer := session.get(Customer, customer_id):
        customer.name, customer.language, customer.order_grants = "", "en", []
        customer.phone_buyers, customer.notified_orders = frozenset(), {}
        customer.username = customer.phone = customer.topic_title = None
        customer.internal_media_group_id = customer.thread_id = None
        # The ban and the rate-limit counters remain, because erasure must not bypass them.
        lookup_times = customer.failed_lookups.values()
        customer.failed_lookups = {f"#{index}": timestamp for index, timestamp in enumerate(lookup_times)}


def expire_tickets(transaction: Transaction, closed_before: float) -> int:
    """Anonymize up to BATCH_SIZE tickets that were closed before `closed_before`. Return their number."""
    query = select(Ticket.id).where(
        Ticket.opened_at < closed_before,  # implied by the next condition, but indexed
        Ticket.closed_at < closed_before,
        Ticket.customer_id > ANONYMOUS_CUSTOMER_ID,
    )
    ticket_ids = list(transaction.session.scalars(query.limit(BATCH_SIZE)))
    _anonymize_tickets(transaction, ticket_ids)
    return len(ticket_ids)


def expire_customers(transaction: Transaction, idle_since: float) -> int:
    """Delete up to BATCH_SIZE customers who have no ticket and no ban. Return their number.

    A customer whose model call counter started at or after `idle_since` is retained.
    """
    has_ticket = select(Ticket.id).where(Ticket.customer_id == Customer.id).exists()
    # Another instance may be opening a ticket for a customer who has a waiting inbox entry.
    has_waiting_entry = select(InboxRow.id).where(InboxRow.partition_id == Customer.id, IS_WAITING).exists()
    expired_ids = select(Customer.id).where(
        ~has_ticket, ~has_waiting_entry, ~Customer.is_banned, Customer.model_calls_since < idle_since
    )
    statement = delete(Customer).where(Customer.id.in_(expired_ids.limit(BATCH_SIZE).correlate(None)))
    customer_ids = list(transaction.connection.scalars(statement.returning(Customer.id)))
    delete_customer_subscriptions(transaction, customer_ids)
    session = transaction.session
    session.execute(delete(MessageLink).where(MessageLink.customer_id.in_(customer_ids)))
    session.execute(delete(Topic).where(Topic.customer_id.in_(customer_ids), Topic.is_deleted))
    # An existing topic still holds the customer's messages, so its row remains for `/forget` to find.
    session.execute(update(Topic).where(Topic.customer_id.in_(customer_ids)).values(name=""))
    return len(customer_ids)


def expire_inbox(transaction: Transaction, done_before: float, dead_lettered_before: float) -> None:
    """Delete completed entries created before `done_before`, and dead-lettered ones before `dead_lettered_before`."""
    for state, created_before in (("done", done_before), ("parked", dead_lettered_before)):
        statement = delete(InboxRow).where(InboxRow.state == state, InboxRow.created_at < created_before)
        transaction.session.execute(statement)


def _anonymize_tickets(transaction: Transaction, ticket_ids: Sequence[int]) -> None:
    session = transaction.session
    turn_ids = select(Turn.id).where(Turn.ticket_id.in_(ticket_ids))
    session.execute(delete(Citation).where(Citation.turn_id.in_(turn_ids)))
    session.execute(delete(Message).where(Message.ticket_id.in_(ticket_ids)))
    session.execute(delete(Lesson).where(Lesson.ticket_id.in_(ticket_ids), Lesson.state != "accepted"))
    session.execute(update(Lesson).where(Lesson.ticket_id.in_(ticket_ids)).values(ticket_id=None))
    session.execute(
        update(Turn)
        .where(Turn.ticket_id.in_(ticket_ids))
        .values(messages=[], reply="", orders=[], products=[], draft_attempts=[])
    )
    _anonymize_cards(transaction, ticket_ids)
    _anonymize_actions(transaction, ticket_ids)
    session.execute(
        update(Ticket)
        .where(Ticket.id.in_(ticket_ids))
        .values(
            status="closed",
            customer_id=ANONYMOUS_CUSTOMER_ID,
            recent_order_numbers=[],
            recent_product_ids=[],
            resume_point=None,
            awaits_clarification=False,
            due_at=None,
            waiting_since=None,
        )
    )


def _anonymize_cards(transaction: Transaction, ticket_ids: Sequence[int]) -> None:
    transaction.session.execute(
        update(Card)
        .where(Card.ticket_id.in_(ticket_ids))
        .values(
            customer_text="",
            formatted_customer_text=None,
            previous_messages=[],
            orders=[],
            unverified_orders=[],
            note=None,
            draft=None,
            draft_problems=[],
        )
    )


def _anonymize_actions(transaction: Transaction, ticket_ids: Sequence[int]) -> None:
    """Clear the actions of `ticket_ids`. A completed one retains what keeps it from being paid twice."""
    for action in transaction.session.scalars(select(Action).where(Action.ticket_id.in_(ticket_ids))):
        action.new_address, action.request_messages, action.exchange_options = None, [], []
        order = action.order_snapshot
        if action.state == "done":
            refunded = get_known_refunded_amount(order)
            action.order_snapshot = Order(
                number=order.number, status=order.status, currency=order.currency, refunded=refunded
            )
            continue
        action.order_number, action.order_key, action.order_snapshot = "", OrderKey(number=""), Order(number="")
        action.lines = []
        for event in ("customer_dropped", "operator_withdrew"):
            if is_transition_allowed(action.state, event):
                action.state = get_next_action_state(action.state, event)
