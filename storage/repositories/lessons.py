"""Lessons."""

from typing import NamedTuple

from sqlalchemy import select

from graph.domain.passage import LEARNED_SOURCE, Passage
from storage.db.database import Transaction
from storage.db.prepared import PreparedStatement
from storage.schema import Lesson

_SELECT_ACCEPTED = PreparedStatement(
    select(Lesson.kind, Lesson.question, Lesson.text).where(Lesson.state == "accepted").order_by(Lesson.id)
)


class AcceptedLessons(NamedTuple):
    answers: list[Passage]
    triage_rules: tuple[str, ...]
    style_rules: tuple[str, ...]


def add_lesson(transaction: Transaction, lesson: Lesson) -> None:
    """Insert `lesson` and set its id."""
    transaction.session.add(lesson)
    transaction.session.flush()


def find_lesson(transaction: Transaction, lesson_id: int, *, for_update: bool = False) -> Lesson | None:
    return transaction.session.get(Lesson, lesson_id, with_for_update=for_update or None)


def delete_lesson(transaction: Transaction, lesson: Lesson) -> None:
    transaction.session.delete(lesson)


def load_accepted_lessons(transaction: Transaction) -> AcceptedLessons:
    """Return the lessons in use. Every instance polls this, so it bypasses the ORM session."""
    rows = _SELECT_ACCEPTED.execute(transaction)
    answers = [
        Passage(LEARNED_SOURCE, question, text, is_approved=True) for kind, question, text in rows if kind == "answer"
    ]
    triage_rules = tuple(text for kind, _, text in rows if kind == "rule")
    style_rules = tuple(text for kind, _, text in rows if kind == "style")
    return AcceptedLessons(answers, triage_rules, style_rules)


def list_lessons(transaction: Transaction) -> list[Lesson]:
    """Return the proposed lessons and then the accepted ones, each newest first."""
    return list(transaction.session.scalars(select(Lesson).order_by(Lesson.state.desc(), Lesson.id.desc())))
