"""Proof of ownership that spans customers: the order that each opened link is for, and the holder of a phone."""

from sqlalchemy import select, update

from graph.domain.grant import OrderGrant
from graph.domain.order import Order
from graph.domain.shared_phones import is_shared_phone
from storage.db.database import Transaction
from storage.orders.signed_links import OrderLink
from storage.schema import Customer, OpenedLink


def record_opened_link(transaction: Transaction, link: OrderLink, now: float) -> OrderGrant:
    """Return the grant of `link`. Its first use creates the grant, and every later use by anyone gets the same one."""
    primary_key = {"order_number": link.number, "creation_date": str(link.creation_date or "")}
    grant = OrderGrant.from_link(link.number, link.creation_date, now)
    statement = transaction.build_upsert(OpenedLink).values(**primary_key, order_grant=grant)
    transaction.connection.execute(statement.on_conflict_do_nothing())
    return transaction.session.get_one(OpenedLink, primary_key).order_grant


def bind_opened_links(transaction: Transaction, order: Order) -> None:
    """Bind every opened link that is unbound and matches `order` to that order."""
    for link in transaction.session.scalars(select(OpenedLink).where(OpenedLink.order_number == order.number)):
        if link.order_grant.can_bind_to(order):
            link.order_grant = OrderGrant.from_order(order)


def list_shared_phones(transaction: Transaction) -> list[str]:
    """Return the customers' phones that lookups have found to be shared by unrelated buyers."""
    query = select(Customer.phone, Customer.phone_buyers).where(Customer.phone.is_not(None))
    return [phone for phone, buyers in transaction.connection.execute(query) if phone and is_shared_phone(buyers)]


def revoke_phone(transaction: Transaction, phone: str, new_holder_id: int) -> None:
    """Remove `phone` from every customer but `new_holder_id`."""
    statement = update(Customer).where(Customer.phone == phone, Customer.id != new_holder_id)
    transaction.connection.execute(statement.values(phone=None, phone_buyers=frozenset()))
