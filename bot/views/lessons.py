"""Renders one lesson with its buttons, and the paginated list of lessons."""

from aiogram.types import InlineKeyboardButton

from bot.core.i18n import Translator
from bot.core.outgoing import Markup
from bot.core.unit_of_work import UnitOfWork
from bot.telegram.callbacks import LessonAction, LessonCallback, LessonPageCallback
from bot.telegram.formatting import (
    FormattedText,
    format_bold,
    format_code,
    format_italic,
    format_quote,
    join_lines,
    join_paragraphs,
    truncate_text,
)
from bot.telegram.keyboards import build_button, build_keyboard
from graph.domain.passage import LEARNED_SOURCE, Passage
from storage.repositories import lessons
from storage.repositories.inbox import DESK_PARTITION_ID
from storage.schema import Lesson

MAX_ORIGINAL_LENGTH = 3000
PAGE_SIZE = 10
BUTTONS_PER_ROW = 5


def render_lesson(unit_of_work: UnitOfWork, lesson: Lesson) -> tuple[FormattedText, Markup]:
    """Return `lesson` with Accept, Edit and Reject if it is proposed, or with Edit and Remove if it is accepted."""
    translator, is_proposed = unit_of_work.desk_translator, lesson.state == "proposed"
    heading = FormattedText.join_parts(
        format_bold(translator(f"lessons.{lesson.state}.{lesson.kind}", number=lesson.id)),
        translator("card.ticket", number=lesson.ticket_id) if is_proposed and lesson.ticket_id else None,
        separator=" · ",
    )
    passages = unit_of_work.dependencies.knowledge_base.all_passages
    conflict = next((passage for passage in passages if _is_conflicting_answer(passage, lesson)), None)
    body = join_paragraphs(
        heading,
        join_lines(format_bold(lesson.question), format_quote(lesson.text)),
        _render_original_text(translator, lesson),
        translator("lessons.rival", source=truncate_text(conflict.source, 100)) if conflict else None,
        translator(f"lessons.effect.{lesson.kind}") if is_proposed else None,
    )

    def build_action_button(action: LessonAction, style: str | None = None) -> InlineKeyboardButton:
        callback = LessonCallback(
            action=action, partition_id=DESK_PARTITION_ID, lesson_id=lesson.id, revision=lesson.revision
        )
        return build_button(translator(f"lessons.button.{action.removeprefix('lesson_')}"), callback, style)

    edit_button = build_action_button("lesson_edit")
    if is_proposed:
        buttons = [build_action_button("lesson_accept", "primary"), edit_button, build_action_button("lesson_reject")]
    else:
        buttons = [edit_button, build_action_button("lesson_remove", "danger")]
    return body, build_keyboard(buttons)


def render_edit_instructions(translator: Translator, lesson: Lesson) -> FormattedText:
    """Return a `/rules` command with the current text of `lesson`, for the admin to copy and change."""
    command_text = f"/rules {lesson.id} " + "\n".join(filter(None, [lesson.question, lesson.text]))
    return join_paragraphs(translator(f"lessons.edit.{lesson.kind}"), format_code(command_text))


def render_deleted_lesson(translator: Translator, lesson: Lesson) -> FormattedText:
    heading = translator(f"lessons.dropped.{lesson.state}", number=lesson.id)
    return join_lines(heading, format_quote(lesson.question or lesson.text))


def render_lesson_list(unit_of_work: UnitOfWork, page: int) -> tuple[FormattedText, Markup]:
    """Return the zero-based `page` of lessons, or the last page if `page` is beyond it."""
    translator, all_lessons = unit_of_work.desk_translator, lessons.list_lessons(unit_of_work.transaction)
    last_page = max(len(all_lessons) - 1, 0) // PAGE_SIZE
    page = min(page, last_page)
    page_lessons = all_lessons[page * PAGE_SIZE : (page + 1) * PAGE_SIZE]
    sections = []
    for state in ("proposed", "accepted"):
        if lines := [_format_list_item(translator, lesson) for lesson in page_lessons if lesson.state == state]:
            lesson_count = sum(lesson.state == state for lesson in all_lessons)
            sections.append(join_lines(format_bold(translator(f"lessons.list.{state}", count=lesson_count)), *lines))
    body = join_paragraphs(
        *sections, None if sections else translator("lessons.list.none"), translator("lessons.list.add")
    )

    open_buttons = [
        build_button(
            str(lesson.id), LessonCallback(action="lesson_open", partition_id=DESK_PARTITION_ID, lesson_id=lesson.id)
        )
        for lesson in page_lessons
    ]
    page_buttons = [
        build_button(label, LessonPageCallback(partition_id=DESK_PARTITION_ID, page=target_page))
        for label, target_page in (("‹", page - 1), ("›", page + 1))
        if 0 <= target_page <= last_page
    ]
    return body, build_keyboard(open_buttons[:BUTTONS_PER_ROW], open_buttons[BUTTONS_PER_ROW:], page_buttons)


def _render_original_text(translator: Translator, lesson: Lesson) -> FormattedText | None:
    """Return the wording before redaction and editing, if the text of `lesson` differs from it."""
    if not lesson.original_text or lesson.original_text == lesson.text:
        return None
    quote = format_quote(truncate_text(lesson.original_text, MAX_ORIGINAL_LENGTH), is_expandable=True)
    return join_lines(format_italic(translator("lessons.original")), quote)


def _format_list_item(translator: Translator, lesson: Lesson) -> str:
    summary = lesson.question or translator(f"lessons.list.{lesson.kind}", text=" ".join(lesson.text.split()))
    return f"{lesson.id}. {truncate_text(summary, 100)}"


def _is_conflicting_answer(passage: Passage, lesson: Lesson) -> bool:
    """Return True if `passage` is a different approved answer, from a file, to the question of `lesson`."""
    is_same_question = passage.title.casefold() == lesson.question.casefold()
    return is_same_question and passage.is_approved and passage.source != LEARNED_SOURCE and passage.text != lesson.text
