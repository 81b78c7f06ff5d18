"""Converts RetailCRM's records to an `Order`."""

from datetime import datetime
from decimal import Decimal

from graph.domain.order import ORDER_STATUSES, Buyer, Item, Order, PaymentStatus, Refund
from storage.orders.mapping import OrderMapping
from storage.orders.numbers import strip_number_prefix
from storage.orders.phones import normalize_phone
from storage.orders.sources.http import JsonObject
from storage.orders.sources.payments import ZERO, get_paid_status
from storage.orders.statuses import map_status, normalize_label
from storage.orders.values import convert_quantity, join_unique

# A shop defines its own statuses within RetailCRM's default groups. The groups not listed span several statuses.
_STATUS_BY_GROUP = {"new": "pending", "approval": "processing", "assembling": "processing", "cancel": "cancelled"}
# The default codes of payment types and statuses. A shop's own payment type may be cash on delivery.
_ONLINE_PAYMENT_TYPES = frozenset({"bank-card", "e-money"})
_PREPAID_PAYMENT_TYPES = _ONLINE_PAYMENT_TYPES | {"bank-transfer"}
# `payment-start` is omitted: the customer has paid, although RetailCRM does not count the money yet.
_UNPAID_STATUSES = frozenset({"not-paid", "invoice", "canceled", "fail"})


def parse_order(
    raw_order: JsonObject, mapping: OrderMapping, statuses: JsonObject, delivery_types: JsonObject
) -> Order:
    """Convert `raw_order`. `statuses` and `delivery_types` are the shop's reference records, by code."""
    delivery = raw_order.get("delivery") or {}
    address = delivery.get("address") or {}
    payments = _list_values(raw_order.get("payments"))
    refunds = [
        Refund(amount=payment["amount"])
        for payment in payments
        if payment.get("status") == "returned" and payment.get("amount")
    ]
    refunded = sum((refund.amount for refund in refunds), ZERO)
    payment_status = _get_payment_status(raw_order, payments, refunded)
    # A bank transfer counts as an offline payment once it has arrived. Until then the order awaits payment.
    online_types = _PREPAID_PAYMENT_TYPES if payment_status == "unpaid" else _ONLINE_PAYMENT_TYPES
    return Order(
        number=strip_number_prefix(raw_order["number"]),
        status=_map_status_code(raw_order["status"], statuses, mapping.statuses),
        created_at=datetime.fromisoformat(raw_order["createdAt"]).replace(tzinfo=mapping.zone),
        payment_status=payment_status,
        is_paid_offline=any(payment.get("type") not in online_types for payment in payments),
        total=raw_order["totalSumm"],
        refunded=refunded or None,  # RetailCRM does not see a refund that nobody entered.
        refunds=tuple(refunds),
        currency=raw_order.get("currency") or mapping.currency,
        items=tuple(_parse_item(item) for item in raw_order.get("items", ()) if not item.get("isCanceled")),
        customer=Buyer(
            name=join_unique([raw_order.get("firstName"), raw_order.get("lastName")], " "),
            phone=parse_phone(raw_order, mapping),
            email=raw_order.get("email"),
        ),
        address=join_unique(address.get(field) for field in ("index", "region", "city", "text")),
        carrier=delivery_types[delivery["code"]].get("name") if delivery.get("code") else None,
        tracking_number=(delivery.get("data") or {}).get("trackNumber"),
        eta=delivery.get("date"),
    )


def parse_phone(raw_order: JsonObject, mapping: OrderMapping) -> str | None:
    """Return the first usable phone among the order's and the customer's."""
    customer_phones = (raw_order.get("customer") or {}).get("phones", ())
    raw_phones = [raw_order.get("phone"), *(phone["number"] for phone in customer_phones)]
    phones = (normalize_phone(text, raw_order.get("countryIso"), mapping.country) for text in raw_phones)
    return next(filter(None, phones), None)


def _map_status_code(code: str, statuses: JsonObject, overrides: dict[str, str]) -> str | None:
    """Map the status `code` by the shop's `overrides`, then by its name, then by its group."""
    reference = statuses[code]
    if override := overrides.get(normalize_label(code)) or overrides.get(normalize_label(reference["name"])):
        return override
    status = map_status(reference["name"], {})
    return status if status in ORDER_STATUSES else _STATUS_BY_GROUP.get(reference.get("group"), status)


def _list_values(collection: JsonObject | list[JsonObject] | None) -> list[JsonObject]:
    """Return the records of `collection`, which PHP serializes as an object or as a list, depending on its keys."""
    return list(collection.values() if isinstance(collection, dict) else collection or ())


def _get_payment_status(raw_order: JsonObject, payments: list[JsonObject], refunded: Decimal) -> PaymentStatus | None:
    """Return None for a part payment, and for an order without payments, since not every shop records them."""
    total, paid_amount = Decimal(raw_order["totalSumm"]), Decimal(raw_order.get("prepaySum") or 0)
    if refunded or raw_order.get("fullPaidAt") or 0 < total <= paid_amount:
        return get_paid_status(total, refunded)
    is_unpaid = payments and not paid_amount and all(payment.get("status") in _UNPAID_STATUSES for payment in payments)
    return "unpaid" if is_unpaid else None


def _parse_item(raw_item: JsonObject) -> Item:
    offer = raw_item.get("offer") or {}
    properties = _list_values(raw_item.get("properties"))
    return Item(
        id=str(raw_item["id"]),
        options={entry["name"]: str(entry["value"]) for entry in properties if entry.get("value")},
        name=offer.get("displayName") or offer.get("name") or raw_item["productName"],
        quantity=convert_quantity(Decimal(raw_item["quantity"])),
        price=Decimal(raw_item["initialPrice"]) - Decimal(raw_item.get("discountTotal", 0)),
    )
