"""The headers of product tables. Only a column that is listed here is ever read."""

from collections.abc import Sequence
from dataclasses import dataclass

from storage.file_readers import Row
from storage.orders.tabular.headers import normalize_header, parse_header

# By field, in order of preference.
_HEADER_TEXTS = {
    "name": "product name, item name, name, title, product title, product, item, наименование, наименование товара, "
    "название, название товара, товар, номенклатура, товары, имя, model, модель",
    "sku": "sku, variant sku, артикул, арт, article, item number, part number, product code, item code, код товара, "
    "code, код, id",
    "group": "item group id, group id, parent sku, id группы",
    "price": "retail price, розничная цена, цена розничная, цена розница, розница цена, розница, розничная, "
    "цена продажи, selling price, sales price, regular price, базовая цена, variant price, price incl vat, "
    "price with vat, цена с ндс, price, цена, unit price, price each, цена за шт, цена за ед, цена за единицу, "
    "стоимость, retail, list price, ррц, rrp",
    "sale_price": "sale price, discounted price, special price, цена со скидкой, акционная цена, цена по акции",
    "sale_period": "sale price effective date",
    "sale_start": "date sale price starts, дата начала действия скидки, дата начала действия продажной цены",
    "sale_end": "date sale price ends, дата окончания действия скидки, дата окончания действия продажной цены",
    "currency": "currency, currency code, валюта",
    "stock": "свободный остаток, доступно, available quantity, stock, stock quantity, inventory quantity, "
    "variant inventory qty, inventory, on hand, quantity, qty, остаток, остатки, остаток на складе, запасы, "
    "количество, кол-во",
    "availability": "availability, available, in stock, stock status, наличие, в наличии",
    "restock_date": "restock date, availability date, ожидаемая дата поступления, дата поступления",
    "url": "url, link, product url, product link, ссылка, ссылка на товар",
    "summary": "short description, краткое описание, короткое описание",
    "description": "description, body html, product description, описание, описание товара",
    "category": "category, categories, product type, категория, категории, группа, раздел, product category",
    "brand": "brand, vendor, manufacturer, бренд, производитель, марка",
    "options": "options, variant, характеристика, характеристики, вариант, модификация",
    "published": "published, published on online store, active, visible, enabled, опубликован, опубликовано, "
    "активен, активность, видимость",
    "hidden": "hidden, archived, draft, скрыт, архивный, архив, черновик",
    "status": "status, статус",
    "visibility": "visibility in catalog, visibility, видимость в каталоге",
    # Only in the platforms' exports.
    "handle": "url handle, handle",
    "tracker": "inventory tracker, variant inventory tracker",
    "oversell": "continue selling when out of stock, variant inventory policy",
    "id": "id",
    "type": "type, тип",
    "parent": "parent, родительский",
    # Never read. It is listed so that a header row with such columns is recognized as one.
    "private": "cost, wholesale, опт, оптовая, закупка, закупочная",
}
HEADERS_BY_FIELD = {field: text.split(", ") for field, text in _HEADER_TEXTS.items()}
_KEYS_BY_FIELD = {field: list(map(normalize_header, headers)) for field, headers in HEADERS_BY_FIELD.items()}
OPTION_KEYS = frozenset({"color", "colour", "size", "цвет", "размер"})
PROPERTY_KEYS = frozenset(
    {"material", "pattern", "gender", "volume", "capacity", "weight", "length", "width", "height", "dimensions"}
    | {"flavor", "flavour", "warranty", "unit", "материал", "состав", "пол", "объем", "вес", "длина", "ширина"}
    | {"высота", "рост", "габариты", "вкус", "фасовка", "гарантия", "страна", "едизм"}
)

Record = dict[str, str]  # a row's cells by field


@dataclass(frozen=True)
class Columns:
    header: Row
    keys: list[str]  # the normalized headers
    indexes: dict[str, int]  # by field

    def read_record(self, row: Row) -> Record:
        """Return the cells of `row` by field. A field without a column is blank."""
        return _EMPTY_RECORD | {field: row[index] for field, index in self.indexes.items()}

    def find_property_columns(self, keys: frozenset[str]) -> list[tuple[str, int]]:
        """Return the header and index of each column that is one of `keys`, with or without a unit."""
        names = (normalize_header(cell.replace("(", ",").partition(",")[0]) for cell in self.header)
        return [(self.header[index], index) for index, name in enumerate(names) if name in keys]

    def find_column_pairs(self, templates: Sequence[tuple[str, str]]) -> list[tuple[int, int]]:
        """Return the indexes of numbered name and value columns, such as `Option1 name` and `Option1 value`."""
        return [
            (self.keys.index(name.format(number)), self.keys.index(value.format(number)))
            for number in range(1, len(self.keys))
            for name, value in templates
            if name.format(number) in self.keys and value.format(number) in self.keys
        ]

    def pad_row(self, row: Row) -> Row:
        """Return `row` with at least a cell for every column."""
        return row + [""] * (len(self.header) - len(row))


_EMPTY_RECORD = dict.fromkeys(HEADERS_BY_FIELD, "")


def map_columns(header: Row) -> Columns:
    keys = [parse_header(cell).key for cell in header]
    indexes = {
        field: keys.index(key)
        for field, known_keys in _KEYS_BY_FIELD.items()
        if field != "private" and (key := next((key for key in known_keys if key in keys), None))
    }
    for field in ("stock", "availability"):
        if field in indexes and keys.count(keys[indexes[field]]) > 1:
            del indexes[field]  # there is one for each warehouse, and an empty first one does not mean out of stock
    return Columns(header, keys, indexes)
