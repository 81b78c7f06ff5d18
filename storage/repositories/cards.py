"""Cards."""

from sqlalchemy import bindparam, func, select
from sqlalchemy.orm import joinedload

from storage.db.database import Transaction
from storage.schema import Card, Ticket

_SELECT_TICKET_CARDS = (
    select(Card).options(joinedload(Card.actions)).where(Card.ticket_id == bindparam("ticket_id")).order_by(Card.id)
)


def add_card(transaction: Transaction, card: Card) -> None:
    """Add `card` to the transaction. It has no id until `flush_cards` or the next query."""
    transaction.session.add(card)


def flush_cards(transaction: Transaction) -> None:
    """Write added and changed cards, which assigns the ids of new ones."""
    transaction.flush_session()


def list_ticket_cards(transaction: Transaction, ticket: Ticket) -> list[Card]:
    """Return the cards of `ticket`, oldest first."""
    return list(transaction.session.scalars(_SELECT_TICKET_CARDS, {"ticket_id": ticket.id}).unique())


def get_card(transaction: Transaction, card_id: int) -> Card:
    return transaction.session.get_one(Card, card_id)


def count_confirmed_requests(transaction: Transaction, since: float) -> int:
    """Return the number of approval cards from the timestamp `since` that a customer, and not an operator, started."""
    query = select(func.count()).where(Card.reason == "approval", Card.customer_text != "", Card.created_at >= since)
    return transaction.session.scalar(query) or 0
