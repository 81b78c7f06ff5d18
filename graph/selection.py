"""Finds the request that a pressed order button belongs to. The customer may have written other requests since."""

from graph.agenda import defer_requests
from graph.request import create_request, is_loss_report
from graph.state import CustomerRequest, SelectedRequest, TurnInput
from graph.text.request_details import detect_request_detail


def restore_selected_request(pending_requests: list[CustomerRequest], turn_input: TurnInput) -> list[CustomerRequest]:
    """Return `pending_requests` with the `selected_request` of `turn_input`, if it has one, as the prompted request."""
    if (selection := turn_input.get("selected_request")) is None:
        return pending_requests
    number = turn_input.get("selected_order_number")
    matching_requests = (request for request in pending_requests if _is_selected(request, selection, number))
    selected_request = next(matching_requests, None) or _rebuild_request(selection, turn_input)
    other_requests = [request for request in pending_requests if request is not selected_request]
    return [selected_request | {"is_prompt_current": True}, *defer_requests(other_requests)]


def _is_selected(request: CustomerRequest, selection: SelectedRequest, order_number: str | None) -> bool:
    """Return True if the button for `order_number` was sent for `request`, and not for another of its message."""
    is_same_message = request["intent"] == selection["intent"] and request["messages"][:1] == selection["messages"][:1]
    return is_same_message and order_number in request["listed_order_numbers"]


def _rebuild_request(selection: SelectedRequest, turn_input: TurnInput) -> CustomerRequest:
    """Return the request of `selection`, which is no longer pending. Its text is scanned for the items."""
    request = create_request(turn_input, selection["intent"]) | {
        "messages": selection["messages"],
        "detail": detect_request_detail(selection["intent"], "none", "\n".join(selection["messages"])),
        "needs_order": True,
        "should_scan_text": True,
        "prompt_kind": "choice",
    }
    request["needs_draft"] &= not is_loss_report(request)
    return request
