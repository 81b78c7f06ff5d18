"""Checks a draft in code against the evidence that it cites and the calculations that it declares."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

from graph.text.language import is_other_language
from graph.verification.action_claims import extract_action_claims, is_handoff_claim
from graph.verification.calculation import Calculation
from graph.verification.claim import Fact, Violation
from graph.verification.customer_figures import CustomerFigures
from graph.verification.evidence import EvidenceItem
from graph.verification.facts import extract_claims, infer_current_year_dates
from graph.verification.order_evidence import OrderEvidence
from graph.verification.order_statements import find_contradictions
from graph.verification.product_evidence import ProductEvidence, find_misattributed_prices
from graph.verification.recalculation import Recalculation
from graph.verification.relative_dates import extract_relative_date_claims
from graph.verification.vocabulary import Vocabulary, get_vocabulary

MAX_REPLY_LENGTH = 3500
_MAX_EXCERPT_LENGTH = 60


@dataclass(frozen=True)
class CheckResult:
    violations: list[Violation]
    customer_figures: list[str] = field(default_factory=list)  # the figures and operands that only the customer gave
    handoff_quotes: list[str] = field(default_factory=list)  # where the reply says that an operator will continue


def check_draft(
    reply: str,
    items: Sequence[EvidenceItem],
    *,
    language: str,
    today: date | None = None,
    calculations: Sequence[Calculation] = (),
    quoted_figures: Sequence[str] = (),
    customer_text: str = "",
) -> CheckResult:
    """Check that each claim in `reply` comes from `items`, from `calculations` or from `quoted_figures`.

    A quoted figure must also occur in `customer_text`. If `today` is None, nothing supports a relative date.
    """
    if not any(map(str.isalnum, reply)):
        return CheckResult([Violation("empty", "")])
    if len(reply) > MAX_REPLY_LENGTH:
        return CheckResult([Violation("too_long", reply[:_MAX_EXCERPT_LENGTH])])
    language_code = re.split(r"[^a-z]", language.strip().lower())[0]
    vocabulary = get_vocabulary(language_code)
    orders = [item.order for item in items if isinstance(item, OrderEvidence)]
    source_facts = _collect_facts([item for item in items if item.cited_passage], vocabulary, today)
    order_facts = _collect_facts([item for item in items if not item.cited_passage], vocabulary, today)
    customer_figures = CustomerFigures(customer_text, vocabulary)
    declared_figures = CustomerFigures("; ".join(quoted_figures), vocabulary)

    recalculation = Recalculation(source_facts | order_facts, customer_figures, today or date.min)
    recalculation.check_calculations(calculations)
    source_facts |= recalculation.result_facts
    result = CheckResult(recalculation.violations, recalculation.customer_operands)

    for claim in (
        *extract_claims(reply, vocabulary, [pattern for item in items for pattern in item.verbatim_patterns]),
        *extract_relative_date_claims(reply),
        *extract_action_claims(reply),
    ):
        quote = claim.quote.strip()
        if not (claim.interpretations.isdisjoint(source_facts) and claim.interpretations.isdisjoint(order_facts)):
            continue
        if is_handoff_claim(claim):
            result.handoff_quotes.append(quote)
        elif declared_figures.has_claim(claim) and customer_figures.has_claim(claim):
            result.customer_figures.append(quote)
            source_facts |= claim.interpretations
        else:
            result.violations.append(Violation(claim.kind, quote))

    # A span that is already reported as unsupported is not reported again as a contradiction.
    quotes = [violation.quote for violation in result.violations]
    result.violations.extend(
        contradiction
        for contradiction in find_contradictions(reply, orders, source_facts, vocabulary)
        if not any(quote in contradiction.quote or contradiction.quote in quote for quote in quotes)
    )
    if sum(isinstance(item, ProductEvidence) for item in items) > 1:
        other_facts = _collect_facts(
            [item for item in items if not isinstance(item, ProductEvidence)], vocabulary, today
        )
        result.violations.extend(
            find_misattributed_prices(reply, items, other_facts | recalculation.result_facts, vocabulary)
        )
    if is_other_language(reply, language_code, [name for item in items for name in item.proper_names]):
        result.violations.append(Violation("language", reply[:_MAX_EXCERPT_LENGTH]))
    return CheckResult(
        list(dict.fromkeys(result.violations)), list(dict.fromkeys(result.customer_figures)), result.handoff_quotes
    )


def find_violations(
    text: str, items: Sequence[EvidenceItem], *, language: str, today: date | None = None
) -> list[Violation]:
    """Return the violations of a `text` that declares nothing and that no hand-off follows."""
    result = check_draft(text, items, language=language, today=today)
    return [*result.violations, *(Violation("action", quote) for quote in result.handoff_quotes)]


def _collect_facts(items: Sequence[EvidenceItem], vocabulary: Vocabulary, today: date | None) -> set[Fact]:
    facts = {fact for item in items for fact in item.collect_facts(vocabulary, today)}
    return facts | infer_current_year_dates(facts, today.year) if today else facts
