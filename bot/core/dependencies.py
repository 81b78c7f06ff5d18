"""The process-wide dependencies of handlers and services. `bot.app` creates them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from typing import Any

from aiogram import Bot
from langgraph.checkpoint.base import BaseCheckpointSaver

from bot.core.desk import Desk
from bot.core.i18n import Translator, get_translator
from bot.core.task_pool import KeyedTaskPool
from bot.llm.models import ModelSet
from bot.settings import Settings
from bot.telegram.rate_limiter import RateLimiter
from graph.builder import SupportGraph
from storage.catalog.catalog import Catalog
from storage.db.database import Database
from storage.knowledge.knowledge_base import KnowledgeBase
from storage.orders.source import Action, OrderSource


@dataclass
class Dependencies:
    settings: Settings
    database: Database
    bot: Bot
    bot_username: str
    desk: Desk
    order_source: OrderSource
    knowledge_base: KnowledgeBase
    catalog: Catalog
    models: ModelSet
    customer_translators: Mapping[str, Translator]  # by language, with SHOP_NAME and TEXTS_FILE applied
    checkpointer: BaseCheckpointSaver[Any]
    graph: SupportGraph
    stateless_graph: SupportGraph  # has no checkpointer, so drafting a suggestion leaves the customer's thread paused
    is_read_only: bool = False  # never write to the shop
    fixed_date: date | None = None  # replaces the current date; timers and rate limits keep the real clock
    triage_rules: tuple[str, ...] = ()
    style_rules: tuple[str, ...] = ()
    task_pools: list[KeyedTaskPool] = field(default_factory=list)  # the worker's and the sender's

    @cached_property
    def rate_limiter(self) -> RateLimiter:
        return RateLimiter(self.bot)

    @property
    def desk_translator(self) -> Translator:
        return get_translator(self.settings.desk_language)

    @property
    def is_idle(self) -> bool:
        """Whether this instance is neither handling an event nor delivering a message."""
        return all(pool.is_idle for pool in self.task_pools)

    def to_local_time(self, timestamp: float) -> datetime:
        return datetime.fromtimestamp(timestamp, self.settings.time_zone)

    def get_next_opening(self, timestamp: float) -> float:
        """Return the first time at or after `timestamp` that is within WORKING_HOURS."""
        if not (working_hours := self.settings.working_hours):
            return timestamp
        return max(working_hours.get_next_opening(self.to_local_time(timestamp)).timestamp(), timestamp)

    def can_execute(self, action: Action) -> bool:
        """Return True if the bot can carry out `action` through the order source, and needs no operator's task."""
        return not self.is_read_only and self.order_source.can_execute(action)
