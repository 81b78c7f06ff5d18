import sys
from pathlib import Path

import pytest

from bot.cli.huge_pages import collapse_heap_pages, list_dense_mappings


def format_mapping(header, resident_kilobytes):
    return f"{header}\nSize:    4096 kB\nKernelPageSize:   4 kB\nRss:    {resident_kilobytes} kB\nPss:   0 kB\n"


def test_only_mostly_resident_anonymous_mappings_are_listed():
    smaps = [
        format_mapping("00400000-00800000 rw-p 00000000 00:00 0          [heap]", 4096),
        format_mapping("00800000-00c00000 rw-p 00000000 00:00 0 ", 64),  # a thread's stack
        format_mapping("00c00000-01000000 rw-p 00001000 fe:01 42         /usr/lib/libc.so.6", 4096),
        format_mapping("01000000-01400000 rw-s 00000000 00:00 0 ", 4096),
        format_mapping("01400000-01800000 rw-p 00000000 00:00 0 ", 4000),
        format_mapping("01800000-01c00000 rw-p 00000000 00:00 0          [stack]", 4096),
    ]
    assert list(list_dense_mappings("".join(smaps).encode())) == [(0x400000, 0x400000), (0x1400000, 0x400000)]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_collapse_finds_heap_of_this_process_and_keeps_its_content():
    heap_data = b"\x01" * 2**23
    assert list(list_dense_mappings(Path("/proc/self/smaps").read_bytes()))
    collapse_heap_pages()
    assert heap_data.count(1) == 2**23
