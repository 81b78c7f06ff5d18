"""Collects the data problems that are found while a table is loaded."""

from collections import Counter
from collections.abc import Sequence

from storage.orders.tabular.cells import Cell


class ProblemLog:
    """Keeps the first message and the count for each kind of problem, and the orders that must not be served."""

    def __init__(self, table_name: str, header: Sequence[str]) -> None:
        self.excluded_orders: dict[str, str] = {}  # The reason, by order number.
        self._table_name = table_name
        self._header = header
        self._first_messages: dict[str, str] = {}
        self._counts: Counter[str] = Counter()

    def format_summaries(self) -> dict[str, str]:
        """Return one sentence for each kind of problem."""
        return {
            kind: f"{message} ({self._counts[kind] - 1:,} more like it)." if self._counts[kind] > 1 else f"{message}."
            for kind, message in self._first_messages.items()
        }

    def describe_cell(self, cell: Cell) -> str:
        """Return the location and the quoted text of `cell`, as the subject of a sentence."""
        quoted_text = f"“{' '.join(cell.text.split())[:40]}”" if cell.text else "an empty cell"
        column_name = " ".join(self._header[cell.column_index].split())
        return f"{self._table_name}, row {cell.row_number}, column “{column_name}”: {quoted_text}"

    def record_invalid_cell(self, kind: str, cell: Cell, explanation: str) -> None:
        self._counts[kind] += 1
        if kind not in self._first_messages:
            self._first_messages[kind] = f"{self.describe_cell(cell)} {explanation}"

    def exclude_conflicting_order(self, number: str, first_row_number: int, cell: Cell) -> None:
        """Exclude order `number`, because `cell` contradicts the same column in row `first_row_number`."""
        rows = f"rows {first_row_number} and {cell.row_number}"
        reason = f"{rows} have one number but differ in “{self._header[cell.column_index]}”"
        self._exclude_order("conflict", number, reason)

    def exclude_shifted_order(self, number: str, row_number: int) -> None:
        self._exclude_order("shifted", number, f"row {row_number} has more cells than the header (a missing quote?)")

    def exclude_duplicated_order(self, number: str, first_row_number: int, duplicate_row_number: int) -> None:
        reason = f"row {duplicate_row_number} repeats the items from row {first_row_number} (overlapping exports?)"
        self._exclude_order("duplicated", number, reason)

    def _exclude_order(self, kind: str, number: str, reason: str) -> None:
        message = f"{self._table_name}, {reason}, so order {number} is not served"
        self.excluded_orders[number] = message
        self._counts[kind] += 1
        self._first_messages.setdefault(kind, message)
