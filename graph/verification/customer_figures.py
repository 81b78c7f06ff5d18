"""The figures in a customer's messages. A draft may calculate with them or quote them, but they prove nothing."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

from graph.verification.claim import Claim, Fact
from graph.verification.facts import collect_text_facts, extract_claims
from graph.verification.vocabulary import Vocabulary

MAX_TEXT_LENGTH = 4000  # only the end of a longer conversation is scanned
MAX_WEEKDAY_OFFSET = 14  # "Saturday" may mean the next one, the one after it or a past one


@dataclass(frozen=True)
class CustomerFigures:
    text: str
    vocabulary: Vocabulary

    def has_claim(self, claim: Claim) -> bool:
        """Return True if the text has the figure of `claim`. The unit may differ, since customers often omit it.

        A link is never the customer's to quote, because the shop would seem to endorse it.
        """
        values = {fact for fact in claim.supported_facts if fact[0] == "any"}
        return claim.kind not in ("link", "action") and not self._facts.isdisjoint(claim.interpretations | values)

    def has_day(self, day: date, today: date) -> bool:
        """Return True if the text names `day` by its date, by its weekday or relative to `today`."""
        offset = (day - today).days
        if ("day_offset", offset) in self._facts:
            return True
        if abs(offset) <= MAX_WEEKDAY_OFFSET and ("weekday", day.weekday()) in self._facts:
            return True
        forms = {
            ("date", day.year, day.month, day.day),
            ("date", None, day.month, day.day),
            ("date", None, None, day.day),
        }
        claims = extract_claims(self.text[-MAX_TEXT_LENGTH:], self.vocabulary)
        return any(forms & claim.interpretations for claim in claims)

    @cached_property
    def _facts(self) -> frozenset[Fact]:
        # The shared cache is bypassed, so that it does not retain a customer's text.
        return collect_text_facts.__wrapped__(self.text[-MAX_TEXT_LENGTH:], self.vocabulary)
