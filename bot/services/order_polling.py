"""Polls the subscribed orders, one at a time. The leader only detects a change; the customer's partition acts on it."""

import asyncio
import time
from functools import partial

from bot.core.dependencies import Dependencies
from bot.core.events import SubscribedOrderChanged
from bot.core.unit_of_work import UnitOfWork, run_unit_of_work
from graph.domain.access import LOOKUP_TIMEOUT
from graph.domain.order import Order
from graph.domain.subscription import MAX_SUBSCRIPTION_AGE, get_milestones
from graph.errors import UnavailableError, UnreadableOrderError
from storage.db.database import Transaction
from storage.repositories import inbox, runtime_state, subscriptions
from storage.schema import Subscription

NOTIFICATION_DELAY = 0.1  # between two notifications, which leaves two thirds of Telegram's rate limit to replies
BATCH_DELAY = 0.2  # an in-memory source has no `poll_delay`, and its reads must not occupy the process
IDLE_CHECK_INTERVAL = 0.1
IDLE_TIMEOUT = 3.0  # the longest wait of one read for an empty inbox, so that a busy shop's subscribers are not starved


async def poll_subscribed_orders(dependencies: Dependencies) -> None:
    """Periodic task: read every order that was last read more than ORDER_POLL_INTERVAL ago."""
    polled_before = time.time() - dependencies.settings.order_poll_interval

    def list_batch(transaction: Transaction) -> list[Subscription]:
        batch = subscriptions.list_due_subscriptions(transaction, polled_before)
        return [] if batch and runtime_state.get_automation_policy(transaction).is_paused else batch

    while batch := await dependencies.database.run_short_read(list_batch):
        polled_ids, is_source_available = [], True
        for subscription in batch:
            # A failed read counts as a poll, so that one unreadable order does not block the others.
            polled_ids.append(subscription.id)
            if not (is_source_available := await _poll_order(dependencies, subscription)):
                break
        await run_unit_of_work(dependencies, partial(_finish_batch, polled_ids=polled_ids))
        if not is_source_available:
            return
        if len(batch) == subscriptions.BATCH_SIZE:
            await asyncio.sleep(BATCH_DELAY)
            await _wait_for_empty_inbox(dependencies)


async def _poll_order(dependencies: Dependencies, subscription: Subscription) -> bool:
    """Read the order of `subscription` and enqueue an event if it has changed. Return False in an outage."""
    if time.time() - subscription.created_at > MAX_SUBSCRIPTION_AGE:
        return True
    source = dependencies.order_source
    await asyncio.sleep(source.poll_delay)
    if source.poll_delay:
        await _wait_for_empty_inbox(dependencies)
    try:
        async with asyncio.timeout(LOOKUP_TIMEOUT):
            order = await source.get_order(subscription.order_key.number)
    except UnreadableOrderError:
        return True
    except (UnavailableError, TimeoutError):
        return False
    if order and _has_changed(subscription, order):  # an order that an export lacks today may be in the next one
        await asyncio.sleep(NOTIFICATION_DELAY)
        await _wait_for_empty_inbox(dependencies)
        event = SubscribedOrderChanged(subscription_id=subscription.id)
        await run_unit_of_work(
            dependencies, lambda unit_of_work: unit_of_work.enqueue_event(event, subscription.customer_id)
        )
    return True


def _has_changed(subscription: Subscription, order: Order) -> bool:
    is_same_open_order = order.is_open and subscription.order_key.matches_order(order)
    return not is_same_open_order or not get_milestones(order) <= subscription.known_milestones


async def _wait_for_empty_inbox(dependencies: Dependencies) -> None:
    """Wait up to IDLE_TIMEOUT until no instance is handling an event, any of which may need the order source."""
    deadline = time.monotonic() + IDLE_TIMEOUT
    while await dependencies.database.run_read(inbox.has_waiting_entry) and time.monotonic() < deadline:  # noqa: ASYNC110
        await asyncio.sleep(IDLE_CHECK_INTERVAL)


def _finish_batch(unit_of_work: UnitOfWork, polled_ids: list[int]) -> None:
    subscriptions.mark_polled(unit_of_work.transaction, polled_ids, unit_of_work.now)
    subscriptions.delete_expired_subscriptions(unit_of_work.transaction, unit_of_work.now - MAX_SUBSCRIPTION_AGE)
