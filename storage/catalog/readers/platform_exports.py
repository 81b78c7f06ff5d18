"""Reads the product CSV files of Shopify and WooCommerce."""

from collections.abc import Iterable, Iterator

from graph.domain.product import Availability
from storage.catalog.readers.columns import PROPERTY_KEYS, Columns, Record
from storage.catalog.readers.grouping import Entry
from storage.catalog.readers.records import build_entry, is_published
from storage.catalog.source import check_variant_count
from storage.catalog.values import build_variant, clean_properties, parse_price, parse_stock_count
from storage.cooperative import iterate_cooperatively
from storage.file_readers import Row
from storage.orders.tabular.cells import restore_identifier

SHOPIFY_DEFAULT_OPTION = "Default Title"  # the only option value of a product without variants
_SHOPIFY_OPTION_KEYS = [("option{}name", "option{}value")]
_WOOCOMMERCE_ATTRIBUTE_KEYS = [
    ("attribute{}name", "attribute{}values"),
    ("названиеатрибута{}", "значенияатрибутов{}"),
    ("имяатрибута{}", "значениеяаттрибутаов{}"),
]
_WOOCOMMERCE_VISIBILITY_KEYS = [
    ("attribute{}name", "attribute{}visible"),
    ("названиеатрибута{}", "видимостьатрибута{}"),
]


def is_shopify_export(columns: Columns) -> bool:
    return "handle" in columns.indexes and bool(columns.find_column_pairs(_SHOPIFY_OPTION_KEYS))


def is_woocommerce_export(columns: Columns) -> bool:
    return {"type", "published", "parent"} <= columns.indexes.keys()


def read_shopify_export(columns: Columns, rows: Iterable[Row]) -> Iterator[Entry]:
    """Yield the variants of active, published products. Only a handle's first row has the product's own fields."""
    option_columns = columns.find_column_pairs(_SHOPIFY_OPTION_KEYS)
    option_names_by_handle: dict[str, list[str] | None] = {}  # None for a hidden product
    for row in rows:
        record = columns.read_record(row)
        if (handle := record["handle"]) not in option_names_by_handle:
            option_names_by_handle[handle] = [row[name] for name, _ in option_columns] if is_published(record) else None
        option_names = option_names_by_handle[handle]
        values = [row[value] for _, value in option_columns]
        if option_names is None or not (record["price"] or any(values)):  # a row without either is an extra image
            continue
        pairs = zip(option_names, values, strict=True)
        options = clean_properties(pair for pair in pairs if pair[1].casefold() != SHOPIFY_DEFAULT_OPTION.casefold())
        stock = parse_stock_count(record["stock"]) if record["tracker"] else None
        availability = _get_shopify_availability(record, stock, has_tracker_column="tracker" in columns.indexes)
        variant = build_variant(record["sku"].lstrip("'"), options, parse_price(record["price"]), availability, stock)
        category = record["type"] or record["category"]
        yield Entry(handle, record["name"], variant, record["description"], category=category, brand=record["brand"])


def read_woocommerce_export(columns: Columns, rows: Iterable[Row]) -> Iterator[Entry]:
    """Yield the published simple products, and the published variations of published variable products."""
    attribute_columns = columns.find_column_pairs(_WOOCOMMERCE_ATTRIBUTE_KEYS)
    visibility_indexes = dict(columns.find_column_pairs(_WOOCOMMERCE_VISIBILITY_KEYS))
    property_columns = columns.find_property_columns(PROPERTY_KEYS)
    parents: dict[str, Entry] = {}
    variations: list[tuple[str, Entry]] = []  # with the reference to the parent, whose row may come later
    for row in rows:
        # An apostrophe escapes a cell that a spreadsheet would take for a formula.
        row = [cell[1:] if cell.startswith(("'=", "'+", "'-", "'@")) else cell for cell in row]
        record = columns.read_record(row)
        types = {name.strip() for name in record["type"].casefold().split(",")}
        if record["published"].casefold() not in ("1", "1.0", "true") or not is_published(record) or "grouped" in types:
            continue
        record["id"] = restore_identifier(record["id"])
        record["sku"] = record["sku"] if columns.indexes.get("sku") != columns.indexes.get("id") else ""
        record["summary"], record["description"] = (
            record[key].replace("\\n", " ") for key in ("summary", "description")
        )
        attributes = [
            (row[name], row[value].replace("\\,", ","))
            for name, value in attribute_columns
            if name not in visibility_indexes or row[visibility_indexes[name]] != "0"
        ]
        if "variation" in types:
            variations.append((record["parent"].casefold(), build_entry(record, clean_properties(attributes))))
            check_variant_count(len(variations))
            continue
        entry = build_entry(record, {})
        entry.product_id = record["id"] or record["sku"] or entry.product_id
        entry.properties = clean_properties([*attributes, *((name, row[index]) for name, index in property_columns)])
        if "variable" in types:
            parents |= dict.fromkeys(filter(None, (f"id:{record['id']}", record["sku"].casefold())), entry)
        else:
            yield entry
    for reference, entry in iterate_cooperatively(variations):
        if parent := parents.get(reference):
            properties = {name: value for name, value in parent.properties.items() if name not in entry.variant.options}
            yield Entry(
                parent.product_id,
                parent.name,
                entry.variant,
                parent.description,
                category=parent.category,
                brand=parent.brand,
                properties=properties,
            )


def _get_shopify_availability(record: Record, stock: int | None, *, has_tracker_column: bool) -> Availability | None:
    if not record["tracker"]:
        return "in_stock" if has_tracker_column else None  # Shopify always sells what it does not count
    if stock is None:  # the export of a shop with several locations has no quantity
        return None
    if stock > 0:
        return "in_stock"
    return "backorder" if record["oversell"].casefold() in ("continue", "true") else "out_of_stock"
