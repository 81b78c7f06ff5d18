"""Renders the notice that tells admins which answers cited a passage that has changed."""

from aiogram.types import InlineKeyboardButton

from bot.core.outgoing import Markup
from bot.core.unit_of_work import UnitOfWork
from bot.telegram.callbacks import CorrectionCallback
from bot.telegram.formatting import (
    FormattedText,
    format_bold,
    format_italic,
    format_quote,
    join_lines,
    join_paragraphs,
    truncate_text,
)
from bot.telegram.keyboards import build_button, build_keyboard
from bot.views.audit import build_audit_callback
from bot.views.dates import format_local_day
from graph.domain.passage import Passage
from storage.repositories import recalls
from storage.repositories.inbox import DESK_PARTITION_ID
from storage.repositories.recalls import RecalledAnswer
from storage.schema import CitedPassage, Recall

MAX_LISTED_ANSWERS = 20
MAX_AUDIT_BUTTONS = 4
MAX_OLD_TEXT_LENGTH = 600
MAX_NEW_TEXT_LENGTH = 1800  # a longer text is truncated, so it cannot be sent: the admin has not read all of it


def render_recall_notice(
    unit_of_work: UnitOfWork, recall: Recall, old_passage: CitedPassage, new_passage: Passage | None, window_days: int
) -> tuple[FormattedText, Markup]:
    """Return the notice for `recall`, which covers the answers of the last `window_days`.

    `new_passage` is the replacement of `old_passage`, or None if that passage was removed.
    """
    translator = unit_of_work.desk_translator
    answers = recalls.list_recalled_answers(unit_of_work.transaction, recall, MAX_LISTED_ANSWERS)
    answer_count, customer_count = recalls.count_recalled_answers(unit_of_work.transaction, recall)
    old_excerpt = _extract_excerpt(old_passage.text, new_passage.text if new_passage else "", MAX_OLD_TEXT_LENGTH)
    new_section = None
    if new_passage:
        new_excerpt = _extract_excerpt(new_passage.text, old_passage.text, MAX_NEW_TEXT_LENGTH)
        new_section = join_lines(format_italic(translator("recall.now")), format_quote(new_excerpt))
    body = join_paragraphs(
        join_lines(
            format_bold(translator("recall.changed" if new_passage else "recall.removed")),
            truncate_text(old_passage.title, 200),
            format_italic(old_passage.source),
        ),
        join_lines(format_italic(translator("recall.was")), format_quote(old_excerpt)),
        new_section,
        _render_answer_list(unit_of_work, answers, answer_count, window_days),
        translator("recall.corrected", who=recall.corrected_by) if recall.corrected_by else translator("recall.ask"),
    )
    audit_buttons = [
        build_button(f"/why {answer.ticket_id}", build_audit_callback(unit_of_work, answer.turn_id))
        for answer in answers[:MAX_AUDIT_BUTTONS]
    ]
    return body, build_keyboard(
        audit_buttons, *_build_correction_rows(unit_of_work, recall, new_passage, customer_count)
    )


def encode_passage_version(passage: Passage) -> int:
    """Return `passage.version` as the integer that `CorrectionCallback.passage_version` holds."""
    return int(passage.version, 16)


def _render_answer_list(
    unit_of_work: UnitOfWork, answers: list[RecalledAnswer], answer_count: int, window_days: int
) -> FormattedText:
    translator = unit_of_work.desk_translator
    answer_lines = [
        translator(
            "recall.answer",
            number=answer.ticket_id,
            name=truncate_text(answer.customer_name, 24),
            day=format_local_day(unit_of_work, translator, answer.created_at),
        )
        for answer in answers
    ]
    omitted_count = answer_count - len(answer_lines)
    return join_lines(
        format_bold(translator("recall.answers", count=answer_count, days=window_days)),
        *answer_lines,
        translator("desk.queue.more", count=omitted_count) if omitted_count else None,
    )


def _build_correction_rows(
    unit_of_work: UnitOfWork, recall: Recall, new_passage: Passage | None, customer_count: int
) -> list[list[InlineKeyboardButton]]:
    if not customer_count or recall.corrected_by:
        return []
    # The button carries the version that the admin saw, so that no other text can be sent.
    version_by_button = {}
    if new_passage and len(new_passage.text) <= MAX_NEW_TEXT_LENGTH:
        version_by_button["new_text"] = encode_passage_version(new_passage)
    version_by_button["warn"] = 0
    rows = []
    for button_name, version in version_by_button.items():
        label = unit_of_work.desk_translator(f"recall.button.{button_name}", count=customer_count)
        callback = CorrectionCallback(partition_id=DESK_PARTITION_ID, recall_id=recall.id, passage_version=version)
        rows.append([build_button(label, callback)])
    return rows


def _extract_excerpt(text: str, other_text: str, max_length: int) -> str:
    """Return `text` if it fits `max_length`, or else an excerpt from shortly before it differs from `other_text`."""
    character_pairs = enumerate(zip(text, other_text, strict=False))
    first_difference = next((index for index, (left, right) in character_pairs if left != right), len(other_text))
    start = 0 if len(text) <= max_length else max(first_difference - max_length // 4, 0)
    return truncate_text(f"…{text[start:]}" if start else text, max_length)
