"""Measures search in synthetic knowledge bases: `python -m tests.benchmarks.search [PASSAGES...]`.

Passages are Russian words drawn by Zipf's law: 8 in a title and 80 in a text. Each size runs in a process of its own.
Times are CPU times, and memory is the growth of the peak resident size, as Linux reports it.
"""

import csv
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import accumulate
from pathlib import Path

import charset_normalizer  # noqa: F401  (the bot has it loaded before it reads any document)

from storage.knowledge.knowledge_base import KnowledgeBase
from tests.benchmarks.reporting import print_header, print_row, read_peak_megabytes

SAMPLE_DIRECTORY = Path(__file__).parents[1] / "storage/knowledge/russian"
VOCABULARY_SIZE = 30_000


def write_knowledge_files(directory, passage_count):
    generator = random.Random(1)
    word_counts = Counter(re.findall(r"[а-яё]+", (SAMPLE_DIRECTORY / "knowledge/faq.csv").read_text("utf-8").lower()))
    words = [word for word, _ in word_counts.most_common()]
    words += [generator.choice(words)[:4] + generator.choice(words)[-5:] for _ in range(VOCABULARY_SIZE - len(words))]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    for offset in range(0, passage_count, 1000):
        with (directory / f"{offset}.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["question", "answer"])
            for _ in range(min(1000, passage_count - offset)):
                writer.writerow(
                    " ".join(generator.choices(words, cum_weights=weights, k=word_count)) for word_count in (8, 80)
                )


def measure_cpu_milliseconds(operation, *arguments):
    started_at = time.process_time()
    operation(*arguments)
    return (time.process_time() - started_at) * 1000


def measure_search(directory):
    with (SAMPLE_DIRECTORY / "questions.csv").open(encoding="utf-8") as file:
        questions = [row["question"] for row in csv.DictReader(file)]
    initial_megabytes = read_peak_megabytes()
    knowledge_base = KnowledgeBase(directory)
    load_milliseconds = measure_cpu_milliseconds(knowledge_base.reload_passages)
    latencies = sorted(measure_cpu_milliseconds(knowledge_base.select_passages, question) for question in questions)
    print_row(
        f"{len(knowledge_base.all_passages):,}",
        f"{load_milliseconds / 1000:.1f}",
        f"{read_peak_megabytes() - initial_megabytes:.0f}",
        *(f"{latency:.1f}" for latency in (statistics.median(latencies), latencies[len(latencies) * 99 // 100])),
    )


def main(arguments):
    if arguments[:1] == ["--directory"]:
        measure_search(Path(arguments[1]))
        return
    print_header("Passages", "Load, s", "Added memory, MB", "Median search, ms", "p99, ms")
    for passage_count in map(int, arguments or (40, 500, 5000, 50_000)):
        with tempfile.TemporaryDirectory() as directory:
            write_knowledge_files(Path(directory), passage_count)
            subprocess.run([sys.executable, "-m", "tests.benchmarks.search", "--directory", directory], check=True)


if __name__ == "__main__":
    main(sys.argv[1:])
