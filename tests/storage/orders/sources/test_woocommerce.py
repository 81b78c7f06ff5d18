"""The WooCommerce source, against recorded replies."""

from decimal import Decimal

import pytest
from aiohttp import web

from graph.domain.action import ActionRecord
from graph.domain.approval import is_safe_to_repeat
from graph.domain.order_lines import OrderLine, list_remaining_lines
from graph.domain.refunds import calculate_refund_amount
from storage.orders.source import RefusedError, UnknownOutcomeError, UnsupportedActionError
from tests.storage.orders.fakes.woocommerce import load_reply
from tests.storage.orders.samples import SampleOrder


@pytest.fixture
async def shop(start_shop):
    return await start_shop("woocommerce")


async def read_recorded_order(shop, name, refunds=None, **overrides):
    """Return a source for `shop` and its reading of the recorded order `name`."""
    number = shop.add_recorded_order(name, refunds, **overrides)
    source = await shop.open_source()
    return source, await source.get_order(number)


@pytest.mark.parametrize(
    ("name", "overrides", "expected"),  # status, payment_status, awaits_payment, is_paid_offline, is_open
    [
        ("order-pending-unpaid", {}, ("pending", "unpaid", True, False, True)),
        ("order-failed", {}, ("pending", "unpaid", True, False, True)),
        ("order-on-hold-bacs", {}, ("pending", "unpaid", True, False, True)),
        (
            "order-on-hold-bacs",
            {"status": "processing", "date_paid_gmt": "2027-01-08T00:00:00"},
            ("processing", "paid", False, True, True),
        ),
        ("order-cod-processing", {}, ("processing", "unpaid", False, True, True)),
        ("order-cod-processing", {"status": "on-hold"}, ("pending", "unpaid", False, True, True)),
        ("order-cod-processing", {"status": "shipped"}, ("shipped", None, False, True, True)),
        ("order-processing-account", {}, ("processing", "paid", False, False, True)),
        ("order-processing-account", {"payment_method": "removed"}, ("processing", "paid", False, True, True)),
        (
            "order-processing-account",
            {"status": "on-hold", "date_paid_gmt": None},
            ("processing", "unpaid", False, False, True),
        ),
        ("order-variations", {}, ("shipped", "paid", False, False, False)),
    ],
)
async def test_recorded_order_has_expected_status_and_payment(shop, name, overrides, expected):
    _, order = await read_recorded_order(shop, name, **overrides)
    assert (order.status, order.payment_status, order.awaits_payment, order.is_paid_offline, order.is_open) == expected


async def test_mapping_overrides_completed_status(shop):
    number = shop.add_recorded_order("order-variations")
    source = await shop.open_source(mapping='statuses.completed = "delivered"')
    assert (await source.get_order(number)).status == "delivered"


async def test_order_with_line_refund_reports_refunded_item_and_gross_prices(shop):
    _, order = await read_recorded_order(shop, "order-completed-partial-refund", "refunds-line-item")
    assert order.payment_status == "partially_refunded"
    assert [(refund.amount, refund.idempotency_key) for refund in order.refunds] == [(12, None)]
    assert [(item.id, item.refunded_quantity, str(item.price)) for item in order.items] == [
        ("46", 1, "12.00"),
        ("47", 0, "34.50"),
        ("48", 0, "6.99"),
    ]


async def test_order_with_bare_refunds_reports_keys_and_unknown_quantities(shop):
    _, order = await read_recorded_order(shop, "order-processing-account", "refunds-by-deskhand")
    assert [refund.idempotency_key[:4] for refund in order.refunds] == ["98fa", "a3be"]
    assert {item.refunded_quantity for item in order.items} == {None}


async def test_variations_have_options_without_private_metadata(shop):
    _, order = await read_recorded_order(shop, "order-variations")
    assert order.items[0].options == {"Size": "S", "Colour": "Blue", "Pocket": "Yes"}
    assert order.items[1].title == "Linen Apron (L, Sand, Yes)"


async def test_line_total_that_does_not_divide_is_offered_in_full(shop):
    items = load_reply("order-variations")["body"]["line_items"]
    _, order = await read_recorded_order(shop, "order-variations", line_items=[items[0] | {"quantity": 3}, items[1]])
    assert calculate_refund_amount(order, [OrderLine.from_item(order, 0)]) == 25


async def test_recorded_customer_note_gives_tracking_number_and_carrier(shop):
    shop.notes[2028] = load_reply("order-notes")["body"]
    _, order = await read_recorded_order(shop, "order-variations")
    assert (order.tracking_number, order.carrier) == ("RM123456785GB", "Royal Mail")


@pytest.mark.parametrize(
    ("note", "is_customer_note", "expected_number"),
    [
        ("Tracking no. <b>15501234567890</b>", True, "15501234567890"),
        ("The tracking number for order 20280001 is 9400 1000 0000 0000 0000 00.", True, "9400100000000000000000"),
        ("Отправлен СДЭК, трек-номер: 1234567890", True, "1234567890"),
        ('<a href="https://carrier.example/?id=RM123456785GB">Follow it</a>', True, "RM123456785GB"),
        ("Tracking for order 20280001 will follow, or call 07400123456.", True, None),
        ("No tracking yet, call 07400123456", True, None),
        ("Supplier's tracking number RM123456785GB", False, None),
    ],
)
async def test_note_gives_only_tracking_number_sent_to_customer(shop, note, is_customer_note, expected_number):
    shop.notes[2028] = [{"note": note, "customer_note": is_customer_note}]
    _, order = await read_recorded_order(shop, "order-variations")
    assert order.tracking_number == expected_number


@pytest.mark.parametrize("other_order_count", [0, 101])
async def test_find_by_phone_finds_every_format(shop, other_order_count):
    phones = ["+447400222333", "+44 7400 222 333", "+44 (0)7400-222-333", "+44.74.00.22.23.33", "+44 7400 22 23 33"]
    shop.orders += [SampleOrder(str(31 + index), phone) for index, phone in enumerate(phones)]
    shop.orders += [SampleOrder(str(5000 + index), "+447400999933") for index in range(other_order_count)]
    source = await shop.open_source()
    assert len(await source.find_by_phone("+447400222333")) == len(phones)


async def test_shop_with_plain_permalinks_is_read_and_refunded(shop):
    shop.has_plain_permalinks = True
    source, order = await read_recorded_order(shop, "order-variations")
    await source.refund_order(order, Decimal("5.00"), "Ticket 1", "key-1")
    assert shop.writes == [("refund", "2028", "5.00")]


@pytest.mark.parametrize("is_read_only", [False, True])
async def test_report_names_read_only_key_without_writing(shop, is_read_only):
    shop.is_read_only = is_read_only
    report = await (await shop.open_source()).build_report()
    assert ["read-only" in note for note in report.notes] == [True] * is_read_only
    assert shop.writes == []


async def test_item_refund_sends_recorded_line_with_tax_and_restocks(shop):
    source, order = await read_recorded_order(shop, "order-completed-partial-refund")
    await source.refund_order(order, Decimal("12.00"), "Ticket 1", "key-1", lines=[OrderLine.from_item(order, 0)])
    [recorded_line] = load_reply("refund-created-line-item-restock")["request"]["body"]["line_items"]
    assert shop.refund_requests[0]["line_items"] == [recorded_line | {"id": 46}]
    assert shop.restocked_quantities == {46: 1}


@pytest.mark.parametrize(
    ("amount", "expected_lines"),
    [
        ("45.39", [(47, 28.75, 5.75), (48, 5.83, 1.16), (50, 3.25, 0.65)]),
        ("42.69", [(47, 28.75, 5.75), (48, 5.83, 1.16), (50, 1.0, 0.2)]),
        ("20.00", [(47, 13.86, 2.77), (48, 2.81, 0.56)]),
    ],
)
async def test_whole_refund_distributes_amount_over_items_then_shipping(shop, amount, expected_lines):
    source, order = await read_recorded_order(shop, "order-completed-partial-refund", "refunds-line-item")
    lines = list_remaining_lines(order)
    await source.refund_order(order, Decimal(amount), "Ticket 1", "key-1", lines=lines, unsellable_lines=lines[:1])
    [request] = shop.refund_requests
    assert [
        (line["id"], line["refund_total"], line["refund_tax"][0]["refund_total"]) for line in request["line_items"]
    ] == expected_lines
    assert request["amount"] == amount
    assert not shop.restocked_quantities


@pytest.mark.parametrize(
    ("name", "overrides", "amount", "error_class"),
    [
        ("order-failed", {}, 1, RefusedError),
        ("order-variations", {}, 54, RefusedError),
        ("order-cod-processing", {"status": "completed"}, 1, UnsupportedActionError),
    ],
)
async def test_impossible_refund_is_not_sent(shop, name, overrides, amount, error_class):
    source, order = await read_recorded_order(shop, name, **overrides)
    with pytest.raises(error_class):
        await source.refund_order(order, Decimal(amount), "Ticket 1", "key-1")
    assert shop.refund_requests == []


async def test_refund_through_unlisted_offline_gateway_is_unsupported(shop):
    shop.can_list_gateways = False
    source, order = await read_recorded_order(shop, "order-variations", payment_method="invoice")
    for _ in range(2):
        with pytest.raises(UnsupportedActionError, match="automatic refunds"):
            await source.refund_order(order, order.total, "Ticket 1", "key-1")


@pytest.mark.parametrize("failure", ["empty-response", "false", "refuse", "timeout"])
async def test_refund_after_any_gateway_error_is_never_sent_again(shop, failure):
    source, order = await read_recorded_order(shop, "order-variations")
    shop.gateway_error = f"error-refund-gateway-{failure}"
    with pytest.raises(UnknownOutcomeError) as error_info:
        await source.refund_order(order, order.total, "Ticket 1", "key-1")
    assert load_reply(shop.gateway_error)["body"]["message"] in str(error_info.value)

    shop.gateway_error = None
    restarted_source = await shop.open_source()
    with pytest.raises(UnknownOutcomeError):
        await restarted_source.refund_order(order, order.total, "Ticket 1", "key-1")
    with pytest.raises(UnsupportedActionError, match="earlier refund"):
        await restarted_source.refund_order(order, order.total, "Ticket 2", "key-2")
    assert len(shop.writes) == 1


async def test_refund_that_failed_before_it_was_sent_can_be_retried(shop):
    source, order = await read_recorded_order(shop, "order-variations")
    update_order = shop.update_order

    def update_order_and_lose_response(record, changes):
        shop.update_order = update_order
        update_order(record, changes)
        return web.Response(status=504)

    shop.update_order = update_order_and_lose_response
    with pytest.raises(UnknownOutcomeError):
        await source.refund_order(order, order.total, "Ticket 1", "key-1")
    await source.refund_order(order, order.total, "Ticket 1", "key-1")
    assert len(shop.writes) == 1


async def test_address_change_replaces_every_part_and_keeps_recipient(shop):
    shipping = load_reply("order-processing-account")["body"]["shipping"] | {"phone": "07400123456"}
    old_parts = {"company": "Mill Ltd", "address_2": "Flat 2", "state": "West Yorkshire"}
    source, order = await read_recorded_order(shop, "order-processing-account", shipping=shipping | old_parts)
    await source.change_address(order, "5 High Street, York yo1 7hh", "Ticket 1", "key-1")
    assert shop.records[2013]["shipping"] == shipping | {
        "address_1": "5 High Street",
        "city": "York",
        "postcode": "YO1 7HH",
    }


async def test_incomplete_address_is_not_written(shop):
    source, order = await read_recorded_order(shop, "order-processing-account")
    with pytest.raises(UnsupportedActionError):
        await source.change_address(order, "5 High Street", "Ticket 1", "key-1")
    assert shop.writes == []


async def test_lookup_skips_trashed_orders_and_finds_formatted_phones(shop):
    shop.orders += [
        SampleOrder("31", status="trash"),
        SampleOrder("32", "+7 (916) 000-11-22"),
        SampleOrder("33", "+7 916 000 11 22"),
    ]
    source = await shop.open_source()
    assert await source.get_order("31") is None
    assert {order.number for order in await source.find_by_phone("+79160001122")} == {"32", "33"}


async def test_unpaid_refund_record_raises_unknown_outcome(shop):
    source = await shop.open_source()
    order = await source.get_order("1001")
    shop.is_dropping_responses, shop.is_gateway_paid = True, False
    for _ in range(2):
        with pytest.raises(UnknownOutcomeError, match="gateway"):
            await source.refund_order(order, order.total, "Ticket 1", "key-1")
    assert len(shop.writes) == 1


async def test_unpaid_refund_record_is_left_to_adapter_on_retry_and_blocks_other_refunds(shop):
    source = await shop.open_source()
    approved_order = await source.get_order("1001")
    shop.is_dropping_responses, shop.is_gateway_paid = True, False
    with pytest.raises(UnknownOutcomeError):
        await source.refund_order(approved_order, Decimal(1), "Ticket 1", "key-1")
    order = await source.get_order("1001")
    # Otherwise the recorded amount would complete the action, although the gateway has not paid it.
    assert is_safe_to_repeat(ActionRecord("refund", "paying", "key-1", amount=Decimal(1)), approved_order, order)
    with pytest.raises(UnsupportedActionError, match="never confirmed"):
        await source.refund_order(order, Decimal(2), "Ticket 2", "key-2")
    assert len(shop.writes) == 1


async def test_refund_with_deleted_record_is_not_resent(shop):
    source = await shop.open_source()
    order = await source.get_order("1001")
    shop.is_dropping_responses, shop.is_gateway_paid = True, False
    with pytest.raises(UnknownOutcomeError):
        await source.refund_order(order, order.total, "Ticket 1", "key-1")
    shop.refunds.clear()  # WooCommerce's own call to the gateway timed out.
    restarted_source = await shop.open_source()
    with pytest.raises(UnknownOutcomeError, match="gateway"):
        await restarted_source.refund_order(order, order.total, "Ticket 1", "key-1")
    assert len(shop.writes) == 1


async def test_refund_after_refusal_can_be_retried(shop):
    source = await shop.open_source()
    order = await source.get_order("1001")
    shop.refusal_reason = "The API key provided does not have write permissions."
    with pytest.raises(RefusedError):
        await source.refund_order(order, order.total, "Ticket 1", "key-1")
    shop.refusal_reason = None
    await source.refund_order(order, order.total, "Ticket 1", "key-1")
    assert len(shop.writes) == 1
