"""Converts WooCommerce's records to an `Order`."""

import html
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from decimal import Decimal

from graph.domain.order import Buyer, Item, Order, PaymentStatus, Refund
from storage.orders.mapping import OrderMapping
from storage.orders.numbers import strip_number_prefix
from storage.orders.phones import normalize_phone
from storage.orders.sources.http import JsonObject
from storage.orders.sources.payments import (
    ZERO,
    divide_line_total,
    get_paid_status,
    is_cash_on_delivery,
    parse_idempotency_key,
)
from storage.orders.sources.woocommerce.tracking import Shipment
from storage.orders.statuses import map_status
from storage.orders.values import convert_quantity, join_unique

ORDER_FIELDS = (
    "id,number,status,currency,total,date_created_gmt,date_paid_gmt,payment_method,transaction_id,"
    "billing,shipping,line_items,shipping_lines,fee_lines,refunds,meta_data"
)
_UNPAID_STATUSES = ("pending", "on-hold", "failed", "cancelled")  # If the order also has no payment date.
_ADDRESS_FIELDS = ("address_1", "address_2", "city", "state", "postcode")
# WooCommerce announces `completed` with "Your order is on its way", and lets the customer pay a `failed` order.
_DEFAULT_STATUSES = {"completed": "shipped", "failed": "pending"}


def parse_order(
    raw_order: JsonObject,
    mapping: OrderMapping,
    *,
    can_gateway_refund: bool = True,
    raw_refunds: Sequence[JsonObject] = (),
    shipments: Sequence[Shipment] = (),
) -> Order:
    """Convert `raw_order`. `raw_refunds` are the records of its /refunds route."""
    billing = raw_order["billing"]
    refunded = sum((abs(Decimal(refund["total"])) for refund in raw_order["refunds"]), ZERO)
    payment_status = _get_payment_status(raw_order, refunded)
    # A card payment that is authorized but not captured is on hold, although the customer has nothing left to do.
    is_authorized = raw_order["status"] == "on-hold" and can_gateway_refund and raw_order.get("transaction_id")
    status = map_status("processing" if is_authorized else raw_order["status"], _DEFAULT_STATUSES | mapping.statuses)
    # A bank transfer counts as an offline payment once it has arrived. Until then the order awaits payment.
    is_prepayment_due = status == "pending" and payment_status == "unpaid" and not _is_paid_on_delivery(raw_order)
    return Order(
        number=get_number(raw_order),
        status=status,
        is_completed=raw_order["status"] == "completed",
        created_at=_parse_timestamp(raw_order["date_created_gmt"]),
        payment_status=payment_status,
        is_paid_offline=not can_gateway_refund and not is_prepayment_due,
        total=raw_order["total"],
        refunded=refunded,
        refunds=tuple(map(_parse_refund, sorted(raw_refunds, key=lambda refund: refund["id"]))),
        currency=raw_order["currency"],
        items=tuple(_parse_item(raw_item, raw_refunds) for raw_item in raw_order["line_items"]),
        customer=Buyer(
            name=join_unique([billing["first_name"], billing["last_name"]], " "),
            phone=parse_phone(raw_order, mapping),
            email=billing.get("email") or None,
        ),
        address=join_unique(raw_order["shipping"].get(field) for field in _ADDRESS_FIELDS),
        carrier=join_unique(shipment.carrier for shipment in shipments),
        tracking_number=join_unique(shipment.tracking_number for shipment in shipments),
        tracking_url=next(filter(None, (shipment.tracking_url for shipment in shipments)), None),
    )


def get_number(raw_order: JsonObject) -> str:
    return strip_number_prefix(str(raw_order["number"]))


def parse_phone(raw_order: JsonObject, mapping: OrderMapping) -> str | None:
    """Return the billing phone or, if it is unusable, the shipping phone."""
    contacts = (raw_order["billing"], raw_order["shipping"])
    phones = (normalize_phone(contact.get("phone"), contact.get("country"), mapping.country) for contact in contacts)
    return next(filter(None, phones), None)


def get_gross_total(raw_line: JsonObject) -> Decimal:
    """Return the amount of an item, shipping or fee line, after discounts and with tax."""
    return Decimal(raw_line["total"]) + Decimal(raw_line.get("total_tax") or 0)


def iterate_refunded_lines(line_id: int, raw_refunds: Sequence[JsonObject]) -> Iterator[JsonObject]:
    """Yield the lines of `raw_refunds` that refund the order's line `line_id`. Their figures are negative."""
    for refund in raw_refunds:
        for line in (*refund["line_items"], *refund.get("shipping_lines", ()), *refund.get("fee_lines", ())):
            metadata = {entry["key"]: entry["value"] for entry in line["meta_data"]}
            if str(metadata.get("_refunded_item_id")) == str(line_id):
                yield line


def _is_paid_on_delivery(raw_order: JsonObject) -> bool:
    return is_cash_on_delivery(raw_order["payment_method"])


def _get_payment_status(raw_order: JsonObject, refunded: Decimal) -> PaymentStatus | None:
    if raw_order["date_paid_gmt"] or refunded or raw_order["status"] == "completed":
        return get_paid_status(Decimal(raw_order["total"]), refunded)
    is_due_on_delivery = raw_order["status"] == "processing" and _is_paid_on_delivery(raw_order)
    return "unpaid" if raw_order["status"] in _UNPAID_STATUSES or is_due_on_delivery else None


def _parse_timestamp(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text).replace(tzinfo=UTC) if text else None


def _parse_refund(raw_refund: JsonObject) -> Refund:
    return Refund(
        amount=raw_refund["amount"],
        created_at=_parse_timestamp(raw_refund["date_created_gmt"]),
        idempotency_key=parse_idempotency_key(raw_refund["reason"]),
    )


def _parse_item(raw_item: JsonObject, raw_refunds: Sequence[JsonObject]) -> Item:
    quantity = Decimal(raw_item["quantity"])
    refunded_lines = iterate_refunded_lines(raw_item["id"], raw_refunds)
    refunded_quantity = sum((abs(Decimal(line["quantity"])) for line in refunded_lines), ZERO)
    # A refund of a bare amount does not say which items it was for.
    is_quantity_known = refunded_quantity or all(refund["line_items"] for refund in raw_refunds)
    options = _parse_options(raw_item)
    name, parent_name = html.unescape(raw_item["name"]), html.unescape(raw_item.get("parent_name") or "")
    # With one or two attributes, WooCommerce appends their values to the product's name.
    repeats_options = set(name.removeprefix(f"{parent_name} - ").split(", ")) <= set(options.values())
    return Item(
        id=str(raw_item["id"]),
        name=parent_name if parent_name and repeats_options else name,
        options=options,
        quantity=convert_quantity(quantity),
        refunded_quantity=convert_quantity(refunded_quantity) if is_quantity_known else None,
        price=divide_line_total(get_gross_total(raw_item), quantity),
    )


def _parse_options(raw_item: JsonObject) -> dict[str, str]:
    """Return the metadata that the customer sees. A private key begins with an underscore."""
    return {
        html.unescape(entry.get("display_key") or entry["key"]): html.unescape(value)
        for entry in raw_item["meta_data"]
        if not entry["key"].startswith("_")
        and isinstance(value := entry.get("display_value", entry["value"]), str)
        and value
    }
