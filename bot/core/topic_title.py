"""The title of a customer's topic in the desk, which shows the state of their ticket."""

from bot.telegram.formatting import truncate_text
from storage.schema import Customer, Ticket

MAX_TITLE_LENGTH = 128
BANNED_ICON = "⛔"


def get_topic_title(customer: Customer, ticket: Ticket | None) -> str | None:
    """Return the title that the topic should have. A ticket that was never handed off leaves the title unchanged."""
    has_ban_changed = customer.is_banned != (customer.topic_title or "").startswith(BANNED_ICON)
    if not has_ban_changed and not (ticket and ticket.handed_off_at):
        return customer.topic_title
    return truncate_text(f"{_get_status_icon(customer, ticket)} {customer.name}", MAX_TITLE_LENGTH)


def _get_status_icon(customer: Customer, ticket: Ticket | None) -> str:
    if customer.is_banned:
        return BANNED_ICON
    if ticket and ticket.status == "reviewer":
        return "🟠"
    if ticket and ticket.status == "operator":
        return "🟢" if ticket.assignee else "🔴"
    return "✅"
