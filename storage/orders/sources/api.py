"""The adapter for a shop's own back end, which implements docs/order-api.yaml."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any, get_args
from urllib.parse import quote

from yarl import URL

from graph.domain.order import Order, PaymentStatus
from graph.domain.order_lines import OrderLine, covers_whole_order
from graph.errors import UnavailableError
from storage.orders.buyer_query import BuyerQuery
from storage.orders.mapping import OrderMapping
from storage.orders.numbers import find_unique_match, list_spellings, strip_number_prefix
from storage.orders.phones import normalize_phone
from storage.orders.report import SourceReport
from storage.orders.source import Action, OrderSource, UnsupportedActionError
from storage.orders.sources.http import (
    JsonObject,
    ShopClient,
    ShopResponse,
    build_write_error,
    retry_when_throttled,
    translate_write_errors,
)
from storage.orders.statuses import map_status
from storage.orders.values import parse_web_url

_UNKNOWN_FILTER_STATUSES = (400, 404, 422, 501)
_INTERNAL_FIELDS = frozenset({"is_completed", "requests"})  # Fields of `Order` that are not part of the order API.


class ApiOrderSource(OrderSource):
    """Filters each search result again, because a back end that ignores a filter returns every customer's orders."""

    poll_delay = 0.05

    def __init__(self, url: URL, token: str | None, mapping: OrderMapping) -> None:
        self._orders_url = str(url.with_path(url.path.rstrip("/").removesuffix("/orders") + "/orders"))
        self._mapping = mapping
        self._client = ShopClient("The order API", {"Authorization": f"Bearer {token}"} if token else None)

    async def get_order(self, number: str) -> Order | None:
        for spelling in list_spellings(number):
            response = await self._send_get(self._build_order_url(spelling))
            if response.status == 404:
                continue
            order = self._parse_order(self._client.require_body(response))
            if find_unique_match(spelling, [order], lambda candidate: candidate.number) is None:
                raise UnavailableError("The order API answered with an order of another number.")
            return order
        return None

    async def find_by_phone(self, phone: str) -> list[Order]:
        return [order for order in await self._search_orders(phone=phone) if order.customer.phone == phone]

    async def find_by_telegram_id(self, telegram_id: int) -> list[Order]:
        orders = await self._search_orders(telegram_id=str(telegram_id))
        return [order for order in orders if order.customer.telegram_id == telegram_id]

    async def find_by_buyer(self, query: BuyerQuery) -> list[Order]:
        response = await self._send_get(URL(self._orders_url, encoded=True).with_query({query.field: query.text}))
        if response.status in _UNKNOWN_FILTER_STATUSES:
            return await super().find_by_buyer(query)
        return list(filter(query.matches_order, self._parse_orders(response)))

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
        body: JsonObject = {"amount": f"{amount:f}", "reason": reason}
        if lines and not covers_whole_order(lines, order) and all(line.item_id for line in lines):
            body["items"] = [{"id": line.item_id, "quantity": line.quantity} for line in lines]
        _require_confirmation(await self._post_action(order, "refund", body, idempotency_key))

    async def cancel_order(self, order: Order, reason: str, idempotency_key: str) -> None:
        _require_confirmation(await self._post_action(order, "cancel", {"reason": reason}, idempotency_key))

    async def change_address(self, order: Order, address: str, reason: str, idempotency_key: str) -> None:
        response = await self._post_action(order, "address", {"address": address, "reason": reason}, idempotency_key)
        if response.status in (404, 405):
            raise UnsupportedActionError(f"The order API does not change addresses (HTTP {response.status}).")
        _require_confirmation(response)

    async def check_connection(self) -> None:
        # A wrong address and an unknown order number both give 404, so only a search proves the connection.
        await self._search_orders(telegram_id="1")

    async def build_report(self) -> SourceReport:
        unfiltered_orders = await self._search_orders(telegram_id="1")
        await super().check_connection()
        note = "GET /orders?telegram_id=1 returned orders. The back end must apply the filter."
        return SourceReport("order API", notes=(note,) if unfiltered_orders else ())

    async def close(self) -> None:
        await self._client.close()

    def _build_order_url(self, number: str, suffix: str = "") -> URL:
        return URL(f"{self._orders_url}/{quote(number, safe='')}{suffix}", encoded=True)

    async def _send_get(self, url: URL) -> ShopResponse:
        return await retry_when_throttled(lambda: self._client.send_request("GET", url))

    async def _search_orders(self, **query: str) -> list[Order]:
        return self._parse_orders(await self._send_get(URL(self._orders_url, encoded=True).with_query(query)))

    def _parse_orders(self, response: ShopResponse) -> list[Order]:
        raw_orders = self._client.require_body(response)
        if not isinstance(raw_orders, list):
            raise UnavailableError("The order API did not answer GET /orders with a list.")
        return [self._parse_order(raw_order) for raw_order in raw_orders]

    async def _post_action(self, order: Order, action: Action, body: JsonObject, idempotency_key: str) -> ShopResponse:
        url, headers = self._build_order_url(order.number, f"/{action}"), {"Idempotency-Key": idempotency_key}
        with translate_write_errors():
            return await self._client.send_request("POST", url, is_write=True, json=body, headers=headers)

    def _parse_order(self, raw_order: Any) -> Order:
        with self._client.translate_parse_errors():
            fields = _drop_empty_fields(raw_order)
            customer = _drop_empty_fields(fields.get("customer") or {})
            customer["phone"] = normalize_phone(str(customer.get("phone", "")), None, self._mapping.country)
            payment_status = str(fields.get("payment_status")).lower()
            fields |= {
                "number": strip_number_prefix(str(fields["number"])),
                "status": map_status(str(fields.get("status", "")), self._mapping.statuses),
                "currency": fields.get("currency", "").upper() or self._mapping.currency,
                "customer": customer,
                "items": [_normalize_item(item) for item in fields.get("items", ())],
                "payment_status": payment_status if payment_status in get_args(PaymentStatus) else None,
                "refunds": self._normalize_refunds(fields.get("refunds")),
            }
            if "tracking_number" in fields:
                fields["tracking_number"] = str(fields["tracking_number"])
            fields["tracking_url"] = parse_web_url(fields.get("tracking_url"))
            if "eta" in fields:
                fields["eta"] = fields["eta"][:10]
            for name in fields.keys() & {"created_at", "delivered_at"}:
                fields[name] = self._parse_timestamp(fields[name])
            return Order.model_validate({name: fields[name] for name in fields.keys() - _INTERNAL_FIELDS})

    def _normalize_refunds(self, raw_refunds: Any) -> list[JsonObject]:
        """Return the documented entries of `raw_refunds`. A back end may use the field's name for other data."""
        return [
            {
                "amount": abs(Decimal(refund["amount"])),
                "created_at": self._parse_timestamp(refund["created_at"]) if refund.get("created_at") else None,
                "idempotency_key": refund.get("idempotency_key") or None,
            }
            for refund in (raw_refunds if isinstance(raw_refunds, list) else ())
            if isinstance(refund, dict) and refund.get("amount")
        ]

    def _parse_timestamp(self, text: str) -> datetime:
        timestamp = datetime.fromisoformat(text)
        return timestamp if timestamp.tzinfo else timestamp.replace(tzinfo=self._mapping.zone)


def _require_confirmation(response: ShopResponse) -> None:
    if not response.is_success or response.get_field("id") is None:
        raise build_write_error(response)


def _normalize_item(raw_item: JsonObject) -> JsonObject:
    """Convert the id and the option values to text. PHP serializes empty options as []."""
    item = _drop_empty_fields(raw_item)
    options = _drop_empty_fields(item["options"]) if isinstance(item.get("options"), dict) else {}
    return item | {
        "id": str(item["id"]) if "id" in item else None,
        "options": {name: str(value) for name, value in options.items()},
    }


def _drop_empty_fields(fields: JsonObject) -> JsonObject:
    """Remove null and "" values. Back ends use both, as well as omission, for an unknown value."""
    return {name: value for name, value in fields.items() if value is not None and value != ""}
