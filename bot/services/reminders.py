"""Reminds operators of the customers who have waited too long, all in one message."""

from bot.core.dependencies import Dependencies
from bot.core.outgoing import REMINDER_BATCH_KEY, TextMessage
from bot.core.unit_of_work import UnitOfWork, run_unit_of_work
from bot.telegram.formatting import FormattedText, format_bold, format_link, join_lines
from bot.views.queue import MAX_LISTED_TICKETS, find_conversation_url, render_ticket_line
from graph.domain.durations import MINUTE
from storage.repositories import runtime_state, tickets
from storage.repositories.outbox import DESK_CHAT_ALIAS
from storage.schema import Ticket

DIGEST_INTERVAL = 5 * MINUTE  # the shortest time between two digests


def request_reminder(unit_of_work: UnitOfWork) -> None:
    """Advance the open ticket's reminder timer, and have the next digest sent."""
    ticket = unit_of_work.conversation.ticket
    ticket.reminder_count += 1
    ticket.reminded_at = unit_of_work.now
    runtime_state.set_reminder_requested(unit_of_work.transaction, True)


async def send_reminder_digest(dependencies: Dependencies) -> None:
    if await dependencies.database.run_short_read(runtime_state.is_reminder_requested):
        await run_unit_of_work(dependencies, _enqueue_digest)


def _enqueue_digest(unit_of_work: UnitOfWork) -> None:
    transaction = unit_of_work.transaction
    if abs(unit_of_work.now - runtime_state.get_reminder_sent_at(transaction)) < DIGEST_INTERVAL:
        return
    runtime_state.set_reminder_requested(transaction, False)
    handed_off_tickets = (ticket for ticket, _ in tickets.list_handed_off_tickets(transaction))
    if overdue_tickets := [ticket for ticket in handed_off_tickets if ticket.waiting_since and ticket.reminder_count]:
        runtime_state.set_reminder_sent_at(transaction, unit_of_work.now)
        message = TextMessage(body=_render_digest(unit_of_work, overdue_tickets))
        unit_of_work.enqueue_message(DESK_CHAT_ALIAS, message, batch_key=REMINDER_BATCH_KEY, is_low_priority=True)


def _render_digest(unit_of_work: UnitOfWork, overdue_tickets: list[Ticket]) -> FormattedText:
    """Name tickets and not customers, because `/forget` cannot delete a message that concerns several of them."""
    translator = unit_of_work.desk_translator
    lines: list[FormattedText | str] = [format_bold(translator("desk.reminder.heading", count=len(overdue_tickets)))]
    for ticket in overdue_tickets[:MAX_LISTED_TICKETS]:
        title = translator("desk.reminder.ticket", ticket=ticket.id)
        url = find_conversation_url(unit_of_work, ticket.customer_id)
        lines.append(render_ticket_line(unit_of_work, ticket, format_link(title, url) if url else title))
    if len(overdue_tickets) > MAX_LISTED_TICKETS:
        lines.append(translator("desk.queue.more", count=len(overdue_tickets) - MAX_LISTED_TICKETS))
    if not unit_of_work.dependencies.desk.has_message_urls:
        lines.append(translator("desk.reminder.no_links"))
    return join_lines(*lines)
