"""`/queue`: lists the handed-off tickets, starting with the customer who has waited longest."""

from bot.core.events import CommandReceived
from bot.core.messaging import send_response
from bot.core.unit_of_work import UnitOfWork
from bot.telegram.formatting import FormattedText, format_bold, format_link, join_lines, join_paragraphs, truncate_text
from bot.views.queue import MAX_LISTED_TICKETS, find_conversation_url, render_ticket_line
from storage.repositories import actions, tickets
from storage.schema import Action, Customer

MAX_TITLE_LENGTH = 30


def handle_queue_command(unit_of_work: UnitOfWork, command: CommandReceived) -> None:
    send_response(unit_of_work, command.source, _render_queue(unit_of_work))


def _render_queue(unit_of_work: UnitOfWork) -> FormattedText | str:
    translator = unit_of_work.desk_translator
    rows = tickets.list_handed_off_tickets(unit_of_work.transaction)  # waiting tickets come first
    returns = actions.list_actions_in_states(unit_of_work.transaction, ["awaiting_parcel"])
    if not rows and not returns:
        return translator("desk.queue.empty")
    waiting_count = sum(bool(ticket.waiting_since) for ticket, _ in rows)
    listed_rows = rows[:MAX_LISTED_TICKETS]
    paragraphs: list[FormattedText | str] = []
    for section_key, ticket_count, section_rows in (
        ("waiting", waiting_count, listed_rows[:waiting_count]),
        ("answered", len(rows) - waiting_count, listed_rows[waiting_count:]),
    ):
        if ticket_count:
            heading = format_bold(translator(f"desk.queue.{section_key}", count=ticket_count))
            lines = (
                render_ticket_line(unit_of_work, ticket, _render_title(unit_of_work, customer, ticket.id))
                for ticket, customer in section_rows
            )
            paragraphs.append(join_lines(heading, *lines))
    if len(rows) > MAX_LISTED_TICKETS:
        paragraphs.append(translator("desk.queue.more", count=len(rows) - MAX_LISTED_TICKETS))
    if returns:
        heading = format_bold(translator("desk.queue.returns", count=len(returns)))
        return_lines = (_render_return_line(unit_of_work, *row) for row in returns[:MAX_LISTED_TICKETS])
        paragraphs.append(join_lines(heading, *return_lines))
    return join_paragraphs(*paragraphs)


def _render_return_line(unit_of_work: UnitOfWork, action: Action, customer: Customer) -> FormattedText:
    translator = unit_of_work.desk_translator
    return FormattedText.join_parts(
        _render_title(unit_of_work, customer, action.ticket_id),
        translator("card.order", number=action.order_number),
        translator.format_duration(unit_of_work.now - (action.decided_at or action.created_at)),
        separator=" · ",
    )


def _render_title(unit_of_work: UnitOfWork, customer: Customer, ticket_id: int) -> FormattedText | str:
    """Return the name of `customer` as a link or, if there is no URL, with the text that finds the ticket's cards."""
    title = truncate_text(customer.topic_title or customer.name, MAX_TITLE_LENGTH)
    url = find_conversation_url(unit_of_work, customer.id)
    if url:
        return format_link(title, url)
    return f"{title} · {unit_of_work.desk_translator('card.ticket', number=ticket_id)}"
