"""Resolves a request to the orders and the items that it is about. Customers and operators share this function."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from graph.domain.intent import ACTION_INTENTS, Intent
from graph.domain.order import Order
from graph.domain.order_lines import OrderLine, covers_whole_order
from graph.incidental_items import remove_order_names
from graph.item_typos import correct_reference
from graph.line_resolution import resolve_lines
from graph.order_reference import OrderReference
from graph.text.item_names import is_other_item, match_item_name
from graph.text.items import match_mentioned_items
from graph.text.references import (
    find_described_age,
    find_described_statuses,
    find_ordinal_index,
    refers_to_all_orders,
    refers_to_order_by_day,
)
from graph.text.request_details import is_about_missing_item, is_item_list_change, is_return_of_goods
from graph.text.withdrawals import remove_negated_clauses


@dataclass(frozen=True)
class Resolution:
    orders: list[Order] = field(default_factory=list)  # empty if no order was found
    is_ambiguous: bool = False  # the customer must choose one of `orders`
    # For a request about one order: the lines that it names, or all of them if it names none.
    lines: list[OrderLine] = field(default_factory=list)
    are_lines_unclear: bool = False  # the customer must choose the items


def resolve_request(
    intent: Intent, reference: OrderReference, orders_by_query: Mapping[str, Sequence[Order]], today: date | None = None
) -> Resolution:
    """Return what `reference` points at, given the result of each of its `list_queries`.

    `today` is in the time zone of the orders. Without it, "yesterday's" selects no order.
    """
    titles = [item.title for orders in orders_by_query.values() for order in orders for item in order.items]
    corrected_reference = correct_reference(reference, titles)
    reference = corrected_reference or reference
    orders, is_ambiguous = _resolve_orders(intent, reference, orders_by_query, today)
    if is_ambiguous or len(orders) != 1:
        return Resolution(orders, is_ambiguous)
    if intent == "cancel":
        reference = remove_order_names(reference)
    lines, are_lines_unclear = resolve_lines(reference, orders[0])
    are_lines_unclear |= corrected_reference is not None and not covers_whole_order(lines, orders[0])
    return Resolution(orders, lines=lines, are_lines_unclear=are_lines_unclear)


def _resolve_orders(
    intent: Intent, reference: OrderReference, orders_by_query: Mapping[str, Sequence[Order]], today: date | None
) -> tuple[list[Order], bool]:
    """Return the orders, and whether they are only candidates to choose from."""

    orders_by_number = {order.number: [order] for orders in orders_by_query.values() for order in orders}
    orders_by_query = {**orders_by_number, **orders_by_query}

    def get_orders(queries: Sequence[str]) -> list[Order]:
        orders = {order.number: order for query in queries for order in orders_by_query.get(query, ())}
        return [order for order in orders.values() if order.number not in reference.excluded_numbers]

    if reference.typed_numbers:
        return get_orders(reference.typed_numbers), False

    known_orders = _sort_newest_first(get_orders(reference.list_queries()))
    possible_numbers = {number.casefold() for number in reference.possible_numbers}
    if named_orders := [order for order in known_orders if order.number.casefold() in possible_numbers]:
        return named_orders, len(named_orders) > 1 and intent in ACTION_INTENTS
    # Elsewhere "it has not arrived" describes a problem, and does not select an order.
    is_described = reference.listed_numbers or refers_to_order_by_day(reference.text)
    if is_described and (described_orders := _select_by_description(reference, known_orders, today)):
        if len(described_orders) == 1:
            return described_orders, False
        known_orders = described_orders

    replied_orders, discussed_orders = get_orders(reference.replied_numbers), get_orders(reference.discussed_numbers)
    listed_orders = replied_orders or get_orders(reference.listed_numbers) or discussed_orders
    if selected_orders := _select_by_position(reference.text, listed_orders, known_orders):
        return selected_orders, False

    item_orders = _select_by_item(reference, known_orders)
    if replied_orders:
        matching_orders = [order for order in replied_orders if order in item_orders]
        if item_orders and not matching_orders:  # the reply and the item contradict each other
            return [*replied_orders, *item_orders], True
        orders = matching_orders or replied_orders
    elif item_orders:
        item_orders = _select_eligible(intent, reference, item_orders)
        orders = [order for order in item_orders if order in discussed_orders] or item_orders
        return orders, len(orders) > 1
    elif intent == "refund_status":  # the order under discussion is often not the one that was returned
        refund_orders = [order for order in known_orders if order.has_refund_activity]
        likely_orders = refund_orders or discussed_orders
        is_ambiguous = not likely_orders and len(known_orders) > 1 and not refers_to_all_orders(reference.text)
        return likely_orders or known_orders, is_ambiguous
    elif discussed_orders and not (reference.item_names and intent in ACTION_INTENTS):
        orders = discussed_orders
    else:
        orders = _select_eligible(intent, reference, known_orders)
        return orders, len(orders) > 1 and not refers_to_all_orders(reference.text)
    # A question can be answered for several orders, but an action needs to know which is meant.
    return orders, len(orders) > 1 and intent in ACTION_INTENTS


def _select_by_position(text: str, listed_orders: Sequence[Order], newest_orders: Sequence[Order]) -> list[Order]:
    """Return the orders that `text` names by position: in the list that was shown, or else by age."""
    index = find_ordinal_index(text)
    is_list = len(listed_orders) > 1
    if index == -1:  # lists are shown newest first, so "the last one" could mean either end; take it by age
        return _sort_newest_first(listed_orders if is_list else newest_orders)[:1]
    if is_list and index is not None:
        return list(listed_orders[index : index + 1])
    return list(listed_orders) if is_list and refers_to_all_orders(text) else []


def _select_by_description(reference: OrderReference, orders: Sequence[Order], today: date | None) -> list[Order]:
    """Return the `orders` with the status, or else the date, that `reference` describes: the listed ones, or any."""
    statuses = find_described_statuses(reference.text)
    if not today or (statuses and not refers_to_order_by_day(reference.text)):
        matching_orders = [order for order in orders if order.status in statuses and reference.listed_numbers]
    else:
        # A day is often mentioned for another reason, so it only chooses among the orders with the named item.
        age = find_described_age(remove_negated_clauses(reference.text))
        matching_orders = [
            order
            for order in _select_by_item(reference, orders) or orders
            if order.created_at and (today - order.created_at.date()).days == age
        ]
    return [order for order in matching_orders if order.number in reference.listed_numbers] or matching_orders


def _select_by_item(reference: OrderReference, orders: Sequence[Order]) -> list[Order]:
    """Return the `orders` that contain an item that `reference` names."""
    owners = [order for order in orders for _ in order.items]
    titles = [item.title for order in orders for item in order.items]
    indexes = {
        index
        for name in reference.item_names
        for index in match_item_name(name, titles)
        if not is_other_item(name, titles[index])
    }
    if not indexes and reference.should_scan_text:
        indexes = set(match_mentioned_items(reference.text, titles).indexes)
    numbers = {owners[index].number for index in indexes}
    return [order for order in orders if order.number in numbers]


def _select_eligible(intent: Intent, reference: OrderReference, orders: Sequence[Order]) -> list[Order]:
    """Return the `orders` that a request with `intent` is likely to be about, or all if none is."""
    text = reference.full_text
    is_item_change = intent == "change_order" and reference.detail == "none" and is_item_list_change(text)
    if intent in ("order_status", "cancel") or reference.detail == "address" or is_item_change:
        eligible_orders = [order for order in orders if order.is_open]
    elif intent == "refund_status":
        eligible_orders = [order for order in orders if order.has_refund_activity]
    else:  # a refund, an exchange or a problem is as likely to be about a delivered order
        eligible_orders = [order for order in orders if order.status not in ("cancelled", "refunded")]
        is_return = intent == "refund" and is_return_of_goods(text)
        is_incomplete = reference.detail == "lost" and is_about_missing_item(text)
        if is_return or is_incomplete or reference.detail == "damaged":  # the customer has the goods
            dispatched_orders = [order for order in eligible_orders if not order.awaits_dispatch]
            eligible_orders = dispatched_orders or eligible_orders
    return eligible_orders or list(orders)


def _sort_newest_first(orders: Sequence[Order]) -> list[Order]:
    return sorted(orders, key=lambda order: order.created_at.timestamp() if order.created_at else 0)[::-1]
