"""Handles `/rules` and the lesson buttons. A lesson takes effect only when an admin accepts it here."""

import re

from bot.core.events import CallbackReceived, CommandReceived
from bot.core.messaging import send_response
from bot.core.unit_of_work import UnitOfWork
from bot.services.lessons import MAX_TEXT_LENGTHS, accept_lesson, update_lesson_text
from bot.telegram.callbacks import LessonCallback, LessonPageCallback
from bot.views.lessons import render_deleted_lesson, render_edit_instructions, render_lesson, render_lesson_list
from storage.repositories import lessons
from storage.schema import Lesson, LessonKind

ARGUMENTS_PATTERN = re.compile(
    r"(?:#?(?P<lesson_id>[0-9]{1,15})|(?P<answer>answer|ответ)|(?P<style>style|стиль)|rule|правило)(?:\s+(?P<text>.+))?",
    re.DOTALL | re.IGNORECASE,
)


def handle_rules_command(unit_of_work: UnitOfWork, command: CommandReceived) -> None:
    """List the lessons, show one (`<id>`), edit one (`<id> <text>`), or propose one (`answer|rule|style <text>`)."""
    source, translator = command.source, unit_of_work.desk_translator
    if not command.arguments:
        send_response(unit_of_work, source, *render_lesson_list(unit_of_work, 0))
        return
    usage = translator("lessons.usage", **MAX_TEXT_LENGTHS)
    match = ARGUMENTS_PATTERN.fullmatch(command.arguments)
    if not match or not (match["lesson_id"] or match["text"]):
        send_response(unit_of_work, source, usage)
        return

    if match["lesson_id"]:
        lesson = lessons.find_lesson(unit_of_work.transaction, int(match["lesson_id"]))
    else:
        kind: LessonKind = "answer" if match["answer"] else "style" if match["style"] else "rule"
        lesson = Lesson(created_at=unit_of_work.now, ticket_id=None, kind=kind, question="", text="")
    if lesson is None:
        send_response(unit_of_work, source, translator("lessons.gone"))
    elif match["text"] and not update_lesson_text(unit_of_work.transaction, lesson, match["text"]):
        send_response(unit_of_work, source, usage)
    else:
        send_response(unit_of_work, source, *render_lesson(unit_of_work, lesson))


def handle_lesson_button(unit_of_work: UnitOfWork, event: CallbackReceived, callback: LessonCallback) -> str | None:
    """Open, edit, accept or delete a lesson. Accepting and deleting require the revision that the admin saw."""
    transaction, translator, source = unit_of_work.transaction, unit_of_work.desk_translator, event.source
    lesson = lessons.find_lesson(transaction, callback.lesson_id, for_update=True)
    if lesson is None:
        send_response(unit_of_work, source, translator("lessons.gone"), edit_in_place=True)
        return translator("lessons.gone")
    if callback.action == "lesson_open":
        send_response(unit_of_work, source, *render_lesson(unit_of_work, lesson))
    elif callback.action == "lesson_edit":
        send_response(unit_of_work, source, render_edit_instructions(translator, lesson))
    elif lesson.revision != callback.revision:
        send_response(unit_of_work, source, *render_lesson(unit_of_work, lesson), edit_in_place=True)
        return translator("lessons.changed")
    elif callback.action == "lesson_accept":
        accept_lesson(transaction, lesson)
        send_response(unit_of_work, source, *render_lesson(unit_of_work, lesson), edit_in_place=True)
    else:  # lesson_reject or lesson_remove
        lessons.delete_lesson(transaction, lesson)
        send_response(unit_of_work, source, render_deleted_lesson(translator, lesson), edit_in_place=True)
    return None


def show_selected_page(unit_of_work: UnitOfWork, event: CallbackReceived, callback: LessonPageCallback) -> None:
    send_response(unit_of_work, event.source, *render_lesson_list(unit_of_work, callback.page), edit_in_place=True)
