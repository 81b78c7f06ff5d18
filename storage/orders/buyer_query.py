"""An operator's search for orders by the buyer's e-mail or name. It never proves ownership."""

import re
from dataclasses import dataclass
from typing import Literal

from graph.domain.order import Order


@dataclass(frozen=True)
class BuyerQuery:
    field: Literal["email", "name"]
    text: str

    @property
    def longest_word(self) -> str:
        """The term for a back end that matches one substring, and would miss a name whose words are reordered."""
        return max(self.text.split(), key=len)

    def matches_order(self, order: Order) -> bool:
        """Return True if the buyer of `order` has this e-mail, or a name with these words in any order."""
        if self.field == "email":
            return (order.customer.email or "").casefold() == self.text.casefold()
        words = _split_words(self.text)
        return bool(words) and words <= _split_words(order.customer.name or "")

    def may_match_text(self, text: str) -> bool:
        """Return False if an order whose fields are joined in `text` cannot match. This is cheaper than parsing it."""
        return _split_words(self.text) <= _split_words(text)


def _split_words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold().replace("ё", "е")))
