"""Applies a partial correction to the new address that the customer was offered or has confirmed."""

from graph.agenda import Agenda, answer_prompt, defer_requests
from graph.request import MAX_ADDRESS_LENGTH, create_request
from graph.state import CustomerRequest, TurnInput
from graph.text.address_parts import amend_address, is_address_fragment


def build_address_correction_agenda(turn_input: TurnInput, pending_requests: list[CustomerRequest]) -> Agenda | None:
    """Return the agenda that offers the corrected address, if the messages only correct a part of it."""
    if not (pending_requests or "confirmed_offers" in turn_input):
        return None
    is_answer = bool(pending_requests) and pending_requests[0]["is_prompt_current"]
    if is_answer:
        request, *other_requests = pending_requests
        address = request["new_address"] if request["prompt_kind"] == "confirmation" else ""
        request = answer_prompt(request, turn_input, [])
    else:
        number, address = _find_confirmed_address(turn_input)
        request, other_requests = create_request(turn_input, "change_order", [number]), defer_requests(pending_requests)
    text = "\n".join(turn_input["messages"])
    if not address or len(text) > MAX_ADDRESS_LENGTH:
        return None
    if (new_address := amend_address(address, text, requires_label=not is_answer)) is None:
        return None
    return Agenda([request | {"detail": "address", "new_address": new_address}], other_requests)


def remove_address_fragments(
    requests: list[CustomerRequest], turn_input: TurnInput, pending_requests: list[CustomerRequest]
) -> None:
    """Clear each `new_address` of `requests` that is only a part of an address, so that the whole is asked for."""
    number, previous_address = _find_confirmed_address(turn_input)
    numbers = [number]
    if pending_requests and pending_requests[0]["detail"] == "address":  # its address is empty if one was asked for
        numbers, previous_address = pending_requests[0]["order_numbers"], pending_requests[0]["new_address"]
    for request in requests:
        is_same_order = request["order_numbers"] in ([], numbers)
        address = request["new_address"]
        if address and is_address_fragment(address, previous_address if is_same_order else ""):
            request["new_address"] = ""
            request["answer_count"] += request["prompt_kind"] == "address"


def _find_confirmed_address(turn_input: TurnInput) -> tuple[str, str]:
    """Return the order number and the address of the only active address change under discussion, or empty strings."""
    numbers = turn_input.get("replied_order_numbers") or turn_input["recent_order_numbers"]
    addresses = {
        record["order_number"]: record["description"]
        for record in turn_input.get("confirmed_offers", ())
        if record["kind"] == "address" and record["order_number"] in numbers
    }
    return addresses.popitem() if len(addresses) == 1 else ("", "")
