"""Parsing of the amounts, dates, statuses, items and phones in a cell."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graph.errors import SetupError
from graph.text.amounts import parse_amount_candidates
from storage.orders.tabular.dates import parse_date_candidates
from storage.orders.tabular.items import parse_items


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("2× Soap, 1× Towel", [("Soap", 2), ("Towel", 1)]),
        ("Mug, large x2; Teapot", [("Mug, large", 2), ("Teapot", 1)]),
        ("Мыло — 3 шт.\nЩётка (2 шт)", [("Мыло", 3), ("Щётка", 2)]),
        ("Rug 60 x 90", [("Rug 60 x 90", 1)]),
        ("3", []),
    ],
)
async def test_item_list_in_one_cell_is_split_into_items(open_csv, cell, expected):
    source = await open_csv(f'Order,Items\n1,"{cell}"\n')
    order = await source.get_order("1")
    assert [(item.name, item.quantity) for item in order.items] == expected


@pytest.mark.parametrize(
    ("cell", "currency"),
    [
        *(
            (cell, None)
            for cell in ("1234.5", "1234,50", "1 234,50", "1\xa0234.50", "1,234.50", "1.234,50", "1'234.50")
        ),
        *((cell, "RUB") for cell in ("1 234,50 ₽", "1234,50р.", "р.1 234,50", "руб. 1234.50", "1234.50 RUR")),
        ("1.2345E+03", None),
        ("$1,234.50", "USD"),
        ("1.234,50 €", "EUR"),
        ("GBP 1234.50", "GBP"),
    ],
)
async def test_amount_in_common_format_gives_total_and_currency(open_csv, cell, currency):
    source = await open_csv(f"Order;Total\n1;{cell}\n")
    order = await source.get_order("1")
    assert order.total == Decimal("1234.50")
    assert order.currency == currency


@pytest.mark.parametrize(
    "cell",
    [
        *("2026-12-03", "2026/12/3", "20261203", "03.12.2026", "3.12.26", "03.12.2026 9:05", "03.12.2026 г.", "46359"),
        *("3 декабря 2026 г.", "3 дек. 2026, 14:20", "Dec 3, 2026", "December 3rd 2026 at 2:20 PM", "03-Dec-26"),
        *("3. Dez 26", "03.12.2026 10:00-14:00"),
        *("Thu, 03 Dec 2026 14:20:11 GMT", "2026-12-03T14:20:11.123Z", "2026-12-03 14:20 MSK", "1796307611"),
    ],
)
async def test_date_in_common_format_is_parsed(open_csv, cell):
    source = await open_csv(f"Order;Date\n1;{cell}\n")
    order = await source.get_order("1")
    assert order.created_at.date() == date(2026, 12, 3)


@pytest.mark.parametrize(("cell", "total"), [("12,-", 12), (" $-   ", 0), ("$.50", Decimal("0.5"))])
async def test_amount_with_omitted_digits_is_parsed(open_csv, cell, total):
    source = await open_csv(f"Order;Total\n1;{cell}\n")
    assert (await source.get_order("1")).total == total


async def test_unknown_currency_does_not_default_to_mapping_currency(open_csv):
    source = await open_csv("Order;Total;Валюта\n1;5;юань\n", 'currency = "RUB"')
    assert (await source.get_order("1")).currency is None


async def test_time_range_is_not_parsed_as_utc_offset(open_csv):
    source = await open_csv("Order;Delivered on\n1;2026-12-05 10:00-14:00\n")
    assert (await source.get_order("1")).delivered_at == datetime(2026, 12, 5, 10, tzinfo=UTC)


@pytest.mark.parametrize(
    ("cells", "status"),
    [
        ("Оплачен;Доставлен;", "delivered"),
        ("Доставлен;Отправлен;", "delivered"),
        ("Отменён;Отправлен;Возвращён", "cancelled"),
        ("Выполнен;Доставлен;Возвращён", "refunded"),
        ("Отправлен;Picked up;", "shipped"),  # `Picked up` may mean by the buyer or by the carrier.
        (";Возвращён;Оплачен", "Возвращён"),
        (";Возвращён;Возвращён", "refunded"),
        ("отправлен?;;Оплачен", "отправлен?"),
    ],
)
async def test_status_with_fulfilment_and_payment_columns_is_combined(open_csv, cells, status):
    source = await open_csv(f"Заказ;Статус;Статус доставки;Статус оплаты\n1;{cells}\n")
    assert (await source.get_order("1")).status == status


async def test_placeholder_date_and_tracking_number_are_ignored(open_csv):
    source = await open_csv("Order;Status;Cancelled at;ETA;Tracking\n1;sent;1970-01-01 00:00:00;01.01.1900;not yet\n")
    order = await source.get_order("1")
    assert order.status == "shipped"
    assert order.eta is None
    assert order.tracking_number is None


async def test_time_without_zone_uses_shop_time_zone(open_csv):
    source = await open_csv("Order;Date\n1;12/13/2026 12:30 AM\n", time_zone="Europe/Moscow")
    assert (await source.get_order("1")).created_at == datetime(2026, 12, 12, 21, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("column", "cell", "setting", "unambiguous_cell", "expected"),
    [
        ("Date", "03/04/2026", 'date_order = "dmy"', "13/04/2026", datetime(2026, 4, 3, tzinfo=UTC)),
        ("Date", "03/04/2026", 'date_order = "MDY"', "4/13/2026", datetime(2026, 3, 4, tzinfo=UTC)),
        ("Date", "26-04-03", 'date_order = "YMD"', "99-04-03", datetime(2026, 4, 3, tzinfo=UTC)),
        ("Total", "1,234", 'decimal_mark = "."', "9.50", 1234),
        ("Total", "1.234", 'decimal_mark = ","', "9,50", 1234),
        ("Total", "1,234", 'decimal_mark = ","', "1.000.000", Decimal("1.234")),
    ],
)
async def test_ambiguous_cell_is_resolved_by_other_cell_or_setting(
    open_csv, column, cell, setting, unambiguous_cell, expected
):
    text = f"Shop\n\nOrder;{column}\n1;{cell}\n"
    with pytest.raises(SetupError, match=f"row 4, column “{column}”: “{cell}”.*{setting.split()[0]}"):
        await open_csv(text)
    for source in (await open_csv(text, setting), await open_csv(f"{text}2;{unambiguous_cell}\n")):
        order = await source.get_order("1")
        assert (order.created_at or order.total) == expected


async def test_contradictory_date_orders_raise_setup_error(open_csv):
    with pytest.raises(SetupError, match="date_order"):
        await open_csv("Order;Date\n1;03/04/2026\n2;13/04/2026\n3;04/13/2026\n")


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        *(("Total", cell) for cell in ("about 5", "5k", "1,2,3", "12 34", "#VALUE!", "inf")),
        *(("Date", cell) for cell in ("soon", "31.02.2026", "3 December")),
        *(("Tracking", cell) for cell in ("1.00235E+13", "1,23457E+11", "####")),
        ("Phone", "7.916E+10"),
    ],
)
async def test_invalid_cell_is_left_empty_and_reported(open_csv, column, cell):
    source = await open_csv(f"Order;Status;{column}\n1;new;{cell}\n")
    order = await source.get_order("1")
    assert order.total is None
    assert order.created_at is None
    assert order.tracking_number is None
    assert order.customer.phone is None
    [problem] = await source.refresh_orders()
    assert f"row 2, column “{column}”: “{cell}”" in problem


@pytest.mark.parametrize(
    ("header", "row", "shop_country", "phone"),
    [
        ("Order;Phone;Country", "020 7946 0123;United Kingdom", "US", "+442079460123"),
        ("Order;Phone;Country", "(617) 555-0142;", "US", "+16175550142"),
        ("Order;Phone;Country", "(617) 555-0142;Atlantis", "US", None),
        ("Заказ;Телефон", "8 916 000 11 22", None, "+79160001122"),
        ("Заказ;Телефон", "8 029 123 45 67", "BY", "+375291234567"),
        ("Order;Phone", "(617) 555-0142", None, None),
        ("Order;Phone", "84951234567", None, None),
        ("Order;Phone", "442079460123", None, "+442079460123"),
        ("Заказ;Телефон;Страна", "8 916 000 11 22;Германия", None, "+79160001122"),
        ("Order;Phone;Country", "79160001122;DE", None, "+79160001122"),
        ("Order;Phone;Country", "089 160001122;Deutschland", "RU", "+4989160001122"),
        ("Заказ;Телефон", "0049 151 23456781", None, "+4915123456781"),
        ("Order;Country code;Phone", "+86;13125550123", None, "+8613125550123"),
        ("Заказ;Телефон", "000-11-22", None, None),
    ],
)
async def test_national_phone_uses_order_country_then_shop_country_then_russia(
    open_csv, header, row, shop_country, phone
):
    source = await open_csv(f"{header}\n1;{row}\n", shop_country=shop_country)
    order = await source.get_order("1")
    assert order.customer.phone == phone
    assert await source.find_by_phone(phone or "+10000000000") == ([order] if phone else [])


async def test_paid_status_without_fulfilment_column_gives_no_status(open_csv):
    source = await open_csv("Order,Payment status,Telegram ID\n1,Paid,5000000001\n2,Refunded,\n")
    assert [order.status for order in await source.find_by_telegram_id(5000000001)] == [None]
    assert (await source.get_order("2")).status == "refunded"
    assert "No column holds the status" in (await source.build_report()).notes[0]


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from([*"0019.,/-+:e x≡$'(²٣", "2026", "999", "дек", "name:", "|"]), max_size=12).map("".join)
)
def test_cell_parsers_accept_arbitrary_text_without_error(cell):
    assert all(value.is_finite() for value in parse_amount_candidates(cell).values())
    assert all(timestamp.tzinfo for timestamp in parse_date_candidates(cell, UTC).values())
    assert all(item.quantity >= 0 for item in parse_items(cell, None))
