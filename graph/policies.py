"""Finds the policy passage that fits a request. Customers rarely name it, so their words are a poor query."""

import re
from typing import Literal, NamedTuple

from graph.domain.order import Order
from graph.domain.passage import Passage
from graph.errors import UnavailableError
from graph.ports import KnowledgeSearch
from graph.text.language import detect_language
from graph.text.request_details import MISSING_ITEM_PATTERN

PolicyTopic = Literal[
    "return", "exchange", "cancel", "address", "change", "damaged", "lost", "missing_item", "refund_timing"
]
MAX_CANDIDATES = 6  # for each language


class _TopicTerms(NamedTuple):
    english_query: str
    russian_query: str
    subject_pattern: str  # a passage must match it, so that an unrelated policy is never shown
    detail_pattern: str  # a passage that matches it too is preferred


_PERIOD = r"\d+\s*(?:\w+\s+)?(?:days?|weeks?|months?|дн|день|недел|месяц)"
_DISPATCH = r"\bship|dispatch|отправ|отгруз|переда"
_TOPICS: dict[PolicyTopic, _TopicTerms] = {
    "return": _TopicTerms(
        "return items within days",
        "возврат вернуть товар срок дней",
        r"\breturn(?!ed to the)|\bвернуть|возврат",
        rf"(?:{_PERIOD})\w* (?:of|from|after|с|со|после)\b.{{0,20}}(?:deliver|purchase|получ|достав|покуп)",
    ),
    "exchange": _TopicTerms("exchange size", "обмен размер", r"exchang|обмен", _PERIOD),
    "cancel": _TopicTerms("cancel cancellation", "отмена отменить заказ", r"cancel|отмен", _DISPATCH),
    "address": _TopicTerms(
        "change address",
        "изменить адрес",
        r"(?:chang|modif|измен|смен|помен)(?=.*(?:address|адрес))|(?:address|адрес)(?=.*(?:chang|modif|измен|смен|помен))",
        _DISPATCH,
    ),
    "change": _TopicTerms("change modify order", "изменить заказ", r"\bchang|modif|измен", _DISPATCH),
    "damaged": _TopicTerms(
        "damaged faulty wrong item", "брак повреждён товар", r"damag|fault|defect|брак|повреж|дефект", r"photo|фото"
    ),
    "lost": _TopicTerms(
        "lost late parcel",
        "потеря задержка посылки",
        r"\blost|(?:parcel|package|order)s? (?:is|goes|go) missing|missing (?:parcel|package|order)|потер|утер|розыск",
        _PERIOD,
    ),
    "missing_item": _TopicTerms(
        "missing item incomplete", "не хватает товара недостача недовложение", MISSING_ITEM_PATTERN, _PERIOD
    ),
    "refund_timing": _TopicTerms(
        "refund days bank card", "возврат денег срок банк", r"refund|деньги|денег|средств", r"bank|банк|card|карт"
    ),
}


def find_policy(knowledge: KnowledgeSearch, topic: PolicyTopic, language: str, order: Order) -> Passage | None:
    """Return the passage on `topic`, in `language` if there is one, or None if the shop has no such policy."""
    terms = _TOPICS[topic]
    # The categories only rank the passages on the topic.
    categories = " ".join(item.category for item in order.items if item.category)
    try:
        candidates = [
            passage
            for query in (terms.english_query, terms.russian_query)
            for passage in knowledge.search_passages(f"{query} {categories}", MAX_CANDIDATES)
        ]
    except UnavailableError:
        return None

    def has_match(pattern: str, text: str) -> bool:
        return bool(re.search(pattern, text, re.IGNORECASE))

    def rank_passage(passage: Passage) -> tuple[bool, ...]:
        has_detail = has_match(terms.detail_pattern, passage.text)
        has_title = has_match(terms.subject_pattern, passage.title)
        # An approved answer addresses a customer who has not yet requested the action, so an offer quotes a document.
        is_terms_document = topic != "refund_timing" and not passage.is_approved and (has_detail or has_title)
        return detect_language(passage.text) == language, is_terms_document, has_detail, has_title

    fitting_passages = (
        passage for passage in candidates if has_match(terms.subject_pattern, f"{passage.title} {passage.text}")
    )
    return max(fitting_passages, key=rank_passage, default=None)  # of equals, the first is the best search result
