"""Tracks the desk's migration to a supergroup, its reachability and its visibility.

While strangers can join the desk it is suspended: the bot posts nothing there and accepts nothing from it.
Telegram sends no update for most changes of visibility, so the bot polls for them.
"""

from contextlib import suppress
from functools import partial

from aiogram.exceptions import TelegramBadRequest, TelegramForbiddenError, TelegramMigrateToChat

from bot.core.dependencies import Dependencies
from bot.core.events import RepostCards
from bot.core.logs import logger
from bot.core.messaging import notify_admins
from bot.core.unit_of_work import UnitOfWork, run_unit_of_work
from bot.telegram.client import API_ERRORS
from storage.repositories import actions, runtime_state, tickets
from storage.repositories.outbox import DESK_CHAT_ALIAS


def record_desk_migration(unit_of_work: UnitOfWork, chat_id: int) -> None:
    """Record that the desk is now the supergroup `chat_id`, and notify the admins once."""
    configured_id = unit_of_work.dependencies.desk.configured_id
    if runtime_state.set_migrated_desk_id(unit_of_work.transaction, configured_id, chat_id):
        notify_admins(unit_of_work, unit_of_work.desk_translator("alerts.desk_moved", chat=chat_id))
    sync_desk_chat_id(unit_of_work)


def sync_desk_chat_id(unit_of_work: UnitOfWork) -> None:
    """Load the desk's chat id. If it has changed, repost every open card, because message ids do not carry over."""
    transaction = unit_of_work.transaction
    if runtime_state.set_current_desk_id(transaction, unit_of_work.dependencies.desk.load_chat_id(transaction)):
        rows = [
            *tickets.list_handed_off_tickets(transaction),
            *actions.list_actions_in_states(transaction, ["awaiting_parcel"]),  # their tickets are back with the bot
        ]
        for customer_id in dict.fromkeys(customer.id for _, customer in rows):
            unit_of_work.enqueue_event(RepostCards(), customer_id)


def report_desk_unreachable(unit_of_work: UnitOfWork, reason: str) -> None:
    """Record that the bot cannot post in the desk, and notify the admins once. `reason` is Telegram's description."""
    if runtime_state.set_desk_unreachable(unit_of_work.transaction, True):
        logger.error("cannot post in the operators' group", cause=reason)
        if unit_of_work.dependencies.settings.admin_ids:
            notify_admins(unit_of_work, unit_of_work.desk_translator("alerts.desk_unreachable", reason=reason))


def record_desk_visibility(unit_of_work: UnitOfWork, *, is_public: bool) -> None:
    """Suspend the desk and notify the admins if it became public; resume its outbox if it became private."""
    if not runtime_state.set_desk_public(unit_of_work.transaction, is_public):
        return
    if not is_public:
        unit_of_work.transaction.notify_chat(DESK_CHAT_ALIAS)
        return
    logger.error("strangers can join the operators' group, so the desk is suspended")
    if unit_of_work.dependencies.settings.admin_ids:
        notify_admins(unit_of_work, unit_of_work.desk_translator("alerts.public"))


async def is_desk_public(dependencies: Dependencies) -> bool:
    """Ask Telegram whether strangers can join the desk, and record the answer."""
    is_public = (await dependencies.desk.fetch_chat()).is_public
    if is_public != await dependencies.database.run_read(runtime_state.is_desk_public):
        await run_unit_of_work(dependencies, partial(record_desk_visibility, is_public=is_public))
    return is_public


async def is_desk_suspended(dependencies: Dependencies) -> bool:
    """Like `is_desk_public`, but asks Telegram only if the desk was public at the last check."""
    try:
        return await dependencies.database.run_read(runtime_state.is_desk_public) and await is_desk_public(dependencies)
    except API_ERRORS:
        return True


async def refresh_desk_visibility(dependencies: Dependencies) -> None:
    """Poll the desk's visibility. This also tells the leader when topics were enabled."""
    with suppress(*API_ERRORS):
        await is_desk_public(dependencies)


async def check_desk_status(dependencies: Dependencies) -> bool:
    """Record the desk's migration, reachability and visibility. Return True if it is known to be public."""
    try:
        is_public = await is_desk_public(dependencies)
    except TelegramMigrateToChat as error:
        await run_unit_of_work(dependencies, partial(record_desk_migration, chat_id=error.migrate_to_chat_id))
        return await check_desk_status(dependencies)
    except (TelegramBadRequest, TelegramForbiddenError) as error:
        await run_unit_of_work(dependencies, partial(report_desk_unreachable, reason=error.message))
        return False
    except API_ERRORS as error:
        logger.warning("cannot check the operators' group", error=type(error).__name__)
        return False
    await dependencies.database.run_write(lambda transaction: runtime_state.set_desk_unreachable(transaction, False))
    dependencies.database.schedule_chat(DESK_CHAT_ALIAS)
    return is_public
