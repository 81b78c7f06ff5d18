"""Checks what a draft states about an order against the record: its status, and the figure given for a named field."""

import re
from collections.abc import Callable, Iterator, Sequence, Set
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from graph.domain.order import Order
from graph.text.patterns import normalize_text
from graph.verification.assertions import find_assertions, split_sentences
from graph.verification.claim import Fact, Violation
from graph.verification.facts import build_day_facts, build_money_facts, extract_claims
from graph.verification.vocabulary import Vocabulary

_MAX_FIGURE_LENGTH = 40


class _StatusRule(NamedTuple):
    pattern: re.Pattern[str]
    is_contradicted: Callable[[Order], bool]  # False if the record does not say, as with the shop's own status word
    is_negative: bool = False


def _compile_phrase(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)\b(?:{pattern})(?!\w)")


def _build_status_test(*statuses: str) -> Callable[[Order], bool]:
    return lambda order: order.status in statuses


_WAS = r"(?:(?:has|have)(?: already| now| just)? been|was|were|(?:is|are) (?:already|now))(?: already)?"
_HAS = r"(?:has|have)(?: already| now| just)?"
_HAS_NOT = r"(?:(?:has|have|is|was)(?: not|n['’]t)|not yet)(?: yet)?(?: been)?"
_STATUS_RULES = (
    _StatusRule(
        _compile_phrase(rf"{_WAS} delivered|{_HAS} arrived|(?:доставлен|вруч[её]н)[аоы]?"),
        lambda order: order.status in ("pending", "processing", "shipped", "cancelled") and not order.delivered_at,
    ),
    _StatusRule(
        _compile_phrase(rf"(?:{_WAS}|{_HAS}) (?:shipped|dispatched)|отправлен[аоы]?"),
        lambda order: order.awaits_dispatch,
    ),
    _StatusRule(
        _compile_phrase(r"(?:is|are|['’]s)(?: still| already| now)? (?:on (?:its|their|the) way|in transit)|в пути"),
        _build_status_test("pending", "processing", "delivered", "cancelled", "refunded"),
    ),
    _StatusRule(
        _compile_phrase(r"(?:is|are)(?: still)? being (?:processed|prepared|packed)|собирается|в обработке"),
        _build_status_test("shipped", "delivered", "cancelled"),
    ),
    _StatusRule(
        _compile_phrase(rf"{_WAS} cancell?ed|отмен[её]н"),
        _build_status_test("pending", "processing", "shipped", "delivered"),
    ),
    _StatusRule(_compile_phrase(rf"{_WAS} paid|оплачен"), lambda order: order.payment_status == "unpaid"),
    _StatusRule(
        _compile_phrase(rf"{_HAS_NOT} (?:shipped|dispatched)|не отправлен[аоы]?"),
        _build_status_test("shipped", "delivered"),
        is_negative=True,
    ),
    _StatusRule(
        _compile_phrase(rf"{_HAS_NOT} delivered|не доставлен[аоы]?"), _build_status_test("delivered"), is_negative=True
    ),
    _StatusRule(
        _compile_phrase(rf"{_HAS_NOT} paid|is(?: still)? unpaid|не оплачен"),
        lambda order: order.payment_status == "paid",
        is_negative=True,
    ),
)
# After one of these, a status word is about something other than the order, or repeats the customer's report.
_OTHER_SUBJECT = _compile_phrase(
    r"refund|return|money|payment|receipt|e-?mail|sorry (?:that|to hear|the|your|it)"
    r"|(?:an order|orders|items?|anything) (?:that|which)|котор\w+"
    r"|возврат\w*|деньги|средства|плат[её]ж|чек|письмо|заявка|жаль,? что"
)

# Each label is followed by the value of its field. Orders have no `shipped_at`, so none of their dates fits that one.
_LABELS_BY_FIELD = {
    "eta": r"(?:expected|due|estimated|(?:should|will) arrive|(?:be|should have been) delivered)"
    r"(?: (?:delivery|date|to|arrive|be|delivered|is|was|on|by|for))*"
    r"|(?:ожида\w+|приедет|прибудет|(?:буд[еу]т|быть)(?: \w+)? доставлен\w?)(?: (?:дата|доставк[аи]))*",
    "delivered_at": rf"{_WAS} delivered(?: to you)?(?: on)?|доставлен[аоы]?",
    "created_at": r"(?:placed|ordered) on|заказ(?: \S+)?(?: был)? оформлен",
    "shipped_at": r"(?<!be )(?:shipped|dispatched)(?: on)?|(?<!будет )(?<!быть )отправлен[аоы]?",
    "refunded": r"(?:we|have|was|were|been) refunded(?: you)?|вернули(?: вам)?|возвращено",
}
_LABELLED_FIGURE = re.compile(
    r"(?i)\b(?:" + "|".join(f"(?P<{name}>{label})" for name, label in _LABELS_BY_FIELD.items()) + r")"
    r"(?: ?[:—–-])? (?:(?:this )?[a-z]+day,? |во? \w+, )?"
)


def find_contradictions(
    reply: str, orders: Sequence[Order], other_facts: Set[Fact], vocabulary: Vocabulary
) -> Iterator[Violation]:
    """Yield the statements in `reply` that the order they name contradicts, or all `orders` if they name none.

    A labelled figure may also be one of `other_facts`, which come from the cited sources and the calculations.
    """
    for sentence in split_sentences(normalize_text(reply)) if orders else ():
        named_orders = [order for order in orders if re.search(rf"\b{re.escape(order.number)}\b", sentence)] or orders
        for rule in _STATUS_RULES:
            if all(map(rule.is_contradicted, named_orders)):
                for match in find_assertions(rule.pattern, sentence, is_negative=rule.is_negative):
                    if not _OTHER_SUBJECT.search(sentence, 0, match.start()):
                        yield Violation("contradiction", match[0])

        for match in _LABELLED_FIGURE.finditer(sentence):
            field_name = match.lastgroup or ""
            facts = {fact for order in named_orders for fact in _collect_field_facts(order, field_name, vocabulary)}
            figure_text = sentence[match.end() :][:_MAX_FIGURE_LENGTH]
            for claim in extract_claims(figure_text, vocabulary):
                is_field_value = claim.kind == ("quantity" if field_name == "refunded" else "date")
                is_adjacent = figure_text.startswith(claim.quote)
                if is_field_value and is_adjacent and claim.interpretations.isdisjoint(facts | other_facts):
                    yield Violation("contradiction", match[0] + claim.quote.strip())


def _collect_field_facts(order: Order, field_name: str, vocabulary: Vocabulary) -> set[Fact]:
    if field_name == "refunded":
        # A refund without a recorded amount may be a refund of the total.
        amounts: list[Decimal | None] = [order.refunded or order.total, *(refund.amount for refund in order.refunds)]
        return build_money_facts(filter(None, amounts), order.currency, vocabulary)
    timestamp: date | None = getattr(order, field_name, None)
    return build_day_facts(timestamp, None) if timestamp else set()
