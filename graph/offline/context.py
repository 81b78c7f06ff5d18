"""Interprets an offline triage result in the context of its ticket.

The classifier reads one message. If that message makes no request of its own, its intent is arbitrary, and it
continues the subject of the ticket: the current prompt, a confirmed action, or the order under discussion.
"""

from collections.abc import Sequence

from graph.domain.intent import ORDER_INTENTS, STATUS_INTENTS, Intent
from graph.llm.schemas import TriageResult
from graph.offline.classifier import classify_text
from graph.offline.heuristics import has_goods_name, has_order_reference, has_request_topic
from graph.offline.preprocessing import preprocess_text
from graph.state import CustomerRequest, TurnInput
from graph.text.item_names import match_item_name
from graph.text.item_quantities import find_unnamed_quantity
from graph.text.items import has_item_limit
from graph.text.order_numbers import is_bare_order_number
from graph.text.references import (
    find_described_age,
    find_described_statuses,
    is_bare_counterpart,
    refers_to_order_by_item,
)
from graph.text.request_details import detect_request_detail, names_action, names_any_action
from graph.text.short_replies import has_question_marker, is_correction, is_filler, is_wrong_number

MAX_AMENDMENT_WORD_COUNT = 7
MAX_NAME_WORD_COUNT = 4


def apply_context(
    result: TriageResult, turn_input: TurnInput, prompted_request: CustomerRequest | None, previous_texts: Sequence[str]
) -> TriageResult:
    """Return `result` with the intent that its message has in the ticket. "other" answers `prompted_request`."""
    text = "\n".join(turn_input["messages"])
    if result.other_requests or result.intent in ("human", "complaint"):
        return result
    intent = None if prompted_request else _classify_follow_up(result, text, turn_input)
    if prompted_request and prompted_request["is_prompt_current"] and _is_answer(result, text, prompted_request):
        intent = "other"
    elif previous_texts and turn_input["recent_order_numbers"] and is_bare_counterpart(text):
        # It repeats a question about a status. `graph.counterparts` repeats an action, which has an offer.
        request_texts = [other for other in previous_texts if not (is_bare_order_number(other) or is_filler(other))]
        previous_intent = classify_text((request_texts or previous_texts)[-1])
        intent = previous_intent if previous_intent in STATUS_INTENTS else "other"
    return result.model_copy(update={"intent": intent, "faq": "", "more_than_status": False}) if intent else result


def _is_answer(result: TriageResult, text: str, request: CustomerRequest) -> bool:
    """Return True if `text` only supplies what the prompt of `request` asks for: "the lamp", "no, just one mug"."""
    if result.faq or result.intent in ("refund", "cancel", "refund_status") or has_question_marker(text):
        return False
    kind, word_count = request["prompt_kind"], len(text.split())
    if kind not in ("choice", "confirmation"):
        return kind in ("proof", "recheck") and is_wrong_number(text)
    if kind == "confirmation" and set(result.order_ids) - set(request["order_numbers"]):
        return False
    if result.detail not in ("none", "late", request["detail"]):
        return False
    if kind == "choice" and (find_described_statuses(text) or find_described_age(text) is not None):
        return not names_action(text, result.intent)
    if is_correction(text) or has_item_limit(text) or find_unnamed_quantity(text) or refers_to_order_by_item(text):
        return word_count <= MAX_AMENDMENT_WORD_COUNT
    words, last_offer = preprocess_text(text), request.get("last_offer")
    offered_titles = list(last_offer["quantities"] if last_offer else ())
    # These prompts ask for a name. Any other offer is amended only by a word that is known to name an item.
    asks_for_name = kind == "choice" or request["detail"] == "exchange"
    asks_for_name |= request["intent"] == "refund" and not offered_titles
    is_name = asks_for_name or has_goods_name(words) or bool(match_item_name(text, offered_titles))
    return is_name and word_count <= MAX_NAME_WORD_COUNT and not has_request_topic(words)


def _classify_follow_up(result: TriageResult, text: str, turn_input: TurnInput) -> Intent | None:
    """Return the intent of `text` if it continues a ticket with no pending request. "other" goes to operators."""
    is_about_orders = turn_input["recent_order_numbers"] and not turn_input.get("recent_product_ids")
    if is_about_orders and refers_to_order_by_item(text) and detect_request_detail("refund", "none", text) == "none":
        return "order_status"
    if result.order_ids or result.detail != "none" or names_any_action(text):
        return None
    if result.intent == "change_order" and turn_input.get("confirmed_offers"):
        return "other"  # "make it both mugs" amends that action
    if result.intent not in ORDER_INTENTS or has_question_marker(text):
        return None
    # "I'll take it" after a price, or "I have asked the neighbours" after a hand-off, starts no request.
    words = preprocess_text(text)
    is_follow_up = turn_input.get("is_handed_off") or turn_input.get("recent_product_ids")
    return "other" if is_follow_up and not (has_request_topic(words) or has_order_reference(words)) else None
