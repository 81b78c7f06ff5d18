"""Customers and their tickets."""

from collections.abc import Iterable

from sqlalchemy import bindparam, null, select, update

from graph.domain.ticket import HANDED_OFF_STATUSES
from storage.db.database import Transaction
from storage.db.prepared import PreparedStatement
from storage.db.row_mapper import RowMapper
from storage.schema import Customer, Ticket

MAX_RECENT_TICKETS = 5

_CUSTOMER_MAPPER = RowMapper(Customer)
_TICKET_MAPPER = RowMapper(Ticket)
_SELECT_CUSTOMER_WITH_OPEN_TICKET = PreparedStatement(
    select(*_CUSTOMER_MAPPER.columns, *_TICKET_MAPPER.columns)
    .outerjoin(Ticket, (Ticket.customer_id == Customer.id) & Ticket.closed_at.is_(None))
    .where(Customer.id == bindparam("customer_id"))
)
_SELECT_RECENT_TICKETS = PreparedStatement(
    select(*_TICKET_MAPPER.columns)
    .where(Ticket.customer_id == bindparam("customer_id"))
    .order_by(Ticket.id.desc())
    .limit(MAX_RECENT_TICKETS)
)
_SELECT_DUE_FOR_LEARNING = PreparedStatement(
    select(*_TICKET_MAPPER.columns)
    .where(Ticket.learning_due_at <= bindparam("now"))
    .order_by(Ticket.learning_due_at)
    .limit(bindparam("limit"))
)
_DUE_TICKET_IDS = (
    select(Ticket.id)
    .where(Ticket.due_at <= bindparam("now"))
    .limit(bindparam("limit"))
    .with_for_update(skip_locked=True)
)
_CLEAR_DUE_TIMERS = PreparedStatement(
    update(Ticket).where(Ticket.id.in_(_DUE_TICKET_IDS)).values(due_at=null()).returning(Ticket.customer_id)
)


class CustomerAggregate:
    """The customer `customer_id`, inserted if new, and their open ticket, if any.

    The ORM session does not track either record: changes are written only by `save_changes`.
    """

    def __init__(self, transaction: Transaction, customer_id: int) -> None:
        self._transaction = transaction
        self.ticket: Ticket | None = None
        if rows := _SELECT_CUSTOMER_WITH_OPEN_TICKET.execute(transaction, customer_id=customer_id):
            ticket_offset = len(_CUSTOMER_MAPPER.columns)
            customer_row, ticket_row = rows[0][:ticket_offset], rows[0][ticket_offset:]
            self.customer = _CUSTOMER_MAPPER.load_record(transaction, customer_row)
            has_open_ticket = ticket_row[0] is not None  # the id, which the outer join leaves NULL
            self.ticket = _TICKET_MAPPER.load_record(transaction, ticket_row) if has_open_ticket else None
        else:
            self.customer = Customer(id=customer_id)
            _CUSTOMER_MAPPER.insert_record(transaction, self.customer)
        self._original_customer_values = _CUSTOMER_MAPPER.get_values(self.customer)
        self._original_ticket_values = _TICKET_MAPPER.get_values(self.ticket) if self.ticket else {}

    def open_ticket(self, now: float) -> Ticket:
        """Insert a ticket opened at `now` and make it `self.ticket`."""
        self.ticket = Ticket(customer_id=self.customer.id, opened_at=now, active_at=now)
        _TICKET_MAPPER.insert_record(self._transaction, self.ticket)
        self._original_ticket_values = _TICKET_MAPPER.get_values(self.ticket)
        return self.ticket

    def save_changes(self) -> None:
        _CUSTOMER_MAPPER.update_record(self._transaction, self.customer, self._original_customer_values)
        if self.ticket:
            _TICKET_MAPPER.update_record(self._transaction, self.ticket, self._original_ticket_values)


def find_customer(transaction: Transaction, customer_id: int) -> Customer | None:
    return transaction.session.get(Customer, customer_id)


def get_customer(transaction: Transaction, customer_id: int) -> Customer:
    return transaction.session.get_one(Customer, customer_id)


def find_ticket(transaction: Transaction, ticket_id: int, *, for_update: bool = False) -> Ticket | None:
    return transaction.session.get(Ticket, ticket_id, with_for_update=for_update or None)


def get_ticket(transaction: Transaction, ticket_id: int) -> Ticket:
    return transaction.session.get_one(Ticket, ticket_id)


def list_recent_tickets(transaction: Transaction, customer_id: int) -> list[Ticket]:
    """Return the last MAX_RECENT_TICKETS tickets of `customer_id`, newest first. Changes to them are not saved."""
    rows = _SELECT_RECENT_TICKETS.execute(transaction, customer_id=customer_id)
    return [_TICKET_MAPPER.load_record(transaction, row) for row in rows]


def list_tickets_due_for_learning(transaction: Transaction, now: float, limit: int) -> list[Ticket]:
    """Return up to `limit` tickets whose lessons are due at `now`, oldest first. Changes to them are not saved."""
    rows = _SELECT_DUE_FOR_LEARNING.execute(transaction, now=now, limit=limit)
    return [_TICKET_MAPPER.load_record(transaction, row) for row in rows]


def filter_without_open_ticket(transaction: Transaction, customer_ids: Iterable[int]) -> set[int]:
    """Return those of `customer_ids` that have no open ticket."""
    ids_with_open_ticket = transaction.session.scalars(select(Ticket.customer_id).where(Ticket.closed_at.is_(None)))
    return set(customer_ids).difference(ids_with_open_ticket)


def list_handed_off_tickets(transaction: Transaction) -> list[tuple[Ticket, Customer]]:
    """Return the tickets that wait for an operator and then those that wait for the customer, longest wait first."""
    query = (
        select(Ticket, Customer)
        .join(Customer, Customer.id == Ticket.customer_id)
        .where(Ticket.closed_at.is_(None), Ticket.status.in_(HANDED_OFF_STATUSES))
    )
    rows = [(ticket, customer) for ticket, customer in transaction.session.execute(query)]
    return sorted(rows, key=lambda row: (row[0].waiting_since is None, row[0].waiting_since or row[0].active_at))


def claim_due_customers(transaction: Transaction, now: float, limit: int) -> list[int]:
    """Clear up to `limit` ticket timers that are due at `now`, so that each fires once. Return the customer ids."""
    return [customer_id for (customer_id,) in _CLEAR_DUE_TIMERS.execute(transaction, now=now, limit=limit)]
