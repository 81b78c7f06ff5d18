"""Decides when two requests about one order cannot both be executed, and when the later one replaces the earlier."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from graph.domain.order import ActionKind, Order
from graph.domain.order_lines import OrderLine, covers_whole_order
from graph.item_typos import find_item_indexes
from graph.text.items import adds_or_removes_item, has_item_limit
from graph.text.short_replies import is_addition, is_correction, is_replacement

_FALLBACK = r"(?i)\b(?:if(?! (?:possible|you (?:can|could))\b(?!['’]t))|otherwise|если(?! (?:воз)?можно)|иначе)\b"


class ActionRequest(NamedTuple):
    """A request of `kind` for `lines` of `order`, which the customer made in `messages`."""

    kind: ActionKind
    order: Order
    lines: Sequence[OrderLine]
    messages: Sequence[str]


def are_contradictory(earlier_request: ActionRequest, request: ActionRequest) -> bool:
    """Return True if one of two requests about an order terminates it, and the other needs it to continue."""
    if earlier_request.kind == request.kind or request.order.status == "cancelled":
        return False
    requests = (earlier_request, request)
    return any(map(_terminates_order, requests)) and any(map(_needs_order_to_continue, requests))


def is_retracted_by(earlier_request: ActionRequest, request: ActionRequest, *, is_taken_back: bool = False) -> bool:
    """Return True if `request` contradicts `earlier_request` and shows that the customer no longer wants that one.

    `is_taken_back` says that the customer has withdrawn a request since, which may have been another one.
    """
    text = "\n".join(message for message in request.messages if message not in earlier_request.messages)
    if not (text and are_contradictory(earlier_request, request)) or is_addition(text) or re.search(_FALLBACK, text):
        return False
    is_self_correction = is_correction(text) or is_replacement(text)
    if _terminates_order(request):  # the earlier request still applies if operators decline this one
        return is_self_correction
    if request.kind in ("address", "exchange"):
        return True
    if is_taken_back and request.kind == "change" and adds_or_removes_item(text, request.order.item_titles):
        return True
    # "Refund the teapot soon" may repeat a cancellation, and "sorry, change my email" is compatible with one.
    return has_item_limit(text) or (is_self_correction and bool(find_item_indexes(text, request.order)))


def _terminates_order(request: ActionRequest) -> bool:
    """Return True for a cancellation, or a refund of the whole order before its dispatch."""
    return request.kind == "cancel" or (request.order.awaits_dispatch and _is_whole_refund(request))


def _needs_order_to_continue(request: ActionRequest) -> bool:
    return request.kind != "cancel" and not _is_whole_refund(request)


def _is_whole_refund(request: ActionRequest) -> bool:
    return request.kind == "refund" and (not request.lines or covers_whole_order(request.lines, request.order))
