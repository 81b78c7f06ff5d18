"""Converts aiogram's message into the source and the content of an event."""

import re

from aiogram.types import Message, MessageEntity, User

from bot.core.events import EventSource, MessageContent, UserInfo, VoiceNote
from bot.intake.validation import get_content_kind, get_forward_origin, get_media_file
from bot.telegram.formatting import FormattedText, truncate_text
from graph.domain.access import MAX_ORDER_NUMBERS
from graph.text.order_numbers import extract_labelled_order_numbers
from graph.text.payment_cards import mask_card_numbers

MAX_REPLIED_TEXT_LENGTH = 200


def parse_source(message: Message, user: User) -> EventSource:
    """Return the source of an event that `user` caused by sending `message` or by pressing one of its buttons."""
    name = user.full_name.strip() or str(user.id)
    return EventSource(
        user=UserInfo(id=user.id, name=name, username=user.username, language=user.language_code),
        chat_id=message.chat.id,
        message_id=message.message_id,
        thread_id=message.message_thread_id if message.is_topic_message else None,
    )


def parse_sender(message: Message, sender: User) -> EventSource:
    """Like `parse_source`, but names an anonymous admin, whose `sender` is a placeholder account, by signature."""
    source = parse_source(message, sender)
    if message.sender_chat:
        source.user = UserInfo(id=sender.id, name=message.author_signature or message.sender_chat.title or "Admin")
    return source


def parse_content(message: Message) -> MessageContent:
    """Return the content of `message`, with card numbers masked."""
    text, entities = message.text or "", message.entities or []
    masked_text = mask_card_numbers(text)
    # A link's URL is not part of the text, and can hold a card number too.
    safe_entities = [entity for entity in entities if not entity.url or mask_card_numbers(entity.url) == entity.url]
    content = MessageContent(
        kind=get_content_kind(message),
        body=FormattedText(text=masked_text, entities=tuple(map(_to_sendable_entity, safe_entities))),
        is_masked=masked_text != text or len(safe_entities) < len(entities),
        media_group_id=message.media_group_id,
        file=get_media_file(message),
    )
    if (origin := get_forward_origin(message)) is not None:
        content.forward_origin = mask_card_numbers(origin)
    if content.kind == "rich_message" and content.is_masked:
        content.kind = "text"  # a copy of a rich message would carry the unmasked text
    # In a topic, a message that replies to nothing arrives as a reply to the topic's first message.
    if (replied_message := message.reply_to_message) and get_content_kind(replied_message) != "forum_topic_created":
        content.reply_to_message_id = replied_message.message_id
        replied_text = mask_card_numbers(replied_message.text or "")
        content.replied_order_numbers = extract_labelled_order_numbers(replied_text)[:MAX_ORDER_NUMBERS]
        content.replied_text = truncate_text(replied_text, MAX_REPLIED_TEXT_LENGTH)
    if message.quote:
        content.replied_text = truncate_text(mask_card_numbers(message.quote.text), MAX_REPLIED_TEXT_LENGTH)
        content.is_quote = True
    if message.voice:
        content.voice = VoiceNote(file_id=message.voice.file_id, duration_seconds=message.voice.duration)
    # Anyone can attach anyone's contact, and a forwarded contact may hold a number that has since been reassigned.
    if (contact := message.contact) and contact.user_id == message.chat.id and origin is None:
        content.phone = "+" + re.sub(r"\D", "", contact.phone_number)
    return content


def _to_sendable_entity(entity: MessageEntity) -> MessageEntity:
    """Replace a custom emoji or a text mention, which most bots may not send, with italics."""
    if entity.type in ("custom_emoji", "text_mention"):
        return MessageEntity(type="italic", offset=entity.offset, length=entity.length)
    return entity
