"""Normalizes column headers, and finds the header row of a sheet."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from graph.text.currencies import get_currency_code
from storage.file_readers import Row
from storage.orders.known_headers import EVENT_HEADERS_BY_FIELD, FIELDS, HEADERS_BY_FIELD, QUALIFIERS_BY_FIELD

NumberedRows = Iterator[tuple[int, Row]]
ColumnOverrides = Mapping[str, list[str]]  # The mapping's [columns] section: the shop's headers, by field.

_MAX_HEADER_SEARCH_ROWS = 50
_MAX_HEADER_LENGTH = 100
_HEADER_WITH_UNIT = re.compile(r"(.+?)(?:[\s,(\[_]+(?:in |в )?([^\s,()\[\]_]+)[)\]]?|([$€£₽]))")


class ParsedHeader(NamedTuple):
    key: str
    currency: str | None


def normalize_header(header: str) -> str:
    """Return the key by which headers are compared: `header` case-folded, without spaces or punctuation."""
    return re.sub(r"[^\w#]|_", "", header.replace("№", "#").casefold().replace("ё", "е"))


def _list_header_keys(field: str) -> list[str]:
    """List the keys of the known headers of `field`. Its own name comes first unless it is already listed."""
    keys = [normalize_header(header) for header in HEADERS_BY_FIELD[field].split(",")]
    field_key = normalize_header(field)
    keys = keys if field_key in keys else [field_key, *keys]
    qualifiers = map(normalize_header, QUALIFIERS_BY_FIELD.get(field, "").split(","))
    return list(dict.fromkeys(keys + [key + qualifier for qualifier in qualifiers for key in keys]))


KEYS_BY_FIELD = {field: _list_header_keys(field) for field in FIELDS}
EVENT_FIELD_BY_KEY = {
    normalize_header(header): field
    for field, headers in EVENT_HEADERS_BY_FIELD.items()
    for header in headers.split(",")
}
_KNOWN_KEYS = {key for keys in KEYS_BY_FIELD.values() for key in keys}
# `ID` and `№` are excluded, because any numbered list has them.
_ORDER_NUMBER_KEYS = KEYS_BY_FIELD["number"][: KEYS_BY_FIELD["number"].index("id")]


def parse_header(header: str) -> ParsedHeader:
    """Return the key of `header` without a trailing unit, and that unit's currency, as in `Сумма, руб.`."""
    if len(header) < _MAX_HEADER_LENGTH and (match := _HEADER_WITH_UNIT.fullmatch(header)):
        unit = match[2] or match[3]
        currency = get_currency_code(unit)
        # In `Цена за шт`, `шт` is part of the name.
        if currency or (unit.rstrip(".").lower() in ("шт", "pcs") and "за" not in header.split()):
            return ParsedHeader(normalize_header(match[1]), currency)
    return ParsedHeader(normalize_header(header), None)


def count_known_headers(row: Sequence[str], overrides: ColumnOverrides) -> int:
    """Count the distinct cells of `row` that are known headers or are named in `overrides`."""
    return _count_keys(row, _collect_known_keys(overrides))


def _collect_known_keys(overrides: ColumnOverrides) -> set[str]:
    return (_KNOWN_KEYS | {parse_header(name).key for names in overrides.values() for name in names}) - {""}


def _count_keys(row: Sequence[str], known_keys: set[str]) -> int:
    return len(known_keys.intersection(parse_header(cell).key for cell in row))


def is_order_header(header: Sequence[str], overrides: ColumnOverrides) -> bool:
    """Return True if `header` belongs to a table of orders, as opposed to another list such as a price list."""
    keys = {parse_header(cell).key for cell in header}
    if "financialstatus" in keys:  # Shopify's export, whose order number column is called `Name`.
        return True
    number_keys = [parse_header(name).key for name in overrides.get("number", ())] or _ORDER_NUMBER_KEYS
    return count_known_headers(header, overrides) > 1 and not keys.isdisjoint(number_keys)


def split_header_and_rows(sheet: Iterator[Row], overrides: ColumnOverrides) -> tuple[Row, NumberedRows] | None:
    """Return the header of `sheet` and the non-empty rows below it, or None if `sheet` is empty.

    The header is the first of the leading rows that has the most known headers.
    """
    rows = ((row_number, row) for row_number, row in enumerate(sheet, 1) if any(row))
    leading_rows = list(islice(rows, _MAX_HEADER_SEARCH_ROWS))
    if not leading_rows:
        return None
    known_keys = _collect_known_keys(overrides)
    scores = [_count_keys(row, known_keys) for _, row in leading_rows]
    header_index = scores.index(max(scores))
    # A header can span two rows, with `Покупатель` above `ФИО` and `Телефон`. Either may have scored higher.
    for upper_index in (header_index, header_index - 1):
        header_rows = [row for _, row in leading_rows[max(upper_index, 0) : upper_index + 2]]
        if len(header_rows) == 2 and all(_is_header_row(row, known_keys) for row in header_rows):
            return _merge_header_rows(*header_rows), chain(leading_rows[upper_index + 2 :], rows)
    return leading_rows[header_index][1], chain(leading_rows[header_index + 1 :], rows)


def _is_header_row(row: Row, known_keys: set[str]) -> bool:
    return _count_keys(row, known_keys) > 1 and not any(map(str.isdigit, "".join(row)))


def _merge_header_rows(upper_row: Row, lower_row: Row) -> Row:
    """Merge a two-row header. A name that repeats in `lower_row` is prefixed with its group: `Курьер Телефон`."""
    header = []
    group_name = ""
    for upper_cell, lower_cell in zip_longest(upper_row, lower_row, fillvalue=""):
        group_name = upper_cell or group_name
        is_repeated = lower_cell and lower_row.count(lower_cell) > 1
        header.append(f"{group_name} {lower_cell}".strip() if is_repeated else lower_cell or upper_cell)
    return header
