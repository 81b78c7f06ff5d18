"""An operator's message in the desk: relayed to the customer unless it is internal."""

import asyncio

from bot.core.events import EventSource, MessageContent, OperatorMessageReceived
from bot.core.handler_context import HandlerContext
from bot.core.messaging import send_response
from bot.core.unit_of_work import UnitOfWork
from bot.handlers.operator.notes import consume_album_item, consume_internal_reply, mark_message_internal
from bot.handlers.operator.refund_amount import consume_amount_reply
from bot.services import relay
from bot.services.learning import schedule_learning
from bot.services.takeover import take_over_ticket
from storage.repositories import topics
from storage.repositories.inbox import DESK_PARTITION_ID

# An operator can reply to a message before the sender has stored its link to the customer. This covers that gap.
MESSAGE_LINK_DELAY = 1.0


async def handle_operator_message(context: HandlerContext, event: OperatorMessageReceived) -> None:
    if context.partition_id == DESK_PARTITION_ID:  # intake found no customer for the message
        await asyncio.sleep(MESSAGE_LINK_DELAY)
        await context.complete_entry(lambda unit_of_work: _move_to_customer_partition(unit_of_work, event))
    else:
        await context.complete_entry(lambda unit_of_work: _relay_message(unit_of_work, event))


def _move_to_customer_partition(unit_of_work: UnitOfWork, event: OperatorMessageReceived) -> None:
    source = event.source
    reply_to_message_id = event.content.reply_to_message_id
    customer_id = topics.find_customer_id(
        unit_of_work.transaction, source.chat_id, source.thread_id, reply_to_message_id
    )
    if customer_id:
        unit_of_work.enqueue_event(event, customer_id)
    else:
        text_key = "desk.no_customer" if unit_of_work.dependencies.desk.is_forum else "desk.no_customer_without_topics"
        send_response(unit_of_work, source, unit_of_work.desk_translator(text_key))


def _relay_message(unit_of_work: UnitOfWork, event: OperatorMessageReceived) -> None:
    if consume_album_item(unit_of_work, event) or consume_amount_reply(unit_of_work, event):
        return
    if consume_internal_reply(unit_of_work, event):
        return
    source, content = event.source, event.content
    if unit_of_work.conversation.customer.is_banned:
        mark_message_internal(unit_of_work, event)
        send_response(unit_of_work, source, unit_of_work.desk_translator("desk.customer_banned"))
        return
    if notice := record_operator_reply(unit_of_work, source, content):
        send_response(unit_of_work, source, notice)
    relay.relay_to_customer(unit_of_work, source, content)


def record_operator_reply(unit_of_work: UnitOfWork, source: EventSource, content: MessageContent) -> str | None:
    """Take the ticket over for the reply `content`. If the bot had the chat, return a notice that it no longer does."""
    conversation = unit_of_work.conversation
    was_handed_off = conversation.is_handed_off
    take_over_ticket(unit_of_work, source.user, content.body.text)
    conversation.record_message("operator", content.body.text, content.kind, source.message_id, content=content)
    schedule_learning(unit_of_work)
    return None if was_handed_off else unit_of_work.desk_translator("desk.reopened")
