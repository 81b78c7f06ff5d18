"""Applies a message that takes a request back. Such a message is often classified as the action that it rules out."""

import re
from collections.abc import Sequence

from graph.agenda import Agenda, answer_prompt, names_other_order
from graph.domain.intent import ACTION_INTENTS, STATUS_INTENTS
from graph.request import create_request, is_action_request
from graph.state import CustomerRequest, OfferRecord, TurnInput
from graph.text.clauses import split_parts
from graph.text.item_names import match_item_name
from graph.text.item_quantities import find_item_quantity, find_unnamed_quantity
from graph.text.items import adds_or_removes_item, has_item_limit, has_item_object, list_requesting_clauses
from graph.text.order_numbers import has_order_number
from graph.text.references import extends_request, is_bare_counterpart, refers_to_counterpart
from graph.text.request_details import (
    asks_for_other_variant,
    names_action,
    names_any_action,
    names_exchange,
    names_refund,
)
from graph.text.short_replies import count_content_words, has_question_marker, is_addition, is_replacement
from graph.text.withdrawals import Withdrawal, find_withdrawal, is_refusal, remove_negated_clauses

MIN_REQUEST_WORD_COUNT = 2
BARE_QUANTITY_WORD_COUNT = 2  # a numeral and a noun


def build_withdrawal_agenda(
    requests: list[CustomerRequest],
    pending_requests: list[CustomerRequest],
    turn_input: TurnInput,
    *,
    is_reported: bool,
) -> Agenda | None:
    """Return the agenda if the message of `requests` is a withdrawal. `is_reported` says that a model found one."""
    text = "\n".join(turn_input["messages"])
    is_question = requests[0]["intent"] == "question" and "?" in text
    withdrawal = None if is_question else find_withdrawal(text)
    if not (withdrawal or is_reported or (pending_requests and is_refusal(text))):
        return None

    has_active_action = bool(turn_input.get("confirmed_offers"))
    if pending_requests and (pending_requests[0]["is_prompt_current"] or not has_active_action):
        if withdrawal and not is_reported and _is_action_named(pending_requests[0], withdrawal.remaining_text):
            return None  # "I changed my mind, so refund it" repeats the request
        if withdrawal and _refuses_only_exchange(withdrawal, pending_requests[0], text):
            if requests[0]["intent"] in ("refund", "human", "complaint"):
                return None
            if not is_reported:  # the refused exchange may be all that was classified
                return Agenda([answer_prompt(pending_requests[0], turn_input, []), *pending_requests[1:]])
        if withdrawal and not has_active_action and _excludes_only_counterpart(withdrawal, pending_requests):
            return Agenda([answer_prompt(pending_requests[0], turn_input, [])])
        return _withdraw_pending_request(requests, pending_requests, withdrawal, text)
    # Only the words beside the withdrawal can request an action.
    remaining_text = withdrawal.remaining_text if withdrawal else ""
    confirmed_offers = turn_input.get("confirmed_offers", ())
    actions = [
        request
        for request in requests
        if _is_action_named(request, remaining_text) or _has_other_particulars(request, confirmed_offers)
    ]
    hand_off = create_request(turn_input, "other") | {"needs_draft": False}
    # "Never mind. How much is delivery?" only changes the subject, unless there is an action to stop.
    has_question = has_question_marker(withdrawal.remaining_text if withdrawal else text) and any(
        request["intent"] == "question" or request["intent"] in STATUS_INTENTS for request in requests
    )
    if has_active_action or (turn_input.get("is_handed_off") and not (actions or has_question)):
        return Agenda(actions or [hand_off], pending_requests, has_dropped_request=True, needs_operator=True)
    is_misclassified = not actions and any(request["intent"] in ACTION_INTENTS for request in requests)
    if withdrawal and withdrawal.is_explicit and is_misclassified:
        return Agenda([hand_off], needs_operator=True)  # it may be about an action that is done, or is unknown here
    return None


def _refuses_only_exchange(withdrawal: Withdrawal, request: CustomerRequest, text: str) -> bool:
    """Return True for "I don't need a replacement" if `request` is for a refund, which that does not take back."""
    are_exchanges = [names_exchange(phrase) for phrase in withdrawal.refused_phrases]
    if not (request["intent"] in ("refund", "order_problem") and are_exchanges and all(are_exchanges)):
        return False
    if not count_content_words(withdrawal.remaining_text):  # it takes back a request that asked for the exchange
        return not any(names_exchange(remove_negated_clauses(message)) for message in request["messages"])
    # Other words may refuse the refund as well ("or the money", "I glued it"), so a clause must request it.
    return any(
        names_refund(clause) and remove_negated_clauses(clause) == clause and not is_addition(clause)
        for clause in re.split(r"[,.;!?\n]| but | just ", text.lower())
    )


def _excludes_only_counterpart(withdrawal: Withdrawal, pending_requests: list[CustomerRequest]) -> bool:
    """Return True for "don't refund the other one" if none of `pending_requests` can be for that other one."""
    request, text = pending_requests[0], withdrawal.remaining_text
    if len(pending_requests) > 1 or "last_offer" not in request or any(map(refers_to_counterpart, request["messages"])):
        return False
    unit_count = sum(request["last_offer"]["quantities"].values())
    return unit_count <= 1 and withdrawal.is_explicit and is_bare_counterpart(text) and not extends_request(text)


def _withdraw_pending_request(
    requests: list[CustomerRequest], pending_requests: list[CustomerRequest], withdrawal: Withdrawal | None, text: str
) -> Agenda:
    """Drop the first of `pending_requests`, and keep those of `requests` that the rest of `text` makes."""
    withdrawn_request, *queued_requests = pending_requests
    remaining_text = withdrawal.remaining_text if withdrawal else text

    def is_further_request(request: CustomerRequest) -> bool:
        if request["intent"] in ("human", "complaint"):
            return True
        has_number = bool(request["order_numbers"] and list_affirmed_clauses(text, request["order_numbers"]))
        if has_number and names_other_order(request, withdrawn_request):
            return True
        if "last_offer" in withdrawn_request and _has_other_particulars(request, [withdrawn_request["last_offer"]]):
            return True
        if request["intent"] in ("smalltalk", "other", withdrawn_request["intent"]):
            return False
        if is_action_request(request):
            # Unless the words of the withdrawal are known, they may be what names a cancellation.
            return _is_action_named(request, remaining_text) and bool(withdrawal or request["intent"] != "cancel")
        return has_question_marker(remaining_text) or count_content_words(remaining_text) >= MIN_REQUEST_WORD_COUNT

    further_requests = list(filter(is_further_request, requests))
    for request in further_requests:  # "no, just one" is about the items that were offered
        is_same_action = request["intent"] == withdrawn_request["intent"] and "last_offer" in withdrawn_request
        if is_same_action and not (request["item_names"] or request["excluded_order_numbers"]):
            request.update({"last_offer": withdrawn_request["last_offer"], "should_scan_text": True})
    return Agenda([*further_requests, *queued_requests], has_dropped_request=True)


def list_affirmed_clauses(text: str, order_numbers: Sequence[str] = ()) -> list[str]:
    """Return the clauses of `text` that neither keep something nor rule an action out.

    Non-empty `order_numbers` select the clauses that have one of them.
    """
    clauses = []
    parts = split_parts(text, lambda _, clause: names_any_action(clause))  # "keep 41000 and cancel 41001"
    for clause in list_requesting_clauses("\n".join(parts), ()):
        withdrawal = find_withdrawal(clause)
        is_refused = withdrawal.is_explicit if withdrawal else False
        clause = withdrawal.remaining_text if withdrawal else clause
        if names_any_action(remove_negated_clauses(clause)) or not (is_refused or names_any_action(clause)):
            clauses.append(clause)
    return [
        clause
        for clause in clauses
        if not order_numbers or any(has_order_number(clause, number) for number in order_numbers)
    ]


def _has_other_particulars(request: CustomerRequest, offers: Sequence[OfferRecord]) -> bool:
    """Return True if a model found an action whose order, items or address differ from the withdrawn `offers`."""
    if request["should_scan_text"] or not (offers and is_action_request(request)):
        return False
    text = "\n".join(request["messages"])
    is_other_order = bool(request["excluded_order_numbers"]) and bool(
        count_content_words(" ".join(list_affirmed_clauses(text)))
    )
    return is_other_order or _selects_other_items(request, offers, text) or _describes_other_change(request, offers)


def _selects_other_items(request: CustomerRequest, offers: Sequence[OfferRecord], text: str) -> bool:
    """Return True if `text` makes `request` for items or quantities other than those of `offers`."""
    quantities = {title: count for offer in offers for title, count in offer["quantities"].items()}
    titles, names, clauses = list(quantities), request["item_names"], list_affirmed_clauses(text)
    affirmed_text = "\n".join(clauses)
    affirmed_names = [name for name in names if match_item_name(name, [affirmed_text])]
    if affirmed_names and has_item_limit(affirmed_text):
        return True
    if not titles:  # the offer covers every item, so "don't cancel, I need the lamp" names no other one
        return bool(affirmed_names) and has_item_object(remove_negated_clauses(affirmed_text))
    other_names = [name for name in names if not match_item_name(name, titles)]
    # In "not the shoes the mugs", only the model can tell where the negation ends.
    is_negated = match_item_name(text, titles) and not (remove_negated_clauses(text).strip() or names_any_action(text))
    if any(name in affirmed_names or (is_negated and other_names == names) for name in other_names):
        return True
    # A bare "2 mugs" requests that quantity, and a statement such as "I found the 2 mugs" does not.
    requesting_text = "\n".join(
        clause
        for clause in clauses
        if count_content_words(clause) <= BARE_QUANTITY_WORD_COUNT or names_any_action(clause) or is_replacement(clause)
    )
    unnamed_quantity = find_unnamed_quantity(affirmed_text)
    return any(
        (find_item_quantity(requesting_text, title) or unnamed_quantity) not in (None, quantity)
        for title, quantity in quantities.items()
    )


def _describes_other_change(request: CustomerRequest, offers: Sequence[OfferRecord]) -> bool:
    """Return True if a model found the particulars of a change that is none of the `offers` that are taken back."""
    if request["intent"] != "change_order":
        return False
    if address := request["new_address"]:  # a model may repeat the withdrawn address, shortened or reformatted
        numbers = set(re.findall(r"\d+", address))
        return not any(numbers <= set(re.findall(r"\d+", offer["description"])) for offer in offers)
    text = "\n".join(request["messages"])
    has_particulars = asks_for_other_variant(text) or adds_or_removes_item(text, request["item_names"])
    return has_particulars and all(offer["kind"] in ("cancel", "refund") for offer in offers)


def _is_action_named(request: CustomerRequest, text: str) -> bool:
    has_new_address = bool(request["new_address"]) and request["new_address"].lower() in " ".join(text.lower().split())
    return has_new_address or names_action(remove_negated_clauses(text), request["intent"])
