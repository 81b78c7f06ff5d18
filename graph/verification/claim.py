"""The Claim and Violation types, and the scanner that extracts claims from a text."""

import re
from collections.abc import Callable, Hashable, Iterable
from typing import Literal, NamedTuple

from graph.text.patterns import blank_match

Fact = tuple[Hashable, ...]  # a category followed by a canonical value: ("RUB", 4990), ("date", 2027, 1, 6)
ClaimKind = Literal["quantity", "date", "link", "code", "action"]
ViolationKind = ClaimKind | Literal["contradiction", "calculation", "language", "empty", "too_long"]


class Claim(NamedTuple):
    """A checkable span of a draft or of its evidence."""

    kind: ClaimKind
    quote: str
    interpretations: set[Fact]  # used for a draft: the evidence must support at least one
    supported_facts: set[Fact]  # used for evidence: the claim supports all of them


class Violation(NamedTuple):
    kind: ViolationKind
    quote: str  # the span at fault, the corrected calculation, or the start of the reply if all of it is at fault


class ClaimScanner:
    """Applies patterns to a text in turn. A span that yields a claim is blanked, so a date is never also a quantity."""

    def __init__(self, text: str) -> None:
        self.remaining_text = text
        self.claims: list[Claim] = []

    def consume_matches(
        self, pattern: re.Pattern[str], parse_match: Callable[[re.Match[str]], Iterable[Claim]]
    ) -> None:
        """Collect the claims that `parse_match` returns for each match of `pattern`, and blank those matches."""

        def consume_match(match: re.Match[str]) -> str:
            claims = list(parse_match(match))
            self.claims += claims
            return blank_match(match) if claims else match[0]

        self.remaining_text = pattern.sub(consume_match, self.remaining_text)
