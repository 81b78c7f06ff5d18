"""Builds the dependencies and starts the application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from aiogram import Bot
from aiogram.exceptions import TelegramNotFound, TelegramUnauthorizedError

from bot.core.catalog import open_catalog
from bot.core.dependencies import Dependencies
from bot.core.desk import Desk
from bot.core.logs import logger
from bot.core.shop_texts import create_customer_translators
from bot.core.unit_of_work import run_unit_of_work
from bot.llm.models import open_models
from bot.runtime import periodic
from bot.runtime.tasks import create_leader_tasks, run_in_background, schedule_pending_keys
from bot.runtime.worker import Worker
from bot.sender.sender import Sender
from bot.services.catalog_sync import maintain_catalog
from bot.services.desk_status import check_desk_status, sync_desk_chat_id
from bot.services.restore import mark_restored_actions
from bot.settings import Settings, get_order_source_arguments, require_setting, reveal_secret
from bot.telegram.client import API_ERRORS, REVOKED_TOKEN_MESSAGE, create_bot
from graph.builder import build_graph
from graph.errors import SetupError
from storage.db.store import describe_location, has_customers, is_database_empty, open_store, translate_setup_errors
from storage.knowledge.knowledge_base import KnowledgeBase
from storage.orders.factory import open_order_source
from storage.orders.source import OrderSource
from storage.repositories import inbox, outbox

# Together with closing the connections, these stay under the 10 seconds that a service manager allows for a stop.
WORKER_SHUTDOWN_TIMEOUT = 3
SENDER_SHUTDOWN_TIMEOUT = 3
MAX_CONNECT_ATTEMPTS = 4


@asynccontextmanager
async def run_application(
    settings: Settings, order_source: OrderSource | None = None, *, is_read_only: bool = False
) -> AsyncIterator[Dependencies]:
    """Run the bot for the duration of the block. A fatal error in a background task ends the block with that error.

    `order_source` is the source that `settings` names, if the caller has opened it. It is closed here.
    With `is_read_only`, nothing is written to the shop, and every approved action becomes an operator's task.
    """
    async with AsyncExitStack() as stack:
        order_source = order_source or await open_order_source(*get_order_source_arguments(settings), settings.data_dir)
        stack.push_async_callback(order_source.close)
        dependencies = await stack.enter_async_context(
            _open_dependencies(settings, order_source, is_read_only=is_read_only)
        )
        # Optional features are imported only when enabled, to keep start-up short.
        if settings.monitor_listen:
            from bot.runtime.monitoring.endpoints import serve_monitoring

            await stack.enter_async_context(serve_monitoring(dependencies, settings.monitor_listen))
        if database_url := reveal_secret(settings.database_url):
            from bot.runtime.cluster import join_cluster

            timeouts = WORKER_SHUTDOWN_TIMEOUT, SENDER_SHUTDOWN_TIMEOUT
            await stack.enter_async_context(join_cluster(dependencies, database_url, *timeouts))
        else:
            await stack.enter_async_context(_run_single_instance(dependencies))
        if settings.webhook_url:
            from bot.intake.webhook import serve_webhook

            await stack.enter_async_context(serve_webhook(dependencies, settings.webhook_url))

        tasks = [periodic.run_periodically(task, dependencies, interval) for task, interval in periodic.INSTANCE_TASKS]
        async with run_in_background(dependencies.models.wait_until_loaded(), maintain_catalog(dependencies), *tasks):
            update_mode = "webhook" if settings.webhook_url else "polling"
            logger.info("running", bot=dependencies.bot_username, updates=update_mode)
            yield dependencies


@asynccontextmanager
async def _run_single_instance(dependencies: Dependencies) -> AsyncIterator[None]:
    """Run the worker, the sender and the leader's tasks in this process, which is the only instance on SQLite."""
    worker_pool, sender_pool = Worker(dependencies).pool, Sender(dependencies).pool
    dependencies.task_pools += [worker_pool, sender_pool]
    dependencies.database.schedule_partition = worker_pool.schedule_key
    dependencies.database.schedule_chat = sender_pool.schedule_key
    try:
        await schedule_pending_keys(dependencies, worker_pool, inbox.list_pending_partitions)
        await schedule_pending_keys(dependencies, sender_pool, outbox.list_pending_chats)
        async with run_in_background(*create_leader_tasks(dependencies)):
            yield
    finally:
        await worker_pool.close(WORKER_SHUTDOWN_TIMEOUT)
        await sender_pool.close(SENDER_SHUTDOWN_TIMEOUT)


@asynccontextmanager
async def _open_dependencies(
    settings: Settings, order_source: OrderSource, *, is_read_only: bool
) -> AsyncIterator[Dependencies]:
    """Open and check every other connection, and start no task. A wrong setting raises SetupError."""
    customer_translators = create_customer_translators(settings.shop_name, settings.texts_file)
    async with AsyncExitStack() as stack:
        bot = await stack.enter_async_context(create_bot(settings))
        desk_id = require_setting(settings.operator_chat_id, "OPERATOR_CHAT_ID")
        knowledge_base = KnowledgeBase(settings.knowledge_dir)

        data_directory, database_url = settings.data_dir, reveal_secret(settings.database_url)
        store = await stack.enter_async_context(open_store(data_directory, database_url))
        stack.enter_context(translate_setup_errors(describe_location(data_directory, database_url)))
        is_new_postgres = database_url is not None and await store.database.run_read(is_database_empty)
        if is_new_postgres and await has_customers(data_directory):
            raise SetupError(
                f"DATABASE_URL is empty, and {data_directory} holds this bot's data. Run `deskhand move` first."
            )

        dependencies = Dependencies(
            settings=settings,
            database=store.database,
            bot=bot,
            bot_username=await _fetch_bot_username(bot),
            desk=Desk(bot, configured_id=desk_id, chat_id=desk_id),
            order_source=order_source,
            knowledge_base=knowledge_base,
            catalog=await stack.enter_async_context(open_catalog(settings, data_directory)),
            models=await stack.enter_async_context(open_models(settings)),
            customer_translators=customer_translators,
            checkpointer=store.checkpointer,
            graph=build_graph(store.checkpointer),
            stateless_graph=build_graph(store.checkpointer).copy({"checkpointer": None}),
            is_read_only=is_read_only,
        )
        await run_unit_of_work(dependencies, sync_desk_chat_id)
        await run_unit_of_work(dependencies, mark_restored_actions)
        if await check_desk_status(dependencies):
            raise SetupError(
                "OPERATOR_CHAT_ID: strangers can join this group and approve refunds. "
                "Make it private, with no linked channel and outside any community."
            )
        await periodic.reload_knowledge(dependencies)
        yield dependencies


async def _fetch_bot_username(bot: Bot) -> str:
    for attempt in range(MAX_CONNECT_ATTEMPTS):
        try:
            return (await bot.get_me()).username or ""
        except (TelegramUnauthorizedError, TelegramNotFound):
            raise SetupError(REVOKED_TOKEN_MESSAGE) from None
        except API_ERRORS as error:
            logger.warning("getMe failed", error=type(error).__name__)
            await asyncio.sleep(2**attempt / 2)
    raise SetupError("Telegram cannot be reached. Check the network, PROXY_URL and TELEGRAM_API_URL.")
