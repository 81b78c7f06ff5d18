"""A fake shop that serves the order API from memory."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal

from aiohttp import web

from bot.sandbox.json_types import JsonObject
from graph.domain.order import FINAL_ORDER_STATUSES

TOKEN = "sandbox-shop-token"


@dataclass(frozen=True)
class ShopWrite:
    action: str
    number: str
    amount: Decimal | None
    reason: str
    idempotency_key: str
    items: list[JsonObject] | None = None  # Set for a refund of particular items.
    address: str | None = None


class FakeShop:
    def __init__(self, orders: Iterable[JsonObject] = ()) -> None:
        self.orders = {order["number"]: order for order in orders}
        self.writes: list[ShopWrite] = []  # Only the writes that were applied.

    def create_application(self) -> web.Application:
        application = web.Application()
        application.router.add_get("/orders", self._handle_search, name="find")
        application.router.add_get("/orders/{number}", self._handle_get, name="get")
        application.router.add_post("/orders/{number}/{action:refund|cancel|address}", self._handle_action)
        return application

    async def _handle_get(self, request: web.Request) -> web.Response:
        return web.json_response(self._get_order(request))

    async def _handle_search(self, request: web.Request) -> web.Response:
        _check_authorization(request)
        matches = [
            order
            for order in self.orders.values()
            if all(
                _is_match(name, str(order.get("customer", {}).get(name)), value)
                for name, value in request.query.items()
            )
        ]
        return web.json_response(matches)

    async def _handle_action(self, request: web.Request) -> web.Response:
        order = self._get_order(request)
        body = await request.json()
        action = request.match_info["action"]
        idempotency_key = request.headers.get("Idempotency-Key")
        if not idempotency_key:
            return web.json_response({"error": "Idempotency-Key is missing"}, status=400)
        if all(write.idempotency_key != idempotency_key for write in self.writes):
            amount = Decimal(body["amount"]) if action == "refund" else None
            items, address = body.get("items"), body.get("address")
            if amount is not None:
                error_message = _apply_refund(order, amount, items or [], idempotency_key)
            else:
                error_message = _apply_cancellation(order) if action == "cancel" else _apply_address(order, address)
            if error_message:
                return web.json_response({"error": error_message}, status=422)
            self.writes.append(
                ShopWrite(action, order["number"], amount, body["reason"], idempotency_key, items, address)
            )
        return web.json_response({"id": idempotency_key})

    def _get_order(self, request: web.Request) -> JsonObject:
        _check_authorization(request)
        if (order := self.orders.get(request.match_info["number"])) is None:
            raise web.HTTPNotFound
        return order


def _check_authorization(request: web.Request) -> None:
    if request.headers.get("Authorization") != f"Bearer {TOKEN}":
        raise web.HTTPUnauthorized


def _apply_refund(order: JsonObject, amount: Decimal, lines: list[JsonObject], idempotency_key: str) -> str | None:
    """Refund `amount` of `order`, for the items in `lines`. Return the error message if the refund is rejected."""
    total = Decimal(order.get("total") or "Infinity")
    refunded = Decimal(order.get("refunded") or 0) + amount
    if order.get("payment_status") == "unpaid":
        return "The order is not paid."
    if amount <= 0 or refunded > total:
        return "The amount is more than what is left to refund."
    items = {str(item.get("id")): item for item in order.get("items", ())}
    refunded_quantities = {}
    for line in lines:
        item = items.get(line["id"], {"quantity": 0})
        refunded_quantities[line["id"]] = (item.get("refunded_quantity") or 0) + line["quantity"]
        if refunded_quantities[line["id"]] > item.get("quantity", 1):
            return f"Item {line['id']} has fewer units left to refund."
    for item_id, quantity in refunded_quantities.items():
        items[item_id]["refunded_quantity"] = quantity
    refund = {"amount": str(amount), "created_at": datetime.now(UTC).isoformat(), "idempotency_key": idempotency_key}
    order["refunds"] = [*order.get("refunds", ()), refund]
    order["refunded"] = str(refunded)
    order["payment_status"] = "refunded" if refunded == total else "partially_refunded"
    if refunded == total:
        order["status"] = "refunded"
    return None


def _apply_address(order: JsonObject, address: str) -> str | None:
    """Change the address of `order`. Return the error message if the change is rejected."""
    if order.get("status") in FINAL_ORDER_STATUSES:
        return f"The order is already {order['status']}."
    order["address"] = address
    return None


def _apply_cancellation(order: JsonObject) -> str | None:
    """Cancel `order`. Return the error message if the cancellation is rejected."""
    if order.get("status") in FINAL_ORDER_STATUSES:
        return f"The order is already {order['status']}."
    order["status"] = "cancelled"
    return None


def _is_match(field: str, stored_value: str, query_value: str) -> bool:
    """Return True if the buyer's `field` equals `query_value`. A name needs only to contain each of its words."""
    stored_value, query_value = stored_value.casefold(), query_value.casefold()
    return all(word in stored_value for word in query_value.split()) if field == "name" else stored_value == query_value
