"""Parses a cell that lists several items of an order."""

import re
from decimal import Decimal

from graph.domain.order import Item
from graph.text.amounts import parse_amount
from storage.orders.tabular.cells import parse_key_value_cell
from storage.orders.values import compute_unit_price, convert_quantity

_QUANTITY_PATTERN = r"(?P<quantity>\d{1,6}(?:[.,]\d{1,2})?)"
_ITEM_FORMATS = [
    re.compile(pattern)
    for pattern in (
        rf"(?P<name>.+) [xх×] ?{_QUANTITY_PATTERN} ?[≡=] ?(?P<total>.+)",  # Tilda
        rf"(?P<name>.+) [-–—] {_QUANTITY_PATTERN} ?[xх×] ?[\d .,]+ ?[≡=] ?(?P<total>.+)",
        rf"(?P<name>.+?),? (?:[-–—xх×] ?|\()?{_QUANTITY_PATTERN} ?(?:шт|pcs)\.?\)?",
        # `Rug 60 x 90` is a size, so these two formats reject digits on both sides of the `x`.
        rf"(?P<name>.*[^\d\s]) \(?[xх×] ?{_QUANTITY_PATTERN}\)?",
        rf"{_QUANTITY_PATTERN} ?[xх×] (?P<name>\D.*)",
    )
]
_STARTS_WITH_QUANTITY = re.compile(r"\d+ ?[xх×] \D")
_LEADING_QUANTITY = re.compile(rf", (?={_STARTS_WITH_QUANTITY.pattern})")
_KEY_VALUE_ITEM = re.compile(r"(?:id:\d+\|)?name:")
_OPTION = re.compile(r"(?:^|[,;|\n]) *([^,;|:=\n]{1,50})[:=] *(.*?)(?=[,;|\n][^,;|:=\n]{1,50}[:=]|$)", re.DOTALL)
_MAX_ENTRY_LENGTH = 500


def parse_items(cell: str, decimal_mark: str | None) -> list[Item]:
    """Return the items that `cell` lists. `decimal_mark` resolves an ambiguous quantity or total."""
    if _KEY_VALUE_ITEM.match(cell):
        return [_parse_key_value_item(entry) for entry in re.split(r";(?=(?:id:\d+\|)?name:)", cell)]
    if cell.isdigit():  # A column named `Items` can hold the item count.
        return []
    items: list[Item] = []
    entries = (" ".join(entry.split()) for entry in re.split(r"[\r\n]|(?<!&amp);", cell))
    for entry in filter(None, entries):
        # A comma is often part of a name, so it separates items only if each of them has a quantity.
        parts = _LEADING_QUANTITY.split(entry) if _STARTS_WITH_QUANTITY.match(entry) else entry.split(", ")
        comma_separated_items = [_parse_item_with_quantity(part, decimal_mark) for part in parts]
        if all(comma_separated_items):
            items += filter(None, comma_separated_items)
        else:
            items.append(_parse_item_with_quantity(entry, decimal_mark) or Item(name=entry))
    return items


def parse_options(cell: str, default_name: str) -> dict[str, str]:
    """Parse `Color: Red, Size: M`. A `cell` with no option names is the value of the option `default_name`."""
    pairs = _OPTION.findall(cell) if _OPTION.match(cell) else [(default_name, cell)]
    # WooCommerce prefixes its private metadata with `_`, and product attributes with `pa_`.
    return {name.strip().removeprefix("pa_"): value.strip() for name, value in pairs if name[:1] != "_" and value}


def _parse_key_value_item(entry: str) -> Item:
    """Parse WooCommerce's `name:…|quantity:…|total:…`, in which the total excludes the tax."""
    fields = parse_key_value_cell(entry)

    def get_amount(*keys: str) -> Decimal | None:
        return parse_amount(next((fields[key] for key in keys if key in fields), ""), ".")

    quantity, total, refunded = get_amount("quantity"), get_amount("total"), get_amount("refunded")
    quantity = Decimal(1) if quantity is None else quantity
    refunded_quantity = get_amount("refunded_qty")
    if not refunded_quantity and refunded is not None and total:
        refunded_quantity = quantity if abs(refunded) >= total else None if refunded else Decimal(0)
    return Item(
        id=fields.get("id") or fields.get("item_id") or None,
        name=fields["name"],
        options=parse_options(fields.get("meta", ""), "meta"),
        quantity=convert_quantity(quantity),
        refunded_quantity=None if refunded_quantity is None else convert_quantity(abs(refunded_quantity)),
        price=compute_unit_price(total and total + (get_amount("total_tax", "tax") or 0), quantity),
    )


def _parse_item_with_quantity(entry: str, decimal_mark: str | None) -> Item | None:
    if len(entry) > _MAX_ENTRY_LENGTH:
        return None
    for item_format in _ITEM_FORMATS:
        if match := item_format.fullmatch(entry):
            return _build_item(match["name"], match["quantity"], match.groupdict().get("total", ""), decimal_mark)
    return None


def _build_item(name: str, quantity_text: str, total_text: str, decimal_mark: str | None) -> Item:
    quantity = parse_amount(quantity_text, decimal_mark)
    if quantity is None:
        quantity = Decimal(1)
    price = compute_unit_price(parse_amount(total_text, decimal_mark), quantity)
    return Item(name=name, quantity=convert_quantity(quantity), price=price)
