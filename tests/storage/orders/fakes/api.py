"""A fake back end that implements the order API."""

import re

from aiohttp import web
from aiohttp.web import json_response

from tests.storage.orders.fakes.shop import FakeShop


class FakeOrderApi(FakeShop):
    def __init__(self):
        super().__init__()
        self.idempotency_keys = set()
        self.request_bodies = []
        self.address_error_status = None

    def serialize_order(self, order):
        return {
            "number": order.number,
            "status": order.status,
            "created_at": "2026-12-11T14:55:16+00:00",
            "total": order.total,
            "refunded": str(order.refunded_amount),
            "payment_status": "partially_refunded" if order.refunds else "paid",
            "refunds": [{"amount": amount, "idempotency_key": key} for amount, key in order.refunds],
            "currency": "USD",
            "items": [
                {"id": index, "name": name, "quantity": quantity, "price": price}
                for index, (name, quantity, price) in enumerate(order.items, 1)
            ],
            "customer": {
                "name": "Jo Sample",
                "phone": order.e164_phone,
                "email": "jo@example.com",
                "telegram_id": None,
            },
            "address": order.address,
            "tracking_number": "TRK1",
            "tracking_url": None,
        }

    async def build_response(self, request):
        if request.headers.get("Authorization") != "Bearer key":
            return web.Response(status=401)
        if request.path == "/orders":
            is_buyer_search = "email" in request.query or "name" in request.query  # these filters are ignored
            orders = [
                order for order in self.orders if is_buyer_search or order.e164_phone == request.query.get("phone")
            ]
            return json_response(list(map(self.serialize_order, orders)))
        match = re.fullmatch("/orders/([^/]+)(?:/(refund|cancel|address))?", request.raw_path)
        if not match or not (order := self.find_by_number(match[1])):
            return web.Response(status=404)
        if request.method == "GET":
            return json_response(self.serialize_order(order))
        if self.refusal_reason:
            return json_response({"error": self.refusal_reason}, status=422)
        idempotency_key, body = request.headers["Idempotency-Key"], await request.json()
        self.request_bodies.append(body)
        if match[2] == "address" and self.address_error_status:
            return web.Response(status=self.address_error_status)
        if idempotency_key not in self.idempotency_keys:
            self.idempotency_keys.add(idempotency_key)
            if match[2] == "refund":
                self.record_refund(order, body["amount"], idempotency_key)
            elif match[2] == "address":
                self.record_address(order, body["address"])
            else:
                self.record_cancellation(order)
        return json_response({"id": idempotency_key})
