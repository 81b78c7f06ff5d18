"""Interprets single cells and rows: empty markers, identifiers that a spreadsheet reformatted, and summary rows."""

import re
from typing import NamedTuple

from storage.file_readers import Row
from storage.orders.numbers import split_number_and_date, strip_number_prefix

Cells = dict[int, str]  # The non-empty cells of one row, by column index.
NumberedCells = tuple[int, Cells]  # A row number and that row's cells.

EMPTY_VALUES = {"", "-", "--", "–", "—", "\\N", "NaN", "nan", "NaT", "#Н/Д", "0000-00-00", "0000-00-00 00:00:00"}
EMPTY_VALUES |= {
    spelling
    for marker in ("n/a", "#n/a", "null", "none", "нет", "н/д")
    for spelling in (marker, marker.upper(), marker.title())
}

YES_LABELS = frozenset({"yes", "y", "true", "1", "да", "истина", "так", "ja", "oui", "sí"})
NO_LABELS = frozenset({"no", "n", "false", "0", "нет", "ложь", "ні", "nein", "non"})

_KEY_VALUE_PAIR = re.compile(r"(?:^|\|)(\w+):(.*?)(?=\|[\w:]+:|$)", re.DOTALL)
_SCIENTIFIC_NOTATION = re.compile(r"(\d)(?:[.,](\d+)[eE]\+?|[eE]\+)(\d\d?)")
_SPREADSHEET_ERROR = re.compile(r"#+|#[A-ZА-Я/0]+[!?]")
_FORMATTED_IDENTIFIER = re.compile(
    r'="(?P<formula>.*)"'
    r"|'(?P<quoted>.*)"
    r"|(?![1-9]\d{0,2}[.,]000$)(?P<integer>\+?\d+)[.,]0+"  # `41,000` is grouped, and is not 41.
    r"|(?P<grouped>[1-9]\d{0,2}(?:(?:[,\xa0\u202f]\d{3})+|(?:\.\d{3}){2,}|\.\d{3}(?=,)))(?:[.,]0+)?"
)
_MAX_SIGNIFICANT_DIGITS = 15  # The precision of a spreadsheet's numbers.

_SUMMARY_TEXT = re.compile(
    r"(?:общий |промежуточный )?(?:итог[ои]?|всего)(?![\w-]).*"
    r"|(?:grand |sub-?)?(?:totals?|sum|summe|gesamt)(?:[\s:]+[\d(].*|:)?",
    re.IGNORECASE,
)
# Stricter than _SUMMARY_TEXT, because it is applied to every column, where `Всего доброго!` can be a comment.
_SUMMARY_LABEL = re.compile(r"(?:итого?|всего|(?:grand |sub-?)?total):?", re.IGNORECASE)
_SUBTOTAL_SUFFIXES = (" Total", " Итог")  # Excel appends these to the order number in a subtotal row.


class Cell(NamedTuple):
    row_number: int
    column_index: int
    text: str


class AmbiguousCellError(Exception):
    """`cell` cannot be read without guessing. `explanation` continues a sentence about the cell and gives the fix."""

    def __init__(self, cell: Cell, explanation: str) -> None:
        self.cell = cell
        self.explanation = explanation


def restore_identifier(text: str) -> str:
    """Undo a spreadsheet's formatting of an order number, a phone or a tracking number.

    Return "" if digits were lost, as in `1.2E+11`, or if `text` is a spreadsheet error value.
    """
    if text.removeprefix("+").isdigit():
        return text
    if match := _FORMATTED_IDENTIFIER.fullmatch(text):
        return re.sub(r"\D", "", match["grouped"]) if match["grouped"] else match[match.lastindex or 0]
    if match := _SCIENTIFIC_NOTATION.fullmatch(text):
        digits, length = match[1] + (match[2] or ""), int(match[3]) + 1
        is_exact = len(digits.rstrip("0")) <= length <= min(len(digits), _MAX_SIGNIFICANT_DIGITS)
        return digits[:length] if is_exact else ""
    return "" if _SPREADSHEET_ERROR.fullmatch(text) else text


def parse_key_value_cell(text: str) -> dict[str, str]:
    """Parse WooCommerce's `name:Mug|quantity:2`. The first of a repeated key wins."""
    return dict(reversed(_KEY_VALUE_PAIR.findall(text)))


def is_summary_row(row: Row, number_cell: str, filled_count: int) -> bool:
    """Return True if `row` is a total, a group heading or a signature line, and not an order.

    `number_cell` is its cell in the order number column, and `filled_count` is the number of its non-empty cells.
    """
    if _SUMMARY_TEXT.fullmatch(number_cell or next(filter(None, row), "")):
        return True
    if filled_count <= 3 and any(map(_SUMMARY_LABEL.fullmatch, row)):
        return True
    if number_cell.endswith((":", *_SUBTOTAL_SUFFIXES)):
        return True
    if filled_count != 1 or not number_cell:
        return False
    has_several_words = " " in strip_number_prefix(split_number_and_date(number_cell)[0])
    return has_several_words or not any(map(str.isdigit, number_cell))
