"""Merges a customer's new requests with those that are pending, and decides which of them a turn works on."""

import re
from dataclasses import dataclass, field

from graph.request import (
    MAX_ADDRESS_LENGTH,
    MAX_ITEM_NAMES,
    MAX_REQUESTS,
    is_action_request,
    is_loss_report,
)
from graph.state import CustomerRequest, TurnInput
from graph.text.address_parts import disputes_address
from graph.text.order_numbers import extract_possible_order_numbers
from graph.text.request_details import names_any_action
from graph.text.short_replies import (
    extract_address,
    has_question_marker,
    is_addition,
    is_address_like,
    is_correction,
    is_status_question,
    is_street_address,
    is_wrong_number,
)

MAX_SIZE_LENGTH = 3


@dataclass(frozen=True)
class Agenda:
    active_requests: list[CustomerRequest] = field(default_factory=list)  # this turn answers them or asks about them
    deferred_requests: list[CustomerRequest] = field(default_factory=list)  # they stay pending, and are not mentioned
    has_dropped_request: bool = False
    needs_operator: bool = False  # the customer takes back something that the bot cannot drop


def answer_prompt(
    request: CustomerRequest, turn_input: TurnInput, order_numbers: list[str], *, is_counted: bool = True
) -> CustomerRequest:
    """Return `request` with the new messages added as an answer to its prompt.

    Non-empty `order_numbers` replace its own. An answer that `is_counted` counts towards the limit of prompts.
    """
    if turn_input["messages"] and request["prompt_kind"] == "confirmation":
        # A number that is too short for this shop's orders is a size or a quantity.
        min_length = min([MAX_SIZE_LENGTH + 1, *map(len, request["order_numbers"])])
        order_numbers = [number for number in order_numbers if len(number) >= min_length]
    answered_request = request.copy()
    answered_request["messages"] = (
        [*request["messages"], *turn_input["messages"]] if is_counted else request["messages"]
    )
    answered_request["order_numbers"] = order_numbers or request["order_numbers"]
    answered_request["answer_count"] += is_counted
    if replied_numbers := turn_input.get("replied_order_numbers"):
        answered_request["replied_order_numbers"] = replied_numbers
    return answered_request


def defer_requests(requests: list[CustomerRequest]) -> list[CustomerRequest]:
    return [request | {"is_prompt_current": False} for request in requests]


def merge_requests(
    new_requests: list[CustomerRequest], pending_requests: list[CustomerRequest], turn_input: TurnInput
) -> Agenda:
    """Return the agenda in which `new_requests` answer, replace or defer the first of `pending_requests`."""
    if not pending_requests:
        return Agenda(new_requests)
    prompted_request, *queued_requests = pending_requests
    new_request, *other_new_requests = new_requests
    is_caption = turn_input.get("has_attachment") and new_request["intent"] in ("other", "smalltalk")
    if is_caption and prompted_request["prompt_kind"] == "confirmation":  # "here it is" changes nothing in the offer
        return Agenda(new_requests, pending_requests)
    if offered_request := _find_offer_of_money(new_request, pending_requests):
        other_requests = [request for request in pending_requests if request is not offered_request]
        return Agenda([offered_request, *new_requests], defer_requests(other_requests))

    if _is_answer(new_request, prompted_request):
        requests = [_amend_request(prompted_request, new_request, turn_input), *other_new_requests, *queued_requests]
        return Agenda(requests[:MAX_REQUESTS])

    if new_request["needs_order"] or new_request["intent"] in ("human", "complaint"):
        new_request = _inherit_order(new_request, prompted_request)
    if _is_replacement(new_request, prompted_request):
        # Rewording a request must not reset the limit of prompts.
        new_request["answer_count"] = prompted_request["answer_count"] + prompted_request["is_prompt_current"]
        if is_loss_report(new_request):  # "it arrived broken" is about the item that was named before
            new_request["item_names"] = new_request["item_names"] or prompted_request["item_names"]
        if "last_offer" in prompted_request:  # "then refund it" may be about the items that were offered
            new_request["last_offer"] = prompted_request["last_offer"]
        pending_requests = queued_requests
    return Agenda([new_request, *other_new_requests], defer_requests(pending_requests)[: MAX_REQUESTS - 1])


def _find_offer_of_money(question: CustomerRequest, pending_requests: list[CustomerRequest]) -> CustomerRequest | None:
    """Return the unconfirmed refund or cancellation whose money `question` may ask about, if there is one."""
    if question["intent"] != "refund_status":
        return None
    for request in pending_requests:
        if request["prompt_kind"] == "confirmation" and request["intent"] != "change_order":
            return None if names_other_order(question, request) else request
    return None


def _is_answer(new_request: CustomerRequest, prompted_request: CustomerRequest) -> bool:
    """Return True if `new_request` responds to the prompt, even unhelpfully, and False if it changes the subject."""
    intent, text = new_request["intent"], "\n".join(new_request["messages"])
    if _is_address_answer(new_request, prompted_request) or _disputes_offered_address(new_request, prompted_request):
        return True
    if new_request["detail"] == "unsubscribe":
        return False
    if intent in ("other", "smalltalk"):
        return prompted_request["is_prompt_current"]
    if intent == prompted_request["intent"]:
        if prompted_request["prompt_kind"] == "confirmation":  # "also cancel 41001" adds a request
            return not names_other_order(new_request, prompted_request) or is_correction(text)
        return intent != "question" or new_request["needs_order"] or bool(new_request["order_numbers"])
    # Without context, "my order is 41000" and "the second one" are classified as status requests.
    names_order = bool(new_request["order_numbers"]) or prompted_request["prompt_kind"] == "choice"
    is_own_request = is_status_question(text) or new_request["detail"] == "subscribe"
    return intent == "order_status" and names_order and not is_own_request


def _is_address_answer(new_request: CustomerRequest, prompted_request: CustomerRequest) -> bool:
    """Return True if `new_request` gives the address that `prompted_request` needs, whatever its prompt asked."""
    text = "\n".join(new_request["messages"])
    if prompted_request["prompt_kind"] == "address":
        return bool(new_request["new_address"]) or is_address_like(text)
    # A model, or a message that names its action, has already separated the address from the order number.
    is_unparsed = new_request["should_scan_text"] and not new_request["new_address"]
    is_own_request = names_any_action(text)
    # An unspecified change becomes one of the address if the answer has a postcode or a flat, unlike "2 flat sheets".
    is_unspecified = prompted_request["intent"] == "change_order" and prompted_request["detail"] == "none"
    may_need_address = prompted_request["detail"] == "address" or (is_unspecified and len(re.findall(r"\d+", text)) > 1)
    return may_need_address and is_unparsed and not is_own_request and is_street_address(text)


def _disputes_offered_address(new_request: CustomerRequest, prompted_request: CustomerRequest) -> bool:
    text, address = "\n".join(new_request["messages"]), prompted_request["new_address"]
    is_own_request = names_other_order(new_request, prompted_request) or has_question_marker(text)
    is_own_request |= new_request["intent"] in ("human", "complaint", "refund", "cancel")
    # At another prompt, "the one for flat 5" identifies the order.
    is_offered = prompted_request["prompt_kind"] == "confirmation" and prompted_request["is_prompt_current"]
    return bool(address) and is_offered and not is_own_request and disputes_address(text, address)


def _select_answered_numbers(request: CustomerRequest, answer: CustomerRequest, *, is_address: bool) -> list[str]:
    """Return the order numbers of `request` after `answer`. A postcode is not one."""
    text, numbers = "\n".join(answer["messages"]), answer["order_numbers"]
    may_be_address = request["detail"] == "address" and request["prompt_kind"] == "choice" and is_address_like(text)
    if is_address or may_be_address:
        return [number for number in numbers if number in request["listed_order_numbers"]] or request["order_numbers"]
    if request["prompt_kind"] == "confirmation" and answer["should_scan_text"] and not answer["new_address"]:
        # "No, for 6035" may name another order. Resolution checks that, and otherwise keeps the discussed one.
        has_other_number = bool(set(extract_possible_order_numbers(text)) - set(request["order_numbers"]))
        return numbers or ([] if has_other_number else request["order_numbers"])
    return numbers or request["order_numbers"]


def _is_replacement(new_request: CustomerRequest, prompted_request: CustomerRequest) -> bool:
    """Return True if `new_request` takes the place of `prompted_request`. Only another action replaces an action."""
    if is_action_request(prompted_request):
        is_further_request = is_addition("\n".join(new_request["messages"]))
        return is_action_request(new_request) and not (
            is_further_request or names_other_order(new_request, prompted_request)
        )
    return new_request["needs_order"]


def _amend_request(request: CustomerRequest, answer: CustomerRequest, turn_input: TurnInput) -> CustomerRequest:
    """Return `request` with whatever `answer` adds to it or corrects in it."""
    text = "\n".join(answer["messages"])
    if request["prompt_kind"] in ("proof", "recheck") and is_wrong_number(text) and not answer["order_numbers"]:
        return request | {"order_numbers": []}
    is_address = _is_address_answer(answer, request)
    amended_request = answer_prompt(request, turn_input, [])
    amended_request["order_numbers"] = _select_answered_numbers(request, answer, is_address=is_address)
    if is_address and not request["new_address"]:
        amended_request["answer_count"] = request["answer_count"]  # the answer helps, even if it names no order
    amended_request["language"] = answer["language"]
    amended_request["should_scan_text"] = answer["should_scan_text"] or request["prompt_kind"] == "choice"
    amended_request["item_names"] = answer["item_names"] or request["item_names"]
    if is_addition(text):
        amended_request["item_names"] = [*request["item_names"], *answer["item_names"]][:MAX_ITEM_NAMES]
    elif request["prompt_kind"] == "confirmation" and answer["intent"] == request["intent"]:
        amended_request["messages"] = answer["messages"] if answer["should_scan_text"] else amended_request["messages"]
    if new_address := answer["new_address"] or (is_address and extract_address(text)[:MAX_ADDRESS_LENGTH]):
        amended_request.update({"new_address": new_address, "detail": "address"})
    elif (is_correction(text) and not answer["order_numbers"]) or _disputes_offered_address(answer, request):
        amended_request["new_address"] = ""  # "sorry, Elm Street" is only a part, so the address is asked for again
    if answer["detail"] != "none" and answer["intent"] == request["intent"]:
        amended_request["detail"] = answer["detail"]
    if answer["excluded_order_numbers"] and request["prompt_kind"] != "choice":  # "no, the other order"
        amended_request["excluded_order_numbers"] = request["order_numbers"] or answer["excluded_order_numbers"]
        amended_request["order_numbers"] = amended_request["replied_order_numbers"] = []
    return amended_request


def _inherit_order(request: CustomerRequest, prompted_request: CustomerRequest) -> CustomerRequest:
    """Return `request` with the number that the customer typed for `prompted_request`, if it is still unproven."""
    is_unproven = prompted_request["prompt_kind"] in ("proof", "recheck")
    if not is_unproven or request["order_numbers"] or request["excluded_order_numbers"]:
        return request.copy()
    return request | {"order_numbers": prompted_request["order_numbers"]}


def names_other_order(request: CustomerRequest, prompted_request: CustomerRequest) -> bool:
    known_numbers = {*prompted_request["order_numbers"], *prompted_request["discussed_order_numbers"]}
    return bool(set(request["order_numbers"]) - known_numbers)
