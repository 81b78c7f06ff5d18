"""Actions on orders."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime

from sqlalchemy import bindparam, func, select

from graph.domain.action import ActionRecord, ActionState, derive_refund_key
from graph.domain.order import Order
from graph.domain.refunds import get_known_refunded_amount
from storage.db.database import Transaction
from storage.db.prepared import PreparedStatement
from storage.schema import Action, Customer, Ticket

# Most orders have no action, and this statement finds that out without the session's overhead.
_SELECT_ANY_ACTION = PreparedStatement(select(Action.id).where(Action.order_number == bindparam("number")).limit(1))
_SELECT_OFFERS = (
    select(Action).where(Action.ticket_id == bindparam("ticket_id"), Action.state == "offered").order_by(Action.id)
)
_SELECT_CONFIRMED_ACTIONS = (
    select(Action)
    .where(Action.order_number == bindparam("number"), Action.card_id.is_not(None))
    .order_by(Action.decided_at.nulls_last(), Action.id)
)


def add_action(transaction: Transaction, action: Action) -> None:
    """Insert `action`, which assigns its id."""
    transaction.session.add(action)
    transaction.flush_session()


def list_offers(transaction: Transaction, ticket: Ticket) -> list[Action]:
    """Return the actions of `ticket` that wait for the customer's confirmation."""
    return list(transaction.session.scalars(_SELECT_OFFERS, {"ticket_id": ticket.id}))


def list_order_actions(transaction: Transaction, order: Order) -> list[Action]:
    """Return the actions of any customer on `order`, and on no other order with its number, oldest first."""
    ordered_actions = transaction.session.scalars(_SELECT_CONFIRMED_ACTIONS, {"number": order.number})
    return [action for action in ordered_actions if action.order_key.matches_order(order)]


def list_order_records(
    transaction: Transaction, order: Order, excluded_action: Action | None = None
) -> list[ActionRecord]:
    """Return what the actions on `order`, other than `excluded_action`, did to it."""
    if not _SELECT_ANY_ACTION.execute(transaction, number=order.number):
        return []
    return [
        build_action_record(action)
        for action in list_order_actions(transaction, order)
        if action is not excluded_action
    ]


def has_unsettled_payment(transaction: Transaction, order_number: str) -> bool:
    """Return True if a call to the shop about `order_number` is in progress or has an unknown outcome."""
    query = select(Action.id).where(Action.order_number == order_number, Action.state.in_(("paying", "unknown")))
    return transaction.session.scalar(query.limit(1)) is not None


def list_actions_in_states(
    transaction: Transaction, states: Collection[ActionState]
) -> Sequence[tuple[Action, Customer]]:
    """Return the actions of open tickets that are in one of `states`, oldest first, each with its customer."""
    query = (
        select(Action, Customer)
        .join(Ticket, Ticket.id == Action.ticket_id)
        .join(Customer, Customer.id == Ticket.customer_id)
        .where(Ticket.closed_at.is_(None), Action.state.in_(states))
        .order_by(Action.id)
    )
    return [(action, customer) for action, customer in transaction.session.execute(query)]


def count_customer_refunds(transaction: Transaction, customer_id: int) -> int:
    """Return the number of completed refunds across all tickets of `customer_id`."""
    query = (
        select(func.count(Action.id))
        .join(Ticket, Ticket.id == Action.ticket_id)
        .where(Ticket.customer_id == customer_id, Action.kind == "refund", Action.state == "done")
    )
    return transaction.session.scalar(query) or 0


def list_cancelled_order_numbers(transaction: Transaction, customer_id: int) -> list[str]:
    """Return the order numbers of the completed cancellations across all tickets of `customer_id`."""
    query = (
        select(Action.order_number)
        .join(Ticket, Ticket.id == Action.ticket_id)
        .where(Ticket.customer_id == customer_id, Action.kind == "cancel", Action.state == "done")
    )
    return list(transaction.session.scalars(query))


def build_action_record(action: Action) -> ActionRecord:
    order = action.order_snapshot
    key = action.idempotency_key
    return ActionRecord(
        kind=action.kind,
        state=action.state,
        idempotency_key=key if action.amount is None else derive_refund_key(key, action.amount),
        lines=tuple(action.lines),
        amount=action.amount,
        new_address=action.new_address,
        decided_at=datetime.fromtimestamp(action.decided_at, UTC) if action.decided_at else None,
        refunded_before=get_known_refunded_amount(order),
        status_before=order.status,
        address_before=order.address,
    )
