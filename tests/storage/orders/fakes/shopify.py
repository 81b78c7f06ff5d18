"""A fake of Shopify's GraphQL Admin API."""

import json
import re
from collections import defaultdict
from decimal import Decimal

from aiohttp import web
from aiohttp.web import json_response

from tests.storage.orders.fakes.shop import FakeShop


def build_money(amount):
    return {"presentmentMoney": {"amount": str(amount), "currencyCode": "USD"}}


def _get_page(nodes, page_size, after):
    start = int(after or 0)
    page_info = {"hasNextPage": start + page_size < len(nodes), "endCursor": str(start + page_size)}
    return {"nodes": nodes[start : start + page_size], "pageInfo": page_info}


class FakeShopify(FakeShop):
    scheme = "shopify+http"
    token = "client:secret"

    def __init__(self):
        super().__init__()
        self.issued_token_count = 0
        self.valid_tokens = {"shpat_old"}
        self.token_lifetime = 86399
        self.order_overrides = {}
        self.is_manual_gateway = False
        self.gateway_status = "SUCCESS"
        self.item_overrides = {}  # Applied to the first item of every order.
        self.refunds = defaultdict(list)  # By order number.
        self.refund_error_field = ["refundLineItems", "0", "quantity"]
        self.can_read_locations = True
        self.mutations = []  # The variables of each.

    def build_throttled_response(self):
        if not self.issued_token_count:
            return super().build_throttled_response()
        return json_response({"errors": [{"message": "Throttled", "extensions": {"code": "THROTTLED"}}]})

    def serialize_items(self, order):
        refunded_lines = [line for refund in self.refunds[order.number] for line in refund["refundLineItems"]["nodes"]]
        items = []
        for index, (name, quantity, price) in enumerate(order.items, 1):
            item_id = f"gid://shopify/LineItem/{index}"
            refunded_quantity = sum(line["quantity"] for line in refunded_lines if line["lineItem"]["id"] == item_id)
            items.append(
                {
                    "id": item_id,
                    "title": name,
                    "variantTitle": None,
                    "quantity": quantity,
                    "currentQuantity": quantity - refunded_quantity,
                    "unfulfilledQuantity": quantity - refunded_quantity,
                    "restockable": True,
                    "customAttributes": [],
                    "originalTotalSet": build_money(quantity * Decimal(price)),
                    "discountAllocations": [],
                    "taxLines": [],
                }
            )
        return [items[0] | self.item_overrides, *items[1:]]

    def suggest_refund(self, order, lines, includes_shipping):
        prices = [Decimal(price) for _, _, price in order.items]
        items_total = sum(quantity * Decimal(price) for _, quantity, price in order.items)
        shipping = Decimal(order.total) - items_total if includes_shipping else 0
        subtotal = sum(line["quantity"] * prices[int(line["lineItemId"].rpartition("/")[2]) - 1] for line in lines)
        return {"amountSet": build_money(subtotal + shipping), "shipping": {"amountSet": build_money(shipping)}}

    def create_refund(self, order, refund_input):
        [transaction] = refund_input["transactions"]
        assert transaction["kind"] == "REFUND"
        assert transaction["parentId"][-2:] == "/9"
        lines = refund_input.get("refundLineItems", [])
        assert all(("locationId" in line) == (line["restockType"] != "NO_RESTOCK") for line in lines)
        self.record_refund(order, transaction["amount"], refund_input["note"])
        refund = {
            "note": refund_input["note"],
            "createdAt": "2026-12-13T00:00:00Z",
            "transactions": {
                "nodes": [{"status": self.gateway_status, "amountSet": build_money(transaction["amount"])}]
            },
            "refundLineItems": {"nodes": [line | {"lineItem": {"id": line["lineItemId"]}} for line in lines]},
        }
        self.refunds[order.number].append(refund)
        return refund

    def serialize_order(self, order):
        address = {"name": "Jo Sample", "phone": order.phone, "countryCodeV2": "US"}
        payment = {
            "kind": "SALE",
            "status": "SUCCESS",
            "gateway": "bogus",
            "manualPaymentGateway": self.is_manual_gateway,
        }
        shipment = {
            "status": "SUCCESS",
            "displayStatus": "LABEL_PRINTED",
            "deliveredAt": None,
            "estimatedDeliveryAt": None,
        }
        return {
            "id": f"gid://shopify/Order/{self.get_order_id(order)}",
            "name": f"#{order.number}",
            "createdAt": "2026-12-11T14:55:16Z",
            "cancelledAt": "2026-12-12T00:00:00Z" if order.status == "cancelled" else None,
            "displayFinancialStatus": "PARTIALLY_REFUNDED" if order.refunds else "PAID",
            "displayFulfillmentStatus": "UNFULFILLED",
            "email": "jo@example.com",
            "phone": None,
            "totalPriceSet": build_money(order.total),
            "currentTotalPriceSet": build_money(Decimal(order.total) - order.refunded_amount),
            "totalReceivedSet": build_money(order.total),
            "taxesIncluded": False,
            "transactions": [payment],
            "refunds": [{"id": "gid://shopify/Refund/1"}] if self.refunds[order.number] else [],
            "totalRefundedSet": build_money(order.refunded_amount),
            "customer": {"displayName": "Jo Sample", "defaultPhoneNumber": None},
            "billingAddress": address,
            "shippingAddress": address | {"firstName": "Jo", "lastName": "Sample", "address1": order.address},
            "fulfillments": [shipment | {"trackingInfo": [{"company": None, "number": "TRK1", "url": None}]}],
            "lineItems": _get_page(self.serialize_items(order), 5, None),
        } | self.order_overrides

    async def build_response(self, request):
        if request.path == "/admin/oauth/access_token":
            expected_form = {"grant_type": "client_credentials", "client_id": "client", "client_secret": "secret"}
            if dict(await request.post()) != expected_form:
                return json_response({"error": "invalid_request"}, status=400)
            self.issued_token_count += 1
            self.valid_tokens.add(token := f"token{self.issued_token_count}")
            return json_response({"access_token": token, "scope": "write_orders", "expires_in": self.token_lifetime})
        if not re.fullmatch(r"/admin/api/\d{4}-\d\d/graphql.json", request.path):
            return web.Response(status=404)
        if request.headers.get("X-Shopify-Access-Token") not in self.valid_tokens:
            return json_response({"errors": "[API] Invalid API key or access token"}, status=401)
        body = await request.json()
        query, variables = body["query"], body["variables"]
        assert query.count("{") == query.count("}")
        assert set(variables) == set(re.findall(r"\$(\w+)", query))
        if query.startswith("query Restock") and not self.can_read_locations:
            return json_response({"errors": [{"message": "Access denied", "extensions": {"code": "ACCESS_DENIED"}}]})
        if query.startswith("mutation"):
            self.mutations.append(variables)
        return json_response({"data": self.execute_operation(re.match(r"\w+ (\w+)", query)[1], query, variables)})

    def execute_operation(self, operation, query, variables):
        fields = variables.get("input", variables)
        global_id = fields.get("id") or fields.get("orderId")
        order = self.find_by_id(global_id.rpartition("/")[2]) if global_id else None
        errors = (
            [{"message": self.refusal_reason, "code": "INVALID", "field": self.refund_error_field}]
            if self.refusal_reason
            else []
        )
        match operation:
            case "Orders":
                search = variables["search"] or ""
                names = [json.loads(name) for name in re.findall(r'name:("(?:[^"\\]|\\.)*")', search)]
                matches = [
                    order
                    for order in self.orders
                    if not search
                    or set(search.lower().split()) <= {'email:"jo@example.com"', '"jo"', '"sample"'}
                    or any(name in f"#{order.number}" for name in names)
                    or f"customer_id:{int(order.e164_phone)}" in search.split(" OR ")
                ]
                return {"orders": _get_page(list(map(self.serialize_order, matches)), 10, variables["after"])}
            case "MoreItems":
                return {"order": {"lineItems": _get_page(self.serialize_items(order), 50, variables["after"])}}
            case "Customers":
                matches = {
                    order.e164_phone for order in self.orders if variables["search"] == f'phone:"{order.e164_phone}"'
                }
                return {"customers": {"nodes": [{"id": f"gid://shopify/Customer/{int(phone)}"} for phone in matches]}}
            case "Shop":
                scopes = {"accessScopes": [{"handle": "write_orders"}, {"handle": "read_locations"}]}
                return {"ordersCount": {"count": len(self.orders)}, "currentAppInstallation": scopes}
            case "Refundable":
                payment = {
                    "gateway": "shopify_payments",
                    "parentTransaction": {
                        "id": "gid://shopify/OrderTransaction/9",
                        "manualPaymentGateway": self.is_manual_gateway,
                    },
                    "maximumRefundableSet": build_money(Decimal(order.total) - order.refunded_amount),
                }
                line_refund = self.suggest_refund(order, variables["lines"], variables["includesShipping"])
                return {"order": {"fullRefund": {"suggestedTransactions": [payment]}, "lineRefund": line_refund}}
            case "Refunds":
                return {"order": {"refunds": self.refunds[order.number]}}
            case "Restock":
                location = {"id": "gid://shopify/Location/3"}
                lines = [
                    line | {"lineItem": {"id": line["lineItemId"]}, "location": location} for line in variables["lines"]
                ]
                return {"order": {"suggestedRefund": {"refundLineItems": lines}}}
            case "Refund":
                assert "@idempotent(key: $key)" in query
                return {
                    "refundCreate": {
                        "refund": None if errors else self.create_refund(order, fields),
                        "userErrors": errors,
                    }
                }
            case "Address":
                if not errors:
                    self.record_address(order, fields["shippingAddress"]["address1"])
                return {"orderUpdate": {"order": {"id": global_id}, "userErrors": errors}}
            case "Cancel":
                if not errors:
                    self.record_cancellation(order)
                return {"orderCancel": {"orderCancelUserErrors": errors}}
            case "Cancelled":
                return {"order": {"cancelledAt": self.serialize_order(order)["cancelledAt"]}}
