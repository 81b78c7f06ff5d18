"""Checks that the rows which share an order number describe one order of one customer."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from storage.cooperative import iterate_cooperatively
from storage.orders.numbers import split_number_and_date
from storage.orders.tabular.cells import AmbiguousCellError, Cell, NumberedCells, restore_identifier
from storage.orders.tabular.columns import CONTACT_FIELDS, NAME_FIELDS, ColumnLayout
from storage.orders.tabular.format_detection import FormatDetector
from storage.orders.tabular.problems import ProblemLog
from storage.orders.tabular.row_index import RowIndex, get_phone_key
from storage.orders.tabular.row_parser import RowParser

_MAX_VOTES = 1_000  # The number of multi-row orders that decide what an ambiguous `total` column holds.

# By column index, a function that gives equal results for cells with the same meaning.
_Normalizers = Mapping[int, Callable[[str], object]]


class _Conflict(NamedTuple):
    first_row_number: int
    cell: Cell  # A later cell that disagrees with that row.


class ConsistencyChecker:
    def __init__(self, layout: ColumnLayout, formats: FormatDetector, parser: RowParser, problems: ProblemLog) -> None:
        self._layout = layout
        self._formats = formats
        self._parser = parser
        self._problems = problems
        self._contact_indexes = layout.list_indexes(*CONTACT_FIELDS)
        self._name_indexes = layout.list_indexes(*NAME_FIELDS, "address")

        normalizers = dict.fromkeys(self._contact_indexes, _normalize_text)
        normalizers |= dict.fromkeys(layout.list_indexes("phone"), get_phone_key)
        self._contact_normalizers = dict(normalizers)
        normalizers |= dict.fromkeys(layout.list_indexes("created_at"), self._parse_day)
        # 1C restarts its numbering each year, so the dates in the document titles must agree.
        normalizers |= dict.fromkeys(layout.list_indexes("number"), lambda text: split_number_and_date(text)[1])
        if not layout.item_groups and "items" not in layout.columns:
            normalizers |= dict.fromkeys(layout.list_indexes("status"), _normalize_text)
        self._normalizers = normalizers
        self._normalizers_with_names = normalizers | dict.fromkeys(self._name_indexes, _normalize_text)
        self._total_normalizers = dict.fromkeys(layout.list_indexes("total"), formats.parse_total)

    def check_orders(self, row_index: RowIndex, varying_numbers: set[str]) -> None:
        """Exclude the inconsistent orders among `varying_numbers`, and set the parser's `is_total_per_line`."""
        line_total_votes: Counter[bool] = Counter()
        total_conflicts: list[tuple[str, _Conflict]] = []
        is_total_ambiguous = self._layout.is_total_ambiguous
        for number, pickled_rows in iterate_cooperatively(row_index.pickled_rows.items()):
            can_vote = is_total_ambiguous and len(pickled_rows) > 1 and line_total_votes.total() < _MAX_VOTES
            if not can_vote and number not in varying_numbers:
                continue
            all_rows = row_index.load_rows(number)
            all_cells = [row_cells for _, row_cells in all_rows]
            # A refund row has its own date, status and total, but it must have the same customer.
            rows = [row for row in all_rows if not self._parser.payments.is_refund_row(row[1], all_cells)]
            has_refund_rows = len(rows) < len(all_rows)
            conflict = _find_conflict(all_rows, self._contact_normalizers) if has_refund_rows else None
            if conflict := conflict or self._find_identity_conflict(rows):
                self._problems.exclude_conflicting_order(number, *conflict)
                continue
            if self._layout.item_groups and number in varying_numbers and (row_number := _find_duplicate_block(rows)):
                self._problems.exclude_duplicated_order(number, rows[0][0], row_number)
                continue
            cells = [row_cells for _, row_cells in rows]
            if len(cells) < 2 or self._parser.find_total_row(cells):
                continue
            if conflict := _find_conflict(rows, self._total_normalizers):
                total_conflicts.append((number, conflict))
            if can_vote:
                line_total_votes[self._parser.has_line_totals(cells)] += 1
        self._resolve_total_column(line_total_votes[True], line_total_votes[False], total_conflicts)

    def _resolve_total_column(self, line_votes: int, order_votes: int, conflicts: list[tuple[str, _Conflict]]) -> None:
        """Decide whether `total` is per line or per order. `conflicts` are the orders whose rows differ in it."""
        if conflicts and line_votes <= order_votes < 10 * line_votes:
            _, first_conflict = conflicts[0]
            raise AmbiguousCellError(
                first_conflict.cell,
                "may be the item's sum or the order's. Name the column as `line_total` or `total` under [columns] "
                "in the ORDERS_MAPPING file",
            )
        self._parser.is_total_per_line = line_votes > order_votes
        if not self._parser.is_total_per_line:
            for number, conflict in conflicts:
                self._problems.exclude_conflicting_order(number, *conflict)

    def _find_identity_conflict(self, rows: Sequence[NumberedCells]) -> _Conflict | None:
        """Find evidence that `rows` belong to different customers or different orders."""
        if any(all(index in cells for _, cells in rows) for index in self._contact_indexes):
            return _find_conflict(rows, self._normalizers)
        # A name or an address has several spellings, so it is compared only if no contact column is in every row.
        return _find_conflict(rows, self._normalizers_with_names) or self._find_unrelated_contact(rows)

    def _find_unrelated_contact(self, rows: Sequence[NumberedCells]) -> _Conflict | None:
        """Find a contact that cannot be compared with the first one, such as an e-mail address after a phone."""
        contact_indexes = self._contact_indexes
        contact_rows = [
            (row_number, cells) for row_number, cells in rows if any(index in cells for index in contact_indexes)
        ]
        if not contact_rows:
            return None
        first_row_number, first_cells = contact_rows[0]
        for row_number, cells in contact_rows[1:]:
            if not any(index in cells and index in first_cells for index in contact_indexes + self._name_indexes):
                contact_index = next(index for index in contact_indexes if index in cells)
                return _Conflict(first_row_number, Cell(row_number, contact_index, cells[contact_index]))
        return None

    def _parse_day(self, text: str) -> date | None:
        timestamp = self._formats.parse_date(text)
        return timestamp.date() if timestamp else None


def _normalize_text(text: str) -> object:
    return restore_identifier(text).casefold().split()


def _find_conflict(rows: Sequence[NumberedCells], normalizers: _Normalizers) -> _Conflict | None:
    """Find a cell that differs, after normalization, from the first non-empty cell of its column."""
    for index, normalize in normalizers.items():
        first_row_number, first_text = 0, None
        for row_number, cells in rows:
            if index not in cells:
                continue
            text = cells[index]
            if first_text is None:
                first_row_number, first_text = row_number, text
            elif text != first_text and normalize(text) != normalize(first_text):
                return _Conflict(first_row_number, Cell(row_number, index, text))
    return None


def _find_duplicate_block(rows: Sequence[NumberedCells]) -> int | None:
    """Return the row number at which the order's first block of consecutive rows is repeated after a gap."""
    row_numbers = [row_number for row_number, _ in rows]
    cells = [row_cells for _, row_cells in rows]
    for block_length in range(1, len(rows)):
        if row_numbers[block_length] > row_numbers[block_length - 1] + 1:
            is_repeated = cells[:block_length] == cells[block_length : 2 * block_length]
            return row_numbers[block_length] if is_repeated else None
    return None
