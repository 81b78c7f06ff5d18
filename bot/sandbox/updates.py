"""The queue of updates, served by long polling or pushed to a webhook."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

import aiohttp

from bot.sandbox.errors import ApiError
from bot.sandbox.json_types import JsonObject

POLLING_CONFLICT_DESCRIPTION = (
    "Conflict: terminated by other getUpdates request; make sure that only one bot instance is running"
)
WEBHOOK_CONFLICT_DESCRIPTION = (
    "Conflict: can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first"
)
INITIAL_RETRY_DELAY = 1.0
MAX_RETRY_DELAY = 60.0
WEBHOOK_TIMEOUT = 60.0


@dataclass
class Webhook:
    url: str
    secret: str | None
    last_error: JsonObject = field(default_factory=dict)


class UpdateQueue:
    """Holds updates until the bot confirms them. Calls `on_change` after a poll or a delivery attempt."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self.pending: list[JsonObject] = []
        self.last_update_id = 1000
        self.allowed_types: list[str] = []
        self.webhook: Webhook | None = None
        self._on_change = on_change
        self._long_poll: asyncio.Future[ApiError | None] | None = None  # Resolves to None on a new update.
        self._last_poll_offset = -1
        self._last_poll_time = 0.0
        self._delivery_tasks: dict[tuple[str, int], asyncio.Task[None]] = {}

    def add_update(self, update_type: str, body: JsonObject) -> None:
        """Enqueue `body` under the next update id, unless `allowed_types` excludes `update_type`."""
        if not self.allowed_types or update_type in self.allowed_types:
            self.last_update_id += 1
            self.enqueue_update({"update_id": self.last_update_id, update_type: body})

    def enqueue_update(self, update: JsonObject) -> None:
        self.pending.append(update)
        self.end_poll(None)
        self._schedule_delivery(update)

    async def poll_updates(self, offset: int, limit: int, timeout_seconds: int) -> list[JsonObject]:
        """Confirm the updates before `offset`, and wait up to `timeout_seconds` for at most `limit` others."""
        if self.webhook:
            raise ApiError(409, WEBHOOK_CONFLICT_DESCRIPTION)
        limit = min(max(limit, 1), 100)
        timeout_seconds = min(max(timeout_seconds, 0), 50)
        if offset == self._last_poll_offset:  # Telegram throttles a client that repeats an offset.
            elapsed = time.monotonic() - self._last_poll_time
            if elapsed < 0.5:
                limit = 1
            if elapsed < 3:
                timeout_seconds = max(timeout_seconds, 3)
        self._last_poll_offset, self._last_poll_time = offset, time.monotonic()
        if offset < 0:
            self.pending = self.pending[offset:]
        elif offset <= self.last_update_id + 11:  # Telegram ignores an offset far beyond the last update.
            self.pending = [update for update in self.pending if update["update_id"] >= offset]
        self._on_change()
        if timeout_seconds and not self.pending:
            self.end_poll(ApiError(409, POLLING_CONFLICT_DESCRIPTION))
            self._long_poll = long_poll = asyncio.get_running_loop().create_future()
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout_seconds):
                    if error := await long_poll:
                        raise error
        return self.pending[:limit]

    async def set_webhook(self, webhook: Webhook | None) -> None:
        """Cancel the deliveries in progress, and deliver the pending updates to `webhook` unless it is None."""
        self.webhook = webhook
        if webhook:
            self.end_poll(ApiError(409, "Conflict: terminated by setWebhook request"))
        tasks, self._delivery_tasks = list(self._delivery_tasks.values()), {}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        for update in self.pending:
            self._schedule_delivery(update)

    def end_poll(self, error: ApiError | None) -> None:
        """End the long poll in progress, if any: with `error`, or with the pending updates if it is None."""
        if self._long_poll and not self._long_poll.done():
            self._long_poll.set_result(error)

    def _schedule_delivery(self, update: JsonObject) -> None:
        queue_key = _get_queue_key(update)
        if self.webhook and (queue_key not in self._delivery_tasks or self._delivery_tasks[queue_key].done()):
            self._delivery_tasks[queue_key] = asyncio.create_task(self._deliver_queue(queue_key, self.webhook))

    async def _deliver_queue(self, queue_key: tuple[str, int], webhook: Webhook) -> None:
        retry_delay = 0.0
        while update := next((pending for pending in self.pending if _get_queue_key(pending) == queue_key), None):
            if error_message := await _post_update(webhook, update):
                webhook.last_error = {"last_error_date": int(time.time()), "last_error_message": error_message}
                await asyncio.sleep(retry_delay)
                retry_delay = min(retry_delay * 2 or INITIAL_RETRY_DELAY, MAX_RETRY_DELAY)
            else:
                self.pending = [pending for pending in self.pending if pending is not update]
                retry_delay = 0
            self._on_change()


def _get_queue_key(update: JsonObject) -> tuple[str, int]:
    """Return the delivery queue of `update`. Webhook deliveries are ordered only within a queue."""
    if callback_query := update.get("callback_query"):
        return "callback_queries", callback_query["from"]["id"]
    message = update.get("message") or update.get("edited_message")
    return ("messages", message["chat"]["id"]) if message else ("other", 0)


async def _post_update(webhook: Webhook, update: JsonObject) -> str | None:
    """POST `update` to `webhook`. Return the error message, or None on success."""
    headers = {"X-Telegram-Bot-Api-Secret-Token": webhook.secret} if webhook.secret else {}
    try:
        async with (
            asyncio.timeout(WEBHOOK_TIMEOUT),
            aiohttp.request("POST", webhook.url, json=update, headers=headers, allow_redirects=False) as response,
        ):
            if response.status < 300:
                return None
            return f"Wrong response from the webhook: {response.status} {response.reason}"
    except (aiohttp.ClientError, TimeoutError):
        return "Connection refused"
