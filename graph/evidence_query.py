"""What `gather` fetches for a turn's requests, and what it returns. Equal queries get the same evidence."""

import operator
from collections.abc import Sequence
from typing import Annotated, TypedDict

from graph.domain.access import OrderLookup
from graph.domain.passage import Passage
from graph.domain.product import Product
from graph.products import ProductQuery
from graph.request import list_draft_requests, list_order_queries
from graph.state import CustomerRequest, Reason

MAX_QUERY_MESSAGES = 3  # previous messages that form the search text when the request has none


class GatherInput(TypedDict):
    requests: list[CustomerRequest]
    product_query: ProductQuery
    handoff_reason: Reason | None


class EvidenceQuery(TypedDict):
    order_numbers: list[str]  # an empty number stands for all the customer's orders
    product_query: ProductQuery
    needs_draft: bool
    is_general_question: bool  # a request that needs a draft is not about an order
    search_text: str


class GatherOutput(TypedDict, total=False):
    lookups: Annotated[list[OrderLookup], operator.add]
    history: list[str]
    products: list[Product]
    passages: list[Passage] | None  # None if the knowledge base is unavailable


def build_evidence_query(state: GatherInput, previous_customer_texts: Sequence[str]) -> EvidenceQuery:
    requests = state["requests"]
    draft_requests = list_draft_requests(requests, state["handoff_reason"])
    texts = dict.fromkeys(text for request in draft_requests for text in request["messages"])
    return EvidenceQuery(
        order_numbers=list(dict.fromkeys(number for request in requests for number in list_order_queries(request))),
        product_query=state["product_query"],
        needs_draft=bool(draft_requests),
        is_general_question=any(
            request["intent"] in ("question", "other") and not request["needs_order"] for request in draft_requests
        ),
        # A draft that an operator requested has no new messages.
        search_text="\n".join(texts or previous_customer_texts[-MAX_QUERY_MESSAGES:]),
    )
