"""Converts Shopify's records to an `Order`."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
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
from storage.orders.statuses import combine_statuses, map_status
from storage.orders.values import join_unique, parse_web_url

ACCEPTED_TRANSACTION_STATUSES = ("SUCCESS", "PENDING")
_PAID_STATUSES = ("PAID", "PARTIALLY_REFUNDED", "REFUNDED")
_UNPAID_STATUSES = ("PENDING", "AUTHORIZED", "EXPIRED", "VOIDED")
_SHIPMENT_STATUSES = {"DELIVERED": "delivered", "PICKED_UP": "delivered", "READY_FOR_PICKUP": "ready for pickup"}
_FAILED_SHIPMENT_STATUSES = ("ATTEMPTED_DELIVERY", "NOT_DELIVERED", "FAILURE")


def parse_order(raw_order: JsonObject, mapping: OrderMapping, raw_refunds: Sequence[JsonObject] = ()) -> Order:
    """Convert `raw_order`. `raw_refunds` are the records that REFUNDS_QUERY returns for it."""
    billing, shipping = raw_order["billingAddress"] or {}, raw_order["shippingAddress"] or {}
    shipments = [shipment for shipment in raw_order["fulfillments"] if shipment["status"] == "SUCCESS"]
    tracking_entries = [entry for shipment in shipments for entry in shipment["trackingInfo"]]
    fulfilment_status = _get_fulfilment_status(raw_order, shipments)
    status = combine_statuses(
        is_cancelled=bool(raw_order["cancelledAt"]),
        payment_status=(raw_order["displayFinancialStatus"] or "").lower(),
        fulfilment_status=fulfilment_status,
    )
    eta = _get_latest_timestamp(shipments, "estimatedDeliveryAt")
    # Removing an item from an order also creates a refund record, which pays nothing.
    paid_refunds = [raw_refund for raw_refund in raw_refunds if _sum_transactions(raw_refund)]
    refunds = tuple(map(_parse_refund, paid_refunds))
    # The order's own sum can lag behind a refund that the gateway has accepted and not settled.
    refunded = max(parse_money(raw_order["totalRefundedSet"]), sum((refund.amount for refund in refunds), ZERO))
    total = _get_total(raw_order)
    return Order(
        number=strip_number_prefix(raw_order["name"]),
        status=map_status(status, mapping.statuses),
        created_at=raw_order["createdAt"],
        payment_status=_get_payment_status(raw_order, total, refunded),
        is_paid_offline=is_paid_offline(raw_order),
        total=total,
        refunded=refunded,
        refunds=refunds,
        currency=raw_order["totalPriceSet"]["presentmentMoney"]["currencyCode"],
        items=_parse_items(raw_order, paid_refunds),
        customer=Buyer(
            name=billing.get("name") or (raw_order["customer"] or {}).get("displayName") or shipping.get("name"),
            phone=parse_phone(raw_order, mapping),
            email=raw_order["email"],
        ),
        address=join_unique(shipping.get(field) for field in ("address1", "address2", "city", "province", "zip")),
        carrier=join_unique(entry["company"] for entry in tracking_entries),
        tracking_number=join_unique(entry["number"] for entry in tracking_entries),
        tracking_url=parse_web_url(tracking_entries[0]["url"]) if tracking_entries else None,
        eta=eta.astimezone(mapping.zone).date() if eta else None,
        delivered_at=_get_latest_timestamp(shipments, "deliveredAt") if fulfilment_status == "delivered" else None,
        has_failed_delivery=any(shipment["displayStatus"] in _FAILED_SHIPMENT_STATUSES for shipment in shipments),
    )


def parse_phone(raw_order: JsonObject, mapping: OrderMapping) -> str | None:
    """Return the first usable phone among the order's, the customer's, the billing and the shipping phone."""
    billing, shipping = raw_order["billingAddress"] or {}, raw_order["shippingAddress"] or {}
    customer_phone = ((raw_order["customer"] or {}).get("defaultPhoneNumber") or {}).get("phoneNumber")
    contacts = ({"phone": raw_order["phone"]}, {"phone": customer_phone}, billing, shipping)
    phones = (
        normalize_phone(contact.get("phone"), contact.get("countryCodeV2"), mapping.country) for contact in contacts
    )
    return next(filter(None, phones), None)


def parse_money(money_bag: JsonObject) -> Decimal:
    return Decimal(money_bag["presentmentMoney"]["amount"])


def is_paid_offline(raw_order: JsonObject) -> bool:
    """Return True for cash on delivery, and for any other manual payment once it has arrived."""
    return any(
        transaction["status"] == "SUCCESS"
        or (transaction["status"] == "PENDING" and is_cash_on_delivery(transaction["gateway"] or ""))
        for transaction in raw_order["transactions"]
        if transaction["manualPaymentGateway"] and transaction["kind"] in ("SALE", "CAPTURE")
    )


def _get_total(raw_order: JsonObject) -> Decimal:
    """Return what the customer paid or has to pay. `totalPriceSet` also counts the items that an edit removed."""
    if raw_order["displayFinancialStatus"] in _PAID_STATUSES:
        return parse_money(raw_order["totalReceivedSet"]) or parse_money(raw_order["totalPriceSet"])
    return parse_money(raw_order["totalPriceSet" if raw_order["cancelledAt"] else "currentTotalPriceSet"])


def _get_payment_status(raw_order: JsonObject, total: Decimal, refunded: Decimal) -> PaymentStatus | None:
    if raw_order["displayFinancialStatus"] in _PAID_STATUSES:
        return get_paid_status(total, refunded)
    return "unpaid" if raw_order["displayFinancialStatus"] in _UNPAID_STATUSES else None


def _sum_transactions(raw_refund: JsonObject) -> Decimal:
    nodes = raw_refund["transactions"]["nodes"]
    return sum(
        (parse_money(node["amountSet"]) for node in nodes if node["status"] in ACCEPTED_TRANSACTION_STATUSES), ZERO
    )


def _parse_refund(raw_refund: JsonObject) -> Refund:
    return Refund(
        amount=_sum_transactions(raw_refund),
        created_at=raw_refund["createdAt"],
        idempotency_key=parse_idempotency_key(raw_refund["note"]),
    )


def _parse_items(raw_order: JsonObject, paid_refunds: Sequence[JsonObject]) -> tuple[Item, ...]:
    """Return the items without the units that an edit removed. A cancelled order keeps all of its units."""
    refunded_quantities: Counter[str] = Counter()
    for raw_refund in paid_refunds:
        for line in raw_refund["refundLineItems"]["nodes"]:
            refunded_quantities[line["lineItem"]["id"]] += line["quantity"]
    # A refund of a bare amount does not say which items it was for.
    default_refunded_quantity = 0 if all(refund["refundLineItems"]["nodes"] for refund in paid_refunds) else None
    items = (
        Item(
            id=raw_item["id"].rpartition("/")[2],
            name=raw_item["title"],
            options=_parse_options(raw_item),
            quantity=(
                raw_item["quantity"]
                if raw_order["cancelledAt"]
                else raw_item["currentQuantity"] + refunded_quantities[raw_item["id"]]
            ),
            refunded_quantity=refunded_quantities[raw_item["id"]] or default_refunded_quantity,
            price=_calculate_unit_price(raw_item, raw_order["taxesIncluded"]),
        )
        for raw_item in raw_order["lineItems"]["nodes"]
    )
    return tuple(item for item in items if item.quantity)


def _parse_options(raw_item: JsonObject) -> dict[str, str]:
    """Return the variant and the properties that the customer sees. A private key begins with an underscore."""
    options = {"Variant": raw_item["variantTitle"]} | {
        entry["key"]: entry["value"] for entry in raw_item["customAttributes"]
    }
    return {name: value for name, value in options.items() if value and not name.startswith("_")}


def _calculate_unit_price(raw_item: JsonObject, includes_taxes: bool) -> Decimal | None:
    discount = sum(parse_money(allocation["allocatedAmountSet"]) for allocation in raw_item["discountAllocations"])
    tax = ZERO if includes_taxes else sum(parse_money(tax_line["priceSet"]) for tax_line in raw_item["taxLines"])
    return divide_line_total(parse_money(raw_item["originalTotalSet"]) - discount + tax, Decimal(raw_item["quantity"]))


def _get_fulfilment_status(raw_order: JsonObject, shipments: list[JsonObject]) -> str:
    """Return the order's fulfilment status. `fulfilled` is refined if all `shipments` have the same status."""
    status: str = raw_order["displayFulfillmentStatus"].lower().replace("_", " ")
    shipment_statuses = {_SHIPMENT_STATUSES.get(shipment["displayStatus"]) for shipment in shipments}
    if status == "fulfilled" and len(shipment_statuses) == 1:
        return shipment_statuses.pop() or status
    return status


def _get_latest_timestamp(shipments: list[JsonObject], field: str) -> datetime | None:
    return max((datetime.fromisoformat(shipment[field]) for shipment in shipments if shipment[field]), default=None)
