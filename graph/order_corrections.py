"""Tells a corrected order number ("sorry, wrong number, I meant 41001") from a second request ("also cancel 41001")."""

import re
from collections.abc import Sequence

from graph.agenda import Agenda
from graph.counterparts import REQUESTS_BY_KIND
from graph.domain.intent import ACTION_INTENTS, Intent, RequestDetail
from graph.domain.order import ActionKind, Order
from graph.request import create_request
from graph.state import CustomerRequest, OfferRecord, TurnInput
from graph.text.item_names import match_item_name
from graph.text.order_numbers import extract_possible_order_numbers, has_order_number, is_bare_order_number
from graph.text.references import extends_request
from graph.text.request_details import names_action, names_any_action
from graph.text.short_replies import (
    describes_mistake,
    has_question_marker,
    is_correction,
    is_replacement,
    is_wrong_number,
)
from graph.text.withdrawals import find_withdrawal, remove_negated_clauses
from graph.withdrawal import list_affirmed_clauses

_CLAUSE = r"[^,.;!?\n]+"


def build_order_correction_agenda(
    requests: list[CustomerRequest],
    pending_requests: list[CustomerRequest],
    turn_input: TurnInput,
    *,
    is_reported: bool,
) -> Agenda | None:
    """Return the agenda if the message of `requests` takes an offer back and requests its action for another order.

    `is_reported` says that a model found a withdrawal.
    """
    offers = turn_input.get("confirmed_offers", [])
    is_open = bool(pending_requests) and (pending_requests[0]["is_prompt_current"] or not offers)
    if is_open:
        offers = [pending_requests[0]["last_offer"]] if "last_offer" in pending_requests[0] else []
    if not offers or any(request["intent"] in ("human", "complaint") for request in requests):
        return None
    text, offered_numbers = "\n".join(turn_input["messages"]), {offer["order_number"] for offer in offers}
    # Offline, each clause with an order number may be a request, including the one that is about the wrong order.
    new_requests = [
        request
        for request in requests
        if not request["order_numbers"] or set(request["order_numbers"]) - offered_numbers
    ]
    if not new_requests:
        return None
    request, *other_requests = new_requests
    numbers = [
        number
        for number in request["order_numbers"]
        if number not in offered_numbers and _is_intended_order(number, text)
    ]
    offer = next((offer for offer in offers if has_order_number(text, offer["order_number"])), offers[-1])
    if not (numbers and _corrects_offer(request, offer, turn_input, is_reported=is_reported)):
        return None
    new_requests = [_repeat_offer(request, offer, numbers, turn_input), *other_requests]
    if is_open:
        return Agenda([*new_requests, *pending_requests[1:]], has_dropped_request=True)
    return Agenda(new_requests, pending_requests, has_dropped_request=True, needs_operator=True)


def is_separate_request(request: CustomerRequest, kind: ActionKind, order: Order) -> bool:
    """Return True if `request`, for another order, evidently leaves the action of `kind` on `order` in force.

    It is then an addition or names another action, and says nothing else about `order`.
    """
    text = "\n".join(request["messages"])
    clauses = re.findall(_CLAUSE, text)
    own_clauses = [clause for clause in clauses if names_any_action(clause) or extract_possible_order_numbers(clause)]
    other_text = "\n".join(clause for clause in clauses if clause not in own_clauses)
    if has_order_number(text, order.number) or match_item_name(other_text, order.item_titles):
        return False
    if any(map(extends_request, own_clauses or clauses)):
        return True
    is_other_action = request["intent"] != _get_request_fields(kind)[0] and names_action(text, request["intent"])
    return is_other_action and not (is_correction(text) or is_replacement(_remove_mistake_reports(request)))


def _remove_mistake_reports(request: CustomerRequest) -> str:
    """Return the text of `request` without the clauses that give its reason, as "I ordered 41001 by mistake" does."""
    text = "\n".join(request["messages"])

    def is_report(clause: str) -> bool:
        has_number = any(has_order_number(clause, number) for number in request["order_numbers"])
        return describes_mistake(clause) and (has_number or names_any_action(text))

    return re.sub(_CLAUSE, lambda match: "" if is_report(match[0]) else match[0], text)


def _is_intended_order(number: str, text: str) -> bool:
    """Return True if `text` has the order `number`, and neither rules it out nor adds it to an earlier request."""
    clauses = list_affirmed_clauses(text, [number])
    is_negated = re.search(rf"(?i)\b(?:not|не)\W+{re.escape(number)}\b", text)
    return bool(clauses) and not (is_negated or any(map(extends_request, clauses)))


def _corrects_offer(request: CustomerRequest, offer: OfferRecord, turn_input: TurnInput, *, is_reported: bool) -> bool:
    """Return True if `request`, which is for another order, asks for the action of `offer` in place of it."""
    text, number = "\n".join(turn_input["messages"]), offer["order_number"]
    affirmed_text = "\n".join(list_affirmed_clauses(text))
    positive_text, is_mentioned = remove_negated_clauses(affirmed_text), has_order_number(text, number)
    correcting_text = _remove_mistake_reports(request)
    is_rejected = is_wrong_number(correcting_text) or (is_mentioned and not has_order_number(positive_text, number))
    is_withdrawn = is_rejected or is_reported or bool(find_withdrawal(text))
    intent, detail = _get_request_fields(offer["kind"])
    is_offline = request["should_scan_text"]
    if request["detail"] not in ("none", "late", detail) and request["intent"] != intent:
        return False
    if names_any_action(positive_text):
        is_same_action = request["intent"] == intent or (is_offline and request["intent"] in ACTION_INTENTS)
        return is_withdrawn and is_same_action and names_action(positive_text, intent)
    is_bare = is_correction(text) and is_bare_order_number(re.sub(r"^\W*\w+", "", text))  # "sorry, 41001"
    is_restated = is_rejected or is_bare or is_replacement(correcting_text)
    if request["intent"] == intent and not is_offline:
        return is_withdrawn or is_restated
    # The words name no action, so the intent is arbitrary, unless a model found a problem or an action of its own.
    is_unspecified = request["intent"] == "change_order" and not request["item_names"]
    has_own_subject = request["intent"] in (*ACTION_INTENTS, "order_problem") and not (is_offline or is_unspecified)
    is_discussed = is_mentioned or number in turn_input["recent_order_numbers"]
    return is_restated and is_discussed and not (has_own_subject or has_question_marker(text))


def _repeat_offer(
    request: CustomerRequest, offer: OfferRecord, order_numbers: Sequence[str], turn_input: TurnInput
) -> CustomerRequest:
    """Return the action of `offer` for `order_numbers`, with the items and the address of `request` if it has any."""
    intent, detail = _get_request_fields(offer["kind"])
    if request["intent"] == intent and names_action("\n".join(request["messages"]), intent):
        return request | {"order_numbers": list(order_numbers)}
    new_request = create_request(turn_input, intent, order_numbers) | {
        "detail": request["detail"] if request["intent"] == intent and detail == "none" else detail,
        "language": request["language"],
        "item_names": request["item_names"] or list(offer["quantities"]),
        "new_address": request["new_address"] or (offer["description"] if detail == "address" else ""),
    }
    if offer["quantities"]:  # an item's name alone would request all its units
        new_request["last_offer"] = offer | {"order_number": order_numbers[0]}
    return new_request


def _get_request_fields(kind: ActionKind) -> tuple[Intent, RequestDetail]:
    return REQUESTS_BY_KIND.get(kind, ("change_order", "none"))
