"""Measures a catalog's load time and memory, the event loop's delay meanwhile, and the time of a product search.

python -m tests.benchmarks.catalog [--yml] [--variants-per-product N] VARIANTS
"""

import argparse
import asyncio
import csv
import random
import statistics
import tempfile
import time
from itertools import accumulate
from pathlib import Path

from storage.catalog.catalog import Catalog
from storage.catalog.sources.files import FileCatalogSource
from tests.benchmarks.reporting import print_header, print_row, read_peak_megabytes

VOCABULARY_SIZE = 20_000
QUERY_COUNT = 200
TICK_INTERVAL = 0.01


def generate_rows(variant_count, variants_per_product):
    """Yield rows with a three-word name and a 30-word description, whose word frequencies follow Zipf's law."""
    generator = random.Random(1)
    syllables = [consonant + vowel for consonant in "bdgklmnprstv" for vowel in "aeiou"]
    words = ["".join(generator.choices(syllables, k=generator.randint(2, 4))) for _ in range(VOCABULARY_SIZE)]
    weights = list(accumulate(1 / rank for rank in range(1, VOCABULARY_SIZE + 1)))
    for index in range(variant_count):
        product_index, variant_index = divmod(index, variants_per_product)
        if not variant_index:
            name = f"{' '.join(generator.choices(words[:2000], k=3))} {product_index % 1000}"
            description = " ".join(generator.choices(words, cum_weights=weights, k=30))
        price, stock = generator.randint(5, 9999), generator.randint(0, 20)
        yield name, f"SKU-{index}", str(40 + variant_index), price, stock, product_index, description


def write_catalog(path, rows, *, is_yml):
    with path.open("w", encoding="utf-8", newline="") as file:
        if not is_yml:
            writer = csv.writer(file)
            writer.writerow(["name", "sku", "size", "price", "stock", "group id", "description"])
            writer.writerows(rows)
            return
        file.write("<yml_catalog><shop><offers>")
        file.writelines(
            f'<offer id="{sku}" group_id="{group}"><name>{name}</name><price>{price}</price><count>{stock}</count>'
            f'<param name="Size">{size}</param><description>{description}</description></offer>'
            for name, sku, size, price, stock, group, description in rows
        )
        file.write("</offers></shop></yml_catalog>")


def measure_calls(function, arguments):
    for argument in arguments:
        started_at = time.process_time()
        function(argument)
        yield time.process_time() - started_at


async def measure_catalog(path):
    """Return the measured cells of the table's row."""
    catalog = Catalog(FileCatalogSource(path))
    initial_megabytes = read_peak_megabytes()
    started_at, delays = time.process_time(), []
    sync_task = asyncio.create_task(catalog.sync_products())
    while not sync_task.done():
        tick_started_at = time.process_time()
        await asyncio.sleep(TICK_INTERVAL)
        delays.append(max(time.process_time() - tick_started_at - TICK_INTERVAL, 0))
    await sync_task
    load_time = time.process_time() - started_at
    added_megabytes = read_peak_megabytes() - initial_megabytes

    products = random.Random(2).choices(list(catalog.all_products), k=QUERY_COUNT)
    queries = [f"how much is the {product.name.rpartition(' ')[0]} in size 41?" for product in products]
    latencies = list(measure_calls(lambda query: catalog.search_products(query, 5), queries))
    return (
        f"{len(catalog.all_products):,}",
        f"{load_time:.1f}",
        f"{added_megabytes:.0f}",
        f"{statistics.median(latencies) * 1000:.1f}, {statistics.quantiles(latencies, n=100)[-1] * 1000:.1f}",
        f"{max(delays) * 1000:.0f}",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("variants", type=int)
    parser.add_argument("--variants-per-product", type=int, default=4)
    parser.add_argument("--yml", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        catalog_path = Path(directory) / "catalog"
        write_catalog(catalog_path, generate_rows(options.variants, options.variants_per_product), is_yml=options.yml)
        cells = asyncio.run(measure_catalog(catalog_path))
    titles = "Products", "Load, s", "Added peak memory, MB", "Search, median and p99, ms", "Longest pause, ms"
    print_header("File", "Variants", *titles)
    print_row("YML" if options.yml else "CSV", f"{options.variants:,}", *cells)
