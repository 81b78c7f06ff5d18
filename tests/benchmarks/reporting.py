"""Reads a process's resource use from Linux, and prints tables in the format of docs/performance.md."""

import os
import re
from pathlib import Path


def read_cpu_seconds(pid):
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def read_peak_megabytes(pid="self"):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def print_header(*titles):
    print_row(*titles)
    print("|---" * len(titles) + "|", flush=True)


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def format_range(values, number_format):
    """Return the lowest and the highest of `values`, or one number if they look the same in `number_format`."""
    return "–".join(dict.fromkeys(format(value, number_format) for value in (min(values), max(values))))
