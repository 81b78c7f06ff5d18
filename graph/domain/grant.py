"""Proof of ownership of one order, from a signed link or from an operator."""

from datetime import UTC, date, datetime, time
from typing import Self

from pydantic import BaseModel

from graph.domain.durations import DAY
from graph.domain.order import Order
from graph.domain.order_key import MAX_CREATION_TIME_SHIFT, OrderKey


class OrderGrant(BaseModel, frozen=True):
    """Access to one order. It is stored, so its field names are fixed.

    A link is opened before its order is read, so its grant starts unbound: it has only the number and the period in
    which the order was created. The first matching order that is read replaces it with `from_order`.
    """

    key: OrderKey
    creation_period: tuple[float, float] | None = None  # seconds since the epoch; None once the grant is bound

    @classmethod
    def from_order(cls, order: Order) -> Self:
        return cls(key=OrderKey.from_order(order))

    @classmethod
    def from_link(cls, number: str, creation_date: date | None, opened_at: float) -> Self:
        """Return the unbound grant of a link. With no `creation_date`, the order is one that existed at `opened_at`."""
        if creation_date is None:
            return cls(key=OrderKey(number=number), creation_period=(0, opened_at + MAX_CREATION_TIME_SHIFT))
        # The shop's back end may have taken the date in any time zone.
        midnight = datetime.combine(creation_date, time(), UTC).timestamp()
        period = (midnight - MAX_CREATION_TIME_SHIFT, midnight + DAY + MAX_CREATION_TIME_SHIFT)
        return cls(key=OrderKey(number=number), creation_period=period)

    def matches_order(self, order: Order) -> bool:
        if self.creation_period and order.created_at:
            earliest, latest = self.creation_period
            if not earliest <= order.created_at.timestamp() <= latest:
                return False
        return self.key.matches_order(order)

    def can_bind_to(self, order: Order) -> bool:
        return self.creation_period is not None and self.matches_order(order)
