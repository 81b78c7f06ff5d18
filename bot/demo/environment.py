"""Starts the bot against the fake servers, and holds the simulated users that the page controls."""

import re
import shutil
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

from pydantic import SecretStr

from bot.app import run_application
from bot.core.dependencies import Dependencies
from bot.demo.sample_data import (
    SAMPLE_CATALOG_FILE,
    SAMPLE_KNOWLEDGE_DIRECTORY,
    load_sample_customers,
    load_sample_orders,
)
from bot.handlers.help import publish_command_menus
from bot.handlers.registry import COMMANDS
from bot.sandbox import shop
from bot.sandbox.json_types import JsonObject
from bot.sandbox.loopback import serve_on_loopback
from bot.sandbox.server import create_bot_api_application
from bot.sandbox.telegram import BOT_ID, FakeTelegram
from bot.sandbox.users import SimulatedUser, create_group, create_user
from bot.settings import Settings
from graph.domain.working_hours import Shift, WorkingHours
from storage.orders.phones import normalize_phone

OPERATOR_NAMES = {"en": "Operator", "ru": "Оператор"}


class CustomerLookupError(Exception):
    """No customer can be simulated for a query. `code` is a key of the page's `errors` translations."""

    def __init__(self, code: Literal["no_order", "no_phone"]) -> None:
        super().__init__(code)
        self.code = code


@dataclass
class DemoCustomer:
    user: SimulatedUser
    description_key: str  # A key of the page's `customerDescriptions` translations.
    order_number: str | None = None  # The order that the customer was created from.
    suggestions: list[list[str]] = field(default_factory=list)


@dataclass
class DemoEnvironment:
    dependencies: Dependencies
    telegram: FakeTelegram
    operator: SimulatedUser  # Also the admin.
    user_settings: Settings  # As the user configured them, before the demo's overrides.
    customers: dict[int, DemoCustomer] = field(default_factory=dict)

    def add_sample_customer(self, sample: JsonObject) -> DemoCustomer:
        user = create_user(self.telegram, sample["name"], phone=sample["phone"], language_code=sample["language"])
        has_own_catalog = bool(self.user_settings.catalog_source)  # the sample questions name the sample products
        suggestions = [[kind, text] for kind, text in sample["suggestions"] if kind != "product" or not has_own_catalog]
        self.customers[user.id] = DemoCustomer(user, sample["description_key"], suggestions=suggestions)
        return self.customers[user.id]

    async def add_customer(self, query: str) -> DemoCustomer:
        """Simulate the owner of the order whose number is `query`, or else a user whose phone is `query`."""
        settings = self.dependencies.settings
        query = query.strip()
        order = await self.dependencies.order_source.get_order(query) if query and not query.startswith("+") else None
        if order:
            buyer = order.customer
            if not (buyer.phone or buyer.telegram_id):
                raise CustomerLookupError("no_phone")
            # Without a phone, only the order's Telegram id can prove ownership.
            profile_fields = {} if buyer.phone else {"id": buyer.telegram_id}
            name = buyer.name or order.number
            user = create_user(
                self.telegram, name, phone=buyer.phone, language_code=settings.desk_language, **profile_fields
            )
            customer = DemoCustomer(user, "owner", order.number)
        else:
            phone = normalize_phone(query, None, await self.dependencies.order_source.fetch_phone_country())
            if not (phone and re.fullmatch(r"[\d\s()+.-]+", query)):
                raise CustomerLookupError("no_order")
            user = create_user(self.telegram, phone, phone=phone, language_code=settings.desk_language)
            customer = DemoCustomer(user, "by_phone")
        self.customers[user.id] = customer
        return customer

    async def set_language(self, language: str) -> None:
        self.operator.profile["first_name"] = OPERATOR_NAMES[language]
        self._update_settings(desk_language=language)
        await publish_command_menus(self.dependencies, COMMANDS)

    def set_night_mode(self, is_night: bool) -> None:
        """With `is_night`, set working hours that next open tomorrow at 09:00, whatever the current time."""
        next_weekday = (self.dependencies.to_local_time(time.time()).weekday() + 1) % 7
        shift = Shift(next_weekday, timedelta(hours=9), timedelta(hours=18))
        self._update_settings(working_hours=WorkingHours((shift,)) if is_night else None)

    def _update_settings(self, **overrides: object) -> None:
        self.dependencies.settings = self.dependencies.settings.model_copy(update=overrides)


@asynccontextmanager
async def open_demo_environment(user_settings: Settings) -> AsyncIterator[DemoEnvironment]:
    """Run the bot with temporary data. An order source in `user_settings` replaces the sample shop, read-only."""
    telegram = FakeTelegram()
    desk = create_group(telegram, "Support")
    operator = create_user(telegram, OPERATOR_NAMES[user_settings.desk_language]).join_group(desk, "creator")
    operator.in_private_chat.chat.members[BOT_ID] = "member"
    is_sample_shop = not user_settings.orders_source
    async with AsyncExitStack() as stack:
        telegram_url = await stack.enter_async_context(serve_on_loopback(create_bot_api_application(telegram)))
        data_directory = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="deskhand-demo-")))
        overrides = {
            "bot_token": SecretStr(telegram.token),
            "telegram_api_url": telegram_url,
            "operator_chat_id": desk.id,
            "admin_ids": frozenset({operator.id}),
            "data_dir": data_directory,
            "knowledge_dir": user_settings.knowledge_dir or SAMPLE_KNOWLEDGE_DIRECTORY,
        }
        if is_sample_shop:
            sample_shop = shop.FakeShop(load_sample_orders(datetime.now(user_settings.time_zone)))
            shop_url = await stack.enter_async_context(serve_on_loopback(sample_shop.create_application()))
            overrides |= {"orders_source": shop_url, "orders_token": SecretStr(shop.TOKEN), "orders_mapping": None}
        if is_sample_shop and not user_settings.catalog_source:
            # A copy has a new modification time, so its stock counts as current.
            overrides["catalog_source"] = str(shutil.copy(SAMPLE_CATALOG_FILE, data_directory))
        settings = user_settings.model_copy(update=overrides)
        async with run_application(settings, is_read_only=not is_sample_shop) as dependencies:
            environment = DemoEnvironment(dependencies, telegram, operator, user_settings)
            if is_sample_shop:
                for sample in load_sample_customers():
                    environment.add_sample_customer(sample)
            yield environment
