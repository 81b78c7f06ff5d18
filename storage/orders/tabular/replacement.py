"""Compares an export with the one that it replaces, to tell a truncated file from one that drops orders on purpose."""

import time
from collections import Counter

from graph.domain.durations import DAY
from graph.domain.order_key import MAX_CREATION_TIME_SHIFT
from storage.cooperative import iterate_cooperatively
from storage.orders.tabular.manifest import ExportManifest, LostOrder, get_creation_time
from storage.orders.tabular.order_table import OrderTable

RECENT_ORDER_AGE = 30 * DAY
_WINDOW_TOLERANCE = DAY  # A window that begins at midnight varies by this much between exports.
_UNKNOWN_TIME = -(2**63)

_AgeKey = tuple[int, int, str]  # Sorts by creation time and then by number, with `9` before `10`.


def stops_in_mid_line(previous: ExportManifest, table: OrderTable, is_terminated: bool) -> bool:
    """Return True if the file of `table` has lost its final line break, and has gained no order since `previous`."""
    return previous.is_terminated and not is_terminated and len(table) <= previous.order_count


def count_removals(previous: ExportManifest, table: OrderTable) -> dict[int, int]:
    """Return the recent `removal_counts` of `previous`, plus the orders that `table` lacks before its last order.

    Truncation removes only the end of a file, so the shop removed those. Only a newest-first export is counted.
    """
    today = int(time.time() // DAY)
    counts = Counter(
        {day: count for day, count in previous.removal_counts.items() if (today - day) * DAY <= RECENT_ORDER_AGE}
    )
    if _is_newest_first(previous) and table.last_number in previous.numbers:
        preceding_numbers = previous.numbers[: previous.numbers.index(table.last_number)]
        counts[today] += sum(number not in table for number in iterate_cooperatively(preceding_numbers))
    return dict(+counts)


def find_lost_orders(
    previous: ExportManifest, table: OrderTable, is_terminated: bool, removal_count: int
) -> dict[str, LostOrder]:
    """Return the orders that `table` should have but lacks, wholly or partly, by number.

    An order that `previous` had lost stays so for RECENT_ORDER_AGE. `is_terminated` describes the file of `table`,
    and `removal_count` is the sum of `count_removals`.
    """
    now = time.time()
    is_routine = _is_routine_removal(previous, table, is_terminated, removal_count)
    indexes = [] if is_routine else _find_missing_indexes(previous, table)
    if indexes and table.last_number in previous.numbers:
        indexes.insert(0, previous.numbers.index(table.last_number))
    candidates = {
        previous.numbers[index]: LostOrder(now, previous.creation_times[index], previous.row_counts[index])
        for index in indexes
    } | previous.lost_orders
    if table.last_number and stops_in_mid_line(previous, table, is_terminated):
        last_order = candidates.get(table.last_number, LostOrder(now, created_at=None, row_count=0))
        candidates[table.last_number] = last_order._replace(is_last_row_truncated=True)
    return {
        number: order
        for number, order in candidates.items()
        if now - order.lost_at < RECENT_ORDER_AGE and _is_order_lost(number, order, table, is_terminated)
    }


def _is_routine_removal(previous: ExportManifest, table: OrderTable, is_terminated: bool, removal_count: int) -> bool:
    """Return True if `table` ends with a whole order, and lacks at most `removal_count` orders after it.

    A shop that removes finished orders from the middle of a newest-first export also removes them from its end.
    """
    if not removal_count or _has_lost_majority(previous, table) or table.last_number not in previous.numbers:
        return False
    index = previous.numbers.index(table.last_number)
    has_whole_last_order = (
        is_terminated == previous.is_terminated and table.count_rows(table.last_number) >= previous.row_counts[index]
    )
    return _is_newest_first(previous) and has_whole_last_order and len(previous.numbers) - index - 1 <= removal_count


def _is_newest_first(manifest: ExportManifest) -> bool:
    if not manifest.numbers:
        return False
    first_key, last_key = (_build_age_key(manifest.numbers[index], manifest.creation_times[index]) for index in (0, -1))
    return first_key > last_key


def _is_order_lost(number: str, order: LostOrder, table: OrderTable, is_terminated: bool) -> bool:
    """Return True if `table` has no rows with `number`, or ends before the end of `order`."""
    if number != table.last_number:
        return number not in table
    if order.is_last_row_truncated and not is_terminated:
        return True
    return table.count_rows(number) < order.row_count and _is_same_time(
        order.created_at, get_creation_time(table, number)
    )


def _is_same_time(first_time: int | None, second_time: int | None) -> bool:
    """Return False if the two creation times show that a number was reused."""
    return first_time is None or second_time is None or abs(first_time - second_time) < MAX_CREATION_TIME_SHIFT


def _find_missing_indexes(previous: ExportManifest, table: OrderTable) -> list[int]:
    """Return the indexes in `previous.numbers` of the recent orders that `table` lacks and should have."""
    start_index = _find_first_required_index(previous, table)
    missing_keys = {
        index: _build_age_key(number, previous.creation_times[index])
        for index, number in enumerate(iterate_cooperatively(previous.numbers[start_index:]), start_index)
        if number not in table
    }
    if not missing_keys:
        return []
    keys = [
        _build_age_key(number, get_creation_time(table, number))
        for number in iterate_cooperatively(table.list_numbers())
    ]
    dated_keys = [key for key in keys if key[0] != _UNKNOWN_TIME] or keys or list(missing_keys.values())
    oldest_key, newest_key = min(dated_keys), max(dated_keys)
    is_truncated = not keys or (
        _has_lost_tail(previous, table, oldest_key[2])
        and not _is_same_window(previous, table, [key[0] for key in missing_keys.values() if key[0] != _UNKNOWN_TIME])
    )
    # An order older than every order of `table` has left a rolling window.
    return [
        index
        for index, key in missing_keys.items()
        if (is_truncated or key > oldest_key) and newest_key[0] - key[0] <= RECENT_ORDER_AGE
    ]


def _find_first_required_index(previous: ExportManifest, table: OrderTable) -> int:
    """Return the index in `previous.numbers` before which the shop may have left an order out of `table` on purpose.

    Truncation removes only the end of a file. An export of open orders drops a finished one from any position.
    """
    if _has_lost_majority(previous, table):
        return 0
    if previous.has_only_open_orders or table.last_number not in previous.numbers:
        return len(previous.numbers)
    return previous.numbers.index(table.last_number)


def _has_lost_majority(previous: ExportManifest, table: OrderTable) -> bool:
    return 2 * len(table) < previous.order_count


def _build_age_key(number: str, creation_time: int | None) -> _AgeKey:
    return _UNKNOWN_TIME if creation_time is None else creation_time, len(number), number


def _has_lost_tail(previous: ExportManifest, table: OrderTable, oldest_number: str) -> bool:
    """Return True if `table` ends with its oldest order, `oldest_number`, and `previous` continued after it."""
    if table.last_number != oldest_number or oldest_number not in previous.numbers or previous.numbers[-1] in table:
        return False
    previous_time = previous.creation_times[previous.numbers.index(oldest_number)]
    return _is_same_time(previous_time, get_creation_time(table, oldest_number))


def _is_same_window(previous: ExportManifest, table: OrderTable, missing_times: list[int]) -> bool:
    """Return True if `table`, sorted newest first, may be the rolling window of `previous` at a later time.

    A rolling window gains orders, and keeps either its size or its duration. `missing_times` are the creation times
    of the dropped orders.
    """
    if set(previous.numbers).issuperset(table.list_consistent_numbers()) or _has_lost_majority(previous, table):
        return False
    previous_end = previous.creation_times[0]
    has_same_size = len(table) == previous.order_count or table.row_count == previous.row_count
    if has_same_size or not missing_times or previous_end is None:
        return True
    previous_duration = previous_end - min(missing_times)
    return time.time() - max(missing_times) >= previous_duration - _WINDOW_TOLERANCE
