"""Converts raw values to the fields of an `Order`. Every source uses these conversions."""

from collections.abc import Iterable
from decimal import Decimal


def join_unique(parts: Iterable[str | None], separator: str = ", ") -> str | None:
    """Join the distinct non-blank `parts`, with their whitespace collapsed. Return None if there are none."""
    single_line_parts = (" ".join(part.split()) for part in parts if part and part.strip())
    return separator.join(dict.fromkeys(single_line_parts)) or None


def parse_web_url(text: str | None) -> str | None:
    """Return `text` if it is an HTTP or HTTPS URL, and None otherwise."""
    return text if text and text.lower().startswith(("http://", "https://")) else None


def convert_quantity(quantity: Decimal) -> int | float:
    """Return `quantity` as an int if it is integral, and as a float otherwise."""
    return int(quantity) if quantity == quantity.to_integral_value() else float(quantity)


def compute_unit_price(line_total: Decimal | None, quantity: Decimal) -> Decimal | None:
    """Divide `line_total` by `quantity`. Return None if that needs rounding, since nobody paid a rounded price."""
    if line_total is None or not quantity:
        return None
    price = line_total / quantity
    return price if price * 100 == (price * 100).to_integral_value() else None
