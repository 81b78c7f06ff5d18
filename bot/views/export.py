"""Renders tickets as CSV files that are safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from bot.core.dependencies import Dependencies
from storage.db.database import Transaction
from storage.repositories import statistics
from storage.repositories.statistics import Period

COLUMNS = (
    "ticket",
    "opened",
    "closed",
    "customer_id",
    "customer",
    "intent",
    "outcome",
    "hand_off_reason",
    "orders",
    "operator",
    "seconds_to_operator",
    "rating",
    "cost_usd",
    "first_message",
)
# Together these limits keep a file under the 50 MB that a bot may upload.
MAX_ROWS_PER_FILE = 10_000
MAX_CELL_LENGTH = 1000
# Also matches after a delimiter: a program that expects that delimiter splits the cell there, even inside quotes.
FORMULA_START_PATTERN = re.compile(r"""(^|[;,\t\r\n])([\s"\u200b-\u200f\ufeff]{0,1000}+)(?=[=+\-@＝＋－＠])""")


def render_csv_files(dependencies: Dependencies, transaction: Transaction, period: Period) -> Iterator[bytes]:
    """Yield the contents of CSV files that together list the tickets opened in `period`."""
    translator = dependencies.desk_translator
    # Excel expects semicolons in locales whose decimal mark is a comma.
    delimiter = ";" if "," in translator.format_number(0.5) else ","

    def format_timestamp(timestamp: float | None) -> str | None:
        return f"{dependencies.to_local_time(timestamp):%Y-%m-%d %H:%M:%S}" if timestamp else None

    rows = statistics.iterate_export_rows(transaction, period)
    while file_rows := list(islice(rows, MAX_ROWS_PER_FILE)):
        buffer = io.StringIO()
        writer = csv.writer(buffer, delimiter=delimiter)
        writer.writerow(COLUMNS)
        writer.writerows(
            (
                row.id,
                format_timestamp(row.opened_at),
                format_timestamp(row.closed_at),
                row.customer_id or None,
                escape_cell(row.customer_name),
                row.intent,
                row.outcome,
                row.reason,
                escape_cell(" ".join(row.recent_order_numbers)),
                escape_cell(row.assignee),
                None if row.operator_latency_seconds is None else round(row.operator_latency_seconds),
                row.rating,
                translator.format_number(row.cost_usd or 0, "0.######"),
                escape_cell(row.first_message),
            )
            for row in file_rows
        )
        yield buffer.getvalue().encode("utf-8-sig")  # without the byte order mark, Excel misreads Cyrillic


def escape_cell(text: str | None) -> str:
    """Truncate `text` to MAX_CELL_LENGTH, and insert an apostrophe wherever a formula could start."""
    return FORMULA_START_PATTERN.sub(r"\1'\2", (text or "")[:MAX_CELL_LENGTH])
