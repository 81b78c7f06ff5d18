"""Column detection, with and without a mapping."""

import pytest

from graph.errors import SetupError


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("№;Заказ\n501;Свеча 2 шт", "501"),
        ("ID;Номер\n501;8 (916) 000-11-22", "501"),
        ("ID;Номер;Статус\n9001;ЗК 501;Новый", "ЗК 501"),
        ("Номер;Заказ клиента\nЗК-501;Заказ клиента ЗК-501 от 03.12.2026", "ЗК-501"),
        ("ID;Reference;Status\n9001;XKBKNABJK;new", "XKBKNABJK"),
        ("№;Артикул;Отправка;Статус\n1;A-100;03/12/2026;Новый\n2;A-200;04/12/2026;Новый", "1"),
    ],
)
async def test_vague_number_header_is_resolved_by_cell_content(open_csv, text, number):
    source = await open_csv(text + "\n")
    assert (await source.get_order(number)).number == number


@pytest.mark.parametrize(
    ("text", "total", "items"),
    [
        ("Order;Price\n1;5", 5, []),
        ("Заказ;Сумма;Оплачено;К оплате\n1;900;300;600", 900, []),
        ("Order;Product;Amount;Price\n1;Soap;2;5", None, [(2, 5)]),
        ("Order;Product;Amount;Price\n1;Soap;25;25", 25, [(1, 25)]),
        ("Order;Total;Amount\n1;2;990", 990, []),
        ("order-id;product-name;quantity-purchased;item-price\n1;Soap;2;20.00", 20, [(2, 10)]),
    ],
)
async def test_vague_amount_header_is_resolved_by_other_columns(open_csv, text, total, items):
    source = await open_csv(text + "\n")
    order = await source.get_order("1")
    assert order.total == total
    assert [(item.quantity, item.price) for item in order.items] == items


@pytest.mark.parametrize(
    "text",
    [
        "Заказ;Курьер;;Покупатель;\nНомер;ФИО;Телефон;ФИО;Телефон\n1;Оля;89160000001;Аня;89160000002\n",
        "Заказ;ФИО;Телефон;телефон\n1;Аня;;89160000002\n2;Оля;89160000001;\n",
    ],
    ids=["two-row header", "one column per form"],
)
async def test_two_phone_columns_give_buyer_phone(open_csv, text):
    source = await open_csv(text)
    buyer = (await source.get_order("1")).customer
    assert buyer.name == "Аня"
    assert buyer.phone == "+79160000002"


CUSTOM_HEADER_CSV = "Код;Этап;Куда;Дом;Итог, ₸;Телефон\nЯ-1;у курьера;Липовая;3;500;+79160001122\n"


MAPPING = """[columns]
number = "код"
status = "Этап"
total = "Итог"
address = ["Куда", "Дом"]
phone = ""

[statuses]
"У курьера" = "Shipped"
"""


@pytest.mark.parametrize(
    "mapping_bytes",
    [MAPPING.encode(), MAPPING.replace("\n", "\r\n").encode("cp1251"), MAPPING.replace(" =", "\xa0=").encode("utf-16")],
)
async def test_custom_headers_with_mapping_are_parsed(open_csv, mapping_bytes):
    source = await open_csv(CUSTOM_HEADER_CSV, mapping_bytes)
    order = await source.get_order("я1")
    assert order.status == "shipped"
    assert order.total == 500
    assert order.currency == "KZT"
    assert order.address == "Липовая, 3"
    assert order.customer.phone is None
    assert "number: Код" in (await source.build_report()).columns


@pytest.mark.parametrize(
    ("text", "mapping", "expected_message"),
    [
        (CUSTOM_HEADER_CSV, None, "no column holds the order number among “Код”"),
        (CUSTOM_HEADER_CSV, 'columns.number = "Номер"', "names “Номер” as `number`, but the columns are “Код”"),
        (CUSTOM_HEADER_CSV, 'columns."Код" = "number"', "“Код” is not a field"),
        (CUSTOM_HEADER_CSV, 'colums.number = "Код"', "colums: there is no such key"),
        (CUSTOM_HEADER_CSV, "[columns]\nnumber = Код", "line 2"),
        (CUSTOM_HEADER_CSV, 'date_order = "day first"', "date_order"),
        ("Order,Total,Total\n1,2,3\n", None, "columns 2 and 3"),
        ("", None, "is empty"),
        ('Order,Customer\n1,"Ann\n2,Bo\n', None, "row 2: a quote is never closed"),
        ('Order,Item,Phone\n1,"Pan,+16175550142\n2,Lid 12",+16175550143\n', None, "row 2: a stray quote"),
        ('Order\tItem\n1\t"Pan\n2\tLid 12"\n', None, "row 2: a stray quote"),
        ("№;Код;Статус\n1;A-5541;Новый\n2;A-5547;Новый\n", None, "“№” may only count the rows, and “Код”"),
        ("Заказ;Улица;Номер\n5120;Липовая;3\n", None, "“Номер” may count something else, and “Заказ”"),
        ("Заказ;Менеджер;Телефон;Клиент;Телефон\n1;Оля;89160000001;Аня;89160000002\n", None, "columns 3 and 5"),
        ("Order;Total;Post\n1;50;5\nOrder;Post;Total\n2;5;70\n", None, "row 3, column “Total”.*second header"),
        ("Order;Total\n1;50\nTotal;Order\n70;2\n", None, "row 3, column “Order”.*second header"),
        ("Order,Item\n" + "1,Soap\n" * 2001, None, "over 2,000 rows"),
    ],
    ids=lambda value: (value or "")[:20],
)
async def test_unusable_table_or_mapping_raises_single_line_error(open_csv, text, mapping, expected_message):
    with pytest.raises(SetupError, match=expected_message) as error_info:
        await open_csv(text, mapping)
    assert "\n" not in str(error_info.value)
