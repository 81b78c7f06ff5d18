"""What the next export is compared with. It is stored across restarts, so it must hold nothing about a buyer."""

import logging
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, Self

from pydantic import BaseModel, ValidationError, model_validator

from storage.cooperative import iterate_cooperatively
from storage.orders.tabular.order_table import OrderTable

_FILE_NAME = "orders-manifest.json"

logger = logging.getLogger("deskhand")


class LostOrder(NamedTuple):
    """An order that an export should have, but lacks wholly or partly. Times are seconds since the epoch."""

    lost_at: float
    created_at: int | None
    row_count: int  # Before the loss.
    is_last_row_truncated: bool = False


class ExportManifest(BaseModel, defer_build=True):
    """Describes one export. `numbers`, `creation_times` and `row_counts` list its consistent orders, in table order."""

    export_key: list[str]  # Exports with different keys are never compared.
    fingerprint: tuple[int, ...]  # Changes whenever the file or its mapping does.
    is_terminated: bool  # The file ends with a line break.
    has_only_open_orders: bool  # The shop may leave finished orders out.
    order_count: int
    row_count: int
    numbers: list[str]
    creation_times: list[int | None]
    row_counts: list[int]
    lost_orders: dict[str, LostOrder]  # By order number.
    removal_counts: dict[int, int] = {}  # Orders that the shop removed on purpose, by day since the epoch.

    @model_validator(mode="after")
    def _check_list_lengths(self) -> Self:
        if not len(self.numbers) == len(self.creation_times) == len(self.row_counts):
            raise ValueError("numbers, creation_times and row_counts differ in length")
        return self


def build_manifest(
    table: OrderTable,
    lost_orders: dict[str, LostOrder],
    removal_counts: dict[int, int],
    export_key: list[str],
    fingerprint: tuple[int, ...],
    is_terminated: bool,
) -> ExportManifest:
    """Describe `table`. This parses every order's date, so call it in a thread."""
    numbers = table.list_consistent_numbers()
    return ExportManifest(
        export_key=export_key,
        fingerprint=fingerprint,
        is_terminated=is_terminated,
        has_only_open_orders=table.has_only_open_orders(),
        order_count=len(table),
        row_count=table.row_count,
        numbers=numbers,
        creation_times=[get_creation_time(table, number) for number in iterate_cooperatively(numbers)],
        row_counts=list(map(table.count_rows, iterate_cooperatively(numbers))),
        lost_orders=lost_orders,
        removal_counts=removal_counts,
    )


def get_creation_time(table: OrderTable, number: str) -> int | None:
    """Return the creation time of order `number` in seconds since the epoch, or None if it is unknown."""
    created_at = table.get_created_at(number)
    return int(created_at.timestamp()) if created_at else None


def load_manifest(directory: Path) -> ExportManifest | None:
    """Return the manifest that is stored in `directory`, or None if there is none that can be read."""
    try:
        return ExportManifest.model_validate_json((directory / _FILE_NAME).read_bytes())
    except FileNotFoundError:
        return None
    except (OSError, ValidationError) as error:
        logger.warning("%s in DATA_DIR cannot be read (%s)", _FILE_NAME, type(error).__name__)
        return None


def save_manifest(directory: Path, manifest: ExportManifest) -> None:
    """Replace the manifest in `directory` atomically, since instances may share it. A failure is only logged."""
    try:
        directory.mkdir(0o700, parents=True, exist_ok=True)
        with TemporaryDirectory(dir=directory) as temporary_directory:
            temporary_path = Path(temporary_directory) / _FILE_NAME
            temporary_path.touch(0o600)
            temporary_path.write_text(manifest.model_dump_json(), encoding="utf-8")
            temporary_path.replace(directory / _FILE_NAME)
    except OSError as error:
        logger.warning("%s cannot be updated in DATA_DIR: %s", _FILE_NAME, error)
