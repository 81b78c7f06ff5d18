"""Loads the rows of a file or a SQL result, and serves order lookups from them."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from itertools import chain, islice

from graph.domain.order import ORDER_STATUSES, Order
from graph.errors import SetupError, UnreadableOrderError
from storage.cooperative import iterate_cooperatively
from storage.file_readers import Row
from storage.orders.buyer_query import BuyerQuery
from storage.orders.mapping import OrderMapping
from storage.orders.numbers import MAX_NUMBER_LENGTH, find_closest_numbers
from storage.orders.phones import find_most_common_country
from storage.orders.report import SourceReport, describe_shared_phones, describe_unmapped_statuses, list_empty_fields
from storage.orders.source import MAX_ORDERS_PER_CUSTOMER
from storage.orders.tabular.cells import AmbiguousCellError
from storage.orders.tabular.columns import NAME_FIELDS, ColumnError, detect_layout
from storage.orders.tabular.consistency import ConsistencyChecker
from storage.orders.tabular.format_detection import FormatDetector
from storage.orders.tabular.problems import ProblemLog
from storage.orders.tabular.row_index import RowIndex
from storage.orders.tabular.row_parser import RowParser

_LAYOUT_SAMPLE_SIZE = 30  # Rows that are inspected to tell what a column with a vague header holds.
_COUNTRY_SAMPLE_SIZE = 100
_MAX_SAMPLE_SIZE = 1_000
_MAX_REPORT_PHONES = 50  # The most frequent phones, which are checked for unrelated buyers.


class OrderTable:
    """The validated and indexed orders of one table. Its length is the number of orders."""

    def __init__(self, name: str, header: Row, rows: Iterable[tuple[int, Row]], mapping: OrderMapping) -> None:
        """Load `rows`, which are (row number, row) pairs. Raise `SetupError`, citing `name`, if they are ambiguous."""
        rows = iter(rows)
        leading_rows = list(islice(rows, _LAYOUT_SAMPLE_SIZE))
        try:
            self._layout = detect_layout(header, mapping.columns, [row for _, row in leading_rows])
        except ColumnError as error:
            raise SetupError(f"{name}: {error}.") from None
        self._lost_numbers: set[str] = set()
        formats = FormatDetector(mapping)
        self._problem_log = ProblemLog(name, header)
        self._parser = RowParser(self._layout, formats, mapping)
        self._row_index = RowIndex(self._layout, formats, self._problem_log)
        try:
            varying_numbers = self._row_index.add_rows(chain(leading_rows, rows))
            formats.resolve_formats()
            checker = ConsistencyChecker(self._layout, formats, self._parser, self._problem_log)
            checker.check_orders(self._row_index, varying_numbers)
        except AmbiguousCellError as error:
            raise SetupError(f"{self._problem_log.describe_cell(error.cell)} {error.explanation}.") from None

    def __len__(self) -> int:
        return len(self._row_index.pickled_rows)

    def __contains__(self, number: str) -> bool:
        """Return True if the table has rows for exactly `number`."""
        return number in self._row_index.pickled_rows

    @property
    def row_count(self) -> int:
        return self._row_index.row_count

    @property
    def last_number(self) -> str:
        """The number of the last order that has rows, or "" if there is none."""
        return next(reversed(self._row_index.pickled_rows), "")

    @property
    def has_dates(self) -> bool:
        """Whether a column, or a document title in the number column, gives the creation dates."""
        return "created_at" in self._layout.columns or any(map(self.get_created_at, self.list_numbers()[:1]))

    @property
    def problems(self) -> dict[str, str]:
        """One sentence for each kind of problem that caused a cell, a row or an order to be skipped."""
        return self._problem_log.format_summaries()

    def list_numbers(self) -> list[str]:
        """List the numbers of the orders that have rows, in table order."""
        return list(self._row_index.pickled_rows)

    def list_consistent_numbers(self) -> list[str]:
        """List the numbers of the orders whose rows are consistent, in table order."""
        return [number for number in self._row_index.pickled_rows if number not in self._problem_log.excluded_orders]

    def get_created_at(self, number: str) -> datetime | None:
        return self._parser.parse_created_at(self._row_index.load_cells(number))

    def has_only_open_orders(self) -> bool:
        """Return True if a sample of the orders has statuses, and all of them are open."""
        numbers = self.list_consistent_numbers()
        sample = iterate_cooperatively(numbers[:: len(numbers) // _MAX_SAMPLE_SIZE + 1])
        return all(order.is_open and order.status in ORDER_STATUSES for order in map(self.parse_order, sample))

    def count_rows(self, number: str) -> int:
        return len(self._row_index.pickled_rows[number])

    def exclude_lost_orders(self, numbers: Iterable[str]) -> None:
        """Make the orders with `numbers` unreadable, whether the table has none of their rows or only some."""
        for number in iterate_cooperatively(numbers):
            self._lost_numbers.add(number)
            if number not in self:
                self._row_index.index_number(number)

    def parse_order(self, number: str) -> Order:
        """Return the order with exactly `number`, which has rows."""
        return self._parser.parse_order(number, self._row_index.load_cells(number))

    def get_order(self, query: str) -> Order | None:
        """Return the only order that matches `query`. Raise `UnreadableOrderError` if it is inconsistent or lost."""
        if len(query) > 2 * MAX_NUMBER_LENGTH:
            return None
        matches = find_closest_numbers(query, self._row_index.find_similar_numbers(query))
        if len(matches) != 1:
            return None
        if reason := self._problem_log.excluded_orders.get(matches[0]):
            raise UnreadableOrderError(f"{reason}.", matches[0])
        if matches[0] in self._lost_numbers:
            raise UnreadableOrderError(f"The export may have been cut short: it lost order {matches[0]}.", matches[0])
        return self.parse_order(matches[0])

    def find_by_phone(self, phone: str) -> list[Order]:
        numbers = self._row_index.find_numbers_by_phone(phone)
        return self._select_orders(numbers, lambda order: order.customer.phone == phone)

    def find_by_telegram_id(self, telegram_id: int) -> list[Order]:
        numbers = self._row_index.find_numbers_by_telegram_id(telegram_id)
        return self._select_orders(numbers, lambda order: order.customer.telegram_id == telegram_id)

    def find_by_buyer(self, query: BuyerQuery) -> list[Order]:
        """Scan every order, so call this in a thread. An index would cost memory for a rare search."""

        def may_match(number: str) -> bool:
            rows = self._row_index.load_cells(number)
            fields = ("email",) if query.field == "email" else NAME_FIELDS
            texts = (text for field in fields for text in self._layout.iterate_values(field, rows))
            return query.may_match_text(" ".join(texts))

        numbers = filter(may_match, iterate_cooperatively(self._row_index.pickled_rows))
        return self._select_orders(list(numbers), query.matches_order)

    def infer_phone_country(self) -> str | None:
        """Return the default country of the table's phones, or else the most common one among its last orders."""
        rows = map(self._row_index.load_cells, islice(reversed(self._row_index.pickled_rows), _COUNTRY_SAMPLE_SIZE))
        return self._parser.shop_country or find_most_common_country(map(self._parser.parse_phone, rows))

    def build_report(self, kind: str) -> SourceReport:
        """Describe the table, using evenly spaced orders as the sample. `kind` names the source."""
        step = len(self) // (_MAX_SAMPLE_SIZE + 1) + 1
        numbers = list(islice(self._row_index.pickled_rows, 0, None, step))
        phones = (
            self._parser.parse_phone(self._row_index.load_cells(number)) for number in iterate_cooperatively(numbers)
        )
        phone_count = sum(phone is not None for phone in phones)
        orders = list(map(self.parse_order, filter(self._can_serve, iterate_cooperatively(numbers))))
        notes = [*self.problems.values(), *describe_unmapped_statuses(orders)]
        order_numbers = self._row_index.list_numbers_with_frequent_phones(_MAX_REPORT_PHONES)
        notes += describe_shared_phones(map(self.parse_order, filter(self._can_serve, order_numbers)))
        if not self._layout.list_indexes("status", "fulfilment_status", "shipped_at"):
            notes.append("No column holds the status. Name it as `status` under [columns] in the ORDERS_MAPPING file.")
        return SourceReport(
            kind,
            order_count=len(self),
            columns=self._layout.describe_columns(),
            unread_columns=self._layout.list_unread_headers(),
            empty_fields=list_empty_fields(orders),
            sample_size=len(numbers),
            phone_count=phone_count,
            notes=tuple(notes),
        )

    def _select_orders(self, numbers: Sequence[str], is_match: Callable[[Order], bool]) -> list[Order]:
        """Return the orders with `numbers` that satisfy `is_match`, starting from the end of the table."""
        orders = map(self.parse_order, filter(self._can_serve, reversed(numbers)))
        return list(islice(filter(is_match, orders), MAX_ORDERS_PER_CUSTOMER))

    def _can_serve(self, number: str) -> bool:
        return number not in self._problem_log.excluded_orders and number not in self._lost_numbers
