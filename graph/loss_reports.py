"""Finds the damage or loss that a customer has reported in earlier messages. A refund does not restock such goods."""

import re
from collections.abc import Sequence, Set
from typing import NamedTuple

from graph.domain.intent import LOSS_DETAILS, RequestDetail
from graph.domain.order import Order
from graph.item_typos import find_item_indexes
from graph.text.order_numbers import extract_order_numbers
from graph.text.request_details import detect_request_detail

# "What if it arrives broken?" and "is it lost?" report nothing, whereas "it came broken, what now?" does.
_HYPOTHETICAL_CLAUSE = r"(?i)\b(?:if|in case|do you|если|вдруг(?=[^.,!]*\?)|в случае)\b[^.,?!\n]*"
_QUESTION_CLAUSE = r"(?i)(?:^|(?<=[.,!?\n]))(?:[^.,!?\n]*+\?|\s*+(?:is|are|can|could|does|did|will)\b[^.,!?\n]*)"
_ARRIVAL = (
    r"(?i)\b(?:came|arrived|received|found|turned up|приш[её]л|пришл[аои]|получил[аи]?|наш[её]л(?:ся)?|нашл\w+)\b"
)
_PARCEL = r"(?i)\b(?:it|they|them|parcel|package|order|посылк\w+|заказ\w*|он[аи]?|е[её]|его|их)\b"
_NEGATION = r"(?i)\b(?:not|never|nothing|не)\b|n['’]?t\b"


class LossReport(NamedTuple):
    text: str
    detail: RequestDetail
    names_items: bool


def find_loss_report(
    texts: Sequence[str], order: Order, item_indexes: Set[int], *, discussed_text_count: int
) -> LossReport | None:
    """Return the latest report in `texts` about any of `item_indexes` of `order` or, if that is empty, about any item.

    A report that names neither an item nor the order counts only in the last `discussed_text_count` of `texts`.
    A loss does not count once a later text says that the goods have arrived.
    """
    has_arrived = False
    for age, text in enumerate(reversed(texts)):
        numbers = extract_order_numbers(text)
        named_indexes = find_item_indexes(text, order)
        is_other_item = item_indexes and named_indexes and item_indexes.isdisjoint(named_indexes)
        if is_other_item or (numbers and order.number not in numbers):
            continue
        factual_text = remove_hypothetical_clauses(text)
        statement = re.sub(_QUESTION_CLAUSE, " ", factual_text)
        detail = detect_request_detail("refund", "none", statement)
        # A question can also state how the goods arrived: "can I return the mug that came broken?"
        if re.search(_ARRIVAL, factual_text) and detect_request_detail("refund", "none", factual_text) == "damaged":
            detail = "damaged"
        if detail not in LOSS_DETAILS:
            is_arrival = re.search(_ARRIVAL, statement) and not re.search(_NEGATION, statement)
            has_arrived |= bool(is_arrival and (named_indexes or re.search(_PARCEL, statement)))
        elif not (detail == "lost" and has_arrived) and (named_indexes or numbers or age < discussed_text_count):
            return LossReport(text, detail, names_items=bool(named_indexes))
    return None


def remove_hypothetical_clauses(text: str) -> str:
    return re.sub(_HYPOTHETICAL_CLAUSE, " ", text)
