"""`/note` and the other internal messages in a customer's topic, which are never relayed."""

from bot.core.events import CommandReceived, MessageEvent
from bot.core.messaging import send_response, send_to_source
from bot.core.outgoing import Acknowledgement
from bot.core.unit_of_work import UnitOfWork
from bot.services.relay import get_album_batch_key
from storage.repositories import outbox, topics


def handle_note_command(unit_of_work: UnitOfWork, command: CommandReceived) -> None:
    if unit_of_work.conversation.current_ticket:
        unit_of_work.conversation.record_message("note", command.arguments)
    fallback_text = unit_of_work.desk_translator("desk.noted")
    acknowledgement = Acknowledgement(message_id=command.source.message_id, fallback_text=fallback_text)
    send_to_source(unit_of_work, command.source, acknowledgement)


def mark_message_internal(unit_of_work: UnitOfWork, event: MessageEvent) -> None:
    """Mark the message of `event` as internal, so that neither a reply to it nor the rest of its album is relayed."""
    transaction, customer_id = unit_of_work.transaction, unit_of_work.partition_id
    topics.mark_message_internal(transaction, event.source.chat_id, event.source.message_id, customer_id)
    if batch_key := get_album_batch_key(event.content):
        unit_of_work.conversation.customer.internal_media_group_id = event.content.media_group_id
        outbox.delete_batch(transaction, customer_id, batch_key)  # the album's earlier items may be queued already


def consume_album_item(unit_of_work: UnitOfWork, event: MessageEvent) -> bool:
    """Mark `event` as internal if it shares the album of an internal message. Return True if so."""
    media_group_id = event.content.media_group_id
    if media_group_id and media_group_id == unit_of_work.conversation.customer.internal_media_group_id:
        mark_message_internal(unit_of_work, event)
        return True
    return False


def consume_internal_reply(unit_of_work: UnitOfWork, event: MessageEvent) -> bool:
    """Mark `event` as internal if it replies to an internal message. Return True if so."""
    source, content = event.source, event.content
    reply_to_message_id = content.reply_to_message_id
    if reply_to_message_id and topics.is_message_internal(
        unit_of_work.transaction, source.chat_id, reply_to_message_id
    ):
        mark_message_internal(unit_of_work, event)
        send_response(unit_of_work, source, unit_of_work.desk_translator("desk.replies_to_note"))
        return True
    return False
