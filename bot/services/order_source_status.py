"""Tells the admins when the order source has a lasting outage, and when it ends."""

import asyncio
from functools import partial

from bot.core.dependencies import Dependencies
from bot.core.logs import logger
from bot.core.messaging import notify_admins
from bot.core.unit_of_work import UnitOfWork, run_unit_of_work
from graph.domain.access import LOOKUP_TIMEOUT
from graph.domain.durations import MINUTE
from graph.errors import UnavailableError
from storage.repositories import runtime_state

OUTAGE_ALERT_DELAY = 5 * MINUTE


async def monitor_order_source(dependencies: Dependencies) -> None:
    """Periodic task: make one read, and alert the admins once when every read has failed for OUTAGE_ALERT_DELAY."""
    try:
        async with asyncio.timeout(LOOKUP_TIMEOUT):
            await dependencies.order_source.check_connection()
    except TimeoutError:
        cause = dependencies.desk_translator("alerts.orders_timeout", seconds=round(LOOKUP_TIMEOUT))
        await run_unit_of_work(dependencies, partial(_record_failure, cause=cause))
    except UnavailableError as error:
        await run_unit_of_work(dependencies, partial(_record_failure, cause=str(error)))
    else:
        await run_unit_of_work(dependencies, _record_success)


def _record_failure(unit_of_work: UnitOfWork, cause: str) -> None:
    transaction = unit_of_work.transaction
    started_at = runtime_state.get_order_outage_started_at(transaction) or unit_of_work.now
    runtime_state.set_order_outage_started_at(transaction, started_at)
    duration = unit_of_work.now - started_at
    if duration >= OUTAGE_ALERT_DELAY and runtime_state.set_order_outage_reported(transaction, True):
        logger.error("the order source is unavailable; `deskhand doctor` shows the cause", seconds=round(duration))
        text = unit_of_work.desk_translator("alerts.orders_down", minutes=int(duration // MINUTE), cause=cause)
        notify_admins(unit_of_work, text)


def _record_success(unit_of_work: UnitOfWork) -> None:
    runtime_state.set_order_outage_started_at(unit_of_work.transaction, None)
    if runtime_state.set_order_outage_reported(unit_of_work.transaction, False):
        notify_admins(unit_of_work, unit_of_work.desk_translator("alerts.orders_restored"))
