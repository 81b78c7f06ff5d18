"""Measures an order file's load time, its lookup latency, and the latency of lookups during a reload.

python -m tests.benchmarks.orders [ROWS ...]
"""

import asyncio
import csv
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from storage.orders.mapping import OrderMapping
from storage.orders.sources.files import FileOrderSource
from tests.benchmarks.reporting import print_header, print_row, read_peak_megabytes
from tests.storage.orders.spreadsheets import write_xlsx

HEADER = "№ заказа;Дата;Покупатель;Телефон;Email;Статус;Адрес;Товар;Количество;Цена;Сумма заказа;Трек-номер".split(";")  # noqa: SIM905


def generate_phone(order_index):
    return f"+7916{order_index * 7919 % 10**7:07}"


def generate_rows(row_count):
    """Yield a header and `row_count` item rows, one to three for each order, formatted as by Excel in Russian."""
    generator = random.Random(1)
    yield HEADER
    order_index = 0
    while row_count > 0:
        order_index += 1
        digits = generate_phone(order_index)
        day, month, hour = generator.randint(1, 28), generator.randint(1, 12), generator.randint(0, 23)
        order_cells = [
            f"00-{order_index:06}",
            f"{day:02}.{month:02}.2026 {hour}:{order_index % 60:02}",
            f"Покупатель Пример {order_index}",
            f"8 ({digits[2:5]}) {digits[5:8]}-{digits[8:10]}-{digits[10:]}",
            f"buyer{order_index}@example.com",
            generator.choice(["Отгружен", "Доставлен", "Новый"]),
            f"Москва, Липовая {order_index % 200}, кв. {order_index % 97}",
        ]
        total = f"{generator.randint(1, 99)} {generator.randint(0, 999):03},50"
        item_count = min(generator.randint(1, 3), row_count)
        for _ in range(item_count):
            price = f"{generator.randint(100, 999)},{generator.randint(0, 99):02}"
            yield [
                *order_cells,
                f"Товар {generator.randint(1, 5000)}",
                generator.randint(1, 3),
                price,
                total,
                f"RA{order_index:09}RU",
            ]
        row_count -= item_count


async def measure_lookups(look_up_order, queries):
    latencies = []
    for query in queries:
        started_at = time.perf_counter()
        assert await look_up_order(query)
        latencies.append((time.perf_counter() - started_at) * 1000)
    return f"{statistics.median(latencies):.1f}"


async def measure_file(path, row_count):
    initial_megabytes = read_peak_megabytes()
    started_at = time.perf_counter()
    source = FileOrderSource(path, OrderMapping())
    load_seconds = time.perf_counter() - started_at
    added_megabytes = read_peak_megabytes() - initial_megabytes
    assert await source.refresh_orders() == []
    order_indexes = random.Random(2).choices(range(1, (await source.build_report()).order_count), k=2000)
    number_latency = await measure_lookups(source.get_order, map(str, order_indexes))
    phone_latency = await measure_lookups(source.find_by_phone, map(generate_phone, order_indexes))

    path.touch()
    await source.refresh_orders()
    reload_task, delays = asyncio.create_task(source.refresh_orders()), []
    while not reload_task.done():
        started_at = time.perf_counter()
        await asyncio.sleep(0.005)
        assert await source.get_order("1")
        delays.append((time.perf_counter() - started_at - 0.005) * 1000)
    load_cells = f"{load_seconds:.1f}", f"{added_megabytes:.0f}"
    print_row(
        f"{row_count:,}", path.suffix[1:].upper(), *load_cells, number_latency, phone_latency, f"{max(delays):.0f}"
    )


def main(arguments):
    if arguments[:1] == ["--file"]:
        asyncio.run(measure_file(Path(arguments[1]), int(arguments[2])))
        return
    print_header("Rows", "File", "Load, s", "Added memory, MB", "By number, ms", "By phone, ms", "Longest pause, ms")
    with tempfile.TemporaryDirectory() as directory:
        for row_count in map(int, arguments or ["10000", "100000"]):
            csv_path, xlsx_path = Path(directory, "orders.csv"), Path(directory, "orders.xlsx")
            with csv_path.open("w", encoding="cp1251", newline="") as file:
                csv.writer(file, delimiter=";").writerows(generate_rows(row_count))
            write_xlsx(xlsx_path, {"Заказы": generate_rows(row_count)})
            for path in (csv_path, xlsx_path):
                # A separate process for each file, because peak memory never decreases.
                subprocess.run([sys.executable, "-m", __spec__.name, "--file", path, str(row_count)], check=True)


if __name__ == "__main__":
    main(sys.argv[1:])
