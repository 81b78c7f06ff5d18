"""Builds the statistics report for `/stats`, and sends it as the weekly digest."""

import asyncio
import time
from datetime import date, timedelta

from bot.core.dependencies import Dependencies
from bot.core.outgoing import FileUpload, TextMessage
from bot.core.unit_of_work import UnitOfWork, run_unit_of_work
from bot.services.periods import DAYS_BY_PERIOD_NAME, build_period
from bot.telegram.formatting import FormattedText, join_lines
from bot.views.stats import format_date_range, render_statistics
from storage.repositories import runtime_state, statistics
from storage.repositories.outbox import DESK_CHAT_ALIAS

DIGEST_HOUR = 9  # on Monday, in the shop's time zone


async def build_report(
    dependencies: Dependencies, day_count: int, last_day: date | None = None
) -> tuple[FormattedText, FileUpload | None]:
    """Return the text and the chart for the `day_count` days up to `last_day`, which defaults to today.

    The chart is None if the period has no tickets.
    """
    translator = dependencies.desk_translator
    today = dependencies.to_local_time(time.time()).date()
    last_day = last_day or today
    period = build_period(last_day, day_count, dependencies.settings.time_zone)
    period_statistics = await dependencies.database.run_read(
        lambda transaction: statistics.get_period_statistics(transaction, period)
    )
    title = format_date_range(translator, period.start.date(), last_day, today)
    return await asyncio.to_thread(render_statistics, translator, title, period_statistics)


async def send_weekly_digest(dependencies: Dependencies) -> None:
    """Periodic task: send last week's report once, at the first run after DIGEST_HOUR on Monday."""
    shifted_date = (dependencies.to_local_time(time.time()) - timedelta(hours=DIGEST_HOUR)).date()
    monday = shifted_date - timedelta(days=shifted_date.weekday())
    if await dependencies.database.run_read(runtime_state.get_last_digest_date) == monday:
        return
    body, chart = await build_report(dependencies, DAYS_BY_PERIOD_NAME["week"], monday - timedelta(days=1))

    def enqueue_digest(unit_of_work: UnitOfWork) -> None:
        is_unsent = runtime_state.set_last_digest_date(unit_of_work.transaction, monday)
        if is_unsent and chart:
            text = TextMessage(body=join_lines(unit_of_work.desk_translator("stats.digest"), body))
            for chat_id in sorted(dependencies.settings.admin_ids) or [DESK_CHAT_ALIAS]:
                unit_of_work.enqueue_message(chat_id, chart)
                unit_of_work.enqueue_message(chat_id, text)

    await run_unit_of_work(dependencies, enqueue_digest)
