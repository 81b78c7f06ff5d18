"""Collects the routes of every role, and those that several roles share."""

from bot.core import events
from bot.core.handler_context import HandlerContext, wrap_in_transaction
from bot.handlers import edits, erasure, failures, timers
from bot.handlers.admin import routes as admin
from bot.handlers.base import CallbackRoute, CommandRoute, EventHandler
from bot.handlers.customer import routes as customer
from bot.handlers.help import send_help
from bot.handlers.operator import routes as operator
from bot.services.desk_status import check_desk_status


async def handle_help_command(context: HandlerContext, command: events.CommandReceived) -> None:
    await context.complete_entry(lambda unit_of_work: send_help(unit_of_work, command, COMMANDS))


async def _handle_desk_changed(context: HandlerContext, event: events.DeskChanged) -> None:
    await check_desk_status(context.dependencies)


# In the order of the menus. Of several routes with one name, the first that the sender's roles allow is used.
COMMANDS: tuple[CommandRoute, ...] = (
    *customer.COMMANDS,
    CommandRoute("help", "customer", handle_help_command),
    CommandRoute("forget", "customer", wrap_in_transaction(erasure.handle_forget_command)),
    *operator.COMMANDS,
    CommandRoute("help", "operator", handle_help_command),
    *admin.COMMANDS,
    CommandRoute("forget", "admin", wrap_in_transaction(erasure.handle_forget_command)),
)

# By the `action` of the callback data.
CALLBACKS: dict[str, CallbackRoute] = {
    **customer.CALLBACKS,
    **operator.CALLBACKS,
    **admin.CALLBACKS,
    "forget_me": CallbackRoute("customer", erasure.confirm_erasure),
    "keep_me": CallbackRoute("customer", wrap_in_transaction(erasure.cancel_erasure)),
    "forget_them": CallbackRoute("admin", erasure.confirm_erasure),
}

# Every event but a command and a button press.
EVENTS: dict[type[events.Event], EventHandler] = {
    **customer.EVENTS,
    **operator.EVENTS,
    **admin.EVENTS,
    events.MessageEdited: wrap_in_transaction(edits.handle_message_edited),
    events.EraseCustomer: erasure.handle_erase_customer,
    events.TimerExpired: wrap_in_transaction(timers.handle_timer_expired),
    events.DeliveryFailed: wrap_in_transaction(failures.handle_delivery_failed),
    events.RepostCards: wrap_in_transaction(failures.handle_repost_cards),
    events.DeskChanged: _handle_desk_changed,
}
