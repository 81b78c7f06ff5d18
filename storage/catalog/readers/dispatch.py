"""Recognizes the format of a product file, and reads it."""

from collections.abc import Iterable
from itertools import chain
from operator import itemgetter
from pathlib import Path

from graph.errors import SetupError
from storage.catalog.readers import platform_exports
from storage.catalog.readers.columns import HEADERS_BY_FIELD, map_columns
from storage.catalog.readers.grouping import Entry, group_entries
from storage.catalog.readers.price_list import read_price_list
from storage.catalog.readers.sections import AmbiguousSectionError
from storage.catalog.readers.xml_feeds import read_xml_feed
from storage.catalog.source import Listing
from storage.catalog.values import is_hidden_section, is_private_name
from storage.file_readers import SPREADSHEET_SUFFIXES, check_file_size, read_sheets
from storage.hidden_rows import find_hidden_rows
from storage.orders.tabular.file_loader import has_final_newline, reject_truncated_last_row
from storage.orders.tabular.headers import NumberedRows, split_header_and_rows

_SIGNATURE_BYTES = 64
_IGNORED_LEADING_BYTES = b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"  # byte order marks and whitespace


def read_listing(path: Path, updated_at: float) -> Listing:
    """Read the feed or table at `path`, which was written at `updated_at`. This call blocks."""
    check_file_size(path)
    try:
        listing = read_xml_feed(path, updated_at) if _is_xml(path) else _read_table(path, updated_at)
    except OSError as error:
        raise SetupError(f"{path}: {error.strerror}.") from None
    except AmbiguousSectionError as error:
        raise SetupError(f"{path}, {error}") from None
    if not listing.products:
        raise SetupError(f"{path} has no published products.")
    if not any(variant.price for product in listing.products for variant in product.variants):
        raise SetupError(f"{path} has no price that can be read as an amount.")
    return listing


def _is_xml(path: Path) -> bool:
    with path.open("rb") as file:
        has_tag = file.read(_SIGNATURE_BYTES).lstrip(_IGNORED_LEADING_BYTES).startswith(b"<")
    return has_tag and path.suffix.lower() not in SPREADSHEET_SUFFIXES


def _read_table(path: Path, updated_at: float) -> Listing:
    """Read every sheet that has a name column and a price column."""
    kind = "price list"
    readers: list[Iterable[Entry]] = []
    for sheet_name, sheet in read_sheets(path):
        if is_private_name(sheet_name) or is_hidden_section(sheet_name):
            continue
        if not (table := split_header_and_rows(sheet, HEADERS_BY_FIELD)):
            continue
        header, numbered_rows = table
        columns = map_columns(header)
        if not {"name", "price"} <= columns.indexes.keys():
            continue
        if header.count(price_header := header[columns.indexes["price"]]) > 1:
            raise SetupError(f"{path} has several columns “{price_header}”. Call the customers' one “Retail price”.")
        if not has_final_newline(path):
            numbered_rows = reject_truncated_last_row(path, len(header), numbered_rows)
        numbered_rows = _reject_shifted_rows(path, len(header), numbered_rows)
        rows = map(columns.pad_row, map(itemgetter(1), numbered_rows))
        if platform_exports.is_shopify_export(columns):
            kind, entries = "Shopify product CSV", platform_exports.read_shopify_export(columns, rows)
        elif platform_exports.is_woocommerce_export(columns):
            kind, entries = "WooCommerce product CSV", platform_exports.read_woocommerce_export(columns, rows)
        else:
            hidden_row_numbers = find_hidden_rows(path, sheet_name) if sheet_name else set()
            entries = read_price_list(columns, numbered_rows, hidden_row_numbers)
        readers.append(entries)
    if not readers:
        raise SetupError(f"{path} needs a column of names and one of retail prices, such as “Name” and “Price”.")
    return Listing(kind, group_entries(chain.from_iterable(readers)), updated_at)


def _reject_shifted_rows(path: Path, header_width: int, rows: NumberedRows) -> NumberedRows:
    """Yield `rows`. An unquoted separator moves another column, which may be the purchase price, under the price."""
    for row_number, row in rows:
        if any(row[header_width:]):
            raise SetupError(f"{path}, row {row_number}: more cells than the header has. Put text in quotes.")
        yield row_number, row
