"""Splits a message that may hold several requests."""

import re
from collections.abc import Callable
from itertools import islice

from graph.text.order_numbers import extract_order_numbers, has_order_number

MAX_CLAUSE_COUNT = 12

_CLAUSE_BOUNDARY = (
    r"(?i)(?<=[.!?;])\s+|\n|,?(?<!\s)\s++(?:and also|and|also|but|а также|а ещ[её]|и ещ[её]|а|и)\s+"
    r"|,\s++(?=(?:cancel|refund|return|exchange|change|отмените|верните|обменяйте|поменяйте|измените)\b)"
)


def split_clauses(text: str) -> list[str]:
    return [clause for clause in re.split(_CLAUSE_BOUNDARY, text, maxsplit=MAX_CLAUSE_COUNT) if clause.strip()]


def split_parts(text: str, is_new_part: Callable[[str, str], bool]) -> list[str]:
    """Split `text` before each clause for which `is_new_part(preceding_part, clause)` is True."""
    boundaries = list(islice(re.finditer(_CLAUSE_BOUNDARY, text), MAX_CLAUSE_COUNT))
    clause_ends = [*(boundary.start() for boundary in boundaries[1:]), len(text)]
    parts, start = [], 0
    for boundary, clause_end in zip(boundaries, clause_ends, strict=False):
        part, clause = text[start : boundary.start()], text[boundary.end() : clause_end]
        if part.strip() and clause.strip() and is_new_part(part, clause):
            parts.append(part)
            start = boundary.end()
    return [*parts, text[start:]]


def split_by_order(text: str) -> list[str]:
    """Split `text` before each further clause that has an order number."""
    return split_parts(text, lambda part, clause: bool(extract_order_numbers(clause) and extract_order_numbers(part)))


def select_order_text(text: str, order_numbers: list[str]) -> str:
    """Return the parts of `text` that are about `order_numbers`, or all of it if no part has one of them."""
    parts = [part for part in split_by_order(text) if any(has_order_number(part, number) for number in order_numbers)]
    return "\n".join(parts) or text
