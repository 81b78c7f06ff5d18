"""Finds a request that may correct a completed refund. Another offer would pay more, so an operator answers it."""

from graph.domain.order import Order
from graph.item_typos import find_item_indexes
from graph.state import ActionOffer, CustomerRequest
from graph.text.item_names import match_item_name
from graph.text.items import has_item_limit, names_remainder
from graph.text.references import refers_to_further_unit
from graph.text.request_details import detect_request_detail, names_any_action
from graph.text.short_replies import is_addition, is_correction, is_replacement


def may_correct_refund(request: CustomerRequest, offer: ActionOffer) -> bool:
    """Return True if `request` is for refunded items only, or follows their refund and is evidently no further one."""
    order, text = offer.order, "\n".join(request["messages"])
    refunded_indexes = _get_refunded_indexes(order)
    if not refunded_indexes or not (offer.kind == "refund" or request["should_scan_text"]):
        return False
    named_indexes = _find_named_indexes(request, order)
    has_remaining_items = any(item.remaining_quantity for item in order.items)
    if named_indexes and has_remaining_items and not any(order.items[i].remaining_quantity for i in named_indexes):
        return True
    if is_addition(text) or refers_to_further_unit(text) or names_remainder(text):
        return False
    if order.number not in request["discussed_order_numbers"]:
        return False
    if named_indexes - refunded_indexes:
        kept_indexes = set(match_item_name(text, order.item_titles)) - set(find_item_indexes(text, order))
        return is_replacement(text) or bool(kept_indexes & refunded_indexes)
    # With no model, an intent or an address may be a misreading, so only a keyword shows a request.
    detail = (
        detect_request_detail(request["intent"], "none", text) if request["should_scan_text"] else request["detail"]
    )
    return is_correction(text) or has_item_limit(text) or not (names_any_action(text) or detail != "none")


def requests_unrefunded_item(request: CustomerRequest, order: Order) -> bool:
    """Return True if `request` names an item of `order` of which no unit is refunded."""
    return bool(_find_named_indexes(request, order) - _get_refunded_indexes(order))


def _get_refunded_indexes(order: Order) -> set[int]:
    return {index for index, item in enumerate(order.items) if item.refunded_quantity}


def _find_named_indexes(request: CustomerRequest, order: Order) -> set[int]:
    indexes = {index for name in request["item_names"] for index in match_item_name(name, order.item_titles)}
    return indexes or set(find_item_indexes("\n".join(request["messages"]), order))
