"""Normalizes and matches order numbers. An ambiguous number matches no order."""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")
MAX_NUMBER_LENGTH = 100

_NUMBER_PREFIX = re.compile(r"^(?:[\s#№'\u200b-\u200f\ufeff]|(?:no|nr|n°)\.?(?=[\s#])|no\.)+", re.IGNORECASE)
_DASHES_TO_HYPHEN = str.maketrans("‐‑‒–—−", "------")
# Customers with a Russian keyboard type the Cyrillic homoglyph of a Latin letter.
_HOMOGLYPHS_TO_LATIN = str.maketrans("АВЕКМНОРСТУХ", "ABEKMHOPCTYX")
_DIGITS_OR_LETTERS = re.compile(r"\d+|[^\W\d_]+")
_GROUPED_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[\s.,]\d{3})+")
_DOCUMENT_TITLE = re.compile(r"(?:[^\W\d]+ ){0,4}(?:№ ?)?(\S+) от (\d.*)")
_SINGLE_INTEGER = re.compile(r"[\D0]*([1-9]\d*)\D*")


def strip_number_prefix(number: str) -> str:
    """Remove a leading `#`, `№` or `No.` from `number`."""
    return number if number.isdigit() else _NUMBER_PREFIX.sub("", number).strip()


def split_number_and_date(cell: str) -> tuple[str, str]:
    """Split a 1C document title such as `Заказ клиента 00-004412 от 03.12.2026`. Other text gives (`cell`, "")."""
    match = _DOCUMENT_TITLE.fullmatch(cell) if " от " in cell else None
    return (match[1], match[2]) if match else (cell, "")


def normalize_number(number: str) -> str:
    """Return a canonical form, which is equal for `wc-2041`, `WC 2041` and `wc2041` but not for `1-23` and `12-3`."""
    if number.isdigit() or _GROUPED_THOUSANDS.fullmatch(number := strip_number_prefix(number)):
        return "".join(filter(str.isdigit, number))
    return "-".join(_DIGITS_OR_LETTERS.findall(number.upper().translate(_HOMOGLYPHS_TO_LATIN)))


def get_short_number(number: str) -> str:
    """Return the only integer in `number` (`4412` for `00-004412`), or its canonical form if it has several."""
    match = _SINGLE_INTEGER.fullmatch(number)
    return match[1] if match else normalize_number(number)


def list_spellings(query: str) -> list[str]:
    """List the spellings of `query` to try on a source that compares exactly, most likely first.

    The list is empty if `query` cannot be an order number.
    """
    number = strip_number_prefix(query).translate(_DASHES_TO_HYPHEN)
    if len(number) > MAX_NUMBER_LENGTH or not number.isprintable() or not _DIGITS_OR_LETTERS.search(number):
        return []
    latin_number = number.upper().translate(_HOMOGLYPHS_TO_LATIN)
    return list(dict.fromkeys([number, number.upper(), number.lower(), latin_number, normalize_number(number)]))


def find_closest_numbers(query: str, numbers: Iterable[str]) -> list[str]:
    """Return the `numbers` that match `query` under the strictest comparison that matches any."""
    query, candidates = strip_number_prefix(query), list(numbers)
    return (
        [number for number in candidates if number == query]
        or [number for number in candidates if number.casefold() == query.casefold()]
        or [number for number in candidates if normalize_number(number) == normalize_number(query)]
        or [number for number in candidates if query.isdigit() and get_short_number(number) == get_short_number(query)]
    )


def find_unique_match(query: str, orders: Iterable[T], get_number: Callable[[T], str]) -> T | None:
    """Return the element of `orders` whose number is closest to `query`, or None unless there is exactly one."""
    numbered_orders = [(strip_number_prefix(get_number(order)), order) for order in orders]
    matches = find_closest_numbers(query, (number for number, _ in numbered_orders))
    return dict(numbered_orders)[matches[0]] if len(matches) == 1 else None
