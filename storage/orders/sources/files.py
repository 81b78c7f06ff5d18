"""The adapter for an exported CSV file or spreadsheet. It reloads the file when the shop replaces it."""

import asyncio
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import chain
from pathlib import Path

from graph.domain.order import Order
from graph.errors import SetupError
from storage.cooperative import iterate_cooperatively
from storage.orders.buyer_query import BuyerQuery
from storage.orders.mapping import OrderMapping
from storage.orders.report import SourceReport
from storage.orders.source import OrderSource
from storage.orders.tabular.file_loader import has_final_newline, load_order_table
from storage.orders.tabular.manifest import ExportManifest, LostOrder, build_manifest, load_manifest, save_manifest
from storage.orders.tabular.order_table import OrderTable
from storage.orders.tabular.replacement import count_removals, find_lost_orders, stops_in_mid_line

MAX_EXPORT_AGE = timedelta(days=60)
_MAX_LISTED_NUMBERS = 5

# Changes whenever a file does. It is empty for a missing file.
_Fingerprint = tuple[int, ...]


class FileOrderSource(OrderSource):
    poll_delay = 0.0  # the orders are in memory

    def __init__(self, path: Path, mapping: OrderMapping, data_directory: Path | None = None) -> None:
        """Load the file at `path`, and compare it with the manifest in `data_directory`. Call this in a thread."""
        self._path = path
        self._data_directory = data_directory
        # The fingerprints at the last load, whether or not it succeeded, and at the last refresh.
        self._attempted_fingerprint = self._polled_fingerprint = self._get_fingerprint(mapping)
        is_terminated = has_final_newline(path)
        table = load_order_table(path, mapping, is_terminated)
        self._manifest: ExportManifest | None = None
        self._loaded_fingerprint: _Fingerprint = ()
        self._is_manifest_saved = False
        previous_manifest = load_manifest(data_directory) if data_directory else None
        self._replace_table(table, mapping, is_terminated, previous_manifest)
        self._reported_lost_numbers: set[str] = set()
        self._reported_problems: dict[str, str] = {}
        self._last_error_message = ""

    async def get_order(self, number: str) -> Order | None:
        return self._table.get_order(number)

    async def find_by_phone(self, phone: str) -> list[Order]:
        return self._table.find_by_phone(phone)

    async def find_by_telegram_id(self, telegram_id: int) -> list[Order]:
        return self._table.find_by_telegram_id(telegram_id)

    async def find_by_buyer(self, query: BuyerQuery) -> list[Order]:
        return await asyncio.to_thread(self._table.find_by_buyer, query)

    async def refresh_orders(self) -> list[str]:
        previous_fingerprint = self._polled_fingerprint
        fingerprint = self._polled_fingerprint = await asyncio.to_thread(self._get_fingerprint, self._mapping)
        warnings = []
        # A file that has changed since the previous refresh may still be being written.
        if fingerprint == previous_fingerprint and fingerprint != self._attempted_fingerprint:
            warnings = await asyncio.to_thread(self._reload_table, fingerprint)
        if self._data_directory and not self._is_manifest_saved:  # Not at start-up, which must not wait for it.
            self._is_manifest_saved = True
            await asyncio.to_thread(save_manifest, self._data_directory, await asyncio.to_thread(self._get_manifest))
        new_lost_numbers = [number for number in self._lost_orders if number not in self._reported_lost_numbers]
        self._reported_lost_numbers = set(self._lost_orders)
        warnings += self._describe_lost_orders(new_lost_numbers)
        # A periodic export repeats its problems in different rows, so each kind is reported only once.
        previous_problems, self._reported_problems = (
            self._reported_problems,
            self._table.problems | self._describe_age(),
        )
        warnings += [problem for kind, problem in self._reported_problems.items() if kind not in previous_problems]
        return warnings

    async def build_report(self) -> SourceReport:
        report = await asyncio.to_thread(self._table.build_report, "file")
        notes = *report.notes, *self._describe_lost_orders(list(self._lost_orders)), *self._describe_age().values()
        return replace(report, notes=notes)

    async def close(self) -> None:
        """Do nothing, because the file is not kept open."""

    async def _infer_phone_country(self) -> str | None:
        return await asyncio.to_thread(self._table.infer_phone_country)

    def _get_fingerprint(self, mapping: OrderMapping) -> _Fingerprint:
        """Return the combined fingerprint of the orders file and the file of `mapping`."""
        return _get_file_fingerprint(self._path) + (_get_file_fingerprint(mapping.file) if mapping.file else ())

    def _get_export_key(self, mapping: OrderMapping) -> list[str]:
        """Return what two exports must share to be compared. Under another number column, every order seems lost."""
        return [str(self._path.absolute()), *mapping.columns.get("number", ())]

    def _get_manifest(self) -> ExportManifest:
        """Return the manifest of the current table. The first call after a load builds it, and blocks."""
        self._manifest = self._manifest or build_manifest(
            self._table,
            self._lost_orders,
            self._removal_counts,
            self._get_export_key(self._mapping),
            self._loaded_fingerprint,
            self._is_terminated,
        )
        return self._manifest

    def _replace_table(
        self, table: OrderTable, mapping: OrderMapping, is_terminated: bool, previous_manifest: ExportManifest | None
    ) -> None:
        """Serve `table`, from the last load attempt, without the orders lost since `previous_manifest`."""
        lost_orders: dict[str, LostOrder] = {}
        self._removal_counts: dict[int, int] = {}
        self._loaded_fingerprint, self._manifest = self._attempted_fingerprint, None
        if previous_manifest and previous_manifest.export_key == self._get_export_key(mapping):
            is_unchanged = previous_manifest.fingerprint == self._loaded_fingerprint  # Only after a restart.
            self._removal_counts = (
                previous_manifest.removal_counts if is_unchanged else count_removals(previous_manifest, table)
            )
            lost_orders = find_lost_orders(previous_manifest, table, is_terminated, sum(self._removal_counts.values()))
            if is_unchanged:
                self._manifest = previous_manifest.model_copy(update={"lost_orders": lost_orders})
        table.exclude_lost_orders(lost_orders)
        self._table, self._mapping, self._lost_orders = table, mapping, lost_orders
        self._is_terminated = is_terminated
        self._exported_at = self._estimate_export_time()
        self._is_manifest_saved = False

    def _estimate_export_time(self) -> datetime:
        """Return the modification time of the file, or the time of its newest order if that shows that it is old.

        A job can keep copying an old export, which renews only the modification time.
        """
        try:
            modified_at = datetime.fromtimestamp(self._path.stat().st_mtime, UTC)
        except OSError:
            modified_at = datetime.now(UTC)
        numbers, timestamps = self._table.list_numbers() if self._table.has_dates else [], []
        # A recent order is usually at one end of the table, and finding one ends the search.
        for number in iterate_cooperatively(chain(numbers[-1:], numbers)):
            if created_at := self._table.get_created_at(number):
                if modified_at - created_at < MAX_EXPORT_AGE:
                    return modified_at
                timestamps.append(created_at)
        return max(timestamps, default=modified_at)

    def _describe_age(self) -> dict[str, str]:
        """Return a problem, by its kind, if the export is older than MAX_EXPORT_AGE."""
        if datetime.now(UTC) - self._exported_at < MAX_EXPORT_AGE:
            return {}
        return {
            "age": f"{self._path} has nothing newer than {self._exported_at:%Y-%m-%d}, so customers may be told "
            "outdated statuses. Check that the export still runs."
        }

    def _reload_table(self, fingerprint: _Fingerprint) -> list[str]:
        """Replace the table with the file's content, and return warnings for the admins.

        The current table is kept if the file is invalid, or if it no longer has `fingerprint` after it was read.
        """
        previous_manifest, is_terminated = self._get_manifest(), has_final_newline(self._path)
        try:
            mapping = self._mapping.reload_file()
            table = load_order_table(self._path, mapping, is_terminated)
            if len(self._table) and not len(table):
                raise SetupError(f"{self._path} has no orders.")
            if stops_in_mid_line(previous_manifest, table, is_terminated):
                raise SetupError(f"{self._path} stops in mid-line. If it is complete, end it with a line break.")
        except SetupError as error:
            if self._get_fingerprint(self._mapping) != fingerprint:
                return []
            self._attempted_fingerprint = fingerprint
            if str(error) == self._last_error_message:
                return []
            self._last_error_message = str(error)
            return [f"{error} The orders read before it stay in service."]
        if self._get_fingerprint(mapping) == fingerprint:
            self._attempted_fingerprint = fingerprint
            self._replace_table(table, mapping, is_terminated, previous_manifest)
            self._last_error_message = ""
        return []

    def _describe_lost_orders(self, numbers: list[str]) -> list[str]:
        """Return a warning about the lost orders with `numbers`, if there are any."""
        if not numbers:
            return []
        listing = ", ".join(numbers[:_MAX_LISTED_NUMBERS]) + (", …" if len(numbers) > _MAX_LISTED_NUMBERS else "")
        return [
            f"{self._path} may have been cut short: it lost {len(numbers):,} recent order(s) ({listing}). "
            "Questions about them go to operators. Export the file again."
        ]


def _get_file_fingerprint(path: Path) -> _Fingerprint:
    try:
        stat_result = path.stat()
    except OSError:
        return ()
    return stat_result.st_ino, stat_result.st_size, stat_result.st_mtime_ns, stat_result.st_ctime_ns
