"""Order access control: the graph reads orders only through `OrderAccess`, which returns them to verified owners."""

import asyncio
from collections.abc import Awaitable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Protocol

from graph.domain.durations import HOUR
from graph.domain.grant import OrderGrant
from graph.domain.order import Order
from graph.domain.shared_phones import BuyerFingerprint, is_shared_phone
from graph.errors import UnavailableError, UnreadableOrderError

LOOKUP_TIMEOUT = 40.0  # covers several consecutive requests to a slow shop; each also has a timeout of its own
MAX_ORDER_NUMBERS = 5  # per request
MAX_FAILED_LOOKUPS = 5  # distinct numbers within FAILED_LOOKUP_WINDOW that were not the customer's
FAILED_LOOKUP_WINDOW = HOUR


class OrderReader(Protocol):
    """The read methods of an order source. Every method may raise `UnavailableError`."""

    async def get_order(self, number: str) -> Order | None:
        """Return the single order that matches `number` as a person typed it."""

    async def find_by_telegram_id(self, telegram_id: int) -> list[Order]: ...

    async def find_by_phone(self, phone: str) -> list[Order]:
        """Return the orders placed with `phone`, which is in E.164 format."""


@dataclass(frozen=True)
class Identity:
    """The credentials with which a customer can prove ownership of an order."""

    telegram_id: int
    phone: str | None = None  # from the customer's own shared contact
    grants: Sequence[OrderGrant] = ()  # oldest first
    phone_buyers: frozenset[BuyerFingerprint] = frozenset()  # of the orders found with `phone` so far

    @cached_property
    def proving_phone(self) -> str | None:
        """`phone`, unless unrelated buyers share it."""
        return None if is_shared_phone(self.phone_buyers) else self.phone

    def has_direct_proof(self, order: Order) -> bool:
        """Return True if `order` has the customer's Telegram id or one of `grants` is for it."""
        has_grant = any(grant.matches_order(order) for grant in self.grants)
        return has_grant or order.customer.telegram_id == self.telegram_id

    def is_owner_of(self, order: Order) -> bool:
        return self.has_direct_proof(order) or (bool(self.proving_phone) and order.customer.phone == self.phone)


@dataclass(frozen=True)
class OrderLookup:
    """The result of one lookup. `orders` contains only orders that the customer owns."""

    number: str  # as typed; empty for a lookup of all the customer's orders
    result: Literal["found", "missing", "unavailable"]
    orders: tuple[Order, ...] = ()


@dataclass
class OrderAccess:
    """Reads orders for one turn. Another customer's order is indistinguishable from one that does not exist."""

    source: OrderReader
    identity: Identity
    failed_lookups: Collection[str] = ()  # order numbers, within FAILED_LOOKUP_WINDOW
    # Orders that exist but whose ownership is not proven, by number. Only operators may see them.
    unverified_orders: dict[str, Order] = field(default_factory=dict)
    owned_orders: dict[str, Order] = field(default_factory=dict)  # every order that a lookup returned, by number
    # Lookups share these tasks and await them shielded, so that one lookup's timeout does not cancel another.
    _fetch_tasks: dict[str, asyncio.Task[Order | None]] = field(default_factory=dict)
    _phone_search_tasks: dict[str, asyncio.Task[list[Order]]] = field(default_factory=dict)

    def is_over_lookup_limit(self, numbers: Collection[str]) -> bool:
        """Return True if looking up `numbers` would exceed the limits that prevent order number enumeration."""
        has_new_number = any(number not in self.failed_lookups for number in numbers)
        return len(numbers) > MAX_ORDER_NUMBERS or (has_new_number and len(self.failed_lookups) >= MAX_FAILED_LOOKUPS)

    def prefetch_orders(self, numbers: Collection[str]) -> None:
        """Start fetching `numbers` in the background, so that the shop's latency overlaps that of triage."""
        if not self.is_over_lookup_limit(numbers):
            for number in numbers:
                self._start_fetch(number)

    async def look_up_orders(self, number: str) -> OrderLookup:
        """Look up the order `number`, or all the customer's orders if `number` is empty."""
        try:
            async with asyncio.timeout(LOOKUP_TIMEOUT):
                orders = await (self._fetch_by_number(number) if number else self._fetch_by_identity())
                await self._check_phone(orders)
        except (UnavailableError, TimeoutError):
            return OrderLookup(number, "unavailable")
        if number:
            self.unverified_orders |= {order.number: order for order in orders if not self.identity.is_owner_of(order)}
        owned_orders = {order.number: order for order in orders if self.identity.is_owner_of(order)}
        self.owned_orders |= owned_orders
        return OrderLookup(number, "found" if owned_orders else "missing", tuple(owned_orders.values()))

    def close(self) -> None:
        """Cancel the fetches that are still running."""
        for task in (*self._fetch_tasks.values(), *self._phone_search_tasks.values()):
            if not task.cancel() and not task.cancelled():
                task.exception()  # otherwise asyncio logs the failure of a prefetch that was never awaited

    def _start_fetch(self, number: str) -> asyncio.Task[Order | None]:
        """Return the task that fetches `number`. Each number is fetched at most once per turn."""
        if number not in self._fetch_tasks:
            self._fetch_tasks[number] = asyncio.create_task(self.source.get_order(number))
            if self.identity.phone and not self.identity.phone_buyers:  # `_check_phone` will probably need it
                self._start_phone_search(self.identity.phone)
        return self._fetch_tasks[number]

    def _start_phone_search(self, phone: str) -> asyncio.Task[list[Order]]:
        if phone not in self._phone_search_tasks:
            self._phone_search_tasks[phone] = asyncio.create_task(self.source.find_by_phone(phone))
        return self._phone_search_tasks[phone]

    async def _fetch_by_number(self, number: str) -> list[Order]:
        order = await asyncio.shield(self._start_fetch(number))
        return [order] if order else []

    async def _fetch_by_grant(self, grant: OrderGrant) -> list[Order]:
        """Omit an unreadable order, as a search by phone does, so that the customer's other orders are still found."""
        try:
            return await self._fetch_by_number(grant.key.number)
        except UnreadableOrderError:
            return []

    async def _fetch_by_identity(self) -> list[Order]:
        identity = self.identity
        queries: list[Awaitable[list[Order]]] = [
            self.source.find_by_telegram_id(identity.telegram_id),
            *(self._fetch_by_grant(grant) for grant in identity.grants[-MAX_ORDER_NUMBERS:]),
        ]
        if identity.proving_phone:
            queries.append(asyncio.shield(self._start_phone_search(identity.proving_phone)))
        return [order for orders in await asyncio.gather(*queries) for order in orders]

    async def _check_phone(self, orders: Sequence[Order]) -> None:
        """Update `identity.phone_buyers` if the phone is the only proof for one of `orders` and its buyer is new.

        The orders of a known buyer cost no search. Buyers accumulate, so a source whose search misses orders still
        discloses the orders of no more buyers than `is_shared_phone` allows.
        """
        identity = self.identity
        if not (phone := identity.proving_phone):
            return
        dependent_orders = [
            order for order in orders if order.customer.phone == phone and not identity.has_direct_proof(order)
        ]
        if all(BuyerFingerprint.from_order(order) in identity.phone_buyers for order in dependent_orders):
            return
        phone_orders = [*dependent_orders, *await asyncio.shield(self._start_phone_search(phone))]
        buyers = {BuyerFingerprint.from_order(order) for order in phone_orders if order.customer.phone == phone}
        # A concurrent lookup may have replaced `self.identity` during the search.
        self.identity = replace(identity, phone_buyers=self.identity.phone_buyers | buyers)
