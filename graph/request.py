"""Builds requests from a triage result, validating the result against the customer's text."""

import re
from collections.abc import Sequence

from graph.domain.intent import (
    ACTION_INTENTS,
    LOSS_DETAILS,
    ORDER_INTENTS,
    STATUS_INTENTS,
    SUBSCRIPTION_DETAILS,
    Intent,
)
from graph.incidental_items import remove_praised_items
from graph.llm.schemas import RequestFields, SplitTriageResult, TriageInput, TriageResult
from graph.order_reference import ALL_ORDERS_QUERY, OrderReference
from graph.state import CustomerRequest, OfferRecord, Reason, TurnInput
from graph.text.clauses import select_order_text
from graph.text.item_names import match_item_name
from graph.text.language import is_other_language
from graph.text.order_numbers import extract_labelled_order_numbers, extract_possible_order_numbers, has_order_number
from graph.text.praise import split_praise
from graph.text.request_details import detect_request_detail

MAX_REQUESTS = 5  # in one message, and waiting at one time
MAX_ITEM_NAMES = 20
MAX_ADDRESS_LENGTH = 300
_ORDER_NUMBER_PATTERN = re.compile(r"(?=.*\d)\S{1,40}|[A-Z]{6,12}")  # some shops use only capital letters


def create_request(turn_input: TurnInput, intent: Intent, order_numbers: Sequence[str] = ()) -> CustomerRequest:
    """Return a new request for the messages in `turn_input`, with the defaults of `intent`."""
    return CustomerRequest(
        messages=turn_input["messages"],
        intent=intent,
        detail="none",
        language=turn_input["language"],
        needs_order=intent in ORDER_INTENTS,
        needs_draft=intent in ("question", "order_problem", "other"),
        new_address="",
        order_numbers=list(order_numbers),
        replied_order_numbers=turn_input.get("replied_order_numbers", []),
        listed_order_numbers=[],
        discussed_order_numbers=turn_input["recent_order_numbers"],
        excluded_order_numbers=[],
        item_names=[],
        should_scan_text=False,
        prompt_kind=None,
        is_prompt_current=False,
        answer_count=0,
    )


def build_requests(
    result: TriageResult, triage_input: TriageInput, turn_input: TurnInput, *, is_offline: bool
) -> list[CustomerRequest]:
    """Return a request for each one that `result` describes, in the customer's order."""
    text = triage_input.latest_text
    all_fields = [result, *result.other_requests][:MAX_REQUESTS]
    requests = [
        _build_request(fields, triage_input, turn_input, own_text)
        for fields, own_text in zip(all_fields, _list_own_texts(result, text), strict=False)
    ]
    if isinstance(result, SplitTriageResult):
        for request, own_text in zip(requests, result.request_texts, strict=False):
            request["messages"] = [own_text]
    for request in requests:
        request["should_scan_text"] = is_offline or request["intent"] == "refund_status"
        if result.language != request["language"] and _is_plausible_language(result.language, text):
            request["language"] = result.language
        # A model may count the subscription itself as more than a status. It lists a further question separately.
        is_subscription = request["detail"] in SUBSCRIPTION_DETAILS and not is_offline
        request["needs_draft"] |= (
            request["intent"] in STATUS_INTENTS and result.more_than_status and not is_subscription
        )
        request["needs_order"] |= request["intent"] == "question" and result.about_own_order

    main_request = requests[0]
    if not any(request["order_numbers"] for request in requests):
        if result.another_order:
            main_request["excluded_order_numbers"] = turn_input["recent_order_numbers"]
        elif main_request["intent"] in ORDER_INTENTS:
            # If the model missed a number, the request would be resolved to a different order.
            main_request["order_numbers"] = extract_labelled_order_numbers(text)
    return requests


def build_reference(request: CustomerRequest) -> OrderReference:
    scanned_texts = request["messages"] if request["should_scan_text"] and not request["order_numbers"] else []
    last_offer = _get_own_offer(request)
    offered_quantities = last_offer["quantities"] if last_offer and request["intent"] != "cancel" else {}
    reference = OrderReference(
        typed_numbers=request["order_numbers"],
        possible_numbers=next(filter(None, map(extract_possible_order_numbers, reversed(scanned_texts))), []),
        replied_numbers=request["replied_order_numbers"],
        listed_numbers=request["listed_order_numbers"],
        item_names=request["item_names"],
        discussed_numbers=request["discussed_order_numbers"],
        excluded_numbers=request["excluded_order_numbers"],
        # An answer to "which order?" replaces what was said of the order before it.
        previous_texts=request["messages"][:-1] if request["listed_order_numbers"] else (),
        text="\n".join(request["messages"][-1:] if request["listed_order_numbers"] else request["messages"]),
        should_scan_text=request["should_scan_text"],
        offered_quantities=offered_quantities,
        has_empty_selection=bool(last_offer and last_offer["kind"] != "cancel" and not offered_quantities),
        detail=request["detail"],
    )
    return remove_praised_items(reference) if is_action_request(request) else reference


def list_order_queries(request: CustomerRequest) -> list[str]:
    """Return the lookups that `request` needs. A hand-off needs only the orders that its card can name."""
    if request["needs_order"]:
        return build_reference(request).list_queries()
    if request["intent"] == "question":
        return request["order_numbers"]
    numbers = request["order_numbers"] or request["replied_order_numbers"] or request["discussed_order_numbers"]
    if request["intent"] == "complaint":  # it is nearly always about an order, named or not
        return numbers or [ALL_ORDERS_QUERY]
    return [] if request["intent"] == "smalltalk" else numbers


def list_draft_requests(requests: list[CustomerRequest], handoff_reason: Reason | None) -> list[CustomerRequest]:
    """Return the `requests` that this turn writes a draft for.

    A turn that hands off writes none. Its requests keep `needs_draft`, because a later turn may resume them.
    """
    return [] if handoff_reason else [request for request in requests if request["needs_draft"]]


def is_action_request(request: CustomerRequest) -> bool:
    """Return True if `request` ends in an action for the customer to confirm, and not in an answer."""
    return request["intent"] in ACTION_INTENTS or is_loss_report(request)


def is_loss_report(request: CustomerRequest) -> bool:
    return request["intent"] == "order_problem" and request["detail"] in LOSS_DETAILS


def _get_own_offer(request: CustomerRequest) -> OfferRecord | None:
    """Return the last offer if it was for the order of `request`."""
    last_offer = request.get("last_offer")
    return last_offer if last_offer and last_offer["order_number"] in request["order_numbers"] else None


def _build_request(
    fields: RequestFields, triage_input: TriageInput, turn_input: TurnInput, own_text: str
) -> CustomerRequest:
    text = triage_input.latest_text
    reported_numbers = dict.fromkeys(number.strip().lstrip("#№ ") for number in fields.order_ids)
    numbers = [number for number in reported_numbers if _ORDER_NUMBER_PATTERN.fullmatch(number)]
    request = create_request(
        turn_input, fields.intent, [number for number in numbers if has_order_number(text, number)]
    )

    # A number from an earlier message is only the model's view of what is under discussion, so a reply or a named
    # item outranks it. A number that occurs nowhere was hallucinated.
    customer_texts = [message.text for message in triage_input.dialogue if message.author == "customer"]
    known_text = "\n".join([*customer_texts, *turn_input["recent_order_numbers"]])
    if earlier_numbers := [number for number in numbers if has_order_number(known_text, number)]:
        request["discussed_order_numbers"] = earlier_numbers
        request["needs_order"] |= fields.intent == "question" and not request["order_numbers"]

    request["item_names"] = [name for name in fields.items if name.strip()][:MAX_ITEM_NAMES]
    if fields.intent in ACTION_INTENTS:
        request["messages"] = [*_select_praising_texts(request, customer_texts), *request["messages"]]
    if fields.intent == "change_order" and is_address_in_text(fields.new_address, known_text):
        request["new_address"] = " ".join(fields.new_address.split())
        request["detail"] = "address"
    else:
        request["detail"] = detect_request_detail(fields.intent, fields.detail, own_text)
    request["needs_draft"] &= not is_loss_report(request)
    if request["detail"] == "unsubscribe":  # it applies to all the customer's orders, unless it names some
        request["needs_order"], request["discussed_order_numbers"] = False, []
    return request


def _select_praising_texts(request: CustomerRequest, customer_texts: Sequence[str]) -> list[str]:
    """Return the earlier `customer_texts` that praise one of the `item_names` that the messages of `request` lack."""
    names = [name for name in request["item_names"] if not match_item_name(name, request["messages"])]
    return [text for text in customer_texts if any(match_item_name(name, split_praise(text)[1:]) for name in names)]


def _list_own_texts(result: TriageResult, text: str) -> list[str]:
    """Return the part of `text` that each request of `result` is about, as far as that is known."""
    if isinstance(result, SplitTriageResult):
        return result.request_texts
    if not result.other_requests:
        return [text]
    return [select_order_text(text, fields.order_ids) for fields in (result, *result.other_requests)]


def is_address_in_text(address: str, text: str) -> bool:
    """Return True if `address` is not empty and the customer wrote each of its numbers."""
    return 0 < len(address.strip()) <= MAX_ADDRESS_LENGTH and set(re.findall(r"\d+", address)) <= set(
        re.findall(r"\d+", text)
    )


def _is_plausible_language(language: str, text: str) -> bool:
    """Return True if `language` has the form of an ISO 639-1 code and `text` does not contradict it."""
    return bool(re.fullmatch("[a-z]{2}", language)) and not is_other_language(text, language, ())
