"""The RetailCRM source."""

import asyncio
from contextlib import nullcontext

import pytest

from graph.errors import SetupError
from storage.orders.source import UnsupportedActionError
from tests.storage.orders.samples import SampleOrder


async def test_custom_statuses_are_mapped(start_shop):
    shop = await start_shop("retailcrm")
    shop.orders += [
        SampleOrder("7141C", status="complete"),
        SampleOrder("7142A", status="no-call"),
        SampleOrder("7143A", status="engraving"),
    ]
    source = await shop.open_source()
    shop.statuses["engraving"] = {"name": "Гравировка", "group": "workshop"}  # Added after start-up.

    assert [(await source.get_order(query)).status for query in ("7141", "7142a", "7143А")] == [
        "Выполнен",
        "cancelled",
        "Гравировка",
    ]
    assert (await source.get_order("7141")).carrier == "Почта России"
    assert not source.can_execute("refund")
    source = await shop.open_source(mapping='statuses.complete = "delivered"')
    assert (await source.get_order("7141")).status == "delivered"
    with pytest.raises(SetupError, match="cancel_status"):
        await shop.open_source(mapping='cancel_status = "no-such"')


async def test_requests_are_limited_to_ten_per_second(start_shop, monkeypatch):
    acquired_limits = []

    class RecordingLimiter(nullcontext):
        def __init__(self, max_rate, time_period):
            super().__init__()
            # A leaky bucket admits one full burst plus its steady rate in any second.
            self.max_requests_per_second = max_rate + max_rate / time_period

        async def __aenter__(self):
            acquired_limits.append(self.max_requests_per_second)

    shop = await start_shop("retailcrm")
    monkeypatch.setattr("storage.orders.sources.retailcrm.client.AsyncLimiter", RecordingLimiter)
    source = await shop.open_source()
    await asyncio.gather(*(source.get_order("1001") for _ in range(8)))
    assert shop.request_count == 11
    assert len(acquired_limits) == shop.request_count
    assert max(acquired_limits) <= 10


@pytest.mark.parametrize(
    ("payments", "paid_amount", "expected"),  # payment_status, is_paid_offline, refunded
    [
        ([], 0, (None, False, None)),
        ([("bank-card", "paid", 75)], 75, ("paid", False, None)),
        ([("bank-card", "paid", 20)], 20, (None, False, None)),
        ([("bank-card", "payment-start", 75)], 0, (None, False, None)),
        ([("bank-transfer", "invoice", 75)], 0, ("unpaid", False, None)),
        ([("bank-transfer", "paid", 75)], 75, ("paid", True, None)),
        ([("cash", "not-paid", 75)], 0, ("unpaid", True, None)),
        ([("bank-card", "returned", 75)], 0, ("refunded", False, 75)),
    ],
)
async def test_payment_records_determine_payment_status(start_shop, payments, paid_amount, expected):
    shop = await start_shop("retailcrm")
    records = {code: {"type": code, "status": status, "amount": amount} for code, status, amount in payments}
    shop.order_overrides = {"payments": records or [], "prepaySum": paid_amount}
    order = await (await shop.open_source()).get_order("1001")
    assert (order.payment_status, order.is_paid_offline, order.refunded) == expected


async def test_address_change_clears_every_old_part(start_shop):
    shop = await start_shop("retailcrm")
    address = {"countryIso": "RU", "city": "Тула", "cityId": 7, "street": "Мира", "flat": "4", "text": "ул. Мира, 1-4"}
    shop.order_overrides = {"delivery": {"address": address}}
    source = await shop.open_source()
    await source.change_address(await source.get_order("1001"), "Казань, ул. Баумана, д. 5", "Ticket 1", "key-1")
    new_address = shop.edits[0]["delivery"]["address"]
    assert new_address.keys() >= address.keys()
    assert {name: value for name, value in new_address.items() if value} == {
        "countryIso": "RU",
        "city": "Казань",
        "text": "ул. Баумана, д. 5",
    }


async def test_address_change_with_carrier_integration_is_unsupported(start_shop):
    shop = await start_shop("retailcrm")
    shop.order_overrides = {"delivery": {"integrationCode": "sdek", "address": {"text": "1 Elm St"}}}
    source = await shop.open_source()
    with pytest.raises(UnsupportedActionError, match="carrier"):
        await source.change_address(await source.get_order("1001"), "5 Oak Ave", "Ticket 1", "key-1")
