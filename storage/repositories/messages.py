"""The message history of a ticket."""

from typing import NamedTuple

from sqlalchemy import bindparam, null, select, update

from storage.db.database import Transaction
from storage.db.prepared import PreparedStatement, build_insert
from storage.schema import Author, Message, Ticket

MAX_RECENT_MESSAGES = 200


class TicketMessage(NamedTuple):
    created_at: float
    author: Author
    text: str
    kind: str
    telegram_id: int | None
    pending_content: str | None
    content: str | None = None
    id: int = 0  # assigned by the database


_IS_IN_TICKET = Message.ticket_id == bindparam("target_ticket_id")  # an UPDATE reserves the names of its columns
_IS_PENDING = Message.pending_content.is_not(None)
_TICKET_MESSAGES = select(*(getattr(Message, name) for name in TicketMessage._fields)).where(_IS_IN_TICKET)
_SELECT_RECENT = PreparedStatement(_TICKET_MESSAGES.order_by(Message.id.desc()).limit(MAX_RECENT_MESSAGES))
_SELECT_PENDING = PreparedStatement(_TICKET_MESSAGES.where(_IS_PENDING).order_by(Message.id))
_INSERT = PreparedStatement(build_insert(Message, "ticket_id", *TicketMessage._fields[:-1]))
_CLEAR_PENDING = PreparedStatement(update(Message).where(_IS_IN_TICKET, _IS_PENDING).values(pending_content=null()))


def add_message(transaction: Transaction, ticket: Ticket, message: TicketMessage) -> None:
    _INSERT.execute(transaction, ticket_id=ticket.id, **message._asdict())


def list_recent_messages(transaction: Transaction, ticket: Ticket) -> list[TicketMessage]:
    """Return the last MAX_RECENT_MESSAGES messages of `ticket`, oldest first."""
    rows = _SELECT_RECENT.execute(transaction, target_ticket_id=ticket.id)
    return list(map(TicketMessage._make, reversed(rows)))


def list_pending_messages(transaction: Transaction, ticket: Ticket) -> list[TicketMessage]:
    """Return the messages of `ticket` that were neither answered nor relayed, oldest first."""
    return list(map(TicketMessage._make, _SELECT_PENDING.execute(transaction, target_ticket_id=ticket.id)))


def find_message(
    transaction: Transaction, customer_id: int, author: Author, telegram_id: int
) -> tuple[TicketMessage, Ticket] | None:
    """Return the latest record of the message `telegram_id`, in any ticket of `customer_id`, and its ticket."""
    query = (
        select(Ticket, *(getattr(Message, name) for name in TicketMessage._fields))
        .join(Message, Message.ticket_id == Ticket.id)
        .where(Ticket.customer_id == customer_id, Message.author == author, Message.telegram_id == telegram_id)
    )
    row = transaction.session.execute(query.order_by(Message.id.desc()).limit(1)).first()
    return (TicketMessage._make(row[1:]), row[0]) if row else None


def clear_pending(transaction: Transaction, ticket: Ticket) -> None:
    """Mark every pending message of `ticket` as answered or relayed."""
    _CLEAR_PENDING.execute(transaction, target_ticket_id=ticket.id)


def update_message(transaction: Transaction, message: TicketMessage) -> None:
    transaction.session.execute(update(Message).where(Message.id == message.id).values(message._asdict()))


def list_messages_before(transaction: Transaction, ticket_id: int, timestamp: float, limit: int) -> list[TicketMessage]:
    """Return the last `limit` messages of `ticket_id` before `timestamp`, oldest first, excluding notes."""
    query = _TICKET_MESSAGES.where(Message.created_at < timestamp, Message.author != "note")
    query = query.order_by(Message.id.desc()).limit(limit)
    rows = transaction.session.execute(query, {"target_ticket_id": ticket_id}).all()
    return list(map(TicketMessage._make, reversed(rows)))
