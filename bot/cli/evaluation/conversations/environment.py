"""Runs a separate bot for one conversation, against its own fake Telegram, fake shop and temporary data."""

import asyncio
import shutil
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import SecretStr

from bot.app import run_application
from bot.cli.evaluation.conversations.recording import ModelSession
from bot.cli.evaluation.conversations.suite import Case, Shop, Suite
from bot.core.dependencies import Dependencies
from bot.runtime.periodic import reload_knowledge
from bot.sandbox import shop as fake_shop
from bot.sandbox.json_types import JsonObject
from bot.sandbox.loopback import serve_on_loopback
from bot.sandbox.server import create_bot_api_application
from bot.sandbox.telegram import FakeTelegram
from bot.sandbox.users import SimulatedUser, create_group, create_user
from bot.services.embeddings import refresh_vectors
from bot.services.web_pages import refresh_web_pages
from bot.settings import Settings
from storage.db.database import Transaction
from storage.repositories import inbox, outbox

CUSTOMER_NAME = "Alex"
CUSTOMER_PHONE = "+12025550143"
IDLE_POLL_INTERVAL = 0.05


@dataclass(frozen=True)
class ShopRequest:
    """A write that the bot sent to the order API."""

    action: str
    order_number: str
    body: JsonObject


@dataclass(frozen=True)
class Environment:
    dependencies: Dependencies
    customer: SimulatedUser
    operator: SimulatedUser
    shop_requests: list[ShopRequest]

    async def wait_until_idle(self) -> None:
        """Wait until every update is processed and every resulting message is delivered."""

        def is_busy() -> bool:
            return bool(self.customer.telegram.updates.pending) or not self.dependencies.is_idle

        def has_pending_rows(transaction: Transaction) -> bool:
            return bool(inbox.list_pending_partitions(transaction) or outbox.list_pending_chats(transaction))

        # Work can start while the database is being read, so `is_busy` is checked again afterwards.
        while is_busy() or await self.dependencies.database.run_read(has_pending_rows) or is_busy():  # noqa: ASYNC110
            await asyncio.sleep(IDLE_POLL_INTERVAL)


@asynccontextmanager
async def open_environment(
    settings: Settings, suite: Suite, case: Case, session: ModelSession, *, is_replay_only: bool
) -> AsyncIterator[Environment]:
    """Run the bot on the shop of `case`, on the date of `suite`. Its model requests go through `session`.

    The bot works on a copy of `settings.data_dir`.
    """
    shop, telegram = suite.shops[case.shop], FakeTelegram()
    desk = create_group(telegram, "Support")
    operator = create_user(telegram, "Operator").join_group(desk, "creator")
    customer = create_user(telegram, CUSTOMER_NAME, phone=CUSTOMER_PHONE, language_code=case.language)
    shop_requests: list[ShopRequest] = []

    @web.middleware
    async def record_shop_request(request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.method == "POST" and request.url.parts[1] == "orders":
            *_, order_number, action = request.url.parts
            shop_requests.append(ShopRequest(action, order_number, await request.json()))
        return await handler(request)

    shop_application = fake_shop.FakeShop(_build_orders(shop, case, customer)).create_application()
    shop_application.middlewares.append(record_shop_request)
    async with AsyncExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="deskhand-eval-")))
        shop_url = await stack.enter_async_context(serve_on_loopback(shop_application))
        telegram_url = await stack.enter_async_context(serve_on_loopback(create_bot_api_application(telegram)))
        overrides: dict[str, object] = {
            "bot_token": SecretStr(telegram.token),
            "telegram_api_url": telegram_url,
            "operator_chat_id": desk.id,
            "orders_source": shop_url,
            "orders_token": SecretStr(fake_shop.TOKEN),
            "data_dir": shutil.copytree(settings.data_dir, directory / "data"),
        }
        if shop.knowledge is not None:
            overrides["knowledge_dir"] = _write_files(directory / "knowledge", shop.knowledge)
            overrides["catalog_source"] = None
        if shop.catalog is not None:
            overrides["catalog_source"] = str(
                _write_files(directory / "catalog", {"catalog": shop.catalog}) / "catalog"
            )
        if is_replay_only:  # the bot uses models only if it has a server's address; `session` answers in its place
            overrides["openai_base_url"] = f"{shop_url}/v1"
        dependencies = await stack.enter_async_context(run_application(settings.model_copy(update=overrides)))
        dependencies.fixed_date = suite.today
        dependencies.models = await stack.enter_async_context(session.wrap_models(dependencies.models))
        # The bot does these in the background, so the first prompts would otherwise depend on timing.
        await dependencies.catalog.sync_products()
        for load_evidence in (refresh_web_pages, reload_knowledge, refresh_vectors):
            await load_evidence(dependencies)
        yield Environment(dependencies, customer, operator, shop_requests)


def _build_orders(shop: Shop, case: Case, customer: SimulatedUser) -> list[JsonObject]:
    """Return copies of the orders of `shop`, with item ids from 1 up. Those of `case` belong to `customer`."""
    proof = {"telegram_id": customer.id} if case.ownership_proof == "telegram_id" else {"phone": customer.phone}
    return [
        order
        | {
            "customer": {"name": CUSTOMER_NAME, **proof} if number in case.orders else {},
            "items": [item | {"id": str(index + 1)} for index, item in enumerate(order.get("items", ()))],
        }
        for number, order in shop.orders.items()
    ]


def _write_files(directory: Path, contents_by_name: dict[str, str]) -> Path:
    directory.mkdir()
    for name, content in contents_by_name.items():
        (directory / name).write_text(content, encoding="utf-8")
    return directory
