"""Notifies a subscriber of a changed order, and makes that order the subject of their next message."""

from bot.core.messaging import send_to_customer
from bot.core.outgoing import TextMessage
from bot.core.unit_of_work import UnitOfWork
from bot.services.subscriptions import record_known_status
from bot.telegram.formatting import FormattedText
from bot.telegram.keyboards import build_keyboard
from bot.views.order_status import render_order_status
from bot.views.subscription import render_unsubscribe_button
from graph.domain.access import MAX_ORDER_NUMBERS
from graph.domain.durations import DAY, HOUR
from graph.domain.order import Order
from graph.domain.subscription import (
    get_milestones,
    is_night,
    is_status_from_completed_action,
    is_status_from_running_action,
)
from storage.repositories import actions, messages
from storage.repositories.messages import TicketMessage
from storage.schema import Subscription

NOTIFICATION_CONTEXT_TIMEOUT = 2 * DAY  # a later message is not taken as a response to the notification
DIALOGUE_CONTEXT_TIMEOUT = HOUR  # until then, the orders of the customer's last exchange remain under discussion


def notify_subscriber(unit_of_work: UnitOfWork, subscription: Subscription, order: Order) -> None:
    """Send the status of `order`, which the customer has just been proven to own, if it is news to them."""
    order_actions = actions.list_order_records(unit_of_work.transaction, order)
    if is_status_from_running_action(order, order_actions):
        return  # a later poll finds the action completed, or reports the status if the action was withdrawn
    has_new_milestone = not get_milestones(order) <= subscription.known_milestones
    if has_new_milestone and not is_status_from_completed_action(order, order_actions):
        _send_notification(unit_of_work, order)
    record_known_status(unit_of_work, subscription, order)


def record_notified_orders(unit_of_work: UnitOfWork, order_numbers: list[str]) -> None:
    """Record that the customer's next message is likely to be about `order_numbers`."""
    new_entries = dict.fromkeys(order_numbers, unit_of_work.now)
    unit_of_work.conversation.customer.notified_orders = _get_recent_notified_orders(unit_of_work) | new_entries


def adopt_notified_orders(unit_of_work: UnitOfWork) -> None:
    """Put the orders of the notifications since the customer's last message under discussion in the open ticket."""
    customer, ticket, now = unit_of_work.conversation.customer, unit_of_work.conversation.ticket, unit_of_work.now
    if numbers := list(_get_recent_notified_orders(unit_of_work)):
        is_dialogue_recent = now - ticket.active_at < DIALOGUE_CONTEXT_TIMEOUT
        numbers += ticket.recent_order_numbers if is_dialogue_recent else []
        ticket.recent_order_numbers = list(dict.fromkeys(numbers))[:MAX_ORDER_NUMBERS]
    customer.notified_orders = {}


def _get_recent_notified_orders(unit_of_work: UnitOfWork) -> dict[str, float]:
    entries = unit_of_work.conversation.customer.notified_orders.items()
    return {number: sent_at for number, sent_at in entries if unit_of_work.now - sent_at < NOTIFICATION_CONTEXT_TIMEOUT}


def _send_notification(unit_of_work: UnitOfWork, order: Order) -> None:
    conversation, now = unit_of_work.conversation, unit_of_work.now
    status = render_order_status(unit_of_work, order)
    text = unit_of_work.customer_translator("customer.subscription.notification", status=status)
    message = TextMessage(
        body=FormattedText(text=text),
        markup=build_keyboard([render_unsubscribe_button(unit_of_work, order.number)]) if order.is_open else None,
        is_silent=is_night(unit_of_work.dependencies.to_local_time(now)),
    )
    send_to_customer(unit_of_work, message)
    record_notified_orders(unit_of_work, [order.number])
    if ticket := conversation.current_ticket:  # `record_message` would also postpone the ticket's closing
        messages.add_message(unit_of_work.transaction, ticket, TicketMessage(now, "bot", text, "text", None, None))
