"""Reads an ordinary price list, and Google Merchant's tabular feed."""

import re
from collections.abc import Container, Iterator

from storage.catalog.readers.columns import OPTION_KEYS, PROPERTY_KEYS, Columns, Record
from storage.catalog.readers.grouping import Entry
from storage.catalog.readers.records import build_entry, is_published
from storage.catalog.readers.sections import SectionTracker
from storage.catalog.values import (
    clean_properties,
)
from storage.orders.tabular.headers import NumberedRows, parse_header

_TOTAL_LABEL = re.compile(r"(?i)(?:итого?|всего|(?:grand |sub-?)?total):?")


def read_price_list(columns: Columns, rows: NumberedRows, hidden_row_numbers: Container[int]) -> Iterator[Entry]:
    """Yield an entry for each published row. Rows with the same name, or the same group id, are one product."""
    option_columns = columns.find_property_columns(OPTION_KEYS)
    property_columns = columns.find_property_columns(PROPERTY_KEYS)
    price_header = columns.header[columns.indexes["price"]]
    header_currency = parse_header(price_header).currency
    option_indexes = [index for _, index in option_columns] + [columns.indexes.get("options", -1)]
    option_indexes = [index for index in option_indexes if index > columns.indexes["name"]]
    section = SectionTracker()
    previous_record: Record | None = None
    for row_number, unpadded_row in rows:
        row = columns.pad_row(unpadded_row)
        record = columns.read_record(row)
        # A heading is never in an option's column to the right of the name, but a variant with merged cells can be.
        is_single_cell = len(row) - row.count("") == 1 and not record["price"]
        if is_single_cell and not any(row[index] for index in option_indexes):
            section.enter_section(row)
            previous_record = None
            continue
        if record["price"] == price_header or _TOTAL_LABEL.fullmatch(record["name"] or next(filter(None, row))):
            continue
        options = [(name, row[index]) for name, index in option_columns] + _parse_options(record["options"])
        if not record["name"] and previous_record and any(value for _, value in options):
            # Merged cells leave the product's own fields blank after its first variant.
            inherited_fields = ("name", "group", "brand", "category", "published", "hidden", "status", "visibility")
            record |= {field: previous_record[field] for field in inherited_fields if not record[field]}
        previous_record = record
        is_in_published_section = record["name"] and section.register_product(row_number)
        if is_in_published_section and is_published(record) and row_number not in hidden_row_numbers:
            record["category"] = record["category"] or section.title
            entry = build_entry(record, clean_properties(options))
            entry.currency = entry.currency or header_currency
            entry.properties = clean_properties((name, row[index]) for name, index in property_columns)
            yield entry


def _parse_options(text: str) -> list[tuple[str, str]]:
    """Parse `color: blue; size: M`. A part without a name is a value of the option "variant"."""
    if not text:
        return []
    parts = (re.split("[:=]", part, maxsplit=1) for part in re.split(r"[;|\n]|,(?=[^,:=]+[:=])", text) if part)
    return [(part[0], part[1]) if len(part) == 2 else ("variant", part[0]) for part in parts]
