"""The identity of an order. Shops reuse numbers, so a number alone does not identify one."""

from hashlib import blake2b
from typing import Self

from pydantic import BaseModel

from graph.domain.durations import HOUR
from graph.domain.order import Order

# The same creation time reads differently after TIME_ZONE or the export's format changes.
MAX_CREATION_TIME_SHIFT = 15 * HOUR


class OrderKey(BaseModel, frozen=True):
    """An order's number with a fingerprint of what does not change. It is stored, so its field names are fixed."""

    number: str
    created_at: float | None = None  # seconds since the epoch
    buyer_digests: frozenset[str] = frozenset()  # of the buyer's contacts; kept only if there is no creation time

    @classmethod
    def from_order(cls, order: Order) -> Self:
        if order.created_at:
            return cls(number=order.number, created_at=order.created_at.timestamp())
        return cls(number=order.number, buyer_digests=_get_buyer_digests(order))

    def matches_order(self, order: Order) -> bool:
        """Return True if `order` has this key's number and nothing shows that it is a different order."""
        if order.number != self.number:
            return False
        if self.created_at is not None and order.created_at:
            return abs(order.created_at.timestamp() - self.created_at) < MAX_CREATION_TIME_SHIFT
        buyer_digests = _get_buyer_digests(order)
        return not self.buyer_digests or not buyer_digests or not self.buyer_digests.isdisjoint(buyer_digests)


def _get_buyer_digests(order: Order) -> frozenset[str]:
    """Return a digest of each of the buyer's contacts or, if there is none, of the name.

    A digest is short enough to fit very many contacts, so it does not identify the buyer after an erasure.
    """
    buyer = order.customer
    contacts = (buyer.phone, buyer.email, buyer.telegram_id)
    values = contacts if any(contacts) else (buyer.name,)
    texts = (f"{order.number} {value}".casefold() for value in values if value)
    return frozenset(blake2b(text.encode(), digest_size=2).hexdigest() for text in texts)
