"""Starts and ends a customer's subscriptions, and keeps them in step with what the bot's replies have said."""

from typing import Literal

from aiogram.types import InlineKeyboardMarkup

from bot.core.unit_of_work import UnitOfWork
from bot.telegram.keyboards import build_keyboard
from bot.views.subscription import render_subscribe_button, render_unsubscribe_button
from graph.domain.order import Order
from graph.domain.order_key import OrderKey
from graph.domain.subscription import MAX_SUBSCRIPTIONS, get_milestones
from graph.runner import TurnResult
from storage.repositories import subscriptions
from storage.schema import Subscription, Turn

MAX_SUBSCRIPTION_BUTTONS = 6

# Each is also the locale key `customer.subscription.<outcome>`.
SubscribeOutcome = Literal["until_shipped", "until_delivered", "finished", "limit"]


def list_own_subscriptions(unit_of_work: UnitOfWork) -> list[Subscription]:
    return subscriptions.list_subscriptions(unit_of_work.transaction, unit_of_work.partition_id)


def find_subscription(unit_of_work: UnitOfWork, order: Order) -> Subscription | None:
    return next((entry for entry in list_own_subscriptions(unit_of_work) if entry.order_key.matches_order(order)), None)


def subscribe_to_order(unit_of_work: UnitOfWork, order: Order) -> str:
    """Subscribe the customer to `order`, whose current status they know. Return the text that reports the outcome."""
    outcome = _create_subscription(unit_of_work, order)
    return unit_of_work.customer_translator(f"customer.subscription.{outcome}", number=order.number)


def record_known_status(unit_of_work: UnitOfWork, subscription: Subscription, order: Order) -> None:
    """Record that the customer knows the status of `order`. If that status is final, `subscription` ends."""
    if not order.is_open:
        subscriptions.delete_subscription(unit_of_work.transaction, subscription.id)
    elif (milestones := subscription.known_milestones | get_milestones(order)) != subscription.known_milestones:
        subscriptions.set_known_milestones(unit_of_work.transaction, subscription.id, milestones)


def end_all_subscriptions(unit_of_work: UnitOfWork) -> None:
    subscriptions.delete_customer_subscriptions(unit_of_work.transaction, [unit_of_work.partition_id])
    unit_of_work.conversation.customer.notified_orders = {}


def apply_status_answers(unit_of_work: UnitOfWork, result: TurnResult, reply: str) -> str:
    """Apply the status answers of `result` to the subscriptions. Return `reply`, followed by what has changed.

    An empty `reply` was withheld for review, so the customer has learned nothing and no subscription starts.
    """
    notices = []
    for answer in result.status_answers:
        if answer.detail == "unsubscribe":
            numbers = [order.number for order in answer.orders] or answer.named_numbers
            notices.append(_unsubscribe_from_orders(unit_of_work, numbers))
        elif reply and answer.intent != "refund_status":
            for order in answer.orders:
                # A draft may leave the tracking number out.
                is_tracking_known = not order.is_open or (order.tracking_number or "") in reply
                known_order = order if is_tracking_known else order.model_copy(update={"tracking_number": None})
                if answer.detail == "subscribe":
                    notices.append(subscribe_to_order(unit_of_work, known_order))
                elif subscription := find_subscription(unit_of_work, order):
                    record_known_status(unit_of_work, subscription, known_order)
    return "\n\n".join(dict.fromkeys(filter(None, [reply, *notices])))


def add_subscription_buttons(
    unit_of_work: UnitOfWork, keyboard: InlineKeyboardMarkup | None, result: TurnResult, turn: Turn
) -> InlineKeyboardMarkup | None:
    """Return `keyboard` below a button for each open order whose status `result` gives."""
    numbers = {
        order.number
        for answer in result.status_answers
        if answer.intent != "refund_status" and answer.detail != "unsubscribe"
        for order in answer.orders
    }
    rows = [
        [
            render_unsubscribe_button(unit_of_work, order.number)
            if find_subscription(unit_of_work, order)
            else render_subscribe_button(unit_of_work, order.number, turn.id, index)
        ]
        for index, order in enumerate(result.orders)
        if order.is_open and order.number in numbers
    ]
    return build_keyboard(*rows[:MAX_SUBSCRIPTION_BUTTONS], *keyboard.inline_keyboard if keyboard else ())


def _create_subscription(unit_of_work: UnitOfWork, order: Order) -> SubscribeOutcome:
    """Replace the customer's subscription to the number of `order`, so that a repeated request renews it."""
    transaction, now = unit_of_work.transaction, unit_of_work.now
    milestones, other_count = get_milestones(order), 0
    for subscription in list_own_subscriptions(unit_of_work):
        if subscription.order_key.number != order.number:
            other_count += 1
            continue
        subscriptions.delete_subscription(transaction, subscription.id)
        if subscription.order_key.matches_order(order):
            milestones |= subscription.known_milestones
    if not order.is_open:
        return "finished"
    if other_count >= MAX_SUBSCRIPTIONS:
        return "limit"
    subscription = Subscription(
        customer_id=unit_of_work.partition_id,
        order_key=OrderKey.from_order(order),
        known_milestones=milestones,
        created_at=now,
        polled_at=now,
    )
    subscriptions.add_subscription(transaction, subscription)
    return "until_delivered" if "shipped" in milestones else "until_shipped"


def _unsubscribe_from_orders(unit_of_work: UnitOfWork, numbers: list[str]) -> str:
    """End the subscriptions to `numbers`, or all the customer's if it is empty. Return the text that reports it."""
    for subscription in list_own_subscriptions(unit_of_work):
        if not numbers or subscription.order_key.number in numbers:
            subscriptions.delete_subscription(unit_of_work.transaction, subscription.id)
    translator = unit_of_work.customer_translator
    notices = [translator("customer.subscription.stopped", number=number) for number in numbers]
    return "\n".join(notices) or translator("customer.subscription.all_stopped")
