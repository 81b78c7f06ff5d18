"""The evidence that one of the customer's own orders provides."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from graph.domain.order import Order
from graph.text.patterns import normalize_text
from graph.verification.action_claims import build_order_action_facts
from graph.verification.claim import Fact
from graph.verification.dates import build_time_fact
from graph.verification.evidence import EvidenceItem
from graph.verification.facts import build_count_facts, build_day_facts, build_money_facts, extract_claims
from graph.verification.identifiers import build_code_fact
from graph.verification.vocabulary import Vocabulary

# An allowlist, so that neither the buyer's contacts nor a field that is added later reaches a model.
_PROMPT_FIELDS: dict[str, Any] = {
    **dict.fromkeys(("number", "status", "created_at", "is_completed"), True),
    **dict.fromkeys(("payment_status", "is_paid_offline", "total", "refunded", "currency"), True),
    **dict.fromkeys(("address", "carrier", "tracking_number", "tracking_url"), True),
    **dict.fromkeys(("eta", "delivered_at", "has_failed_delivery"), True),
    "items": {"__all__": {"name", "options", "quantity", "refunded_quantity", "price", "category"}},
    "refunds": {"__all__": {"amount", "created_at"}},
}


@dataclass(frozen=True)
class OrderEvidence(EvidenceItem):
    section_title = "Evidence: this customer's orders"

    order: Order

    @property
    def cited_passage(self) -> None:
        return None

    @property
    def proper_names(self) -> Sequence[str]:
        order = self.order
        return [name for name in (*(item.title for item in order.items), order.address, order.carrier) if name]

    @property
    def verbatim_patterns(self) -> Sequence[str]:
        """Patterns for the order's identifiers, and for its address and item names that contain digits."""
        order, patterns = self.order, []
        for code in (order.number, order.tracking_number):
            if code and (len(code) > 7 or not code.isdigit()) and (characters := re.findall(r"[^\W_]", code)):
                patterns.append(rf"(?i)(?<![^\W_])(?<![^\W_]-){'[ :/_-]?'.join(characters)}(?![^\W_]|-\w)")
        for phrase in (order.address, *(item.name for item in order.items)):
            if phrase and any(map(str.isdigit, phrase)) and any(map(str.isalpha, phrase)):
                patterns.append(rf"(?i)(?<!\w){re.escape(normalize_text(phrase))}(?!\w|[.,]\d)")
        return patterns

    def build_prompt_fields(self) -> dict[str, object]:
        fields = _convert_to_json(self.order.model_dump(include=_PROMPT_FIELDS))
        assert isinstance(fields, dict)
        return fields

    def collect_facts(self, vocabulary: Vocabulary, today: date | None) -> set[Fact]:
        order = self.order
        quantities = [item.quantity for item in order.items]
        counts = [*quantities, len(quantities), sum(quantities)] if quantities else []
        counts += [item.refunded_quantity for item in order.items if item.refunded_quantity]
        facts = build_count_facts(*counts) | build_money_facts(self._collect_amounts(), order.currency, vocabulary)

        refund_times = (refund.created_at for refund in order.refunds)
        for timestamp in filter(None, (order.created_at, order.delivered_at, order.eta, *refund_times)):
            facts |= build_day_facts(timestamp, today)
            if isinstance(timestamp, datetime):
                facts.add(build_time_fact(timestamp.hour, timestamp.minute))
        return facts | self._collect_text_facts(vocabulary) | build_order_action_facts(order)

    def _collect_text_facts(self, vocabulary: Vocabulary) -> set[Fact]:
        order = self.order
        fields = [f"№ {order.number}", order.tracking_number, order.tracking_url, order.status, *self.proper_names]
        text = "\n".join(filter(None, fields))
        facts = {fact for claim in extract_claims(text, vocabulary) for fact in claim.supported_facts}
        facts |= {build_code_fact(word) for word in re.findall(r"[^\W\d]{4,}", text)}
        return {fact for fact in facts if fact[0] not in ("count", "time")}  # a house number is neither

    def _collect_amounts(self) -> set[Decimal]:
        """Return the amounts that the order states, with its line totals, its subtotal and its total after refunds."""
        order = self.order
        line_totals = [item.price * Decimal(str(item.quantity)) for item in order.items if item.price is not None]
        amounts = {order.total, order.refunded, *(item.price for item in order.items), *line_totals}
        amounts |= {refund.amount for refund in order.refunds}
        if line_totals and len(line_totals) == len(order.items):
            amounts.add(sum(line_totals, Decimal(0)))
        if order.total is not None and order.refunded:
            amounts.add(order.total - order.refunded)
        return {amount for amount in amounts if amount is not None}


def _convert_to_json(value: object) -> object:
    """Return `value` as JSON data without its unknown, false and empty fields.

    A date gets its weekday, which models often derive wrongly.
    """
    match value:
        case dict():
            return {
                key: _convert_to_json(field)
                for key, field in value.items()
                if field is not False and field not in (None, (), {})
            }
        case tuple():
            return [_convert_to_json(element) for element in value]
        case datetime():
            return f"{value:%A %Y-%m-%d %H:%M}"
        case date():
            return f"{value:%A %Y-%m-%d}"
        case Decimal():
            return f"{value:f}"
        case _:
            return value
