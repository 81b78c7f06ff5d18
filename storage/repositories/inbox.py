"""The queue of events to process. A partition holds the ordered events of one customer, or of the desk."""

import time
from typing import NamedTuple

from sqlalchemy import bindparam, delete, select, text, update

from storage.db.database import Transaction
from storage.db.prepared import PreparedStatement
from storage.schema import InboxRow

DESK_PARTITION_ID = 0
MAX_FAILURES = 3


class InboxEntry(NamedTuple):
    """A waiting inbox row."""

    id: int
    deduplication_key: str | None
    partition_id: int
    created_at: float
    payload: str
    is_preemptible: bool


# A literal, because a bind parameter would prevent the planner from using the partial index.
IS_WAITING = text("state = 'waiting'")
_MATCHES_ID = InboxRow.id == bindparam("id")
_WAITING_ENTRIES = select(*(getattr(InboxRow, name) for name in InboxEntry._fields)).where(IS_WAITING)
_SELECT_NEXT = PreparedStatement(
    _WAITING_ENTRIES.where(InboxRow.partition_id == bindparam("partition_id"))
    .order_by(InboxRow.is_preemptible, InboxRow.id)
    .limit(1)
)
_SELECT_FOR_UPDATE = PreparedStatement(_WAITING_ENTRIES.where(_MATCHES_ID).with_for_update())
_SELECT_ANY = PreparedStatement(select(InboxRow.id).where(IS_WAITING).limit(1))
_DELETE = PreparedStatement(delete(InboxRow).where(_MATCHES_ID, IS_WAITING).returning(InboxRow.id))
_MARK_DONE = PreparedStatement(
    update(InboxRow).where(_MATCHES_ID, IS_WAITING).values(state="done", payload="").returning(InboxRow.id)
)
_INSERT = PreparedStatement(
    text(
        "INSERT INTO inbox "
        "(deduplication_key, partition_id, created_at, payload, is_preemptible, state, failure_count) "
        "VALUES (:deduplication_key, :partition_id, :created_at, :payload, :is_preemptible, 'waiting', 0) "
        "ON CONFLICT DO NOTHING RETURNING id"
    )
)


def add_entry(transaction: Transaction, partition_id: int, payload: str, *, is_preemptible: bool = False) -> None:
    """Append `payload` to `partition_id`. The caller notifies the partition, unless it is already processing it."""
    _insert_row(transaction, None, partition_id, payload, is_preemptible=is_preemptible)


def add_unique_entry(transaction: Transaction, deduplication_key: str, partition_id: int, payload: str) -> None:
    """Append `payload` to `partition_id` and notify the partition, unless `deduplication_key` already exists."""
    if _insert_row(transaction, deduplication_key, partition_id, payload, is_preemptible=False):
        transaction.notify_partition(partition_id)


def find_next_entry(transaction: Transaction, partition_id: int) -> InboxEntry | None:
    """Return the oldest waiting entry of `partition_id`. Preemptible entries come after all others."""
    rows = _SELECT_NEXT.execute(transaction, partition_id=partition_id)
    return InboxEntry._make(rows[0]) if rows else None


def claim_entry(transaction: Transaction, entry_id: int) -> InboxEntry | None:
    """Lock the entry `entry_id` until `transaction` ends and return it. Return None if it is no longer waiting."""
    rows = _SELECT_FOR_UPDATE.execute(transaction, id=entry_id)
    return InboxEntry._make(rows[0]) if rows else None


def complete_entry(transaction: Transaction, entry: InboxEntry) -> bool:
    """Delete `entry`. Return False if it is no longer waiting.

    If it has a deduplication key, clear only its payload, so that a redelivery is still detected.
    """
    statement = _DELETE if entry.deduplication_key is None else _MARK_DONE
    return bool(statement.execute(transaction, id=entry.id))


def replace_payload(transaction: Transaction, entry: InboxEntry, payload: str) -> None:
    """Make a retry of `entry` handle `payload` instead, at the same position in its partition."""
    transaction.session.execute(update(InboxRow).where(InboxRow.id == entry.id).values(payload=payload))


def record_failure(transaction: Transaction, entry: InboxEntry) -> bool:
    """Increment the failure count of `entry`. Return True if it reached MAX_FAILURES and was dead-lettered."""
    update_entry = update(InboxRow).where(InboxRow.id == entry.id)
    failure_count = transaction.session.scalar(
        update_entry.values(failure_count=InboxRow.failure_count + 1).returning(InboxRow.failure_count)
    )
    is_dead_lettered = (failure_count or 0) >= MAX_FAILURES
    if is_dead_lettered:
        transaction.session.execute(update_entry.values(state="parked"))
    return is_dead_lettered


def list_pending_partitions(transaction: Transaction) -> list[int]:
    """Return the ids of the partitions with waiting entries, ordered by their oldest entry."""
    query = select(InboxRow.partition_id).where(IS_WAITING).group_by(InboxRow.partition_id).order_by(text("min(id)"))
    return list(transaction.session.scalars(query))


def has_waiting_entry(transaction: Transaction) -> bool:
    return bool(_SELECT_ANY.execute(transaction))


def _insert_row(
    transaction: Transaction, deduplication_key: str | None, partition_id: int, payload: str, *, is_preemptible: bool
) -> bool:
    inserted_rows = _INSERT.execute(
        transaction,
        deduplication_key=deduplication_key,
        partition_id=partition_id,
        created_at=time.time(),
        payload=payload,
        is_preemptible=is_preemptible,
    )
    return bool(inserted_rows)
