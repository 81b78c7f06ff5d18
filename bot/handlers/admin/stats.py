"""Handles `/stats` and its period buttons."""

from bot.core.events import CallbackReceived, CommandReceived, EventSource
from bot.core.handler_context import HandlerContext
from bot.core.messaging import send_response, send_to_source
from bot.core.unit_of_work import UnitOfWork
from bot.services.periods import DAYS_BY_PERIOD_NAME, parse_day_count
from bot.services.reports import build_report
from bot.telegram.callbacks import StatsCallback
from bot.telegram.keyboards import build_button, build_keyboard


async def handle_stats_command(context: HandlerContext, command: CommandReceived) -> None:
    if day_count := parse_day_count(command.arguments, "week"):
        await _send_report(context, command.source, day_count)
    else:
        usage = context.dependencies.desk_translator("stats.usage", command="stats")
        await context.complete_entry(lambda unit_of_work: send_response(unit_of_work, command.source, usage))


async def show_selected_period(context: HandlerContext, event: CallbackReceived, callback: StatsCallback) -> None:
    if callback.day_count in DAYS_BY_PERIOD_NAME.values():
        await _send_report(context, event.source, callback.day_count)


async def _send_report(context: HandlerContext, source: EventSource, day_count: int) -> None:
    """Respond with the report for the last `day_count` days, and a button for each other period."""
    body, chart = await build_report(context.dependencies, day_count)
    period_buttons = [
        build_button(
            context.dependencies.desk_translator(f"stats.button.{period_name}"),
            StatsCallback(partition_id=context.partition_id, day_count=period_day_count),
        )
        for period_name, period_day_count in DAYS_BY_PERIOD_NAME.items()
        if period_day_count != day_count
    ]

    def enqueue_report(unit_of_work: UnitOfWork) -> None:
        if chart:
            send_to_source(unit_of_work, source, chart.model_copy(update={"thread_id": source.thread_id}))
        send_response(unit_of_work, source, body, build_keyboard(period_buttons))

    await context.complete_entry(enqueue_report)
