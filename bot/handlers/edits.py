"""An edit of a message by a customer or an operator."""

from bot.core.events import MessageContent, MessageEdited
from bot.core.messaging import send_to_customer
from bot.core.outgoing import TextMessage
from bot.core.stored_content import deserialize_content, serialize_content
from bot.core.unit_of_work import UnitOfWork
from bot.handlers.customer.messages import receive_customer_message
from bot.handlers.operator.refund_amount import consume_amount_edit
from bot.services import relay
from bot.services.follow_ups import flag_cards_after_edit, flag_cards_after_relay
from bot.telegram.formatting import format_italic
from storage.repositories import messages
from storage.repositories.messages import TicketMessage
from storage.schema import Author


def handle_message_edited(unit_of_work: UnitOfWork, event: MessageEdited) -> None:
    """Update the stored message and its relayed copy. An edit of an open request replaces that request."""
    if not unit_of_work.has_customer or unit_of_work.conversation.customer.is_banned:
        return
    conversation, source, content = unit_of_work.conversation, event.source, event.content
    if source.is_desk and consume_amount_edit(unit_of_work, event):
        return
    author: Author = "operator" if source.is_desk else "customer"
    record = messages.find_message(unit_of_work.transaction, unit_of_work.partition_id, author, source.message_id)
    if record is None:  # the message was internal, or its ticket was erased
        return
    original, ticket = record
    previous_content = deserialize_content(original.content, original.text)
    # Telegram also reports a reaction or a live location's update as an edit.
    if content.is_same_version(previous_content):
        return
    _update_message(unit_of_work, original, content)
    if original.pending_content:
        return  # the next turn reads the new content

    file, previous_file = content.file, previous_content.file
    is_new_file = not (file and previous_file and file.file_unique_id == previous_file.file_unique_id)
    is_open = ticket.closed_at is None
    is_new_text = content.body.text != original.text
    is_request = False
    if is_open and not source.is_desk:
        edited_cards = flag_cards_after_edit(unit_of_work, original.text, content.body.text) if is_new_text else []
        is_request = _is_open_request(unit_of_work, original, is_confirmed=bool(edited_cards))
        if is_new_text and not (edited_cards or is_request):  # no turn will read the new text
            flag_cards_after_relay(unit_of_work, content.body.text)
    if is_request:
        replaced_text = original.text if is_new_text else ""
        receive_customer_message(unit_of_work, source, content.model_copy(update={"replaced_text": replaced_text}))
    elif source.is_desk or (is_open and conversation.is_handed_off):
        relay.relay_edit(unit_of_work, source, content, is_new_file=is_new_file)
        if source.is_desk and _has_replaced_link(previous_content, content):
            # The edit cannot be seen, and the customer may have opened the old link already.
            send_to_customer(unit_of_work, TextMessage(body=content.body, source_reply_to_message_id=source.message_id))
    elif ticket.handed_off_at:
        # Nobody rereads a finished conversation, so the edit is a new message that replies to the old version.
        heading = format_italic(unit_of_work.desk_translator("desk.edited_after_close"))
        new_version = content.model_copy(
            update={"reply_to_message_id": source.message_id, "replied_text": "", "media_group_id": None}
        )
        relay.relay_to_desk(unit_of_work, source.message_id, new_version, heading)


def _has_replaced_link(previous_content: MessageContent, content: MessageContent) -> bool:
    """Return True if a link of `content` has a new URL, and its text is that of `previous_content`."""
    previous_urls = {entity.url for entity in previous_content.body.entities}
    has_new_url = any(entity.url and entity.url not in previous_urls for entity in content.body.entities)
    return has_new_url and content.body.text == previous_content.body.text


def _update_message(unit_of_work: UnitOfWork, original: TicketMessage, content: MessageContent) -> None:
    if original.pending_content:  # it may be an earlier edit, whose `replaced_text` the graph has not read yet
        replaced_text = MessageContent.model_validate_json(original.pending_content).replaced_text
        content = content.model_copy(update={"replaced_text": replaced_text})
    edited_message = original._replace(
        text=content.body.text,
        content=serialize_content(content),
        pending_content=original.pending_content and content.model_dump_json(exclude_defaults=True),
    )
    messages.update_message(unit_of_work.transaction, edited_message)


def _is_open_request(unit_of_work: UnitOfWork, message: TicketMessage, *, is_confirmed: bool) -> bool:
    """Return True if the bot answers an edit of `message`. With `is_confirmed`, it requested an unsettled action."""
    conversation = unit_of_work.conversation
    if conversation.ticket.is_taken_over:
        return False
    if is_confirmed or conversation.ticket.awaits_clarification:
        return True
    message_ids = [recent.id for recent in conversation.list_recent_messages() if recent.author == "customer"]
    return not conversation.is_handed_off and message_ids[-1:] == [message.id]
