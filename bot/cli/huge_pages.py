"""Moves the loaded libraries' objects to huge pages.

A ticket touches a few objects on each of thousands of pages, so with 4 KB pages much of its CPU time is spent on TLB
misses, above all in a virtual machine.
"""

import ctypes
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

MADV_COLLAPSE = 25  # since Linux 6.1
MIN_RESIDENT_RATIO = 0.8  # a huge page is resident as a whole, so a sparse mapping, such as a stack, would grow

_ANONYMOUS_MAPPING = re.compile(
    rb"^(\w+)-(\w+) rw-p \w+ 00:00 0 *(?:\[heap\])?\n(?:.*\n)*?Rss: +(\d+) kB", re.MULTILINE
)


def collapse_heap_pages() -> None:
    """Ask Linux to back the heap with huge pages. Nothing changes if it cannot, or on another system."""
    with suppress(OSError):
        for start, size in list_dense_mappings(Path("/proc/self/smaps").read_bytes()):
            ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(size), MADV_COLLAPSE)


def list_dense_mappings(smaps: bytes) -> Iterator[tuple[int, int]]:
    """Yield the address and the size of each private anonymous mapping in `smaps` that is mostly resident."""
    for start, end, resident_kilobytes in _ANONYMOUS_MAPPING.findall(smaps):
        size = int(end, 16) - int(start, 16)
        if int(resident_kilobytes) * 1024 >= MIN_RESIDENT_RATIO * size:
            yield int(start, 16), size
