"""Read-only aggregate queries over a period, for `/stats`, `/mode` and `/export`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Row, case, func, select
from sqlalchemy.orm import InstrumentedAttribute

from graph.domain.intent import Intent
from graph.domain.product import ProductMention
from graph.state import Reason
from storage.db.database import Transaction
from storage.schema import Action, Card, Customer, Message, Spend, Ticket, Turn

TicketOutcome = Literal["confirmed", "silent", "escalated"]
# The key is the intent, and True if an operator sent the draft unchanged or False if they wrote another reply.
DraftCounts = Counter[tuple[Intent, bool]]

TICKET_OUTCOMES: tuple[TicketOutcome, ...] = ("confirmed", "silent", "escalated")
UNANSWERED_REASONS: tuple[Reason, ...] = ("no_evidence", "no_model", "unverified")
MAX_QUESTION_COUNT = 500
MAX_QUESTION_LENGTH = 500

# A ticket counts as resolved by the bot only if the customer confirmed it and it was never handed off.
_OUTCOME = case(
    (Ticket.handed_off_at.is_not(None), "escalated"), (Ticket.is_confirmed, "confirmed"), else_="silent"
).label("outcome")
# A greeting or thanks opens a ticket like any other message, but asks nothing that the bot could be said to answer.
_IS_REQUEST = Ticket.intent.is_distinct_from("smalltalk") | Ticket.handed_off_at.is_not(None)
_OPERATOR_LATENCY = Ticket.answered_at - Ticket.handed_off_at


class Period(NamedTuple):
    """A range between two local midnights. `end` is exclusive."""

    start: datetime
    end: datetime


@dataclass(frozen=True)
class PeriodStatistics:
    ticket_counts: Counter[tuple[Intent, TicketOutcome]]
    bot_latencies: Sequence[float]  # in seconds, sorted
    operator_latencies: Sequence[float]  # in seconds, sorted
    never_answered_count: int  # tickets that were handed off and got no operator response
    rating_counts: dict[int, int]
    refunds: list[tuple[Decimal | None, str | None]]  # amount and currency
    declined_refund_count: int
    model_spend: list[tuple[str, int, float]]  # model name, call count and cost in US dollars
    unanswered_questions: list[tuple[str, int]]  # text and count; the most frequent first, then the newest
    product_counts: Counter[ProductMention]  # of tickets; a key has only a name and an outcome


def get_period_statistics(transaction: Transaction, period: Period) -> PeriodStatistics:
    connection = transaction.connection
    is_opened_in_period = _is_in_period(Ticket.opened_at, period) & _IS_REQUEST

    ticket_counts, rating_counts = Counter[tuple[Intent, TicketOutcome]](), Counter[int]()
    tickets = select(Ticket.intent, _OUTCOME, Ticket.rating).where(is_opened_in_period).subquery()
    for intent, outcome, rating, count in connection.execute(select(tickets, func.count()).group_by(*tickets.c)):
        ticket_counts[intent or "other", outcome] += count
        if rating:
            rating_counts[rating] += count

    bot_latencies = connection.scalars(
        select(Turn.latency_seconds).where(
            _is_in_period(Turn.created_at, period), Turn.stage.in_(("reply", "ask_client")), Turn.recall_id.is_(None)
        )
    ).all()
    operator_latencies: Sequence[float | None] = connection.scalars(
        select(_OPERATOR_LATENCY).where(is_opened_in_period, Ticket.handed_off_at.is_not(None))
    ).all()

    is_decided_refund = (Action.kind == "refund") & _is_in_period(Action.decided_at, period)
    refunds = connection.execute(
        select(Action.amount, Action.order_snapshot).where(is_decided_refund, Action.state == "done")
    )
    declined_count = connection.scalar(select(func.count()).where(is_decided_refund, Action.state == "declined"))
    return PeriodStatistics(
        ticket_counts=ticket_counts,
        bot_latencies=sorted(bot_latencies),
        operator_latencies=sorted(latency for latency in operator_latencies if latency is not None),
        never_answered_count=operator_latencies.count(None),
        rating_counts=rating_counts,
        refunds=[(amount, order.currency) for amount, order in refunds],
        declined_refund_count=declined_count or 0,
        model_spend=_sum_model_spend(transaction, period.start.date(), period.end.date()),
        unanswered_questions=_count_unanswered_questions(transaction, period),
        product_counts=_count_products(transaction, period),
    )


def count_reviewed_drafts(transaction: Transaction, since: float) -> DraftCounts:
    """Count the drafts that operators sent or replaced, on cards created from the timestamp `since`."""
    query = (
        select(Card.intent, Card.draft_state, func.count())
        .where(Card.created_at >= since, Card.draft_state.in_(("sent", "replaced")))
        .group_by(Card.intent, Card.draft_state)
    )
    return Counter({(intent, state == "sent"): count for intent, state, count in transaction.session.execute(query)})


def iterate_export_rows(transaction: Transaction, period: Period) -> Iterator[Row[*tuple[Any, ...]]]:
    """Yield one row for each ticket opened in `period`, oldest first."""
    first_message = (
        select(Message.text)
        .where(Message.ticket_id == Ticket.id, Message.author == "customer", Message.text != "")
        .order_by(Message.id)
        .limit(1)
    )
    first_hand_off_reason = select(Card.reason).where(Card.ticket_id == Ticket.id).order_by(Card.id).limit(1)
    total_cost = select(func.sum(Turn.cost_usd)).where(Turn.ticket_id == Ticket.id)
    query = select(
        Ticket.id,
        Ticket.opened_at,
        Ticket.closed_at,
        Ticket.customer_id,
        Customer.name.label("customer_name"),
        Ticket.intent,
        _OUTCOME,
        first_hand_off_reason.scalar_subquery().label("reason"),
        Ticket.recent_order_numbers,
        Ticket.assignee,
        _OPERATOR_LATENCY.label("operator_latency_seconds"),
        Ticket.rating,
        total_cost.scalar_subquery().label("cost_usd"),
        first_message.scalar_subquery().label("first_message"),
    ).outerjoin(Customer, Customer.id == Ticket.customer_id)
    query = query.where(_is_in_period(Ticket.opened_at, period), _IS_REQUEST)
    yield from transaction.connection.execute(query.order_by(Ticket.id))


def _is_in_period(timestamp_column: InstrumentedAttribute[Any], period: Period) -> ColumnElement[bool]:
    return (timestamp_column >= period.start.timestamp()) & (timestamp_column < period.end.timestamp())


def _sum_model_spend(transaction: Transaction, start_day: date, end_day: date) -> list[tuple[str, int, float]]:
    query = (
        select(Spend.model, func.sum(Spend.call_count), func.sum(Spend.cost_usd))
        .where(Spend.day >= start_day.isoformat(), Spend.day < end_day.isoformat())
        .group_by(Spend.model)
        .order_by(Spend.model)
    )
    return [(model, int(call_count), cost_usd) for model, call_count, cost_usd in transaction.session.execute(query)]


def _count_products(transaction: Transaction, period: Period) -> Counter[ProductMention]:
    query = select(Turn.ticket_id, Turn.products).where(_is_in_period(Turn.created_at, period), Turn.products != [])
    ticket_mentions = {
        (ticket_id, ProductMention(mention.name, mention.outcome)): None
        for ticket_id, mentions in transaction.connection.execute(query)
        for mention in mentions
    }
    return Counter(mention for _, mention in ticket_mentions)


def _count_unanswered_questions(transaction: Transaction, period: Period) -> list[tuple[str, int]]:
    query = (
        select(func.substr(Card.customer_text, 1, MAX_QUESTION_LENGTH), func.count())
        .where(
            _is_in_period(Card.created_at, period),
            Card.reason.in_(UNANSWERED_REASONS),
            Card.intent.in_(("question", "other")),
            Card.customer_text != "",
        )
        .group_by(Card.customer_text)
        .order_by(func.count().desc(), func.max(Card.id).desc())
        .limit(MAX_QUESTION_COUNT)
    )
    return [(question, count) for question, count in transaction.session.execute(query)]
