"""The interface that every order source implements, with its errors."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from decimal import Decimal
from typing import Literal

from graph.domain.order import Order
from graph.domain.order_lines import OrderLine
from graph.errors import UnavailableError
from storage.orders.buyer_query import BuyerQuery
from storage.orders.mapping import OrderMapping
from storage.orders.report import SourceReport

Action = Literal["refund", "cancel", "address"]
MAX_ORDERS_PER_CUSTOMER = 100


class MisconfiguredError(UnavailableError):
    """The source's response shows that a setting is wrong. This aborts start-up; later it counts as an outage."""


class UnsupportedSearchError(Exception):
    """The source cannot search by this field, so it is unknown whether such orders exist."""


class RefusedError(Exception):
    """The shop certainly did not execute the action. The message gives the reason, for an operator."""


class UnsupportedActionError(RefusedError):
    """The source cannot execute this action for this order, and did nothing. An operator must do it instead."""


class UnknownOutcomeError(Exception):
    """The shop may have executed the action, on this call or an earlier one. Retry only with the same key."""


class OrderSource(ABC):
    """Reads a shop's orders and, where the back end allows it, refunds, cancels and readdresses them.

    A read raises `UnavailableError` for an outage or a malformed response. None and [] mean that no order exists.
    A write that is repeated with the same `idempotency_key`, even after a crash, takes effect at most once.
    """

    restocks_by_line = False  # whether `refund_order` can restock only some of its lines
    refunds_on_cancel = False  # whether `cancel_order` also returns the customer's money
    poll_delay = 0.5  # before each background read of a subscribed order, so that the shop's rate limit is not used up
    can_find_by_phone = True  # if False, `find_by_phone` always returns []
    _mapping: OrderMapping

    @abstractmethod
    async def get_order(self, number: str) -> Order | None:
        """Return the only order that matches `number`, which is unnormalized user input."""

    @abstractmethod
    async def find_by_phone(self, phone: str) -> list[Order]:
        """Return the orders whose customer has `phone`, which is in E.164."""

    async def find_by_telegram_id(self, telegram_id: int) -> list[Order]:
        return []

    async def find_by_buyer(self, query: BuyerQuery) -> list[Order]:
        """Return the recent orders that match `query`, or raise `UnsupportedSearchError`. They may lack details."""
        raise UnsupportedSearchError(f"This order source cannot search by field={query.field}.")

    async def fetch_phone_country(self) -> str | None:
        """Return the ISO code of the country for a typed phone with no country code, or None if it is unknown.

        It is the default country of the buyers' phones or, if there is none, the most common one in a sample of them.
        """
        return self._mapping.country or await self._infer_phone_country()

    def can_execute(self, action: Action) -> bool:
        return False

    async def refund_order(
        self,
        order: Order,
        amount: Decimal,
        reason: str,
        idempotency_key: str,
        *,
        lines: Sequence[OrderLine] = (),
        unsellable_lines: Sequence[OrderLine] = (),
    ) -> None:
        """Refund `amount` of `order`. Raise `RefusedError` or `UnknownOutcomeError` unless the shop confirms it.

        `lines` are the refunded items, if any. They never change `amount`. They return to stock, apart from
        `unsellable_lines`. Without `restocks_by_line`, one unsellable line keeps all `lines` out of stock.
        """
        raise UnsupportedActionError("This order source cannot refund.")

    async def cancel_order(self, order: Order, reason: str, idempotency_key: str) -> None:
        """Cancel `order`. Raise `RefusedError` or `UnknownOutcomeError` unless the shop confirms it."""
        raise UnsupportedActionError("This order source cannot cancel.")

    async def change_address(self, order: Order, address: str, reason: str, idempotency_key: str) -> None:
        """Deliver `order` to `address`, which is the customer's free text. It raises as `cancel_order` does."""
        raise UnsupportedActionError("This order source cannot change an address.")

    async def check_connection(self) -> None:
        """Make one cheap read, so that a wrong setting raises `MisconfiguredError` at start-up."""
        await self.get_order("999999999")

    async def refresh_orders(self) -> list[str]:
        """Reload changed data. Return the problems that have not yet been reported to the admins."""
        return []

    @abstractmethod
    async def build_report(self) -> SourceReport:
        """Check the connection and describe the data. Raise `UnavailableError` or `SetupError` with the cause."""

    @abstractmethod
    async def close(self) -> None: ...

    async def _infer_phone_country(self) -> str | None:
        """Return the country of the phones in a sample of the orders, or None if the source cannot list orders."""
        return None
