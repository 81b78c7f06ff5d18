"""Applies an edited message to the pending requests that its previous text made or answered."""

from dataclasses import dataclass

from graph.agenda import Agenda, defer_requests
from graph.request import MAX_REQUESTS, create_request, is_action_request, is_address_in_text
from graph.state import CustomerRequest, TurnInput
from graph.text.clauses import split_clauses
from graph.text.order_numbers import has_order_number
from graph.text.short_replies import extract_address, is_address_like


@dataclass(frozen=True)
class EditResult:
    turn_input: TurnInput  # its `recent_order_numbers` lack the numbers that the edit removed
    pending_requests: list[CustomerRequest]
    replaced_requests: list[CustomerRequest]  # no longer pending, because the message that made them was edited


def apply_edits(pending_requests: list[CustomerRequest], turn_input: TurnInput) -> EditResult:
    """Remove from `pending_requests` what the `replaced_messages` of `turn_input` contributed to them."""
    if not (replaced_messages := turn_input.get("replaced_messages")):
        return EditResult(turn_input, pending_requests, [])
    previous_text, text = "\n".join(replaced_messages), "\n".join(turn_input["messages"])
    recent_numbers = [
        number
        for number in turn_input["recent_order_numbers"]
        if has_order_number(text, number) or not has_order_number(previous_text, number)
    ]
    previous_clauses = {clause for message in replaced_messages for clause in split_clauses(message)}
    replaced_requests, reopened_requests, other_requests = [], [], []
    for request in pending_requests:
        own_clauses = set(split_clauses("".join(request["messages"][:1])))  # a message may make several requests
        is_bare_address = bool(request["new_address"]) and request["new_address"] == extract_address(previous_text)
        if own_clauses and own_clauses <= previous_clauses and not is_bare_address:
            replaced_requests.append(request | {"is_prompt_current": True})
        elif set(request["messages"]) & set(replaced_messages):
            reopened_requests.append(_remove_answers(request, replaced_messages))
        else:
            other_requests.append(request)
    number = turn_input.get("edited_address_order_number")
    if number and is_address_like(text) and not (replaced_requests or reopened_requests):
        # The request was confirmed and is not pending, and a bare address does not say what it is for.
        request = create_request(turn_input, "change_order", [number])
        reopened_requests.append(
            request | {"messages": [], "detail": "address", "prompt_kind": "address", "is_prompt_current": True}
        )
    if replaced_requests or reopened_requests:
        other_requests = defer_requests(other_requests)
    turn_input = turn_input | {"recent_order_numbers": recent_numbers}
    return EditResult(turn_input, [*reopened_requests, *other_requests], replaced_requests)


def build_replacement_agenda(new_requests: list[CustomerRequest], edit_result: EditResult) -> Agenda:
    """Return the agenda in which `new_requests` replace the `replaced_requests`, and keep the answers to prompts."""
    new_request, *other_new_requests = new_requests
    replaced_request = edit_result.replaced_requests[0]
    answer_text = "\n".join(replaced_request["messages"][1:])
    if new_request["needs_order"] and not new_request["order_numbers"]:
        numbers = [number for number in replaced_request["order_numbers"] if has_order_number(answer_text, number)]
        new_request = new_request | {"order_numbers": numbers}
    needs_address = new_request["detail"] == "address" and not new_request["new_address"]
    if needs_address and answer_text and is_address_in_text(replaced_request["new_address"], answer_text):
        new_request = new_request | {"new_address": replaced_request["new_address"]}
    had_offer = any(request["prompt_kind"] == "confirmation" for request in edit_result.replaced_requests)
    return Agenda(
        [new_request, *other_new_requests],
        edit_result.pending_requests[: MAX_REQUESTS - 1],
        has_dropped_request=had_offer and not any(map(is_action_request, new_requests)),
    )


def _remove_answers(request: CustomerRequest, answers: list[str]) -> CustomerRequest:
    """Return `request` as it was before `answers`, so that their new text answers the same prompt."""
    text = "\n".join(answers)
    reopened_request = request | {
        "messages": [message for message in request["messages"] if message not in answers],
        "answer_count": max(request["answer_count"] - 1, 0),
        "is_prompt_current": True,
    }
    if is_address_in_text(request["new_address"], text):
        return reopened_request | {"new_address": "", "prompt_kind": "address"}
    if any(has_order_number(text, number) for number in request["order_numbers"]):
        return reopened_request | {"order_numbers": [], "discussed_order_numbers": [], "prompt_kind": "number"}
    return reopened_request
