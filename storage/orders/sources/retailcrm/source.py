"""Finds and changes RetailCRM orders. Cancelling is a change of status, and the API has no refund call."""

import json

from yarl import URL

from graph.domain.order import Order
from storage.orders.addresses import PostalAddress, parse_new_address
from storage.orders.buyer_query import BuyerQuery
from storage.orders.mapping import OrderMapping
from storage.orders.numbers import find_unique_match, list_spellings, strip_number_prefix
from storage.orders.phones import find_most_common_country
from storage.orders.report import SourceReport, build_sample_report
from storage.orders.source import Action, MisconfiguredError, OrderSource, RefusedError, UnsupportedActionError
from storage.orders.sources.http import JsonObject, build_write_error, translate_write_errors
from storage.orders.sources.retailcrm.client import RetailCrmClient
from storage.orders.sources.retailcrm.parser import parse_order, parse_phone

_PAGE_SIZE = 100
_MAX_PAGES = 3


class RetailCrmOrderSource(OrderSource):
    def __init__(self, url: URL, token: str | None, mapping: OrderMapping) -> None:
        self._mapping = mapping
        self._client = RetailCrmClient(url, token)
        self._statuses: JsonObject = {}
        self._delivery_types: JsonObject = {}

    async def get_order(self, number: str) -> Order | None:
        with self._client.translate_parse_errors():
            raw_order = await self._find_raw_order(number)
            return await self._parse_order(raw_order) if raw_order else None

    async def find_by_phone(self, phone: str) -> list[Order]:
        with self._client.translate_parse_errors():
            # The search omits the country code, which the shop's staff write as +7, as 8 or not at all.
            raw_orders = await self._search_orders([("filter[customer]", phone[1:][-10:])])
            return [
                await self._parse_order(raw_order)
                for raw_order in raw_orders
                if parse_phone(raw_order, self._mapping) == phone
            ]

    async def find_by_buyer(self, query: BuyerQuery) -> list[Order]:
        parameter = "filter[email]" if query.field == "email" else "filter[customer]"
        with self._client.translate_parse_errors():
            raw_orders = await self._search_orders([(parameter, query.longest_word)])
            return list(filter(query.matches_order, [await self._parse_order(raw_order) for raw_order in raw_orders]))

    def can_execute(self, action: Action) -> bool:
        return action != "refund"

    async def cancel_order(self, order: Order, reason: str, idempotency_key: str) -> None:
        with translate_write_errors(), self._client.translate_parse_errors():
            raw_order = await self._require_raw_order(order)
            if (await self._parse_order(raw_order)).status != "cancelled":
                await self._edit_order(
                    raw_order, {"status": await self._resolve_cancel_status(), "statusComment": reason}
                )

    async def change_address(self, order: Order, address: str, reason: str, idempotency_key: str) -> None:
        with translate_write_errors(), self._client.translate_parse_errors():
            raw_order = await self._require_raw_order(order)
            delivery = raw_order.get("delivery") or {}
            if delivery.get("integrationCode"):
                raise UnsupportedActionError("The order's carrier integration keeps its own copy of the address.")
            current = delivery.get("address") or {}
            country = current.get("countryIso") or raw_order.get("countryIso") or self._mapping.country or ""
            street, city, region, postcode = (current.get(name) or "" for name in ("text", "city", "region", "index"))
            new_address = parse_new_address(address, PostalAddress(street, city, region, postcode, country))
            # RetailCRM also stores the street, the building, the metro station and their ids. All are cleared.
            fields = {name: "" if isinstance(value, str) else None for name, value in current.items()} | {
                "countryIso": new_address.country,
                "index": new_address.postcode,
                "region": new_address.region,
                "city": new_address.city,
                "text": new_address.street,
            }
            await self._edit_order(raw_order, {"delivery": {"address": fields}})

    async def check_connection(self) -> None:
        with self._client.translate_parse_errors():
            await self._client.fetch_json("orders", [("limit", "20")])
            await self._load_references()
            if (code := self._mapping.cancel_status) and code not in self._statuses:
                raise MisconfiguredError(f"ORDERS_MAPPING: cancel_status: RetailCRM has no status with code {code}.")

    async def build_report(self) -> SourceReport:
        order_count, sample = await self._fetch_sample()
        notes = []
        with self._client.translate_parse_errors():
            try:
                await self._resolve_cancel_status()
            except RefusedError as error:
                notes.append(str(error))
        return build_sample_report("RetailCRM", order_count, sample, *notes)

    async def close(self) -> None:
        await self._client.close()

    async def _infer_phone_country(self) -> str | None:
        _, sample = await self._fetch_sample()
        return find_most_common_country(order.customer.phone for order in sample)

    async def _fetch_sample(self) -> tuple[int, list[Order]]:
        """Return the shop's order count and its latest orders."""
        with self._client.translate_parse_errors():
            body = await self._client.fetch_json("orders", [("limit", str(_PAGE_SIZE))])
            sample = [await self._parse_order(raw_order) for raw_order in body["orders"]]
            return body["pagination"]["totalCount"], sample

    async def _find_raw_order(self, query: str) -> JsonObject | None:
        spellings = list_spellings(query)
        if not spellings:
            return None
        # A default order number ends in A or C, depending on how the order was created, and customers omit that.
        if spellings[0].isdigit():
            spellings += [spellings[0] + suffix for suffix in "AC"]
        raw_orders = await self._search_orders([("filter[numbers][]", spelling) for spelling in spellings])
        return find_unique_match(query, raw_orders, lambda raw_order: raw_order["number"])

    async def _require_raw_order(self, order: Order) -> JsonObject:
        """Return the record with exactly the number of `order`, or raise `RefusedError`."""
        raw_order = await self._find_raw_order(order.number)
        if raw_order is None or strip_number_prefix(raw_order["number"]) != order.number:
            raise RefusedError(f"RetailCRM has no order {order.number}.")
        return raw_order

    async def _edit_order(self, raw_order: JsonObject, changes: JsonObject) -> None:
        form = {"by": "id", "order": json.dumps(changes)}
        if "site" in raw_order:
            form["site"] = raw_order["site"]
        response = await self._client.post_form(f"orders/{raw_order['id']}/edit", form)
        if not response.is_success or not response.get_field("success"):
            raise build_write_error(response)

    async def _search_orders(self, filters: list[tuple[str, str]]) -> list[JsonObject]:
        raw_orders: list[JsonObject] = []
        for page_number in range(1, _MAX_PAGES + 1):
            body = await self._client.fetch_json(
                "orders", [*filters, ("limit", str(_PAGE_SIZE)), ("page", str(page_number))]
            )
            raw_orders += body["orders"]
            if page_number >= body["pagination"]["totalPageCount"]:
                break
        return raw_orders

    async def _resolve_cancel_status(self) -> str:
        """Return the status code that cancels an order. Raise `RefusedError` if it is ambiguous and not configured."""
        await self._load_references()
        codes = [
            code for code, status in self._statuses.items() if status.get("group") == "cancel" and status.get("active")
        ]
        if self._mapping.cancel_status:
            return self._mapping.cancel_status
        if "cancel-other" in codes:
            return "cancel-other"
        if len(codes) != 1:
            raise RefusedError(
                "Set cancel_status in the ORDERS_MAPPING file to the code of a cancelled order's status."
            )
        return codes[0]

    async def _load_references(self) -> None:
        """Load the shop's statuses and delivery types, keyed by code."""
        # PHP serializes an empty dictionary as [].
        self._statuses = (await self._client.fetch_json("reference/statuses"))["statuses"] or {}
        self._delivery_types = (await self._client.fetch_json("reference/delivery-types"))["deliveryTypes"] or {}

    async def _parse_order(self, raw_order: JsonObject) -> Order:
        """Convert `raw_order`. The references are reloaded if it uses an unknown status or delivery type."""
        status_code, delivery_code = raw_order["status"], (raw_order.get("delivery") or {}).get("code")
        if status_code not in self._statuses or (delivery_code and delivery_code not in self._delivery_types):
            await self._load_references()
            self._statuses.setdefault(status_code, {"name": status_code})
            self._delivery_types.setdefault(delivery_code or "", {})
        return parse_order(raw_order, self._mapping, self._statuses, self._delivery_types)
