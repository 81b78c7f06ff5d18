"""The customer's commands, callbacks and events."""

from bot.core.events import CustomerMessageReceived, DeleteCheckpoints, Event, RunTurn, SubscribedOrderChanged
from bot.core.handler_context import wrap_in_transaction
from bot.handlers.base import CallbackRoute, CommandRoute, EventHandler
from bot.handlers.customer import commands, feedback, messages, offers, subscriptions, turn

COMMANDS = (
    CommandRoute("start", "customer", wrap_in_transaction(commands.handle_start_command)),
    CommandRoute("human", "customer", wrap_in_transaction(commands.handle_human_command)),
)

CALLBACKS = {
    "helped": CallbackRoute("customer", wrap_in_transaction(feedback.confirm_answer)),
    "person": CallbackRoute("customer", wrap_in_transaction(feedback.request_operator)),
    "rate": CallbackRoute("customer", wrap_in_transaction(feedback.rate_ticket)),
    "choose": CallbackRoute("customer", wrap_in_transaction(feedback.select_order)),
    "confirm": CallbackRoute("customer", offers.confirm_offer),
    "replace": CallbackRoute("customer", offers.confirm_offer),
    "pick": CallbackRoute("customer", wrap_in_transaction(offers.open_item_picker)),
    "item": CallbackRoute("customer", wrap_in_transaction(offers.toggle_item)),
    "drop": CallbackRoute("customer", wrap_in_transaction(offers.drop_offer)),
    "subscribe": CallbackRoute("customer", subscriptions.handle_subscribe_button),
    "unsubscribe": CallbackRoute("customer", wrap_in_transaction(subscriptions.handle_unsubscribe_button)),
}

EVENTS: dict[type[Event], EventHandler] = {
    CustomerMessageReceived: wrap_in_transaction(messages.handle_customer_message),
    RunTurn: turn.handle_run_turn,
    SubscribedOrderChanged: subscriptions.handle_order_changed,
    DeleteCheckpoints: turn.handle_delete_checkpoints,
}
