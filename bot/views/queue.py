"""Renders a ticket as one line of a list in the desk."""

from bot.core.unit_of_work import UnitOfWork
from bot.telegram.formatting import FormattedText, truncate_text
from storage.repositories import topics
from storage.schema import Ticket

MAX_LISTED_TICKETS = 30
MAX_ASSIGNEE_LENGTH = 20


def render_ticket_line(unit_of_work: UnitOfWork, ticket: Ticket, title: FormattedText | str) -> FormattedText:
    translator = unit_of_work.desk_translator
    return FormattedText.join_parts(
        title,
        ticket.intent and translator(f"common.intent.{ticket.intent}"),
        translator.format_duration(unit_of_work.now - (ticket.waiting_since or ticket.active_at)),
        truncate_text(ticket.assignee or translator("desk.queue.nobody"), MAX_ASSIGNEE_LENGTH),
        separator=" · ",
    )


def find_conversation_url(unit_of_work: UnitOfWork, customer_id: int) -> str | None:
    """Return the URL of the customer's topic or, if they have none, of their latest card."""
    desk, transaction = unit_of_work.dependencies.desk, unit_of_work.transaction
    if topic := topics.find_customer_topic(transaction, desk.chat_id, customer_id):
        return desk.get_message_url(topic.thread_id)
    if card_link := topics.find_link_by_update_key(transaction, desk.chat_id, customer_id):
        return desk.get_message_url(card_link.desk_message_id)
    return None
