"""The behaviour that every order source must have."""

import csv
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from aiohttp import web
from sqlalchemy import create_engine, text

from graph.domain.order_lines import OrderLine
from graph.errors import SetupError, UnavailableError
from storage.orders.buyer_query import BuyerQuery
from storage.orders.source import RefusedError, UnknownOutcomeError
from tests.storage.orders.fakes import FAKE_SHOPS
from tests.storage.orders.samples import SampleOrder, create_sample_orders
from tests.storage.orders.spreadsheets import write_ods, write_xlsx

PHONE = "+16175550142"
HEADER = "number status created_at total currency name phone email country address tracking_number item quantity price"
QUERIES = """[sql]
order = "SELECT * FROM sales WHERE number = :number"
by_phone = "SELECT * FROM sales WHERE phone LIKE :phone_like"
by_buyer = "SELECT * FROM sales WHERE lower(name || email) LIKE lower(:buyer_like)"
all = "SELECT * FROM sales"
"""
REFUND_PLATFORMS = ["api", "woocommerce", "shopify"]


def iterate_table_rows():
    yield HEADER.split()
    for order in create_sample_orders():
        order_cells = [order.number, order.status, "2026-12-11 14:55:16", float(order.total), "USD"]
        buyer_cells = ["Jo Sample", order.phone, "jo@example.com", "US", "1 Elm St", "TRK1"]
        yield from ([*order_cells, *buyer_cells, name, quantity, float(price)] for name, quantity, price in order.items)


def populate_database(url):
    header, *rows = iterate_table_rows()
    column_types = {
        "total": "numeric(10, 2)",
        "price": "numeric(10, 2)",
        "quantity": "integer",
        "created_at": "timestamp",
    }
    columns = ", ".join(f"{name} {column_types.get(name, 'text')}" for name in header)
    engine = create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    with engine.begin() as connection:
        connection.execute(text(f"CREATE TABLE sales ({columns})"))
        insert = text(f"INSERT INTO sales VALUES ({', '.join(f':{name}' for name in header)})")
        connection.execute(insert, [dict(zip(header, row, strict=True)) for row in rows])
    engine.dispose()
    return url


@pytest.fixture(params=["csv", "tsv", "xlsx", "ods", "sqlite", "postgres", *FAKE_SHOPS])
async def source(request, tmp_path, open_source, start_shop):
    kind, path = request.param, tmp_path / f"orders.{request.param}"
    if kind in FAKE_SHOPS:
        shop = await start_shop(kind)
        return await shop.open_source()
    if kind in ("sqlite", "postgres"):
        url = f"sqlite:///{path}" if kind == "sqlite" else request.getfixturevalue("postgres_url")
        return await open_source(populate_database(url), QUERIES)
    if kind in ("xlsx", "ods"):
        return await open_source((write_xlsx if kind == "xlsx" else write_ods)(path, {"Orders": iterate_table_rows()}))
    with path.open("w", newline="") as file:
        csv.writer(file, "excel" if kind == "csv" else "excel-tab").writerows(iterate_table_rows())
    return await open_source(path)


@pytest.mark.parametrize("kind", FAKE_SHOPS)
async def test_phone_country_of_mapping_overrides_that_of_orders(start_shop, kind):
    source = await (await start_shop(kind)).open_source(mapping='country = "DE"')
    assert await source.fetch_phone_country() == "DE"


async def test_find_by_buyer_matches_whole_email_and_whole_words_of_name(source):
    async def count_orders(field, text):
        return len(await source.find_by_buyer(BuyerQuery(field, text)))

    assert await count_orders("email", "JO@example.com") == 4
    assert await count_orders("name", "sample jo") == 4
    assert await count_orders("email", "o@example.com") == 0
    assert await count_orders("name", "Bo Sample") == 0


async def test_get_order_returns_same_fields_from_every_source(source):
    order = await source.get_order("1001")

    assert order.number == "1001"
    assert order.status == "processing"
    assert order.total == 75
    assert order.currency == "USD"
    assert order.created_at == datetime(2026, 12, 11, 14, 55, 16, tzinfo=UTC)
    assert [(item.name, item.quantity, item.price) for item in order.items] == [
        ("Mug, large", 2, 15),
        ("Teapot", 1, 40),
    ]
    assert order.customer.name == "Jo Sample"
    assert order.customer.phone == PHONE
    assert order.customer.email == "jo@example.com"
    assert order.address == "1 Elm St"
    assert order.tracking_number == "TRK1"
    assert (await source.get_order("1002")).status == "cancelled"
    report = await source.build_report()
    assert (report.order_count, report.sample_size, report.phone_count) in [(4, 4, 4), (None, None, None)]
    assert await source.fetch_phone_country() == (None if report.kind == "order API" else "US")
    assert await source.refresh_orders() == []


async def test_get_order_matches_only_equivalent_numbers(source):
    for query, number in {"#1001": "1001", "№ 1001": "1001", "wc-2041": "WC-2041", "WC 2041": "WC-2041"}.items():
        assert (await source.get_order(query)).number == number
    for query in ["100", "727", "1001-1", "", "#", "..", "1001/refund", "1001?x=1", "Итого", "9" * 500, 'O\'Neil "1"']:
        assert await source.get_order(query) is None, query


async def test_find_by_phone_returns_only_matching_orders(source):
    assert sorted(order.number for order in await source.find_by_phone(PHONE)) == ["1001", "1002"]
    assert await source.find_by_phone("+79165550142") == []
    assert await source.find_by_telegram_id(5) == []


@pytest.mark.parametrize("platform", FAKE_SHOPS)
class TestHttpSources:
    @pytest.mark.parametrize(
        "build_response",
        [lambda: web.Response(status=500), lambda: web.Response(text="<html>"), lambda: web.json_response({"a": 1})],
        ids=["server error", "HTML", "unexpected JSON"],
    )
    async def test_lookup_with_invalid_response_raises_unavailable_error(self, start_shop, platform, build_response):
        shop = await start_shop(platform)
        source = await shop.open_source()
        shop.response_override = build_response
        for lookup in (source.get_order("1001"), source.find_by_phone(PHONE)):
            with pytest.raises(UnavailableError):
                await lookup

    async def test_opening_source_during_outage_succeeds(self, start_shop, platform):
        shop = await start_shop(platform)
        shop.response_override = lambda: web.Response(status=502)
        source = await shop.open_source()
        shop.response_override = None
        assert await source.get_order("1001")

        await shop.server.close()
        source = await shop.open_source()
        with pytest.raises(UnavailableError, match="did not answer"):
            await source.get_order("1001")

    async def test_opening_source_with_wrong_setting_raises_setup_error(self, start_shop, platform):
        shop = await start_shop(platform)
        with pytest.raises(SetupError, match="ORDERS_TOKEN") as error_info:
            await shop.open_source(token="wrong:hunter2")
        assert "hunter2" not in str(error_info.value)

        for status in (301, 404):
            shop.response_override = lambda status=status: web.Response(status=status)
            with pytest.raises(SetupError, match="ORDERS_SOURCE"):
                await shop.open_source()

    async def test_throttled_request_is_retried(self, start_shop, platform):
        shop = await start_shop(platform)
        source = await shop.open_source()
        shop.requests_to_throttle = 1
        assert await source.get_order("1001")
        assert shop.requests_to_throttle == 0

    async def test_find_by_phone_reads_every_page(self, start_shop, platform):
        shop = await start_shop(platform)
        extra_count = 25 if platform == "shopify" else 105
        shop.orders += [SampleOrder(str(5000 + index)) for index in range(extra_count)]
        source = await shop.open_source()
        assert len(await source.find_by_phone(PHONE)) == extra_count + 2

    async def test_cancellation_retried_after_lost_response_executes_once(self, start_shop, platform):
        shop = await start_shop(platform)
        source = await shop.open_source()
        order = await source.get_order("1001")
        shop.is_dropping_responses = True
        with pytest.raises(UnknownOutcomeError):
            await source.cancel_order(order, "Ticket 1", "key-1")
        restarted_source = await shop.open_source()
        await restarted_source.cancel_order(order, "Ticket 1", "key-1")

        assert shop.writes == [("cancel", "1001")]
        assert (await source.get_order("1001")).status == "cancelled"

    async def test_cancellation_refused_with_reason_can_be_retried(self, start_shop, platform):
        shop = await start_shop(platform)
        source = await shop.open_source()
        order = await source.get_order("wc-2041")
        shop.refusal_reason = "Too late"
        with pytest.raises(RefusedError, match="Too late"):
            await source.cancel_order(order, "Ticket 1", "key-1")
        shop.refusal_reason = None
        await source.cancel_order(order, "Ticket 1", "key-2")
        assert source.can_execute("cancel")
        assert shop.writes == [("cancel", "WC-2041")]

    async def test_address_change_retried_after_lost_response_sets_address(self, start_shop, platform):
        shop = await start_shop(platform)
        source = await shop.open_source()
        order = await source.get_order("1001")
        shop.is_dropping_responses = True
        with pytest.raises(UnknownOutcomeError):
            await source.change_address(order, "5 Oak Ave", "Ticket 1", "key-1")
        shop.is_dropping_responses = False
        await source.change_address(order, "5 Oak Ave", "Ticket 1", "key-1")
        assert source.can_execute("address")
        assert (await source.get_order("1001")).address == "5 Oak Ave"


@pytest.mark.parametrize("platform", REFUND_PLATFORMS)
class TestRefunds:
    async def test_item_refund_is_read_back_with_its_key(self, start_shop, platform):
        shop = await start_shop(platform)
        source = await shop.open_source()
        order = await source.get_order("1001")
        assert order.payment_status == "paid"
        for _ in range(2):
            await source.refund_order(order, Decimal(12), "Ticket 1", "key-1", lines=[OrderLine.from_item(order, 0, 1)])

        order = await source.get_order("1001")
        assert order.payment_status == "partially_refunded"
        assert [(refund.amount, refund.idempotency_key) for refund in order.refunds] == [(12, "key-1")]
        assert (order.items[0].quantity, order.items[0].refunded_quantity) == (2, None if platform == "api" else 1)

    async def test_refund_with_repeated_key_executes_once(self, start_shop, platform):
        shop = await start_shop(platform)
        source = await shop.open_source()
        order = await source.get_order("1001")
        for idempotency_key in ("key-1", "key-1", "key-11"):
            await source.refund_order(order, Decimal("10.50"), "Ticket 1", idempotency_key)

        assert shop.writes == [("refund", "1001", "10.50")] * 2
        assert (await source.get_order("1001")).refunded == 21

    async def test_refund_retried_after_lost_response_and_restart_executes_once(self, start_shop, platform):
        shop = await start_shop(platform)
        source = await shop.open_source()
        order = await source.get_order("1001")
        shop.is_dropping_responses = True
        if platform == "woocommerce":  # This adapter looks the refund up immediately.
            await source.refund_order(order, order.total, "Ticket 1", "key-1")
        else:
            with pytest.raises(UnknownOutcomeError):
                await source.refund_order(order, order.total, "Ticket 1", "key-1")
        restarted_source = await shop.open_source()
        await restarted_source.refund_order(order, order.total, "Ticket 1", "key-1")
        assert shop.writes == [("refund", "1001", "75.00")]

    async def test_refund_failure_distinguishes_refusal_from_outage(self, start_shop, platform):
        shop = await start_shop(platform)
        source = await shop.open_source()
        order = await source.get_order("1001")
        shop.refusal_reason = "The card has expired"
        with pytest.raises(RefusedError, match="The card has expired"):
            await source.refund_order(order, order.total, "Ticket 1", "key-1")
        shop.response_override = lambda: web.Response(status=500)
        with pytest.raises(UnknownOutcomeError):
            await source.refund_order(order, order.total, "Ticket 1", "key-1")
        assert shop.writes == []
