"""Files as shop platforms export them and as spreadsheet programs save them."""

from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pytest

from graph.errors import SetupError
from tests.storage.orders.spreadsheets import write_ods, write_xlsx

REFERENCE_CSV = """Номер заказа;Дата;Клиент;Телефон;Статус;Сумма;Трек
5120;2026-11-05;Фёдор Образцовый;+79160007788;Отправлен;1490.50;80012345678
5121;2026-11-23;Зоя Образцова;+79160009900;Новый;70;
"""


CSV_VARIANTS = {
    "tabs": REFERENCE_CSV.replace(";", "\t"),
    "commas": REFERENCE_CSV.replace(";", ","),
    "pipes": REFERENCE_CSV.replace(";", "|"),
    "separator hint": "sep=;\n" + REFERENCE_CSV,
    "cp1251": REFERENCE_CSV.encode("cp1251"),
    "BOM": REFERENCE_CSV.encode("utf-8-sig"),
    "UTF-16": REFERENCE_CSV.encode("utf-16"),
    "decomposed letters": REFERENCE_CSV.replace("й", "и\u0306"),
    "fullwidth digits": REFERENCE_CSV.replace("5120", "５１２０").replace("1490.50", "１４９０．５０"),
    "CRLF": REFERENCE_CSV.replace("\n", "\r\n"),
    "CR": REFERENCE_CSV.replace("\n", "\r"),
    "no last newline": REFERENCE_CSV.rstrip(),
    "letter case": REFERENCE_CSV.replace("Номер заказа", "НОМЕР_ЗАКАЗА").replace("Отправлен", "отправлен."),
    "padding": REFERENCE_CSV.replace(";", " ; "),
    "trailing separators": REFERENCE_CSV.replace("\n", ";\n").replace("Трек;", "Трек"),
    "short rows": REFERENCE_CSV.replace("70;", "70"),
    "title": "Заказы за ноябрь\nДата;30.11.2026\n\n" + REFERENCE_CSV,
    "totals": REFERENCE_CSV
    + ";;;;;1560.50;\nИтого: 2;;;;;1560.50;\n;Всего;;;;1560.50;\nОтветственный:;;Иванов\nВыгружено 1 декабря",
    "empty rows": REFERENCE_CSV.replace("\n", "\n\n;;;;;;\n"),
    "repeated header": REFERENCE_CSV.replace("5121", REFERENCE_CSV.partition("\n")[0] + "\n5121"),
    "repeated row": REFERENCE_CSV + REFERENCE_CSV.splitlines()[1] + "\n",
    "floats": REFERENCE_CSV.replace("5120", "5120.0")
    .replace("+79160007788", "79160007788.0")
    .replace("5678", "5678,00"),
    "exponent with every digit": REFERENCE_CSV.replace("80012345678", "8.0012345678E+10"),
    "grouped codes": REFERENCE_CSV.replace("5120", "5\xa0120")
    .replace("5121", "5.121,0")
    .replace("80012345678", "80,012,345,678"),
    "forced text format": REFERENCE_CSV.replace("5120", '"=""5120"""').replace(";+7", ";'+7"),
    "hash": REFERENCE_CSV.replace("5120", "№ 5120").replace("5121", "#5121"),
    "two-row header": REFERENCE_CSV.replace(
        "Номер заказа;Дата;Клиент;Телефон;Статус;Сумма;Трек",
        "Документ;;Клиент;;Статус;Сумма;Трек\nНомер;Дата;ФИО;Телефон",
    ),
    "subtotals": REFERENCE_CSV.replace("5121", "5120 Итог;;;;;1490.50;\n5121") + "Summe;;;;;1560.50;\n",
    "two phones": REFERENCE_CSV.replace("+79160007788", "89160007788 89160001122"),
    "dash as empty value": REFERENCE_CSV.replace("70;", "70;—"),
    "national phones": REFERENCE_CSV.replace("+79160007788", "8 (916) 000-77-88 доб. 2").replace(
        "+79160009900", "9160009900"
    ),
}


async def get_both_orders(source):
    return [await source.get_order("5120"), await source.get_order("5121")]


@pytest.mark.parametrize("variant", CSV_VARIANTS)
async def test_csv_variant_gives_same_orders_as_reference(open_csv, variant):
    expected_orders = await get_both_orders(await open_csv(REFERENCE_CSV))
    source = await open_csv(CSV_VARIANTS[variant])

    assert expected_orders[0].total == Decimal("1490.50")
    assert expected_orders[0].status == "shipped"
    assert expected_orders[0].tracking_number == "80012345678"
    assert await get_both_orders(source) == expected_orders
    assert (await source.build_report()).order_count == 2
    assert await source.refresh_orders() == []


@pytest.mark.parametrize("file_format", ["xlsx", "ods", "xls"])
async def test_spreadsheet_gives_same_orders_as_reference_csv(open_csv, open_source, tmp_path, file_format):
    rows = [
        [""],
        ["Заказы за ноябрь"],
        REFERENCE_CSV.partition("\n")[0].split(";"),
        [5120, date(2026, 11, 5), "Фёдор Образцовый", 79160007788, "Отправлен", 1490.5, 80012345678],
        [5121, "23.11.2026", "Зоя Образцова", 89160009900, "Новый", "70,00"],
        ["Итого", "", "", "", "", 1560.5],
    ]
    sheets = {"Прайс": [["№", "Товар", "Цена"], [1, "Свеча", 5]], "Заказы": rows}
    path = Path(__file__).with_name("orders.xls")  # Contains the same two sheets.
    if file_format != "xls":
        path = {"xlsx": write_xlsx, "ods": write_ods}[file_format](tmp_path / f"Заказы.{file_format.upper()}", sheets)
    assert await get_both_orders(await open_source(path)) == await get_both_orders(await open_csv(REFERENCE_CSV))


async def test_spreadsheet_of_zero_bytes_is_reported_as_empty(open_source, tmp_path):
    (tmp_path / "orders.xlsx").touch()
    with pytest.raises(SetupError, match=r"orders\.xlsx is empty"):
        await open_source(tmp_path / "orders.xlsx")


async def test_orders_sheet_after_notes_sheet_is_selected(open_source, tmp_path):
    sheets = {"Notes": [["Exported today"]], "List": [["№", "Сумма （руб）"], ["00012", 70]]}
    source = await open_source(write_xlsx(tmp_path / "orders.xlsx", sheets))
    order = await source.get_order("12")
    assert order.total == 70
    assert order.currency == "RUB"


async def test_several_order_sheets_require_sheet_setting(open_source, tmp_path):
    sheets = {name: [["Order", "Total"], [1, total]] for name, total in {"May": 1.234, "June": 6, "Old": 7}.items()}
    path = write_xlsx(tmp_path / "orders.xlsx", sheets, hidden=["Old"])
    with pytest.raises(SetupError, match=r"“May”, “June” hold orders. Set `sheet`"):
        await open_source(path)
    with pytest.raises(SetupError, match="no sheet “July”"):
        await open_source(path, 'sheet = "July"')
    source = await open_source(path, 'sheet = "may"')
    assert (await source.get_order("1")).total == Decimal("1.234")


async def test_shopify_export_is_parsed_without_mapping(open_csv):
    source = await open_csv(
        "Name,Financial Status,Fulfillment Status,Currency,Total,Created at,Lineitem quantity,Lineitem name,"
        "Lineitem price,Billing Name,Billing Country,Billing Phone,Shipping Zip,Shipping Country,Shipping Phone,"
        "Cancelled at,Refunded Amount,Id\n"
        "#31,partially_refunded,fulfilled,EUR,48.00,2026-10-01 23:10:00 -0400,3,Soap,6.00,Al Sample,GB,020 7946 0999,"
        "'01234,US,(617) 555-0100,,6.00,990031\n"
        "#31,,,,,2026-10-01 23:10:00 -0400,1,Towel,25.00,,,,,,,,,\n"
        "#32,paid,unfulfilled,EUR,6.00,,1,Soap,6.00,,,,,US,(617) 555-0100,2026-10-02 08:00:00 -0400,,990032\n"
        "#33,pending,unfulfilled,EUR,6.00,,1,Soap,6.00,,,,,,,,,990033\n"
        "#34,paid,partial,EUR,6.00,,1,Soap,6.00,,,,,,,,,990034\n"
    )
    first_order, *other_orders = [await source.get_order(number) for number in ("31", "32", "33", "34")]
    assert first_order.status == "shipped"
    assert first_order.total == 48
    assert first_order.refunded == 6
    assert first_order.address == "01234"
    assert first_order.created_at == datetime(2026, 10, 2, 3, 10, tzinfo=UTC)
    assert [item.name for item in first_order.items] == ["Soap", "Towel"]
    assert first_order.customer.phone == "+442079460999"
    assert other_orders[0].customer.phone == "+16175550100"
    assert [order.status for order in other_orders] == ["cancelled", "pending", "partly shipped"]
    assert await source.get_order("990031") is None


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("line_item_2,line_item_1", ["name:Towel|quantity:1|total:25,name:Soap|sku:S|quantity:3|total:18.00"]),
        (
            "Product Item 1 Name,Product Item 1 Quantity,Product Item 1 Total,Product Item 2 Name,Product Item 2 Total",
            ["Soap,3,18.00,Towel,25"],
        ),
        ("item_name,item_quantity,item_total", ["Soap,3,18.00", "Towel,1,25"]),
    ],
)
async def test_woocommerce_export_in_each_layout_is_parsed(open_csv, header, cells):
    tracking = '"a:1:{i:0;a:1:{s:15:""tracking_number"";s:4:""TRK1"";}}"'
    source = await open_csv(
        f"order_id,order_number,status,order_total,billing_first_name,billing_last_name,meta:_wc_shipment_tracking_items,{header}\n"
        + "".join(f"90,WS-31,wc-on-hold,48.00,Al,Sample,{tracking},{item_cells}\n" for item_cells in cells)
    )
    order = await source.get_order("ws31")
    assert order.status == "pending"
    assert order.total == 48
    assert order.customer.name == "Al Sample"
    assert order.tracking_number == "TRK1"
    assert [(item.name, item.quantity, item.price) for item in order.items] == [("Soap", 3, 6), ("Towel", 1, 25)]


async def test_tilda_export_is_parsed_without_mapping(open_csv):
    source = await open_csv(
        "Название;Телефон;Товары в заказе;tranid;Сумма заказа;Stage\n"
        'Зоя;916 000 99 00;"Мыло x 3 ≡ 600\nЩётка - 2x50 = 100";77:5;950;Входящие\n'
    )
    order = await source.get_order("77:5")
    assert order.status is None
    assert order.total == 950
    assert order.customer.name == "Зоя"
    assert order.customer.phone == "+79160009900"
    assert [(item.name, item.quantity, item.price) for item in order.items] == [("Мыло", 3, 200), ("Щётка", 2, 50)]
