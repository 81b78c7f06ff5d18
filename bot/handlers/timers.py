"""Reminds operators of waiting customers, and closes idle tickets. Due times are stored, so they survive a restart."""

from bot.core.events import TimerExpired
from bot.core.unit_of_work import UnitOfWork
from bot.services.closing import close_or_release_ticket
from bot.services.reminders import request_reminder
from graph.domain.ticket import PARCEL_TIMEOUT
from storage.schema import Card


def handle_timer_expired(unit_of_work: UnitOfWork, event: TimerExpired) -> None:
    ticket, now = unit_of_work.conversation.current_ticket, unit_of_work.now
    # An event that was handled after the timer expired may have closed the ticket or postponed its due time.
    if ticket is None or (due_time := unit_of_work.get_ticket_due_time()) is None or due_time > now:
        return
    if unit_of_work.conversation.is_handed_off and ticket.waiting_since:
        request_reminder(unit_of_work)
    elif unit_of_work.conversation.list_action_cards(["taken_over"]):  # only an operator may drop a confirmed request
        ticket.waiting_since, ticket.reminder_count = now, 0
    elif unit_of_work.conversation.has_awaited_parcel() and not unit_of_work.conversation.is_handed_off:
        ticket.active_at = now
        if any(_is_parcel_overdue(card, now) for card in unit_of_work.conversation.list_cards()):
            unit_of_work.conversation.apply_transition("operator_needed")
            ticket.waiting_since, ticket.reminder_count = now, 0
    else:
        ticket.awaits_clarification = False  # the customer did not answer in time
        close_or_release_ticket(unit_of_work, is_expired=True)


def _is_parcel_overdue(card: Card, now: float) -> bool:
    return card.action_state == "awaiting_parcel" and now >= (card.actions[-1].decided_at or now) + PARCEL_TIMEOUT
