"""The fake shop server with fault injection."""

from copy import deepcopy
from datetime import UTC, datetime, timedelta

from aiohttp import web

from bot.sandbox.shop import FakeShop
from tests.support.faults import FaultInjectingServer


class FaultyShop(FaultInjectingServer, FakeShop):
    """A call's name is "get", "find", "refund", "cancel" or "address"."""

    def add_order(self, number="41000", owner=None, *, phone=None, telegram_id=None, **fields):
        """Add a shipped order, overridden by `fields`. With `owner`, it has their Telegram id and needs no proof."""
        now = datetime.now(UTC)
        buyer = {"name": "Alex Example", "phone": phone, "email": "alex@example.com"}
        self.orders[number] = {
            "number": number,
            "status": "shipped",
            "created_at": (now - timedelta(days=3)).isoformat(),
            "total": "4990.00",
            "currency": "RUB",
            "items": [{"name": "Aurora headphones", "quantity": 1, "price": "4990.00", "category": "electronics"}],
            "customer": buyer | {"telegram_id": owner.id if owner else telegram_id},
            "address": "Linden Lane 1",
            "carrier": "CDEK",
            "tracking_number": f"TRK{number}RU",
            "eta": (now + timedelta(days=2)).date().isoformat(),
            **deepcopy(fields),  # a refund changes the items, which tests may share
        }
        return self.orders[number]

    async def describe_request(self, request):
        body = await request.json() if request.body_exists else {}
        params = {**request.match_info, **request.query, **body, "key": request.headers.get("Idempotency-Key")}
        return params.pop("action", None) or request.match_info.route.name, params

    def build_error_response(self, status, description="The shop says no."):
        return web.json_response({"error": description}, status=status)
