"""Retries a request to a model server after an error that may be transient."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from graph.llm.failures import classify_error, get_status_code
from graph.llm.server import ServerError, StatusError

ResultT = TypeVar("ResultT")

INITIAL_RETRY_DELAY = 0.25
RETRY_TIMEOUT = 10.0  # no retry starts later than this after the first attempt
MAX_RATE_LIMIT_RETRIES = 5


async def send_with_retries(send_request: Callable[[], Awaitable[ResultT]]) -> ResultT:
    """Allow MAX_RATE_LIMIT_RETRIES after a 429, one retry after a server or connection error, none after a timeout."""
    deadline, retry_count = time.monotonic() + RETRY_TIMEOUT, 0
    while True:
        try:
            return await send_request()
        except ServerError as error:
            max_retries = MAX_RATE_LIMIT_RETRIES if get_status_code(error) == 429 else 1
            backoff = INITIAL_RETRY_DELAY * (2**retry_count + random.random())
            delay = max(backoff, error.retry_after if isinstance(error, StatusError) else 0)
            if (
                classify_error(error) != "unreachable"
                or retry_count >= max_retries
                or time.monotonic() + delay >= deadline
            ):
                raise
        await asyncio.sleep(delay)
        retry_count += 1
