"""Address validation, and the behaviour that is specific to the order API."""

import asyncio
from datetime import date
from decimal import Decimal

import pytest
from aiohttp import web

from graph.domain.order_lines import OrderLine, list_remaining_lines
from graph.errors import SetupError, UnavailableError
from storage.orders.source import UnknownOutcomeError, UnsupportedActionError


@pytest.mark.parametrize(
    ("address", "token", "expected_message"),
    [
        ("woocommerce+https://127.0.0.1:1", "ck_only", "ck_…:cs_…"),
        ("shopify+https://127.0.0.1:1", None, "ORDERS_TOKEN"),
        ("retailcrm+https://127.0.0.1:1", None, "ORDERS_TOKEN"),
        ("magento+https://127.0.0.1:1", "key", "magento"),
        ("shopify://127.0.0.1:1", "key", "shopify\\+https"),
        ("https://user:pass@127.0.0.1:1", None, "ORDERS_TOKEN"),
        ("https://", None, "host"),
        ("https://127.0.0.1:port", None, "host"),
        ("https://127.0.0.1:1/orders.csv", None, "disk"),
        ("https://127.0.0.1:1", "ключ", "ORDERS_TOKEN"),
        ("nonsense://127.0.0.1:1", None, "ORDERS_SOURCE"),
        ("shop.sqlite", None, "sqlite:///shop.sqlite"),
        ("no-such-file.csv", None, "No such file"),
    ],
)
async def test_invalid_address_or_token_raises_single_line_error(open_source, address, token, expected_message):
    with pytest.raises(SetupError, match=expected_message) as error_info:
        await open_source(address, token=token)
    assert "\n" not in str(error_info.value)


async def test_opening_unresponsive_source_succeeds_after_check_timeout(start_shop, monkeypatch):
    monkeypatch.setattr("storage.orders.factory.CHECK_TIMEOUT", 0.05)
    shop, response_released = await start_shop("api"), asyncio.Event()
    build_response = shop.build_response

    async def build_delayed_response(request):
        await response_released.wait()
        return await build_response(request)

    shop.build_response = build_delayed_response
    source = await shop.open_source("/orders/")
    response_released.set()
    assert await source.get_order("1001")


async def test_api_accepts_loosely_typed_order_and_rejects_other_number(start_shop):
    shop = await start_shop("api")
    source = await shop.open_source(shop_country="RU")
    raw_order = {
        "number": 7,
        "status": "Отгружен",
        "total": 9.9,
        "eta": "2027-01-06T00:00:00",
        "carrier": "",
        "items": None,
    }
    shop.response_override = lambda: web.json_response(
        raw_order | {"customer": {"phone": "8 916 000-11-22", "telegram_id": "5"}}
    )

    order = await source.get_order("7")
    assert order.status == "shipped"
    assert order.total == Decimal("9.9")
    assert order.eta == date(2027, 1, 6)
    assert order.carrier is None
    assert order.customer.phone == "+79160001122"
    assert order.customer.telegram_id == 5
    with pytest.raises(UnavailableError, match="another number"):
        await source.get_order("8")


async def test_api_ignoring_search_filter_returns_only_matching_orders(start_shop):
    shop = await start_shop("api")
    shop.response_override = lambda: web.json_response(list(map(shop.serialize_order, shop.orders)))
    source = await shop.open_source()
    assert await source.find_by_telegram_id(5) == []
    assert [order.number for order in await source.find_by_phone("+12025550117")] == ["WC-2041"]


async def test_api_refund_sends_items_only_for_part_of_order(start_shop):
    shop = await start_shop("api")
    source = await shop.open_source()
    order = await source.get_order("1001")
    await source.refund_order(order, Decimal(15), "Ticket 1", "key-1", lines=[OrderLine.from_item(order, 0, 1)])
    await source.refund_order(order, Decimal(60), "Ticket 1", "key-2", lines=list_remaining_lines(order))
    assert [body.get("items") for body in shop.request_bodies] == [[{"id": "1", "quantity": 1}], None]


@pytest.mark.parametrize(
    ("status", "error_class"),
    [(404, UnsupportedActionError), (405, UnsupportedActionError), (424, UnknownOutcomeError)],
)
async def test_api_address_error_status_selects_error(start_shop, status, error_class):
    shop = await start_shop("api")
    shop.address_error_status = status
    source = await shop.open_source()
    with pytest.raises(error_class, match=str(status)):
        await source.change_address(await source.get_order("1001"), "5 Oak Ave", "Ticket 1", "key-1")


async def test_api_payment_fields_in_undocumented_shape_are_unknown(start_shop):
    shop = await start_shop("api")
    source = await shop.open_source()
    raw_order = {"number": 7, "payment_status": "escrow", "refunds": 2, "items": [{"name": "Mug", "options": []}]}
    shop.response_override = lambda: web.json_response(raw_order | {"requests": "Gift wrap"})
    order = await source.get_order("7")
    assert (order.payment_status, order.refunded, order.refunds) == (None, None, ())
    assert (order.items[0].id, order.items[0].options, order.items[0].refunded_quantity) == (None, {}, None)
