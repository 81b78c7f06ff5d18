"""Detects which column of a table holds each field of an order."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC

from graph.text.amounts import parse_amount_candidates
from storage.file_readers import Row
from storage.orders.known_headers import AMBIGUOUS_ETA_HEADERS, FIELDS
from storage.orders.numbers import split_number_and_date, strip_number_prefix
from storage.orders.tabular.cells import EMPTY_VALUES, NO_LABELS, YES_LABELS, Cells
from storage.orders.tabular.dates import parse_date_candidates
from storage.orders.tabular.headers import (
    EVENT_FIELD_BY_KEY,
    KEYS_BY_FIELD,
    ColumnOverrides,
    normalize_header,
    parse_header,
)
from storage.orders.tabular.payment_labels import get_payment_status

ItemColumns = dict[str, int]  # The column indexes that describe one item, by field.

CONTACT_FIELDS = ("phone", "email", "telegram_id")
NAME_FIELDS = ("name", "first_name", "last_name")
# These fields may have several columns, of which the first non-empty one is used.
_MULTI_COLUMN_FIELDS = ("name", "phone", "email", "country", "payment_method", "options")
ITEM_DETAIL_FIELDS = ("quantity", "price", "line_total", "category", "item_id", "refunded_quantity")
# Headers such as `Type` and `Size` repeat in many exports. A repeated one is left unread, and the file is accepted.
_OPTIONAL_FIELDS = ("row_type", "options", "net_sales", "item_count", "item_id", "payment_method")
_MONEY_FIELDS = ("total", "shipment_total", "refunded", "price", "line_total")
_ITEM_FIELD_BY_SUFFIX = {"name": "item", "quantity": "quantity", "price": "price", "total": "line_total"}

_VAGUE_NUMBER_KEYS = KEYS_BY_FIELD["number"][KEYS_BY_FIELD["number"].index("number") :]
_ORDER_TOTAL_KEYS = KEYS_BY_FIELD["total"][: KEYS_BY_FIELD["total"].index("totalamount")]
_NUMBERED_ITEM_KEY = re.compile(r"(?:lineitem|товар|item|product)\d+")
_NUMBERED_ITEM_FIELD_KEY = re.compile(r"(?:product)?item(\d+)(name|quantity|price|total)")
_CARRIER_TRACKING_KEY = re.compile(r"трекномер(?!.*возврат)\w+|(?:usps|ups|fedex|dhl)tracking(?:number|#)?")
_FORMATTED_TOTAL_KEY = re.compile(r"\w+(?:formatted|форматир\w+|formatiert|formatée?s?|formateados?|conformato)")
_SKU_KEYS = {"sku", "артикул", "item#"}
_AMOUNT_FIELD_BY_EVENT = {"paid_at": "paid", "refunded_at": "refunded"}
_IDENTIFIER = re.compile(r"(?!\d+[/-]\d+[/-]\d+$)(?=\D*\d)[\w/-]{4,}")
_WORDS_OR_PHONE = re.compile(r"(?=.*[a-zа-я]{3})(?:\D+|.* .*)|\+.*|[78]\W*9(?:\W*\d){9}", re.DOTALL)


class ColumnError(Exception):
    """The header cannot be used. The message gives the reason, and the caller adds the table's name."""


@dataclass(frozen=True)
class ColumnLayout:
    header: Sequence[str]
    columns: dict[str, list[int]]  # Column indexes, by field.
    item_groups: list[ItemColumns]  # A single group, or one for each of `Item 1 Name`, `Item 2 Name` and so on.
    currency: str | None  # From a header such as `Сумма, руб.`.
    is_total_ambiguous: bool  # With one row for each item, `Сумма` can be the order's total or the line's.
    is_eta_ambiguous: bool  # `Дата доставки` is the expected date until the order is delivered.

    @property
    def is_russian(self) -> bool:
        headers = (self.header[index] for indexes in self.columns.values() for index in indexes)
        return any(re.search("[а-я]", header.lower()) for header in headers)

    def list_indexes(self, *fields: str) -> list[int]:
        """List the distinct column indexes of `fields`, including those in the item groups."""
        indexes = [index for field in fields for index in self.columns.get(field, ())]
        indexes += [group[field] for group in self.item_groups for field in fields if field in group]
        return list(dict.fromkeys(indexes))

    def iterate_values(self, field: str, rows: Sequence[Cells]) -> Iterator[str]:
        """Yield the non-empty cells of `field` in `rows`, column by column."""
        return (row[index] for index in self.columns.get(field, ()) for row in rows if index in row)

    def get_first_value(self, field: str, rows: Sequence[Cells]) -> str:
        return next(self.iterate_values(field, rows), "")

    def list_read_indexes(self) -> list[int]:
        return self.list_indexes(*self.columns, "item", *ITEM_DETAIL_FIELDS)

    def list_unread_headers(self) -> tuple[str, ...]:
        read_indexes = set(self.list_read_indexes())
        return tuple(
            " ".join(name.split()) for index, name in enumerate(self.header) if name and index not in read_indexes
        )

    def describe_columns(self) -> tuple[str, ...]:
        """Return "<field>: <its headers>" for each detected field."""
        columns = self.columns | ({"item": [group["item"] for group in self.item_groups]} if self.item_groups else {})
        return tuple(
            f"{field}: {', '.join(self.header[index] for index in indexes)}" for field, indexes in columns.items()
        )


def detect_layout(header: Sequence[str], overrides: ColumnOverrides, sample_rows: Sequence[Row]) -> ColumnLayout:
    """Assign the columns of `header` to fields. `overrides` take precedence; `sample_rows` resolve vague headers."""
    keys, currencies = zip(*map(parse_header, header), strict=True)
    columns = {
        field: [_find_override_column(header, field, name) for name in names if name]
        for field, names in overrides.items()
    }
    overridden_indexes = {index for indexes in columns.values() for index in indexes}
    unassigned: dict[str, list[int]] = defaultdict(list)  # Column indexes, by header key.
    for index, key in enumerate(keys):
        if index not in overridden_indexes:
            unassigned[key].append(index)
    samples = {
        key: [row[index] for row in sample_rows if index < len(row) and row[index]]
        for key, (index, *_) in unassigned.items()
    }

    for field, candidate_keys in _list_candidate_keys(samples).items():
        if field in overrides:
            continue
        matching_keys = [key for key in candidate_keys if key in unassigned]
        for key in matching_keys if field in _MULTI_COLUMN_FIELDS else matching_keys[:1]:
            indexes = unassigned.pop(key)
            if len(indexes) > 1 and field in _OPTIONAL_FIELDS:
                continue
            _reject_duplicate_columns(header, field, indexes, sample_rows)
            columns.setdefault(field, []).extend(indexes)
    if "items" not in columns:
        item_keys = sorted(filter(_NUMBERED_ITEM_KEY.fullmatch, unassigned), key=_get_natural_sort_key)
        columns["items"] = [index for key in item_keys for index in unassigned[key]]
    columns = {field: indexes for field, indexes in columns.items() if indexes}

    if "number" not in columns:
        raise ColumnError(
            f"no column holds the order number among {_format_headers(header)}. Name it as `number` under [columns] "
            "in the ORDERS_MAPPING file"
        )
    if "number" not in overrides:
        number_index = columns["number"][0]
        unused_samples = {header[indexes[0]]: samples[key] for key, indexes in unassigned.items() if key}
        _reject_ambiguous_number_column(header[number_index], samples[keys[number_index]], unused_samples)

    header_currencies = (currencies[index] for field in _MONEY_FIELDS for index in columns.get(field, ()))
    has_vague_total = (
        "total" in columns and "total" not in overrides and keys[columns["total"][0]] not in _ORDER_TOTAL_KEYS
    )
    eta_keys = {keys[index] for index in columns.get("eta", ()) if index not in overridden_indexes}
    return ColumnLayout(
        header=header,
        columns=columns,
        item_groups=_group_item_columns(columns, unassigned),
        currency=next(filter(None, header_currencies), None),
        is_total_ambiguous=has_vague_total and "item" in columns and "line_total" not in columns,
        is_eta_ambiguous=not eta_keys.isdisjoint(map(normalize_header, AMBIGUOUS_ETA_HEADERS)),
    )


def _list_candidate_keys(samples: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """List the header keys to try for each field, adjusted for a table with these `samples` of cells by header key."""

    def has_column(*fields: str) -> bool:
        return any(key in samples for field in fields for key in KEYS_BY_FIELD[field])

    candidates = {field: list(KEYS_BY_FIELD[field]) for field in FIELDS}
    # `Заказ` can hold the ordered goods, and `Номер` can hold a phone.
    vague_keys = [key for key in _VAGUE_NUMBER_KEYS if key in samples]
    if plausible_keys := [key for key in vague_keys if _is_order_number_column(samples[key])]:
        candidates["number"] = [key for key in candidates["number"] if key in plausible_keys or key not in vague_keys]
    if {"lineitemname", "financialstatus"} & samples.keys():  # Shopify calls the order number `Name`.
        candidates["number"].insert(candidates["number"].index("orderid"), "name")
    if "tranid" in samples:  # Tilda translates the customer's `Name` as `Название`.
        candidates["name"].append("название")
    elif "name" in samples and not has_column("item", "items") and _is_item_name_column(list(samples)):
        candidates["name"].remove("name")
        candidates["item"].append("name")
    if "quantitypurchased" in samples:  # Amazon's `item-price` is the line total.
        candidates["price"].remove("itemprice")
        candidates["line_total"].append("itemprice")
    if not has_column("item", "items", "quantity"):  # Without items, a price can only be the order's total.
        candidates["total"] += ["price", "цена"]
    if {"оплачено", "предоплата", "суммаоплаты"} & samples.keys():  # Beside these, `К оплате` is the balance due.
        candidates["total"] = [key for key in candidates["total"] if not key.endswith("коплате")]
    if has_column("price") and not has_column("quantity") and _is_quantity_column(samples.get("amount", ())):
        candidates["total"].remove("amount")
        candidates["quantity"].append("amount")
    for key in ("total", "всего"):  # Beside another total, this column may be the item count.
        if _is_quantity_column(samples.get(key, ())) and len(samples.keys() & set(candidates["total"])) > 1:
            candidates["total"].remove(key)
    candidates["total"] += filter(_FORMATTED_TOTAL_KEY.fullmatch, samples)
    if not has_column("item", "items"):
        candidates["options"] = []
    for key in filter(EVENT_FIELD_BY_KEY.__contains__, samples):
        candidates |= {field: [other for other in keys if other != key] for field, keys in candidates.items()}
        if field := _detect_event_field(EVENT_FIELD_BY_KEY[key], samples[key]):
            candidates[field].append(key)
    candidates["tracking_number"] += filter(_CARRIER_TRACKING_KEY.fullmatch, samples)
    return candidates


def _is_item_name_column(keys: Sequence[str]) -> bool:
    """Return True if `Name` names the item: it follows the item's code, or another column names the customer."""
    index = keys.index("name")
    if index and keys[index - 1] in _SKU_KEYS:
        return True
    customer_keys = {*KEYS_BY_FIELD["name"], *KEYS_BY_FIELD["first_name"]} - {"name"}
    neighbour_keys = keys[max(index - 1, 0) : index + 2]
    item_keys = {*_SKU_KEYS, *KEYS_BY_FIELD["quantity"], *KEYS_BY_FIELD["price"]}
    return not customer_keys.isdisjoint(keys) and not item_keys.isdisjoint(neighbour_keys)


def _detect_event_field(event_field: str, cells: Sequence[str]) -> str | None:
    """Return the field of a column whose header names the event `event_field`, judging by its sample `cells`."""
    labels = {cell.lower() for cell in cells if cell.lower() in NO_LABELS or cell not in EMPTY_VALUES}
    amount_field = _AMOUNT_FIELD_BY_EVENT.get(event_field)
    is_flag = labels <= YES_LABELS | NO_LABELS
    if amount_field and not (is_flag and labels - {"0"}) and all(map(parse_amount_candidates, labels)):
        return amount_field if labels or amount_field == "refunded" else event_field
    if is_flag or any(parse_date_candidates(label, UTC) for label in labels):
        return event_field
    if event_field == "paid_at":
        return "payment_status" if any(map(get_payment_status, labels)) else "payment_method"
    return "refunds" if event_field == "refunded_at" and any("amount:" in label for label in labels) else None


def _group_item_columns(columns: Mapping[str, list[int]], unassigned: Mapping[str, list[int]]) -> list[ItemColumns]:
    """Return the unnumbered item columns and then each numbered group. A group without a name column is dropped."""
    groups: dict[str, ItemColumns] = defaultdict(dict)
    groups[""] = {field: columns[field][0] for field in ("item", *ITEM_DETAIL_FIELDS) if field in columns}
    for key, indexes in unassigned.items():
        if match := _NUMBERED_ITEM_FIELD_KEY.fullmatch(key):
            item_number, suffix = match.groups()
            groups[item_number][_ITEM_FIELD_BY_SUFFIX[suffix]] = indexes[0]
    return [groups[number] for number in sorted(groups, key=_get_natural_sort_key) if "item" in groups[number]]


def _is_quantity_column(cells: Sequence[str]) -> bool:
    return not {"1", "2"}.isdisjoint(cells) and max(map(len, cells)) < 3


def _is_order_number_column(cells: Sequence[str]) -> bool:
    """Return True if at least half of `cells` are neither words nor phones."""
    number_count = sum(not _WORDS_OR_PHONE.fullmatch(_extract_order_number(cell)) for cell in cells)
    return 2 * number_count >= max(len(cells), 1)


def _extract_order_number(cell: str) -> str:
    return strip_number_prefix(split_number_and_date(cell)[0])


def _reject_duplicate_columns(header: Sequence[str], field: str, indexes: list[int], rows: Sequence[Row]) -> None:
    """Raise `ColumnError` if the columns at `indexes`, which share a header, cannot all be `field`."""
    if len(indexes) == 1:
        return
    # Each form on a site can add its own `Phone` column. Two values in one row may be the buyer's and the courier's.
    has_conflict = any(len({row[index] for index in indexes if index < len(row)} - {""}) > 1 for row in rows)
    if field not in _MULTI_COLUMN_FIELDS or has_conflict:
        positions = " and ".join(str(index + 1) for index in indexes)
        raise ColumnError(f"columns {positions} are both called “{header[indexes[0]]}”. Rename the one to ignore")


def _reject_ambiguous_number_column(name: str, cells: Sequence[str], unused_samples: Mapping[str, list[str]]) -> None:
    """Raise `ColumnError` if an unused column may hold the order number instead of the detected column `name`.

    `№` may be a row counter that restarts in each export. `Number` beside `Order` may be a quantity or a house number.
    """
    key = normalize_header(name)
    is_sequential = len(cells) > 1 and all(cell == str(position) for position, cell in enumerate(cells[:3], 1))
    for other_name, other_cells in unused_samples.items():
        other_key = normalize_header(other_name)
        if key in ("#", "no") and is_sequential:
            reason = "may only count the rows"
            is_alternative = (
                len(set(other_cells)) > 1
                and all(map(_IDENTIFIER.fullmatch, other_cells))
                and other_key not in ("sku", "артикул")
            )
        else:
            reason = "may count something else"
            is_alternative = (
                key in ("number", "номер")
                and other_key in ("order", "заказ", "заказпокупателя", "заказклиента")
                and _is_order_number_column(other_cells)
                and _extract_order_number(other_cells[0]) not in map(strip_number_prefix, cells)
            )
        if is_alternative:
            raise ColumnError(
                f"column “{name}” {reason}, and “{other_name}” may hold the order number. Name the right one as "
                "`number` under [columns] in the ORDERS_MAPPING file"
            )


def _get_natural_sort_key(key: str) -> tuple[int, str]:
    """Sort `item2` before `item10`."""
    return len(key), key


def _find_override_column(header: Sequence[str], field: str, name: str) -> int:
    """Return the index of the only column called `name`, which the mapping assigns to `field`."""
    key = normalize_header(name)
    indexes = (
        [index for index, cell in enumerate(header) if cell == name]
        or [index for index, cell in enumerate(header) if normalize_header(cell) == key]
        or [index for index, cell in enumerate(header) if parse_header(cell).key == key]
    )
    if len(indexes) != 1:
        problem = "there are several such columns" if indexes else f"the columns are {_format_headers(header)}"
        raise ColumnError(f"ORDERS_MAPPING names “{name}” as `{field}`, but {problem}")
    return indexes[0]


def _format_headers(header: Sequence[str]) -> str:
    names = [f"“{' '.join(cell.split())[:30]}”" for cell in header if cell]
    return ", ".join(names[:12]) + (" and others" if len(names) > 12 else "")
