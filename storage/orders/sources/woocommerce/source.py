"""Finds and changes WooCommerce orders."""

import asyncio
import time
from collections.abc import Sequence
from decimal import Decimal

from yarl import URL

from graph.domain.order import Order
from graph.domain.order_lines import OrderLine
from storage.orders.addresses import PostalAddress, parse_new_address
from storage.orders.buyer_query import BuyerQuery
from storage.orders.mapping import OrderMapping
from storage.orders.numbers import find_unique_match, get_short_number, list_spellings
from storage.orders.phones import find_most_common_country
from storage.orders.report import SourceReport, build_sample_report
from storage.orders.source import Action, OrderSource, RefusedError
from storage.orders.sources.http import JsonObject, build_write_error, translate_write_errors
from storage.orders.sources.woocommerce.client import PAGE_SIZE, WooCommerceClient
from storage.orders.sources.woocommerce.parser import ORDER_FIELDS, get_number, parse_order, parse_phone
from storage.orders.sources.woocommerce.refunds import RefundAttempt
from storage.orders.sources.woocommerce.tracking import Shipment, list_note_shipments, list_plugin_shipments

GATEWAY_REFRESH_INTERVAL = 3600
_MAX_ID_LENGTH = 18
_MAX_ORDERS_WITH_NOTES = 10  # Of one phone's orders, newest first. Notes cost a request for each order.
_IGNORED_STATUSES = ("trash", "auto-draft", "checkout-draft")
_UNSENT_STATUSES = ("pending", "failed", "cancelled")
_CORE_OFFLINE_GATEWAYS = ("bacs", "cheque", "cod", "")
_READ_ONLY_NOTE = (
    "The key in ORDERS_TOKEN is read-only, so refunds, cancellations and address changes will be refused. "
    "Give it Read/Write permissions under WooCommerce → Settings → Advanced → REST API."
)


class WooCommerceOrderSource(OrderSource):
    def __init__(self, url: URL, token: str | None, mapping: OrderMapping) -> None:
        self._mapping = mapping
        self._client = WooCommerceClient(url, token)
        self._refundable_gateways: set[str] | None = None  # None if the shop does not list its gateways.
        self._gateways_expire_at = 0.0
        self._gateway_lock = asyncio.Lock()

    async def get_order(self, number: str) -> Order | None:
        with self._client.translate_parse_errors():
            raw_order = await self._find_raw_order(number)
            return await self._load_order(raw_order) if raw_order else None

    async def find_by_phone(self, phone: str) -> list[Order]:
        with self._client.translate_parse_errors():
            candidates = {raw_order["id"]: raw_order for raw_order in await self._search_by_phone(phone)}
            raw_orders = [
                raw_order
                for _, raw_order in sorted(candidates.items(), reverse=True)
                if _is_placed_order(raw_order) and parse_phone(raw_order, self._mapping) == phone
            ]
            return await asyncio.gather(
                *(
                    self._load_order(raw_order, should_read_notes=index < _MAX_ORDERS_WITH_NOTES)
                    for index, raw_order in enumerate(raw_orders)
                )
            )

    async def find_by_buyer(self, query: BuyerQuery) -> list[Order]:
        with self._client.translate_parse_errors():
            for text in dict.fromkeys((query.text, query.longest_word)):
                raw_orders, _ = await self._client.fetch_page("orders", _build_search_query(text), 1)
                orders = (parse_order(raw_order, self._mapping) for raw_order in filter(_is_placed_order, raw_orders))
                if matches := list(filter(query.matches_order, orders)):
                    return matches
            return []

    def can_execute(self, action: Action) -> bool:
        return True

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
        with translate_write_errors(), self._client.translate_parse_errors():
            raw_order = await self._require_raw_order(order)
            raw_refunds = await self._fetch_refunds(raw_order)
            can_refund = await self._can_gateway_refund(raw_order)
            order = parse_order(raw_order, self._mapping, can_gateway_refund=can_refund, raw_refunds=raw_refunds)
            attempt = RefundAttempt(self._client, raw_order, raw_refunds, order, idempotency_key)
            await attempt.pay_refund(amount, reason, lines, should_restock=not unsellable_lines)

    async def cancel_order(self, order: Order, reason: str, idempotency_key: str) -> None:
        with translate_write_errors(), self._client.translate_parse_errors():
            raw_order = await self._require_raw_order(order)
            # A full refund has already closed the order, and `cancelled` would restock items that did not come back.
            if raw_order["status"] in ("cancelled", "refunded"):
                return
            response = await self._client.send_write("PUT", f"orders/{raw_order['id']}", {"status": "cancelled"})
            if not response.is_success or response.get_field("status") != "cancelled":
                raise build_write_error(response)

    async def change_address(self, order: Order, address: str, reason: str, idempotency_key: str) -> None:
        with translate_write_errors(), self._client.translate_parse_errors():
            raw_order = await self._require_raw_order(order)
            fields = ("address_1", "city", "state", "postcode", "country")
            new_address = parse_new_address(address, PostalAddress(*(raw_order["shipping"][name] for name in fields)))
            # WooCommerce keeps the fields that are omitted: the recipient's name and phone, and the country.
            shipping = {
                "company": "",
                "address_1": new_address.street,
                "address_2": "",
                "city": new_address.city,
                "state": new_address.region,
                "postcode": new_address.postcode,
            }
            response = await self._client.send_write("PUT", f"orders/{raw_order['id']}", {"shipping": shipping})
            if not response.is_success or response.get_field("id") is None:
                raise build_write_error(response)

    async def check_connection(self) -> None:
        # Looking up a missing order would fall back to a search, which is slow in a large shop.
        await self._client.fetch_json("orders", {"per_page": "1", "_fields": "id"})

    async def build_report(self) -> SourceReport:
        order_count, sample = await self._fetch_sample()
        notes = [_READ_ONLY_NOTE] if await self._is_key_read_only() else []
        return build_sample_report("WooCommerce", order_count, sample, *notes)

    async def close(self) -> None:
        await self._client.close()

    async def _infer_phone_country(self) -> str | None:
        _, sample = await self._fetch_sample()
        return find_most_common_country(order.customer.phone for order in sample)

    async def _fetch_sample(self) -> tuple[int | None, list[Order]]:
        """Return the shop's order count, if it gives one, and its latest orders."""
        response = await self._client.send_read("orders", {"per_page": str(PAGE_SIZE), "_fields": ORDER_FIELDS})
        with self._client.translate_parse_errors():
            raw_orders = filter(_is_placed_order, self._client.require_body(response))
            sample = [parse_order(raw_order, self._mapping) for raw_order in raw_orders]
            order_count = response.headers.get("X-WP-Total")
            return int(order_count) if order_count else None, sample

    async def _is_key_read_only(self) -> bool:
        """Send an empty update for order 0, which cannot exist. WooCommerce checks the key before the id."""
        return (await self._client.send_write("PUT", "orders/0", {})).status == 401

    async def _find_raw_order(self, query: str) -> JsonObject | None:
        """Look `query` up as an id, and then by search, because a plugin may add a prefix or its own sequence."""
        spellings = list_spellings(query)
        if not spellings:
            return None
        candidates: dict[int, JsonObject] = {}

        def get_best_match() -> JsonObject | None:
            return find_unique_match(query, filter(_is_placed_order, candidates.values()), get_number)

        def has_exact_match() -> bool:
            best_match = get_best_match()
            return best_match is not None and get_number(best_match) in spellings

        order_id = get_short_number(spellings[0])
        if order_id.isascii() and order_id.isdigit() and len(order_id) <= _MAX_ID_LENGTH:
            response = await self._client.send_read(f"orders/{order_id}", {"_fields": ORDER_FIELDS})
            if not str(response.get_field("code")).endswith("_invalid_id"):
                candidates[int(order_id)] = self._client.require_body(response)
        if not has_exact_match():
            async for page in self._client.iterate_pages("orders", _build_search_query(spellings[0])):
                candidates |= {raw_order["id"]: raw_order for raw_order in page}
                # If the shop's numbers are its ids, the lookup by id was conclusive.
                if has_exact_match() or all(get_number(raw_order) == str(raw_order["id"]) for raw_order in page):
                    break
        return get_best_match()

    async def _require_raw_order(self, order: Order) -> JsonObject:
        """Return the record with exactly the number of `order`, or raise `RefusedError`."""
        raw_order = await self._find_raw_order(order.number)
        if raw_order is None or get_number(raw_order) != order.number:
            raise RefusedError(f"WooCommerce has no order {order.number}.")
        return raw_order

    async def _search_by_phone(self, phone: str) -> list[JsonObject]:
        """Return a superset of the orders with `phone`. WooCommerce matches a substring of the phone as typed.

        The last two digits are adjacent in every format. If they match more than a page, the older orders are
        searched for each grouping of the last four digits.
        """
        raw_orders, has_next_page = await self._client.fetch_page("orders", _build_search_query(phone[-2:]), 1)
        if has_next_page:
            suffix = phone[-4:]
            groupings = [suffix[:index] + separator + suffix[index:] for index in (1, 2) for separator in " -."]
            searches = (self._client.fetch_all("orders", _build_search_query(text)) for text in (suffix, *groupings))
            raw_orders += [raw_order for result in await asyncio.gather(*searches) for raw_order in result]
        return raw_orders

    async def _load_order(self, raw_order: JsonObject, *, should_read_notes: bool = True) -> Order:
        can_refund, raw_refunds, shipments = await asyncio.gather(
            self._can_gateway_refund(raw_order),
            self._fetch_refunds(raw_order),
            self._fetch_shipments(raw_order, should_read_notes),
        )
        return parse_order(
            raw_order, self._mapping, can_gateway_refund=can_refund, raw_refunds=raw_refunds, shipments=shipments
        )

    async def _fetch_refunds(self, raw_order: JsonObject) -> list[JsonObject]:
        return await self._client.fetch_all(f"orders/{raw_order['id']}/refunds") if raw_order["refunds"] else []

    async def _fetch_shipments(self, raw_order: JsonObject, should_read_notes: bool) -> list[Shipment]:
        shipments = list_plugin_shipments(raw_order)
        if shipments or not should_read_notes or raw_order["status"] in _UNSENT_STATUSES:
            return shipments
        raw_notes = await self._client.fetch_json(f"orders/{raw_order['id']}/notes", {"type": "customer"})
        return list_note_shipments(raw_notes)

    async def _can_gateway_refund(self, raw_order: JsonObject) -> bool:
        async with self._gateway_lock:
            if time.monotonic() >= self._gateways_expire_at:
                response = await self._client.send_read("payment_gateways", {"_fields": "id,method_supports"})
                # The list needs more rights than orders do, and one faulty gateway plugin makes it fail.
                if response.is_success and isinstance(response.body, list):
                    gateways = (gateway for gateway in response.body if "refunds" in gateway["method_supports"])
                    self._refundable_gateways = {gateway["id"] for gateway in gateways}
                self._gateways_expire_at = time.monotonic() + GATEWAY_REFRESH_INTERVAL
        if self._refundable_gateways is None:
            return raw_order["payment_method"] not in _CORE_OFFLINE_GATEWAYS
        return raw_order["payment_method"] in self._refundable_gateways


def _is_placed_order(raw_order: JsonObject) -> bool:
    return raw_order["status"] not in _IGNORED_STATUSES


def _build_search_query(text: str) -> dict[str, str]:
    return {"search": text, "_fields": ORDER_FIELDS}
