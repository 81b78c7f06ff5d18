"""Loads an `OrderTable` from a file: selects the sheet and detects truncation."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from graph.errors import SetupError
from storage.file_readers import SPREADSHEET_SUFFIXES, Row, read_sheets
from storage.orders.mapping import OrderMapping
from storage.orders.tabular.cells import is_summary_row
from storage.orders.tabular.headers import NumberedRows, count_known_headers, is_order_header, split_header_and_rows
from storage.orders.tabular.order_table import OrderTable


def has_final_newline(path: Path) -> bool:
    """Return True if the file at `path` ends with a line break, as a text export does unless it was interrupted.

    A spreadsheet always counts as True, because a truncated one fails to open.
    """
    try:
        with path.open("rb") as file:
            file.seek(-2, os.SEEK_END)
            if path.suffix.lower() in SPREADSHEET_SUFFIXES:
                return True
            return file.read().rstrip(b"\0\x1a").endswith((b"\n", b"\r"))
    except OSError:
        return False


def load_order_table(path: Path, mapping: OrderMapping, is_terminated: bool) -> OrderTable:
    """Load the orders in the file at `path`. `is_terminated` is its `has_final_newline` result."""
    sheets = {
        name: header_and_rows
        for name, sheet in read_sheets(path)
        if (header_and_rows := split_header_and_rows(sheet, mapping.columns))
    }
    if not sheets:
        raise SetupError(f"{path} is empty.")
    headers = {name: header for name, (header, _) in sheets.items()}
    header, rows = sheets[_select_sheet(path, headers, mapping)]
    if not is_terminated:
        rows = reject_truncated_last_row(path, len(header), rows)
    return OrderTable(str(path), header, rows, mapping)


def _select_sheet(path: Path, headers: Mapping[str, Row], mapping: OrderMapping) -> str:
    """Return the name of the sheet that holds the orders. `headers` has each sheet's header, by sheet name."""
    is_text_file = "" in headers
    if mapping.sheet and not is_text_file:
        names = [name for name in headers if name.strip().casefold() == mapping.sheet.strip().casefold()]
        if not names:
            raise SetupError(f"{path} has no sheet “{mapping.sheet}”. Its sheets are {_format_names(headers)}.")
    else:
        names = [name for name, header in headers.items() if is_order_header(header, mapping.columns)]
        if len(names) > 1:
            raise SetupError(
                f"{path}: sheets {_format_names(names)} hold orders. Set `sheet` in the ORDERS_MAPPING file."
            )
    return max(names or headers, key=lambda name: count_known_headers(headers[name], mapping.columns))


def reject_truncated_last_row(path: Path, header_width: int, rows: NumberedRows) -> NumberedRows:
    """Yield `rows`, and then raise `SetupError` if only the last one is shorter than `header_width`.

    Several short rows are accepted, because some programs omit trailing empty cells.
    """
    short_rows = []
    last_row_number = None
    for row_number, row in rows:
        if len(row) < header_width:
            short_rows.append((row_number, row))
        last_row_number = row_number
        yield row_number, row
    if len(short_rows) == 1:
        row_number, row = short_rows[0]
        if row_number == last_row_number and not is_summary_row(row, row[0], len(row)):
            raise SetupError(
                f"{path}, row {row_number} is cut short. If the file is complete, end it with a line break."
            )


def _format_names(names: Iterable[str]) -> str:
    return ", ".join(f"“{name}”" for name in names)
