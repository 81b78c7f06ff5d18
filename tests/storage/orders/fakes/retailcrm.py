"""A fake of RetailCRM's API v5."""

import json
import math
import re

from aiohttp.web import json_response

from tests.storage.orders.fakes.shop import FakeShop


class FakeRetailCrm(FakeShop):
    scheme = "retailcrm+http"
    throttled_status = 503

    def __init__(self):
        super().__init__()
        self.order_overrides = {}
        self.edits = []
        self.statuses = {
            "send-to-assembling": {"name": "Передано в комплектацию", "group": "assembling", "active": True},
            "complete": {"name": "Выполнен", "group": "complete", "active": True},
            "no-call": {"name": "Недозвон", "group": "cancel", "active": True},
            "cancel-other": {"name": "Отменен", "group": "cancel", "active": True},
        }

    def serialize_order(self, order):
        return {
            "id": self.get_order_id(order),
            "number": order.number,
            "site": "main",
            "status": {"processing": "send-to-assembling", "cancelled": "cancel-other"}.get(order.status, order.status),
            "countryIso": "US",
            "createdAt": "2026-12-11 14:55:16",
            "currency": "USD",
            "totalSumm": float(order.total),
            "firstName": "Jo",
            "lastName": "Sample",
            "phone": order.phone,
            "email": "jo@example.com",
            "delivery": {"code": "post", "address": {"text": order.address}, "data": {"trackNumber": "TRK1"}},
            "items": [
                {
                    "id": index,
                    "properties": [],
                    "initialPrice": float(price) + 1,
                    "discountTotal": 1,
                    "quantity": quantity,
                    "offer": {"displayName": name},
                }
                for index, (name, quantity, price) in enumerate(order.items, 1)
            ],
        } | self.order_overrides

    async def build_response(self, request):
        if request.headers.get("X-API-KEY") != "key":
            return json_response({"success": False, "errorMsg": 'Wrong "apiKey" value.'}, status=403)
        path, query = request.path.removeprefix("/api/v5/"), request.query
        if path == "reference/statuses":
            return json_response({"success": True, "statuses": self.statuses})
        if path == "reference/delivery-types":
            return json_response({"success": True, "deliveryTypes": {"post": {"name": "Почта России", "code": "post"}}})
        if path == "orders":
            page_size, page_number = int(query["limit"]), int(query.get("page", 1))
            assert page_size in (20, 50, 100)
            numbers, customer = query.getall("filter[numbers][]", None), query.get("filter[customer]", "")
            matches = [
                order
                for order in self.orders
                if (not numbers or order.number in numbers)
                and customer.lower() in f"{order.e164_phone} jo sample"
                and query.get("filter[email]", "").lower() in "jo@example.com"
            ]
            pagination = {
                "limit": page_size,
                "totalCount": len(matches),
                "currentPage": page_number,
                "totalPageCount": math.ceil(len(matches) / page_size),
            }
            raw_orders = list(
                map(self.serialize_order, matches[(page_number - 1) * page_size : page_number * page_size])
            )
            return json_response({"success": True, "pagination": pagination, "orders": raw_orders})
        form = await request.post()
        assert form["by"] == "id"
        assert form["site"] == "main"
        if self.refusal_reason:
            return json_response(
                {"success": False, "errorMsg": "Order is not loaded", "errors": [self.refusal_reason]}, status=400
            )
        order, changes = self.find_by_id(re.fullmatch(r"orders/(\d+)/edit", path)[1]), json.loads(form["order"])
        self.edits.append(changes)
        if "delivery" in changes:
            self.record_address(order, changes["delivery"]["address"]["text"])
        else:
            assert changes["status"] == "cancel-other"
            self.record_cancellation(order)
        return json_response({"success": True})
