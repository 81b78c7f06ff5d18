"""Converts a record, which is a table row or a feed item by field, to an entry."""

import re
from dataclasses import replace
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache

from graph.domain.product import Sale
from graph.text.amounts import extract_currency
from storage.catalog.readers.columns import Record
from storage.catalog.readers.grouping import Entry
from storage.catalog.values import (
    build_variant,
    parse_availability,
    parse_currency,
    parse_date,
    parse_datetime,
    parse_price,
    parse_stock_count,
)
from storage.orders.tabular.cells import NO_LABELS, YES_LABELS, restore_identifier

_HIDDEN_STATUS = re.compile(
    r"(?i)draft|hidden|archiv|private|unlisted|inactive|disabled|unpublished|pending|deleted|not visible"
    r"|черновик|скрыт|архив|не ?актив|не ?опубликован|отключ|снят|удал[её]н"
)
_DATE_LENGTH = len("2030-01-31")
_CENT = Decimal("0.01")
_MAX_ROUNDED_PRICE = 10**15  # a spreadsheet stores no fraction of a larger number


def is_published(record: Record) -> bool:
    published_flag, hidden_flag = (record[field].casefold().removesuffix(".0") for field in ("published", "hidden"))
    if published_flag in NO_LABELS or hidden_flag in YES_LABELS:
        return False
    return not _HIDDEN_STATUS.search(f"{record['status']} {record['visibility']} {record['published']}")


def build_entry(record: Record, options: dict[str, str]) -> Entry:
    """Convert `record`, whose fields have their ordinary meanings."""
    price, sale = _parse_prices(record)
    stock_text, availability_text = record["stock"], record["availability"]
    availability = parse_availability(availability_text) or parse_availability(stock_text)
    if not availability and not record["status"].isdigit():
        availability = parse_availability(record["status"])
    variant = build_variant(
        restore_identifier(record["sku"]),
        options,
        price,
        availability,
        parse_stock_count(stock_text),
        parse_date(record["restock_date"]),
    )
    return Entry(
        product_id=record["group"] or "/".join((record["category"], record["brand"], record["name"])).casefold(),
        name=record["name"],
        variant=replace(variant, sale=sale) if sale else variant,
        description=" ".join(filter(None, (record["summary"], record["description"]))),
        url=record["url"],
        currency=_parse_record_currency(record),
        category=record["category"],
        brand=record["brand"],
    )


def _parse_record_currency(record: Record) -> str | None:
    """Return the currency in its own column or, failing that, beside the price."""
    if record["currency"]:
        return parse_currency(record["currency"])
    price_text = record["price"] or record["sale_price"]
    return None if price_text.replace(".", "").isdigit() else extract_currency(price_text)


@lru_cache(maxsize=4096, typed=True)  # a NumericCell is parsed differently from an equal str
def _parse_cell_price(text: str) -> Decimal | None:
    """Like `parse_price`. A formula's result, such as 129.987, is rounded as the spreadsheet displays it."""
    price = parse_price(text)
    return price.quantize(_CENT, ROUND_HALF_UP) if price and 1 < price < _MAX_ROUNDED_PRICE and price % _CENT else price


def _parse_prices(record: Record) -> tuple[Decimal | None, Sale | None]:
    """Return the price, and the sale if it has a period. A file can stay unchanged past either end of that period."""
    price = _parse_cell_price(record["price"])
    if not (sale_price := record["sale_price"] and _parse_cell_price(record["sale_price"])):
        return price, None
    start, _, end = record["sale_period"].partition("/")
    start, end = start or record["sale_start"], end or record["sale_end"]
    if not start and not end:
        return sale_price, None
    if len(end) == _DATE_LENGTH:  # the last day is included
        end += " 23:59:59"
    # Exports write hours without a leading zero.
    start_time, end_time = (parse_datetime(re.sub(r" (?=\d:)", " 0", text)) for text in (start, end))
    if (start and start_time is None) or (end and end_time is None):
        return price, None  # a period that cannot be read may be over
    return price, Sale(sale_price, start_time, end_time)
