"""Updates a ticket's timers when an operator responds."""

from bot.core.unit_of_work import UnitOfWork
from graph.domain.durations import MINUTE
from storage.schema import Card

# An operator who has just responded is present, so the after-hours notice is suppressed for this long.
AFTER_HOURS_NOTICE_DELAY = 30 * MINUTE


def record_operator_response(unit_of_work: UnitOfWork, card: Card | None = None) -> None:
    """Update the ticket's timers after an operator's reply, or after their decision on `card`.

    A decision answers only the request on `card`. If an operator has also written, it settles what preceded `card`.
    """
    ticket, now = unit_of_work.conversation.ticket, unit_of_work.now
    ticket.answered_at = ticket.answered_at or now
    ticket.suppress_notice_until = now + AFTER_HOURS_NOTICE_DELAY
    ticket.active_at = now
    is_reply = card is None or card.draft_state == "sent" or ticket.is_taken_over
    if is_reply and (card is None or (ticket.unanswered_at or 0) <= card.created_at):
        ticket.unanswered_at = None
    # The customer waits for as long as an action is open, whatever operators write meanwhile.
    if not unit_of_work.conversation.has_open_action():
        ticket.waiting_since = ticket.unanswered_at
        ticket.reminder_count = 0
