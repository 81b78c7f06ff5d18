"""Keeps a long CPU-bound loop in a worker thread from starving the event loop."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
_ELEMENTS_PER_RELEASE = 64


def iterate_cooperatively(elements: Iterable[T]) -> Iterator[T]:
    """Yield `elements`, releasing the GIL regularly. Otherwise other threads wait 5 ms each time they need it."""
    for count, element in enumerate(elements, 1):
        if not count % _ELEMENTS_PER_RELEASE:
            time.sleep(0)
        yield element
