"""Defers an operator's decision until a turn has read the customer's earlier messages.

The press stays at the head of its partition and runs that turn itself, so no later event can overtake or delay it.
"""

from bot.core.events import CallbackReceived, RunTurn
from bot.core.handler_context import HandlerContext, NestedHandlerContext, PreemptedError
from bot.core.logs import logger
from bot.core.unit_of_work import UnitOfWork
from bot.handlers.customer.turn import handle_run_turn
from bot.services.handoff import mark_unanswered, send_wait_notice
from bot.services.unread_messages import list_unread_messages, relay_unread_messages
from storage.db.database import StorageError, translate_outage_errors
from storage.repositories import inbox


async def defer_press(context: HandlerContext, event: CallbackReceived) -> CallbackReceived:
    """Store and return `event` with `is_deferred` set, so that a rerun after a crash does not rely on a toast."""
    deferred_event = event.model_copy(update={"is_deferred": True})
    payload = deferred_event.serialize_payload()
    await context.run_transaction(
        lambda unit_of_work: inbox.replace_payload(unit_of_work.transaction, context.entry, payload)
    )
    return deferred_event


async def read_earlier_messages(context: HandlerContext) -> None:
    """Run a turn on the pending messages. If it fails, relay them to operators, so that none is left unread."""
    thread_id = await context.run_transaction(lambda unit_of_work: unit_of_work.conversation.customer.thread_id)
    turn_context = NestedHandlerContext(
        context.dependencies, context.entry, context.wakeup_event, context.is_backlogged
    )
    try:
        with translate_outage_errors():
            await handle_run_turn(turn_context, RunTurn(thread_id=thread_id))
    except (PreemptedError, StorageError):
        raise
    except Exception:
        logger.exception("turn failed before a decision", partition_id=context.partition_id, entry_id=context.entry.id)
        await context.run_transaction(_hand_off_unread_messages)


def _hand_off_unread_messages(unit_of_work: UnitOfWork) -> None:
    if list_unread_messages(unit_of_work):
        unit_of_work.conversation.apply_transition("operator_needed")
        mark_unanswered(unit_of_work)
        relay_unread_messages(unit_of_work)
        send_wait_notice(unit_of_work)
