"""The buttons under an answer, a choice of orders and a closing message. Each handler returns its toast, if any."""

from bot.core.events import CallbackReceived, MessageContent
from bot.core.messaging import send_desk_text, send_to_customer
from bot.core.outgoing import KeyboardRemoval
from bot.core.unit_of_work import UnitOfWork
from bot.handlers.customer.messages import receive_customer_message
from bot.telegram.callbacks import FeedbackCallback, OrderChoiceCallback
from bot.telegram.formatting import FormattedText
from bot.views.customer import RATINGS
from storage.repositories import ledger, tickets
from storage.schema import Ticket

LOW_RATING_THRESHOLD = 2  # operators are notified of this rating and lower ones


def confirm_answer(unit_of_work: UnitOfWork, event: CallbackReceived, callback: FeedbackCallback) -> str:
    _remove_keyboard(unit_of_work, event)
    if ticket := _find_own_ticket(unit_of_work, callback.ticket_id):
        ticket.is_confirmed = True
    return unit_of_work.customer_translator("customer.toast.glad")


def request_operator(unit_of_work: UnitOfWork, event: CallbackReceived, callback: FeedbackCallback) -> None:
    _remove_keyboard(unit_of_work, event)
    if ticket := _find_own_ticket(unit_of_work, callback.ticket_id):
        ticket.is_confirmed = False
    receive_customer_message(unit_of_work, event.source, MessageContent(kind="person"))


def rate_ticket(unit_of_work: UnitOfWork, event: CallbackReceived, callback: FeedbackCallback) -> str:
    """Store the first rating of a ticket that was handed off."""
    _remove_keyboard(unit_of_work, event)
    ticket = _find_own_ticket(unit_of_work, callback.ticket_id)
    if ticket and ticket.handed_off_at and ticket.rating is None and callback.rating in RATINGS:
        ticket.rating = callback.rating
        if callback.rating <= LOW_RATING_THRESHOLD:
            notice = unit_of_work.desk_translator("desk.low_rating", stars=callback.rating, ticket=ticket.id)
            send_desk_text(unit_of_work, notice, is_low_priority=True)
    return unit_of_work.customer_translator("customer.toast.thanks")


def select_order(unit_of_work: UnitOfWork, event: CallbackReceived, callback: OrderChoiceCallback) -> str | None:
    """Receive the order that the customer selected among those that the turn `callback.turn_id` offered."""
    _remove_keyboard(unit_of_work, event)
    turn = ledger.find_turn(unit_of_work.transaction, callback.turn_id)
    if not turn or not _find_own_ticket(unit_of_work, turn.ticket_id) or callback.order_index >= len(turn.orders):
        return unit_of_work.customer_translator("customer.toast.expired")
    number = turn.orders[callback.order_index].number
    selection = MessageContent(kind="choice", body=FormattedText(text=number), prompt_turn_id=turn.id)
    receive_customer_message(unit_of_work, event.source, selection)
    return None


def _remove_keyboard(unit_of_work: UnitOfWork, event: CallbackReceived) -> None:
    send_to_customer(unit_of_work, KeyboardRemoval(message_id=event.source.message_id))


def _find_own_ticket(unit_of_work: UnitOfWork, ticket_id: int) -> Ticket | None:
    """Return the ticket `ticket_id` only if it belongs to the partition's customer: callback data can be forged."""
    ticket = tickets.find_ticket(unit_of_work.transaction, ticket_id)
    return ticket if ticket and ticket.customer_id == unit_of_work.partition_id else None
