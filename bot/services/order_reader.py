"""Reads orders as their customers should see them: the shop's record, plus this bot's own actions."""

import asyncio
from dataclasses import dataclass

from bot.core.dependencies import Dependencies
from graph.domain.access import LOOKUP_TIMEOUT, OrderReader
from graph.domain.order import Order
from graph.domain.order_history import apply_completed_actions
from graph.errors import UnavailableError
from storage.db.database import StorageError, Transaction
from storage.repositories import actions


@dataclass(frozen=True)
class OrderHistoryReader:
    """An OrderReader whose orders show completed actions before the shop's export does, with times in TIME_ZONE."""

    dependencies: Dependencies

    async def get_order(self, number: str) -> Order | None:
        order = await self.dependencies.order_source.get_order(number)
        return order and (await self._prepare_orders([order]))[0]

    async def find_by_telegram_id(self, telegram_id: int) -> list[Order]:
        return await self._prepare_orders(await self.dependencies.order_source.find_by_telegram_id(telegram_id))

    async def find_by_phone(self, phone: str) -> list[Order]:
        return await self._prepare_orders(await self.dependencies.order_source.find_by_phone(phone))

    async def _prepare_orders(self, orders: list[Order]) -> list[Order]:
        def read_actions(transaction: Transaction) -> list[Order]:
            return [apply_completed_actions(order, actions.list_order_records(transaction, order)) for order in orders]

        try:
            orders = await self.dependencies.database.run_short_read(read_actions) if orders else []
        except StorageError:
            raise UnavailableError("Cannot read the actions on the customer's orders.") from None
        return [order.to_time_zone(self.dependencies.settings.time_zone) for order in orders]


async def fetch_order(reader: OrderReader, number: str) -> Order | None:
    """Return the order `number`, or None if it is missing or `reader` is unavailable."""
    try:
        async with asyncio.timeout(LOOKUP_TIMEOUT):
            return await reader.get_order(number)
    except (UnavailableError, TimeoutError):
        return None
