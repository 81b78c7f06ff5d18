"""Embeds a turn's search query while triage runs, so that search by meaning adds no time to a reply."""

import asyncio
import time
from collections.abc import Callable

# Counted from the start of the request. A triage call takes longer, so after one there is no wait.
VECTOR_WAIT_TIMEOUT = 0.3


class QueryEmbedder:
    """Sends at most one request. Without `start_request`, search stays lexical."""

    def __init__(self, start_request: Callable[[str], asyncio.Task[bytes | None]] | None = None) -> None:
        self._start_request = start_request
        self._task: asyncio.Task[bytes | None] | None = None
        self._text = ""
        self._deadline = 0.0

    @property
    def is_pending(self) -> bool:
        return self._task is not None and not self._task.done()

    def prefetch_vector(self, text: str) -> None:
        if self._start_request and self._task is None and text.strip():
            self._task, self._text = self._start_request(text), text
            self._deadline = time.monotonic() + VECTOR_WAIT_TIMEOUT

    async def get_vector(self, query: str) -> bytes | None:
        """Return the vector to search for `query` with, or None if it is late, failed or is of another text."""
        self.prefetch_vector(query)
        if self._task is None or not (self._text in query or query in self._text):
            return None
        if not self._task.done():
            await asyncio.wait([self._task], timeout=max(self._deadline - time.monotonic(), 0))
        return self._task.result() if self._task.done() and not self._task.cancelled() else None
