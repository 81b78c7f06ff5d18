"""Selects the next outbox entry of a chat, groups the entries that share its request, and resolves its destination."""

from dataclasses import dataclass
from itertools import takewhile

from pydantic import ValidationError

from bot.core.logs import logger
from bot.core.outgoing import (
    ALBUM_BATCH_PREFIX,
    CARD_BATCH_PREFIX,
    TEXT_BATCH_KEY,
    MessageCopy,
    MessageEdit,
    OutgoingMessage,
    TextMessage,
    TopicRename,
    deserialize_message,
)
from bot.core.scheduling import SkipCounts, select_next
from bot.core.unit_of_work import UnitOfWork
from bot.telegram.formatting import MAX_TEXT_LENGTH, FormattedText, get_utf16_length, join_lines
from storage.db.database import Transaction
from storage.repositories import inbox, outbox, runtime_state, tickets, topics
from storage.repositories.outbox import DESK_CHAT_ALIAS, OutboxEntry
from storage.schema import Customer, MessageLink, Topic

ALBUM_COMPLETION_DELAY = 0.8  # an album is complete once no item has arrived for this long
MAX_RENAME_DELAY = 3  # how long a rename waits for the customer's pending events, which may change the title again


@dataclass
class Batch:
    """Outbox entries that are delivered as the single `message`."""

    entries: list[OutboxEntry]
    message: OutgoingMessage
    desk_id: int
    skip_counts: SkipCounts  # the state of the desk's scheduling policy once this batch is sent
    customer: Customer | None = None  # set only for a message to the desk
    topic: Topic | None = None  # the desk topic of `customer`
    linked_message: MessageLink | None = None  # the message to edit
    reply_to_message_id: int | None = None
    latest_card_message_id: int | None = None  # without a topic, a reply to it shows which customer sent a file
    ready_at: float = 0  # the earliest time at which the batch may be sent

    @property
    def first_entry(self) -> OutboxEntry:
        return self.entries[0]

    @property
    def is_for_desk(self) -> bool:
        return self.first_entry.chat_id == DESK_CHAT_ALIAS

    @property
    def chat_id(self) -> int:
        return self.desk_id if self.is_for_desk else self.first_entry.chat_id

    @property
    def card_key(self) -> str | None:
        """The batch key if the message is a card. It is also the `update_key` of that card's message link."""
        batch_key = self.first_entry.batch_key
        return batch_key if batch_key and batch_key.startswith(CARD_BATCH_PREFIX) else None

    @property
    def call_count(self) -> int:
        """The number of calls that the message counts as against a rate limit."""
        return len(self.message.source_message_ids) if isinstance(self.message, MessageCopy) else 1


def select_next_batch(unit_of_work: UnitOfWork, chat_id: int, skip_counts: SkipCounts) -> Batch | None:
    """Return the next batch for `chat_id`, or None if its queue is empty, or if it is the desk and that is public.

    `skip_counts` is the state of the desk's scheduling policy.
    """
    transaction, next_skip_counts = unit_of_work.transaction, skip_counts
    if chat_id != DESK_CHAT_ALIAS:
        if (entry := outbox.find_next_entry(transaction, chat_id)) is None:
            return None
    else:
        selection = select_next(outbox.DeskQueue(transaction), skip_counts)
        if selection is None or runtime_state.is_desk_public(transaction):
            return None
        next_skip_counts = selection.skip_counts
        if (entry := outbox.find_entry(transaction, selection.slot.id)) is None:  # another instance just deleted it
            return select_next_batch(unit_of_work, chat_id, skip_counts)
    try:
        entries, message = _group_entries(transaction, entry)
    except ValidationError:
        # Replace the entry with a notice, or it would block its chat's queue permanently.
        logger.exception("outbox entry cannot be deserialized", entry_id=entry.id)
        notice = TextMessage(body=FormattedText(text=unit_of_work.desk_translator("desk.unreadable")))
        outbox.delete_entries(transaction, [entry])
        unit_of_work.enqueue_message(DESK_CHAT_ALIAS, notice, customer_id=entry.customer_id)
        return select_next_batch(unit_of_work, chat_id, skip_counts)
    batch = Batch(entries, message, unit_of_work.dependencies.desk.chat_id, next_skip_counts)
    batch.ready_at = _get_ready_time(transaction, batch)
    if entry.customer_id is not None:
        _resolve_destination(transaction, batch, entry.customer_id)
    return batch


def _get_ready_time(transaction: Transaction, batch: Batch) -> float:
    entry = batch.first_entry
    if (entry.batch_key or "").startswith(ALBUM_BATCH_PREFIX):
        return batch.entries[-1].created_at + ALBUM_COMPLETION_DELAY
    is_rename = isinstance(batch.message, TopicRename)
    if is_rename and entry.customer_id is not None and inbox.find_next_entry(transaction, entry.customer_id):
        return entry.created_at + MAX_RENAME_DELAY
    return 0


def _group_entries(transaction: Transaction, first_entry: OutboxEntry) -> tuple[list[OutboxEntry], OutgoingMessage]:
    """Return the entries that are delivered together with `first_entry`, and the message that replaces them all."""
    message, batch_key = deserialize_message(first_entry.payload), first_entry.batch_key
    if batch_key is None:
        return [first_entry], message
    if batch_key == TEXT_BATCH_KEY and isinstance(message, TextMessage):
        following_entries = outbox.list_following_entries(transaction, first_entry)
        text_entries = takewhile(lambda entry: entry.batch_key == TEXT_BATCH_KEY, following_entries)
        return _merge_texts(first_entry, message, list(text_entries))

    entries = outbox.list_batch_entries(transaction, first_entry) or [first_entry]
    if batch_key.startswith(CARD_BATCH_PREFIX) and len(entries) > 1:
        entries = _exclude_blocked_versions(transaction, first_entry, entries)
    messages = [deserialize_message(entry.payload) for entry in entries]
    if isinstance(message, MessageCopy):
        album_items = (item for item in messages if isinstance(item, MessageCopy))
        message_ids = {message_id for item in album_items for message_id in item.source_message_ids}
        message.source_message_ids = sorted(message_ids)
        return entries, message
    return entries, messages[-1]  # only the latest version of a card or a topic title is sent


def _exclude_blocked_versions(
    transaction: Transaction, first_entry: OutboxEntry, versions: list[OutboxEntry]
) -> list[OutboxEntry]:
    """Return the `versions` of a card that precede the customer's next message of the priority of `first_entry`."""
    for entry in outbox.list_following_entries(transaction, first_entry):
        if not (entry.batch_key or "").startswith(CARD_BATCH_PREFIX):
            return [version for version in versions if version.id < entry.id]
    return versions


def _merge_texts(
    first_entry: OutboxEntry, message: TextMessage, following_entries: list[OutboxEntry]
) -> tuple[list[OutboxEntry], TextMessage]:
    """Append the texts of `following_entries` to `message`, up to the first reply or the length limit."""
    entries = [first_entry]
    for entry in following_entries:
        next_message = deserialize_message(entry.payload)
        if (
            not isinstance(next_message, TextMessage)
            or next_message.source_reply_to_message_id
            or get_utf16_length(message.body.text + next_message.body.text) >= MAX_TEXT_LENGTH
        ):
            break
        message.body = join_lines(message.body, next_message.body)
        message.source_message_ids = [*message.source_message_ids, *next_message.source_message_ids]
        message.is_exact_copy = False
        entries.append(entry)
    return entries, message


def _resolve_destination(transaction: Transaction, batch: Batch, customer_id: int) -> None:
    """Set the message that `batch` edits or replies to and, for the desk, its customer and topic."""
    message, desk_id = batch.message, batch.desk_id

    def find_link(source_message_id: int) -> MessageLink | None:
        if batch.is_for_desk:
            return topics.find_link_by_customer_message(transaction, desk_id, customer_id, source_message_id)
        link = topics.find_link_by_desk_message(transaction, desk_id, source_message_id)
        return link if link and link.customer_id == customer_id else None

    if isinstance(message, MessageEdit):
        batch.linked_message = find_link(message.source_message_id)
    elif batch.card_key:
        batch.linked_message = topics.find_link_by_update_key(transaction, desk_id, customer_id, batch.card_key)
    elif (
        isinstance(message, TextMessage | MessageCopy)
        and message.source_reply_to_message_id
        and (link := find_link(message.source_reply_to_message_id))
    ):
        batch.reply_to_message_id = link.desk_message_id if batch.is_for_desk else link.customer_message_id

    if batch.is_for_desk:
        batch.customer = tickets.find_customer(transaction, customer_id)
        batch.topic = topics.find_customer_topic(transaction, desk_id, customer_id)
        if not batch.topic and (card_link := topics.find_link_by_update_key(transaction, desk_id, customer_id)):
            batch.latest_card_message_id = card_link.desk_message_id
