"""Turns a resolved request into the action that the customer is asked to confirm."""

from collections.abc import Sequence
from dataclasses import replace

from graph.domain.order import DISPATCHED_ORDER_STATUSES, ActionKind, Order
from graph.domain.order_lines import covers_whole_order
from graph.item_typos import correct_item_typos, find_item_indexes
from graph.loss_reports import find_loss_report
from graph.policies import PolicyTopic, find_policy
from graph.ports import KnowledgeSearch, ProductSearch
from graph.products import find_exchange_options
from graph.request import build_reference, is_loss_report
from graph.resolution import resolve_request
from graph.state import ActionOffer, CustomerRequest, OfferRecord, Prompt
from graph.text.item_names import match_item_name
from graph.text.items import has_item_limit, has_item_object, names_remainder, names_whole_order
from graph.text.order_numbers import extract_order_numbers
from graph.text.request_details import is_about_missing_item, is_about_non_goods, names_action
from graph.text.short_replies import has_question_marker
from graph.text.withdrawals import find_withdrawal


def refine_request(request: CustomerRequest, order: Order, previous_texts: Sequence[str]) -> CustomerRequest:
    """Return `request` as what it means for `order`, after the customer's `previous_texts` in this ticket."""
    if request["detail"] != "none":
        return request
    # Delivered goods cannot be cancelled or changed in the order any more, only returned or exchanged.
    is_delivered = order.status == "delivered"
    if request["intent"] == "refund" or (request["intent"] == "cancel" and is_delivered):
        request = _add_loss_report(request, order, previous_texts)
        return _add_previous_items(request, order, previous_texts) if request["detail"] == "none" else request
    is_delivered_change = request["intent"] == "change_order" and is_delivered
    if is_delivered_change and not is_about_non_goods("\n".join(request["messages"])):
        return request | {"detail": "exchange"}
    return request


def inherit_confirmed_offer(
    request: CustomerRequest, order: Order, confirmed_offers: Sequence[OfferRecord]
) -> CustomerRequest:
    """Return `request` with those lines of the last of `confirmed_offers` for `order` that it does not name itself.

    Otherwise "sorry, only one" or "please refund me soon" would request the whole order.
    """
    records = [record for record in confirmed_offers if record["order_number"] == order.number and record["quantities"]]
    if not records or "last_offer" in request or request["intent"] == "cancel" or request["detail"] == "address":
        return request
    text, record = correct_item_typos("\n".join(request["messages"]), order.item_titles), records[-1]
    if names_remainder(text) or names_whole_order(text):
        return request
    quantities = {title: count for title, count in record["quantities"].items() if not match_item_name(text, [title])}
    should_scan_text = request["should_scan_text"] or not request["item_names"]
    return request | {"last_offer": record | {"quantities": quantities}, "should_scan_text": should_scan_text}


def build_offer(request: CustomerRequest, order: Order, knowledge: KnowledgeSearch) -> ActionOffer:
    """Return the offer for `request`, whose typed order number is that of `order`."""
    resolution = resolve_request(request["intent"], build_reference(request), {order.number: [order]})
    is_whole_order = covers_whole_order(resolution.lines, order) and not resolution.are_lines_unclear
    kind = _choose_kind(request, order, is_whole_order=is_whole_order)
    topic = _choose_topic(request, kind, order, is_whole_order=is_whole_order)
    policy = find_policy(knowledge, topic, request["language"], order)
    if kind not in ("refund", "exchange"):
        return ActionOffer(kind, order, [], are_lines_unclear=False, policy=policy)
    # A refund that names no item means the whole order. An exchange, a damaged item or a missing one rarely does.
    is_about_items = topic in ("exchange", "damaged", "missing_item")
    if is_about_items and is_whole_order and len(resolution.lines) > 1 and not request["item_names"]:
        return ActionOffer(kind, order, [], are_lines_unclear=True, policy=policy)
    return ActionOffer(kind, order, resolution.lines, resolution.are_lines_unclear, policy)


def build_offer_record(request: CustomerRequest, offer: ActionOffer) -> OfferRecord:
    is_free_text = offer.kind in ("exchange", "change")
    return OfferRecord(
        kind=offer.kind,
        order_number=offer.order.number,
        quantities={line.title: line.quantity for line in offer.lines},
        description="\n".join(request["messages"]) if is_free_text else request["new_address"],
    )


def is_superseded(request: CustomerRequest, new_request: CustomerRequest) -> bool:
    """Return True if the offer of `new_request` is the same refund as that of `request`, or one with more units."""
    record, new_record = request.get("last_offer"), new_request.get("last_offer")
    if not (record and new_record and record["quantities"] and record["order_number"] == new_record["order_number"]):
        return False
    return record["kind"] == new_record["kind"] == "refund" and all(
        quantity <= new_record["quantities"].get(title, 0) for title, quantity in record["quantities"].items()
    )


async def add_exchange_options(prompt: Prompt | None, catalog: ProductSearch | None) -> Prompt | None:
    """Return `prompt` with the variants that are in stock, if it offers an exchange."""
    if not (prompt and catalog and (offer := prompt.offer) and offer.kind == "exchange"):
        return prompt
    item_indexes = [line.item_index for line in offer.lines] or range(len(offer.order.items))
    options = await find_exchange_options(catalog, offer.order, item_indexes, prompt.request["messages"])
    return replace(prompt, offer=replace(offer, exchange_options=options))


def _add_loss_report(request: CustomerRequest, order: Order, previous_texts: Sequence[str]) -> CustomerRequest:
    """Return the refund `request` with the damage or loss that the customer has reported of the same goods."""
    text = "\n".join([*request["messages"], *request["item_names"]])
    item_indexes = set(find_item_indexes(text, order))
    is_discussed = order.number in request["discussed_order_numbers"]
    report = find_loss_report(previous_texts, order, item_indexes, discussed_text_count=1 if is_discussed else 0)
    if report is None:
        return request
    if report.names_items and not (item_indexes or request["item_names"]):
        request = request | {"messages": [report.text, *request["messages"]], "should_scan_text": True}
    return request | {"detail": report.detail}


def _add_previous_items(request: CustomerRequest, order: Order, previous_texts: Sequence[str]) -> CustomerRequest:
    """Return the offline refund `request` with the previous message, if only that says which items it is about."""
    text = "\n".join(request["messages"])
    if not request["should_scan_text"] or "last_offer" in request or extract_order_numbers(text):
        return request
    has_own_scope = names_whole_order(text) or has_item_object(text) or has_item_limit(text)
    previous_text = next(
        (other for other in reversed(previous_texts) if other and other not in request["messages"]), ""
    )
    is_discussed = order.status == "delivered" and order.number in request["discussed_order_numbers"]
    is_related = names_action(previous_text, "refund") or (is_discussed and not has_question_marker(previous_text))
    if has_own_scope or not is_related or order.has_refund_activity or find_withdrawal(previous_text):
        return request
    if find_item_indexes(text, order) or not find_item_indexes(previous_text, order):
        return request
    return request | {"messages": [previous_text, *request["messages"]]}


def _choose_kind(request: CustomerRequest, order: Order, *, is_whole_order: bool) -> ActionKind:
    if request["intent"] == "change_order":
        return request["detail"] if request["detail"] in ("address", "exchange") else "change"
    if request["intent"] == "cancel" and order.status != "delivered":
        return "cancel" if is_whole_order else "change"  # removing one item must not cancel the rest
    # There is no money to return, and what the customer can still want is not to get the order.
    is_cancellable = order.is_open and order.status not in DISPATCHED_ORDER_STATUSES
    if order.payment_status == "unpaid" and is_cancellable and not is_loss_report(request):
        return "cancel" if is_whole_order else "change"
    return "refund"


def _choose_topic(request: CustomerRequest, kind: ActionKind, order: Order, *, is_whole_order: bool) -> PolicyTopic:
    if request["detail"] == "lost" and (not is_whole_order or is_about_missing_item("\n".join(request["messages"]))):
        return "missing_item"
    if request["detail"] == "damaged" or request["detail"] == "lost":
        return request["detail"]
    if kind != "refund":
        return kind
    return "cancel" if order.awaits_dispatch else "return"
