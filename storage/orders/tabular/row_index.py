"""Groups a table's rows by order number, validates their cells, and indexes the orders."""

import heapq
import pickle
from collections.abc import Callable, Iterable, Sequence

from storage.cooperative import iterate_cooperatively
from storage.file_readers import Row
from storage.orders.numbers import MAX_NUMBER_LENGTH, get_short_number, split_number_and_date, strip_number_prefix
from storage.orders.phones import get_phone_suffix
from storage.orders.source import MAX_ORDERS_PER_CUSTOMER
from storage.orders.tabular.cells import (
    EMPTY_VALUES,
    NO_LABELS,
    AmbiguousCellError,
    Cell,
    Cells,
    NumberedCells,
    is_summary_row,
    restore_identifier,
)
from storage.orders.tabular.columns import CONTACT_FIELDS, NAME_FIELDS, ColumnLayout
from storage.orders.tabular.format_detection import FormatDetector
from storage.orders.tabular.problems import ProblemLog

MAX_ROWS_PER_ORDER = 2_000
_DATE_FIELDS = ("created_at", "eta")
_EVENT_FIELDS = ("paid_at", "shipped_at", "delivered_at", "cancelled_at", "refunded_at")
_AMOUNT_FIELDS = (
    "refunded",
    "paid",
    "quantity",
    "refunded_quantity",
    "price",
    "line_total",
    "shipment_total",
    "net_sales",
)
_IDENTIFIER_FIELDS = ("tracking_number", "telegram_id", "phone")
# These prefixes separate the contact keys from each other and from order numbers in the one lookup dictionary.
_PHONE_PREFIX = "+"
_TELEGRAM_ID_PREFIX = "@"

_CellValidator = Callable[[int, int, str], bool]  # Takes the row number, the column index and the text.


class RowIndex:
    """The rows of each order, and the order numbers by short number, phone and Telegram id.

    Rows are stored pickled and parsed on demand, so that a large export needs little time and memory.
    """

    def __init__(self, layout: ColumnLayout, formats: FormatDetector, problems: ProblemLog) -> None:
        self.row_count = 0
        self.pickled_rows: dict[str, tuple[bytes, ...]] = {}  # By order number.
        self._layout = layout
        self._formats = formats
        self._problems = problems
        self._numbers_by_key: dict[str, tuple[str, ...]] = {}
        self._number_index = layout.columns["number"][0]
        self._used_indexes = layout.list_read_indexes()

    def load_rows(self, number: str) -> list[NumberedCells]:
        return list(map(pickle.loads, self.pickled_rows[number]))

    def load_cells(self, number: str) -> list[Cells]:
        return [cells for _, cells in self.load_rows(number)]

    def find_similar_numbers(self, query: str) -> Sequence[str]:
        """Return the order numbers that have the same short number as `query`."""
        return self._numbers_by_key.get(get_short_number(strip_number_prefix(query)), ())

    def find_numbers_by_phone(self, phone: str) -> Sequence[str]:
        """Return the numbers of the orders with a phone that ends like `phone`, in table order."""
        return self._numbers_by_key.get(_PHONE_PREFIX + get_phone_suffix(phone), ())

    def list_numbers_with_frequent_phones(self, phone_count: int) -> list[str]:
        """Return the numbers of the orders that have one of the `phone_count` most frequent phones."""
        groups = (numbers for key, numbers in self._numbers_by_key.items() if key.startswith(_PHONE_PREFIX))
        return [number for numbers in heapq.nlargest(phone_count, groups, key=len) for number in numbers]

    def find_numbers_by_telegram_id(self, telegram_id: int) -> Sequence[str]:
        return self._numbers_by_key.get(f"{_TELEGRAM_ID_PREFIX}{telegram_id}", ())

    def index_number(self, number: str) -> None:
        """Make `find_similar_numbers` find `number`, an order that need not have rows."""
        key = get_short_number(number)
        self._numbers_by_key[key] = (*self._numbers_by_key.get(key, ()), number)

    def add_rows(self, rows: Iterable[tuple[int, Row]]) -> set[str]:
        """Index all `rows` of the table. Return the numbers of the orders whose rows differ in more than items."""
        layout, problems = self._layout, self._problems
        number_index, used_indexes = self._number_index, self._used_indexes
        header_width, number_header = len(layout.header), layout.header[number_index]
        item_indexes = layout.list_indexes("item", "items")
        owner_indexes = layout.list_indexes(*CONTACT_FIELDS, *NAME_FIELDS, "created_at")
        order_level_indexes = {number_index, *owner_indexes, *layout.list_indexes("status", "total", "address")}
        validators, key_builders = self._list_validators(), self._list_key_builders()
        flag_indexes = layout.list_indexes("paid_at", "payment_status")
        padded_rows: list[tuple[str, int]] = []
        varying_numbers: set[str] = set()
        number = previous_number = ""
        previous_cells: Cells = {}  # Of the last row that had its own order number.

        for row_number, row in iterate_cooperatively(rows):
            width = len(row)
            cells = {index: row[index] for index in used_indexes if index < width and row[index] not in EMPTY_VALUES}
            if not cells:
                continue
            number_cell = cells.get(number_index, "")
            if not number_cell[-1:].isdigit() and number_header in row:
                self._reject_reordered_header(row_number, row)
            if number_cell == number_header or is_summary_row(row, number_cell, len(cells)):
                number = ""
                continue
            # A row without a number continues the previous order, as under a merged cell, unless `number` is reset.
            if number_cell:
                number = strip_number_prefix(restore_identifier(split_number_and_date(number_cell)[0]))
            elif not any(index in cells for index in item_indexes):
                number = ""
                if not any(index in cells for index in owner_indexes):
                    continue  # An unlabelled row of totals.
            elif any(cells[index] != previous_cells.get(index) for index in owner_indexes if index in cells):
                number = ""  # The row belongs to another customer.
            if not 0 < len(number) <= MAX_NUMBER_LENGTH:
                explanation = "is not a usable order number, so the row is left out"
                problems.record_invalid_cell("number", Cell(row_number, number_index, number_cell), explanation)
                continue

            self.row_count += 1
            for index in flag_indexes:  # Here `нет` means unpaid, and is not an empty value.
                if index < width and row[index].lower() in NO_LABELS:
                    cells[index] = row[index]
            if any(row[header_width:]):
                problems.exclude_shifted_order(number, row_number)
            elif width > header_width:
                padded_rows.append((number, row_number))
            # An order's later rows mostly repeat the previous one, and repeated cells need no second check.
            new_indexes = (
                {index for index, text in cells.items() if text != previous_cells.get(index)}
                if number == previous_number
                else cells
            )
            for index, is_valid, explanation in validators:
                if index in new_indexes and not is_valid(row_number, index, cells[index]):
                    cell = Cell(row_number, index, cells[index])
                    problems.record_invalid_cell(f"column {index}", cell, f"{explanation}, so it is left empty")
            for index, prefix, build_key in key_builders:
                if index in new_indexes and (key := build_key(cells[index])):
                    self._index_contact(prefix + key, number)
            if number in self.pickled_rows and not order_level_indexes.isdisjoint(new_indexes):
                varying_numbers.add(number)
            self._store_row(number, row_number, cells)
            previous_number = number
            if number_cell:
                previous_cells = cells

        # A trailing delimiter on most rows is the exporter's style. On a few, a value contains an unquoted delimiter.
        if 2 * len(padded_rows) <= self.row_count:
            for number, row_number in padded_rows:
                problems.exclude_shifted_order(number, row_number)
        return varying_numbers

    def _list_validators(self) -> list[tuple[int, _CellValidator, str]]:
        """List the column index, the validator and the explanation of a failure, for each typed column."""
        rules: list[tuple[Sequence[str], _CellValidator, str]] = [
            (_DATE_FIELDS, self._formats.observe_date, "is not a date"),
            (_EVENT_FIELDS, self._formats.observe_event, "is not a date"),
            (["total"], self._formats.observe_total, "is not a number"),
            (_AMOUNT_FIELDS, self._formats.observe_amount, "is not a number"),
            (_IDENTIFIER_FIELDS, _is_intact_identifier, "was damaged by a spreadsheet (format the column as text)"),
        ]
        return [
            (index, validator, explanation)
            for fields, validator, explanation in rules
            for index in self._layout.list_indexes(*fields)
        ]

    def _list_key_builders(self) -> list[tuple[int, str, Callable[[str], str]]]:
        """List the column index, the key prefix and the key function, for each indexed contact column."""
        return [
            *((index, _PHONE_PREFIX, get_phone_key) for index in self._layout.list_indexes("phone")),
            *((index, _TELEGRAM_ID_PREFIX, restore_identifier) for index in self._layout.list_indexes("telegram_id")),
        ]

    def _reject_reordered_header(self, row_number: int, row: Row) -> None:
        """Raise `AmbiguousCellError` if `row` is the header of an appended export with another column order."""
        header = self._layout.header
        repeated_indexes = [index for index in self._used_indexes if header[index] in row]
        if len(repeated_indexes) < 2:
            return
        for index in repeated_indexes:
            if index >= len(row) or row[index] != header[index]:
                explanation = "is in another place in this second header. Give both tables the same columns"
                raise AmbiguousCellError(Cell(row_number, index, header[index]), explanation)

    def _store_row(self, number: str, row_number: int, cells: Cells) -> None:
        stored_rows = self.pickled_rows.get(number, ())
        if not stored_rows:
            self.index_number(number)
        elif len(stored_rows) >= MAX_ROWS_PER_ORDER:
            explanation = (
                f"is in over {MAX_ROWS_PER_ORDER:,} rows. Name the order number's column in the ORDERS_MAPPING file"
            )
            raise AmbiguousCellError(Cell(row_number, self._number_index, number), explanation)
        self.pickled_rows[number] = (*stored_rows, pickle.dumps((row_number, cells)))

    def _index_contact(self, key: str, number: str) -> None:
        numbers = self._numbers_by_key.get(key, ())
        if number not in numbers:
            # Without this bound, a placeholder phone on thousands of orders would make loading quadratic.
            self._numbers_by_key[key] = (*numbers[-2 * MAX_ORDERS_PER_CUSTOMER :], number)


def get_phone_key(text: str) -> str:
    """Return the digits that all spellings of the phone in the cell `text` share."""
    return get_phone_suffix(restore_identifier(text))


def _is_intact_identifier(_row_number: int, _column_index: int, text: str) -> bool:
    return bool(restore_identifier(text))
