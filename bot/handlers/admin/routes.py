"""Maps the admins' commands, callback actions and events to their handlers."""

from typing import get_args

from bot.core.events import EnqueueCorrections, Event, RegenerateDraft, SendCorrection
from bot.core.handler_context import wrap_in_transaction
from bot.handlers.admin import audit, corrections, diagram, export, lessons, mode, stats
from bot.handlers.base import CallbackRoute, CommandRoute, EventHandler
from bot.telegram.callbacks import LessonAction

COMMANDS = (
    # The admin route comes first, because an admin may send /why outside a ticket.
    CommandRoute("why", "admin", wrap_in_transaction(audit.handle_why_command)),
    CommandRoute("why", "ticket", wrap_in_transaction(audit.handle_why_command)),
    CommandRoute("stats", "admin", stats.handle_stats_command),
    CommandRoute("export", "admin", export.handle_export_command),
    CommandRoute("mode", "admin", mode.handle_mode_command),
    CommandRoute("pause", "admin", wrap_in_transaction(mode.handle_pause_or_resume_command)),
    CommandRoute("resume", "admin", wrap_in_transaction(mode.handle_pause_or_resume_command)),
    CommandRoute("rules", "admin", wrap_in_transaction(lessons.handle_rules_command)),
    CommandRoute("graph", "admin", diagram.handle_graph_command),
)
CALLBACKS = {
    "why": CallbackRoute("operator", wrap_in_transaction(audit.show_selected_turn)),
    "audit": CallbackRoute("admin", wrap_in_transaction(audit.show_selected_turn)),
    "stats": CallbackRoute("admin", stats.show_selected_period),
    "mode": CallbackRoute("admin", mode.change_mode),
    "mode_pause": CallbackRoute("admin", mode.change_mode),
    "correct": CallbackRoute("admin", wrap_in_transaction(corrections.approve_corrections)),
    "lesson_page": CallbackRoute("admin", wrap_in_transaction(lessons.show_selected_page)),
    **dict.fromkeys(get_args(LessonAction), CallbackRoute("admin", wrap_in_transaction(lessons.handle_lesson_button))),
}
EVENTS: dict[type[Event], EventHandler] = {
    RegenerateDraft: wrap_in_transaction(corrections.regenerate_draft),
    EnqueueCorrections: corrections.enqueue_corrections,
    SendCorrection: wrap_in_transaction(corrections.send_correction),
}
