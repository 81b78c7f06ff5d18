"""Payments, refunds, event dates and item details in exports."""

from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pytest

from graph.errors import UnavailableError

EXPORTS_DIRECTORY = Path(__file__).with_name("exports")


@pytest.fixture
def read_order(open_csv):
    """Return a function that reads order 7 from CSV lines, which must load without problems."""

    async def read_order(*lines, mapping=None):
        source = await open_csv("\n".join([*lines, ""]), mapping)
        assert await source.refresh_orders() == []
        return await source.get_order("7")

    return read_order


def summarize_payment(order):
    return order.payment_status, order.total, order.refunded


@pytest.mark.parametrize(
    ("header", "cells", "expected_status", "expected_refunded"),
    [
        ("Status", "processing", None, None),
        ("Status", "Pending payment", "unpaid", None),
        ("Status", "Оплачен", "paid", None),
        ("Status", "Refunded", "refunded", None),
        ("Status", "Partially refunded", "partially_refunded", None),
        ("Financial Status", "partially_refunded", "partially_refunded", None),
        ("Financial Status;Refunded Amount", "partially_refunded;0", "partially_refunded", None),
        ("Financial Status;Refunded Amount", "paid;0", "paid", 0),
        ("Financial Status;Refunded Amount", "paid;40", "partially_refunded", 40),
        ("Financial Status", "pending", "unpaid", None),
        ("Financial Status", "partially_paid", None, None),
        ("Refund Amount", "-100", "refunded", 100),
        ("Refunded", "40", "partially_refunded", 40),
        ("Refunded", "yes", "partially_refunded", None),
        ("Возвращено", "40", "partially_refunded", 40),
        ("Erstattungsbetrag", "40", "partially_refunded", 40),
        ("Дата возврата", "05.12.2026", "partially_refunded", None),
        ("Дата оплаты", "05.12.2026", "paid", None),
        ("Status;paid_date", "pending;", "unpaid", None),
        ("Status;paid_date", "processing;", None, None),
        ("Оплачен", "Да", "paid", None),
        ("Оплачен", "Нет", "unpaid", None),
        ("Оплата", "Не оплачен", "unpaid", None),
        ("Оплачено", "100", "paid", None),
        ("Оплачено", "30", None, None),
        ("Оплачено", "0", "unpaid", None),
    ],
)
async def test_payment_columns_give_status_and_sum(read_order, header, cells, expected_status, expected_refunded):
    order = await read_order(f"Order;Total;{header}", f"7;100;{cells}")
    assert summarize_payment(order) == (expected_status, 100, expected_refunded)


@pytest.mark.parametrize(
    ("header", "method", "expected"),
    [
        ("payment_method", "cod", True),
        ("Payment Method", "Cash on Delivery (COD)", True),
        ("Payment Method", "Direct bank transfer", True),
        ("Способ оплаты", "Наложенный платёж", True),
        ("Оплата", "Наличными", True),
        ("Payment Method", "Cash App Pay", False),
        ("Payment Method", "Stripe Checkout", False),
        ("Способ оплаты", "Картой онлайн", False),
    ],
)
async def test_payment_method_gives_is_paid_offline(read_order, header, method, expected):
    assert (await read_order(f"Order;{header}", f"7;{method}")).is_paid_offline is expected


@pytest.mark.parametrize(
    ("header", "cells", "expected_status"),
    [
        ("Date Shipped", "2026-12-05", "shipped"),
        ("Date Shipped", "2126-12-05", None),
        ("Date Shipped;Date Paid", ";2026-12-05", "processing"),
        ("Status;Date Shipped", "Paid;2026-12-05", "shipped"),
        ("Статус;Дата отгрузки", "Ожидает отгрузки;05.12.2026", "processing"),
        ("Дата отправки;Дата вручения", "05.12.2026;07.12.2026", "delivered"),
        ("Versanddatum", "05.12.2026", "shipped"),
        ("Отправлен;Доставлен", "Да;Нет", "shipped"),
        ("Shipped;Cancelled", ";2026-12-05", "cancelled"),
    ],
)
async def test_event_columns_give_status(read_order, header, cells, expected_status):
    assert (await read_order(f"Order;Total;{header}", f"7;100;{cells}")).status == expected_status


@pytest.mark.parametrize(
    ("label", "mapping", "expected"),
    [
        ("wc-completed", None, ("shipped", True)),
        ("Выполнен", None, ("shipped", True)),
        ("completed", 'statuses.completed = "delivered"', ("delivered", False)),
        ("shipped", None, ("shipped", False)),
    ],
)
async def test_completed_means_sent_unless_mapped(read_order, label, mapping, expected):
    order = await read_order("Order,Status", f"7,{label}", mapping=mapping)
    assert (order.status, order.is_completed) == expected


@pytest.mark.parametrize(
    "lines",
    [
        ["Order,Date,Status,Total", "7,2026-12-09,refunded,-40", "7,2026-12-01,shipped,100"],
        ["Order,Date,Type,Status,Amount", "7,2026-12-01,Sale,shipped,100", "7,2026-12-09,Refund,,40"],
        [
            "Заказ;Дата;Статус;Товар;Количество;Сумма",
            "7;01.12.2026;Отправлен;Чайник;1;60",
            "7;01.12.2026;Отправлен;Кружка;2;40",
            "7;09.12.2026;Возврат;Кружка;-2;-40",
        ],
        [
            "Order,Date,Status,Item,Quantity,Order total",
            "7,2026-12-01,shipped,Teapot,1,100",
            "7,2026-12-01,shipped,Mug,2,100",
            "7,2026-12-09,shipped,Teapot,-1,-40",
            "7,2026-12-09,shipped,Mug,-1,-40",
        ],
        ["Order,Date,Status,Total,refund_items", "7,2026-12-01,shipped,100,amount:40|reason:a; b|date:2026-12-09"],
        ["Order,Date,Status,Total,Refund amount,Refund date", "7,2026-12-01,shipped,100,40,2026-12-09"],
    ],
    ids=["negative total", "row type", "line totals", "repeated refund total", "list in a cell", "columns"],
)
async def test_refund_in_each_layout_is_separated_from_sale(read_order, lines):
    order = await read_order(*lines)
    assert summarize_payment(order) == ("partially_refunded", 100, 40)
    assert (order.status, order.created_at) == ("shipped", datetime(2026, 12, 1, tzinfo=UTC))
    assert [(refund.amount, refund.created_at.date()) for refund in order.refunds] == [(40, date(2026, 12, 9))]


async def test_refund_row_without_amount_gives_refunded_quantity_and_unknown_sum(read_order):
    order = await read_order("Order,Item,Quantity,Order total", "7,Teapot,1,100", "7,Mug,2,100", "7,Mug,-1,100")
    assert [(item.name, item.refunded_quantity) for item in order.items] == [("Teapot", None), ("Mug", 1)]
    assert summarize_payment(order) == ("partially_refunded", 100, None)


async def test_discount_line_is_not_refund(read_order):
    order = await read_order("Order,Item,Line total", "7,Teapot,60", "7,Discount,-10")
    assert summarize_payment(order) == (None, 50, None)


async def test_refund_row_of_another_customer_excludes_order(open_csv):
    source = await open_csv("Order,Email,Total\n7,a@example.com,100\n7,b@example.com,-40\n")
    with pytest.raises(UnavailableError, match="differ in “Email”"):
        await source.get_order("7")


async def test_item_columns_give_id_options_and_refunded_quantity(read_order):
    order = await read_order("Order;Line item ID;Item;Variations;Size;Qty;Qty refunded", "7;81;Apron;Color:Blue;M;2;1")
    [item] = order.items
    assert (item.id, item.options, item.refunded_quantity) == ("81", {"Color": "Blue", "Size": "M"}, 1)


async def test_key_value_items_give_id_options_and_price_with_tax(read_order):
    apron = "id:81|name:Apron|quantity:2|total:20.00|total_tax:4.00|refunded_qty:-1|meta:pa_size=M,Color=Blue"
    order = await read_order("order_id,line_items", f'7,"{apron};id:82|name:Mug|quantity:1|total:5"')
    assert [(item.id, item.options, item.price, item.refunded_quantity) for item in order.items] == [
        ("81", {"size": "M", "Color": "Blue"}, 12, 1),
        ("82", {}, 5, None),
    ]


@pytest.mark.parametrize(
    ("number", "expected"),
    [
        ("2035", ("refunded", Decimal("57.39"), Decimal("57.39"))),
        ("2036", ("partially_refunded", Decimal("57.39"), 24)),
        ("2019", ("refunded", Decimal("15.90"), Decimal("15.90"))),
        ("2044", (None, Decimal("57.39"), None)),
    ],
)
async def test_woocommerce_analytics_export_gives_refunds(open_source, number, expected):
    source = await open_source(EXPORTS_DIRECTORY / "woocommerce_analytics.csv")
    order = await source.get_order(number)
    assert await source.refresh_orders() == []
    assert summarize_payment(order) == expected
    assert order.currency == "GBP"


async def test_woocommerce_analytics_export_gives_each_item_once(open_source):
    source = await open_source(EXPORTS_DIRECTORY / "woocommerce_analytics.csv")
    assert [item.title for item in (await source.get_order("2016")).items] == ["Stoneware Mug"]
    expected_titles = ["Linen Apron - S, Blue, Yes", "Linen Apron - L, Sand, Yes"]
    assert [item.title for item in (await source.get_order("2028")).items] == expected_titles


async def test_revised_total_in_roubles_gives_total_and_refunded(read_order):
    order = await read_order("Заказ №;Ч. выручка (форматированная)", "7;5 739,00 ₽ 3 339,00 ₽")
    assert summarize_payment(order) == ("partially_refunded", 5739, 2400)


async def test_woocommerce_export_with_refunded_total_gives_refunded_items(open_source):
    order = await (await open_source(EXPORTS_DIRECTORY / "woocommerce_refunded_total.csv")).get_order("41000")
    assert summarize_payment(order) == ("partially_refunded", 110, 40)
    assert [item.refunded_quantity for item in order.items] == [0, 1]


async def test_name_column_after_sku_names_item(open_source):
    order = await (await open_source(EXPORTS_DIRECTORY / "woocommerce_advanced_export.csv")).get_order("41000")
    assert order.customer.name == "Nora Example"
    assert [(item.name, item.quantity, item.price) for item in order.items] == [("Teapot", 1, 60), ("Mug", 2, 20)]


@pytest.mark.parametrize(
    ("file_name", "number", "expected_total"),
    [("etsy_sold_orders.csv", "3100000001", 27), ("ozon_postings.csv", "10000001-0001", 700)],
)
async def test_marketplace_export_gives_status_date_and_total(open_source, file_name, number, expected_total):
    order = await (await open_source(EXPORTS_DIRECTORY / file_name)).get_order(number)
    assert (order.status, order.created_at.date(), order.total) == ("shipped", date(2026, 12, 20), expected_total)


async def test_order_with_several_shipments_has_sum_of_their_totals(read_order):
    order = await read_order(
        "Номер заказа;Номер отправления;Сумма отправления;Товар;Цена;Количество",
        "7;7-1;800;Кружка;350;2",
        "7;7-1;800;Ложка;100;1",
        "7;7-2;50;Вилка;50;1",
    )
    assert order.total == 850


@pytest.mark.parametrize(("refunded_cells", "expected"), [((15, 15), 15), ((20, 20), 40), ((0, 15), 15)])
async def test_refunded_column_counts_order_sum_once_and_adds_line_sums(read_order, refunded_cells, expected):
    rows = (f"7,{name},20,{cell},45" for name, cell in zip(("Mug", "Cup"), refunded_cells, strict=True))
    assert (await read_order("Order,Item,Price,Refunded,Order total", *rows)).refunded == expected


async def test_translated_headers_with_qualifiers_are_recognized(read_order):
    order = await read_order(
        "Bestellnummer;Status;Vorname (Rechnung);Telefon (Rechnung);Artikelnummer;Name;Menge",
        "7;Versendet;Nora;+12025550143;T1;Tasse;2",
    )
    assert (order.status, order.customer.name, order.customer.phone) == ("shipped", "Nora", "+12025550143")
    assert [(item.name, item.quantity) for item in order.items] == [("Tasse", 2)]


async def test_order_number_with_thousands_separator_keeps_its_zeros(open_csv):
    source = await open_csv('Order,Total\n"41,000",5\n')
    assert (await source.get_order("41000")).number == "41000"
