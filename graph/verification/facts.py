"""Extracts the claims of a text, and builds the facts that a text or a typed value supports."""

import re
from collections.abc import Iterable, Set
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache

from graph.text.currencies import CURRENCY_PATTERNS
from graph.text.patterns import blank_match, normalize_text
from graph.verification.action_claims import extract_promise_facts
from graph.verification.claim import Claim, ClaimScanner, Fact
from graph.verification.dates import build_date_facts, scan_dates, scan_numeric_dates
from graph.verification.identifiers import build_code_fact, scan_codes, scan_links, scan_long_numbers
from graph.verification.quantities import blank_list_numbers, build_quantity_fact, scan_quantities
from graph.verification.relative_dates import build_relative_date_facts, extract_relative_date_facts
from graph.verification.vocabulary import Vocabulary, find_units

_MARKDOWN_EMPHASIS = re.compile(r"\*+|(?<!\w)_+|_(?!\w)")
_CAPITALIZED_OR_QUOTED_WORD = re.compile(r"\b[A-ZА-ЯЁ][^\W\d]{2,}\b|(?<=[«\"“`])\w+")


def extract_claims(text: str, vocabulary: Vocabulary, verbatim_patterns: Iterable[str] = ()) -> list[Claim]:
    """Return the claims in `text`, except in spans that match one of `verbatim_patterns`.

    The order of the scans matters: the most specific patterns consume their spans first.
    """
    scanner = ClaimScanner(normalize_text(text))
    scan_links(scanner)
    # Emphasis markers may separate a number from its unit.
    scanner.remaining_text = _MARKDOWN_EMPHASIS.sub("", scanner.remaining_text)
    for pattern in verbatim_patterns:
        scanner.remaining_text = re.sub(pattern, blank_match, scanner.remaining_text)
    blank_list_numbers(scanner)
    scan_numeric_dates(scanner)
    scan_long_numbers(scanner)
    scan_dates(scanner, vocabulary)
    scan_codes(scanner, vocabulary)
    scan_quantities(scanner, vocabulary)
    return scanner.claims


@lru_cache(maxsize=256)
def collect_text_facts(text: str, vocabulary: Vocabulary) -> frozenset[Fact]:
    """Return the facts that the prose or table `text` supports."""
    facts = {fact for claim in extract_claims(text, vocabulary) for fact in claim.supported_facts}
    facts |= extract_relative_date_facts(text) | extract_promise_facts(text)
    facts |= {build_code_fact(word) for word in _CAPITALIZED_OR_QUOTED_WORD.findall(text)}
    # A table names its unit once, in a heading such as "Price, ₽" or "Срок (дней)".
    heading_words = re.findall(rf"(?i)(?:[,(|]|\bв|\bin) ?({vocabulary.unit_pattern})\.? ?(?:[):|;\n]|$)", text)
    heading_units = {unit for word in heading_words for unit in find_units(word, vocabulary)}
    unitless_values = [value for category, value, *_ in facts if category == "unitless" and isinstance(value, Decimal)]
    return frozenset(facts | {build_quantity_fact(value, unit) for unit in heading_units for value in unitless_values})


def build_count_facts(*counts: float) -> set[Fact]:
    return {(category, Decimal(str(count))) for count in counts for category in ("number", "count")}


def build_money_facts(amounts: Iterable[Decimal], currency: str | None, vocabulary: Vocabulary) -> set[Fact]:
    """Return the facts for `amounts`. If `currency` is unknown, they support those amounts in any currency."""
    currency = currency or ""
    units = (currency,) if currency in CURRENCY_PATTERNS else find_units(currency, vocabulary) or ("money",)
    return {(unit, amount) for amount in amounts for unit in (*units, "any")}


def build_day_facts(timestamp: date, today: date | None) -> set[Fact]:
    """Return the facts for the day of `timestamp`: its date, its weekday and its offset from `today`."""
    day = timestamp.date() if isinstance(timestamp, datetime) else timestamp
    return build_date_facts(day.year, day.month, day.day) | build_relative_date_facts([day], today)


def infer_current_year_dates(facts: Set[Fact], current_year: int) -> set[Fact]:
    """Assign `current_year` to each date that `facts` state with no other year: "until 31 January"."""
    date_facts = [fact for fact in facts if fact[0] == "date"]
    without_year = {fact[2:] for fact in date_facts if fact[1] is None}
    in_other_year = {fact[2:] for fact in date_facts if fact[1] not in (None, current_year)}
    return {("date", current_year, *month_and_day) for month_and_day in without_year - in_other_year}
