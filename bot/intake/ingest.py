"""Commits updates to the inbox. Polling and the webhook confirm an update to Telegram only after that."""

import json
from collections.abc import Sequence
from hashlib import blake2b
from typing import NamedTuple

from aiogram.types import Message, Update

from bot.core.dependencies import Dependencies
from bot.core.events import Event
from bot.core.logs import logger
from bot.core.unit_of_work import UnitOfWork, run_unit_of_work
from bot.intake.alerts import send_intake_alert
from bot.intake.partitioning import choose_partition
from bot.intake.routers import route_update
from bot.intake.validation import Json, get_content_kind, parse_update
from bot.services.desk_status import record_desk_migration, record_desk_visibility
from storage.db.database import StorageError
from storage.repositories import inbox

COMMUNITY_CONTENT_KINDS = ("community_chat_added", "community_chat_joined")


class RoutedUpdate(NamedTuple):
    deduplication_key: str
    update: Update
    event: Event | None


async def ingest_updates(dependencies: Dependencies, raw_updates: Sequence[Json]) -> None:
    """Commit `raw_updates`, and raise only StorageError.

    Telegram repeats an update until it is confirmed, so one that causes any other error is reported and skipped.
    """
    try:
        await commit_updates(dependencies, raw_updates)
    except StorageError:
        raise
    except Exception:
        if len(raw_updates) > 1:
            for raw_update in raw_updates:
                await ingest_updates(dependencies, [raw_update])
            return
        logger.exception("cannot store an update")
        await send_intake_alert(dependencies, "unreadable", dependencies.desk_translator("intake.unreadable"))


async def commit_updates(dependencies: Dependencies, raw_updates: Sequence[Json]) -> None:
    """Add the events of `raw_updates` to the inbox in one transaction."""
    routed_updates = [
        RoutedUpdate(_get_deduplication_key(raw_update), update, await route_update(update, dependencies.bot_username))
        for raw_update in raw_updates
        if (update := parse_update(raw_update))
    ]

    def add_events(unit_of_work: UnitOfWork) -> None:
        for routed_update in routed_updates:
            _add_event(unit_of_work, routed_update)

    if routed_updates:
        await run_unit_of_work(dependencies, add_events)


def _add_event(unit_of_work: UnitOfWork, routed_update: RoutedUpdate) -> None:
    deduplication_key, update, event = routed_update
    if (chat_id := _get_chat_id(update)) < 0:
        if update.message:
            _track_desk_changes(unit_of_work, update.message)
        if chat_id != unit_of_work.dependencies.desk.load_chat_id(unit_of_work.transaction):
            return
    message = update.message or update.edited_message
    if event and (partition_id := choose_partition(unit_of_work, event, message)) is not None:
        inbox.add_unique_entry(unit_of_work.transaction, deduplication_key, partition_id, event.serialize_payload())


def _track_desk_changes(unit_of_work: UnitOfWork, message: Message) -> None:
    """Record the desk's migration to a supergroup, or its becoming public, if the group's `message` shows either."""
    desk, chat = unit_of_work.dependencies.desk, message.chat
    desk_id = desk.load_chat_id(unit_of_work.transaction)
    if chat.id == desk_id and message.migrate_to_chat_id:
        record_desk_migration(unit_of_work, message.migrate_to_chat_id)
    elif message.migrate_from_chat_id == desk_id:
        record_desk_migration(unit_of_work, chat.id)
    if chat.id == desk.chat_id and (chat.username or get_content_kind(message) in COMMUNITY_CONTENT_KINDS):
        record_desk_visibility(unit_of_work, is_public=True)


def _get_deduplication_key(raw_update: Json) -> str:
    """Hash the update's id with its object's ids and dates, because Telegram may reuse an id after an idle week."""
    raw_object = next((value for value in raw_update.values() if isinstance(value, dict)), {})
    object_values = [raw_object.get(name) for name in ("id", "message_id", "date", "edit_date")]
    return blake2b(json.dumps([raw_update.get("update_id"), *object_values]).encode(), digest_size=10).hexdigest()


def _get_chat_id(update: Update) -> int:
    callback_message = update.callback_query.message if update.callback_query else None
    telegram_object = update.message or update.edited_message or update.my_chat_member or callback_message
    return telegram_object.chat.id if telegram_object else 0
