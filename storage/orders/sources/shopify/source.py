"""Finds and changes Shopify orders."""

import asyncio
import json
from collections.abc import AsyncIterator, Sequence
from decimal import Decimal

from yarl import URL

from graph.domain.order import Order
from graph.domain.order_lines import OrderLine
from storage.orders.addresses import PostalAddress, parse_new_address
from storage.orders.buyer_query import BuyerQuery
from storage.orders.mapping import OrderMapping
from storage.orders.numbers import find_unique_match, list_spellings, strip_number_prefix
from storage.orders.phones import find_most_common_country
from storage.orders.report import SourceReport, build_sample_report
from storage.orders.source import (
    MAX_ORDERS_PER_CUSTOMER,
    Action,
    OrderSource,
    RefusedError,
    UnknownOutcomeError,
    UnsupportedActionError,
)
from storage.orders.sources.http import JsonObject, translate_write_errors
from storage.orders.sources.payments import format_refund_note, parse_idempotency_key
from storage.orders.sources.shopify import queries
from storage.orders.sources.shopify.client import ShopifyClient
from storage.orders.sources.shopify.parser import is_paid_offline, parse_order, parse_phone
from storage.orders.sources.shopify.refunds import (
    build_refund_input,
    build_user_error,
    check_refund_allowed,
    check_refund_errors,
    check_refund_paid,
)

CANCEL_POLL_DELAYS = (0, 0.5, 1, 2, 4, 8)
_REPORT_SAMPLE_SIZE = 3 * queries.PAGE_SIZE
_MISSING_SCOPE_NOTES = {
    "read_all_orders": "The app lacks the read_all_orders scope, so it sees only the last 60 days.",
    "write_orders": "The app lacks the write_orders scope, so refunds, cancellations and changes will be refused.",
    "read_locations": "The app lacks the read_locations scope, so refunded items may not be restocked.",
}


class ShopifyOrderSource(OrderSource):
    poll_delay = 1.0  # the rate limit counts query cost, and an order is a costly query
    refunds_on_cancel = True
    restocks_by_line = True

    def __init__(self, url: URL, token: str | None, mapping: OrderMapping) -> None:
        self._mapping = mapping
        self._client = ShopifyClient(url, token)

    async def get_order(self, number: str) -> Order | None:
        with self._client.translate_parse_errors():
            raw_order = await self._find_raw_order(number)
            return await self._load_order(raw_order) if raw_order else None

    async def find_by_phone(self, phone: str) -> list[Order]:
        with self._client.translate_parse_errors():
            # Shopify can search customers by phone, but not orders.
            result = await self._client.run_query(queries.CUSTOMERS_QUERY, search=f"phone:{json.dumps(phone)}")
            customer_ids = [int(customer["id"].rpartition("/")[2]) for customer in result["customers"]["nodes"]]
            if not customer_ids:
                return []
            search = " OR ".join(f"customer_id:{customer_id}" for customer_id in customer_ids)
            return [
                await self._load_order(raw_order)
                async for raw_order in self._search_orders(search)
                if parse_phone(raw_order, self._mapping) == phone
            ]

    async def find_by_buyer(self, query: BuyerQuery) -> list[Order]:
        terms = [json.dumps(word, ensure_ascii=False) for word in query.text.split()]
        search = f"email:{terms[0]}" if query.field == "email" else " ".join(terms)
        with self._client.translate_parse_errors():
            orders = [parse_order(raw_order, self._mapping) async for raw_order in self._search_orders(search)]
            return list(filter(query.matches_order, orders))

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
            # Shopify's idempotency keys expire, whereas the marker stays in the refund's note.
            for raw_refund in raw_refunds:
                if parse_idempotency_key(raw_refund["note"]) == idempotency_key:
                    check_refund_paid(raw_refund)
                    return
            await self._load_all_items(raw_order)
            order = parse_order(raw_order, self._mapping, raw_refunds)
            check_refund_allowed(raw_order, order, amount)
            refund_input = await build_refund_input(self._client, raw_order, order, amount, lines, unsellable_lines)
            refund_input["note"] = format_refund_note(reason, idempotency_key)
            result = await self._client.run_mutation(queries.REFUND_MUTATION, input=refund_input, key=idempotency_key)
            check_refund_errors(result["refundCreate"]["userErrors"])
            check_refund_paid(result["refundCreate"]["refund"])

    async def cancel_order(self, order: Order, reason: str, idempotency_key: str) -> None:
        with translate_write_errors(), self._client.translate_parse_errors():
            raw_order = await self._require_raw_order(order)
            if raw_order["cancelledAt"]:
                return
            # For a manual payment, Shopify would record a refund that nobody pays.
            should_refund = not is_paid_offline(raw_order)
            result = await self._client.run_mutation(
                queries.CANCEL_MUTATION, id=raw_order["id"], note=reason[:255], shouldRefund=should_refund
            )
            if errors := result["orderCancel"]["orderCancelUserErrors"]:
                raise build_user_error(errors, is_refusal=all(error["code"] != "INTERNAL_ERROR" for error in errors))
            for delay in CANCEL_POLL_DELAYS:  # The mutation only enqueues a job.
                await asyncio.sleep(delay)
                result = await self._client.run_query(queries.CANCELLED_QUERY, id=raw_order["id"])
                if result["order"]["cancelledAt"]:
                    return
            raise UnknownOutcomeError("Shopify has accepted the cancellation, but has not carried it out yet.")

    async def change_address(self, order: Order, address: str, reason: str, idempotency_key: str) -> None:
        with translate_write_errors(), self._client.translate_parse_errors():
            raw_order = await self._require_raw_order(order)
            current = raw_order["shippingAddress"] or {}
            fields = ("address1", "city", "provinceCode", "zip", "countryCodeV2")
            new_address = parse_new_address(address, PostalAddress(*(current.get(name) or "" for name in fields)))
            # The input replaces the whole address, including its recipient.
            shipping_address = {name: current[name] for name in ("firstName", "lastName", "phone")} | {
                "company": None,
                "address1": new_address.street,
                "address2": None,
                "city": new_address.city,
                "provinceCode": new_address.region or None,
                "zip": new_address.postcode or None,
                "countryCode": new_address.country,
            }
            order_input = {"id": raw_order["id"], "shippingAddress": shipping_address}
            result = await self._client.run_mutation(queries.ADDRESS_MUTATION, input=order_input)
            if errors := result["orderUpdate"]["userErrors"]:  # An operator can correct what Shopify rejects.
                raise UnsupportedActionError(" ".join(error["message"] for error in errors)[:300])

    async def build_report(self) -> SourceReport:
        with self._client.translate_parse_errors():
            shop = await self._client.run_query(queries.SHOP_QUERY)
            scopes = {scope["handle"] for scope in shop["currentAppInstallation"]["accessScopes"]}
            sample = await self._fetch_sample()
            notes = (note for scope, note in _MISSING_SCOPE_NOTES.items() if scope not in scopes)
            return build_sample_report("Shopify", shop["ordersCount"]["count"], sample, *notes)

    async def close(self) -> None:
        await self._client.close()

    async def _infer_phone_country(self) -> str | None:
        sample = await self._fetch_sample()
        return find_most_common_country(order.customer.phone for order in sample)

    async def _fetch_sample(self) -> list[Order]:
        """Return the shop's latest orders."""
        with self._client.translate_parse_errors():
            raw_orders = self._search_orders(None, _REPORT_SAMPLE_SIZE)
            return [parse_order(raw_order, self._mapping) async for raw_order in raw_orders]

    async def _find_raw_order(self, query: str) -> JsonObject | None:
        spellings = list_spellings(query)
        if not spellings:
            return None
        names = dict.fromkeys(prefix + spelling.upper() for spelling in spellings for prefix in ("#", ""))
        search = " OR ".join(f"name:{json.dumps(name, ensure_ascii=False)}" for name in names)
        raw_orders = [raw_order async for raw_order in self._search_orders(search)]
        return find_unique_match(query, raw_orders, lambda raw_order: raw_order["name"])

    async def _require_raw_order(self, order: Order) -> JsonObject:
        """Return the record with exactly the number of `order`, or raise `RefusedError`."""
        raw_order = await self._find_raw_order(order.number)
        if raw_order is None or strip_number_prefix(raw_order["name"]) != order.number:
            raise RefusedError(f"Shopify has no order {order.number}.")
        return raw_order

    async def _search_orders(
        self, search: str | None, limit: int = MAX_ORDERS_PER_CUSTOMER
    ) -> AsyncIterator[JsonObject]:
        """Yield up to `limit` records that match `search`, newest first."""
        cursor = None
        for _ in range(limit // queries.PAGE_SIZE):
            page = (await self._client.run_query(queries.ORDERS_QUERY, search=search, after=cursor))["orders"]
            for raw_order in page["nodes"]:
                yield raw_order
            if not page["pageInfo"]["hasNextPage"]:
                return
            cursor = page["pageInfo"]["endCursor"]

    async def _load_order(self, raw_order: JsonObject) -> Order:
        _, raw_refunds = await asyncio.gather(self._load_all_items(raw_order), self._fetch_refunds(raw_order))
        return parse_order(raw_order, self._mapping, raw_refunds)

    async def _load_all_items(self, raw_order: JsonObject) -> None:
        """Append the remaining pages of line items to `raw_order`."""
        page = raw_order["lineItems"]
        while page["pageInfo"]["hasNextPage"]:
            cursor = page["pageInfo"]["endCursor"]
            result = await self._client.run_query(queries.MORE_ITEMS_QUERY, id=raw_order["id"], after=cursor)
            page = result["order"]["lineItems"]
            raw_order["lineItems"]["nodes"] += page["nodes"]

    async def _fetch_refunds(self, raw_order: JsonObject) -> list[JsonObject]:
        if not raw_order["refunds"]:
            return []
        return list((await self._client.run_query(queries.REFUNDS_QUERY, id=raw_order["id"]))["order"]["refunds"])
