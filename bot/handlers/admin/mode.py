"""Handles `/mode`, `/pause` and `/resume`, which change the automation policy."""

from dataclasses import replace

from bot.core.events import CallbackReceived, CommandReceived, EventSource
from bot.core.handler_context import HandlerContext
from bot.core.messaging import send_response
from bot.core.outgoing import TextMessage
from bot.core.unit_of_work import UnitOfWork
from bot.telegram.callbacks import ModeCallback
from bot.telegram.formatting import FormattedText
from bot.views.mode import ALL_INTENTS_INDEX, DRAFT_STATISTICS_DAYS, render_mode
from graph.context import SWITCHABLE_INTENTS
from graph.domain.durations import DAY
from storage.repositories import runtime_state, statistics
from storage.repositories.outbox import DESK_CHAT_ALIAS
from storage.repositories.statistics import DraftCounts


async def handle_mode_command(context: HandlerContext, command: CommandReceived) -> None:
    draft_counts = await _load_draft_counts(context)
    await context.complete_entry(
        lambda unit_of_work: send_response(unit_of_work, command.source, *render_mode(unit_of_work, draft_counts))
    )


async def change_mode(context: HandlerContext, event: CallbackReceived, callback: ModeCallback) -> None:
    """Apply a `/mode` button. It carries the requested state, so a stale or repeated press cannot revert a change."""
    draft_counts, is_enabled = await _load_draft_counts(context), bool(callback.is_enabled)

    def apply_change(unit_of_work: UnitOfWork) -> None:
        if callback.action == "mode_pause":
            _set_paused(unit_of_work, event.source, is_paused=is_enabled)
        else:
            _set_review_mode(unit_of_work, callback.intent_index, is_enabled=is_enabled)
        send_response(unit_of_work, event.source, *render_mode(unit_of_work, draft_counts), edit_in_place=True)

    await context.complete_entry(apply_change)


def handle_pause_or_resume_command(unit_of_work: UnitOfWork, command: CommandReceived) -> None:
    source, is_paused = command.source, command.name == "pause"
    is_announced = _set_paused(unit_of_work, source, is_paused=is_paused)
    # The announcement goes to the desk outside any topic, so a response in the same chat and topic would repeat it.
    if not (is_announced and source.is_desk and not source.thread_id):
        send_response(
            unit_of_work, source, unit_of_work.desk_translator("mode.paused" if is_paused else "mode.resumed")
        )


def _set_paused(unit_of_work: UnitOfWork, source: EventSource, *, is_paused: bool) -> bool:
    """Store `is_paused`. If that is a change, announce it in the desk and return True."""
    policy = runtime_state.get_automation_policy(unit_of_work.transaction)
    if policy.is_paused == is_paused:
        return False
    runtime_state.set_automation_policy(unit_of_work.transaction, replace(policy, is_paused=is_paused))
    announcement = unit_of_work.desk_translator("mode.paused" if is_paused else "mode.resumed")
    body = FormattedText(text=f"{announcement} ({source.user.name})")
    unit_of_work.enqueue_message(DESK_CHAT_ALIAS, TextMessage(body=body))
    return True


def _set_review_mode(unit_of_work: UnitOfWork, intent_index: int, *, is_enabled: bool) -> None:
    # A slice, so that a forged `intent_index` selects nothing instead of raising.
    selection = slice(None) if intent_index == ALL_INTENTS_INDEX else slice(intent_index, intent_index + 1)
    selected_intents = set(SWITCHABLE_INTENTS[selection])
    policy = runtime_state.get_automation_policy(unit_of_work.transaction)
    current_intents = policy.review_first_intents
    new_intents = current_intents | selected_intents if is_enabled else current_intents - selected_intents
    runtime_state.set_automation_policy(unit_of_work.transaction, replace(policy, review_first_intents=new_intents))


async def _load_draft_counts(context: HandlerContext) -> DraftCounts:
    since = context.entry.created_at - DRAFT_STATISTICS_DAYS * DAY
    return await context.dependencies.database.run_read(
        lambda transaction: statistics.count_reviewed_drafts(transaction, since)
    )
