"""Forwards a message of any kind between a customer and the desk."""

from collections.abc import Sequence

from pydantic import ValidationError

from bot.core.events import EventSource, MessageContent
from bot.core.messaging import send_to_customer, send_to_desk
from bot.core.outgoing import (
    ALBUM_BATCH_PREFIX,
    MEDIA_BATCH_PREFIX,
    TEXT_BATCH_KEY,
    MessageCopy,
    MessageEdit,
    TextMessage,
    deserialize_message,
    is_relayed_message,
)
from bot.core.scheduling import assign_round
from bot.core.stored_content import deserialize_content
from bot.core.unit_of_work import UnitOfWork
from bot.telegram.formatting import FormattedText, format_italic, format_quote, get_utf16_length, join_lines
from bot.telegram.media import MAX_CAPTION_LENGTH
from bot.views.message import render_message, render_message_context
from storage.repositories import outbox, topics
from storage.repositories.messages import TicketMessage
from storage.repositories.outbox import DESK_CHAT_ALIAS, OutboxEntry, Priority

MAX_PROMOTED_ENTRIES = 20  # a flood from one customer must not gain the priority of cards


def get_album_batch_key(content: MessageContent) -> str | None:
    """Return the outbox batch key of the album that `content` belongs to, or None if it is in no album."""
    return f"{ALBUM_BATCH_PREFIX}{content.media_group_id}" if content.media_group_id else None


def relay_to_desk(
    unit_of_work: UnitOfWork, message_id: int, content: MessageContent, heading: FormattedText | None = None
) -> None:
    """Forward the customer's message `message_id` to their topic in the desk, under `heading` and its context."""
    heading = join_lines(heading, _render_context(unit_of_work, content))
    body = join_lines(heading, content.body)
    if content.kind == "text":
        # Text is sent anew instead of copied, so that messages can be merged and card numbers stay masked.
        text_message = TextMessage(
            body=body,
            source_message_ids=[message_id],
            is_exact_copy=True,
            source_reply_to_message_id=content.reply_to_message_id,
        )
        send_to_desk(unit_of_work, text_message, TEXT_BATCH_KEY)
        return
    # An album is copied with its original captions, so an item whose caption is masked is sent by itself.
    album_key = None if content.is_masked else get_album_batch_key(content)
    batch_key = album_key or f"{MEDIA_BATCH_PREFIX}{message_id}"
    message_copy = MessageCopy(
        from_chat_id=unit_of_work.partition_id,
        source_message_ids=[message_id],
        source_reply_to_message_id=content.reply_to_message_id,
        caption=content.body if content.is_masked else None,
    )
    if heading.text:
        transaction, customer_id = unit_of_work.transaction, unit_of_work.partition_id
        if content.file and not album_key and get_utf16_length(body.text) <= MAX_CAPTION_LENGTH:
            message_copy.caption = body
        elif batch_key not in outbox.list_batch_keys(transaction, outbox.DESK_CHAT_ALIAS, customer_id):
            send_to_desk(unit_of_work, TextMessage(body=heading), TEXT_BATCH_KEY)  # once for a whole album
    send_to_desk(unit_of_work, message_copy, batch_key)


def relay_edit(unit_of_work: UnitOfWork, source: EventSource, content: MessageContent, *, is_new_file: bool) -> None:
    """Apply the new `content` of the message at `source` to its copy in the other chat."""
    edit = MessageEdit(
        source_message_id=source.message_id,
        body=content.body,
        is_caption=content.kind != "text",
        file=content.file if is_new_file else None,
    )
    if source.is_desk:
        send_to_customer(unit_of_work, edit)
    else:
        edit.body = join_lines(_render_context(unit_of_work, content), content.body)
        send_to_desk(unit_of_work, edit)


def relay_to_customer(unit_of_work: UnitOfWork, source: EventSource, content: MessageContent) -> None:
    """Copy the operator's message at `source` to the customer."""
    message_copy = MessageCopy(
        from_chat_id=source.chat_id,
        source_message_ids=[source.message_id],
        source_reply_to_message_id=content.reply_to_message_id,
    )
    send_to_customer(unit_of_work, message_copy, get_album_batch_key(content))


def send_saved_content(
    unit_of_work: UnitOfWork, source: EventSource, content: MessageContent, replied_message_id: int | None = None
) -> None:
    """Send the customer the `content` of a saved reply, which an operator chose at `source`."""
    message: TextMessage | MessageCopy = TextMessage(body=content.body)
    if content.file:
        message = MessageCopy(
            from_chat_id=source.chat_id, source_message_ids=[source.message_id], caption=content.body, file=content.file
        )
    message.source_reply_to_message_id = replied_message_id
    send_to_customer(unit_of_work, message)


def promote_queued_messages(unit_of_work: UnitOfWork) -> None:
    """Give the customer's queued desk messages the priority of cards, so that no later card overtakes them."""
    transaction, customer_id = unit_of_work.transaction, unit_of_work.partition_id
    queue = outbox.DeskQueue(transaction)
    for entry in outbox.list_desk_messages(transaction, customer_id, MAX_PROMOTED_ENTRIES):
        outbox.reschedule_entry(
            transaction, entry.id, *assign_round(queue, customer_id, Priority.CARD, is_relayed=False)
        )


def drop_queued_messages(unit_of_work: UnitOfWork) -> None:
    """Delete the customer's messages that wait for the desk, and the bot's replies that wait for the customer.

    Cards and what operators wrote stay queued.
    """

    def should_drop(entry: OutboxEntry) -> bool:
        try:
            is_relayed = is_relayed_message(deserialize_message(entry.payload), entry.batch_key)
        except ValidationError:
            return True
        return is_relayed if entry.chat_id == DESK_CHAT_ALIAS else not is_relayed

    entries = outbox.list_customer_entries(unit_of_work.transaction, unit_of_work.partition_id)
    outbox.delete_entries(unit_of_work.transaction, list(filter(should_drop, entries)))


def mirror_exchange(unit_of_work: UnitOfWork, customer_messages: Sequence[TicketMessage], reply: str) -> None:
    """Show operators, in one message with no notification, what the customer wrote and the bot's `reply` to it."""
    written_messages = [message for message in customer_messages if message.text and message.telegram_id]
    if not written_messages and not reply:
        return
    heading = format_italic(unit_of_work.desk_translator("desk.bot_answered"))
    contents = (deserialize_content(message.content, message.text) for message in written_messages)
    bodies = [render_message(unit_of_work.desk_translator, content) for content in contents]
    body = join_lines(*bodies, heading, format_quote(reply, is_expandable=True))
    message_ids = [message.telegram_id for message in written_messages if message.telegram_id]
    send_to_desk(unit_of_work, TextMessage(body=body, source_message_ids=message_ids, is_silent=True))


def _render_context(unit_of_work: UnitOfWork, content: MessageContent) -> FormattedText:
    """Return the context of `content`. A replied message that the desk has is left to Telegram's own reply."""
    desk_id, replied_id = unit_of_work.dependencies.desk.chat_id, content.reply_to_message_id
    link = replied_id and topics.find_link_by_customer_message(
        unit_of_work.transaction, desk_id, unit_of_work.partition_id, replied_id
    )
    is_reply_shown = bool(link) and not content.media_group_id  # the copy of an album cannot be a reply
    return render_message_context(unit_of_work.desk_translator, content, is_reply_shown=is_reply_shown)
