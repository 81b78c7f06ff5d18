"""Builds a TriageResult from the intent classifier, FAQ matching and heuristics."""

import re
from collections.abc import Sequence

from graph.domain.intent import ACTION_INTENTS, Intent, RequestDetail
from graph.llm.schemas import RequestFields, SplitTriageResult, TriageInput, TriageResult
from graph.offline import heuristics
from graph.offline.classifier import classify_text, classify_words
from graph.offline.faq_matching import match_approved_answer
from graph.offline.preprocessing import MAX_WORD_COUNT, preprocess_text
from graph.text.clauses import split_by_order, split_clauses, split_parts
from graph.text.items import asks_for_item_status, has_item_object
from graph.text.order_numbers import extract_order_numbers, is_bare_order_number
from graph.text.patterns import EMAIL, PHONE
from graph.text.product_words import is_price_or_stock_question
from graph.text.request_details import (
    asks_for_other_variant,
    detect_request_detail,
    is_about_missing_item,
    is_about_non_goods,
    is_return_of_goods,
    names_action,
    names_any_action,
)
from graph.text.short_replies import (
    extract_address,
    has_question_marker,
    is_address_like,
    is_correction,
    is_street_address,
)
from graph.text.subscription_requests import detect_subscription_request

_ENGLISH_ACTION = r"(?:cancel|refund|money back|exchange|replacement)"
_RUSSIAN_ACTION = r"(?:отменять|возврата?(?: денег)?|деньги|обмена?|замен[ауы])"
_NEGATED_ACTION = re.compile(
    r"(?i)\b(?:(?:^|(?<=[,.!] )|(?<=please ))(?:don['’]?t|do not) cancel"
    rf"|(?:(?:don['’]?t|do not|no) (?:want|need)|instead of)(?: to| an?| any| my)? {_ENGLISH_ACTION}"
    rf"|(?<!still )(?:no|not an?) {_ENGLISH_ACTION}(?: needed|(?=,)|\W*$)"
    rf"|(?:не (?:надо|нуж\w+|хочу)(?: его| заказ)?|вместо) {_RUSSIAN_ACTION}"
    rf"|{_RUSSIAN_ACTION}(?: мне)? не (?:надо|нуж\w+)|не отменяйте)\b"
)
_STATE_QUESTION = re.compile(r"(?i)^\W*(?:was|is|has|did)\b|\b(?:отменили|отмен[её]н)\b")
_NEW_ADDRESS = re.compile(r"(?i)(?:\bto|\bis|\bна|\bадрес\w*|:)\s+(?!.*\b(?:to|add?ress|на|адрес\w*)\b)(.+?)[.!\s]*$")
_TRAILING_CLAUSE = re.compile(r"(?i),? (?:and|but|и|а|но)(?: [^\d\s,]+){2,}\s*$")  # "... and call me first"
MAX_ADDRESS_SEARCH_LENGTH = 300
MAX_SPLIT_TEXT_LENGTH = 600  # the classifier reads no more of a message


def classify_request(triage_input: TriageInput) -> TriageResult:
    """Return the triage result for the latest text of `triage_input`. Only FAQ matching reads earlier ones."""
    clauses = _split_requests(triage_input.latest_text)
    main_result, *other_results = (_classify_clause(clause, triage_input) for clause in clauses)
    if not other_results:
        return main_result
    fields = set(RequestFields.model_fields)
    other_requests = [RequestFields(**result.model_dump(include=fields)) for result in other_results]
    faq = next((result.faq for result in (main_result, *other_results) if result.faq), "")
    update = {"other_requests": other_requests, "faq": faq, "request_texts": clauses}
    return SplitTriageResult.model_validate(main_result.model_dump() | update)


def _split_requests(text: str) -> list[str]:
    """Split `text` into the parts that ask for different things."""
    parts = split_by_order(text)
    if len(parts) < 2 or any(map(is_bare_order_number, parts)) or len(set(map(classify_text, parts))) == 1:
        parts = [text]
    if len(text) > MAX_SPLIT_TEXT_LENGTH:
        return parts
    return [request_text for part in parts for request_text in split_parts(part, _are_separate_requests)]


def _are_separate_requests(text: str, next_text: str) -> bool:
    """Return True if `text` and `next_text` each make a request, and at least one of them is for an action."""
    action, next_action = _find_requested_action(text), _find_requested_action(next_text)
    if not (action or next_action) or is_correction(next_text):
        return False
    if not (action and next_action):
        action_text, other_text = (text, next_text) if action else (next_text, text)
        # In "Where is my kettle? Cancel it", the question says what the action is about.
        has_own_subject = has_item_object(action_text) or bool(extract_order_numbers(action_text))
        return _is_standalone_question(other_text) or (has_own_subject and asks_for_item_status(other_text))
    # "Cancel it and refund me" is one request.
    has_own_objects = has_item_object(text) and has_item_object(next_text)
    has_address = any(detect_request_detail("change_order", "none", part) == "address" for part in (text, next_text))
    has_address |= bool(_extract_new_address(text if action == "change_order" else next_text))
    return action != next_action and (has_own_objects or has_address)


def _find_requested_action(text: str) -> Intent | None:
    """Return the intent of `text` if it requests an action in so many words."""
    if not names_any_action(text) or _NEGATED_ACTION.search(text):
        return None
    intent = classify_text(text)
    return intent if names_action(text, intent) and not heuristics.is_question_about_action(text) else None


def _is_standalone_question(text: str) -> bool:
    """Return True if `text` asks about a subject of its own, unlike "how do I do that?"."""
    words = preprocess_text(text)
    has_subject = is_price_or_stock_question(text) or heuristics.has_shop_topic(words)
    return has_subject and has_question_marker(text) and classify_words(words) == "question"


def _classify_clause(text: str, triage_input: TriageInput) -> TriageResult:
    words = preprocess_text(text)
    order_numbers = extract_order_numbers(text)
    is_abridged = len(text.split(maxsplit=MAX_WORD_COUNT)) > MAX_WORD_COUNT

    intent = classify_words(words)
    if intent in ACTION_INTENTS and _NEGATED_ACTION.search(text):
        remaining_intent = classify_text(_NEGATED_ACTION.sub(" ", text))
        intent = "other" if remaining_intent == "smalltalk" else remaining_intent
    if intent in ("refund", "order_status", "order_problem", "question") and heuristics.is_refund_status_question(text):
        intent = "refund_status"
    elif intent in ACTION_INTENTS and heuristics.is_question_about_action(text):
        intent = (
            "question" if heuristics.is_general_question(words) or not _STATE_QUESTION.search(text) else "order_status"
        )
    elif intent == "change_order" and is_about_missing_item(text) and not names_any_action(text):
        intent = "order_problem"  # "got one instead of two"
    elif intent in ("refund", "other") and asks_for_other_variant(text):
        # The offer for damaged goods has a button for a replacement already.
        intent = "change_order" if detect_request_detail("refund", "none", text) == "none" else intent
    subscription_detail = detect_subscription_request(text)
    if is_subscription := bool(subscription_detail) and not _has_other_request(text, intent):
        intent = "order_status"
    if is_abridged:  # a long message needs an operator, not a greeting
        intent = "other" if intent == "smalltalk" else intent
    elif order_numbers and is_bare_order_number(text):
        intent = "order_status"
    elif PHONE.fullmatch(text.strip()) or EMAIL.fullmatch(text.strip()):  # a reply to the bot's own question
        intent = "other"

    new_address = extract_address(_extract_new_address(text)) if intent == "change_order" else ""
    if new_address:  # a postcode is not an order number
        order_numbers = extract_order_numbers(text.replace(new_address, " "))

    approved_answer = None
    if not order_numbers and not is_subscription and _can_use_approved_answer(intent, words):
        is_return_shipping = heuristics.is_shipping_question(words) and _follows_return_request(triage_input)
        question = f"{'return' if text.isascii() else 'возврат'} {text}" if is_return_shipping else text
        approved_answer = match_approved_answer(question, triage_input.approved_answers)
    is_open_question = intent == "question" and not approved_answer
    is_status_request = intent == "order_status" and not approved_answer and subscription_detail != "unsubscribe"
    return TriageResult(
        intent="question" if approved_answer else intent,
        detail=_detect_detail(text, intent, words),
        order_ids=order_numbers,
        items=[],  # `graph.resolution` searches the text for them
        new_address=new_address,
        other_requests=[],
        withdraws_request=False,
        language="",
        faq=approved_answer.title if approved_answer else "",
        about_own_order=is_open_question and (bool(order_numbers) or heuristics.is_about_own_order(words)),
        another_order=heuristics.is_about_another_order(words),
        more_than_status=is_status_request and (is_abridged or heuristics.has_non_status_question(words)),
    )


def _detect_detail(text: str, intent: Intent, words: Sequence[str]) -> RequestDetail:
    """Return the detail that `text` has a keyword of, or else the one that its concepts imply."""
    if (detail := detect_request_detail(intent, "none", text)) != "none" or is_about_non_goods(text):
        return detail
    if intent == "change_order" and heuristics.has_destination(words):
        return "address"
    return "damaged" if intent == "order_problem" and heuristics.has_faulty_goods(words) else "none"


def _follows_return_request(triage_input: TriageInput) -> bool:
    """Return True if the customer's message before `latest_text` is about a return or an exchange of goods."""
    texts = [message.text for message in triage_input.dialogue if message.author == "customer"]
    text = next((text for text in reversed(texts) if text not in triage_input.latest_text), "")
    is_exchange = detect_request_detail("change_order", "none", text) == "exchange"
    return is_return_of_goods(text) or (is_exchange and classify_text(text) == "change_order")


def _has_other_request(text: str, intent: Intent) -> bool:
    """Return True if `text` has `intent` apart from what it asks of notifications, and operators must see that."""
    if intent not in ACTION_INTENTS:
        return intent in ("complaint", "human", "order_problem")
    # "Cancel the notifications" is classified as an action too.
    other_clauses = [clause for clause in split_clauses(text) if not detect_subscription_request(clause)]
    return classify_text(" ".join(other_clauses)) in ACTION_INTENTS


def _extract_new_address(text: str) -> str:
    """Return the address at the end of `text`, as in "send it to Oak Street 21", or "" if there is none."""
    *sentences, last_sentence = re.split(r"[?!\n]\s*", text[-MAX_ADDRESS_SEARCH_LENGTH:].strip())
    is_address_request = detect_request_detail("change_order", "none", " ".join(sentences)) == "address"
    if is_address_request and is_street_address(last_sentence) and not _NEW_ADDRESS.search(last_sentence):
        return last_sentence
    match = _NEW_ADDRESS.search(_TRAILING_CLAUSE.sub("", text[-MAX_ADDRESS_SEARCH_LENGTH:]))
    if not match or detect_request_detail("change_order", "none", text) == "exchange":
        return ""
    is_infinitive = names_action(match[1].split()[0], "change_order")  # "need to change delivery for 6016"
    return match[1] if not is_infinitive and is_address_like(match[1]) and len(match[1].split()) > 2 else ""


def _can_use_approved_answer(intent: Intent, words: Sequence[str]) -> bool:
    """Return False if an approved answer would replace an action, an operator or the live status of an order."""
    if heuristics.is_about_own_order(words) and heuristics.has_when_or_where_question(words):
        return False
    if intent in ACTION_INTENTS:
        return heuristics.is_general_question(words) and not heuristics.is_about_own_order(words)
    if intent == "order_status":
        return heuristics.is_general_question(words) or not heuristics.has_order_reference(words)
    return intent in ("question", "other", "smalltalk")
