"""Converts raw values to the fields of a `Product`. Every catalog source uses these conversions."""

import html
import re
from collections.abc import Iterable
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import lru_cache

from graph.domain.product import Availability, Variant
from graph.text.amounts import parse_amount_candidates
from graph.text.currencies import get_currency_code
from storage.file_readers import NumericCell
from storage.knowledge.readers.markup import parse_html
from storage.orders.tabular.cells import NO_LABELS, YES_LABELS
from storage.orders.tabular.dates import parse_date_candidates

MAX_NAME_LENGTH = 200
MAX_DESCRIPTION_LENGTH = 2000
_MAX_MARKUP_LENGTH = 20_000

_PRIVATE_NAME = re.compile(
    r"(?i)\b(?:costs?|cogs|purchas\w*|wholesale|suppliers?|margin|markup|dealer|internal|закуп\w*|себестоим\w*"
    r"|опт|оптов\w*|поставщик\w*|наценк\w*|марж\w*|дилер\w*|входн\w+ цен\w*|внутренн\w+ цен\w*)\b"
)
_HIDDEN_SECTION = re.compile(
    r"(?i)(?:archived?|hidden|drafts?|discontinued|архив(?:ные)?|скрытые|черновики?|снят[оы]е? с продажи)"
    r"(?: (?:products|items|товары|товаров))?[\d\s()./–-]*"
)
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]*>")
_DOTTED_DATE = re.compile(r"^(\d\d)\.(\d\d)\.(\d{4})")
_STOCK_COUNT = re.compile(
    r"(-?(?:[1-9]\d{0,2}(?:[.,](?!000)\d{3})+|\d[\d\s]{0,11}))(?:[.,]\d+)?\s*(?:шт|pcs|pc|units?)?\.?"
)
_STOCK_LOWER_BOUND = re.compile(r"(?:>=?|≥|более|больше|от|over|more than)\s*\d+.*|[1-9]\d*\+")
_LABELS_BY_AVAILABILITY: dict[Availability, Iterable[str]] = {
    "in_stock": (
        *YES_LABELS,
        *("+", "in stock", "instock", "available", "low stock", "limited availability"),
        *("есть", "в наличии", "есть в наличии", "на складе", "много", "мало", "достаточно"),
    ),
    "backorder": (
        *("backorder", "onbackorder", "on backorder", "preorder", "pre order", "made to order"),
        *("под заказ", "на заказ", "предзаказ"),
    ),
    "out_of_stock": (
        *NO_LABELS,
        *("out of stock", "outofstock", "sold out", "unavailable", "not available", "discontinued"),
        *("нет в наличии", "нет на складе", "отсутствует", "закончился", "распродано", "ожидается"),
    ),
}
_AVAILABILITY_BY_LABEL = {label: value for value, labels in _LABELS_BY_AVAILABILITY.items() for label in labels}


def is_private_name(name: str) -> bool:
    """Return True if the column, sheet or property called `name` is about what the shop pays, or to whom."""
    return bool(_PRIVATE_NAME.search(name.replace("_", " ")))


def is_hidden_section(title: str) -> bool:
    """Return True if the sheet or the heading called `title` holds products that are not for sale."""
    return bool(_HIDDEN_SECTION.fullmatch(title.strip(" :")))


def clean_name(text: str) -> str:
    """Return `text` as one line of at most MAX_NAME_LENGTH characters, with its character references decoded."""
    return " ".join((html.unescape(text) if ";" in text else text).split())[:MAX_NAME_LENGTH]


def clean_description(text: str) -> str:
    """Return the start of `text`, which may be HTML, as plain text."""
    text = text[:_MAX_MARKUP_LENGTH]
    if _MARKUP.search(text):
        text = " ".join(block.text for block in parse_html(text))
    elif ";" in text:
        text = html.unescape(text)
    return " ".join(text.split())[:MAX_DESCRIPTION_LENGTH]


def clean_properties(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return the public, non-empty `pairs` by name. The values of a repeated name are joined."""
    properties: dict[str, str] = {}
    for raw_name, raw_value in pairs:
        if (name := _clean_property_name(raw_name)) and (value := _clean_property_value(raw_value)):
            properties[name] = f"{properties[name]}, {value}" if properties.get(name, value) != value else value
    return properties


def parse_price(text: str) -> Decimal | None:
    """Return the price in `text`. Zero is how exports write "price on request", so it is unknown."""
    amounts = parse_amount_candidates(text, is_numeric_cell=isinstance(text, NumericCell)).values()
    price = max(amounts, default=None)  # `1,500` and `1.500` are thousands, because a price has no third decimal
    return price if price and price > 0 else None


def parse_decimal_price(value: object) -> Decimal | None:
    """Like `parse_price`, for a machine-written `value`, whose point is always a decimal point."""
    text = str(value or "").strip()
    return parse_price(NumericCell(text) if re.fullmatch(r"\d{1,15}\.\d{1,15}", text) else text)


def parse_currency(label: str) -> str | None:
    return get_currency_code(label) or (label.upper() if re.fullmatch("[A-Za-z]{3}", label) else None)


@lru_cache(maxsize=1024, typed=True)
def parse_stock_count(text: str) -> int | None:
    """Return the whole units in `text`. `1,400` is grouped, and `5,000` is 5, as accounting programs write it."""
    whole_part = text.partition(".")[0] if isinstance(text, NumericCell) else text
    match = _STOCK_COUNT.fullmatch(whole_part.lower())
    return int(re.sub(r"[\s.,]", "", match[1])) if match else None


@lru_cache(maxsize=1024)
def parse_availability(text: str) -> Availability | None:
    """Return what the word, the flag or the count in `text` says, or None if it is blank or unknown."""
    label = re.sub(r"[\s_]+|(?<=\w)-", " ", text.casefold()).strip(" .")
    if availability := _AVAILABILITY_BY_LABEL.get(label):
        return availability
    if match := _STOCK_COUNT.fullmatch(label):
        return "in_stock" if not label.startswith("-") and re.search("[1-9]", match[0]) else "out_of_stock"
    return "in_stock" if _STOCK_LOWER_BOUND.fullmatch(label) else None


def parse_datetime(text: str) -> datetime | None:
    """Parse the ISO 8601 or 31.01.2030 `text`. The result is naive unless `text` has an offset."""
    try:
        return datetime.fromisoformat(_DOTTED_DATE.sub(r"\3-\2-\1", text.strip()))
    except ValueError:
        return None


def parse_timestamp(text: str) -> float | None:
    """Like `parse_datetime`, for a `text` that is in UTC unless it has an offset."""
    moment = parse_datetime(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if moment else None


@lru_cache(maxsize=1024)
def parse_date(text: str) -> date | None:
    """Return the date in `text`, or None if it has none or its day and month could be swapped."""
    text = _DOTTED_DATE.sub(r"\3-\2-\1", text)
    dates = {moment.date() for moment in parse_date_candidates(text, UTC).values()} if text else set()
    return dates.pop() if len(dates) == 1 else None


def build_variant(
    sku: str | None,
    options: dict[str, str],
    price: Decimal | None,
    availability: Availability | None,
    stock: int | None = None,
    restock_date: date | None = None,
) -> Variant:
    """Return a variant whose `stock` is dropped if it contradicts `availability`, as an untracked count does."""
    if stock is not None:
        stock = max(stock, 0) if (stock > 0) == (availability == "in_stock") else None
    return Variant(clean_name(sku) if sku else None, options, price, availability, stock, restock_date)


@lru_cache(maxsize=1024)
def _clean_property_name(name: str) -> str:
    return "" if is_private_name(name) else clean_name(name)


_clean_property_value = lru_cache(maxsize=4096)(clean_name)  # equal values then share one string
