"""Queues messages for a customer, the desk or the admins. They are sent only if the unit of work commits."""

from bot.core.events import EventSource
from bot.core.outgoing import Acknowledgement, KeyboardRemoval, Markup, OutgoingMessage, TextMessage, TopicRename
from bot.core.unit_of_work import UnitOfWork
from bot.telegram.formatting import FormattedText
from storage.repositories.outbox import DESK_CHAT_ALIAS
from storage.schema import Author


def send_to_customer(unit_of_work: UnitOfWork, message: OutgoingMessage, batch_key: str | None = None) -> None:
    """Queue `message` for the partition's customer, in the private-chat topic where they last wrote."""
    customer = unit_of_work.conversation.customer
    if not isinstance(message, Acknowledgement | KeyboardRemoval | TopicRename):
        message.thread_id = customer.thread_id
    unit_of_work.enqueue_message(customer.id, message, customer_id=customer.id, batch_key=batch_key)


def send_to_desk(
    unit_of_work: UnitOfWork, message: OutgoingMessage, batch_key: str | None = None, *, is_low_priority: bool = False
) -> None:
    """Queue `message` for the desk topic of the partition's customer."""
    unit_of_work.enqueue_message(
        DESK_CHAT_ALIAS,
        message,
        customer_id=unit_of_work.partition_id,
        batch_key=batch_key,
        is_low_priority=is_low_priority,
    )


def send_customer_text(unit_of_work: UnitOfWork, text: str, markup: Markup = None, *, author: Author = "bot") -> None:
    """Queue `text` for the customer, and add it to the open ticket's history if there is one."""
    send_to_customer(unit_of_work, TextMessage(body=FormattedText(text=text), markup=markup))
    if unit_of_work.conversation.current_ticket:
        unit_of_work.conversation.record_message(author, text)


def send_desk_text(
    unit_of_work: UnitOfWork,
    body: FormattedText | str,
    *,
    reply_to_message_id: int | None = None,
    is_low_priority: bool = False,
) -> None:
    message = TextMessage(body=FormattedText.join_parts(body), reply_to_message_id=reply_to_message_id)
    send_to_desk(unit_of_work, message, is_low_priority=is_low_priority)


def send_response(
    unit_of_work: UnitOfWork,
    source: EventSource,
    body: FormattedText | str,
    markup: Markup = None,
    *,
    edit_in_place: bool = False,
    is_internal: bool = False,
) -> None:
    """Respond to the command or button press at `source`. `edit_in_place` replaces the message with the button."""
    message = TextMessage(
        body=FormattedText.join_parts(body),
        markup=markup,
        thread_id=source.thread_id,
        is_internal=is_internal,
        edit_message_id=source.message_id if edit_in_place else None,
        reply_to_message_id=source.message_id if source.is_desk else None,
    )
    send_to_source(unit_of_work, source, message)


def send_to_source(unit_of_work: UnitOfWork, source: EventSource, message: OutgoingMessage) -> None:
    """Queue `message` for the chat that `source` is in."""
    if source.is_desk:
        customer_id = unit_of_work.partition_id if unit_of_work.has_customer else None
        unit_of_work.enqueue_message(DESK_CHAT_ALIAS, message, customer_id=customer_id)
    else:
        unit_of_work.enqueue_message(source.chat_id, message, customer_id=source.chat_id)


def notify_admins(unit_of_work: UnitOfWork, body: FormattedText | str, markup: Markup = None) -> None:
    """Queue `body` for each admin's private chat, or for the desk if ADMIN_IDS is empty."""
    for chat_id in sorted(unit_of_work.dependencies.settings.admin_ids) or [DESK_CHAT_ALIAS]:
        unit_of_work.enqueue_message(chat_id, TextMessage(body=FormattedText.join_parts(body), markup=markup))


def notify_admins_daily(unit_of_work: UnitOfWork, subject: str, body: FormattedText | str) -> None:
    """Like `notify_admins`, but at most once a day for each `subject`."""
    if unit_of_work.claim_daily_run(subject):
        notify_admins(unit_of_work, body)
