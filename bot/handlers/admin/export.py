"""Handles `/export`."""

from bot.core.events import CommandReceived
from bot.core.handler_context import HandlerContext
from bot.core.messaging import send_response, send_to_source
from bot.core.outgoing import FileUpload
from bot.core.unit_of_work import UnitOfWork
from bot.services.periods import build_period, parse_day_count
from bot.views.export import render_csv_files


async def handle_export_command(context: HandlerContext, command: CommandReceived) -> None:
    """Respond with the tickets of the requested period, as one or more CSV files."""
    dependencies, source = context.dependencies, command.source
    if (day_count := parse_day_count(command.arguments, "month")) is None:
        usage = dependencies.desk_translator("stats.usage", command="export")
        await context.complete_entry(lambda unit_of_work: send_response(unit_of_work, source, usage))
        return
    last_day = dependencies.to_local_time(context.entry.created_at).date()
    period = build_period(last_day, day_count, dependencies.settings.time_zone)
    files = await dependencies.database.run_read(
        lambda transaction: list(render_csv_files(dependencies, transaction, period))
    )

    def enqueue_files(unit_of_work: UnitOfWork) -> None:
        for file_number, data in enumerate(files, start=1):
            suffix = f"_{file_number}" if len(files) > 1 else ""
            file_name = f"tickets_{period.start.date()}_{last_day}{suffix}.csv"
            send_to_source(unit_of_work, source, FileUpload(file_name=file_name, data=data, thread_id=source.thread_id))
        if not files:
            send_response(unit_of_work, source, unit_of_work.desk_translator("stats.nothing_to_export"))

    await context.complete_entry(enqueue_files)
