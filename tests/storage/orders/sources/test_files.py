"""Reloading of a changed orders file or mapping file."""

import asyncio
import json
import os
import threading
from datetime import UTC, datetime, timedelta
from unittest.mock import ANY
from zoneinfo import ZoneInfo

import pytest

from graph.errors import UnreadableOrderError
from storage.orders.buyer_query import BuyerQuery
from storage.orders.mapping import load_mapping
from storage.orders.sources.files import FileOrderSource
from storage.orders.tabular import file_loader

OLD_CSV = "Order,Status,Total\n1,delivered,100\n2,new,200\n3,new,300\n"
NEW_CSV = OLD_CSV.replace("new", "shipped")


@pytest.fixture
def csv_path(tmp_path):
    return tmp_path / "orders.csv"


async def collect_problems(source):
    """Refresh `source` often enough for a changed file to be reloaded, and return the reported problems."""
    return [problem for _ in range(4) for problem in await source.refresh_orders()]


async def test_changed_file_is_reloaded_once_after_it_stops_changing(open_csv, csv_path, monkeypatch):
    source = await open_csv(OLD_CSV)
    for end in (33, len(NEW_CSV)):
        csv_path.write_text(NEW_CSV[:end])
        assert await source.refresh_orders() == []
        assert (await source.get_order("3")).status == "pending"
    assert await source.refresh_orders() == []
    assert (await source.get_order("3")).status == "shipped"

    monkeypatch.delattr(file_loader, "read_sheets")
    assert await collect_problems(source) == []


@pytest.mark.parametrize(
    "invalid_content",
    [
        None,
        "",
        "Order,Status,Total\n",
        NEW_CSV[:-8],
        NEW_CSV[:-2],
        NEW_CSV + '4,"ne',
        "<html>Sign in</html>\n",
        "\0" * 50,
    ],
    ids=["deleted", "empty", "header only", "truncated row", "truncated cell", "unclosed quote", "HTML", "null bytes"],
)
async def test_invalid_file_keeps_previous_orders_and_is_reported_once(open_csv, csv_path, invalid_content):
    source = await open_csv(OLD_CSV)
    if invalid_content is None:
        csv_path.unlink()
    else:
        csv_path.write_text(invalid_content)

    [problem] = await collect_problems(source)
    assert "orders.csv" in problem
    assert "stay in service" in problem
    assert (await source.get_order("3")).total == 300

    csv_path.write_text(NEW_CSV)
    assert await collect_problems(source) == []
    assert (await source.get_order("3")).status == "shipped"


@pytest.fixture
def today():
    return datetime.now(UTC).date()


def render_orders(today, ages_by_number):
    """Return a CSV file with an order for each number, created its age in days before `today`."""
    rows = (f"{number},{today - timedelta(age)},+1617555010{number}\n" for number, age in ages_by_number.items())
    return "Order,Date,Phone\n" + "".join(rows)


async def classify_numbers(source):
    """Return the numbers from 1 to 9 that `source` serves, and those that it reports as unreadable."""
    served_numbers, unreadable_numbers = [], []
    for number in range(1, 10):
        try:
            if await source.get_order(str(number)):
                served_numbers.append(number)
        except UnreadableOrderError:
            unreadable_numbers.append(number)
    return served_numbers, unreadable_numbers


@pytest.fixture(params=["while running", "while stopped"])
def replace_export(request, open_csv, csv_path):
    """Return a function that loads `old_content` and then `new_content`, and returns the source that serves it."""

    async def replace_export(old_content, new_content):
        source = await open_csv(old_content)
        assert await collect_problems(source) == []
        if request.param == "while stopped":
            return await open_csv(new_content)
        csv_path.write_text(new_content)
        return source

    return replace_export


@pytest.mark.parametrize(
    ("old_ages", "new_ages"),
    [
        ({1: 3, 2: 2, 3: 1}, {1: 3, 2: 2}),
        ({3: 1, 2: 2, 1: 3}, {3: 1, 2: 2}),
        ({1: 4, 2: 3, 3: 2, 4: 1, 5: 1}, {1: 4, 5: 1}),
        ({1: 0, 2: 0, 3: 0}, {1: 0}),
        ({1: 50, 2: 45, 3: 1}, {1: 50}),
        ({5: 1, 4: 2, 3: 3, 2: 9, 1: 20}, {6: 0, 5: 1, 4: 2, 3: 3}),
    ],
    ids=[
        "oldest first",
        "newest first",
        "most orders",
        "one day",
        "only old orders left",
        "newest first, with a new order",
    ],
)
async def test_recent_orders_that_file_loses_are_unreadable_and_reported_once(
    replace_export, csv_path, today, old_ages, new_ages
):
    source = await replace_export(render_orders(today, old_ages), render_orders(today, new_ages))
    [problem] = await collect_problems(source)
    assert "may have been cut short" in problem
    assert problem in (await source.build_report()).notes

    csv_path.write_text(render_orders(today, new_ages) + "\n")
    assert await collect_problems(source) == []
    assert await classify_numbers(source) == (sorted(new_ages), sorted(old_ages.keys() - new_ages.keys()))


@pytest.mark.parametrize(
    ("old_ages", "new_ages"),
    [
        ({1: 3, 2: 2, 3: 1}, {3: 1}),
        ({3: 1, 2: 2, 1: 3}, {4: 0, 3: 1, 2: 2}),
        ({5: 1, 4: 2, 3: 3, 2: 9, 1: 10}, {6: 0, 5: 1, 4: 2, 3: 3}),
        ({3: 1, 2: 2, 1: 20}, {5: 0, 4: 0, 3: 1}),
        ({1: 90, 2: 80, 3: 1}, {1: 90, 3: 1}),
        ({1: 9, 2: 8, 3: 7}, {1: 0}),
        ({1: 3, 2: 2, 3: 1}, {1: 3, 3: 1}),
        ({1: 3, 2: 2, 3: 1}, {1: 3, 4: 0}),
    ],
    ids=[
        "rolling window",
        "rolling window, newest first",
        "latest days",
        "latest orders",
        "old order archived",
        "numbering restarted",
        "gap",
        "gap before a new order",
    ],
)
async def test_file_that_drops_orders_without_truncation_is_loaded_silently(replace_export, today, old_ages, new_ages):
    source = await replace_export(render_orders(today, old_ages), render_orders(today, new_ages))
    assert await collect_problems(source) == []
    assert await classify_numbers(source) == (sorted(new_ages), [])


async def test_export_of_open_orders_drops_finished_order_silently(replace_export):
    content = "Order,Status\n3,new\n2,shipped\n"
    source = await replace_export(content + "1,shipped\n", content)
    assert await collect_problems(source) == []
    assert await classify_numbers(source) == ([2, 3], [])


@pytest.mark.parametrize(
    ("exports", "expected_lost_numbers"),
    [
        (["987654321", "9865432"], []),
        (["987654321", "98654321", "9864321", "98643"], []),
        (["987654321", "98654321", "986543"], [1, 2]),
        (["987654321", "98765432"], [1]),
        (["987654321", "9754321", "975"], [1, 2, 3, 4]),
        (["123456789", "12456789", "1245678"], [9]),
    ],
    ids=["same export", "earlier exports", "more than were removed", "no removal", "most orders", "oldest first"],
)
async def test_newest_first_export_may_drop_as_many_orders_at_its_end_as_before_it(
    open_csv, today, exports, expected_lost_numbers
):
    for numbers in exports:
        rows = (f"{number},{today - timedelta(10 - int(number))},delivered\n" for number in numbers)
        source = await open_csv("Order,Date,Status\n" + "".join(rows))
        problems = await collect_problems(source)
    assert len(problems) == bool(expected_lost_numbers)
    assert await classify_numbers(source) == (sorted(map(int, exports[-1])), expected_lost_numbers)


async def test_export_that_drops_orders_is_still_reported_if_truncated_between_items(replace_export):
    lines = ["Order,Item,Item Total\n", *(f"{number},Mug,5\n" for number in "65432"), "2,Teapot,40\n", "1,Mug,5\n"]
    source = await replace_export("".join(lines), "".join(lines[:2] + lines[3:6]))
    assert len(await collect_problems(source)) == 1
    assert await classify_numbers(source) == ([3, 4, 6], [1, 2])


async def test_lost_order_without_date_is_restored_by_complete_file(replace_export, csv_path):
    source = await replace_export(OLD_CSV, NEW_CSV.removesuffix("3,shipped,300\n"))
    [problem] = await collect_problems(source)
    assert "1 recent order(s) (3)" in problem
    assert (await source.get_order("2")).status == "shipped"
    csv_path.write_text(NEW_CSV)
    assert await collect_problems(source) == []
    assert (await source.get_order("3")).status == "shipped"


async def test_order_truncated_between_items_is_unreadable(replace_export, open_source, csv_path):
    lines = ["Order,Name,Item,Item Total\n", "1,Al,Mug,5\n", "2,Jo,Mug,5\n", "2,Jo,Teapot,40\n", "3,Bo,Mug,5\n"]
    [problem] = await collect_problems(await replace_export("".join(lines), "".join(lines[:3])))
    assert "(2, 3)" in problem

    source = await open_source(csv_path)
    assert await classify_numbers(source) == ([1], [2, 3])
    assert await source.find_by_buyer(BuyerQuery("name", "Jo")) == []
    csv_path.write_text("".join(lines[:3] + lines[4:]))  # The shop has removed the teapot.
    await collect_problems(source)
    assert (await source.get_order("2")).total == 5


@pytest.mark.parametrize(
    ("content", "expected_numbers"),
    [("Order,Status,Total\n", ([], [1, 2, 3])), (OLD_CSV[:33], ([], [1, 2, 3])), (OLD_CSV[:-2], ([1, 2], [3]))],
    ids=["header only", "truncated first order", "truncated last cell"],
)
async def test_orders_lost_by_refused_file_are_unreadable_after_restarts(open_csv, csv_path, content, expected_numbers):
    await collect_problems(await open_csv(OLD_CSV))
    for _ in range(2):
        source = await open_csv(content)
        assert await classify_numbers(source) == expected_numbers
        [problem] = await collect_problems(source)
        assert "may have been cut short" in problem

    csv_path.write_text(OLD_CSV.replace("300", "30"))
    await collect_problems(source)
    assert (await source.get_order("3")).total == 30


@pytest.fixture
def manifest_path(tmp_path):
    return tmp_path / "data" / "orders-manifest.json"


async def test_no_copy_of_buyer_remains_after_order_leaves_file(replace_export, manifest_path):
    content = "Order,Name,Phone,Email\n1,Al,+16175550101,al@example.com\n"
    source = await replace_export(content + "2,Josephine,+16175550102,jo@example.com\n", content)
    await collect_problems(source)

    assert await source.find_by_phone("+16175550102") == []
    assert await source.find_by_buyer(BuyerQuery("name", "Josephine")) == []
    assert list(manifest_path.parent.iterdir()) == [manifest_path]
    manifest = json.loads(manifest_path.read_text())
    del manifest["export_key"], manifest["fingerprint"]
    assert manifest == {
        "is_terminated": True,
        "has_only_open_orders": False,
        "order_count": 1,
        "row_count": 1,
        "numbers": ["1"],
        "creation_times": [None],
        "row_counts": [1],
        "lost_orders": {"2": [ANY, None, 1, False]},
        "removal_counts": {},
    }


@pytest.mark.parametrize("change", ["expired", "other file", "other number column", "corrupt"])
async def test_lost_order_is_dropped_on_restart(open_csv, open_source, csv_path, manifest_path, change):
    for content in (OLD_CSV, OLD_CSV.removesuffix("3,new,300\n")):
        await collect_problems(await open_csv(content))
    if change == "expired":
        manifest = json.loads(manifest_path.read_text())
        manifest["lost_orders"]["3"][0] -= timedelta(31).total_seconds()
        manifest_path.write_text(json.dumps(manifest))
    elif change == "other file":
        csv_path = csv_path.rename(csv_path.with_name("other.csv"))
    elif change == "corrupt":
        manifest_path.write_text("{")

    source = await open_source(csv_path, 'columns.number = "Order"' if change == "other number column" else None)
    assert await classify_numbers(source) == ([1, 2], [])
    assert await collect_problems(source) == []
    assert json.loads(manifest_path.read_text())["lost_orders"] == {}


async def test_lost_order_is_detected_if_data_directory_is_unwritable(open_csv, csv_path, manifest_path, caplog):
    source = await open_csv(OLD_CSV)
    manifest_path.parent.touch()
    csv_path.write_text(OLD_CSV.removesuffix("3,new,300\n"))
    await collect_problems(source)
    assert await classify_numbers(source) == ([1, 2], [3])
    assert "orders-manifest.json cannot be updated" in caplog.text


async def test_export_with_only_old_orders_is_reported_once(open_csv, csv_path, today):
    source = await open_csv(render_orders(today, {1: 100, 2: 90, 3: 95}))
    [problem] = await collect_problems(source)
    assert f"nothing newer than {today - timedelta(90)}" in problem
    assert problem in (await source.build_report()).notes
    csv_path.touch()
    assert await collect_problems(source) == []


async def test_undated_export_with_old_modification_time_is_reported(open_source, csv_path, today):
    csv_path.write_text(OLD_CSV)
    os.utime(csv_path, (0, (datetime.now(UTC) - timedelta(90)).timestamp()))
    [problem] = await collect_problems(await open_source(csv_path))
    assert f"nothing newer than {today - timedelta(90)}" in problem


async def test_problem_repeated_in_next_export_is_reported_once(open_csv, csv_path):
    source = await open_csv(OLD_CSV + "4,new,lots\n")
    assert len(await collect_problems(source)) == 1
    csv_path.write_text(NEW_CSV + "5,new,5\n4,new,lots\n")
    assert await collect_problems(source) == []


async def test_file_modified_during_reload_keeps_previous_orders(open_csv, csv_path, monkeypatch):
    source = await open_csv(OLD_CSV)
    read_started, read_released, read_sheets = threading.Event(), threading.Event(), file_loader.read_sheets

    def read_sheets_blocking(csv_path):
        sheets = [(name, iter(list(rows))) for name, rows in read_sheets(csv_path)]
        read_started.set()
        assert read_released.wait(30)
        return sheets

    monkeypatch.setattr(file_loader, "read_sheets", read_sheets_blocking)
    csv_path.write_text(NEW_CSV[:33])
    await source.refresh_orders()
    reload_task = asyncio.create_task(source.refresh_orders())
    assert await asyncio.to_thread(read_started.wait, 30)
    assert await source.get_order("3")
    csv_path.write_text(NEW_CSV)
    read_released.set()

    assert await reload_task == []
    assert (await source.get_order("3")).status == "pending"


async def test_changed_mapping_file_is_reloaded(csv_path, tmp_path):
    csv_path.write_text(OLD_CSV.replace("new", "done"))
    mapping_path = tmp_path / "mapping.toml"
    mapping_path.write_text("")
    source = FileOrderSource(csv_path, load_mapping(mapping_path, None, ZoneInfo("UTC")))
    mapping_path.write_text('[statuses]\ndone = "delivered"\ndate_order = "DMY"')
    [problem] = await collect_problems(source)
    assert "above the first [section]" in problem
    mapping_path.write_text('[statuses]\ndone = "delivered"')
    assert await collect_problems(source) == []
    assert (await source.get_order("1")).status == "delivered"
