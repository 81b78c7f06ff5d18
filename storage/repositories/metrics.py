"""The queries behind `/metrics`."""

from dataclasses import dataclass

from sqlalchemy import func, select

from storage.db.database import Transaction
from storage.repositories.inbox import IS_WAITING
from storage.schema import InboxRow, OutboxRow, Spend, Ticket, Turn


@dataclass(frozen=True)
class MetricsSnapshot:
    queues: dict[str, tuple[int, float | None]]  # by queue name: the depth and the timestamp of the oldest item
    dead_letter_count: int
    recent_turns: list[tuple[str, bool, float]]  # stage, is_offline and latency in seconds
    model_spend: list[tuple[str, int, float]]  # model name, call count and cost in US dollars


def read_metrics(transaction: Transaction, since: float) -> MetricsSnapshot:
    """Return the current queues, the total spend, and the turns from the timestamp `since`."""
    session = transaction.session
    queue_queries = {
        "inbox": select(func.count(), func.min(InboxRow.created_at)).where(IS_WAITING),
        "outbox": select(func.count(), func.min(OutboxRow.created_at)),
        "operators": select(func.count(Ticket.waiting_since), func.min(Ticket.waiting_since)).where(
            Ticket.closed_at.is_(None)
        ),
    }
    turn_query = select(Turn.stage, Turn.is_offline, Turn.latency_seconds).where(
        Turn.created_at >= since, Turn.recall_id.is_(None)
    )
    spend_query = select(Spend.model, func.sum(Spend.call_count), func.sum(Spend.cost_usd)).group_by(Spend.model)
    return MetricsSnapshot(
        queues={
            name: (depth, oldest_at)
            for name, query in queue_queries.items()
            for depth, oldest_at in session.execute(query)
        },
        dead_letter_count=session.scalar(select(func.count()).where(InboxRow.state == "parked")) or 0,
        recent_turns=[(stage, is_offline, latency) for stage, is_offline, latency in session.execute(turn_query)],
        model_spend=[(model, int(count), cost_usd) for model, count, cost_usd in session.execute(spend_query)],
    )
