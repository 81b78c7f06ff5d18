"""Runs the real application in this process against fake Telegram, shop and model servers."""

import asyncio
import re
import shutil
from contextlib import AsyncExitStack, asynccontextmanager
from unittest.mock import patch

import bot.app
from bot.sandbox import shop
from bot.sandbox.telegram import BOT_ID
from bot.sandbox.users import create_group, create_user
from bot.settings import Settings
from storage.db.database import DATABASE_FILE_NAME
from storage.repositories import inbox, ledger, outbox
from tests.support.models import FakeModelServer
from tests.support.shop import FaultyShop
from tests.support.telegram import FaultyTelegram
from tests.support.waiting import wait_until


class Harness:
    """The fake servers, a desk of `desk_type` with an operator and an admin, and the bot's lifecycle."""

    def __init__(self, directory, desk_type):
        self.telegram = FaultyTelegram()
        self.shop = FaultyShop()
        self.models = FakeModelServer()
        self.data_dir = directory / "data"
        self.knowledge_dir = directory / "knowledge"
        self._configured_desk = create_group(self.telegram, "Support desk", desk_type)
        self.operator = self.create_member("Olga")
        self.admin = self.create_member("Adam", "creator")
        # The bot can send alerts only to a user who has started it.
        self.admin.in_private_chat.chat.members[BOT_ID] = "member"
        self.dependencies = None
        self.overrides = {}
        self.is_read_only = False
        self._bot_task = None
        self._stop_event = None
        self._matched_revisions = set()

    @property
    def desk(self):
        """The operators' group, or the supergroup that it migrated to."""
        return self.telegram.chats[self._configured_desk.migrated_to_chat_id or self._configured_desk.id]

    @property
    def settings(self):
        defaults = {
            "bot_token": self.telegram.token,
            "telegram_api_url": self.telegram.url,
            "operator_chat_id": self._configured_desk.id,
            "admin_ids": {self.admin.id},
            "openai_api_key": "sandbox-model-key",
            "openai_base_url": f"{self.models.url}/v1",
            "orders_source": self.shop.url,
            "orders_token": shop.TOKEN,
            "knowledge_dir": self.knowledge_dir,
            "data_dir": self.data_dir,
        }
        return Settings(**defaults | self.overrides)

    def create_customer(self, name="Anna", *, language="en", **fields):
        return create_user(self.telegram, name, language_code=language, **fields)

    def create_member(self, name, status="member", *, is_anonymous=False, **fields):
        """Create a user who has `status` in the desk and acts there."""
        return self.create_customer(name, **fields).join_group(self.desk, status, is_anonymous=is_anonymous)

    async def start_bot(self, **overrides):
        """Start the bot with the settings `overrides`, which persist across restarts. Raise any start-up error."""
        self.overrides |= overrides
        started = asyncio.get_running_loop().create_future()
        self._stop_event = asyncio.Event()

        async def run_bot():
            async with bot.app.run_application(self.settings, is_read_only=self.is_read_only) as self.dependencies:
                started.set_result(None)
                await self._stop_event.wait()

        self._bot_task = asyncio.create_task(run_bot())
        await asyncio.wait([started, self._bot_task], return_when=asyncio.FIRST_COMPLETED)
        if not started.done():
            await self.stop_bot()

    async def stop_bot(self, *, crash=False):
        """Stop the bot and raise any exception that ended it. With `crash`, cancel running tasks immediately."""
        bot_task, self._bot_task = self._bot_task, None
        if bot_task:
            timeout = 0 if crash else bot.app.WORKER_SHUTDOWN_TIMEOUT
            with patch.multiple(bot.app, WORKER_SHUTDOWN_TIMEOUT=timeout, SENDER_SHUTDOWN_TIMEOUT=timeout):
                self._stop_event.set()
                await bot_task

    async def restart_bot(self, *, crash=False, **overrides):
        await self.stop_bot(crash=crash)
        await self.start_bot(**overrides)

    async def wait_for_exit(self):
        """Wait for the bot to exit by itself, and raise the exception that ended it."""
        await wait_until(self._bot_task.done, lambda: "Timed out waiting for the bot to exit.")
        await self.stop_bot()

    async def wait_until(self, condition, description="the condition"):
        """Return the first truthy result of `condition`. Fail early if the bot raises; show the chats on timeout."""

        def check_condition():
            if self._bot_task and self._bot_task.done():
                self._bot_task.result()
            return condition()

        return await wait_until(
            check_condition, lambda: f"Timed out waiting for {description}.\n{self.format_transcript()}"
        )

    async def wait_for_message(self, recipient, *matchers):
        """Return the bot's first message to `recipient`, a user or a chat, that satisfies all `matchers`.

        A matcher is a case-insensitive substring, a compiled pattern or a predicate on the message.
        A message is returned only once, unless it is edited afterwards.
        """
        chat = getattr(recipient, "chat", recipient)

        def find_message():
            for message in chat.bot_messages:
                is_new = (message, message.edit_count) not in self._matched_revisions
                if is_new and all(_is_match(message, matcher) for matcher in matchers):
                    return message
            return None

        message = await self.wait_until(find_message, f"a new message matching {matchers} in {chat}")
        self._matched_revisions.add((message, message.edit_count))
        return message

    async def wait_for_toast(self, press):
        await self.wait_until(lambda: press.is_answered, f"the answer to callback query {press.id}")
        return press.toast

    async def wait_until_idle(self, *, include_outbox=True):
        """Wait until every update is processed and, with `include_outbox`, every resulting message is sent."""

        def has_pending_rows(transaction):
            if inbox.list_pending_partitions(transaction):
                return True
            return include_outbox and bool(outbox.list_pending_chats(transaction))

        def is_busy():
            return self.telegram.updates.pending or (include_outbox and not self.dependencies.is_idle)

        async def is_idle():
            # Work can start while the database is being read, so `is_busy` is checked again afterwards.
            return not (is_busy() or await self.dependencies.database.run_read(has_pending_rows) or is_busy())

        await self.wait_until(is_idle, "the inbox and the outbox to empty")

    async def send_and_wait(self, user, text, **options):
        """Send `text` as `user`, wait until the bot is idle, and return its later messages in that chat."""
        sent_message = user.send_text(text, **options)
        await self.wait_until_idle()
        return [message for message in sent_message.chat.bot_messages if message.id > sent_message.id]

    async def get_node_path(self, customer):
        """Return the names of the graph nodes that the last turn of `customer` ran."""
        database = self.dependencies.database
        turn = await database.run_read(lambda transaction: ledger.find_last_turn(transaction, customer.id))
        return [node_name for node_name, _ in turn.node_timings] if turn else []

    def format_transcript(self):
        """Return every chat's messages, and the last five calls that the Bot API rejected."""
        lines = []
        for chat in self.telegram.chats.values():
            if chat.messages:
                lines.append(repr(chat))
                lines.extend(f"    {message}" for message in chat.messages.values())
        rejected_calls = [call for call in self.telegram.calls if call.status not in (200, None)]
        lines.extend(f"Telegram rejected {call}" for call in rejected_calls[-5:])
        return "\n".join(lines)


def _is_match(message, matcher):
    if isinstance(matcher, str):
        return matcher.lower() in message.text.lower()
    if isinstance(matcher, re.Pattern):
        return matcher.search(message.text)
    return matcher(message)


@asynccontextmanager
async def open_harness(
    directory,
    migrated_directory,
    *,
    desk_type="forum",
    has_models=True,
    knowledge_files=None,
    autostart=True,
    is_read_only=False,
    **overrides,
):
    """Yield a `Harness` in `directory`, with a copy of the database in `migrated_directory`.

    `knowledge_files` maps file names to their text. `overrides` are fields of `Settings`.
    """
    harness = Harness(directory, desk_type)
    harness.is_read_only = is_read_only
    if not has_models:
        harness.overrides = {"openai_api_key": None, "openai_base_url": None}
    harness.overrides |= overrides
    harness.knowledge_dir.mkdir(parents=True)
    for name, text in (knowledge_files or {}).items():
        (harness.knowledge_dir / name).write_text(text, encoding="utf-8")
    harness.data_dir.mkdir(mode=0o700)
    shutil.copy(migrated_directory / DATABASE_FILE_NAME, harness.data_dir)
    async with AsyncExitStack() as stack:
        for server in (harness.telegram, harness.shop, harness.models):
            await stack.enter_async_context(server.serve_on_loopback())
        stack.push_async_callback(harness.stop_bot, crash=True)
        if autostart:
            await harness.start_bot()
        yield harness
