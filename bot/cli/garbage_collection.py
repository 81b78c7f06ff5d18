"""Reduces the cost of cyclic garbage collection in commands that load much and then exit."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

GC_THRESHOLD = 100_000  # Imports and loaded data stay alive, so frequent collections traverse them and free nothing.


@contextmanager
def reduce_collections() -> Iterator[None]:
    """Collect rarely inside the block or the decorated function, and not at all when the interpreter exits."""
    thresholds = gc.get_threshold()
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
