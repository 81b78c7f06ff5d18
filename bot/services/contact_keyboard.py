"""Removes the button that shares a phone. Telegram shows it until a message removes it."""

from aiogram.types import ReplyKeyboardRemove

from bot.core.messaging import send_to_customer
from bot.core.outgoing import TextMessage
from bot.core.unit_of_work import UnitOfWork
from bot.telegram.formatting import FormattedText

# The kinds of the notes that record the button's state in the ticket's history.
SHOWN_KIND, REMOVED_KIND = "contact_keyboard_shown", "contact_keyboard_removed"


def record_contact_keyboard(unit_of_work: UnitOfWork) -> None:
    unit_of_work.conversation.record_message("note", "", SHOWN_KIND)


def remove_contact_keyboard(unit_of_work: UnitOfWork, text_key: str = "customer.phone_saved") -> None:
    """Remove the button with the text `text_key`. It needs its own message, because an answer has inline buttons."""
    body = FormattedText(text=unit_of_work.customer_translator(text_key))
    send_to_customer(unit_of_work, TextMessage(body=body, markup=ReplyKeyboardRemove(), is_silent=True))


def remove_unused_contact_keyboard(unit_of_work: UnitOfWork) -> None:
    """Remove the button if it is still shown, because the request was settled without a phone."""
    conversation = unit_of_work.conversation
    if conversation.customer.phone:
        return
    kinds = [message.kind for message in conversation.list_recent_messages()]
    if next((kind for kind in reversed(kinds) if kind in (SHOWN_KIND, REMOVED_KIND)), None) == SHOWN_KIND:
        conversation.record_message("note", "", REMOVED_KIND)
        remove_contact_keyboard(unit_of_work, "customer.phone_not_needed")
