"""A fake of WooCommerce's REST API v3, built on replies that were recorded from WooCommerce 10.5.1."""

import base64
import hmac
import json
import math
import re
from collections import Counter, defaultdict
from decimal import Decimal
from pathlib import Path
from urllib.parse import quote

from aiohttp import web
from aiohttp.web import json_response

from tests.storage.orders.fakes.shop import FakeShop


def load_reply(name):
    """Return the recorded exchange `name`, with its request, status and body."""
    return json.loads((Path(__file__).parent / "woocommerce_replies" / f"{name}.json").read_bytes())


def replay_reply(name, **overrides):
    reply = load_reply(name)
    return json_response(reply["body"] | overrides, status=reply["status"])


class FakeWooCommerce(FakeShop):
    scheme = "woocommerce+http"
    token = "ck_1:cs_2"

    def __init__(self):
        super().__init__()
        self.nonces = set()
        self.records = {}  # Orders by id. A sample order is added at the first request that follows it.
        self.refunds = defaultdict(list)  # By order id, newest first.
        self.notes = defaultdict(list)
        self.refund_requests = []
        self.restocked_quantities = Counter()  # By line id.
        self.gateway_error = None  # If set, the name of the reply that is sent after the gateway has paid.
        self.is_gateway_paid = True
        self.is_read_only = False
        self.has_plain_permalinks = False
        self.can_list_gateways = True

    def add_recorded_order(self, name, refunds=None, **overrides):
        """Serve the order in the reply `name` with the refunds in the reply `refunds`, and return its number."""
        record = load_reply(name)["body"] | overrides
        self.records[record["id"]] = record
        self.refunds[record["id"]] = load_reply(refunds)["body"] if refunds else []
        return record["number"]

    def get_order_id(self, order):
        # Order 1002 is numbered by a plugin's sequence, WC-2041 is its id with a prefix, and the rest equal their ids.
        return {"1002": 727, "WC-2041": 2041}.get(order.number) or int(order.number)

    def serialize_order(self, order):
        record = load_reply("order-processing-account")["body"]
        contact = {"first_name": "Jo", "last_name": "Sample", "address_1": "1 Elm St", "country": "US"}
        contact |= {"city": "", "postcode": ""}
        untaxed_line = record["line_items"][0] | {"total_tax": "0.00", "taxes": []}
        return record | {
            "id": self.get_order_id(order),
            "number": order.number,
            "status": order.status,
            "currency": "USD",
            "date_created_gmt": "2026-12-11T14:55:16",
            "total": order.total,
            "billing": record["billing"] | contact | {"email": "jo@example.com", "phone": order.phone},
            "shipping": record["shipping"] | contact,
            "meta_data": [{"id": 1, "key": "_wc_shipment_tracking_items", "value": [{"tracking_number": "TRK1"}]}],
            "line_items": [
                untaxed_line
                | {"id": index, "name": name.replace(",", "&#44;"), "quantity": quantity}
                | {"total": str(quantity * Decimal(price))}
                for index, (name, quantity, price) in enumerate(order.items, 1)
            ],
            "shipping_lines": [],
        }

    def has_valid_signature(self, request):
        query = dict(request.query)
        signature, nonce = query.pop("oauth_signature", ""), query.get("oauth_nonce")
        pairs = (quote(f"{quote(name, safe='')}={quote(query[name], safe='')}", safe="") for name in sorted(query))
        base_string = f"{request.method}&{quote(f'http://{request.host}{request.path}', safe='')}&{'%26'.join(pairs)}"
        is_new_nonce = nonce not in self.nonces
        self.nonces.add(nonce)
        return (
            is_new_nonce
            and signature == base64.b64encode(hmac.digest(b"cs_2&", base_string.encode(), "sha256")).decode()
        )

    def build_page(self, request, matches):
        page_size, page_number = int(request.query.get("per_page", 10)), int(request.query.get("page", 1))
        assert page_size <= 100
        headers = {"X-WP-Total": str(len(matches)), "X-WP-TotalPages": str(math.ceil(len(matches) / page_size))}
        return json_response(matches[(page_number - 1) * page_size : page_number * page_size], headers=headers)

    def render_order(self, request, record):
        refunds = self.refunds[record["id"]]
        summaries = [{"id": item["id"], "reason": item["reason"], "total": f"-{item['amount']}"} for item in refunds]
        document = record | {"refunds": summaries}
        fields = request.query["_fields"].split(",") if "_fields" in request.query else document
        return {name: document[name] for name in fields}

    async def build_response(self, request):
        if self.has_plain_permalinks and request.path.startswith("/wp-json"):
            return web.Response(status=301, headers={"Location": f"{request.path}/"})
        route = request.query.get("rest_route") or request.path.removeprefix("/wp-json")
        match = re.fullmatch(r"/wc/v3/(?:(payment_gateways)|orders(?:/(\d+)(?:/(refunds|notes))?)?)", route)
        if not match:
            return json_response({"code": "rest_no_route"}, status=404)
        if not self.has_valid_signature(request):
            return replay_reply("error-bad-signature")
        if self.is_read_only and request.method != "GET":
            return replay_reply("error-read-only-key")
        if match[1]:
            return json_response(load_reply("payment-gateways")["body"], status=200 if self.can_list_gateways else 403)
        for order in self.orders:
            if self.get_order_id(order) not in self.records:
                self.records[self.get_order_id(order)] = self.serialize_order(order)
        if not match[2]:
            return self.search_orders(request)
        if not (record := self.records.get(int(match[2]))):
            return replay_reply("error-invalid-id")
        match request.method, match[3]:
            case "GET", "refunds":
                return self.build_page(request, self.refunds[record["id"]])
            case "GET", "notes":
                includes_private = request.query.get("type") != "customer"
                return json_response(
                    [note for note in self.notes[record["id"]] if note["customer_note"] or includes_private]
                )
            case "POST", "refunds":
                return self.create_refund(record, await request.json())
            case "PUT", None:
                return self.update_order(record, await request.json())
        return json_response(self.render_order(request, record))

    def search_orders(self, request):
        text = request.query.get("search", "").lower()
        matches = [
            self.render_order(request, record)
            for _, record in sorted(self.records.items(), reverse=True)
            if text in f"{record['number']} {record['billing']['phone']} Jo Sample jo@example.com".lower()
        ]
        return self.build_page(request, matches)

    def update_order(self, record, changes):
        if "meta_data" in changes:
            entries = record["meta_data"] + changes["meta_data"]
            record["meta_data"] = list({entry["key"]: entry for entry in entries}.values())
        elif self.refusal_reason:
            return replay_reply("error-read-only-key", message=self.refusal_reason)
        elif "shipping" in changes:
            record["shipping"] |= changes["shipping"]
            self.writes.append(("address", record["number"]))
        else:
            assert changes == {"status": "cancelled"}
            record["status"] = "cancelled"
            self.writes.append(("cancel", record["number"]))
        return json_response(record)

    def create_refund(self, record, body):
        """Follow WooCommerce, which does not check that the order was paid and keeps no record of a failure."""
        assert body["api_refund"] is True
        self.refund_requests.append(body)
        refunds = self.refunds[record["id"]]
        remaining_amount = Decimal(record["total"]) - sum(Decimal(refund["amount"]) for refund in refunds)
        if self.refusal_reason:
            return replay_reply("error-read-only-key", message=self.refusal_reason)
        if Decimal(body["amount"]) > remaining_amount:
            return replay_reply("error-refund-too-much")
        if record["payment_method"] != "testcard":
            return replay_reply("error-refund-cod")
        self.writes.append(("refund", record["number"], body["amount"]))
        if self.gateway_error:
            return replay_reply(self.gateway_error)
        refund = load_reply("refund-created-line-item-restock")["body"]
        lines = {line["id"]: _build_refund_line(refund["line_items"][0], line) for line in body["line_items"]}
        for name in ("line_items", "shipping_lines"):
            refund[name] = [lines[line["id"]] for line in record[name] if line["id"] in lines]
        refund |= {"id": 3000 + len(refunds), "amount": body["amount"], "reason": body["reason"]}
        refunds.insert(0, refund | {"refunded_payment": self.is_gateway_paid})
        if body["api_restock"]:
            self.restocked_quantities += Counter({line["id"]: line["quantity"] for line in body["line_items"]})
        if Decimal(body["amount"]) == remaining_amount:
            record["status"] = "refunded"
        return json_response(refunds[0], status=201)


def _build_refund_line(recorded_line, requested_line):
    return recorded_line | {
        "quantity": -requested_line["quantity"],
        "total": f"{-requested_line['refund_total']:.2f}",
        "total_tax": f"{-sum(tax['refund_total'] for tax in requested_line['refund_tax']):.2f}",
        "meta_data": [{"key": "_refunded_item_id", "value": str(requested_line["id"])}],
    }
