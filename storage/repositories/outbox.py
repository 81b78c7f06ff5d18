"""The queue of messages to send. Each query that a send needs is one index lookup, whatever the backlog."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from sqlalchemy import Select, bindparam, delete, func, select, update

from storage.db.database import Transaction
from storage.db.prepared import PreparedStatement, build_insert
from storage.schema import OutboxRow

DESK_CHAT_ALIAS = 0  # resolved at delivery time, because the desk's chat id can change while a row is queued
MAX_MERGED_ENTRIES = 50


class Priority(IntEnum):
    """The scheduling class of an entry in the desk, most urgent first. The values are stored."""

    CARD = 0  # a new card, or its edit after an operator's decision
    TEXT = 1
    ATTACHMENT = 2
    HOUSEKEEPING = 3


class OutboxEntry(NamedTuple):
    chat_id: int
    customer_id: int | None
    created_at: float
    payload: str
    batch_key: str | None = None
    # Outside the desk these two keep their defaults, so that the queue is first in, first out.
    priority: int = Priority.TEXT
    round_number: int = 0
    id: int = 0  # assigned by the database


class Slot(NamedTuple):
    """The fields of an entry that scheduling depends on."""

    id: int
    customer_id: int | None
    priority: int
    round_number: int


class _CustomerQuery:
    """`query`, restricted to one `customer_id`. NULL needs its own statement, because `= NULL` matches no row."""

    def __init__(self, query: Select[Any]) -> None:
        self._with_customer = PreparedStatement(query.where(OutboxRow.customer_id == bindparam("customer_id")))
        self._without_customer = PreparedStatement(query.where(OutboxRow.customer_id.is_(None)))

    def execute(self, transaction: Transaction, customer_id: int | None, **parameters: Any) -> list[Any]:
        statement = self._without_customer if customer_id is None else self._with_customer
        return statement.execute(transaction, customer_id=customer_id, **parameters)


_IS_IN_CHAT = OutboxRow.chat_id == bindparam("chat_id")
_HAS_PRIORITY = OutboxRow.priority == bindparam("priority")
_SENDING_ORDER = (OutboxRow.priority, OutboxRow.round_number, OutboxRow.id)
_ENTRIES = select(*(getattr(OutboxRow, name) for name in OutboxEntry._fields))
_SLOTS = select(*(getattr(OutboxRow, name) for name in Slot._fields)).where(_IS_IN_CHAT, _HAS_PRIORITY).limit(1)

_SELECT_HEAD = PreparedStatement(_SLOTS.order_by(*_SENDING_ORDER))
_SELECT_OLDEST = _CustomerQuery(_SLOTS.order_by(OutboxRow.id))
_SELECT_NEWEST = _CustomerQuery(_SLOTS.order_by(OutboxRow.id.desc()))
_SELECT_BY_ID = PreparedStatement(_ENTRIES.where(OutboxRow.id == bindparam("id")))
_SELECT_NEXT = PreparedStatement(_ENTRIES.where(_IS_IN_CHAT).order_by(*_SENDING_ORDER).limit(1))
_SELECT_FOLLOWING = _CustomerQuery(
    _ENTRIES.where(_IS_IN_CHAT, _HAS_PRIORITY, OutboxRow.id > bindparam("id"))
    .order_by(OutboxRow.id)
    .limit(MAX_MERGED_ENTRIES)
)
_SELECT_BATCH = _CustomerQuery(_ENTRIES.where(_IS_IN_CHAT, OutboxRow.batch_key == bindparam("batch_key")))
_INSERT = PreparedStatement(build_insert(OutboxRow, *OutboxEntry._fields[:-1]))
_SELECT_DESK_MESSAGES = PreparedStatement(
    _ENTRIES.where(
        OutboxRow.customer_id == bindparam("customer_id"),
        OutboxRow.chat_id == DESK_CHAT_ALIAS,
        OutboxRow.priority.between(int(Priority.TEXT), int(Priority.ATTACHMENT)),
    )
    .order_by(OutboxRow.id)
    .limit(bindparam("limit"))
)
_DELETE = PreparedStatement(delete(OutboxRow).where(OutboxRow.id == bindparam("id")))


class DeskQueue:
    """A read-only view of the desk's entries, for the scheduling policy."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction

    def find_head(self, priority: Priority) -> Slot | None:
        return _to_slot(_SELECT_HEAD.execute(self._transaction, chat_id=DESK_CHAT_ALIAS, priority=int(priority)))

    def find_oldest(self, customer_id: int | None, priority: Priority) -> Slot | None:
        return self._find_slot(_SELECT_OLDEST, customer_id, priority)

    def find_newest(self, customer_id: int | None, priority: Priority) -> Slot | None:
        return self._find_slot(_SELECT_NEWEST, customer_id, priority)

    def _find_slot(self, query: _CustomerQuery, customer_id: int | None, priority: Priority) -> Slot | None:
        return _to_slot(query.execute(self._transaction, customer_id, chat_id=DESK_CHAT_ALIAS, priority=int(priority)))


def _to_slot(rows: list[Any]) -> Slot | None:
    return Slot._make(rows[0]) if rows else None


def add_entry(transaction: Transaction, entry: OutboxEntry) -> None:
    """Append `entry` to its chat's queue and notify the sender."""
    _INSERT.execute(transaction, **entry._asdict() | {"priority": int(entry.priority)})
    transaction.notify_chat(entry.chat_id)


def find_entry(transaction: Transaction, entry_id: int) -> OutboxEntry | None:
    rows = _SELECT_BY_ID.execute(transaction, id=entry_id)
    return OutboxEntry._make(rows[0]) if rows else None


def find_next_entry(transaction: Transaction, chat_id: int) -> OutboxEntry | None:
    """Return the first entry of `chat_id` by priority, round and id."""
    rows = _SELECT_NEXT.execute(transaction, chat_id=chat_id)
    return OutboxEntry._make(rows[0]) if rows else None


def list_following_entries(transaction: Transaction, entry: OutboxEntry) -> list[OutboxEntry]:
    """Return up to MAX_MERGED_ENTRIES later entries with the chat, customer and priority of `entry`, oldest first."""
    rows = _SELECT_FOLLOWING.execute(
        transaction, entry.customer_id, chat_id=entry.chat_id, priority=entry.priority, id=entry.id
    )
    return list(map(OutboxEntry._make, rows))


def list_batch_entries(transaction: Transaction, entry: OutboxEntry) -> list[OutboxEntry]:
    """Return every entry with the chat, the customer and the batch key of `entry`, oldest first."""
    rows = _SELECT_BATCH.execute(transaction, entry.customer_id, chat_id=entry.chat_id, batch_key=entry.batch_key)
    return sorted(map(OutboxEntry._make, rows), key=lambda batch_entry: batch_entry.id)


def list_customer_entries(transaction: Transaction, customer_id: int) -> list[OutboxEntry]:
    """Return the entries that concern `customer_id`, in every chat."""
    rows = transaction.connection.execute(_ENTRIES.where(OutboxRow.customer_id == customer_id))
    return list(map(OutboxEntry._make, rows))


def reschedule_entry(transaction: Transaction, entry_id: int, priority: Priority, round_number: int) -> None:
    statement = update(OutboxRow).where(OutboxRow.id == entry_id)
    transaction.connection.execute(statement.values(priority=int(priority), round_number=round_number))


def list_desk_messages(transaction: Transaction, customer_id: int, limit: int) -> list[OutboxEntry]:
    """Return the oldest `limit` texts and attachments that wait for the desk topic of `customer_id`."""
    return list(
        map(OutboxEntry._make, _SELECT_DESK_MESSAGES.execute(transaction, customer_id=customer_id, limit=limit))
    )


def postpone_customer(transaction: Transaction, customer_id: int | None) -> None:
    """Move the desk entries of `customer_id` behind the first entry of every other customer."""
    transaction.connection.execute(
        update(OutboxRow)
        .where(OutboxRow.chat_id == DESK_CHAT_ALIAS, OutboxRow.customer_id == customer_id)
        .values(round_number=OutboxRow.round_number + 2)  # a first entry is in the current round or the next
    )


def delete_entries(transaction: Transaction, entries: Sequence[OutboxEntry]) -> None:
    for entry in entries:
        _DELETE.execute(transaction, id=entry.id)


def delete_batch(transaction: Transaction, chat_id: int, batch_key: str) -> None:
    transaction.session.execute(delete(OutboxRow).where(OutboxRow.chat_id == chat_id, OutboxRow.batch_key == batch_key))


def list_batch_keys(transaction: Transaction, chat_id: int, customer_id: int) -> list[str]:
    """Return the batch key of each entry in `chat_id` that concerns `customer_id` and has one."""
    query = select(OutboxRow.batch_key).where(OutboxRow.chat_id == chat_id, OutboxRow.customer_id == customer_id)
    return [batch_key for batch_key in transaction.session.scalars(query) if batch_key]


def list_pending_chats(transaction: Transaction) -> list[int]:
    """Return the ids of the chats with queued entries, ordered by their oldest entry."""
    query = select(OutboxRow.chat_id).group_by(OutboxRow.chat_id).order_by(func.min(OutboxRow.id))
    return list(transaction.session.scalars(query))
