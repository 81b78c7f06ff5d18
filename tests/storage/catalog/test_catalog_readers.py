import time
from datetime import UTC, date, datetime
from decimal import Decimal
from zipfile import ZipFile
from zoneinfo import ZoneInfo

import pytest

from graph.errors import SetupError
from storage.catalog.catalog import Catalog
from storage.catalog.readers.dispatch import read_listing
from storage.catalog.sources.files import FileCatalogSource
from tests.storage.orders.spreadsheets import write_ods, write_xlsx

PRICE_LIST = """\
Прайс-лист ООО «Ромашка»

Артикул;Наименование;Цвет;Закупочная цена;Цена, руб.;Остаток;Дата поступления
;Посуда;;;;;
K-1;Кружка;синий;100;1 290,50;0;02.04.2030
K-2;;белый;100;1 290,50;>10;
K-3;Чайник;;100;по запросу;;
;Итого;;300;2 581;;
"""


@pytest.fixture
def read_products(tmp_path):
    def read_text(text, encoding="utf-8"):
        (tmp_path / "catalog.csv").write_bytes(text.encode(encoding))
        return read_listing(tmp_path / "catalog.csv", 0).products

    return read_text


@pytest.mark.parametrize(("separator", "encoding"), [(";", "cp1251"), ("\t", "utf-16"), ("|", "utf-8-sig")])
def test_price_list_with_title_sections_and_total_reads_the_same_in_any_form(read_products, separator, encoding):
    mug, kettle = read_products(PRICE_LIST.replace(";", separator), encoding)
    assert (mug.name, mug.category, mug.currency) == ("Кружка", "Посуда", "RUB")
    assert [(variant.label, variant.price, variant.availability) for variant in mug.variants] == [
        ("синий", Decimal("1290.50"), "out_of_stock"),
        ("белый", Decimal("1290.50"), "in_stock"),
    ]
    assert mug.variants[0].restock_date == date(2030, 4, 2)
    assert (kettle.variants[0].price, kettle.variants[0].availability) == (None, None)


@pytest.mark.parametrize(
    ("text", "expected_price"),
    [
        ("NAME,WHOLESALE PRICE,PRICE\nMug,5,9\n", 9),
        ("Товар;Артикул;Цена;\n;;Опт;Розница\nКружка;K-1;5;9\n", 9),
        ('name,price\nMug,"1,500"\n', 1500),
        ("name,price,sale price,date sale price ends\nMug,9,7,2999-01-01\n", 7),
        ("name,price,sale price,date sale price ends\nMug,9,7,2001-01-01 9:00:00\n", 9),
        ("name,price,sale price,date sale price ends\nMug,9,7,01.02.2001\n", 9),
    ],
)
def test_price_is_what_customer_pays_now(read_products, text, expected_price):
    assert read_products(text)[0].variants[0].apply_sale(datetime.now(UTC)).price == expected_price


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("name,purchase price\nMug,5\n", "retail prices"),
        ("name,price,price\nMug,5,9\n", "several columns"),
        ("name,price\n", "no published products"),
        ("name,cost,price\nMug, blue,5,9\n", "row 2: more cells"),
        ("name,price,stock\nMug,9,1\nPot,4", "cut short"),
        ("name,price\nMug,9\nArchive,\nTea,\nOolong,4\n", "csv, row 5: “Tea” may or may not be part of “Archive”"),
        ("name,price\nMugs,\nMug,9\nArchive,\nMugs,\nCup,3\nTea,\nOolong,4\n", "row 8: “Tea” may or may not"),
        ("<yml_catalog><shop><offers><offer>", "not well-formed"),
        ('<?xml version="1.0" encoding="nonsense"?><rss/>', "not well-formed"),
        ('<!DOCTYPE rss [<!ENTITY a "aaaa">]><rss>&a;</rss>', "entities are not expanded"),
    ],
)
def test_unreadable_file_is_refused_with_its_cause(read_products, text, expected_message):
    with pytest.raises(SetupError, match=expected_message):
        read_products(text)


def test_yml_in_declared_encoding_joins_vendor_model_name_and_leaves_stock_unknown(read_products):
    [product] = read_products(
        '<?xml version="1.0" encoding="windows-1251"?><yml_catalog><offer id="1" type="vendor.model">'
        "<typePrefix>Принтер</typePrefix><vendor>HP</vendor><model>D2663</model><price>1.500</price>"
        "<currencyId>RUR</currencyId><description><![CDATA[<p>Тихий.</p>]]></description></offer></yml_catalog>",
        "cp1251",
    )
    assert (product.name, product.currency, product.description) == ("Принтер HP D2663", "RUB", "Тихий.")
    assert (product.variants[0].price, product.variants[0].availability) == (Decimal("1.5"), None)


@pytest.mark.parametrize(("cell", "expected_stock"), [("1,400", 1400), ("1 400 шт.", 1400), ("5,000", 5), ("-2", 0)])
def test_stock_count_is_read_in_whole_units(read_products, cell, expected_stock):
    assert read_products(f"name;price;stock\nMug;9;{cell}\n")[0].variants[0].stock == expected_stock


def test_archive_section_is_hidden_and_category_with_similar_name_is_not(read_products):
    products = read_products("name,sku,price\nDraft beer,,\nLager,L-1,4\nArchive,,\nStout,S-1,5\n")
    assert [product.name for product in products] == ["Lager"]


@pytest.mark.parametrize(("day", "expected_price"), [(9, 9), (10, 7), (20, 7), (21, 9)])
async def test_sale_starts_and_ends_in_local_time_while_file_is_unchanged(tmp_path, monkeypatch, day, expected_price):
    path = tmp_path / "catalog.csv"
    path.write_text("name,price,sale price,sale price effective date\nMug,9,7,2099-01-10/2099-01-20\n")
    catalog = Catalog(FileCatalogSource(path), time_zone=ZoneInfo("Asia/Tokyo"))
    await catalog.sync_products()
    monkeypatch.setattr(time, "time", datetime(2099, 1, day, 1, tzinfo=ZoneInfo("Asia/Tokyo")).timestamp)
    [mug] = await catalog.reread_products(catalog.search_products("mug", 1))
    assert mug.variants[0].price == expected_price


@pytest.mark.parametrize(
    "text",
    [
        "name,price,published,hidden\nMug,9,1.0,0.0\nPot,8,0.0,0.0\nCup,7,1.0,1.0\n",
        "ID,Type,Name,Published,Regular price,Parent\n1.0,variable,Mug,1.0,,\n2.0,variation,Mug,1.0,9,id:1\n"
        "3.0,simple,Pot,-1.0,8,\n",
    ],
)
def test_flags_written_as_floats_decide_publication(read_products, text):
    assert [product.name for product in read_products(text)] == ["Mug"]


def test_variant_with_only_its_option_filled_is_not_a_heading(read_products):
    [mug] = read_products("name;size;price\nMug;S;9\n;M;\n;L;11\n")
    assert [(variant.label, variant.price) for variant in mug.variants] == [("S", 9), ("M", None), ("L", 11)]


def test_stock_in_several_columns_with_one_header_is_unknown(read_products):
    assert read_products("name;price;stock;stock\nMug;9;0;4\n")[0].variants[0].availability is None


@pytest.mark.parametrize(("write_workbook", "file_name"), [(write_xlsx, "prices.xlsx"), (write_ods, "prices.ods")])
def test_workbook_is_read_from_every_retail_sheet_with_displayed_prices(tmp_path, write_workbook, file_name):
    sheets = {
        "Mugs": [
            ["Price list"],
            ["SKU", "Name", "Purchase price", "Price", "Stock", "Restock date"],
            [1001, "Mug", 99.99, 129.987, 0, date(2030, 4, 2)],
        ],
        "Tea": [["Name", "Price", "Stock"], ["Oolong", 1500, 1.234], ["Filter", 0.035, 20]],
        "Wholesale": [["Name", "Price"], ["Mug", 110]],
    }
    products = read_listing(write_workbook(tmp_path / file_name, sheets), 0).products
    assert [
        (product.name, variant.sku, variant.price, variant.stock, variant.restock_date)
        for product in products
        for variant in product.variants
    ] == [
        ("Mug", "1001", Decimal("129.99"), 0, date(2030, 4, 2)),
        ("Oolong", None, 1500, 1, None),
        ("Filter", None, Decimal("0.035"), 20, None),
    ]


@pytest.mark.parametrize(
    ("headings", "expected_names"),
    [
        (("Mugs,,", "Archive,,", "Tea,,", "Pots,,"), ["Item 0", "Item 2", "Item 3"]),
        (("Mugs,,", "Архив 2029,,", "Drafts,,", "Tea,,"), ["Item 0", "Item 3"]),
        (("Mugs,,", "Tea,,", "Archive,,", "Mugs,,", "TEA,,"), ["Item 0", "Item 1"]),
        (("1. Mugs,,", "2. Archive,,", "2.1 Mugs,,", "Tea,,", "3. Tea,,"), ["Item 0", "Item 4"]),
        (("Mugs,,", "Архив,,", ",Drafts,", ",Mugs,", "Tea,,"), ["Item 0", "Item 4"]),
        (("Mugs,,", ",Archive,", ",Large,"), ["Item 0", "Item 2"]),
    ],
)
def test_hidden_section_includes_its_subheadings_and_ends_at_next_section(read_products, headings, expected_names):
    sections = "".join(f"{heading}\nItem {index},S-{index},5\n" for index, heading in enumerate(headings))
    assert [product.name for product in read_products(f"name,sku,price\n{sections}")] == expected_names


HIDDEN = 'hidden="1"'
GROUPED = 'outlineLevel="1"'
FILTER = (
    '<autoFilter ref="A2:B4"><filterColumn colId="0"><filters><filter val="Mug"/></filters></filterColumn></autoFilter>'
)


@pytest.mark.parametrize(
    ("row_attributes", "trailing_xml", "expected_names"),
    [
        ({4: HIDDEN}, "", ["Mug", "Cup"]),
        ({2: HIDDEN}, "", ["Mug", "Pot", "Cup"]),
        ({4: HIDDEN}, '<autoFilter ref="A2:B5"/>', ["Mug", "Cup"]),
        ({4: HIDDEN, 5: HIDDEN}, FILTER, ["Mug", "Pot"]),
        ({4: f"{HIDDEN} {GROUPED}", 5: f"{HIDDEN} {GROUPED}"}, "", ["Mug", "Pot", "Cup"]),
        ({4: f"{HIDDEN} {GROUPED}", 5: GROUPED}, "", ["Mug", "Cup"]),
    ],
)
def test_hidden_xlsx_row_is_omitted_unless_filtered_or_collapsed(
    tmp_path, row_attributes, trailing_xml, expected_names
):
    sheets = {"Prices": [[], ["Name", "Price"], ["Mug", 9], ["Pot", 8], ["Cup", 7]]}
    path = write_xlsx(tmp_path / "prices.xlsx", sheets, row_attributes=row_attributes, trailing_xml=trailing_xml)
    assert [product.name for product in read_listing(path, 0).products] == expected_names


def test_variant_after_hidden_row_keeps_its_merged_name(tmp_path):
    sheets = {"Prices": [["Name", "Size", "Price"], ["Mug", "S", 9], ["Pot", "M", 8], ["", "L", 7]]}
    products = read_listing(write_xlsx(tmp_path / "prices.xlsx", sheets, row_attributes={3: HIDDEN}), 0).products
    assert [(product.name, variant.price) for product in products for variant in product.variants] == [
        ("Mug", 9),
        ("Pot", 7),
    ]


@pytest.mark.parametrize(
    ("visibility", "group_display", "expected_names"),
    [("collapse", "true", ["Mug"]), ("filter", "true", ["Mug", "Pot"]), ("collapse", "false", ["Mug", "Pot"])],
)
def test_hidden_ods_row_is_omitted_unless_filtered_or_collapsed(tmp_path, visibility, group_display, expected_names):
    path = write_ods(tmp_path / "prices.ods", {"Prices": [["Name", "Price"], ["Mug", 9], ["Pot", 8]]})
    with ZipFile(path) as archive:
        head, _, last_row = archive.read("content.xml").decode().rpartition("<table:table-row>")
    tags = f'<table:table-row-group table:display="{group_display}"><table:table-row table:visibility="{visibility}">'
    with ZipFile(path, "w") as archive:
        tail = last_row.replace("</table:table>", "</table:table-row-group></table:table>")
        archive.writestr("content.xml", head + tags + tail)
    assert [product.name for product in read_listing(path, 0).products] == expected_names
