"""Records a customer's proof of ownership: an operator's confirmation, a signed link or a shared phone."""

from bot.core.unit_of_work import UnitOfWork
from graph.domain.access import OrderAccess
from graph.domain.grant import OrderGrant
from graph.domain.order import Order
from storage.orders.signed_links import OrderLink
from storage.repositories import ownership
from storage.schema import Customer

MAX_GRANTS = 50  # per customer


def grant_order_access(customer: Customer, order: Order) -> None:
    """Give `customer` access to `order`, and to no other order with its number."""
    _add_grant(customer, OrderGrant.from_order(order))


def grant_link_access(unit_of_work: UnitOfWork, link: OrderLink) -> None:
    """Give the customer access to the order that `link` was first opened for."""
    grant = ownership.record_opened_link(unit_of_work.transaction, link, unit_of_work.now)
    _add_grant(unit_of_work.conversation.customer, grant)


def assign_phone(unit_of_work: UnitOfWork, phone: str) -> None:
    """Record that the customer has proven `phone`, and revoke it from the account that proved it before."""
    customer = unit_of_work.conversation.customer
    ownership.revoke_phone(unit_of_work.transaction, phone, customer.id)
    if customer.phone != phone:
        customer.phone, customer.phone_buyers = phone, frozenset()


def save_ownership_evidence(unit_of_work: UnitOfWork, order_access: OrderAccess) -> None:
    """Store the buyers that `order_access` found for the customer's phone, and bind grants to the orders it read."""
    customer = unit_of_work.conversation.customer
    if customer.phone == order_access.identity.phone:  # otherwise it was revoked during the turn
        customer.phone_buyers = order_access.identity.phone_buyers
    for order in order_access.owned_orders.values():
        if any(grant.can_bind_to(order) for grant in customer.order_grants):
            customer.order_grants = [
                OrderGrant.from_order(order) if grant.can_bind_to(order) else grant for grant in customer.order_grants
            ]
            ownership.bind_opened_links(unit_of_work.transaction, order)


def _add_grant(customer: Customer, grant: OrderGrant) -> None:
    """Make `grant` the customer's most recent one, and remove the failed lookup of its number."""
    other_grants = [other_grant for other_grant in customer.order_grants if other_grant != grant]
    customer.order_grants = [*other_grants, grant][-MAX_GRANTS:]
    customer.failed_lookups = {
        number: failed_at for number, failed_at in customer.failed_lookups.items() if number != grant.key.number
    }
