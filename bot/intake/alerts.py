"""Tells the admins when updates are not arriving."""

from bot.core.dependencies import Dependencies
from bot.core.logs import logger
from bot.core.messaging import notify_admins_daily
from bot.core.unit_of_work import run_unit_of_work
from storage.db.database import StorageError


async def send_intake_alert(dependencies: Dependencies, subject: str, text: str) -> None:
    """Send `text` to the admins, at most once a day for each `subject`. A database outage is only logged."""
    try:
        await run_unit_of_work(dependencies, lambda unit_of_work: notify_admins_daily(unit_of_work, subject, text))
    except StorageError as error:
        logger.error("cannot notify the admins", subject=subject, cause=str(error))


async def report_token_conflict(dependencies: Dependencies) -> None:
    logger.error("another program is using this BOT_TOKEN and takes some of the messages; stop it or revoke the token")
    await send_intake_alert(dependencies, "rival", dependencies.desk_translator("alerts.rival"))
