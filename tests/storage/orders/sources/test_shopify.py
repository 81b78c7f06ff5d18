"""The Shopify source."""

import asyncio
import time
from decimal import Decimal

import pytest
from aiohttp import web

from graph.domain.order_lines import OrderLine, list_remaining_lines
from graph.domain.refunds import get_refundable_amount
from graph.errors import SetupError
from storage.orders.source import UnknownOutcomeError, UnsupportedActionError
from tests.storage.orders.fakes.shopify import build_money


async def test_expired_or_revoked_token_is_renewed(start_shop, monkeypatch):
    shop = await start_shop("shopify")
    source = await shop.open_source()
    await source.get_order("1001")
    assert shop.issued_token_count == 1

    tomorrow = time.time() + shop.token_lifetime
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    await asyncio.gather(*(source.get_order("1001") for _ in range(5)))
    assert shop.issued_token_count == 2

    shop.valid_tokens.clear()
    assert await source.get_order("1001")
    assert shop.issued_token_count == 3


async def test_source_with_permanent_token_reads_all_items_and_reports_missing_scope(start_shop):
    shop = await start_shop("shopify")
    shop.orders[0].items = tuple((f"Bead {index}", 1, "1.00") for index in range(125))
    source = await shop.open_source(token="shpat_old")
    assert len((await source.get_order("1001")).items) == 125
    assert shop.issued_token_count == 0
    [note] = (await source.build_report()).notes
    assert "60 days" in note


@pytest.mark.parametrize(
    ("payment", "fulfilment", "shipment_statuses", "status"),
    [
        ("PENDING", "UNFULFILLED", [], "pending"),
        ("PAID", "FULFILLED", ["IN_TRANSIT"], "shipped"),
        ("PAID", "FULFILLED", ["DELIVERED"], "delivered"),
        ("PAID", "FULFILLED", ["DELIVERED", "IN_TRANSIT"], "shipped"),
        ("PAID", "PARTIALLY_FULFILLED", ["DELIVERED"], "partly shipped"),
        ("REFUNDED", "FULFILLED", ["DELIVERED"], "refunded"),
    ],
)
async def test_payment_and_fulfilment_statuses_are_combined(start_shop, payment, fulfilment, shipment_statuses, status):
    shop = await start_shop("shopify")
    shipment = {
        "status": "SUCCESS",
        "deliveredAt": "2026-12-20T10:00:00Z",
        "estimatedDeliveryAt": None,
        "trackingInfo": [],
    }
    shop.order_overrides = {
        "displayFinancialStatus": payment,
        "displayFulfillmentStatus": fulfilment,
        "fulfillments": [shipment | {"displayStatus": shipment_status} for shipment_status in shipment_statuses],
    }
    source = await shop.open_source()
    order = await source.get_order("1001")
    assert order.status == status
    assert (bool(order.delivered_at)) == (status in ("delivered", "refunded"))


async def test_refund_without_payout_raises_error(start_shop):
    shop = await start_shop("shopify")
    source = await shop.open_source()
    order = await source.get_order("1001")
    shop.is_manual_gateway = True
    with pytest.raises(UnsupportedActionError, match="by hand"):
        await source.refund_order(order, order.total, "Ticket 1", "key-1")
    assert shop.writes == []

    shop.is_manual_gateway, shop.gateway_status = False, "FAILURE"
    with pytest.raises(UnknownOutcomeError, match="gateway"):
        await source.refund_order(order, order.total, "Ticket 1", "key-2")


@pytest.fixture
async def shop(start_shop):
    return await start_shop("shopify")


async def read_order(shop):
    source = await shop.open_source()
    return source, await source.get_order("1001")


@pytest.mark.parametrize(("includes_taxes", "expected_price"), [(False, "14.85"), (True, "13.50")])
async def test_item_price_is_after_discount_and_with_tax(shop, includes_taxes, expected_price):
    shop.order_overrides = {"taxesIncluded": includes_taxes}
    shop.item_overrides = {
        "discountAllocations": [{"allocatedAmountSet": build_money("3.00")}],
        "taxLines": [{"priceSet": build_money("2.70")}],
        "variantTitle": "Blue",
        "customAttributes": [{"key": "Engraving", "value": "Jo"}, {"key": "_bundle", "value": "7"}],
    }
    _, order = await read_order(shop)
    assert order.items[0].price == Decimal(expected_price)
    assert order.items[0].options == {"Variant": "Blue", "Engraving": "Jo"}


@pytest.mark.parametrize(("current_quantity", "expected_quantities"), [(1, [1, 1]), (0, [1])])
async def test_units_removed_by_edit_are_not_listed(shop, current_quantity, expected_quantities):
    shop.item_overrides = {"currentQuantity": current_quantity}
    _, order = await read_order(shop)
    assert [item.quantity for item in order.items] == expected_quantities


@pytest.mark.parametrize(
    ("shipment_status", "expected"),
    [("NOT_DELIVERED", True), ("ATTEMPTED_DELIVERY", True), ("FAILURE", True), ("IN_TRANSIT", False)],
)
async def test_shipment_status_determines_failed_delivery(shop, shipment_status, expected):
    [shipment] = shop.serialize_order(shop.orders[0])["fulfillments"]
    shop.order_overrides = {"fulfillments": [shipment | {"displayStatus": shipment_status}]}
    _, order = await read_order(shop)
    assert order.has_failed_delivery is expected


@pytest.mark.parametrize(("gateway", "expected"), [("Bank Deposit", True), ("Cash on Delivery (COD)", False)])
async def test_pending_manual_payment_is_awaited_unless_due_on_delivery(shop, gateway, expected):
    payment = {"kind": "SALE", "status": "PENDING", "gateway": gateway, "manualPaymentGateway": True}
    shop.order_overrides = {"displayFinancialStatus": "PENDING", "transactions": [payment]}
    _, order = await read_order(shop)
    assert order.awaits_payment is expected
    assert get_refundable_amount(order) == 0


@pytest.mark.parametrize(
    ("should_restock", "can_read_locations", "expected_lines"),
    [
        (True, True, [("CANCEL", 1), ("RETURN", 1)]),
        (False, True, [("NO_RESTOCK", 2)]),
        (True, False, [("NO_RESTOCK", 2)]),
    ],
)
async def test_item_refund_restocks_by_fulfilment_state(shop, should_restock, can_read_locations, expected_lines):
    shop.item_overrides, shop.can_read_locations = {"unfulfilledQuantity": 1}, can_read_locations
    source, order = await read_order(shop)
    lines = [OrderLine.from_item(order, 0)]
    unsellable_lines = [] if should_restock else lines
    await source.refund_order(order, Decimal(30), "Ticket 1", "key-1", lines=lines, unsellable_lines=unsellable_lines)
    refund_lines = shop.mutations[0]["input"]["refundLineItems"]
    assert [(line["restockType"], line["quantity"]) for line in refund_lines] == expected_lines


@pytest.mark.parametrize(
    ("amount", "expected_shipping", "expected_reason"),
    [("75.00", {"amount": "5.00"}, None), ("72.00", {"amount": "2.00"}, None), ("60.00", None, "OTHER")],
)
async def test_whole_refund_pays_amount_and_deducts_from_shipping(shop, amount, expected_shipping, expected_reason):
    source, order = await read_order(shop)
    await source.refund_order(order, Decimal(amount), "Ticket 1", "key-1", lines=list_remaining_lines(order))
    refund_input = shop.mutations[0]["input"]
    assert (refund_input.get("shipping"), refund_input.get("discrepancyReason")) == (expected_shipping, expected_reason)
    assert shop.writes == [("refund", "1001", amount)]


@pytest.mark.parametrize("field", [None, ["transactions", "0"]])
async def test_refund_error_outside_validation_raises_unknown_outcome(shop, field):
    shop.refusal_reason, shop.refund_error_field = "Empty Response", field
    source, order = await read_order(shop)
    with pytest.raises(UnknownOutcomeError, match="Empty Response"):
        await source.refund_order(order, order.total, "Ticket 1", "key-1")


async def test_refund_after_unresolved_transaction_is_not_sent(shop):
    transaction = {"kind": "REFUND", "status": "UNKNOWN", "gateway": "paypal", "manualPaymentGateway": False}
    shop.order_overrides = {"transactions": [transaction]}
    source, order = await read_order(shop)
    with pytest.raises(UnknownOutcomeError, match="earlier refund"):
        await source.refund_order(order, order.total, "Ticket 1", "key-1")
    assert shop.mutations == []


@pytest.mark.parametrize("is_manual_gateway", [False, True])
async def test_cancellation_refunds_only_online_payment(shop, is_manual_gateway):
    shop.is_manual_gateway = is_manual_gateway
    source, order = await read_order(shop)
    await source.cancel_order(order, "Ticket 1", "key-1")
    assert order.is_paid_offline is is_manual_gateway
    assert shop.mutations[0]["shouldRefund"] is not is_manual_gateway


async def test_address_change_sends_whole_address_with_recipient(shop):
    recipient = {"firstName": "Jo", "lastName": "Sample", "phone": "+16175550142"}
    address = {"address1": "1 Elm St", "address2": "Apt 2", "city": "Boston", "provinceCode": "MA", "zip": "02110"}
    shop.order_overrides = {"shippingAddress": recipient | address | {"countryCodeV2": "US"}}
    source, order = await read_order(shop)
    await source.change_address(order, "12 Oak Ave, Springfield, Illinois 62704", "Ticket 1", "key-1")
    assert shop.mutations[0]["input"]["shippingAddress"] == recipient | {
        "company": None,
        "address1": "12 Oak Ave",
        "address2": None,
        "city": "Springfield",
        "provinceCode": "IL",
        "zip": "62704",
        "countryCode": "US",
    }


async def test_denied_customer_data_names_the_setup_step(shop):
    error = {"message": "This app is not approved to access the Order object.", "extensions": {"code": "ACCESS_DENIED"}}
    shop.response_override = lambda: web.json_response({"errors": [error]})
    with pytest.raises(SetupError, match="Access requests"):
        await shop.open_source(token="shpat_old")
