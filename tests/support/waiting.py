"""Polls a condition until it holds."""

import asyncio

WAIT_TIMEOUT = 20  # Long, because only a failing test reaches it.
INITIAL_POLL_INTERVAL = 0.002
MAX_POLL_INTERVAL = 0.05


async def wait_until(condition, describe_failure=None):
    """Return the first truthy result of `condition`, which may be async.

    On timeout, fail with the message that `describe_failure` returns.
    """
    loop = asyncio.get_running_loop()
    deadline = loop.time() + WAIT_TIMEOUT
    poll_interval = INITIAL_POLL_INTERVAL
    while True:
        result = condition()
        if asyncio.iscoroutine(result):
            result = await result
        if result:
            return result
        if loop.time() >= deadline:
            raise AssertionError(
                describe_failure() if describe_failure else f"condition was not met within {WAIT_TIMEOUT} s."
            )
        await asyncio.sleep(poll_interval)
        poll_interval = min(poll_interval * 1.3, MAX_POLL_INTERVAL)
