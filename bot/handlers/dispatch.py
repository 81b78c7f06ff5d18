"""Authorizes an inbox event and calls its handler."""

from contextlib import suppress

from bot.core.dependencies import Dependencies
from bot.core.events import CallbackReceived, CommandReceived, Event, EventSource, MessageEvent
from bot.core.handler_context import HandlerContext
from bot.core.messaging import send_response
from bot.core.outgoing import TextMessage
from bot.core.unit_of_work import UnitOfWork
from bot.handlers.base import CallbackRoute, get_roles
from bot.handlers.customer.messages import receive_customer_message
from bot.handlers.deferred_presses import defer_press, read_earlier_messages
from bot.handlers.operator.card_routes import UnreadMessagesError, report_rejected_press
from bot.handlers.operator.notes import mark_message_internal
from bot.handlers.registry import CALLBACKS, COMMANDS, EVENTS, handle_help_command
from bot.services.desk_status import is_desk_public, is_desk_suspended
from bot.telegram.callbacks import Callback, unpack_callback
from bot.telegram.client import API_ERRORS
from bot.telegram.formatting import MAX_ALERT_LENGTH, FormattedText, truncate_text
from storage.repositories.inbox import DESK_PARTITION_ID

MAX_TOAST_LENGTH = 50  # a longer text is shown as an alert, which stays until it is dismissed


async def dispatch_event(context: HandlerContext, event: Event) -> None:
    if isinstance(event, MessageEvent) and event.source.is_desk and await is_desk_suspended(context.dependencies):
        await _reject_desk_message(context, event.source)
    elif isinstance(event, CommandReceived):
        await _dispatch_command(context, event)
    elif isinstance(event, CallbackReceived):
        await _dispatch_callback(context, event)
    else:
        await EVENTS[type(event)](context, event)


async def _reject_desk_message(context: HandlerContext, source: EventSource) -> None:
    body = FormattedText(text=context.dependencies.desk_translator("desk.public"))
    notice = TextMessage(body=body, thread_id=source.thread_id, reply_to_message_id=source.message_id)
    # Addressed by the real chat id, because the outbox of DESK_CHAT_ALIAS is paused while the desk is suspended.
    await context.complete_entry(lambda unit_of_work: unit_of_work.enqueue_message(source.chat_id, notice))


async def _dispatch_command(context: HandlerContext, command: CommandReceived) -> None:
    source, has_customer = command.source, context.partition_id != DESK_PARTITION_ID

    def receive_command(unit_of_work: UnitOfWork) -> bool:
        if source.is_desk:
            mark_message_internal(unit_of_work, command)
        return unit_of_work.conversation.customer.is_banned

    is_banned = has_customer and await context.run_transaction(receive_command)
    if is_banned and not source.is_desk:
        return

    # Telegram sends /start to a group when the bot is added to it.
    name = "help" if source.is_desk and command.name == "start" else command.name
    named_routes = [route for route in COMMANDS if route.name == name]
    roles = get_roles(context.dependencies.settings, source)
    allowed_route = next((route for route in named_routes if route.role in roles), None)

    if not source.is_desk and _is_ordinary_message(command, is_known_command=bool(named_routes)):
        await context.complete_entry(
            lambda unit_of_work: receive_customer_message(unit_of_work, source, command.content)
        )
    elif allowed_route and allowed_route.opens_ticket and is_banned:
        refusal = context.dependencies.desk_translator("desk.customer_banned")
        await context.complete_entry(lambda unit_of_work: send_response(unit_of_work, source, refusal))
    elif allowed_route and (allowed_route.role != "ticket" or has_customer):
        await allowed_route.handler(context, command)
    elif source.is_desk:
        is_admin_command = any(route.role == "admin" for route in named_routes)
        reason = "needs_ticket" if allowed_route else "admin_only" if is_admin_command else "unknown"
        text = context.dependencies.desk_translator(f"commands.refused.{reason}")
        await context.complete_entry(lambda unit_of_work: send_response(unit_of_work, source, text))
    else:
        await handle_help_command(context, command)


def _is_ordinary_message(command: CommandReceived, *, is_known_command: bool) -> bool:
    """Return True if a customer's `command` is a sentence that happens to begin with a slash."""
    word_count = len(command.arguments.split())
    if command.name == "start":
        return word_count > 1  # a single word is the payload of a deep link
    return word_count > 0 and (command.name == "help" or not is_known_command)


async def _dispatch_callback(context: HandlerContext, event: CallbackReceived) -> None:
    if not event.is_deferred:
        try:
            await _answer_query(context.dependencies, event, await _handle_press(context, event))
            return
        except UnreadMessagesError:
            await _answer_query(
                context.dependencies, event, context.dependencies.desk_translator("desk.toast.deferred")
            )
        event = await defer_press(context, event)
    await read_earlier_messages(context)
    await _handle_press(context, event)


async def _handle_press(context: HandlerContext, event: CallbackReceived) -> str | None:
    """Authorize `event` and call its handler. Return the toast, if any."""
    if (callback := unpack_callback(event.data)) is None:
        return None
    route = CALLBACKS[callback.action]
    denial = await _find_access_denial(context.dependencies, route, event.source, callback)
    if denial and event.is_deferred:
        await context.complete_entry(lambda unit_of_work: report_rejected_press(unit_of_work, event, denial))
    return denial or await route.handler(context, event, callback)


async def _answer_query(dependencies: Dependencies, event: CallbackReceived, toast: str | None) -> None:
    with suppress(*API_ERRORS):  # Telegram rejects a late answer, which is harmless
        await dependencies.bot.answer_callback_query(
            event.query_id, toast and truncate_text(toast, MAX_ALERT_LENGTH), len(toast or "") > MAX_TOAST_LENGTH
        )


async def _find_access_denial(
    dependencies: Dependencies, route: CallbackRoute, source: EventSource, callback: Callback
) -> str | None:
    """Return the toast that explains why the sender of `source` may not use `route`, or None if they may."""
    translator = dependencies.desk_translator
    if route.role == "customer":
        return None if callback.partition_id == source.chat_id else translator("desk.toast.closed")
    if route.role == "admin":
        return None if source.user.id in dependencies.settings.admin_ids else translator("commands.refused.admin_only")
    try:
        # A user who has left the group can still press its old buttons.
        if not source.is_desk or not await dependencies.desk.has_member(source.user.id):
            return translator("desk.toast.not_operator")
        if await (is_desk_public(dependencies) if route.moves_money else is_desk_suspended(dependencies)):
            return translator("desk.public")
    except API_ERRORS:
        return translator("desk.toast.unchecked")
    return None
