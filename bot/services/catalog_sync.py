"""Keeps the catalog in step with its source, and tells the admins when it cannot."""

import asyncio
from contextlib import suppress
from functools import partial

from bot.core.dependencies import Dependencies
from bot.core.logs import logger
from bot.core.messaging import notify_admins_daily
from bot.core.unit_of_work import run_unit_of_work
from graph.errors import SetupError, UnavailableError


async def maintain_catalog(dependencies: Dependencies) -> None:
    """Background task: load the catalog at once, and again at its source's interval."""
    while dependencies.catalog.is_configured:
        try:
            await sync_catalog(dependencies)
        except Exception:
            logger.exception("catalog sync failed")
        await asyncio.sleep(dependencies.catalog.sync_delay)


async def sync_catalog(dependencies: Dependencies) -> None:
    """Load the catalog if it has changed. A lasting failure is sent to the admins, at most once a day."""
    catalog = dependencies.catalog
    previous_problem = catalog.problem
    with suppress(SetupError, UnavailableError):
        await catalog.sync_products()
    if catalog.problem and catalog.problem != previous_problem:
        logger.warning("the catalog cannot be read; `deskhand doctor` shows the cause")
        key = "alerts.catalog_outdated" if catalog.has_products else "alerts.catalog_missing"
        alert = dependencies.desk_translator(key, problem=catalog.problem)
        await run_unit_of_work(dependencies, partial(notify_admins_daily, subject=key, body=alert))
