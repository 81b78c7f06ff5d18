"""The base class of the fake shops: order storage and fault injection."""

from aiohttp import web

from tests.storage.orders.samples import create_sample_orders


class FakeShop:
    """A subclass implements `build_response(request)` and `serialize_order(order)`."""

    scheme = "http"
    token = "key"
    throttled_status = 429

    def __init__(self):
        self.orders = create_sample_orders()
        self.writes = []  # The refunds, cancellations and address changes that were executed.
        self.request_count = 0
        self.response_override = None  # If set, a function that returns the response to every request.
        self.requests_to_throttle = 0
        self.refusal_reason = None  # If set, writes are refused with this message.
        self.is_dropping_responses = False  # If True, a write is executed and then answered with 504.

    async def handle_request(self, request):
        self.request_count += 1
        if self.response_override:
            return self.response_override()
        if self.requests_to_throttle:
            self.requests_to_throttle -= 1
            return self.build_throttled_response()
        write_count = len(self.writes)
        response = await self.build_response(request)
        if self.is_dropping_responses and len(self.writes) > write_count:
            return web.Response(status=504)
        return response

    def build_throttled_response(self):
        return web.Response(status=self.throttled_status, headers={"Retry-After": "0"})

    def find_by_number(self, number):
        return next((order for order in self.orders if order.number == number), None)

    def get_order_id(self, order):
        return 700 + self.orders.index(order)

    def find_by_id(self, order_id):
        return next((order for order in self.orders if self.get_order_id(order) == int(order_id)), None)

    def record_refund(self, order, amount, note):
        order.refunds.append((amount, note))
        self.writes.append(("refund", order.number, amount))

    def record_address(self, order, address):
        order.address = address
        self.writes.append(("address", order.number))

    def record_cancellation(self, order):
        order.status = "cancelled"
        self.writes.append(("cancel", order.number))
