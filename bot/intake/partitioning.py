"""Chooses an event's inbox partition: that of the customer whom it concerns, so that each chat has one event order."""

from aiogram.types import Message

from bot.core.events import (
    CallbackReceived,
    CommandReceived,
    Event,
    MessageEdited,
    MessageEvent,
    OperatorMessageReceived,
)
from bot.core.unit_of_work import UnitOfWork
from bot.telegram.callbacks import unpack_callback
from storage.repositories import topics
from storage.repositories.inbox import DESK_PARTITION_ID


def choose_partition(unit_of_work: UnitOfWork, event: Event, message: Message | None) -> int | None:
    """Return the partition of `event`, or None if it is talk among operators. `message` is its Telegram message."""
    if isinstance(event, CallbackReceived):
        source, callback = event.source, unpack_callback(event.data)
        # A client can forge callback data, so a customer's press always goes to their own partition.
        is_trusted = source.is_desk or source.user.id in unit_of_work.dependencies.settings.admin_ids
        return callback.partition_id if callback and is_trusted else source.chat_id
    if not isinstance(event, MessageEvent) or message is None:
        return DESK_PARTITION_ID
    if not event.source.is_desk:
        return event.source.chat_id
    return _choose_desk_message_partition(unit_of_work, event, message)


def _choose_desk_message_partition(unit_of_work: UnitOfWork, event: MessageEvent, message: Message) -> int | None:
    transaction, source = unit_of_work.transaction, event.source
    if isinstance(event, MessageEdited) and (
        link := topics.find_link_by_desk_message(transaction, source.chat_id, source.message_id)
    ):
        return link.customer_id

    is_command, is_message = isinstance(event, CommandReceived), isinstance(event, OperatorMessageReceived)
    replied_user = message.reply_to_message.from_user if message.reply_to_message else None
    replied_user_id = replied_user.id if replied_user else None
    # Every message in a topic that the bot created counts as a reply to the bot.
    is_reply_to_bot = replied_user_id == unit_of_work.dependencies.bot.id
    is_reply_to_self = replied_user_id == source.user.id
    if is_message and is_reply_to_self and message.sender_chat and not source.thread_id:
        # Anonymous admins share one user id, so this may be a reply to a colleague. It is reported, not relayed.
        event.content.reply_to_message_id = None
        return DESK_PARTITION_ID

    # Outside topics, a reply to a colleague is not for a customer.
    if source.thread_id or is_reply_to_bot or is_reply_to_self or is_command:
        replied_message_id = event.content.reply_to_message_id
        if customer_id := topics.find_customer_id(transaction, source.chat_id, source.thread_id, replied_message_id):
            return customer_id
    # A reply to the bot that matches no customer must not be lost, so the desk's partition retries or reports it.
    return DESK_PARTITION_ID if is_command or (is_message and is_reply_to_bot) else None
