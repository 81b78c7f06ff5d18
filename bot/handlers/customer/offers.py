"""The buttons under an offered action. Each handler returns its toast, if any."""

from functools import partial

from bot.core.events import CallbackReceived
from bot.core.handler_context import HandlerContext
from bot.core.messaging import send_customer_text, send_response, send_to_customer
from bot.core.outgoing import KeyboardRemoval
from bot.core.unit_of_work import UnitOfWork
from bot.services.actions import set_lines_and_reprice
from bot.services.corrected_requests import build_action_request, list_replaced_cards
from bot.services.offers import submit_offer
from bot.services.order_reader import fetch_order
from bot.services.turn_queue import enqueue_action_update
from bot.telegram.callbacks import OfferCallback, OfferItemCallback
from bot.views.customer_action import render_offer, render_offer_keyboard
from graph.domain.approval import has_sold_out_variant
from graph.domain.order import Order
from graph.domain.order_lines import OrderLine
from graph.domain.product import ExchangeOptions
from graph.products import find_exchange_options
from storage.repositories import actions
from storage.schema import Action


async def confirm_offer(context: HandlerContext, event: CallbackReceived, callback: OfferCallback) -> str | None:
    """Pass the action to the desk. The order and the stock are read again, since the offer may be days old."""
    action = await context.run_transaction(partial(_find_offer, action_id=callback.action_id))
    shop_order = await fetch_order(context.dependencies.order_source, action.order_number) if action else None
    catalog, exchange_options = context.dependencies.catalog, None
    if action and action.kind == "exchange" and catalog.is_configured:
        item_indexes = [line.item_index for line in action.lines]
        exchange_options = await find_exchange_options(
            catalog, action.order_snapshot, item_indexes, action.request_messages
        )
    return await context.complete_entry(
        partial(
            _validate_and_submit_offer,
            event=event,
            callback=callback,
            shop_order=shop_order,
            exchange_options=exchange_options,
        )
    )


def drop_offer(unit_of_work: UnitOfWork, event: CallbackReceived, callback: OfferCallback) -> str | None:
    if _find_offer(unit_of_work, callback.action_id) is None:
        return _reject_press(unit_of_work, event, callback.action_id)
    unit_of_work.conversation.drop_offers()
    send_to_customer(unit_of_work, KeyboardRemoval(message_id=event.source.message_id))
    send_customer_text(unit_of_work, unit_of_work.customer_translator("customer.dropped"))
    enqueue_action_update(unit_of_work, "dropped")
    return None


def open_item_picker(unit_of_work: UnitOfWork, event: CallbackReceived, callback: OfferCallback) -> str | None:
    """Show the items with none chosen if the offer was for several, since the customer wants fewer."""
    if (action := _find_offer(unit_of_work, callback.action_id)) is None:
        return _reject_press(unit_of_work, event, callback.action_id)
    _show_lines(unit_of_work, event, action, action.lines if len(action.lines) == 1 else [])
    return None


def toggle_item(unit_of_work: UnitOfWork, event: CallbackReceived, callback: OfferItemCallback) -> str | None:
    """Choose one more unit of the item, or none once all of them are chosen."""
    action, item_index = _find_offer(unit_of_work, callback.action_id), callback.item_index
    if action is None or action.kind not in ("refund", "exchange") or item_index >= len(action.order_snapshot.items):
        return _reject_press(unit_of_work, event, callback.action_id)
    order = action.order_snapshot
    quantities = {line.item_index: line.quantity for line in action.lines}
    quantity, max_quantity = quantities.get(item_index, 0), order.items[item_index].remaining_quantity
    quantities[item_index] = 0 if quantity >= max_quantity else min(quantity + 1, max_quantity)
    lines = [OrderLine.from_item(order, index, count) for index, count in sorted(quantities.items()) if count]
    _show_lines(unit_of_work, event, action, lines)
    return None


def _validate_and_submit_offer(
    unit_of_work: UnitOfWork,
    *,
    event: CallbackReceived,
    callback: OfferCallback,
    shop_order: Order | None,
    exchange_options: list[ExchangeOptions] | None,
) -> str | None:
    action = _find_offer(unit_of_work, callback.action_id)
    if action is None or (shop_order and not action.order_key.matches_order(shop_order)):
        return _reject_press(unit_of_work, event, callback.action_id)
    is_stale = action.revision != callback.revision  # the items were changed after this button was rendered
    if exchange_options is not None and not is_stale:
        action.exchange_options = exchange_options
    if is_stale or has_sold_out_variant(action.lines, action.exchange_options):
        _show_lines(unit_of_work, event, action, action.lines)
        return unit_of_work.customer_translator("customer.toast.changed" if is_stale else "customer.toast.sold_out")
    if callback.action == "replace" and action.kind == "refund":
        action.kind = "exchange"
    send_to_customer(unit_of_work, KeyboardRemoval(message_id=event.source.message_id))
    submit_offer(unit_of_work, action, shop_order or action.order_snapshot)
    return None


def _find_offer(unit_of_work: UnitOfWork, action_id: int) -> Action | None:
    """Return the action `action_id` only if it is on offer to the partition's customer: callback data can be forged."""
    conversation = unit_of_work.conversation
    if conversation.current_ticket is None or conversation.customer.is_banned:
        return None
    offers = actions.list_offers(unit_of_work.transaction, conversation.current_ticket)
    return next((action for action in offers if action.id == action_id), None)


def _show_lines(unit_of_work: UnitOfWork, event: CallbackReceived, action: Action, lines: list[OrderLine]) -> None:
    """Make `action` cover `lines`, and turn the message that was pressed into its item picker."""
    if lines != action.lines:
        set_lines_and_reprice(action, lines)
        action.revision += 1
    replaced_cards = list_replaced_cards(unit_of_work, build_action_request(action))
    body = render_offer(unit_of_work, action, replaced_cards, is_picking=True)
    markup = render_offer_keyboard(unit_of_work, action, is_picking=True)
    send_response(unit_of_work, event.source, body, markup, edit_in_place=True)


def _reject_press(unit_of_work: UnitOfWork, event: CallbackReceived, action_id: int) -> str:
    """Remove the buttons of the action `action_id`, which is not on offer, and return the toast that says why."""
    send_to_customer(unit_of_work, KeyboardRemoval(message_id=event.source.message_id))
    is_sent = any(card.actions[-1].id == action_id for card in unit_of_work.conversation.list_action_cards())
    return unit_of_work.customer_translator("customer.toast.offer_sent" if is_sent else "customer.toast.offer_closed")
