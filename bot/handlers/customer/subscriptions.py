"""The buttons that start and stop notifications, and the event of a changed order. A button returns its toast."""

from contextlib import closing

from bot.core.events import CallbackReceived, SubscribedOrderChanged
from bot.core.handler_context import HandlerContext
from bot.core.messaging import send_customer_text, send_to_customer
from bot.core.outgoing import KeyboardRemoval
from bot.core.unit_of_work import UnitOfWork
from bot.services.notifications import notify_subscriber
from bot.services.order_ownership import save_ownership_evidence
from bot.services.order_reader import OrderHistoryReader
from bot.services.subscriptions import find_subscription, list_own_subscriptions, subscribe_to_order
from bot.telegram.callbacks import SubscribeCallback, UnsubscribeCallback
from bot.telegram.keyboards import build_keyboard
from bot.views.order_status import render_order_status
from bot.views.subscription import hash_order_number, render_unsubscribe_button
from graph.domain.access import OrderAccess, OrderLookup
from graph.domain.order import Order
from graph.domain.order_key import OrderKey
from graph.domain.subscription import get_milestones
from storage.repositories import ledger, runtime_state, subscriptions, tickets
from storage.schema import Subscription


async def handle_subscribe_button(
    context: HandlerContext, event: CallbackReceived, callback: SubscribeCallback
) -> str | None:
    """Subscribe to the order that the button's message showed. The message may be old, so the order is read again."""

    def load_shown_order(unit_of_work: UnitOfWork) -> tuple[Order | None, OrderAccess]:
        return _find_shown_order(unit_of_work, callback), _create_order_access(unit_of_work)

    def subscribe_customer(unit_of_work: UnitOfWork) -> str | None:
        translator = unit_of_work.customer_translator
        if shown_order is None or lookup is None:
            return translator("customer.toast.expired")
        save_ownership_evidence(unit_of_work, order_access)
        # An outage does not prevent subscribing, because ownership is checked before each notification.
        is_unavailable = lookup.result == "unavailable"
        order = shown_order if is_unavailable else _select_order(lookup, OrderKey.from_order(shown_order))
        if order is None:
            return translator("customer.toast.expired")
        if find_subscription(unit_of_work, order):
            return translator("customer.toast.subscribed")
        text = subscribe_to_order(unit_of_work, order)
        if get_milestones(order) != get_milestones(shown_order):
            text = f"{render_order_status(unit_of_work, order)}\n\n{text}"
        is_subscribed = find_subscription(unit_of_work, order) is not None
        buttons = [render_unsubscribe_button(unit_of_work, order.number)] if is_subscribed else []
        send_customer_text(unit_of_work, text, build_keyboard(buttons))
        return None

    shown_order, order_access = await context.run_transaction(load_shown_order)
    lookup = await _look_up_order(order_access, shown_order.number) if shown_order else None
    return await context.complete_entry(subscribe_customer)


def handle_unsubscribe_button(unit_of_work: UnitOfWork, event: CallbackReceived, callback: UnsubscribeCallback) -> str:
    send_to_customer(unit_of_work, KeyboardRemoval(message_id=event.source.message_id))
    for subscription in list_own_subscriptions(unit_of_work):
        if hash_order_number(subscription.order_key.number) == callback.number_hash:
            subscriptions.delete_subscription(unit_of_work.transaction, subscription.id)
    return unit_of_work.customer_translator("customer.toast.unsubscribed")


async def handle_order_changed(context: HandlerContext, event: SubscribedOrderChanged) -> None:
    """Read the order as the subscriber, and notify them. The message commits with the subscription's new state."""

    def load_subscription(unit_of_work: UnitOfWork) -> tuple[Subscription, OrderAccess] | None:
        if runtime_state.get_automation_policy(unit_of_work.transaction).is_paused:
            return None
        for subscription in list_own_subscriptions(unit_of_work):
            if subscription.id == event.subscription_id:
                return subscription, _create_order_access(unit_of_work)
        return None

    def apply_lookup(unit_of_work: UnitOfWork) -> None:
        if unit_of_work.conversation.customer.phone != order_access.identity.phone:
            return  # another account proved the phone during the read, so the next poll checks ownership without it
        save_ownership_evidence(unit_of_work, order_access)
        if order := _select_order(lookup, subscription.order_key):
            notify_subscriber(unit_of_work, subscription, order)
        elif lookup.orders or order_access.unverified_orders:  # the number was reused, or the order has another owner
            subscriptions.delete_subscription(unit_of_work.transaction, subscription.id)

    if loaded_subscription := await context.run_transaction(load_subscription):
        subscription, order_access = loaded_subscription
        lookup = await context.run_until_preempted(_look_up_order(order_access, subscription.order_key.number))
        await context.complete_entry(apply_lookup)


def _find_shown_order(unit_of_work: UnitOfWork, callback: SubscribeCallback) -> Order | None:
    """Return the order of `callback` as the ledger has it, or None if its turn is not this customer's."""
    turn = ledger.find_turn(unit_of_work.transaction, callback.turn_id)
    if not turn or not turn.is_sent or callback.order_index >= len(turn.orders):
        return None
    is_own_turn = tickets.get_ticket(unit_of_work.transaction, turn.ticket_id).customer_id == unit_of_work.partition_id
    is_allowed = is_own_turn and not unit_of_work.conversation.customer.is_banned
    return turn.orders[callback.order_index] if is_allowed else None


def _create_order_access(unit_of_work: UnitOfWork) -> OrderAccess:
    return OrderAccess(OrderHistoryReader(unit_of_work.dependencies), unit_of_work.conversation.identity)


async def _look_up_order(order_access: OrderAccess, number: str) -> OrderLookup:
    with closing(order_access):
        return await order_access.look_up_orders(number)


def _select_order(lookup: OrderLookup, order_key: OrderKey) -> Order | None:
    return next(filter(order_key.matches_order, lookup.orders), None)
