"""Validates, edits and accepts lessons."""

from graph.text.tokenizer import tokenize_text
from storage.db.database import Transaction
from storage.repositories import lessons
from storage.schema import Lesson

MAX_TEXT_LENGTHS = {"question": 200, "answer": 2500, "rule": 400, "style": 400}


def has_valid_length(lesson: Lesson) -> bool:
    """Return True if the text of `lesson`, and an answer's question, are non-empty and within MAX_TEXT_LENGTHS."""
    is_question_valid = lesson.kind != "answer" or 0 < len(lesson.question) <= MAX_TEXT_LENGTHS["question"]
    return is_question_valid and 0 < len(lesson.text) <= MAX_TEXT_LENGTHS[lesson.kind]


def has_same_subject(lesson: Lesson, other_lesson: Lesson) -> bool:
    """Return True for two answers to the same question, or two equal rules, ignoring case and punctuation."""
    return lesson.kind == other_lesson.kind and _extract_subject_words(lesson) == _extract_subject_words(other_lesson)


def update_lesson_text(transaction: Transaction, lesson: Lesson, new_text: str) -> bool:
    """Store a new or existing `lesson` with `new_text`, whose first line is the question if it is an answer.

    Return False, and change nothing, if a length is invalid.
    """
    question, _, text = new_text.partition("\n") if lesson.kind == "answer" else ("", "", new_text)
    candidate = Lesson(
        created_at=lesson.created_at, ticket_id=None, kind=lesson.kind, question=question.strip(), text=text.strip()
    )
    if not has_valid_length(candidate):
        return False
    lesson.question, lesson.text = candidate.question, candidate.text
    lesson.revision += 1
    lessons.add_lesson(transaction, lesson)
    if lesson.state == "accepted":
        _delete_superseded_lessons(transaction, lesson)
    return True


def accept_lesson(transaction: Transaction, lesson: Lesson) -> None:
    lesson.state = "accepted"
    lesson.original_text = None
    lesson.revision += 1
    _delete_superseded_lessons(transaction, lesson)


def _delete_superseded_lessons(transaction: Transaction, lesson: Lesson) -> None:
    """Delete the other accepted lessons with the subject of `lesson`, so that one question has one answer."""
    for other_lesson in lessons.list_lessons(transaction):
        if other_lesson is not lesson and other_lesson.state == "accepted" and has_same_subject(other_lesson, lesson):
            lessons.delete_lesson(transaction, other_lesson)


def _extract_subject_words(lesson: Lesson) -> list[str]:
    return [token for token in tokenize_text(lesson.question or lesson.text) if token.isalnum()]
