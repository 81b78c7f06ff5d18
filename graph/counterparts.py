"""Resolves "the other one": the counterpart of the order or the item that the ticket has just dealt with.

After an offer for a whole order it is another order. After an offer for a part of one it is another item.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from graph.domain.intent import ORDER_INTENTS, STATUS_INTENTS, Intent, RequestDetail
from graph.domain.order import ActionKind, Order, Quantity
from graph.domain.order_lines import list_remaining_lines
from graph.item_typos import find_item_indexes
from graph.order_reference import OrderReference
from graph.request import create_request, is_action_request
from graph.state import CustomerRequest, OfferRecord, TurnInput
from graph.text.item_names import is_other_item, match_item_name
from graph.text.items import has_item_object
from graph.text.order_numbers import extract_order_numbers, has_order_number
from graph.text.references import extends_request, is_bare_counterpart, refers_to_counterpart
from graph.text.short_replies import is_status_question

# A "change" is absent, because only the customer's earlier words say what it was.
REQUESTS_BY_KIND: dict[ActionKind, tuple[Intent, RequestDetail]] = {
    "refund": ("refund", "none"),
    "cancel": ("cancel", "none"),
    "exchange": ("change_order", "exchange"),
    "address": ("change_order", "address"),
}


@dataclass(frozen=True)
class Antecedent:
    """What the ticket has just dealt with."""

    order_number: str
    text: str  # the customer's last message about it
    confirmed_offers: Sequence[OfferRecord]  # for any order, oldest first
    open_request: CustomerRequest | None  # its offer, which is for this order, awaits confirmation

    @property
    def offers(self) -> list[OfferRecord]:
        """The offers for this order, oldest first."""
        offers = [offer for offer in self.confirmed_offers if offer["order_number"] == self.order_number]
        return [*offers, self.open_request["last_offer"]] if self.open_request else offers


def find_antecedent(
    request: CustomerRequest,
    other_requests: Sequence[CustomerRequest],
    turn_input: TurnInput,
    previous_texts: Sequence[str],
) -> Antecedent | None:
    """Return what `request` asks for the counterpart of. Return None if it does not, or has had its own offer."""
    numbers, messages = turn_input["recent_order_numbers"], request["messages"]
    if len(numbers) != 1 or request["discussed_order_numbers"] != numbers or "last_offer" in request:
        return None
    text = messages[0] if messages else ""
    if not refers_to_counterpart(text) or extract_order_numbers(text) or has_item_object(text):
        return None
    open_requests = (
        other for other in other_requests if "last_offer" in other and other["last_offer"]["order_number"] in numbers
    )
    previous_text = next((other for other in reversed(previous_texts) if other not in messages), "")
    confirmed_offers = turn_input.get("confirmed_offers", ())
    antecedent = Antecedent(numbers[0], previous_text, confirmed_offers, next(open_requests, None))
    # After "where is my other order?", "cancel the other one" may mean that same order.
    return antecedent if antecedent.offers or extends_request(text) else None


def build_counterpart_request(
    request: CustomerRequest, antecedent: Antecedent, turn_input: TurnInput
) -> CustomerRequest | None:
    """Return the new `request` with the action that it repeats, or None if it identifies its subject otherwise."""
    text = "\n".join(request["messages"])
    if request["order_numbers"] or set(request["replied_order_numbers"]) - {antecedent.order_number}:
        return None
    repeats_question = request["intent"] in STATUS_INTENTS or is_status_question(antecedent.text)
    if is_bare_counterpart(text) and antecedent.offers and not repeats_question:
        request = _repeat_action(request, antecedent, turn_input)
    if request["intent"] not in ORDER_INTENTS:
        return None
    # A model may fill in the items of an earlier message, or "the other one" itself, and may guess at an order.
    return request | {
        "item_names": [],
        "should_scan_text": True,
        "replied_order_numbers": [],
        "excluded_order_numbers": [],
    }


def _repeat_action(request: CustomerRequest, antecedent: Antecedent, turn_input: TurnInput) -> CustomerRequest:
    """Return a request for the action of the last offer of `antecedent`, or `request` if that is not known."""
    kind = antecedent.offers[-1]["kind"]
    if (source := antecedent.open_request) and (kind != "change" or source["intent"] == "cancel"):
        request = create_request(turn_input, source["intent"])
        return request | {"detail": source["detail"], "new_address": source["new_address"], "needs_draft": False}
    if kind not in REQUESTS_BY_KIND or REQUESTS_BY_KIND[kind] == (request["intent"], request["detail"]):
        return request
    intent, detail = REQUESTS_BY_KIND[kind]
    return create_request(turn_input, intent) | {"detail": detail}


def exclude_other_readings(
    reference: OrderReference, request: CustomerRequest, antecedent: Antecedent, orders: Sequence[Order]
) -> OrderReference:
    """Return `reference` without those of the customer's `orders` that cannot be or contain the counterpart."""
    if reference.typed_numbers:
        return reference
    if any(find_item_indexes(reference.text, order) for order in orders):
        return replace(reference, discussed_numbers=())
    order = next((order for order in orders if order.number == antecedent.order_number), None)
    if not (order and _may_mean_item(request, antecedent, order)):
        last_kinds = [offer["kind"] for offer in antecedent.offers[-1:] if is_action_request(request)]
        settled_numbers = [
            offer["order_number"]
            for offer in antecedent.confirmed_offers
            if offer["kind"] in last_kinds and not offer["quantities"]
        ]
        return replace(reference, excluded_numbers=[antecedent.order_number, *settled_numbers])

    offered_titles = _get_offered_titles(antecedent)
    if not offered_titles.isdisjoint(_count_free_units(antecedent, order)):  # one of two mugs
        candidates = [order]
    elif not offered_titles or has_order_number(antecedent.text, order.number):  # it may as well be an order
        candidates = list(orders)
    else:
        candidates = [other for other in orders if other == order or _select_similar_items(other, offered_titles)]
    excluded_numbers = [other.number for other in orders if other not in candidates]
    return replace(reference, discussed_numbers=(), excluded_numbers=excluded_numbers)


def preselect_counterpart(request: CustomerRequest, antecedent: Antecedent, order: Order) -> CustomerRequest:
    """Return `request` with the items of `order` that its offer starts from. With none, the customer picks them."""
    offered_titles = _get_offered_titles(antecedent)
    if order.number != antecedent.order_number:
        quantities = _select_similar_items(order, offered_titles)
        return _set_selection(request, order, quantities) if quantities else request
    if not _may_mean_item(request, antecedent, order):
        return request
    free_titles = set(_count_free_units(antecedent, order))
    titles = offered_titles & free_titles or free_titles
    quantities = dict.fromkeys(titles, 1) if offered_titles and len(titles) == 1 else {}
    source = antecedent.open_request
    if source and source["intent"] == request["intent"] and extends_request(request["messages"][0]):
        # One offer covers both, and supersedes that of `source`.
        request = request | {"messages": [*source["messages"], *request["messages"]]}
        for title, quantity in source["last_offer"]["quantities"].items():
            quantities[title] = quantities.get(title, 0) + quantity
    return _set_selection(request, order, quantities)


def replaces_open_request(request: CustomerRequest, antecedent: Antecedent, order: Order) -> bool:
    """Return True if the offer of `request` for `order` corrects or includes the one that awaits confirmation."""
    if not (source := antecedent.open_request):
        return False
    is_merged = order.number == antecedent.order_number and source["intent"] == request["intent"]
    return is_merged or not extends_request(request["messages"][0])


def _may_mean_item(request: CustomerRequest, antecedent: Antecedent, order: Order) -> bool:
    """Return True if the counterpart may be another item of `order`, the order of `antecedent`."""
    if not is_action_request(request) or request["detail"] == "address":
        return False
    if sum(item.quantity for item in order.items) <= 1 or not _count_free_units(antecedent, order):
        return False
    if antecedent.offers:
        return antecedent.offers[-1]["kind"] not in ("cancel", "address")
    return order.has_refund_activity or bool(find_item_indexes(antecedent.text, order))


def _get_offered_titles(antecedent: Antecedent) -> set[str]:
    return set(antecedent.offers[-1]["quantities"]) if antecedent.offers else set()


def _count_free_units(antecedent: Antecedent, order: Order) -> dict[str, Quantity]:
    """Return, by title, the units of `order` that are neither refunded nor in an offer of `antecedent`."""
    counts: dict[str, Quantity] = {}
    for line in list_remaining_lines(order):
        offered_count = sum(offer["quantities"].get(line.title, 0) for offer in antecedent.offers)
        counts[line.title] = counts.get(line.title, -offered_count) + line.quantity
    return {title: count for title, count in counts.items() if count > 0}


def _select_similar_items(order: Order, titles: set[str]) -> dict[str, Quantity]:
    """Return, by title, the remaining units of `order` that are the same kind of item as one of `titles`."""
    return {
        line.title: line.quantity
        for line in list_remaining_lines(order)
        if any(match_item_name(title, [line.title]) and not is_other_item(title, line.title) for title in titles)
    }


def _set_selection(request: CustomerRequest, order: Order, quantities: Mapping[str, Quantity]) -> CustomerRequest:
    """Return `request` with `quantities` as its last offer, whose lines a text that names no item inherits."""
    # The offer that is built from it replaces this record, and has the real kind.
    record = OfferRecord(kind="refund", order_number=order.number, quantities=dict(quantities), description="")
    return request | {"last_offer": record}
