"""Loads the sample shop's customers and orders."""

import tomllib
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path

from bot.sandbox.json_types import JsonObject

SAMPLE_DIRECTORY = Path(__file__).with_name("sample")
SAMPLE_KNOWLEDGE_DIRECTORY = SAMPLE_DIRECTORY / "knowledge"
SAMPLE_CATALOG_FILE = SAMPLE_DIRECTORY / "catalog.csv"
CURRENCY_BY_LANGUAGE = {"en": "USD", "ru": "RUB"}


def load_sample_customers() -> list[JsonObject]:
    return list(tomllib.loads((SAMPLE_DIRECTORY / "customers.toml").read_text(encoding="utf-8"))["customer"])


def load_sample_orders(now: datetime) -> list[JsonObject]:
    """Return the sample orders in the order API's format, with dates relative to `now`."""
    return [
        _build_order(order, customer, now)
        for customer in load_sample_customers()
        for order in customer.get("order", ())
    ]


def _build_order(order: JsonObject, customer: JsonObject, now: datetime) -> JsonObject:
    def get_timestamp(offset_key: str) -> str | None:
        return (now + timedelta(days=order[offset_key])).isoformat() if offset_key in order else None

    eta = get_timestamp("eta_offset")
    return {
        **{name: order.get(name) for name in ("number", "status", "carrier", "tracking_number")},
        "created_at": get_timestamp("created_offset"),
        "delivered_at": get_timestamp("delivered_offset"),
        "eta": eta and eta[:10],
        "total": str(sum(quantity * Decimal(price) for _, quantity, price in order["items"])),
        "payment_status": "paid",
        "refunded": "0",
        "currency": CURRENCY_BY_LANGUAGE[customer["language"]],
        "items": [{"name": name, "quantity": quantity, "price": price} for name, quantity, price in order["items"]],
        "customer": {"name": customer["name"], "phone": customer["phone"]},
        "address": customer["address"],
    }
