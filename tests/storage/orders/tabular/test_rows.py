"""Grouping of rows into orders, and their totals."""

from datetime import date

import pytest

from graph.errors import SetupError, UnavailableError


async def test_1c_document_title_gives_date_and_separates_years(open_csv):
    source = await open_csv(
        "Заказ клиента;Контрагент.Телефон;Текущее состояние\n"
        "Заказ клиента ТД00-000123 от 03.12.2026 14:20:11;89160001122;Готов к отгрузке\n"
        "Заказ клиента ТД00-000001 от 09.01.2026 9:00:00;;Готов к отгрузке\n"
        "Заказ клиента ТД00-000001 от 04.01.2027 9:00:00;89160001122;Готов к отгрузке\n"
    )
    [order] = await source.find_by_phone("+79160001122")
    assert order.number == "ТД00-000123"
    assert order.status == "processing"
    assert order.created_at.date() == date(2026, 12, 3)
    with pytest.raises(UnavailableError, match="rows 3 and 4"):
        await source.get_order("1")


@pytest.mark.parametrize(
    ("rows", "total", "prices"),
    [
        ("1;Ann;Soap;3;;48\n1;Ann;Towel;1;;48", 48, [None, None]),
        ("1;Ann;Soap;3;;48\n;;Towel;1;;", 48, [None, None]),
        ("1;Ann;Soap;3;;18\n2;Bo;Soap;1;;6\n1;Ann;Towel;1;;25", 43, [6, 25]),
        ("1;Ann;Soap;3;6;18\n1;Ann;Towel;1;18;18", 36, [6, 18]),
        ("1;Ann;;;;48\n;;Soap;3;6;18\n;;Towel;1;25;25", 48, [6, 25]),
        ("1;Ann;Soap;3;6;18\n1;Ann;Towel;1;25;25\n1;;;4;;43", 43, [6, 25]),
    ],
    ids=["order total", "merged cells", "line totals", "equal line totals", "total row first", "total row last"],
)
async def test_amount_column_with_row_per_item_gives_total_and_prices(open_csv, rows, total, prices):
    source = await open_csv(f"Order;Customer;Item;Qty;Price;Amount\n{rows}\n")
    order = await source.get_order("1")
    assert order.total == total
    assert [item.price for item in order.items] == prices


async def test_ambiguous_amount_column_requires_mapping(open_csv):
    text = "Order;Item;Amount\n1;Soap;5\n1;Towel;7\n2;Soap;5\n2;Brush;5\n"
    with pytest.raises(SetupError, match=r"row 3, column “Amount”.*line_total"):
        await open_csv(text)
    source = await open_csv(text, 'columns.line_total = "Amount"')
    assert (await source.get_order("2")).total == 10


async def test_items_with_different_statuses_give_joined_status(open_csv):
    source = await open_csv("Order,Item,Status,Tracking\n1,Soap,Sent,A1\n1,Towel,New,B2\n")
    order = await source.get_order("1")
    assert order.status == "shipped / pending"
    assert order.tracking_number == "A1, B2"
    assert order.total is None


@pytest.mark.parametrize(
    ("rows", "expected_message"),
    [
        ("1,Ann,+79160001122,Soap,5,\n1,Bo,+79160003344,Soap,5,", "rows 2 and 3 .* “Phone”"),
        ("1,Ann,+79160001122,Soap,5,\n1,Bo,,Soap,5,", "rows 2 and 3 .* “Customer”"),
        ("1,Ann,+79160001122,Soap,5,\n1,Ann,+79160001122,Soap,6,", "rows 2 and 3 .* “Order total”"),
        ("1,Ann,+79160001122,Soap,5,50,fragile", "row 2 has more cells"),
        ("1,Ann,+79160001122,Soap,5,50,", "row 2 has more cells"),
    ],
)
async def test_inconsistent_rows_exclude_only_their_order(open_csv, rows, expected_message):
    source = await open_csv(f"Order,Customer,Phone,Item,Order total,Note\n{rows}\n2,Cy,,Soap,5,\n")
    with pytest.raises(UnavailableError, match=expected_message):
        await source.get_order("1")
    assert await source.find_by_phone("+79160001122") == []
    assert await source.get_order("2")
    assert len(await source.refresh_orders()) == 1


async def test_unnumbered_row_of_other_customer_is_skipped(open_csv):
    source = await open_csv("Order,Customer,Item\n1,Ann,Soap\n,Bo,Towel\n,,Brush\n")
    assert [item.name for item in (await source.get_order("1")).items] == ["Soap"]
    assert "row 3, column “Order”" in (await source.refresh_orders())[0]


async def test_similar_numbers_match_only_their_own_order(open_csv):
    numbers = ["00-004412", "A-77", "B-77", "15", "015", "1-23", "12-3", "XKBKNABJK", "9" * 20]
    source = await open_csv("Order,Status\n" + "".join(f"{number},new\n" for number in numbers))
    expected_numbers = {number: number for number in numbers} | {
        "4412": "00-004412",
        "а77": "A-77",
        "xkbknabjk": "XKBKNABJK",
    }
    for query, number in expected_numbers.items():
        assert (await source.get_order(query)).number == number
    for query in ("77", "123", "C-77", "412", "0015"):
        assert await source.get_order(query) is None


async def test_one_number_with_two_addresses_is_excluded(open_csv):
    source = await open_csv("Order,Item,Address\n7,Soap,1 Elm St\n7,Towel,2 Oak Rd\n")
    with pytest.raises(UnavailableError, match="“Address”"):
        await source.get_order("7")


CONTACTS_HEADER = "Order,Item,Customer,Phone,Email,Telegram ID\n"


@pytest.mark.parametrize(
    "rows",
    [
        "7,Soap,,+79160001122,,\n7,Towel,,,bo@example.com,",
        "7,Soap,Ann,+79160001122,,\n7,Towel,,,,555",
        "7,Soap,,,,\n7,Brush,,+79160001122,,\n7,Towel,,,,555",
    ],
)
async def test_one_number_with_unrelated_contacts_is_excluded(open_csv, rows):
    source = await open_csv(f"{CONTACTS_HEADER}{rows}\n")
    with pytest.raises(UnavailableError, match="have one number but differ"):
        await source.get_order("7")
    assert await source.find_by_phone("+79160001122") == []
    assert await source.find_by_telegram_id(555) == []


@pytest.mark.parametrize(
    "rows",
    [
        "7,Soap,Ann,+79160001122,,\n7,Towel,Ann,,ann@example.com,",
        "7,Soap,,+79160001122,ann@example.com,\n7,Towel,,,ann@example.com,",
        "7,Soap,Ann,+79160001122,,\n7,Towel,,,,",
    ],
)
async def test_rows_with_partial_contacts_form_one_order(open_csv, rows):
    source = await open_csv(f"{CONTACTS_HEADER}{rows}\n")
    [order] = await source.find_by_phone("+79160001122")
    assert [item.name for item in order.items] == ["Soap", "Towel"]


async def test_order_repeated_by_overlapping_exports_is_excluded(open_csv):
    repeated_rows = "1,Soap,5\n1,Towel,7\n"
    source = await open_csv(f"Order,Item,Row total\n{repeated_rows}2,Soap,5\n2,Soap,5\n{repeated_rows}")
    with pytest.raises(UnavailableError, match="row 6 repeats the items from row 2"):
        await source.get_order("1")
    assert (await source.get_order("2")).total == 10


async def test_comment_starting_with_total_word_is_not_summary_row(open_csv):
    source = await open_csv("Заказ;Сумма;Комментарий\n5120;70;Всего доброго!\n1;70;Итого\n")
    assert await source.get_order("5120")
    assert await source.get_order("1") is None
