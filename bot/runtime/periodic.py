"""Lists and schedules the periodic tasks."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NoReturn

from bot.core.dependencies import Dependencies
from bot.core.logs import logger
from bot.core.messaging import notify_admins
from bot.core.unit_of_work import UnitOfWork, run_unit_of_work
from bot.services.desk_status import refresh_desk_visibility
from bot.services.embeddings import delete_unused_vectors, refresh_vectors
from bot.services.learning import propose_lessons
from bot.services.model_alerts import report_model_failures
from bot.services.order_polling import poll_subscribed_orders
from bot.services.order_source_status import monitor_order_source
from bot.services.recalls import recall_outdated_answers
from bot.services.reminders import send_reminder_digest
from bot.services.reports import send_weekly_digest
from bot.services.retention import enforce_retention
from bot.services.timers import enqueue_due_timers
from bot.services.web_pages import refresh_web_pages
from graph.domain.durations import HOUR
from storage.repositories import lessons, runtime_state, web_pages

PeriodicTask = Callable[[Dependencies], Awaitable[None]]

POLL_INTERVAL = 2.0
MAINTENANCE_INTERVAL = 60.0


async def run_periodically(task: PeriodicTask, dependencies: Dependencies, interval: float) -> NoReturn:
    """Run `task` after every `interval` seconds. A failure is logged and does not end the loop."""
    while True:
        await asyncio.sleep(interval)
        try:
            await task(dependencies)
        except Exception:
            logger.exception("periodic task failed", task=task.__name__)


async def enqueue_expired_timers(dependencies: Dependencies) -> None:
    await run_unit_of_work(dependencies, enqueue_due_timers)


async def reload_orders(dependencies: Dependencies) -> None:
    """Load a changed order file, and send its problems to the admins."""
    if problems := await dependencies.order_source.refresh_orders():
        logger.warning("the order source has problems; `deskhand doctor` lists them", count=len(problems))
        text = dependencies.desk_translator("alerts.orders", problems="\n".join(problems))
        await run_unit_of_work(dependencies, lambda unit_of_work: notify_admins(unit_of_work, text))


async def reload_knowledge(dependencies: Dependencies) -> None:
    """Load changed documents, pages and accepted lessons, and send the documents' problems to the admins."""
    knowledge_base = dependencies.knowledge_base
    accepted_lessons, pages = await dependencies.database.run_read(
        lambda transaction: (
            lessons.load_accepted_lessons(transaction),
            web_pages.load_pages(transaction, knowledge_base.stored_pages),
        )
    )
    learned_passages, dependencies.triage_rules, dependencies.style_rules = accepted_lessons
    previous_problems = knowledge_base.problems
    await asyncio.to_thread(knowledge_base.reload_passages, learned_passages, pages)
    if (problems := knowledge_base.problems) != previous_problems:
        messages = [problem.message for problem in problems]
        await run_unit_of_work(dependencies, partial(_report_document_problems, messages=messages))


def _report_document_problems(unit_of_work: UnitOfWork, messages: list[str]) -> None:
    if runtime_state.set_document_problems(unit_of_work.transaction, messages) and messages:
        logger.warning("some documents cannot be read; `deskhand doctor` lists them", count=len(messages))
        notify_admins(unit_of_work, unit_of_work.desk_translator("alerts.documents", problems="\n".join(messages)))


# Each task with its interval. Every instance runs INSTANCE_TASKS, and only the leader runs LEADER_TASKS.
INSTANCE_TASKS: tuple[tuple[PeriodicTask, float], ...] = (
    (reload_orders, POLL_INTERVAL),
    (reload_knowledge, POLL_INTERVAL),
    (refresh_vectors, POLL_INTERVAL),
    (report_model_failures, POLL_INTERVAL),
)
LEADER_TASKS: tuple[tuple[PeriodicTask, float], ...] = (
    (send_reminder_digest, POLL_INTERVAL),
    (enqueue_expired_timers, POLL_INTERVAL),
    (poll_subscribed_orders, POLL_INTERVAL),
    (propose_lessons, POLL_INTERVAL),
    (refresh_web_pages, POLL_INTERVAL),
    (recall_outdated_answers, POLL_INTERVAL),
    (refresh_desk_visibility, MAINTENANCE_INTERVAL),
    (monitor_order_source, MAINTENANCE_INTERVAL),
    (enforce_retention, MAINTENANCE_INTERVAL),
    (send_weekly_digest, MAINTENANCE_INTERVAL),
    (delete_unused_vectors, HOUR),
)
