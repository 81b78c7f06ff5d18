"""Computes when a chat may be called again. It reads no clock, so it also runs on simulated time."""

from collections import deque
from typing import NamedTuple


class RateLimit(NamedTuple):
    """At most `max_calls` in any `window` seconds. After `burst_size` calls, one every `interval` seconds."""

    max_calls: int
    window: float
    burst_size: int
    interval: float


# Each window has a margin for requests that the network delays unequally.
GROUP_LIMIT = RateLimit(max_calls=20, window=60.5, burst_size=12, interval=3.025)
PRIVATE_LIMIT = RateLimit(max_calls=20, window=15.5, burst_size=3, interval=1)
SPREAD_THRESHOLD = 0.6  # once this share of a window's calls is spent, the rest are spread over its remainder


class ChatPacer:
    """The recent calls to one chat. Times are seconds on any monotonic clock."""

    def __init__(self, limit: RateLimit) -> None:
        self._limit = limit
        self._call_times = deque[float](maxlen=limit.max_calls)
        self._refilled_at = float("-inf")  # when a whole burst is available again

    def get_delay(self, now: float, call_count: int = 1) -> float:
        """Return the seconds from `now` until a request that counts as `call_count` calls is within the limit."""
        max_calls, window, burst_size, interval = self._limit
        ready_at = self._refilled_at - (burst_size - 1) * interval
        call_times = [call_time for call_time in self._call_times if call_time > now - window]
        free_count = max_calls - len(call_times)
        if (excess_count := min(call_count, max_calls) - free_count) > 0:
            ready_at = max(ready_at, call_times[excess_count - 1] + window)
        elif len(call_times) >= SPREAD_THRESHOLD * max_calls:
            # Spending the remaining calls at once would leave none for an urgent message until the window moves on.
            ready_at = max(ready_at, call_times[-1] + (call_times[0] + window - call_times[-1]) / (free_count + 1))
        return max(ready_at - now, 0)

    def record_calls(self, now: float, call_count: int = 1) -> None:
        self._call_times.extend([now] * call_count)
        self._refilled_at = max(self._refilled_at, now) + call_count * self._limit.interval
