"""Customers' subscriptions to orders. Changes to a returned record are not saved."""

from collections.abc import Collection

from sqlalchemy import bindparam, delete, select, update

from storage.db.database import Transaction
from storage.db.prepared import PreparedStatement
from storage.db.row_mapper import RowMapper
from storage.schema import Subscription

BATCH_SIZE = 100

_MAPPER = RowMapper(Subscription)
_SELECT_BY_CUSTOMER = PreparedStatement(
    select(*_MAPPER.columns).where(Subscription.customer_id == bindparam("customer_id")).order_by(Subscription.id)
)
_SELECT_DUE = PreparedStatement(
    select(*_MAPPER.columns)
    .where(Subscription.polled_at < bindparam("polled_before"))
    .order_by(Subscription.polled_at)
    .limit(BATCH_SIZE)
)


def add_subscription(transaction: Transaction, subscription: Subscription) -> None:
    _MAPPER.insert_record(transaction, subscription)


def list_subscriptions(transaction: Transaction, customer_id: int) -> list[Subscription]:
    rows = _SELECT_BY_CUSTOMER.execute(transaction, customer_id=customer_id)
    return [_MAPPER.load_record(transaction, row) for row in rows]


def list_due_subscriptions(transaction: Transaction, polled_before: float) -> list[Subscription]:
    """Return one batch of the subscriptions that were last polled before `polled_before`, most overdue first."""
    rows = _SELECT_DUE.execute(transaction, polled_before=polled_before)
    return [_MAPPER.load_record(transaction, row) for row in rows]


def mark_polled(transaction: Transaction, subscription_ids: Collection[int], now: float) -> None:
    statement = update(Subscription).where(Subscription.id.in_(subscription_ids))
    transaction.connection.execute(statement.values(polled_at=now))


def set_known_milestones(transaction: Transaction, subscription_id: int, milestones: frozenset[str]) -> None:
    statement = update(Subscription).where(Subscription.id == subscription_id)
    transaction.connection.execute(statement.values(known_milestones=milestones))


def delete_subscription(transaction: Transaction, subscription_id: int) -> None:
    transaction.connection.execute(delete(Subscription).where(Subscription.id == subscription_id))


def delete_customer_subscriptions(transaction: Transaction, customer_ids: Collection[int]) -> None:
    transaction.connection.execute(delete(Subscription).where(Subscription.customer_id.in_(customer_ids)))


def delete_expired_subscriptions(transaction: Transaction, created_before: float) -> None:
    transaction.connection.execute(delete(Subscription).where(Subscription.created_at < created_before))
