"""CPU time and memory of the offline triage: `python -m tests.benchmarks.triage`."""

import csv
import resource
import time
from pathlib import Path
from random import Random
from statistics import median

import numpy  # noqa: F401 (the bot imports it for search before the first message arrives)

from graph.llm.schemas import TriageInput
from graph.text.order_numbers import extract_order_numbers


def measure_cpu_milliseconds(function, argument):
    start_time = time.process_time()
    function(argument)
    return (time.process_time() - start_time) * 1000


def import_and_triage(text):
    from graph.offline.triage import classify_request

    classify_request(TriageInput.from_text(text))


def build_datasets():
    """Return lists of messages by name: the labelled sets, maximum-length concatenations and random letters."""
    random = Random(0)
    datasets = {}
    for path in sorted(Path(__file__).parents[1].glob("graph/offline/triage_*.csv")):
        texts = [row["text"] for row in csv.DictReader(path.read_text(encoding="utf-8").splitlines())]
        datasets[path.stem] = texts
        datasets[f"{path.stem}, 4,096 characters"] = [" ".join(random.sample(texts, 200))[:4096] for _ in range(100)]
    datasets["4,096 random letters"] = ["".join(random.choices("abcdefghijklmnop  ", k=4096)) for _ in range(100)]
    return datasets


def main():
    initial_rss = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"first message: {measure_cpu_milliseconds(import_and_triage, 'where is my parcel'):.0f} ms")
    print(f"memory: {(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - initial_rss) / 1024:.0f} MB")

    # Imported here so that the measurements above include the import.
    from graph.offline.classifier import classify_text
    from graph.offline.triage import classify_request

    print(f"{'median ms':<30}{'whole triage':>14}{'intent':>10}{'order numbers':>16}")
    for name, texts in build_datasets().items():
        triage_ms = median(measure_cpu_milliseconds(classify_request, TriageInput.from_text(text)) for text in texts)
        intent_ms = median(measure_cpu_milliseconds(classify_text, text) for text in texts)
        extraction_ms = median(measure_cpu_milliseconds(extract_order_numbers, text) for text in texts)
        print(f"{name:<30}{triage_ms:>14.2f}{intent_ms:>10.2f}{extraction_ms:>16.2f}")


if __name__ == "__main__":
    main()
